//! Two models, matched: it chooses how their takes are carried over, does so, and says what was lost.

use super::{
    creatures,
    humanoids::HumanoidPair,
    lender_mesh,
    matches::{self, Matches},
    plan::Plan,
    problems::file_of,
    resample, same_rig,
    suggest::suggest_pairs,
    usage::{Usage, usages},
};
use crate::{
    Problem, Severity,
    author::{
        BorrowInfo, Channel, Mapping, MappingMethod, Match, MatchedBy, ModelSource, Retarget, Take,
        anatomy::{
            curves::{self, Curves},
            figure::Figure,
        },
        check::takes::{BoundChannel, Property},
        report::{label, listed},
    },
};
use std::sync::Arc;

/// Fewer bones than this that have no match are a tail or some ears, however small the rig.
const MIN_MISSING_BONES: usize = 4;

/// Wherever there are two models or figures, the one that borrows is first.
pub(super) struct Pairing {
    own: Figure,
    other: Figure,
    /// The matches by pair and by name.
    named: Matches,
    /// For each of the other model's morph targets, those that follow it.
    morphs: Vec<Vec<usize>>,
    method: MappingMethod,
    /// `None` if retargeting is off, or no joint matches.
    plan: Option<Plan>,
    /// What becomes of each of the other model's joints.
    usages: Vec<Usage>,
    /// Whether each of its morph targets may be left out without a warning.
    ignored_morphs: Vec<bool>,
    /// What every take's loan starts as.
    borrow_info: BorrowInfo,
    /// Why the joints match too poorly to use, if they do.
    too_poor: Option<Problem>,
}

impl Pairing {
    pub fn new(
        models: [&ModelSource; 2],
        figures: [Figure; 2],
        settings: &Retarget,
        problems: &mut Vec<Problem>,
    ) -> Pairing {
        let [own_model, other_model] = models;
        let [own, other] = figures;
        let mut named = Matches::none(&own, &other);
        problems.extend(named.add_pairs(&settings.pairs, own_model, other_model));
        named.add_same_names(&own, &other);
        if settings.enabled {
            named.add_like_names(&own, &other);
        } else if own_model.conversion != other_model.conversion {
            let fault = format!("its units or axes differ from those of model {:?}", own_model.name);
            let warning = format!("{fault}, so its takes may not fit that skeleton");
            problems.push(Problem::warning(&other_model.origin, warning));
        }
        let ignores = |name: &String| settings.ignore_all || settings.ignore.contains(name);
        let mut pairing = Pairing {
            morphs: matches::morphs(own_model, other_model, &named),
            // Sockets and the nodes of meshes stay where this model has them, unless the takes say otherwise.
            named: named.filtered(|joint, source, by| {
                by == MatchedBy::Pair || own.joints[joint].is_bone || other.joints[source].is_keyed
            }),
            own,
            other,
            method: MappingMethod::Copied,
            plan: None,
            usages: Vec::new(),
            ignored_morphs: other_model.morphs.iter().map(|morph| ignores(&morph.name)).collect(),
            borrow_info: BorrowInfo::default(),
            too_poor: None,
        };
        if settings.enabled {
            pairing.choose_method(models);
        }
        let followed: Vec<usize> = (0..pairing.own.len()).filter_map(|it| Some(pairing.followed_by(it)?.0)).collect();
        pairing.usages = usages(&pairing.other, &followed, settings.enabled, &ignores);
        let mapping = pairing.describe(models);
        // A pair that is wrong is cause enough.
        if settings.enabled && problems.iter().all(|problem| problem.severity != Severity::Error) {
            pairing.too_poor = pairing.check_match(models, &mapping, settings);
        }
        pairing.borrow_info.mapping = Some(Arc::new(mapping));
        let Pairing { own, other, named, method, .. } = &pairing;
        if *method == MappingMethod::SameRig || !settings.enabled && same_rig::is_same(own, other, named) {
            let pairs = named.iter().map(|(joint, source, _)| (joint, source));
            pairing.borrow_info.lender_mesh =
                lender_mesh::measure(other_model, &other.rig, own.len(), pairs).map(Arc::new);
        }
        pairing.borrow_info.rest = pairing.joint_channels(&[], 0.0).unwrap_or_default();
        pairing
    }

    /// Finds how the two models are related. Even one rig gets a plan, for a take that moves a node above its skeleton.
    fn choose_method(&mut self, models: [&ModelSource; 2]) {
        let Pairing { own, other, named, .. } = self;
        let humanoids = HumanoidPair::find(own, other, named);
        let is_same_rig = humanoids
            .as_ref()
            .is_none_or(|humanoids| humanoids.are_named_alike(named) && !humanoids.face_apart(own, other))
            && same_rig::is_same(own, other, named);
        let layout = match &humanoids {
            Some(humanoids) => Some(humanoids.lay_out(models, own, other, named)),
            None => creatures::lay_out(own, other, named),
        };
        self.plan = layout.map(|layout| Plan::new(own, other, layout));
        self.method = match humanoids {
            _ if is_same_rig => MappingMethod::SameRig,
            Some(_) => MappingMethod::Humanoid,
            None => MappingMethod::Creature,
        };
    }

