//! Editable source data, and the builder that checks and bakes it.

mod bake;
mod build;
pub mod builtin;
mod check;
mod edit;
mod math;
mod report;
mod source;

pub use source::*;
