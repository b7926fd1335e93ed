
#[path = "../common/mod.rs"]
mod common;

mod blends;
mod feet;
mod following;
mod support;
