//! Lays out the retargeting of one humanoid onto another.

use super::{
    floor::FloorContacts,
    layout::{Align, Between, JointLayout, JointMatch, Layout},
    matches::Matches,
    same_rig,
};
use crate::author::{
    MatchedBy, ModelSource,
    anatomy::{
        figure::Figure,
        global::degrees_apart,
        humanoid::{Humanoid, Limbs},
        neutral_pose,
        words::{LEFT, RIGHT},
    },
    math::wrapped,
};

/// Two models that are both humanoids.
pub(super) struct HumanoidPair {
    own: Humanoid,
    other: Humanoid,
}

impl HumanoidPair {
    /// `named` holds the matches by pair and by name. Pairs correct the limbs that are found, and limbs that are found in
    /// only one model are looked for among their matches in the other.
    pub fn find(own: &Figure, other: &Figure, named: &Matches) -> Option<HumanoidPair> {
        let through = |limbs: Limbs, find: &dyn Fn(usize, usize) -> Option<usize>| {
            let found = limbs.joints().into_iter().enumerate().map(|(at, joint)| find(at, joint));
            Some(Limbs::from_joints(found.collect::<Option<Vec<_>>>()?.try_into().ok()?))
        };
        let found = |figure| Humanoid::find(figure).map(|body| body.limbs);
        let ours = found(own);
        let theirs = found(other).or_else(|| through(ours?, &|_, joint| named.other(joint)))?;
        let ours = through(theirs, &|at, source| match ours {
            Some(ours) => {
                let paired = named.own(source).filter(|joint| named.by(*joint) == Some(MatchedBy::Pair));
                paired.or(Some(ours.joints()[at]))
            }
            None => named.own(source),
        })?;
        let theirs = through(ours, &|at, joint| match named.by(joint) {
            Some(MatchedBy::Pair) => named.other(joint),
            _ => Some(theirs.joints()[at]),
        })?;
        Some(HumanoidPair { own: Humanoid::with(own, ours)?, other: Humanoid::with(other, theirs)? })
    }

    /// Whether names alone match the two bodies' limbs.
    pub fn are_named_alike(&self, named: &Matches) -> bool {
        let mut limbs = self.own.limbs.joints().into_iter().zip(self.other.limbs.joints());
        limbs.all(|(joint, source)| named.other(joint) == Some(source))
    }

    /// Whether both are known to stand neutrally, and face different ways.
    pub fn face_apart(&self, own: &Figure, other: &Figure) -> bool {
        let apart = neutral_pose::facing(own, &self.own) - neutral_pose::facing(other, &self.other);
        neutral_pose::is_neutral(own, &self.own)
            && neutral_pose::is_neutral(other, &self.other)
            && libm::cos(apart) < 0.9
    }

    /// Stands both figures neutrally, and matches their joints.
    pub fn lay_out(&self, models: [&ModelSource; 2], own: &mut Figure, other: &mut Figure, named: &Matches) -> Layout {
        let share_axes = self.are_named_alike(named) && same_rig::has_same_axes(own, other, named);
        let copies_stance = share_axes && !neutral_pose::is_neutral(other, &self.other);
        neutral_pose::make_neutral(models[0], own, &self.own);
        if !copies_stance {
            neutral_pose::make_neutral(models[1], other, &self.other);
        }
        let mut yaw = neutral_pose::facing(own, &self.own) - neutral_pose::facing(other, &self.other);
        let armatures =
            [own.parent_in(&own.stance, self.own.body_root), other.parent_in(&other.stance, self.other.body_root)];
        if copies_stance && degrees_apart(armatures[0].rotation, armatures[1].rotation) < 1.0 {
            // Its first frame may face any way.
            yaw = 0.0;
        }
        let thighs = self.own.limbs.thighs().into_iter().zip(self.other.limbs.thighs());
        let thighs: Vec<_> = thighs.map(|(own, other)| JointMatch { own, other }).collect();
        let mut layout = Layout {
            matches: named.filtered(|_, _, by| by == MatchedBy::Pair),
            joint_layouts: vec![JointLayout::default(); own.len()],
            body_root: self.own.body_root,
            centre: [thighs[LEFT], thighs[RIGHT]],
            feet: Vec::new(),
            floor_contacts: None,
            scale: self.own.limbs.leg_length(own) / self.other.limbs.leg_length(other),
            yaw: wrapped(yaw),
        };
        self.trunk(own, other, &mut layout);
        for side in [LEFT, RIGHT] {
            self.leg(side, &mut layout);
            self.arm(side, &mut layout);
        }
        for (joint, above) in self.own.anatomy() {
            layout.joint_layouts[joint].is_rigid = !share_axes;
            if !own.is_under(joint, above) && !own.is_under(above, joint) {
                layout.joint_layouts[joint].anchor = Some(above);
            }
        }
        self.add_the_rest(own, other, named, &mut layout);
        if copies_stance {
            layout.copy_stance(own, other, named);
        }
        layout.floor_contacts =
            Some([FloorContacts::new(models[0], own, &self.own), FloorContacts::new(models[1], other, &self.other)]);
        layout
    }

