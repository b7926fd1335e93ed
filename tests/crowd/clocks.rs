//! Clocks and point events: where they fire, once each, in any mode and direction.

use crate::support::{Stage, clip};
use std::time::Duration;
use throng::{Error, Kind, Mode, Play, Ticks, author::ClipSource};

fn quarters() -> ClipSource {
    clip("A", 1.0, &[("start", 0.0), ("early", 0.25), ("late", 0.75), ("end", 1.0)])
}

#[test]
fn an_event_at_the_start_of_a_loop_fires_on_play_and_at_each_seam() {
    let (mut stage, _) = Stage::solo(clip("A", 1.0, &[("e", 0.0)]), Play::looping);
    let fired: Vec<String> = (0..10).map(|_| stage.step(0.25)).collect();
    assert_eq!(fired, ["e", "", "", "Looped, e", "", "", "", "Looped, e", "", ""]);
}

#[test]
fn an_event_at_the_start_of_a_one_shot_fires_once_per_play() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[("e", 0.0)]), Play::once);
    assert_eq!(stage.step(2.0), "e, Finished A");
    stage.crowd.play(player, Play::once(stage.clip("A"))).unwrap();
    assert_eq!(stage.steps(3, 0.1), "e");
}

#[test]
fn an_event_on_the_last_frame_fires_before_finished() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[("e", 1.0)]), Play::once);
    assert_eq!([0.5, 0.5, 0.0, 0.1].map(|time| stage.step(time)), ["", "e, Finished A", "", ""]);
    assert!(stage.playback(player).is_finished());
    assert_eq!(stage.playback(player).time(), 1.0);
}

#[test]
fn a_long_step_fires_every_lap() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[("e", 0.5)]), |a| Play::looping(a).starting_at(0.25));
    assert_eq!(stage.step(17.0), ["e, Looped"; 17].join(", "));
    assert_eq!((stage.playback(player).time(), stage.playback(player).laps()), (0.25, 17));
}

#[test]
fn a_backward_loop_fires_in_reverse_and_says_so() {
    let clip = clip("A", 1.0, &[("early", 0.25), ("late", 0.75)]);
    let (mut stage, _) = Stage::solo(clip, |a| Play::looping(a).starting_at(0.5).speed(-1.0));
    assert_eq!(stage.step(1.0), "early, Looped, late");
    assert!(stage.queue.iter().all(|event| event.is_backward()));
    assert_eq!(stage.ticks(), [9_000, 18_000, 27_000]);
}

#[test]
fn a_ping_pong_fires_each_end_once() {
    let (mut stage, _) = Stage::solo(clip("A", 1.0, &[("0", 0.0), ("0.5", 0.5), ("1", 1.0)]), Play::ping_pong);
    assert_eq!(stage.step(2.0), "0, 0.5, 1, Turned, 0.5, 0, Turned");
    let backward: Vec<bool> = stage.queue.iter().map(|event| event.is_backward()).collect();
    assert_eq!(backward, [false, false, false, false, true, true, true]);
}

#[test]
fn flipping_the_speed_of_a_ping_pong_turns_it_where_it_stands() {
    let (mut stage, player) = Stage::solo(clip("A", 3.0, &[]), Play::ping_pong);
    stage.step(1.0);
    stage.crowd.set_speed(player, -1.0).unwrap();
    assert_eq!(stage.step(0.1), "");
    assert_eq!(stage.playback(player).time(), 0.9);
}

#[test]
fn rocking_across_a_seam_gains_no_laps() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[]), |a| Play::new(a).mode(Mode::Laps(3)).starting_at(0.75));
    for speed in [1.0, -1.0].repeat(5) {
        stage.crowd.set_speed(player, speed).unwrap();
        stage.step(0.25);
    }
    let playback = stage.playback(player);
    assert_eq!((playback.is_finished(), playback.laps(), playback.time()), (false, 0, 0.75));
    stage.crowd.set_speed(player, 1.0).unwrap();
    assert_eq!(stage.step(5.0), "Looped, Looped, Finished A");
    assert_eq!(stage.ticks(), [9_000, 45_000, 81_000]);
}

#[test]
fn no_lap_is_lost_at_high_speed() {
    for speed in [716, 1_000, -1_000] {
        let (mut stage, player) = Stage::solo(clip("A", 1.0, &[]), |a| Play::looping(a).speed(speed as f32));
        assert_eq!(stage.steps(60, Ticks(600)).matches("Looped").count(), i64::unsigned_abs(speed) as usize);
        assert_eq!(stage.playback(player).laps(), speed);
    }
}

