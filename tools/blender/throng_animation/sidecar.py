"""Reads a sidecar's clips, and writes the panel's edits into it.

Others edit the sidecar too, so writing is a three-way merge: only what differs between the panel as it is, and as it
was when it last read or wrote the file, is put into the file as it is now.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from .document import Document, Table
from .model import Classes, Clip, Event, Markup, Refusal, Values, duplicates, role_in_class

#: Each action's first and last frame.
Takes = Mapping[str, Sequence[float]]
Item = TypeVar("Item")


def _get(values: Values, key: str, kind: type | tuple[type, ...], default: Any = None) -> Any:
    value = values.get(key, default)
    if key in values and (not isinstance(value, kind) or (isinstance(value, float) and not math.isfinite(value))):
        raise Refusal(f"The sidecar has {key} = {value!r}, which makes no sense there; `throng check` gives the line")
    return value


def _number(values: Values, key: str) -> float | None:
    number: float | None = _get(values, key, (int, float))
    return number


def _pair(values: Values, key: str) -> list[float] | None:
    pair: list[float] | None = _get(values, key, list)
    if pair is not None and (len(pair) != 2 or None in [_number({key: item}, key) for item in pair]):
        raise Refusal(f"The sidecar has {key} = {pair}, where it needs two numbers")
    return pair


def _plain(values: Values) -> Values:
    """As the panel holds it, which has no dates."""
    return dict(json.loads(json.dumps(values, default=str)))


def _tidy(number: float) -> float:
    number = round(number, 6)
    return int(number) if number == int(number) else number


class Sidecar:
    """A sidecar, as seen from a scene with these actions and this frame rate."""

    def __init__(self, document: Document, takes: Takes, fps: float, classes: Classes, last: Markup) -> None:
        self.document, self.takes, self.fps, self.classes, self.last = document, takes, _tidy(fps), classes, last
        top = document.root.values()
        self.class_name: str = _get(top, "class", str, "")
        self.written_fps = _number(top, "fps")
        #: Whether other files give the model markup, and whether they give it takes or markup. The panel reads neither.
        self.includes = bool(top.get("include"))
        self.borrows = self.includes or bool(top.get("takes_from"))
        #: Whether it can leave out an action that has no clip.
        self.selects = top.get("only_clips", False) is not False or "without" in top
        # Frame numbers are still Blender's if it is the scene's rate that has changed.
        rates = [rate for rate in (self.fps, last.fps) if rate]
        if self.written_fps and not any(math.isclose(rate, self.written_fps, rel_tol=1e-4) for rate in rates):
            raise Refusal(f"The sidecar counts {self.written_fps} frames a second and the scene {self.fps}; match them")

    @property
    def _rate(self) -> float:
        """What the file's seconds were measured at."""
        return self.written_fps or self.fps

    def read(self) -> Markup:
        return Markup(self.class_name, self.written_fps, [self._clip(table) for table in self._tables()])

    def _tables(self) -> list[Table]:
        return self.document.root.children("clip")

    def _take(self, values: Values) -> str | None:
        take = values.get("take", values.get("name"))
        if values.keys() & {"file", "fps", "frame_count"} or not isinstance(take, str):
            return None
        if take not in self.takes and "take" not in values and len(self.takes) == 1 and not self.borrows:
            return next(iter(self.takes))
        return take if take in self.takes else None

    def _cut(self, values: Values) -> list[float] | None:
        seconds = _pair(values, "seconds")
        return _pair(values, "frames") or (seconds and [_tidy(time * self._rate) for time in seconds])

    def _start(self, values: Values) -> float:
        """The frame that a clip's times count from."""
        cut, take = self._cut(values), self._take(values)
        return max(cut[0] if cut else 0, self.takes[take][0] if take and values.get("trim") else 0)

    def _clip(self, table: Table) -> Clip:
        values = table.values()
        name, take = _get(values, "name", str, ""), self._take(values)
        role = _get(values, "role", str, self._default_role(name, self.class_name))
        mode = _get(values, "mode", str, "loop")
        if role not in ("required", "optional", "disabled") or mode not in ("loop", "once", "ping-pong"):
            raise Refusal(f'Clip "{name}" of the sidecar has an unknown role or mode; `throng check` gives the line')
        if take is None:
            return Clip(name, None, None, role, mode)
        events = [self._event(event, self._start(values)) for event in table.children("event")]
        return Clip(name, take, self._cut(values), role, mode, events)

    def _default_role(self, name: str, class_name: str) -> str:
        return "required" if name in self.classes.get(class_name, []) else "optional"

    def _event(self, table: Table, start: float) -> Event:
        values = table.values()

        def moment(frame_key: str, time_key: str) -> float | None:
            time = _number(values, time_key)
            return _number(values, frame_key) if time is None else _tidy(start + time * self._rate)

        name, frame = _get(values, "name", str, ""), moment("frame", "time")
        if frame is None:
            raise Refusal(f'Event "{name}" of the sidecar has neither a frame nor a time')
        data = [_plain(payload.values()) for payload in table.children("data")]
        track, survives = _get(values, "track", str, ""), _get(values, "survives_fade", bool, False)
        return Event(name, frame, moment("until_frame", "until"), track, survives, data)

    def write(self, now: Markup) -> list[str]:
        """Merges the panel's edits into the document, and returns what the animator should know of it."""
        root, notes = self.document.root, []
        class_name = now.class_name if now.class_name != self.last.class_name else self.class_name
        found = [(table, self._clip(table)) for table in self._tables()]
        edited = {clip.uid: clip for clip in now.clips}
        last = {clip.uid: clip for clip in self.last.clips}
        # Every clip is found before any is renamed, so that two can trade names.
        homes = {clip.uid: _claim(found, lambda pair, c=clip: pair[1].name == c.name) for clip in self.last.clips}
        for clip in now.clips:
            if clip.uid not in last:
                homes[clip.uid] = _claim(found, lambda pair, c=clip: (pair[1].name, pair[1].take) == (c.name, c.take))
        if class_name != self.class_name:
            root.put("class", class_name or None)
            for table, other in found:
                role = role_in_class(other.name, other.role, self.classes.get(class_name, []))
                self._put_role(table, other.name, role, class_name)
                notes += [f'"{other.name}", in the sidecar, is now {role}'] if role != other.role else []
        self._put_fps()
        for uid, home in homes.items():
            if home and uid not in edited:
                root.remove("clip", home[0])
        for clip in sorted(now.clips, key=lambda clip: not homes[clip.uid]):
            before, home = last.get(clip.uid), homes[clip.uid]
            if home:
                self._patch_clip(*home, before or Clip(clip.name, clip.take, role=clip.role), clip, class_name)
            elif clip != before and clip.take is not None:
                new = Clip(clip.name, role=clip.role)
                self._patch_clip(root.append("clip", {"name": clip.name}), new, new, clip, class_name)
        names = [_get(table.values(), "name", str, "") for table in self._tables()]
        if repeated := duplicates(names):
            raise Refusal(*(f"With the sidecar's own, {line}" for line in repeated))
        gone = [clip.name for clip in self.last.clips if clip.name not in names]
        for user, keys in (
            ("A blend or machine", ("blend", "machine")),
            ("A list of clips", ("only_clips", "without")),
        ):
            text = json.dumps([root.values().get(key) for key in keys], default=str)
            notes += [f'{user} in the sidecar still names "{name}"' for name in gone if json.dumps(name) in text]
        return notes

    def _counts_in_top_rate(self, values: Values) -> bool:
        """Whether a clip is of another file's take, and counts its frames at the sidecar's rate."""
        if values.keys() & {"fps", "frame_count"}:
            return False
        # One that amends an included clip counts at that clip's rate.
        may_amend = self.includes and "take" not in values
        is_named = isinstance(values.get("take", ""), str)
        return "file" in values or (self.borrows and is_named and not may_amend and self._take(values) is None)

    def _put_fps(self) -> None:
        if self.written_fps and math.isclose(self.written_fps, self.fps, rel_tol=1e-6):
            return
        for table in self._tables():
            values = table.values()
            # Another file's frames keep their rate, and our own seconds keep their frames.
            if self.written_fps and self._counts_in_top_rate(values):
                table.put("fps", self.written_fps)
            elif self.written_fps and self._take(values):
                self._put_frames(table, self._cut(values))
        self.document.root.put("fps", self.fps)
        self.written_fps = self.fps

    def _put_frames(self, table: Table, frames: list[float] | None) -> None:
        """Sets a clip's cut. Events' times count from its start and must not slide with that, so they become frames."""
        values = table.values()
        for event_table in table.children("event"):
            event = self._event(event_table, self._start(values))
            for time, key, frame in (("time", "frame", event.frame), ("until", "until_frame", event.until)):
                if time in event_table.values():
                    _put_instead(event_table, time, key, frame)
        if frames != values.get("frames"):
            _put_instead(table, "seconds", "frames", frames)

    def _put_role(self, table: Table, name: str, role: str, class_name: str) -> None:
        if table.values().get("role", self._default_role(name, class_name)) != role:
            table.put("role", role)

    def _patch_clip(self, table: Table, written: Clip, before: Clip, clip: Clip, class_name: str) -> None:
        """`written` is the clip as the file has it, and `before` as the panel last had it."""
        values = table.values()
        events = [(event, self._event(event, self._start(values))) for event in table.children("event") if written.take]
        if clip.name != before.name:
            table.put("name", clip.name)
        if clip.take and (clip.take != before.take or (clip.name != before.name and "take" not in values)):
            table.put("take", clip.take)
        if clip.frames not in (before.frames, written.frames):
            self._put_frames(table, clip.frames)
        if clip.mode not in (before.mode, written.mode):
            _put_instead(table, "laps", "mode", clip.mode)
        role = clip.role if clip.role != before.role else written.role
        if class_name != self.class_name:
            role = role_in_class(clip.name, role, self.classes.get(class_name, []))
        self._put_role(table, clip.name, role, class_name)
        _patch_events(table, events, before.events, clip.events)


