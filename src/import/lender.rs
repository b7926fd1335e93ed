//! The files that a model borrows takes from, and the settings that each is retargeted with.

use super::problems::did_you_mean;
use crate::{
    Problem,
    author::{JointPair, ModelSource, Ref, Retarget, retarget::Retargeter},
};
use std::collections::{BTreeSet, HashMap};

pub(super) struct Lender {
    pub source: ModelSource,
    /// One for each of the settings that its takes have been asked for with.
    terms: Vec<Terms>,
}

struct Terms {
    settings: Retarget,
    retargeter: Retargeter,
    /// How many joints the model had then. Another file may have given it more since.
    joints: usize,
    /// For each take that the model has been given on these terms, the index there.
    given: HashMap<usize, usize>,
}

impl Lender {
    pub fn new(source: ModelSource) -> Lender {
        Lender { source, terms: Vec::new() }
    }

    /// This file's joints, matched to the model's as they are now.
    pub fn retargeter(&mut self, settings: &Retarget, model: &mut ModelSource) -> &Retargeter {
        let terms = self.terms(settings, model);
        &self.terms[terms].retargeter
    }

    /// The index of the terms with these settings, brought up to date.
    fn terms(&mut self, settings: &Retarget, model: &mut ModelSource) -> usize {
        let Some(known) = self.terms.iter().position(|terms| terms.settings == *settings) else {
            let retargeter = model.retargeter(&self.source, settings);
            let joints = model.joints.len();
            self.terms.push(Terms { settings: settings.clone(), retargeter, joints, given: HashMap::new() });
            return self.terms.len() - 1;
        };
        let terms = &mut self.terms[known];
        if terms.joints != model.joints.len() {
            terms.retargeter = model.retargeter(&self.source, settings);
            terms.joints = model.joints.len();
        }
        known
    }

    /// Gives the model one of this file's takes, once for these settings, and returns its index there.
    pub fn give(&mut self, take: usize, settings: &Retarget, model: &mut ModelSource) -> usize {
        let terms = self.terms(settings, model);
        let Terms { retargeter, given, .. } = &mut self.terms[terms];
        *given.entry(take).or_insert_with(|| model.borrow_take(retargeter, &self.source, &self.source.takes[take]))
    }

    /// Whether this file has the joint that a pair names in it.
    fn has(&self, pair: &JointPair) -> bool {
        match &pair.other {
            Ref::Name(name) => self.source.joints.iter().any(|joint| joint.name == *name),
            Ref::Index(index) => *index < self.source.joints.len(),
        }
    }
}

/// Adds a clip's settings to its sidecar's, or a sidecar's to those of a file that it includes. A later pair replaces
/// those that name either of the same joints.
pub(super) fn overlay(settings: &mut Retarget, later: Retarget) {
    settings.enabled = later.enabled;
    settings.pairs.retain(|pair| later.pairs.iter().all(|it| it.own != pair.own && it.other != pair.other));
    settings.pairs.extend(later.pairs);
    settings.ignore.extend(later.ignore);
    settings.ignore_all |= later.ignore_all;
}

/// A sidecar's `[retarget]`, which is for all the files that it borrows from. Each takes the pairs that name its joints.
pub(super) struct SharedRetarget {
    pub settings: Retarget,
    /// The indices of the pairs whose joint some file has had.
    used: BTreeSet<usize>,
    /// The names of all those files' joints.
    joints: BTreeSet<String>,
}

impl SharedRetarget {
    pub fn new(settings: Retarget) -> SharedRetarget {
        SharedRetarget { settings, used: BTreeSet::new(), joints: BTreeSet::new() }
    }

    pub fn settings_for(&mut self, lender: &Lender) -> Retarget {
        self.joints.extend(lender.source.joints.iter().map(|joint| joint.name.clone()));
        self.used.extend((0..self.settings.pairs.len()).filter(|pair| lender.has(&self.settings.pairs[*pair])));
        let applies = |pair: &&JointPair| lender.has(pair);
        Retarget { pairs: self.settings.pairs.iter().filter(applies).cloned().collect(), ..self.settings.clone() }
    }

    /// An error for each pair whose second joint is in none of the files.
    pub fn unused_pairs(&self) -> impl Iterator<Item = Problem> {
        let unused = self.settings.pairs.iter().enumerate().filter(|(index, _)| !self.used.contains(index));
        unused.map(|(_, pair)| {
            let hint = match (&pair.own, &pair.other) {
                (Ref::Name(own), _) if self.joints.contains(own) && pair.own != pair.other => {
                    "; in a pair, the model's own joint comes first".into()
                }
                _ => String::new(),
            };
            let nearest = match &pair.other {
                Ref::Name(name) => did_you_mean(name, self.joints.iter().map(String::as_str)),
                Ref::Index(_) => String::new(),
            };
            let fault = format!("no file that takes are borrowed from has a joint {}", pair.other);
            Problem::error(&pair.origin, format!("retarget pairs: {fault}{hint}{nearest}"))
        })
    }
}
