"""Mover statuses, however a survey words them. A bare number is never guessed at."""

import re
from enum import IntEnum

import numpy as np

from linkage.core.arrays import MISSING, Ints
from linkage.reading import SourceTable
from linkage.spec import Source
from linkage.standardise.coded import Coded, strings
from linkage.standardise.reading import read_source
from linkage.strings.text import fold

UNREADABLE = -2


class Mover(IntEnum):
    """Where a survey person lived on census day, and lives now."""

    NON_MOVER = 0
    OUT_MOVER = 1
    IN_MOVER = 2
    OUT_OF_SCOPE = 3

    @property
    def code(self) -> str:
        """The status as it is written in files and requests."""
        return self.name.lower()

    @property
    def label(self) -> str:
        return self.code.replace("_mover", "-mover").replace("_", " ")


# English, French, Spanish, Portuguese and Russian, in capitals without accents or spaces. A word
# such as "migrant" or "moved" does not say which way, and is left for the user to pair.
_WORDS = {
    Mover.NON_MOVER: "NONMOVERS?|NM|STAYERS?|STAYED|(NOT|DIDNOT|NEVER)MOVED?|NONMIGRANTE?S?"
    "|SEDENTAIRES?|NONDEMENAGEE?S?|PERMANENTES?|N(A)?OMIGRANTES?|NOSEMUDO|NAOSEMUDOU|NOMOVIL"
    "|NEPEREEZZHAL[AI]?",
    Mover.OUT_MOVER: "OUTMOVERS?|OM|MOVEDOUT|MOVEDAWAY|OUTMIGRANTS?|LEFT|LEAVERS?|SORTANTE?S?"
    "|PARTIE?S?|EMIGRANTE?S?|SALIENTES?|SALIO|SAIU|VYBYL[AI]?|VYBYVSH[A-Z]+"
    "|(DIED|DECEASED)(AFTER|SINCE).*",
    Mover.IN_MOVER: "INMOVERS?|IM|MOVEDIN|INMIGRANTE?S?|ARRIVED|NEWCOMERS?|ENTRANTE?S?|ARRIVEE?S?"
    "|IMM?IGRANTE?S?|LLEGO|ENTROU|CHEGOU|PRIBYL[AI]?|PRIBYVSH[A-Z]+",
    Mover.OUT_OF_SCOPE: "OUTOFSCOPE|OOS|NOTINSCOPE|BORN(AFTER|SINCE).*|NEWBORNS?|VISITORS?"
    "|HORSCHAMP|NEE?S?APRES.*|VISITEURS?|FUERADE(L)?(ALCANCE|AMBITO)|NACI(D[OA]S?|O)DESPUES.*"
    "|VISITANTES?|FORAD[EO](ESCOPO|AMBITO)|NASC(ID[OA]S?|EU)(DEPOIS|APOS).*"
    "|RODIL(SYA|AS)POSLE.*",
}


def mover_of(typed: str) -> int:
    """The `Mover` that a value names, MISSING for a blank, or UNREADABLE.

    A code before its label, as in "2. Out-mover", is passed over.
    """
    if not typed.strip():
        return MISSING
    word = re.sub("[^A-Z]", "", fold(strings([typed]))[0].as_py())
    return next((m for m, words in _WORDS.items() if re.fullmatch(words, word)), UNREADABLE)


def read_movers(survey: SourceTable, source: Source) -> tuple[Ints, Coded]:
    """`mover_of` each row, after the source's own pairing, and the values that were read."""
    column = read_source(survey, source)
    return np.array([*map(mover_of, column.values.to_pylist())], np.int8)[column.codes], column
