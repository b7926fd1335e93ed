//! A playhead as signed, unwrapped travel. It finds what is next by scanning its clip's events.

use super::gait::Gait;
use crate::random::{
    run::Line,
    script::Cue,
    world::{ClipSpec, EventSpec, ONE, SOUND},
};
use throng::{EndReason, Kind, Mode};

/// Where one layer's records go.
pub struct Out<'a> {
    pub lines: &'a mut Vec<Line>,
    pub who: usize,
    pub layer: usize,
    pub tick: u32,
}

impl Out<'_> {
    pub fn push(&mut self, kind: Kind, clip: Option<usize>, item: Option<usize>, backward: bool) -> &mut Line {
        let Out { who, layer, tick, .. } = *self;
        self.lines.push(Line {
            who,
            tick,
            layer,
            kind,
            clip,
            item,
            backward,
            mirrored: false,
            foot: None,
            reason: None,
            is_audio: false,
        });
        self.lines.last_mut().unwrap()
    }
}

#[derive(Clone)]
pub struct Head<'a> {
    pub clip: usize,
    pub spec: &'a ClipSpec,
    pub mirrored: bool,
    pub position: i64,
    /// 1 or -1.
    pub direction: i64,
    pub rate: i64,
    ping_pong: bool,
    /// How many laps it plays, if it finishes.
    lap_count: Option<i64>,
    started_backward: bool,
    /// The lap that it is in if its clip has no length: that of the playhead that it took over from.
    lap_as_pose: i64,
    /// It has yet to fire the points that it starts on.
    pub fresh: bool,
    /// It has moved since it was played or last finished, so its ranges follow its position.
    under_way: bool,
    /// It has reported `Finished` where it stands.
    reported: bool,
    open: Vec<usize>,
    /// It is fading out, so only events that survive a fade fire.
    pub outgoing: bool,
    /// It leads a blend that shows another clip, so it reports only its finish.
    suppressed: bool,
    /// A distance within which it is known to arrive at nothing, which spares most ticks the scan.
    clear: i64,
    /// The names of the points and range beginnings that fired since this was last cleared.
    pub fired: Vec<&'static str>,
}

fn fine(ticks: u32) -> i64 {
    i64::from(ticks) * ONE
}

