//! What a line of speeds and a plane of velocities are both made from.

/// Under this part of the slowest clip's speed, a player stands.
pub(super) const STANDING: f32 = 1.0 / 1_024.0;

/// The greatest cadence, and that of a player that stands. Its clip's duration counts as 1, so that its pace is 1.
pub(crate) const MAX_CADENCE: f32 = 1.0;

/// One of a blend's clips that move, at its `place`: a speed or a velocity.
#[derive(Clone, Copy)]
pub(super) struct Mover<P> {
    pub member: u8,
    pub place: P,
    pub stride: f32,
}
