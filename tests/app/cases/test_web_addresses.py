import re

import pytest

from linkage.reading import read_table
from linkage.roles import propose_fields
from review.screens.web_addresses import is_web_address


@pytest.mark.parametrize(
    "text",
    ["javascript:alert(1)//https://a", "file:///c", "//host/a", "data:,x", "http://", "https:/a"],
)
def test_only_http_and_https_open(text):
    assert not is_web_address(text)


def test_a_web_address_is_a_link_without_a_referrer_and_is_not_set_beside_another(town, carl):
    town.correct("s1", cluster='HTTPS://scans.example/a?b="c"')
    town.correct("c1", cluster="")
    carl.open("s1")
    (link,) = re.findall(r"<a [^>]*data-web[^>]*>", carl.screen.html)
    assert 'href="HTTPS://scans.example/a?b=&quot;c&quot;"' in link
    assert 'rel="noopener noreferrer"' in link
    assert "scans.example" not in carl.detail("s1 c1")


@pytest.mark.parametrize("header", ["scan", "address", "form_no"])
def test_a_column_of_web_addresses_is_not_compared(header, tmp_path):
    rows = [f"{n},ANA,RUIZ{'ABCDEFGH'[n % 8]},https://scans.example/{n // 3}" for n in range(40)]
    path = tmp_path / "file.csv"
    path.write_text("\n".join([f"id,first_name,last_name,{header}", *rows]))
    fields = propose_fields(read_table(path), read_table(path))
    assert {field.census.column for field in fields} == {"id", "first_name", "last_name"}