#[test]
fn the_slowest_speed_still_arrives_on_time() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[("e", 0.001)]), |a| Play::looping(a).speed(0.0001));
    assert_eq!(stage.steps(599, Ticks(600)), "");
    assert_eq!((stage.step(Ticks(600)), stage.ticks()), ("e".into(), vec![600]));
    assert_eq!(stage.playback(player).time(), 0.001);
}

#[test]
fn standing_on_an_event_never_fires_it_again() {
    for how in ["paused", "speed 0", "empty steps"] {
        for speed in [1.0, -1.0] {
            let (mut stage, player) = Stage::solo(clip("A", 1.0, &[("e", 0.5)]), Play::looping);
            assert_eq!(stage.step(0.5), "e");
            match how {
                "paused" => stage.crowd.pause(player).unwrap(),
                "speed 0" => stage.crowd.set_speed(player, 0.0).unwrap(),
                _ => {}
            }
            assert_eq!(stage.steps(100, if how == "empty steps" { 0.0 } else { 0.1 }), "", "{how}");
            stage.crowd.resume(player).unwrap();
            stage.crowd.set_speed(player, speed).unwrap();
            assert_eq!(stage.step(0.25), "", "{how}");
            assert_eq!(stage.playback(player).time(), 0.5 + 0.25 * f64::from(speed));
        }
    }
}

#[test]
fn a_seek_passes_events_silently() {
    let clip = clip("A", 4.0, &[("1", 1.0), ("2", 2.0), ("3", 3.0)]);
    let (mut stage, player) = Stage::solo(clip, Play::looping);
    stage.step(1.1);
    stage.crowd.seek(player, 2.7).unwrap();
    assert_eq!(stage.step(0.5), "3");
    stage.crowd.seek(player, 2.0).unwrap();
    assert_eq!(stage.step(0.5), "", "its target is silent too");
}

#[test]
fn while_paused_seek_is_silent_and_advance_to_fires() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[("e", 0.3)]), Play::looping);
    stage.step(0.2);
    stage.crowd.pause(player).unwrap();
    stage.crowd.seek(player, 0.4).unwrap();
    assert_eq!(stage.step(0.1), "");
    stage.crowd.seek(player, 0.2).unwrap();
    stage.crowd.advance_to(player, 0.4).unwrap();
    assert_eq!((stage.step(0.1), stage.ticks()), ("e".into(), vec![0]));
    assert_eq!(stage.step(0.1), "");
    assert_eq!(stage.playback(player).time(), 0.4);
}

#[test]
fn what_a_reader_plays_fires_in_the_next_queue() {
    let mut stage = Stage::of([clip("A", 1.0, &[]), clip("B", 1.0, &[("e", 0.0)])]);
    stage.spawn(Play::once(stage.clip("A")));
    assert_eq!(stage.step(1.5), "Finished A");
    for event in stage.queue.of_kind(Kind::Finished) {
        stage.crowd.play(event.player(), stage.model.clip("B").unwrap()).unwrap();
    }
    assert_eq!(stage.queue.len(), 1);
    assert_eq!((stage.step(0.1), stage.ticks()), ("e".into(), vec![1]));
}

#[test]
fn the_rate_is_the_same_after_200_hours() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[("e", 0.5)]), |a| Play::looping(a).speed(1.1));
    stage.queue.set_limit(16);
    let frame = Duration::from_millis(16);
    let first = stage.steps(6_250, frame);
    assert_eq!(first.matches("Looped").count(), 110);
    // Splitting a step changes nothing, so most of each 20 hours can be one step.
    for _ in 0..10 {
        stage.step(20.0 * 3_600.0 - 100.0);
        assert_eq!(stage.steps(6_250, frame), first);
    }
    assert_eq!((stage.playback(player).laps(), stage.playback(player).time()), (110 + 200 * 3_960, 0.0));
}

#[test]
fn steps_that_are_not_whole_ticks_carry_their_remainder() {
    let (mut stage, player) = Stage::solo(clip("A", 2.0, &[]), Play::looping);
    stage.steps(10_000, Duration::from_micros(10));
    assert_eq!((stage.crowd.elapsed_ticks(), stage.playback(player).time()), (3_600, 0.1));
}

#[test]
fn a_clip_of_no_length_fires_once_per_play_and_never_laps() {
    for mode in [Mode::Loop, Mode::PingPong] {
        let (mut stage, player) = Stage::solo(clip("A", 0.0, &[("e", 0.0)]), |a| Play::new(a).mode(mode));
        assert_eq!(stage.steps(3, 0.1), "e");
        stage.crowd.set_speed(player, -1.0).unwrap();
        assert_eq!(stage.steps(3, 0.1), "");
        let playback = stage.playback(player);
        assert_eq!((playback.time(), playback.phase(), playback.laps(), playback.is_finished()), (0.0, 0.0, 0, false));
    }
}

