"""Moves markup between the scene's properties and plain data."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from . import forms, markers, project
from .model import Classes, Clip, Event, Markup, Refusal, Values, quoted, role_in_class
from .sidecar import Sidecar, snapped

ROLES = {"REQUIRED": "required", "OPTIONAL": "optional", "DISABLED": "disabled"}
MODES = {"LOOP": "loop", "ONCE": "once", "PING_PONG": "ping-pong"}


def _path(text: str) -> Path:
    if text.startswith("//") and not bpy.data.filepath:
        raise Refusal("Save the .blend file first: a path that starts with // is relative to it")
    return Path(os.path.abspath(bpy.path.abspath(text)))


def model_path(settings: Any) -> Path:
    if not bpy.path.basename(settings.filepath):
        raise Refusal("Choose the GLB file to export to")
    path = _path(settings.filepath)
    return path if path.suffix.lower() == ".glb" else path.with_name(f"{path.name}.glb")


def classes(settings: Any) -> Classes:
    return project.classes(model_path(settings))


def required_names(settings: Any) -> list[str]:
    try:
        return classes(settings).get(settings.class_name, [])
    except Refusal:
        return []


def payload_types(settings: Any) -> dict[str, Values]:
    return project.payload_types(_path(settings.schema_path) if settings.schema_path else project.SHIPPED_SCHEMA)


def active_clip(settings: Any) -> Any:
    return settings.clips[settings.clip_index] if 0 <= settings.clip_index < len(settings.clips) else None


def active_event(settings: Any) -> Any:
    record = settings.events[settings.event_index] if 0 <= settings.event_index < len(settings.events) else None
    return record if record and markers.is_inside(record, active_clip(settings)) else None


def form(settings: Any) -> list[forms.Row]:
    """The rows for the active event's payloads."""
    record = active_event(settings)
    if not record:
        return []
    try:
        types = payload_types(settings)
    except Refusal:
        types = {}
    return forms.rows(json.loads(record.data), types, lambda data: setattr(record, "data", json.dumps(data)))


def is_stale(settings: Any) -> bool:
    return markers.is_stale(settings) or len(settings.fields) < len(form(settings))


def refresh(settings: Any) -> None:
    """Does the bookkeeping that drawing may not do."""
    markers.follow(settings)
    for index in range(len(settings.fields), len(form(settings))):
        settings.fields.add().index = index


def fps(settings: Any) -> float:
    render = settings.id_data.render
    return round(float(render.fps) / forms.shortest(render.fps_base), 6)


def _event(record: Any) -> Event:
    frame, data = record.marker_frame, json.loads(record.data)
    until = frame + record.length if record.length else None
    return Event(record.marker_name, frame, until, record.track, record.survives_fade, data, record.uid)


def markup(settings: Any) -> Markup:
    clips = []
    for row in settings.clips:
        clip = Clip(row.name, role=ROLES[row.role], mode=MODES[row.mode], uid=row.uid)
        if row.action:
            clip.take, clip.frames = row.action.name, list(markers.clip_frames(row))
            clip.events = [_event(record) for record in settings.events if markers.fires_in(record, row)]
            clip.events.sort(key=lambda event: event.frame)
        clips.append(clip)
    return Markup(settings.class_name, fps(settings), clips)


def has_read(settings: Any) -> bool:
    """Whether the panel has seen the sidecar that it would write."""
    return bool(settings.last_path == settings.filepath and project.sidecar_path(model_path(settings)).exists())


def open_sidecar(settings: Any) -> Sidecar:
    last = Markup.from_json(settings.last_markup) if has_read(settings) else Markup()
    document = project.sidecar(model_path(settings))
    return Sidecar(document, markers.all_actions(), fps(settings), classes(settings), last)


def remember(settings: Any, seen: Markup) -> None:
    settings.last_path, settings.last_markup = settings.filepath, seen.to_json()


def add_clip(settings: Any, name: str, action: Any) -> Any:
    row = settings.clips.add()
    row.uid, row.name, row.action = markers.new_uid(settings), name, action
    row.role = "REQUIRED" if name in required_names(settings) else "OPTIONAL"
    if action:
        row.first, row.last = markers.action_frames(action)
    return row


