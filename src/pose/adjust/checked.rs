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
    simd::{Line, MAX_LANES, prefetch_lines},
};

/// One adjustment's values for a vector of players: a line for each number.
pub(super) type Numbers = [Line; MAX_NUMBERS];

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

    /// Asks for a player's values. Sorting by clip scatters them.
    #[inline(always)]
    pub fn prefetch(&self, job: &Job) {
        for (index, adjustment) in self.list.iter().enumerate() {
            with_values!(adjustment, values => if let Some(value) = self.value(index, values, job) {
                prefetch_lines::<2, _>(std::slice::from_ref(value), 0);
            });
        }
    }

    /// Gives each of `jobs` a lane of `numbers`. Lanes that have no value get a weight of 0, and keep whatever other
    /// numbers they had. Says whether any lane has a weight.
    pub(super) fn gather(&self, index: usize, jobs: &[Job], numbers: &mut Numbers) -> bool {
        numbers[0] = Line::default();
        with_values!(self.list[index], values => {
            for (lane, job) in jobs.iter().enumerate().take(MAX_LANES) {
                if let Some(value) = self.value(index, values, job) {
                    for (line, number) in numbers.iter_mut().zip(value.numbers()) {
                        line.0[lane] = number;
                    }
                }
            }
        });
        numbers[0].0.iter().any(|weight| *weight > 0.0)
    }
}
