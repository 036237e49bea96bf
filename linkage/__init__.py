"""Record linkage of a survey file to a census file, and of files to themselves.

The names below are the public API. Each is imported on first use, so that commands start fast.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "pipeline": ("link", "preview_blocking"),
    "deciding.rule": ("decisions",),
    "duplicates.command": ("dedupe",),
    "duplicates.people": ("Deduplication", "people", "people_table", "doubtful_table"),
    "estimating": ("estimate_coverage",),
    "coverage.choices": ("CoverageChoices",),
    "coverage.measure": ("Coverage",),
    "reading": ("read_table", "ReadOptions"),
    "joining": ("read_people", "join_households"),
    "writing.formats": ("write_table",),
    "spec": ("Spec", "Field", "Source", "Role", "Pass", "Rule"),
    "results": ("Result", "Cutoffs"),
    "errors": ("InputError",),
    "compare": ("compare_methods",),
    "published_settings": ("PublishedSettings",),
    "names.command": ("compare_names",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"linkage.{module}"), name)
    raise AttributeError(f"module 'linkage' has no attribute {name!r}")
