//! What a game tells players between steps. Each command checks all that it is given before it changes anything.

use super::play::{Play, PlayRequest, Target, check_fraction, clip_time};
use crate::{
    Error, Model, Player, Result, Span, Ticks,
    asset::{clip::root::RootDelta, machine::Source},
    crowd::{
        Crowd,
        layer::{
            context::Context,
            instance::Instance,
            playhead::Playhead,
            state::{LayerState, Layers},
        },
        storage::{columns::PlayerRow, state::split},
    },
    time::{fine_seconds, is_speed, nearest_rate, rate_of},
};

/// The deck of `layer`, added if the layer is not in use, with `cx` pointed at it.
pub(crate) fn deck_of<'d>(decks: &'d mut Layers, layer: u8, cx: &mut Context<'_>) -> &'d mut LayerState {
    let at = decks.iter().position(|deck| deck.core.layer >= layer).unwrap_or(decks.len());
    if decks.get(at).is_none_or(|deck| deck.core.layer != layer) {
        decks.insert(at, LayerState::new(layer, Instance::NONE));
    }
    decks[at].attach(cx);
    &mut decks[at]
}

/// Checks that a slice of values has one for each player.
pub(crate) fn check_lengths(what: &'static str, players: &[Player], values: &[f32]) -> Result<()> {
    match values.len() == players.len() {
        true => Ok(()),
        false => Err(Error::Length { what, needed: players.len(), given: values.len() }),
    }
}

impl Crowd {
    /// The target's model, and its layer's position there if it names one.
    #[inline]
    pub(crate) fn check_target(&self, target: Target) -> Result<(&Model, Option<u8>)> {
        let model = self.model_of(target.player)?;
        let Some(layer) = target.layer else { return Ok((model, None)) };
        let index =
            self.position_in(model, "layer", layer, |model| &model.tables().layers, |data, at| &data.layers[at].name)?;
        Ok((model, Some(index as u8)))
    }

    pub(crate) fn check_play(&self, play: &Play, model: &Model, layer: Option<u8>) -> Result<(u8, PlayRequest)> {
        match play.models().find(|&(id, _)| id != model.id()) {
            None => play.cue(model, layer),
            Some((id, what)) => {
                Err(self.catalog.directory.find(id).map_or(Error::StaleHandle { what }, |(_, owner)| {
                    Error::WrongModel { what, owner: owner.name().to_owned(), model: model.name().to_owned() }
                }))
            }
        }
    }

