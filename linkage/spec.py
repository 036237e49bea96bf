"""The spec: one frozen description of a run, shared by the library, command line and web."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec

from linkage.core.json_faults import explain
from linkage.core.role import Role
from linkage.core.sides import Side, Sided
from linkage.errors import InputError
from linkage.published_settings import PublishedSettings, Rate, Settings

MethodName = Literal["household", "freq", "em2", "em", "param2", "param", "crude", "cascade"]
ACTIONS = {"link": "Always link", "never": "Never link", "review": "Send to a clerk"}
TESTS = {"same": "the same as", "different": "different from", "before": "before", "after": "after"}
MOST_PASSES = 30
MOST_RULES = 30
"""A pair has one bit of an int32 for each rule."""


class Source(Settings, frozen=True):
    """One column of one file, and how to read its values.

    An id, household or cluster whose codes start again inside other columns names those in
    `within`, outermost first. For a household, None leaves it to be settled from the file.
    """

    column: str
    missing: tuple[str, ...] = ()
    recode: tuple[tuple[str, str], ...] = ()
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    within: tuple[str, ...] | None = None

    @classmethod
    def of_key(cls, columns: Sequence[str]) -> "Source | None":
        """The key that is made of these columns, outermost first, if there are any."""
        return cls(columns[-1], within=tuple(columns[:-1]) or None) if columns else None

    @property
    def columns(self) -> tuple[str, ...]:
        return (*(self.within or ()), self.column)


class Field(Settings, Sided[Source | None], frozen=True):
    """One fact about a person, and the column that holds it in each file.

    A side may be absent: a full name in one file is compared with its parts in the other.
    Columns that no field names are not compared, and still travel to the exports.
    """

    name: str
    role: Role
    census: Source | None = None
    survey: Source | None = None


class Pass(Settings, frozen=True):
    """A blocking pass: the pairs that agree on every key, such as `last_name:soundex`.

    A leftover pass takes only the records that the ordinary passes did not settle.
    """

    keys: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    leftover: bool = False


class Rule(Settings, Sided[str], frozen=True):
    """What to do with a pair whose census column is the same as, or before, its survey column.

    A blank never fires a rule. `date_order` serves for dates that do not show their own order.
    """

    then: Literal["link", "never", "review"]
    census: str
    test: Literal["same", "different", "before", "after"] = msgspec.field(name="is")
    survey: str
    date_order: Literal["dmy", "mdy", "ymd"] | None = None

    @property
    def orders(self) -> bool:
        """Whether it needs values that have an order: dates or numbers."""
        return self.test in ("before", "after")

    def __str__(self) -> str:
        return f"{ACTIONS[self.then]} when {self.census} is {TESTS[self.test]} {self.survey}"


class Spec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A run. Empty `fields` or `passes` are proposed from the files."""

    format: Literal[1] = 1
    method: MethodName = "household"
    fields: tuple[Field, ...] = ()
    passes: Annotated[tuple[Pass, ...], msgspec.Meta(max_length=MOST_PASSES)] = ()
    rules: Annotated[tuple[Rule, ...], msgspec.Meta(max_length=MOST_RULES)] = ()
    false_link_rate: Rate = 0.001
    missed_match_rate: Rate = 0.0025
    published: PublishedSettings = PublishedSettings()

    def source(self, role: Role, side: Side) -> Source | None:
        """What plays a role in one file."""
        return next(filter(None, (f[side] for f in self.fields if f.role == role)), None)

    def column(self, role: Role, side: Side) -> str | None:
        """The column that plays a role in one file; of a key of several, the innermost."""
        source = self.source(role, side)
        return source.column if source else None

    def key(self, role: Role, side: Side) -> tuple[str, ...]:
        """All the columns of one file's id, household or cluster, outermost first."""
        source = self.source(role, side)
        return source.columns if source else ()

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @classmethod
    def from_json(cls, text: bytes | str) -> "Spec":
        try:
            plain = text.decode("utf-8-sig") if isinstance(text, bytes) else text
            return msgspec.json.decode(plain, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"The spec cannot be used: {explain(error, text, cls)}.") from error
