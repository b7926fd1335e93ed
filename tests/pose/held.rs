//! Clips that hold the joints outside the reduced set still. A vector of players of those takes a quicker program.

use crate::{
    adjust::Posed,
    plain::{Pose, distance},
    rig::{MINOR_JOINTS, Rig},
    rigid,
    scene::*,
};
use throng::{
    Batch, Crowd, Detail, Library, Mat3x4, Model, Play, Player, PoseKind, Simd, Transform,
    adjust::{Adjustment, Gaze, Look},
    author::{Channel, ClipSource, JointSource, ModelSource, Reduced, SkinSource},
    glam::{Affine3A, Quat, Vec3},
};

/// Makes each clip hold the minor joints where the clip `sources[clip]` starts them.
fn hold(clips: &mut [Vec<Pose>], sources: [usize; 3]) {
    let starts = sources.map(|source| clips[source][0].clone());
    for (frames, start) in clips.iter_mut().zip(starts) {
        for frame in frames {
            for joint in MINOR_JOINTS {
                frame.joints[joint] = start.joints[joint];
            }
        }
    }
}

#[test]
fn held_joints_match_the_plain_model_through_blends_fades_mirrors_and_layers() {
    let apart = Rig::body("apart", |clips| hold(clips, [0, 1, 2]));
    let turned = Rig::body("turned", |clips| hold(clips, [0; 3]));
    let stretched = Rig::body("stretched", |clips| hold(clips, [2; 3]));
    for rig in [&apart, &turned, &stretched] {
        Scene::plain(&[rig], 70).check();
        Scene::mixed(&[rig], 300).check();
    }
    // These are on one rig, so they share vectors.
    let mut scene = Scene::mixed(&[&apart, &turned, &stretched], 400);
    scene.reduce(5);
    scene.check();
}

#[test]
fn a_joint_is_held_only_by_clips_that_agree_on_it() {
    const TIME: f32 = 0.2;
    // One joint is all that differs: it moves in clip 1, and is held elsewhere in clip 2.
    let rig = Rig::body("one", |clips| {
        hold(clips, [0; 3]);
        clips[1][1].joints[20].rotation *= Quat::from_rotation_z(0.1);
        for frame in &mut clips[2] {
            frame.joints[20].translation.x += 0.05;
        }
    });
    let at = |clip| rig.sample(clip, TIME);
    let over = rig.model.layer("Over").unwrap();
    let check = |what: &str, expected: Pose, start: &dyn Fn(&mut Crowd) -> throng::Player| {
        let mut crowd = Crowd::from(&rig.model);
        let players = Vec::from_iter((0..16).map(|_| start(&mut crowd)));
        let expected = rig.palette(&expected).repeat(players.len());
        for simd in Simd::available() {
            crowd.set_simd(simd).unwrap();
            let error = distance(&skin_ahead(&crowd, &players, TIME), &expected);
            assert!(error < CLOSE, "{what} on {simd}: {error}");
        }
    };
    let fade = |from: Play, to: usize, crowd: &mut Crowd| {
        let player = crowd.spawn(from).unwrap();
        crowd.play(player, Play::looping(rig.clip(to)).fade(2.0 * TIME)).unwrap();
        player
    };

    check("a moving joint", at(1), &|crowd| crowd.spawn(Play::looping(rig.clip(1))).unwrap());
    for to in [1, 2] {
        let halfway = Pose::blend(&[(at(0), 0.5), (at(to), 0.5)]);
        check("a fade", halfway, &|crowd| fade(Play::looping(rig.clip(0)), to, crowd));
    }
    let halfway = Pose::blend(&[(rig.rest.clone(), 0.5), (at(0), 0.5)]);
    check("a fade from rest", halfway, &|crowd| fade(Play::nothing().model(&rig.model), 0, crowd));
    check("a layer over rest", rig.rest.overridden(&at(0), &rig.mask, &rig.morph_owners), &|crowd| {
        let player = crowd.spawn(Play::nothing().model(&rig.model)).unwrap();
        crowd.play((player, over), Play::looping(rig.clip(0))).unwrap();
        player
    });
}

