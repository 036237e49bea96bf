"""One name in a script other than Latin: its Latin letters, and its sound in any spelling."""

# ruff: noqa: RUF001

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from anyascii import anyascii

Script = Literal["latin", "arabic", "han", "hangul", "thai", "indic", "cyrillic", "other"]
LETTERS: dict[Script, str] = {
    "arabic": "\u0620-\u06ff\u0750-\u077f\ufb50-\ufdff\ufe70-\ufefc",
    "han": "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af",
    "hangul": "\u1100-\u11ff\uac00-\ud7a3",
    "thai": "\u0e00-\u0eff",
    "indic": "\u0900-\u0dff",
    "cyrillic": "\u0400-\u052f",
    "other": "\u0370-\u03ff\u0530-\u05ff\u0780-\u08ff\u0f00-\u10ff\u1200-\u1cff\u3040-\u30fa",
}
UNSPACED = ("han", "hangul", "thai")
"""Scripts whose names are parted into words in no one way when they are romanised."""
FOREIGN = f"[{''.join(LETTERS.values())}]"
WORD = re.compile(f"{FOREIGN}+")
_SCRIPTS = {script: re.compile(f"[{letters}]") for script, letters in LETTERS.items()}

Rules = tuple[tuple[str, str], ...]

_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u093c\u200b-\u200f\u202a-\u202e]"
)
"""Accents, vowel points and joiners, which one writer sets and the next leaves out."""
_SAME_LETTERS = str.maketrans("ةىیکٱۀँ،", "هييكاهं,")
_TITLES = re.compile(
    r"^\s*(?:(?:นางสาว|นาง|นาย|เด็กชาย|เด็กหญิง|น\.\s?ส\.?|ด\.\s?[ชญ]\.?|ดร\.)\s*(?=[ก-ฮเ-ไ]\S)"
    r"|(?:श्रीमती|श्री|सुश्री|कु\.|डॉ\.?|السيده|الدكتوره?|الحاجه?|الاستاذه?|г-н|г-жа)\s+(?=\S))"
    r"|(?<=\S)\s*(?:先生|女士|小姐)\s*$"
)
_ARABIC_WORDS: Rules = (
    (r"(?<=\S) +(?:بن|بنت|ابن) +(?=\S)", " "),
    (r"\b(عبد|ابو) +", r"\1"),
    (r" +(الدين|الله)\b", r"\1"),
    (r"\bال(?=\w{3})", ""),
)
"""Abd Allah is one name, and the article and the word for "son of" come and go."""
_ARABIC_IN_LATIN: Rules = (
    (r"(?<=\S) (?:BIN|BINT|IBN|BEN) (?=\S)", " "),
    (r"\b(ABD(?:[AEIOU]{1,2}[LRSN]?)?|AB[OU]{1,2})[ -]+(?:[AEU]L[ -]+)?", r"\1"),
    (r"[ -]+(?:[AEU][LD][ -]?)?(D(?:I|EE)NE?|ALLAH)\b", r"\1"),
    (r"\b[AE](?:L[ -]+|(?:[NRSTDZ]|SH)-)(?=\w)", ""),
)
_UNWRITTEN = str.maketrans({"ا": "a", "ع": "a", "ء": "a", "ं": "n"})
"""Letters that `anyascii` drops, or spells as nobody does in a name."""
_AS_SPOKEN: Rules = (("[ทต]ร์|.[ิุ]?์", ""), ("(?<=[ก-ฮะ-ู])ญ", "น"), ("รร", "ั"), ("ज्ञ", "ग्य"))
"""Thai and Devanagari letters that are silent, or are not said as they are written."""
_SURNAME_READINGS = """
    曾:ZENG 单:SHAN 單:SHAN 解:XIE 仇:QIU 区:OU 區:OU 朴:PIAO 查:ZHA 乐:YUE 沈:SHEN 覃:QIN 翟:ZHAI
    缪:MIAO 盖:GE 尉迟:YUCHI 김:KIM 이:LEE 박:PARK 최:CHOI 임:LIM 노:NOH 오:OH 우:WOO 안:AHN
"""
_SURNAMES = dict(entry.split(":") for entry in _SURNAME_READINGS.split())

