"""Sex, however a file spells it."""

from collections import Counter

from linkage.standardise.coded import Coded, strings
from linkage.standardise.text import clean_text
from linkage.strings.text import rewrite

_MALE = """
    M MALE MAN BOY H HOMME HOMBRE HOMEM VARON MASCULIN MASCULINO MASCHIO MANNLICH MAENNLICH MANN
    MAND MEZCZYZNA MUZH MUZHSKOY ERKEK
"""
_FEMALE = """
    F FEMALE WOMAN GIRL W V K FEMME MUJER MULHER FEMININ FEMENINO FEMININO FEMMINA WEIBLICH FRAU
    VROUW KVINNA KVINNE KVINDE KOBIETA ZH ZHEN ZHENSKIY KADIN
"""
SEXES = dict.fromkeys(_MALE.split(), "M") | dict.fromkeys(_FEMALE.split(), "F")
_NOT_TOLD = ("U", "NA", "NONE")


def clean_sex(column: Coded) -> Coded:
    """M or F where the word is plain. Numbers stay, since files disagree on what they mean."""
    words = rewrite(clean_text(column.values), (r"^\d ([A-Z])", r"\1")).to_pylist()
    uses = Counter[str]()
    for word, count in zip(words, column.counts().tolist(), strict=True):
        uses[word] += count
    spelling = SEXES | dict.fromkeys(_NOT_TOLD, "")
    if uses["H"] > uses["F"]:
        spelling["M"] = "F"  # hombre and mujer
    return Coded(strings([spelling.get(word, word) for word in words]), column.codes)