#[test]
fn adjustments_reach_held_joints_and_those_that_carry_them() {
    let rig = Rig::body("held", |clips| hold(clips, [0; 3]));
    let skeleton = rig.model.skeleton();
    let mut crowd = Crowd::new(&Library::from(rig.model.clone()));
    let players =
        crowd.spawn_many((0..20).map(|number| Play::looping(rig.clip(0)).phase(number as f32 / 20.0))).unwrap();
    let unadjusted = skin(&crowd, &players);

    let turn = [Quat::from_rotation_x(0.7)];
    let stretch = [Vec3::new(1.5, 1.0, 0.7)];
    let look = [Look::at(Vec3::new(1.0, 2.0, 3.0))];
    for adjustment in [
        Adjustment::rotate("RightArm2", &turn),
        Adjustment::rotate("RightArm3", &turn),
        Adjustment::rotate("LeftLeg2", &turn).only(&players[3..4]),
        Adjustment::scale("RightArm2", &stretch),
        Adjustment::scale("RightArm3", &stretch),
        Adjustment::look(Gaze::of("LeftLeg3", Vec3::Z), &look),
    ] {
        let adjustments = [adjustment];
        let batch = || Batch::of(&players).adjusted(&adjustments);
        let mut locals = vec![Transform::IDENTITY; crowd.pose_len(&players, PoseKind::Joints).unwrap()];
        crowd.local_transforms(batch(), &mut locals).unwrap();
        let poses = locals.chunks(skeleton.joints().len()).map(|locals| Posed::new(skeleton, locals.to_vec()));
        let expected: Vec<Mat3x4> = poses.flat_map(|pose| pose.palette(skeleton)).collect();
        assert!(distance(&expected, &unadjusted) > 0.05, "{adjustment:?} changes nothing");
        for simd in Simd::available() {
            crowd.set_simd(simd).unwrap();
            let mut palettes = vec![UNWRITTEN; expected.len()];
            crowd.skin(batch(), &mut palettes).unwrap();
            assert!(distance(&palettes, &expected) < ROUNDING, "{adjustment:?} on {simd}");
        }
    }
}

/// An arm that waves in its one clip, which also has these `channels`. Outside the reduced set are a prop in its hand, and a
/// second root with a child.
fn waver(name: &str, channels: impl IntoIterator<Item = Channel>) -> ModelSource {
    let swing = Quat::from_scaled_axis(Vec3::new(0.3, 0.9, -0.5));
    let wave = |joint| Channel::rotation(joint, [(0.0, Quat::IDENTITY), (1.0, swing)]);
    ModelSource::new(name)
        .joint(JointSource::new("Arm"))
        .joint(JointSource::new("Hand").parent("Arm").at(Vec3::X))
        .joint(JointSource::new("Prop").parent("Hand").at(Vec3::Y))
        .joint(JointSource::new("Stand").at(Vec3::Z))
        .joint(JointSource::new("Flag").parent("Stand").at(Vec3::Y))
        .reduced(Reduced::dropping(["Prop", "Stand"]))
        .clip(ClipSource::keyed("Wave", ["Arm", "Hand"].map(wave).into_iter().chain(channels)))
}

fn skin_of(joints: &[&str]) -> SkinSource {
    let bind = Affine3A::from_rotation_translation(Quat::from_rotation_z(0.4), Vec3::new(-0.3, 0.2, 0.1));
    let index = |joint: &&str| ["Arm", "Hand", "Prop", "Stand", "Flag"].iter().position(|name| name == joint).unwrap();
    SkinSource::new("Skin", joints.iter().map(index)).inverse_binds(vec![bind.into(); joints.len()])
}

fn tilted(joint: &str, angle: f32) -> Channel {
    Channel::rotation(joint, [(0.0, Quat::from_rotation_x(angle))])
}

fn spawn_wavers(crowd: &mut Crowd, model: &Model) -> Vec<Player> {
    let wave = Play::looping(model.clip("Wave").unwrap());
    crowd.spawn_many((0..19).map(|number| wave.phase(number as f32 / 19.0))).unwrap()
}

