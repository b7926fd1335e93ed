//! A model's skeleton as the analysis sees it: its hierarchy, its names, and the pose in which it stands.

use super::{global::Global, words::Words};
use crate::{
    Mat3x4, Problem, Severity,
    author::{
        Binding, ModelSource, SCALE_SUFFIX, SkinSource,
        check::{
            rig::Rig,
            takes::{BoundChannel, Property},
        },
        math::{Extent, Local, stretch},
        report::Report,
    },
};
use glam::{DQuat, DVec3};
use std::collections::HashSet;

/// A skeleton in a stance, with what its names, skins and takes tell of each joint.
pub(in crate::author) struct Figure {
    pub rig: Rig,
    pub joints: Vec<JointInfo>,
    /// For each of the model's skins, whether it only restates an attachment. See [`prop_skins`].
    pub is_prop_skin: Vec<bool>,
    /// Each joint in model space: in the rest pose, until it is given its bind pose or is straightened.
    pub stance: Vec<Global>,
    /// Whether the stance is the pose that a skin was bound in. A file with no skin often rests in its first frame.
    pub has_bind_pose: bool,
    /// Whether the stance is still the rest pose.
    pub stands_at_rest: bool,
    /// The diagonal of the box around its joints.
    pub size: f64,
}

/// What is known of one joint.
pub(in crate::author) struct JointInfo {
    pub name: String,
    pub(in crate::author) words: Words,
    /// It is in a skin; or the model has none, and it doesn't look like the node of a mesh.
    pub is_bone: bool,
    /// Some vertex follows it.
    pub deforms: bool,
    pub owns_morphs: bool,
    /// One of the model's takes has a channel for it.
    pub is_keyed: bool,
    /// Whether those takes move it from its rest, by [`Property`]: translation, rotation and scale.
    pub leaves_rest: [bool; 3],
    pub depth: usize,
    /// Its place in a depth-first walk, in which its descendants come right after it.
    visit: usize,
}

impl JointInfo {
    pub fn translates(&self) -> bool {
        self.leaves_rest[Property::Translation as usize]
    }

    pub fn scales(&self) -> bool {
        self.leaves_rest[Property::Scale as usize]
    }

    pub fn moves(&self) -> bool {
        self.leaves_rest.contains(&true)
    }
}

/// Whether each of a model's skins is one joint, with the offset of an attachment on that joint as its inverse bind.
///
/// Programs add such skins to get rigid meshes into the palette. The matrix places a mesh on its joint, and says nothing
/// of where the joint was bound, so the mesh counts as the attachment that it is.
fn prop_skins(model: &ModelSource) -> Vec<bool> {
    let key = |joint: usize, matrix: &Mat3x4| (joint, matrix.to_array().map(f32::to_bits));
    let attachments: HashSet<_> = model.attachments.iter().map(|it| key(it.joint, &it.offset)).collect();
    let is_prop = |skin: &SkinSource| match (&skin.joints[..], skin.inverse_binds.as_deref()) {
        ([joint], Some([inverse_bind])) => attachments.contains(&key(*joint, inverse_bind)),
        _ => false,
    };
    model.skins.iter().map(is_prop).collect()
}

