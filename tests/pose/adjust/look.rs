//! A look at a point.

use super::{Posed, any_direction, degrees, posed};
use crate::{
    humanoids::{Subject, subjects},
    rig::TREE,
};
use fastrand::Rng;
use throng::{
    Crowd, JointRef, Play, Player,
    adjust::{Adjustment, Gaze, Look},
    glam::{Quat, Vec3},
};

/// The direction that is so many degrees to the left of +Z, and then so many up.
fn bearing(left: f32, up: f32) -> Vec3 {
    Quat::from_rotation_y(left.to_radians()) * Quat::from_rotation_x(-up.to_radians()) * Vec3::Z
}

/// The built-in character at rest, and its head's index.
fn at_rest() -> (&'static Subject, Crowd, Player, usize) {
    let subject = &subjects()[0];
    let mut crowd = Crowd::from(&subject.model);
    let player = crowd.spawn(Play::nothing().model(&subject.model)).unwrap();
    (subject, crowd, player, subject.model.joint("Head").unwrap())
}

/// Which way that character faces for each of `looks`.
fn facings(gaze: Gaze<'_>, looks: &[Look]) -> Vec<Vec3> {
    let (_, mut crowd, player, head) = at_rest();
    let poses = posed(&mut crowd, &vec![player; looks.len()], &[Adjustment::look(gaze, looks)]);
    poses.iter().map(|pose| pose.joints[head].transform_vector3(Vec3::Z)).collect()
}

fn far(left: f32, up: f32) -> Look {
    Look::at(bearing(left, up) * 1e5)
}

#[test]
fn a_look_within_the_limits_is_met_within_a_degree_by_the_spine_neck_and_head() {
    let mut rng = Rng::with_seed(1);
    for subject in subjects() {
        let body = subject.model.skeleton().humanoid().unwrap();
        let head = body.head().unwrap();
        let rest = Posed::at_rest(subject.model.skeleton());
        let (mut crowd, players) = subject.crowd(8);
        let before = posed(&mut crowd, &players, &[]);
        let targets = Vec::from_iter(before.iter().map(|pose| {
            let direction = bearing((15.0 + 55.0 * rng.f32()) * [1.0, -1.0][rng.usize(..2)], 80.0 * rng.f32() - 40.0);
            pose.at(head) + pose.carried(head, &rest, direction) * [0.8, 3.0, 100.0][rng.usize(..3)]
        }));
        let looks = Vec::from_iter(targets.iter().copied().map(Look::at));
        let after = posed(&mut crowd, &players, &[Adjustment::look(Gaze::HEAD, &looks)]);
        let mut worst = 0f32;
        for ((before, after), target) in before.iter().zip(&after).zip(targets) {
            worst = worst.max(degrees(after.carried(head, &rest, Vec3::Z), target - after.at(head)));
            assert_eq!(after.changed(before), Vec::from_iter(body.spine().chain(body.neck()).chain([head])));
            // The line of the eyes stays as level as the clip has it.
            let roll = degrees(after.carried(head, &rest, Vec3::X), before.carried(head, &rest, Vec3::Y)) - 90.0;
            assert!(roll.abs() < 8.0, "{}: {roll}", subject.model.name());
        }
        println!("{}: the worst miss is {worst:.4}°", subject.model.name());
        assert!(worst < 1.0, "{}: {worst}", subject.model.name());
    }
}

#[test]
fn each_joint_makes_its_share_of_the_turn() {
    let (subject, mut crowd, player, _) = at_rest();
    let names = ["Spine", "Chest", "UpperChest", "Neck", "Head"];
    let own: [(JointRef<'_>, f32); 2] = [("Chest".into(), 0.25), ("Neck".into(), 0.5)];
    for (gaze, shares) in [
        (Gaze::HEAD, [0.1, 0.1, 0.1, 0.3, 0.4]),
        (Gaze::HEAD.spread(&own), [0.0, 0.25, 0.0, 0.5, 0.25]),
        (Gaze::of("Head", Vec3::Z), [0.0, 0.0, 0.0, 0.0, 1.0]),
    ] {
        let pose = &posed(&mut crowd, &[player], &[Adjustment::look(gaze, &[far(60.0, 0.0)])])[0];
        for (name, share) in names.into_iter().zip(shares) {
            let rotation = pose.locals[subject.model.joint(name).unwrap()].rotation;
            assert!(degrees(rotation * Vec3::Z, bearing(60.0 * share, 0.0)) < 0.01, "{name}");
        }
    }
}

#[test]
fn a_look_stops_at_its_limits_and_a_weight_takes_a_share_of_it() {
    let gaze = Gaze::HEAD.limits(40f32.to_radians(), 20f32.to_radians());
    let looks = [far(100.0, 10.0), far(-100.0, -10.0), far(0.0, 50.0), far(0.0, -50.0), far(30.0, 16.0).weight(0.25)];
    let expected = [(40.0, 10.0), (-40.0, -10.0), (0.0, 20.0), (0.0, -20.0), (7.5, 4.0)];
    for (facing, (left, up)) in facings(gaze, &looks).into_iter().zip(expected) {
        assert!(degrees(facing, bearing(left, up)) < 0.05, "{facing} for {left} and {up}");
    }
}

#[test]
fn a_head_never_jumps_as_its_target_passes_behind_or_overhead() {
    let around = Vec::from_iter((0..=180).map(|step| far(step as f32 * 2.0, 10.0)));
    let over = Vec::from_iter((0..=180).map(|step| far(70.0, step as f32 * 2.0)));
    for looks in [around, over] {
        for [facing, next] in facings(Gaze::HEAD, &looks).array_windows() {
            assert!(degrees(*facing, *next) < 6.0, "from {facing} to {next}");
        }
    }
}

#[test]
fn a_target_on_the_head_itself_changes_nothing() {
    for subject in subjects() {
        let head = subject.model.skeleton().humanoid().unwrap().head().unwrap();
        let (mut crowd, players) = subject.crowd(1);
        let before = posed(&mut crowd, &players, &[]);
        let looks = Vec::from_iter(before.iter().map(|pose| Look::at(pose.at(head))));
        let after = posed(&mut crowd, &players, &[Adjustment::look(Gaze::HEAD, &looks)]);
        assert!(before.iter().zip(&after).all(|(before, after)| before.locals == after.locals));
    }
}

#[test]
fn any_joint_looks_under_reflections_and_uneven_scales() {
    let mut rng = Rng::with_seed(2);
    let rest = Posed::at_rest(TREE.model.skeleton());
    let mut crowd = Crowd::from(&TREE.model);
    let players = crowd.spawn_many((0..3).map(|clip| Play::looping(TREE.clip(clip)).phase(0.3))).unwrap();
    for joint in 0..rest.joints.len() {
        let forward = [any_direction(&mut rng), Vec3::Y][joint % 2];
        let gaze = Gaze::of(joint, forward).limits(std::f32::consts::PI, std::f32::consts::FRAC_PI_2);
        let targets = [(); 3].map(|()| any_direction(&mut rng) * 3.0);
        let poses = posed(&mut crowd, &players, &[Adjustment::look(gaze, &targets.map(Look::at))]);
        for (pose, target) in poses.iter().zip(targets) {
            assert!(degrees(pose.carried(joint, &rest, forward), target - pose.at(joint)) < 0.1, "joint {joint}");
        }
    }
}
