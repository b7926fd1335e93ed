//! The arguments that commands share, and opening the model that they name.

use std::path::PathBuf;

/// The game's payload types.
#[derive(clap::Args)]
pub struct SchemaArg {
    /// The JSON Schema of the game's payload types, as its registry exports it
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
}
