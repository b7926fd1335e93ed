"""What the panels draw. There is no window here, so a stand-in checks each call against Blender's own definitions."""

from types import SimpleNamespace
from typing import Any

import bpy
from studio import Studio

from throng_animation import panel


class Layout:
    def __init__(self, drawn: list[str]) -> None:
        self.drawn = drawn

    def __getattr__(self, name: str) -> Any:
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def call(*arguments: Any, **options: Any) -> Any:
            assert set(options) <= set(parameters.keys()), (name, options)
            assert "icon" not in options or options["icon"] in parameters["icon"].enum_items, options
            if name == "prop":
                getattr(*arguments)
                self.drawn.append(arguments[1])
            elif name.startswith("operator"):
                getattr(bpy.ops.throng, arguments[0].removeprefix("throng.")).get_rna_type()
            elif name == "template_list":
                for item in getattr(arguments[2], arguments[3]):
                    getattr(panel, arguments[0]).draw_item(None, None, self, arguments[2], item, 0, None, "")
            elif name == "label":
                self.drawn.append(options["text"])
            return Layout(self.drawn)

        return call


def drawn() -> list[str]:
    """The properties and labels of all three panels."""
    found: list[str] = []
    for each in (panel.THRONG_PT_model, panel.THRONG_PT_clips, panel.THRONG_PT_events):
        each.draw(SimpleNamespace(layout=Layout(found)), bpy.context)
    return found


class Panels(Studio):
    def test_required_shows_a_drop_down_optional_a_text_box_and_disabled_neither(self) -> None:
        bpy.ops.throng.set_class(name="Soldier")
        clip = self.cut("Walk", 1, 25)
        for clip.role, expected in (("REQUIRED", {"required_name"}), ("OPTIONAL", {"name"}), ("DISABLED", set())):
            self.assertEqual({"required_name", "name"} & set(drawn()), expected)

    def test_each_kind_of_field_has_its_widget(self) -> None:
        self.cut("Walk", 1, 25)
        bpy.ops.throng.add_event()
        for name in ("Effect", "Hoof"):
            bpy.ops.throng.add_payload(name=name)
        self.assertLessEqual({"flag", "whole", "number", "text", "choice", "json", "given"}, set(drawn()))

    def test_a_broken_schema_or_classes_file_is_a_message(self) -> None:
        self.cut("Walk", 1, 25).role = "REQUIRED"
        bpy.ops.throng.add_event()
        bpy.ops.throng.add_payload(name="Hoof")
        (self.folder / "classes.toml").write_text("Soldier = 3")
        self.assertIn('class "Soldier" must be a table', " ".join(drawn()))
        self.settings.schema_path = str(self.folder / "classes.toml")
        self.assertIn("classes.toml is not a schema", " ".join(drawn()))
        self.assertIn("Hoof (kept as written)", drawn())
