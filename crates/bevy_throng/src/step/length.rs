//! How long a step is.

use bevy::prelude::*;
use std::time::Duration;

/// The plugin's `longest_step`.
#[derive(Resource)]
pub(crate) struct LongestStep(pub Duration);

/// The coming step, or else the last.
#[derive(Resource, Default)]
pub(crate) struct StepTime {
    pub length: Duration,
    /// The time on its schedule's clock when it is over.
    pub end: Duration,
}

pub(crate) fn measure(time: Res<Time>, longest: Res<LongestStep>, mut step: ResMut<StepTime>) {
    *step = StepTime { length: time.delta().min(longest.0), end: time.elapsed() };
}
