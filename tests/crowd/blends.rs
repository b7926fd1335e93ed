//! Blends, blend spaces, sync and mirroring, as the queue and root motion show them.

use crate::support::{Stage, clip, moving, source, with_feet};
use throng::{
    Foot, Footstep, Kind, Mode, Play, Player, Ticks,
    author::{Axis, BlendSource, ClipSource, Condition, MachineSource, Mirror, State, Transition},
    glam::Vec3,
};

fn walk() -> ClipSource {
    with_feet(clip("Walk", 1.0, &[]), Footstep::LEFT, &[0.0, 0.5])
}

/// A player of a blend from the first clip at `x = 0` to the second at 1.
fn pair(a: ClipSource, b: ClipSource, x: f32) -> (Stage, Player) {
    let blend = BlendSource::line("Move", "x", [(&*a.name, 0.0), (&*b.name, 1.0)]);
    let mut stage = Stage::new(source([a, b]).param("x").blend(blend));
    let player = stage.spawn(stage.model.blend("Move").unwrap());
    set(&mut stage, player, "x", x);
    (stage, player)
}

fn set(stage: &mut Stage, player: Player, param: &str, value: f32) {
    stage.crowd.set_param(player, stage.model.param(param).unwrap(), value).unwrap();
}

fn feet(stage: &Stage) -> impl Iterator<Item = Foot> {
    stage.queue.of::<Footstep>().map(|(_, footstep)| footstep.foot)
}

#[test]
fn a_clip_at_weight_0_makes_no_footsteps() {
    for idle in [2.0, 0.0] {
        let (mut stage, player) = pair(clip("Idle", idle, &[]), walk(), 0.0);
        stage.step(10.0);
        assert_eq!(feet(&stage).count(), 0);
        set(&mut stage, player, "x", 1.0);
        stage.step(10.2);
        assert!(feet(&stage).count() >= 18);
        set(&mut stage, player, "x", 0.0);
        stage.step(10.0);
        assert_eq!(feet(&stage).count(), 0, "not even while the walk waits to hand over");
    }
}

#[test]
fn a_sweeping_weight_neither_loses_nor_doubles_a_footfall() {
    let travelling =
        |name, seconds, times: &[f64]| with_feet(moving(name, seconds, Vec3::Z, 0.0), Footstep::LEFT, times);
    let (mut stage, player) = pair(travelling("Walk", 1.0, &[0.2, 0.7]), travelling("Run", 0.6, &[0.18, 0.48]), 0.0);
    // Both clips go a metre in a cycle.
    let (mut cycles, mut fallen, mut leaders) = (0.0, Vec::new(), Vec::new());
    for frame in 0.. {
        set(&mut stage, player, "x", 0.5 + 0.4 * (frame as f32 * 0.3).sin());
        cycles += stage.motion(player, Ticks(600)).translation.z;
        fallen.extend(feet(&stage));
        leaders.push(stage.playback(player).clip());
        if cycles >= 10.0 {
            break;
        }
    }
    assert_eq!(fallen, [Foot::Left, Foot::Right].repeat(10));
    leaders.dedup();
    assert!(leaders.len() > 4, "the lead changed hands");
}

#[test]
fn a_cycle_takes_the_weighted_mean_and_the_same_feet_land_together() {
    let jog = with_feet(clip("Jog", 0.8, &[]), Footstep::RIGHT, &[0.0, 0.4]);
    let (mut stage, player) = pair(walk(), jog, 0.5);
    stage.step(90.5);
    let lefts: Vec<f64> = stage.queue.named("L").map(|event| event.moment()).collect();
    assert!(((lefts[100] - lefts[0]) / 90.0 - 1.0).abs() < 1e-4, "27 frames a cycle");
    assert_eq!(stage.playback(player).clip(), Some(stage.clip("Walk")), "the first listed leads in a tie");

    set(&mut stage, player, "x", 0.51);
    while stage.step(Ticks(1)) != "Looped, L" {}
    let playback = stage.playback(player);
    assert_eq!(playback.clip(), Some(stage.clip("Jog")));
    assert!((playback.time() - 0.4).abs() < 1e-4, "the jog takes over on its own left foot");
}

#[test]
fn clips_with_different_numbers_of_cycles_share_one_pace() {
    let double = with_feet(clip("Run", 1.0, &[]), Footstep::RIGHT, &[0.1, 0.35, 0.6, 0.85]);
    for x in [0.25, 0.75] {
        let (mut stage, _) = pair(walk(), double.clone(), x);
        stage.step(20.0);
        let lefts: Vec<f64> = stage.queue.named("L").map(|event| event.moment()).collect();
        assert!(((lefts[11] - lefts[1]) / 10.0 - (1.0 - 0.5 * f64::from(x))).abs() < 1e-3, "{lefts:?}");
    }
}

#[test]
fn without_markers_the_leader_changes_at_the_seam() {
    let (mut stage, player) = pair(clip("A", 1.0, &[("a", 0.5)]), clip("B", 1.0, &[("b", 0.25)]), 0.0);
    stage.step(0.1);
    set(&mut stage, player, "x", 0.9);
    assert_eq!(stage.step(1.5), "a, Looped, b");
}

