//! Broken content is reported all at once, with where it is, why, and what would do.

use crate::support::*;

fn line(line: u32) -> Origin {
    Origin::new("soldier.anim.toml").at_line(line)
}

fn with_clip(clip: ClipSource) -> ModelSource {
    one_joint().fps(30.0).take(slide("Take 001", 4.0, 1.0)).clip(clip)
}

fn with_channel(channel: Channel) -> ModelSource {
    one_joint().take(Take::new("Walk").length(1.0).channel(channel))
}

#[test]
fn every_problem_is_reported_at_once_where_it_was_written() {
    let fire = ClipSource::new("Fire").frames(51, 99).event(EventSource::at_frame("FireFrame", 104).origin(line(14)));
    let source = with_clip(fire.origin(line(9)))
        .origin(Origin::new("soldier.glb"))
        .joint(JointSource::new("arm").parent("rot"))
        .clip(ClipSource::new("Fire").origin(line(20)))
        .clip(ClipSource::new("Walk").take("Take 01").origin(line(30)))
        .layer(LayerSource::new("Arms").mask("Upper").origin(line(40)));
    let expected = [
        r#"soldier.glb: parent of joint "arm": the model has no joint "rot"; did you mean "root"?"#,
        r#"soldier.anim.toml:20: two clips are named "Fire": this one, and the one at soldier.anim.toml:9"#,
        r#"soldier.anim.toml:30: clip "Walk": the model has no take "Take 01"; did you mean "Take 001"?"#,
        r#"soldier.anim.toml:14: event "FireFrame" is at frame 104, outside clip "Fire" (frames 51 to 99)"#,
        r#"soldier.anim.toml:40: layer "Arms": the model has no mask "Upper""#,
    ];
    assert_errors(&source, &expected);
}

