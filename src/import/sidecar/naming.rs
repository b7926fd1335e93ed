//! Which sidecar belongs to which model, going by their files' names.

use crate::{
    Origin, Problem,
    import::{
        files::{Folders, names},
        formats::{self, MODEL_EXTENSIONS},
    },
};
use std::path::{Path, PathBuf};

/// What follows a model's name in the name of its sidecar.
pub(in crate::import) const TOML_SUFFIX: &str = ".anim.toml";
pub(in crate::import) const XNA_SUFFIX: &str = "_Anims.xml";

/// Whether a sidecar is XNA's.
pub(in crate::import) fn is_xna(sidecar: &Path) -> bool {
    stem_before(sidecar, XNA_SUFFIX).is_some()
}

fn stem_before(path: &Path, suffix: &str) -> Option<String> {
    let name = names::file_name(path);
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then(|| names::composed(stem))
}

/// The name of the model that this file is a sidecar for, if it is named like a sidecar.
pub(in crate::import) fn model_name(path: &Path) -> Option<String> {
    stem_before(path, TOML_SUFFIX).or_else(|| stem_before(path, XNA_SUFFIX))
}

/// The model files that a sidecar belongs to. Where names differ only in case, those that match exactly.
pub(in crate::import) fn models_of(sidecar: &Path, folders: &Folders) -> Vec<PathBuf> {
    let name = model_name(sidecar).unwrap_or_default();
    let find = |extension| folders.find(names::folder_of(sidecar), &format!("{name}.{extension}"));
    let models = MODEL_EXTENSIONS.iter().flat_map(find).filter(|model| !formats::is_shadowed(model, folders));
    let (exact, other): (Vec<_>, Vec<_>) = models.partition(|model| names::model_name(model) == name);
    if exact.is_empty() { other } else { exact }
}

/// A model's sidecar, if it has one. Having two is an error.
pub(in crate::import) fn find(model: &Path, folders: &Folders) -> Result<Option<PathBuf>, Problem> {
    let name = names::model_name(model);
    let find = |suffix| folders.find(names::folder_of(model), &format!("{name}{suffix}"));
    let is_another_models = |sidecar: &PathBuf| {
        let its_name = model_name(sidecar).unwrap_or_default();
        its_name != name && models_of(sidecar, folders).iter().any(|model| names::model_name(model) == its_name)
    };
    let mut found = [TOML_SUFFIX, XNA_SUFFIX].into_iter().flat_map(find).filter(|path| !is_another_models(path));
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => {
            let first = names::file_name(&first);
            let second = names::file_name(&second);
            Err(Problem::error(&Origin::new(model), format!("it has two sidecars, {first} and {second}; keep one")))
        }
        (only, _) => Ok(only),
    }
}
