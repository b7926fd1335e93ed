//! Pose requests, plans and models' bytes, with no GPU. The viewer's tests run the shader on them.

mod cast;
#[path = "../common/counting.rs"]
mod counting;
mod errors;
mod extremes;
mod layouts;
mod manual;
mod plans;
mod port;
mod requests;

use layouts::Request;
use std::sync::LazyLock;
use throng::{Batch, Crowd, Model, PoseKind, gpu};

static HUMANOID: LazyLock<Model> = LazyLock::new(cast::humanoid);
static TREE: LazyLock<Model> = LazyLock::new(|| cast::tree(9));

// An engine keeps them where its systems on any thread can reach them.
const _: fn(&(gpu::Models, gpu::Plan)) -> &(dyn Send + Sync) = |both| both;

/// The requests for a batch, and its plan for palettes.
fn request<'a>(crowd: &Crowd, batch: impl Into<Batch<'a>>, most: usize) -> (Vec<Request>, gpu::Plan) {
    let models = gpu::Models::of(crowd.models()).unwrap();
    let mut requests = vec![gpu::Request::default(); most];
    let mut plan = gpu::Plan::new(PoseKind::Skin);
    let count = crowd.pose_requests(batch, &models, &mut requests, &mut plan).unwrap();
    (Request::all(&requests[..count]), plan)
}
