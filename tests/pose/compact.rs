//! Compact palettes, against the whole palettes of the same players.

use crate::{
    humanoids::subjects,
    plain::distance,
    rig::{BODY, TREE},
    rigid::forest,
    scene::*,
};
use throng::{
    Batch, Crowd, Detail, Mat3x4, Model, Out, Pacer, Play, Player, PoseKind, Simd, Transform,
    adjust::Adjustment,
    author::{Channel, ClipSource, JointSource, ModelSource, Reduced, SkinSource},
    glam::{Affine3A, Quat, Vec3},
};

/// The matrices that meshes with remapped joint indices read out of a compact output.
fn expand(crowd: &Crowd, players: &[Player], compact: &[Mat3x4]) -> Vec<Mat3x4> {
    let mut offsets = Vec::new();
    assert_eq!(crowd.pose_offsets(Batch::of(players).compact(), PoseKind::Skin, &mut offsets), Ok(compact.len()));
    let mut whole = Vec::new();
    for (player, offset) in players.iter().zip(offsets) {
        let skeleton = crowd.model_of(*player).unwrap().skeleton();
        let palette = &compact[offset as usize..];
        if crowd.detail(*player).unwrap().is_reduced() {
            whole.extend(skeleton.compact_palette_indices().iter().map(|index| palette[*index as usize]));
        } else {
            whole.extend(&palette[..skeleton.palette_len()]);
        }
    }
    whole
}

/// Reduces two players in three, and compares both kinds of output on every back end.
#[track_caller]
fn check(crowd: &mut Crowd, players: &[Player], adjustments: &[Adjustment<'_>]) {
    for (number, player) in players.iter().enumerate() {
        crowd.set_detail(*player, if number % 3 == 1 { Detail::FULL } else { Detail::REDUCED }).unwrap();
    }
    let batch = || Batch::of(players).adjusted(adjustments);
    let mut whole = vec![UNWRITTEN; crowd.pose_len(batch(), PoseKind::Skin).unwrap()];
    crowd.skin(batch(), &mut whole).unwrap();
    for simd in Simd::available() {
        crowd.set_simd(simd).unwrap();
        let mut compact = vec![UNWRITTEN; crowd.pose_len(batch().compact(), PoseKind::Skin).unwrap()];
        let mut mapped = compact.clone();
        assert_eq!(crowd.skin(batch().compact(), &mut compact), Ok(mapped.len()));
        crowd.skin(batch().compact(), Out::bytes(bytemuck::cast_slice_mut(&mut mapped))).unwrap();
        for compact in [compact, mapped] {
            assert!(!compact.contains(&UNWRITTEN), "it has a gap on {simd}");
            let error = distance(&expand(crowd, players, &compact), &whole);
            assert!(error < 1e-4, "{error} on {simd}");
        }
    }
}

/// An arm with three fingers. The thumb was bound elsewhere than it rests, and a second skin has the hand again.
fn arm() -> Model {
    let [arm, hand, index, tip, thumb] = [0, 1, 2, 3, 4];
    let bind = |x, y| Mat3x4::from(Affine3A::from_translation(-Vec3::new(x, y, 0.0)));
    let wave = |joint| Channel::rotation(joint, [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_z(1.0))]);
    ModelSource::new("arm")
        .joint(JointSource::new("Arm"))
        .joint(JointSource::new("Hand").parent("Arm").at(Vec3::X))
        .joint(JointSource::new("Index").parent("Hand").at(Vec3::X))
        .joint(JointSource::new("Tip").parent("Index").at(Vec3::X))
        .joint(JointSource::new("Thumb").parent("Hand").at(Vec3::Y))
        .skin(SkinSource::new("Skin", [tip, arm, thumb, hand, index]).inverse_binds(vec![
            bind(3.0, 0.0),
            bind(0.0, 0.0),
            bind(1.0, 1.001),
            bind(1.0, 0.0),
            bind(2.0, 0.0),
        ]))
        .skin(SkinSource::new("Glove", [hand]).inverse_binds(vec![bind(1.0, 0.0)]))
        .reduced(Reduced::dropping(["Index", "Thumb"]))
        .clip(ClipSource::keyed("Wave", ["Arm", "Hand", "Index"].map(wave)))
        .build()
        .unwrap()
}

