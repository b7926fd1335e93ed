"""Markers keep their settings, and payload forms follow the schema."""

import json
from typing import Any

import bpy
from studio import Studio, make_action

from throng_animation import state


class Markers(Studio):
    def setUp(self) -> None:
        super().setUp()
        self.cut("Walk", 1, 25)
        self.markers = [self.mark("Step", 5), self.mark("Step", 15)]
        state.refresh(self.settings)
        self.settings.events[0].track, self.settings.events[1].track = "Left", "Right"

    def events(self) -> list[tuple[str, int, str]]:
        self.export()
        return sorted((event["name"], event["frame"], event["track"]) for event in self.written()["clip"][0]["event"])

    def test_settings_follow_a_marker_that_is_moved_renamed_or_deleted(self) -> None:
        self.markers[0].frame = 20
        self.assertEqual(self.events(), [("Step", 15, "Right"), ("Step", 20, "Left")])
        self.markers[1].name = "Stamp"
        self.assertEqual(self.events(), [("Stamp", 15, "Right"), ("Step", 20, "Left")])
        bpy.context.scene.timeline_markers.remove(self.markers[0])
        self.assertEqual(self.events(), [("Stamp", 15, "Right")])

    def test_markers_that_move_together_keep_their_order(self) -> None:
        self.markers[0].frame, self.markers[1].frame = 15, 25
        self.assertEqual(self.events(), [("Step", 15, "Left"), ("Step", 25, "Right")])

    def test_the_panel_edits_the_marker_itself(self) -> None:
        record = self.select("Walk", "Step")
        record.label, record.frame = "Tap", 7
        self.assertEqual((self.markers[0].name, self.markers[0].frame), ("Tap", 7))
        bpy.ops.throng.remove_event()
        self.assertEqual(self.events(), [("Step", 15, "Right")])

    def test_the_timeline_stays_with_its_action_when_another_is_added(self) -> None:
        make_action(self.rig, "Hop", 1, 25)
        bpy.ops.throng.add_actions()
        self.assertEqual(len(self.events()), 2)
        self.assertEqual(self.fired("Hop", 1, 24), [])

    def test_everything_survives_saving_and_renaming_the_action(self) -> None:
        self.settings.filepath = "//people/zoë"
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "zoë.blend"))
        self.export()
        bpy.ops.wm.save_mainfile()
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "zoë.blend"))
        bpy.data.actions["Take"].name = "Take 2"
        self.assertEqual(self.events(), [("Step", 5, "Left"), ("Step", 15, "Right")])
        self.assertEqual(self.clips(), [("Walk", "optional", 1)])


class Payloads(Studio):
    def setUp(self) -> None:
        super().setUp()
        self.cut("Walk", 1, 25)
        bpy.ops.throng.add_event()

    def data(self) -> Any:
        self.export()
        return self.written()["clip"][0]["event"][0]["data"]

    def test_every_offered_type_starts_out_valid_and_the_others_are_not_offered(self) -> None:
        offered = ["Effect", "Footstep", "Hoof", "LeftFoot", "Paw", "RightFoot", "Sound", "Subject"]
        for name in offered:
            bpy.ops.throng.add_payload(name=name)
        self.assertEqual([payload["type"] for payload in self.data()], offered)
        with self.assertRaises(TypeError):
            bpy.ops.throng.add_payload(name="Damage")

    def test_fields_come_in_their_order_and_are_written_as_typed(self) -> None:
        bpy.ops.throng.add_payload(name="Sound")
        rows = [(row.label, row.kind) for row in state.form(self.settings)]
        self.assertEqual(rows, [("Sound", "payload"), ("cue", "text"), ("volume", "number"), ("bus", "unset")])
        self.assertEqual(self.field("volume").number, 1)
        self.field("cue").text, self.field("volume").number, self.field("bus").given = "rifle", 0.8, True
        self.field("bus").whole = 999
        self.assertEqual(self.data(), [{"type": "Sound", "cue": "rifle", "volume": 0.8, "bus": 255}])
        self.field("bus").given = False
        self.assertEqual(self.data(), [{"type": "Sound", "cue": "rifle", "volume": 0.8}])

    def test_nested_fields_lists_and_variants_have_rows_of_their_own(self) -> None:
        bpy.ops.throng.add_payload(name="Effect")
        self.field("3").number, self.field("form").choice, self.field("looped").flag = 0.1, "Cone", True
        self.field("angle").number = 0.5
        for name in ("red", "blue"):
            bpy.ops.throng.add_item(index=self.field("tints").index)
            self.field("name").text = name
        bpy.ops.throng.remove_item(index=self.field("1").index)
        self.field("extra-knobs").json = '{"a b": -3}'
        expected = {
            "type": "Effect",
            "socket": "",
            "offset": [0, 0, 0.1],
            "form": {"Cone": {"angle": 0.5, "length": 0}},
        }
        self.assertEqual(
            self.data(), [{**expected, "looped": True, "tints": [{"name": "blue"}], "extra-knobs": {"a b": -3}}]
        )

    def test_unknown_and_older_payloads_are_kept_while_their_neighbours_change(self) -> None:
        kept = [{"type": "Damage", "hp": 3}, {"type": "Mystery", "big": 2**60}]
        state.active_event(self.settings).data = json.dumps([*kept, {"type": "LeftFoot"}])
        self.export()
        self.assertEqual([row.kind for row in state.form(self.settings)], ["kept", "kept", "payload"])
        bpy.ops.throng.remove_item(index=2)
        bpy.ops.throng.add_payload(name="RightFoot")
        self.assertEqual(self.data(), [*kept, {"type": "RightFoot"}])

    def test_without_a_schema_the_shipped_types_are_offered(self) -> None:
        self.settings.schema_path = ""
        bpy.ops.throng.add_payload(name="Footstep")
        self.field("foot").choice = "right"
        self.assertEqual(self.data(), [{"type": "Footstep", "foot": "right"}])
