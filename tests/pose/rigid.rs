//! Rigs whose scales are all even, which are composed as quaternions, against whole matrices in glam.

use crate::{
    adjust::{Posed, any_direction},
    humanoids::subjects,
    plain::distance,
    scene::{UNWRITTEN, skin},
};
use fastrand::Rng;
use throng::{
    Batch, Crowd, Detail, Mat3x4, Model, Out, Play, Player, PoseKind, Simd, Transform,
    author::*,
    glam::{Affine3A, Quat, Vec3},
};

fn any_rotation(rng: &mut Rng) -> Quat {
    Quat::from_scaled_axis(any_direction(rng) * 3.0 * rng.f32())
}

/// Compares palettes and model-space matrices with those of the players' local transforms, on every back end.
#[track_caller]
pub fn check(crowd: &mut Crowd, players: &[Player], most: f32) {
    let model = crowd.model_of(players[0]).unwrap().clone();
    let skeleton = model.skeleton();
    let mut locals = vec![Transform::IDENTITY; crowd.pose_len(players, PoseKind::Joints).unwrap()];
    crowd.local_transforms(players, &mut locals).unwrap();
    let mut joints = Vec::new();
    let mut palettes = Vec::new();
    for locals in locals.chunks(skeleton.joints().len()) {
        let pose = Posed::new(skeleton, locals.to_vec());
        joints.extend(pose.joints.iter().map(|matrix| Mat3x4::from(*matrix)));
        palettes.extend(pose.palette(skeleton));
    }
    for simd in Simd::available() {
        crowd.set_simd(simd).unwrap();
        let mut matrices = vec![UNWRITTEN; joints.len()];
        crowd.model_matrices(players, &mut matrices).unwrap();
        let mut mapped = vec![UNWRITTEN; palettes.len()];
        crowd.skin(Batch::of(players).with_locals(&locals), Out::bytes(bytemuck::cast_slice_mut(&mut mapped))).unwrap();
        let errors =
            [distance(&matrices, &joints), distance(&skin(crowd, players), &palettes), distance(&mapped, &palettes)];
        assert!(errors.iter().all(|error| *error < most), "{} on {simd}: {errors:?}", model.name());
    }
}

/// A forest with even scales and reflections. One skin is bound at rest. The other has most joints again, shuffled, under
/// binds that are the same, turned, mirrored, sheared or flat. If it `holds`, no clip moves a joint outside the reduced set.
pub fn forest(count: usize, holds: bool, rng: &mut Rng) -> Model {
    let mut source = ModelSource::new(format!("forest{count}"));
    let mut at_rest: Vec<Affine3A> = Vec::new();
    let mut channels = [Vec::new(), Vec::new()];
    for joint in 0..count {
        let scale = Vec3::splat([1.0, 1.1, 1.0, -1.0, 0.9][joint % 5]);
        let rest = Transform { translation: any_direction(rng) * 0.1, rotation: any_rotation(rng), scale };
        let parent = (joint % 60 != 0).then(|| rng.usize(joint.saturating_sub(6)..joint));
        at_rest.push(parent.map_or(Affine3A::IDENTITY, |parent| at_rest[parent]) * rest.to_affine());
        let mut new = JointSource::new(format!("Joint{joint}")).rest(rest);
        new.parent = parent.map(Ref::Index);
        source = source.joint(new);
        for channels in &mut channels {
            channels.push(Channel::rotation(joint, [(0.0, any_rotation(rng))]));
            if rng.u8(..4) == 0 && !(holds && joint >= count / 2) {
                channels.push(Channel::translation(joint, [(0.0, rest.translation), (1.0, any_direction(rng) * 0.2)]));
            }
        }
    }
    let mut shuffled = Vec::from_iter((0..count).filter(|joint| joint % 7 != 3));
    rng.shuffle(&mut shuffled);
    let other_binds = Vec::from_iter(shuffled.iter().map(|&joint| {
        let scale = [Vec3::ONE, Vec3::splat(-0.5), Vec3::new(1.0, 1.3, 0.8), Vec3::new(1.0, 0.0, 1.0)][joint % 4];
        let other = Affine3A::from_scale_rotation_translation(scale, any_rotation(rng), any_direction(rng));
        Mat3x4::from(if joint % 5 == 0 { at_rest[joint].inverse() } else { other })
    }));
    let bound = (0..count).filter(|joint| joint % 11 != 2);
    let binds = bound.clone().map(|joint| at_rest[joint].inverse().into()).collect();
    let [first, second] = channels;
    source
        .skin(SkinSource::new("Rest", bound).inverse_binds(binds))
        .skin(SkinSource::new("Other", shuffled).inverse_binds(other_binds))
        .reduced(Reduced::dropping((count / 2..count).step_by(9).map(|joint| format!("Joint{joint}"))))
        .clip(ClipSource::keyed("First", first))
        .clip(ClipSource::keyed("Second", second))
        .blend(BlendSource::weights("Both", [("First", 0.5), ("Second", 0.5)]))
        .build()
        .unwrap()
}

