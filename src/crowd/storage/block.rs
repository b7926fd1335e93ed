//! Up to [`BLOCK`](super::mask::BLOCK) slots with all that their players have, and loading and storing one player.

use super::{
    alarms::TimeAlarms,
    catalog::Entry,
    common::Common,
    detail::Detail,
    flags::Flag,
    layer_columns::{LayerColumns, Site, side_tables::Moment},
    mask::{Mask, those_of},
    player_row::PlayerRow,
    pool::{copy_each, copy_with_room},
};
use crate::{
    asset::{clip::root::RootDelta, tables::Tables},
    crowd::{
        events::{listening::Listener, record::Record},
        layer::{
            budget::Budget,
            context::Context,
            params::Params,
            state::{LayerState, Layers},
            view::LayerView,
            wait::NEVER,
        },
    },
    player::Player,
    simd::{GROUP, Grouped},
};

/// A player's *index* is its slot's position in its block.
#[derive(Debug, Default)]
pub(crate) struct Block {
    /// Odd while a slot is in use. It is the one column that has to be kept when every slot is vacant.
    pub generations: Grouped<u32>,
    /// Each player's model, as an index into the catalog.
    pub models: Grouped<u16>,
    pub common_model: Common<u16>,
    /// Column `i` holds parameter `i` of each player's own model.
    pub params: Vec<Grouped<f32>>,
    listeners: Grouped<Listener>,
    details: Grouped<Detail>,
    /// From the base layer up to the highest that has been used.
    pub layers: Vec<LayerColumns>,
    /// The records that commands have caused since the last step, in order.
    pub pending: Vec<Record>,
    /// Likewise the root's travel, by index.
    pub carried: Vec<(u16, RootDelta)>,
    pub alarms: TimeAlarms,
    pub live: Mask,
    pub paused: Mask,
    /// The players that the next step has to wake.
    pub dirty: Mask,
    /// The players whose blends have yet to follow their parameters.
    pub new_params: Mask,
}

impl Block {
    #[inline(always)]
    pub fn groups(&self) -> usize {
        self.generations.groups()
    }

