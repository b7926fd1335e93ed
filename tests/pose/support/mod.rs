//! The plain model, and the rigs and crowds that the tests pose.

pub mod humanoids;
pub mod plain;
pub mod rig;
pub mod scene;
