//! Clips that are borrowed from another model: they look as they do there, on this body's proportions.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/posed.rs"]
mod posed;
#[allow(dead_code, reason = "the content tests use the rest")]
#[path = "../content/project.rs"]
mod project;

mod cases;
mod corpus;
mod creatures;
mod generated;
mod measure;
mod random;
mod rigs;
mod sidecars;
