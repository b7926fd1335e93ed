//! Matches two models' joints by pairs and by names, and their morph targets by owners and names.

use super::problems::file_of;
use crate::{
    Problem,
    author::{
        JointPair, MatchedBy, ModelSource,
        anatomy::figure::Figure,
        report::{label, origin_or},
    },
};
use std::collections::BTreeMap;

/// A one-to-one map between some of the borrowing model's joints and some of the other model's.
#[derive(Clone)]
pub(super) struct Matches {
    by_own: Vec<Option<(usize, MatchedBy)>>,
    by_other: Vec<Option<usize>>,
}

impl Matches {
    pub fn none(own: &Figure, other: &Figure) -> Matches {
        Matches { by_own: vec![None; own.len()], by_other: vec![None; other.len()] }
    }

    pub fn other(&self, own: usize) -> Option<usize> {
        self.by_own[own].map(|(other, _)| other)
    }

    pub fn own(&self, other: usize) -> Option<usize> {
        self.by_other[other]
    }

    /// An own joint's match, and the reason for it.
    pub fn get(&self, own: usize) -> Option<(usize, MatchedBy)> {
        self.by_own[own]
    }

    pub fn by(&self, own: usize) -> Option<MatchedBy> {
        self.by_own[own].map(|(_, by)| by)
    }

    /// Each own joint that has a match, with the match and the reason for it.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize, MatchedBy)> {
        self.by_own.iter().enumerate().filter_map(|(own, found)| found.map(|(other, by)| (own, other, by)))
    }

    /// Matches two joints, unless either has a match already.
    pub fn add(&mut self, own: usize, other: usize, by: MatchedBy) {
        if self.by_own[own].is_none() && self.by_other[other].is_none() {
            self.by_own[own] = Some((other, by));
            self.by_other[other] = Some(own);
        }
    }

    /// Only the matches that pass a test.
    pub fn filtered(&self, keep: impl Fn(usize, usize, MatchedBy) -> bool) -> Matches {
        let mut kept = Matches { by_own: vec![None; self.by_own.len()], by_other: vec![None; self.by_other.len()] };
        for (own, other, by) in self.iter().filter(|(own, other, by)| keep(*own, *other, *by)) {
            kept.add(own, other, by);
        }
        kept
    }

    /// The nearest of an own joint's ancestors that has a match.
    pub fn above_own(&self, own: &Figure, joint: usize) -> Option<usize> {
        own.ancestors(joint).find(|above| self.other(*above).is_some())
    }

    /// The match of the nearest of the other model's joint's ancestors that has one.
    pub fn above_other(&self, other: &Figure, joint: usize) -> Option<usize> {
        other.ancestors(joint).find_map(|above| self.own(above))
    }

    /// Adds the pairs that the user gives, and returns what is wrong with any.
    pub fn add_pairs(&mut self, pairs: &[JointPair], own: &ModelSource, other: &ModelSource) -> Vec<Problem> {
        let own_names = own.joint_names();
        let other_names = other.joint_names().of("it");
        let mut problems = Vec::new();
        for pair in pairs {
            let mut add = || {
                let is_reversed = own_names.resolve(&pair.other).is_ok() && other_names.resolve(&pair.own).is_ok();
                let hint = if is_reversed { " (in a pair, the model's own joint comes first)" } else { "" };
                let joint = own_names.resolve(&pair.own).map_err(|why| format!("{why}{hint}"))?;
                let file = file_of(other);
                let source = other_names.resolve(&pair.other).map_err(|why| format!("{file}: {why}{hint}"))?;
                if let Some(earlier) = self.other(joint).filter(|earlier| *earlier != source) {
                    let [earlier, source] = [earlier, source].map(|it| other_names.label(it));
                    return Err(format!("joint {} is paired with both {earlier} and {source}", own_names.label(joint)));
                }
                if let Some(earlier) = self.own(source).filter(|earlier| *earlier != joint) {
                    let [earlier, joint] = [earlier, joint].map(|it| label(&own.joints[it].name, it));
                    return Err(format!("both {earlier} and {joint} are paired with {}", other_names.label(source)));
                }
                self.add(joint, source, MatchedBy::Pair);
                Ok(())
            };
            if let Err(why) = add() {
                problems.push(Problem::error(origin_or(&pair.origin, &own.origin), format!("retarget pairs: {why}")));
            }
        }
        problems
    }

    /// Matches joints of exactly the same name. Where several share one, a bone is told from a mesh's node, and then
    /// their parents tell them apart.
    pub fn add_same_names(&mut self, own: &Figure, other: &Figure) {
        self.add_alike(own, other, |figure, joint| {
            let parent = figure.rig.parents[joint].map(|parent| figure.joints[parent].name.as_str());
            let info = &figure.joints[joint];
            (!info.name.is_empty()).then_some((info.name.as_str(), figure.is_mesh_node(joint), parent))
        });
        self.add_alike(own, other, |figure, joint| Some((&figure.joints[joint].name, figure.is_mesh_node(joint))));
        self.add_alike(own, other, |figure, joint| Some(&figure.joints[joint].name));
    }

    /// Matches joints whose names differ only in a prefix, in case, in separators or in how they write a side.
    pub fn add_like_names(&mut self, own: &Figure, other: &Figure) {
        for spelling in 0..2 {
            self.add_alike(own, other, |figure, joint| {
                let spelling = &figure.joints[joint].words.spellings[spelling];
                spelling.0.contains(char::is_alphabetic).then_some((spelling, figure.is_mesh_node(joint)))
            });
        }
    }

    fn add_alike<'a, K: Ord>(
        &mut self,
        own: &'a Figure,
        other: &'a Figure,
        key: impl Fn(&'a Figure, usize) -> Option<K>,
    ) {
        let own_keys = (0..own.len()).filter(|it| self.other(*it).is_none()).filter_map(|it| Some((it, key(own, it)?)));
        let others = (0..other.len()).filter(|it| self.own(*it).is_none()).filter_map(|it| Some((it, key(other, it)?)));
        for [joints, sources] in
            grouped(own_keys, others).into_iter().filter(|[joints, sources]| joints.len() == sources.len())
        {
            for (joint, source) in joints.into_iter().zip(sources) {
                self.add(joint, source, MatchedBy::Name);
            }
        }
    }
}

