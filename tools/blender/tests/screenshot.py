"""Opens the panel in a real window and photographs it.

xvfb-run -s "-screen 0 1100x1100x24" blender --factory-startup --python screenshot.py -- ZIP FILE.png
"""

import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
from run import install

archive, picture = sys.argv[sys.argv.index("--") + 1 :]
install(archive)
bpy.context.preferences.view.show_splash = False


def steps() -> Iterator[None]:
    """Blender draws between one step and the next."""
    from studio import CLASSES, SCHEMA, Studio, make_action, make_rig

    from throng_animation import panel

    # A script can't choose the sidebar's tab in 3.4, so the other tabs go.
    for other in bpy.types.Panel.__subclasses__():
        is_sidebar = (getattr(other, "bl_space_type", ""), getattr(other, "bl_region_type", "")) == ("VIEW_3D", "UI")
        if is_sidebar and other.is_registered and other not in panel.CLASSES:
            bpy.utils.unregister_class(other)
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    area.spaces.active.show_region_ui = True
    studio, folder = Studio(), Path(os.environ["BLENDER_USER_RESOURCES"])
    with bpy.context.temp_override(window=window, area=area):
        make_action(make_rig(), "Take", 1, 61)
        bpy.context.view_layer.objects.active = None
        (folder / "classes.toml").write_text(CLASSES)
        (folder / "game.json").write_text(Path(SCHEMA).read_text())
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "soldier.blend"))
        studio.settings.filepath, studio.settings.schema_path = "//soldier.glb", "//game.json"
        bpy.ops.throng.set_class(name="Civilian")
        studio.cut("Walk", 1, 25, "REQUIRED")
        studio.cut("Fire", 31, 43).mode = "ONCE"
        studio.cut("Wave", 44, 52, "REQUIRED")
        studio.cut("Taunt", 53, 61)
        studio.mark("Step", 13)
        studio.select("Walk", "Step").track = "Feet"
        bpy.ops.throng.add_payload(name="Footstep")
        bpy.ops.throng.add_payload(name="Sound")
        studio.field("cue").text, studio.field("volume").number = "boot", 0.8
        bpy.ops.throng.set_class(name="Soldier")
    yield
    studio.mark("Step", 1)
    area.tag_redraw()
    for _ in range(10):
        yield
    assert len(studio.settings.events) == 2, "the panel was not drawn, or did not notice the new marker"
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.screen.screenshot(filepath=picture)
    yield


def advance(script: Iterator[None] = steps()) -> float:  # noqa: B008
    try:
        next(script)
    except StopIteration:
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.3


bpy.app.timers.register(advance, first_interval=1)
