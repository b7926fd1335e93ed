//! One clip or blend as it plays.
//!
//! A blend has a single playhead, its leader's, so to the step it is a clip with another rate. The other clips' times
//! are functions of the leader's. The rate changes only when the weights do, which keeps any step exact.

use super::{
    context::{Context, EventCursor, EventMask, Params},
    playhead::{NEVER, Playhead, Stage, ticks_to},
};
use crate::{
    asset::{blend::weights::Weights, machine::Source, tables::Tables},
    crowd::{
        api::play::{PlayRequest, Start},
        events::record::EndReason,
    },
};
use serde::{Deserialize, Serialize};

/// The fastest that sync may drive a playhead. A day at this rate still fits 63 bits.
const MAX_SYNCED_RATE: u32 = 1 << 30;

// Stored in snapshots: a change to its fields is a new format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
}

/// The whole rate nearest to `rate`, but never 0 for one that isn't.
#[inline(always)]
pub(crate) fn whole_rate(rate: f64) -> u32 {
    if rate > 0.0 { (rate + 0.5).clamp(1.0, MAX_SYNCED_RATE.into()) as u32 } else { 0 }
}

impl Instance {
    pub const NONE: Instance = Instance::of_clip(Playhead::NONE, Source::Nothing, 0);

    pub const fn of_clip(head: Playhead, source: Source, speed: u32) -> Instance {
        Instance { head, source, speed, rate: speed, leader: 0, suppressed: false, weights: Weights::NONE }
    }

    pub fn new(cue: &PlayRequest, model: &Tables, params: Params<'_>) -> Instance {
        let clips = model.clips_of(&cue.source);
        let first = clips.iter().position(|&clip| model.clip(clip).0.length.0 > 0).unwrap_or(0);
        let Some(&clip) = clips.get(first) else { return Instance::NONE };
        let mut head = Playhead::new(model, clip, cue.mode, cue.reversed, cue.mirrored);
        head.start_at(match cue.start {
            Start::Edge => i64::from(cue.reversed) * head.end(),
            Start::Time(time) => time.clamp(0, head.end()),
            Start::Phase(phase) => ((f64::from(phase) * head.end() as f64) as i64).clamp(0, head.end()),
        });
        let mut voice = Instance { leader: first as u8, ..Instance::of_clip(head, cue.source, cue.speed) };
        voice.reweigh(model, params);
        voice
    }

    pub fn sounding(&self, voicing: EventMask) -> EventCursor {
        let suppressed = if voicing == EventMask::All { EventMask::Suppressed } else { EventMask::Silent };
        EventCursor { head: self.head, voicing: if self.suppressed { suppressed } else { voicing } }
    }

    #[inline]
    pub fn is_blend(&self) -> bool {
        matches!(self.source, Source::Blend(_))
    }

    /// Its playhead after `ticks` in which nothing changes.
    #[inline(always)]
    pub fn head_after(&self, ticks: u32) -> Playhead {
        self.head.skipped(i64::from(self.rate) * i64::from(ticks))
    }

    /// Where the blend's clip at `member` is now.
    fn member(&self, model: &Tables, member: usize) -> Playhead {
        self.blending(model).map_or(self.head, |blending| blending.led_from(self, &self.head).head(member))
    }

    /// Its rate outside a synced fade.
    #[inline]
    pub fn natural_rate(&self, model: &Tables) -> f64 {
        f64::from(self.speed) * self.blending(model).map_or(1.0, |blending| blending.pace(self, &self.weights))
    }

    /// Works out again what follows from the weights and the leader.
    pub fn settle(&mut self, model: &Tables) {
        self.rate = whole_rate(self.natural_rate(model));
        if let Some(blending) = self.blending(model) {
            self.suppressed = blending.suppresses(self, &self.weights);
        }
    }

    /// Takes a blend's weights from the parameters, and says whether they changed.
    pub fn reweigh(&mut self, model: &Tables, params: Params<'_>) -> bool {
        let Some(blending) = self.blending(model) else { return false };
        let weights = blending.weights(params);
        if weights == self.weights {
            return false;
        }
        self.weights = weights;
        // Before the first move there is no event to lose or double, so nothing to wait for.
        if (self.head.stage == Stage::Fresh || self.head.length == 0)
            && let Some(next_leader) = blending.next_leader(self, &weights)
        {
            (self.head, self.leader) = (Playhead { lap: 0, ..self.member(model, next_leader) }, next_leader as u8);
        }
        self.settle(model);
        true
    }

