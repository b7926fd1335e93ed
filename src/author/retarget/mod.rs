//! Fits another model's takes to this one, so that they look as they do on their own model.
//!
//! ```text
//! figure ─→ matches ─→ same_rig ────────────────────────────→ the keys as they are
//!                  └─→ people or creatures → layout → plan → resample → new keys
//! ```
//!
//! A [`Figure`] is a skeleton in its stance. [`matches`] pairs two figures' joints by name. If they are one rig, that is
//! all. Otherwise [`people`] matches two humanoids by their parts, which [`humanoid`] finds, or [`creatures`] makes do
//! with the names. Either gives a [`layout`], from which [`plan`] works out what moves each joint.

mod bind;
mod creatures;
mod curves;
mod figure;
pub(super) mod findings;
mod floor;
mod frame;
mod humanoid;
mod layout;
mod matches;
mod people;
mod plan;
mod resample;
mod same_rig;
mod stand;
mod words;

pub(super) use {
    figure::Figure,
    humanoid::{Humanoid, Limbs},
    stand::facing,
};

use super::{
    Channel, LenderMesh, Loan, Mapping, MappingMethod, Match, MatchedBy, ModelSource, Retarget, Take,
    bake::common,
    check::{
        events::either,
        takes::{Bound, Property},
    },
    report::{label, listed},
};
use crate::{Problem, Severity};
use curves::Curves;
use findings::file_of;
use matches::Matches;
use people::People;
use plan::Plan;
use std::sync::Arc;

/// Carries any of one model's takes over to another. The error is why none can be.
pub(crate) struct Retargeter(Result<Pairing, Vec<Problem>>);

/// Two models, matched.
struct Pairing {
    own: Figure,
    other: Figure,
    /// The matches by pair and by name.
    named: Matches,
    /// For each of the other model's morph targets, those that follow it.
    morphs: Vec<Vec<usize>>,
    /// `None` if retargeting is off, or no joint matches.
    plan: Option<Plan>,
    method: MappingMethod,
    /// What becomes of each of the other model's joints.
    fates: Vec<Fate>,
    /// Whether each of its morph targets may be left out without a warning.
    ignored_morphs: Vec<bool>,
    mapping: Arc<Mapping>,
    lender_mesh: Option<Arc<LenderMesh>>,
    /// Why the joints match too poorly to use, if they do.
    too_poor: Option<Problem>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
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

impl Retargeter {
    /// Also returns what is wrong with the settings.
    pub(super) fn new(own: &ModelSource, other: &ModelSource, settings: &Retarget) -> (Retargeter, Vec<Problem>) {
        let unsound = |model: &ModelSource, problems: Vec<Problem>| {
            let fault = format!(
                "takes can't be borrowed from {}, as the skeleton of {} is unsound",
                file_of(other),
                file_of(model)
            );
            problems.iter().take(1).map(|it| Problem::error(&it.origin, format!("{fault}: {}", it.message))).collect()
        };
        // What a model has borrowed already must not change what it makes of the next file.
        let ours = Figure::new(own, curves::of_own_takes(own)).map_err(|problems| unsound(own, problems));
        let theirs = Figure::new(other, curves::of_takes(other)).map_err(|problems| unsound(other, problems));
        match ours.and_then(|ours| Ok([ours, theirs?])) {
            Ok(figures) => {
                let mut problems = Vec::new();
                let pairing = Pairing::new([own, other], figures, settings, &mut problems);
                (Retargeter(Ok(pairing)), problems)
            }
            Err(faults) => (Retargeter(Err(faults)), Vec::new()),
        }
    }

