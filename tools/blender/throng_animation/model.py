"""What the panel edits, as plain data, and the rules that it must follow before it is exported."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

Values = dict[str, Any]
#: Each class's required clips.
Classes = dict[str, list[str]]


class Refusal(Exception):
    """Something that the animator has to mend. Each argument is one line for them to read."""

    def __str__(self) -> str:
        return "\n".join(self.args)


@dataclass
class Event:
    name: str
    frame: float
    until: float | None = None
    track: str = ""
    survives_fade: bool = False
    data: list[Values] = field(default_factory=list)
    #: Follows the event through renames and moves.
    uid: int = 0


@dataclass
class Clip:
    name: str
    #: `None` for a clip whose cut the panel can't show, such as one from another file.
    take: str | None = None
    frames: list[float] | None = None
    role: str = "optional"
    mode: str = "loop"
    events: list[Event] = field(default_factory=list)
    uid: int = 0


@dataclass
class Markup:
    class_name: str = ""
    fps: float | None = None
    clips: list[Clip] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> Markup:
        saved = json.loads(text)
        clips = [Clip(**{**clip, "events": [Event(**event) for event in clip["events"]]}) for clip in saved["clips"]]
        return Markup(**{**saved, "clips": clips})


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def role_in_class(name: str, role: str, required: list[str]) -> str:
    """The role that a clip has once its model has changed to a class with these required clips."""
    if role == "required" and name not in required:
        return "disabled"
    return "required" if role == "optional" and name in required else role


def duplicates(names: Iterable[str]) -> list[str]:
    counts = Counter(names)
    return [f'{count} clips are called "{name}"; give each its own name' for name, count in counts.items() if count > 1]


def problems(markup: Markup, classes: Classes) -> list[str]:
    """Every reason not to export."""
    found = duplicates(clip.name for clip in markup.clips if clip.name)
    if markup.class_name and markup.class_name not in classes:
        return [*found, f'classes.toml has no class "{markup.class_name}"; choose another']
    required = classes.get(markup.class_name, [])
    for number, clip in enumerate(markup.clips, 1):
        if not clip.name:
            found.append(f"Clip {number} has no name")
        elif clip.role == "required" and clip.name not in required:
            found.append(f'"{clip.name}" is Required, but the class has no such clip; choose one of its names')
        elif clip.role == "optional" and clip.name in required:
            found.append(f'"{clip.name}" is Optional, but the class requires that name; make it Required')
        if clip.frames:
            found += _frame_problems(clip, *clip.frames)
    return found


def _frame_problems(clip: Clip, first: float, last: float) -> list[str]:
    if last < first:
        return [f'"{clip.name}" ends at frame {last}, before it starts at frame {first}']
    found = []
    for event in clip.events:
        where = f'frame {event.frame} of "{clip.name}"'
        if not event.name:
            found.append(f"The marker at {where} has no name")
        if event.until is not None and event.until > last:
            found.append(f'"{event.name}", at {where}, lasts until frame {event.until}, past the end at frame {last}')
    return found
