//! One joint's matrix, which game logic may branch on.

use crate::{
    plain::distance,
    rig::{BODY, Rig, TREE},
    scene::*,
};
use throng::{Batch, Crowd, Detail, Error, Mat3x4, Pacer, Player, Simd};

fn bits(crowd: &Crowd, players: &[Player], joint: usize) -> Vec<u32> {
    let mut out = vec![UNWRITTEN; players.len()];
    assert_eq!(crowd.sockets(players, joint, &mut out), Ok(players.len()));
    bytemuck::pod_collect_to_vec(&out)
}

#[test]
fn a_socket_is_its_joints_model_space_matrix() {
    let big = Rig::tree(140);
    for (scene, joints) in [(Scene::mixed(&[&BODY, &TREE], 35), [0, 4, 8]), (Scene::plain(&[&big], 5), [50, 77, 139])] {
        for joint in joints {
            let expected: Vec<_> = scene.expected.iter().map(|(rig, pose)| rig.model_matrices(pose)[joint]).collect();
            let got: Vec<Mat3x4> = bytemuck::pod_collect_to_vec(&bits(&scene.crowd, &scene.players, joint));
            assert!(distance(&got, &expected) < CLOSE, "joint {joint}");
        }
    }
}

#[test]
fn a_socket_has_the_same_bits_whatever_the_back_end_neighbours_and_detail() {
    let mut scene = Scene::mixed(&[&BODY], 45);
    for joint in [0, 9, 20] {
        scene.crowd.set_simd(Simd::Portable).unwrap();
        let alone: Vec<_> = scene.players.iter().flat_map(|player| bits(&scene.crowd, &[*player], joint)).collect();
        let mut crowd = scene.crowd.clone();
        scene.players.iter().step_by(3).for_each(|player| crowd.set_detail(*player, Detail::REDUCED).unwrap());
        for simd in Simd::available() {
            crowd.set_simd(simd).unwrap();
            assert!(bits(&crowd, &scene.players, joint) == alone, "joint {joint} on {simd}");
        }
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn a_socket_has_the_same_bits_on_any_number_of_threads() {
    let scene = Scene::mixed(&[&BODY], 23);
    let (expected, players) = (bits(&scene.crowd, &scene.players, 3).repeat(220), scene.players.repeat(220));
    assert!(in_pool(7, || bits(&scene.crowd, &players, 3)) == expected);
}

#[test]
fn a_joint_is_found_by_name_in_each_players_model() {
    let (scene, mut out) = (Scene::plain(&[&BODY], 1), [UNWRITTEN]);
    scene.crowd.sockets(&scene.players, "LeftArm3", &mut out).unwrap();
    assert!(distance(&out, &[scene.expected[0].1.model_space(&BODY.parents)[16].into()]) < CLOSE);
    assert_eq!(scene.crowd.socket(scene.players[0], BODY.model.joint("LeftArm3").unwrap()), Ok(out[0]));
    assert_eq!(scene.crowd.socket(scene.players[0], "LeftArm3"), Ok(out[0]));

    let (scene, mut out) = (Scene::plain(&[&BODY, &TREE], 8), [UNWRITTEN; 8]);
    let error = scene.crowd.sockets(&scene.players, "LeftArm3", &mut out).unwrap_err();
    assert!(error.to_string().starts_with(r#"model "tree9" has no joint "LeftArm3""#), "{error}");
    assert!(scene.crowd.sockets(&scene.players, 9, &mut out).unwrap_err().to_string().contains("index 9"));
    let paced = scene.crowd.sockets(Batch::of(&scene.players).paced(&mut Pacer::new()), 0, &mut out);
    assert!(matches!(paced, Err(Error::Invalid(_))));
    assert_eq!(out, [UNWRITTEN; 8]);
}
