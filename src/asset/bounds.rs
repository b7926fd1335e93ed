//! Boxes that hold a character however its clips are mixed, for culling without a pose.
//!
//! The clips' own boxes don't do that: an arm that points forward in one clip and back in another passes overhead as they
//! blend. So the skeleton is cut in two at its *pivots*, the highest joints that any clip turns or scales.
//!
//! ```text
//!   root ─────── hips ─┬─ spine ── head
//!                      └─ thigh ── shin ── foot
//!   above the pivot    below it
//! ```
//!
//! Above a pivot, joints only slide, so its place is linear in their translations and a mix stays within the clips' boxes of
//! places. Below it, any rotation is allowed for: all stays within a ball, whose radius is the longest chain of bones and the
//! mesh at its end.

use super::{
    format::data::{LayerBlend, ModelData},
    keys::{Keys, Kind},
    skeleton::{Girth, Skeleton, hierarchy::SCALE_SLACK},
};
use glam::{Affine3A, Mat3A, Vec3, Vec3A, Vec4};
use std::ops::Add;

/// The share by which a ball is made larger, and that of its distance from the origin, for the kernels' rounding.
const MARGIN: f32 = 1e-3;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aabb {
    least: Vec3A,
    most: Vec3A,
}

impl Aabb {
    pub const EMPTY: Aabb = Aabb { least: Vec3A::INFINITY, most: Vec3A::NEG_INFINITY };
    pub const ORIGIN: Aabb = Aabb { least: Vec3A::ZERO, most: Vec3A::ZERO };

    fn around(centre: Vec3A, half: Vec3A) -> Aabb {
        Aabb { least: centre - half, most: centre + half }
    }

