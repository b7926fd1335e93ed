//! Tells which models can be posed side by side in one vector.

use super::{format::data::ModelData, pool::Pool};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

/// All that the pose kernels read of a model other than its keys, as bytes to compare. Bodies on one rig hold the same
/// copy of it.
#[derive(Debug, PartialEq)]
pub(crate) struct Rig(Vec<u8>);

impl Rig {
    pub(super) fn of(data: &ModelData) -> Arc<Rig> {
        static POOL: Pool<Rig> = Pool::new();
        let skeleton = &data.skeleton;
        // A socket can be asked for by its joint's name.
        let joints: Vec<_> = skeleton.joints().iter().map(|joint| (&joint.name, joint.parent, joint.rest)).collect();
        let skins: Vec<_> = skeleton.skins().iter().map(|skin| (&skin.joints, &skin.inverse_binds)).collect();
        let morphs: Vec<_> = skeleton.morphs().iter().map(|morph| (morph.joint, morph.default)).collect();
        let layers: Vec<_> = data.layers.iter().map(|layer| (layer.blend, &layer.mask)).collect();
        let bytes = postcard::to_stdvec(&(joints, skeleton.reduced_len(), skeleton.humanoid(), skins, morphs, layers));
        let bytes = bytes.expect("every list knows its length");
        POOL.share(xxh3_64(&bytes), Rig(bytes))
    }
}
