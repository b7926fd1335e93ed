"""A rig is marked up and exported, and the real command finds what the animator meant."""

import bpy
from studio import Studio, make_action


class Export(Studio):
    def test_clips_roles_and_events_land_on_their_frames_in_a_scene_that_starts_at_frame_1(self) -> None:
        self.assertEqual(bpy.context.scene.frame_start, 1)
        bpy.ops.throng.set_class(name="Soldier")
        self.cut("Taunt", 43, 55)
        self.cut("Fire", 31, 37, "REQUIRED").mode = "ONCE"
        self.cut("Walk", 1, 25, "REQUIRED")
        self.cut("Spare", 56, 61, "DISABLED")
        for name, frame in (("Step", 1), ("Step", 13), ("Shot", 33), ("Done", 37)):
            self.mark(name, frame)
        self.take.pose_markers.new("Jeer").frame = 50
        self.select("Fire", "Shot").length = 2
        self.export()
        self.assertEqual(self.settings.notes, "")
        self.assertEqual(
            self.clips(), [("Walk", "required", 1), ("Fire", "required", 0.25), ("Taunt", "optional", 0.5)]
        )
        self.assertEqual(self.fired("Walk", 1, 24), [(1, "event", "Step"), (13, "event", "Step")])
        self.assertEqual(
            self.fired("Fire", 31, 50), [(33, "begin", "Shot"), (35, "end", "Shot"), (37, "event", "Done")]
        )
        self.assertEqual(self.fired("Taunt", 43, 54), [(50, "event", "Jeer")])
        self.assertEqual(
            [self.frame_at("Walk", 0), self.frame_at("Walk", 0.5), self.frame_at("Fire", 0.25)], [1, 13, 37]
        )

    def test_whole_actions_keep_their_frames_wherever_they_start(self) -> None:
        bpy.context.scene.render.fps, bpy.context.scene.frame_end = 30, 10
        for name, first, last in (("Zero", 0, 15), ("Late", 300, 330), ("Early", -6, 15)):
            make_action(self.rig, name, first, last).pose_markers.new(name).frame = last - 3
        bpy.ops.throng.add_actions()
        self.export()
        for name, first, last in (("Zero", 0, 15), ("Late", 300, 330), ("Early", 0, 15)):
            self.assertIn((name, "optional", (last - first) / 30), self.clips())
            self.assertEqual((self.frame_at(name, 0), self.frame_at(name, 0.2)), (first, first + 6))
            self.assertEqual(self.fired(name, first, last, fps=30), [(last - 3, "event", name)])

    def test_an_action_whose_keys_are_between_frames_ends_on_its_last_whole_frame(self) -> None:
        hips = self.rig.pose.bones["hips"]
        ranges = {"End": (1, 24.6), "Both": (0.5, 24.2), "Late": (2.7, 24.9), "Manual": (1, 30), "Short": (3.6, 3.9)}
        for name, ends in ranges.items():
            self.rig.animation_data.action = None
            for frame in ends:
                hips.location.x = frame / 10
                hips.keyframe_insert("location", frame=frame)
            self.rig.animation_data.action.name, self.rig.animation_data.action.use_fake_user = name, True
        bpy.data.actions["Manual"].frame_range = (1.5, 24.3)

        def settings() -> list[tuple[bool, float, float]]:
            return [(action.use_frame_range, action.frame_start, action.frame_end) for action in bpy.data.actions]

        before = settings()
        bpy.ops.throng.add_actions()
        self.export()
        for name, frames in (("End", 23), ("Both", 24), ("Late", 21), ("Manual", 22), ("Short", 0)):
            self.assertIn((name, "optional", round(frames / 24, 3)), self.clips())
        self.assertEqual(settings(), before)

    def test_a_fractional_frame_rate_plays_at_its_true_speed(self) -> None:
        render = bpy.context.scene.render
        render.fps, render.fps_base = 30, 1.001
        self.cut("Walk", 1, 61)
        self.export()
        self.assertEqual(self.clips(), [("Walk", "optional", 2.002)])
        render.fps_base = 1.5
        self.export()
        self.assertEqual((self.clips(), self.frame_at("Walk", 1)), ([("Walk", "optional", 3)], 21))
        self.assertEqual(render.fps_base, 1.5)

    def test_an_action_on_a_named_nla_track_is_found_and_the_track_keeps_its_name(self) -> None:
        track = self.rig.animation_data.nla_tracks.new()
        track.name = "Moves"
        track.strips.new("Take", 100, self.take)
        self.rig.animation_data.action = None
        self.cut("Walk", 1, 25)
        self.export()
        self.assertEqual((self.frame_at("Walk", 0.5), track.name), (13, "Moves"))

    def test_a_marker_on_a_shared_frame_can_be_kept_to_one_clip(self) -> None:
        self.cut("A", 1, 25)
        self.cut("B", 25, 49)
        self.mark("Both", 25)
        bpy.context.scene.frame_current = 25
        bpy.ops.throng.add_event()
        self.mark("OnlyA", 25)
        self.select("B", "OnlyA").fires = False
        self.export()
        self.assertEqual([name for _, _, name in self.fired("A", 1, 25)], ["Both", "OnlyA"])
        self.assertEqual([name for _, _, name in self.fired("B", 25, 30)], ["Both", "Event"])

    def test_names_stay_text(self) -> None:
        name = "a\"\\ #]\n[[clip]] 'é\x7f\x1b"
        self.cut(name, 1, 25)
        self.mark(name, 5)
        self.export()
        self.assertEqual(self.clips(), [(name, "optional", 1)])
        self.assertEqual(self.fired(name, 1, 10), [(5, "event", name)])

    def test_what_is_left_over_or_missing_is_warned_of(self) -> None:
        bpy.ops.throng.set_class(name="Soldier")
        self.cut("Walk", 1, 25, "REQUIRED")
        self.mark("Stray", 40)
        make_action(self.rig, "Sketch", 1, 5)
        self.export()
        self.assertRegex(self.settings.notes, r'missing: "Fire"\n.*no clip.*: "Sketch"\n.*markers.*: "Stray"')


