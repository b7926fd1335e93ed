//! One clip or blend as it plays.
//!
//! A blend has a single playhead, its leader's, so to the step it is a clip with another rate. The other clips' times
//! are functions of the leader's. The rate changes only when the weights do, which keeps any step exact.

use super::{
    context::{Context, flags},
    crossing::{cross, fire_sync_markers},
    cursor::{EventCursor, EventMask},
    params::Params,
    parked::{Parked, has_parked},
    playhead::{Playhead, Stage},
    request::{PlayRequest, Start},
    sync_group::SyncGroup,
    wait::{NEVER, ticks_to},
};
use crate::{
    asset::{
        blend::{locomotion::MAX_CADENCE, weights::Weights},
        machine::Source,
        tables::Tables,
    },
    crowd::events::record::{EndReason, Kind},
    simd::step::Real,
    time::MAX_RATE,
};

/// The fastest that sync may drive a playhead. A day at this rate still fits 63 bits.
const MAX_SYNCED_RATE: u32 = 1 << 30;

/// A number whose whole part is the rate nearest to `rate`, but never 0 for one that isn't.
#[inline(always)]
pub(crate) fn rounded_rate<R: Real>(rate: R) -> R {
    let rounded = (rate + rate.constant(0.5)).greater(rate.constant(1.0)).lesser(rate.constant(MAX_SYNCED_RATE.into()));
    rounded.only(rate.constant(0.0).less(rate))
}

