//! The content pipeline, from files on disk to a running crowd, through the `throng` command where it has one.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/counting.rs"]
mod counting;
#[path = "../common/hoof.rs"]
mod hoof;

mod check;
mod classes;
mod codegen;
mod cutting;
mod engine_files;
mod globs;
mod hooves;
mod in_a_crowd;
mod messages;
mod other_files;
mod pack;
mod project;
mod rebuild;
mod saved_forms;
mod set_class;
mod shared_joints;
mod shared_markup;
