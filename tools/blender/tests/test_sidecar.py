"""An existing sidecar loses nothing that the panel doesn't edit."""

import shutil

import bpy
from studio import Studio, make_action

WRITTEN = '''\
# Zoë, as the programmers left her.
class   = 'Soldier'   # see classes.toml
fps = 24

# The gait.
[[clip]]
name = "Walk"
take = "Take"
frames = [ 1, 25 ]    # one cycle
sync_track = "Feet"

[[clip.event]]
name = "Step"
time = 0.51
track = "Feet"
data = [
  { type = "Hoof", foot = 0x1 },  # near side
  { type = "Mystery", text = """
[[clip]]
# not a comment""" },
]

[[param]]
name = "Speed"

# Keep this short.
[[clip]]
name = "Fire"
take = "Take"
seconds = [1.25, 1.75]
mode = "once"
event = { name = "Shot", frame = 33 }

# ---- Borrowed ----

[[clip]]
name = "Reload"
file = "library.glb"
frames = [1, 13]

[[blend]]
name = "Move"
params = "Speed"
clips = [{ clip = "Walk", at = 1.4 }]
'''


class Written(Studio):
    """A scene that has read a sidecar."""

    def start(self, text: str) -> None:
        self.original = text
        self.sidecar.write_bytes(text.encode())
        bpy.ops.throng.read_sidecar()

    def assert_exports(self, *changes: tuple[str, str]) -> None:
        """The file is the original, byte for byte, but for these replacements."""
        expected = self.original
        for old, new in changes:
            self.assertEqual(expected.count(old), 1, old)
            expected = expected.replace(old, new)
        for _ in range(2):
            self.export()
            self.assertEqual(self.text(), expected)


