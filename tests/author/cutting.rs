//! Cutting takes into clips, and placing events in them.

use crate::support::*;

/// x is the frame number over 10, in a take of 100 frames at 30 fps with no keys between its ends.
fn hundred_frames() -> ModelSource {
    one_joint().fps(30.0).take(slide("Take", 100.0 / 30.0, 10.0))
}

fn event_times(model: &Model, clip: &str) -> Vec<(u32, Option<u32>)> {
    info(model, clip).events().map(|event| (event.time().0, event.until().map(|until| until.0))).collect()
}

/// A take with a key on every frame, at the `f32` times that a file would hold.
fn keyed_every_frame(frames: std::ops::RangeInclusive<u32>, interpolation: Interpolation) -> Take {
    let keys = frames.map(|frame| (f64::from(frame as f32 / 30.0), Vec3::X * (frame % 100) as f32));
    Take::new("Take").channel(Channel::translation("root", keys).interpolation(interpolation))
}

#[test]
fn a_clip_with_two_events_takes_three_lines() {
    let clip =
        ClipSource::still("Walk", 1.0).event(EventSource::at("Left", 0.25)).event(EventSource::at("Right", 0.75));
    let model = ModelSource::new("walker").joint(JointSource::new("root")).clip(clip).build().unwrap();
    assert_eq!(info(&model, "Walk").length(), Ticks(36_000));
    assert_eq!(event_times(&model, "Walk"), [(9_000, None), (27_000, None)]);
}

#[test]
fn frames_30_to_60_at_30_fps_are_31_frames_and_one_second() {
    let source = one_joint().fps(30.0).take(keyed_every_frame(0..=90, Interpolation::Linear));
    let model = source.clip(ClipSource::new("Cut").frames(30, 60)).build().unwrap();
    assert_eq!((info(&model, "Cut").frame_count(), info(&model, "Cut").length()), (31, Ticks(36_000)));
}

#[test]
fn both_edges_of_a_cut_are_evaluated() {
    let by_seconds = ClipSource::new("Seconds").seconds(40.0 / 30.0, 2.0);
    let model = hundred_frames().clip(ClipSource::new("Frames").frames(40, 60)).clip(by_seconds).build().unwrap();
    for clip in ["Frames", "Seconds"] {
        for (seconds, x) in [(0.0, 4.0), (1.0 / 3.0, 5.0), (2.0 / 3.0, 6.0)] {
            assert_near(pose(&model, clip, seconds).place("root"), Vec3::X * x, 1e-4);
        }
    }
}

#[test]
fn a_key_at_an_f32_time_snaps_to_its_frame() {
    // f32(21/30) is under 0.7. An hour in, an f32 is several ticks off, either way.
    for first in [21, 108_021, 108_022, 108_023] {
        let source = one_joint().fps(30.0).take(keyed_every_frame(first - 5..=first + 5, Interpolation::Step));
        let model = source.clip(ClipSource::new("Cut").frames(first, first + 5)).build().unwrap();
        for (tick, frame) in [(0, first), (1_199, first), (1_200, first + 1), (6_000, first + 5)] {
            let posed = Posed::at_tick(&model, model.clip("Cut").unwrap(), Ticks(tick), false);
            assert_near(posed.place("root"), Vec3::X * (frame % 100) as f32, 1e-3);
        }
    }
}

#[test]
fn events_count_frames_in_the_take_and_seconds_in_the_clip() {
    let clip = ClipSource::new("Fire").frames(51, 99).event(EventSource::at_frame("Shot", 70).until_frame(75));
    let clip = clip.event(EventSource::at("Click", 0.5)).event(EventSource::at_frame("End", 99));
    let model = hundred_frames().clip(clip).build().unwrap();
    assert_eq!(event_times(&model, "Fire"), [(19 * 1_200, Some(24 * 1_200)), (18_000, None), (48 * 1_200, None)]);
}

#[test]
fn an_event_on_the_last_frame_is_at_the_end_at_any_rate() {
    let rate = 30_000.0 / 1_001.0;
    for (last, closed) in (8..30).flat_map(|last| [(last, false), (last, true)]) {
        let event = EventSource::at_frame("End", last + u32::from(closed));
        let clip = ClipSource::new("Cut").frames(3, last).fps(rate).close_loop(closed).event(event);
        let model = hundred_frames().clip(clip).build().unwrap();
        assert_eq!(event_times(&model, "Cut"), [(info(&model, "Cut").length().0, None)]);
    }
}

