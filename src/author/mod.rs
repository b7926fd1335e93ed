//! Editable source data, and the builder that checks and bakes it.
//!
//! A [`ModelSource`] comes from an importer or from your own code. Its parts are plain values with public fields and
//! chainable setters. Nothing is checked until [`ModelSource::build`], which reports every problem at once.
//!
//! ```
//! use throng::author::{ClipSource, EventSource, JointSource, ModelSource};
//!
//! let walk = ClipSource::still("Walk", 1.0);
//! let walk = walk.event(EventSource::at("Left", 0.25)).event(EventSource::at("Right", 0.75));
//! let model = ModelSource::new("walker").joint(JointSource::new("root")).clip(walk).build()?;
//! assert_eq!(model.clip_info(model.clip("Walk")?)?.events().len(), 2);
//! # Ok::<(), throng::Error>(())
//! ```

// Each of these uses only those before it:
//
//   source             the public data
//   math, report       poses in `f64`; problems, and looking names up
//   check              names to indices, and cuts to ticks
//   anatomy            the bind pose, a humanoid's joints, and the meshes' extent
//   gait, retarget     ground speeds and footsteps; another model's takes on this one
//   bake               curves to keys
//   the other files    the methods of `ModelSource`, among which `build` runs the stages

mod anatomy;
mod bake;
mod build;
pub mod builtin;
mod check;
mod edit;
mod gait;
mod math;
mod normalize;
mod palettes;
mod report;
pub(crate) mod retarget;
mod scale_joints;
mod source;

pub use crate::asset::machine::Compare;
pub use palettes::SharedSkin;
pub use source::*;
#[cfg(feature = "import")]
pub(crate) use {math::slerp, report::listed};
