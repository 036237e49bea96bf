"""From findings to the coverage table, and from raw files to it."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from linkage import CoverageChoices, InputError, Role, Spec, cli, read_table, write_table
from linkage.core.columns import Column
from linkage.core.sides import BySide
from linkage.coverage.categories import Category, categories_of
from linkage.coverage.findings import Findings, Study
from linkage.coverage.measure import measure
from linkage.coverage.totals import read_totals
from linkage.joining import as_people
from linkage.prepare import with_fields_proposed
from linkage.simulate import simulate
from linkage.standardise.movers import UNREADABLE, Mover, mover_of
from tests.benchmarks.countries import errors

CENSUS_RATES, SURVEY_RATES = np.array([0.95, 0.75]), np.array([0.9, 0.6])
BY_GROUP = CoverageChoices(by=("group",))


def findings(size, **given):
    nobody, none = np.full(size, -1), np.zeros(size, bool)
    usual = {"partner": nobody, "copy_of": nobody, "mover": nobody, "matched": np.zeros(size)}
    usual |= {"household": np.arange(size), "too_little": none}
    outcome = pa.chunked_array([given.pop("outcome", [""] * size)], pa.string())
    return Findings(pa.array(np.arange(size)).cast(pa.string()), outcome=outcome, **usual | given)


def study(census, survey, clusters=None, groups=None, **columns):
    def category(name, role, codes):
        values = pa.array(np.arange(max(map(max, codes)) + 1)).cast(pa.string())
        column = Column(role, values, *map(np.asarray, codes))
        return Category(name, column, BySide(None, None), True, role == Role.CLUSTER)

    given = (("cluster", Role.CLUSTER, clusters), ("group", Role.CATEGORY, groups))
    tables = pa.table({"id": census.ids}), pa.table({"id": survey.ids} | columns)
    files = BySide(*(as_people(table, "file") for table in tables))
    categories = {each[0]: category(*each) for each in given if each[2]}
    return Study(files, Spec(), categories, BySide(census, survey))


def country(seed, size=300, every=6, change=lambda clusters: clusters):
    """A census with duplicates and misplaced people, a survey of some clusters, and the true
    population of each group in the country and in the sample."""
    random = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(size), random.integers(30, 120, size))
    people = len(cluster)
    group = (random.random(people) < random.random(size)[cluster] * 0.6).astype(int)
    counted = random.random(people) < CENSUS_RATES[group]
    placed = (cluster + random.choice([-1, 0, 1], people, p=[0.02, 0.96, 0.02])) % size
    twice = counted & (random.random(people) < 0.03)
    rows = np.concatenate([np.flatnonzero(counted), np.flatnonzero(twice)])
    entry = np.where(counted, counted.cumsum() - 1, -1)
    census = findings(len(rows), copy_of=np.append(np.full(counted.sum(), -1), entry[twice]))
    sampled = np.isin(cluster, random.choice(size, size // every, replace=False))
    asked = sampled & (random.random(people) < SURVEY_RATES[group])
    survey = findings(asked.sum(), partner=entry[asked], matched=counted[asked].astype(float))
    codes = (placed[rows], change(cluster[asked])), (group[rows], group[asked])
    found = study(census, survey, *codes, weight=np.full(asked.sum(), every))
    return found, np.bincount(group), np.bincount(group[sampled])


def test_it_recovers_the_sampled_clusters_and_with_weights_the_country():
    ratios, covered = [], []
    for seed in range(40):
        found, everyone, sampled = country(seed)
        ratios.append(measure(found, BY_GROUP).coverage["population"].to_numpy()[:2] / sampled)
        total = measure(found, CoverageChoices(by=("group",), weight="weight")).total
        truth = 1 - len(found.findings.census) / everyone.sum()
        covered.append(total["undercount_low"] <= truth <= total["undercount_high"])
    assert np.abs(np.mean(ratios, axis=0) - 1).max() < 0.005
    assert np.mean(covered) >= 0.9


def small(matched, /, clustered=True, **census):
    matched = np.array(matched, float)
    survey = findings(len(matched), matched=matched, partner=np.where(matched == 1, 1, -1))
    census = findings(8, **{"outcome": ["out_of_scope", *["confirmed"] * 7]} | census)
    clusters = (np.arange(8) // 4, np.arange(len(matched)) % 2) if clustered else None
    return study(census, survey, clusters, (np.arange(8) // 7, np.zeros(len(matched), int)))


def test_a_worked_example_with_open_records():
    total = measure(small([1, 1, 1, 0, 0.5, np.nan]), CoverageChoices()).total
    assert (total["census"], total["correct"], total["survey"]) == (8, 7, 6)
    figures = [total[name] for name in ("match_rate", "population", "undercount", "least", "most")]
    assert figures == pytest.approx([3.5 / 5, 10, 0.2, 7 * 6 / 5, 7 * 6 / 3])


@pytest.mark.parametrize(("chance", "correct"), [(0.4, 6), (0.9, 8)])
def test_copies_share_one_entry_unless_each_has_a_match(chance, correct):
    copies = {"copy_of": np.array([-1, 0, -1, -1, -1, -1, -1, 0]), "matched": np.full(8, chance)}
    total = measure(small([1, 1], outcome=[""] * 8, **copies), CoverageChoices()).total
    assert total["correct"] == pytest.approx(correct)


def test_mistyped_clusters_bring_in_no_surrounding_block():
    def slip(clusters):
        for number, block in enumerate(np.setdiff1d(np.arange(300), clusters)[::12][:20]):
            clusters[100 * number : 100 * number + 4] = block
        return clusters

    before, after = (measure(c[0], BY_GROUP) for c in (country(1), country(1, change=slip)))
    assert after.treatment.stray_clusters == 20
    assert after.total["population"] == pytest.approx(before.total["population"])


def test_each_sampled_cluster_has_a_row():
    found = country(1)[0]
    assert len(measure(found, CoverageChoices(by=("cluster",))).coverage) == 50 + 1
    whole = measure(found, CoverageChoices(by=("cluster",), weight="weight"))
    assert whole.coverage["stratum"].to_pylist()[-2:] == ["Not sampled", "Total"]


def test_without_clusters_the_whole_census_counts_and_no_matches_give_no_estimate():
    total = measure(small([1, 1, 1, 0], clustered=False), CoverageChoices()).total
    assert total["population"] == pytest.approx(7 / 0.75)
    assert total["population_error"] > 0
    assert measure(small([1, 1, 1, 0] * 3), BY_GROUP).coverage["borrowed"].to_pylist()[1]
    assert measure(small([0, 0]), CoverageChoices()).total["population"] is None


def test_subsampled_households_get_a_question_which_totals_or_cluster_weights_answer():
    found = country(1, every=2)[0]
    half = np.where(np.arange(len(found.findings.survey)) % 2, "out_of_scope", "").tolist()
    survey = replace(found.findings.survey, outcome=pa.chunked_array([half]))
    found = replace(found, findings=BySide(found.findings.census, survey))
    with pytest.raises(InputError, match="only some households"):
        measure(found, CoverageChoices(weight="weight"))
    answered = measure(found, CoverageChoices(weight="weight", cluster_weight="weight"))
    assert answered.total["census"] == pytest.approx(len(found.findings.census), rel=0.1)
    table = pa.table({"Group": ["0", "1", "Total"], "Count": ["9,000", "1 000", "10000"]})
    totals = read_totals(as_people(table, "totals"))
    by_totals = measure(found, CoverageChoices(by=("group",), weight="weight", totals=totals))
    assert by_totals.coverage["census"].to_pylist() == [9000, 1000, 10000]


def test_mover_statuses_are_read_in_words_and_never_guessed():
    typed = ["Non mover", "2. Sortant", "Прибыл", "né après le recensement", " ", "1", "migrant"]
    assert [*map(mover_of, typed)] == [*Mover, -1, UNREADABLE, UNREADABLE]


def test_ages_are_banded_as_the_run_reads_them():
    names = {"first_name": ["Ann", "Bo", "Cy"], "last_name": ["Oakes", "Birch", "Wu"]}
    file = as_people(pa.table(names | {"age": ["34.0", "999", "70"]}), "file")
    spec = with_fields_proposed(Spec(), file, file)
    groups = categories_of(BySide(file, file), spec)["age"].groups((0, 30, 65))
    assert [groups.names[n] for n in groups.survey] == [
        *("aged 30 to 64", "(blank)", "aged 65 and over")
    ]


def test_invented_countries_are_measured_from_their_raw_files():
    found = np.mean([errors(seed, 2_000, 8_000) for seed in (1, 2, 3)], axis=0)
    assert np.abs(found[:, 0]).max() < 1
    assert found[:, 1].min() > 0.6


R_SCRIPT = """
suppressMessages(library(survey))
d <- read.csv(commandArgs(TRUE)[1])
p <- d$sample == "P"
for (s in c("non_mover", "out_mover", "in_mover")) {
  d[[s]] <- as.numeric(p & d$mover_status == s)
  d[[paste0(s, "_matched")]] <- ifelse(d[[s]] == 1, d$matched, 0)
}
d$census <- as.numeric(!p)
d$correct <- ifelse(p | d$insufficient == "true", 0, 1 - d$erroneous)
design <- svydesign(ids = ~unit, strata = ~design_stratum, weights = ~weight, data = d)
found <- withReplicates(as.svrepdesign(design, type = "JKn", mse = TRUE), function(w, d) {
  t <- function(name) sum(w * d[[name]])
  movers <- t("in_mover") * t("out_mover_matched") / t("out_mover")
  rate <- (t("non_mover_matched") + movers) / (t("non_mover") + t("in_mover"))
  c(t("correct") / rate, 1 - t("census") * rate / t("correct"))
})
cat(sprintf("%.12g", c(coef(found), SE(found))))
"""


def test_the_command_asks_about_codes_and_agrees_with_r(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    simulate(".", people=2_500, country=True)
    survey, words = read_table("survey.csv").data, ["non-mover", "out-mover", "in-mover"]
    codes = [str(words.index(w)) if w in words else w for w in survey["mover_status"].to_pylist()]
    write_table(survey.drop("mover_status").append_column("mover_status", [codes]), "coded.csv")
    command = ["coverage", "census.csv", "coded.csv", "--out=table.csv", "--outcomes=outcomes.csv"]
    command += ["--design-strata=province", "--census-count=clusters", "--coverage-sample=s.csv"]
    assert cli.main(command) == 1
    assert "Who moved?" in capsys.readouterr().err
    assert cli.main([*command, *(f"--mover={n}={word}" for n, word in enumerate(words))]) == 0
    total = read_table("table.csv").data.to_pylist()[-1]
    assert (total["stratum"], total["procedure"]) == ("Total", "C")

    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    (tmp_path / "check.R").write_text(R_SCRIPT)
    said = subprocess.run(["Rscript", "check.R", "s.csv"], capture_output=True, text=True)
    if "no package called" in said.stderr:
        pytest.skip("R's survey package is not installed")
    ours = ("population", "undercount", "population_error", "undercount_error")
    theirs = [float(figure) for figure in said.stdout.split()]
    assert theirs == pytest.approx([float(total[name]) for name in ours], rel=1e-8), said.stderr