class Existing(Written):
    def setUp(self) -> None:
        super().setUp()
        bpy.ops.throng.export()
        shutil.move(self.model, self.model.with_name("library.glb"))
        self.start(WRITTEN)

    def test_reading_shows_its_clips_and_makes_markers(self) -> None:
        shown = [
            (clip.name, clip.role, clip.mode, clip.is_foreign or (clip.first, clip.last))
            for clip in self.settings.clips
        ]
        expected = [("Walk", "REQUIRED", "LOOP", (1, 25)), ("Fire", "REQUIRED", "ONCE", (30, 42))]
        self.assertEqual(
            (self.settings.class_name, shown), ("Soldier", [*expected, ("Reload", "OPTIONAL", "LOOP", True)])
        )
        bpy.ops.throng.read_sidecar()
        markers = [(marker.name, marker.frame) for marker in bpy.context.scene.timeline_markers]
        self.assertEqual(markers, [("Step", 13), ("Shot", 33)])

    def test_with_no_edit_not_a_byte_changes(self) -> None:
        self.assert_exports()

    def test_retargeting_keys_outlive_an_edit(self) -> None:
        pairs = "[retarget]\npairs = [\n  [0, 0],  # the root\n]\nignore = true\n\n[[param]]"
        own = 'file = "library.glb"\nretarget = { ignore = ["Tail"] }\n'
        self.start(WRITTEN.replace("[[param]]", pairs).replace('file = "library.glb"\n', own))
        self.settings.clips["Walk"].last = 26
        self.mark("Dust", 2)
        self.assert_exports(
            ("[ 1, 25 ]", "[1, 26]"),
            ("time = 0.51\n", ""),
            ("},\n]\n\n[retarget]", '},\n]\nframe = 13.24\n\n[[clip.event]]\nname = "Dust"\nframe = 2\n\n[retarget]'),
        )

    def test_dotted_and_nested_retargeting_keys_outlive_a_new_rate_and_a_new_clip(self) -> None:
        text = WRITTEN.replace("fps = 24\n", "retarget.ignore = true\n").replace("[1, 13]\n", "[1, 13]\nfps = 24\n")
        self.start(text.replace("\n[[blend]]", "[clip.retarget]\nenabled = false\n\n[[blend]]"))
        self.cut("Nod", 50, 60)
        self.assert_exports(
            ("retarget.ignore = true\n", "retarget.ignore = true\nfps = 24\n"),
            ("\n[[blend]]", '\n[[clip]]\nname = "Nod"\ntake = "Take"\nframes = [50, 60]\n\n[[blend]]'),
        )

    def test_the_keys_for_size_facing_meshes_and_root_motion_are_kept(self) -> None:
        keys = "height = 1.8\nforward = '-z'\nshare_palettes = true\nhidden_meshes = true\n"
        keys += "root_motion = { keep_offset = true }\n"
        body = self.rig.children[0]
        body.data.vertices[2].co.z = 1
        for size in ("height = 1.8", "scale = 2"):
            self.start(WRITTEN.replace("fps = 24\n", "fps = 24\n" + keys.replace("height = 1.8", size)))
            self.settings.clips["Walk"].mode = "PING_PONG"
            self.assert_exports(('sync_track = "Feet"\n', 'sync_track = "Feet"\nmode = "ping-pong"\n'))

    def test_the_keys_for_feet_and_speeds_are_kept(self) -> None:
        text = WRITTEN.replace("fps = 24\n", "fps = 24\nfeet = { left = 0, right = [0] }\n")
        self.start(text.replace('name = "Walk"', 'speed = 1.4\nname = "Walk"'))
        self.settings.clips["Walk"].mode = "PING_PONG"
        self.assert_exports(('sync_track = "Feet"\n', 'sync_track = "Feet"\nmode = "ping-pong"\n'))

    def test_a_bom_and_crlf_are_kept(self) -> None:
        self.start("\ufeff" + WRITTEN.replace("\n", "\r\n"))
        self.settings.clips["Walk"].mode = "PING_PONG"
        self.assert_exports(('sync_track = "Feet"\r\n', 'sync_track = "Feet"\r\nmode = "ping-pong"\r\n'))

    def test_an_edit_changes_its_own_value_only(self) -> None:
        self.select("Walk", "Step")
        self.field("foot").whole = 3
        self.settings.clips["Walk"].last = 26
        bpy.context.scene.timeline_markers["Shot"].frame = 35
        self.assert_exports(
            ("0x1", "3"),
            ("[ 1, 25 ]", "[1, 26]"),
            ("frame = 33", "frame = 35"),
            ("time = 0.51\n", ""),
            ("},\n]\n", "},\n]\nframe = 13.24\n"),
        )

    def test_new_events_and_clips_go_beside_their_like(self) -> None:
        self.mark("Dust", 20)
        self.mark("Smoke", 40)
        self.cut("Nod", 50, 60)
        self.assert_exports(
            ("\n[[param]]", '\n[[clip.event]]\nname = "Dust"\nframe = 20\n\n[[param]]'),
            ('{ name = "Shot", frame = 33 }', '[{ name = "Shot", frame = 33 }, { name = "Smoke", frame = 40 }]'),
            ("\n[[blend]]", '\n[[clip]]\nname = "Nod"\ntake = "Take"\nframes = [50, 60]\n\n[[blend]]'),
        )

    def test_removing_a_clip_takes_its_own_comment_and_no_other(self) -> None:
        for _ in range(2):
            self.settings.clip_index = 1
            bpy.ops.throng.remove_clip()
        self.assert_exports(
            (WRITTEN[WRITTEN.index("\n# Keep this") : WRITTEN.index("\n# ----")], ""),
            (WRITTEN[WRITTEN.index('\n[[clip]]\nname = "Reload"') : WRITTEN.index("\n[[blend]]")], ""),
        )

    def test_two_clips_can_trade_names_and_keep_their_own_keys(self) -> None:
        self.settings.clips[0].required_name, self.settings.clips[1].required_name = "Fire", "Walk"
        self.assert_exports(
            ('gait.\n[[clip]]\nname = "Walk"', 'gait.\n[[clip]]\nname = "Fire"'),
            ('short.\n[[clip]]\nname = "Fire"', 'short.\n[[clip]]\nname = "Walk"'),
        )

    def test_a_rename_that_a_blend_will_miss_is_warned_of(self) -> None:
        self.settings.clips[0].name, self.settings.clips[0].role = "Stroll", "OPTIONAL"
        bpy.ops.throng.export()
        self.assertIn('A blend or machine in the sidecar still names "Walk"', self.settings.notes)

    def test_edits_that_others_made_since_are_kept_and_then_shown(self) -> None:
        self.original = WRITTEN.replace("0x1", "2").replace(
            'mode = "once"\nevent = { name = "Shot", frame = 33 }\n', ""
        )
        self.original += '\n[[clip]]\nname = "Nod"\nframes = [50, 60]\nevent = [{ name = "Yes", frame = 55 }]\n'
        self.sidecar.write_text(self.original)
        self.select("Walk", "Step").survives_fade = True
        self.assert_exports(("},\n]\n", "},\n]\nsurvives_fade = true\n"))
        self.assertEqual([marker.name for marker in bpy.context.scene.timeline_markers], ["Step", "Yes"])
        self.assertEqual([clip.mode for clip in self.settings.clips], ["LOOP"] * 4)

    def test_a_scene_that_never_read_the_sidecar_only_adds_to_it(self) -> None:
        self.settings.clips.clear()
        bpy.context.scene.timeline_markers.clear()
        self.settings.last_path = self.settings.class_name = ""
        self.assert_refused('gives the class "Soldier"')
        bpy.ops.throng.set_class(name="Soldier")
        self.cut("Fire", 30, 42, "REQUIRED")
        self.mark("Shot", 33)
        self.assert_exports()

    def test_a_new_frame_rate_leaves_another_file_s_frames_at_theirs(self) -> None:
        bpy.context.scene.render.fps = 30
        self.export()
        self.assertEqual(
            self.clips(), [("Walk", "required", 0.8), ("Fire", "required", 0.4), ("Reload", "optional", 0.5)]
        )
        self.assertEqual(self.fired("Walk", 1, 24, fps=30), [(13.24, "event", "Step")])

    def test_other_ways_of_writing_tables_can_be_edited(self) -> None:
        make_action(self.rig, "Hop", 1, 13)
        for text in (
            'clip = [{ name = "Hop", event = [{ name = "Up", frame = 2, data = { type = "Hoof", foot = 1 } }] }]',
            'clip = { name = "Hop", event = { name = "Up", frame = 2, data = { type = "Hoof", foot = 1 } } }',
            '[clip]\nname = "Hop"\n[clip.event]\nname = "Up"\nframe = 2\n[clip.event.data]\ntype = "Hoof"\nfoot = 1',
            '[[ "clip" ]]\nname = "Hop"\nevent.name = "Up"\nevent.frame = 2\nevent.data = [{type="Hoof", foot=1}]',
        ):
            with self.subTest(text):
                self.start(text)
                self.select("Hop", "Up").length = 3
                self.field("foot").whole = 2
                bpy.ops.throng.add_payload(name="LeftFoot")
                bpy.ops.throng.add_event()
                self.settings.clips["Hop"].name = "Jump"
                self.cut("Land", 10, 13)
                self.export()
                self.assertEqual(
                    self.fired("Jump", 0, 9), [(1, "event", "Event"), (2, "begin", "Up"), (5, "end", "Up")]
                )
                data = self.written()["clip"][0]["event"][0]["data"]
                self.assertEqual(data, [{"type": "Hoof", "foot": 2}, {"type": "LeftFoot"}])
                self.assertIn(("Land", "optional", 0.125), self.clips())


