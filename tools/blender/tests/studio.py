"""A rig, a content folder and the real `throng` command, for the tests."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import bpy

from throng_animation import state
from throng_animation.document import parse

SCHEMA = str(Path(__file__).with_name("game.schema.json"))
CLASSES = '[Soldier]\nrequired = ["Walk", "Fire"]\n\n[Civilian]\nrequired = ["Walk", "Wave"]\n'


def make_rig() -> Any:
    """Two bones and a skinned triangle."""
    for blocks in (bpy.data.objects, bpy.data.actions):
        bpy.data.batch_remove(list(blocks))
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    hips, arm = rig.data.edit_bones.new("hips"), rig.data.edit_bones.new("arm")
    hips.tail, arm.head, arm.tail, arm.parent = (0, 1, 0), (0, 1, 0), (0, 2, 0), hips
    bpy.ops.object.mode_set(mode="OBJECT")
    body = bpy.data.objects.new("Body", bpy.data.meshes.new("Body"))
    body.data.from_pydata([(0, 0, 0), (1, 0, 0), (0, 2, 0)], [], [(0, 1, 2)])
    body.vertex_groups.new(name="hips").add([0, 1, 2], 1, "REPLACE")
    body.modifiers.new("Skin", "ARMATURE").object = body.parent = rig
    bpy.context.scene.collection.objects.link(body)
    return rig


def make_action(rig: Any, name: str, first: int, last: int) -> Any:
    """At frame N the hips are at x = N / 10, so a pose tells which frame it is."""
    rig.animation_data_create().action = None
    for frame in range(first, last + 1):
        rig.pose.bones["hips"].location.x = frame / 10
        rig.pose.bones["hips"].keyframe_insert("location", frame=frame)
    action = rig.animation_data.action
    action.name, action.use_fake_user = name, True
    return action


class Studio(unittest.TestCase):
    """A scene at 24 frames a second that starts at frame 1, with an action "Take" from frame 1 to 61."""

    maxDiff = None

    def setUp(self) -> None:
        bpy.ops.wm.read_homefile(use_empty=True)
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        (self.folder / "classes.toml").write_text(CLASSES)
        (self.folder / "people").mkdir()
        self.model, self.sidecar = self.folder / "people/zoë.glb", self.folder / "people/zoë.anim.toml"
        self.rig = make_rig()
        self.take = make_action(self.rig, "Take", 1, 61)
        self.settings.filepath, self.settings.schema_path = str(self.model), SCHEMA

    @property
    def settings(self) -> Any:
        return bpy.context.scene.throng

    def cut(self, name: str, first: int, last: int, role: str = "OPTIONAL") -> Any:
        bpy.ops.throng.add_clip()
        clip = self.settings.clips[-1]
        clip.role, clip.first, clip.last = role, first, last
        setattr(clip, "required_name" if role == "REQUIRED" else "name", name)
        return clip

    def mark(self, name: str, frame: int) -> Any:
        return bpy.context.scene.timeline_markers.new(name, frame=frame)

    def select(self, clip: str, event: str) -> Any:
        state.refresh(self.settings)
        self.settings.clip_index = self.settings.clips.find(clip)
        self.settings.event_index = [record.label for record in self.settings.events].index(event)
        state.refresh(self.settings)
        return state.active_event(self.settings)

    def field(self, label: str) -> Any:
        """The widgets of the last row of the form with this label."""
        state.refresh(self.settings)
        return self.settings.fields[max(at for at, row in enumerate(state.form(self.settings)) if row.label == label)]

    def text(self) -> str:
        return self.sidecar.read_bytes().decode()

    def written(self) -> Any:
        return parse(self.text(), self.sidecar.name)

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() if path.is_file() else b"" for path in self.folder.rglob("*")}

    def assert_refused(self, expected: str, operator: str = "export") -> None:
        before = self.files()
        with self.assertRaisesRegex(RuntimeError, expected):
            getattr(bpy.ops.throng, operator)()
        self.assertRegex(self.settings.notes, expected)
        self.assertEqual(self.files(), before)

    def throng(self, command: str, *arguments: str) -> str:
        line = [os.environ["THRONG"], command, str(self.model), "--schema", SCHEMA, *arguments]
        done = subprocess.run(line, capture_output=True, encoding="utf-8", timeout=60, check=False)
        self.assertEqual(done.returncode, 0, done.stderr + self.text())
        return done.stdout

    def export(self) -> None:
        self.assertEqual(bpy.ops.throng.export(), {"FINISHED"})
        self.throng("check")

    def clips(self) -> list[tuple[str, str, float]]:
        """Each clip's name, role and length in seconds, by index, as throng finds them."""
        found = json.loads(self.throng("inspect", "--json"))["clips"]
        return [(clip["name"], clip["role"], round(clip["seconds"], 3)) for clip in found]

    def fired(self, clip: str, first: int, last: int, fps: int = 24) -> list[tuple[int, str, str | None]]:
        """Plays a clip a frame at a time, and says at which of Blender's frames each record came."""
        steps = ",".join([repr(1 / fps)] * (last - first))
        records = map(json.loads, self.throng("trace", "--clip", clip, "--steps", steps, "--json").splitlines())
        events = [record for record in records if record["kind"] in ("event", "begin", "end")]
        return [(first + round(record["time"] * fps, 3), record["kind"], record["name"]) for record in events]

    def frame_at(self, clip: str, seconds: float) -> float:
        """Which of Blender's frames a clip shows at a time."""
        nodes = json.loads(self.throng("pose", "--clip", clip, "--time", repr(seconds), "--json"))["nodes"]
        return round(next(node for node in nodes if node["name"] == "hips")["world"][3] * 10, 1)
