//! How takes are borrowed from another model, and what came of it.

use super::Ref;
use crate::Origin;

/// How another model's takes are fitted to this one. By default joints are matched automatically, and a take looks as it
/// does on its own model.
///
/// ```
/// use throng::author::{JointSource, MatchedBy, ModelSource, Retarget, Take};
///
/// let goose = ModelSource::new("goose").joint(JointSource::new("Neck")).take(Take::new("Stand"));
/// let mut swan = ModelSource::new("swan").joint(JointSource::new("Throat"));
/// swan.add_takes_with(&goose, &Retarget::default().pair("Throat", "Neck"));
/// assert!(swan.mappings().flat_map(|mapping| &mapping.joints).all(|joint| joint.by == MatchedBy::Pair));
/// # swan.build()?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Retarget {
    /// `false` copies local keys to the joints of the same names, whatever the two skeletons are like.
    pub enabled: bool,
    /// Joints that match, whatever their names and places in the body.
    pub pairs: Vec<JointPair>,
    /// The other model's joints, with all below them, and its morph targets, that may be left out without a warning.
    pub ignore: Vec<String>,
    /// Whether anything may be left out without a warning.
    pub ignore_all: bool,
}

impl Default for Retarget {
    fn default() -> Self {
        Self { enabled: true, pairs: Vec::new(), ignore: Vec::new(), ignore_all: false }
    }
}

impl Retarget {
    /// Copies local keys to the joints of the same names.
    pub fn off() -> Self {
        Self { enabled: false, ..Self::default() }
    }

    /// Makes a joint of this model follow a joint of the other.
    #[must_use]
    pub fn pair(mut self, own: impl Into<Ref>, other: impl Into<Ref>) -> Self {
        self.pairs.push(JointPair::new(own, other));
        self
    }

    adders! {
        /// Lets one of the other model's joints, with all below it, or a morph target be left out without a warning.
        ignore => ignore: impl Into<String>;
    }

    setters! {
        /// Sets whether anything may be left out without a warning.
        ignore_all: bool;
    }
}

/// A joint of this model, and the joint of the other model that it follows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointPair {
    /// The joint of the model that borrows.
    pub own: Ref,
    /// The joint of the model that holds the takes.
    pub other: Ref,
    /// Where it was written.
    pub origin: Origin,
}

impl JointPair {
    /// A pair, with the borrowing model's joint first.
    pub fn new(own: impl Into<Ref>, other: impl Into<Ref>) -> Self {
        Self { own: own.into(), other: other.into(), origin: Origin::default() }
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// How another model's joints and morph targets were matched to this one's. See
/// [`ModelSource::mappings`](super::ModelSource::mappings).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mapping {
    /// The other model's name.
    pub from: String,
    /// The other model's file.
    pub origin: Origin,
    /// What is done to its keys.
    pub method: MappingMethod,
    /// What its travel is multiplied by.
    pub scale: f64,
    /// The turn about +Y from its facing to this model's, in radians.
    pub turn: f64,
    /// This model's joints that follow one of the other's.
    pub joints: Vec<Match>,
    /// This model's morph targets that follow one of the other's.
    pub morphs: Vec<Match>,
    /// This model's bones that follow none, and so move with the joint above them.
    pub unmatched: Vec<String>,
    /// The other model's joints whose motion reaches none of this one's.
    pub joints_left_out: Vec<String>,
    /// The other model's animated morph targets that this one lacks.
    pub morphs_left_out: Vec<String>,
}

/// What is done to a borrowed take's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MappingMethod {
    /// They are copied, since retargeting is off.
    Copied,
    /// They are kept as they are, since both models are on one rig.
    SameRig,
    /// They are retargeted from one humanoid to another.
    Humanoid,
    /// They are retargeted between joints that match by name or in pairs.
    Creature,
}

/// A joint or morph target, and the one that it follows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Match {
    /// Its name in the model that borrows.
    pub own: String,
    /// The name of its match in the other model.
    pub other: String,
    /// Why they match.
    pub by: MatchedBy,
}

/// Why two joints or morph targets match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatchedBy {
    /// A [`JointPair`] says so.
    Pair,
    /// Their names are the same, or are but for a prefix, case and separators.
    Name,
    /// They are the same part of two humanoids.
    Anatomy,
}
