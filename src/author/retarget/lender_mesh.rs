//! Measures a lender's mesh, so that a borrower on the same rig can be baked to the same keys.

use crate::author::{
    LenderJoint, LenderMesh, ModelSource,
    anatomy::{hull::Hull, reduced},
    check::rig::Rig,
};

/// What a lender's mesh does to its bake, for a borrower with `count` joints on the same rig. `pairs` are a joint of the
/// borrower and the lender's. `None` if it has no mesh.
pub(super) fn measure(
    lender: &ModelSource,
    rig: &Rig,
    count: usize,
    pairs: impl Iterator<Item = (usize, usize)>,
) -> Option<LenderMesh> {
    let hull = Some(Hull::new(lender, rig)).filter(Hull::has_mesh)?;
    let kept = reduced::automatic(lender, rig, &hull, reduced::SMALL);
    let shows = reduced::shows(rig, &hull);
    let mut joints = vec![LenderJoint::default(); count];
    for (own, other) in pairs {
        joints[own] = LenderJoint { reach: hull.reach(other), is_kept: kept[other], shows: shows[other] };
    }
    Some(LenderMesh { size: hull.size, joints })
}
