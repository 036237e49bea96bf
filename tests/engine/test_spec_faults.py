"""A spec that was edited by hand is refused in the editor's words."""

import re

import pytest

from linkage.errors import InputError
from linkage.spec import Spec


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"method": "best"}', '“method” is "best", and must be one of: '),
        (
            '{"methd": "em"}',
            "the file has “methd”, which is not a setting. Those allowed are: format",
        ),
        ('{"fields": [{"name": "a"}]}', "entry 1 of “fields” needs “role”"),
        (
            '{"fields": [{"name": "a", "role": "x"}]}',
            '“role” of entry 1 of “fields” is "x", and must be one of: id',
        ),
        ('{"fields": [{"census": {"date_order": "x"}}]}', "must be one of: dmy, mdy, ymd"),
        ('{"fields": [{"census": {"missing": [99]}}]}', "is 99, and must be text in quotes"),
        ('{"false_link_rate": 5}', "“false_link_rate” is 5, and must be a number"),
        ('{\n"method": "em",\n}', "not well-formed JSON at line 3"),
        ("[]", "the file is [], and must be settings in curly brackets"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Spec.from_json(text.encode())


def test_a_spec_saved_by_notepad_is_read():
    assert Spec.from_json('{"method": "em"}'.encode("utf-8-sig")).method == "em"
