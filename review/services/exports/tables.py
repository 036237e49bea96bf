"""The exported tables of one set of statuses.

Those about records carry `census_row` and `survey_row`, by which the original fields are joined.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.core.sides import SIDES, BySide, Side
from linkage.deciding.rule import PROBABILITY_DECIMALS, decisions_file, nullable
from linkage.duplicates.people import Deduplication, People, doubtful_table, people_table
from linkage.results import WEIGHT_DECIMALS
from linkage.spec import Role
from linkage.standardise.movers import Mover
from linkage.strings.text import side_by_side
from review.models.decisions import CLOSING_OUTCOMES, Label
from review.services.cases import queue
from review.services.decisions import groups, status_tables
from review.services.decisions.movers import movers_of
from review.services.decisions.status import POSSIBLE, GroupStatuses, Statuses
from review.services.files import versions
from review.services.runs import results

OTHER: dict[Side, Side] = {"census": "survey", "survey": "census"}
_RESOLVED = ("", Label.REOPENED.code, *(label.code for label in CLOSING_OUTCOMES))


class Tables:
    def __init__(self, statuses: Statuses) -> None:
        self.statuses, self.index, self.run = statuses, statuses.index, statuses.index.run

    @cached_property
    def _pairs(self) -> pa.Table:
        return _ranked(status_tables.pairs_table(self.statuses))

    @cached_property
    def _records(self) -> dict[Side, pa.Table]:
        return {side: status_tables.records_table(self.statuses, side) for side in SIDES}

    @cached_property
    def _likely_duplicates(self) -> Ints:
        """For each node, the record that it seems to repeat, until a clerk has looked."""
        (flagged, originals), cases = self.index.duplicates, queue.queue_of(self.statuses)
        looked_at = cases.looked_at(cases.flags_naming())
        likely = np.full(self.index.size, MISSING)
        likely[flagged[~looked_at]] = originals[~looked_at]
        copies, primaries = self.statuses.copies
        likely[copies] = primaries
        return self.index.rows(likely)

    def decisions(self) -> pa.Table:
        """Links and possible links by falling weight, then each record that is in neither.

        Until someone reviews, the first eight columns are the file that `hearthlink link` writes.
        """

        def records(side: Side) -> pa.Table:
            own = {name: self._records[side][name] for name in ("decision", "decided_by")}
            return pa.table({"id": self.index.tables[side]["id"]} | own | self._outcomes(side))

        return decisions_file(self._pairs, BySide.of(records))

    def records(self, side: Side) -> pa.Table:
        """One row for each record of a file, with its link or else its best possible link."""
        other, records, pairs = OTHER[side], self._records[side], self._pairs
        own = pairs[f"{side}_row"].to_numpy()
        best = np.full(len(records), MISSING)
        best[own[::-1]] = np.arange(len(own))[::-1]
        linked = np.flatnonzero(pc.equal(pairs["decision"], "link"))
        best[own[linked]] = linked
        chosen = pairs.take(pa.array(best, mask=best < 0))
        partner = chosen[f"{other}_row"]

        # A possible link that was never scored has no probability, which leaves it unresolved.
        chance = np.bincount(own, pairs["probability"].to_numpy(), len(records)).clip(max=1.0)
        chance[~np.asarray(pc.is_in(records["outcome"], pa.array(_RESOLVED)))] = np.nan
        chance[own[linked]] = 1

        tables = self.index.tables
        columns = {
            f"{side}_id": tables[side]["id"],
            f"{other}_id": tables[other]["id"].take(partner),
            "weight": chosen["weight"],
            "probability": chosen["probability"],
            "decision": records["decision"],
            "decided_by": records["decided_by"],
            "matched": pa.array(chance.round(PROBABILITY_DECIMALS), from_pandas=True),
            **{name.format(side=side): column for name, column in self._outcomes(side).items()},
            "household_number": self._households(side),
            "partner_household_number": pa.array(self._households(other)).take(partner),
            "cluster": tables[side]["cluster"],
            "partner_cluster": tables[other]["cluster"].take(partner),
            f"{side}_row": np.arange(len(records), dtype=np.int32),
            f"{other}_row": partner,
        }
        if side == "survey":
            movers = nullable(movers_of(self.statuses)[self.index.span(side)])
            columns["mover_status"] = pa.array([each.code for each in Mover]).take(movers)
        return pa.table(columns)

    def people(self) -> pa.Table:
        """One file's records, each with its person, as `hearthlink dedupe` writes them."""
        table = people_table(*self._grouped)
        rows = [np.arange(len(table), dtype=np.int32)]
        return table.append_column("census_row", rows)

    def doubtful(self) -> pa.Table:
        """One file's open questions, as `hearthlink dedupe --pairs` writes them."""
        result, found = self._grouped
        possible = np.flatnonzero(self.statuses.pair_statuses == POSSIBLE)
        return doubtful_table(result, replace(found, doubtful=possible))

    @property
    def _grouped(self) -> tuple[Deduplication, People]:
        assert isinstance(self.statuses, GroupStatuses)
        return groups.deduplication(self.index), self.statuses.people

    def households(self) -> pa.Table:
        """Each pair of households that share a link or a possible link."""
        pairs, numbers = self._pairs, {side: self._households(side) for side in SIDES}
        links = pc.equal(pairs["decision"], "link")
        counted = pa.table(
            {side: numbers[side][pairs[f"{side}_row"].to_numpy()] for side in SIDES}
            | {"links": links, "possible": pc.invert(links)}
        )
        grouped = counted.group_by(list(SIDES)).aggregate([("links", "sum"), ("possible", "sum")])
        grouped = grouped.sort_by([("survey", "ascending"), ("census", "ascending")])
        columns = {}
        for side in SIDES:
            number = grouped[side].to_numpy()
            columns[f"{side}_household_number"] = number
            if typed := results.report_of(self.run).spec.key(Role.HOUSEHOLD, side):
                member = np.unique(numbers[side], return_index=True)[1][number - 1]
                data = versions.source_table(self.run.files[side]).data
                parts = [data[name].take(member) for name in data.column_names if name in typed]
                columns[f"{side}_household_id"] = side_by_side(parts, "-")
            columns[f"{side}_members"] = np.bincount(numbers[side])[number]
        counts = {"links": grouped["links_sum"], "possible_links": grouped["possible_sum"]}
        return pa.table(columns | {name: count.cast(pa.int32()) for name, count in counts.items()})

    def pairs(self) -> pa.Table:
        """Every stored or labelled pair, with the parts that add up to its weight."""
        pairs = _ranked(status_tables.pairs_table(self.statuses, every=True))
        stored = results.run_table(self.run, "pairs")
        at = nullable(pairs["stored"].to_numpy())
        own = ("weight", "probability", "decision", "decided_by", "label")
        columns = self._ids(pairs) | {name: pairs[name] for name in own}
        for name in ("own_weight", "assigned", "needs_review"):
            columns[name] = stored[name].take(at)
        terms = results.report_of(self.run).fit.terms
        parts = stored["parts"].combine_chunks().flatten().to_numpy().reshape(-1, len(terms))
        for index, term in enumerate(terms):
            part = parts[:, index].astype(float).round(WEIGHT_DECIMALS) + 0.0
            columns[f"weight_{term.name}"] = pa.array(part).take(at)
        return pa.table(columns | {f"{side}_row": pairs[f"{side}_row"] for side in SIDES})

    def model(self) -> pa.Table:
        """One row for each level of each comparison."""
        chances = dict.fromkeys(("weight", "m", "u", "u_same_home"), pa.float64())
        rows = [
            {"comparison": term.label, "level": level.label}
            | {name: getattr(level, name) for name in chances}
            for term in results.report_of(self.run).fit.terms
            for level in term.levels
        ]
        schema = pa.schema({"comparison": pa.string(), "level": pa.string()} | chances)
        return pa.Table.from_pylist(rows, schema)

    def spec(self) -> pa.Table:
        settings = _settings(msgspec.to_builtins(results.report_of(self.run).spec))
        return pa.Table.from_pylist(list(settings))

    def _ids(self, table: pa.Table) -> dict[str, pa.ChunkedArray]:
        ids = {side: self.index.tables[side]["id"] for side in SIDES}
        return {f"{side}_id": ids[side].take(table[f"{side}_row"]) for side in SIDES}

    def _outcomes(self, side: Side) -> dict[str, pa.ChunkedArray]:
        records, ids = self._records[side], self.index.tables[side]["id"]
        likely = self._likely_duplicates[self.index.span(side)]
        return {
            "duplicate_of_{side}_id": ids.take(nullable(likely)),
            "outcome_{side}": records["outcome"],
            "primary_{side}_id": ids.take(nullable(records["primary_row"].to_numpy())),
        }

    def _households(self, side: Side) -> Ints:
        homes = self.index.home[self.index.span(side)]
        return homes - homes.min() + 1


def _settings(value: object, name: str = "") -> Iterator[dict[str, str]]:
    """The leaves of nested settings, named as in `fields.3.role`. Lists count from 1."""
    if isinstance(value, dict | list | tuple):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _settings(part, f"{name}.{key}".lstrip("."))
    elif value is not None:
        yield {"setting": name, "value": str(value)}


def _ranked(pairs: pa.Table) -> pa.Table:
    """By falling weight. A pair that the model never scored has no evidence: weight zero."""
    rounded = {
        "weight": pairs["weight"].fill_null(0.0),
        "probability": pc.round(pairs["probability"], PROBABILITY_DECIMALS),
    }
    for name, column in rounded.items():
        pairs = pairs.set_column(pairs.schema.get_field_index(name), name, column)
    return pairs.take(np.lexsort((pairs["stored"].to_numpy(), -pairs["weight"].to_numpy())))