impl<'a> Head<'a> {
    pub fn new(clip: usize, spec: &'a ClipSpec, cue: &Cue, backward: bool) -> Head<'a> {
        let mut head = Head {
            clip,
            spec,
            mirrored: cue.mirrored,
            position: 0,
            direction: if backward { -1 } else { 1 },
            rate: cue.rate.abs(),
            ping_pong: cue.mode == Mode::PingPong,
            lap_count: match cue.mode {
                Mode::Once => Some(1),
                Mode::Laps(laps) => Some(i64::from(laps)),
                _ => None,
            },
            started_backward: backward,
            lap_as_pose: 0,
            fresh: true,
            under_way: false,
            reported: false,
            open: Vec::new(),
            outgoing: false,
            suppressed: false,
            clear: 0,
            fired: Vec::new(),
        };
        head.start_at(cue.from.map_or(if backward { head.length() } else { 0 }, fine));
        head
    }

    /// Puts a playhead that has yet to move at `time` of lap 0.
    pub fn start_at(&mut self, time: i64) {
        let backward = self.direction < 0;
        let near = if backward { self.length() } else { 0 };
        let far = self.length() - near;
        self.position = match time {
            0 if self.ping_pong && backward => self.period(),
            _ if time == far && !self.ping_pong && self.lap_count != Some(1) => near,
            _ => time,
        };
    }

    /// A playhead like this one, with no range open, at `position` of another clip.
    pub fn beside(&self, clip: usize, spec: &'a ClipSpec, position: i64) -> Head<'a> {
        Head { clip, spec, position, open: Vec::new(), clear: 0, ..self.clone() }
    }

    /// Its time, taken back to the last whole tick that it came to.
    pub fn last_tick(&self) -> i64 {
        let time = self.time();
        if self.is_backward() { time + (-time).rem_euclid(ONE) } else { time - time % ONE }
    }

    /// A playhead at `time` of another clip, which goes on with this one's lap, direction and finish.
    pub fn resumed_in(&self, clip: usize, spec: &'a ClipSpec, time: i64) -> Head<'a> {
        let lap = self.lap();
        let mut head = self.beside(clip, spec, 0);
        head.lap_as_pose = if self.lap_count.is_none() { lap } else { 0 };
        head.reported = self.is_finished();
        if self.is_finished() {
            head.position = head.to_end().unwrap() * self.direction;
            return head;
        }
        let on_return_leg = self.is_backward() != (self.direction < 0);
        head.position = lap * head.period() + if on_return_leg { head.period() - time } else { time };
        // Where there is no last lap, a playhead that waited on the seam adds none.
        if self.lap_count.is_none() {
            head.position -= (head.lap() - lap) * head.period();
        }
        head
    }

    /// The position in another clip that has the same lap and phase, rounded against the direction of travel.
    pub fn same_phase_in(&self, other: &ClipSpec) -> i64 {
        let lap_start = self.lap() + i64::from(self.direction < 0);
        let travelled = (self.position - lap_start * self.period()).abs();
        let scaled = travelled as f64 * f64::from(other.length) / f64::from(self.spec.length);
        lap_start * (self.period() / self.length() * other.fine_length()) + scaled as i64 * self.direction
    }

    /// Its gait and that of `other`, if a synced fade between them goes by markers.
    pub fn gaits_with(&self, other: &Head<'_>) -> Option<(Gait, Gait)> {
        let gait = |head: &Head<'_>| Gait::of(head.spec, head.mirrored).filter(|_| !head.ping_pong);
        gait(self).zip(gait(other))
    }

    pub fn length(&self) -> i64 {
        self.spec.fine_length()
    }

    fn period(&self) -> i64 {
        self.length() * if self.ping_pong { 2 } else { 1 }
    }

    /// The least and greatest position, if it finishes.
    fn bounds(&self) -> Option<(i64, i64)> {
        let all = self.lap_count? * self.length();
        Some(if self.started_backward { (self.length() - all, self.length()) } else { (0, all) })
    }

    /// The distance to where it finishes.
    pub fn to_end(&self) -> Option<i64> {
        self.bounds().map(|(low, high)| if self.direction > 0 { high - self.position } else { self.position - low })
    }

    /// Whether the way ahead of it is in one of the laps that it plays.
    pub fn is_within_its_laps(&self) -> bool {
        self.bounds().is_none_or(|(low, high)| (low..high).contains(&(self.position - i64::from(self.direction < 0))))
    }

    pub fn is_finished(&self) -> bool {
        self.reported && self.to_end() == Some(0)
    }

    /// The lap that it is in. On a seam that is the lap ahead, unless there is none.
    pub fn lap(&self) -> i64 {
        let side = if self.to_end() == Some(0) { -self.direction } else { self.direction };
        if self.length() == 0 {
            self.lap_as_pose
        } else {
            (self.position - i64::from(side < 0)).div_euclid(self.period())
        }
    }

    pub fn laps(&self) -> i64 {
        let ran_out = self.is_finished() && self.length() > 0 && self.started_backward == (self.direction < 0);
        self.lap() + if ran_out { self.direction } else { 0 }
    }

    pub fn time(&self) -> i64 {
        let within = self.position - self.lap() * self.period();
        within.min(2 * self.length() - within)
    }

    /// The distance to the end of its lap.
    pub fn to_seam(&self) -> i64 {
        let lap_end = (self.lap() + i64::from(self.direction > 0)) * self.period();
        (lap_end - self.position).abs()
    }

    pub fn is_backward(&self) -> bool {
        if !self.ping_pong || self.length() == 0 {
            return self.direction < 0;
        }
        let on_return_leg = (self.position - i64::from(self.direction < 0)).rem_euclid(self.period()) >= self.length();
        on_return_leg != (self.direction < 0)
    }

    /// The events that it fires, in the order for ties.
    fn events(&self, backward: bool) -> Vec<(usize, &'a EventSpec)> {
        let mut events: Vec<_> = self.spec.events.iter().enumerate().collect();
        events.retain(|(_, event)| !self.suppressed && (event.survives || !self.outgoing));
        if backward {
            events.reverse();
        }
        events
    }

    /// Adds a record about its clip.
    pub fn push<'o>(&self, kind: Kind, item: Option<usize>, backward: bool, out: &'o mut Out<'_>) -> &'o mut Line {
        let line = out.push(kind, Some(self.clip), item, backward);
        line.mirrored = self.mirrored;
        line
    }

    fn fire(&mut self, kind: Kind, index: usize, backward: bool, reason: EndReason, out: &mut Out<'_>) {
        let name = self.spec.events[index].name;
        let line = self.push(kind, Some(index), backward, out);
        line.reason = (kind == Kind::End).then_some(reason);
        line.is_audio = name == SOUND;
        line.foot = self.spec.events[index].foot(self.mirrored);
        self.open.retain(|&other| other != index);
        self.open.extend((kind == Kind::Begin).then_some(index));
        self.fired.extend((kind != Kind::End).then_some(name));
    }

    fn report(&self, kind: Kind, backward: bool, out: &mut Out<'_>) {
        if !self.outgoing && (!self.suppressed || kind == Kind::Finished) {
            self.push(kind, None, backward, out);
        }
    }

    pub fn fire_footfall_here(&mut self, out: &mut Out<'_>) {
        let backward = self.is_backward();
        for (index, event) in self.events(backward) {
            if event.foot(self.mirrored).is_some() && fine(event.time) == self.time() % self.length() {
                self.fire(Kind::Event, index, backward, EndReason::Completed, out);
            }
        }
    }

    /// Sets whether it is suppressed, and has the ranges follow.
    pub fn suppress(&mut self, suppressed: bool, out: &mut Out<'_>) {
        self.close(self.is_backward(), EndReason::Switch, out, |_, _| !suppressed);
        self.suppressed = suppressed;
        self.open_here(false, out);
    }

    fn holds(&self, event: &EventSpec) -> bool {
        // In doubled units, half a unit ahead is never on an edge.
        let ahead = 2 * self.time() + if self.is_backward() { -1 } else { 1 };
        self.under_way && event.until.is_some_and(|until| (2 * fine(event.time)..2 * fine(until)).contains(&ahead))
    }

    /// Ends the open ranges that `keep` refuses.
    pub fn close(
        &mut self,
        backward: bool,
        why: EndReason,
        out: &mut Out<'_>,
        keep: impl Fn(&Head, &EventSpec) -> bool,
    ) {
        for (index, event) in self.events(backward) {
            if self.open.contains(&index) && !keep(self, event) {
                self.fire(Kind::End, index, backward, why, out);
            }
        }
    }

    /// Opens the ranges that hold it and, if `points`, fires the points that it stands on.
    fn open_here(&mut self, points: bool, out: &mut Out<'_>) {
        let backward = self.is_backward();
        for (index, event) in self.events(backward) {
            if points && event.until.is_none() && fine(event.time) == self.time() {
                self.fire(Kind::Event, index, backward, EndReason::Completed, out);
            } else if self.holds(event) && !self.open.contains(&index) {
                self.fire(Kind::Begin, index, backward, EndReason::Completed, out);
            }
        }
    }

    /// Makes a change that is not travel, and has the ranges follow.
    fn shift(&mut self, why: EndReason, out: &mut Out<'_>, change: impl FnOnce(&mut Self)) {
        let backward = self.is_backward();
        change(self);
        self.clear = 0;
        self.close(backward, why, out, |head, event| head.holds(event));
        self.open_here(false, out);
    }

    pub fn reverse(&mut self, out: &mut Out<'_>) {
        self.shift(EndReason::Reversed, out, |head| {
            head.direction = -head.direction;
            // A start on the seam is in lap 0, whichever way it then goes.
            if head.fresh && head.lap_count.is_none() {
                head.position -= head.lap() * head.period();
            }
        });
    }

    pub fn seek(&mut self, time: i64, out: &mut Out<'_>) {
        self.shift(EndReason::Seek, out, |head| {
            let (was_finished, on_return_leg) = (head.is_finished(), head.is_backward() != (head.direction < 0));
            head.position = head.lap() * head.period() + if on_return_leg { head.period() - time } else { time };
            if !(was_finished && head.is_finished()) {
                (head.fresh, head.under_way, head.reported) = (false, true, false);
            }
        });
    }

    /// The distance to the next position at which the clip is at `time`, were it never to finish.
    fn distance_to(&self, time: i64) -> i64 {
        let to = |place: i64| ((place - self.position) * self.direction - 1).rem_euclid(self.period()) + 1;
        if self.ping_pong { to(time).min(to(-time)) } else { to(time) }
    }

    /// Travels until it is at `time`, and says whether it could.
    pub fn advance_to(&mut self, time: i64, out: &mut Out<'_>) -> bool {
        if time == self.time() {
            return true;
        }
        let distance = self.distance_to(time);
        let last_time = if self.direction > 0 { self.length() } else { 0 };
        let gets_there = self.to_end().is_none_or(|end| distance < end || (distance == end && time == last_time));
        if gets_there {
            self.travel(distance, out);
        }
        gets_there
    }

    pub fn travel(&mut self, mut distance: i64, out: &mut Out<'_>) {
        if distance < self.clear {
            self.position += distance * self.direction;
            self.clear -= distance;
            return;
        } else if distance == 0 || self.is_finished() {
            return;
        }
        self.clear = 0;
        (self.under_way, self.reported) = (true, false);
        let fresh = std::mem::take(&mut self.fresh);
        self.open_here(fresh, out);
        while self.to_end() != Some(0) {
            if self.length() == 0 {
                return;
            }
            let edges = self.spec.events.iter().flat_map(|event| [event.time, event.until.unwrap_or(0)]);
            let next = edges.chain([0, self.spec.length]).map(|time| self.distance_to(fine(time))).min().unwrap();
            let (backward, time) = (self.is_backward(), self.time());
            self.position += next.min(distance) * self.direction;
            if next > distance {
                self.clear = next - distance;
                return;
            }
            distance -= next;
            let time = if backward { time - next } else { time + next };
            let at_an_end = time == 0 || time == self.length();
            self.arrive(time, backward, at_an_end && self.ping_pong, out);
            if at_an_end && self.ping_pong {
                self.report(Kind::Turned, backward, out);
            } else if at_an_end && self.to_end() != Some(0) {
                self.report(Kind::Looped, backward, out);
                self.arrive(self.length() - time, backward, false, out);
            }
        }
        self.close(self.direction < 0, EndReason::Finished, out, |_, _| false);
        self.report(Kind::Finished, self.direction < 0, out);
        (self.under_way, self.reported) = (false, true);
    }

    fn arrive(&mut self, time: i64, backward: bool, turning: bool, out: &mut Out<'_>) {
        for (index, event) in self.events(backward) {
            let kind = match event.until {
                None if fine(event.time) == time => Kind::Event,
                Some(until) if turning || (event.time, until) == (0, self.spec.length) => continue,
                Some(until) if fine(if backward { until } else { event.time }) == time => Kind::Begin,
                Some(until) if fine(if backward { event.time } else { until }) == time => Kind::End,
                _ => continue,
            };
            self.fire(kind, index, backward, EndReason::Completed, out);
        }
    }
}
