//! Sizes, lists, threads, offsets, mapped memory and errors.

use crate::{
    plain::distance,
    rig::{BODY, Rig, TREE},
    scene::*,
};
use std::mem::MaybeUninit;
use throng::{Batch, Error, Mat3x4, Out, Play, PoseKind, Simd, author::*};

#[test]
fn any_number_of_players_matches_the_plain_model() {
    for players in [0, 1, 3, 8, 9, 15, 16, 17, 33, 140] {
        Scene::plain(&[&TREE], players).check();
    }
}

#[test]
fn exactly_one_block_of_joints_matches_the_plain_model() {
    Scene::plain(&[&Rig::tree(8)], 15).check();
}

#[test]
fn long_stretches_of_one_clip_match_the_plain_model() {
    // Sorted by clip, these fill vectors whose lanes all read the same keys.
    let mut scene = Scene::plain(&[&BODY], 200);
    scene.check();
    scene.reduce(1);
    scene.check();
}

#[test]
fn a_list_may_mix_models_skip_players_and_repeat_them() {
    let mut scene = Scene::plain(&[&BODY, &TREE], 30);
    let picks: Vec<usize> = (0..45).map(|pick| pick * pick % 29).collect();
    scene.players = picks.iter().map(|pick| scene.players[*pick]).collect();
    scene.expected = picks.iter().map(|pick| scene.expected[*pick].clone()).collect();
    scene.check();
}

