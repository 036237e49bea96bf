import pandas as pd
import pytest

from linkage.cli import main
from linkage.errors import InputError
from linkage.reading import limits, read_table, record_ids
from linkage.simulate import country, files, simulate


def simulated(folder, **options):
    simulate(folder, **options)
    return [read_table(folder / name) for name in files.FILES]


def by_id(table):
    return dict(zip(record_ids(table, "id").to_pylist(), table.data.to_pylist(), strict=True))


@pytest.mark.parametrize(("people", "census_people"), [(900, None), (900, 900), (300, 2_000)])
def test_the_truth_pairs_people_who_are_alike_but_not_copies(
    tmp_path, monkeypatch, people, census_people
):
    monkeypatch.setattr(files, "DISTRICT", 400)
    census, survey, truth = simulated(tmp_path, people=people, census_people=census_people)
    census, survey = by_id(census), by_id(survey)
    assert len(survey) == people
    assert len(census) == (census_people or pytest.approx(people, rel=0.1))
    pairs = [(census[row["census_id"]], survey[row["survey_id"]]) for row in truth.data.to_pylist()]
    assert 0.8 < len(pairs) / people < 1
    for column in ("first_name", "last_name", "cluster"):
        assert 0.6 < sum(one[column] == other[column] for one, other in pairs) / len(pairs) < 1
    assert sum(one["id"][1:] == other["id"][1:] for one, other in pairs) < 0.05 * len(pairs)


def test_a_seed_repeats_and_another_differs(tmp_path):
    first, again, other = (simulated(tmp_path, people=50, seed=seed)[1].data for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("people", [1, 2, 3, 7])
def test_the_smallest_files(tmp_path, people):
    for seed in range(10):
        simulate(tmp_path, people=people, seed=seed)
        assert len((tmp_path / "survey.csv").read_text().splitlines()) == people + 1
        assert read_table(tmp_path / "census.csv").data.num_rows


@pytest.mark.parametrize(
    "options",
    [{"people": 0}, {"people": limits.ROWS + 1}, {"people": 9, "census_people": 8}, {"seed": -1}],
)
def test_bad_options_write_nothing(tmp_path, options):
    with pytest.raises(InputError, match="must"):
        simulate(tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_a_real_file_is_never_replaced(tmp_path):
    (tmp_path / "survey.csv").write_text("id,name\n1,Ann\n")
    with pytest.raises(InputError, match="is not a simulated file"):
        simulate(tmp_path, people=5)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["id,name\n1,Ann\n"]


def test_the_command(tmp_path, capsys):
    assert main(["simulate", str(tmp_path / "new"), "--people", "20", "--census-people", "50"]) == 0
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == list(files.FILES)
    assert main(["simulate", str(tmp_path / "new" / "truth.csv")]) == 1
    assert "cannot be written to" in capsys.readouterr().err


def test_the_truth_names_every_copy(tmp_path):
    truth = simulated(tmp_path, people=20_000)[2].data.to_pandas()
    assert truth.census_id.is_unique
    assert 0.004 < truth.survey_id.duplicated().mean() < 0.008


def test_a_country_has_nested_codes_movers_weights_and_copies_elsewhere(tmp_path):
    names = simulate(tmp_path, people=4_000, country=True)
    census, survey, truth, outcomes, population = (
        pd.read_csv(tmp_path / name, dtype=str, keep_default_na=False) for name in names
    )
    key = list(country.KEY)
    for frame in (census, survey):
        frame.index = frame[key].agg("-".join, axis=1)
        assert frame.index.is_unique
        assert not frame[key[1:]].agg("-".join, axis=1).is_unique
    assert population["population"].astype(int).sum() == 16_000
    assert 0.93 < len(census) / 16_000 < 0.99
    present = survey[survey["mover_status"].isin(["non-mover", "in-mover"])]
    assert present["weight"].astype(float).sum() == pytest.approx(0.95 * 16_000, rel=0.06)
    assert survey["weight"].nunique() == survey["mover_status"].nunique() == 4

    ours, theirs = census.loc[truth["census_id"]], survey.loc[truth["survey_id"]]
    together = (ours[key[:3]].to_numpy() == theirs[key[:3]].to_numpy()).all(axis=1)
    arrived = (theirs["mover_status"] == "in-mover").to_numpy()
    assert together[arrived].mean() < 0.1 < 0.9 < together[~arrived].mean() < 0.995
    words = [(a.split(), b.split()) for a, b in zip(ours["name"], theirs["name"], strict=True)]
    assert 0.15 < sum(a == b[::-1] for a, b in words) / len(words) < 0.4
    assert 10 < len(outcomes) < 60
    assert set(outcomes["census_id"]) <= set(census.index) - set(truth["census_id"])


def test_a_country_too_small_for_its_provinces_is_refused(tmp_path):
    with pytest.raises(InputError, match="from 1,000"):
        simulate(tmp_path, people=10, country=True)