LIBRARY = """\
fps = 24
clip = [
  { name = "Walk", frames = [1, 25], event = [{ name = "Step", frame = 7 }, { name = "Dust", frame = 9 }] },
  { name = "Swim", frames = [25, 49] },
]
blend = { name = "Float", clips = { clip = "Swim", weight = 1 } }
"""

SHARING = """\
class = "Soldier"
fps = 24
include = ["library.glb"]   # the shared moves
takes_from = [{ files = "more/*.glb", name_after_file = true }]
only_clips = [
  "Walk",
  "Fire",  # his own
]

[without]
blend = "Float"

[[clip]]
name = "Walk"
without_events = ["Dust"]
event = { name = "Clank", frame = 13 }

[[clip]]
name = "Skip"
take = "Hop"
frames = [1, 13]

[[clip]]
name = "Fire"
take = "Take"
frames = [30, 42]
"""


class Sharing(Written):
    """A body that includes a library's markup."""

    def setUp(self) -> None:
        super().setUp()
        bpy.ops.throng.export()
        self.model.with_name("more").mkdir()
        shutil.copy(self.model, self.model.with_name("more") / "Hop.glb")
        shutil.move(self.model, self.model.with_name("library.glb"))
        self.model.with_name("library.anim.toml").write_text(LIBRARY)
        self.start(SHARING)

    def test_with_no_edit_not_a_byte_changes_and_an_amended_clip_is_not_the_scene_s(self) -> None:
        self.assert_exports()
        self.assertEqual([clip.is_foreign for clip in self.settings.clips], [True, True, False])
        self.assertEqual(self.clips(), [("Walk", "required", 1), ("Fire", "required", 0.5), ("Skip", "optional", 0.5)])

    def test_its_keys_outlive_edits(self) -> None:
        self.settings.clips["Walk"].mode = "ONCE"
        self.mark("Shot", 33)
        self.cut("Nod", 50, 60)
        added = (
            '\n[[clip.event]]\nname = "Shot"\nframe = 33\n\n[[clip]]\nname = "Nod"\ntake = "Take"\nframes = [50, 60]\n'
        )
        self.assert_exports(("frame = 13 }\n", 'frame = 13 }\nmode = "once"\n'), ("[30, 42]\n", "[30, 42]\n" + added))
        self.assertEqual(self.fired("Walk", 1, 24), [(7, "event", "Step"), (13, "event", "Clank")])

    def test_its_keys_outlive_edits_when_written_as_tables(self) -> None:
        table = '[[takes_from]]\nfiles = "more/*.glb"\nname_after_file = true\n\n[without]'
        inline = 'takes_from = [{ files = "more/*.glb", name_after_file = true }]\n'
        self.start(SHARING.replace(inline, "").replace("[without]", table))
        self.settings.clips["Fire"].last = 43
        self.assert_exports(("[30, 42]", "[30, 43]"))

    def test_a_new_frame_rate_leaves_borrowed_and_amended_clips_at_theirs(self) -> None:
        bpy.context.scene.render.fps = 30
        self.assert_exports(("fps = 24\n", "fps = 30\n"), ("[1, 13]\n", "[1, 13]\nfps = 24\n"))
        self.assertEqual(self.clips(), [("Walk", "required", 1), ("Fire", "required", 0.4), ("Skip", "optional", 0.5)])

    def test_a_required_clip_that_is_included_is_not_called_missing(self) -> None:
        self.start('class = "Soldier"\nfps = 24\ninclude = "library.glb"\nclip = { name = "Fire", take = "Take" }\n')
        self.assert_exports()
        self.assertNotIn("missing", self.settings.notes)

    def test_a_rename_that_only_clips_will_miss_is_warned_of(self) -> None:
        self.settings.clips["Fire"].role = "OPTIONAL"
        self.settings.clips["Fire"].name = "Shoot"
        bpy.ops.throng.export()
        self.assertIn('A list of clips in the sidecar still names "Fire"', self.settings.notes)
