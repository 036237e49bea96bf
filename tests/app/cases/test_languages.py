"""A clerk's pages in French and Spanish, and what stays in English."""

import re

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from django.utils import translation

from review.screens.highlight import mark
from review.screens.stored_words import translated_label
from review.services.projects import tokens
from review.templatetags import figures
from tests.screens import words


def speaking(client, language):
    client.defaults["HTTP_ACCEPT_LANGUAGE"] = language
    return client


@pytest.mark.parametrize(
    ("browser", "heading"),
    [("fr-CA,en;q=0.5", "Se connecter"), ("es-419", "Iniciar sesión"), ("de", "Sign in")],
)
def test_pages_follow_the_browser(client, manager, browser, heading):
    assert f"<h1>{heading}</h1>" in speaking(client, browser).get(reverse("sign-in")).text
    assert translation.get_language() == "en"


def test_a_persons_choice_beats_the_browser(client, manager):
    speaking(client, "fr").post(reverse("language"), {"language": "es"})
    assert '<html lang="es"' in client.get(reverse("sign-in")).text
    assert "Guardando" in client.get(reverse("script-messages")).text


def test_a_case_with_its_refusals_conflicts_and_history(town, carl):
    speaking(carl.client, "fr")
    assert "Il n\u2019y a rien à annuler." in carl.undo().text
    assert "2 questions à traiter." in carl.open("s1").text
    assert "L\u2019ordinateur a déjà lié" in words(carl.label("s1 c2").text)
    carl.label("s1 c1")
    carl.answer("note", "text", "s1", "match")
    history = words(carl.client.get(town.url("record-history", town.pk("s1"))).text)
    assert re.search(r"Paire avec c1\s+:\s+apparié", history)
    assert re.search(r"Note\s+:\s+match", history)


@pytest.mark.parametrize("language", ["fr", "es"])
def test_each_of_a_clerks_pages_opens(town, carl, language):
    speaking(carl.client, language)
    carl.open("s1")
    carl.label("s1 c1")
    names = ("overview", "queue", "next-case", "audit-case", "search", "leftovers", "cutoffs")
    empty_list = town.url("next-case") + "?queue=second"
    for url in (*map(town.url, names), empty_list, reverse("projects"), reverse("password")):
        page = carl.client.get(url, follow=True)
        assert (page.status_code, f'<html lang="{language}"' in page.text) == (200, True), url


def test_a_clerk_is_turned_away_in_their_language(town, clerk_client):
    refused = speaking(clerk_client, "es").get(town.url("team"))
    assert (refused.status_code, "No tiene acceso" in refused.text) == (403, True)


def test_a_managers_page_is_in_english_under_a_translated_header(town, manager_client):
    page = speaking(manager_client, "fr").get(town.url("team")).text
    assert '<html lang="en"' in page
    assert ">Équipe</a>" in page


def test_the_api_and_waiting_messages_are_in_english(town, manager, manager_client):
    speaking(manager_client, "fr")
    refused = manager_client.put(
        f"/api/projects/{town.project.pk}/cutoffs",
        {"run": 1, "upper": 1, "lower": 2},
        "application/json",
        headers={"Authorization": f"Bearer {tokens.issue(manager, 'script', 1)}"},
    )
    assert "LOWER cannot be above UPPER." in refused.text
    manager_client.post(reverse("revoke-token", args=[0]))
    assert "The token no longer works." in str(Session.objects.get().get_decoded())
    assert "Le jeton ne fonctionne plus." in manager_client.get(reverse("tokens")).text


def test_numbers_that_the_browser_reads_are_the_same_in_every_language(town, clerk_client):
    def numbers(language):
        page = speaking(clerk_client, language).get(town.url("cutoffs")).text
        return re.findall(r' (?:data-\w+|aria-value\w+|value|[xyd])="(M?[-\d., vhHVzM]+)"', page)

    assert any("." in number for number in numbers("en"))
    assert numbers("fr") == numbers("es") == numbers("en")


def test_figures_and_the_engines_labels_are_shown_in_the_language():
    with translation.override("fr"):
        assert (figures.weight(3.5), figures.amount(12345)) == ("3,50", "12\xa0345")
        assert translated_label("Birth date") == "Date de naissance"
        assert translated_label("both match") == "tous deux match"
        assert translated_label("last name Soundex + sex") == "nom (Soundex) + sexe"
        assert translated_label("alike, and both are usual, by another name") == (
            "semblables, tous deux courants, par un autre nom"
        )
        assert translated_label("Shoe size") == "Shoe size"


@pytest.mark.parametrize(
    ("text", "against", "marked"),
    [
        ("محمود", "محمد", "محم<mark>و</mark>د"),
        ("محمد", "محمود", "مح<mark>مد</mark>"),  # No caret, which would part the letters.
        ("سلام", "سلوم", "س<mark>لا</mark>م"),  # Lam and alef are one shape.
        ("सुनील", "सुनिल", "सु<mark>नी</mark>ल"),
    ],
)
def test_marks_leave_joined_letters_whole(text, against, marked):
    assert mark(text, against) == marked