_DOUBLED = (r"(.)\1+", r"\1")
_SOUNDS: dict[Script, Rules] = {
    "arabic": (
        *((r"(?<=[IE]N)E$", ""), ("PH|V", "F"), ("P", "B"), ("CH", "SH"), ("DJ|G", "J")),
        *(("[QC]", "K"), (r"(?<=.)[AEIOUWY]*[AEIOUWYH]$", "a"), ("TH", "S"), ("DH", "D")),
        *((r"^[AEIOU]", "a"), (r"(?<=.)[AEIOUWY]", ""), _DOUBLED),
        *((r"^aL(?=[A-Z]{2})", ""), (r"^aBDL", "aBD"), (r"L(?=DN$)", "")),
    ),
    "indic": (
        *(("X", "KS"), ("F", "P"), ("Z", "J"), ("Q", "K"), ("W", "V"), ("EE", "I"), ("OO", "U")),
        *((r"(?<=[^AEIOU])H+", ""), (r"M(?=[PB])", "N"), ("OU", "U"), ("Y", "I")),
        *((r"(?<=.)A|E(?=R[^AEIOU])|(?<=N)G$", ""), (r"(?<![AEIOU])RI", "R"), _DOUBLED),
    ),
    "thai": (
        *((r"(?<=[^AEIOU])H", ""), ("J", "C"), ("G", "K"), ("V", "W"), ("D", "T"), ("B", "P")),
        ("ORN", "ON"),
        *(("[AEIOUYW]", ""), _DOUBLED, (r"(?<=.)[SC]$", "T"), (r"(?<=.)[LR]$", "N")),
    ),
    "cyrillic": (
        *(("X", "KS"), ("W|FF$", "V"), ("SHCH|SCH", "SH"), ("TCH", "CH"), ("KH", "H")),
        *(("TS|TZ", "C"), ("PH", "F"), ("OU", "U"), ("[YJ]", "I"), _DOUBLED, ("IE", "E")),
    ),
    "hangul": (
        *(
            ("^(LEE|YI|RHEE|RI)$", "I"),
            ("^PARK$", "PAK"),
            ("^CHOE$", "CHOI"),
            ("^[LR](?=[IY])", ""),
        ),
        *(("OO|EO|OU|EU", "U"), ("EE|UI", "I"), ("WU", "U"), ("G", "K"), ("B", "P"), ("D", "T")),
        *(("CH", "J"), ("SH", "S"), ("R", "L"), ("(?<=[AO])H(?=N?$)", ""), _DOUBLED),
    ),
    "han": (("(?<=[LN])(V|YU)", "U"),),
    "other": (("PH", "F"), ("[CK]H", "H"), ("[CQ]", "K"), ("O[UY]", "U"), ("[YJ]", "I"), _DOUBLED),
}
"""For each script, what is left of a name once the ways of romanising it no longer differ."""


def script_of(text: str) -> Script:
    """The first script other than Latin that the text has letters of, if any."""
    if not text.isascii():
        for script, letters in _SCRIPTS.items():
            if letters.search(text):
                return script
    return "latin"


def tidied(name: str) -> str:
    """A name in its own script, without titles and whatever else its writers vary freely."""
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", name).casefold())
    name = _TITLES.sub("", unicodedata.normalize("NFC", bare).translate(_SAME_LETTERS))
    return _respelt(name, _ARABIC_WORDS) if _SCRIPTS["arabic"].search(name) else name


def tidied_latin(name: str, script: Script) -> str:
    """A name in Latin letters, parted into words as `tidied` parts it in its own script."""
    name = anyascii(name).upper()
    return _respelt(name, _ARABIC_IN_LATIN) if script == "arabic" else name


def as_spoken(word: str) -> str:
    """A tidied word with the letters that someone who romanised it by ear would have heard."""
    return _respelt(word, _AS_SPOKEN)


@lru_cache(maxsize=2**16)
def romanised(word: str) -> str:
    """One tidied word in Latin capitals. Different words may come out the same."""
    return _SURNAMES.get(word) or re.sub("[^A-Z]", "", anyascii(word.translate(_UNWRITTEN)).upper())


def sound(name: str, script: Script) -> str:
    """What a name in Latin capitals shares with its other romanisations from a script."""
    words = [name.replace(" ", "")] if script in UNSPACED else name.split()
    return " ".join(_respelt(word, _SOUNDS[script]).upper() or word for word in words)


def _respelt(name: str, rules: Rules) -> str:
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name
