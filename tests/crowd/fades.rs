//! Cross-fades, queued clips and layers.

use crate::support::{Stage, clip, range, source, with_feet};
use throng::{
    Easing, Error, Footstep, Mat3x4, Play, Player, Ticks,
    author::{Channel, ClipSource, Condition, EventSource, LayerSource, MachineSource, State, Transition, builtin},
    glam::Vec3,
};

#[test]
fn a_fade_to_a_one_shot_finishes_once_naming_the_one_shot() {
    let mut stage = Stage::of([clip("Idle", 1.0, &[("breath", 0.95)]), clip("Wave", 2.0, &[])]);
    let player = stage.spawn(stage.clip("Idle"));
    stage.step(0.9);
    stage.crowd.play(player, Play::once(stage.clip("Wave")).fade(0.5)).unwrap();
    assert_eq!((stage.step(5.0), stage.ticks()), ("Interrupted Idle, Finished Wave".into(), vec![0, 72_000]));
}

#[test]
fn a_fade_counts_step_time_whatever_the_speed_and_stops_while_paused() {
    for (easing, weight) in
        [(Easing::Linear, 0.25), (Easing::In, 0.0625), (Easing::Out, 0.4375), (Easing::Smooth, 0.15625)]
    {
        let mut stage = Stage::of([clip("A", 1.0, &[]), clip("B", 1.0, &[])]);
        let player = stage.spawn(stage.clip("A"));
        stage.crowd.play(player, Play::new(stage.clip("B")).fade(1.0).easing(easing).speed(3.0)).unwrap();
        stage.step(0.25);
        stage.crowd.pause(player).unwrap();
        stage.step(9.0);
        assert_eq!(stage.playback(player).fade(), Some(weight));
        stage.crowd.resume(player).unwrap();
        stage.step(Ticks(26_999));
        assert!(stage.playback(player).fade().is_some());
        stage.step(Ticks(1));
        assert_eq!(stage.playback(player).fade(), None);
    }
}

#[test]
fn only_events_marked_to_survive_fire_while_fading_out() {
    let a = clip("A", 1.0, &[("lost", 0.3)])
        .event(EventSource::at("kept", 0.3).survives_fade(true))
        .event(EventSource::at("late", 0.8).survives_fade(true))
        .event(range("cut", 0.1, 0.4))
        .event(range("held", 0.1, 0.9).survives_fade(true));
    let mut stage = Stage::of([a, clip("B", 9.0, &[("b", 0.0)])]);
    let player = stage.spawn(stage.clip("A"));
    assert_eq!(stage.step(0.2), "Begin cut, Begin held");
    stage.crowd.play(player, Play::new(stage.clip("B")).fade(0.5)).unwrap();
    assert_eq!(stage.step(2.0), "End cut (Switch), Interrupted A, b, kept, End held (Switch)");
    assert_eq!(stage.ticks(), [0, 0, 1, 3_600, 18_000]);
}

#[test]
fn a_fifth_outgoing_clip_drops_the_lightest() {
    let names = ["0", "1", "2", "3", "4", "5"];
    let mut stage = Stage::of(names.map(|name| clip(name, 9.0, &[]).event(range(name, 0.0, 9.0).survives_fade(true))));
    let player = stage.spawn(stage.clip("0"));
    for (name, wait) in names[1..].iter().zip([0.3, 0.3, 0.01, 0.3, 0.3]) {
        stage.step(wait);
        stage.crowd.play(player, Play::new(stage.clip(name)).fade(1.0)).unwrap();
    }
    assert_eq!(stage.step(0.0), "End 2 (Switch), Interrupted 4");
    assert_eq!(stage.crowd.open_ranges(player).unwrap().count(), 4);
}

/// A clip that holds the root at one place, so that the root's position shows the clip's weight.
fn held(name: &str, at: Vec3) -> ClipSource {
    ClipSource::keyed(name, [Channel::translation("Root", [(0.0, at), (1.0, at)])])
}

fn root(stage: &Stage, player: Player) -> Vec3 {
    let mut matrix = [Mat3x4::IDENTITY];
    stage.crowd.sockets(&[player], "Root", &mut matrix).unwrap();
    matrix[0].translation()
}

