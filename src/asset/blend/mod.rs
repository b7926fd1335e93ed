//! What playing a blend reads: its clips, and the way from parameters to their weights.

pub(crate) mod locomotion;
pub(crate) mod members;
pub(crate) mod space;
pub(crate) mod weights;
