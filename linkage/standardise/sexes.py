"""Sex, however a file spells it."""

import pyarrow as pa

from linkage.standardise.coded import strings
from linkage.standardise.text import clean_text

_MALE = "M MALE MAN BOY H HOMME HOMBRE HOMEM VARON MASCULIN MASCULINO MASCHIO MANNLICH MAENNLICH"
_FEMALE = "F FEMALE WOMAN GIRL W V K FEMME MUJER MULHER FEMININ FEMENINO FEMININO FEMMINA WEIBLICH"
SEXES = dict.fromkeys(_MALE.split(), "M") | dict.fromkeys([*_FEMALE.split(), "VROUW"], "F")
_NOT_TOLD = ("U", "NA", "NONE")


def clean_sex(values: pa.StringArray) -> pa.StringArray:
    """M or F where the word is plain. Numbers stay, since files disagree on what they mean."""
    words = clean_text(values).to_pylist()
    spelling = SEXES | dict.fromkeys(_NOT_TOLD, "")
    if "H" in words and "F" not in words:
        spelling["M"] = "F"  # hombre and mujer
    return strings([spelling.get(word, word) for word in words])
