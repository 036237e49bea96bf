"""Nicknames as a relation between two names, since one nickname can have several roots."""

from functools import cache

import nicknames
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.standardise.coded import strings

_SPANISH_ENGLISH = """
    ALBERTO:ALBERT ALEJANDRA:ALEXANDRA ALEJANDRO:ALEXANDER ALFREDO:ALFRED ALICIA:ALICE ANA:ANN
    ANA:ANNA ANA:ANNE ANDRES:ANDREW ANTONIO:ANTHONY ARTURO:ARTHUR BEATRIZ:BEATRICE CARLOS:CHARLES
    CAROLINA:CAROLINE CATALINA:CATHERINE CATALINA:KATHERINE CRISTINA:CHRISTINE DIEGO:JAMES
    CRISTOBAL:CHRISTOPHER EDUARDO:EDWARD ELENA:HELEN ENRIQUE:HENRY ERNESTO:ERNEST ESTEBAN:STEPHEN
    ESTEBAN:STEVEN EUGENIO:EUGENE EVA:EVE FEDERICO:FREDERICK FELIPE:PHILIP FELIPE:PHILLIP
    FRANCISCA:FRANCES FRANCISCO:FRANCIS FRANCISCO:FRANK GERARDO:GERARD GREGORIO:GREGORY
    GUILLERMO:WILLIAM ISABEL:ELIZABETH JAIME:JAMES JAVIER:XAVIER JORGE:GEORGE JOSE:JOSEPH JOSE:JOE
    JOSEFINA:JOSEPHINE JUAN:JOHN JUANA:JANE JUANA:JOAN JULIO:JULIUS LORENZO:LAWRENCE LUCIA:LUCY
    LUIS:LOUIS LUISA:LOUISE MARCOS:MARK MARGARITA:MARGARET MARIA:MARY MARTA:MARTHA MATEO:MATTHEW
    MIGUEL:MICHAEL MIGUEL:MIKE NICOLAS:NICHOLAS PABLO:PAUL PATRICIO:PATRICK PEDRO:PETER
    RAFAEL:RAPHAEL RAMON:RAYMOND RAQUEL:RACHEL RAUL:RALPH RICARDO:RICHARD ROBERTO:ROBERT ROSA:ROSE
    SANTIAGO:JAMES SOFIA:SOPHIA SUSANA:SUSAN TEODORO:THEODORE TERESA:THERESA TIMOTEO:TIMOTHY
    TOMAS:THOMAS VICENTE:VINCENT
"""
_SHORT_FORMS = """
    ALBERTO:BETO ANTONIO:TONO CONCEPCION:CONCHA CONSUELO:CHELO DOLORES:LOLA EDUARDO:LALO
    ENRIQUE:QUIQUE FRANCISCO:PACO FRANCISCO:PANCHO GUADALUPE:LUPE GUILLERMO:MEMO IGNACIO:NACHO
    JESUS:CHUY JOSE:PEPE MANUEL:MANOLO ROBERTO:BETO ROSARIO:CHARO
    WILLIAM:WM CHARLES:CHAS GEORGE:GEO JAMES:JAS JOHN:JNO JOSEPH:JOS ROBERT:ROBT THOMAS:THOS
    SAMUEL:SAML BENJAMIN:BENJ RICHARD:RICHD EDWARD:EDWD MARGARET:MARGT ELIZABETH:ELIZ
    MOHAMMED:MOHD MUHAMMAD:MOHD
"""


def _listed(table: str) -> frozenset[tuple[str, str]]:
    return frozenset((root, other) for root, other in (pair.split(":") for pair in table.split()))


SPANISH_ENGLISH = _listed(_SPANISH_ENGLISH)
"""Pairs of (Spanish name, English name)."""


@cache
def root_nicknames() -> frozenset[tuple[str, str]]:
    """Pairs of (name, one of its nicknames or written abbreviations)."""
    published = {(row.name1.upper(), row.name2.upper()) for row in nicknames.name_triplets()}
    return _listed(_SHORT_FORMS) | published


@cache
def known_first_names() -> frozenset[str]:
    return frozenset(name for pair in root_nicknames() | SPANISH_ENGLISH for name in pair)


@cache
def _relation() -> tuple[pa.StringArray, Ints]:
    """The known names, and (2, pairs) places among them: each related pair, in both orders."""
    names = sorted(known_first_names())
    place = {name: number for number, name in enumerate(names)}
    related = [(place[a], place[b]) for a, b in root_nicknames() | SPANISH_ENGLISH if a != b]
    return strings(names), np.array([*{*related, *((b, a) for a, b in related)}]).T


def nickname_pairs(values: pa.StringArray) -> tuple[Ints, Ints]:
    """Positions (i, j) in distinct `values` where one is a nickname or translation of the other.

    Every pair is given in both orders, sorted by i and then j.
    """
    names, related = _relation()
    known = pc.index_in(values, names).fill_null(MISSING).to_numpy()
    position = np.full(len(names), MISSING, np.int32)
    position[known[known >= 0]] = np.flatnonzero(known >= 0)
    one, other = position[related[:, (position[related] >= 0).all(axis=0)]]
    order = np.lexsort((other, one))
    return one[order], other[order]
