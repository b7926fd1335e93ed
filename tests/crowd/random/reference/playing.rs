//! A clip or a blend as it plays: one playhead, and for a blend its weights, pace and changes of leader.

use super::{
    gait::Gait,
    head::{Head, Out},
    weights::{Params, heaviest, weights},
};
use crate::random::{
    script::Cue,
    world::{BlendSpec, ClipSpec, What, World},
};
use throng::{EndReason, Mode};

pub struct Playing<'a> {
    pub head: Head<'a>,
    /// The speed that was asked for, without its sign.
    pub speed: i64,
    /// The clip or blend, and whether it is mirrored.
    pub source: (What, bool),
    blend: Option<Blend<'a>>,
}

/// A member is a position in the blend's list of clips.
struct Blend<'a> {
    spec: &'a BlendSpec,
    clips: Vec<&'a ClipSpec>,
    /// One for each member, if they are aligned by markers and not by phase.
    gaits: Option<Vec<Gait>>,
    weights: Vec<u32>,
    leader: usize,
    /// The member that ought to lead, if it doesn't.
    heir: Option<usize>,
}

/// The whole rate nearest to `rate`. What moves at all moves by at least 1.
pub fn whole_rate(rate: f64) -> i64 {
    if rate > 0.0 { (rate.round() as i64).max(1) } else { 0 }
}

impl<'a> Blend<'a> {
    /// It has no weights yet, and is led by its first clip that is not a pose.
    fn new(world: &'a World, spec: &'a BlendSpec, cue: &Cue) -> Blend<'a> {
        let clips: Vec<&ClipSpec> = spec.clips.iter().map(|&clip| &world.clips[clip]).collect();
        let marked = clips.iter().filter(|clip| clip.has_feet()).count();
        let by_markers = marked >= 2 && !matches!(cue.mode, Mode::Once | Mode::PingPong);
        let gait = |clip: &&ClipSpec| Gait::of(clip, cue.mirrored).unwrap_or_else(|| Gait::spread_over(clip));
        let gaits = by_markers.then(|| clips.iter().map(gait).collect());
        let leader = clips.iter().position(|clip| clip.length > 0).unwrap();
        Blend { spec, clips, gaits, weights: Vec::new(), leader, heir: None }
    }

    fn cycle(&self, member: usize) -> f64 {
        match &self.gaits {
            Some(gaits) => gaits[member].cycle(),
            None => self.clips[member].fine_length() as f64,
        }
    }

    /// The leader's cycle over the weighted mean of the cycles, in which poses don't count.
    fn pace(&self) -> f64 {
        let counted = || (0..self.clips.len()).filter(|&member| self.clips[member].length > 0);
        let weight: f64 = counted().map(|member| f64::from(self.weights[member])).sum();
        let cycles: f64 = counted().map(|member| f64::from(self.weights[member]) * self.cycle(member)).sum();
        if weight > 0.0 { self.cycle(self.leader) * weight / cycles } else { 1.0 }
    }

    fn find_heir(&mut self) {
        let best = heaviest(&self.weights, |member| self.clips[member].length > 0);
        self.heir = best.filter(|&member| member != self.leader);
    }

    fn suppresses_leader(&self) -> bool {
        let shown = self.clips[heaviest(&self.weights, |_| true).unwrap()];
        let waits_unseen = self.weights[self.leader] == 0 && self.clips[self.leader].has_feet() && !shown.has_feet();
        shown.length == 0 || waits_unseen
    }

    /// The playhead of `member` when the leader's is `head`.
    fn follower(&self, head: &Head<'a>, member: usize) -> Head<'a> {
        let position = match &self.gaits {
            Some(gaits) => gaits[member].position_at(gaits[self.leader].stride_at(head.position), head.direction),
            None => head.same_phase_in(self.clips[member]),
        };
        head.beside(self.spec.clips[member], self.clips[member], position)
    }

    /// The distance to where the lead changes hands, if it is to change before the blend finishes.
    fn to_handover(&self, head: &Head<'_>) -> Option<i64> {
        self.heir?;
        let distance = match &self.gaits {
            Some(gaits) => gaits[self.leader].to_footfall(head.position, head.direction),
            None => head.to_seam(),
        };
        head.to_end().is_none_or(|end| distance < end).then_some(distance)
    }
}

