//! The arguments that commands share, and opening the model that they name.

use crate::report::{Failure, Outcome};
use std::{fs, path::PathBuf};
use throng::Registry;

/// The game's payload types.
#[derive(clap::Args)]
pub struct SchemaArg {
    /// The JSON Schema of the game's payload types, as its registry exports it
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
}

impl SchemaArg {
    /// The schema's types, or else those that ship with the library.
    pub fn registry(&self) -> Outcome<Registry> {
        let Some(path) = &self.schema else { return Ok(Registry::new()) };
        let text = fs::read_to_string(path).map_err(|cause| Failure::file(path, cause))?;
        Registry::from_schema(text.trim_start_matches('\u{feff}')).map_err(|cause| Failure::file(path, cause))
    }
}
