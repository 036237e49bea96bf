import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkage.core.sides import SIDES
from linkage.spec import Source
from review.screens.highlight import cells, mark
from review.services.runs.people import Facet, Person


@pytest.mark.parametrize(
    ("text", "against", "marked"),
    [
        ("STEVEN", "STEPHEN", "STE<mark>V</mark>EN"),
        ("JON", "JOHN", "JO<mark></mark>N"),
        ("Maria", "MARIA", "Maria"),
        ("RUIZ ANA", "ANA RUIZ", "RUIZ ANA"),
        ("ANA LUZ RUIS", "ANA RUIZ", "ANA <mark>LUZ</mark> RUI<mark>S</mark>"),
        ("DANNY", "MICHAEL", "<mark>DANNY</mark>"),
        ("<b>", "x", "<mark>&lt;b&gt;</mark>"),
    ],
)
def test_marks(text, against, marked):
    assert mark(text, against) == marked


@settings(derandomize=True, max_examples=200, deadline=None)
@given(*[st.text("abAB <>&'İß", max_size=12)] * 2)
def test_marking_never_changes_a_value_or_lets_markup_through(text, against):
    bare = re.sub("</?mark>", "", mark(text, against))
    assert "<" not in bare
    assert unescape(bare) == text


def marked(key, mine, theirs, whole=False, source=None):
    facet = Facet(key, {side: [source or Source(key)] for side in SIDES}, whole)
    person, other = (
        Person(0, 0, side, "", texts if isinstance(texts, dict) else {key: texts}, False)
        for side, texts in (("survey", mine), ("census", theirs))
    )
    return cells([facet], person, other)[0].html


def test_what_means_the_same_or_is_blank_is_not_marked():
    assert marked("age", "41", "14", whole=True) == "<mark>41</mark>"
    assert marked("age", "41", "", whole=True) == "41"
    assert marked("age", "41", "999", whole=True, source=Source("age", missing=("999",))) == "41"
    assert marked("sex", "Male", "M", whole=True) == "Male"
    assert marked("address", "14 Elm Lane", "17 ELM LN.") == "1<mark>4</mark> Elm Lane"
    assert marked("address", "14 Elm Rd", "14 Elm Drive") == "14 Elm <mark>Rd</mark>"
    assert marked("sex", "Male", "F", whole=True) == "<mark>Male</mark>"
    assert marked("phone", "555-0102", "(555) 0102") == "555-0102"
    assert marked("born", "1990-03-04", "4/3/1990") == "1990-03-04"
    assert marked("born", "03/04/1990", "04/03/1990") == "0<mark>3</mark>/0<mark>4</mark>/1990"


def test_a_middle_name_that_one_file_left_blank_is_no_difference():
    mine = {"name": "ANA B RUIZ", "first": "ANA", "middle": "B", "last": "RUIZ"}
    assert marked("name", mine, mine | {"name": "ANA RUIZ", "middle": ""}) == "ANA B RUIZ"
    assert "<mark>B" in marked("name", mine, mine | {"name": "ANA C RUIZ", "middle": "C"})


def test_names_in_the_other_order_or_script_or_column_are_not_marked():
    mine = {"first": "MARIE", "last": "UWASE"}
    assert marked("first", mine, {"first": "UWASE", "last": "MALIE"}) == "MA<mark>R</mark>IE"
    assert marked("last", mine, {"last": "KEZA", "field:birth_name": "Uwase"}) == "UWASE"
    assert marked("name", "Mohamed Ali", "محمد حسن") == "Mohamed <mark>Ali</mark>"
