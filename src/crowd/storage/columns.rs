//! How a block of players is stored, and the way between that and [`Layers`].
//!
//! Nothing here counts down. A player stores the tick at which its next marker is `due`, so a step only reads that
//! column, and touches the rest for the few that are due. A *plain* player, one clip and nothing else, is no more than
//! its entries in the columns. Any other also has a node for each layer, which sleeps until the player's `alarm`.

use super::{
    catalog::{CURSOR_SHIFT, Catalog, Entry, MarkerEntry},
    clock::Clock,
    detail::Detail,
    pool::{Link, Pool},
};
use crate::{
    ModelId,
    asset::machine::Source,
    crowd::{
        events::{listening::Listener, record::RecordBody},
        layer::{
            context::Params,
            fade::Transitions,
            instance::{Instance, whole_rate},
            playhead::{NEVER, Playhead, Stage},
            state::{Active, LayerState, Layers},
        },
    },
    simd::Deadlines,
};

/// The rest of a player, which the step reads only when it wakes one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlayerRow {
    /// With `laps`, `clip`, `stage` and the flags, a plain player's voice. The speed is the clock's rate unless that is 0.
    /// Any other player keeps its [`PlayerRow::NEW_SPEED`] here.
    pub speed: u32,
    laps: i32,
    clip: u16,
    pub model: u16,
    /// The base layer's node, unless the player is plain.
    pub node: Link,
    pub listener: Listener,
    stage: Stage,
    flags: u16,
}

impl PlayerRow {
    const HAS_CLIP: u16 = 1;
    const PING_PONG: u16 = 1 << 1;
    /// The game last set a negative speed for its base layer.
    pub const REVERSED: u16 = 1 << 2;
    const MIRRORED: u16 = 1 << 3;
    pub const PAUSED: u16 = 1 << 4;
    /// Its alarm is set.
    pub const ARMED: u16 = 1 << 5;
    /// Something that a transition or a blend reads has changed, so it wakes as the next step starts.
    pub const DIRTY: u16 = 1 << 6;
    /// A layer plays a blend.
    pub const BLENDS: u16 = 1 << 7;
    /// Its base layer is a node that plays something, in no synced fade, so a speed concerns only that voice.
    pub const DEFERS_SPEED: u16 = 1 << 8;
    /// Besides, its clock runs and no layer above plays a blend.
    pub const TUNABLE: u16 = 1 << 9;
    /// Its base layer's node and clock have yet to take `speed`.
    pub const NEW_SPEED: u16 = 1 << 10;

    pub fn new(model: u16) -> PlayerRow {
        let listener = Listener::EVERYTHING;
        PlayerRow { speed: 0, laps: 1, clip: 0, model, node: Link::NONE, listener, stage: Stage::Finished, flags: 0 }
    }

    #[inline]
    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub fn set(&mut self, flag: u16, on: bool) {
        self.flags = self.flags & !flag | if on { flag } else { 0 };
    }

    #[inline]
    pub fn is_plain(&self) -> bool {
        self.node == Link::NONE
    }
}

/// A layer as it was at the tick `as_of`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub core: Active,
    pub as_of: u64,
    pub tail: Link,
    pub next: Link,
}

/// Ticks in `due` and `alarm` wrap at 32 bits. One that is not set lies as far ahead as can be, and means nothing when it
/// comes round.
#[derive(Debug, Default)]
pub(crate) struct Columns {
    pub due: Deadlines,
    pub alarm: Deadlines,
    pub clocks: Vec<Clock>,
    pub infos: Vec<PlayerRow>,
    pub details: Vec<Detail>,
    /// How many alarms are set. With none the step skips that column.
    pub armed: u32,
    /// A bit for each player that has yet to follow a new parameter or speed. It may outlast its cause, or its player.
    pub untuned: Vec<u64>,
    pub any_untuned: bool,
    pub nodes: Pool<Node>,
    pub tails: Pool<Transitions>,
}

