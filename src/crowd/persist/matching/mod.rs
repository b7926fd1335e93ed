//! Matches what was saved under one build of a model with another build, by name.
//!
//! | Module | Holds |
//! |---|---|
//! | `change` | what a lenient restore reports |
//! | `mapping` | each old index's new one, and whether what it names is unchanged |
//! | `compare` | the list of all that has changed |
//! | `carry` | how a layer goes on under content that has changed |
//! | `fitting` | renumbering and checking what bytes hold |

pub(super) mod carry;
pub(crate) mod change;
pub(super) mod compare;
pub(super) mod fitting;
pub(super) mod mapping;
