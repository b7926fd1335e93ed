//! Cross-fades, queued clips and layers.

use crate::support::{Stage, clip, range, source, with_feet};
use throng::{
    Easing, Error, Footstep, Play, Ticks,
    author::{EventSource, LayerSource},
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