def change_class(settings: Any, class_name: str) -> list[str]:
    """Returns what it did to the clips."""
    settings.class_name = class_name
    required, changed = required_names(settings), {}
    for row in settings.clips:
        role = role_in_class(row.name, ROLES[row.role], required).upper()
        if role != row.role:
            row.role = changed[row.name] = role
    owner = f'class "{class_name}"' if class_name else "a model with no class"
    reasons = {"DISABLED": f"Disabled, as {owner} doesn't require them", "REQUIRED": f"Now required by {owner}"}
    lists = {reason: [name for name in changed if changed[name] == role] for role, reason in reasons.items()}
    return [f"{reason}: {quoted(names)}" for reason, names in lists.items() if names]


def show(settings: Any, sidecar: Sidecar) -> None:
    """Makes the panel show the sidecar. Clips and markers that were never in the sidecar stay as they are."""
    written, last = sidecar.read(), {clip.uid: clip for clip in sidecar.last.clips}
    if written.class_name or sidecar.last.class_name:
        settings.class_name = written.class_name
    shown: dict[int, Clip] = {}
    for clip in written.clips:
        free = [row for row in settings.clips if row.uid not in shown]
        row = next((row for row in free if last.get(row.uid, row).name == clip.name), None)
        row = row or add_clip(settings, clip.name, None)
        _show_clip(row, clip)
        shown[row.uid] = clip
    for uid in [row.uid for row in settings.clips if row.uid in last and row.uid not in shown]:
        markers.remove_item(settings.clips, uid)
    markers.follow(settings)
    events = _show_events(settings, shown, {event.uid for clip in last.values() for event in clip.events})
    now = markup(settings)
    clips = [clip for clip in now.clips if clip.uid in shown]
    for clip in clips:
        clip.events = [event for event in clip.events if event.uid in events[clip.uid]]
    remember(settings, Markup(written.class_name, written.fps, clips))
    settings.clip_index = max(min(settings.clip_index, len(settings.clips) - 1), 0)
    refresh(settings)


def _show_clip(row: Any, clip: Clip) -> None:
    row.name, row.role = clip.name, clip.role.upper()
    row.mode = next(key for key, mode in MODES.items() if mode == clip.mode)
    row.action, row.is_foreign = clip.take and bpy.data.actions[clip.take], clip.take is None
    if row.action:
        whole = markers.action_frames(row.action)
        frames = [round(min(max(frame, 0), forms.LIMIT)) for frame in clip.frames or whole]
        row.use_range = row.use_range or frames != whole
        row.first, row.last = frames


def _show_events(settings: Any, shown: dict[int, Clip], known: set[int]) -> dict[int, set[int]]:
    """Gives each written event a marker, and returns each clip's. `known` are those that the sidecar once had."""
    rows = [row for row in settings.clips if row.uid in shown]
    claimed: dict[int, set[int]] = {row.uid: set() for row in rows}
    taken: set[int] = set()
    for row in rows:
        first, last = markers.clip_frames(row) if row.action else (0, 0)
        # A marker's name holds 63 bytes. An event that no marker can show is left alone in the file.
        events = [snapped(event) for event in shown[row.uid].events if len(event.name.encode()) < 64]
        for event in [event for event in events if first <= event.frame <= last]:
            near = [
                each for each in settings.events if markers.is_inside(each, row) and each.uid not in claimed[row.uid]
            ]
            near = [each for each in near if (each.marker_name, each.marker_frame) == (event.name, event.frame)]
            # Clips that overlap share a marker only if they agree on all of it.
            same = [each for each in near if replace(_event(each), uid=0) == event]
            usable = same or [each for each in near if each.uid not in taken]
            record = usable[0] if usable else markers.add(settings, row.action, event.name, int(event.frame))
            record.length = min(int((event.until or event.frame) - event.frame), forms.LIMIT)
            record.track, record.survives_fade, record.data = event.track, event.survives_fade, json.dumps(event.data)
            claimed[row.uid].add(record.uid)
            taken.add(record.uid)
    for record in settings.events:
        if record.uid in taken | known:
            for row in rows:
                if markers.is_inside(record, row):
                    markers.set_fires_in(record, row, record.uid in claimed[row.uid])
    for uid in known - taken:
        record = next((each for each in settings.events if each.uid == uid), None)
        if record and not any(markers.fires_in(record, row) for row in settings.clips):
            markers.remove(record)
    return claimed
