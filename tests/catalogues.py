"""Bring the catalogues up to date and compile them: python -m tests.catalogues

It lists what is still to be translated. Babel does the work, so GNU gettext is not needed.
"""

import ast
import io
import os
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import django
from babel.messages import Catalog, extract, mofile, pofile
from django.conf import settings
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[1]
DOMAINS = ("django", "djangojs")
MARKS = {
    **dict.fromkeys(("_", "gettext", "gettext_lazy", "gettext_noop")),
    **dict.fromkeys(("pgettext", "pgettext_lazy"), ((1, "c"), 2)),
    "ngettext": (1, 2),
    "npgettext": ((1, "c"), 2, 3),
}
ENGINE_LABELS = {"Level": 0, "LevelSpec": 0, "Term": 1}
"""The engine's calls that give a label, and which argument it is."""


def languages():
    return [code for code, _ in settings.LANGUAGES if code != settings.LANGUAGE_CODE]


def po_path(language, domain):
    folder = django.utils.translation.to_locale(language)
    return ROOT / "review" / "locale" / folder / "LC_MESSAGES" / f"{domain}.po"


def calls(pattern):
    """The message, context and file of each marked string in these files."""
    for path in sorted(ROOT.glob(pattern)):
        text = path.read_text("utf-8")
        if path.suffix == ".html":
            text = re.sub(r"(?m)^\s+", "", templatize(text))
        elif "gettext" not in text:
            continue
        method = extract.extract_javascript if path.suffix == ".js" else extract.extract_python
        for _, message, _, context in extract.extract(method, io.BytesIO(text.encode()), MARKS):
            yield message, context, path.relative_to(ROOT).as_posix()


def engine_labels():
    for path in sorted(ROOT.glob("linkage/methods/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ENGINE_LABELS:
                label = node.args[ENGINE_LABELS[node.func.id]]
                if isinstance(label, ast.Constant):
                    yield label.value


def stored_words():
    """What the engine and the models say in English, and `screens/stored_words.py` translates."""
    from linkage.blocking import keys
    from linkage.core.role import Role
    from linkage.core.sides import SIDES
    from linkage.duplicates import reporting
    from linkage.methods.household import explaining, support
    from linkage.names import as_compared, codes, grades
    from linkage.spec import ACTIONS, TESTS, Rule
    from linkage.standardise.movers import Mover
    from review.models import Action, Member
    from review.models.decisions import Label
    from review.screens.stored_words import PHRASES

    yield from (*SIDES, *PHRASES, *Label.labels, *Action.Cause.labels, *Member.Role.labels)
    yield from (keys.label(key) for key in (*Role, keys.EITHER_ORDER))
    yield from (mover.label for mover in Mover)
    yield from (*grades.MEASURES.values(), *as_compared.REASONS.values())
    yield from (*explaining.BAND_LABELS, *support.LABELS.values())
    yield from (*reporting.TERMS.values(), *reporting.LEVELS.values())
    for grade in grades.Grade:
        yield from (grade.label, grade.help("first"), grade.help("last"))
    for meanings in codes.CODES.values():
        yield from meanings.values()
    for then in ACTIONS:
        yield from (str(Rule(then, "%(census)s", test, "%(survey)s")) for test in TESTS)
    yield from engine_labels()
    # Words that are chosen in the middle of a function.
    yield from ("nobody", "middle initial", "agrees", "agrees, by how rare the name is")
    yield "both are listed in one household"


@cache
def marked(domain):
    """Every message that the source has now."""
    from review.screens.stored_words import CONTEXT

    patterns = ["static/js/**/*.js"]
    if domain == "django":
        patterns = ["templates/**/*.html", "review/**/*.py"]
    found = Catalog()
    for pattern in patterns:
        for message, context, path in calls(pattern):
            found.add(message, context=context, locations=[(path, None)])
    for words in stored_words() if domain == "django" else ():
        found.add(str(words), context=CONTEXT)
    return found


def read(language, domain):
    """A language's catalogue as its .po file has it, or an empty one."""
    path = po_path(language, domain)
    if path.exists():
        return pofile.read_po(io.BytesIO(path.read_bytes()))
    note = "# Model-made translations. See docs/languages.md."
    return Catalog(path.parts[-3], domain, note, "Hearthlink", "", fuzzy=False)


def compiled(catalogue):
    mofile.write_mo(content := io.BytesIO(), catalogue)
    return content.getvalue()


def _fixed_parts(text):
    """Placeholders, tags, and the signs that would end an attribute or begin a placeholder."""
    return Counter(re.findall(r'%\(\w+\)s|<[^>]*>|[<>"]|%(?=%|s)', text))


def faults(catalogue, domain):
    """A line for each message that has no translation, or one with other placeholders or tags."""
    for message in marked(domain):
        if not message.id:
            continue
        own = catalogue.get(message.id, message.context)
        english = message.id[-1] if message.pluralizable else message.id
        forms = [] if own is None else own.string if own.pluralizable else [own.string]
        if not forms or not all(forms) or own.fuzzy:
            yield f"not translated: {english}"
        elif any(_fixed_parts(form) != _fixed_parts(english) for form in forms):
            yield f"placeholders or tags differ: {english}"


def write(catalogue, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
    path.with_suffix(".mo").write_bytes(compiled(catalogue))


def main():
    left = []
    for language in languages():
        for domain in DOMAINS:
            catalogue, path = read(language, domain), po_path(language, domain)
            catalogue.update(marked(domain), no_fuzzy_matching=True, update_creation_date=False)
            write(catalogue, path)
            left += [f"{path.relative_to(ROOT)}: {fault}" for fault in faults(catalogue, domain)]
    return "\n".join(left) or None


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    sys.exit(main())