impl Columns {
    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Columns) {
        self.due.copy_from(&other.due);
        self.alarm.copy_from(&other.alarm);
        self.clocks.clone_from(&other.clocks);
        self.infos.clone_from(&other.infos);
        self.details.clone_from(&other.details);
        (self.armed, self.any_untuned) = (other.armed, other.any_untuned);
        self.untuned.clone_from(&other.untuned);
        self.nodes.copy_from(&other.nodes);
        self.tails.copy_from(&other.tails);
    }

    /// The bytes that [`Columns::copy_from`] copies.
    pub fn bytes(&self) -> usize {
        let per_player = 2 * size_of::<u32>() + size_of::<Clock>() + size_of::<PlayerRow>() + size_of::<Detail>();
        self.clocks.len() * per_player + size_of_val(&*self.untuned) + self.nodes.bytes() + self.tails.bytes()
    }

    /// Adds a vacant slot.
    pub fn grow(&mut self, now: u64) {
        self.due.push(unset(now));
        self.alarm.push(unset(now));
        self.clocks.push(Clock::default());
        self.infos.push(PlayerRow::new(0));
        self.details.push(Detail::FULL);
        self.untuned.resize(self.clocks.len().div_ceil(64), 0);
    }

    /// Leaves a slot with nothing to do.
    pub fn vacate(&mut self, index: usize, now: u64) {
        self.free_nodes(index);
        self.set_alarm(index, now, NEVER);
        (self.due[index], self.clocks[index].rate, self.infos[index]) = (unset(now), 0, PlayerRow::new(0));
    }

    #[inline]
    fn free_nodes(&mut self, index: usize) {
        let mut link = std::mem::replace(&mut self.infos[index].node, Link::NONE);
        while let Some(&Node { tail, next, .. }) = self.nodes.get(link) {
            self.tails.free(tail);
            self.nodes.free(link);
            link = next;
        }
    }

    #[inline]
    fn set_alarm(&mut self, index: usize, now: u64, ticks: u64) {
        let info = &mut self.infos[index];
        self.armed = self.armed + u32::from(ticks != NEVER) - u32::from(info.is(PlayerRow::ARMED));
        info.set(PlayerRow::ARMED, ticks != NEVER);
        self.alarm[index] = (now as u32).wrapping_add(ticks.min(u32::MAX.into()) as u32);
    }

    /// Whether its alarm goes off in the next `ticks`.
    #[inline(always)]
    pub fn wakes_within(&self, index: usize, now: u64, ticks: u32) -> bool {
        self.infos[index].is(PlayerRow::ARMED) & (self.alarm[index].wrapping_sub(now as u32) <= ticks)
    }

    /// Brings its alarm forward to `ticks` from now, unless it is sooner.
    #[inline]
    pub fn wake_within(&mut self, index: usize, now: u64, ticks: u64) {
        if !self.wakes_within(index, now, ticks.min(u32::MAX.into()) as u32) {
            self.set_alarm(index, now, ticks);
        }
    }

    /// Wakes the player as the next step starts.
    #[inline]
    pub fn mark_dirty(&mut self, index: usize, now: u64) {
        self.infos[index].set(PlayerRow::DIRTY, true);
        self.set_alarm(index, now, 0);
    }

    /// Moves `head` to where the running clock of its player has it.
    #[inline(always)]
    pub fn read_clock(&self, index: usize, now: u64, stops: &[MarkerEntry], head: &mut Playhead) {
        let clock = &self.clocks[index];
        let left = clock.left(self.due[index].wrapping_sub(now as u32));
        head.along = stops[(clock.cursor >> CURSOR_SHIFT) as usize].at() - i64::from(left);
        head.lap = clock.laps.wrapping_mul(head.sign());
    }

    /// A shortcut for most plain players: the model and clip, whether mirrored, and the time `ahead` of `now`, if it
    /// runs forward and reaches no stop before then.
    #[inline(always)]
    pub fn cruising(
        &self,
        index: usize,
        now: u64,
        ahead: u32,
        stops: &[MarkerEntry],
    ) -> Option<(ModelId, u16, bool, i64)> {
        let (clock, ticks) = (&self.clocks[index], self.due[index].wrapping_sub(now as u32));
        if clock.rate == 0 || ahead >= ticks || clock.cursor & Clock::PLAIN == 0 {
            return None;
        }
        let stop = &stops[(clock.cursor >> CURSOR_SHIFT) as usize];
        let (mirrored, time) = (clock.cursor & Clock::MIRRORED != 0, stop.at() - i64::from(clock.left(ticks - ahead)));
        (stop.what.flags & RecordBody::BACKWARD == 0).then_some((stop.what.model, stop.what.owner, mirrored, time))
    }

    /// The playhead and speed of a plain player, unless it plays nothing.
    #[inline(always)]
    pub fn plain_head(&self, index: usize, now: u64, catalog: &Catalog) -> Option<(Playhead, u32)> {
        let (info, clock) = (&self.infos[index], &self.clocks[index]);
        if !info.is(PlayerRow::HAS_CLIP) {
            return None;
        }
        let mut head = Playhead {
            lap: clock.laps,
            along: clock.parked_at(),
            length: catalog.entry(info.model).model.tables().clip(info.clip).0.length.0,
            laps: info.laps,
            clip: info.clip,
            ping_pong: info.is(PlayerRow::PING_PONG),
            reversed: info.is(PlayerRow::REVERSED),
            mirrored: info.is(PlayerRow::MIRRORED),
            stage: info.stage,
        };
        if clock.rate == 0 {
            return Some((head, info.speed));
        }
        self.read_clock(index, now, &catalog.stops, &mut head);
        Some((head, clock.rate))
    }

    /// Fills `decks` with a player's layers as they are `now`.
    #[inline]
    pub fn load(&self, index: usize, now: u64, catalog: &Catalog, decks: &mut Layers) {
        decks.clear();
        let info = &self.infos[index];
        if info.is_plain() {
            let voice = |(head, speed): (Playhead, u32)| Instance::of_clip(head, Source::Clip(head.clip), speed);
            return decks.push(LayerState::new(0, self.plain_head(index, now, catalog).map_or(Instance::NONE, voice)));
        }
        let mut link = info.node;
        while let Some(node) = self.nodes.get(link) {
            // In two steps, so that a layer with no tail doesn't copy the room for one.
            decks.push(LayerState { core: node.core, tail: Transitions::default() });
            if let Some((deck, tail)) = decks.last_mut().zip(self.tails.get(node.tail)) {
                deck.tail.clone_from(tail);
            }
            if let Some(deck) = decks.last_mut().filter(|_| now != node.as_of && !info.is(PlayerRow::PAUSED)) {
                let clocked = link == info.node && self.clocks[index].rate != 0;
                deck.catch_up(now - node.as_of, clocked);
                if clocked {
                    self.read_clock(index, now, &catalog.stops, &mut deck.core.voice.head);
                }
            }
            link = node.next;
        }
        if info.is(PlayerRow::NEW_SPEED) {
            let (core, model) = (&mut decks[0].core, catalog.entry(info.model).model.tables());
            core.take_speed(info.speed, model);
            core.voice.rate = whole_rate(core.voice.natural_rate(model));
        }
    }

    /// Stores `decks` as a player's layers `now`, and sets its clock and alarm.
    pub fn store(&mut self, index: usize, now: u64, entry: &Entry, params: Params<'_>, decks: &mut Layers) {
        if decks.len() > 1 {
            decks.retain(|deck| deck.core.layer == 0 || deck.core.voice.source != Source::Nothing || !deck.is_bare());
        }
        let voice = &decks[0].core.voice;
        let plain = decks.len() == 1 && decks[0].is_bare() && !voice.is_blend();
        self.free_nodes(index);
        let (head, info) = (&voice.head, &mut self.infos[index]);
        if plain {
            (info.speed, info.laps, info.clip, info.stage) = (voice.speed, head.laps, head.clip, head.stage);
            info.set(PlayerRow::HAS_CLIP, voice.source != Source::Nothing);
            info.set(PlayerRow::PING_PONG, head.ping_pong);
            info.set(PlayerRow::MIRRORED, head.mirrored);
        } else {
            for deck in decks.iter().rev() {
                let tail = if deck.tail.is_empty() { Link::NONE } else { self.tails.insert(deck.tail.clone()) };
                info.node = self.nodes.insert(Node { core: deck.core, as_of: now, tail, next: info.node });
            }
        }
        let blends_above = decks[1..].iter().any(|deck| deck.core.voice.is_blend());
        info.set(PlayerRow::BLENDS, blends_above || voice.is_blend());
        info.set(PlayerRow::REVERSED, decks[0].core.logic.map_or(head.reversed, |logic| logic.reversed));
        info.set(PlayerRow::NEW_SPEED, false);
        let (paused, dirty) = (info.is(PlayerRow::PAUSED), info.is(PlayerRow::DIRTY));
        let clocked = self.set_clock(index, now, entry, voice, plain);
        let defers_speed = !plain && voice.source != Source::Nothing && !decks[0].tail.is_synced();
        self.infos[index].set(PlayerRow::DEFERS_SPEED, defers_speed);
        self.infos[index].set(PlayerRow::TUNABLE, defers_speed && clocked && !blends_above);
        let wakes =
            decks.iter().map(|deck| deck.next_wake(entry.model.tables(), params, clocked && deck.core.layer == 0));
        let wake = if dirty {
            0
        } else if paused {
            NEVER
        } else {
            wakes.min().unwrap_or(NEVER)
        };
        self.set_alarm(index, now, wake);
    }

    /// Has the clock cross the markers of the base layer's `voice`, and says whether it can.
    #[inline]
    fn set_clock(&mut self, index: usize, now: u64, entry: &Entry, voice: &Instance, plain: bool) -> bool {
        let (head, info, clock) = (&voice.head, &self.infos[index], &mut self.clocks[index]);
        let moves = head.stage == Stage::Moving && voice.rate > 0 && head.along < head.period();
        if !moves || voice.suppressed || info.is(PlayerRow::PAUSED) {
            clock.park(head.along);
            clock.laps = head.lap;
            self.due[index] = unset(now);
            return false;
        }
        let clip = entry.model.tables().clip(head.clip).1;
        let ring = clip.ring(head.course());
        let next = ring.partition_point(|marker| marker.at <= head.along);
        let flag = |on: bool, flag: u32| if on { flag } else { 0 };
        clock.cursor = ((entry.first_stop + clip.first_marker(head.course()) + next) as u32) << CURSOR_SHIFT
            | flag(head.mirrored, Clock::MIRRORED)
            | flag(info.listener == Listener::NOTHING, Clock::MUTED)
            | flag(info.listener.0 > Listener::NOTHING.0, Clock::FILTERED)
            | flag(plain, Clock::PLAIN);
        clock.laps = head.lap.wrapping_mul(head.sign());
        self.due[index] = (now as u32).wrapping_add(clock.aim((ring[next].at - head.along) as u32, voice.rate));
        true
    }
}

/// The deadline that is furthest from `now`.
#[inline]
fn unset(now: u64) -> u32 {
    (now as u32).wrapping_sub(1)
}
