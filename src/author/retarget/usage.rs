//! What becomes of each joint of the model that takes are borrowed from.

use crate::author::anatomy::figure::Figure;
use glam::DVec3;

/// How one of the other model's joints is used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    /// A joint follows it.
    Followed,
    /// Its motion is in that of a joint below it that is followed.
    Inherited,
    /// It is a bone that the model lacks.
    Missing,
    /// It is a bone that the model lacks, and the settings accept that.
    Ignored,
    /// It is a camera, a control or the like.
    Helper,
}

impl Usage {
    pub fn reaches_model(self) -> bool {
        matches!(self, Usage::Followed | Usage::Inherited)
    }
}

/// `inherits` is whether the followed joints take their ancestors' motion with them, as they do unless keys are just
/// copied. `ignores` says which names the settings accept the loss of.
pub(super) fn usages(
    other: &Figure,
    followed: &[usize],
    inherits: bool,
    ignores: &dyn Fn(&String) -> bool,
) -> Vec<Usage> {
    let mut is_followed = vec![false; other.len()];
    for &joint in followed {
        is_followed[joint] = true;
    }
    let mut is_above = is_followed.clone();
    other.rig.spread_up(&mut is_above);
    let skeleton = skeleton(other, followed);
    let mut is_ignored = vec![false; other.len()];
    let mut usages = vec![Usage::Missing; other.len()];
    for &joint in &other.rig.order {
        let is_scenery = skeleton.is_some_and(|top| !other.is_under(joint, top) && !is_above[joint]);
        is_ignored[joint] =
            ignores(&other.joints[joint].name) || other.rig.parents[joint].is_some_and(|it| is_ignored[it]);
        usages[joint] = if is_followed[joint] {
            Usage::Followed
        } else if is_above[joint] && inherits {
            Usage::Inherited
        } else if is_scenery || !other.is_body_bone(joint) {
            Usage::Helper
        } else if is_ignored[joint] {
            Usage::Ignored
        } else {
            Usage::Missing
        };
    }
    usages
}

/// The top of the skeleton that the followed joints are in, for a file with no skin to tell bones from scenery by.
fn skeleton(other: &Figure, followed: &[usize]) -> Option<usize> {
    let largest = followed.iter().copied().max_by_key(|joint| other.rig.descendants[*joint])?;
    // A node that stays at the origin only groups things.
    let is_bone = |joint: &usize| other.joints[*joint].moves() || other.position(*joint) != DVec3::ZERO;
    let top = other.ancestors(largest).take_while(is_bone).last().unwrap_or(largest);
    (!other.has_bind_pose && other.rig.descendants[top] > 1).then_some(top)
}