#[test]
fn a_one_shot_of_no_length_finishes_on_its_first_tick_for_good() {
    for mode in [Mode::Once, Mode::Laps(3)] {
        let (mut stage, player) = Stage::solo(clip("A", 0.0, &[("e", 0.0)]), |a| Play::new(a).mode(mode));
        assert_eq!((stage.step(0.1), stage.ticks()), ("e, Finished A".into(), vec![1, 1]));
        stage.crowd.set_speed(player, -1.0).unwrap();
        assert_eq!(stage.step(0.1), "");
    }
}

#[test]
fn a_nan_step_is_refused_and_the_next_goes_on() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[]), Play::looping);
    stage.step(0.1);
    assert!(matches!(stage.crowd.step(f64::NAN, &mut stage.queue), Err(Error::OutOfRange { what: "step", .. })));
    stage.step(0.1);
    assert_eq!(stage.playback(player).time(), 0.2);
}

#[test]
fn the_seam_is_one_instant_in_either_direction() {
    let (mut stage, _) = Stage::solo(quarters(), Play::looping);
    assert_eq!(stage.step(1.0), "start, early, late, end, Looped, start");
    assert_eq!(stage.ticks(), [1, 9_000, 27_000, 36_000, 36_000, 36_000]);
    let (mut stage, _) = Stage::solo(quarters(), |a| Play::looping(a).speed(-1.0));
    assert_eq!(stage.step(1.0), "end, late, early, start, Looped, end");
}

#[test]
fn ties_fire_in_authored_order_and_the_opposite_going_back() {
    let (mut stage, _) = Stage::solo(clip("A", 1.0, &[("b", 0.5), ("c", 0.5), ("a", 0.5)]), Play::ping_pong);
    assert_eq!(stage.step(1.75), "b, c, a, Turned, a, c, b");
}

#[test]
fn a_start_on_the_seam_of_a_loop_is_the_start_of_the_lap_ahead() {
    for from in [0.0, 1.0] {
        let (mut stage, _) = Stage::solo(quarters(), |a| Play::looping(a).starting_at(from));
        assert_eq!(stage.step(0.1), "start");
        let (mut stage, _) = Stage::solo(quarters(), |a| Play::looping(a).starting_at(from).speed(-1.0));
        assert_eq!(stage.step(0.1), "end");
    }
}

#[test]
fn a_play_at_speed_0_fires_its_start_on_its_first_move() {
    let (mut stage, player) = Stage::solo(quarters(), |a| Play::looping(a).starting_at(0.25).speed(0.0));
    assert_eq!(stage.steps(3, 0.1), "");
    stage.crowd.set_speed(player, -1.0).unwrap();
    assert_eq!(stage.step(0.1), "early");
}

#[test]
fn the_direction_survives_a_speed_of_0() {
    let (mut stage, player) = Stage::solo(quarters(), |a| Play::looping(a).starting_at(0.5).speed(-1.0));
    stage.crowd.set_speed(player, 0.0).unwrap();
    assert!(stage.playback(player).is_backward());
    stage.crowd.advance_to(player, 0.1).unwrap();
    assert_eq!(stage.step(1.0), "early");
}

#[test]
fn a_one_shot_started_at_its_end_finishes_on_its_first_tick() {
    let (mut stage, _) = Stage::solo(quarters(), |a| Play::once(a).starting_at(1.0));
    assert_eq!((stage.step(0.1), stage.ticks()), ("end, Finished A".into(), vec![1, 1]));
}

#[test]
fn a_finished_one_shot_that_is_reversed_plays_back_and_finishes_again() {
    let (mut stage, player) = Stage::solo(quarters(), Play::once);
    stage.step(5.0);
    stage.crowd.set_speed(player, -1.0).unwrap();
    assert!(!stage.playback(player).is_finished());
    assert_eq!(stage.step(5.0), "late, early, start, Finished A");
    assert_eq!((stage.playback(player).time(), stage.playback(player).laps()), (0.0, 0));
}

#[test]
fn reversing_a_finished_one_shot_twice_does_not_finish_it_again() {
    let (mut stage, player) = Stage::solo(quarters(), Play::once);
    stage.step(5.0);
    stage.crowd.set_speed(player, -1.0).unwrap();
    stage.crowd.set_speed(player, 1.0).unwrap();
    assert_eq!(stage.step(1.0), "");
    assert!(stage.playback(player).is_finished());
}

#[test]
fn laps_backward_start_at_the_end_and_count_down() {
    let (mut stage, player) = Stage::solo(quarters(), |a| Play::new(a).mode(Mode::Laps(2)).speed(-1.0));
    assert_eq!(stage.step(9.0), "end, late, early, start, Looped, end, late, early, start, Finished A");
    assert_eq!((stage.playback(player).time(), stage.playback(player).laps()), (0.0, -2));
}

