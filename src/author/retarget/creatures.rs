//! Lays out the retargeting between two skeletons of which only the matches by name and by pair are known.

use super::{
    layout::{Align, JointLayout, JointMatch, Layout},
    matches::Matches,
    same_rig,
};
use crate::author::{
    MatchedBy,
    anatomy::{figure::Figure, global::swing},
    math::axis_angle,
};
use glam::{DQuat, DVec3};
use std::{
    cmp::Reverse,
    f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2},
    iter::successors,
};

/// The matched joints of the model that borrows, as they hang together in its body.
struct Tree<'a> {
    own: &'a Figure,
    other: &'a Figure,
    matches: &'a Matches,
    above: Vec<Option<usize>>,
    below: Vec<Vec<usize>>,
}

/// `None` if no joint has a match.
pub(super) fn lay_out(own: &Figure, other: &mut Figure, matches: &Matches) -> Option<Layout> {
    let mut tree = Tree::new(own, other, matches, &[]);
    let body_root = tree.body_root()?;
    let centre = tree.match_of(body_root);
    let mut joint_layouts = vec![JointLayout::default(); own.len()];
    for (joint, source, _) in matches.iter() {
        // Such as a paw that is an IK target here, and the end of a leg there.
        let is_top = matches.above_own(own, joint).is_none_or(|above| own.is_under(body_root, above));
        let is_loose = !own.is_under(joint, body_root) && !own.is_under(body_root, joint) && is_top;
        if is_loose && other.is_under(source, centre.other) {
            joint_layouts[joint].anchor =
                matches.above_other(other, source).filter(|above| !own.is_under(*above, joint));
        }
    }
    tree = Tree::new(own, other, matches, &joint_layouts);
    let body = tree.under(body_root);
    let is_foot = |joint: &usize| own.position(*joint).y.abs() < 0.25 * own.position(body_root).y;
    let feet: Vec<usize> = body.iter().copied().filter(is_foot).collect();
    let legs = tree.legs(body_root, &feet);

    let have_same_axes = same_rig::has_same_axes(own, other, matches);
    let copies_stance = have_same_axes && !other.has_bind_pose;
    let lean = if copies_stance { DQuat::IDENTITY } else { tree.lean(&legs) };
    tree.align(&body, &feet, lean, &mut joint_layouts);
    let layout = Layout {
        matches: matches.clone(),
        joint_layouts,
        body_root,
        centre: [centre; 2],
        feet: feet.iter().map(|foot| tree.match_of(*foot)).collect(),
        floor_contacts: None,
        scale: tree.scale(&body, &legs, copies_stance),
        yaw: tree.yaw(&body, have_same_axes, copies_stance),
    };
    if copies_stance {
        layout.copy_stance(own, other, matches);
    }
    Some(layout)
}

