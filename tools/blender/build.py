"""Builds the zip that Blender installs: `python3 tools/blender/build.py [FILE.zip]`.

Blender has no TOML writer and animators have no pip, so the zip carries its own copy of tomlkit.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).with_name("throng_animation")
TOMLKIT = "tomlkit==0.15.3"


def tomlkit_files() -> dict[str, bytes]:
    """tomlkit and its licence, with its imports made relative so that it can't meet another add-on's copy."""
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--quiet", "--disable-pip-version-check", "--no-deps", "--only-binary", ":all:"]
        subprocess.run([sys.executable, "-m", "pip", *download, "--dest", folder, TOMLKIT], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            files = {name: wheel.read(name) for name in wheel.namelist()}
    sources = {name: text for name, text in files.items() if name.startswith("tomlkit/") and name.endswith(".py")}
    relative = {name: re.sub(rb"(?m)^(\s*from )tomlkit\b\.?", rb"\1.", text) for name, text in sources.items()}
    return {**relative, "tomlkit/LICENSE": next(text for name, text in files.items() if name.endswith("/LICENSE"))}


def build(path: Path) -> None:
    files = {file.name: file.read_bytes() for file in PACKAGE.iterdir() if file.is_file()} | tomlkit_files()
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(files):
            # A ZipInfo has a fixed date, so the same sources give the same zip.
            entry = zipfile.ZipInfo(f"{PACKAGE.name}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Builds the add-on's zip.")
    parser.add_argument("zip", nargs="?", type=Path, default=Path("target/throng_animation.zip"))
    target = parser.parse_args().zip
    build(target)
    print(target)
