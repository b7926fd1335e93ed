//! A clip or a blend as it plays: one playhead, and for a blend its weights, pace and changes of leader.

use super::{
    gait::Gait,
    head::{Head, Out},
    strides::{self, Stepping},
    weights::{Params, heaviest, weights},
};
use crate::random::{
    script::Cue,
    world::{BlendSpec, ClipSpec, Shape, What, World},
};
use throng::{EndReason, Mode, glam::Vec2};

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
    /// The rest is a locomotion blend's. These are its members' ground speeds.
    speeds: Vec<f32>,
    /// Cycles for each unit of time, unless it stands.
    cadence: Option<f32>,
    waiting: Option<Waiting>,
}

/// The playhead of the standing clip while the others move, or else theirs.
#[derive(Clone, Copy)]
struct Waiting {
    member: usize,
    time: i64,
}

/// What a playhead can fall in step with: a stride never does with a standing clip, and a clip with no markers does with both.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Stride,
    Standing,
    Either,
}

/// The whole rate nearest to `rate`. What moves at all moves by at least 1.
pub fn whole_rate(rate: f64) -> i64 {
    if rate > 0.0 { (rate.round() as i64).max(1) } else { 0 }
}

/// Starts `head` at the point of its gait where `old` is, and says whether it could: a pose has no gait.
fn fall_in(head: &mut Head<'_>, old: &Head<'_>) -> bool {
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

impl<'a> Blend<'a> {
    /// It has no weights yet, and is led by its first clip that is not a pose.
    fn new(world: &'a World, spec: &'a BlendSpec, cue: &Cue) -> Blend<'a> {
        let clips: Vec<&ClipSpec> = spec.clips.iter().map(|&clip| &world.clips[clip]).collect();
        let marked = clips.iter().filter(|clip| clip.has_feet()).count();
        let by_markers = marked >= 2 && !matches!(cue.mode, Mode::Once | Mode::PingPong);
        let gait = |clip: &&ClipSpec| Gait::of(clip, cue.mirrored).unwrap_or_else(|| Gait::spread_over(clip));
        let gaits = by_markers.then(|| clips.iter().map(gait).collect());
        let leader = clips.iter().position(|clip| clip.length > 0).unwrap();
        let speed_of = |&clip: &usize| world.model.clips().nth(clip).unwrap().ground_speed().unwrap_or(0.0);
        let speeds = spec.clips.iter().map(speed_of).collect();
        Blend { spec, clips, gaits, weights: Vec::new(), leader, heir: None, speeds, cadence: None, waiting: None }
    }

    fn stands(&self, member: usize) -> bool {
        self.spec.shape.standing() == Some(member)
    }

    fn weigh(&self, params: Params, mirrored: bool) -> Stepping {
        let stride = |member: usize| match self.stands(member) {
            true => 0.0,
            false => (f64::from(self.speeds[member]) * self.cycle(member)) as f32,
        };
        let strides = Vec::from_iter((0..self.clips.len()).map(stride));
        match &self.spec.shape {
            Shape::Speed(points) => strides::on_line(points, &strides, params[0]),
            Shape::Velocity(points) => {
                // A mirrored clip goes the other way along x.
                let place = |&[x, z]: &[f32; 2]| Vec2::new(if mirrored { -x } else { x }, z);
                strides::on_plane(&Vec::from_iter(points.iter().map(place)), &strides, params.into())
            }
            shape => Stepping { weights: weights(shape, params), cadence: None },
        }
    }

    /// The playhead that waits, as it would take over from `head`.
    fn waiting_head(&self, head: &Head<'a>) -> Option<Head<'a>> {
        let Waiting { member, time } = self.waiting?;
        Some(head.resumed_in(self.spec.clips[member], self.clips[member], time))
    }

    /// Has the playhead that waits change places with `head`.
    fn stop_or_set_off(&mut self, head: &mut Head<'a>, out: &mut Out<'_>) {
        let next = self.waiting_head(head).unwrap();
        head.close(head.is_backward(), EndReason::Switch, out, |_, _| false);
        let parked = Waiting { member: self.leader, time: head.last_tick() };
        self.leader = self.waiting.replace(parked).unwrap().member;
        *head = next;
    }

    fn cycle(&self, member: usize) -> f64 {
        match &self.gaits {
            Some(gaits) => gaits[member].cycle(),
            None => self.clips[member].fine_length() as f64,
        }
    }

    /// The leader's cycle over the weighted mean of the cycles, in which poses don't count. A locomotion blend goes by
    /// its cadence.
    fn pace(&self) -> f64 {
        if self.spec.shape.is_locomotion() {
            return self.cadence.map_or(1.0, |cadence| self.cycle(self.leader) * f64::from(cadence));
        }
        let counted = || (0..self.clips.len()).filter(|&member| self.clips[member].length > 0);
        let weight: f64 = counted().map(|member| f64::from(self.weights[member])).sum();
        let cycles: f64 = counted().map(|member| f64::from(self.weights[member]) * self.cycle(member)).sum();
        if weight > 0.0 { self.cycle(self.leader) * weight / cycles } else { 1.0 }
    }

    fn find_heir(&mut self) {
        let best = heaviest(&self.weights, |member| self.clips[member].length > 0 && !self.stands(member));
        self.heir = best.filter(|&member| member != self.leader);
    }

    fn suppresses_leader(&self) -> bool {
        let shown = self.clips[heaviest(&self.weights, |_| true).unwrap()];
        let waits_unseen = self.weights[self.leader] == 0 && self.clips[self.leader].has_feet() && !shown.has_feet();
        !self.spec.shape.is_locomotion() && (shown.length == 0 || waits_unseen)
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
        let (clip, mut blend) = match cue.what {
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
        if let Some(blend) = &mut blend
            && let Some(member) = (0..blend.clips.len()).find(|&at| blend.stands(at) != blend.stands(blend.leader))
        {
            let clip = blend.clips[member];
            let time = head.beside(blend.spec.clips[member], clip, head.same_phase_in(clip)).last_tick();
            blend.waiting = Some(Waiting { member, time });
        }
        let mut playing = Playing { head, speed: cue.rate.abs(), source: (cue.what, cue.mirrored), blend };
        playing.reweigh(params, out);
        Some(playing)
    }

    /// Whether it is a locomotion blend that plays only its standing clip.
    pub fn stands(&self) -> bool {
        self.blend.as_ref().is_some_and(|blend| blend.stands(blend.leader))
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
        let Stepping { weights, cadence } = blend.weigh(params, self.head.mirrored);
        if weights == blend.weights && cadence == blend.cadence {
            return false;
        }
        blend.weights = weights;
        blend.cadence = cadence;
        if blend.waiting.is_some() && blend.stands(blend.leader) != cadence.is_none() {
            blend.stop_or_set_off(&mut self.head, out);
        }
        blend.find_heir();
        // Until its first move, the lead changes hands at once.
        if let Some(heir) = blend.heir.take_if(|_| self.head.fresh) {
            let last_lap_left = self.head.to_end().filter(|&left| left <= self.head.length());
            self.head = blend.follower(&self.head, heir);
            if let Some((before, after)) = last_lap_left.zip(self.head.to_end())
                && (before == 0 || after <= 0)
            {
                // What had no way left to go gains none.
                self.head.position += after * self.head.direction;
            } else if blend.gaits.is_some() {
                // Markers may put the heir in a neighbouring lap, or on a seam, but it too starts within lap 0.
                self.head.start_at(self.head.position.rem_euclid(self.head.length()));
            }
            blend.leader = heir;
        }
        self.head.suppress(blend.suppresses_leader(), out);
        self.head.rate = whole_rate(self.natural_rate());
        true
    }

    /// Its playhead, and then any that waits.
    fn heads(&self) -> Vec<(Part, Head<'a>)> {
        let Some(blend) = self.blend.as_ref().filter(|blend| blend.spec.shape.is_locomotion()) else {
            return vec![(if self.head.spec.has_feet() { Part::Stride } else { Part::Either }, self.head.clone())];
        };
        let parts = if self.stands() { [Part::Standing, Part::Stride] } else { [Part::Stride, Part::Standing] };
        parts.into_iter().zip([self.head.clone()].into_iter().chain(blend.waiting_head(&self.head))).collect()
    }

    /// Starts this new play at the point of its gait where `old` is, and says whether the two can be kept in step.
    pub fn fall_in_with(&mut self, old: &Playing<'_>) -> bool {
        let theirs = old.heads();
        let mut is_in_step = false;
        for (index, (part, mut head)) in self.heads().into_iter().enumerate() {
            let suits = |(other, _): &(Part, _)| part == *other || part == Part::Either || *other == Part::Either;
            let Some(partner) = theirs.iter().position(suits) else { continue };
            if !fall_in(&mut head, &theirs[partner].1) {
                continue;
            } else if index == 0 {
                self.head = head;
                is_in_step = partner == 0;
            } else {
                self.head.fresh &= head.fresh;
                self.blend.as_mut().unwrap().waiting.as_mut().unwrap().time = head.last_tick();
            }
        }
        is_in_step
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
        // A clip that is in the blend twice goes on as it was, with its ranges open.
        if next.clip == self.head.clip {
            return;
        }
        self.head.close(self.head.is_backward(), EndReason::Switch, out, |_, _| false);
        next.fired = std::mem::take(&mut self.head.fired);
        next.suppress(blend.suppresses_leader(), out);
        if !self.head.spec.has_feet() {
            next.fire_footfall_here(out);
        }
        self.head = next;
    }
}