class Classes(Studio):
    def test_changing_class_disables_the_clips_that_it_does_not_list_and_says_so(self) -> None:
        bpy.ops.throng.set_class(name="Soldier")
        self.cut("Walk", 1, 25, "REQUIRED")
        self.cut("Fire", 31, 37, "REQUIRED")
        self.cut("Wave", 43, 55)
        self.cut("Nod", 55, 61)
        self.export()
        bpy.ops.throng.set_class(name="Civilian")
        self.assertRegex(self.settings.notes, r'Disabled, as class "Civilian".*: "Fire"\nNow required.*: "Wave"')
        self.export()
        self.assertEqual(self.clips(), [("Walk", "required", 1), ("Wave", "required", 0.5), ("Nod", "optional", 0.25)])

    def test_the_drop_downs_follow_classes_toml(self) -> None:
        bpy.ops.throng.set_class(name="Soldier")
        clip = self.cut("Fire", 1, 25, "REQUIRED")
        with self.assertRaises(TypeError):
            clip.required_name = "Wave"
        (self.folder / "classes.toml").write_text('[Soldier]\nrequired = ["Wave", "Walk", "Duck", "Fire"]\n')
        self.assertEqual(clip.required_name, "Fire")
        clip.required_name = "Wave"
        self.assertEqual(clip.name, "Wave")
        with self.assertRaises(TypeError):
            bpy.ops.throng.set_class(name="Civilian")


class Refusals(Studio):
    """Each leaves the files of an earlier export as they were."""

    def setUp(self) -> None:
        super().setUp()
        bpy.ops.throng.set_class(name="Soldier")
        self.cut("Walk", 1, 25, "REQUIRED")
        bpy.ops.throng.export()

    def test_duplicate_names(self) -> None:
        self.cut("Walk", 30, 40, "REQUIRED")
        self.assert_refused('2 clips are called "Walk"')

    def test_a_duplicate_of_a_clip_that_only_the_sidecar_has(self) -> None:
        self.sidecar.write_text(self.text() + '\n[[clip]]\nname = "Run"\nfile = "run.glb"\n')
        self.cut("Run", 30, 40)
        self.assert_refused('2 clips are called "Run"')

    def test_every_fault_of_names_and_frames_at_once(self) -> None:
        self.cut("Fire", 30, 40)
        self.cut("Back", 40, 30)
        self.cut("Long", 40, 70)
        self.cut("", 40, 50)
        self.cut("Hop", 40, 50).role = "REQUIRED"
        self.mark("Swing", 20)
        self.select("Walk", "Swing").length = 6
        for expected in (
            '"Fire" is Optional, but the class requires',
            '"Back" ends at frame 30, before',
            '"Long" ends at frame 70, but action "Take" ends at frame 61',
            "Clip 5 has no name",
            '"Hop" is Required, but',
            '"Swing".*until frame 26, past the end at frame 25',
        ):
            self.assert_refused(expected)

    def test_an_action_that_no_exported_object_plays(self) -> None:
        self.cut("Nothing", 0, 0).action = bpy.data.actions.new("Empty")
        self.assert_refused('Action "Empty" was not exported')

    def test_broken_or_unsuitable_files(self) -> None:
        good = self.text()
        for content, expected in (
            (b"class = \n", "zoë.anim.toml is not valid TOML.*line 1"),
            (b"\xff\xfe", "can't be read"),
            (good.replace("fps = 24", "fps = 30").encode(), "counts 30 frames a second and the scene 24"),
            (good.replace("[1, 25]", '"all"').encode(), "frames = 'all'"),
        ):
            self.sidecar.write_bytes(content)
            self.assert_refused(expected)
        self.sidecar.write_text(good)
        self.sidecar.chmod(0o444)
        self.assert_refused("read-only")
        (self.folder / "classes.toml").write_text("[Robot]\n")
        self.assert_refused('no class "Soldier"')
        (self.folder / "people/zoë_anims.XML").touch()
        self.assert_refused("throng set-class")

    def test_no_place_to_write(self) -> None:
        for path, expected in (("", "Choose the GLB"), ("//zoë.glb", "Save the .blend")):
            self.settings.filepath = path
            self.assert_refused(expected)
        self.settings.filepath = str(self.folder / "classes.toml/zoë.glb")
        self.assert_refused("can't be exported")
