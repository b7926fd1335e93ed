//! The sidecar: finding it beside its model, and reading it into source data.
//!
//! Only its form is checked here. Whether its takes, frames and names make sense is for the builder to say, which does
//! the same for content made in code.

mod clip;
mod logic;
mod machine;
mod payload;
mod retarget;
mod settings;
mod sharing;
pub(super) mod xna;

pub(super) use clip::Clip;
pub(super) use logic::Logic;
pub(super) use sharing::{OnlyClips, TakesFrom, Unwanted};

use super::{
    disk::{self, Folders},
    format::{self, MODEL_EXTENSIONS},
    reader::Options,
    text::Text,
    toml::{Node, TomlFile},
};
use crate::{
    Origin, Problem,
    author::{Feet, Mirror, Reduced, Retarget, RootMotionSource, Tolerance},
};
use std::path::{Path, PathBuf};

/// What follows a model's name in the name of its sidecar.
pub(super) const TOML_SUFFIX: &str = ".anim.toml";
pub(super) const XNA_SUFFIX: &str = "_Anims.xml";

/// What a sidecar says. The default is the same as having none.
#[derive(Default)]
pub(super) struct Sidecar {
    pub class: Option<(String, Origin)>,
    pub fps: Option<f64>,
    pub include: Vec<(String, Origin)>,
    pub takes_from: Vec<TakesFrom>,
    pub only_clips: Option<OnlyClips>,
    pub without: Vec<Unwanted>,
    pub retarget: Retarget,
    pub clips: Vec<Clip>,
    pub mirror: Mirror,
    /// Whether every clip is mirrored, if it says.
    pub mirror_all: Option<bool>,
    pub root_motion: RootMotionSource,
    pub feet: Option<Feet>,
    pub reduced: Reduced,
    pub tolerance: Tolerance,
    pub options: Options,
    pub body: settings::Body,
    pub logic: Logic,
    /// The top-level keys that it gives.
    pub keys: Vec<(String, Origin)>,
}

impl Sidecar {
    /// As much as can be read of a sidecar of either kind.
    pub fn parse(path: &Path, bytes: &[u8], problems: &mut Vec<Problem>) -> Sidecar {
        let parsed = if is_xna(path) {
            xna::decode(path, bytes).and_then(|text| xna::parse(&text, problems)).map(xna::Definition::into_sidecar)
        } else {
            Text::decode(path, bytes, None).and_then(|text| Sidecar::from_toml(&text, problems))
        };
        parsed.map_err(|problem| problems.push(problem)).unwrap_or_default()
    }

    pub fn gives(&self, key: &str) -> bool {
        self.keys.iter().any(|(given, _)| given == key)
    }

    fn from_toml(text: &Text, problems: &mut Vec<Problem>) -> Result<Sidecar, Problem> {
        let file = TomlFile::parse(text)?;
        let own = [
            "class",
            "fps",
            "include",
            "takes_from",
            "only_clips",
            "without",
            "retarget",
            "clip",
            "mirror",
            "root_motion",
            "feet",
            "reduced",
            "tolerance",
            "hidden_meshes",
        ];
        let keys = [&own[..], settings::Body::KEYS, Logic::KEYS].concat();
        let sidecar = file.root().table("the sidecar", &keys).map(|top| Sidecar {
            class: top.read("class", Node::located),
            fps: top.read("fps", Node::positive),
            include: top.list("include", Node::located),
            takes_from: top.list("takes_from", sharing::takes_from),
            only_clips: top.read("only_clips", sharing::only_clips),
            without: top.read("without", sharing::without).unwrap_or_default(),
            retarget: top.read("retarget", retarget::retarget).unwrap_or_default(),
            clips: top.list("clip", clip::clip),
            mirror: top.read("mirror", settings::mirror).unwrap_or_default(),
            mirror_all: top.read("mirror", sharing::mirror_all),
            root_motion: top.read("root_motion", settings::root_motion).unwrap_or_default(),
            feet: top.read("feet", settings::feet),
            reduced: top.read("reduced", settings::reduced).unwrap_or_default(),
            tolerance: top.read("tolerance", settings::tolerance).unwrap_or_default(),
            options: Options { hidden_meshes: top.flag("hidden_meshes") },
            body: settings::Body::read(&top),
            logic: Logic::read(&top),
            keys: top.keys(),
        });
        problems.extend(file.into_problems());
        Ok(sidecar.unwrap_or_default())
    }
}

/// Whether a sidecar is XNA's.
pub(super) fn is_xna(sidecar: &Path) -> bool {
    stem_before(sidecar, XNA_SUFFIX).is_some()
}

fn stem_before(path: &Path, suffix: &str) -> Option<String> {
    let name = disk::file_name(path);
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then(|| super::text::composed(stem))
}

/// The name of the model that this file is a sidecar for, if it is named like a sidecar.
pub(super) fn model_name(path: &Path) -> Option<String> {
    stem_before(path, TOML_SUFFIX).or_else(|| stem_before(path, XNA_SUFFIX))
}

/// The model files that a sidecar belongs to. Where names differ only in case, those that match exactly.
pub(super) fn models_of(sidecar: &Path, folders: &Folders) -> Vec<PathBuf> {
    let name = model_name(sidecar).unwrap_or_default();
    let find = |extension| folders.find(disk::folder_of(sidecar), &format!("{name}.{extension}"));
    let models = MODEL_EXTENSIONS.iter().flat_map(find).filter(|model| !format::is_shadowed(model, folders));
    let (exact, other): (Vec<_>, Vec<_>) = models.partition(|model| super::model_name(model) == name);
    if exact.is_empty() { other } else { exact }
}

/// A model's sidecar, if it has one. Having two is an error.
pub(super) fn find(model: &Path, folders: &Folders) -> Result<Option<PathBuf>, Problem> {
    let name = super::model_name(model);
    let find = |suffix| folders.find(disk::folder_of(model), &format!("{name}{suffix}"));
    let is_another_models = |sidecar: &PathBuf| {
        let its_name = model_name(sidecar).unwrap_or_default();
        its_name != name && models_of(sidecar, folders).iter().any(|model| super::model_name(model) == its_name)
    };
    let mut found = [TOML_SUFFIX, XNA_SUFFIX].into_iter().flat_map(find).filter(|path| !is_another_models(path));
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => {
            let (first, second) = (disk::file_name(&first), disk::file_name(&second));
            Err(Problem::error(&Origin::new(model), format!("it has two sidecars, {first} and {second}; keep one")))
        }
        (only, _) => Ok(only),
    }
}
