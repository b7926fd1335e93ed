//! Poses on a GPU: a few dozen bytes for each player go up in each frame, and a compute shader writes the palettes.
//!
//! The crate names no graphics API. It gives bytes, a shader as text, and a list of what to bind and dispatch.
//!
//! | Binding | Holds | From | Uploaded |
//! |---|---|---|---|
//! | 0 | keys, skeletons, masks and binds | [`Models::bytes`] | once |
//! | 1 | a [`Request`] for each player | [`Crowd::pose_requests`] | in each frame |
//! | 2 | each dispatch's header, and the samples of fades and layers | [`Plan::bytes`] | in each frame |
//! | 3 | the output: what [`Crowd::skin`] would write | [`SHADER`] | never |
//!
//! ```
//! use throng::{Crowd, PoseKind, author::builtin, gpu};
//!
//! let model = builtin::model();
//! let mut crowd = Crowd::from(&model);
//! let visible = crowd.spawn_many([model.blend("Locomotion")?; 1_000])?;
//! let models = gpu::Models::of(crowd.models())?;
//!
//! let mut requests = vec![gpu::Request::default(); visible.len()];
//! let mut plan = gpu::Plan::new(PoseKind::Skin);
//! crowd.pose_requests(&visible, &models, &mut requests, &mut plan)?;
//! for dispatch in plan.dispatches() {
//!     // Bind `dispatch.requests`, `dispatch.plan` and `dispatch.output`, and run `dispatch.workgroups` groups.
//! }
//! assert_eq!(plan.output_len(), crowd.pose_len(&visible, PoseKind::Skin)?);
//! # Ok::<(), throng::Error>(())
//! ```
//!
//! The manual's page `gpu.md` has a whole frame in wgpu, and every layout. The models' bytes and the shader belong
//! together: a later release may change both, so make the bytes at run time and don't store them.

// `models` keeps what `export` lays out, with joints in the order of `rounds` and blends as `sync_tables` tabulates them. A
// call is cut into `parts`, which are checked by `survey` and written by `write`, and then `plan` makes them dispatches.
mod export;
mod models;
mod parts;
mod plan;
mod request;
mod rounds;
mod survey;
mod sync_tables;
mod write;

pub use models::Models;
pub use plan::{Dispatch, Plan};
pub use request::Request;

use crate::{
    crowd::Crowd,
    error::{Error, Result},
    pose::Batch,
    simd::Out,
};

/// The compute shader, in WGSL. It needs no feature, and keeps to WebGPU's default limits.
///
/// [`Plan::entry_point`] names the entry point to run. All of them take four storage buffers in group 0, of which only the
/// last is written.
pub const SHADER: &str = include_str!("poses.wgsl");

/// Poses on a GPU.
impl Crowd {
    /// Writes a [`Request`] for each player, in the batch's order, and fills `plan` with the rest of what [`SHADER`] needs
    /// to pose them. Returns how many requests it wrote.
    ///
    /// The shader then writes what the CPU's call for the plan's kind would, at the same offsets. So players that are
    /// posed on the CPU can share its output: give both batches their places with [`Batch::at`].
    ///
    /// # Errors
    ///
    /// Besides those of any pose call: a player whose model is not in `models`, and a batch that is paced or compact, or
    /// has adjustments or local transforms. Neither `out` nor `plan` is changed then.
    pub fn pose_requests<'a, 'out>(
        &self,
        players: impl Into<Batch<'a>>,
        models: &Models,
        out: impl Into<Out<'out, Request>>,
        plan: &mut Plan,
    ) -> Result<usize> {
        pose_requests(self, &players.into(), models, out.into(), plan)
    }
}

fn pose_requests(
    crowd: &Crowd,
    batch: &Batch<'_>,
    models: &Models,
    out: Out<'_, Request>,
    plan: &mut Plan,
) -> Result<usize> {
    let batch = batch.for_the_gpu()?;
    let count = batch.listed.map_or(crowd.len(), <[_]>::len);
    if let Some(offsets) = batch.offsets.filter(|offsets| offsets.len() != count) {
        return Err(Error::Length { what: "the list of offsets", needed: count, given: offsets.len() });
    }
    if out.len() < count {
        return Err(Error::Length { what: "the output", needed: count, given: out.len() });
    }
    let kind = plan.kind();
    let scratch = &mut plan.scratch;
    models.bind(crowd, kind, &mut scratch.bindings);
    let call = parts::Call { crowd, batch, models, bindings: &scratch.bindings };
    let parts = call.cut(&mut scratch.parts);
    let output_len = survey::check(&call, parts, &mut scratch.overlap)?;
    write::requests(&call, parts, out);
    let parts = parts.len();
    plan.fill(parts, output_len, models.page_len(kind), models.binding_len(kind));
    Ok(count)
}
