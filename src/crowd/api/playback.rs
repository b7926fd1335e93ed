//! Reading a player back.

use super::play::Target;
use crate::{
    Blend, Clip, ClipInfo, EventInfo, Layer, Machine, Mode, Model, Player, Result,
    asset::{format::data::MAX_LAYERS, machine::Source},
    crowd::{
        Crowd,
        layer::{context::EventCursor, fade::MAX_OUTGOING, instance::Instance, state::LayerState},
        storage::columns::PlayerRow,
    },
    time::{FINE, fine_seconds},
};
use arrayvec::ArrayVec;
use std::fmt;

/// What one layer of a player is doing. For a blend, the clip, time, phase and laps are its leader's.
#[derive(Clone)]
pub struct Playback<'a> {
    model: &'a Model,
    deck: LayerState,
    paused: bool,
}

impl fmt::Debug for Playback<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut playback = f.debug_struct("Playback");
        playback.field("clip", &self.clip_info().map(|clip| clip.name())).field("state", &self.state());
        playback.field("time", &self.time()).field("laps", &self.laps()).field("speed", &self.speed());
        playback.field("fade", &self.fade()).field("finished", &self.is_finished()).field("paused", &self.paused);
        playback.finish_non_exhaustive()
    }
}

impl<'a> Playback<'a> {
    fn voice(&self) -> &Instance {
        &self.deck.core.voice
    }

    /// The clip whose events fire, unless the layer plays nothing.
    pub fn clip(&self) -> Option<Clip> {
        (self.voice().source != Source::Nothing)
            .then_some(Clip { model: self.model.id(), index: self.voice().head.clip })
    }

    /// All about that clip.
    pub fn clip_info(&self) -> Option<ClipInfo<'a>> {
        self.clip().map(|clip| ClipInfo::new(self.model.tables(), clip.index))
    }

    /// The blend, if it plays one.
    pub fn blend(&self) -> Option<Blend> {
        let Source::Blend(index) = self.voice().source else { return None };
        Some(Blend { model: self.model.id(), index })
    }

    /// The state machine that drives it, if one does.
    pub fn machine(&self) -> Option<Machine> {
        self.deck.core.logic.map(|logic| Machine { model: self.model.id(), index: logic.machine })
    }

    /// The name of that machine's state.
    pub fn state(&self) -> Option<&'a str> {
        self.deck.core.logic.map(|logic| &*logic.state(self.model.tables()).name)
    }

    /// What happens at the clip's end.
    pub fn mode(&self) -> Mode {
        self.voice().head.mode()
    }

    /// Seconds from the clip's start.
    pub fn time(&self) -> f64 {
        fine_seconds(self.voice().head.time())
    }

    /// How far through the clip it is, from 0 to 1.
    pub fn phase(&self) -> f64 {
        self.voice().head.phase()
    }

    /// Whole laps of net travel, negative going backward. A ping-pong's lap is there and back.
    pub fn laps(&self) -> i64 {
        self.voice().head.laps_done()
    }

    /// The speed that was set.
    pub fn speed(&self) -> f32 {
        let voice = (self.voice().speed, self.voice().head.reversed);
        let (speed, reversed) = self.deck.core.logic.map_or(voice, |logic| (logic.speed, logic.reversed));
        speed as f32 / if reversed { -FINE } else { FINE } as f32
    }

    /// Whether clip time falls from here.
    pub fn is_backward(&self) -> bool {
        self.voice().head.is_backward()
    }

    /// Whether it plays mirrored.
    pub fn is_mirrored(&self) -> bool {
        self.voice().head.mirrored
    }

    /// Whether its clip has finished, or it plays nothing.
    pub fn is_finished(&self) -> bool {
        self.voice().head.is_finished()
    }

    /// Whether the player is paused.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// During a fade, the incoming clip's weight, from 0 to 1.
    pub fn fade(&self) -> Option<f32> {
        self.deck.tail.is_fading().then(|| self.deck.tail.progress(self.deck.core.age as f64) as f32)
    }

    /// How much the layer counts, from 0 to 1.
    pub fn layer_weight(&self) -> f32 {
        self.deck.core.weight
    }
}

/// A range that has begun and not yet ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OpenRange<'a> {
    /// The layer that it is open on.
    pub layer: Layer,
    /// The clip that has it.
    pub clip: Clip,
    /// The range itself.
    pub event: EventInfo<'a>,
}

impl Crowd {
    /// One layer of a live player.
    pub(crate) fn deck(&self, player: Player, layer: u8) -> LayerState {
        let mut decks = self.state.decks(&self.catalog, player.slot).into_iter();
        decks.find(|deck| deck.core.layer == layer).unwrap_or_else(|| LayerState::new(layer, Instance::NONE))
    }

    /// What a layer of a player is doing.
    pub fn playback(&self, target: impl Into<Target>) -> Result<Playback<'_>> {
        let target = target.into();
        let (model, layer) = self.check_target(target)?;
        let paused = self.info(target.player)?.is(PlayerRow::PAUSED);
        Ok(Playback { model, deck: self.deck(target.player, layer.unwrap_or(0)), paused })
    }

    /// The ranges that are open for `player` now, on any layer, whether or not it listens to them.
    pub fn open_ranges(&self, player: Player) -> Result<impl Iterator<Item = OpenRange<'_>>> {
        let model = self.model_of(player)?.tables();
        let mut soundings = ArrayVec::<(u8, EventCursor), { MAX_LAYERS * (MAX_OUTGOING + 1) }>::new();
        for deck in &self.state.decks(&self.catalog, player.slot) {
            soundings.extend(deck.soundings().map(|sounding| (deck.core.layer, sounding)));
        }
        Ok(soundings.into_iter().flat_map(move |(layer, sounding @ EventCursor { head, .. })| {
            sounding.open_ranges(model).map(move |event| OpenRange {
                layer: model.layers[usize::from(layer)],
                clip: Clip { model: model.id, index: head.clip },
                event: EventInfo::new(model, head.clip, event, head.mirrored),
            })
        }))
    }
}