/// The items of two lists, gathered by their keys.
fn grouped<K: Ord>(
    own: impl Iterator<Item = (usize, K)>,
    other: impl Iterator<Item = (usize, K)>,
) -> Vec<[Vec<usize>; 2]> {
    let mut groups = BTreeMap::<K, [Vec<usize>; 2]>::new();
    for (list, (item, key)) in own.map(|it| (0, it)).chain(other.map(|it| (1, it))) {
        groups.entry(key).or_default()[list].push(item);
    }
    groups.into_values().collect()
}

/// For each of the other model's morph targets, the borrowing model's that follow it.
///
/// Targets of one name on owners that match go together. Of the rest, those of one name go together in their order, or
/// all follow the only one that the other model has: a face that was one mesh there may be several here.
pub(super) fn morphs(own: &ModelSource, other: &ModelSource, joints: &Matches) -> Vec<Vec<usize>> {
    let mut own_morphs = vec![Vec::new(); other.morphs.len()];
    let mut follows = vec![false; own.morphs.len()];
    for (by_owner, loosely) in [(true, false), (true, true), (false, false), (false, true)] {
        // FBX writes a target's deformer before its name.
        let name = |name: &str| match loosely {
            true => name.rsplit(['.', ':']).next().unwrap_or(name).to_lowercase().replace(['_', ' ', '-'], ""),
            false => name.to_owned(),
        };
        let own_keys = own.morphs.iter().enumerate().filter(|(at, _)| !follows[*at]);
        let own_keys = own_keys.map(|(at, morph)| (at, (name(&morph.name), by_owner.then_some(Some(morph.joint)))));
        let others = other.morphs.iter().enumerate().filter(|(at, _)| own_morphs[*at].is_empty());
        let others = others.map(|(at, morph)| (at, (name(&morph.name), by_owner.then_some(joints.own(morph.joint)))));
        for [targets, sources] in grouped(own_keys, others) {
            let is_shared = sources.len() == 1 && !other.morphs[sources[0]].name.is_empty();
            if is_shared || targets.len() == sources.len() {
                for (target, source) in targets.into_iter().zip(sources.into_iter().cycle()) {
                    own_morphs[source].push(target);
                    follows[target] = true;
                }
            }
        }
    }
    own_morphs
}
