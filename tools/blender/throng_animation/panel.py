"""The sidebar: the model, its clips, and the active clip's events."""

import textwrap
from typing import Any

import bpy

from . import forms, markers, project, state
from .model import Refusal
from .operators import NO_CLASS

ROLE_ICONS = {"REQUIRED": "LOCKED", "OPTIONAL": "ACTION", "DISABLED": "CANCEL"}


def _refresh() -> None:
    state.refresh(bpy.context.scene.throng)
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def cancel_refresh() -> None:
    if bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.unregister(_refresh)


def _say(layout: Any, context: Any, text: str, icon: str) -> None:
    """Labels don't wrap by themselves."""
    column = layout.column(align=True)
    pixels = getattr(context.region, "width", 300) / (context.preferences.system.ui_scale or 1)
    for paragraph in text.splitlines():
        for at, line in enumerate(textwrap.wrap(paragraph, max(int((pixels - 70) / 6.5), 10))):
            column.label(text=line, icon="BLANK1" if at else icon, translate=False)


def _labelled(layout: Any, label: str) -> Any:
    """A row with its label where a property's would be."""
    split = layout.split(factor=0.3, align=True)
    split.label(text=label, translate=False)
    return split.row(align=True)


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "throng"


class THRONG_PT_model(Sidebar, bpy.types.Panel):
    bl_label = "Model"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.throng
        _labelled(layout, "GLB").prop(settings, "filepath", text="")
        _labelled(layout, "Class").operator_menu_enum("throng.set_class", "name", text=settings.class_name or NO_CLASS)
        _labelled(layout, "Payloads").prop(settings, "schema_path", text="")
        _labelled(layout, "Include").prop(settings, "include", text="")
        buttons = layout.row()
        buttons.operator("throng.read_sidecar")
        buttons.operator("throng.export")
        try:
            state.payload_types(settings)
            state.classes(settings)
            if not state.has_read(settings) and project.sidecar_path(state.model_path(settings)).exists():
                _say(layout, context, "This model has a sidecar. Read it to see its clips", "INFO")
        except Refusal as refusal:
            _say(layout, context, str(refusal), "INFO")
        if settings.notes:
            box = layout.box()
            box.alert = settings.refused
            _say(box, context, settings.notes, "ERROR")


class THRONG_UL_clips(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, settings: Any, clip: Any, _icon: int, _data: Any, _key: str
    ) -> None:
        row = layout.row()
        row.active = clip.role != "DISABLED"
        row.alert = sum(other.name == clip.name for other in settings.clips) > 1
        row.label(text=clip.name, icon="ERROR" if row.alert else ROLE_ICONS[clip.role], translate=False)
        if clip.action:
            first, last = markers.clip_frames(clip)
            row.label(text=f"{clip.action.name}  {first}-{last}", translate=False)


class THRONG_PT_clips(Sidebar, bpy.types.Panel):
    bl_label = "Clips"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.throng
        row = layout.row()
        row.template_list("THRONG_UL_clips", "", settings, "clips", settings, "clip_index", rows=4)
        buttons = row.column(align=True)
        buttons.operator("throng.add_actions", icon="ACTION", text="")
        buttons.operator("throng.add_clip", icon="ADD", text="")
        buttons.operator("throng.remove_clip", icon="REMOVE", text="")
        clip = state.active_clip(settings)
        if not clip:
            return
        layout.row().prop(clip, "role", expand=True)
        if clip.role == "REQUIRED" and not state.required_names(settings):
            _say(layout, context, "Choose a class that has required clips", "ERROR")
        elif clip.role != "DISABLED":
            _labelled(layout, "Name").prop(clip, "required_name" if clip.role == "REQUIRED" else "name", text="")
        body = layout.column()
        body.active = clip.role != "DISABLED"
        _labelled(body, "Plays").prop(clip, "mode", text="")
        if clip.is_foreign:
            _say(body, context, "Its frames and events stay as the sidecar has them", "INFO")
            return
        _labelled(body, "Action").prop(clip, "action", text="")
        frames = _labelled(body, "Frames")
        frames.prop(clip, "use_range", text="")
        if clip.use_range:
            frames.prop(clip, "first", text="")
            frames.prop(clip, "last", text="")
        else:
            frames.label(text="The whole action")


class THRONG_UL_events(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, _owner: Any, record: Any, _icon: int, _data: Any, _key: str
    ) -> None:
        layout.prop(record, "fires", text="")
        layout.prop(record, "label", text="", emboss=False, icon="MARKER" if record.on_timeline else "PMARKER")
        layout.label(text=f"{record.frame}-{record.frame + record.length}" if record.length else str(record.frame))

    def draw_filter(self, _context: Any, layout: Any) -> None:
        layout.label(text="The active clip's markers, by frame")

    def filter_items(self, _context: Any, settings: Any, _key: str) -> tuple[list[int], list[int]]:
        clip, records = state.active_clip(settings), settings.events
        shown = [self.bitflag_filter_item if markers.is_inside(record, clip) else 0 for record in records]
        by_frame = sorted(range(len(records)), key=lambda at: records[at].frame)
        return shown, sorted(range(len(records)), key=by_frame.__getitem__)


class THRONG_PT_events(Sidebar, bpy.types.Panel):
    bl_label = "Events"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.throng
        # Nothing may be changed while Blender draws.
        if state.is_stale(settings) and not bpy.app.timers.is_registered(_refresh):
            bpy.app.timers.register(_refresh)
        row = _labelled(layout, "Timeline")
        row.prop(settings, "use_timeline", text="")
        if settings.use_timeline:
            row.prop(settings, "timeline_action", text="")
        row = layout.row()
        row.template_list("THRONG_UL_events", "", settings, "events", settings, "event_index", rows=3)
        buttons = row.column(align=True)
        buttons.operator("throng.add_event", icon="ADD", text="")
        buttons.operator("throng.remove_event", icon="REMOVE", text="")
        record = state.active_event(settings)
        if not record:
            return
        _labelled(layout, "Name").prop(record, "label", text="")
        timing = layout.row(align=True)
        timing.prop(record, "frame")
        timing.prop(record, "length")
        _labelled(layout, "Track").prop(record, "track", text="")
        layout.prop(record, "survives_fade")
        box = layout
        for field, form_row in zip(settings.fields, state.form(settings), strict=False):
            if form_row.depth == 0:
                box = layout.box().column()
            _draw_field(box, field, form_row)
        layout.operator_menu_enum("throng.add_payload", "name", text="Add Payload", icon="ADD")


def _draw_field(layout: Any, field: Any, row: forms.Row) -> None:
    if row.depth == 0:
        line = layout.row(align=True)
        text = row.label if row.kind == "payload" else f"{row.label} (kept as written)"
        line.label(text=text, icon="PROPERTIES" if row.kind == "payload" else "LOCKED", translate=False)
    else:
        line = _labelled(layout, "    " * (row.depth - 1) + row.label)
    if row.optional:
        line.prop(field, "given", text="")
    if row.kind in ("flag", "whole", "number", "text", "choice", "json"):
        line.prop(field, row.kind, text="")
    elif row.kind == "list":
        line.operator("throng.add_item", icon="ADD").index = field.index
    elif row.depth:
        line.label(text="Not set" if row.kind == "unset" else "")
    if row.remove:
        line.operator("throng.remove_item", icon="X", text="", emboss=False).index = field.index


CLASSES = (THRONG_UL_clips, THRONG_UL_events, THRONG_PT_model, THRONG_PT_clips, THRONG_PT_events)
