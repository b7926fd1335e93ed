//! Skeletons made at random.

use crate::{common::corpus, measure::*};
use fastrand::Rng;
use throng::{
    Error, Transform,
    author::*,
    glam::{Affine3A, Quat, Vec3},
};

fn vector(random: &mut Rng) -> Vec3 {
    Vec3::from_array([0; 3].map(|_| random.f32() - 0.5))
}

fn rotation(random: &mut Rng) -> Quat {
    Quat::from_scaled_axis(vector(random) * 3.0)
}

/// A tree of joints, each turning in one take of 1 s in which the first also travels.
fn creature(random: &mut Rng, names: &[String]) -> ModelSource {
    let mut model = ModelSource::new("creature").skin(SkinSource::new("", 0..names.len()));
    let mut take =
        Take::new("Move").channel(Channel::translation(0, [(0.0, Vec3::Y), (1.0, Vec3::Y + vector(random))]));
    for (index, name) in names.iter().enumerate() {
        let joint = JointSource::new(name).turned(rotation(random));
        model.joints.push(match index {
            0 => joint.at(Vec3::Y),
            _ => joint.at(vector(random)).parent(random.usize(index.saturating_sub(3)..index)),
        });
        take.channels.push(Channel::rotation(index, [(0.0, rotation(random)), (1.0, rotation(random))]));
    }
    model.take(take)
}

#[test]
fn a_copy_with_other_axes_size_and_facing_moves_as_its_original_does() {
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let names: Vec<_> =
            (0..random.usize(4..10)).map(|index| format!("Part{}", char::from(b'A' + index as u8))).collect();
        let original = creature(random, &names);
        let model = original.build().unwrap();
        let turn = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2 * random.u8(..4) as f32);
        let placing =
            Affine3A::from_scale_rotation_translation(Vec3::splat(0.5 + 2.0 * random.f32()), turn, Vec3::ZERO);

        let rest = Posed::rest(&model);
        let world: Vec<_> =
            names.iter().map(|name| placing * rest.matrix(name) * Affine3A::from_quat(rotation(random))).collect();
        let mut copy = original.clone();
        copy.takes.clear();
        for (joint, matrix) in copy.joints.iter_mut().zip(&world) {
            let parent = if let Some(Ref::Index(parent)) = joint.parent { world[parent] } else { Affine3A::IDENTITY };
            let (scale, rotation, translation) = (parent.inverse() * *matrix).to_scale_rotation_translation();
            joint.rest = Transform { translation, rotation, scale };
        }
        copy.add_takes_from(&original);
        let copy = copy.build().unwrap();
        for seconds in [0.0, 0.3, 1.0] {
            let [found, expected] = [&copy, &model].map(|model| Posed::at(model, "Move", seconds));
            for name in &names {
                let off = found.place(name).distance(placing.transform_point3(expected.place(name)));
                assert!(off < 5e-3, "seed {seed}: {name} is {off} off at {seconds} s");
            }
        }
    }
}

#[test]
fn any_two_skeletons_give_a_model_or_say_that_they_dont_match() {
    const PARTS: [&str; 9] = ["Thigh", "Shin", "Foot", "UpperArm", "Forearm", "Hand", "Toe", "Index1", "Thumb1"];
    let mut humanoids = 0;
    for seed in 0..120 {
        let random = &mut Rng::with_seed(seed);
        let [mut body, library] = [0; 2].map(|_| {
            let sided = PARTS.iter().flat_map(|part| ["Left", "Right"].map(|side| format!("{side}{part}")));
            let mut names: Vec<_> =
                ["Hips", "Spine", "Neck", "Head", "", ""].map(String::from).into_iter().chain(sided).collect();
            random.shuffle(&mut names[1..]);
            names.truncate(if seed % 3 == 0 { random.usize(1..=names.len()) } else { names.len() });
            let mut model = creature(random, &names);
            let odd = &mut model.joints[random.usize(..names.len())].rest;
            match random.u8(..6) {
                0 => odd.scale = Vec3::ZERO,
                1 => odd.scale = vector(random) * 4.0,
                2 => odd.translation = Vec3::ZERO,
                _ => {}
            }
            model.skins.truncate(random.usize(..2));
            // Keys this close together get none between them.
            for channel in &mut model.takes[0].channels {
                channel.times[1] = 0.02;
            }
            model
        });
        body.takes.clear();
        body.add_takes_from(&library);
        humanoids += usize::from(body.mappings().next().unwrap().method == MappingMethod::Humanoid);
        if let Err(Error::Content(problems)) = body.build() {
            let says_so = |message: &str| message.contains("too poorly") || message.contains("drives no joint");
            assert!(problems.iter().any(|problem| says_so(&problem.message)), "seed {seed}: {problems:?}");
        }
    }
    assert!(humanoids > 0);
}

#[test]
fn every_kind_of_file_is_on_one_rig_with_itself() {
    let Some(corpus) = corpus() else { return };
    for file in [
        "recursive-skeletons/RecursiveSkeletons.glb",
        "morph-stress-test/MorphStressTest.glb",
        "interpolation-test/InterpolationTest.glb",
        "cesium-man/CesiumMan.glb",
        "meshopt-wolf/wolf.glb",
        "gdquest-mannequiny/mannequiny-0.3.0.glb",
        "fbx-locomotions/locomotions.fbx",
        "fbx-maya-character/maya_kenney_character_7700_binary.fbx",
        "fbx-maya-sausage-ascii/maya_game_sausage_7500_ascii_wiggle.fbx",
    ] {
        let original = throng::import::read(corpus.join(file)).unwrap();
        let mut body = original.clone();
        let index = body.add_take_from(&original, 0).unwrap();
        assert_eq!(body.mappings().next().unwrap().method, MappingMethod::SameRig, "{file}");
        let [borrowed, own] = [index, 0].map(|take| &body.takes[take].channels);
        let is_kept = |it: &Channel| {
            borrowed.iter().any(|kept| kept.target == it.target && kept.values == it.values && kept.times == it.times)
        };
        assert!(borrowed.len() == own.len() && own.iter().all(is_kept), "{file}");
    }
}
