//! Building models from source data: checks, cuts, baking, mirroring and root motion.

#[cfg(feature = "import")]
#[path = "../common/mod.rs"]
mod common;

mod baking;
mod classes;
#[cfg(feature = "import")]
mod corpus;
mod cutting;
mod editing;
mod layers;
mod machines;
mod mirroring;
mod normalizing;
mod oracle;
mod problems;
mod props;
mod root_motion;
mod root_travel;
mod sharing;
mod skeleton;
mod support;
mod thinning;
