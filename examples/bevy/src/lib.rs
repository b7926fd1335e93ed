//! A `throng` crowd in a Bevy app.
//!
//! The crowd is one resource, stepped by one system. An entity holds its [`Player`], and the player's tag holds the
//! entity, so both ways are a copy rather than a lookup.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use bevy_transform::{TransformSystems, components::Transform};
use throng::{Clip, Crowd, EventId, EventQueue, Foot, Footstep, Kind, Library, Play, Player, PoseKind, Skeleton};

/// Steps the [`Animation`] resource, which the app inserts. It needs Bevy's `TimePlugin`.
pub struct CrowdPlugin;

impl Plugin for CrowdPlugin {
    fn build(&self, app: &mut App) {
        // After the game's commands in `Update`, and before transforms reach the renderer.
        let systems = (step, (forward_events, write_joints)).chain().before(TransformSystems::Propagate);
        app.add_message::<AnimationEvent>().add_message::<Footfall>();
        app.add_systems(PostUpdate, systems).add_observer(despawn_player);
    }
}

/// The crowd, and what its last step fired.
#[derive(Resource)]
pub struct Animation {
    /// Systems command players through this.
    pub crowd: Crowd,
    /// For systems that would rather filter the queue than read messages.
    pub events: EventQueue,
}

impl Animation {
    /// An empty crowd that can play `library`'s models.
    pub fn new(library: &Library) -> Animation {
        Animation { crowd: Crowd::new(library), events: EventQueue::new() }
    }

    /// Spawns a player, and an entity for it.
    pub fn spawn(&mut self, commands: &mut Commands, play: Play, at: Transform) -> throng::Result<Entity> {
        let player = self.crowd.spawn(play)?;
        let entity = commands.spawn((Animated(player), at)).id();
        self.crowd.set_tag(player, entity.to_bits())?;
        Ok(entity)
    }
}

/// An entity's player, which lives as long as this component does.
#[derive(Component)]
#[component(immutable)]
pub struct Animated(Player);

impl Animated {
    /// The handle for commands.
    pub fn player(&self) -> Player {
        self.0
    }
}

/// An entity for each joint, in the skeleton's order. Give it only to the few characters that need one.
#[derive(Component)]
pub struct Joints(pub Vec<Entity>);

impl Joints {
    /// Spawns the skeleton's hierarchy under `character`.
    pub fn spawn(commands: &mut Commands, character: Entity, skeleton: &Skeleton) {
        let mut entities = Vec::new();
        for joint in skeleton.joints() {
            let parent = ChildOf(joint.parent().map_or(character, |parent| entities[parent]));
            entities.push(commands.spawn((Name::new(joint.name().to_owned()), to_bevy(joint.rest()), parent)).id());
        }
        commands.entity(character).insert(Joints(entities));
    }
}

/// One record of the crowd's queue.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct AnimationEvent {
    /// Whose it is. The `End` of a range that a despawn cut short names an entity that is gone.
    pub entity: Entity,
    /// What happened.
    pub kind: Kind,
    /// The clip that it comes from.
    pub clip: Option<Clip>,
    /// The name of the authored event, if it is one.
    pub name: Option<EventId>,
}

/// A typed payload as a message of its own, so that the audio system reads nothing else.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Footfall {
    /// Who stepped.
    pub entity: Entity,
    /// On which foot.
    pub foot: Foot,
}

fn step(time: Res<Time>, mut animation: ResMut<Animation>) -> Result {
    let Animation { crowd, events } = &mut *animation;
    // Bevy clamps this delta after a hitch, to `Time<Virtual>`'s `max_delta`.
    Ok(crowd.step(time.delta(), events)?)
}

fn forward_events(
    animation: Res<Animation>,
    mut all: MessageWriter<AnimationEvent>,
    mut feet: MessageWriter<Footfall>,
) {
    all.write_batch(animation.events.iter().filter_map(|event| {
        let entity = Entity::try_from_bits(event.tag())?;
        Some(AnimationEvent { entity, kind: event.kind(), clip: event.clip(), name: event.id() })
    }));
    let footsteps = animation.events.of::<Footstep>();
    feet.write_batch(
        footsteps
            .filter_map(|(event, it)| Some(Footfall { entity: Entity::try_from_bits(event.tag())?, foot: it.foot })),
    );
}

/// Poses all the chosen characters in one batch.
fn write_joints(
    animation: Res<Animation>,
    chosen: Query<(&Animated, &Joints)>,
    mut transforms: Query<&mut Transform>,
    mut players: Local<Vec<Player>>,
    mut locals: Local<Vec<throng::Transform>>,
) -> Result {
    players.clear();
    players.extend(chosen.iter().map(|(animated, _)| animated.0));
    locals.resize(animation.crowd.pose_len(&*players, PoseKind::Joints)?, throng::Transform::IDENTITY);
    animation.crowd.local_transforms(&*players, &mut *locals)?;
    for (&entity, &local) in chosen.iter().flat_map(|(_, joints)| &joints.0).zip(locals.iter()) {
        if let Ok(mut transform) = transforms.get_mut(entity) {
            *transform = to_bevy(local);
        }
    }
    Ok(())
}

fn despawn_player(gone: On<Discard<Animated>>, animated: Query<&Animated>, mut animation: ResMut<Animation>) -> Result {
    Ok(animation.crowd.despawn(animated.get(gone.entity)?.0)?)
}

/// Goes through arrays, because Bevy may be on another version of `glam`.
fn to_bevy(local: throng::Transform) -> Transform {
    let mut transform = Transform::from_translation(local.translation.to_array().into());
    transform.scale = local.scale.to_array().into();
    [transform.rotation.x, transform.rotation.y, transform.rotation.z, transform.rotation.w] =
        local.rotation.to_array();
    transform
}
