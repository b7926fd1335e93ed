//! Decides which players a paced call writes.
//!
//! Of the players that are posed once in n calls, each new one starts a call later than the last did, modulo n. So
//! every call has the same share of them, whatever their slots.

use super::job::Job;
use crate::{
    crowd::{Crowd, Detail},
    player::Player,
};

/// What a series of paced calls has written to one output buffer. See [`Batch::paced`](crate::Batch::paced).
///
/// Keep one for each buffer, and list all the visible players in each call: a player that one call leaves out counts
/// as hidden, and is written as soon as it is listed again.
#[derive(Clone, Debug, Default)]
pub struct Pacer {
    calls: u64,
    /// By slot.
    seen: Vec<Seen>,
    /// For each interval, the wait that the next player to appear gets.
    turns: Vec<u8>,
    written: Vec<Player>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    /// The last call that listed the player, counted from 1.
    call: u64,
    place: Place,
    /// Calls to skip before the next pose.
    wait: u8,
}

/// If any of this changes, the buffer doesn't hold the player's pose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Place {
    generation: u32,
    offset: u32,
    len: u32,
    detail: Detail,
}

impl Pacer {
    /// A pacer whose first call writes every player.
    pub fn new() -> Pacer {
        Pacer::default()
    }

    /// The players that the last call wrote, in the order of their offsets.
    pub fn written(&self) -> &[Player] {
        &self.written
    }

    /// Makes the next call write every player, as is needed when the buffer has lost its contents.
    pub fn reset(&mut self) {
        self.calls += 1;
    }

    /// Counts a call, and keeps the jobs that it must do.
    pub(super) fn keep_due(&mut self, crowd: &Crowd, jobs: &mut Vec<Job>) {
        self.calls += 1;
        self.written.clear();
        self.written.reserve(jobs.len());
        self.turns.resize(usize::from(u8::MAX) + 1, 0);
        self.seen.resize(self.seen.len().max(crowd.slot_count()), Seen::default());
        jobs.retain(|job| {
            let detail = crowd.detail_at(job.slot);
            let Some(player) = crowd.player_at(job.slot).filter(|_| !detail.is_baked()) else { return false };
            let place = Place { generation: player.generation, offset: job.offset, len: job.len, detail };
            let seen = &mut self.seen[player.slot()];
            let appeared = seen.call + 1 != self.calls || seen.place != place;
            let due = appeared || seen.wait == 0;
            let wait = if appeared {
                let turn = &mut self.turns[usize::from(detail.interval())];
                std::mem::replace(turn, (*turn + 1) % detail.interval())
            } else {
                seen.wait.checked_sub(1).unwrap_or(detail.interval() - 1)
            };
            *seen = Seen { call: self.calls, place, wait };
            self.written.extend(due.then_some(player));
            due
        });
    }
}
