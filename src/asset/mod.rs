//! Immutable runtime data: what a pack stores, and the tables derived from it on load.

pub(crate) mod blend;
pub(crate) mod clip;
pub(crate) mod format;
pub(crate) mod handles;
mod info;
pub(crate) mod library;
pub(crate) mod machine;
mod model;
pub(crate) mod skeleton;
pub(crate) mod tables;

pub use format::data::{LayerBlend, Mode, Role};
pub use handles::{Blend, ClassId, Clip, ClipIndex, Layer, Machine, ModelId, Param, Trigger};
pub use info::{BlendInfo, ClipInfo, EventInfo, MachineInfo};
pub use library::Library;
pub use machine::Easing;
pub use model::{ClipRef, Model};
pub use skeleton::{
    Attachment, Conversion, Joint, Morph, Skeleton, Skin,
    transform::{Mat3x4, Transform},
};
