"""What the panel keeps in the .blend file, under `scene.throng`.

Blender reads a property's definition from its annotation, so annotations here must not be postponed.
"""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from . import forms, markers, state

#: Blender 4.5 and later warn of a path that starts with // unless its property says that it may.
PATH = {"subtype": "FILE_PATH", "options": {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()}


@cache
def menu(*names: str) -> list[tuple[str, str, str]]:
    """Items for a drop-down. Blender doesn't copy their strings, so the cache keeps them alive."""
    return [(name, name, "") for name in names]


def _class_names(clip: Any) -> list[str]:
    """The class's names, after the clip's own if that is not one of them."""
    names = state.required_names(clip.id_data.throng)
    return names if clip.name in names else [f"Choose a name for {clip.name}", *names]


def _set_class_name(clip: Any, index: int) -> None:
    if (name := _class_names(clip)[index]) in state.required_names(clip.id_data.throng):
        clip.name = name


class ClipRow(bpy.types.PropertyGroup):
    uid: IntProperty()
    name: StringProperty(name="Name", description="What the game calls this clip")
    required_name: EnumProperty(
        name="Name",
        description="Which of the class's clips this is",
        items=lambda self, _context: menu(*_class_names(self)),
        get=lambda self: (names := _class_names(self)).index(self.name if self.name in names else names[0]),
        set=_set_class_name,
    )
    role: EnumProperty(
        name="Role",
        items=[
            ("REQUIRED", "Required", "One of the clips that every model of the class has"),
            ("OPTIONAL", "Optional", "A clip of this model's own, under any name"),
            ("DISABLED", "Disabled", "Left out of the game"),
        ],
        default="OPTIONAL",
    )
    mode: EnumProperty(
        name="Plays",
        items=[
            ("LOOP", "Loop", "Goes round for ever"),
            ("ONCE", "Once", "Finishes, and holds its last pose"),
            ("PING_PONG", "Ping-Pong", "Turns back at each end"),
        ],
    )
    action: PointerProperty(name="Action", type=bpy.types.Action)
    use_range: BoolProperty(name="Frame Range", description="Use only some of the action's frames")
    first: IntProperty(name="First", min=0)
    last: IntProperty(name="Last", min=0, description="This frame is included")
    is_foreign: BoolProperty(description="The sidecar cuts it in a way that the panel doesn't show")


def _fires(record: Any) -> bool:
    return markers.fires_in(record, state.active_clip(record.id_data.throng))


class EventRecord(bpy.types.PropertyGroup):
    uid: IntProperty()
    action: PointerProperty(type=bpy.types.Action)
    on_timeline: BoolProperty()
    marker_name: StringProperty()
    marker_frame: IntProperty()
    silent_in: StringProperty(description="The uids of the clips that hold its frame but don't fire it")
    data: StringProperty(default="[]", description="Its payloads, as JSON")
    track: StringProperty(name="Track", description="Lets the game mute a group of events. May be empty")
    length: IntProperty(name="Length", min=0, description="In frames. Above 0, the event begins and later ends")
    survives_fade: BoolProperty(name="Survives Fade", description="Fire even while the clip is fading out")
    label: StringProperty(
        name="Name",
        description="What the game listens for",
        get=lambda self: self.marker_name,
        set=lambda self, name: markers.change(self, name=name),
    )
    frame: IntProperty(
        name="Frame",
        get=lambda self: self.marker_frame,
        set=lambda self, frame: markers.change(self, frame=frame),
    )
    fires: BoolProperty(
        name="Fires in This Clip",
        description="Clear this where clips overlap, and the marker is meant for another",
        get=_fires,
        set=lambda self, fires: markers.set_fires_in(self, state.active_clip(self.id_data.throng), fires),
    )


def _row(field: Any) -> forms.Row | None:
    rows = state.form(field.id_data.throng)
    return rows[field.index] if field.index < len(rows) else None


def _widget(kind: str, blank: Any, show: Callable[[forms.Row], Any], take: Callable[[forms.Row, Any], Any]) -> Any:
    """The getter and setter of a widget for one kind of row, or for all if `kind` is empty."""

    def get(self: Any) -> Any:
        row = _row(self)
        return show(row) if row and kind in ("", row.kind) else blank

    def put(self: Any, value: Any) -> None:
        if (row := _row(self)) and kind in ("", row.kind) and value != show(row):
            row.put(take(row, value))

    return {"get": get, "set": put}


def _clamped(row: forms.Row, number: int) -> int:
    return int(min(max(number, row.schema.get("minimum", number)), row.schema.get("maximum", number)))


def _from_json(_row: forms.Row, text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text


def _value(row: forms.Row) -> Any:
    return row.value


class FieldRow(bpy.types.PropertyGroup):
    """The widgets for one row of the active event's form. It stores nothing but which row that is."""

    index: IntProperty()
    flag: BoolProperty(name="Value", **_widget("flag", False, _value, lambda _, flag: flag))
    whole: IntProperty(name="Value", **_widget("whole", 0, _value, _clamped))
    number: FloatProperty(name="Value", **_widget("number", 0.0, _value, lambda _, number: forms.shortest(number)))
    text: StringProperty(name="Value", **_widget("text", "", _value, lambda _, text: text))
    json: StringProperty(name="JSON", **_widget("json", "", lambda row: json.dumps(row.value), _from_json))
    choice: EnumProperty(
        name="Value",
        items=lambda self, _context: menu(*(forms.choices(row.schema) if (row := _row(self)) else ()) or ("None",)),
        **_widget(
            "choice",
            0,
            lambda row: list(forms.choices(row.schema)).index(forms.chosen(row.value)),
            lambda row, index: list(forms.choices(row.schema).values())[index],
        ),
    )
    given: BoolProperty(
        name="Set",
        description="Give this field a value",
        **_widget(
            "", False, lambda row: row.kind != "unset", lambda row, on: forms.initial(row.schema) if on else None
        ),
    )


class Settings(bpy.types.PropertyGroup):
    filepath: StringProperty(name="GLB", description="The file to export. The sidecar goes beside it", **PATH)
    schema_path: StringProperty(name="Payloads", description="The game's exported JSON Schema, if it has one", **PATH)
    class_name: StringProperty()
    include: EnumProperty(
        name="Export",
        items=[
            ("SCENE", "Whole Scene", "Every object in the scene"),
            ("VISIBLE", "Visible Objects", "Leave out what is hidden"),
            ("SELECTED", "Selected Objects", "Only what is selected"),
        ],
    )
    use_timeline: BoolProperty(
        name="Timeline Markers",
        description="Make events of the timeline's markers, as well as of each action's pose markers",
        default=True,
    )
    timeline_action: PointerProperty(
        name="Action", description="The action that the timeline's markers belong to", type=bpy.types.Action
    )
    clips: CollectionProperty(type=ClipRow)
    clip_index: IntProperty(name="Clip")
    events: CollectionProperty(type=EventRecord)
    event_index: IntProperty(name="Event")
    fields: CollectionProperty(type=FieldRow)
    notes: StringProperty(description="What the last command had to say")
    refused: BoolProperty()
    last_uid: IntProperty()
    last_path: StringProperty()
    last_markup: StringProperty(description="The panel when it last read or wrote the sidecar, as JSON")


CLASSES = (ClipRow, EventRecord, FieldRow, Settings)
