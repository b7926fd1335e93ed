"""Keeps a record of event settings for each marker.

A marker has only a name and a frame, and no identity that a script can hold on to. So a record remembers both, and
follows its marker by whichever of the two has not changed.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy


def new_uid(settings: Any) -> int:
    settings.last_uid += 1
    return int(settings.last_uid)


def actions_in_use(settings: Any) -> list[Any]:
    return list(dict.fromkeys(clip.action for clip in settings.clips if clip.action))


def action_frames(action: Any) -> list[int]:
    """The whole frames that are exported: none before 0, as glTF has no negative times, nor after the last key."""
    first, last = action.frame_range
    return [max(min(round(first), int(last)), 0), max(int(last), 0)]


def clip_frames(clip: Any) -> list[int]:
    return [clip.first, clip.last] if clip.use_range else action_frames(clip.action)


def _collection(settings: Any, action: Any) -> Any:
    """An action's pose markers, or the timeline's for `None`."""
    return action.pose_markers if action else settings.id_data.timeline_markers


def _markers(settings: Any, action: Any) -> list[Any]:
    return [marker for marker in _collection(settings, action) if not marker.camera]


def _records(settings: Any, action: Any) -> list[Any]:
    return [record for record in settings.events if record.action == action and record.on_timeline == (not action)]


def _sources(settings: Any) -> list[Any]:
    return [None, *actions_in_use(settings)]


def _only_action(settings: Any) -> Any:
    """The action that the timeline's markers must belong to, if nobody has said."""
    actions = actions_in_use(settings)
    return actions[0] if len(actions) == 1 and not settings.timeline_action else None


def is_stale(settings: Any) -> bool:
    return bool(_only_action(settings)) or any(
        sorted((marker.name, marker.frame) for marker in _markers(settings, action))
        != sorted((record.marker_name, record.marker_frame) for record in _records(settings, action))
        for action in _sources(settings)
    )


def follow(settings: Any) -> None:
    """Brings the records up to date with the markers."""
    if only := _only_action(settings):
        settings.timeline_action = only
    likenesses: list[Callable[[Any, Any], bool]] = [
        lambda record, marker: (record.marker_name, record.marker_frame) == (marker.name, marker.frame),
        lambda record, marker: record.marker_name == marker.name,
        lambda record, marker: record.marker_frame == marker.frame,
    ]
    lost = [record.uid for record in settings.events if not record.action and not record.on_timeline]
    for action in _sources(settings):
        markers = sorted(_markers(settings, action), key=lambda marker: marker.frame)
        records = sorted(_records(settings, action), key=lambda record: record.marker_frame)
        for name in {marker.name for marker in markers}:
            namesakes = [record for record in records if record.marker_name == name]
            _follow_shift(namesakes, [marker.frame for marker in markers if marker.name == name])
        for alike in likenesses:
            for marker in list(markers):
                if record := next((record for record in records if alike(record, marker)), None):
                    record.marker_name, record.marker_frame = marker.name, marker.frame
                    records.remove(record)
                    markers.remove(marker)
        lost += [record.uid for record in records]
        for marker in markers:
            _add_record(settings, action, marker)
    for uid in lost:
        remove_item(settings.events, uid)


def _follow_shift(records: list[Any], frames: list[int]) -> None:
    """When markers of one name move together, one can land where another was, and must not be taken for it."""
    shifts = {frame - record.marker_frame for record, frame in zip(records, frames, strict=False)}
    if len(records) == len(frames) and len(shifts) == 1:
        for record, frame in zip(records, frames, strict=True):
            record.marker_frame = frame


def remove_item(collection: Any, uid: int) -> None:
    collection.remove(next(at for at, item in enumerate(collection) if item.uid == uid))


def _add_record(settings: Any, action: Any, marker: Any) -> Any:
    record = settings.events.add()
    record.uid, record.action, record.on_timeline = new_uid(settings), action, not action
    record.marker_name, record.marker_frame = marker.name, marker.frame
    return record


def add(settings: Any, action: Any, name: str, frame: int) -> Any:
    """Adds a marker to an action, and returns its record. Older references to records are no longer valid."""
    # The timeline's markers are the ones that Blender shows by default.
    source = None if settings.use_timeline and settings.timeline_action == action else action
    marker = _collection(settings, source).new(name)
    marker.frame = frame
    return _add_record(settings, source, marker)


def _marker_of(record: Any) -> Any:
    markers = _markers(record.id_data.throng, record.action)
    return next(
        (each for each in markers if (each.name, each.frame) == (record.marker_name, record.marker_frame)), None
    )


def remove(record: Any) -> None:
    settings = record.id_data.throng
    if marker := _marker_of(record):
        _collection(settings, record.action).remove(marker)
    remove_item(settings.events, record.uid)


def change(record: Any, **values: str | int) -> None:
    """Renames or moves a record's marker."""
    if marker := _marker_of(record):
        for key, value in values.items():
            setattr(marker, key, value)
        record.marker_name, record.marker_frame = marker.name, marker.frame


def action_of(record: Any) -> Any:
    settings = record.id_data.throng
    return (settings.timeline_action if settings.use_timeline else None) if record.on_timeline else record.action


def is_inside(record: Any, clip: Any) -> bool:
    if not clip or not clip.action or action_of(record) != clip.action:
        return False
    first, last = clip_frames(clip)
    return bool(first <= record.marker_frame <= last)


def fires_in(record: Any, clip: Any) -> bool:
    return is_inside(record, clip) and str(clip.uid) not in record.silent_in.split()


def set_fires_in(record: Any, clip: Any, fires: bool) -> None:
    others = [uid for uid in record.silent_in.split() if uid != str(clip.uid)]
    record.silent_in = " ".join(others if fires else [*others, str(clip.uid)])


def all_actions() -> dict[str, list[int]]:
    return {action.name: action_frames(action) for action in bpy.data.actions}
