//! What becomes of each joint of the model that takes are borrowed from.

use crate::author::anatomy::figure::Figure;
use glam::DVec3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    /// A joint follows it.
    Followed,
    /// Its motion is in that of a joint below it that is followed.
    Carried,
    /// It is a bone that the model lacks.
    Lacked,
    /// The same, but the settings accept that.
    Ignored,
    /// It is a camera, a control or the like.
    Helper,
}

impl Fate {
    pub fn reaches_model(self) -> bool {
        matches!(self, Fate::Followed | Fate::Carried)
    }
}

/// `carries` is whether the followed joints take their ancestors' motion with them, as they do unless keys are just
/// copied. `ignores` says which names the settings accept the loss of.
pub(super) fn fates(other: &Figure, followed: &[usize], carries: bool, ignores: &dyn Fn(&String) -> bool) -> Vec<Fate> {
    let mut is_followed = vec![false; other.len()];
    for &joint in followed {
        is_followed[joint] = true;
    }
    let mut is_above = is_followed.clone();
    other.rig.spread_up(&mut is_above);
    let skeleton = skeleton(other, followed);
    let mut is_ignored = vec![false; other.len()];
    let mut fates = vec![Fate::Lacked; other.len()];
    for &joint in &other.rig.order {
        let is_scenery = skeleton.is_some_and(|top| !other.is_under(joint, top) && !is_above[joint]);
        is_ignored[joint] =
            ignores(&other.joints[joint].name) || other.rig.parents[joint].is_some_and(|it| is_ignored[it]);
        fates[joint] = if is_followed[joint] {
            Fate::Followed
        } else if is_above[joint] && carries {
            Fate::Carried
        } else if is_scenery || !other.is_limb_or_trunk(joint) {
            Fate::Helper
        } else if is_ignored[joint] {
            Fate::Ignored
        } else {
            Fate::Lacked
        };
    }
    fates
}

/// The top of the skeleton that the followed joints are in, for a file with no skin to tell bones from scenery by.
fn skeleton(other: &Figure, followed: &[usize]) -> Option<usize> {
    let largest = followed.iter().copied().max_by_key(|joint| other.rig.descendants[*joint])?;
    // A node that stays at the origin only groups things.
    let is_bone = |joint: &usize| other.joints[*joint].moves() || other.at(*joint) != DVec3::ZERO;
    let top = other.ancestors(largest).take_while(is_bone).last().unwrap_or(largest);
    (!other.is_bound && other.rig.descendants[top] > 1).then_some(top)
}
