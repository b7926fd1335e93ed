//! The reduced joint set, pacing, and baked tables.

use crate::{
    plain::distance,
    rig::{BODY, TREE},
    scene::*,
};
use throng::{BakedPose, BakedTable, Batch, Crowd, Detail, Error, Mat3x4, Pacer, Play, Player};

/// The length of `TREE`'s palette.
const LEN: usize = 10;

#[test]
fn joints_outside_the_reduced_set_follow_their_parents_at_rest() {
    let mut scene = Scene::mixed(&[&BODY], 37);
    assert_eq!(BODY.model.skeleton().reduced_len(), 15);
    scene.reduce(2);
    scene.check();
}

/// One paced call with each player at its slot. Checks that the pacer names just the players that changed.
fn paced(crowd: &Crowd, players: &[Player], pacer: &mut Pacer) -> Vec<Player> {
    let offsets: Vec<_> = players.iter().map(|player| (player.slot() * LEN) as u32).collect();
    let mut out = vec![UNWRITTEN; crowd.slot_count() * LEN];
    crowd.skin(Batch::of(players).at(&offsets).paced(pacer), &mut out).unwrap();
    for (slot, palette) in out.chunks(LEN).enumerate() {
        match pacer.written().iter().find(|player| player.slot() == slot) {
            Some(player) => assert!(distance(palette, &skin(crowd, &[*player])) < ROUNDING),
            None => assert_eq!(palette, [UNWRITTEN; LEN]),
        }
    }
    pacer.written().to_vec()
}

#[test]
fn a_slower_rate_is_staggered_evenly_whatever_the_slots() {
    let (mut scene, mut pacer) = (Scene::plain(&[&TREE], 52), Pacer::new());
    let visible: Vec<_> = scene.players.iter().copied().step_by(4).collect();
    visible[1..].iter().for_each(|player| scene.crowd.set_detail(*player, Detail::FULL.every(4)).unwrap());
    assert_eq!(paced(&scene.crowd, &visible, &mut pacer), visible);
    let calls: Vec<_> = (0..8).map(|_| paced(&scene.crowd, &visible, &mut pacer)).collect();
    assert!(calls.iter().all(|written| written.len() == 1 + 3 && written[0] == visible[0]));
    for four in calls.windows(4) {
        let mut slow: Vec<_> = four.iter().flat_map(|written| written[1..].to_vec()).collect();
        slow.sort();
        assert_eq!(slow, visible[1..]);
    }
}

#[test]
fn a_player_is_written_at_once_if_the_buffer_lacks_its_pose() {
    let (Scene { mut crowd, mut players, .. }, mut pacer) = (Scene::plain(&[&TREE], 20), Pacer::new());
    let slow = Detail::FULL.every(200);
    players.iter().for_each(|player| crowd.set_detail(*player, slow).unwrap());
    // Each player's first turn comes in the calls after it appears. The next is far off.
    let settle = |crowd: &Crowd, players: &[Player], pacer: &mut Pacer| {
        (0..45).for_each(|_| drop(paced(crowd, players, pacer)));
        assert_eq!(paced(crowd, players, pacer), []);
    };
    players.truncate(3);
    settle(&crowd, &players, &mut pacer);

    assert_eq!(paced(&crowd, &players[1..], &mut pacer), []);
    assert_eq!(paced(&crowd, &players, &mut pacer), [players[0]], "it reappeared");

    crowd.despawn(players[1]).unwrap();
    players[1] = crowd.spawn(Play::looping(TREE.clip(0))).unwrap();
    crowd.set_detail(players[1], slow).unwrap();
    assert_eq!(paced(&crowd, &players, &mut pacer), [players[1]], "its slot has a new player");

    crowd.set_detail(players[2], Detail::BAKED).unwrap();
    settle(&crowd, &players, &mut pacer);
    crowd.set_detail(players[2], slow).unwrap();
    assert_eq!(paced(&crowd, &players, &mut pacer), [players[2]], "it left the baked level");

    assert!(crowd.skin(Batch::of(&players).paced(&mut pacer), &mut [UNWRITTEN]).is_err());
    assert_eq!(paced(&crowd, &players, &mut pacer), [], "a refused call doesn't count");

    crowd.skin(Batch::of(&players).at(&[0, 10, 30]).paced(&mut pacer), &mut [UNWRITTEN; 40]).unwrap();
    assert_eq!(pacer.written(), [players[2]], "it moved");

    pacer.reset();
    assert_eq!(paced(&crowd, &players, &mut pacer), players);
}

