//! Feet on terrain.

use super::{Posed, degrees, posed};
use crate::humanoids::{Subject, subjects};
use throng::{
    Crowd, Library, Model, Play,
    adjust::{Adjustment, Footing, Ground, Legs, Limb},
    author::Binding,
    glam::{Quat, Vec3},
};

/// The normal of a slope of so many degrees, which falls toward `heading` radians from +Z.
fn slope(degrees: f32, heading: f32) -> Vec3 {
    Quat::from_rotation_y(heading) * Quat::from_rotation_x(degrees.to_radians()) * Vec3::Y
}

fn legs(model: &Model) -> [[usize; 3]; 2] {
    model.skeleton().humanoid().unwrap().legs()
}

/// The vertices that follow only a foot and its toes, each as its joints, their weights and its place in their spaces.
fn sole(subject: &Subject, foot: usize) -> Vec<Vec<(usize, f32, Vec3)>> {
    let skeleton = subject.model.skeleton();
    let is_of_foot = |joint: usize| joint == foot || skeleton.joints()[joint].parent() == Some(foot);
    let mut vertices = Vec::new();
    for mesh in &subject.source.meshes {
        let Binding::Skin(skin) = mesh.binding else { continue };
        let skin = &skeleton.skins()[skin];
        for (vertex, position) in mesh.positions.iter().enumerate() {
            let influences = mesh.influences_of(vertex).iter().filter(|(_, weight)| *weight > 0.0);
            let parts = Vec::from_iter(influences.map(|&(place, weight)| {
                let place = usize::from(place);
                (usize::from(skin.joints()[place]), weight, skin.inverse_binds()[place].transform_point(*position))
            }));
            if parts.iter().all(|(joint, ..)| is_of_foot(*joint)) {
                vertices.push(parts);
            }
        }
    }
    vertices
}

/// How far the lowest of those vertices is above the plane through the origin that has this normal.
fn clearance(sole: &[Vec<(usize, f32, Vec3)>], pose: &Posed, normal: Vec3) -> f32 {
    let place = |&(joint, weight, point): &(usize, f32, Vec3)| pose.joints[joint].transform_point3(point) * weight;
    sole.iter().map(|parts| parts.iter().map(place).sum::<Vec3>().dot(normal)).reduce(f32::min).unwrap()
}

#[test]
fn on_a_slope_of_twenty_degrees_planted_feet_lie_on_the_ground_and_swinging_feet_keep_their_lift() {
    for subject in subjects() {
        let name = subject.model.name();
        let legs = legs(&subject.model);
        let soles = legs.map(|leg| sole(subject, leg[2]));
        let (mut crowd, players) = subject.crowd_on(&subject.gaits, 16);
        let before = posed(&mut crowd, &players, &[]);
        let normals = Vec::from_iter((0..players.len()).map(|number| slope(20.0, number as f32 * 2.4)));
        let planes = normals.iter().map(|normal| Ground::plane(Vec3::ZERO, *normal));
        let footings = Vec::from_iter(planes.map(|ground| Footing::new(ground, ground)));
        let after = posed(&mut crowd, &players, &[Adjustment::feet(Legs::HUMANOID, &footings)]);

        let (mut planted, mut swinging) = (0, 0);
        let (mut furthest, mut worst_change) = (0f32, 0f32);
        for ((before, after), normal) in before.iter().zip(&after).zip(normals) {
            for (leg, sole) in legs.into_iter().zip(&soles) {
                let (lift, now) = (clearance(sole, before, Vec3::Y), clearance(sole, after, normal));
                // The knight runs with a heel as near to its hip as the leg folds.
                let [thigh, shin] = after.bones(leg);
                if after.span(leg[0], leg[2]).length() > (thigh - shin).abs() + 1e-4 {
                    worst_change = worst_change.max((now - lift).abs());
                }
                if lift.abs() < 0.009 {
                    planted += 1;
                    furthest = furthest.max(now.abs());
                }
                swinging += usize::from(lift > 0.03);
                assert!(degrees(after.carried(leg[2], before, Vec3::Y), normal) < 0.1, "{name}");
                assert!(after.bones(leg).iter().zip(before.bones(leg)).all(|(now, then)| (now - then).abs() < 1e-5));
            }
        }
        println!(
            "{name}: {planted} planted feet within {furthest:.4} m; any foot's lift changed by {worst_change:.6} m"
        );
        assert!(planted >= 24 && swinging >= 8, "{name}: {planted} and {swinging}");
        assert!(furthest < 0.01 && worst_change < 0.001, "{name}: {furthest} and {worst_change}");
    }
}

