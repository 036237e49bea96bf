"""The catalogues are whole and compiled. To mend a failure, run `python -m tests.catalogues`."""

import gettext
import io
import re

import pytest
from django.utils.formats import get_format

from tests import catalogues

CLERKS_TEMPLATES = """
    *.html accounts/* cases/* components/[elpu]* projects/list.html projects/overview.html
    progress/decision.html progress/leftovers* progress/record.html runs/counts.html
    accuracy/cutoffs* accuracy/pa* accuracy/decision.html accuracy/not_linked.html
"""
NOT_WORDS = re.compile(
    r"\{% (blocktranslate|comment|block layout).*?\{% end\w+ %\}|\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}"
    r"|<code>.*?</code>|&\w+;|Hearthlink|\w+<mark>\w*</mark>\w+",
    re.DOTALL,
)
every_language = pytest.mark.parametrize("language", catalogues.languages())
every_domain = pytest.mark.parametrize("domain", catalogues.DOMAINS)


def messages(compiled):
    found = gettext.GNUTranslations(io.BytesIO(compiled))
    return found._catalog | {"": found.info()["plural-forms"]}


@every_language
@every_domain
def test_every_message_is_translated_with_its_placeholders_and_compiled(language, domain):
    catalogue = catalogues.read(language, domain)
    assert list(catalogues.faults(catalogue, domain)) == []
    shipped = catalogues.po_path(language, domain).with_suffix(".mo").read_bytes()
    assert messages(shipped) == messages(catalogues.compiled(catalogue))


def test_a_blank_translation_and_a_changed_placeholder_are_faults():
    catalogue = catalogues.read("fr", "django")
    catalogue["Sign in"].string = ""
    catalogue["Join %(name)s"].string = "Rejoindre %(nom)s"
    assert set(catalogues.faults(catalogue, "django")) == {
        "not translated: Sign in",
        "placeholders or tags differ: Join %(name)s",
    }


@every_language
def test_bare_numbers_stay_fit_for_charts_and_scripts(language):
    assert get_format("DECIMAL_SEPARATOR", language) == "."
    assert get_format("DECIMAL_MARK", language) in (".", ",")


def test_a_clerks_templates_have_no_unmarked_words():
    unmarked = []
    for pattern in CLERKS_TEMPLATES.split():
        for path in (catalogues.ROOT / "templates").glob(pattern):
            html = NOT_WORDS.sub(" ", path.read_text("utf-8"))
            shown = re.findall(r'\b(?:title|aria-label|placeholder|data-confirm)="([^"]*)"', html)
            shown += re.split(r"<[^>]*>", html)
            unmarked += [(path.name, text) for text in shown if re.search("[A-Za-z]{2}", text)]
    assert unmarked == []