impl Figure {
    /// A model at rest. `takes` are the channels that show which joints move. The error is the first that a build would
    /// find in its joints and skins.
    pub fn new<'a>(model: &ModelSource, takes: impl Iterator<Item = Vec<BoundChannel<'a>>>) -> Result<Figure, Problem> {
        let names = model.joint_names();
        let mut report = Report::new(&model.origin);
        let rig = Rig::new(model, &names, &mut report);
        if let Some(fault) = report.problems.into_iter().find(|problem| problem.severity == Severity::Error) {
            return Err(fault);
        }
        let is_prop_skin = prop_skins(model);
        let has_skin = is_prop_skin.contains(&false);
        let words = Words::of_rig(model.joints.iter().map(|joint| joint.name.as_str()));
        let info = model.joints.iter().zip(words).map(|(joint, words)| JointInfo {
            name: joint.name.clone(),
            words,
            is_bone: !has_skin,
            deforms: false,
            owns_morphs: false,
            is_keyed: false,
            leaves_rest: [false; 3],
            depth: 0,
            visit: 0,
        });
        let joints = info.collect();
        let mut figure = Figure {
            rig,
            joints,
            is_prop_skin,
            stance: Vec::new(),
            has_bind_pose: false,
            stands_at_rest: true,
            size: 0.0,
        };
        figure.number_joints();
        figure.note_meshes(model);
        figure.stance = figure.globals(&figure.rig.rest.joints);
        figure.size = figure.measure();
        for channel in takes.flatten() {
            if channel.channel.property() != Property::Weight {
                let leaves_rest = figure.leaves_rest(&channel);
                let joint = &mut figure.joints[channel.target];
                joint.is_keyed = true;
                joint.leaves_rest[channel.channel.property() as usize] |= leaves_rest;
            }
        }
        Ok(figure)
    }

    fn number_joints(&mut self) {
        let depths = self.rig.depths();
        for (visit, joint) in self.rig.depth_first().into_iter().enumerate() {
            self.joints[joint].depth = depths[joint];
            self.joints[joint].visit = visit;
        }
    }

    fn note_meshes(&mut self, model: &ModelSource) {
        for morph in &model.morphs {
            let is_leaf = self.rig.children(Some(morph.joint)).is_empty();
            let owner = &mut self.joints[morph.joint];
            owner.owns_morphs = true;
            owner.is_bone &= !is_leaf;
        }
        for joint in 0..self.len() {
            self.joints[joint].is_bone &= self.bone_of(joint) == joint;
        }
        let skins = model.skins.iter().zip(&self.is_prop_skin).filter(|(_, is_prop)| !**is_prop);
        for &joint in skins.flat_map(|(skin, _)| &skin.joints) {
            let bone = self.bone_of(joint);
            self.joints[bone].is_bone = true;
        }
        for mesh in &model.meshes {
            if let Binding::Skin(skin) = mesh.binding
                && !self.is_prop_skin[skin]
            {
                for (entry, _) in mesh.influences.iter().filter(|(_, weight)| *weight != 0.0) {
                    let bone = self.bone_of(model.skins[skin].joints[usize::from(*entry)]);
                    self.joints[bone].deforms = true;
                }
            }
        }
    }

    /// The joint itself, unless it only holds its parent's scale, and stands in for that in a skin.
    pub fn bone_of(&self, joint: usize) -> usize {
        self.rig.parents[joint].filter(|_| self.joints[joint].name.ends_with(SCALE_SUFFIX)).unwrap_or(joint)
    }

    fn measure(&self) -> f64 {
        let mut extent = Extent::EMPTY;
        for global in &self.stance {
            extent.add(global.position(), DVec3::ZERO);
        }
        extent.diagonal()
    }

    pub(in crate::author) fn set_stance(&mut self, stance: Vec<Global>) {
        self.stance = stance;
        self.stands_at_rest = false;
    }

    pub fn len(&self) -> usize {
        self.joints.len()
    }

    /// Whether a joint is a bone of the body, rather than a control, a marker or a mesh's node.
    pub fn is_body_bone(&self, joint: usize) -> bool {
        let info = &self.joints[joint];
        info.is_bone && (info.deforms || !info.words.is_helper())
    }

    /// Whether a joint is only there to own a mesh's morph targets.
    pub fn is_mesh_node(&self, joint: usize) -> bool {
        self.joints[joint].owns_morphs && !self.joints[joint].is_bone
    }

    /// Where a joint is in the stance.
    pub fn position(&self, joint: usize) -> DVec3 {
        self.stance[joint].position()
    }

    /// From one joint to another, in the stance.
    pub fn span(&self, from: usize, to: usize) -> DVec3 {
        self.position(to) - self.position(from)
    }

    pub fn midpoint(&self, [a, b]: [usize; 2]) -> DVec3 {
        self.position(a).midpoint(self.position(b))
    }

    /// Whether `joint` is `top` or one of its descendants.
    pub fn is_under(&self, joint: usize, top: usize) -> bool {
        let first = self.joints[top].visit;
        (first..first + self.rig.descendants[top]).contains(&self.joints[joint].visit)
    }

    /// A joint's parent, then its grandparent, and so on up.
    pub fn ancestors(&self, joint: usize) -> impl Iterator<Item = usize> {
        self.rig.chain(self.rig.parents[joint])
    }

    /// The lowest joint that both are under.
    pub fn common_ancestor(&self, a: usize, b: usize) -> Option<usize> {
        self.rig.chain(Some(a)).find(|top| self.is_under(b, *top))
    }

    /// A pose in model space.
    pub fn globals(&self, locals: &[Local]) -> Vec<Global> {
        let mut globals = vec![Global::IDENTITY; self.len()];
        for &joint in &self.rig.order {
            globals[joint] = self.parent_in(&globals, joint).child(&locals[joint]);
        }
        globals
    }

    /// A joint's parent in a model-space pose, or for a root the identity.
    pub fn parent_in(&self, globals: &[Global], joint: usize) -> Global {
        self.rig.parents[joint].map_or(Global::IDENTITY, |parent| globals[parent])
    }

    /// A joint's local transform in the stance. Its scale is always the rest's.
    pub fn local(&self, joint: usize) -> Local {
        let rest = self.rig.rest.joints[joint];
        if self.stands_at_rest {
            return rest;
        }
        let parent = self.parent_in(&self.stance, joint);
        Local {
            translation: parent.translation_for(self.position(joint)).unwrap_or(rest.translation),
            rotation: parent.rotation_for(self.stance[joint].rotation, rest.scale),
            scale: rest.scale,
        }
    }

    /// The figure's size in the units of a joint's translation.
    pub fn size_for(&self, joint: usize) -> f64 {
        let scale = stretch(&self.parent_in(&self.stance, joint).matrix.matrix3);
        if scale > 0.0 { self.size / scale } else { self.size }
    }

    /// Whether a joint's channel has a key that differs from its rest by more than exporters' rounding.
    pub fn leaves_rest(&self, bound: &BoundChannel) -> bool {
        let rest = &self.rig.rest.joints[bound.target];
        let mut keys = (0..bound.channel.times.len()).map(|key| bound.channel.key(key));
        match bound.channel.property() {
            Property::Translation => {
                let slack = 1e-4 * self.size_for(bound.target);
                keys.any(|key| key.truncate().distance(rest.translation) > slack)
            }
            Property::Rotation => {
                keys.any(|key| DQuat::from_vec4(key.normalize()).dot(rest.rotation).abs() < 1.0 - 1e-7)
            }
            Property::Scale => keys.any(|key| key.truncate().distance(rest.scale) > 1e-3 * rest.scale.length()),
            Property::Weight => false,
        }
    }
}
