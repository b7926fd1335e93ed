"""Writes the GLB and its sidecar. Both are made aside first, so a refusal leaves the old files as they were."""

from __future__ import annotations

import math
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from . import glb, markers, model, project, state
from .document import parse
from .model import Markup, Refusal, quoted
from .sidecar import Sidecar

#: Each version of the exporter is given the options that it has. All of them keep Blender's frame N at time N / fps.
OPTIONS = {
    "export_format": "GLB",
    "use_active_scene": True,
    "export_animations": True,
    "export_animation_mode": "ACTIONS",
    "export_merge_animation": "ACTION",
    "export_nla_strips": True,
    "export_anim_single_armature": True,
    "export_force_sampling": True,
    "export_frame_step": 1,
    "export_frame_range": False,
    "export_negative_frame": "CROP",
    "export_anim_slide_to_zero": False,
}


def export(settings: Any) -> list[str]:
    """Returns warnings."""
    state.refresh(settings)
    path, now = state.model_path(settings), state.markup(settings)
    sidecar = state.open_sidecar(settings)
    if not now.class_name and not sidecar.last.class_name and sidecar.class_name:
        raise Refusal(f'The sidecar gives the class "{sidecar.class_name}"; press Read Sidecar, or choose a class')
    if problems := model.problems(now, sidecar.classes) + _action_problems(settings):
        raise Refusal(*problems)
    notes = sidecar.write(now)
    text, sidecar_path = sidecar.document.text(), project.sidecar_path(path)
    parse(text, "The merged sidecar")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".throng-") as folder:
            new_model, new_sidecar = Path(folder, "model.glb"), Path(folder, "sidecar")
            takes = _write_glb(settings, new_model)
            if problems := _take_problems(now, takes):
                raise Refusal(*problems)
            new_sidecar.write_bytes(text.encode())
            _install({path.resolve(): new_model, sidecar_path.resolve(): new_sidecar})
    except OSError as error:
        raise Refusal(f"{path.name} can't be exported: {error}") from error
    state.remember(settings, now)
    state.show(settings, state.open_sidecar(settings))
    return notes + _warnings(settings, takes, sidecar)


def _install(files: dict[Path, Path]) -> None:
    for old in files:
        # A read-only file is usually one that is not checked out, and replacing it would get round that.
        if old.exists() and (not old.is_file() or not old.stat().st_mode & 0o222):
            raise Refusal(f"{old.name} is read-only, or is not a file")
    for old, new in files.items():
        if old.exists():
            shutil.copymode(old, new)
        shutil.move(new, old)


def _action_problems(settings: Any) -> list[str]:
    found = []
    for clip in settings.clips:
        if clip.action:
            last, end = markers.clip_frames(clip)[1], markers.action_frames(clip.action)[1]
            if last > end:
                found.append(f'"{clip.name}" ends at frame {last}, but action "{clip.action.name}" ends at frame {end}')
        elif not clip.is_foreign:
            found.append(f'"{clip.name}" has no action')
    return found


def _take_problems(now: Markup, takes: list[str]) -> list[str]:
    found = []
    for take in dict.fromkeys(clip.take for clip in now.clips if clip.take):
        if take not in takes:
            found.append(f'Action "{take}" was not exported; assign it to an exported object, or stash it on one')
        elif takes.count(take) > 1:
            found.append(f'Action "{take}" was exported once for each object that uses it; export only one of them')
    return found


def _warnings(settings: Any, takes: list[str], sidecar: Sidecar) -> list[str]:
    present = {clip.name for clip in settings.clips if clip.role != "DISABLED"}
    unlisted = [take for take in takes if take not in {action.name for action in markers.actions_in_use(settings)}]
    missing = [name for name in state.required_names(settings) if name not in present and name not in unlisted]
    # Other files may hold the missing clips, or cut the actions. Only `throng check` reads those.
    lists = {
        "The class requires clips that are missing": [] if sidecar.borrows else missing,
        "These actions have no clip, so each loops under its own name": (
            [] if sidecar.includes or sidecar.selects else unlisted
        ),
        "These markers are in no clip": [
            record.marker_name
            for record in settings.events
            if (settings.use_timeline or not record.on_timeline)
            and not any(markers.is_inside(record, clip) for clip in settings.clips)
        ],
    }
    return [f"{what}: {quoted(names)}" for what, names in lists.items() if names]


def _set_for_now(undo: ExitStack, owner: Any, key: str, value: Any) -> None:
    undo.callback(setattr, owner, key, getattr(owner, key))
    setattr(owner, key, value)


def _name_tracks_after_actions(undo: ExitStack, settings: Any) -> None:
    """Before 4.4 a take is named after its NLA track, and tracks of one name are merged into one take."""
    owners = [*settings.id_data.objects, *bpy.data.shape_keys]
    tracks = [track for owner in owners if owner.animation_data for track in owner.animation_data.nla_tracks]
    tracks = [track for track in tracks if not track.name.startswith(("NlaTrack", "[Action Stash]"))]
    actions = markers.actions_in_use(settings)
    own = {track: strip.action.name for track in tracks for strip in track.strips if strip.action in actions}
    shared = {track.name: name for track, name in own.items()}
    for track in tracks:
        if track.name in shared:
            _set_for_now(undo, track, "name", own.get(track, shared[track.name]))


def _sample_whole_frames(undo: ExitStack, settings: Any) -> None:
    """Blender 3.4 samples a frame apart from an action's first key, so from between frames it misses the last."""
    for action in markers.actions_in_use(settings):
        first, last = action.frame_range
        if first != int(first):
            # Setting the range also turns the manual range on.
            undo.callback(setattr, action, "use_frame_range", action.use_frame_range)
            undo.callback(setattr, action, "frame_range", (action.frame_start, action.frame_end))
            action.frame_range = (math.floor(first), math.floor(last))


def _write_glb(settings: Any, path: Path) -> list[str]:
    """Returns the names of its takes."""
    try:
        known = bpy.ops.export_scene.gltf.get_rna_type().properties.keys()
    except KeyError as error:
        raise Refusal("Enable Blender's glTF 2.0 add-on, in the preferences") from error
    options = {key: value for key, value in OPTIONS.items() if key in known}
    options.update(use_visible=settings.include == "VISIBLE", use_selection=settings.include == "SELECTED")
    render = settings.id_data.render
    with ExitStack() as undo:
        _set_for_now(undo, render, "fps_base", 1.0)
        _name_tracks_after_actions(undo, settings)
        _sample_whole_frames(undo, settings)
        try:
            bpy.ops.export_scene.gltf(filepath=str(path), **options)
        except RuntimeError as error:
            raise Refusal(f"Blender's glTF exporter failed: {error}") from error
    return glb.retime(path, render.fps / state.fps(settings))
