//! The second playhead of a locomotion blend.
//!
//! Its clips that move keep in step, and the one that stands goes at its own pace. So there are two playheads, and one runs
//! at a time. The other is *parked*: a walker shows its idle as it left it, and one that sets off again does so from the
//! point of the stride at which it stopped. No pose jumps, and footsteps alternate across a stop.

use super::{
    playhead::{Playhead, Stage},
    sync_group::SyncGroup,
};
use crate::{
    asset::format::blend::{MAX_LOCOMOTION_CLIP, MAX_MEMBERS},
    time::{FINE, Ticks},
};

const TIME_BITS: u32 = 26;

const _: () = assert!(MAX_LOCOMOTION_CLIP.0 < 1 << TIME_BITS && MAX_MEMBERS <= 1 << (u32::BITS - TIME_BITS));

/// Bits 0-25: a time in ticks. Bits 26-31: its clip, as a position in the blend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Parked(u32);

impl Parked {
    /// That of anything but a locomotion blend with both kinds of clip. It is also the start of such a blend's first clip, so
    /// only [`has_parked`] tells whether anything is parked.
    pub const NONE: Parked = Parked(0);

    fn new(member: u8, time: u32) -> Parked {
        Parked(u32::from(member) << TIME_BITS | time)
    }

    pub fn checked(member: u8, time: Ticks) -> Option<Parked> {
        (usize::from(member) < MAX_MEMBERS && time <= MAX_LOCOMOTION_CLIP).then(|| Parked::new(member, time.0))
    }

    /// Parks the playhead of `member` at the last whole tick that it came to. Markers are on whole ticks, so it has passed
    /// the same ones.
    pub fn at(member: u8, head: &Playhead) -> Parked {
        let rounding = if head.is_backward() { FINE - 1 } else { 0 };
        Parked::new(member, ((head.time() + rounding) / FINE) as u32)
    }

    /// The first of a blend's clips that doesn't follow its leader, as far through as the leader's `head` is.
    #[inline]
    pub fn beside(head: &Playhead, group: SyncGroup<'_>) -> Parked {
        let Some(member) = first_apart(group) else { return Parked::NONE };
        let other = group.member(member);
        Parked::at(member as u8, &head.scaled_to(other.clip, other.length))
    }

    #[inline(always)]
    pub fn member(self) -> u8 {
        (self.0 >> TIME_BITS) as u8
    }

    #[inline(always)]
    pub fn ticks(self) -> Ticks {
        Ticks(self.0 % (1 << TIME_BITS))
    }

    /// Its playhead, as it takes over from `running`. It goes on with that one's laps, direction and finish.
    pub fn resume(self, running: &Playhead, group: SyncGroup<'_>) -> Playhead {
        let member = group.member(self.member().into());
        let mut head = running.scaled_to(member.clip, member.length);
        if running.is_finished() {
            return head;
        }
        if head.stage == Stage::Finished {
            head.stage = Stage::Placed;
        }
        let lap = head.lap;
        head.place(self.ticks().fine(), running.is_backward());
        if head.laps == 0 {
            head.lap = lap;
        }
        head
    }

    /// Whether a blend can have this parked.
    pub fn fits(self, group: SyncGroup<'_>) -> bool {
        let member = usize::from(self.member());
        match group.tables.members.get(member) {
            _ if !has_parked(group) => self == Parked::NONE,
            Some(parked) => !group.follows_leader(member) && self.ticks().0 <= parked.length,
            None => false,
        }
    }
}

/// Whether a blend has both a clip that stands and one that moves.
pub(crate) fn has_parked(group: SyncGroup<'_>) -> bool {
    first_apart(group).is_some()
}

/// The first of a blend's clips that doesn't follow its leader.
#[inline]
fn first_apart(group: SyncGroup<'_>) -> Option<usize> {
    let count = if group.tables.is_locomotion() { group.tables.members.len() } else { 0 };
    (0..count).find(|&member| !group.follows_leader(member))
}
