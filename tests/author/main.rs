//! Building models from source data: checks, cuts, baking, mirroring and root motion.

#[cfg(feature = "import")]
#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "the retargeting tests use the rest")]
#[path = "../common/posed.rs"]
mod posed;

mod bake;
mod classes;
#[cfg(feature = "import")]
mod corpus;
mod cutting;
mod editing;
mod layers;
mod machines;
mod normalizing;
mod oracle;
mod palettes;
mod problems;
mod props;
mod skeleton;
mod support;
