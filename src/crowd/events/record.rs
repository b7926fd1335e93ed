//! One entry of the event queue, as plain data.

use crate::{
    asset::{
        clip::ring::Mark,
        handles::{Clip, ModelId},
    },
    player::Player,
    time::Ticks,
};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// What a [`Record`] reports.
// Stored in snapshots, by number: new variants go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The playhead arrived at a point event.
    Event,
    /// A range opened.
    Begin,
    /// A range closed; [`Record::end_reason`] says why.
    End,
    /// The playhead crossed a loop's seam.
    Looped,
    /// A ping-pong turned at an end.
    Turned,
    /// A one-shot, or the last of its laps, reached its end.
    Finished,
    /// A clip that had not finished was replaced or stopped.
    Interrupted,
    /// A state machine entered a state.
    Entered,
    /// A state machine left a state.
    Exited,
    /// The records of [`Record::count`] whole laps were left out, to keep within the queue's limit.
    FoldedLaps,
    /// The records of [`Record::count`] transitions, and of all that played between them, were left out likewise.
    FoldedTransitions,
}

impl Kind {
    /// The kind of record that arriving at a marker makes, short of a finish.
    pub(crate) const fn of_mark(mark: Mark) -> Option<Kind> {
        match mark {
            Mark::Point => Some(Kind::Event),
            Mark::Begin => Some(Kind::Begin),
            Mark::End => Some(Kind::End),
            Mark::Seam => Some(Kind::Looped),
            Mark::Turn => Some(Kind::Turned),
            Mark::Silent => None,
        }
    }
}

/// Why a range closed.
// Stored in snapshots, by number: new variants go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EndReason {
    /// The playhead arrived at its far edge.
    Completed,
    /// It covers the whole clip, and the clip finished.
    Finished,
    /// The playhead stood on its near edge, and turned back.
    Reversed,
    /// A seek left it.
    Seek,
    /// Another clip took over.
    Switch,
    /// Its layer was stopped.
    Stop,
    /// Its player was despawned.
    Despawn,
    /// Its player stopped listening to it.
    Muted,
    /// Its model was reloaded.
    Reload,
}

impl EndReason {
    /// Whether the range was cut short.
    pub fn is_interrupted(self) -> bool {
        !matches!(self, EndReason::Completed | EndReason::Finished)
    }
}

/// One entry of the queue: 32 bytes, the same bits on every platform. An [`Event`](crate::Event) adds names and
/// payloads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Record {
    pub(crate) player: Player,
    pub(crate) tag: u64,
    pub(crate) tick: u32,
    pub(crate) body: RecordBody,
}

/// The part of a record that doesn't depend on who or when, so that a marker can hold it ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct RecordBody {
    pub model: ModelId,
    /// The low half is the index of the event or state. The high half is 0, or counts from 1 into the models that were
    /// removed or replaced before the record was delivered. A folded record has its count here instead.
    pub detail: u32,
    /// From bit 0: mirrored, backward, two bits of layer, four of reason.
    pub flags: u8,
    pub kind: u8,
    /// The index of the clip, or of the machine.
    pub owner: u16,
}

impl RecordBody {
    pub const MIRRORED: u8 = 1;
    pub const BACKWARD: u8 = 2;
    pub const LAYER_SHIFT: u8 = 2;
    pub const REASON_SHIFT: u8 = 4;

    /// The index of the event or state.
    pub fn item(&self) -> u16 {
        self.detail as u16
    }

    /// If its model has left the crowd, that model's position among those that have.
    pub fn retired(&self) -> Option<usize> {
        (self.detail as usize >> 16).checked_sub(1).filter(|_| self.kind < Kind::FoldedLaps as u8)
    }
}

impl Record {
    /// The player that it is about.
    #[inline]
    pub fn player(&self) -> Player {
        self.player
    }

    /// The game's own number for that player.
    #[inline]
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// What happened.
    #[inline]
    pub fn kind(&self) -> Kind {
        use Kind::*;
        const KINDS: [Kind; 11] =
            [Event, Begin, End, Looped, Turned, Finished, Interrupted, Entered, Exited, FoldedLaps, FoldedTransitions];
        KINDS.get(usize::from(self.body.kind)).copied().unwrap_or(Event)
    }

    /// The first whole tick of its step by which it had happened. What commands caused before the step has tick 0.
    #[inline]
    pub fn tick(&self) -> Ticks {
        Ticks(self.tick)
    }

    /// The player's model.
    #[inline]
    pub fn model(&self) -> ModelId {
        self.body.model
    }

    /// The clip that it comes from; `None` for the records of a state machine.
    #[inline]
    pub fn clip(&self) -> Option<Clip> {
        let of_machine = matches!(self.kind(), Kind::Entered | Kind::Exited | Kind::FoldedTransitions);
        (!of_machine).then_some(Clip { model: self.body.model, index: self.body.owner })
    }

    /// The position of its layer in the model; the base layer is 0.
    #[inline]
    pub fn layer_index(&self) -> usize {
        usize::from(self.body.flags >> RecordBody::LAYER_SHIFT & 3)
    }

    /// Whether clip time was falling.
    #[inline]
    pub fn is_backward(&self) -> bool {
        self.body.flags & RecordBody::BACKWARD != 0
    }

    /// Whether the clip was playing mirrored.
    #[inline]
    pub fn is_mirrored(&self) -> bool {
        self.body.flags & RecordBody::MIRRORED != 0
    }

    /// For an `End`, why the range closed.
    pub fn end_reason(&self) -> Option<EndReason> {
        use EndReason::*;
        const REASONS: [EndReason; 9] = [Completed, Finished, Reversed, Seek, Switch, Stop, Despawn, Muted, Reload];
        REASONS
            .get(usize::from(self.body.flags >> RecordBody::REASON_SHIFT))
            .copied()
            .filter(|_| self.kind() == Kind::End)
    }

    /// For an `Event`, `Begin` or `End`, the event's position among its clip's.
    #[inline]
    pub fn event_index(&self) -> Option<usize> {
        (self.body.kind <= Kind::End as u8).then_some(self.body.item().into())
    }

    /// For an `Entered` or `Exited`, the state's position among its machine's.
    #[inline]
    pub fn state_index(&self) -> Option<usize> {
        matches!(self.kind(), Kind::Entered | Kind::Exited).then_some(self.body.item().into())
    }

    /// For a folded record, how many laps or transitions it stands for.
    pub fn count(&self) -> Option<u32> {
        matches!(self.kind(), Kind::FoldedLaps | Kind::FoldedTransitions).then_some(self.body.detail)
    }
}
