// The vertex shader of every pass: it skins into model space, and then places the vertex as for any mesh.

import bevy_pbr::render::{mesh_functions, view_transformations::position_world_to_clip};

@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::{Vertex, VertexOutput};
@else
import bevy_pbr::render::forward_io::{Vertex, VertexOutput};

// `Instance` in draw/poses.rs says what these hold.
struct Instance {
    tint: vec3<f32>,
    palette: u32,
}

const ODD: u32 = 0x40000000u;
const HAS_PREVIOUS: u32 = 0x80000000u;

@group(constants::MATERIAL_BIND_GROUP) @binding(100) var<storage> instances: array<Instance>;
@group(constants::MATERIAL_BIND_GROUP) @binding(101) var<storage> even_palettes: array<mat3x4<f32>>;
@group(constants::MATERIAL_BIND_GROUP) @binding(102) var<storage> odd_palettes: array<mat3x4<f32>>;

// Each column of the result is a row of the skinning matrix, so a vector goes on its left.
fn blend(is_odd: bool, at: vec4<u32>, weights: vec4<f32>) -> mat3x4<f32> {
    if is_odd {
        return odd_palettes[at.x] * weights.x + odd_palettes[at.y] * weights.y
            + odd_palettes[at.z] * weights.z + odd_palettes[at.w] * weights.w;
    }
    return even_palettes[at.x] * weights.x + even_palettes[at.y] * weights.y
        + even_palettes[at.z] * weights.z + even_palettes[at.w] * weights.w;
}

// The inverse transpose, but for a positive factor.
fn skin_normal(skin: mat3x4<f32>, normal: vec3<f32>) -> vec3<f32> {
    let x = skin[0].xyz;
    let y = skin[1].xyz;
    let z = skin[2].xyz;
    let cofactors = mat3x3<f32>(cross(y, z), cross(z, x), cross(x, y));
    return normal * cofactors * sign(dot(x, cofactors[0]));
}

@vertex
fn vertex(in: Vertex, @location(10) joints: vec4<u32>, @location(11) weights: vec4<f32>) -> VertexOutput {
    let instance = instances[mesh_functions::get_tag(in.instance_index)];
    let at = joints + vec4<u32>(instance.palette & (ODD - 1u));
    let is_odd = (instance.palette & ODD) != 0u;
    let skin = blend(is_odd, at, weights);
    let position = vec4<f32>(vec4<f32>(in.position, 1.0) * skin, 1.0);
    let world_from_local = mesh_functions::get_world_from_local(in.instance_index);

    var out: VertexOutput;
    out.world_position = world_from_local * position;
    out.position = position_world_to_clip(out.world_position.xyz);
    out.color = in.color * vec4<f32>(instance.tint, 1.0);

    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) {
        out.unclipped_depth = out.position.z;
        out.position.z = min(out.position.z, 1.0);
    }
    @if(VERTEX_NORMALS) {
        out.world_normal = mesh_functions::mesh_normal_local_to_world(skin_normal(skin, in.normal), in.instance_index);
    }
    @if(VERTEX_TANGENTS) {
        let tangent = vec4<f32>(vec4<f32>(in.tangent.xyz, 0.0) * skin, in.tangent.w);
        out.world_tangent = mesh_functions::mesh_tangent_local_to_world(world_from_local, tangent, in.instance_index);
    }
    @if(VERTEX_UVS_A) {
        out.uv = in.uv;
    }
    @if(VERTEX_UVS_B) {
        out.uv_b = in.uv_b;
    }
    @if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS) {
        var previous = position;
        if (instance.palette & HAS_PREVIOUS) != 0u {
            previous = vec4<f32>(vec4<f32>(in.position, 1.0) * blend(!is_odd, at, weights), 1.0);
        }
        out.previous_world_position = mesh_functions::get_previous_world_from_local(in.instance_index) * previous;
    }
    @if(VERTEX_OUTPUT_INSTANCE_INDEX) {
        out.instance_index = in.instance_index;
    }
    @if(VISIBILITY_RANGE_DITHER) {
        let origin = world_from_local[3];
        out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(in.instance_index, origin);
    }
    return out;
}
