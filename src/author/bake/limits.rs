//! The limits on a model's frames, and what to tell the user who meets one.

use crate::author::check::rig::Rig;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The most frames × (joints + morph targets) in one clip.
const MAX_CLIP_KEYS: usize = 1 << 22;
/// The same for a whole model, mirrored twins included. It also bounds the source's keys, since each is evaluated.
const MAX_MODEL_KEYS: usize = 1 << 27;
/// How many times its limit on frames a clip's source may have in keys, which are then thinned.
const MAX_THINNING: usize = 16;

/// Why a clip can't be baked.
#[derive(PartialEq)]
pub(super) enum BakeError {
    /// The tolerance calls for too many frames.
    Clip,
    Model,
    /// The source has too many keys, whatever the tolerance.
    ClipKeys,
    ModelKeys,
    Other(String),
}

/// How many more frames a model may have.
pub(super) struct FrameLimits {
    /// A frame of a tiny rig still has its overhead.
    keys_per_frame: usize,
    frames: AtomicUsize,
    /// The frames at the source's keys, kept or not.
    source_frames: AtomicUsize,
}

impl FrameLimits {
    pub fn new(rig: &Rig) -> FrameLimits {
        let keys_per_frame = (rig.len() + rig.rest.morphs.len()).max(8);
        FrameLimits { keys_per_frame, frames: AtomicUsize::new(0), source_frames: AtomicUsize::new(0) }
    }

    /// The most frames in one clip.
    pub fn clip_frames(&self) -> usize {
        MAX_CLIP_KEYS / self.keys_per_frame
    }

    fn model_frames(&self) -> usize {
        MAX_MODEL_KEYS / self.keys_per_frame
    }

    pub fn admits(&self, frames: usize) -> bool {
        frames <= self.model_frames()
    }

    /// Counts the `frames` at one clip's source keys, before any is evaluated.
    pub fn take_keys(&self, frames: usize, has_twin: bool) -> Result<(), BakeError> {
        if frames > self.clip_frames() * MAX_THINNING {
            return Err(BakeError::ClipKeys);
        }
        let more = frames << u8::from(has_twin);
        let total = self.source_frames.fetch_add(more, Ordering::Relaxed) + more;
        if self.admits(total) { Ok(()) } else { Err(BakeError::ModelKeys) }
    }

    /// Takes `more` frames for a clip that has taken `taken` so far.
    pub fn take(&self, taken: &mut usize, more: usize) -> Result<(), BakeError> {
        *taken += more;
        if *taken > self.clip_frames() {
            return Err(BakeError::Clip);
        }
        let total = self.frames.fetch_add(more, Ordering::Relaxed) + more;
        if self.admits(total) { Ok(()) } else { Err(BakeError::Model) }
    }

    pub fn explain(&self, error: BakeError) -> String {
        let too_dense = format!(", and has over {MAX_THINNING} times as many keys, too many to thin");
        let (frames, more, advice) = match error {
            BakeError::Clip => (self.clip_frames(), "", "cut it into shorter clips, or loosen the tolerance"),
            BakeError::ClipKeys => (self.clip_frames(), &*too_dense, "cut it into shorter clips"),
            BakeError::Model => (self.model_frames(), "", "leave some clips out, or loosen the tolerance"),
            BakeError::ModelKeys => (self.model_frames(), ", for its keys alone", "leave some clips out"),
            BakeError::Other(why) => return why,
        };
        format!("it needs more than {frames} frames, the most for this skeleton{more}; {advice}")
    }
}