    /// The distance to where the leader is to hand over, and who takes over there.
    fn handover(&self, model: &Tables) -> Option<(i64, usize)> {
        let blending = self.blending(model).filter(|_| self.head.length > 0)?;
        let next_leader = blending.next_leader(self, &self.weights)?;
        let distance = match blending.cycles {
            Some(cycles) => cycles[usize::from(self.leader)].to_next_beat(self.head.time(), self.head.reversed),
            None => self.head.period() - self.head.along,
        };
        self.head.until_finish().is_none_or(|finish| distance < finish).then_some((distance, next_leader))
    }

    /// Ticks until it finishes or its leader hands over.
    #[inline]
    pub fn next_change(&self, model: &Tables) -> u64 {
        if self.head.is_finished() {
            return NEVER;
        }
        let distance = self.handover(model).map(|(distance, _)| distance).or_else(|| self.head.until_finish());
        distance.map_or(NEVER, |distance| ticks_to(distance, self.rate))
    }

    fn travel(&mut self, distance: i64, rate: u32, voicing: EventMask, cx: &mut Context<'_>) {
        cx.cross(&self.sounding(voicing), distance, rate);
        self.head.skip(distance);
    }

    /// Travels `distance` at once, under the same leader.
    pub fn jump(&mut self, distance: i64, cx: &mut Context<'_>) {
        self.travel(distance, 0, EventMask::All, cx);
    }

    /// Fades out for `ticks`.
    pub fn linger(&mut self, ticks: u32, cx: &mut Context<'_>) {
        let distance = i64::from(self.rate) * i64::from(ticks);
        match self.has_survivors(cx.model) {
            true => self.travel(distance, self.rate, EventMask::Survivors, cx),
            false => self.head.skip(distance),
        }
    }

    pub fn has_survivors(&self, model: &Tables) -> bool {
        !self.head.is_finished() && model.clip(self.head.clip).1.has_survivors
    }

    /// Plays for `ticks`, which are no more than [`Instance::next_change`], and moves the context's tick past them. Says
    /// whether the leader changed.
    pub fn run(&mut self, ticks: u32, cx: &mut Context<'_>) -> bool {
        let distance = i64::from(self.rate) * i64::from(ticks);
        let handover = self.handover(cx.model).filter(|&(at, _)| at <= distance);
        self.travel(handover.map_or(distance, |(at, _)| at), self.rate, EventMask::All, cx);
        cx.tick += ticks;
        let Some((at, next_leader)) = handover else { return false };
        // The old leader has fired the shared marker, if it has any. The new one stands on its own, and leaving it fires
        // nothing.
        let (before, pace) = (self.sounding(EventMask::All), self.natural_rate(cx.model));
        let head = self.member(cx.model, next_leader);
        if head.has_lap(head.lap) {
            (self.head, self.leader) = (head, next_leader as u8);
        }
        self.settle(cx.model);
        cx.change_ranges(before, self.sounding(EventMask::All), EndReason::Switch);
        if before.head.gait(cx.model).keys == 0 {
            cx.fire_sync_markers(&self.sounding(EventMask::All));
        }
        let rest = (distance - at) as f64 * self.natural_rate(cx.model) / pace;
        self.jump((rest as i64).min(MAX_SYNCED_RATE.into()), cx);
        true
    }

    /// Sets the speed, and the direction unless the speed is 0.
    pub fn set_speed(&mut self, speed: u32, reversed: bool, voicing: EventMask, cx: &mut Context<'_>) {
        if self.source == Source::Nothing {
            return;
        }
        if reversed != self.head.reversed {
            let before = self.sounding(voicing);
            self.head.reverse();
            cx.change_ranges(before, self.sounding(voicing), EndReason::Reversed);
        }
        self.speed = speed;
        self.rate = whole_rate(self.natural_rate(cx.model));
    }

    /// Whether a voice of `model` can be in this state.
    pub fn fits(&self, model: &Tables) -> bool {
        let known = match self.source {
            Source::Nothing => return *self == Instance::NONE,
            Source::Clip(_) => self.weights == Weights::NONE && !self.suppressed,
            Source::Blend(blend) => {
                model.data.blends.get(usize::from(blend)).is_some_and(|b| self.weights.fit(b.clips.len()))
            }
        };
        known
            && self.head.fits(model)
            && model.clips_of(&self.source).get(usize::from(self.leader)) == Some(&self.head.clip)
            && self.speed <= crate::time::MAX_RATE
            && self.rate <= MAX_SYNCED_RATE
    }
}
