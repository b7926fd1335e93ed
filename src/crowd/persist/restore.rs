//! Puts a snapshot that is in memory back into a crowd, whose models and listeners may have changed since.

use super::{
    format::manifest::manifest,
    matching::{change::ContentChange, compare::differences, fitting::find_model, mapping::Mapping},
    read::{Rules, read},
    reload,
    snapshot::Snapshot,
    write::write,
};
use crate::{
    asset::model::Model,
    crowd::storage::{catalog::Catalog, state::State},
    error::Result,
};
use std::sync::Arc;

/// Restores `snapshot` exactly: by a plain copy if its indices hold in `catalog`, and otherwise by name.
pub(crate) fn restore(state: &mut State, catalog: &mut Arc<Catalog>, snapshot: &Snapshot) -> Result<()> {
    if indices_hold(snapshot, catalog) {
        state.copy_from(&snapshot.state);
        return Ok(());
    }
    let bytes = write(&snapshot.state, &snapshot.catalog);
    let rules = Rules { lenient: false, retired: &snapshot.state.retired };
    read(state, catalog, &bytes, rules).map(drop)
}

/// Restores `snapshot`, after a hot reload of each of its models whose timing or logic is not that of the crowd's.
pub(crate) fn restore_lenient(
    state: &mut State,
    catalog: &mut Arc<Catalog>,
    snapshot: &Snapshot,
) -> Result<Vec<ContentChange>> {
    if indices_hold(snapshot, catalog) {
        state.copy_from(&snapshot.state);
        return Ok(Vec::new());
    }
    let mut reloaded = snapshot.clone();
    let mut changes = Vec::new();
    let used = snapshot.state.models_in_use(&snapshot.catalog);
    for (index, old) in snapshot.catalog.indexed_models().filter(|&(index, _)| used[usize::from(index)]) {
        let new = &catalog.entry(find_model(catalog, old.name())?).model;
        if is_same(old, new) {
            continue;
        }
        let found = differences(&Mapping::new(&manifest(old.tables()), new.tables())).changes;
        if !found.is_empty() {
            reload::replace(&mut reloaded.state, &mut reloaded.catalog, index, new)?;
            changes.extend(found);
        }
    }
    restore(state, catalog, &reloaded)?;
    changes.sort_by(|a, b| a.model.cmp(&b.model));
    Ok(changes)
}

/// Whether every index of a model or listener that `snapshot` uses stands for the very same thing in `catalog`.
fn indices_hold(snapshot: &Snapshot, catalog: &Arc<Catalog>) -> bool {
    if Arc::ptr_eq(catalog, &snapshot.catalog) {
        return true;
    } else if !catalog.listenings.starts_with(&snapshot.catalog.listenings) {
        return false;
    }
    let is_in_place = |&(index, model): &(u16, &Model)| matches!(catalog.entries.get(usize::from(index)), Some(Some(entry)) if is_same(&entry.model, model));
    let mut displaced = snapshot.catalog.indexed_models().filter(|model| !is_in_place(model)).peekable();
    // Finding the models in use looks at every player, which a crowd that has only gained models is spared.
    if displaced.peek().is_none() {
        return true;
    }
    let used = snapshot.state.models_in_use(&snapshot.catalog);
    displaced.all(|(index, _)| !used[usize::from(index)])
}

/// Whether one is a clone of the other. An equal id says only that the names are the same.
fn is_same(a: &Model, b: &Model) -> bool {
    std::ptr::eq(a.tables(), b.tables())
}
