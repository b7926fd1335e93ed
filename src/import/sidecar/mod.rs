//! The sidecar: finding it beside its model, and reading it into source data.
//!
//! Only its form is checked here. Whether its takes, frames and names make sense is for the builder to say, which does
//! the same for content made in code.

mod body;
mod clip;
mod logic;
mod machine;
mod naming;
mod payload;
mod retarget;
mod settings;
mod sharing;
pub(super) mod xna;

pub(super) use clip::Clip;
pub(super) use logic::Logic;
pub(super) use naming::{TOML_SUFFIX, XNA_SUFFIX, find, is_xna, model_name, models_of};
pub(super) use sharing::{OnlyClips, TakesFrom, Unwanted};

use super::{
    files::text::Text,
    formats::Options,
    toml::{Node, TomlFile},
};
use crate::{
    Origin, Problem,
    author::{Feet, Mirror, Reduced, Retarget, RootMotionSource, Tolerance},
};
use body::Body;
use std::path::Path;

/// The top-level keys that many models can share, and that are usually values.
const SHARED_KEYS: &[&str] = &["class", "fps", "include", "takes_from", "only_clips", "without", "retarget", "feet"];
/// The others that they can share, besides those of [`Logic`]. These are usually tables.
const SHARED_TABLES: &[&str] = &["clip", "mirror", "root_motion", "reduced", "tolerance"];
/// The top-level keys that describe one model file.
pub(super) const MODEL_KEYS: &[&str] =
    &["scale", "height", "forward", "share_palettes", "skin_attachments", "without_attachments", "hidden_meshes"];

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
    pub body: Body,
    pub logic: Logic,
    /// The top-level keys that it gives.
    pub keys: Vec<(String, Origin)>,
}

impl Sidecar {
    /// As much as can be read of a sidecar of either kind.
    pub fn parse(path: &Path, bytes: &[u8], problems: &mut Vec<Problem>) -> Sidecar {
        let parsed = if is_xna(path) {
            let definition = xna::decode(path, bytes).and_then(|text| xna::parse(&text, problems));
            definition.map(|definition| Sidecar { clips: definition.into_clips(), ..Sidecar::default() })
        } else {
            Text::decode(path, bytes, None).and_then(|text| Sidecar::from_toml(&text, problems))
        };
        parsed.map_err(|problem| problems.push(problem)).unwrap_or_default()
    }

    pub fn gives(&self, key: &str) -> bool {
        self.keys.iter().any(|(given, _)| given == key)
    }

    fn from_toml(text: &Text, problems: &mut Vec<Problem>) -> Result<Sidecar, Problem> {
        let file = TomlFile::parse(text)?.with_own_keys([SHARED_KEYS, MODEL_KEYS].concat());
        let keys = [SHARED_KEYS, SHARED_TABLES, MODEL_KEYS, Logic::KEYS].concat();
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
            body: Body::read(&top),
            logic: Logic::read(&top),
            keys: top.keys(),
        });
        problems.extend(file.into_problems());
        Ok(sidecar.unwrap_or_default())
    }
}