/// What a vertex shader makes of baked poses.
fn unbake(table: &BakedTable, poses: &[BakedPose]) -> Vec<Mat3x4> {
    let numbers = |frame: u32| -> &[f32] {
        bytemuck::cast_slice(&table.matrices()[frame as usize * table.palette_len()..][..table.palette_len()])
    };
    let mixed = poses.iter().flat_map(|&BakedPose { frames: [from, to], fraction }| {
        numbers(from).iter().zip(numbers(to)).map(move |(from, to)| from + (to - from) * fraction)
    });
    bytemuck::pod_collect_to_vec(&mixed.collect::<Vec<_>>())
}

#[test]
fn a_baked_pose_picks_the_players_palette_out_of_the_table() {
    let (table, mut crowd) = (BakedTable::new(&BODY.model, 30.0).unwrap(), Scene::plain(&[&BODY], 0).crowd);
    // The rest pose, then three clips and their twins; the additive clips are left out.
    assert_eq!((table.frame_count(), table.matrices().len()), (1 + 6 * 31, table.frame_count() * table.palette_len()));
    let plays = [
        (Play::looping(BODY.clip(0)).starting_at(0.31), BODY.sample(0, 0.41)),
        (Play::looping(BODY.clip(2)).starting_at(0.95).mirrored(true), BODY.sample(2, 0.05).mirrored(&BODY.twins)),
        (Play::once(BODY.clip(1)).starting_at(0.99), BODY.sample(1, 0.0)),
        (Play::nothing().model(&BODY.model), BODY.rest.clone()),
        (Play::looping(BODY.model.blend("Three").unwrap()), BODY.sample(0, 0.1)),
    ];
    let expected: Vec<_> = plays.iter().flat_map(|(_, pose)| BODY.palette(pose)).collect();
    let (players, mut out) = (crowd.spawn_many(plays.map(|(play, _)| play)).unwrap(), [BakedPose::default(); 5]);
    assert_eq!(crowd.baked(Batch::of(&players).ahead(0.1), &table, &mut out), Ok(5));
    assert!(distance(&unbake(&table, &out), &expected) < CLOSE);

    let (mut backward, listed) = (out, Batch::all().at(&[4, 3, 2, 1, 0]).ahead(0.1));
    crowd.baked(listed, &table, &mut backward).unwrap();
    assert!(backward.iter().rev().eq(&out));
}

#[test]
fn a_table_serves_only_the_model_that_it_was_baked_from() {
    let (table, mut scene) = (BakedTable::new(&TREE.model, 5.0).unwrap(), Scene::plain(&[&BODY, &TREE], 8));
    let untouched = [BakedPose { frames: [7, 7], fraction: 0.7 }; 8];
    let mut out = untouched;
    assert!(matches!(scene.crowd.baked(&scene.players, &table, &mut out), Err(Error::WrongModel { .. })));
    scene.players.retain(|player| scene.crowd.model_of(*player).unwrap().name() == "tree9");
    assert!(matches!(scene.crowd.baked(&scene.players, &table, &mut out[..1]), Err(Error::Length { .. })));
    scene.crowd.replace_model(&crate::rig::Rig::tree(9).model).unwrap();
    assert!(scene.crowd.baked(&scene.players, &table, &mut out).unwrap_err().to_string().contains("loaded again"));
    assert_eq!(out, untouched);
    for fps in [0.0, -1.0, f32::NAN, 1e6] {
        assert!(matches!(BakedTable::new(&TREE.model, fps), Err(Error::OutOfRange { .. })));
    }
}
