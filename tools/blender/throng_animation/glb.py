"""Puts the key times of an exported GLB right.

Blender's exporter ignores the scene's frame rate base (3.4), or multiplies by it where it should divide (later
versions), so a scene at 29.97 comes out at the wrong speed. And 3.4 writes keys before frame 0 at negative times, which
glTF forbids.
"""

from __future__ import annotations

import json
import struct
from pathlib import Path

WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}


def retime(path: Path, scale: float) -> list[str]:
    """Multiplies each key's time by `scale`, drops the keys before 0, and returns the takes' names."""
    file = path.read_bytes()
    (length,) = struct.unpack_from("<I", file, 12)
    gltf, buffer = json.loads(file[20 : 20 + length]), bytearray(file[28 + length :])
    takes = gltf.get("animations", [])
    samplers = [sampler for take in takes for sampler in take["samplers"]]
    accessors, views = gltf.get("accessors", []), gltf.get("bufferViews", [])
    if scale != 1 or any(accessors[sampler["input"]]["min"][0] < 0 for sampler in samplers):
        # Samplers share accessors with each other, so each edit makes a new one.
        inputs: dict[int, tuple[int, int]] = {}
        for sampler in samplers:
            source, output = accessors[sampler["input"]], accessors[sampler["output"]]
            if sampler["input"] not in inputs:
                start = views[source["bufferView"]].get("byteOffset", 0) + source.get("byteOffset", 0)
                times = struct.unpack_from(f"<{source['count']}f", buffer, start)
                # Every frame has a key, so the last one at or before 0 is frame 0's.
                dropped = max(sum(time <= 0 for time in times) - 1, 0)
                data = struct.pack(f"<{len(times) - dropped}f", *(max(time, 0) * scale for time in times[dropped:]))
                kept = struct.unpack(f"<{len(times) - dropped}f", data)
                views.append({"buffer": 0, "byteOffset": len(buffer), "byteLength": len(data)})
                buffer += data
                place = {"bufferView": len(views) - 1, "byteOffset": 0, "count": len(kept)}
                accessors.append({**source, **place, "min": [kept[0]], "max": [kept[-1]]})
                inputs[sampler["input"]] = len(accessors) - 1, dropped
            sampler["input"], dropped = inputs[sampler["input"]]
            if dropped:
                items = dropped * output["count"] // source["count"]
                offset = output.get("byteOffset", 0) + items * 4 * WIDTHS[output["type"]]
                rest = {key: output[key] for key in ("bufferView", "componentType", "type")}
                accessors.append({**rest, "byteOffset": offset, "count": output["count"] - items})
                sampler["output"] = len(accessors) - 1
        gltf["buffers"][0]["byteLength"] = len(buffer)
        text = json.dumps(gltf, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer), b"BIN\0") + buffer
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return [take.get("name", "") for take in takes]
