//! Ranged events: every `Begin` gets one `End`, with a reason.

use crate::support::{Stage, clip, range};
use throng::{Mode, Play, Player, Ticks, author::ClipSource};

fn window() -> ClipSource {
    clip("A", 1.0, &[]).event(range("r", 0.2, 0.6))
}

fn open(stage: &Stage, player: Player) -> Vec<&str> {
    stage.crowd.open_ranges(player).unwrap().map(|range| range.event.name()).collect()
}

#[test]
fn an_open_range_ends_once_however_it_is_left() {
    let ways = [
        ("switch", "End r (Switch), Interrupted A"),
        ("stop", "End r (Stop), Interrupted A"),
        ("seek", "End r (Seek)"),
        ("despawn", "End r (Despawn)"),
    ];
    for (way, expected) in ways {
        let mut stage = Stage::of([window(), clip("B", 1.0, &[])]);
        let player = stage.spawn(stage.clip("A"));
        assert_eq!(stage.step(0.4), "Begin r");
        assert_eq!(open(&stage, player), ["r"]);
        match way {
            "switch" => stage.crowd.play(player, stage.clip("B")).unwrap(),
            "stop" => stage.crowd.stop(player).unwrap(),
            "seek" => stage.crowd.seek(player, 0.6).unwrap(),
            _ => stage.crowd.despawn(player).unwrap(),
        }
        assert_eq!(stage.step(0.3), expected);
        let end = stage.queue.iter().next().unwrap();
        assert!(end.end_reason().unwrap().is_interrupted());
        assert_eq!((end.player(), end.tick()), (player, Ticks(0)));
    }
}

#[test]
fn a_range_crossed_within_one_step_begins_and_ends() {
    for (from, speed, edges) in [(0.1, 1.0, [0.2, 0.6]), (0.7, -1.0, [0.6, 0.2])] {
        let (mut stage, _) = Stage::solo(window(), |a| Play::looping(a).starting_at(from).speed(speed));
        assert_eq!((stage.step(0.6), stage.ticks()), ("Begin r, End r".into(), vec![3_600, 18_000]));
        assert_eq!(stage.queue.iter().map(|event| event.time().unwrap().seconds()).collect::<Vec<_>>(), edges);
    }
}

#[test]
fn a_range_over_a_whole_loop_stays_open_across_the_seam() {
    let whole = clip("A", 1.0, &[]).event(range("r", 0.0, 1.0));
    for speed in [1.0, -1.0] {
        let (mut stage, player) = Stage::solo(whole.clone(), |a| Play::new(a).mode(Mode::Laps(3)).speed(speed));
        assert_eq!(stage.steps(10, 0.25), "Begin r, Looped, Looped");
        assert_eq!(open(&stage, player), ["r"]);
        assert_eq!(stage.step(1.0), "End r (Finished), Finished A");
        assert!(open(&stage, player).is_empty());
    }
}

#[test]
fn ranges_that_touch_the_seam_end_before_it_and_begin_after_it() {
    let clip = clip("A", 1.0, &[]).event(range("head", 0.0, 0.25)).event(range("tail", 0.75, 1.0));
    let (mut stage, player) = Stage::solo(clip, |a| Play::looping(a).starting_at(0.5));
    assert_eq!(stage.step(0.5), "Begin tail, End tail, Looped, Begin head");
    stage.crowd.set_speed(player, -1.0).unwrap();
    assert_eq!(stage.step(0.1), "End head (Reversed), Begin tail");
}

#[test]
fn a_range_stays_open_across_a_turn_that_it_touches() {
    let (mut stage, _) = Stage::solo(clip("A", 1.0, &[]).event(range("r", 0.5, 1.0)), Play::ping_pong);
    assert_eq!(stage.step(2.0), "Begin r, Turned, End r, Turned");
}

#[test]
fn starting_seeking_or_reversing_into_a_range_opens_it() {
    let (mut stage, player) = Stage::solo(window(), |a| Play::looping(a).starting_at(0.4));
    assert!(open(&stage, player).is_empty(), "it opens on the first move");
    assert_eq!((stage.step(0.2), stage.ticks()), ("Begin r, End r".into(), vec![1, 7_200]));
    stage.crowd.set_speed(player, -1.0).unwrap();
    assert_eq!(stage.step(0.5), "Begin r, End r");
    stage.crowd.seek(player, 0.5).unwrap();
    stage.crowd.seek(player, 0.3).unwrap();
    assert_eq!(stage.step(0.0), "Begin r");
}

#[test]
fn a_play_that_never_moves_opens_nothing() {
    let (mut stage, player) = Stage::solo(window(), |a| Play::looping(a).starting_at(0.4));
    stage.crowd.despawn(player).unwrap();
    assert_eq!(stage.step(1.0), "");
}