fn waving(count: usize) -> (Crowd, Vec<Player>) {
    let model = arm();
    let wave = Play::looping(model.clip("Wave").unwrap());
    let mut crowd = Crowd::from(&model);
    let players = crowd.spawn_many((0..count).map(|number| wave.phase(number as f32 / count as f32))).unwrap();
    (crowd, players)
}

#[test]
fn only_matrices_that_are_the_same_share_an_index() {
    let model = arm();
    assert_eq!(model.skeleton().compact_palette_indices(), [0, 1, 2, 0, 0, 0]);
    assert_eq!(model.skeleton().compact_palette_len(), 3);

    let (mut crowd, players) = waving(40);
    check(&mut crowd, &players, &[]);
    check(&mut crowd, &players, &[Adjustment::scale("Hand", &[Vec3::new(2.0, 1.0, 0.5)])]);
    check(&mut crowd, &players, &[Adjustment::rotate("Index", &[Quat::from_rotation_y(1.0)])]);

    let bare = ModelSource::new("bare").joint(JointSource::new("Root")).build().unwrap();
    assert_eq!(bare.skeleton().compact_palette_len(), 0);
}

#[test]
fn compact_palettes_of_any_rig_expand_to_the_whole_ones() {
    let Scene { mut crowd, players, .. } = Scene::mixed(&[&BODY, &TREE], 60);
    check(&mut crowd, &players, &[]);

    let model = forest(140, false, &mut fastrand::Rng::with_seed(2));
    assert!(model.skeleton().compact_palette_len() < model.skeleton().palette_len());
    let mut crowd = Crowd::from(&model);
    let players = crowd.spawn_many([model.blend("Both").unwrap(); 20]).unwrap();
    check(&mut crowd, &players, &[]);

    for subject in subjects() {
        let (mut crowd, players) = subject.crowd(5);
        check(&mut crowd, &players, &[]);
        if subject.joints[0] == "DEF-hips" {
            let skeleton = subject.model.skeleton();
            assert_eq!([skeleton.compact_palette_len(), skeleton.palette_len()], [23, 53], "the mannequin");
        }
    }
}

#[test]
fn a_compact_batch_changes_no_other_output() {
    let (mut crowd, players) = waving(3);
    crowd.set_detail(players[0], Detail::REDUCED).unwrap();
    let batch = || Batch::of(&players).compact();
    assert_eq!(crowd.pose_len(batch(), PoseKind::Skin), Ok(3 + 6 + 6));
    assert_eq!(crowd.pose_len(batch(), PoseKind::Joints), Ok(15));
    assert_eq!(crowd.local_transforms(batch(), &mut [Transform::IDENTITY; 15]), Ok(15));
    let [mut plain, mut compact] = [[UNWRITTEN; 15]; 2];
    crowd.model_matrices(&players, &mut plain).unwrap();
    crowd.model_matrices(batch(), &mut compact).unwrap();
    assert_eq!(plain, compact);
}

#[test]
fn a_pacer_writes_a_palette_anew_when_it_becomes_compact_and_leaves_the_rest_of_its_room() {
    let (mut crowd, players) = waving(1);
    crowd.set_detail(players[0], Detail::REDUCED.every(100)).unwrap();
    let mut pacer = Pacer::new();
    let mut written = |batch: Batch<'_>| {
        let mut out = [UNWRITTEN; 6];
        crowd.skin(batch.at(&[0]).paced(&mut pacer), &mut out).unwrap();
        out.iter().filter(|matrix| **matrix != UNWRITTEN).count()
    };
    // Its first turn follows its appearance.
    assert_eq!([(); 3].map(|()| written(Batch::all())), [6, 6, 0]);
    assert_eq!(written(Batch::all().compact()), 3);
    assert_eq!(written(Batch::all()), 6);
}
