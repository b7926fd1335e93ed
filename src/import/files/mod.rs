//! Files as bytes and text, whatever they hold: where they are, what they are called, and how they were saved.

pub mod disk;
mod folders;
pub mod names;
mod storage;
pub mod text;

pub use folders::{Folders, missing};
pub use storage::{Files, Storage};
