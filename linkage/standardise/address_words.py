"""The vocabulary of addresses: the kind and the standard spelling of each word.

Kinds: `n` number, `w` word, `l` single letter, `d` direction, `t` street type that follows the
name, `f` street type that leads it, `u` unit marker, `o` the word "number", `r` route marker,
`h` highway, `b` box, `p` the words before a box, `z` postcode, `i` the end of a British
one, `,` comma and `-` nothing.
"""

import re

_TRAILING_TYPES = (
    "ST STR STREET STRT AVE AV AVEN AVN AVNUE AVENU AVENUE RD ROAD DR DRV DRIV DRIVE LN LANE BLVD "
    "BOUL BOULEVARD CT CRT COURT PL PLACE CIR CIRC CIRCLE TER TERR TCE TERRACE WAY WY PKWY PKY "
    "PARKWAY TRL TRAIL SQ SQUARE CRES CRESCENT CL CLOSE CCT CIRCUIT PDE PARADE ALY ALLEY LOOP "
    "PLZ PLAZA TPKE TURNPIKE EXPY EXPRESSWAY FWY FREEWAY MEWS GDNS GARDENS STRASSE STRAAT"
)
_LEADING_TYPES = (
    "RUE CALLE AVENIDA AVDA CARRERA PASEO VIA VIALE PIAZZA CORSO RUA TRAVESSA CHEMIN ALLEE IMPASSE "
    "BD UL ULICA JL JALAN"
)
_UNITS = (
    "APT APTS APART APARTMENT APTMNT APTO APP APPT UNIT STE SUITE FLAT RM ROOM LOT SPC TRLR BLDG "
    "FLOOR DEPTO PISO KV"
)
_DIRECTIONS = {
    **{"NORTH": "N", "SOUTH": "S", "EAST": "E", "WEST": "W"},
    **{"NORTHEAST": "NE", "NORTHWEST": "NW", "SOUTHEAST": "SE", "SOUTHWEST": "SW"},
}
_ORDINALS = "FIRST SECOND THIRD FOURTH FIFTH SIXTH SEVENTH EIGHTH NINTH TENTH ELEVENTH TWELFTH"
_SHORTENED = {"SAINT": "ST", "MOUNT": "MT", "FORT": "FT", "HEIGHTS": "HTS", "COUNTY": "CO"}

STREET_TYPES = frozenset(f"{_TRAILING_TYPES} {_LEADING_TYPES}".split())

_KNOWN: dict[str, tuple[str, str]] = {
    **{word: ("t", word) for word in _TRAILING_TYPES.split()},
    **{word: ("f", word) for word in _LEADING_TYPES.split()},
    **{word: ("u", word) for word in _UNITS.split()},
    **{word: ("o", word) for word in ("#", "NO", "NR", "NUM", "NUMBER", "NUMERO")},
    **{word: ("r", word) for word in ("RR", "RT", "RTE", "ROUTE", "RURAL", "RFD", "HC", "HCR")},
    **dict.fromkeys(("HWY", "HIGHWAY", "HIWAY"), ("h", "HWY")),
    **{word: ("b", word) for word in ("BOX", "BX", "POB", "POBOX", "BP", "POSTFACH", "APARTADO")},
    **{word: ("d", short) for long, short in _DIRECTIONS.items() for word in (long, short)},
    **{word: ("w", str(place)) for place, word in enumerate(_ORDINALS.split(), start=1)},
    **{word: ("w", short) for word, short in _SHORTENED.items()},
    "PO": ("p", "PO"),
    "BIS": ("l", "B"),
    ",": (",", ""),
    "": ("-", ""),
}
_ORDINAL = re.compile(r"(\d+)(?:ST|ND|RD|TH)")
_INWARD_CODE = re.compile(r"\d[A-Z]{2}")
_JOINED_TYPE = re.compile(r"(.{3,}?)(?:STRASSE|STRAAT|STR)")


def kind_of_word(word: str) -> tuple[str, str]:
    if word in _KNOWN:
        return _KNOWN[word]
    if word.isalpha():
        if len(word) == 1:
            return "l", word
        # Hauptstrasse, Hauptstr. and Haupt Strasse are one street.
        joined = _JOINED_TYPE.fullmatch(word) if "STR" in word else None
        return "w", joined[1] if joined else word
    if word.isdigit():
        return "z" if len(word) == 5 else "n", word.lstrip("0") or "0"
    if ordinal := _ORDINAL.fullmatch(word):
        return "w", ordinal[1]
    if _INWARD_CODE.fullmatch(word):
        return "i", word
    # A stray digit in a long word is a typing error, where 12B and A4 are numbers.
    return "w" if sum(letter.isalpha() for letter in word) > 2 else "n", word
