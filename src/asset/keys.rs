//! A clip's frames, laid out for the kernels, and a plain sampler.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Keys {}
