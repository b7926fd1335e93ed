//! Tells which models can be posed side by side in one vector.

use super::{format::data::ModelData, held::HeldPose, pool::Pool};
use std::{fmt, sync::Arc};
use xxhash_rust::xxh3::xxh3_64;

/// Bodies on one rig hold the same copy of this.
pub(crate) struct Rig {
    /// All that the pose kernels read of a model other than its keys.
    bytes: Vec<u8>,
    /// The poses that the bodies' clips hold.
    pub(super) held: Pool<HeldPose>,
}

impl Rig {
    pub(super) fn of(data: &ModelData) -> Arc<Rig> {
        static POOL: Pool<Rig> = Pool::new();
        let skeleton = &data.skeleton;
        // A socket can be asked for by its joint's name.
        let joints: Vec<_> = skeleton.joints().iter().map(|joint| (&joint.name, joint.parent, joint.rest)).collect();
        let skins: Vec<_> = skeleton.skins().iter().map(|skin| (&skin.joints, &skin.inverse_binds)).collect();
        let morphs: Vec<_> = skeleton.morphs().iter().map(|morph| (morph.joint, morph.default)).collect();
        let layers: Vec<_> = data.layers.iter().map(|layer| (layer.blend, &layer.mask)).collect();
        // `Debug` prints every field, and a float with all the digits that tell it apart.
        let humanoid = format!("{:?}", skeleton.humanoid());
        let bytes = postcard::to_stdvec(&(joints, skeleton.reduced_len(), humanoid, skins, morphs, layers));
        let bytes = bytes.expect("every list knows its length");
        POOL.share(xxh3_64(&bytes), Rig { bytes, held: Pool::new() })
    }
}

impl PartialEq for Rig {
    fn eq(&self, other: &Rig) -> bool {
        self.bytes == other.bytes
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rig").finish_non_exhaustive()
    }
}
