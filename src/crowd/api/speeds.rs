//! Setting speeds, for one player or for all.
//!
//! Nearly always a new speed changes just a rate. It is then written to its column, and the rate follows: at once where
//! a whole run plays plain clips, and otherwise in the next step. What needs more, such as a reversal, goes the
//! general way, with the same result.

use super::{
    Crowd,
    play::Target,
    runs::{Piece, Run, Slots, all_valid, check_length, first_invalid, for_each_piece},
};
use crate::{
    crowd::storage::{flags::Flag, invariants, layer_columns::LayerColumns},
    error::{Error, Result},
    player::Player,
    simd::{
        Bits, GROUP, prefetch_next,
        step::{StepLanes, copy_lanes, quads, with_step_lanes},
    },
    time::{is_speed, nearest_rate, rate_of, unsigned_rate},
};

/// Some lanes of a group that are given new speeds, and what those are like.
struct NewSpeeds {
    lanes: u64,
    negative: u64,
    /// Not 0, once rounded.
    moving: u64,
}

impl NewSpeeds {
    /// The lanes whose speeds can be written in place, and those that need the general rule. The rest play nothing.
    #[inline(always)]
    fn sort(&self, layer: &LayerColumns, group: usize) -> [u64; 2] {
        let has = |flag| layer.index.lanes(flag, group);
        let turning = self.moving & (self.negative ^ has(Flag::NegativeSpeed));
        let general = turning | has(Flag::Synced);
        [!general, general].map(|lanes| lanes & self.lanes & has(Flag::TakesSpeed))
    }
}

/// Sets `rates` to what `speeds` are as whole rates, without their signs.
#[inline(always)]
fn to_rates<L: StepLanes>(lanes: L, speeds: &[f32; GROUP], rates: &mut [i32; GROUP]) {
    lanes.fill_whole(
        rates,
        u64::MAX,
        #[inline(always)]
        |quad| unsigned_rate(lanes.widen_floats(&quads(speeds)[quad])),
    );
}

impl Crowd {
    /// Sets a layer's speed, up to ±1,000. At 0 it keeps its direction. Under a state machine it multiplies each state's
    /// own speed, unless the state ignores it.
    pub fn set_speed(&mut self, target: impl Into<Target>, speed: f32) -> Result<()> {
        let target = target.into();
        let layer = self.check_target(target)?.1.unwrap_or(0);
        self.set_rate(target.player.slot, layer, rate_of(speed)?);
        Ok(())
    }

    /// Sets the base layer's speed of each of `players`, or of none if any player or speed is refused.
    ///
    /// It is fastest where the players are in the order of their slots.
    pub fn set_speeds(&mut self, players: &[Player], speeds: &[f32]) -> Result<()> {
        check_length("the slice of speeds", players.len(), speeds)?;
        with_step_lanes!(self.simd(), lanes => self.set_listed_speeds(lanes, players, speeds))
    }

