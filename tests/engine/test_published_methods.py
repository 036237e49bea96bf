"""The six strategies on the shared stages."""

import json

import numpy as np
import pyarrow as pa
import pytest

from linkage.accuracy.truth import read_truth
from linkage.compare import compare_methods
from linkage.deciding.rule import Status, decide, decisions_table
from linkage.errors import InputError
from linkage.methods.labels import read_labels
from linkage.methods.published.catalogue import STRATEGIES
from linkage.pipeline import link
from linkage.reading import as_table, read_table
from linkage.simulate import simulate
from linkage.spec import Spec

PUBLISHED = [*STRATEGIES, "cascade"]


def files_in(folder):
    return [read_table(folder / f"{name}.csv").data for name in ("census", "survey", "truth")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    simulate(folder, people=3000, seed=4)
    return files_in(folder)


@pytest.fixture(scope="module")
def labels(files):
    census, survey, truth = files
    return read_labels(as_table(truth, "truth"), census["id"], survey["id"])


def spec(method="freq", **published):
    return Spec.from_json(json.dumps({"method": method, "published": published}))


def decided(result, decision="link"):
    rows = decisions_table(result).to_pylist()
    return {(r["census_id"], r["survey_id"]) for r in rows if r["decision"] == decision}


def outcome(result, truth):
    """The share of links that are false, and of true matches that are linked."""
    true, links = set(zip(*truth.to_pydict().values(), strict=True)), decided(result)
    return len(links - true) / max(len(links), 1), len(links & true) / len(true)


@pytest.mark.parametrize("method", PUBLISHED)
def test_links_are_safe_one_to_one_explained_and_free_of_row_order(files, method):
    census, survey, truth = files
    result = link(census, survey, spec(method))
    false, found = outcome(result, truth)
    assert false < 0.005 and found > (0.85 if method in ("freq", "em2") else 0.3)
    links = decided(result)
    assert len({c for c, _ in links}) == len({s for _, s in links}) == len(links)
    parts = np.array(result.pairs["parts"].to_pylist())
    assert parts.shape[1] == len(result.report.fit.terms)
    assert parts.sum(axis=1) == pytest.approx(result.pairs["weight"].to_numpy(), abs=0.006)

    random = np.random.default_rng(0)
    shuffled = (table.take(random.permutation(len(table))) for table in (census, survey))
    again = link(*shuffled, spec(method), details=False)
    assert (decided(again), decided(again, "possible")) == (links, decided(result, "possible"))


@pytest.mark.parametrize(
    "published",
    [
        {"blocking": "1988"},
        {"estimator": "interactions", "interaction_fields": ["first_name", "sex", "age", "street"]},
        {"estimator": "review"},
        {"estimation_keys": ["cluster", "first_name:soundex"]},
        {"frequency_form": "printed"},
        {"joint_adjustment": False},
        {"prefix_boost": "table4"},
        {"age_tolerance": 0},
        {"last_name_m": None},
        {"piecewise": [{"field": "street", "a1": 1, "a2": 2, "b1": 0.9, "b2": 0.8}]},
    ],
    ids=lambda published: next(iter(published)),
)
def test_each_setting_changes_the_weights_and_still_links(files, published):
    census, survey, truth = files
    usual, changed = (link(census, survey, s, details=False) for s in (spec(), spec(**published)))
    assert usual.pairs["weight"] != changed.pairs["weight"]
    false, found = outcome(changed, truth)
    assert false < 0.01 and found > 0.6


@pytest.mark.parametrize(("year", "key"), [("1988", "soundex"), ("1990", "initial")])
def test_the_presets_estimate_on_soundex_pairs_whatever_they_score(files, year, key):
    report = link(*files[:2], spec(blocking=year, later_pass=False), details=False).report
    assert [each.keys for each in report.spec.passes] == [("cluster", f"last_name:{key}")]
    assert any("from cluster + last name Soundex" in note for note in report.notes)


@pytest.mark.parametrize("surroundings", ["district", "neighbours", "names", None])
def test_the_later_pass_finds_people_counted_in_another_block(files, surroundings):
    census, survey, truth = files
    home, next_door = sorted(set(survey["cluster"].to_pylist()))[:2]
    wrong = [next_door if cluster == home else cluster for cluster in census["cluster"].to_pylist()]
    census = census.drop_columns("cluster").append_column("cluster", pa.array(wrong))
    settings = {"blocking": "1990", "later_pass": surroundings is not None}
    if surroundings == "neighbours":
        settings["neighbours"] = [[next_door, home]]
    if surroundings == "district":
        census, survey = (
            table.append_column(
                "district", pa.array([f"D{int(c) // 8}" for c in table["cluster"].to_pylist()])
            )
            for table in (census, survey)
        )
    result = link(census, survey, spec(**settings), details=False)
    lived_there = {row["id"] for row in survey.to_pylist() if row["cluster"] == home}
    moved = {
        pair for pair in zip(*truth.to_pydict().values(), strict=True) if pair[1] in lived_there
    }
    found = len(moved & decided(result)) / len(moved)
    assert found > 0.7 if surroundings else found == 0
    keys = [each.keys for each in result.report.spec.passes if each.leftover]
    assert (keys == [("district", "last_name:initial")]) == (surroundings == "district")


def test_labels_make_m_the_agreement_among_known_matches(files, labels):
    census, survey, _ = files
    report = link(census, survey, spec("param"), labels, details=False).report
    sexes = [
        table["sex"].take(labels[rows]).to_numpy()
        for table, rows in ((census, "census_row"), (survey, "survey_row"))
    ]
    present = (sexes[0] != "") & (sexes[1] != "")
    m = next(term.levels[0].m for term in report.fit.terms if term.name == "sex")
    assert m == pytest.approx(np.mean((sexes[0] == sexes[1])[present]), abs=0.003)


def answers_between(files, result, lower=-np.inf, upper=np.inf):
    """True labels for the assigned pairs within a range of weights."""
    census, survey, truth = files
    weight = result.pairs["weight"].to_numpy()
    chosen = result.pairs["assigned"].to_numpy() & (lower <= weight) & (weight <= upper)
    pairs = result.pairs.filter(chosen).select(["census_row", "survey_row"])
    true = read_truth(truth, census["id"], survey["id"])
    return pairs.append_column("match", [true.holds(*(c.to_numpy() for c in pairs.columns))])


def test_labels_refit_the_piecewise_constants(files):
    census, survey, truth = files
    usual = link(census, survey, spec(), details=False)
    result = link(census, survey, spec(refit_piecewise=True), answers_between(files, usual))
    assert "refitted for first name" in " ".join(result.report.notes)
    assert outcome(result, truth)[0] < 0.01


@pytest.mark.parametrize("only_the_queue", [False, True])
def test_belin_rubin_finds_a_sound_upper_among_real_weights(shared_data, only_the_queue):
    files = files_in(shared_data / "sim_city")
    chosen = spec(cutoff_rule="belin_rubin")
    unlabelled = link(*files[:2], chosen, details=False)
    assert "probabilities instead" in " ".join(unlabelled.report.notes)
    cutoffs = unlabelled.report.cutoffs
    span = (cutoffs.lower, cutoffs.upper) if only_the_queue else ()
    result = link(*files[:2], chosen, answers_between(files, unlabelled, *span), details=False)
    assert "95% interval" in " ".join(result.report.notes)
    false, found = outcome(result, files[2])
    assert false < 0.003 and found > 0.85

    note = result.report.notes[-1]
    shapes = json.loads(note[note.index("{") : -1])
    carried = link(*files[:2], spec(cutoff_rule="belin_rubin", shapes=shapes), details=False)
    assert carried.report.cutoffs.upper == pytest.approx(result.report.cutoffs.upper, abs=1)


def test_the_direct_rule_follows_its_error_rate(files):
    strict, lax = (
        link(*files[:2], spec(cutoff_rule="direct", link_given_nonmatch=rate)).report.cutoffs
        for rate in (1e-8, 1e-4)
    )
    assert strict.upper > lax.upper >= lax.lower


@pytest.mark.parametrize("method", PUBLISHED)
def test_identical_files_link_and_strangers_do_not(files, tmp_path, method):
    census = files[0]
    result = link(census, census, spec(method), details=False)
    assert len(decided(result)) > (0.7 if method in ("crude", "cascade") else 0.97) * len(census)
    assert all(one == other for one, other in decided(result))
    simulate(tmp_path, people=3000, seed=5)
    assert len(decided(link(census, files_in(tmp_path)[1], spec(method), details=False))) <= 1


@pytest.mark.parametrize("method", PUBLISHED)
def test_a_copy_is_linked_once(files, method):
    census, survey, _ = files
    census_id, survey_id = min(decided(link(census, survey, spec(method), details=False)))
    copy = next(row for row in census.to_pylist() if row["id"] == census_id) | {"id": "copy"}
    result = link(pa.concat_tables([census, pa.Table.from_pylist([copy])]), survey, spec(method))
    both = {(census_id, survey_id), ("copy", survey_id)}
    assert len(both & decided(result)) == 1
    assert not both & decided(result, "possible")


@pytest.mark.parametrize("method", [each for each in PUBLISHED if each != "cascade"])
def test_a_tie_between_two_people_goes_to_a_clerk(files, method):
    """Brothers, and a survey record with only the initial that they share."""
    census, survey, _ = files
    person = census.to_pylist()[0] | {"household_id": "new", "house_number": "7", "sex": "M"}
    person |= {"last_name": "Quillfeather", "street": "Heron Way", "phone": "555-0134"}
    brothers = [
        person | {"id": "elder", "first_name": "Jasper", "age": "41"},
        person | {"id": "younger", "first_name": "Julian", "age": "23"},
    ]
    either = [person | {"id": "either", "first_name": "J", "age": ""}]
    census, survey = (
        pa.concat_tables([file, pa.Table.from_pylist(rows)])
        for file, rows in ((census, brothers), (survey, either))
    )
    result = link(census, survey, spec(method))
    assert {("elder", "either"), ("younger", "either")} <= decided(result, "possible")


@pytest.mark.parametrize("method", ["crude", "freq", "cascade"])
@pytest.mark.parametrize("rows", [1, 2, 300])
@pytest.mark.parametrize(
    "columns", [None, ["last_name"], ["first_name", "age"], ["age", "sex", "cluster"]], ids=str
)
def test_no_field_is_required_however_few_the_rows(files, method, rows, columns):
    census, survey = (t.select(columns or t.column_names).slice(0, rows) for t in files[:2])
    pairs = link(census, survey, spec(method)).pairs
    assert np.isfinite(pairs["weight"].to_numpy()).all()
    assert all(0 <= chance <= 1 for chance in pairs["probability"].to_pylist())


@pytest.mark.parametrize("method", ["crude", "freq", "cascade"])
def test_files_without_names_get_no_careless_links(files, method):
    census, survey = (t.select(["id", "cluster", "house_number", "sex", "age"]) for t in files[:2])
    assert outcome(link(census, survey, spec(method), details=False), files[2])[0] < 0.01


def test_passes_that_give_no_pairs_are_a_result():
    census = pa.table({"first_name": ["Ann", "Bob"], "last_name": ["Ames", "Best"]})
    survey = pa.table({"first_name": ["Cy", "Di"], "last_name": ["Cole", "Dunn"]})
    result = link(census, survey, spec(blocking="1988"))
    assert not np.any(decide(result.pairs, result.report.cutoffs) != Status.NONLINK)
    assert any("No pair of records agrees" in warning for warning in result.report.warnings)


def test_em_that_finds_households_says_so_and_still_links_people(files):
    census, survey, truth = files
    result = link(census, survey, spec(estimation_keys=["cluster", "house_number"]))
    terms = {term.name: term.levels[0].m for term in result.report.fit.terms if term.levels}
    assert terms["age"] > 0.8
    assert outcome(result, truth)[0] < 0.005


@pytest.mark.parametrize(
    ("published", "message"),
    [
        ({"estimator": "interactions", "interaction_fields": ["shoe"]}, "“shoe” is not compared"),
        ({"estimation_keys": ["shoe"]}, "“shoe” cannot be made"),
        ({"neighbours": [["nowhere", "else"]]}, "table of neighbours"),
        ({"piecewise": [{"field": "sex", "a1": 1, "a2": 2, "b1": 1, "b2": 1}]}, "no string field"),
        ({"lowest_u": 0}, "lowest_u"),
    ],
)
def test_bad_settings_are_named(files, published, message):
    with pytest.raises(InputError, match=message):
        link(*files[:2], spec(**published))


def test_labels_are_read_in_the_words_that_people_use():
    ids = pa.array(["1", "2", "3"])
    words = ["Match", "non-match", "unsure", "nonlink"]
    rows = {"census_id": ["1", "2", "3", ""], "survey_id": ["2", "3", "1", "1"], "label": words}
    found = read_labels(as_table(pa.table(rows), "labels"), ids, ids)
    assert found.to_pydict() == {"census_row": [0, 1], "survey_row": [1, 2], "match": [True, False]}
    with pytest.raises(InputError, match="neither match"):
        read_labels(as_table(pa.table(rows | {"label": ["maybe"] * 4}), "labels"), ids, ids)


def test_the_comparison_accounts_for_every_match(files):
    comparison = compare_methods(*files, methods=["crude", "freq"])
    for row in comparison.rows:
        assert row.true_links + row.true_clerical + row.missed == len(
            files[2]["survey_id"].unique()
        )
        assert row.false_links <= 0.002 * (row.true_links + row.false_links)
    assert comparison.caution in str(comparison) and comparison.caution
    assert comparison.rows[0].linked < comparison.rows[1].linked
    assert f"{comparison.rows[1].true_links:,}" in str(comparison)


def test_the_strategies_improve_as_in_the_paper(shared_data):
    rows = compare_methods(*files_in(shared_data / "sim_city"), methods=list(STRATEGIES)).rows
    crude, param, param2, em, *best = (row.linked for row in rows)
    assert crude < param < min(param2, em) <= max(param2, em) < min(best)
    assert best[-1] >= 0.95
