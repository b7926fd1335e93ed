"""A Blender panel that marks up clips and events, and exports them as a GLB and its throng sidecar.

`model`, `document`, `sidecar`, `forms`, `project` and `glb` know nothing of Blender. The other modules join them to it.
"""

import bpy

from . import operators, panel, props

bl_info = {
    "name": "throng animation",
    "description": "Marks up clips and events, and exports a GLB with its throng sidecar",
    "version": (0, 2, 0),
    "blender": (3, 4, 0),
    "location": "3D Viewport > Sidebar > throng",
    "category": "Import-Export",
}

CLASSES = (*props.CLASSES, *operators.CLASSES, *panel.CLASSES)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.throng = bpy.props.PointerProperty(type=props.Settings)


def unregister() -> None:
    panel.cancel_refresh()
    del bpy.types.Scene.throng
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