    #[inline(always)]
    pub fn params(&self, index: usize) -> Params<'_> {
        Params { columns: &self.params, index }
    }

    /// Gives the player at `index` these parameters, in its model's order.
    pub fn reset_params(&mut self, index: usize, values: impl IntoIterator<Item = f32>) {
        let groups = self.groups();
        for (param, value) in values.into_iter().enumerate() {
            if param == self.params.len() {
                self.params.push(Grouped::default());
            }
            self.params[param].cover(groups, 0.0);
            self.params[param][index] = value;
        }
    }

    #[inline(always)]
    pub fn listener(&self, index: usize) -> Listener {
        self.listeners.get_or(index, Listener::EVERYTHING)
    }

    #[inline(always)]
    pub fn detail(&self, index: usize) -> Detail {
        self.details.get_or(index, Detail::FULL)
    }

    /// Those of a group's `lanes` that move only their reduced set.
    #[inline(always)]
    pub fn reduced(&self, group: usize, lanes: u64) -> u64 {
        if self.details.is_empty() { 0 } else { those_of(group, lanes, |index| self.detail(index).is_reduced()) }
    }

    #[inline(always)]
    pub fn set_detail(&mut self, index: usize, detail: Detail) {
        self.details.put(index, detail, Detail::FULL, self.generations.groups());
    }

    #[inline(always)]
    pub fn tag(&self, index: usize) -> u64 {
        self.layers[0].clocks[index].tag
    }

    pub fn set_tag(&mut self, index: usize, tag: u64) {
        for clock in self.layers.iter_mut().filter_map(|layer| layer.clocks.get_mut(index)) {
            clock.tag = tag;
        }
    }

    /// The lanes of a group that have `flag` on any layer.
    #[inline(always)]
    pub fn lanes_with(&self, flag: Flag, group: usize) -> u64 {
        self.layers.iter().fold(0, |lanes, layer| lanes | layer.index.lanes(flag, group))
    }

    /// The columns of a layer, which are added if it has not been used yet.
    #[inline]
    pub fn layer_mut(&mut self, layer: u8) -> &mut LayerColumns {
        if self.layers.len() <= layer.into() {
            self.layers.reserve_exact(usize::from(layer) + 1 - self.layers.len());
            self.layers.resize_with(usize::from(layer) + 1, LayerColumns::default);
        }
        &mut self.layers[usize::from(layer)]
    }

    /// Asks for all the columns that loading and storing a player touch. In a large crowd each is a miss, and asked for
    /// together they overlap.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        self.generations.prefetch(index);
        self.models.prefetch(index);
        for layer in &self.layers {
            layer.prefetch(index);
        }
        for column in &self.params {
            column.prefetch(index);
        }
        self.alarms.prefetch(index);
    }

    /// Asks for a player's machines and fades. That reads its links, so it is best done a while after
    /// [`Block::prefetch`].
    #[inline]
    pub fn prefetch_nodes(&self, index: usize) {
        for layer in &self.layers {
            layer.side.prefetch_nodes(index);
        }
    }

    /// Of a live player.
    #[inline]
    pub fn row(&self, index: usize) -> PlayerRow {
        PlayerRow {
            model: self.models[index],
            generation: self.generations[index],
            tag: self.tag(index),
            listener: self.listener(index),
            paused: self.paused.has(index),
            dirty: self.dirty.has(index),
        }
    }

    /// Fills `layers` with those of a live player as they are `now`.
    #[inline]
    pub fn load(&self, index: usize, now: u64, model: &Tables, layers: &mut Layers) {
        let moment = Moment { tick: now, paused: self.paused.has(index) };
        layers.clear();
        for (number, columns) in (0..).zip(&self.layers) {
            if number == 0 || columns.flags(index).has(Flag::InUse) || columns.weight(index) != 1.0 {
                layers.push(LayerState::new(number));
                let last = layers.len() - 1;
                columns.load(index, moment, model, &mut layers[last]);
            }
        }
    }

    /// Stores a player as it is `now`, and sets its alarms. Its parameters must be in place.
    pub fn store(&mut self, index: usize, now: u64, model: &Tables, row: &PlayerRow, layers: &Layers) {
        let groups = self.groups();
        self.layer_mut(layers[layers.len() - 1].layer);
        let is_only_layer = layers[1..].iter().all(LayerState::is_idle);
        let site = Site { row, model, params: Params { columns: &self.params, index }, is_only_layer, now, groups };
        let mut wake = self.layers[0].store(index, &layers[0], &site);
        for (number, columns) in (0..).zip(&mut self.layers).skip(1) {
            wake = wake.min(match layers.iter().find(|layer| layer.layer == number) {
                Some(layer) if !layer.is_idle() => columns.store(index, layer, &site),
                Some(layer) => columns.store_idle(index, layer, &site),
                None => columns.store_idle(index, &LayerState::new(number), &site),
            });
        }
        self.models.cover(groups, 0);
        self.models[index] = row.model;
        self.common_model.note(row.model);
        self.generations[index] = row.generation;
        self.listeners.put(index, row.listener, Listener::EVERYTHING, groups);
        self.live.set(index, row.generation % 2 == 1);
        self.paused.set(index, row.paused);
        self.dirty.set(index, row.dirty || wake == 0);
        self.alarms.set(index, now, if wake == 0 { NEVER } else { wake }, groups);
    }

    /// Whether a step of `ticks` from `now` may do more to a player than move its playheads on at their rates.
    #[inline(always)]
    pub fn changes_within(&self, index: usize, now: u64, ticks: u32) -> bool {
        self.changing(index / GROUP, 1 << (index % GROUP), now, ticks) != 0
    }

    /// Those of a group's `lanes` for which [`Block::changes_within`] holds.
    #[inline(always)]
    pub fn changing(&self, group: usize, lanes: u64, now: u64, ticks: u32) -> u64 {
        let mut changing = self.dirty.lanes(group) | self.new_params.lanes(group);
        if ticks > 0 {
            let rings = |index| self.alarms.ticks_left(index, now) <= ticks.into();
            changing |= those_of(group, lanes & self.alarms.armed(group), rings);
            for layer in &self.layers {
                let has_new_scale = |index: usize| layer.speed_params.is_pending(index, self.params(index));
                let arrives = |index: usize| layer.travel_alarms.rings_within(index, layer.rates[index], ticks);
                let reaches_marker =
                    |index: usize| i64::from(layer.rates[index]) * i64::from(ticks) > layer.left[index].into();
                changing |= layer.new_speeds.lanes(group);
                changing |= those_of(group, lanes & layer.speed_params.lanes.lanes(group), has_new_scale);
                changing |= those_of(group, lanes & layer.index.lanes(Flag::Awaiting, group), arrives);
                changing |= those_of(group, lanes & layer.blends.contested.lanes(group), reaches_marker);
            }
        }
        changing & lanes
    }

    /// Calls `visit` with each layer that a live player shows `ahead` of `now`, unless it would have to be woken for that.
    /// Says whether it did.
    #[inline(always)]
    pub fn view_ahead(
        &self,
        index: usize,
        now: u64,
        ahead: u32,
        model: &Tables,
        visit: impl FnMut(&LayerView<'_>),
    ) -> bool {
        let sleeps = !self.changes_within(index, now, ahead);
        if sleeps {
            self.view_sleeper(index, 0, now, ahead, model, visit);
        }
        sleeps
    }

    /// The same from `first_layer` up, for a player that is known not to change within `ahead`.
    #[inline(always)]
    pub fn view_sleeper(
        &self,
        index: usize,
        first_layer: u8,
        now: u64,
        ahead: u32,
        model: &Tables,
        mut visit: impl FnMut(&LayerView<'_>),
    ) {
        let moment = Moment { tick: now + u64::from(ahead), paused: self.paused.has(index) };
        for (number, columns) in (first_layer..).zip(&self.layers[first_layer.into()..]) {
            if number == 0 || columns.flags(index).has(Flag::InUse) {
                let mut instance = columns.instance(index, model);
                if ahead > 0 && !moment.paused {
                    instance.head = instance.head_after(ahead);
                }
                visit(&columns.view(index, number, &instance, moment));
            }
        }
    }

    /// Adds a vacant slot at `index`, which is one past the last.
    pub fn grow(&mut self, index: usize) {
        self.generations.cover(index / GROUP + 1, 0);
    }

    /// The indices of the live players, rising, each with its model.
    pub fn players(&self) -> impl Iterator<Item = (usize, u16)> + Clone {
        self.live.iter().map(|index| (index, self.models[index]))
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Block) {
        self.generations.copy_from(&other.generations);
        copy_with_room(&mut self.pending, &other.pending);
        copy_with_room(&mut self.carried, &other.carried);
        if !other.live.is_empty() {
            self.copy_players_from(other);
        } else if !self.models.is_empty() {
            self.copy_players_from(&Block::default());
        }
    }

    fn copy_players_from(&mut self, other: &Block) {
        self.models.copy_from(&other.models);
        self.common_model = other.common_model;
        copy_each(&mut self.params, &other.params, Grouped::copy_from);
        self.listeners.copy_from(&other.listeners);
        self.details.copy_from(&other.details);
        copy_each(&mut self.layers, &other.layers, LayerColumns::copy_from);
        self.alarms.copy_from(&other.alarms);
        self.live.clone_from(&other.live);
        self.paused.clone_from(&other.paused);
        self.dirty.clone_from(&other.dirty);
        self.new_params.clone_from(&other.new_params);
    }

    /// The bytes that [`Block::copy_from`] copies.
    pub fn bytes(&self) -> usize {
        let always = size_of_val(&*self.generations) + size_of_val(&*self.pending) + size_of_val(&*self.carried);
        if self.live.is_empty() {
            return always;
        }
        let columns = size_of_val(&*self.models) + size_of_val(&*self.listeners) + size_of_val(&*self.details);
        let params: usize = self.params.iter().map(|column| size_of_val(&**column)).sum();
        let layers: usize = self.layers.iter().map(LayerColumns::bytes).sum();
        always + columns + params + layers + self.alarms.bytes() + 5 * size_of::<Mask>()
    }
}

/// The context of the player in `slot`, with no budget.
#[inline]
pub(crate) fn context<'a>(
    entry: &'a Entry,
    slot: u32,
    row: &PlayerRow,
    params: Params<'a>,
    out: &'a mut Vec<Record>,
) -> Context<'a> {
    Context {
        model: entry.model.tables(),
        params,
        player: Player { slot, generation: row.generation },
        tag: row.tag,
        filter: entry.filter(row.listener),
        out,
        budget: Budget::UNLIMITED,
        layer: 0,
        tick: 0,
        patterns: &[],
        matched: 0,
        matched_at: 0,
    }
}