def _claim(pool: list[Item], *tests: Callable[..., bool]) -> Item | None:
    """Takes from the pool the first item that passes the first test that any passes."""
    at = next((at for test in tests for at, item in enumerate(pool) if test(item)), None)
    return None if at is None else pool.pop(at)


def _put_instead(table: Table, old_key: str, key: str, value: Any) -> None:
    table.put(old_key, None)
    table.put(key, value)


def snapped(event: Event) -> Event:
    """The event as a marker can show it, on whole frames."""
    frame = round(event.frame)
    return replace(event, frame=frame, until=None if event.until is None else max(round(event.until), frame + 1), uid=0)


def _patch_events(clip: Table, written: list[tuple[Table, Event]], last: list[Event], now: list[Event]) -> None:
    pool = [(table, snapped(event)) for table, event in written]
    before, edited = {event.uid: event for event in last}, {event.uid for event in now}
    wanted = [*last, *(event for event in now if event.uid not in before)]
    homes: dict[int, tuple[Table, Event] | None] = {}
    # Close matches go first, so that a loose one never takes another event's table.
    likenesses: list[Callable[[Event, Event], bool]] = [
        lambda ours, theirs: snapped(ours) == theirs,
        lambda ours, theirs: (ours.name, ours.frame) == (theirs.name, theirs.frame),
        lambda ours, theirs: ours.uid in before and ours.name == theirs.name,
    ]
    for alike in likenesses:
        for event in wanted:
            homes[event.uid] = homes.get(event.uid) or _claim(pool, lambda pair, e=event, a=alike: a(e, pair[1]))
    for uid, home in homes.items():
        if home and uid not in edited:
            clip.remove("event", home[0])
    for event in sorted(now, key=lambda event: not homes[event.uid]):
        home = homes[event.uid]
        if home:
            _patch_event(home[0], before.get(event.uid, Event(event.name, event.frame)), event)
        elif event != before.get(event.uid):
            table = clip.append("event", {"name": event.name, "frame": event.frame})
            _patch_event(table, Event(event.name, event.frame), event)


