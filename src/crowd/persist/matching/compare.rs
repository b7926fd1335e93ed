//! Lists all that differs between a model as it was saved and as it is, each difference where its cause is.
//!
//! A change to a clip also changes the fingerprints of the blends, states and machines that play it. So the lists are
//! compared from the clips up, and each is given its old fingerprints before the next is worked out from it. What still
//! differs then has changed in itself.

use super::{
    change::ContentChange,
    mapping::{Mapping, Renumbering},
};
use crate::crowd::persist::format::{
    manifest::{self, manifest},
    v1::Item,
};

#[derive(Default)]
pub(crate) struct Differences {
    pub changes: Vec<ContentChange>,
    /// For each old blend, whether the new one has the same clips by name, in the same places.
    pub same_blends: Vec<bool>,
}

pub(crate) fn differences(mapping: &Mapping<'_>) -> Differences {
    let model = mapping.model;
    let mut new = manifest(model);
    let mut changes = Vec::new();
    compare(&mapping.clips, &mut new.clips, &mut changes);
    compare(&mapping.layers, &mut new.layers, &mut changes);
    compare(&mapping.params, &mut new.params, &mut changes);
    compare(&mapping.triggers, &mut new.triggers, &mut changes);
    new.blends = manifest::blends(model, &new);
    let same_blends = compare(&mapping.blends, &mut new.blends, &mut changes);
    for (old, renumbering) in mapping.states.iter().enumerate() {
        let Some(index) = mapping.machines.by_name(old).map(usize::from) else { continue };
        let machine = &model.data.machines[index];
        let mut states = manifest::states(machine, model, &new);
        compare(renumbering, &mut states, &mut changes);
        new.machines[index] = manifest::machine(machine, &states, &new);
    }
    compare(&mapping.machines, &mut new.machines, &mut changes);
    Differences { changes, same_blends }
}

/// Reports each old item that is not the same in `new`, and gives the new one the old fingerprints. Says which were the
/// same.
fn compare(renumbering: &Renumbering<'_>, new: &mut [Item], changes: &mut Vec<ContentChange>) -> Vec<bool> {
    let mut same = vec![false; renumbering.old.len()];
    for (index, old) in renumbering.old.iter().enumerate() {
        if let Some(namesake) = renumbering.by_name(index) {
            let new = &mut new[usize::from(namesake)];
            // Nothing that was saved plays a twin that has been added since.
            let same_twin = old.mirrored.is_none() || new.mirrored == old.mirrored;
            same[index] = new.fingerprint == old.fingerprint && same_twin;
            new.fingerprint = old.fingerprint;
            new.mirrored = old.mirrored;
        }
        if !same[index] {
            changes.push(renumbering.change(index));
        }
    }
    same
}
