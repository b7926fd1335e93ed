//! Bad adjustments are typed errors, and nothing is written.

use crate::{humanoids::subjects, rig::TREE, scene::UNWRITTEN};
use throng::{
    BakedPose, BakedTable, Batch, Crowd, Error, JointRef, Play, Player,
    adjust::{Adjustment, Footing, Gaze, Ground, Legs, Limb, Look, Reach},
    glam::{Quat, Vec3},
};

const LOOK: [Look; 1] = [Look::at(Vec3::ONE)];
const REACH: [Reach; 1] = [Reach::to(Vec3::ONE)];
const FOOTING: [Footing; 1] = [Footing::new(Ground::FLAT, Ground::FLAT)];

fn people() -> (Crowd, Vec<Player>) {
    subjects()[0].crowd_on(&["Walk"], 3)
}

#[track_caller]
fn refusal_of(crowd: &Crowd, players: &[Player], adjustment: Adjustment<'_>) -> Error {
    let mut out = vec![UNWRITTEN; 1_000];
    let adjustments = [Adjustment::scale(0, &[Vec3::ONE]), adjustment];
    let error = crowd.skin(Batch::of(players).adjusted(&adjustments), &mut out).unwrap_err();
    assert!(out.iter().all(|matrix| *matrix == UNWRITTEN));
    error
}

#[track_caller]
fn refusal(adjustment: Adjustment<'_>) -> Error {
    let (crowd, players) = people();
    refusal_of(&crowd, &players, adjustment)
}

#[test]
fn a_number_that_is_nan_or_out_of_range_is_named() {
    let check = |adjustment: Adjustment<'_>, named: &str| {
        let error = refusal(adjustment);
        assert!(matches!(error, Error::OutOfRange { what, .. } if what.contains(named)), "{error}");
    };
    for bad in [f32::NAN, f32::INFINITY, -1e30] {
        let point = Vec3::new(0.0, 1.0, bad);
        check(Adjustment::look(Gaze::HEAD, &[LOOK[0], LOOK[0], Look::at(point)]), "look's target");
        check(Adjustment::look(Gaze::HEAD, &[LOOK[0].weight(bad)]), "look's weight");
        check(Adjustment::look(Gaze::HEAD.limits(bad, 1.0), &LOOK), "to the side");
        check(Adjustment::look(Gaze::HEAD.limits(1.0, bad), &LOOK), "up and down");
        check(Adjustment::look(Gaze::of("Head", point), &LOOK), "forward");
        check(Adjustment::look(Gaze::HEAD.spread(&[("Neck".into(), bad)]), &LOOK), "share");
        check(Adjustment::reach(Limb::LEFT_ARM, &[Reach::to(point)]), "reach's target");
        check(Adjustment::reach(Limb::LEFT_ARM, &[REACH[0].pole(point)]), "pole");
        check(Adjustment::reach(Limb::LEFT_ARM, &[REACH[0].weight(bad)]), "reach's weight");
        check(Adjustment::reach(Limb::LEFT_ARM.bending_toward(point), &REACH), "bends toward");
        check(
            Adjustment::feet(Legs::HUMANOID, &[Footing::new(Ground::under_foot(bad, Vec3::Y), Ground::FLAT)]),
            "height",
        );
        check(
            Adjustment::feet(Legs::HUMANOID, &[Footing::new(Ground::FLAT, Ground::under_foot(0.0, point))]),
            "normal",
        );
        check(Adjustment::feet(Legs::HUMANOID, &[FOOTING[0].weight(bad)]), "footing's weight");
        check(Adjustment::feet(Legs::HUMANOID.limits(bad, 0.5), &FOOTING), "step");
        check(Adjustment::feet(Legs::HUMANOID.limits(0.5, bad), &FOOTING), "tilt");
        check(Adjustment::rotate("Head", &[Quat::from_vec4(point.extend(1.0))]), "rotation");
        check(Adjustment::scale("Head", &[point]), "scale");
    }
    check(Adjustment::look(Gaze::HEAD, &[LOOK[0].weight(1.5)]), "look's weight");
    check(Adjustment::look(Gaze::HEAD.spread(&[("Neck".into(), 0.6), ("Chest".into(), 0.6)]), &LOOK), "sum");
}

#[test]
fn joints_that_are_no_chain_are_named() {
    let spread: [(JointRef<'_>, f32); 1] = [("LeftHand".into(), 0.5)];
    for (adjustment, expected) in [
        (Adjustment::reach(Limb::of("LeftThigh", "RightShin", "RightFoot"), &REACH), ("RightShin", "LeftThigh")),
        (Adjustment::reach(Limb::of("LeftThigh", "LeftFoot", "LeftShin"), &REACH), ("LeftShin", "LeftFoot")),
        (Adjustment::reach(Limb::of("LeftThigh", "LeftThigh", "LeftFoot"), &REACH), ("LeftThigh", "LeftThigh")),
        (Adjustment::look(Gaze::HEAD.spread(&spread), &LOOK), ("Head", "LeftHand")),
        (Adjustment::feet(Legs::of("Chest", Limb::LEFT_LEG, Limb::RIGHT_LEG), &FOOTING), ("LeftThigh", "Chest")),
    ] {
        let error = refusal(adjustment);
        assert!(
            matches!(&error, Error::NotInChain { joint, above, .. } if (&**joint, &**above) == expected),
            "{error}"
        );
    }
    assert!(matches!(refusal(Adjustment::rotate("Hed", &[Quat::from_rotation_x(1.0)])), Error::NotFound { .. }));
}

#[test]
fn whatever_else_makes_no_sense_says_why() {
    let check = |error: Error, why: &str| assert!(error.to_string().contains(why), "{error}");
    let down = Ground::under_foot(0.0, Vec3::NEG_Y);
    check(refusal(Adjustment::feet(Legs::HUMANOID, &[Footing::new(down, down)])), "straight down");
    check(refusal(Adjustment::feet(Legs::of("Hips", Limb::LEFT_LEG, Limb::LEFT_LEG), &FOOTING)), "two separate legs");
    check(refusal(Adjustment::rotate("Head", &[Quat::IDENTITY * 0.0])), "length 0");
    check(refusal(Adjustment::look(Gaze::of("Head", Vec3::ZERO), &LOOK)), "length 0");
    check(refusal(Adjustment::reach(Limb::of("Spine", "Chest", "Neck"), &REACH)), "bending_toward");
    assert!(matches!(refusal(Adjustment::look(Gaze::HEAD, &[LOOK[0]; 2])), Error::Length { needed: 3, given: 2, .. }));

    let (mut crowd, mut players) = people();
    let look = Adjustment::look(Gaze::HEAD, &LOOK);
    check(refusal_of(&crowd, &players, look.only(&[players[1], players[0], players[1]])), "twice, at 0 and 2");
    let table = BakedTable::new(&subjects()[0].model, 1.0).unwrap();
    check(
        crowd.baked(Batch::of(&players).adjusted(&[look]), &table, &mut [BakedPose::default(); 3]).unwrap_err(),
        "clips alone",
    );

    let gone = players.pop().unwrap();
    crowd.despawn(gone).unwrap();
    assert_eq!(refusal_of(&crowd, &players, look.only(&[gone])), Error::StalePlayer(gone));
    crowd.add_model(&TREE.model).unwrap();
    players.push(crowd.spawn(Play::looping(TREE.clip(0))).unwrap());
    check(refusal_of(&crowd, &players, look), r#"model "tree9" is no humanoid"#);
}
