//! Chooses the joints that are still animated at the reduced detail level.

use super::rig::Rig;
use crate::author::{
    Reduced, Ref,
    report::{Names, Report},
};

/// Whether each joint is in the set that the source names, if it names one. A kept joint's ancestors are kept.
pub(in crate::author) fn named(reduced: &Reduced, rig: &Rig, joints: &Names, report: &mut Report) -> Option<Vec<bool>> {
    if reduced.keep.is_empty() && reduced.drop.is_empty() {
        return None;
    }
    let mut flags = |list: &[Ref]| {
        let mut flags = vec![false; rig.len()];
        let found = list.iter().filter_map(|joint| report.ok(&reduced.origin, "reduced joints", joints.resolve(joint)));
        for joint in found {
            flags[joint] = true;
        }
        flags
    };
    let mut kept = flags(&reduced.keep);
    let dropped = flags(&reduced.drop);
    rig.spread_up(&mut kept);
    for &joint in &rig.order {
        let wanted = kept[joint] || reduced.keep.is_empty();
        kept[joint] = wanted && !dropped[joint] && rig.parents[joint].is_none_or(|parent| kept[parent]);
    }
    if !reduced.drop.is_empty() && dropped.contains(&true) && !kept.contains(&true) {
        report.error(&reduced.origin, "reduced joints: none is left; keep at least a root");
    }
    Some(kept)
}
