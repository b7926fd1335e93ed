//! Mirrors poses.
//!
//! A joint's mirrored model-space matrix is `M · G · C`: its partner's matrix `G`, reflected by `M`, after a fixed
//! [`Link`] `C` from its own axes to its partner's. The links take up whatever roll the two sides' bones were given.
//! Where parents are partners too, the `M`s cancel and the local transform is `C_parent⁻¹ · L · C`, so a channel
//! that doesn't move stays exactly constant.

mod link;
mod pairing;
mod plane;

use crate::author::{
    Axis, ModelSource,
    anatomy::sides,
    check::rig::Rig,
    math::{Local, Pose},
    report::{Names, Report, listed},
};
use glam::{DMat3, DQuat, DVec3, Vec2, Vec3Swizzles};
use link::Link;
use pairing::{Pairing, Stance};
use plane::Plane;
use std::collections::BTreeMap;

/// A stance is uneven if joints miss their partners' reflections by this share of the model's size, on average.
const UNEVEN: f64 = 0.002;

pub(super) struct Reflection {
    plane: Plane,
    /// A joint with none keeps its own animation.
    partners: Vec<Option<(usize, Link)>>,
    morphs: Vec<usize>,
}

/// The same placement, with half a turn moved between rotation and scale if `signs` differ among themselves.
///
/// Given its own scale this leaves a scale of one sign, which any turn can act on. Doing it again undoes it.
fn resigned(local: Local, signs: DVec3) -> Local {
    let flips = signs.signum() * signs.signum().element_product();
    if flips == DVec3::ONE {
        return local;
    }
    let half_turn = DQuat::from_vec4(flips.max(DVec3::ZERO).extend(0.0));
    Local { rotation: local.rotation * half_turn, scale: local.scale * flips, ..local }
}

/// The rest pose, and the pose that the skins were bound in.
fn stances(source: &ModelSource, rig: &Rig) -> [Stance; 2] {
    let mut bound = rig.rest.joints.clone();
    let mut skinned = vec![false; rig.len()];
    for (skin, inverse_binds) in source.skins.iter().zip(rig.inverse_binds(source)) {
        let of: BTreeMap<_, _> = skin.joints.iter().copied().zip(inverse_binds).collect();
        for (&joint, own) in &of {
            let local = rig.parents[joint].and_then(|parent| Local::decompose(*of.get(&parent)? * own.inverse()));
            bound[joint] = local.unwrap_or(bound[joint]);
            skinned[joint] = true;
        }
    }
    let is_top = |joint: usize| skinned[joint] && rig.parents[joint].is_none_or(|parent| !skinned[parent]);
    [&rig.rest.joints, &bound].map(|joints| {
        let joints = joints.iter().map(|it| resigned(*it, it.scale)).collect();
        Stance::new(rig, joints, (0..rig.len()).map(is_top).collect())
    })
}

/// The partners that overrides and names give, and the joints that must then be on the centre line.
fn named_partners(source: &ModelSource, rig: &Rig, overrides: &[(usize, usize)]) -> Vec<Option<usize>> {
    let mut partners = vec![None; rig.len()];
    for &(a, b) in overrides {
        partners[a] = Some(b);
        partners[b] = Some(a);
    }
    let depths = rig.depths();
    // Depth comes first: where the sides are numbered in opposite directions, like names are unlike bones.
    let names: Vec<_> = source.joints.iter().map(|joint| joint.name.as_str()).collect();
    sides::pair(&names, |joint| depths[joint], false, &mut partners);
    sides::pair(&names, |joint| depths[joint], true, &mut partners);
    sides::pair(&names, |_| 0, false, &mut partners);

    let mut central = vec![false; rig.len()];
    for (a, b) in swapped(&partners) {
        if let Some(parent) = rig.parents[a].filter(|_| rig.parents[a] == rig.parents[b]) {
            central[parent] = true;
        }
    }
    for joint in rig.trunk().take_while(|joint| rig.children(rig.parents[*joint]).len() == 1) {
        central[joint] = true;
    }
    rig.spread_up(&mut central);
    (0..rig.len()).map(|joint| partners[joint].or(central[joint].then_some(joint))).collect()
}

fn swapped(partners: &[Option<usize>]) -> Vec<(usize, usize)> {
    partners
        .iter()
        .enumerate()
        .filter_map(|(joint, partner)| Some((joint, partner.filter(|it| *it > joint)?)))
        .collect()
}

/// Planes to try on a rig whose names say nothing, likeliest first.
fn guesses(rig: &Rig, places: &[DVec3], axis: Option<Axis>) -> Vec<Plane> {
    let fork = rig.trunk().find(|joint| rig.children(Some(*joint)).len() > 1).map_or(DVec3::ZERO, |it| places[it]);
    let points = [fork, DVec3::ZERO, places.iter().sum::<DVec3>() / places.len() as f64];
    let normals = axis.map_or(vec![Axis::X, Axis::Z], |axis| vec![axis]).into_iter().map(Axis::unit);
    normals.flat_map(|normal| points.map(|point| Plane { normal, point })).collect()
}

impl Reflection {
    /// The direction that it reverses, as x and z.
    pub fn across(&self) -> Vec2 {
        self.plane.normal.xz().as_vec2()
    }

