//! Bodies on one rig are posed side by side, each with its own clips.

use crate::{
    rig::{BODY, Rig, TREE},
    scene::{Scene, UNWRITTEN},
};
use throng::{
    Crowd, Library, Mat3x4, Play,
    author::{Channel, ClipSource, JointSource, LayerSource, MaskSource, ModelSource, MorphSource, SkinSource},
    glam::{Affine3A, Vec3},
};

#[test]
fn bodies_that_share_some_clips_under_other_indices_each_get_their_own_pose() {
    let twin = Rig::body("twin", |_| ());
    let shuffled = Rig::body("shuffled", |clips| clips.rotate_left(1));
    let changed = Rig::body("changed", |clips| clips[1][1].joints[3].translation.z += 0.3);
    let rigs = [&*BODY, &TREE, &twin, &shuffled, &changed];
    for count in [7, 300] {
        Scene::plain(&rigs, count).check();
        Scene::mixed(&rigs, count).check();
    }

    let Scene { crowd, players, .. } = Scene::mixed(&[&BODY, &shuffled, &changed], 100);
    let mut hands = vec![UNWRITTEN; players.len()];
    crowd.sockets(&players, "LeftArm3", &mut hands).unwrap();
    assert!(players.iter().zip(hands).all(|(&player, hand)| crowd.socket(player, "LeftArm3") == Ok(hand)));
}

#[test]
fn bodies_with_equal_keys_and_any_other_difference_pose_as_they_do_alone() {
    let slide = Channel::translation(0, [(0.0, Vec3::ZERO), (1.0, Vec3::X)]);
    let plain = ModelSource::new("plain")
        .joint(JointSource::new("Root"))
        .joint(JointSource::new("A").parent(0).at(Vec3::Y))
        .joint(JointSource::new("B").parent(0).at(Vec3::Z))
        .skin(SkinSource::new("Skin", [1, 2]).inverse_binds(vec![Mat3x4::IDENTITY; 2]))
        .morph(MorphSource::new("Smile", 0))
        .clip(ClipSource::keyed("Slide", [slide]))
        .mask(MaskSource::new("Mask").weight(0, 1.0))
        .layer(LayerSource::new("Over").mask("Mask"));
    let edits: [fn(&mut ModelSource); 7] = [
        |body| body.joints[1].rest.translation = Vec3::NEG_Y,
        |body| body.joints[2].parent = Some(1.into()),
        |body| body.joints[1..].iter_mut().zip(["B", "A"]).for_each(|(joint, name)| joint.name = name.into()),
        |body| body.skins[0].joints.reverse(),
        |body| body.skins[0].inverse_binds = Some(vec![Affine3A::from_translation(Vec3::ONE).into(); 2]),
        |body| body.morphs[0] = MorphSource::new("Smile", 0).weight(0.5),
        |body| body.masks[0] = MaskSource::new("Mask").weight(0, 0.5),
    ];
    for (number, edit) in edits.into_iter().enumerate() {
        let mut other = plain.clone();
        other.name = "other".into();
        edit(&mut other);
        let mut crowd = Crowd::new(&Library::new());
        let players = [&plain, &other].map(|source| {
            let model = source.build().unwrap();
            crowd.add_model(&model).unwrap();
            let player = crowd.spawn(Play::nothing().model(&model)).unwrap();
            let slide = Play::once(model.clip("Slide").unwrap()).phase(0.5);
            crowd.play((player, model.layer("Over").unwrap()), slide).unwrap();
            player
        });
        let last_pose = |players: &[_]| {
            let last = players.len() - 1;
            let mut palettes = [UNWRITTEN; 4];
            let mut sockets = [UNWRITTEN; 2];
            let mut weights = [0.0; 2];
            crowd.skin(players, &mut palettes).unwrap();
            crowd.sockets(players, "A", &mut sockets).unwrap();
            crowd.morph_weights(players, &mut weights).unwrap();
            let matrices = [palettes[2 * last], palettes[2 * last + 1], sockets[last]];
            Vec::from_iter(matrices.into_iter().flat_map(Mat3x4::to_array).chain([weights[last]]))
        };
        let differ = |a: Vec<f32>, b: Vec<f32>| a.iter().zip(b).any(|(a, b)| (a - b).abs() > 1e-4);
        assert!(differ(last_pose(&players[..1]), last_pose(&players[1..])), "edit {number} changes nothing");
        assert!(!differ(last_pose(&players), last_pose(&players[1..])), "edit {number}");
    }
}