impl<'a> Tree<'a> {
    fn new(own: &'a Figure, other: &'a Figure, matches: &'a Matches, joint_layouts: &[JointLayout]) -> Tree<'a> {
        let mut tree = Tree { own, other, matches, above: vec![None; own.len()], below: vec![Vec::new(); own.len()] };
        for (joint, ..) in matches.iter() {
            tree.above[joint] = joint_layouts.get(joint).and_then(|part| part.anchor).or(matches.above_own(own, joint));
            if let Some(above) = tree.above[joint] {
                tree.below[above].push(joint);
            }
        }
        tree
    }

    /// A matched joint, with its match.
    fn match_of(&self, own: usize) -> JointMatch {
        JointMatch { own, other: self.matches.other(own).expect("the tree holds only matched joints") }
    }

    /// A joint and all that hangs from it, each after the one above it.
    fn under(&self, top: usize) -> Vec<usize> {
        let mut joints = vec![top];
        let mut next = 0;
        while let Some(&joint) = joints.get(next) {
            joints.extend(self.below[joint].iter().filter(|below| **below != top));
            next += 1;
        }
        joints
    }

    /// The top of the body: the first joint of the trunk that isn't a root on the ground.
    fn body_root(&self) -> Option<usize> {
        let own = self.own;
        let size = |joint: &usize| (own.rig.descendants[*joint], Reverse(*joint));
        let mut body_root = self.matches.iter().map(|(joint, ..)| joint).max_by_key(size)?;
        while let Some(next) = self.below[body_root].iter().copied().max_by_key(size) {
            let is_root = own.position(body_root).y.abs() <= 0.05 * own.size;
            let is_hips = self.below[next].len() > 1 || self.other.joints[self.match_of(next).other].translates();
            let is_root_too = own.span(body_root, next).length() <= 0.01 * own.size;
            if !is_root
                || !(is_hips || is_root_too)
                || 2 * own.rig.descendants[next] + 1 < own.rig.descendants[body_root]
            {
                break;
            }
            body_root = next;
        }
        Some(body_root)
    }

    /// The lengths of the bone that ends at a joint, here and in the other model.
    fn bone(&self, joint: usize) -> [f64; 2] {
        let Some(above) = self.above[joint] else { return [0.0; 2] };
        let source = self.other.span(self.match_of(above).other, self.match_of(joint).other);
        [self.own.span(above, joint).length(), source.length()]
    }

    /// For each leg, the joints at which its bones end, from the ankle up.
    fn legs(&self, body_root: usize, feet: &[usize]) -> Vec<Vec<usize>> {
        let is_in_leg =
            |joint: &usize| self.above[*joint].is_some_and(|it| it != body_root && self.below[it].len() == 1);
        let ankles = feet.iter().filter(|foot| self.above[**foot].is_some_and(|above| !feet.contains(&above)));
        let leg = |ankle: &usize| successors(Some(*ankle), |joint| self.above[*joint]).take_while(is_in_leg).collect();
        ankles.map(leg).filter(|leg: &Vec<usize>| !leg.is_empty()).collect()
    }

    /// The tilt of the back that brings all feet level, once the legs are bent as the other's are. A wolf's crouched hind
    /// legs grow longer than its forelegs when they are straightened like a fox's.
    fn lean(&self, legs: &[Vec<usize>]) -> DQuat {
        // Where each leg stands, with how far its foot then rises in place of a height.
        let stand = |leg: &Vec<usize>| {
            let rise = |joint: &usize| {
                let above = self.above[*joint]?;
                let ours = self.own.span(above, *joint);
                let theirs = self.other.span(self.match_of(above).other, self.match_of(*joint).other);
                Some(theirs.try_normalize()?.y * ours.length() - ours.y)
            };
            self.own.position(leg[leg.len() - 1]).with_y(leg.iter().filter_map(rise).sum())
        };
        let stands: Vec<DVec3> = legs.iter().map(stand).collect();
        if stands.len() < 3 {
            return DQuat::IDENTITY;
        }
        // The slope of the line that fits them best, in the direction in which they rise most.
        let mean = stands.iter().sum::<DVec3>() / stands.len() as f64;
        let offsets = || stands.iter().map(|stand| *stand - mean);
        let uphill = offsets().map(|offset| offset.with_y(0.0) * offset.y).sum::<DVec3>().normalize_or_zero();
        let run: f64 = offsets().map(|offset| offset.dot(uphill) * offset.dot(uphill)).sum();
        let slope = offsets().map(|offset| offset.dot(uphill) * offset.y).sum::<f64>() / run;
        swing(uphill + DVec3::Y * slope.clamp(-0.4, 0.4), uphill)
    }

    /// Each bone that is the only one from its joint points as its match does. Between two kinds of creature the back
    /// and the paws keep their own lie, since their bones take other lines through bodies that stand alike.
    fn align(&self, body: &[usize], feet: &[usize], lean: DQuat, joint_layouts: &mut [JointLayout]) {
        let mut legs_below = vec![0; self.own.len()];
        for &foot in feet {
            legs_below[foot] = 1;
        }
        for &joint in body[1..].iter().rev() {
            if let Some(above) = self.above[joint].filter(|above| !feet.contains(above)) {
                legs_below[above] += legs_below[joint];
            }
        }
        let is_paired = |joint: usize| self.matches.by(joint) == Some(MatchedBy::Pair);
        let lean =
            if body.iter().any(|joint| is_paired(*joint) && legs_below[*joint] > 1) { lean } else { DQuat::IDENTITY };
        joint_layouts[body[0]].align = Align::Lean(lean);
        for &joint in &body[1..] {
            joint_layouts[joint].is_rigid = is_paired(joint);
            joint_layouts[joint].align = match self.below[joint][..] {
                _ if is_paired(joint) && legs_below[joint] > 1 => Align::Lean(lean),
                [] if feet.contains(&joint) => Align::Keep,
                [tip] => Align::Bone { tip: self.match_of(tip) },
                _ => Align::Inherit,
            };
        }
    }

    /// The ratio of the legs' lengths; for a body without legs, of the heights at which the two stand, or of their bones.
    fn scale(&self, body: &[usize], legs: &[Vec<usize>], is_posed: bool) -> f64 {
        let total = |joints: &mut dyn Iterator<Item = usize>| {
            joints.map(|joint| self.bone(joint)).fold([0.0; 2], |sum, bone| [sum[0] + bone[0], sum[1] + bone[1]])
        };
        let body_root = self.match_of(body[0]);
        let legs = total(&mut legs.iter().flatten().copied());
        let bones = total(&mut body[1..].iter().copied());
        let heights = [self.own.position(body_root.own).y, self.other.position(body_root.other).y];
        let stand_off_ground =
            heights[0] > 0.1 * bones[0].min(self.own.size) && heights[1] > 0.1 * bones[1].min(self.other.size);
        let have_same_bones = (bones[0] - bones[1]).abs() <= 1e-4 * bones[0];
        let by_heights = (stand_off_ground && !(is_posed && have_same_bones) && bones[0] > 0.0).then_some(heights);
        let ratios = [legs].into_iter().chain(by_heights).chain([bones]).map(|[ours, theirs]| ours / theirs);
        ratios.into_iter().find(|ratio| ratio.is_normal()).unwrap_or(1.0)
    }

    /// The turn about Y from the other's facing to this one's, from the best evidence that there is.
    fn yaw(&self, body: &[usize], have_same_axes: bool, is_posed: bool) -> f64 {
        let JointMatch { own: ours, other: theirs } = self.match_of(body[0]);
        let hips = self.own.stance[ours].rotation * self.other.stance[theirs].rotation.conjugate();
        let hips_agree = |yaw: &f64| (axis_angle(DVec3::Y, *yaw).conjugate() * hips * DVec3::Z).z > FRAC_1_SQRT_2;
        // No stance changes the bones that leave a fork. Any other may only be held another way, unless the hips turn too.
        let by_forks = self.yaw_of_bones(body, |above| above == ours || self.below[above].len() > 1);
        let by_all = self.yaw_of_bones(body, |_| true).filter(|yaw| !have_same_axes || hips_agree(yaw));
        let armature = self.own.parent_in(&self.own.stance, ours).rotation
            * self.other.parent_in(&self.other.stance, theirs).rotation.conjugate();
        let ahead = armature * DVec3::Z;
        let by_armature = ((armature * DVec3::Y).y > 0.999).then(|| libm::atan2(ahead.x, ahead.z)).filter(hips_agree);
        by_forks.or(by_all).filter(|_| !is_posed).or(by_armature).unwrap_or(0.0)
    }

    /// The quarter turn that best lays the other's bones on this one's, seen from above, going by those that start at a
    /// joint that `counts`. It is `None` if they are all upright.
    fn yaw_of_bones(&self, body: &[usize], counts: impl Fn(usize) -> bool) -> Option<f64> {
        let mut cos = 0.0;
        let mut sin = 0.0;
        for &joint in &body[1..] {
            let Some(above) = self.above[joint].filter(|above| counts(*above)) else { continue };
            let ours = self.own.span(above, joint).normalize_or_zero();
            let theirs = self.other.span(self.match_of(above).other, self.match_of(joint).other).normalize_or_zero();
            cos += ours.x * theirs.x + ours.z * theirs.z;
            sin += theirs.cross(ours).y;
        }
        (libm::hypot(cos, sin) > 0.1).then(|| (libm::atan2(sin, cos) / FRAC_PI_2).round() * FRAC_PI_2)
    }
}
