//! Immutable runtime data: what a pack stores, and the tables derived from it on load.

pub(crate) mod blend;
pub(crate) mod data;
pub(crate) mod envelope;
mod handles;
mod info;
pub(crate) mod keys;
pub(crate) mod library;
pub(crate) mod machine;
pub(crate) mod members;
mod model;
pub(crate) mod pack;
pub(crate) mod ring;
pub(crate) mod root;
pub(crate) mod skeleton;
pub(crate) mod sync;
pub(crate) mod tables;
mod timeline;
mod transform;
mod validate;
pub(crate) mod walk;
pub(crate) mod weights;

pub use data::{LayerBlend, Mode, Role};
pub use handles::{Blend, ClassId, Clip, ClipIndex, Layer, Machine, ModelId, Param, Trigger};
pub use info::{BlendInfo, ClipInfo, EventInfo, MachineInfo};
pub use library::Library;
pub use machine::Easing;
pub use model::{ClipRef, Model};
pub use skeleton::{Attachment, Conversion, Joint, Morph, Skeleton, Skin};
pub use transform::{Mat3x4, Transform};
