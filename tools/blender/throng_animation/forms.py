"""Lays out a payload as rows of a form, from its type's JSON Schema.

The payload's JSON is the only state. A row shows a part of it and knows how to change just that part, so whatever the
form doesn't show is kept as it is.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .model import Values

#: Blender's whole numbers have 32 bits.
LIMIT = 2**31 - 1
Setter = Callable[[Any], None]


@dataclass(frozen=True)
class Row:
    label: str
    depth: int
    schema: Values
    value: Any
    #: Replaces the value. `None` leaves a field out.
    put: Setter
    #: What to draw: flag, whole, number, text, choice, list, group, json, unset, or payload or kept for a heading.
    kind: str = "json"
    optional: bool = False
    remove: Callable[[], None] | None = None


def shortest(number: float) -> float:
    """The number that was typed into one of Blender's 32-bit fields: 0.8, not 0.800000011920929."""
    rounded = (float(f"{number:.{digits}g}") for digits in range(1, 9))
    return next((each for each in rounded if abs(each) < 3.4e38 and _narrow(each) == _narrow(number)), number)


def _narrow(number: float) -> bytes:
    return struct.pack("f", number)


def choices(schema: Values) -> dict[str, Any]:
    """Each variant of an enum, and the value that it starts as."""
    found = {name: name for name in schema.get("enum", [])}
    for variant in schema.get("oneOf", []):
        found[variant["const"] if "const" in variant else variant["required"][0]] = initial(variant)
    return found


def chosen(value: Any) -> str:
    return str(next(iter(value), "") if isinstance(value, dict) else value)


def initial(schema: Values) -> Any:
    """The least that fits a schema."""
    if "const" in schema or "default" in schema:
        return schema.get("const", schema.get("default"))
    if "anyOf" in schema:
        return initial(schema["anyOf"][0])
    if variants := choices(schema):
        return next(iter(variants.values()))
    match schema.get("type"):
        case "object":
            return {name: initial(schema["properties"][name]) for name in schema.get("required", [])}
        case "array":
            return [initial(item) for item in schema.get("prefixItems", [])]
        case "boolean":
            return False
        case "integer":
            return max(0, schema.get("minimum", 0))
        case "number":
            return 0.0
    return "a" * schema.get("minLength", 0)


def _kind(schema: Values, value: Any) -> str:
    """A value that no widget could hold unchanged is shown as JSON."""
    if variants := choices(schema):
        return "choice" if chosen(value) in variants else "json"
    match schema.get("type"), value:
        case "boolean", bool():
            return "flag"
        case "integer", int() if abs(value) <= LIMIT:
            return "whole"
        case "number", int() | float() if abs(value) < 3.4e38:
            return "number"
        case "string", str():
            return "text"
        case "array", list():
            return "list" if "items" in schema else "group" if len(value) == schema.get("maxItems") else "json"
        case "object", dict() if "properties" in schema:
            return "group"
    return "json"


def _put_key(row: Row, key: str, value: Any) -> None:
    changed = {**row.value, key: value}
    row.put({name: item for name, item in changed.items() if item is not None})


def _put_item(row: Row, at: int, value: Any) -> None:
    row.put([*row.value[:at], value, *row.value[at + 1 :]])


def _remove_item(row: Row, at: int) -> None:
    row.put([*row.value[:at], *row.value[at + 1 :]])


def _fields(row: Row, schema: Values) -> Iterator[Row]:
    for name in schema.get("x-order") or schema["properties"]:
        field = schema["properties"][name]
        if "const" not in field:
            key = next((alias for alias in field.get("x-aliases", []) if alias in row.value), name)
            value = row.value.get(key, field.get("default"))
            # TOML has no null, so a field with a default can't be made empty.
            optional = name not in schema.get("required", []) and "default" not in field
            yield from _rows(Row(name, row.depth + 1, field, value, partial(_put_key, row, key), optional=optional))


def _rows(row: Row) -> Iterator[Row]:
    schema = row.schema["anyOf"][0] if "anyOf" in row.schema else row.schema
    if row.value is None:
        yield replace(row, schema=schema, kind="unset", optional=True)
        return
    row = replace(row, schema=schema, kind=_kind(schema, row.value))
    yield row
    if row.kind == "choice" and isinstance(row.value, dict):
        for variant in schema.get("oneOf", []):
            if variant.get("required") == [chosen(row.value)]:
                yield from _fields(row, variant)
    elif row.kind == "group" and isinstance(row.value, dict):
        yield from _fields(row, schema)
    elif row.kind in ("group", "list"):
        for at, item in enumerate(row.value):
            inner = schema["items"] if row.kind == "list" else schema["prefixItems"][at]
            remove = partial(_remove_item, row, at) if row.kind == "list" else None
            yield from _rows(Row(str(at + 1), row.depth + 1, inner, item, partial(_put_item, row, at), remove=remove))


def rows(payloads: list[Values], types: dict[str, Values], save: Setter) -> list[Row]:
    """The form for an event's payloads. A change is passed to `save` as the whole new list."""
    whole, found = Row("", 0, {}, payloads, save), []
    for at, payload in enumerate(payloads):
        name = str(payload.get("type"))
        schema = types.get(name)
        heading = Row(name, 0, {}, payload, partial(_put_item, whole, at), remove=partial(_remove_item, whole, at))
        if schema and payload.get("version", 1) == schema["properties"]["version"]["const"]:
            found += [replace(heading, kind="payload"), *_fields(heading, schema)]
        else:
            found.append(replace(heading, kind="kept"))
    return found
