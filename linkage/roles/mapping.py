"""One file's columns while their roles are being decided."""

from collections.abc import Collection
from dataclasses import dataclass, field

from linkage.core.role import DESIGN_ROLES
from linkage.roles.sample import Sampled
from linkage.spec import Role

NO_EVIDENCE = (Role.ID, Role.HOUSEHOLD, *DESIGN_ROLES)
FEWEST_ROWS_GROUPED = 100
"""In a smaller file, how the rows group says too little to overrule a header."""
ENOUGH_UNDERSTOOD = 7  # With so many headers understood, the file's language is a known one.
ONE_PERSON = 0.3  # Relatives never share first names or births this far beyond chance.


@dataclass
class Mapping:
    """The columns that have a role of their own, and the spare ones that need a partner."""

    columns: list[Sampled]
    spare: list[Sampled]
    roles: dict[Role, Sampled] = field(default_factory=dict)
    within: dict[Role, list[Sampled]] = field(default_factory=dict)
    """For the id, household and cluster, the columns inside which their codes restart."""
    areas: list[Sampled] = field(default_factory=list)
    """Columns that only the households' numbers show to be areas around the clusters."""

    def claim(self, role: Role, column: Sampled) -> None:
        if role not in self.roles and column in self.spare:
            self.roles[role] = column
            self.spare.remove(column)

    def nest(self, role: Role, outer: list[Sampled]) -> None:
        """Put a key within other columns. Nameless codes among them then say nothing else."""
        self.within[role] = outer
        self.set_aside([c for c in outer if c.header.meaning not in ("area", "cluster")])

    def key(self, role: Role) -> list[Sampled]:
        """All the columns of a key, outermost first."""
        return [*self.within.get(role, ()), self.roles[role]] if role in self.roles else []

    def set_aside(self, columns: Collection[Sampled]) -> None:
        self.spare = [column for column in self.spare if column not in columns]

    def release(self, role: Role) -> None:
        self.within.pop(role, None)
        self.spare = sorted([*self.spare, self.roles.pop(role)], key=lambda column: column.place)

    def role_of(self, column: Sampled) -> Role | None:
        return next((role for role, held in self.roles.items() if held is column), None)

    def meaning(self, *meanings: str) -> list[Sampled]:
        return [column for column in self.spare if column.header.meaning in meanings]

    def unread(self) -> list[Sampled]:
        """Spare columns whose headers say nothing, or are in a language that is not known.

        Where many headers are understood, one that is not names something else: its dates are
        not births and its numbers not ages.
        """
        unknown = [column for column in self.columns if not column.header.meaning]
        understood = len(self.columns) - len(unknown)
        foreign = understood < min(len(unknown), ENOUGH_UNDERSTOOD)
        return [column for column in self.meaning("") if foreign or not column.header.key]

    def groups_one_person(self, column: Sampled) -> bool:
        """Whether rows with the same value are one person, as in a key that holds the truth."""
        personal = (Role.FIRST_NAME, Role.FULL_NAME, Role.BIRTH_DATE)
        others = [self.roles[role] for role in personal if role in self.roles]
        if not others or column.file_rows < FEWEST_ROWS_GROUPED:
            return False
        # The "first names" may turn out to be surnames, which a household shares.
        others += [self.roles[Role.LAST_NAME]] if Role.LAST_NAME in self.roles else []
        shares = ((column.agreement(other), other.chance) for other in others)
        found = (share > ONE_PERSON + chance for share, chance in shares if share is not None)
        return next(found, False) and all(found)