    /// One of `other`'s takes, for `own`. They must be the models that this was made for.
    pub(super) fn take(&self, own: &ModelSource, other: &ModelSource, take: &Take) -> Take {
        let mut borrowed = Take {
            // The channels that are left out may be the longest.
            length: Some(take.seconds()),
            fps: take.fps,
            listed: take.listed,
            origin: either(&take.origin, &other.origin).clone(),
            ..Take::new(&take.name)
        };
        borrowed.loan = Some(match &self.0 {
            Ok(pairing) => pairing.lend([own, other], take, &mut borrowed),
            Err(faults) => Loan { faults: faults.clone(), ..Loan::default() },
        });
        borrowed
    }
}

impl Pairing {
    fn new(
        models: [&ModelSource; 2],
        figures: [Figure; 2],
        settings: &Retarget,
        problems: &mut Vec<Problem>,
    ) -> Pairing {
        let [own_model, other_model] = models;
        let [mut own, mut other] = figures;
        let mut named = Matches::none(&own, &other);
        problems.extend(named.add_pairs(&settings.pairs, own_model, other_model));
        named.add_same_names(&own, &other);
        if settings.enabled {
            named.add_like_names(&own, &other);
        } else if own_model.conversion != other_model.conversion {
            let fault = format!("its units or axes differ from those of model {:?}", own_model.name);
            problems.push(Problem::warning(
                &other_model.origin,
                format!("{fault}, so its takes may not fit that skeleton"),
            ));
        }
        let morphs = matches::morphs(own_model, other_model, &named);
        // Sockets and the nodes of meshes stay where this model has them, unless the takes say otherwise.
        let named = named.filtered(|joint, source, by| {
            by == MatchedBy::Pair || own.joints[joint].is_bone || other.joints[source].is_keyed
        });

        let (method, plan) = match settings.enabled {
            true => choose(models, &mut own, &mut other, &named),
            false => (MappingMethod::Copied, None),
        };
        let ignores = |name: &String| settings.ignore_all || settings.ignore.contains(name);
        let followed = followed(&own, &named, plan.as_ref(), method);
        let fates = fates(&other, &followed, method, &ignores);
        let mapping = Mapping {
            from: other_model.name.clone(),
            origin: other_model.origin.clone(),
            method,
            scale: plan.as_ref().filter(|_| method != MappingMethod::SameRig).map_or(1.0, |plan| plan.layout.scale),
            turn: plan.as_ref().filter(|_| method != MappingMethod::SameRig).map_or(0.0, |plan| plan.layout.yaw),
            joints: Vec::new(),
            morphs: Vec::new(),
            unmatched: Vec::new(),
            joints_left_out: Vec::new(),
            morphs_left_out: Vec::new(),
        };
        let mapping = Arc::new(describe(mapping, models, [&own, &other], &followed, &fates, &morphs));
        let ignored_morphs = other_model.morphs.iter().map(|morph| ignores(&morph.name)).collect();
        let is_same_rig = match method {
            MappingMethod::Copied => same_rig::is_same(&own, &other, &named),
            method => method == MappingMethod::SameRig,
        };
        let pairs = named.iter().map(|(joint, source, _)| (joint, source));
        let lender_mesh = is_same_rig.then(|| common::lender_mesh(other_model, &other.rig, own.len(), pairs));
        let lender_mesh = lender_mesh.flatten().map(Arc::new);
        let mut pairing = Pairing {
            own,
            other,
            named,
            morphs,
            plan,
            method,
            fates,
            ignored_morphs,
            mapping,
            lender_mesh,
            too_poor: None,
        };
        // A pair that is wrong is cause enough.
        if settings.enabled && problems.iter().all(|problem| problem.severity != Severity::Error) {
            pairing.too_poor = pairing.judge(models, settings);
        }
        pairing
    }

    /// Two models match too poorly if most of what moves in one is left out, and most of the other follows nothing.
    fn judge(&self, [own_model, other_model]: [&ModelSource; 2], settings: &Retarget) -> Option<Problem> {
        let moving = |fate: Fate| {
            self.other
                .rig
                .order
                .iter()
                .copied()
                .filter(move |it| self.fates[*it] == fate && self.other.joints[*it].moves())
        };
        // To accept whatever is left out is not to accept that nearly all is.
        let lacked: Vec<usize> = moving(if settings.ignore_all { Fate::Ignored } else { Fate::Lacked }).collect();
        let followed = moving(Fate::Followed).count();
        let is_poor = lacked.len() >= 4
            && lacked.len() > followed
            && self.mapping.unmatched.len() > self.mapping.joints.len()
            && self.method != MappingMethod::Humanoid;
        is_poor.then(|| {
            let names = listed(lacked.iter().map(|joint| label(&self.other.joints[*joint].name, *joint)));
            let fault =
                format!("the joints of {} match those of {} too poorly", file_of(other_model), file_of(own_model));
            let advice = findings::advise_pairs(&self.own, &self.other, &self.named, &lacked);
            Problem::error(
                &own_model.origin,
                format!("{fault}: {followed} that move have a match, and {names} have none; {advice}"),
            )
        })
    }