#[test]
fn a_walk_that_takes_over_from_an_idle_fires_the_footfall_that_it_lands_on() {
    let (mut stage, player) = pair(clip("Idle", 1.0, &[]), walk(), 0.0);
    stage.step(0.1);
    set(&mut stage, player, "x", 1.0);
    assert_eq!((stage.step(1.5), stage.ticks()), ("Looped, L, R".into(), vec![32_400, 32_400, 50_400]));

    stage.crowd.play(player, Play::once(stage.clip("Idle"))).unwrap();
    stage.crowd.queue(player, Play::new(stage.clip("Walk")).synced(true)).unwrap();
    assert_eq!(stage.step(1.6), "Interrupted Walk, Finished Idle, L, R");
}

#[test]
fn a_one_shot_blend_that_shows_a_pose_still_reports_its_finish() {
    let (mut stage, player) = pair(walk(), clip("Pose", 0.0, &[]), 0.9);
    stage.crowd.play(player, Play::once(stage.model.blend("Move").unwrap())).unwrap();
    assert_eq!((stage.step(2.0), stage.ticks()), ("Interrupted Walk, Finished Walk".into(), vec![0, 36_000]));
}

#[test]
fn a_change_of_leader_does_not_pass_for_a_lap() {
    // The walk's first footfall comes before the run's first of the same foot, and so in the run's lap -1.
    for first in [Footstep::LEFT, Footstep::RIGHT] {
        for other in [Footstep::LEFT, Footstep::RIGHT] {
            let clips = [("Walk", first), ("Run", other)]
                .map(|(name, foot)| with_feet(clip(name, 1.0, &[]), foot, &[0.2, 0.7]));
            let machine = MachineSource::new("M")
                .state(State::blend("Move", "Move"))
                .state(State::empty("Done"))
                .transition(Transition::new("Move", "Done").when(Condition::Laps(1)));
            let blend = BlendSource::line("Move", "x", [("Walk", 0.0), ("Run", 1.0)]);
            let mut stage = Stage::new(source(clips).param("x").blend(blend).machine(machine));
            let player = stage.spawn(stage.model.machine("M").unwrap());
            stage.step(0.1);
            set(&mut stage, player, "x", 1.0);
            stage.step(0.3);
            assert_eq!(stage.playback(player).state(), Some("Move"));
            stage.step(1.2);
            assert_eq!(stage.playback(player).state(), Some("Done"));
        }
    }
}

/// The seconds that a blend of two laps takes to finish, and its footfalls, if it is played at `phase` and `speed`, and then
/// turned round and given to `other` before it moves.
fn turned_round_at_once(other: ClipSource, phase: f32, speed: f32) -> (f64, usize) {
    let (mut stage, player) = pair(walk(), other, 0.0);
    let blend = Play::new(stage.model.blend("Move").unwrap()).mode(Mode::Laps(2));
    stage.crowd.play(player, blend.phase(phase).speed(speed)).unwrap();
    stage.crowd.set_speed(player, -speed).unwrap();
    set(&mut stage, player, "x", 1.0);
    stage.step(5.0);
    assert_eq!(stage.playback(player).clip(), Some(stage.clip("Other")));
    assert_eq!(stage.queue.of_kind(Kind::Looped).count(), 0);
    (stage.queue.of_kind(Kind::Finished).next().unwrap().moment(), feet(&stage).count())
}

#[test]
fn a_new_leader_adds_no_lap_to_a_blend_that_is_turned_round_before_it_moves() {
    let other = |first, times: &[f64]| with_feet(clip("Other", 1.0, &[]), first, times);
    let tick = Ticks(1).seconds();

    // It stands at the start of its first lap, where it finishes, wherever the other clip has that footfall.
    assert_eq!(turned_round_at_once(other(Footstep::LEFT, &[0.0, 0.5]), 0.0, 1.0), (tick, 1));
    assert_eq!(turned_round_at_once(other(Footstep::LEFT, &[0.0, 0.5]), 1.0, -1.0), (tick, 0));
    assert_eq!(turned_round_at_once(other(Footstep::RIGHT, &[0.0, 0.5]), 0.0, 1.0), (tick, 1));
    assert_eq!(turned_round_at_once(other(Footstep::RIGHT, &[0.25, 0.75]), 1.0, -1.0), (tick, 0));
    // A quarter of the walk is left, and the same point of the stride is past the other clip's end.
    assert_eq!(turned_round_at_once(other(Footstep::LEFT, &[0.375, 0.875]), 0.75, -1.0), (tick, 0));
    // Here it is an eighth short of that end.
    assert_eq!(turned_round_at_once(other(Footstep::LEFT, &[0.125, 0.625]), 0.75, -1.0), (0.125, 0));
}

