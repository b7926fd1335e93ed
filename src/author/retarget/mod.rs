//! Fits another model's takes to this one, so that they look as they do on their own model.
//!
//! ```text
//! two figures ─→ matches ─→ same_rig ───────────────────────────────→ the keys as they are
//!                       └─→ humanoids or creatures → layout → plan → resample → new keys
//! ```
//!
//! The model that borrows is *own* (the target of retargeting), and the one that has the takes is *other* (the source).
//! [`anatomy`](super::anatomy) makes a figure of each. [`matches`](mod@matches) pairs their joints by name.
//! If they are one rig, that is all. Otherwise [`humanoids`] matches them by anatomy, or [`creatures`] makes do with
//! the names. Either gives a [`layout`], from which [`plan`] works out what moves each joint. [`pairing`] puts those
//! steps together for two models, and [`problems`] reports what didn't carry over.

mod anchors;
mod creatures;
mod floor;
mod humanoids;
mod layout;
mod lender_mesh;
mod matches;
mod pairing;
mod plan;
pub(super) mod problems;
mod resample;
mod same_rig;
mod suggest;
mod usage;

use super::{
    BorrowInfo, ModelSource, Retarget, Take,
    anatomy::{bind_pose, curves},
    check::takes::BoundChannel,
    report::origin_or,
};
use crate::Problem;
use pairing::Pairing;
use problems::file_of;

/// Carries any of one model's takes over to another. The error is why none can be.
pub(crate) struct Retargeter(Result<Pairing, Problem>);

impl Retargeter {
    /// Adds what is wrong with the settings to `problems`.
    pub(super) fn new(
        own: &ModelSource,
        other: &ModelSource,
        settings: &Retarget,
        problems: &mut Vec<Problem>,
    ) -> Retargeter {
        let figure = |model: &ModelSource, takes: &mut dyn Iterator<Item = Vec<BoundChannel>>| {
            bind_pose::figure(model, takes).map_err(|fault| {
                let subject = format!("takes can't be borrowed from {}", file_of(other));
                let cause = format!("the skeleton of {} is unsound: {}", file_of(model), fault.message);
                Problem::error(&fault.origin, format!("{subject}, as {cause}"))
            })
        };
        // What a model has borrowed already must not change what it makes of the next file.
        let figures = figure(own, &mut curves::of_own_takes(own))
            .and_then(|ours| Ok([ours, figure(other, &mut curves::of_takes(other))?]));
        Retargeter(figures.map(|figures| Pairing::new([own, other], figures, settings, problems)))
    }

    /// One of `other`'s takes, for `own`. They must be the models that this was made for.
    pub(super) fn take(&self, own: &ModelSource, other: &ModelSource, take: &Take) -> Take {
        let mut borrowed = Take {
            // The channels that are left out may be the longest.
            length: Some(take.seconds()),
            fps: take.fps,
            listed: take.listed,
            origin: origin_or(&take.origin, &other.origin).clone(),
            ..Take::new(&take.name)
        };
        let borrow_info = match &self.0 {
            Ok(pairing) => pairing.retarget([own, other], take, &mut borrowed),
            Err(fault) => BorrowInfo { faults: vec![fault.clone()], ..BorrowInfo::default() },
        };
        borrowed.borrow_info = Some(Box::new(borrow_info));
        borrowed
    }
}

#[cfg(feature = "import")]
impl Retargeter {
    /// The own joint that is matched with one of the other model's.
    pub(crate) fn own_joint(&self, source: usize) -> Option<usize> {
        self.0.as_ref().ok()?.own_joint(source)
    }

    /// A mask of the other model's joints, for this model's. See [`Pairing::mask`].
    pub(crate) fn mask(&self, subtrees: &[(usize, f32)]) -> Vec<(usize, f32)> {
        self.0.as_ref().map_or(Vec::new(), |pairing| pairing.mask(subtrees))
    }
}