#[test]
fn an_old_clip_is_soon_gone_however_often_its_fade_is_interrupted() {
    let names = ["A", "B", "C", "D", "E", "F"];
    for easing in [Easing::Linear, Easing::In, Easing::Out, Easing::Smooth] {
        for (clips, frames) in [(2, 6), (2, 1), (3, 4), (6, 6)] {
            let mut stage = Stage::of(names.map(|name| held(name, Vec3::Y)).into_iter().chain([held("Die", Vec3::X)]));
            let player = stage.spawn(stage.clip("Die"));
            for name in names[..clips].iter().cycle().take(240 / frames) {
                stage.crowd.play(player, Play::new(stage.clip(name)).fade(0.5).easing(easing)).unwrap();
                stage.steps(frames, Ticks(600));
            }
            let left = root(&stage, player).x;
            assert!(left.abs() < 1e-4, "{left} is left after 4 s: {easing:?}, {clips} clips, every {frames} frames");
        }
    }
}

#[test]
fn a_character_that_gets_up_and_keeps_changing_its_gait_stands_upright() {
    let mut stage = Stage::new(builtin::source());
    let player = stage.spawn(stage.clip("Die"));
    stage.step(5.0);
    for name in ["Walk", "Run"].repeat(300) {
        stage.crowd.play(player, Play::new(stage.clip(name)).fade(0.5).easing(Easing::Smooth)).unwrap();
        stage.steps(6, Ticks(600));
    }
    let mut head = [Mat3x4::IDENTITY];
    stage.crowd.sockets(&[player], "Head", &mut head).unwrap();
    let height = head[0].translation().y;
    assert!((height - 1.55).abs() < 0.05, "{height}");
}

#[test]
fn rapid_fades_between_two_poses_make_no_jump() {
    let mut stage = Stage::of([held("A", Vec3::X), held("B", Vec3::Y)]);
    let player = stage.spawn(stage.clip("A"));
    for name in ["B", "A"].repeat(20) {
        let before = root(&stage, player);
        stage.crowd.play(player, Play::new(stage.clip(name)).fade(0.3)).unwrap();
        let jump = root(&stage, player).distance(before);
        assert!(jump < 5e-4, "{jump}");
        stage.step(0.05);
    }
}

#[test]
fn a_machine_whose_parameter_chatters_makes_no_jump() {
    let machine = MachineSource::new("M")
        .state(State::clip("A", "A"))
        .state(State::clip("B", "B"))
        .transition(Transition::new("A", "B").when(Condition::above("x", 0.5)).fade(0.3))
        .transition(Transition::new("B", "A").when(Condition::below("x", 0.5)).fade(0.3));
    let mut stage = Stage::new(source([held("A", Vec3::ZERO), held("B", Vec3::X)]).param("x").machine(machine));
    let player = stage.spawn(stage.model.machine("M").unwrap());
    stage.step(1.0);
    // Each fade goes a sixth of the way from where the last one stopped.
    let mut expected = 0.0;
    for goal in [1.0, 0.0].repeat(20) {
        stage.crowd.set_param(player, stage.model.param("x").unwrap(), goal).unwrap();
        stage.step(0.05);
        expected += (goal - expected) / 6.0;
        assert!((root(&stage, player).x - expected).abs() < 2e-3, "{} against {expected}", root(&stage, player).x);
    }
}

#[test]
fn a_dropped_clip_with_no_twin_gives_its_share_to_the_newest() {
    let places = [Vec3::ZERO, Vec3::X, Vec3::ZERO, Vec3::Y, Vec3::Z, Vec3::ZERO];
    let names = ["0", "1", "2", "3", "4", "5"];
    let mut stage = Stage::of(names.into_iter().zip(places).map(|(name, at)| held(name, at)));
    let player = stage.spawn(stage.clip("0"));
    for (name, wait) in names[1..].iter().zip([0.0, 0.1, 0.5, 0.5, 0.5]) {
        stage.step(wait);
        stage.crowd.play(player, Play::new(stage.clip(name)).fade(1.0)).unwrap();
    }
    // Clip 1 had a tenth, which was halved three times.
    let expected = Vec3::new(0.0, 0.25, 0.5 + 0.0125);
    assert!(root(&stage, player).abs_diff_eq(expected, 5e-4), "{}", root(&stage, player));
}

