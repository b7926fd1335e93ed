//! What a locomotion blend shows, and how it falls in step. Both follow from its [two playheads](super::parked).

pub(crate) mod shown;
pub(crate) mod synced;
