"""Installs the built zip into an empty Blender profile, as a user would, and runs the tests on it.

    blender --background --factory-startup --python-exit-code 1 --python run.py -- ZIP [PATTERN]
    python run.py -- ZIP [PATTERN]      # with PyPI's bpy

`THRONG` is the path of the `throng` command, and `BLENDER_USER_RESOURCES` an empty folder.
"""

import os
import sys
import unittest
from pathlib import Path

import bpy

HERE = str(Path(__file__).parent)


def install(archive: str) -> None:
    if "BLENDER_USER_RESOURCES" not in os.environ:
        sys.exit("Set BLENDER_USER_RESOURCES to an empty folder, so that your own profile is left alone")
    if bpy.app.version >= (4, 2):
        bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
        name = "bl_ext.user_default.throng_animation"
    else:
        name = "throng_animation"
        bpy.ops.preferences.addon_install(filepath=archive)
        bpy.ops.preferences.addon_enable(module=name)
    # The tests import it under one name, however it was installed.
    for module in [module for module in sys.modules if module.startswith(name)]:
        sys.modules[module.replace(name, "throng_animation")] = sys.modules[module]
    sys.path.insert(0, HERE)


if __name__ == "__main__":
    archive, *patterns = sys.argv[sys.argv.index("--") + 1 :]
    install(archive)
    print(f"Blender {bpy.app.version_string}", file=sys.stderr)
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in patterns] or None
    result = unittest.TextTestRunner(buffer=True).run(loader.discover(HERE))
    sys.exit(not (result.wasSuccessful() and result.testsRun))
