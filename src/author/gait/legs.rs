//! Which joints a model stands on.

use crate::{
    Foot,
    author::{
        Feet, FootSource, ModelSource,
        anatomy::{
            bind_pose,
            figure::Figure,
            humanoid::{Humanoid, Limb},
            words::side_and_rest,
        },
        report::{Names, Report, origin_or},
    },
};

/// The track of the events of a foot whose name is only a side.
const TRACK: &str = "Feet";
/// The most feet in a model, and the most joints in a foot.
const MAX_COUNT: usize = 64;

/// A model's feet, and what they carry.
pub(in crate::author) struct Legs {
    pub feet: Vec<FootJoints>,
    /// Those of the feet that have two bones above them.
    pub limbs: Vec<Leg>,
    /// The joint that carries the body about.
    pub hips: usize,
    /// From the hips to a foot, in metres. It is above 0.
    pub length: f64,
}

/// A leg that two-bone IK can bend.
pub(in crate::author) struct Leg {
    /// The thigh, the shin and the foot.
    pub joints: [usize; 3],
    /// The toe, or else the foot.
    pub contact: usize,
}

/// The joints that one foot stands on, and the side and track of its footsteps.
pub(in crate::author) struct FootJoints {
    pub side: Foot,
    pub track: String,
    /// At least one.
    pub joints: Vec<usize>,
}

impl Legs {
    /// The feet that the source names, or else a humanoid's. The model's joints must be sound.
    pub fn find(source: &ModelSource, joints: &Names, report: &mut Report) -> Option<Legs> {
        let figure = bind_pose::figure(source, std::iter::empty()).ok()?;
        let body = Humanoid::find(&figure);
        let legs = match (&source.feet, &body) {
            (Some(feet), _) if !feet.named.is_empty() => Legs::named(feet, &figure, body.as_ref(), joints, report)?,
            (_, Some(body)) => Legs::humanoid(&figure, body),
            (Some(feet), None) => {
                let advice = "name their joints, as in `feet = { left = \"foot.L\", right = \"foot.R\" }`";
                let fault = format!("model {:?} is no humanoid, so its feet can't be found; {advice}", source.name);
                report.error(&feet.origin, fault);
                return None;
            }
            (None, None) => return None,
        };
        Some(legs).filter(|legs| legs.length > 0.0)
    }

    fn humanoid(figure: &Figure, body: &Humanoid) -> Legs {
        let foot = |(index, side): (usize, Foot)| FootJoints {
            side,
            track: TRACK.into(),
            joints: [body.limbs.legs[index].end].into_iter().chain(body.toes[index]).collect(),
        };
        let feet = [Foot::Left, Foot::Right].into_iter().enumerate().map(foot).collect();
        let leg = |(limb, toe): (&Limb, Option<usize>)| Leg { joints: limb.joints(), contact: toe.unwrap_or(limb.end) };
        let limbs = body.limbs.legs.iter().zip(body.toes).map(leg).collect();
        Legs { feet, limbs, hips: body.hips, length: body.limbs.leg_length(figure) }
    }

    fn named(
        feet: &Feet,
        figure: &Figure,
        body: Option<&Humanoid>,
        joints: &Names,
        report: &mut Report,
    ) -> Option<Legs> {
        if !report.within(&feet.origin, "the model", feet.named.len(), "feet", MAX_COUNT) {
            return None;
        }
        let found = feet.named.iter().map(|foot| {
            let subject = format!("foot {:?}", foot.name);
            report.ok(origin_or(&foot.origin, &feet.origin), &subject, FootJoints::named(foot, figure, joints))
        });
        let feet: Vec<_> = found.collect::<Vec<_>>().into_iter().collect::<Option<_>>()?;
        if let Some(body) = body {
            return Some(Legs { feet, ..Legs::humanoid(figure, body) });
        }
        // The lowest joint of the trunk that still carries most of the skeleton.
        let rig = &figure.rig;
        let top = rig.trunk().next()?;
        let hips = rig.trunk().take_while(|joint| rig.descendants[*joint] * 2 >= rig.descendants[top]).last()?;
        let ends = feet.iter().flat_map(|foot| &foot.joints);
        let drop = ends.map(|&joint| figure.span(joint, hips).y).fold(0.0, f64::max);
        let leg = |foot: &FootJoints| {
            // A joint that carries the trunk is no part of a leg.
            let mut chain =
                rig.chain(Some(foot.joints[0])).take_while(|&joint| rig.trunk().all(|other| other != joint));
            let [contact, lower, upper] = [chain.next()?, chain.next()?, chain.next()?];
            Some(Leg { joints: [upper, lower, contact], contact })
        };
        let limbs = feet.iter().filter_map(leg).collect();
        // A crawler's body is hardly above its feet.
        Some(Legs { feet, limbs, hips, length: drop.max(figure.size / 8.0) })
    }

    /// The track to sync by, if a side has several feet. A `Footstep` tells only the side, so syncing by all of them could
    /// line a hind foot up with a front one.
    pub fn sync_track(&self) -> Option<&str> {
        let has_several = |side| self.feet.iter().filter(|foot| foot.side == side).count() > 1;
        (has_several(Foot::Left) || has_several(Foot::Right)).then(|| self.feet[0].track.as_str())
    }
}

impl FootJoints {
    fn named(foot: &FootSource, figure: &Figure, names: &Names) -> Result<FootJoints, String> {
        if !(1..=MAX_COUNT).contains(&foot.joints.len()) {
            return Err(format!("it has {} joints; it needs from 1 to {MAX_COUNT}", foot.joints.len()));
        }
        let mut joints = foot.joints.iter().map(|joint| names.resolve(joint)).collect::<Result<Vec<_>, _>>()?;
        let (side, rest) = side_and_rest(&foot.name);
        let side = side.or_else(|| side_and_rest(&figure.joints[joints[0]].name).0);
        let side = side.ok_or("neither its name nor its joint's has a side; call it \"left\", or \"hind_right\"")?;
        let children = joints.iter().flat_map(|&joint| figure.rig.children(Some(joint)));
        let toes: Vec<_> = children.copied().filter(|&child| figure.is_body_bone(child)).take(MAX_COUNT).collect();
        joints.extend(toes);
        let track = if rest.is_empty() || rest == "foot" { TRACK.into() } else { rest };
        Ok(FootJoints { side, track, joints })
    }
}
