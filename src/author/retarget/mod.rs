//! Fits another model's takes to this one, so that they look as they do on their own model.
//!
//! ```text
//! figure ─→ matches ─→ same_rig ────────────────────────────→ the keys as they are
//!                  └─→ people or creatures → layout → plan → resample → new keys
//! ```
//!
//! A [`Figure`] is a skeleton in its stance. [`matches`] pairs two figures' joints by name. If they are one rig, that is
//! all. Otherwise [`people`] matches two humanoids by their parts, which [`humanoid`] finds, or [`creatures`] makes do
//! with the names. Either gives a [`layout`], from which [`plan`] works out what moves each joint.
//! [`pairing`] puts those together for two models, and [`findings`] reports what didn't carry over.

mod advice;
mod anchors;
mod bind;
mod creatures;
mod curves;
mod fate;
mod figure;
pub(super) mod findings;
mod floor;
mod frame;
mod humanoid;
mod layout;
mod matches;
mod pairing;
mod people;
mod plan;
mod resample;
mod same_rig;
mod stand;
mod words;

pub(super) use {
    bind::figure as bound_figure,
    figure::Figure,
    humanoid::{Humanoid, Limb},
    stand::{facing, stand as stand_neutrally},
    words::side_and_rest,
};

use super::{Loan, ModelSource, Retarget, Take, check::takes::Bound, report::origin_or};
use crate::Problem;
use findings::file_of;
use pairing::Pairing;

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
        let figure = |model: &ModelSource, takes: &mut dyn Iterator<Item = Vec<Bound>>| {
            bind::figure(model, takes).map_err(|fault| {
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
        let loan = match &self.0 {
            Ok(pairing) => pairing.lend([own, other], take, &mut borrowed),
            Err(fault) => Loan { faults: vec![fault.clone()], ..Loan::default() },
        };
        borrowed.loan = Some(Box::new(loan));
        borrowed
    }
}