    /// Sets the base layer's speed of every player, from a column that [`Player::slot`] indexes.
    ///
    /// `speeds` must be [`Crowd::slot_count`] long. A vacant slot's may be anything. If any player's is refused, none is
    /// set.
    ///
    /// ```
    /// # use throng::{Crowd, author::builtin};
    /// # let model = builtin::model();
    /// let mut crowd = Crowd::from(&model);
    /// let players = crowd.spawn_many([model.clip("Walk")?; 3])?;
    /// crowd.despawn(players[1])?;
    ///
    /// crowd.set_speeds_by_slot(&[0.5, f32::NAN, 2.0])?;
    /// assert_eq!(crowd.playback(players[2])?.speed(), 2.0);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn set_speeds_by_slot(&mut self, speeds: &[f32]) -> Result<()> {
        check_length("the column of speeds", self.slot_count(), speeds)?;
        with_step_lanes!(self.simd(), lanes => self.set_all_speeds(lanes, speeds))
    }

    fn set_listed_speeds<L: StepLanes>(&mut self, lanes: L, players: &[Player], speeds: &[f32]) -> Result<()> {
        let slots = Slots::of(lanes, &self.state, players).map_err(Error::StalePlayer)?;
        if !all_valid(lanes, speeds, is_speed) {
            return speeds.iter().try_for_each(|&speed| rate_of(speed).map(drop));
        }
        self.set_checked_speeds(lanes, slots, speeds);
        Ok(())
    }

    fn set_all_speeds<L: StepLanes>(&mut self, lanes: L, speeds: &[f32]) -> Result<()> {
        if let Some(speed) = first_invalid(lanes, &self.state, speeds, is_speed, |_| true) {
            return rate_of(speed).map(drop);
        }
        self.set_checked_speeds(lanes, Slots::From(0), speeds);
        Ok(())
    }

    fn set_checked_speeds<L: StepLanes>(&mut self, lanes: L, slots: Slots<'_>, speeds: &[f32]) {
        for_each_piece(
            lanes,
            slots,
            speeds,
            #[inline(always)]
            |piece| match piece {
                Piece::Run(run) => self.set_run_of_speeds(lanes, run),
                Piece::One { slot, value } => self.set_rate(slot, 0, nearest_rate(value)),
            },
        );
    }

    #[inline(always)]
    fn set_run_of_speeds<L: StepLanes>(&mut self, lanes: L, run: Run<'_>) {
        let block = &mut self.state.blocks[run.block];
        if run.lanes & block.live.lanes(run.group) == 0 {
            return;
        }
        let base = &mut block.layers[0];
        prefetch_next(base.speeds.group(run.group));
        // Whether a speed rounds to 0 matters only if its sign is new.
        let mut new =
            NewSpeeds { lanes: run.lanes, negative: lanes.signs(bytemuck::cast_ref(run.values)), moving: u64::MAX };
        let (in_place, general) = if new.sort(base, run.group) == [u64::MAX, 0] {
            to_rates(lanes, run.values, base.speeds.group_mut(run.group));
            (u64::MAX, 0)
        } else {
            let mut speeds = [0; GROUP];
            to_rates(lanes, run.values, &mut speeds);
            new.moving = lanes.lanes_where(|lane| speeds[lane] > 0);
            let [in_place, general] = new.sort(base, run.group);
            copy_lanes(base.speeds.group_mut(run.group), &speeds, in_place);
            (in_place, general)
        };
        base.take_up_speeds(run.group, in_place);
        for lane in Bits(general) {
            self.set_rate_by_rule(run.first_slot + lane as u32, 0, nearest_rate(run.values[lane]));
        }
        invariants::check_run(&self.state.blocks[run.block], run.group, run.lanes, self.state.now, &self.catalog);
    }

    /// Sets the signed rate of a live player's `layer`.
    #[inline(always)]
    fn set_rate(&mut self, slot: u32, layer: u8, rate: i32) {
        let (block, index) = self.state.find_mut(slot);
        let Some(columns) = block.layers.get_mut(usize::from(layer)) else { return };
        let lane = |on: bool| u64::from(on) << (index % GROUP);
        let new = NewSpeeds { lanes: lane(true), negative: lane(rate < 0), moving: lane(rate != 0) };
        let [in_place, general] = new.sort(columns, index / GROUP);
        if in_place != 0 {
            let old = std::mem::replace(&mut columns.speeds[index], rate.abs());
            columns.new_speeds.add_lanes(index / GROUP, lane(old != rate.abs()));
            invariants::check_slot(self.state.find(slot).0, index, self.state.now, &self.catalog);
        } else if general != 0 {
            self.set_rate_by_rule(slot, layer, rate);
        }
    }

    #[inline(never)]
    fn set_rate_by_rule(&mut self, slot: u32, layer: u8, rate: i32) {
        self.command(slot, Some(layer), |state, cx| state.set_speed(rate, cx));
    }
}
