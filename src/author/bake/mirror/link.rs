//! How one joint's axes map to its partner's.

use glam::{DAffine3, DQuat, DVec3};

/// From a joint's space to its partner's: a turn and a uniform scale, which is −1 between like sides.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub turn: DQuat,
    pub scale: f64,
}

impl Link {
    /// An offset in the partner's space, in the joint's own.
    pub fn offset(&self, offset: DVec3) -> DVec3 {
        self.turn.conjugate() * offset / self.scale
    }

    pub fn matrix(&self, translation: DVec3) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(DVec3::splat(self.scale), self.turn, translation)
    }
}