#[test]
fn a_height_under_each_ankle_does_what_the_plane_does() {
    let subject = &subjects()[0];
    let normal = slope(25.0, 1.0);
    let (mut crowd, players) = subject.crowd_on(&subject.gaits, 3);
    let footings = Vec::from_iter(posed(&mut crowd, &players, &[]).iter().map(|pose| {
        let under =
            |leg: [usize; 3]| Ground::under_foot(-pose.at(leg[2]).with_y(0.0).dot(normal) / normal.y, normal * 3.0);
        let [left, right] = legs(&subject.model).map(under);
        Footing::new(left, right)
    }));
    let plane = Ground::plane(Vec3::new(normal.y, -normal.x, 0.0), normal);
    let by_height = posed(&mut crowd, &players, &[Adjustment::feet(Legs::HUMANOID, &footings)]);
    let by_plane = posed(&mut crowd, &players, &[Adjustment::feet(Legs::HUMANOID, &[Footing::new(plane, plane)])]);
    for (a, b) in by_height.iter().zip(&by_plane) {
        assert!((0..a.joints.len()).all(|joint| a.at(joint).distance(b.at(joint)) < 1e-3));
    }
}

#[test]
fn flat_ground_changes_nothing() {
    for subject in subjects() {
        let (mut crowd, players) = subject.crowd_on(&subject.gaits, 6);
        let flat = [Footing::new(Ground::FLAT, Ground::FLAT)];
        let before = posed(&mut crowd, &players, &[]);
        for (before, after) in
            before.iter().zip(posed(&mut crowd, &players, &[Adjustment::feet(Legs::HUMANOID, &flat)]))
        {
            assert!((0..after.joints.len()).all(|joint| after.at(joint).distance(before.at(joint)) < 1e-3));
        }
    }
}

/// How far the built-in character's hips and ankles rise from the rest pose, and by how many degrees its left foot tilts.
fn rises(model: &Model, legs: Legs<'_>, footing: Footing) -> [f32; 4] {
    let mut crowd = Crowd::from(model);
    let player = crowd.spawn(Play::nothing().model(model)).unwrap();
    let rest = Posed::at_rest(model.skeleton());
    let pose = &posed(&mut crowd, &[player], &[Adjustment::feet(legs, &[footing])])[0];
    let [hips, left, right] = ["Hips", "LeftFoot", "RightFoot"].map(|name| model.joint(name).unwrap());
    let rise = |joint: usize| pose.at(joint).y - rest.at(joint).y;
    [rise(hips), rise(left), rise(right), degrees(pose.carried(left, &rest, Vec3::Y), Vec3::Y)]
}

fn steps(left: f32, right: f32) -> Footing {
    Footing::new(Ground::under_foot(left, Vec3::Y), Ground::under_foot(right, Vec3::Y))
}

#[track_caller]
fn assert_near(got: [f32; 4], expected: [f32; 4]) {
    assert!(got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 2e-3), "{got:?}");
}

#[test]
fn the_hips_come_down_only_as_far_as_the_lower_foot_needs() {
    let model = &subjects()[0].model;
    assert_near(rises(model, Legs::HUMANOID, steps(0.2, 0.0)), [0.0, 0.2, 0.0, 0.0]);
    assert_near(rises(model, Legs::HUMANOID, steps(0.1, -0.25)), [-0.25, 0.1, -0.25, 0.0]);
    assert_near(rises(model, Legs::HUMANOID, steps(0.3, 0.2)), [0.2, 0.3, 0.2, 0.0]);
    assert_near(rises(model, Legs::HUMANOID, steps(0.1, -0.25).weight(0.4)), [-0.1, 0.04, -0.1, 0.0]);
}

#[test]
fn a_foot_follows_a_cliff_or_a_wall_only_up_to_the_limits() {
    let model = &subjects()[0].model;
    // Its legs are 0.85 m long.
    assert_near(rises(model, Legs::HUMANOID.limits(0.2, 0.5), steps(50.0, -50.0)), [-0.17, 0.17, -0.17, 0.0]);
    let wall = Footing::new(Ground::under_foot(0.0, Vec3::new(1.0, -1e-7, 0.0)), Ground::FLAT);
    assert!((rises(model, Legs::HUMANOID, wall)[3] - 45.0).abs() < 0.01);
    assert!(rises(model, Legs::HUMANOID.limits(0.2, 0.0), wall)[3] < 0.01);
}

#[test]
fn a_model_from_a_pack_of_version_one_says_what_it_lacks_and_takes_named_legs() {
    let library = Library::from_bytes(include_bytes!("../../fixtures/v1.pack")).unwrap();
    let model = library.model("humanoid").unwrap();
    let mut crowd = Crowd::from(model);
    let player = crowd.spawn(Play::nothing().model(model)).unwrap();
    let footing = [steps(0.1, -0.25)];
    let by_roles = [Adjustment::feet(Legs::HUMANOID, &footing)];
    let why = crowd.sockets(throng::Batch::from(player).adjusted(&by_roles), 0, &mut [Default::default()]).unwrap_err();
    assert!(why.to_string().contains("a pack of version 1"), "{why}");

    let left = Limb::of("LeftThigh", "LeftShin", "LeftFoot").bending_toward(Vec3::Z);
    let right = Limb::of("RightThigh", "RightShin", "RightFoot").bending_toward(Vec3::Z);
    assert_near(rises(model, Legs::of("Hips", left, right), footing[0]), [-0.25, 0.1, -0.25, 0.0]);
}