    #[inline]
    pub fn union(self, other: Aabb) -> Aabb {
        Aabb { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    fn transformed(self, matrix: Mat3A) -> Aabb {
        Aabb::around(matrix * self.least.midpoint(self.most), matrix.abs() * (self.most - self.least) * 0.5)
    }

    #[inline]
    pub fn corners(self) -> [Vec3; 2] {
        [self.least.into(), self.most.into()]
    }
}

/// The box of all sums of a point from each.
impl Add for Aabb {
    type Output = Aabb;

    #[inline]
    fn add(self, other: Aabb) -> Aabb {
        Aabb { least: self.least + other.least, most: self.most + other.most }
    }
}

/// What a model's mixes stay within.
#[derive(Debug)]
pub(crate) struct MixBounds {
    /// The character, turned in any way below its pivots, with those at rest.
    pub at_rest: Aabb,
    /// Two for each clip, the second for its twin: how far it moves any pivot from rest. Each has the origin in it, so it
    /// holds under any weight and mask too.
    shifts: Vec<Aabb>,
    /// Whether each layer's mask lets it move a pivot.
    shifting: Vec<bool>,
    /// Whatever plays on each layer.
    pub whole: Aabb,
}

impl MixBounds {
    pub fn new(data: &ModelData, girth: &Girth) -> MixBounds {
        let skeleton = &data.skeleton;
        let all_keys = || {
            let motions =
                data.clips.iter().flat_map(|clip| [&clip.motion, clip.mirrored.as_ref().unwrap_or(&clip.motion)]);
            motions.map(|motion| &*motion.keys)
        };
        let additive_layers = data.layers.iter().filter(|layer| layer.blend == LayerBlend::Additive).count();
        let extremes = Extremes::new(skeleton, all_keys(), additive_layers);
        let frames = steady_frames(skeleton, &extremes);
        let at_rest = balls(skeleton, girth, &extremes, &frames);
        let shifts: Vec<Aabb> = all_keys().map(|keys| shift(skeleton, keys, &frames)).collect();

        let moves_a_pivot =
            |mask: &Vec<f32>| mask.iter().zip(&frames).any(|(weight, frame)| *weight > 0.0 && frame.is_some());
        let shifting: Vec<bool> =
            data.layers.iter().map(|layer| layer.mask.as_ref().is_none_or(moves_a_pivot)).collect();

        let mut whole = at_rest;
        for (layer, _) in data.layers.iter().zip(&shifting).filter(|(_, shifts)| **shifts) {
            let fits = |keys: &Keys| keys.is_additive() == (layer.blend == LayerBlend::Additive);
            let playable = all_keys().zip(&shifts).filter(|(keys, _)| fits(keys));
            whole = whole + playable.fold(Aabb::ORIGIN, |all, (_, shift)| all.union(*shift));
        }
        MixBounds { at_rest, shifts, shifting, whole }
    }

    /// How far a clip can move a pivot from a layer. `keys` is twice the clip's index, plus 1 for its twin. Any other number
    /// stands for the rest pose.
    #[inline]
    pub fn shift(&self, layer: u8, keys: usize) -> Aabb {
        self.shifts.get(keys).filter(|_| self.shifting[usize::from(layer)]).copied().unwrap_or(Aabb::ORIGIN)
    }
}

/// The most that any mix of a model's clips does to each joint.
struct Extremes {
    /// Whether its rotation or scale can leave rest.
    turns: Vec<bool>,
    /// The length of its translation, and the size of its scale along any axis.
    lengths: Vec<f32>,
    scales: Vec<f32>,
    /// The size of any morph weight.
    morph: f32,
}

impl Extremes {
    fn new<'a>(skeleton: &Skeleton, clips: impl Iterator<Item = &'a Keys>, additive_layers: usize) -> Extremes {
        let joints = skeleton.joints();
        let mut most = Extremes {
            turns: vec![false; joints.len()],
            lengths: joints.iter().map(|joint| joint.rest.translation.length()).collect(),
            scales: joints.iter().map(|joint| joint.rest.scale.abs().max_element()).collect(),
            morph: skeleton.morphs().iter().fold(0.0, |most, morph| morph.default.abs().max(most)),
        };
        let mut added = Extremes {
            turns: Vec::new(),
            lengths: vec![0.0; joints.len()],
            scales: vec![1.0; joints.len()],
            morph: 0.0,
        };
        let furthest = |[least, most]: [Vec4; 2]| least.abs().max(most.abs());
        for keys in clips {
            let ranges = |kind| keys.ranges(skeleton.rest(), kind);
            for (joint, _) in ranges(Kind::Rotation).chain(ranges(Kind::Scale)) {
                most.turns[joint] = true;
            }
            let own = if keys.is_additive() { &mut added } else { &mut most };
            for (joint, range) in ranges(Kind::Translation) {
                own.lengths[joint] = own.lengths[joint].max(furthest(range).truncate().length());
            }
            for (joint, range) in ranges(Kind::Scale) {
                own.scales[joint] = own.scales[joint].max(furthest(range).truncate().max_element());
            }
            for (_, range) in ranges(Kind::Morphs) {
                own.morph = own.morph.max(furthest(range).max_element());
            }
        }
        for _ in 0..additive_layers {
            for joint in 0..joints.len() {
                most.lengths[joint] += added.lengths[joint];
                most.scales[joint] *= added.scales[joint];
            }
            most.morph += added.morph;
        }
        // An adjustment may turn a humanoid's joints even if no clip does.
        if let Some(body) = skeleton.humanoid() {
            let limbs = body.legs().into_iter().chain(body.arms()).flatten();
            for joint in body.spine().chain(body.neck()).chain(body.head()).chain(limbs) {
                most.turns[joint] = true;
            }
        }
        most
    }
}

/// For the pivots and the joints above them, the parent's model-space matrix at rest. Only its translation ever changes.
fn steady_frames(skeleton: &Skeleton, extremes: &Extremes) -> Vec<Option<Affine3A>> {
    let joints = skeleton.joints();
    let mut frames: Vec<Option<Affine3A>> = Vec::with_capacity(joints.len());
    for joint in joints {
        frames.push(match joint.parent() {
            None => Some(Affine3A::IDENTITY),
            Some(parent) if extremes.turns[parent] => None,
            Some(parent) => frames[parent].map(|frame| {
                let rest = joints[parent].rest;
                frame
                    * Affine3A::from_scale_rotation_translation(rest.scale, rest.rotation.normalize(), rest.translation)
            }),
        });
    }
    frames
}

/// The box round a ball on each joint that has a steady frame.
fn balls(skeleton: &Skeleton, girth: &Girth, extremes: &Extremes, frames: &[Option<Affine3A>]) -> Aabb {
    let swell = |joint: usize| girth.swells.get(joint).map_or(0.0, |swell| swell * extremes.morph);
    // In each joint's own space. Children come after their parents, so a joint's is complete when the loop gets to it.
    let mut radii: Vec<f32> = girth.radii.iter().enumerate().map(|(joint, radius)| radius + swell(joint)).collect();
    let mut all = if radii.is_empty() { Aabb::ORIGIN } else { Aabb::EMPTY };
    for (index, joint) in skeleton.joints().iter().enumerate().rev() {
        // Skinning leaves out a scale that is all but 1.
        let radius = (radii[index] * extremes.scales[index] * (1.0 + SCALE_SLACK)).min(f32::MAX);
        if let Some(frame) = frames[index] {
            let rows = frame.matrix3.transpose();
            let stretch = Vec3A::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length());
            let centre = frame.transform_point3a(joint.rest.translation.into());
            let half = stretch * radius;
            all = all.union(Aabb::around(centre, half + (half + centre.abs()) * MARGIN));
        } else if let Some(parent) = joint.parent() {
            radii[parent] = radii[parent].max(extremes.lengths[index] + radius);
        }
    }
    all
}

/// How far a clip moves any joint that has a steady frame from where it rests, in model space.
fn shift(skeleton: &Skeleton, keys: &Keys, frames: &[Option<Affine3A>]) -> Aabb {
    let joints = skeleton.joints();
    let mut shifts = vec![Aabb::ORIGIN; joints.len()];
    for (joint, [least, most]) in keys.ranges(skeleton.rest(), Kind::Translation) {
        if let Some(frame) = frames[joint] {
            let neutral = if keys.is_additive() { Vec3A::ZERO } else { joints[joint].rest.translation.into() };
            let slide = Aabb { least: Vec3A::from_vec4(least) - neutral, most: Vec3A::from_vec4(most) - neutral };
            shifts[joint] = slide.union(Aabb::ORIGIN).transformed(frame.matrix3 * (1.0 + MARGIN));
        }
    }
    let mut all = Aabb::ORIGIN;
    for (index, joint) in joints.iter().enumerate() {
        shifts[index] = shifts[index] + joint.parent().map_or(Aabb::ORIGIN, |parent| shifts[parent]);
        all = all.union(shifts[index]);
    }
    all
}
