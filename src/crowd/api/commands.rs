//! What a game tells players between steps. Each command checks all that it is given before it changes anything.

use super::{
    Crowd,
    play::{Play, Target, clip_time},
};
use crate::{
    asset::{clip::root::RootDelta, handles::StateId, info::MachineInfo, model::Model},
    crowd::layer::{
        context::Context,
        motion::follow_paths,
        playhead::Playhead,
        request::PlayRequest,
        state::{LayerState, Layers},
    },
    error::{Error, Result},
    player::Player,
    time::{Span, Ticks, fine_seconds},
};

/// The layer at `number` in the model, added if it is not in use, with `cx` pointed at it.
pub(super) fn layer_at<'l>(layers: &'l mut Layers, number: u8, cx: &mut Context<'_>) -> &'l mut LayerState {
    let at = layers.iter().position(|layer| layer.layer >= number).unwrap_or(layers.len());
    if layers.get(at).is_none_or(|layer| layer.layer != number) {
        layers.insert(at, LayerState::new(number));
    }
    layers[at].attach(cx);
    &mut layers[at]
}

impl Crowd {
    /// The target's model, and its layer's position there if it names one.
    #[inline]
    pub(super) fn check_target(&self, target: Target) -> Result<(&Model, Option<u8>)> {
        let model = self.model_of(target.player)?;
        let Some(layer) = target.layer else { return Ok((model, None)) };
        Ok((model, Some(self.position_in(model, layer)? as u8)))
    }

    pub(super) fn check_play(&self, play: &Play, model: &Model, layer: Option<u8>) -> Result<(u8, PlayRequest)> {
        match play.models().find(|&(id, _)| id != model.id()) {
            None => play.request(model, layer),
            Some((id, what)) => {
                Err(self.catalog.directory.find(id).map_or(Error::StaleHandle { what }, |(_, owner)| {
                    Error::WrongModel { what, owner: owner.name().to_owned(), model: model.name().to_owned() }
                }))
            }
        }
    }

    /// Calls `change` on one layer of a live player.
    #[inline]
    pub(super) fn command<R>(
        &mut self,
        slot: u32,
        layer: Option<u8>,
        change: impl FnOnce(&mut LayerState, &mut Context<'_>) -> R,
    ) -> R {
        self.state.change(&self.catalog, slot, |layers, row, cx| {
            let state = layer_at(layers, layer.unwrap_or(0), cx);
            let result = change(state, cx);
            state.note_matches(cx);
            row.dirty |= state.machine.is_some() || state.transitions.queued.is_some();
            result
        })
    }

    /// Plays a clip, blend or state machine on a layer, in place of what that layer was doing or had queued.
    pub fn play(&mut self, target: impl Into<Target>, play: impl Into<Play>) -> Result<()> {
        let target = target.into();
        self.state.prefetch(target.player.slot);
        let (model, layer) = self.check_target(target)?;
        let (layer, request) = self.check_play(&play.into(), model, layer)?;
        self.command(target.player.slot, Some(layer), |state, cx| state.play(&request, cx));
        Ok(())
    }

    /// Plays `play` on the very tick that the layer's one-shot finishes, or now if it has. A layer queues one thing, so
    /// this replaces whatever was queued. It is an error if the layer's clip never finishes.
    pub fn queue(&mut self, target: impl Into<Target>, play: impl Into<Play>) -> Result<()> {
        let target = target.into();
        let (model, layer) = self.check_target(target)?;
        let (layer, request) = self.check_play(&play.into(), model, layer)?;
        let head = self.layer_state(target.player, layer).instance.head;
        if head.laps == 0 {
            let clip = &model.tables().clip(head.clip).0.name;
            let model = model.label();
            return Err(Error::Invalid(format!(
                "nothing can follow clip {clip:?} of {model}, which is playing without end"
            )));
        }
        self.command(target.player.slot, Some(layer), |state, cx| match head.is_finished() {
            true => state.play(&request, cx),
            false => state.transitions.queued = Some(request),
        });
        Ok(())
    }

    /// Sends the machine that drives a layer to `state`, with a linear fade that may be of no length. It does so even if the
    /// machine is there already, and drops what was queued. Unlike playing the machine again, this keeps the speed that was
    /// set and the triggers that are raised, and its random choices go on from where they were.
    ///
    /// It is an error if no machine drives the layer, or if that one lacks the state.
    pub fn go_to_state(&mut self, target: impl Into<Target>, state: StateId, fade: impl Into<Span>) -> Result<()> {
        let target = target.into();
        let (model, layer) = self.check_target(target)?;
        let Some(machine) = self.layer_state(target.player, layer.unwrap_or(0)).machine else {
            let layer = &model.data().layers[usize::from(layer.unwrap_or(0))].name;
            return Err(Error::Invalid(format!("no state machine drives layer {layer:?} of {}", target.player)));
        };
        let state = MachineInfo::new(model.tables(), machine.index).state_index(state)?;
        let fade = fade.into().ticks("fade")?;
        self.command(target.player.slot, layer, |layer, cx| layer.go_to(state, fade, cx));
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
        self.check_live(player)?;
        self.state.change(&self.catalog, player.slot, |_, row, _| {
            row.paused = paused;
            // A transition or a queued clip may have come due during the pause.
            row.dirty |= !paused;
        });
        Ok(())
    }

    /// The layer, its playhead, and `time` as a place in its clip.
    fn check_place(&self, target: Target, time: Span) -> Result<(Option<u8>, Playhead, i64)> {
        let layer = self.check_target(target)?.1;
        let instance = self.layer_state(target.player, layer.unwrap_or(0)).instance;
        if instance.plays_nothing() {
            return Err(Error::Invalid(format!("{} plays nothing on that layer", target.player)));
        }
        Ok((layer, instance.head, clip_time("clip time", time, Ticks(instance.head.length))?))
    }

    /// Jumps to `time` in this lap of the layer's clip, or of its blend's leader. No point event fires, not even one at
    /// `time`, and the root doesn't move. Ranges end and begin to suit.
    pub fn seek(&mut self, target: impl Into<Target>, time: impl Into<Span>) -> Result<()> {
        let target = target.into();
        let (layer, _, time) = self.check_place(target, time.into())?;
        self.command(target.player.slot, layer, |state, cx| state.seek(time, cx));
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
            let time = fine_seconds(time);
            let now = fine_seconds(head.time());
            return Err(Error::Invalid(format!(
                "{time} s is behind {}, at {now} s of its last lap; seek instead",
                target.player
            )));
        }
        let mut travel = RootDelta::default();
        self.command(target.player.slot, layer, |state, cx| {
            if state.layer == 0 {
                travel = follow_paths(&state.instance, &head, distance, cx.model).into();
            }
            state.instance.jump(distance, cx);
        });
        if travel != RootDelta::default() {
            let (block, index) = self.state.find_mut(target.player.slot);
            block.carried.push((index as u16, travel));
        }
        Ok(())
    }
}
