//! What baking makes of a clip.

mod accuracy;
mod mirroring;
mod root_motion;
mod root_travel;
mod sharing;
mod thinning;