/// The whole part of [`rounded_rate`].
#[inline(always)]
pub(crate) fn whole_rate(rate: f64) -> u32 {
    rounded_rate(rate) as i32 as u32
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Instance {
    pub head: Playhead,
    pub source: Source,
    /// The speed that was asked for, without its sign.
    pub speed: u32,
    /// The playhead's fine units per tick, which sync makes differ from the speed.
    pub rate: u32,
    /// The playhead's clip, as a position in the blend.
    pub leader: u8,
    /// The leader only keeps time: the blend shows a clip that can't take over from it yet.
    pub suppressed: bool,
    pub weights: Weights,
    pub parked: Parked,
}

/// Where a blend's leader is to hand over, and to which member.
#[derive(Clone, Copy)]
struct Handover {
    distance: i64,
    to: usize,
}

impl Instance {
    pub const NONE: Instance = Instance::unweighed(Playhead::NONE, Source::Nothing, 0);

    /// All there is to a clip. A blend has yet to be given its leader and weights.
    pub const fn unweighed(head: Playhead, source: Source, speed: u32) -> Instance {
        Instance {
            head,
            source,
            speed,
            rate: speed,
            leader: 0,
            suppressed: false,
            weights: Weights::NONE,
            parked: Parked::NONE,
        }
    }

    /// What plays `source` with its clip at `leader` where `head` is. A blend has yet to be given its weights.
    pub fn led_by(leader: usize, head: Playhead, source: Source, speed: u32, model: &Tables) -> Instance {
        let mut instance = Instance { leader: leader as u8, ..Instance::unweighed(head, source, speed) };
        if let Some(group) = instance.sync_group(model) {
            instance.parked = Parked::beside(&head, group);
        }
        instance
    }

    pub fn new(request: &PlayRequest, model: &Tables, params: Params<'_>) -> Instance {
        let clips = model.clips_of(&request.source);
        let first = clips.iter().position(|&clip| model.clip(clip).0.length.0 > 0).unwrap_or(0);
        let Some(&clip) = clips.get(first) else { return Instance::NONE };
        let mut head = Playhead::new(model, clip, request.mode, request.reversed, request.mirrored);
        head.start_at(match request.start {
            Start::Edge => i64::from(request.reversed) * head.end(),
            Start::Time(time) => time.clamp(0, head.end()),
            Start::Phase(phase) => ((f64::from(phase) * head.end() as f64) as i64).clamp(0, head.end()),
        });
        let mut instance = Instance::led_by(first, head, request.source, request.speed, model);
        instance.reweigh(model, params);
        instance
    }

    /// Its playhead, firing what `mask` allows unless it is suppressed.
    #[inline]
    pub fn cursor(&self, mask: EventMask) -> EventCursor {
        let suppressed = if mask == EventMask::All { EventMask::Suppressed } else { EventMask::Silent };
        EventCursor { head: self.head, mask: if self.suppressed { suppressed } else { mask } }
    }

    #[inline]
    pub fn plays_nothing(&self) -> bool {
        self.source == Source::Nothing
    }

    #[inline]
    pub fn is_blend(&self) -> bool {
        matches!(self.source, Source::Blend(_))
    }

    /// The blend that it plays, if it plays one.
    #[inline(always)]
    pub fn sync_group<'a>(&self, model: &'a Tables) -> Option<SyncGroup<'a>> {
        let Source::Blend(blend) = self.source else { return None };
        Some(SyncGroup::new(&model.blends[usize::from(blend)], self.leader, &self.head))
    }

    /// How far its playhead goes in `ticks`, short of a finish.
    #[inline(always)]
    pub fn distance_in(&self, ticks: u32) -> i64 {
        i64::from(self.rate) * i64::from(ticks)
    }

    /// Its playhead after `ticks` in which nothing changes.
    #[inline(always)]
    pub fn head_after(&self, ticks: u32) -> Playhead {
        self.head.skipped(self.distance_in(ticks))
    }

    /// Where the blend's clip at `member` is now.
    fn member_head(&self, model: &Tables, member: usize) -> Playhead {
        self.sync_group(model).map_or(self.head, |group| group.at(&self.head).head(member))
    }

    /// The playhead that a locomotion blend has parked, as it would take over now.
    pub fn parked_head(&self, model: &Tables) -> Option<Playhead> {
        let group = self.sync_group(model).filter(|&group| has_parked(group))?;
        Some(self.parked.resume(&self.head, group))
    }

    /// Its rate outside a synced fade, before rounding.
    #[inline]
    pub fn natural_rate(&self, model: &Tables) -> f64 {
        f64::from(self.speed) * self.sync_group(model).map_or(1.0, |group| group.pace(&self.weights))
    }

    /// Works out again what follows from the weights and the leader.
    #[inline]
    pub fn settle(&mut self, model: &Tables) {
        self.rate = whole_rate(self.natural_rate(model));
        if let Some(group) = self.sync_group(model) {
            self.suppressed = group.suppresses(&self.weights);
        }
    }

    /// Whether a new leader takes over without waiting for a marker. Before the first move there is no event to lose or
    /// double, and a still has no marker to wait for.
    #[inline]
    pub fn changes_leader_at_once(&self) -> bool {
        self.head.stage == Stage::Fresh || self.head.length == 0
    }

    /// Takes a blend's weights from the parameters, and says whether they changed.
    pub fn reweigh(&mut self, model: &Tables, params: Params<'_>) -> bool {
        let Some(group) = self.sync_group(model) else { return false };
        let weights = group.weights(params);
        if weights == self.weights {
            return false;
        }
        self.set_weights(weights, model);
        if self.changes_leader_at_once()
            && let Some(leader) = self.sync_group(model).and_then(|group| group.next_leader(&weights))
        {
            self.head = self.first_head(model, leader);
            self.leader = leader as u8;
        }
        self.settle(model);
        true
    }

    /// The playhead of the clip at `member`, as it takes the lead before the first move.
    ///
    /// Markers may put it in a neighbouring lap, but it too starts within lap 0. If it has been turned round, that lap is its
    /// last, and bringing it back from past the finish would add a lap. So it then stands at its finish, as it does if the old
    /// leader stood at its own.
    fn first_head(&self, model: &Tables, member: usize) -> Playhead {
        let old = &self.head;
        let new = self.member_head(model, member);
        let is_last_lap = old.length > 0 && !old.has_lap(old.sign());
        let is_spent = old.along == old.period() || new.lap * new.sign() > 0;
        Playhead { lap: 0, along: if is_last_lap && is_spent { new.period() } else { new.along }, ..new }
    }

    /// Gives a blend `weights`, and a leader that can play them. It is then to be [settled](Instance::settle).
    #[inline]
    pub fn set_weights(&mut self, weights: Weights, model: &Tables) {
        self.weights = weights;
        if let Some(group) =
            self.sync_group(model).filter(|group| group.tables.is_locomotion() && !group.suits(&weights))
        {
            let waiting = std::mem::replace(&mut self.parked, Parked::at(self.leader, &self.head));
            self.head = waiting.resume(&self.head, group);
            self.leader = waiting.member();
        }
    }

    fn handover(&self, model: &Tables) -> Option<Handover> {
        let group = self.sync_group(model).filter(|_| self.head.length > 0)?;
        let to = group.next_leader(&self.weights)?;
        let distance = match group.cycles {
            Some(cycles) => cycles[usize::from(self.leader)].to_next_marker(self.head.time(), self.head.reversed),
            None => self.head.period() - self.head.along,
        };
        self.head.until_finish().is_none_or(|finish| distance < finish).then_some(Handover { distance, to })
    }

    /// Ticks until it finishes or its leader hands over.
    #[inline]
    pub fn next_change(&self, model: &Tables) -> u64 {
        if self.head.is_finished() {
            return NEVER;
        }
        let distance = self.handover(model).map(|handover| handover.distance).or_else(|| self.head.until_finish());
        distance.map_or(NEVER, |distance| ticks_to(distance, self.rate))
    }

    /// Ticks until it may make a record.
    pub fn next_marker(&self, model: &Tables) -> u64 {
        if self.head.has_yet_to_act() {
            return ticks_to(0, self.rate);
        }
        let next = self.head.lap_ahead(model).next().filter(|_| !self.head.is_finished());
        next.map_or(NEVER, |(distance, _)| ticks_to(distance, self.rate))
    }

    fn travel(&mut self, distance: i64, rate: u32, mask: EventMask, cx: &mut Context<'_>) {
        cross(self.cursor(mask), distance, rate, cx);
        self.head.skip(distance);
    }

    /// Travels `distance` at once, under the same leader.
    pub fn jump(&mut self, distance: i64, cx: &mut Context<'_>) {
        self.travel(distance, 0, EventMask::All, cx);
    }

    /// Plays on for `ticks` while it fades out.
    pub fn fade_out(&mut self, ticks: u32, cx: &mut Context<'_>) {
        match self.has_survivors(cx.model) {
            true => self.travel(self.distance_in(ticks), self.rate, EventMask::Survivors, cx),
            false => self.head = self.head_after(ticks),
        }
    }

    /// Whether it can fire anything while it fades out.
    #[inline]
    pub fn has_survivors(&self, model: &Tables) -> bool {
        !self.head.is_finished() && model.clip(self.head.clip).1.has_survivors
    }

    /// Plays for `ticks`, which are no more than [`Instance::next_change`], and moves the context's tick past them. Says
    /// whether the leader changed.
    pub fn run(&mut self, ticks: u32, cx: &mut Context<'_>) -> bool {
        let distance = self.distance_in(ticks);
        let handover = self.handover(cx.model).filter(|handover| handover.distance <= distance);
        self.travel(handover.map_or(distance, |handover| handover.distance), self.rate, EventMask::All, cx);
        cx.tick += ticks;
        if let Some(handover) = handover {
            self.hand_over(handover.to, distance - handover.distance, cx);
        }
        handover.is_some()
    }

    /// Gives the lead to `leader`, which then covers its equivalent of what was left of the tick: `rest`, by the old
    /// leader's clock.
    ///
    /// The old leader has fired the shared marker, if it has any. The new one stands on its own, and leaving a marker
    /// fires nothing.
    fn hand_over(&mut self, leader: usize, rest: i64, cx: &mut Context<'_>) {
        let before = self.cursor(EventMask::All);
        let old_rate = self.natural_rate(cx.model);
        let head = self.member_head(cx.model, leader);
        if head.has_lap(head.lap) {
            self.head = head;
            self.leader = leader as u8;
        }
        self.settle(cx.model);
        cx.change_ranges(before, self.cursor(EventMask::All), EndReason::Switch);
        if before.head.sync_track(cx.model).keys == 0 {
            fire_sync_markers(&self.cursor(EventMask::All), cx);
        }
        let rest = rest as f64 * self.natural_rate(cx.model) / old_rate;
        self.jump((rest as i64).min(MAX_SYNCED_RATE.into()), cx);
    }

    /// Sets the speed and the direction.
    pub fn set_speed(&mut self, speed: u32, reversed: bool, mask: EventMask, cx: &mut Context<'_>) {
        if self.plays_nothing() {
            return;
        }
        if reversed != self.head.reversed {
            let before = self.cursor(mask);
            self.head.reverse();
            cx.change_ranges(before, self.cursor(mask), EndReason::Reversed);
        }
        self.speed = speed;
        self.rate = whole_rate(self.natural_rate(cx.model));
    }

    /// Reports that it is replaced, unless it had finished.
    pub fn interrupt(&self, cx: &mut Context<'_>) {
        let head = &self.head;
        if !head.is_finished() {
            cx.report(Kind::Interrupted, head.clip, 0, flags(head, head.is_backward(), EndReason::Completed), cx.tick);
        }
    }

    /// Whether an instance of `model` can be in this state.
    pub fn fits(&self, model: &Tables) -> bool {
        let known = match self.source {
            Source::Nothing => return *self == Instance::NONE,
            Source::Clip(_) => self.weights == Weights::NONE && !self.suppressed && self.parked == Parked::NONE,
            Source::Blend(blend) => {
                model.data.blends.get(usize::from(blend)).is_some_and(|blend| self.weights.fit(blend.clips.len()))
            }
        };
        known
            && self.head.fits(model)
            && model.clips_of(&self.source).get(usize::from(self.leader)) == Some(&self.head.clip)
            && self.sync_group(model).is_none_or(|group| self.fits_blend(group))
            && self.speed <= MAX_RATE
            && self.rate <= MAX_SYNCED_RATE
    }

    fn fits_blend(&self, group: SyncGroup<'_>) -> bool {
        let most = if group.tables.is_locomotion() { MAX_CADENCE } else { 0.0 };
        (0.0..=most).contains(&self.weights.cadence) && group.suits(&self.weights) && self.parked.fits(group)
    }
}
