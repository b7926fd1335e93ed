"""The files around a model: its sidecar, the nearest classes.toml, and the game's payload schema."""

from __future__ import annotations

import json
from functools import lru_cache
from pathlib import Path

from . import forms
from .document import Document, parse
from .model import Classes, Refusal, Values

#: The payload types of a game that has none of its own, as `Registry::new()` exports them.
SHIPPED_SCHEMA = Path(__file__).with_name("shipped.schema.json")


def _text(path: Path) -> str:
    try:
        if not path.is_file():
            raise Refusal(f"There is no file {path}")
        return path.read_bytes().decode()
    except (OSError, UnicodeDecodeError) as error:
        raise Refusal(f"{path.name} can't be read: {error}") from error


def _stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does. The panel asks for classes and types on every redraw."""
    try:
        return path.stat().st_mtime_ns, path.stat().st_size
    except OSError:
        return None


def _beside(model: Path, suffix: str) -> Path | None:
    """The file named as the model but for a suffix, which may be in any case."""
    try:
        files = [path for path in model.parent.iterdir() if path.name.startswith(model.stem)]
    except OSError:
        return None
    return next((path for path in sorted(files) if path.name[len(model.stem) :].lower() == suffix), None)


def sidecar_path(model: Path) -> Path:
    return _beside(model, ".anim.toml") or model.with_name(f"{model.stem}.anim.toml")


def sidecar(model: Path) -> Document:
    """The model's sidecar, or an empty one."""
    if xml := _beside(model, "_anims.xml"):
        raise Refusal(f"{xml.name} is this model's sidecar; convert it to TOML with `throng set-class`")
    path = sidecar_path(model)
    return Document(_text(path) if path.exists() else "", path.name)


def classes(model: Path) -> Classes:
    """The classes of the nearest classes.toml, in the model's folder or above."""
    nearest = next((path for folder in model.parents if _stamp(path := folder / "classes.toml")), None)
    return _classes(nearest, _stamp(nearest)) if nearest else {}


@lru_cache(maxsize=8)
def _classes(path: Path, _stamp: object) -> Classes:
    found = {}
    for name, table in parse(_text(path), path.name).items():
        required = table.get("required", []) if isinstance(table, dict) else None
        required = [required] if isinstance(required, str) else required
        if not isinstance(required, list) or not all(isinstance(clip, str) for clip in required):
            raise Refusal(f'{path.name}: class "{name}" must be a table whose `required` is a list of names')
        found[name] = required
    return found


def payload_types(schema: Path) -> dict[str, Values]:
    """The schema of each type that editors may offer, by name."""
    return _payload_types(schema, _stamp(schema))


@lru_cache(maxsize=8)
def _payload_types(path: Path, _stamp: object) -> dict[str, Values]:
    try:
        schema = json.loads(_text(path).removeprefix("\ufeff"))
        if schema["x-throng"] != 1:
            raise Refusal(f"{path.name} is of a newer format than this add-on reads")
        types = {each["properties"]["type"]["const"]: each for each in schema.get("oneOf", []) if each["x-editable"]}
        # Better to fail here than half-way through drawing the panel.
        forms.rows([forms.initial(each) for each in types.values()], types, print)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Refusal(f"{path.name} is not a schema from Registry::to_schema ({error!r})") from error
    return types