    /// Fills in `borrowed`'s channels, and says what was found on the way.
    fn lend(&self, [own_model, other_model]: [&ModelSource; 2], take: &Take, borrowed: &mut Take) -> Loan {
        let (channels, problems) = curves::of_take(other_model, take);
        let mut loan =
            Loan { mapping: Some(self.mapping.clone()), lender_mesh: self.lender_mesh.clone(), ..Loan::default() };
        loan.faults.extend(problems.into_iter().filter(|problem| problem.severity == Severity::Error));
        let (weights, joints): (Vec<Bound>, Vec<Bound>) =
            channels.iter().partition(|it| it.channel.property() == Property::Weight);

        let drives_joints =
            joints.iter().any(|bound| matches!(self.fates[bound.target], Fate::Followed | Fate::Carried));
        // A take with no channels at all is the pose that its file rests in.
        if drives_joints || channels.is_empty() {
            match self.joint_channels(take, &joints) {
                Ok(channels) => borrowed.channels = channels,
                Err(why) => loan.faults.push(Problem::error(&borrowed.origin, format!("take {:?}: {why}", take.name))),
            }
        }
        for bound in &weights {
            let followers = &self.morphs[bound.target];
            borrowed
                .channels
                .extend(followers.iter().map(|morph| Channel { target: (*morph).into(), ..bound.channel.clone() }));
            if followers.is_empty() && !self.ignored_morphs[bound.target] && moves_morph(other_model, bound) {
                loan.lacked[1].insert(label(&other_model.morphs[bound.target].name, bound.target));
            }
        }
        let lacked =
            joints.iter().filter(|bound| self.fates[bound.target] == Fate::Lacked && self.other.leaves_rest(bound));
        let mut lacked: Vec<usize> = lacked.map(|bound| bound.target).collect();
        lacked.dedup();
        loan.lacked[0] = lacked.iter().map(|joint| label(&self.other.joints[*joint].name, *joint)).collect();

        let drives_morphs = weights.iter().any(|bound| !self.morphs[bound.target].is_empty());
        if let Some(too_poor) = self.too_poor.as_ref().filter(|_| !joints.is_empty()) {
            loan.faults.push(too_poor.clone());
        } else if !drives_joints && !drives_morphs && !channels.is_empty() {
            let moves_body = |(joint, fate): (&figure::Traits, &Fate)| joint.is_keyed && *fate == Fate::Followed;
            loan.is_aside = loan.lacked.iter().all(|lacked| lacked.is_empty())
                && self.other.joints.iter().zip(&self.fates).any(moves_body);
            let mut fault = format!(
                "take {:?} of {} drives no joint or morph target of {}",
                take.name,
                file_of(other_model),
                file_of(own_model)
            );
            if !lacked.is_empty() {
                fault += &format!("; {}", findings::advise_pairs(&self.own, &self.other, &self.named, &lacked));
            }
            loan.faults.push(Problem::error(&own_model.origin, fault));
        }
        loan
    }