def _patch_event(table: Table, before: Event, event: Event) -> None:
    if event.name != before.name:
        table.put("name", event.name)
    if event.frame != before.frame:
        _put_instead(table, "time", "frame", event.frame)
    if event.until != before.until:
        _put_instead(table, "until", "until_frame", event.until)
    if event.track != before.track:
        table.put("track", event.track or None)
    if event.survives_fade != before.survives_fade:
        table.put("survives_fade", event.survives_fade or None)
    if event.data != before.data:
        _patch_payloads(table, before.data, event.data)


def _patch_payloads(event: Table, last: list[Values], now: list[Values]) -> None:
    pool, gone, added = event.children("data"), list(last), []
    for payload in now:
        kept = _claim(gone, payload.__eq__) is not None
        if not _claim(pool, lambda table, p=payload: _plain(table.values()) == p) and not kept:
            added.append(payload)
    for old in gone:
        table = _claim(
            pool,
            lambda table, old=old: _plain(table.values()) == old,
            lambda table, old=old: table.values().get("type") == old.get("type"),
        )
        new = table and _claim(added, lambda payload, old=old: payload.get("type") == old.get("type"))
        if table and new:
            for key in {**old, **new}:
                if old.get(key) != new.get(key):
                    table.put(key, new.get(key))
        elif table:
            event.remove("data", table)
    for payload in added:
        event.append("data", payload)
