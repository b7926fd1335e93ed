//! What a borrowed take carries from retargeting to the build.

use super::{Channel, Mapping};
use crate::Problem;
use std::{collections::BTreeSet, sync::Arc};

/// What a take keeps of having been borrowed.
#[derive(Clone, Debug, Default)]
pub(crate) struct BorrowInfo {
    /// `None` if either model's skeleton is unsound.
    pub mapping: Option<Arc<Mapping>>,
    /// The labels of the joints that it animates, that this model lacks, and that the settings don't ignore.
    pub missing_joints: BTreeSet<String>,
    /// The same for morph targets.
    pub missing_morphs: BTreeSet<String>,
    /// The other model's rest pose on this one, where that differs from this one's own.
    pub rest: Vec<Channel>,
    /// Why it can't be used.
    pub faults: Vec<Problem>,
    /// It moves only cameras and the like, in a file whose other takes move the body.
    pub moves_only_helpers: bool,
    /// `None` unless the lender has a mesh, and is on the borrower's rig.
    pub lender_mesh: Option<Arc<LenderMesh>>,
}

/// What a lender's mesh does to its bake. A borrower on the same rig is baked alike, to get the same keys.
#[derive(Debug)]
pub(crate) struct LenderMesh {
    pub size: f64,
    /// For each of the borrower's joints.
    pub joints: Vec<LenderJoint>,
}

/// What the lender's mesh means for the match of one of the borrower's joints.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LenderJoint {
    /// How far the vertices that follow it can be, in its own space.
    pub reach: f64,
    /// Whether it is in the lender's automatic reduced set.
    pub is_kept: bool,
    /// Whether it moves any vertex, itself or through a descendant.
    pub shows: bool,
}
