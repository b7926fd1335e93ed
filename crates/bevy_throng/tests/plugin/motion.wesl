// Shows the motion vectors that the prepass wrote: black where there are none.

import bevy_pbr::{prepass::utils::prepass_motion_vector, render::forward_io::VertexOutput};

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let motion = 10.0 * prepass_motion_vector(in.position, 0u);
    return vec4<f32>(max(motion.x, 0.0), max(-motion.x, 0.0), abs(motion.y), 1.0);
}