#[test]
fn a_mirrored_play_swaps_the_feet_and_keeps_their_times() {
    let mut stage = Stage::new(source([walk()]).mirror(Mirror::every_clip().axis(Axis::X)));
    let player = stage.spawn(Play::new(stage.clip("Walk")).mirrored(true));
    stage.step(0.75);
    assert_eq!((feet(&stage).collect::<Vec<_>>(), stage.ticks()), (vec![Foot::Right, Foot::Left], vec![1, 18_000]));
    assert!(stage.queue.of_kind(Kind::Event).all(|event| event.is_mirrored()));
    stage.crowd.play(player, Play::new(stage.clip("Walk")).synced(true)).unwrap();
    assert_eq!(stage.playback(player).time(), 0.25, "after the left foot, in either");
}

/// The weights of a blend of up to four clips, read from its root motion: each clip moves the root its own way.
fn weights(blend: BlendSource, [x, y]: [f32; 2]) -> [f32; 4] {
    let ways = [("0", Vec3::X, 0.0), ("1", Vec3::Z, 0.0), ("2", Vec3::ZERO, 1e-2), ("3", Vec3::ZERO, 0.0)];
    let clips = ways.map(|(name, offset, turn)| moving(name, 1.0, offset, turn));
    let mut stage = Stage::new(source(clips).param("x").param("y").blend(blend));
    let player = stage.spawn(stage.model.blend("B").unwrap());
    set(&mut stage, player, "x", x);
    set(&mut stage, player, "y", y);
    let motion = stage.motion(player, 0.01);
    let [a, b, c] = [motion.translation.x, motion.translation.z, motion.turn / 1e-2].map(|moved| moved / 0.01);
    [a, b, c, 1.0 - a - b - c].map(|weight| (weight * 100.0).round() / 100.0)
}

#[test]
fn weights_are_scaled_to_sum_to_1() {
    let blend = || BlendSource::weights("B", [("0", "x"), ("1", "y")]);
    assert_eq!(weights(blend(), [3.0, 1.0]), [0.75, 0.25, 0.0, 0.0]);
    assert_eq!(weights(blend(), [f32::MAX, f32::MAX]), [0.5, 0.5, 0.0, 0.0]);
    assert_eq!(weights(blend(), [-2.0, 1e-30]), [0.0, 1.0, 0.0, 0.0], "a negative weight counts as 0");
    assert_eq!(weights(blend(), [0.0, 0.0]), [1.0, 0.0, 0.0, 0.0], "with no weight at all, the first clip plays");
}

#[test]
fn a_line_blends_the_two_clips_either_side_and_holds_at_its_ends() {
    let at = |x| weights(BlendSource::line("B", "x", [("1", 4.0), ("0", -1.0), ("2", 0.0)]), [x, 0.0]);
    assert_eq!(at(1.0), [0.0, 0.25, 0.75, 0.0]);
    assert_eq!(at(-0.5), [0.5, 0.0, 0.5, 0.0]);
    assert_eq!(at(0.0), [0.0, 0.0, 1.0, 0.0]);
    assert_eq!(at(-7.0), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(at(f32::MAX), [0.0, 1.0, 0.0, 0.0]);
}

fn plane(points: &[[f32; 2]], at: [f32; 2]) -> [f32; 4] {
    weights(BlendSource::plane("B", ["x", "y"], ["0", "1", "2", "3"].into_iter().zip(points.iter().copied())), at)
}

#[test]
fn a_plane_blends_the_triangle_around_the_point() {
    let points = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [2.0, 2.0]];
    assert_eq!(plane(&points, [0.2, 0.3]), [0.5, 0.2, 0.3, 0.0]);
    assert_eq!(plane(&points, [0.5, 0.5]), [0.0, 0.5, 0.5, 0.0]);
    assert_eq!(plane(&points, [1.25, 1.25]), [0.0, 0.25, 0.25, 0.5]);
    assert_eq!(plane(&points, [2.0, 2.0]), [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn outside_a_plane_its_nearest_point_counts() {
    let points = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [2.0, 2.0]];
    assert_eq!(plane(&points, [0.25, -3.0]), [0.75, 0.25, 0.0, 0.0]);
    assert_eq!(plane(&points, [-3.0, 0.25]), [0.75, 0.0, 0.25, 0.0]);
    assert_eq!(plane(&points, [2.5, 0.5]), [0.0, 0.5, 0.0, 0.5]);
    assert_eq!(plane(&points, [0.5, 2.5]), [0.0, 0.0, 0.5, 0.5]);
    assert_eq!(plane(&points, [-5.0, -5.0]), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(plane(&points, [f32::MAX, f32::MAX]), [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_plane_whose_points_are_in_a_row_is_a_line() {
    assert_eq!(plane(&[[1.0, 1.0], [3.0, 3.0], [0.0, 0.0]], [2.5, 0.5]), [0.75, 0.25, 0.0, 0.0]);
    assert_eq!(plane(&[[0.0, 1.0], [0.0, 3.0], [0.0, 0.0]], [7.0, 0.5]), [0.5, 0.0, 0.5, 0.0]);
    assert_eq!(plane(&[[0.0, 0.0], [4.0, 0.0]], [1.0, 9.0]), [0.75, 0.25, 0.0, 0.0]);
    assert_eq!(plane(&[[5.0, 5.0]], [1.0, 9.0]), [1.0, 0.0, 0.0, 0.0]);
}