    /// The plan, unless keys are kept as they are.
    fn plan_in_use(&self) -> Option<&Plan> {
        self.plan.as_ref().filter(|_| self.method != MappingMethod::SameRig)
    }

    /// The other model's joint that one of this model's follows most, and why.
    fn followed_by(&self, joint: usize) -> Option<(usize, MatchedBy)> {
        let Some(Plan { layout, .. }) = self.plan_in_use() else { return self.named.get(joint) };
        let between = layout.joint_layouts[joint].between.map(|it| if it.fraction < 0.5 { it.from } else { it.to });
        layout.matches.get(joint).or(between.map(|source| (source, MatchedBy::Anatomy)))
    }

    fn describe(&self, [own_model, other_model]: [&ModelSource; 2]) -> Mapping {
        let Pairing { own, other, .. } = self;
        let mut mapping = Mapping {
            from: other_model.name.clone(),
            origin: other_model.origin.clone(),
            method: self.method,
            scale: self.plan_in_use().map_or(1.0, |plan| plan.layout.scale),
            turn: self.plan_in_use().map_or(0.0, |plan| plan.layout.yaw),
            joints: Vec::new(),
            morphs: Vec::new(),
            unmatched: Vec::new(),
            joints_left_out: Vec::new(),
            morphs_left_out: Vec::new(),
        };
        for joint in own.rig.depth_first() {
            let name = own.joints[joint].name.clone();
            match self.followed_by(joint) {
                Some((source, by)) => {
                    mapping.joints.push(Match { own: name, other: other.joints[source].name.clone(), by })
                }
                None => mapping.unmatched.extend(own.is_body_bone(joint).then_some(name)),
            }
        }
        let is_left_out = |source: &usize| other.joints[*source].moves() && !self.usages[*source].reaches_model();
        let left_out = other.rig.depth_first().into_iter().filter(is_left_out);
        mapping.joints_left_out = left_out.map(|source| other.joints[source].name.clone()).collect();

        let mut is_lost = vec![false; other_model.morphs.len()];
        if self.morphs.iter().any(Vec::is_empty) {
            for bound in curves::of_takes(other_model).flatten().filter(is_weight) {
                is_lost[bound.target] |= self.loses_morph(other_model, &bound);
            }
        }
        for ((source, own_morphs), is_lost) in other_model.morphs.iter().zip(&self.morphs).zip(is_lost) {
            for &morph in own_morphs {
                let own = own_model.morphs[morph].name.clone();
                mapping.morphs.push(Match { own, other: source.name.clone(), by: MatchedBy::Name });
            }
            mapping.morphs_left_out.extend(is_lost.then(|| source.name.clone()));
        }
        mapping
    }

    /// Whether a channel moves a morph target that nothing follows.
    fn loses_morph(&self, other_model: &ModelSource, bound: &BoundChannel) -> bool {
        let rest = f64::from(other_model.morphs[bound.target].weight);
        let mut keys = 0..bound.channel.times.len();
        self.morphs[bound.target].is_empty() && keys.any(|key| bound.channel.key(key).x != rest)
    }

    /// Two models match too poorly if most of what moves in one is left out, and most of the other follows nothing.
    fn check_match(
        &self,
        [own_model, other_model]: [&ModelSource; 2],
        mapping: &Mapping,
        settings: &Retarget,
    ) -> Option<Problem> {
        let moving = |usage: Usage| -> Vec<usize> {
            let joints = self.other.rig.depth_first().into_iter();
            joints.filter(|joint| self.usages[*joint] == usage && self.other.joints[*joint].moves()).collect()
        };
        // To accept whatever is left out is not to accept that nearly all is.
        let missing = moving(if settings.ignore_all { Usage::Ignored } else { Usage::Missing });
        let followed = moving(Usage::Followed).len();
        let is_poor = self.method != MappingMethod::Humanoid
            && missing.len() >= MIN_MISSING_BONES.max(followed + 1)
            && mapping.unmatched.len() > mapping.joints.len();
        is_poor.then(|| {
            let [own_file, other_file] = [own_model, other_model].map(file_of);
            let fault = format!("the joints of {other_file} match those of {own_file} too poorly");
            let names = listed(missing.iter().map(|joint| label(&self.other.joints[*joint].name, *joint)));
            let advice = suggest_pairs(&self.own, &self.other, &self.named, &missing);
            let message = format!("{fault}: {followed} that move have a match, and {names} have none; {advice}");
            Problem::error(&own_model.origin, message)
        })
    }