#[test]
fn skins_may_list_only_held_joints_and_a_held_joint_may_be_a_root() {
    let skins: [&[&str]; 4] = [&["Prop"], &["Flag", "Stand"], &["Flag", "Prop", "Hand"], &["Prop", "Prop", "Arm"]];
    for joints in skins {
        let channels = [
            tilted("Prop", 0.5),
            Channel::scale("Prop", [(0.0, Vec3::new(2.0, 0.0, -1.0))]),
            tilted("Stand", -0.7),
            Channel::translation("Flag", [(0.0, Vec3::ONE)]),
        ];
        let model = waver("waver", channels).skin(skin_of(joints)).build().unwrap();
        let mut crowd = Crowd::from(&model);
        let players = spawn_wavers(&mut crowd, &model);
        rigid::check(&mut crowd, &players, ROUNDING);
        for player in &players {
            crowd.set_detail(*player, Detail::REDUCED).unwrap();
        }
        rigid::check(&mut crowd, &players, ROUNDING);
    }
}

#[test]
fn a_prop_that_is_parked_far_away_leaves_the_hand_precise() {
    let mut source = waver("waver", []).skin(skin_of(&["Prop", "Hand"]));
    source.joints[2].rest.translation = Vec3::NEG_Y * 10_000.0;
    let model = source.build().unwrap();
    let mut crowd = Crowd::from(&model);
    let players = spawn_wavers(&mut crowd, &model);
    let bind = model.skeleton().skins()[0].inverse_binds()[1];
    let expected = Vec::from_iter(players.iter().map(|player| crowd.socket(*player, "Hand").unwrap() * bind));
    for simd in Simd::available() {
        crowd.set_simd(simd).unwrap();
        let hands = Vec::from_iter(skin(&crowd, &players).chunks(2).map(|palette| palette[1]));
        let error = distance(&hands, &expected);
        assert!(error < ROUNDING, "{error} on {simd}");
    }
}

#[test]
fn a_joint_that_moves_in_any_way_under_either_size_of_key_is_not_held() {
    // A slide so long needs 32-bit keys.
    let long_slide = Channel::translation("Arm", [(0.0, Vec3::ZERO), (1.0, Vec3::X * 0.123), (2.0, Vec3::X * 1e3)]);
    for joint in ["Prop", "Flag"] {
        for channel in [
            tilted(joint, 0.5),
            Channel::rotation(joint, [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_y(1.0))]),
            Channel::translation(joint, [(0.0, Vec3::Y), (1.0, Vec3::X)]),
            Channel::scale(joint, [(0.0, Vec3::ONE), (1.0, Vec3::splat(2.0))]),
        ] {
            for (slide, most) in [(None, ROUNDING), (Some(long_slide.clone()), CLOSE)] {
                let source = waver("waver", slide.into_iter().chain([channel.clone()]));
                let model = source.skin(skin_of(&["Hand", joint])).build().unwrap();
                let mut crowd = Crowd::from(&model);
                let players = spawn_wavers(&mut crowd, &model);
                rigid::check(&mut crowd, &players, most);
            }
        }
    }
}

#[test]
fn a_reloaded_model_holds_its_new_pose_under_its_new_skin() {
    let build =
        |angle, joints: [&str; 2]| waver("waver", [tilted("Prop", angle)]).skin(skin_of(&joints)).build().unwrap();
    // The old models stay alive, so that the new ones share with them all that they can.
    let models = [build(0.5, ["Hand", "Prop"]), build(1.0, ["Hand", "Prop"]), build(1.0, ["Prop", "Arm"])];
    let mut crowd = Crowd::from(&models[0]);
    let players = spawn_wavers(&mut crowd, &models[0]);
    for model in &models[1..] {
        let before = skin(&crowd, &players);
        crowd.replace_model(model).unwrap();
        assert!(distance(&skin(&crowd, &players), &before) > 0.1);
        rigid::check(&mut crowd, &players, ROUNDING);
    }
}
