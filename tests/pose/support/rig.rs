//! Random rigs, built into models, with their source kept for the plain model to work from.

use super::plain::Pose;
use fastrand::Rng;
use std::sync::LazyLock;
use throng::{
    Clip, Mat3x4, Model, Transform,
    author::*,
    glam::{Affine3A, Quat, Vec3},
};

/// Clips `C0` and so on; every clip is a loop of one second.
pub const CLIPS: usize = 3;
/// The weights of the blend `Three`, which plays them all.
pub const BLEND: [f32; CLIPS] = [0.5, 0.2, 0.3];
/// The joints outside a body's reduced set: the last two of each leg, and the last of each arm.
pub const MINOR_JOINTS: [usize; 6] = [7, 8, 11, 12, 16, 20];
const GAPS: usize = 2;

/// Mirrors, and has a reduced set. Its 21 joints fill two blocks and part of a third.
pub static BODY: LazyLock<Rig> = LazyLock::new(|| Rig::body("body", |_| ()));
pub static TREE: LazyLock<Rig> = LazyLock::new(|| Rig::tree(9));

/// Joints are numbered as in the source, which the built skeleton may not keep to.
pub struct Rig {
    pub model: Model,
    pub parents: Vec<Option<usize>>,
    pub rest: Pose,
    pub twins: Vec<usize>,
    /// The mask of the layer `Over`. The layer `Add` has none, and plays the clips `A0` and so on.
    pub mask: Vec<f32>,
    pub morph_owners: Vec<usize>,
    /// The source's number for each of the built skeleton's joints.
    pub order: Vec<usize>,
    palette: Vec<(usize, Affine3A)>,
    clips: Vec<Vec<Pose>>,
}

fn spread(rng: &mut Rng, size: f32) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * 2.0 * size
}

impl Rig {
    /// A random forest whose rest pose has turns, uneven scales and a reflection.
    pub fn tree(joints: usize) -> Rig {
        let mut rng = Rng::with_seed(joints as u64);
        let rest = (0..joints).map(|joint| Transform {
            translation: spread(&mut rng, 0.2),
            rotation: Quat::from_scaled_axis(spread(&mut rng, 1.8)),
            scale: [Vec3::ONE, Vec3::new(1.1, 0.9, 1.0), Vec3::ONE, Vec3::new(1.0, 1.0, -1.0)][joint % 4],
        });
        let rest = rest.collect();
        let parents = (0..joints).map(|joint| (joint % 50 != 0).then(|| rng.usize(joint / 4..=joint / 2))).collect();
        let names = (0..joints).map(|joint| format!("Joint{joint}")).collect();
        Rig::build(ModelSource::new(format!("tree{joints}")), names, parents, rest, (0..joints).collect(), rng, |_| ())
    }

    /// A spine of five joints, with two limbs of four on each side.
    /// `edit` may change its clips before they are built.
    pub fn body(name: &str, edit: fn(&mut [Vec<Pose>])) -> Rig {
        let mut names: Vec<_> = (0..5).map(|joint| format!("Spine{joint}")).collect();
        let mut parents: Vec<_> = (0..5usize).map(|joint| joint.checked_sub(1)).collect();
        let (mut places, mut twins) = (vec![Vec3::Y * 0.15; 5], Vec::from_iter(0..5));
        for (limb, root) in [("Leg", 0), ("Arm", 3)] {
            for (side, x) in [("Left", 0.12), ("Right", -0.12)] {
                for link in 0..4 {
                    let joint = names.len();
                    names.push(format!("{side}{limb}{link}"));
                    parents.push(Some(if link == 0 { root } else { joint - 1 }));
                    places.push(Vec3::new(x, -0.08, 0.02));
                    twins.push(if x > 0.0 { joint + 4 } else { joint - 4 });
                }
            }
        }
        let source = ModelSource::new(name).mirror(Mirror::every_clip().axis(Axis::X));
        let source = source.reduced(Reduced::dropping(["LeftLeg2", "RightLeg2", "LeftArm3", "RightArm3"]));
        let rest = places.into_iter().map(Transform::from_translation).collect();
        Rig::build(source, names, parents, rest, twins, Rng::with_seed(1), edit)
    }

