//! Sockets, joint entities and looks.

use crate::game::*;
use bevy::prelude::*;
use bevy_throng::{
    Joints, LookAt, Socket,
    throng::{JointRef, Mat3x4, author::builtin},
};

fn origin(matrix: Mat3x4) -> Vec3 {
    matrix.translation().to_array().into()
}

#[test]
fn a_socket_is_at_its_joint_in_the_same_frame() {
    let (mut app, walker) = game();
    let at = Transform::from_xyz(3.0, 0.0, -2.0).with_rotation(Quat::from_rotation_y(1.0));
    let characters = ["Run", "Attack"].map(|clip| spawn(&mut app, (walker.clone().playing(clip), at)));
    let pairs = [(characters[0], "RightHand"), (characters[1], "RightHand"), (characters[0], "Head")];
    let sockets = pairs.map(|(character, joint)| spawn(&mut app, (Socket::new(joint), ChildOf(character))));
    let any_hand = spawn(&mut app, (Socket::on(JointRef::RIGHT_HAND), ChildOf(characters[1])));
    spawn(&mut app, (Socket::new("RihgtHand"), ChildOf(characters[0])));
    let belt = spawn(&mut app, (Transform::IDENTITY, ChildOf(characters[0])));
    spawn(&mut app, (Socket::new("Hips"), ChildOf(belt)));
    for _ in 0..3 {
        app.update();
        for ((character, joint), socket) in pairs.into_iter().zip(sockets) {
            let matrix = crowd(&app).socket(player(&app, character), joint).unwrap();
            let tip = Vec3::from(matrix.transform_point([0.1, 0.2, 0.3].into()).to_array());
            assert_near(place(&app, socket).transform_point(Vec3::new(0.1, 0.2, 0.3)), at * tip, 1e-4);
        }
        assert_eq!(place(&app, any_hand), place(&app, sockets[1]));
    }
    assert_eq!(times_logged("\"RihgtHand\"; did you mean \"RightHand\""), 1);
    assert_eq!(times_logged("the Socket on \"Hips\" stays put"), 1);
}

#[test]
fn bevy_puts_the_joints_of_the_chosen_where_the_crowd_does() {
    let (mut app, walker) = game();
    let plays = [("Run", 5.0), ("Idle", 0.0), ("Walk", -3.0)];
    let [first, _, last] =
        plays.map(|(clip, x)| (spawn(&mut app, (walker.clone().playing(clip), Transform::from_xyz(x, 0.0, 0.0))), x));
    let model = builtin::walker();
    for (entity, _) in [first, last] {
        Joints::spawn(&mut app.world_mut().commands(), entity, model.skeleton());
    }
    app.world_mut().flush();
    run(&mut app, 3);

    let mut matrices = vec![Mat3x4::IDENTITY; model.skeleton().joints().len()];
    for (entity, x) in [first, last] {
        crowd(&app).model_matrices(player(&app, entity), &mut matrices).unwrap();
        let joints = &app.world().get::<Joints>(entity).unwrap().0;
        assert_eq!(joints.len(), matrices.len());
        for (&joint, &matrix) in joints.iter().zip(&matrices) {
            assert_near(place(&app, joint).translation(), origin(matrix) + Vec3::X * x, 1e-4);
        }
    }
}

#[test]
fn a_head_faces_a_point_in_the_world() {
    let (mut app, walker) = game();
    let target = Vec3::new(9.0, 2.5, 4.0);
    let platform = spawn(&mut app, Transform::from_xyz(5.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(1.5)));
    let character = spawn(&mut app, (walker.playing("Walk"), LookAt::point(target), ChildOf(platform)));
    let head = spawn(&mut app, (Socket::new("Head"), ChildOf(character)));
    run(&mut app, 1);
    // The built-in character's joints are unturned at rest, so its head's +Z is its face.
    let head = place(&app, head);
    assert_near(head.rotation() * Vec3::Z, (target - head.translation()).normalize(), 0.01);
}
