//! Checks source data and resolves its names to indices. Each part reports all that it finds and carries on.

pub(super) mod blends;
pub(super) mod clips;
pub(super) mod cut;
pub(super) mod events;
pub(super) mod layers;
pub(super) mod machines;
pub(super) mod reduce;
pub(super) mod rig;
pub(super) mod takes;
