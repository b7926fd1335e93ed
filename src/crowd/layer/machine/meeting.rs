//! Where in a lap an awaited event can fall on the same tick as its transition's other conditions.
//!
//! An event and a loop's `Left` each hold for a moment of every lap. A transition that waits for two such moments may
//! never be taken, and a long step must not stop at each of them to find that out. The answer depends on the rate, so it
//! is good only within a step, until the layer's next change.

use crate::{
    asset::{
        clip::ring::{Mark, Marker},
        info::EventInfo,
        machine::Test,
        tables::Tables,
    },
    crowd::layer::playhead::{Playhead, Stage},
    payload::pattern::Pattern,
};

/// Whether arriving at `marker` fires something that `pattern` matches.
pub(super) fn fires_match(head: &Playhead, marker: &Marker, pattern: &Pattern, model: &Tables) -> bool {
    matches!(marker.mark, Mark::Point | Mark::Begin)
        && EventInfo::new(model, head.clip, marker.event, head.mirrored).matches(pattern)
}

/// One transition's conditions, for a playhead that keeps to its rate.
pub(super) struct Meeting<'a> {
    pub conditions: &'a [Test],
    pub patterns: &'a [Pattern],
    pub head: &'a Playhead,
    pub rate: u32,
    pub model: &'a Tables,
}

impl Meeting<'_> {
    /// A distance short of which the conditions can't all hold, or `None` if they can nowhere in a lap.
    pub fn distance(&self) -> Option<i64> {
        let awaited = self.conditions.iter().find_map(|test| match *test {
            Test::Event(pattern) => Some(pattern),
            _ => None,
        });
        // A first move also fires what the playhead stands on, which is not among the markers ahead.
        let Some(awaited) = awaited.filter(|_| self.head.stage == Stage::Moving) else { return Some(0) };
        let meets = |marker: &Marker| {
            self.matches(marker, awaited) && self.conditions.iter().all(|&test| self.can_hold_at(test, marker.at))
        };
        self.head.lap_ahead(self.model).find(|(_, marker)| meets(marker)).map(|(distance, _)| distance)
    }

    fn matches(&self, marker: &Marker, pattern: u8) -> bool {
        fires_match(self.head, marker, &self.patterns[usize::from(pattern)], self.model)
    }

    /// Whether `test` can hold on a tick in which the playhead arrives `at` a distance along its lap. Such a tick covers
    /// only places that are less than the rate from there.
    fn can_hold_at(&self, test: Test, at: i64) -> bool {
        let rate = i64::from(self.rate);
        let period = self.head.period();
        match test {
            Test::Event(pattern) => {
                let before = Playhead { along: (at - rate).rem_euclid(period), ..*self.head };
                let mut near = before.lap_ahead(self.model).take_while(|&(distance, _)| distance < 2 * rate);
                near.any(|(_, marker)| self.matches(marker, pattern))
            }
            Test::Left(time) if self.head.laps == 0 => {
                // On the seam a playhead has a whole lap left.
                let left = period - at % period;
                left - (rate - 1) <= i64::from(time.0.max(1)) * rate
            }
            _ => true,
        }
    }
}