#[test]
fn laps_that_are_reversed_finish_at_the_start_of_the_first() {
    let (mut stage, player) = Stage::solo(clip("A", 1.0, &[]), |a| Play::new(a).mode(Mode::Laps(3)));
    stage.step(1.5);
    stage.crowd.set_speed(player, -1.0).unwrap();
    assert_eq!((stage.step(9.0), stage.ticks()), ("Looped, Finished A".into(), vec![18_000, 54_000]));
}

#[test]
fn a_backward_ping_pong_starts_at_the_end() {
    let (mut stage, player) = Stage::solo(quarters(), |a| Play::ping_pong(a).speed(-1.0));
    assert_eq!(stage.step(2.0), "end, late, early, start, Turned, early, late, end, Turned");
    assert_eq!(stage.playback(player).time(), 1.0);
}

#[test]
fn a_seek_to_the_end_of_a_one_shot_finishes_it_without_its_last_events() {
    let (mut stage, player) = Stage::solo(quarters(), Play::once);
    stage.step(0.1);
    stage.crowd.seek(player, 1.0).unwrap();
    assert_eq!(stage.step(0.1), "Finished A");
    stage.crowd.seek(player, 1.0).unwrap();
    assert_eq!(stage.step(0.1), "");
    stage.crowd.seek(player, 0.5).unwrap();
    assert_eq!(stage.step(1.0), "late, end, Finished A", "a seek back plays it on");
}

#[test]
fn a_seek_to_the_end_of_a_loop_is_the_start_of_the_next_lap() {
    let (mut stage, player) = Stage::solo(quarters(), Play::looping);
    stage.crowd.seek(player, 1.0).unwrap();
    assert_eq!((stage.playback(player).time(), stage.playback(player).laps()), (0.0, 1));
    assert_eq!(stage.step(0.5), "early");
}

#[test]
fn a_seek_keeps_a_ping_pong_on_its_leg() {
    let (mut stage, player) = Stage::solo(quarters(), Play::ping_pong);
    stage.step(1.1);
    stage.crowd.seek(player, 0.5).unwrap();
    assert_eq!(stage.step(0.25), "early");
}

#[test]
fn advance_to_goes_round_a_loop_and_turns_with_a_ping_pong() {
    for (mode, fired) in [(Mode::Loop, "late, end, Looped, start, early"), (Mode::PingPong, "late, end, Turned, late")]
    {
        let (mut stage, player) = Stage::solo(quarters(), |a| Play::new(a).mode(mode).starting_at(0.5));
        stage.crowd.advance_to(player, 0.5).unwrap();
        assert_eq!(stage.step(0.0), "", "it is there already");
        stage.crowd.advance_to(player, 0.3).unwrap();
        assert_eq!(stage.step(0.0), fired);
        assert_eq!(stage.playback(player).time(), 0.3);
    }
}

#[test]
fn advance_to_finishes_a_one_shot_but_cannot_go_back() {
    let (mut stage, player) = Stage::solo(quarters(), |a| Play::once(a).starting_at(0.5));
    for behind in [0.25, 0.0] {
        assert!(matches!(stage.crowd.advance_to(player, behind), Err(Error::Invalid(_))));
    }
    stage.crowd.advance_to(player, 1.0).unwrap();
    assert_eq!(stage.step(1.0), "late, end, Finished A");
}

#[test]
fn events_minutes_apart_fire_on_their_ticks() {
    for (speed, step) in [(1, 600), (1, 36_000 * 60), (-1, 36_000 * 7), (1_000, 36)] {
        let clip = clip("A", 1_200.0, &[("a", 300.0), ("b", 900.0)]);
        let (mut stage, _) = Stage::solo(clip, |a| Play::looping(a).speed(speed as f32));
        let (mut ticks, lap) = (Vec::new(), 1_200 * 36_000 / i32::unsigned_abs(speed));
        for now in (0..lap).step_by(step as usize) {
            stage.step(Ticks(step));
            ticks.extend(stage.ticks().iter().map(|tick| now + tick));
        }
        assert_eq!(ticks, [lap / 4, lap / 4 * 3, lap], "speed {speed}");
    }
}

#[test]
fn a_stopped_player_plays_nothing() {
    let (mut stage, player) = Stage::solo(quarters(), Play::looping);
    stage.step(0.1);
    stage.crowd.stop(player).unwrap();
    assert_eq!(stage.step(2.0), "Interrupted A");
    assert_eq!((stage.playback(player).clip(), stage.playback(player).is_finished()), (None, true));
}
