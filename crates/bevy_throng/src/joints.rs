//! Entities that follow joints: a socket for one, or a hierarchy for all.

use crate::{animation::Animation, character::Animated, convert, look::Looks, report::Reported};
use bevy::prelude::*;
use std::{borrow::Cow, fmt};
use throng::{JointRef, Mat3x4, Player, PoseKind, Skeleton};

/// On a child of a character: has its `Transform` follow one joint. Hang props under it.
///
/// The scale that the joint has at rest is divided out, so a prop keeps its size on a rig that is in centimetres.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[require(Transform, Visibility)]
pub struct Socket(SocketJoint);

#[derive(Clone, Debug, PartialEq, Eq)]
enum SocketJoint {
    Named(Cow<'static, str>),
    Given(JointRef<'static>),
}

impl Socket {
    /// A socket on the joint of this name.
    pub fn new(joint: impl Into<Cow<'static, str>>) -> Socket {
        Socket(SocketJoint::Named(joint.into()))
    }

    /// A socket on a joint such as [`JointRef::RIGHT_HAND`], which serves every humanoid.
    pub fn on(joint: JointRef<'static>) -> Socket {
        Socket(SocketJoint::Given(joint))
    }
}

impl SocketJoint {
    fn as_joint_ref(&self) -> JointRef<'_> {
        match self {
            SocketJoint::Named(name) => JointRef::from(&**name),
            SocketJoint::Given(joint) => *joint,
        }
    }
}

impl fmt::Display for SocketJoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SocketJoint::Named(name) => write!(f, "{name:?}"),
            SocketJoint::Given(joint) => write!(f, "{joint:?}"),
        }
    }
}

/// An entity for each joint, in the skeleton's order. Give it only to the few characters that need one.
#[derive(Component, Debug)]
pub struct Joints(pub Vec<Entity>);

impl Joints {
    /// Spawns the skeleton's hierarchy under `character`. Its transforms are then written in every frame.
    pub fn spawn(commands: &mut Commands, character: Entity, skeleton: &Skeleton) {
        let mut entities = Vec::new();
        for joint in skeleton.joints() {
            let parent = ChildOf(joint.parent().map_or(character, |parent| entities[parent]));
            let (name, rest) = (Name::new(joint.name().to_owned()), convert::transform(joint.rest()));
            entities.push(commands.spawn((name, rest, Visibility::Inherited, parent)).id());
        }
        commands.entity(character).insert(Joints(entities));
    }
}

/// The sockets on one joint of one model.
pub(crate) struct SocketBatch {
    model: usize,
    joint: SocketJoint,
    players: Vec<Player>,
    entities: Vec<Entity>,
}

pub(crate) fn place_sockets(
    (animation, looks): (Res<Animation>, Res<Looks>),
    sockets: Query<(Entity, &Socket, &ChildOf)>,
    (characters, parents): (Query<&Animated>, Query<&ChildOf>),
    mut transforms: Query<&mut Transform>,
    mut batches: Local<Vec<SocketBatch>>,
    mut matrices: Local<Vec<Mat3x4>>,
    mut reported: Local<Reported>,
) {
    for (entity, Socket(joint), parent) in &sockets {
        let Ok(animated) = characters.get(parent.parent()) else {
            if parents.iter_ancestors(parent.parent()).any(|ancestor| characters.contains(ancestor)) {
                reported.error(format!("the Socket on {joint} stays put, since it is not its character's own child"));
            }
            continue;
        };
        if !animation.crowd.contains(animated.player()) {
            continue;
        }
        let known = batches.iter().position(|batch| batch.model == animated.model && batch.joint == *joint);
        let index = known.unwrap_or(batches.len());
        if known.is_none() {
            let (players, entities) = Default::default();
            batches.push(SocketBatch { model: animated.model, joint: joint.clone(), players, entities });
        }
        batches[index].players.push(animated.player());
        batches[index].entities.push(entity);
    }
    batches.retain(|batch| !batch.players.is_empty());
    for SocketBatch { joint, players, entities, .. } in &mut *batches {
        matrices.resize(players.len(), Mat3x4::IDENTITY);
        let joint = joint.as_joint_ref().unscaled();
        let posed = looks.as_drawn(players, &animation, |batch| animation.crowd.sockets(batch, joint, &mut *matrices));
        let posed = reported.check(posed).unwrap_or(0);
        for (entity, &matrix) in entities.drain(..).zip(&matrices[..posed]) {
            if let Ok(mut transform) = transforms.get_mut(entity) {
                transform.set_if_neq(decompose(matrix));
            }
        }
        players.clear();
    }
}

fn decompose(matrix: Mat3x4) -> Transform {
    let affine = convert::affine(matrix);
    // Clips hide a joint by scaling it to nothing, which leaves no rotation to find.
    if !affine.matrix3.determinant().is_normal() {
        return Transform::from_translation(affine.translation.into()).with_scale(Vec3::ZERO);
    }
    let (scale, rotation, translation) = affine.to_scale_rotation_translation();
    Transform { translation, rotation: rotation.normalize(), scale }
}

pub(crate) fn place_joints(
    (animation, looks): (Res<Animation>, Res<Looks>),
    characters: Query<(&Animated, &Joints)>,
    mut transforms: Query<&mut Transform>,
    mut locals: Local<Vec<throng::Transform>>,
    mut reported: Local<Reported>,
) {
    let crowd = &animation.crowd;
    let (mut players, mut entities) = (Vec::new(), Vec::<Entity>::new());
    for (animated, Joints(joints)) in &characters {
        match crowd.pose_len(animated.player(), PoseKind::Joints) {
            Ok(count) if count == joints.len() => {
                players.push(animated.player());
                entities.extend(joints);
            }
            Ok(count) => reported.error(format!("Joints lists {} entities for {count} joints", joints.len())),
            Err(_) => {}
        }
    }
    if players.is_empty() {
        return;
    }
    locals.resize(entities.len(), throng::Transform::IDENTITY);
    let posed = looks.as_drawn(&players, &animation, |batch| crowd.local_transforms(batch, &mut *locals));
    let posed = reported.check(posed).unwrap_or(0);
    for (entity, &local) in entities.into_iter().zip(&locals[..posed]) {
        if let Ok(mut transform) = transforms.get_mut(entity) {
            *transform = convert::transform(local);
        }
    }
}
