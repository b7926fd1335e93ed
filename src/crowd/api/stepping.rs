//! Advancing time.

use super::Crowd;
use crate::{asset::clip::root_motion::RootMotion, crowd::events::queue::EventQueue, error::Result, time::Span};

impl Crowd {
    /// Advances every player by `time`, and puts what they fire in `events`.
    ///
    /// `time` is seconds, a `Duration` or [`Ticks`](crate::Ticks), up to 24 hours. It is rounded to the nearest tick, and
    /// the remainder is carried to the next step.
    pub fn step(&mut self, time: impl Into<Span>, events: &mut EventQueue) -> Result<()> {
        self.advance(time.into(), events, None)
    }

    /// Like [`Crowd::step`], and also fills `motion` with each player's root motion, at its [`Player::slot`](crate::Player::slot).
    pub fn step_with_motion(
        &mut self,
        time: impl Into<Span>,
        events: &mut EventQueue,
        motion: &mut Vec<RootMotion>,
    ) -> Result<()> {
        self.advance(time.into(), events, Some(motion))
    }

    fn advance(&mut self, time: Span, events: &mut EventQueue, motion: Option<&mut Vec<RootMotion>>) -> Result<()> {
        let (ticks, remainder) = time.carrying(self.state.remainder, "step")?;
        let motion = motion.map_or(&mut [][..], |motion| {
            motion.resize(self.state.slots, RootMotion::default());
            motion
        });
        self.stepper.step(&mut self.state, &self.catalog, ticks, events, motion);
        self.state.remainder = remainder;
        Ok(())
    }
}
