//! Players coming and going, and what each carries besides its layers.

use super::{
    commands::deck_of,
    play::{Play, PlayRequest},
};
use crate::{
    Error, Player, Result,
    crowd::{
        Crowd,
        events::record::{EndReason, Kind},
        storage::{clock::Clock, columns::PlayerRow, detail::Detail, state::split},
    },
};

/// The most players in a crowd.
const MAX_PLAYERS: usize = 1 << 30;

impl Crowd {
    /// Adds a player of the model that `play` names, playing it.
    pub fn spawn(&mut self, play: impl Into<Play>) -> Result<Player> {
        self.check_room(1)?;
        let spawn = self.check_spawn(&play.into())?;
        Ok(self.admit(&spawn))
    }

    /// Adds a player for each of `plays`, or none if any is refused.
    pub fn spawn_many(&mut self, plays: impl IntoIterator<Item: Into<Play>>) -> Result<Vec<Player>> {
        let plays = plays.into_iter();
        self.check_room(plays.size_hint().0)?;
        let spawns: Vec<Spawn> = plays.map(|play| self.check_spawn(&play.into())).collect::<Result<_>>()?;
        self.check_room(spawns.len())?;
        Ok(spawns.iter().map(|spawn| self.admit(spawn)).collect())
    }

    fn check_room(&self, more: usize) -> Result<()> {
        match self.len().saturating_add(more) {
            ..=MAX_PLAYERS => Ok(()),
            count => {
                Err(Error::OutOfRange { what: "player count", value: count as f64, min: 0.0, max: MAX_PLAYERS as f64 })
            }
        }
    }

    fn check_spawn(&self, play: &Play) -> Result<Spawn> {
        let Some((id, what)) = play.models().next() else {
            return Err(Error::Invalid("this play names no model to spawn; add `Play::model`".to_owned()));
        };
        let (model, _) = self.catalog.directory.find(id).ok_or(Error::StaleHandle { what })?;
        let (layer, cue) = self.check_play(play, self.model_at(model), None)?;
        Ok(Spawn { model, layer, cue, tag: play.tag })
    }

    fn admit(&mut self, spawn: &Spawn) -> Player {
        let slot = self.state.free.pop().unwrap_or_else(|| self.state.grow());
        let (block, index) = split(slot);
        let block = &mut self.state.blocks[block];
        let generation = block.columns.clocks[index].generation + 1;
        block.columns.clocks[index] = Clock::new(generation, spawn.tag);
        (block.columns.infos[index], block.columns.details[index]) = (PlayerRow::new(spawn.model), Detail::FULL);
        block.reset_params(index, self.catalog.entry(spawn.model).model.params().map(|(_, default)| default));
        self.state.open(&self.catalog, slot, |decks, cx, _| deck_of(decks, spawn.layer, cx).play(&spawn.cue, cx));
        Player { slot, generation }
    }

    /// Removes a player. Its open ranges end, and its machines leave their states.
    pub fn despawn(&mut self, player: Player) -> Result<()> {
        self.info(player)?;
        self.state.open(&self.catalog, player.slot, |decks, cx, _| {
            for deck in decks {
                deck.attach(cx);
                deck.close_ranges(EndReason::Despawn, cx);
                deck.core.logic.inspect(|logic| logic.report(Kind::Exited, cx));
            }
        });
        let (block, index) = split(player.slot);
        let block = &mut self.state.blocks[block];
        block.columns.vacate(index, self.state.now);
        block.columns.clocks[index].generation = player.generation.wrapping_add(1);
        block.carried.retain(|&(other, _)| usize::from(other) != index);
        self.state.free.push(player.slot);
        Ok(())
    }

    /// The game's own number for `player`.
    pub fn tag(&self, player: Player) -> Result<u64> {
        let (block, index) = split(player.slot);
        self.info(player).map(|_| self.state.blocks[block].columns.clocks[index].tag)
    }

    /// Sets the game's own number for `player`, such as its entity. Its records carry it.
    pub fn set_tag(&mut self, player: Player, tag: u64) -> Result<()> {
        self.info(player)?;
        let (block, index) = split(player.slot);
        self.state.blocks[block].columns.clocks[index].tag = tag;
        Ok(())
    }

    /// The detail level of `player`.
    pub fn detail(&self, player: Player) -> Result<Detail> {
        self.info(player).map(|_| self.detail_at(player.slot))
    }

    /// Sets the detail level of `player`, which touches its poses and nothing else.
    #[inline]
    pub fn set_detail(&mut self, player: Player, detail: Detail) -> Result<()> {
        self.info(player)?;
        let (block, index) = split(player.slot);
        self.state.blocks[block].columns.details[index] = detail;
        Ok(())
    }
}

/// A checked spawn.
struct Spawn {
    model: u16,
    layer: u8,
    cue: PlayRequest,
    tag: u64,
}
