"""The row in focus, field by field: name grades, why it has its weight, and its rivals."""

from dataclasses import dataclass

import numpy as np
from django.utils.functional import cached_property
from django.utils.translation import gettext, gettext_lazy

from linkage.core.arrays import MISSING, Ints
from linkage.names.as_compared import Named, grade_pairs, spelt_for_codes
from linkage.names.codes import CODES, suggest_code
from linkage.names.grades import Grade, NamePart
from review.languages import local_number
from review.models.decisions import Kind
from review.screens.highlight import Cell, cells
from review.screens.labels import facet_label
from review.screens.ruled import ruling_of
from review.screens.stored_words import translated, translated_label
from review.screens.tags import Facts
from review.screens.web_addresses import WebAddress, is_web_address, web_addresses
from review.services.decisions.status import GroupStatuses, Statuses
from review.services.runs import people, results
from review.services.runs.index import RunIndex
from review.services.runs.name_grades import named
from review.services.runs.people import NAME_PARTS, Facet, Person, facets_of

MOST_RIVALS = 4
LETTERS_ACROSS = 122
_BRIEF = {"prior": gettext_lazy("Prior"), "home": gettext_lazy("Home")}
"""Short labels for the terms whose own carry an explanation, by the term's name."""
_TONES = {
    Grade.PROBABLE_MATCH: "good",
    Grade.POSSIBLE_MATCH: "info",
    Grade.POSSIBLE_NONMATCH: "warn",
    Grade.PROBABLE_NONMATCH: "bad",
}
_CODE_KINDS: dict[NamePart, Kind] = {"first": Kind.FIRST_NAME_CODE, "last": Kind.LAST_NAME_CODE}


@dataclass(frozen=True)
class NameCheck:
    part: NamePart
    names: tuple[str, str]
    grade: Grade
    measures: list[str]
    suggested: int
    code: int

    @property
    def tone(self) -> str:
        return grade_tone(self.grade)

    @property
    def help(self) -> str:
        return translated(self.grade.help(self.part))

    @property
    def meaning(self) -> str:
        return CODES[self.part][self.code]


@dataclass(frozen=True)
class Addend:
    """One part of a weight. Its bar runs from `start` for `length`, on a scale of -1 to 1."""

    name: str
    label: str
    level: str
    weight: float
    start: float
    length: float

    @property
    def brief(self) -> str:
        return str(_BRIEF.get(self.name, self.label))

    @property
    def signed(self) -> str:
        return local_number(f"{self.weight:+.1f}").replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class Rival:
    """Another candidate, `person`, for one of the two in focus. `pair` has the Record ids."""

    person: Person
    rival_for: Person
    pair: tuple[int, int]
    weight: float
    tags: list[tuple[str, str]]


def grade_tone(grade: Grade) -> str:
    return _TONES.get(grade, "")


