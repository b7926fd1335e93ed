//! Root motion: the travel that baking takes out of a clip.

use serde::{Deserialize, Serialize};

/// Where the character's frame is through a clip, relative to where it starts. Linear between samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RootTrack {
    /// In ticks, never falling, from 0 to the clip's length. At least one.
    pub times: Vec<u32>,
    /// x, y, z in metres and the unwrapped turn about +Y in radians, at each time. The first is all zeros.
    pub samples: Vec<[f32; 4]>,
}
