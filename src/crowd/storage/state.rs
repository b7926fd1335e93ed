//! Everything that a snapshot has to keep: the blocks of players, the free slots and the time.

use super::{
    catalog::{Catalog, Entry},
    clock::Clock,
    columns::{Columns, PlayerRow},
    pool::copy_with_room,
};
use crate::{
    Model, Player,
    asset::clip::root::RootDelta,
    crowd::{
        events::record::Record,
        layer::{
            context::{Context, Params},
            state::Layers,
        },
    },
    simd::SCAN_LEN,
};

/// Slots in a block. A block owns all that its players have, so blocks step in parallel without sharing.
pub(crate) const BLOCK: usize = SCAN_LEN;

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub columns: Columns,
    /// Column `i` holds parameter `i` of each player's own model.
    pub params: Vec<Vec<f32>>,
    /// What commands have caused since the last step, in order.
    pub pending: Vec<Record>,
    /// Likewise the root's travel, by index.
    pub carried: Vec<(u16, RootDelta)>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub blocks: Vec<Block>,
    /// Vacant slots; the last is used first.
    pub free: Vec<u32>,
    pub slots: usize,
    /// Ticks since the crowd was made, and the billionths of a tick that steps have left over.
    pub now: u64,
    pub remainder: i32,
    /// Models that have left the crowd, but that pending records still name.
    pub retired: Vec<Model>,
}

#[inline(always)]
pub(crate) fn split(slot: u32) -> (usize, usize) {
    (slot as usize / BLOCK, slot as usize % BLOCK)
}

impl<'a> Context<'a> {
    /// The context of a player with no budget.
    #[inline]
    pub fn new(
        entry: &'a Entry,
        slot: u32,
        clock: &Clock,
        info: &PlayerRow,
        params: Params<'a>,
        out: &'a mut Vec<Record>,
    ) -> Self {
        Context {
            model: entry.model.tables(),
            params,
            player: Player { slot, generation: clock.generation },
            tag: clock.tag,
            hearing: entry.hearing(info.listener),
            out,
            limit: usize::MAX,
            layer: 0,
            tick: 0,
            patterns: &[],
            matched: 0,
            matched_at: 0,
        }
    }
}

impl Block {
    /// Gives the player at `index` these parameters, in its model's order.
    pub fn reset_params(&mut self, index: usize, values: impl IntoIterator<Item = f32>) {
        for (param, value) in values.into_iter().enumerate() {
            if param == self.params.len() {
                self.params.push(vec![0.0; self.columns.clocks.len()]);
            }
            self.params[param][index] = value;
        }
    }

    #[inline]
    pub fn params(&self, index: usize) -> Params<'_> {
        Params { columns: &self.params, index }
    }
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

    /// Adds a vacant slot, which is not on the free list.
    pub fn grow(&mut self) -> u32 {
        let slot = self.slots as u32;
        if split(slot).1 == 0 {
            self.blocks.push(Block::default());
        }
        let block = &mut self.blocks[split(slot).0];
        block.columns.grow(self.now);
        block.params.iter_mut().for_each(|column| column.push(0.0));
        self.slots += 1;
        slot
    }

    /// Every live player, by slot, with its block and its index there.
    pub fn players(&self) -> impl Iterator<Item = (Player, &Block, usize)> + Clone {
        self.blocks.iter().enumerate().flat_map(|(number, block)| {
            let live = block.columns.clocks.iter().enumerate().filter(|(_, clock)| clock.is_live());
            let slot = move |index| (number * BLOCK + index) as u32;
            live.map(move |(index, clock)| (Player { slot: slot(index), generation: clock.generation }, block, index))
        })
    }

    /// A live player's layers as they are now.
    #[inline]
    pub fn decks(&self, catalog: &Catalog, slot: u32) -> Layers {
        let ((block, index), mut decks) = (split(slot), Layers::new());
        self.blocks[block].columns.load(index, self.now, catalog, &mut decks);
        decks
    }

    /// Lets `change` at a live player between steps. Its records wait for the next step.
    #[inline]
    pub fn open<'a, R>(
        &'a mut self,
        catalog: &'a Catalog,
        slot: u32,
        change: impl FnOnce(&mut Layers, &mut Context<'a>, &mut PlayerRow) -> R,
    ) -> R {
        let ((block, index), mut decks) = (split(slot), Layers::new());
        let Block { columns, params, pending, .. } = &mut self.blocks[block];
        columns.load(index, self.now, catalog, &mut decks);
        let (params, info) = (Params { columns: params, index }, &mut columns.infos[index]);
        let entry = catalog.entry(info.model);
        let result =
            change(&mut decks, &mut Context::new(entry, slot, &columns.clocks[index], info, params, pending), info);
        columns.store(index, self.now, entry, params, &mut decks);
        result
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &State) {
        self.blocks.resize_with(other.blocks.len(), Block::default);
        for (block, other) in self.blocks.iter_mut().zip(&other.blocks) {
            block.columns.copy_from(&other.columns);
            block.params.clone_from(&other.params);
            copy_with_room(&mut block.pending, &other.pending);
            copy_with_room(&mut block.carried, &other.carried);
        }
        copy_with_room(&mut self.free, &other.free);
        self.retired.clone_from(&other.retired);
        (self.slots, self.now, self.remainder) = (other.slots, other.now, other.remainder);
    }

    /// The bytes that [`State::copy_from`] copies.
    pub fn bytes(&self) -> usize {
        let block = |block: &Block| {
            let params = block.params.len() * block.columns.clocks.len() * size_of::<f32>();
            block.columns.bytes() + params + size_of_val(&*block.pending) + size_of_val(&*block.carried)
        };
        self.blocks.iter().map(block).sum::<usize>() + size_of_val(&*self.free)
    }
}
