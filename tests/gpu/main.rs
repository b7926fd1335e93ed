//! Pose requests, plans and models' bytes, with no GPU. The viewer's tests run the shader on them.

mod cast;
#[path = "../common/counting.rs"]
mod counting;
mod errors;
mod plans;
mod requests;

use std::sync::LazyLock;
use throng::{Batch, Crowd, Model, PoseKind, gpu};

static HUMANOID: LazyLock<Model> = LazyLock::new(cast::humanoid);
static TREE: LazyLock<Model> = LazyLock::new(|| cast::tree(9));

// An engine keeps them where its systems on any thread can reach them.
const _: fn(&(gpu::Models, gpu::Plan)) -> &(dyn Send + Sync) = |both| both;

/// The requests for a batch, and its plan for palettes.
fn request<'a>(crowd: &Crowd, batch: impl Into<Batch<'a>>, most: usize) -> (Vec<gpu::Request>, gpu::Plan) {
    let models = gpu::Models::of(crowd.models()).unwrap();
    let mut requests = vec![gpu::Request::default(); most];
    let mut plan = gpu::Plan::new(PoseKind::Skin);
    let count = crowd.pose_requests(batch, &models, &mut requests, &mut plan).unwrap();
    requests.truncate(count);
    (requests, plan)
}

/// The four numbers at the start of a dispatch's binding of the plan.
fn header(plan: &gpu::Plan, dispatch: &gpu::Dispatch) -> [u32; 4] {
    bytemuck::pod_read_unaligned(&plan.bytes()[dispatch.plan.start as usize..][..16])
}

/// A request's samples, found as the manual says that the shader finds them.
fn samples<'a>(plan: &'a gpu::Plan, dispatch: &gpu::Dispatch, request: &gpu::Request) -> &'a [gpu::Sample] {
    let [_, first_sample, ..] = header(plan, dispatch);
    let bound: &[gpu::Sample] =
        bytemuck::cast_slice(&plan.bytes()[dispatch.plan.start as usize + 16..dispatch.plan.end as usize]);
    &bound[(first_sample + request.first_sample) as usize..][..request.sample_count.into()]
}
