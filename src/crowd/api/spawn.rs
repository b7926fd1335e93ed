//! Players coming and going, and what each carries besides its layers.

use super::{Crowd, commands::layer_at, play::Play};
use crate::{
    crowd::{
        events::record::{EndReason, Kind},
        layer::request::PlayRequest,
        storage::detail::Detail,
    },
    error::{Error, Result},
    player::Player,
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
        let (layer, request) = self.check_play(play, self.model_at(model), None)?;
        Ok(Spawn { model, layer, request, tag: play.tag })
    }

    fn admit(&mut self, spawn: &Spawn) -> Player {
        self.state.spawn(&self.catalog, spawn.model, spawn.tag, |layers, cx| {
            layer_at(layers, spawn.layer, cx).play(&spawn.request, cx);
        })
    }

    /// Removes a player. Its open ranges end, and its machines leave their states.
    pub fn despawn(&mut self, player: Player) -> Result<()> {
        self.state.prefetch(player.slot);
        self.check_live(player)?;
        self.state.despawn(&self.catalog, player.slot, |layers, cx| {
            for layer in layers {
                layer.attach(cx);
                layer.close_ranges(EndReason::Despawn, cx);
                layer.report_state(Kind::Exited, cx);
            }
        });
        Ok(())
    }

    /// The game's own number for `player`.
    pub fn tag(&self, player: Player) -> Result<u64> {
        self.find(player).map(|(block, index)| block.tag(index))
    }

    /// Sets the game's own number for `player`, such as its entity. Its records carry it.
    pub fn set_tag(&mut self, player: Player, tag: u64) -> Result<()> {
        self.find_mut(player).map(|(block, index)| block.set_tag(index, tag))
    }

    /// The detail level of `player`.
    pub fn detail(&self, player: Player) -> Result<Detail> {
        self.find(player).map(|(block, index)| block.detail(index))
    }

    /// Sets the detail level of `player`, which touches its poses and nothing else.
    #[inline]
    pub fn set_detail(&mut self, player: Player, detail: Detail) -> Result<()> {
        self.find_mut(player).map(|(block, index)| block.set_detail(index, detail))
    }
}

/// A checked spawn.
struct Spawn {
    model: u16,
    layer: u8,
    request: PlayRequest,
    tag: u64,
}