    /// Warns of the joints that are left unpaired.
    pub fn new(
        source: &ModelSource,
        (rig, joints): (&Rig, &Names),
        size: f64,
        overrides: &[(usize, usize)],
        report: &mut Report,
    ) -> Reflection {
        let partners = named_partners(source, rig, overrides);
        let stances = stances(source, rig);
        let pairs = swapped(&partners);
        let axis = source.mirror.axis;
        let walk = |stance, plane, posed, own_plane| {
            let partners = partners.clone();
            let links = vec![None; rig.len()];
            Pairing { rig, stance, plane, size, posed, own_plane, partners, links }.walk()
        };
        let [rest, bound] = stances.each_ref().map(|stance| {
            let places = stance.places();
            let plane = Plane::between(rig, &places, &pairs, size)?;
            Some((stance, plane, plane.asymmetry(&places, &pairs) / size))
        });
        // The mesh was modelled in the bind pose, so that one counts unless the rest pose is clearly more even.
        let chosen = bound.filter(|bound| rest.is_none_or(|rest| bound.2 < rest.2.max(UNEVEN))).or(rest);
        let pairing = match chosen {
            Some((stance, own, asymmetry)) => {
                let plane = own.settled(axis, rest.is_some_and(|rest| rest.2 > UNEVEN), size);
                walk(stance, plane, asymmetry > UNEVEN, (asymmetry <= UNEVEN).then_some(own))
            }
            None => {
                let planes = guesses(rig, &stances[0].places(), axis);
                let tried = planes
                    .into_iter()
                    .rev()
                    .map(|plane| walk(&stances[0], plane.settled(None, false, size), false, None));
                tried.max_by_key(Pairing::score).expect("there is always a plane to try")
            }
        };

        let unpaired: Vec<_> = (0..rig.len()).filter(|joint| pairing.partners[*joint].is_none()).collect();
        if !unpaired.is_empty() {
            let names = listed(unpaired.iter().map(|joint| joints.label(*joint)));
            let advice = "to change that, pair each in the mirror settings, with itself if it is on the centre line";
            let fault = format!("model {:?}: mirroring leaves these joints unpaired: {names}", source.name);
            report.warning(&source.mirror.origin, format!("{fault}; they keep their own animation; {advice}"));
        }
        let morphs = morph_partners(source, &pairing.partners);
        let partners = pairing.partners.iter().zip(pairing.links).map(|(partner, link)| partner.zip(link)).collect();
        Reflection { plane: pairing.plane, partners, morphs }
    }

    /// The joint whose animation this one takes.
    pub fn partner(&self, joint: usize) -> usize {
        self.partners[joint].map_or(joint, |(partner, _)| partner)
    }

    pub fn apply(&self, rig: &Rig, pose: &Pose) -> Pose {
        let top = Link { turn: self.plane.half_turn(), scale: -1.0 };
        let mut joints = pose.joints.clone();
        for &joint in &rig.order {
            let Some((partner, link)) = self.partners[joint] else { continue };
            let (above, shift) = match (rig.parents[joint].map(|it| self.partners[it]), rig.parents[partner]) {
                (None, None) => (top, self.plane.shift()),
                (Some(Some((expected, above))), Some(parent)) if expected == parent => (above, DVec3::ZERO),
                // The two sides hang differently, so it takes model space.
                _ => {
                    let mut theirs = rig.world_of(&pose.joints, Some(partner));
                    theirs = top.matrix(self.plane.shift()) * theirs * link.matrix(DVec3::ZERO);
                    let local = Local::decompose(rig.world_of(&joints, rig.parents[joint]).inverse() * theirs);
                    let rest = rig.rest.joints[joint].scale;
                    joints[joint] = local.map_or(joints[joint], |it| resigned(resigned(it, it.scale), rest));
                    continue;
                }
            };
            let theirs = resigned(pose.joints[partner], rig.rest.joints[partner].scale);
            let local = Local {
                translation: above.offset(theirs.translation) + shift,
                rotation: above.turn.conjugate() * theirs.rotation * link.turn,
                scale: along_axes(theirs.scale, link.turn) * (link.scale / above.scale),
            };
            joints[joint] = resigned(local, rig.rest.joints[joint].scale);
        }
        Pose { joints, morphs: self.morphs.iter().map(|partner| pose.morphs[*partner]).collect() }
    }
}

/// A scale as it acts along turned axes. That is exact unless the turn mixes axes that are scaled differently, which
/// would take a shear.
fn along_axes(scale: DVec3, turn: DQuat) -> DVec3 {
    if scale == DVec3::splat(scale.x) {
        return scale;
    }
    let axes = DMat3::from_quat(turn);
    [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| (axis * axis).dot(scale)).into()
}

/// Morph targets pair by name within a mesh, or within two meshes that swap.
fn morph_partners(source: &ModelSource, joints: &[Option<usize>]) -> Vec<usize> {
    let names: Vec<_> = source.morphs.iter().map(|morph| morph.name.as_str()).collect();
    let other_owner = |morph: usize| joints[source.morphs[morph].joint].unwrap_or(source.morphs[morph].joint);
    let mut partners = vec![None; names.len()];
    for loosely in [false, true] {
        sides::pair(&names, |morph| source.morphs[morph].joint.min(other_owner(morph)), loosely, &mut partners);
    }
    let mut alike = BTreeMap::<_, Vec<usize>>::new();
    for morph in (0..names.len()).filter(|morph| partners[*morph].is_none()) {
        alike.entry((source.morphs[morph].joint, names[morph])).or_default().push(morph);
    }
    for (&(_, name), own) in &alike {
        let others = alike.get(&(other_owner(own[0]), name)).into_iter().flatten();
        for (morph, other) in own.iter().zip(others) {
            partners[*morph] = Some(*other);
        }
    }
    partners.iter().enumerate().map(|(morph, partner)| partner.unwrap_or(morph)).collect()
}
