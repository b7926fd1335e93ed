//! A layer as poses and root motion read it.
//!
//! They read most players in every frame, and loading a whole layer would copy several cache lines. So a view borrows
//! the fading instances where they are stored, and moves on just the playheads that it uses.

use super::{fade::Transitions, instance::Instance, playhead::Playhead};
use crate::asset::blend::weights::fraction;

pub(crate) struct LayerView<'a> {
    pub instance: &'a Instance,
    pub fade: Option<FadeView<'a>>,
    pub weight: f32,
    pub layer: u8,
}

/// A fade that is under way.
#[derive(Clone, Copy)]
pub(crate) struct FadeView<'a> {
    /// As they were `behind` ticks ago.
    pub transitions: &'a Transitions,
    pub behind: u32,
    /// Ticks since it began.
    pub age: u64,
}

impl FadeView<'_> {
    /// Calls `visit` with each fading instance, oldest first, its playhead now, and its weight in `later` ticks. Gives the
    /// incoming instance's weight then.
    #[inline(always)]
    pub fn for_each_fading(self, later: f64, mut visit: impl FnMut(&Instance, &Playhead, f64)) -> f64 {
        let progress = self.transitions.progress(self.age as f64 + later);
        for fading in &self.transitions.fading {
            visit(
                &fading.instance,
                &fading.instance.head_after(self.behind),
                (1.0 - progress) * fraction(fading.share),
            );
        }
        progress
    }
}

impl LayerView<'_> {
    /// Calls `visit` with each instance, oldest first, its playhead and its weight.
    #[inline(always)]
    pub fn for_each_instance(&self, mut visit: impl FnMut(&Instance, &Playhead, f64)) {
        let progress = match self.fade {
            Some(fade) => fade.for_each_fading(0.0, &mut visit),
            None => 1.0,
        };
        visit(self.instance, &self.instance.head, progress);
    }
}
