//! Editable source data, and the builder that checks and bakes it.

mod source;

pub use source::*;
