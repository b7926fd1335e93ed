"""The panel's buttons."""

import json
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from . import export, forms, markers, project, state
from .model import Refusal
from .props import menu

NO_CLASS = "(no class)"


class Command:
    """Runs on up-to-date records, and shows its warnings or its refusal in the panel."""

    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    def run(self, settings: Any) -> list[str] | None:
        raise NotImplementedError

    def execute(self: Any, context: Any) -> set[str]:
        settings = context.scene.throng
        state.refresh(settings)
        try:
            notes = self.run(settings) or []
        except Refusal as refusal:
            settings.notes, settings.refused = str(refusal), True
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        settings.notes, settings.refused = "\n".join(notes), False
        for note in notes:
            self.report({"WARNING"}, note)
        state.refresh(settings)
        return {"FINISHED"}


def _classes(_self: Any, context: Any) -> list[tuple[str, str, str]]:
    try:
        return menu(NO_CLASS, *state.classes((context or bpy.context).scene.throng))
    except Refusal:
        return menu(NO_CLASS)


def _payload_types(_self: Any, context: Any) -> list[tuple[str, str, str]]:
    try:
        return menu(*state.payload_types((context or bpy.context).scene.throng))
    except Refusal:
        return menu()


class SetClass(Command, bpy.types.Operator):
    """Choose the model's class. Required clips that the new class doesn't list are disabled"""

    bl_idname = "throng.set_class"
    bl_label = "Set Class"
    name: EnumProperty(name="Class", items=_classes)

    def run(self, settings: Any) -> list[str]:
        return state.change_class(settings, "" if self.name == NO_CLASS else self.name)


class AddActions(Command, bpy.types.Operator):
    """Add a clip for each action that has none"""

    bl_idname = "throng.add_actions"
    bl_label = "Add All Actions"

    def run(self, settings: Any) -> None:
        listed = markers.actions_in_use(settings)
        for action in [action for action in bpy.data.actions if action not in listed]:
            state.add_clip(settings, action.name, action)


class AddClip(Command, bpy.types.Operator):
    """Add a clip for some frames of the active action: the preview range, or else the scene's"""

    bl_idname = "throng.add_clip"
    bl_label = "Add Frame Range"

    def run(self, settings: Any) -> None:
        scene, clip = settings.id_data, state.active_clip(settings)
        animation = getattr(bpy.context.view_layer.objects.active, "animation_data", None)
        action = (animation and animation.action) or (clip and clip.action) or next(iter(bpy.data.actions), None)
        if not action:
            raise Refusal("There is no action to cut a clip from")
        names = {clip.name for clip in settings.clips}
        name = next(f"Clip{number}" for number in range(1, len(names) + 2) if f"Clip{number}" not in names)
        clip = state.add_clip(settings, name, action)
        preview = (scene.frame_preview_start, scene.frame_preview_end)
        frames = preview if scene.use_preview_range else (scene.frame_start, scene.frame_end)
        clip.first, clip.last = [min(max(frame, clip.first), clip.last) for frame in frames]
        clip.use_range, settings.clip_index = True, len(settings.clips) - 1


class RemoveClip(Command, bpy.types.Operator):
    """Remove this clip, and on export its entry in the sidecar. Disabling it keeps its settings"""

    bl_idname = "throng.remove_clip"
    bl_label = "Remove Clip"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(state.active_clip(context.scene.throng))

    def run(self, settings: Any) -> None:
        settings.clips.remove(settings.clip_index)
        settings.clip_index = max(settings.clip_index - 1, 0)


class AddEvent(Command, bpy.types.Operator):
    """Add a marker to this clip, at the current frame"""

    bl_idname = "throng.add_event"
    bl_label = "Add Event"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(getattr(state.active_clip(context.scene.throng), "action", None))

    def run(self, settings: Any) -> None:
        clip = state.active_clip(settings)
        first, last = markers.clip_frames(clip)
        record = markers.add(settings, clip.action, "Event", min(max(settings.id_data.frame_current, first), last))
        for other in settings.clips:
            if markers.is_inside(record, other):
                markers.set_fires_in(record, other, other == clip)
        settings.event_index = len(settings.events) - 1


class EventCommand(Command):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(state.active_event(context.scene.throng))


class RemoveEvent(EventCommand, bpy.types.Operator):
    """Remove this event and its marker"""

    bl_idname = "throng.remove_event"
    bl_label = "Remove Event"

    def run(self, settings: Any) -> None:
        if record := state.active_event(settings):
            markers.remove(record)


class AddPayload(EventCommand, bpy.types.Operator):
    """Give this event some data for the game"""

    bl_idname = "throng.add_payload"
    bl_label = "Add Payload"
    name: EnumProperty(name="Type", items=_payload_types)

    def run(self, settings: Any) -> None:
        types = state.payload_types(settings)
        if (record := state.active_event(settings)) and self.name in types:
            record.data = json.dumps([*json.loads(record.data), forms.initial(types[self.name])])


class AddItem(EventCommand, bpy.types.Operator):
    """Add an item to this list"""

    bl_idname = "throng.add_item"
    bl_label = "Add Item"
    index: IntProperty(options={"HIDDEN"})

    def run(self, settings: Any) -> None:
        for row in state.form(settings)[self.index : self.index + 1]:
            if row.kind == "list":
                row.put([*row.value, forms.initial(row.schema["items"])])


class RemoveItem(EventCommand, bpy.types.Operator):
    """Remove this"""

    bl_idname = "throng.remove_item"
    bl_label = "Remove"
    index: IntProperty(options={"HIDDEN"})

    def run(self, settings: Any) -> None:
        for row in state.form(settings)[self.index : self.index + 1]:
            if row.remove:
                row.remove()


class ReadSidecar(Command, bpy.types.Operator):
    """Show the sidecar's class, clips and events, in place of any changes to them that are not yet exported"""

    bl_idname = "throng.read_sidecar"
    bl_label = "Read Sidecar"

    def run(self, settings: Any) -> None:
        path = project.sidecar_path(state.model_path(settings))
        sidecar = state.open_sidecar(settings)
        if not path.exists():
            raise Refusal(f"There is no {path.name} yet")
        state.show(settings, sidecar)


class Export(Command, bpy.types.Operator):
    """Write the GLB, and put the panel's changes into its sidecar"""

    bl_idname = "throng.export"
    bl_label = "Export"
    # Redoing it from the "adjust last operation" panel would write the files again.
    bl_options = {"UNDO"}  # noqa: RUF012

    def run(self: Any, settings: Any) -> list[str]:
        notes = export.export(settings)
        self.report({"INFO"}, f"Exported {state.model_path(settings).name} and its sidecar")
        return notes


CLASSES = (
    SetClass,
    AddActions,
    AddClip,
    RemoveClip,
    AddEvent,
    RemoveEvent,
    AddPayload,
    AddItem,
    RemoveItem,
    ReadSidecar,
    Export,
)