    fn trunk(&self, own: &Figure, other: &Figure, layout: &mut Layout) {
        let HumanoidPair { own: ours, other: theirs } = self;
        let roots = own.rig.parents[ours.body_root].zip(other.rig.parents[theirs.body_root]);
        if let Some((root, source)) = roots
            && other.rig.chain(Some(source)).any(|above| other.joints[above].moves())
        {
            match_joints(layout, root, source, Align::Keep);
        }
        match_joints(layout, ours.hips, theirs.hips, Align::Keep);
        layout.joint_layouts[ours.hips].is_rigid = true;
        if ours.body_root != ours.hips {
            let hips = layout.matches.other(ours.hips).unwrap_or(theirs.hips);
            layout.joint_layouts[ours.body_root].between = Some(Between { from: hips, to: hips, fraction: 0.0 });
        }
        if let Some((head, source)) = ours.head.zip(theirs.head) {
            match_joints(layout, head, source, Align::Keep);
        }
        let spine: Vec<usize> = [theirs.hips].iter().chain(&theirs.spine).copied().collect();
        spread(layout, &ours.spine, ours.spine.len(), &spine);
        let neck: Vec<usize> = [theirs.chest()].iter().chain(&theirs.neck).copied().chain(theirs.head).collect();
        spread(layout, &ours.neck, ours.neck.len() + usize::from(ours.head.is_some()), &neck);
    }

    fn leg(&self, side: usize, layout: &mut Layout) {
        let [ours, theirs] = [&self.own, &self.other].map(|body| body.limbs.legs[side].joints());
        match_chains(layout, &ours, &theirs);
        let toes = self.own.toes[side].zip(self.other.toes[side]);
        for (own, other) in [(ours[2], theirs[2])].into_iter().chain(toes) {
            match_joints(layout, own, other, Align::Keep);
            layout.feet.push(JointMatch { own, other });
        }
    }

    fn arm(&self, side: usize, layout: &mut Layout) {
        if let Some((clavicle, source)) = self.own.clavicles[side].zip(self.other.clavicles[side]) {
            match_joints(layout, clavicle, source, Align::Keep);
        }
        let [ours, theirs] = [&self.own, &self.other].map(|body| body.limbs.arms[side].joints());
        match_chains(layout, &ours, &theirs);
        let fingers = self.own.fingers[side].iter().zip(&self.other.fingers[side]);
        let mut knuckles = Vec::new();
        for (finger, (ours, theirs)) in fingers.enumerate() {
            match_chains(layout, ours, theirs);
            // A thumb of two joints starts further out than one of three, so their bones can't be laid side by side.
            if finger == 0 && ours.len() != theirs.len() {
                for &joint in ours {
                    layout.joint_layouts[joint].align = Align::Inherit;
                }
            }
            if let Some((&own, &other)) = ours.first().zip(theirs.first()).filter(|_| finger > 0) {
                knuckles.push(JointMatch { own, other });
            }
        }
        if let Some(&tip) = knuckles.get(knuckles.len().saturating_sub(1) / 2) {
            let ends = (knuckles.len() > 1).then(|| [knuckles[0], knuckles[knuckles.len() - 1]]);
            layout.joint_layouts[ours[2]].align = Align::Hand { tip, knuckles: ends };
        }
    }

    /// Adds the matches by name that anatomy has not overruled: eyes, tails, twist joints, props.
    fn add_the_rest(&self, own: &Figure, other: &Figure, named: &Matches, layout: &mut Layout) {
        let mut bears_anatomy = vec![false; own.len()];
        for (joint, _) in self.own.anatomy() {
            bears_anatomy[joint] = true;
        }
        let is_anatomy = bears_anatomy.clone();
        own.rig.spread_up(&mut bears_anatomy);
        for &joint in &own.rig.order {
            let Some(source) = named.other(joint).filter(|_| !is_anatomy[joint]) else { continue };
            let matches = &mut layout.matches;
            let is_in_place = matches.above_own(own, joint) == matches.above_other(other, source);
            let is_above_hips = own.is_under(self.own.hips, joint) || other.is_under(self.other.hips, source);
            if !is_above_hips && (is_in_place || !bears_anatomy[joint]) {
                matches.add(joint, source, MatchedBy::Name);
                layout.joint_layouts[joint].is_rigid = bears_anatomy[joint];
            }
        }
    }
}

fn match_joints(layout: &mut Layout, own: usize, other: usize, align: Align) {
    layout.matches.add(own, other, MatchedBy::Anatomy);
    layout.joint_layouts[own].align = align;
}

/// Matches two chains joint by joint, as far as the shorter goes.
fn match_chains(layout: &mut Layout, ours: &[usize], theirs: &[usize]) {
    for (at, (own, other)) in ours.iter().zip(theirs).enumerate() {
        let tip = ours.get(at + 1).zip(theirs.get(at + 1)).map(|(own, other)| JointMatch { own: *own, other: *other });
        match_joints(layout, *own, *other, tip.map_or(Align::Inherit, |tip| Align::Bone { tip }));
    }
}

/// Spreads a chain's bend over another number of joints. `theirs` starts with the joint that the chain hangs from, and
/// its last joint is `steps` of our joints from there.
fn spread(layout: &mut Layout, ours: &[usize], steps: usize, theirs: &[usize]) {
    let last = theirs.len() - 1;
    for (at, &joint) in ours.iter().enumerate() {
        let whole = (at + 1) * last / steps;
        let fraction = ((at + 1) * last % steps) as f64 / steps as f64;
        layout.joint_layouts[joint].align = Align::Keep;
        if fraction == 0.0 {
            layout.matches.add(joint, theirs[whole], MatchedBy::Anatomy);
        }
        if layout.matches.other(joint).is_none() {
            layout.joint_layouts[joint].between =
                Some(Between { from: theirs[whole], to: theirs[last.min(whole + 1)], fraction });
        }
    }
}
