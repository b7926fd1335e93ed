//! Characters, and the players that they get once their models have loaded.

use crate::{
    animation::{self, Animation, Loaded},
    model::CharacterModel,
    report::Reported,
};
use bevy::{
    ecs::{entity_disabling::Disabled, world::DeferredWorld},
    prelude::*,
};
use std::borrow::Cow;
use throng::{Crowd, Model, Play, Playable, Player};

/// Makes an entity a member of the crowd. It gets an [`Animated`] once its model has loaded.
///
/// This says how it starts. Inserting another, of any model, starts it afresh with a new player when
/// [`CrowdSystems::Start`](crate::CrowdSystems::Start) next runs. To fade to something else, command its player.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform, Visibility)]
pub struct Character {
    model: Handle<CharacterModel>,
    playing: Option<Cow<'static, str>>,
    phase: Option<f32>,
    speed: f32,
    mirrored: bool,
}

impl Character {
    /// A character that plays its model's first state machine, or else its first locomotion blend, or else its first clip.
    pub fn new(model: Handle<CharacterModel>) -> Character {
        Character { model, playing: None, phase: None, speed: 1.0, mirrored: false }
    }

    /// Plays the clip, or else the blend, or else the state machine of this name instead.
    #[must_use]
    pub fn playing(self, name: impl Into<Cow<'static, str>>) -> Character {
        Character { playing: Some(name.into()), ..self }
    }

    /// Starts this far through, from 0 to 1, so that a crowd doesn't march in step.
    #[must_use]
    pub fn phase(self, phase: f32) -> Character {
        Character { phase: Some(phase), ..self }
    }

    /// Plays at this speed, where 1 is as authored.
    #[must_use]
    pub fn speed(self, speed: f32) -> Character {
        Character { speed, ..self }
    }

    /// Plays the clips' mirrored twins.
    #[must_use]
    pub fn mirrored(self, mirrored: bool) -> Character {
        Character { mirrored, ..self }
    }

    /// Its model.
    pub fn model(&self) -> &Handle<CharacterModel> {
        &self.model
    }

    fn spawn(&self, model: &Model, entity: Entity, crowd: &mut Crowd) -> throng::Result<Player> {
        let what = self.playing.as_ref().map(|name| model.playable(name)).transpose()?;
        let Some(what) = what.or_else(|| first_playable(model)) else { return crowd.spawn(at_rest(model, entity)) };
        let play = Play::new(what).speed(self.speed).mirrored(self.mirrored).tag(entity.to_bits());
        crowd.spawn(self.phase.map_or(play, |phase| play.phase(phase)))
    }
}

fn first_playable(model: &Model) -> Option<Playable> {
    let machine = model.machines().next().map(|machine| machine.handle().into());
    let locomotion = || animation::locomotion(model).map(Playable::from);
    machine.or_else(locomotion).or_else(|| model.clip_at(0).ok().map(Playable::from))
}

fn at_rest(model: &Model, entity: Entity) -> Play {
    Play::nothing().model(model.id()).tag(entity.to_bits())
}

/// A [`Character`]'s player, which lives as long as this component does.
#[derive(Component, Debug)]
#[component(immutable)]
pub struct Animated {
    player: Player,
    /// Its model's index in `Animation::models`.
    pub(crate) model: usize,
}

impl Animated {
    /// The handle for commands to [`Animation::crowd`].
    pub fn player(&self) -> Player {
        self.player
    }
}

/// On a character that stands at rest because this revision of its model couldn't play what it asked for.
#[derive(Component)]
pub(crate) struct Refused {
    revision: u64,
}

/// On an entity whose [`Character`] has been replaced or removed. It keeps its player and meshes until just before [`start`],
/// so that no frame is drawn without it.
#[derive(Component)]
pub(crate) struct Outgoing;

/// On a disabled character whose player the plugin has paused, and not the game.
#[derive(Component)]
pub(crate) struct Suspended(Player);

type Waiting = (Without<Animated>, Without<Outgoing>);

/// Gives a player to each character whose model has loaded.
pub(crate) fn start(
    mut commands: Commands,
    mut animation: ResMut<Animation>,
    waiting: Query<(Entity, &Character), Waiting>,
    mut reported: Local<Reported>,
) {
    for (entity, character) in &waiting {
        let found = animation.of_asset(character.model.id());
        let Some((index, Loaded { model, revision, .. })) = found else { continue };
        let (model, revision) = (model.clone(), *revision);
        let player = character.spawn(&model, entity, &mut animation.crowd).or_else(|error| {
            reported.error(format!("a character stands at rest: {error}"));
            commands.entity(entity).try_insert(Refused { revision });
            animation.crowd.spawn(at_rest(&model, entity))
        });
        let Some(player) = reported.check(player) else { continue };
        commands.queue(move |world: &mut World| {
            if let Ok(mut character) = world.get_entity_mut(entity) {
                character.insert(Animated { player, model: index });
            } else {
                // Another system's commands have despawned it since.
                let _ = world.resource_mut::<Animation>().crowd.despawn(player);
            }
        });
    }
}

/// Takes the players from outgoing characters, and from refused ones whose model has been reloaded.
pub(crate) fn stop(
    mut commands: Commands,
    animation: Res<Animation>,
    outgoing: Query<Entity, (With<Outgoing>, Allow<Disabled>)>,
    refused: Query<(Entity, &Animated, &Refused)>,
) {
    let reloaded = refused.iter().filter(|(_, animated, refused)| {
        animation.models[animated.model].as_ref().is_some_and(|loaded| loaded.revision != refused.revision)
    });
    for entity in outgoing.iter().chain(reloaded.map(|(entity, ..)| entity)) {
        commands.entity(entity).try_remove::<(Animated, Refused, Outgoing)>();
    }
}

pub(crate) fn mark_outgoing(gone: On<Discard<Character>>, mut commands: Commands) {
    commands.entity(gone.entity).try_insert(Outgoing);
}

/// It reads the world, since a query would pass over a disabled entity.
pub(crate) fn despawn_player(gone: On<Discard<Animated>>, mut world: DeferredWorld) {
    if let Some(player) = world.get::<Animated>(gone.entity).map(Animated::player) {
        // The only error is that the game has despawned the player already.
        let _ = world.resource_mut::<Animation>().crowd.despawn(player);
    }
}

/// Pauses a character that is disabled, which would otherwise go on sending messages.
pub(crate) fn suspend(
    disabled: On<Add<Disabled>>,
    mut commands: Commands,
    characters: Query<&Animated, Allow<Disabled>>,
    mut animation: ResMut<Animation>,
) {
    let Ok(player) = characters.get(disabled.entity).map(Animated::player) else { return };
    let is_playing = animation.crowd.playback(player).is_ok_and(|playback| !playback.is_paused());
    if is_playing && animation.crowd.pause(player).is_ok() {
        commands.entity(disabled.entity).try_insert(Suspended(player));
    }
}

pub(crate) fn resume(
    enabled: On<Remove<Disabled>>,
    mut commands: Commands,
    suspended: Query<&Suspended, Allow<Disabled>>,
    mut animation: ResMut<Animation>,
) {
    if let Ok(&Suspended(player)) = suspended.get(enabled.entity) {
        // The player is gone if its character has been replaced or is being despawned.
        let _ = animation.crowd.resume(player);
        commands.entity(enabled.entity).try_remove::<Suspended>();
    }
}
