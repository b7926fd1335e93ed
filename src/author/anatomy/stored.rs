//! Puts a humanoid's joints in the form that a built skeleton keeps.

use super::{
    bind_pose,
    figure::Figure,
    humanoid::{self, Limb},
    neutral_pose::{facing, make_neutral},
};
use crate::{
    asset::skeleton::humanoid::{Head, Humanoid, LimbJoints},
    author::ModelSource,
};
use glam::{DVec3, Vec3};

/// The sine of the angle from which a limb that stands neutrally is plainly bent, as a bird's leg is backward.
const PLAINLY_BENT: f64 = 0.35;

/// `order` has the source's index of each of the skeleton's joints. `None` if the model is no humanoid.
pub(in crate::author) fn find(source: &ModelSource, order: &[usize]) -> Option<Humanoid> {
    let mut figure = bind_pose::figure(source, std::iter::empty()).ok()?;
    let body = humanoid::Humanoid::find(&figure)?;
    make_neutral(source, &mut figure, &body);
    let (sin, cos) = libm::sincos(facing(&figure, &body));
    let forward = DVec3::new(sin, 0.0, cos);

    let mut built = vec![0; order.len()];
    for (index, joint) in (0..).zip(order) {
        built[*joint] = index;
    }
    let head = |joint: usize| {
        Some(Head {
            joint: built[joint],
            forward: in_own_space(&figure, Some(joint), forward)?,
            up: in_own_space(&figure, Some(joint), DVec3::Y)?,
        })
    };
    let pair = |limbs: [Limb; 2], usual_bend: DVec3| {
        let [left, right] = limbs.map(|limb| {
            let bend = in_own_space(&figure, figure.rig.parents[limb.lower], bend(&figure, limb, usual_bend))?;
            Some(LimbJoints { joints: limb.joints().map(|joint| built[joint]), bend })
        });
        Some([left?, right?])
    };
    Some(Humanoid {
        hips: built[body.hips],
        spine: body.spine.iter().map(|joint| built[*joint]).collect(),
        neck: body.neck.iter().map(|joint| built[*joint]).collect(),
        head: body.head.and_then(head),
        legs: pair(body.limbs.legs, forward)?,
        arms: pair(body.limbs.arms, -forward)?,
        toes: body.toes.map(|toe| toe.map(|joint| built[joint])),
    })
}

/// Which way a limb's middle joint sticks out, in model space.
fn bend(figure: &Figure, limb: Limb, usual: DVec3) -> DVec3 {
    let [upper, lower] = limb.bones(figure).map(DVec3::normalize_or_zero);
    let across = lower.reject_from_normalized(upper);
    if across.length() > PLAINLY_BENT { -across } else { usual }
}

/// A direction of the figure's stance in a joint's space, unless the joint has a scale of 0.
fn in_own_space(figure: &Figure, joint: Option<usize>, direction: DVec3) -> Option<Vec3> {
    let own = joint.map_or(direction, |joint| figure.stance[joint].matrix.matrix3.inverse() * direction);
    own.try_normalize().map(DVec3::as_vec3)
}
