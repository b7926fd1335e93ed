//! Editable source data, and the builder that checks and bakes it.

pub mod builtin;
mod source;

pub use source::*;
