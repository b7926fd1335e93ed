//! Reading a player back.

use super::{Crowd, play::Target};
use crate::{
    asset::{
        format::data::MAX_LAYERS,
        handles::{Blend, Clip, Layer, Machine},
        info::{ClipInfo, EventInfo},
        machine::Source,
        mode::Mode,
        model::Model,
    },
    crowd::layer::{cursor::EventCursor, fade::MAX_FADING, instance::Instance, state::LayerState},
    error::Result,
    player::Player,
    time::{FINE, fine_seconds},
};
use arrayvec::ArrayVec;
use std::fmt;

/// What one layer of a player is doing. For a blend, the clip, time, phase and laps are its leader's.
#[derive(Clone)]
pub struct Playback<'a> {
    model: &'a Model,
    layer: LayerState,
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
    fn instance(&self) -> &Instance {
        &self.layer.instance
    }

    /// The clip whose events fire, unless the layer plays nothing.
    pub fn clip(&self) -> Option<Clip> {
        (!self.instance().plays_nothing()).then_some(Clip { model: self.model.id(), index: self.instance().head.clip })
    }

    /// All about that clip.
    pub fn clip_info(&self) -> Option<ClipInfo<'a>> {
        self.clip().map(|clip| ClipInfo::new(self.model.tables(), clip.index))
    }

    /// The blend, if it plays one.
    pub fn blend(&self) -> Option<Blend> {
        let Source::Blend(index) = self.instance().source else { return None };
        Some(Blend { model: self.model.id(), index })
    }

    /// The state machine that drives it, if one does.
    pub fn machine(&self) -> Option<Machine> {
        self.layer.machine.map(|machine| Machine { model: self.model.id(), index: machine.index })
    }

    /// The name of that machine's state.
    pub fn state(&self) -> Option<&'a str> {
        self.layer.machine.map(|machine| &*machine.state(self.model.tables()).name)
    }

    /// What happens at the clip's end.
    pub fn mode(&self) -> Mode {
        self.instance().head.mode()
    }

    /// Seconds from the clip's start.
    pub fn time(&self) -> f64 {
        fine_seconds(self.instance().head.time())
    }

    /// How far through the clip it is, from 0 to 1.
    pub fn phase(&self) -> f64 {
        self.instance().head.phase()
    }

    /// Whole laps of net travel, negative going backward. A ping-pong's lap is there and back.
    pub fn laps(&self) -> i64 {
        self.instance().head.laps_done()
    }

    /// The speed that was set.
    pub fn speed(&self) -> f32 {
        let (speed, reversed) = self.layer.speed();
        speed as f32 / if reversed { -FINE } else { FINE } as f32
    }

    /// Whether clip time falls from here.
    pub fn is_backward(&self) -> bool {
        self.instance().head.is_backward()
    }

    /// Whether it plays mirrored.
    pub fn is_mirrored(&self) -> bool {
        self.instance().head.mirrored
    }

    /// Whether its clip has finished, or it plays nothing.
    pub fn is_finished(&self) -> bool {
        self.instance().head.is_finished()
    }

    /// Whether the player is paused.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// During a fade, the incoming clip's weight, from 0 to 1.
    pub fn fade(&self) -> Option<f32> {
        self.layer.transitions.is_fading().then(|| self.layer.transitions.progress(self.layer.age as f64) as f32)
    }

    /// How much the layer counts, from 0 to 1.
    pub fn layer_weight(&self) -> f32 {
        self.layer.weight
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
    pub(super) fn layer_state(&self, player: Player, number: u8) -> LayerState {
        let mut layers = self.state.layers(&self.catalog, player.slot).into_iter();
        layers.find(|layer| layer.layer == number).unwrap_or_else(|| LayerState::new(number))
    }

    /// What a layer of a player is doing.
    pub fn playback(&self, target: impl Into<Target>) -> Result<Playback<'_>> {
        let target = target.into();
        let (model, layer) = self.check_target(target)?;
        let paused = self.find(target.player).map(|(block, index)| block.paused.has(index))?;
        Ok(Playback { model, layer: self.layer_state(target.player, layer.unwrap_or(0)), paused })
    }

    /// The ranges that are open for `player` now, on any layer, whether or not it listens to them.
    pub fn open_ranges(&self, player: Player) -> Result<impl Iterator<Item = OpenRange<'_>>> {
        let model = self.model_of(player)?.tables();
        let mut cursors = ArrayVec::<(u8, EventCursor), { MAX_LAYERS * (MAX_FADING + 1) }>::new();
        for layer in &self.state.layers(&self.catalog, player.slot) {
            cursors.extend(layer.cursors().map(|cursor| (layer.layer, cursor)));
        }
        Ok(cursors.into_iter().flat_map(move |(layer, cursor @ EventCursor { head, .. })| {
            cursor.open_ranges(model).map(move |event| OpenRange {
                layer: model.layers[usize::from(layer)],
                clip: Clip { model: model.id, index: head.clip },
                event: EventInfo::new(model, head.clip, event, head.mirrored),
            })
        }))
    }
}
