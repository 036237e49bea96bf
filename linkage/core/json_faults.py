"""What is wrong with a spec file, in the words of someone who edits it by hand."""

import json
import re
from typing import Any

import msgspec
from msgspec import inspect

_KINDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list in square brackets",
    "object": "settings in curly brackets",
    "null": "null",
    "<=": "of at most",
    ">=": "of at least",
    "<": "below",
    ">": "above",
}


def explain(error: Exception, text: bytes | str, kind: type) -> str:
    """The cause of an error in decoding `text` as `kind`, without a full stop."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as fault:
        return (
            f"it is not well-formed JSON at line {fault.lineno}, column {fault.colno}. Look there "
            "for a missing or extra comma, quote or bracket"
        )
    except (ValueError, RecursionError):
        return "it is not a JSON file"
    if not isinstance(error, msgspec.ValidationError):
        return "it is not plain JSON in UTF-8"
    cause, _, path = str(error).partition(" - at `$")
    expected, place = inspect.type_info(kind), "the file"
    for key, number in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        value, expected = value[key or int(number)], _inside(expected, key)
        step = f"“{key}”" if key else f"entry {int(number) + 1}"
        place = step if place == "the file" else f"{step} of {place}"
    if unknown := re.search(r"unknown field `(.*)`", cause):
        known = ", ".join(field.encode_name for field in getattr(expected, "fields", ()))
        return f"{place} has “{unknown[1]}”, which is not a setting. Those allowed are: {known}"
    if absent := re.search(r"missing required field `(.*)`", cause):
        return f"{place} needs “{absent[1]}”"
    shown = json.dumps(value, ensure_ascii=False)[:60]
    if choices := _choices(expected):
        return f"{place} is {shown}, and must be one of: {', '.join(map(str, choices))}"
    wanted = cause.removeprefix("Expected ").split(", got")[0].replace("`", "").replace("|", "or")
    return f"{place} is {shown}, and must be {' '.join(_KINDS.get(w, w) for w in wanted.split())}"


def _inside(outer: inspect.Type, key: str) -> inspect.Type:
    """The type of a setting, or of a list's entries, apart from any null that it allows."""
    fields = {field.encode_name: field.type for field in getattr(outer, "fields", ())}
    inner = fields.get(key) or getattr(outer, "item_type", inspect.AnyType())
    return inner.types[0] if isinstance(inner, inspect.UnionType) else inner


def _choices(kind: inspect.Type) -> list[Any]:
    if isinstance(kind, inspect.EnumType):
        return [member.value for member in kind.cls]
    return list(kind.values) if isinstance(kind, inspect.LiteralType) else []
