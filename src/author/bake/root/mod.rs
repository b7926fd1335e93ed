//! Takes root motion out of poses, so that the track composed with what remains gives the original.
//!
//! A [`Plan`] holds the choices for one clip: whose travel it is, where that joint overturns, and whether the clip must
//! first be brought back to where its take starts. An [`Extractor`] carries them out on the clip, or on its twin.

mod extractor;
mod heading;
mod joint;
mod plan;
mod setting;

pub(super) use {extractor::Extractor, joint::RootJoint, plan::Plan, setting::FAR};