#[test]
fn a_synced_fade_starts_on_the_same_foot_and_takes_up_the_new_pace() {
    let walk = with_feet(clip("Walk", 1.0, &[]), Footstep::LEFT, &[0.0, 0.5]);
    let run = with_feet(clip("Run", 0.5, &[]), Footstep::RIGHT, &[0.1, 0.35]);
    let mut stage = Stage::of([walk, run]);
    let player = stage.spawn(stage.clip("Walk"));
    assert_eq!(stage.step(0.25), "L");
    stage.crowd.play(player, Play::new(stage.clip("Run")).fade(1.0).synced(true)).unwrap();
    assert_eq!(stage.playback(player).time(), 0.475, "half way from its left foot to its right");
    // A cycle takes 1 - t/2 seconds at time t of the fade, so the fade holds 2 ln 2 cycles.
    stage.step(1.0);
    let cycles = stage.playback(player).laps() as f64 + stage.playback(player).phase() - 0.95;
    assert!((cycles - 2.0 * 2f64.ln()).abs() < 1e-3, "{cycles}");
    let before = stage.playback(player).time();
    stage.step(0.5);
    assert_eq!(stage.playback(player).time(), before);
}

#[test]
fn a_synced_fade_from_the_very_instant_of_a_footfall_fires_it_once() {
    for (wait, expected) in [(0.0, "Interrupted Walk, L"), (0.5, "L, R, Interrupted Walk")] {
        let run = with_feet(clip("Run", 1.0, &[]), Footstep::RIGHT, &[0.1, 0.6]);
        let mut stage = Stage::of([with_feet(clip("Walk", 1.0, &[]), Footstep::LEFT, &[0.0, 0.5]), run]);
        let player = stage.spawn(stage.clip("Walk"));
        stage.queue = throng::EventQueue::accumulating();
        stage.step(wait);
        stage.crowd.play(player, Play::new(stage.clip("Run")).fade(0.2).synced(true)).unwrap();
        assert_eq!(stage.step(0.3), expected);
    }
}

#[test]
fn a_synced_fade_without_markers_keeps_the_phase() {
    let mut stage = Stage::of([clip("A", 1.0, &[]), clip("B", 3.0, &[])]);
    let player = stage.spawn(stage.clip("A"));
    stage.step(0.25);
    stage.crowd.play(player, Play::new(stage.clip("B")).synced(true)).unwrap();
    assert_eq!(stage.playback(player).time(), 0.75);
}

#[test]
fn a_queued_clip_gets_the_rest_of_the_step() {
    let mut stage = Stage::of([clip("A", 1.0, &[("a", 1.0)]), clip("B", 1.0, &[("b", 0.0)]), clip("C", 1.0, &[])]);
    let player = stage.spawn(Play::once(stage.clip("A")));
    stage.crowd.queue(player, stage.clip("C")).unwrap();
    stage.crowd.queue(player, stage.clip("B")).unwrap();
    assert_eq!((stage.step(1.25), stage.ticks()), ("a, Finished A, b".into(), vec![36_000, 36_000, 36_001]));
    assert_eq!((stage.playback(player).clip(), stage.playback(player).time()), (Some(stage.clip("B")), 0.25));
    assert!(matches!(stage.crowd.queue(player, stage.clip("C")), Err(Error::Invalid(_))), "B never finishes");
}

#[test]
fn queueing_after_the_finish_plays_at_once_and_a_play_clears_the_queue() {
    let mut stage = Stage::of([clip("A", 1.0, &[]), clip("B", 1.0, &[("b", 0.0)])]);
    let player = stage.spawn(Play::once(stage.clip("A")));
    stage.crowd.queue(player, stage.clip("B")).unwrap();
    stage.crowd.play(player, Play::once(stage.clip("A"))).unwrap();
    assert_eq!(stage.step(2.0), "Interrupted A, Finished A");
    stage.crowd.queue(player, stage.clip("B")).unwrap();
    assert_eq!(stage.step(0.5), "b");
}

#[test]
fn layers_keep_their_own_time_and_fire_in_order_of_tick_then_layer() {
    let clips = [clip("Run", 1.0, &[("step", 0.5)]), clip("Hit", 1.0, &[("wind", 0.5), ("hit", 1.0)])];
    let mut stage = Stage::new(source(clips).layer(LayerSource::new("Arms")));
    let (player, arms) = (stage.spawn(stage.clip("Run")), stage.model.layer("Arms").unwrap());
    stage.crowd.play((player, arms), Play::once(stage.clip("Hit")).speed(2.0)).unwrap();
    stage.crowd.set_layer_weight((player, arms), 0.0).unwrap();
    assert_eq!(stage.step(0.75), "wind, step, hit, Finished Hit");
    assert_eq!(stage.queue.iter().map(|event| event.layer() == arms).collect::<Vec<_>>(), [true, false, true, true]);
    stage.crowd.stop((player, arms)).unwrap();
    let playback = stage.crowd.playback((player, arms)).unwrap();
    assert_eq!((playback.clip(), playback.layer_weight()), (None, 0.0));
    assert_eq!(stage.playback(player).time(), 0.75);
}