#[test]
fn a_frame_count_spreads_frames_evenly_over_the_take() {
    let cut = ClipSource::new("LookBack").frames(37, 82).frame_count(83).event(EventSource::at_frame("Sniff", 61));
    let model = one_joint().fps(60.0).take(slide("Survey", f64::from(82.0f32 / 24.0), 82.0)).clip(cut).build().unwrap();
    assert_eq!(info(&model, "LookBack").length().seconds(), 1.875);
    assert_eq!(event_times(&model, "LookBack"), [(36_000, None)]);
    assert_near(pose(&model, "LookBack", 0.0).place("root"), Vec3::X * 37.0, 1e-3);
}

#[test]
fn a_rate_comes_from_the_clip_then_the_model_then_the_take() {
    let length = |source: ModelSource, clip: ClipSource| {
        let model = source.take(slide("Take", 9.0, 1.0).fps(10.0)).clip(clip.frames(0, 10)).build().unwrap();
        info(&model, "Cut").length().seconds()
    };
    assert_eq!(length(one_joint(), ClipSource::new("Cut")), 1.0);
    assert_eq!(length(one_joint().fps(20.0), ClipSource::new("Cut")), 0.5);
    assert_eq!(length(one_joint().fps(20.0), ClipSource::new("Cut").fps(40.0)), 0.25);
}

#[test]
fn time_before_the_first_key_stays_unless_trimmed() {
    let source = one_joint().fps(30.0).take(keyed_every_frame(3..=33, Interpolation::Linear));
    let trimmed = ClipSource::new("Trimmed").trim(true).event(EventSource::at_frame("Hit", 6));
    let model = source.clip(ClipSource::new("Whole")).clip(trimmed).build().unwrap();
    assert_eq!(model.clips().map(|clip| clip.length().0).collect::<Vec<_>>(), [39_600, 36_000]);
    assert_near(pose(&model, "Whole", 0.1).place("root"), Vec3::X * 3.0, 1e-3);
    assert_near(pose(&model, "Trimmed", 0.1).place("root"), Vec3::X * 6.0, 1e-3);
    assert_eq!(event_times(&model, "Trimmed"), [(3_600, None)]);
}

#[test]
fn closing_a_loop_adds_one_frame_back_to_the_first_pose() {
    for (interpolation, halfway) in [(Interpolation::Linear, 4.5), (Interpolation::Step, 9.0)] {
        let source = one_joint().fps(30.0).take(keyed_every_frame(0..=9, interpolation));
        let model = source.clip(ClipSource::new("Loop").close_loop(true)).build().unwrap();
        assert_eq!(info(&model, "Loop").length(), Ticks(12_000));
        for (frame, x) in [(9.0, 9.0), (9.5, halfway), (10.0, 0.0)] {
            assert_near(pose(&model, "Loop", frame / 30.0).place("root"), Vec3::X * x, 1e-3);
        }
    }
}

#[test]
fn a_cut_of_one_frame_is_a_pose() {
    let model = hundred_frames().clip(ClipSource::new("Pose").frames(50, 50)).build().unwrap();
    assert_eq!(info(&model, "Pose").length(), Ticks(0));
    assert_near(pose(&model, "Pose", 0.0).place("root"), Vec3::X * 5.0, 1e-4);
}

#[test]
fn cuts_replace_their_take_and_other_takes_become_optional_loops() {
    let source = one_joint().take(slide("Idle", 1.0, 1.0)).take(slide("Survey", 2.0, 1.0)).take(slide("Run", 1.0, 1.0));
    let cut = |name: &str| ClipSource::new(name).take("Survey").mode(Mode::Once);
    let model =
        source.take(slide("Hidden", 1.0, 1.0).listed(false)).clip(cut("Out")).clip(cut("Back")).build().unwrap();
    assert_eq!(clip_names(&model), ["Idle", "Out", "Back", "Run"]);
    assert_eq!((info(&model, "Run").mode(), info(&model, "Run").role()), (Mode::Loop, Role::Optional));
}

#[test]
fn takes_named_a_a_and_nothing_are_all_reached_by_index() {
    let source = one_joint().take(slide("A", 1.0, 1.0)).take(slide("A", 2.0, 1.0)).take(slide("", 3.0, 1.0));
    let model = build_warning(&source, &[]);
    assert_eq!(model.clips().map(|clip| clip.length().seconds()).collect::<Vec<_>>(), [1.0, 2.0, 3.0]);
    assert!(matches!(model.clip("A"), Err(Error::Ambiguous { indices, .. }) if indices == [0, 1]));

    let named = source.clone().clip(ClipSource::new("Second").take(1)).build().unwrap();
    assert_eq!(info(&named, "Second").length().seconds(), 2.0);
    assert_errors(
        &source.clip(ClipSource::new("B").take("A")),
        &["take name \"A\" is ambiguous: it is that of indices 0, 1"],
    );
}