class PairDetail:
    """One or two people in full. Without statuses it has only values, as an audit needs."""

    def __init__(self, index: RunIndex, nodes: list[int], statuses: Statuses | None) -> None:
        self.index, self.nodes = index, nodes
        sides = [index.side(node) for node in nodes]
        self.is_pair = sides == ["survey", "survey" if index.one_file else "census"]
        self.stored = int(index.pairs_between(nodes[:1], nodes[1:])[0]) if self.is_pair else MISSING
        self._rivals = self._rival_pairs(statuses)
        ends = [*index.survey[self._rivals].tolist(), *index.census[self._rivals].tolist()]
        self.facts = Facts(statuses, {*nodes, *ends}) if statuses else None
        found = self.facts.people if self.facts else people.load(index, nodes)
        self.people = [found[node] for node in nodes]

    @property
    def key(self) -> str:
        return ",".join(str(person.pk) for person in self.people)

    @cached_property
    def _filled(self) -> list[Facet]:
        facets = facets_of(self.index)
        in_parts = all(key in facets and facets[key].shared for key in ("first", "last"))
        left_out = {"household", *(["name"] if in_parts else NAME_PARTS)}
        return [
            facet
            for key, facet in facets.items()
            if key not in left_out
            and any(text and not is_web_address(text) for text in self._texts(key))
        ]

    def _texts(self, key: str) -> list[str]:
        return [person.texts[key] for person in self.people]

    @cached_property
    def web_addresses(self) -> list[WebAddress]:
        return web_addresses(self.people, facets_of(self.index).values())

    @cached_property
    def facets(self) -> list[Facet]:
        """As many fields as fit across a laptop's screen, in columns. The rest are `extras`."""
        widths = [
            max(
                0.75 * len(facet_label(facet)),
                *(len(person.texts[facet.key]) for person in self.people),
            )
            for facet in self._filled
        ]
        fitting = np.count_nonzero(np.cumsum(np.add(widths, 2.5)) <= LETTERS_ACROSS)
        return self._filled[: max(1, int(fitting))]

    def _cells(self, facets: list[Facet]) -> list[list[Cell]]:
        others = self.people[::-1] if len(self.people) == 2 else [None]
        return [cells(facets, *two) for two in zip(self.people, others, strict=True)]

    @property
    def lines(self) -> list[tuple[Person, list[Cell]]]:
        return list(zip(self.people, self._cells(self.facets), strict=True))

    @cached_property
    def extras(self) -> list[list[Cell]]:
        """For each further field, its values: only one where they are the same."""
        fields = zip(*self._cells(self._filled[len(self.facets) :]), strict=True)
        return [list({cell.text: cell for cell in field}.values()) for field in fields]

    @cached_property
    def name_checks(self) -> list[NameCheck]:
        checks = [self._name_check(part) for part in _CODE_KINDS if self.is_pair]
        return [check for check in checks if any(check.names)]

    def _name_check(self, part: NamePart) -> NameCheck:
        a, b = (self._name(person, part) for person in self.people)
        others = [
            [person.texts.get(key) for key in NAME_PARTS if key != part] for person in self.people
        ]
        ours, theirs = (spelt[0].as_py() for spelt in spelt_for_codes([a], [b]))
        graded = grade_pairs(*self._named, part)
        suggested = suggest_code(ours, theirs, part, *others)
        own = self.facts.of(self.nodes[0], _CODE_KINDS[part]) if self.facts else []
        code = next((int(fact.text) for fact in own if fact.other == self.nodes[1]), suggested)
        grade = Grade(graded.grades[0])
        measures = [translated(words) for words in graded.in_words(0)]
        return NameCheck(part, (a or "", b or ""), grade, measures, suggested, code)

    @cached_property
    def _named(self) -> tuple[Named, Named]:
        def of(person: Person) -> Named:
            if person.corrected:
                return Named({part: [self._name(person, part)] for part in _CODE_KINDS})
            return named(self.index, person.side, np.array([person.node]))

        return of(self.people[0]), of(self.people[1])

    def _name(self, person: Person, part: NamePart) -> str | None:
        if person.corrected and person.texts.get(part):
            return person.texts[part]
        return people.names(self.index, person.side, part, np.array([person.node]))[0].as_py()

    @property
    def weight(self) -> float | None:
        return None if self.stored == MISSING else float(self.index.weight[self.stored])

    @property
    def chance(self) -> str:
        """The model's probability, never rounded to a certainty."""
        probability = float(self.index.probability[self.stored])
        if not 0.01 <= probability <= 0.99:
            return gettext("under 1%") if probability < 0.5 else gettext("over 99%")
        return f"{probability:.0%}"

    @cached_property
    def ruling(self) -> tuple[str, list[str]] | None:
        return ruling_of(self.index, self.stored)

    @property
    def tied(self) -> bool:
        return self.stored != MISSING and bool(self.index.needs_review[self.stored])

    @property
    def addends(self) -> list[Addend]:
        parts = [
            part
            for part in results.explain(self.index.report, self.index.pairs, self.stored)
            if round(part.weight, 1)
        ]
        longest = max([8.0, *(abs(part.weight) for part in parts)])
        return [
            Addend(
                part.term.name,
                translated_label(part.term.label),
                translated_label(part.level.label) if part.level else "",
                part.weight,
                min(part.weight, 0) / longest,
                abs(part.weight) / longest,
            )
            for part in parts
        ]

    def _rival_pairs(self, statuses: Statuses | None) -> Ints:
        pairs = np.setdiff1d(self.index.pairs_of(self.nodes), [self.stored])
        pairs = pairs[np.argsort(-self.index.own_weight[pairs], kind="stable")]
        if isinstance(statuses, GroupStatuses):  # Each other person once, by their best record.
            index, standing = self.index, statuses.of_node.standing
            own = np.isin(index.survey[pairs], self.nodes)
            others = standing[np.where(own, index.census[pairs], index.survey[pairs])]
            best = np.sort(np.unique(others, return_index=True)[1])
            pairs = pairs[best[~np.isin(others[best], standing[self.nodes])]]
        return pairs[:MOST_RIVALS]

    @cached_property
    def rivals(self) -> list[Rival]:
        if self.facts is None:
            return []
        rivals = []
        for pair in self._rivals.tolist():
            ends = int(self.index.survey[pair]), int(self.index.census[pair])
            survey, census = (self.facts.people[node] for node in ends)
            own, other = (survey, census) if survey.node in self.nodes else (census, survey)
            labels = self.facts.of(survey.node, Kind.PAIR)
            tags = [(fact.wording, "") for fact in labels if fact.other == census.node]
            tags += self.facts.tags(other.node)
            weight = float(self.index.weight[pair])
            rivals.append(Rival(other, own, (survey.pk, census.pk), weight, tags))
        return sorted(rivals, key=lambda rival: -rival.weight)