#[test]
fn forests_of_even_scales_match_whole_matrices_under_any_binds_and_detail() {
    let mut rng = Rng::with_seed(1);
    for (count, holds) in [2, 3, 17, 64, 65, 66, 140].into_iter().flat_map(|count| [(count, false), (count, true)]) {
        let model = forest(count, holds, &mut rng);
        let mut crowd = Crowd::from(&model);
        let plays = [
            Play::looping(model.clip("First").unwrap()),
            Play::looping(model.clip("Second").unwrap()),
            Play::looping(model.blend("Both").unwrap()),
            Play::nothing().model(&model),
        ];
        let players = crowd.spawn_many((0..19).map(|number| plays[number % 4])).unwrap();
        for player in players.iter().step_by(3) {
            crowd.set_detail(*player, Detail::REDUCED).unwrap();
        }
        crowd.step(0.3, &mut throng::EventQueue::new()).unwrap();
        check(&mut crowd, &players, 1e-4);
        check(&mut crowd, &players[..1], 1e-4);
        // A vector of one clip, at full detail.
        check(&mut crowd, &[players[1], players[5], players[13]], 1e-4);
    }
}

#[test]
fn a_long_chain_of_short_blended_rotations_does_not_underflow() {
    // Half of each rotation's squared length is lost to the blend, which over the chain would be 2⁻³⁰⁰.
    const LINKS: usize = 300;
    let mut source = ModelSource::new("chain");
    for link in 0..LINKS {
        let mut joint = JointSource::new(format!("Link{link}")).at(Vec3::X * 0.01);
        joint.parent = link.checked_sub(1).map(Ref::Index);
        source = source.joint(joint);
    }
    let twist = |name, angle| {
        ClipSource::keyed(name, (0..LINKS).map(|link| Channel::rotation(link, [(0.0, Quat::from_rotation_x(angle))])))
    };
    let both = BlendSource::weights("Both", [("Left", 0.5), ("Right", 0.5)]);
    let model = source.clip(twist("Left", 1.6)).clip(twist("Right", -1.5)).blend(both).build().unwrap();
    let mut crowd = Crowd::from(&model);
    let player = crowd.spawn(model.blend("Both").unwrap()).unwrap();
    check(&mut crowd, &[player], 5e-4);
}

#[test]
fn a_bind_of_any_size_leaves_the_other_matrices_of_its_joint_right() {
    let turn = Channel::rotation(0, [(0.0, Quat::from_rotation_y(1.0))]);
    for size in [0.0, 1e-42, 1e-30, 1e-15, 1e-9, 1e-3] {
        let binds = [size, 1.0]
            .map(|size| Affine3A::from_scale_rotation_translation(Vec3::splat(size), Quat::IDENTITY, Vec3::X));
        let model = ModelSource::new("speck")
            .joint(JointSource::new("Root").at(Vec3::Z))
            .joint(JointSource::new("Child").parent(0).at(Vec3::X))
            .skin(SkinSource::new("Hidden", [0]).inverse_binds(vec![binds[0].into()]))
            .skin(SkinSource::new("Shown", [0, 1]).inverse_binds(vec![binds[1].into(); 2]))
            .clip(ClipSource::keyed("Turn", [turn.clone()]))
            .build()
            .unwrap();
        let mut crowd = Crowd::from(&model);
        let player = crowd.spawn(model.clip("Turn").unwrap()).unwrap();
        check(&mut crowd, &[player], 1e-5);
    }
}

#[test]
fn real_humanoids_match_whole_matrices_at_full_and_reduced_detail() {
    for subject in subjects() {
        let (mut crowd, players) = subject.crowd(16);
        check(&mut crowd, &players, 5e-5);
        for player in players.iter().step_by(2) {
            crowd.set_detail(*player, Detail::REDUCED).unwrap();
        }
        check(&mut crowd, &players, 5e-5);
    }
}
