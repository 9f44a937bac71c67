"""Checking a tool's arguments against the schema that the model was given."""

import json
from typing import Any

from mematrix.errors import UsageError
from mematrix.mcp.catalog import TOOLS

_SHAPES = {"string": (str, "a string"), "integer": (int, "a whole number"), "boolean": (bool, "true or false")}


def _refusal(cause: str, remedy: str) -> UsageError:
    return UsageError(cause, remedy=remedy, code="bad-argument")


def checked(tool: str, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that have a value. Models often send null or "" for one that they mean to leave out."""
    schema: Any = TOOLS[tool]["inputSchema"]
    fields = schema["properties"]
    arguments = {}
    for name, value in given.items():
        if value in (None, "", []):
            continue
        if name not in fields:
            raise _refusal(f"`{tool}` has no argument {name!r:.60}.", f"It takes: {', '.join(fields)}.")
        if fields[name]["type"] != "array":
            arguments[name] = _value(name, value, fields[name])
        elif items := _as_list(name, value):
            arguments[name] = [_value(name, item, fields[name]["items"]) for item in items]
    for name in schema.get("required", ()):
        if name not in arguments:
            raise _refusal(f"`{tool}` needs `{name}`.", "Call it again with that.")
    return arguments


def _as_list(name: str, value: object) -> list[Any]:
    """Some clients send a list as a string of JSON. Other text in brackets, such as "[id].tsx", is one item."""
    if isinstance(value, list):
        return value
    if not isinstance(value, str) or not "".join(value[:64].split()).startswith(('["', "[]")):
        return [value]
    try:
        return list(json.loads(value))
    except (ValueError, RecursionError):
        if not value.rstrip().endswith("]"):
            return [value]
        raise _refusal(f"`{name}` is not a valid list.", "Call it again with a list of strings.") from None


def _value(name: str, value: Any, field: dict[str, Any]) -> Any:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    shape, in_words = _SHAPES[field["type"]]
    if type(value) is not shape:
        raise _refusal(f"`{name}` must be {in_words}.", "Call it again with one.")
    if "minimum" in field and value < field["minimum"]:
        raise _refusal(f"`{name}` must be {field['minimum']} or more.", "Leave it out for the default.")
    if isinstance(value, str) and not value.isascii() and value.encode(errors="replace").decode() != value:
        raise _refusal(f"`{name}` is not valid Unicode.", "Send whole characters.")
    return value
