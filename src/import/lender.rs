//! The files that a model borrows takes from, and the settings that each is retargeted with.

use crate::{
    Problem,
    author::{JointPair, ModelSource, Ref, Retarget, retarget::Retargeter},
    error::nearest,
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

    /// Gives the model one of this file's takes, once for these settings, and returns its index there. It is not listed.
    pub fn give(&mut self, take: usize, settings: &Retarget, model: &mut ModelSource) -> usize {
        let known = self.terms.iter().position(|terms| terms.settings == *settings);
        let terms = match known {
            Some(known) => &mut self.terms[known],
            None => {
                let retargeter = model.retargeter(&self.source, settings);
                self.terms.push_mut(Terms {
                    settings: settings.clone(),
                    retargeter,
                    joints: model.joints.len(),
                    given: HashMap::new(),
                })
            }
        };
        if let Some(&index) = terms.given.get(&take) {
            return index;
        }
        if terms.joints != model.joints.len() {
            terms.retargeter = model.retargeter(&self.source, settings);
            terms.joints = model.joints.len();
        }
        let index = model.borrow_take(&terms.retargeter, &self.source, &self.source.takes[take]);
        model.takes[index].listed = false;
        terms.given.insert(take, index);
        // The clip that asks for it on other terms takes the place of the whole take, as any clip that draws on it does.
        for earlier in self.terms.iter().filter_map(|terms| terms.given.get(&take)) {
            model.takes[*earlier].listed = false;
        }
        index
    }

    /// Which of this file's takes the model has at `index`, if any.
    pub fn take_at(&self, index: usize) -> Option<usize> {
        let mut given = self.terms.iter().flat_map(|terms| &terms.given);
        given.find(|(_, at)| **at == index).map(|(take, _)| *take)
    }

    /// Whether this file has the joint that a pair names in it.
    fn has(&self, pair: &JointPair) -> bool {
        match &pair.other {
            Ref::Name(name) => self.source.joints.iter().any(|joint| joint.name == *name),
            Ref::Index(index) => *index < self.source.joints.len(),
        }
    }
}

/// A sidecar's `[retarget]`, which is for all the files that it borrows from. Each takes the pairs that name its joints.
pub(super) struct SharedRetarget {
    settings: Retarget,
    /// Whether some file has had each pair's joint.
    is_used: Vec<bool>,
    /// The names of all those files' joints.
    joints: BTreeSet<String>,
}

impl SharedRetarget {
    pub fn new(settings: Retarget) -> SharedRetarget {
        SharedRetarget { is_used: vec![false; settings.pairs.len()], settings, joints: BTreeSet::new() }
    }

    pub fn settings_for(&mut self, lender: &Lender) -> Retarget {
        self.joints.extend(lender.source.joints.iter().map(|joint| joint.name.clone()));
        for (pair, is_used) in self.settings.pairs.iter().zip(&mut self.is_used) {
            *is_used |= lender.has(pair);
        }
        let applies = |pair: &&JointPair| lender.has(pair);
        Retarget { pairs: self.settings.pairs.iter().filter(applies).cloned().collect(), ..self.settings.clone() }
    }

    /// A clip's own settings add to these. Its pairs replace those that name either of the same joints.
    pub fn settings_for_clip(&mut self, lender: &Lender, own: Option<Retarget>) -> Retarget {
        let mut settings = self.settings_for(lender);
        let Some(own) = own else { return settings };
        settings.enabled = own.enabled;
        settings.pairs.retain(|pair| own.pairs.iter().all(|it| it.own != pair.own && it.other != pair.other));
        settings.pairs.extend(own.pairs);
        settings.ignore.extend(own.ignore);
        settings.ignore_all |= own.ignore_all;
        settings
    }

    /// An error for each pair whose second joint is in none of the files.
    pub fn unused_pairs(&self) -> impl Iterator<Item = Problem> {
        let unused = self.settings.pairs.iter().zip(&self.is_used).filter(|(_, is_used)| !**is_used);
        unused.map(|(pair, _)| {
            let hint = match (&pair.own, &pair.other) {
                (Ref::Name(own), _) if self.joints.contains(own) && pair.own != pair.other => {
                    "; in a pair, the model's own joint comes first".into()
                }
                _ => String::new(),
            };
            let nearest = match &pair.other {
                Ref::Name(name) => nearest(name, self.joints.iter().map(String::as_str)),
                Ref::Index(_) => None,
            };
            let nearest = nearest.map(|nearest| format!("; did you mean {nearest:?}?")).unwrap_or_default();
            let fault = format!("no file that takes are borrowed from has a joint {}", pair.other);
            Problem::error(&pair.origin, format!("retarget pairs: {fault}{hint}{nearest}"))
        })
    }
}
