//! Lays out the retargeting of one humanoid onto another.

use super::{
    floor::Bulk,
    layout::{Align, Between, Couple, Layout, Part},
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
pub(super) struct People {
    own: Humanoid,
    other: Humanoid,
}

impl People {
    /// `named` holds the matches by pair and by name. Pairs correct the limbs that are found, and limbs that are found in
    /// only one model are looked for among their matches in the other.
    pub fn find(own: &Figure, other: &Figure, named: &Matches) -> Option<People> {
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
        Some(People { own: Humanoid::with(own, ours)?, other: Humanoid::with(other, theirs)? })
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
        let are_kin = self.are_named_alike(named) && same_rig::has_same_axes(own, other, named);
        let borrows_stance = are_kin && !neutral_pose::is_neutral(other, &self.other);
        neutral_pose::make_neutral(models[0], own, &self.own);
        if !borrows_stance {
            neutral_pose::make_neutral(models[1], other, &self.other);
        }
        let mut yaw = neutral_pose::facing(own, &self.own) - neutral_pose::facing(other, &self.other);
        let armatures =
            [own.parent_in(&own.stance, self.own.carrier), other.parent_in(&other.stance, self.other.carrier)];
        if borrows_stance && degrees_apart(armatures[0].turn, armatures[1].turn) < 1.0 {
            // Its first frame may face any way.
            yaw = 0.0;
        }
        let thighs = self.own.limbs.thighs().into_iter().zip(self.other.limbs.thighs());
        let thighs: Vec<_> = thighs.map(|(own, other)| Couple { own, other }).collect();
        let mut layout = Layout {
            matches: named.filtered(|_, _, by| by == MatchedBy::Pair),
            parts: vec![Part::default(); own.len()],
            carrier: self.own.carrier,
            centre: [thighs[LEFT], thighs[RIGHT]],
            feet: Vec::new(),
            bulks: None,
            scale: self.own.limbs.leg_length(own) / self.other.limbs.leg_length(other),
            yaw: wrapped(yaw),
        };
        self.trunk(own, other, &mut layout);
        for side in [LEFT, RIGHT] {
            self.leg(side, &mut layout);
            self.arm(side, &mut layout);
        }
        for (joint, above) in self.own.anatomy() {
            layout.parts[joint].is_rigid = !are_kin;
            if !own.is_under(joint, above) && !own.is_under(above, joint) {
                layout.parts[joint].anchor = Some(above);
            }
        }
        self.add_the_rest(own, other, named, &mut layout);
        if borrows_stance {
            layout.lend_stance(own, other, named);
        }
        layout.bulks = Some([Bulk::new(models[0], own, &self.own), Bulk::new(models[1], other, &self.other)]);
        layout
    }

    fn trunk(&self, own: &Figure, other: &Figure, layout: &mut Layout) {
        let People { own: ours, other: theirs } = self;
        let roots = own.rig.parents[ours.carrier].zip(other.rig.parents[theirs.carrier]);
        if let Some((root, source)) = roots
            && other.rig.chain(Some(source)).any(|above| other.joints[above].moves())
        {
            couple(layout, root, source, Align::Keep);
        }
        couple(layout, ours.hips, theirs.hips, Align::Keep);
        layout.parts[ours.hips].is_rigid = true;
        if ours.carrier != ours.hips {
            let hips = layout.matches.other(ours.hips).unwrap_or(theirs.hips);
            layout.parts[ours.carrier].between = Some(Between { from: hips, to: hips, fraction: 0.0 });
        }
        if let Some((head, source)) = ours.head.zip(theirs.head) {
            couple(layout, head, source, Align::Keep);
        }
        let spine: Vec<usize> = [theirs.hips].iter().chain(&theirs.spine).copied().collect();
        spread(layout, &ours.spine, ours.spine.len(), &spine);
        let neck: Vec<usize> = [theirs.chest()].iter().chain(&theirs.neck).copied().chain(theirs.head).collect();
        spread(layout, &ours.neck, ours.neck.len() + usize::from(ours.head.is_some()), &neck);
    }

    fn leg(&self, side: usize, layout: &mut Layout) {
        let [ours, theirs] = [&self.own, &self.other].map(|body| body.limbs.legs[side].joints());
        chain(layout, &ours, &theirs);
        let toes = self.own.toes[side].zip(self.other.toes[side]);
        for (own, other) in [(ours[2], theirs[2])].into_iter().chain(toes) {
            couple(layout, own, other, Align::Keep);
            layout.feet.push(Couple { own, other });
        }
    }

    fn arm(&self, side: usize, layout: &mut Layout) {
        if let Some((clavicle, source)) = self.own.clavicles[side].zip(self.other.clavicles[side]) {
            couple(layout, clavicle, source, Align::Keep);
        }
        let [ours, theirs] = [&self.own, &self.other].map(|body| body.limbs.arms[side].joints());
        chain(layout, &ours, &theirs);
        let fingers = self.own.fingers[side].iter().zip(&self.other.fingers[side]);
        let mut knuckles = Vec::new();
        for (finger, (ours, theirs)) in fingers.enumerate() {
            chain(layout, ours, theirs);
            // A thumb of two joints starts further out than one of three, so their bones can't be laid side by side.
            if finger == 0 && ours.len() != theirs.len() {
                for &joint in ours {
                    layout.parts[joint].align = Align::Inherit;
                }
            }
            if let Some((&own, &other)) = ours.first().zip(theirs.first()).filter(|_| finger > 0) {
                knuckles.push(Couple { own, other });
            }
        }
        if let Some(&tip) = knuckles.get(knuckles.len().saturating_sub(1) / 2) {
            let ends = (knuckles.len() > 1).then(|| [knuckles[0], knuckles[knuckles.len() - 1]]);
            layout.parts[ours[2]].align = Align::Hand { tip, knuckles: ends };
        }
    }

    /// Adds the matches by name that no role has overruled: eyes, tails, twist joints, props.
    fn add_the_rest(&self, own: &Figure, other: &Figure, named: &Matches, layout: &mut Layout) {
        let mut bears_roles = vec![false; own.len()];
        for (joint, _) in self.own.anatomy() {
            bears_roles[joint] = true;
        }
        let has_role = bears_roles.clone();
        own.rig.spread_up(&mut bears_roles);
        for &joint in &own.rig.order {
            let Some(source) = named.other(joint).filter(|_| !has_role[joint]) else { continue };
            let matches = &mut layout.matches;
            let is_in_place = matches.above_own(own, joint) == matches.above_other(other, source);
            let is_above_hips = own.is_under(self.own.hips, joint) || other.is_under(self.other.hips, source);
            if !is_above_hips && (is_in_place || !bears_roles[joint]) {
                matches.add(joint, source, MatchedBy::Name);
                layout.parts[joint].is_rigid = bears_roles[joint];
            }
        }
    }
}

fn couple(layout: &mut Layout, own: usize, other: usize, align: Align) {
    layout.matches.add(own, other, MatchedBy::Anatomy);
    layout.parts[own].align = align;
}

/// Matches two chains joint by joint, as far as the shorter goes.
fn chain(layout: &mut Layout, ours: &[usize], theirs: &[usize]) {
    for (at, (own, other)) in ours.iter().zip(theirs).enumerate() {
        let tip = ours.get(at + 1).zip(theirs.get(at + 1)).map(|(own, other)| Couple { own: *own, other: *other });
        couple(layout, *own, *other, tip.map_or(Align::Inherit, |tip| Align::Bone { tip }));
    }
}

/// Spreads a chain's bend over another number of joints. `theirs` starts with the joint that the chain hangs from, and
/// its last joint is `steps` of our joints from there.
fn spread(layout: &mut Layout, ours: &[usize], steps: usize, theirs: &[usize]) {
    let last = theirs.len() - 1;
    for (at, &joint) in ours.iter().enumerate() {
        let whole = (at + 1) * last / steps;
        let fraction = ((at + 1) * last % steps) as f64 / steps as f64;
        layout.parts[joint].align = Align::Keep;
        if fraction == 0.0 {
            layout.matches.add(joint, theirs[whole], MatchedBy::Anatomy);
        }
        if layout.matches.other(joint).is_none() {
            layout.parts[joint].between =
                Some(Between { from: theirs[whole], to: theirs[last.min(whole + 1)], fraction });
        }
    }
}
