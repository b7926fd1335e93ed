//! The constants of `JointRef`, in sockets and adjustments.

use crate::{humanoids::subjects, rig::TREE, scene::UNWRITTEN};
use throng::{
    Batch, Crowd, JointRef, Library, Play,
    adjust::Adjustment,
    author::{JointSource, ModelSource, builtin},
    glam::{Quat, Vec3},
};

#[test]
fn each_constant_is_the_built_in_characters_joint_of_that_name() {
    let (crowd, players) = subjects()[0].crowd_on(&["Run"], 1);
    for (joint, name) in [
        (JointRef::HIPS, "Hips"),
        (JointRef::CHEST, "UpperChest"),
        (JointRef::NECK, "Neck"),
        (JointRef::HEAD, "Head"),
        (JointRef::LEFT_UPPER_ARM, "LeftUpperArm"),
        (JointRef::LEFT_FOREARM, "LeftForearm"),
        (JointRef::LEFT_HAND, "LeftHand"),
        (JointRef::LEFT_THIGH, "LeftThigh"),
        (JointRef::LEFT_SHIN, "LeftShin"),
        (JointRef::LEFT_FOOT, "LeftFoot"),
        (JointRef::LEFT_TOES, "LeftToe"),
        (JointRef::RIGHT_UPPER_ARM, "RightUpperArm"),
        (JointRef::RIGHT_FOREARM, "RightForearm"),
        (JointRef::RIGHT_HAND, "RightHand"),
        (JointRef::RIGHT_THIGH, "RightThigh"),
        (JointRef::RIGHT_SHIN, "RightShin"),
        (JointRef::RIGHT_FOOT, "RightFoot"),
        (JointRef::RIGHT_TOES, "RightToe"),
    ] {
        assert_eq!(crowd.socket(players[0], joint).unwrap(), crowd.socket(players[0], name).unwrap(), "{name}");
    }
}

#[test]
fn one_call_serves_bodies_whose_joints_have_different_names() {
    let mut crowd = Crowd::new(&Library::new());
    let mut players = Vec::new();
    for subject in subjects() {
        crowd.add_model(&subject.model).unwrap();
        players.push(crowd.spawn(subject.model.clip(subject.gaits[1]).unwrap()).unwrap());
    }
    let turn = [Quat::from_axis_angle(Vec3::X, 0.5)];
    let mut feet = vec![UNWRITTEN; players.len()];
    let adjustments = [Adjustment::rotate(JointRef::LEFT_THIGH, &turn)];
    crowd.sockets(Batch::of(&players).adjusted(&adjustments), JointRef::LEFT_FOOT.unscaled(), &mut feet).unwrap();

    for ((subject, player), found) in subjects().iter().zip(players).zip(feet) {
        let [_, _, thigh, _, foot, ..] = subject.joints;
        let adjustments = [Adjustment::rotate(thigh, &turn)];
        let mut named = [UNWRITTEN];
        crowd.sockets(Batch::from(player).adjusted(&adjustments), JointRef::from(foot).unscaled(), &mut named).unwrap();
        assert_eq!(found, named[0], "{foot}");
    }
}

#[test]
fn a_model_that_lacks_the_joint_says_so() {
    let built_in = builtin::model();
    let joints = built_in.skeleton().joints();
    let mut toeless = ModelSource::new("toeless");
    for joint in joints.iter().filter(|joint| !joint.name().contains("Toe")) {
        let copy = JointSource::new(joint.name()).rest(joint.rest());
        toeless = toeless.joint(match joint.parent() {
            Some(parent) => copy.parent(joints[parent].name()),
            None => copy,
        });
    }
    let toeless = toeless.build().unwrap();
    for (model, why) in [(&TREE.model, "is no humanoid; give"), (&toeless, "has no joint for its right toes")] {
        let mut crowd = Crowd::from(model);
        let player = crowd.spawn(Play::nothing().model(model)).unwrap();
        let error = crowd.socket(player, JointRef::RIGHT_TOES).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
