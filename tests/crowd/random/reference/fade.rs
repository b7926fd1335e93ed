//! What a layer is fading out, and the rates that keep a synced fade in step.

use super::{
    head::{Head, Out},
    playing::{Playing, whole_rate},
    weights::WHOLE,
};
use crate::random::script::Cue;
use throng::{Easing, EndReason};

/// A synced fade changes its pace every so many ticks.
const PACE_TICKS: u32 = 600;

struct Outgoing<'a> {
    playing: Option<Playing<'a>>,
    /// Its part of what fades out.
    weight: u32,
    synced: bool,
}

#[derive(Default)]
pub struct Fade<'a> {
    /// Oldest first.
    outgoing: Vec<Outgoing<'a>>,
    ticks: u32,
    easing: Easing,
}

/// How far `follower` has to go to cover as much of its gait as `leader` does in `distance`.
fn keeping_step(leader: &Head<'_>, follower: &Head<'_>, distance: i64) -> f64 {
    let Some((ours, theirs)) = leader.gaits_with(follower) else {
        return distance as f64 * follower.length() as f64 / leader.length() as f64;
    };
    let footfalls = ours.stride_at(leader.time() + distance * leader.direction).distance(ours.stride_at(leader.time()));
    let goal = theirs.stride_at(follower.time()).plus(footfalls * follower.direction as f64);
    (theirs.position_at(goal, follower.direction) - follower.time()).abs() as f64
}

impl<'a> Fade<'a> {
    pub fn is_running(&self) -> bool {
        !self.outgoing.is_empty()
    }

    /// What is kept in step with the incoming clip, each with its weight.
    pub fn synced(&mut self) -> impl Iterator<Item = (&mut Playing<'a>, u32)> {
        let synced = self.outgoing.iter_mut().filter(|outgoing| outgoing.synced);
        synced.filter_map(|outgoing| Some((outgoing.playing.as_mut()?, outgoing.weight)))
    }

    pub fn end_sync(&mut self) {
        for outgoing in &mut self.outgoing {
            outgoing.synced = false;
        }
    }

    /// The incoming clip's weight at `age`.
    fn progress(&self, age: u32) -> f64 {
        let t = if self.is_running() { (f64::from(age) / f64::from(self.ticks)).min(1.0) } else { 1.0 };
        match self.easing {
            Easing::In => t * t,
            Easing::Out => 1.0 - (1.0 - t) * (1.0 - t),
            Easing::Smooth => t * t * (3.0 - 2.0 * t),
            _ => t,
        }
    }

    /// Starts the fade of `cue` from the mix as it is, in which `old` has played for `age`.
    pub fn start(&mut self, old: Option<Playing<'a>>, age: u32, cue: &Cue, why: EndReason, out: &mut Out<'_>) {
        let fading = 1.0 - self.progress(age);
        for outgoing in &mut self.outgoing {
            outgoing.weight = (f64::from(outgoing.weight) * fading) as u32;
            outgoing.synced &= cue.synced;
        }
        self.outgoing.push(Outgoing { playing: old, weight: WHOLE - self.total(), synced: cue.synced });
        let drops = self.outgoing.iter().filter(|outgoing| outgoing.weight > 0).count() > 4;
        if drops {
            self.drop_one();
        }
        self.outgoing.retain_mut(|outgoing| {
            let stays = cue.fade > 0 && outgoing.weight > 0;
            if let Some(Playing { head, .. }) = &mut outgoing.playing {
                head.close(head.is_backward(), why, out, |_, event| stays && event.survives);
                head.outgoing = true;
            }
            stays
        });
        self.ticks = cue.fade;
        self.easing = if drops && cue.easing != Easing::Out { Easing::Linear } else { cue.easing };
    }

    fn total(&self) -> u32 {
        self.outgoing.iter().map(|outgoing| outgoing.weight).sum()
    }

    /// Drops the lightest, where one with a twin counts as a sixteenth of its weight, and the oldest in a tie. Its weight
    /// goes to its newest twin, or else to the newest of the rest.
    fn drop_one(&mut self) {
        let source = |at: usize| self.outgoing[at].playing.as_ref().map(|playing| playing.source);
        let mut choices = Vec::new();
        for (at, outgoing) in self.outgoing.iter().enumerate() {
            let others: Vec<usize> = (0..self.outgoing.len()).rev().filter(|&other| other != at).collect();
            choices.push(match others.iter().find(|&&other| source(other) == source(at)) {
                Some(&twin) => (f64::from(outgoing.weight) / 16.0, at, twin),
                None => (f64::from(outgoing.weight), at, others[0]),
            });
        }
        let (_, dropped, heir) = choices.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        self.outgoing[heir].weight += self.outgoing[dropped].weight;
        self.outgoing[dropped].weight = 0;
    }

    pub fn end(&mut self, why: EndReason, out: &mut Out<'_>) {
        for Playing { mut head, .. } in self.outgoing.drain(..).filter_map(|outgoing| outgoing.playing) {
            head.close(head.is_backward(), why, out, |_, _| false);
        }
    }

    /// Plays what is outgoing for a tick. A blend keeps its weights and its leader.
    pub fn tick(&mut self, out: &mut Out<'_>) {
        for outgoing in &mut self.outgoing {
            if let Some(Playing { head, .. }) = &mut outgoing.playing {
                head.travel(head.rate, out);
            }
        }
    }

    /// Ends the fade if its time is up at `age`, and says whether the rates are due to be set again.
    pub fn reach(&mut self, age: u32, out: &mut Out<'_>) -> bool {
        if self.is_running() && age >= self.ticks {
            self.end(EndReason::Switch, out);
            return true;
        }
        self.is_running() && age.is_multiple_of(PACE_TICKS)
    }

    /// Sets the rates of `incoming`, and of what is in step with it, from `age` until the pace next changes.
    pub fn set_rates(&mut self, incoming: &mut Playing<'a>, age: u32) {
        let natural = incoming.natural_rate();
        let leader = &mut incoming.head;
        leader.rate = whole_rate(natural);
        if self.synced().next().is_none() {
            return;
        }
        let since = age - age % PACE_TICKS;
        let progress = self.progress(since + PACE_TICKS / 2);
        // The weighted mean of the ticks that each would take, by itself, over one unit of the incoming clip's gait.
        let mut total = progress;
        let mut ticks_per_unit = progress / natural;
        for (playing, weight) in self.synced().filter(|(playing, _)| playing.speed > 0) {
            let stretch = match leader.gaits_with(&playing.head) {
                Some((ours, theirs)) => theirs.cycle() / ours.cycle(),
                None => playing.head.length() as f64 / leader.length() as f64,
            };
            let weight = (1.0 - progress) * f64::from(weight) / f64::from(WHOLE);
            total += weight;
            ticks_per_unit += weight * stretch / playing.natural_rate().max(1.0);
        }
        if natural > 0.0 {
            leader.rate = whole_rate(total / ticks_per_unit);
        }
        let ticks = self.ticks.min(since + PACE_TICKS) - age;
        for (playing, _) in self.synced() {
            let distance = keeping_step(leader, &playing.head, leader.rate * i64::from(ticks));
            playing.head.rate = whole_rate(distance / f64::from(ticks));
        }
    }
}
