//! The joint hierarchy, and what a renderer needs to bind meshes to it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Skeleton {}
