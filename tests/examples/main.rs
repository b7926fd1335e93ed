//! The examples, run small.

#![allow(dead_code, reason = "each example's `main` only reads its arguments and prints")]

#[path = "../../examples/battle.rs"]
mod battle;
#[path = "../common/mod.rs"]
mod common;
#[path = "../../examples/crowd.rs"]
mod crowd;
#[path = "../../examples/locomotion.rs"]
mod locomotion;
#[path = "../../examples/rollback.rs"]
mod rollback;

use throng::{
    Crowd, EventQueue, Foot, Footstep, Mat3x4, Ticks,
    author::builtin::{self, RUN_SPEED, WALK_SPEED},
    glam::Vec3,
};

#[test]
fn people_cross_the_square_without_meeting_and_are_heard_to_walk() {
    let square = crowd::run(24, 16.0).unwrap();
    assert!(
        square.arrivals >= 16 && square.closest > 0.4,
        "{} arrived, and passed at {} m",
        square.arrivals,
        square.closest
    );
    let [left, right] = square.audio.steps;
    assert!(left.abs_diff(right) <= 24, "{left} left, {right} right");
    // A step is 0.7 m at the walk's speed, and shorter under it.
    let step = square.walked / (left + right) as f32;
    assert!((0.5..0.75).contains(&step), "a step is {step} m");
    assert!(square.dust.raised > 0 && square.dust.raised < left + right && square.gameplay.knocks > 8);
}

#[test]
fn soldiers_close_in_by_root_motion_and_most_duels_end() {
    let report = battle::run(20).unwrap();
    let (positions, health) = (&report.armies.positions, &report.armies.health);
    assert!(positions.chunks(2).all(|pair| (0.2..1.0).contains(&(pair[1].z - pair[0].z))), "{positions:?}");
    assert!(health.chunks(2).filter(|pair| pair.contains(&0)).count() >= 8);
    assert!(report.footsteps > 100);
}

#[test]
fn a_replay_gives_the_same_checksums() {
    assert_eq!(rollback::run(1_500).unwrap(), 120);
}

/// Halfway between the walk and the run: at each footstep, how high that foot's heel is, and how far ahead of the other.
fn heels_at_footsteps(sync: bool) -> Vec<(f32, f32)> {
    let model = locomotion::with_gait(builtin::source(), ["Walk", "Run"], sync).unwrap();
    let (mut crowd, mut events) = (Crowd::new(&model.clone().into()), EventQueue::new());
    let player = crowd.spawn(model.blend("Gait").unwrap()).unwrap();
    crowd.set_param(player, model.param("pace").unwrap(), WALK_SPEED.midpoint(RUN_SPEED)).unwrap();
    let mut heels = Vec::new();
    for _ in 0..4_000 {
        crowd.step(Ticks(36), &mut events).unwrap();
        for (_, footstep) in events.of::<Footstep>() {
            let joints =
                if footstep.foot == Foot::Left { ["LeftFoot", "RightFoot"] } else { ["RightFoot", "LeftFoot"] };
            let [landing, other] = joints.map(|joint| {
                let mut matrix = [Mat3x4::IDENTITY];
                crowd.sockets(player, joint, &mut matrix[..]).unwrap();
                matrix[0].transform_point(Vec3::new(0.0, -0.08, -0.06))
            });
            heels.push((landing.y, landing.z - other.z));
        }
    }
    // The mean stride of 2.02 m takes 0.81 s, and the first footstep is at 0.
    assert_eq!(heels.len(), 10);
    heels
}

#[test]
fn with_sync_the_feet_plant_together() {
    for (height, lead) in heels_at_footsteps(true) {
        assert!(height.abs() < 0.01 && lead > 0.6, "the heel is {height} m up and {lead} m ahead");
    }
}

#[test]
fn without_sync_they_do_not() {
    for (height, lead) in heels_at_footsteps(false) {
        assert!(height.abs() > 0.015 && lead.abs() < 0.3, "the heel is {height} m up and {lead} m ahead");
    }
}

#[test]
fn locomotion_hands_over_from_the_walk_to_the_run() {
    let lines = locomotion::run(&locomotion::with_gait(builtin::source(), ["Walk", "Run"], true).unwrap()).unwrap();
    assert!(lines[0].contains("led by Walk") && lines[11].contains("led by Run"), "{lines:#?}");
    // The speeds asked for come to 15 m.
    assert!(lines[11].contains(" 15.0"), "{lines:#?}");
}

#[test]
fn locomotion_takes_a_model_with_no_footsteps() {
    let Some(corpus) = common::corpus() else { return };
    let fox = throng::import::read(corpus.join("fox/Fox.glb")).unwrap();
    let lines = locomotion::run(&locomotion::with_gait(fox, ["Walk", "Run"], true).unwrap()).unwrap();
    assert!(lines[0].contains("led by Walk") && lines[11].contains("led by Run"), "{lines:#?}");
}