    fn joint_channels(&self, take: &Take, channels: &[Bound]) -> Result<Vec<Channel>, String> {
        let Pairing { own, other, named, .. } = self;
        let moves_unmatched = |bound: &Bound| self.fates[bound.target] == Fate::Carried && other.leaves_rest(bound);
        match &self.plan {
            None => Ok(same_rig::copy(channels, named)),
            Some(_) if self.method == MappingMethod::SameRig && !channels.iter().any(moves_unmatched) => {
                Ok([same_rig::copy(channels, named), same_rig::unkeyed_pose(own, other, named, take, channels)]
                    .concat())
            }
            Some(plan) => {
                let needed = channels.iter().filter(|bound| {
                    self.method == MappingMethod::SameRig
                        || matches!(self.fates[bound.target], Fate::Followed | Fate::Carried)
                });
                let curves = Curves::new(&other.rig.rest.joints, needed.copied());
                resample::channels(plan, own, other, &curves, curves::first_time(take))
            }
        }
    }
}

/// How the two models are related, and the plan for takes whose keys can't be kept.
fn choose(
    models: [&ModelSource; 2],
    own: &mut Figure,
    other: &mut Figure,
    named: &Matches,
) -> (MappingMethod, Option<Plan>) {
    let people = People::find(own, other, named);
    let is_same_rig =
        people.as_ref().is_none_or(|people| people.are_named_alike(named) && !people.face_apart(own, other))
            && named.iter().next().is_some()
            && same_rig::is_same(own, other, named);
    let (method, layout) = match people {
        Some(people) => (MappingMethod::Humanoid, Some(people.lay_out(models, own, other, named))),
        None => (MappingMethod::Creature, creatures::lay_out(own, other, named)),
    };
    let plan = layout.map(|layout| Plan::new(own, other, layout));
    (if is_same_rig { MappingMethod::SameRig } else { method }, plan)
}

/// Each own joint that follows one of the other model's, with that joint and the reason.
fn followed(
    own: &Figure,
    named: &Matches,
    plan: Option<&Plan>,
    method: MappingMethod,
) -> Vec<(usize, usize, MatchedBy)> {
    let Some(Plan { layout, .. }) = plan.filter(|_| method != MappingMethod::SameRig) else {
        return named.iter().collect();
    };
    let follows = |joint: usize| match (layout.matches.other(joint), layout.parts[joint].between) {
        (Some(source), _) => Some((joint, source, layout.matches.by(joint)?)),
        (None, Some(between)) => {
            Some((joint, if between.fraction < 0.5 { between.from } else { between.to }, MatchedBy::Role))
        }
        (None, None) => None,
    };
    (0..own.len()).filter_map(follows).collect()
}

fn fates(
    other: &Figure,
    followed: &[(usize, usize, MatchedBy)],
    method: MappingMethod,
    ignores: &dyn Fn(&String) -> bool,
) -> Vec<Fate> {
    let mut is_followed = vec![false; other.len()];
    for (_, source, _) in followed {
        is_followed[*source] = true;
    }
    let mut is_above = is_followed.clone();
    other.rig.spread_up(&mut is_above);
    // Without a skin to tell bones by, whatever is outside the skeleton that matches is taken for scenery.
    let top = followed.iter().map(|(_, source, _)| *source).max_by_key(|source| other.rig.descendants[*source]);
    let skeleton = top.filter(|top| !other.is_bound && other.rig.descendants[*top] > 1);
    let mut is_ignored = vec![false; other.len()];
    let mut fates = vec![Fate::Lacked; other.len()];
    for &joint in &other.rig.order {
        is_ignored[joint] =
            ignores(&other.joints[joint].name) || other.rig.parents[joint].is_some_and(|it| is_ignored[it]);
        fates[joint] = if is_followed[joint] {
            Fate::Followed
        } else if is_above[joint] && method != MappingMethod::Copied {
            Fate::Carried
        } else if !other.is_limb_or_trunk(joint)
            || skeleton.is_some_and(|top| !other.is_under(joint, top) && !is_above[joint])
        {
            Fate::Helper
        } else if is_ignored[joint] {
            Fate::Ignored
        } else {
            Fate::Lacked
        };
    }
    fates
}

fn moves_morph(model: &ModelSource, bound: &Bound) -> bool {
    let rest = f64::from(model.morphs[bound.target].weight);
    let stride = bound.channel.stride();
    (0..bound.channel.times.len()).any(|key| bound.channel.value(key * stride + stride / 2).x != rest)
}

/// Fills in a mapping's lists.
fn describe(
    mut mapping: Mapping,
    [own_model, other_model]: [&ModelSource; 2],
    [own, other]: [&Figure; 2],
    followed: &[(usize, usize, MatchedBy)],
    fates: &[Fate],
    morphs: &[Vec<usize>],
) -> Mapping {
    let mut follows = vec![false; own.len()];
    for &(joint, source, by) in followed {
        follows[joint] = true;
        mapping.joints.push(Match {
            own: own.joints[joint].name.clone(),
            other: other.joints[source].name.clone(),
            by,
        });
    }
    let unmatched = (0..own.len()).filter(|joint| own.is_limb_or_trunk(*joint) && !follows[*joint]);
    mapping.unmatched = unmatched.map(|joint| own.joints[joint].name.clone()).collect();
    let left_out = other
        .joints
        .iter()
        .zip(fates)
        .filter(|(joint, fate)| joint.moves() && !matches!(fate, Fate::Followed | Fate::Carried));
    mapping.joints_left_out = left_out.map(|(joint, _)| joint.name.clone()).collect();

    let mut is_animated = vec![false; other_model.morphs.len()];
    if morphs.iter().any(Vec::is_empty) {
        for bound in curves::of_takes(other_model).flatten().filter(|it| it.channel.property() == Property::Weight) {
            is_animated[bound.target] |= moves_morph(other_model, &bound);
        }
    }
    for ((source, followers), is_animated) in other_model.morphs.iter().zip(morphs).zip(is_animated) {
        let matched = |morph: &usize| Match {
            own: own_model.morphs[*morph].name.clone(),
            other: source.name.clone(),
            by: MatchedBy::Name,
        };
        mapping.morphs.extend(followers.iter().map(matched));
        mapping.morphs_left_out.extend((followers.is_empty() && is_animated).then(|| source.name.clone()));
    }
    mapping
}