#[test]
fn a_broken_rig_is_refused() {
    let joint = |name: &str, parent: &str| JointSource::new(name).parent(parent);
    let cycles =
        one_joint().joint(joint("a", "b")).joint(joint("b", "a")).joint(joint("c", "c")).joint(joint("d", "a"));
    assert_errors(&cycles, &[r#"own ancestors: "a", "b""#, r#"own ancestors: "c""#]);
    assert_errors(&ModelSource::new("empty").clip(ClipSource::still("Idle", 1.0)), &["has no joints"]);
    assert_errors(
        &one_joint().joint(JointSource::new("a").at(Vec3::NAN)),
        &[r#"joint "a" holds a number that is NaN"#],
    );
    assert_errors(&one_joint().joint(JointSource::new("a").turned(Quat::IDENTITY * 0.0)), &["of no length"]);
    assert_errors(&one_joint().skin(SkinSource::new("s", [0, 1])), &["no joint 1; the last is 0"]);
    assert_errors(
        &one_joint().skin(SkinSource::new("s", [0]).inverse_binds(vec![])),
        &["1 joints, but 0 inverse binds"],
    );
    let loose = one_joint().attachment(AttachmentSource::new("sword", 2)).morph(MorphSource::new("smile", 3));
    assert_errors(&loose, &[r#"attachment "sword""#, r#"morph target "smile""#]);
}

#[test]
fn a_broken_mesh_is_refused() {
    let mesh = |binding, triangles| MeshSource::new("body", binding, vec![Vec3::X], triangles);
    for (mesh, expected) in [
        (mesh(Binding::Skin(1), vec![]), "no skin 1"),
        (mesh(Binding::Attachment(0), vec![]), "no attachment 0"),
        (mesh(Binding::Skin(0), vec![[0, 0, 1]]), "uses vertex 1"),
        (mesh(Binding::Skin(0), vec![]), "1 vertices, but 0 influences"),
        (mesh(Binding::Skin(0), vec![]).influences(vec![(4, 1.0)]), "follows joint 4"),
    ] {
        assert_errors(&one_joint().skin(SkinSource::new("skin", [0])).mesh(mesh), &[expected]);
    }
}

#[test]
fn broken_keys_are_refused_by_take_joint_and_key() {
    let moves = |times: [f64; 2], x: f32| Channel::translation("root", times.map(|time| (time, Vec3::X * x)));
    for (channel, expected) in [
        (
            moves([0.0, 1.0], f32::NAN),
            r#"take "Walk", translation of joint "root": key 0, at 0 s, holds a number that is NaN"#,
        ),
        (moves([0.0, 1.0], f32::INFINITY), "infinite"),
        (moves([0.0, f64::NAN], 1.0), "the time of key 1 is NaN"),
        (moves([0.5, 0.25], 1.0), "out of order: key 1 is at 0.25 s, after one at 0.5 s"),
        (moves([0.0, 1.0], 1.0).interpolation(Interpolation::Cubic), "needs 6 values, but it has 2"),
        (Channel::scale("root", []), "it has no keys"),
        (Channel::rotation("root", [(0.0, Quat::IDENTITY * 0.0)]), "a quaternion of no length"),
        (Channel::scale("Root", [(0.0, Vec3::ONE)]), r#"no joint "Root"; did you mean "root"?"#),
        (Channel::weight(0, [(0.0, 1.0)]), "has no morph targets"),
    ] {
        assert_errors(&with_channel(channel), &[expected]);
    }
}

#[test]
fn a_bad_cut_says_what_would_do() {
    let clip = || ClipSource::new("Fire");
    for (clip, expected) in [
        (clip().frames(60, 30), "frames 60 to 30 run backward; did you mean frames 30 to 60?"),
        (clip().frames(100, 121), r#"frames 100 to 121 are outside take "Take 001" (frames 0 to 120 at 30 fps)"#),
        (clip().frames(-1, 5), "are outside"),
        (clip().seconds(1.0, 4.5), r#"outside take "Take 001" (seconds 0 to 4)"#),
        (clip().seconds(0.0, 1e300), "are outside"),
        (clip().seconds(f64::NAN, 1.0), "not both numbers"),
        (clip().fps(0.0), "fps is 0"),
        (clip().frame_count(0), "frame count is 0"),
        (clip().frame_count(1), "one frame can't be spread"),
        (clip().take(3), "no take 3; the last is 0"),
        (clip().mode(Mode::Laps(0)), "0 laps"),
        (ClipSource::still("Long", 90_000.0), "the most is 86400 s"),
        (ClipSource::still("Short", -1.0), "is -1 s long"),
        (ClipSource::new(""), "has no name"),
    ] {
        assert_errors(&with_clip(clip), &[expected]);
    }
    let two_takes = with_clip(clip()).take(slide("Fires", 1.0, 1.0));
    assert_errors(&two_takes, &[r#"it names no take, and the model has no take "Fire"; did you mean "Fires"?"#]);
    assert_errors(
        &two_takes.clone().clip(ClipSource::new("Fires").take(0)),
        &[r#"two clips are named "Fires""#, "no take"],
    );
}

#[test]
fn frames_need_a_rate() {
    let clip = || ClipSource::still("Fire", 1.0);
    for clip in [clip().frames(0, 10), clip().event(EventSource::at_frame("Shot", 3)), clip().close_loop(true)] {
        assert_errors(&one_joint().clip(clip), &["there is no frame rate; set fps"]);
    }
}

#[test]
fn a_misplaced_event_is_refused() {
    for (event, expected) in [
        (EventSource::at("Hit", 1.5), r#"event "Hit" is at 1.5 s, outside clip "Fire" (0 to 1 s)"#),
        (EventSource::at("Hit", -0.1), "outside"),
        (EventSource::at("Hit", f64::NAN), "outside"),
        (EventSource::at_frame("Hit", 29), "(frames 30 to 60)"),
        (EventSource::at("Hit", 0.5).until_frame(61), "ends at frame 61, outside"),
        (EventSource::at("Hit", 0.5).until_frame(45), "an empty range"),
        (EventSource::at("Hit", 0.5).until(0.4), "runs backward"),
        (EventSource::at("", 0.5), "has no name"),
    ] {
        assert_errors(&with_clip(ClipSource::new("Fire").frames(30, 60).event(event)), &[expected]);
    }
}

#[test]
fn a_payload_that_does_not_fit_names_its_clip_event_and_field() {
    let event = EventSource::at("Step", 0.5).payload(RawPayload::new("Footstep").with("foot", 3.5)).origin(line(7));
    let source = with_clip(ClipSource::new("Walk").event(event));
    assert_errors(&source, &[r#"soldier.anim.toml:7: clip "Walk", event "Step": "#]);
    assert!(source.build().unwrap_err().to_string().contains("foot"));
    assert!(source.build_with(&Registry::empty()).is_ok());
}

#[test]
fn one_event_at_both_ends_of_a_loop_is_a_trap() {
    let clip = |last: &str| {
        ClipSource::still("Walk", 1.0).event(EventSource::at("Step", 0.0)).event(EventSource::at(last, 1.0))
    };
    build_warning(&one_joint().clip(clip("Step")), &["at both 0 and the end of looping clip \"Walk\""]);
    build_warning(&one_joint().clip(clip("Step").mode(Mode::Once)), &[]);
    build_warning(&one_joint().clip(clip("Other")), &[]);
}

#[test]
fn sync_markers_that_cannot_work_are_warned_of() {
    let clip = |name: &str, marker: &str| {
        ClipSource::still(name, 1.0).sync_track("Feet").event(EventSource::at(marker, 0.5).track("Feet"))
    };
    build_warning(&one_joint().clip(clip("Walk", "Left").sync_track("Feat")), &[r#"did you mean "Feet"?"#]);
    let blend = BlendSource::weights("Move", [("Walk", 1.0), ("Trot", 1.0)]);
    build_warning(&one_joint().clip(clip("Walk", "Left")).clip(clip("Trot", "Hoof")).blend(blend), &["Move"]);
}

#[test]
fn too_much_content_is_refused() {
    let mut crowded = one_joint();
    crowded.joints.resize(16_385, JointSource::new(""));
    assert_errors(&crowded, &["has 16385 joints; the most is 16384"]);
    let layered = ["a", "b", "c", "d"].into_iter().map(LayerSource::new).fold(one_joint(), ModelSource::layer);
    assert_errors(&layered, &["4 layers over its base layer; the most is 3"]);

    // Each of these would be gigabytes of frames.
    crowded.joints.truncate(16_000);
    let take = |keys: u32| {
        Take::new("Long").channel(Channel::translation(0, (0..keys).map(|key| (key.into(), Vec3::X * key as f32))))
    };
    assert_errors(&crowded.clone().take(take(5_000)), &[r#"clip "Long": it needs more than 262 frames"#]);
    let many = (0..100).map(|clip| ClipSource::new(clip.to_string())).fold(crowded.take(take(200)), ModelSource::clip);
    assert_errors(&many, &[r#"model "test": it needs more than 8388 frames"#]);
}

#[test]
fn bad_settings_are_refused() {
    let source = || one_joint().joint(JointSource::new("a")).joint(JointSource::new("b"));
    for (source, expected) in [
        (source().tolerance(Tolerance::default().distance(0.0)), "the tolerance's distance is 0"),
        (source().mirror(Mirror::default().pair("a", "b").pair("a", "root")), r#"paired with both "b" and "root""#),
        (source().mirror(Mirror::default().pair("a", "c")), r#"mirror pairs: the model has no joint "c""#),
        (
            source().root_motion(RootMotionSource::ground().joint("Hips")),
            r#"root motion: the model has no joint "Hips""#,
        ),
        (source().reduced(Reduced::keeping(["c"])), "reduced joints"),
        (source().reduced(Reduced::dropping(["root", "a", "b"])), "none is left"),
        (source().param(ParamSource::new("speed", f32::NAN)), "must be a finite number"),
        (source().trigger("hit").trigger("hit"), r#"two triggers are named "hit""#),
    ] {
        assert_errors(&source, &[expected]);
    }
}

#[test]
fn scales_that_overflow_together_are_refused() {
    let giant = |parent: usize| JointSource::new("").parent(parent).at(Vec3::X).scaled(Vec3::splat(1e15));
    let source = (0..30).map(giant).fold(one_joint(), ModelSource::joint).take(slide("Walk", 1.0, 1.0));
    assert_errors(&source.mirror(Mirror::every_clip()), &["more than an f32 holds"]);
}