#[test]
fn all_players_come_in_slot_order_without_the_despawned() {
    let mut scene = Scene::plain(&[&BODY, &TREE], 12);
    for gone in [11, 4, 0] {
        scene.crowd.despawn(scene.players.remove(gone)).unwrap();
    }
    let mut out = vec![UNWRITTEN; scene.crowd.pose_len(Batch::all(), PoseKind::Skin).unwrap()];
    scene.crowd.skin(Batch::all(), &mut out).unwrap();
    assert_eq!(out, skin(&scene.crowd, &scene.players));
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn threads_share_a_big_crowd_without_changing_it() {
    let mut scene = Scene::mixed(&[&BODY, &TREE], 20);
    let few: Vec<_> = scene.players.iter().map(|player| skin(&scene.crowd, &[*player])).collect();
    // Enough for several shares, and on one thread for more than one sorted window of a model.
    let first_body = scene.expected.iter().position(|(rig, _)| rig.model.name() == "body").unwrap();
    let picks: Vec<usize> = (0..4_500).map(|pick| if pick % 9 == 0 { pick / 9 % 20 } else { first_body }).collect();
    let players: Vec<_> = picks.iter().map(|pick| scene.players[*pick]).collect();
    let expected: Vec<_> = picks.iter().flat_map(|pick| few[*pick].clone()).collect();
    for (threads, serial) in [(2, true), (2, false), (7, false)] {
        scene.crowd.set_serial(serial);
        let error = distance(&in_pool(threads, || skin(&scene.crowd, &players)), &expected);
        assert!(error < ROUNDING, "{threads} threads: {error}");
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn an_engines_own_threads_can_pose_sublists_at_once() {
    let scene = Scene::mixed(&[&BODY, &TREE], 40);
    let crowd = &scene.crowd;
    let parts = std::thread::scope(|scope| {
        let jobs: Vec<_> = scene.players.chunks(11).map(|some| scope.spawn(move || skin(crowd, some))).collect();
        jobs.into_iter().flat_map(|job| job.join().unwrap()).collect::<Vec<_>>()
    });
    assert!(distance(&parts, &skin(crowd, &scene.players)) < ROUNDING);
}

#[test]
fn lengths_and_offsets_follow_each_players_model() {
    let mut scene = Scene::plain(&[&BODY, &TREE], 0);
    let players = scene.crowd.spawn_many([&TREE, &BODY, &TREE].map(|rig| Play::looping(rig.clip(0)))).unwrap();
    let mut offsets = vec![99];
    // A palette has all but every seventh joint, and then a skin of two.
    for (kind, [tree, body]) in [(PoseKind::Joints, [9, 21]), (PoseKind::Skin, [10, 20]), (PoseKind::Morphs, [35, 35])]
    {
        assert_eq!(scene.crowd.pose_offsets(&players, kind, &mut offsets), Ok(2 * tree as usize + body as usize));
        assert_eq!(offsets, [0, tree, tree + body]);
    }
    assert_eq!(BODY.model.skeleton().palette_offset(1), 18);
}

#[test]
fn given_offsets_may_come_in_any_order_and_leave_gaps_alone() {
    let mut scene = Scene::plain(&[&BODY, &TREE], 19);
    let offsets: Vec<u32> = (0..19).map(|player| player * 7 % 19 * 23 + 1).collect();
    let mut expected = vec![UNWRITTEN; 19 * 23];
    for ((rig, pose), offset) in scene.expected.iter().zip(&offsets) {
        let palette = rig.palette(pose);
        expected[*offset as usize..][..palette.len()].copy_from_slice(&palette);
    }
    let end = expected.iter().rposition(|matrix| *matrix != UNWRITTEN).unwrap() + 1;
    for simd in Simd::available() {
        scene.crowd.set_simd(simd).unwrap();
        let mut out = vec![UNWRITTEN; expected.len()];
        assert_eq!(scene.crowd.skin(Batch::of(&scene.players).at(&offsets), &mut out), Ok(end));
        assert!(distance(&out, &expected) < CLOSE);
    }
}

#[test]
fn mapped_memory_needs_no_alignment_and_is_not_overrun() {
    let mut scene = Scene::plain(&[&BODY, &TREE], 21);
    for (simd, skew) in Simd::available().zip([1, 2, 7]) {
        scene.crowd.set_simd(simd).unwrap();
        let expected = skin(&scene.crowd, &scene.players);
        let expected: &[u8] = bytemuck::cast_slice(&expected);
        let mut bytes = vec![0xAB; skew + expected.len() + 100];
        scene.crowd.skin(&scene.players, Out::bytes(&mut bytes[skew..])).unwrap();
        assert!(bytes == [&vec![0xAB; skew][..], expected, &[0xAB; 100]].concat());

        let mut uninit = vec![MaybeUninit::uninit(); expected.len()];
        assert_eq!(scene.crowd.skin(&scene.players, Out::uninit(&mut uninit)), Ok(expected.len() / 48));
        assert!(matches!(scene.crowd.skin(&scene.players, Out::uninit(&mut uninit[1..])), Err(Error::Length { .. })));
    }
}

#[test]
fn an_error_names_its_cause_and_writes_nothing() {
    let mut scene = Scene::plain(&[&TREE], 3);
    let stale = scene.players.pop().unwrap();
    scene.crowd.despawn(stale).unwrap();
    let refusal = |batch: Batch<'_>, len: usize| {
        let mut out = vec![UNWRITTEN; len];
        let error = scene.crowd.skin(batch, &mut out).unwrap_err();
        assert!(out.iter().all(|matrix| *matrix == UNWRITTEN), "{error}");
        error
    };
    let both = || Batch::of(&scene.players);
    assert_eq!(refusal(Batch::of(&[scene.players[0], stale]), 20), Error::StalePlayer(stale));
    assert!(matches!(refusal(both(), 19), Error::Length { needed: 20, given: 19, .. }));
    assert!(matches!(refusal(both().at(&[0]), 20), Error::Length { needed: 2, given: 1, .. }));
    assert!(matches!(refusal(both().at(&[11, 0]), 20), Error::Length { needed: 21, given: 20, .. }));
    assert!(matches!(refusal(both().at(&[0, u32::MAX]), 20), Error::OutOfRange { .. }));
    for offsets in [[0, 9], [9, 0], [4, 4]] {
        assert!(refusal(both().at(&offsets), 20).to_string().contains("overlap"));
    }
    for time in [f32::NAN, -0.1, 1e9] {
        assert!(matches!(refusal(both().ahead(time), 20), Error::OutOfRange { .. }));
    }
    let mut offsets = vec![5];
    assert!(scene.crowd.pose_offsets(&[scene.players[0], stale], PoseKind::Skin, &mut offsets).is_err());
    assert_eq!(offsets, [5]);
}

#[test]
fn a_model_without_a_skin_takes_no_room_in_a_palette() {
    let bare = ModelSource::new("bare").joint(JointSource::new("Only")).clip(ClipSource::still("Idle", 1.0));
    let (bare, mut scene) = (bare.build().unwrap(), Scene::plain(&[&TREE], 2));
    let expected = skin(&scene.crowd, &scene.players);
    scene.crowd.add_model(&bare).unwrap();
    let player = scene.crowd.spawn(Play::looping(bare.clip("Idle").unwrap())).unwrap();
    assert_eq!(skin(&scene.crowd, &[scene.players[0], player, scene.players[1]]), expected);
    assert_eq!(scene.crowd.skin(player, &mut [Mat3x4::IDENTITY; 0]), Ok(0));
}
