// Skins a vertex from a list of palettes: the baked table's frames, then the near characters' live ones.

struct Uniforms {
    world_to_clip: mat4x4f,
    eye: vec3f,
    palette_len: u32,
}

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
}

struct Instance {
    @location(5) row_x: vec4f,
    @location(6) row_y: vec4f,
    @location(7) row_z: vec4f,
    @location(8) frames: vec2u,
    @location(9) fraction: f32,
    @location(10) tint: vec3f,
}

struct Skinned {
    @builtin(position) clip: vec4f,
    @location(0) from_eye: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
// WGSL reads each row of a `Mat3x4` as a column, so vectors multiply from the left.
@group(0) @binding(1) var<storage> palettes: array<mat3x4f>;

fn blend_joints(vertex: Vertex, frame: u32) -> mat3x4f {
    let at = vertex.joints + frame * uniforms.palette_len;
    let weights = vertex.weights;
    return palettes[at.x] * weights.x + palettes[at.y] * weights.y
        + palettes[at.z] * weights.z + palettes[at.w] * weights.w;
}

fn skin(vertex: Vertex, instance: Instance) -> Skinned {
    var matrix = blend_joints(vertex, instance.frames.x);
    if instance.fraction > 0.0 {
        matrix += (blend_joints(vertex, instance.frames.y) - matrix) * instance.fraction;
    }
    let placement = mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    let position = vec4f(vec4f(vertex.position, 1.0) * matrix, 1.0) * placement;
    let normal = vec4f(vec4f(vertex.normal, 0.0) * matrix, 0.0) * placement;
    let clip = uniforms.world_to_clip * vec4f(position, 1.0);
    return Skinned(clip, position - uniforms.eye, normal, vertex.color * instance.tint);
}

@vertex
fn vertex_main(vertex: Vertex, instance: Instance) -> Skinned {
    return skin(vertex, instance);
}

@fragment
fn fragment_main(in: Skinned) -> @location(0) vec4f {
    let facet = cross(dpdy(in.from_eye), dpdx(in.from_eye));
    let normal = normalize(select(facet, in.normal, dot(in.normal, in.normal) > 0.0));
    let light = 0.2 + 0.08 * normal.y + 0.75 * max(dot(normal, vec3f(0.36, 0.64, 0.68)), 0.0);
    return vec4f(in.color * light, 1.0);
}
