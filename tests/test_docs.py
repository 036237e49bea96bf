"""The manual's examples run, its links lead somewhere, and it leaves no command out."""

import re
import shlex
from pathlib import Path

import pytest

import linkage
from linkage import cli
from review.server.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND_LINE, LIBRARY = (
    (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("command-line.md", "library.md")
)


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples(COMMAND_LINE, "sh")).splitlines():
        assert cli.main(shlex.split(line)[1:]) == 0, line
    (spec,) = examples(COMMAND_LINE, "json")
    result = linkage.link("town/census.csv", "town/survey.csv", linkage.Spec.from_json(spec))
    assert result.report.expected_matches > 1000
    exec("\n".join(examples(LIBRARY, "python")), {})


def test_every_command_option_and_public_name_is_documented(capsys):
    for command in cli.COMMANDS:
        with pytest.raises(SystemExit):
            cli.main([command, "--help"])
    options = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    assert [name for name in COMMANDS if f"`{name}`" not in COMMAND_LINE] == []
    assert [option for option in options if option not in COMMAND_LINE] == []
    assert [name for name in linkage.__all__ if name not in LIBRARY] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
