//! The content pipeline, from files on disk to a running crowd, through the `throng` command where it has one.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/counting.rs"]
mod counting;
#[path = "../common/hoof.rs"]
mod hoof;

mod commands {
    mod check;
    mod codegen;
    mod pack;
    mod rebuild;
    mod set_class;
}
mod sharing {
    mod globs;
    mod joints;
    mod markup;
    mod other_files;
}

mod classes;
mod cutting;
mod engine_files;
mod hooves;
mod in_a_crowd;
mod messages;
mod project;
mod props;
mod saved_forms;
