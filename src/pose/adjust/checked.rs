//! A call's adjustments once they are known to be sound, and how to find a player's value in each.

use super::{
    adjustment::{Adjustment, Kind, with_values},
    plan::Plan,
    values::{self, MAX_NUMBERS, Value},
};
use crate::{
    crowd::Crowd,
    error::{Error, Result},
    player::Player,
    pose::job::Job,
    simd::{Lanes, MAX_LANES, prefetch_ends},
};

/// Working memory for checking, which the checked adjustments then borrow.
#[derive(Default)]
pub(in crate::pose) struct Checker {
    /// For each adjustment that lists its players, each slot's place in that list. A table is never cleared, so a place
    /// counts only if the list has that slot there.
    places: Vec<Vec<u32>>,
    plan: Plan,
}

#[derive(Clone, Copy, Default)]
pub(in crate::pose) struct Checked<'a> {
    pub(super) list: &'a [Adjustment<'a>],
    places: &'a [Vec<u32>],
}

impl Checker {
    /// Checks the adjustments of a batch of `count` players, which has these `jobs`. `rigs` has a model on each rig of theirs.
    pub fn check<'a>(
        &'a mut self,
        crowd: &Crowd,
        list: &'a [Adjustment<'a>],
        count: usize,
        jobs: &[Job],
        rigs: impl Iterator<Item = u16>,
    ) -> Result<Checked<'a>> {
        self.places.resize_with(self.places.len().max(list.len()), Vec::new);
        for (adjustment, places) in list.iter().zip(&mut self.places) {
            check_alone(adjustment, count)?;
            if let Some(players) = adjustment.players {
                find_places(crowd, players, places)?;
            }
        }
        let checked = Checked { list, places: &self.places };
        for rig in rigs {
            // A model needs an adjustment's joints only if that changes one of its players.
            let is_needed = |index: usize| jobs.iter().any(|job| job.rig == rig && checked.changes(index, job));
            self.plan.check(crowd.model_at(rig), list, is_needed)?;
        }
        Ok(checked)
    }
}

fn check_alone(adjustment: &Adjustment<'_>, count: usize) -> Result<()> {
    match &adjustment.kind {
        Kind::Look(gaze, _) => gaze.check()?,
        Kind::Reach(limb, _) => limb.check()?,
        Kind::Feet(legs, _) => legs.check()?,
        Kind::Rotate { .. } | Kind::Scale(..) => {}
    }
    let needed = adjustment.players.map_or(count, <[Player]>::len);
    let given = with_values!(adjustment, values => values.len());
    if given != needed && given != 1 {
        return Err(Error::Length { what: "an adjustment's list of values", needed, given });
    }
    with_values!(adjustment, values => values::check(values))
}

fn find_places(crowd: &Crowd, players: &[Player], places: &mut Vec<u32>) -> Result<()> {
    places.resize(places.len().max(crowd.slot_count()), 0);
    for (place, &player) in players.iter().enumerate() {
        if !crowd.contains(player) {
            return Err(Error::StalePlayer(player));
        }
        let earlier = std::mem::replace(&mut places[player.slot()], place as u32) as usize;
        if players[..place].get(earlier) == Some(&player) {
            return Err(Error::Invalid(format!("an adjustment lists {player} twice, at {earlier} and {place}")));
        }
    }
    Ok(())
}

impl Checked<'_> {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// A player's value among those of the adjustment at `index`, if it has one.
    #[inline(always)]
    fn value<'v, T>(&self, index: usize, values: &'v [T], job: &Job) -> Option<&'v T> {
        let place = match self.list[index].players {
            None => job.place as usize,
            Some(players) => {
                let place = self.places[index][job.slot as usize] as usize;
                players.get(place).filter(|player| player.slot == job.slot)?;
                place
            }
        };
        values.get(place).or(values.first())
    }

    #[inline(always)]
    fn changes(&self, index: usize, job: &Job) -> bool {
        with_values!(self.list[index], values => self.value(index, values, job).is_some_and(|it| it.numbers()[0] > 0.0))
    }

    /// Whether any adjustment changes a player.
    #[inline(always)]
    pub fn change(&self, job: &Job) -> bool {
        (0..self.list.len()).any(|index| self.changes(index, job))
    }

    /// Sets the flag of each of `jobs` that any adjustment changes.
    pub fn flag_changed<T>(&self, jobs: &[Job], flagged: &mut [T], flag: impl Fn(&mut T) -> &mut bool) {
        for (index, adjustment) in self.list.iter().enumerate() {
            with_values!(adjustment, values => for (job, item) in jobs.iter().zip(&mut *flagged) {
                if !*flag(item) {
                    *flag(item) = self.value(index, values, job).is_some_and(|value| value.numbers()[0] > 0.0);
                }
            });
        }
    }

    /// Asks for these players' values. Sorting by clip scatters them.
    #[inline(always)]
    pub fn prefetch(&self, jobs: &[Job]) {
        for (index, adjustment) in self.list.iter().enumerate() {
            with_values!(adjustment, values => for job in jobs {
                if let Some(value) = self.value(index, values, job) {
                    prefetch_ends(value);
                }
            });
        }
    }

    /// Gives each of `jobs` a lane of `numbers`. In a lane that has no value they are 0, its weight among them.
    #[inline(always)]
    pub(super) fn gather<L: Lanes>(&self, lanes: L, index: usize, jobs: &[Job], numbers: &mut [L::V; MAX_NUMBERS]) {
        with_values!(self.list[index], values => self.gather_from(lanes, index, values, jobs, numbers));
    }

    #[inline(always)]
    fn gather_from<L: Lanes, const NUMBERS: usize, T: Value<NUMBERS>>(
        &self,
        lanes: L,
        index: usize,
        values: &[T],
        jobs: &[Job],
        numbers: &mut [L::V; MAX_NUMBERS],
    ) {
        let mut by_lane = [[[0.0; 4]; MAX_LANES]; MAX_NUMBERS / 4];
        let by_lane = &mut by_lane[..NUMBERS.div_ceil(4)];
        for (lane, job) in jobs.iter().enumerate().take(L::COUNT) {
            if let Some(value) = self.value(index, values, job) {
                for (quads, quad) in by_lane.iter_mut().zip(value.quads()) {
                    quads[lane] = quad.to_array();
                }
            }
        }
        for (numbers, quads) in numbers.as_chunks_mut().0.iter_mut().zip(by_lane) {
            *numbers = lanes.across(quads);
        }
    }
}