impl<'a> Playing<'a> {
    pub fn new(
        world: &'a World,
        cue: &Cue,
        backward: bool,
        phase: Option<f64>,
        params: Params,
        out: &mut Out<'_>,
    ) -> Option<Playing<'a>> {
        let (clip, blend) = match cue.what {
            What::Clip(clip) => (clip, None),
            What::Blend(index) => {
                let blend = Blend::new(world, &world.blends[index], cue);
                (blend.spec.clips[blend.leader], Some(blend))
            }
            _ => return None,
        };
        let mut head = Head::new(clip, &world.clips[clip], cue, backward);
        if let Some(phase) = phase {
            head.start_at((phase * head.length() as f64) as i64);
        }
        let mut playing = Playing { head, speed: cue.rate.abs(), source: (cue.what, cue.mirrored), blend };
        playing.reweigh(params, out);
        Some(playing)
    }

    /// Its rate outside a synced fade, before rounding.
    pub fn natural_rate(&self) -> f64 {
        self.speed as f64 * self.blend.as_ref().map_or(1.0, Blend::pace)
    }

    /// Its laps, as a machine counts them. A new leader may start a lap behind, which is no travel the other way.
    pub fn laps_travelled(&self) -> i64 {
        let is_behind = self.blend.is_some() && self.head.lap() * self.head.direction < 0;
        if is_behind { 0 } else { self.head.laps().abs() }
    }

    /// Sets the speed, and turns round if `turns`.
    pub fn set_speed(&mut self, speed: i64, turns: bool, out: &mut Out<'_>) {
        self.speed = speed;
        self.head.rate = whole_rate(self.natural_rate());
        if turns {
            self.head.reverse(out);
        }
    }

    /// Takes a blend's weights from the parameters, and says whether they changed.
    pub fn reweigh(&mut self, params: Params, out: &mut Out<'_>) -> bool {
        let Some(blend) = &mut self.blend else { return false };
        let weights = weights(&blend.spec.shape, params);
        if weights == blend.weights {
            return false;
        }
        blend.weights = weights;
        blend.find_heir();
        // Until its first move, the lead changes hands at once.
        if let Some(heir) = blend.heir.take_if(|_| self.head.fresh) {
            self.head = blend.follower(&self.head, heir);
            // Markers may put the heir in a neighbouring lap, or on a seam, but it too starts within lap 0.
            if blend.gaits.is_some() {
                self.head.start_at(self.head.position.rem_euclid(self.head.length()));
            }
            blend.leader = heir;
        }
        self.head.suppress(blend.suppresses_leader(), out);
        self.head.rate = whole_rate(self.natural_rate());
        true
    }

    /// Starts this new play at the point of its gait where `old` is, and says whether it could: a pose has no gait.
    pub fn fall_in_with(&mut self, old: &Head<'_>) -> bool {
        let head = &mut self.head;
        if head.length() == 0 || old.length() == 0 {
            return false;
        }
        head.start_at(match head.gaits_with(old) {
            Some((ours, theirs)) => {
                ours.position_at(theirs.stride_at(old.time()), head.direction).rem_euclid(head.length())
            }
            None => (old.time() as f64 / old.length() as f64 * head.length() as f64) as i64,
        });
        head.fresh = old.fresh || (head.spec.has_feet() && !old.spec.has_feet());
        true
    }

    /// Plays for a tick, and says whether it came to a place where the lead changes hands.
    pub fn tick(&mut self, out: &mut Out<'_>) -> bool {
        let rate = self.head.rate;
        let handover = self.blend.as_ref().and_then(|blend| blend.to_handover(&self.head));
        let Some(distance) = handover.filter(|&distance| distance <= rate) else {
            self.head.travel(rate, out);
            return false;
        };
        self.head.travel(distance, out);
        let old_rate = self.natural_rate();
        self.hand_over(out);
        // The new leader has the rest of the tick, at its own rate.
        let rest = (rate - distance) as f64 * self.natural_rate() / old_rate;
        self.head.rate = whole_rate(self.natural_rate());
        self.head.travel(rest as i64, out);
        true
    }

    fn hand_over(&mut self, out: &mut Out<'_>) {
        let blend = self.blend.as_mut().unwrap();
        let heir = blend.heir.unwrap();
        let mut next = blend.follower(&self.head, heir);
        if !next.is_within_its_laps() {
            return;
        }
        blend.leader = heir;
        blend.heir = None;
        self.head.close(self.head.is_backward(), EndReason::Switch, out, |_, _| false);
        next.fired = std::mem::take(&mut self.head.fired);
        next.suppress(blend.suppresses_leader(), out);
        if !self.head.spec.has_feet() {
            next.fire_footfall_here(out);
        }
        self.head = next;
    }
}
