//! Payloads, their registry, patterns and sync keys.

use serde::{Deserialize, Serialize};

/// A payload as data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawPayload {}

/// A pattern as data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawPattern {}
