//! Posing allocates nothing once a thread has done it before.

use crate::{
    counting,
    rig::{BODY, Rig, TREE},
    scene::{Scene, UNWRITTEN, skin},
};
use throng::{BakedPose, BakedTable, Batch, Crowd, Detail, Out, Pacer, Play, PoseKind, Transform};

#[test]
fn warm_poses_of_every_kind_allocate_nothing() {
    let Scene { mut crowd, players, .. } = Scene::mixed(&[&BODY, &TREE], 330);
    crowd.set_serial(true);
    players.iter().step_by(9).for_each(|player| crowd.set_detail(*player, Detail::REDUCED.every(3)).unwrap());
    let bodies: Vec<_> =
        players.iter().copied().filter(|player| crowd.model_of(*player).unwrap().name() == "body").collect();
    let (table, room) = (BakedTable::new(&BODY.model, 5.0).unwrap(), players.len() * 35);
    let (mut matrices, mut locals, mut weights) =
        (vec![UNWRITTEN; room], vec![Transform::IDENTITY; room], vec![0.0; room]);
    let (mut baked, mut pacer, mut offsets) = (vec![BakedPose::default(); room], Pacer::new(), Vec::new());
    let backward: Vec<_> = (0..players.len() as u32).rev().map(|place| place * 21).collect();

    let mut frame = |ahead: f32| {
        let (before, batch) = (counting::allocations(), || Batch::of(&players).ahead(ahead));
        crowd.skin(Batch::all(), &mut matrices).unwrap();
        crowd.skin(batch(), Out::bytes(bytemuck::cast_slice_mut(&mut matrices))).unwrap();
        crowd.model_matrices(batch().at(&backward).paced(&mut pacer), &mut matrices).unwrap();
        crowd.skin(batch().compact(), &mut matrices).unwrap();
        crowd.local_transforms(batch(), &mut locals).unwrap();
        crowd.morph_weights(batch(), &mut weights).unwrap();
        crowd.sockets(&bodies, "LeftArm3", &mut matrices).unwrap();
        crowd.baked(&bodies, &table, &mut baked).unwrap();
        crowd.pose_offsets(batch(), PoseKind::Skin, &mut offsets).unwrap();
        counting::allocations() - before
    };
    assert!(frame(0.0) > 0, "the counter counts");
    assert_eq!([frame(0.1), frame(0.9)], [0, 0]);
}

#[test]
fn playing_a_clip_that_holds_joints_allocates_nothing_in_the_next_pose() {
    let rig = Rig::body("held", |clips| clips[1] = vec![clips[1][0].clone(); 3]);
    let mut crowd = Crowd::from(&rig.model);
    let players = crowd.spawn_many([Play::looping(rig.clip(0)); 16]).unwrap();
    let mut matrices = skin(&crowd, &players);
    for player in &players {
        crowd.play(*player, Play::looping(rig.clip(1))).unwrap();
    }
    let before = counting::allocations();
    crowd.skin(&players, &mut matrices).unwrap();
    assert_eq!(counting::allocations(), before);
}
