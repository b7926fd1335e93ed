//! Bakes a borrowed clip alike for every body on a rig, so that they can share its keys.
//!
//! A mesh has a say in the keys: it sets the model's size and where error is measured, and through the reduced set the
//! order of the joints. Two bodies with different meshes would then share little. So a borrowed clip is first baked to a
//! *common* accuracy that no borrower's mesh affects: the lender's, if that is on the same rig and has a mesh, and
//! otherwise the bare skeleton's. Those keys are measured against the body's own tolerance, and kept if they hold it.

use super::fit::Accuracy;
use crate::author::{
    BorrowInfo, LenderMesh, ModelSource,
    anatomy::{hull::Hull, reduced},
    check::{clips::ClipEntry, rig::Rig},
};

/// A common accuracy is not tried if its size is over this many times greater or less than the body's. It would fail,
/// or waste frames.
const MAX_SIZE_RATIO: f64 = 2.0;

/// The lender's mesh, unless joints have been added to the borrower or taken from it since.
fn mesh_of<'a>(borrow_info: &'a BorrowInfo, rig: &Rig) -> Option<&'a LenderMesh> {
    borrow_info.lender_mesh.as_deref().filter(|mesh| mesh.joints.len() == rig.len())
}

/// The reduced set of a source that names none. A borrower follows its first lender that has a mesh on the same rig.
pub(super) fn reduced_set(source: &ModelSource, rig: &Rig, hull: &Hull, entries: &[ClipEntry]) -> Vec<bool> {
    let mut kept = reduced::automatic(source, rig, hull, reduced::SMALL);
    let Some(lender) = entries.iter().find_map(|entry| mesh_of(entry.borrow_info?, rig)) else { return kept };
    // A part that is small on the lender stays out unless it is clearly large here, so that a somewhat longer toe doesn't
    // reorder the skeleton. A joint that moves none of the lender's mesh is for the body alone to judge.
    let clearly_needed = reduced::automatic(source, rig, hull, 1.5 * reduced::SMALL);
    for ((kept, theirs), is_needed) in kept.iter_mut().zip(&lender.joints).zip(clearly_needed) {
        *kept = theirs.is_kept || if theirs.shows { is_needed } else { *kept };
    }
    rig.spread_up(&mut kept);
    kept
}

/// The common accuracy for a borrowed clip, if it is worth trying.
pub(super) fn accuracy(source: &ModelSource, rig: &Rig, hull: &Hull, borrow_info: &BorrowInfo) -> Option<Accuracy> {
    let lender = mesh_of(borrow_info, rig);
    let size = lender.map_or(hull.skeleton_size, |lender| lender.size);
    let reach = |joint: usize| lender.map_or(0.0, |lender| lender.joints[joint].reach);
    let is_near = (1.0 / MAX_SIZE_RATIO..=MAX_SIZE_RATIO).contains(&(size / hull.size));
    is_near.then(|| Accuracy::new(&source.tolerance, rig, size, reach))
}
