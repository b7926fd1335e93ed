"""A TOML file whose tables can be edited, added and removed with every other byte left where it was.

tomlkit keeps the layout of keys and values, but it gathers scattered `[[clip]]` tables into one run, and it counts the
comment above a header as the end of the table before. So the file is first cut into sections, one for each header, and
tomlkit only ever edits a section's keys.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .model import Refusal, Values

if TYPE_CHECKING:
    import tomlkit
else:
    from . import tomlkit  # build.py bundles it


def parse(text: str, file_name: str) -> Values:
    try:
        return tomlkit.parse(text.removeprefix("\ufeff")).unwrap()
    except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
        raise Refusal(f"{file_name} is not valid TOML: {error}") from error


def _is_whole(text: str) -> bool:
    """Whether the text ends outside any multi-line string or array."""
    try:
        parse(text, "")
    except Refusal:
        return False
    return True


def _written(value: Any) -> str:
    """A value as TOML, on one line."""
    if isinstance(value, dict):
        pairs = [f"{_key(key)} = {_written(item)}" for key, item in value.items() if item is not None]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if value is None:
        raise Refusal("A list in a payload has an item with no value, which TOML can't hold; set it or remove it")
    # JSON's scalars are TOML's too, except that TOML wants this one character escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _written(key)


class Table:
    """A table that is written inline or with dotted keys."""

    def __init__(self, body: Any) -> None:
        self.body = body

    def values(self) -> Values:
        return dict(self.body.unwrap())

    def put(self, key: str, value: Any) -> None:
        """Sets a key, or removes it if the value is `None`."""
        if value is not None:
            self.body[key] = tomlkit.value(_written(value))
        elif key in self.body:
            del self.body[key]

    def children(self, key: str) -> list[Table]:
        """The tables of a list. A list of one can be written without its brackets."""
        items = self.body.get(key, [])
        return [Table(item) for item in (items if isinstance(items, list) else [items]) if isinstance(item, Mapping)]

    def append(self, key: str, values: Values) -> Table:
        """Append after all other edits: a lone table is rewritten as a list, and its old `Table` then edits nothing."""
        if not isinstance(self.body.get(key), list):
            only = [child.values() for child in self.children(key)]
            self.put(key, [*only, values])
        else:
            self.body[key].append(tomlkit.value(_written(values)))
        return self.children(key)[-1]

    def remove(self, key: str, child: Table) -> None:
        items = self.body[key]
        if isinstance(items, list) and len(items) > 1:
            del items[next(at for at, item in enumerate(items) if item is child.body)]
        else:
            del self.body[key]


class Section(Table):
    """A header, the comments above it, and the keys under it. The first section of a file has keys only."""

    def __init__(self, sections: list[Section], above: str, header: str, keys: str) -> None:
        super().__init__(tomlkit.parse(keys))
        self.sections, self.above, self.header = sections, above, header
        self.path: tuple[str, ...] = ()
        inner: Any = parse(header, "")
        while inner and isinstance(inner, dict):
            [(name, inner)] = inner.items()
            self.path += (name,)

    def text(self) -> str:
        return f"{self.above}{self.header}{self.body.as_string()}"

    def _inside(self, *path: str) -> list[Section]:
        """The sections that belong to this one, under `path`. Others can stand between them."""
        found = []
        for other in self.sections[self.sections.index(self) + 1 :]:
            if other.path == self.path[: len(other.path)]:
                break
            if other.path[: len(self.path) + len(path)] == self.path + path:
                found.append(other)
        return found

    def values(self) -> Values:
        inner: Any = parse("".join(section.text() for section in [self, *self._inside()]), "")
        for name in self.path:
            inner = inner[name][0] if isinstance(inner[name], list) else inner[name]
        return dict(inner)

    def put(self, key: str, value: Any) -> None:
        self._drop(self._inside(key))
        super().put(key, value)

    def children(self, key: str) -> list[Table]:
        if key in self.body:
            return super().children(key)
        return [section for section in self._inside(key) if section.path == (*self.path, key)]

    def append(self, key: str, values: Values) -> Table:
        siblings = self._inside(key)
        # Payloads read best on one line.
        if key in self.body or (key == "data" and not siblings):
            return super().append(key, values)
        header = f"[[{'.'.join(map(_key, (*self.path, key)))}]]\n"
        if siblings and siblings[0].path == (*self.path, key) and not siblings[0].header.lstrip().startswith("[["):
            siblings[0].header = siblings[0].header.replace("[", "[[", 1).replace("]", "]]", 1)
        new = Section(self.sections, "\n", header, "")
        for name, value in values.items():
            Table.put(new, name, value)
        self.sections.insert(self.sections.index((siblings or self._inside() or [self])[-1]) + 1, new)
        return new

    def remove(self, key: str, child: Table) -> None:
        if isinstance(child, Section):
            self._drop([child, *child._inside()])
        else:
            super().remove(key, child)

    def _drop(self, doomed: list[Section]) -> None:
        for section in doomed:
            at = self.sections.index(section)
            # A comment that touches the header goes with it. One that stands apart is about something else.
            apart = section.above.rpartition("\n\n")[0]
            del self.sections[at]
            if apart.strip():
                self.sections.insert(at, _Comment(self.sections, apart + "\n"))


class _Comment(Section):
    """Comment lines that belong to no table."""

    def __init__(self, sections: list[Section], text: str) -> None:
        super().__init__(sections, text, "", "")
        self.path = ("#",)


class Document:
    def __init__(self, text: str, file_name: str) -> None:
        parse(text, file_name)
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        self._newline = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        text = text.removeprefix("\ufeff").replace(self._newline, "\n")
        self._sections: list[Section] = []
        above, header = "", ""
        keys: list[str] = []
        for line in re.findall(r"[^\n]*\n", text if text.endswith("\n") or not text else text + "\n"):
            if line.lstrip().startswith("[") and _is_whole("".join(keys)):
                end = _end_of_keys(keys)
                self._sections.append(Section(self._sections, above, header, "".join(keys[:end])))
                above, header, keys = "".join(keys[end:]), line, []
            else:
                keys.append(line)
        self._sections.append(Section(self._sections, above, header, "".join(keys)))
        self.root = self._sections[0]

    def text(self) -> str:
        return self._bom + "".join(section.text() for section in self._sections).replace("\n", self._newline)


def _end_of_keys(lines: list[str]) -> int:
    """Where a section's own lines end, and those above the next header begin."""
    end = len(lines)
    while end and lines[end - 1].strip()[:1] in ("", "#") and _is_whole("".join(lines[: end - 1])):
        end -= 1
    return next((at for at in range(end, len(lines)) if not lines[at].strip()), end)