    /// Fills in `borrowed`'s channels from the other model's `take`, and says what was found on the way.
    pub fn retarget(
        &self,
        [own_model, other_model]: [&ModelSource; 2],
        take: &Take,
        borrowed: &mut Take,
    ) -> BorrowInfo {
        let (channels, problems) = curves::of_take(other_model, take);
        let (weights, joints): (Vec<BoundChannel>, Vec<BoundChannel>) = channels.into_iter().partition(is_weight);
        let mut borrow_info = self.borrow_info.clone();
        borrow_info.faults.extend(problems.into_iter().filter(|problem| problem.severity == Severity::Error));

        // A take with no channels at all is the pose that its file rests in.
        let is_pose = take.channels.is_empty() && self.named.iter().next().is_some();
        let mut drives = is_pose || joints.iter().any(|bound| self.usages[bound.target].reaches_model());
        if drives {
            match self.joint_channels(&joints, take.first_key_time().unwrap_or(0.0)) {
                Ok(channels) => borrowed.channels = channels,
                Err(why) => {
                    borrow_info.faults.push(Problem::error(&borrowed.origin, format!("take {:?}: {why}", take.name)))
                }
            }
        }
        for bound in &weights {
            for &morph in &self.morphs[bound.target] {
                borrowed.channels.push(Channel { target: morph.into(), ..bound.channel.clone() });
                drives = true;
            }
            if !self.ignored_morphs[bound.target] && self.loses_morph(other_model, bound) {
                borrow_info.missing_morphs.insert(label(&other_model.morphs[bound.target].name, bound.target));
            }
        }
        let is_lost =
            |bound: &&BoundChannel| self.usages[bound.target] == Usage::Missing && self.other.leaves_rest(bound);
        let mut missing: Vec<usize> = joints.iter().filter(is_lost).map(|bound| bound.target).collect();
        missing.dedup();
        borrow_info.missing_joints =
            missing.iter().map(|joint| label(&self.other.joints[*joint].name, *joint)).collect();

        if let Some(too_poor) = self.too_poor.as_ref().filter(|_| is_pose || !joints.is_empty()) {
            borrow_info.faults.push(too_poor.clone());
        } else if !drives && borrow_info.faults.is_empty() {
            let mut joints = self.other.joints.iter().zip(&self.usages);
            let others_drive = joints.any(|(joint, usage)| joint.is_keyed && *usage == Usage::Followed);
            borrow_info.moves_only_helpers =
                others_drive && borrow_info.missing_joints.is_empty() && borrow_info.missing_morphs.is_empty();
            let [own_file, other_file] = [own_model, other_model].map(file_of);
            let mut fault =
                format!("take {:?} of {other_file} drives no joint or morph target of {own_file}", take.name);
            if !missing.is_empty() {
                fault += &format!("; {}", suggest_pairs(&self.own, &self.other, &self.named, &missing));
            }
            borrow_info.faults.push(Problem::error(&own_model.origin, fault));
        }
        borrow_info
    }

    /// This model's channels for those of the other's joints, in a take whose first key is at `start`.
    fn joint_channels(&self, channels: &[BoundChannel], start: f64) -> Result<Vec<Channel>, String> {
        let Pairing { own, other, named, .. } = self;
        let Some(plan) = &self.plan else { return Ok(same_rig::copy(channels, named)) };
        let moves_unmatched =
            |bound: &BoundChannel| self.usages[bound.target] == Usage::Inherited && other.leaves_rest(bound);
        if self.method == MappingMethod::SameRig && !channels.iter().any(moves_unmatched) {
            let mut kept = same_rig::copy(channels, named);
            kept.extend(same_rig::unkeyed_pose(own, other, named, channels, start));
            return Ok(kept);
        }
        // The keys of a camera must not become frames of the body.
        let needed = channels.iter().filter(|bound| self.usages[bound.target].reaches_model());
        resample::channels(plan, own, other, &Curves::new(&other.rig.rest.joints, needed.copied()), start)
    }
}

/// For markup that names the other model's joints.
#[cfg(feature = "import")]
impl Pairing {
    /// The own joint that is matched with one of the other model's.
    pub fn own_joint(&self, source: usize) -> Option<usize> {
        let matches = self.plan_in_use().map_or(&self.named, |plan| &plan.layout.matches);
        matches.own(source)
    }

    /// The subtrees of a mask that gives each own joint the weight of the joint that it follows, under a mask with these
    /// subtrees of the other model. A joint that follows nothing has its parent's weight.
    pub fn mask(&self, subtrees: &[(usize, f32)]) -> Vec<(usize, f32)> {
        let Pairing { own, other, .. } = self;
        let theirs = other.rig.mask_weights(subtrees);
        let followed = |joint| self.followed_by(joint).map(|(source, _)| theirs[source]);
        let mut ours: Vec<_> = (0..own.len()).map(followed).collect();
        let mut mask = Vec::new();
        for &joint in &own.rig.order {
            let inherited = own.rig.parents[joint].and_then(|parent| ours[parent]).unwrap_or(0.0);
            let weight = *ours[joint].get_or_insert(inherited);
            if weight != inherited {
                mask.push((joint, weight));
            }
        }
        mask
    }
}

fn is_weight(bound: &BoundChannel) -> bool {
    bound.channel.property() == Property::Weight
}