    fn build(
        mut source: ModelSource,
        names: Vec<String>,
        parents: Vec<Option<usize>>,
        rest: Vec<Transform>,
        twins: Vec<usize>,
        mut rng: Rng,
        edit: fn(&mut [Vec<Pose>]),
    ) -> Rig {
        let count = names.len();
        for (joint, name) in names.iter().enumerate() {
            let mut new = JointSource::new(name).rest(rest[joint]);
            new.parent = parents[joint].map(Ref::Index);
            source = source.joint(new);
        }

        // One skin has most of the joints, shuffled. The other shares two with it, under other inverse binds.
        let mut shuffled: Vec<_> = (0..count).filter(|joint| joint % 7 != 6).collect();
        rng.shuffle(&mut shuffled);
        let mut palette = Vec::new();
        for joints in [shuffled, vec![count - 1, 0]] {
            let mut bind = || {
                Affine3A::from_rotation_translation(
                    Quat::from_scaled_axis(spread(&mut rng, 1.0)),
                    spread(&mut rng, 0.1),
                )
            };
            let binds: Vec<_> = joints.iter().map(|_| bind()).collect();
            palette.extend(joints.iter().copied().zip(binds.clone()));
            source =
                source.skin(SkinSource::new("", joints).inverse_binds(binds.into_iter().map(Mat3x4::from).collect()));
        }

        // More than the 32 that one block holds.
        let morph_owners: Vec<_> = (0..35).map(|morph| morph % count.min(5)).collect();
        let rest = Pose { joints: rest, morphs: morph_owners.iter().map(|_| rng.f32() * 0.5).collect() };
        for (morph, owner) in morph_owners.iter().enumerate() {
            source = source.morph(MorphSource::new(format!("Morph{morph}"), *owner).weight(rest.morphs[morph]));
        }

        let mut clips: Vec<_> = (0..CLIPS).map(|clip| frames(&rest, clip, &mut rng)).collect();
        edit(&mut clips);
        for (clip, frames) in clips.iter().enumerate() {
            source = source.clip(ClipSource::keyed(format!("C{clip}"), channels(frames)));
            if count < 100 {
                source = source.clip(ClipSource::keyed(format!("A{clip}"), channels(frames)).additive(Reference::Rest));
            }
        }

        let listed = [(count.min(2) - 1, 1.0), (count.min(4) - 1, 0.5), (count.min(14) - 1, 0.0)];
        let listed = &listed[..if count < 14 { 1 } else { 3 }];
        let mut mask: Vec<f32> = Vec::new();
        for (joint, parent) in parents.iter().enumerate() {
            let inherited = parent.map_or(0.0, |parent| mask[parent]);
            mask.push(listed.iter().find(|(at, _)| *at == joint).map_or(inherited, |(_, weight)| *weight));
        }
        let model = source
            .mask(listed.iter().fold(MaskSource::new("Some"), |mask, &(joint, weight)| mask.weight(joint, weight)))
            .layer(LayerSource::new("Over").mask("Some"))
            .layer(LayerSource::additive("Add"))
            .blend(BlendSource::weights("Three", ["C0", "C1", "C2"].into_iter().zip(BLEND)))
            .build()
            .unwrap();
        let number = |name: &str| names.iter().position(|other| other == name).unwrap();
        let order = model.skeleton().joints().iter().map(|joint| number(joint.name())).collect();
        Rig { model, parents, rest, twins, mask, morph_owners, order, palette, clips }
    }

    pub fn clip(&self, clip: usize) -> Clip {
        self.model.clip(&format!("C{clip}")).unwrap()
    }

    /// `time` is in seconds, and wraps.
    pub fn sample(&self, clip: usize, time: f32) -> Pose {
        let place = time.rem_euclid(1.0) * GAPS as f32;
        self.clips[clip][place as usize].between(&self.clips[clip][place as usize + 1], place.fract())
    }

    /// In the built skeleton's order.
    pub fn model_matrices(&self, pose: &Pose) -> Vec<Mat3x4> {
        let matrices = pose.model_space(&self.parents);
        self.order.iter().map(|joint| matrices[*joint].into()).collect()
    }

    pub fn palette(&self, pose: &Pose) -> Vec<Mat3x4> {
        let matrices = pose.model_space(&self.parents);
        self.palette.iter().map(|&(joint, bind)| (matrices[joint] * bind).into()).collect()
    }
}

/// A loop in which each track is at rest, constant or moving. Clip 0 only turns its joints, and only clip 2 scales them.
fn frames(rest: &Pose, clip: usize, rng: &mut Rng) -> Vec<Pose> {
    let mut frames = vec![rest.clone(); GAPS];
    let mut track = |size: f32, apply: &mut dyn FnMut(&mut Pose, Vec3)| {
        let (offset, motion) = [(0.0, 0.0), (size, 0.0), (size, size * 0.12), (size, size * 0.12)][rng.usize(0..4)];
        let offset = spread(rng, offset);
        frames.iter_mut().for_each(|frame| apply(frame, offset + spread(rng, motion)));
    };
    for joint in 0..rest.joints.len() {
        track(0.6, &mut |pose, by| pose.joints[joint].rotation *= Quat::from_scaled_axis(by));
        if clip >= 1 && joint % 3 == clip - 1 {
            track(0.1, &mut |pose, by| pose.joints[joint].translation += by);
        }
        if clip == 2 && joint % 5 == 1 {
            track(0.15, &mut |pose, by| pose.joints[joint].scale *= by + 1.0);
        }
    }
    for morph in 0..if clip == 0 { 3 } else { rest.morphs.len() } {
        track(0.5, &mut |pose, by| pose.morphs[morph] += by.x);
    }
    frames.push(frames[0].clone());
    frames
}

fn channels(frames: &[Pose]) -> Vec<Channel> {
    let keys = || frames.iter().enumerate().map(|(frame, pose)| (frame as f64 / GAPS as f64, pose));
    let joints = (0..frames[0].joints.len()).flat_map(|joint| {
        // Exporters give either sign.
        let signed = |time: f64, rotation: Quat| if time == 0.5 && joint % 2 == 0 { -rotation } else { rotation };
        [
            Channel::rotation(joint, keys().map(|(time, pose)| (time, signed(time, pose.joints[joint].rotation)))),
            Channel::translation(joint, keys().map(|(time, pose)| (time, pose.joints[joint].translation))),
            Channel::scale(joint, keys().map(|(time, pose)| (time, pose.joints[joint].scale))),
        ]
    });
    let weights = |morph: usize| Channel::weight(morph, keys().map(|(time, pose)| (time, pose.morphs[morph])));
    joints.chain((0..frames[0].morphs.len()).map(weights)).collect()
}
