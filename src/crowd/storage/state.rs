//! Everything that a snapshot has to keep: the blocks of players, the free slots and the time.

use super::{
    block::{Block, context},
    catalog::Catalog,
    detail::Detail,
    invariants,
    mask::BLOCK,
    player_row::PlayerRow,
    pool::copy_with_room,
};
use crate::{
    asset::model::Model,
    crowd::{
        events::listening::Listener,
        layer::{
            context::Context,
            params::Params,
            state::{LayerState, Layers},
        },
    },
    player::Player,
};

#[derive(Debug, Default)]
pub(crate) struct State {
    pub blocks: Vec<Block>,
    /// Vacant slots; the last is used first.
    pub free: Vec<u32>,
    pub slots: usize,
    /// Ticks since the crowd was made.
    pub now: u64,
    /// The billionths of a tick that steps have left over.
    pub remainder: i32,
    /// Models that have left the crowd, but that pending records still name.
    pub retired: Vec<Model>,
}

/// A slot's block, and its index there.
#[inline(always)]
pub(crate) fn split(slot: u32) -> (usize, usize) {
    (slot as usize / BLOCK, slot as usize % BLOCK)
}

impl Clone for State {
    fn clone(&self) -> State {
        let mut state = State::default();
        state.copy_from(self);
        state
    }
}

impl State {
    #[inline]
    pub fn live(&self) -> usize {
        self.slots - self.free.len()
    }

    /// The block of a slot that there is, and its index there.
    #[inline(always)]
    pub fn find(&self, slot: u32) -> (&Block, usize) {
        let (block, index) = split(slot);
        (&self.blocks[block], index)
    }

    #[inline(always)]
    pub fn find_mut(&mut self, slot: u32) -> (&mut Block, usize) {
        let (block, index) = split(slot);
        (&mut self.blocks[block], index)
    }

    /// The player in `slot`, if there is one.
    #[inline(always)]
    pub fn player_at(&self, slot: u32) -> Option<Player> {
        let (block, index) = split(slot);
        let generation = *self.blocks.get(block)?.generations.get(index)?;
        (generation % 2 == 1).then_some(Player { slot, generation })
    }

    /// Asks for all that a command is about to touch in `slot`, which need not exist.
    #[inline]
    pub fn prefetch(&self, slot: u32) {
        let (block, index) = split(slot);
        if let Some(block) = self.blocks.get(block) {
            block.prefetch(index);
            if let Some(base) = block.layers.first() {
                base.side.prefetch_new_fade();
            }
            block.prefetch_nodes(index);
        }
    }

    /// Adds a vacant slot, which is not on the free list.
    pub fn grow(&mut self) -> u32 {
        let slot = self.slots as u32;
        let (block, index) = split(slot);
        if index == 0 {
            self.blocks.push(Block::default());
        }
        self.blocks[block].grow(index);
        self.slots += 1;
        slot
    }

    /// Every live player, by slot, with its model's index.
    pub fn players(&self) -> impl Iterator<Item = (Player, u16)> + Clone {
        self.blocks.iter().enumerate().flat_map(|(number, block)| {
            block.players().map(move |(index, model)| {
                (Player { slot: (number * BLOCK + index) as u32, generation: block.generations[index] }, model)
            })
        })
    }

    /// For each of the catalog's indices, whether a player or a pending record is of that model.
    pub fn models_in_use(&self, catalog: &Catalog) -> Vec<bool> {
        let mut used = vec![false; catalog.entries.len()];
        let records =
            self.blocks.iter().flat_map(|block| &block.pending).filter(|record| record.body.retired().is_none());
        let of_records = records.filter_map(|record| Some(catalog.directory.find(record.model())?.0));
        for model in self.players().map(|(_, model)| model).chain(of_records) {
            used[usize::from(model)] = true;
        }
        used
    }

    /// A live player's layers as they are now.
    #[inline]
    pub fn layers(&self, catalog: &Catalog, slot: u32) -> Layers {
        let (block, index) = self.find(slot);
        let mut layers = Layers::new();
        block.load(index, self.now, catalog.tables(block.models[index]), &mut layers);
        layers
    }

    /// Loads a live player's layers, calls `change` on them and on its row, and stores both back. The records that this
    /// causes wait for the next step.
    #[inline]
    pub fn change<R>(
        &mut self,
        catalog: &Catalog,
        slot: u32,
        change: impl FnOnce(&mut Layers, &mut PlayerRow, &mut Context<'_>) -> R,
    ) -> R {
        let (block, index) = self.find(slot);
        let row = block.row(index);
        let mut layers = Layers::new();
        block.load(index, self.now, catalog.tables(row.model), &mut layers);
        self.put(catalog, slot, row, &mut layers, change)
    }

    /// Puts a new player of `model` in a vacant slot, with default parameters, and lets `start` play something on it.
    pub fn spawn(
        &mut self,
        catalog: &Catalog,
        model: u16,
        tag: u64,
        start: impl FnOnce(&mut Layers, &mut Context<'_>),
    ) -> Player {
        let slot = self.free.pop().unwrap_or_else(|| self.grow());
        let (block, index) = self.find_mut(slot);
        let generation = block.generations[index] + 1;
        block.reset_params(index, catalog.tables(model).data.params.iter().map(|param| param.default));
        block.set_detail(index, Detail::FULL);
        let row = PlayerRow { model, generation, tag, listener: Listener::EVERYTHING, paused: false, dirty: false };
        let mut layers = Layers::new();
        layers.push(LayerState::new(0));
        self.put(catalog, slot, row, &mut layers, |layers, _, cx| start(layers, cx));
        Player { slot, generation }
    }

    /// Lets `end` report what a live player leaves behind, and makes its slot vacant.
    pub fn despawn(&mut self, catalog: &Catalog, slot: u32, end: impl FnOnce(&Layers, &mut Context<'_>)) {
        self.change(catalog, slot, |layers, row, cx| {
            end(layers, cx);
            layers.clear();
            layers.push(LayerState::new(0));
            *row = PlayerRow { generation: row.generation.wrapping_add(1), paused: false, dirty: false, ..*row };
        });
        let (block, index) = self.find_mut(slot);
        block.carried.retain(|&(other, _)| usize::from(other) != index);
        self.free.push(slot);
    }

    /// Calls `change` on a row and layers, and stores them in `slot`.
    #[inline]
    pub fn put<R>(
        &mut self,
        catalog: &Catalog,
        slot: u32,
        mut row: PlayerRow,
        layers: &mut Layers,
        change: impl FnOnce(&mut Layers, &mut PlayerRow, &mut Context<'_>) -> R,
    ) -> R {
        let now = self.now;
        let (block, index) = self.find_mut(slot);
        let entry = catalog.entry(row.model);
        let mut cx = context(entry, slot, &row, Params { columns: &block.params, index }, &mut block.pending);
        let result = change(layers, &mut row, &mut cx);
        block.store(index, now, entry.model.tables(), &row, layers);
        invariants::check_slot(block, index, now, catalog);
        result
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &State) {
        self.blocks.resize_with(other.blocks.len(), Block::default);
        for (block, other) in self.blocks.iter_mut().zip(&other.blocks) {
            block.copy_from(other);
        }
        copy_with_room(&mut self.free, &other.free);
        self.retired.clone_from(&other.retired);
        self.slots = other.slots;
        self.now = other.now;
        self.remainder = other.remainder;
    }

    /// The bytes that [`State::copy_from`] copies.
    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(Block::bytes).sum::<usize>() + size_of_val(&*self.free)
    }
}