    /// Changes one layer of a live player.
    #[inline]
    fn command<R>(
        &mut self,
        player: Player,
        layer: Option<u8>,
        change: impl FnOnce(&mut LayerState, &mut Context<'_>) -> R,
    ) -> R {
        self.state.open(&self.catalog, player.slot, |decks, cx, info| {
            let deck = deck_of(decks, layer.unwrap_or(0), cx);
            let result = change(deck, cx);
            deck.note_matches(cx);
            if deck.core.logic.is_some() || deck.tail.queued.is_some() {
                info.set(PlayerRow::DIRTY, true);
            }
            result
        })
    }

    /// Plays a clip, blend or state machine on a layer, in place of what that layer was doing or had queued.
    pub fn play(&mut self, target: impl Into<Target>, play: impl Into<Play>) -> Result<()> {
        let target = target.into();
        let (model, layer) = self.check_target(target)?;
        let (layer, cue) = self.check_play(&play.into(), model, layer)?;
        self.command(target.player, Some(layer), |deck, cx| deck.play(&cue, cx));
        Ok(())
    }

    /// Plays `play` on the very tick that the layer's one-shot finishes, or now if it has. A layer queues one thing, so
    /// this replaces whatever was queued. It is an error if the layer's clip never finishes.
    pub fn queue(&mut self, target: impl Into<Target>, play: impl Into<Play>) -> Result<()> {
        let target = target.into();
        let (model, layer) = self.check_target(target)?;
        let (layer, cue) = self.check_play(&play.into(), model, layer)?;
        let head = self.deck(target.player, layer).core.voice.head;
        if head.laps == 0 {
            let (clip, model) = (&model.tables().clip(head.clip).0.name, model.label());
            return Err(Error::Invalid(format!(
                "nothing can follow clip {clip:?} of {model}, which is playing without end"
            )));
        }
        self.command(target.player, Some(layer), |deck, cx| match head.is_finished() {
            true => deck.play(&cue, cx),
            false => deck.tail.queued = Some(cue),
        });
        Ok(())
    }

    /// Stops a layer at once. The base layer then shows the rest pose. To fade out, play [`Play::nothing`].
    pub fn stop(&mut self, target: impl Into<Target>) -> Result<()> {
        self.play(target, Play::nothing())
    }

    /// Stops a player's clocks, fades and machines, on every layer, until it is resumed.
    pub fn pause(&mut self, player: Player) -> Result<()> {
        self.set_paused(player, true)
    }

    /// Lets a paused player go on from where it is.
    pub fn resume(&mut self, player: Player) -> Result<()> {
        self.set_paused(player, false)
    }

    fn set_paused(&mut self, player: Player, paused: bool) -> Result<()> {
        self.info(player)?;
        self.state.open(&self.catalog, player.slot, |_, _, info| {
            info.set(PlayerRow::PAUSED, paused);
            info.set(PlayerRow::DIRTY, !info.is_plain());
        });
        Ok(())
    }

    /// Sets a layer's speed, up to ±1,000. At 0 it keeps its direction. Under a state machine it multiplies each state's
    /// own speed.
    pub fn set_speed(&mut self, target: impl Into<Target>, speed: f32) -> Result<()> {
        let target = target.into();
        match (self.check_target(target)?.1, rate_of(speed)?) {
            (None | Some(0), rate) => self.set_base_rate(target.player, rate),
            (layer, rate) => self.set_rate(target.player, layer, rate),
        }
        Ok(())
    }

    /// Sets the base layer's speed of each of `players`, or of none if any player or speed is refused.
    pub fn set_speeds(&mut self, players: &[Player], speeds: &[f32]) -> Result<()> {
        check_lengths("the slice of speeds", players, speeds)?;
        if let Some(&player) = players.iter().find(|&&player| !self.contains(player)) {
            return Err(Error::StalePlayer(player));
        } else if let Some(&speed) = speeds.iter().find(|&&speed| !is_speed(speed)) {
            return rate_of(speed).map(drop);
        }
        for (&player, &speed) in players.iter().zip(speeds) {
            self.set_base_rate(player, nearest_rate(speed));
        }
        Ok(())
    }

    #[inline(always)]
    fn set_base_rate(&mut self, player: Player, rate: i32) {
        let (block, index) = split(player.slot);
        let columns = &mut self.state.blocks[block].columns;
        if !columns.set_speed_in_place(index, self.state.now, rate) {
            self.set_rate(player, None, rate);
        }
    }

    #[inline(never)]
    fn set_rate(&mut self, player: Player, layer: Option<u8>, rate: i32) {
        self.command(player, layer, |deck, cx| deck.set_speed(rate, cx));
    }

    /// Sets how much an upper layer counts, from 0 to 1. It stays until it is set again, and changes no event.
    pub fn set_layer_weight(&mut self, target: impl Into<Target>, weight: f32) -> Result<()> {
        let target = target.into();
        let (layer, weight) = (self.check_target(target)?.1, check_fraction("layer weight", weight)?);
        if layer.unwrap_or(0) == 0 {
            return Err(Error::Invalid("the base layer has no weight; pass `(player, layer)`".to_owned()));
        }
        self.command(target.player, layer, |deck, _| deck.core.weight = weight);
        Ok(())
    }

    /// The layer, its playhead, and `time` as a place in its clip.
    fn check_place(&self, target: Target, time: Span) -> Result<(Option<u8>, Playhead, i64)> {
        let layer = self.check_target(target)?.1;
        let voice = self.deck(target.player, layer.unwrap_or(0)).core.voice;
        if voice.source == Source::Nothing {
            return Err(Error::Invalid(format!("{} plays nothing on that layer", target.player)));
        }
        Ok((layer, voice.head, clip_time("clip time", time, Ticks(voice.head.length))?))
    }

    /// Jumps to `time` in this lap of the layer's clip, or of its blend's leader. No point event fires, not even one at
    /// `time`, and the root doesn't move. Ranges end and begin to suit.
    pub fn seek(&mut self, target: impl Into<Target>, time: impl Into<Span>) -> Result<()> {
        let target = target.into();
        let (layer, _, time) = self.check_place(target, time.into())?;
        self.command(target.player, layer, |deck, cx| deck.seek(time, cx));
        Ok(())
    }

    /// Travels on, in the direction of play, until the layer's clip is next at `time`, even while paused. What it passes
    /// fires, and the root's travel is added to the next step's. It is an error if the clip finishes before that.
    pub fn advance_to(&mut self, target: impl Into<Target>, time: impl Into<Span>) -> Result<()> {
        let target = target.into();
        let (layer, head, time) = self.check_place(target, time.into())?;
        let ahead = |backward| match head.along_of(time, backward) - head.along {
            behind @ ..0 => behind + head.period(),
            ahead => ahead,
        };
        let distance = if head.ping_pong { ahead(false).min(ahead(true)) } else { ahead(head.reversed) };
        // The start of the next lap is as far off as the finish, where there is no next lap.
        let wraps = head.along_of(time, head.reversed) < head.along;
        if head.until_finish().is_some_and(|finish| wraps && finish <= distance) {
            let (time, now) = (fine_seconds(time), fine_seconds(head.time()));
            return Err(Error::Invalid(format!(
                "{time} s is behind {}, at {now} s of its last lap; seek instead",
                target.player
            )));
        }
        let mut travel = RootDelta::default();
        self.command(target.player, layer, |deck, cx| {
            if deck.core.layer == 0 {
                travel = deck.core.voice.travel_from(cx.model, &head, distance).into();
            }
            deck.core.voice.jump(distance, cx);
        });
        if travel != RootDelta::default() {
            let (block, index) = split(target.player.slot);
            self.state.blocks[block].carried.push((index as u16, travel));
        }
        Ok(())
    }
}
