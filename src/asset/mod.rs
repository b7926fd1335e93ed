//! Immutable runtime data: what a pack stores, and the tables derived from it on load.

pub(crate) mod blend;
pub(crate) mod data;
pub(crate) mod keys;
pub(crate) mod machine;
pub(crate) mod root;
pub(crate) mod skeleton;
mod transform;

pub use data::{LayerBlend, Mode, Role};
pub use machine::{Compare, Easing};
pub use skeleton::{Attachment, Conversion, Joint, Morph, Skeleton, Skin};
pub use transform::{Mat3x4, Transform};
