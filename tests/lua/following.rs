//! `throng.follower` and `throng.follow`.

use crate::Host;
use std::f64::consts::FRAC_PI_2;
use throng::author::builtin;

/// Its player plays `Move`, its global `walk` follows that blend, and `course` is an empty table.
fn walker() -> Host {
    let mut host = Host::of(builtin::walker());
    host.eval::<()>("throng.play(p, 'Move'); walk = throng.follower(p, 'Move'); course = {}");
    host
}

#[track_caller]
fn assert_near(host: &mut Host, expression: &str, expected: f64) {
    let value: f64 = host.eval(expression);
    assert!((value - expected).abs() < 1e-4, "{expression} is {value}, not {expected}");
}

#[test]
fn a_course_carries_the_smoothing_and_the_turn_from_frame_to_frame() {
    let mut host = walker();
    host.eval::<()>("slow = throng.follower('walker', 'Move', { smoothing = 0.5, turn_rate = 1 })");
    for _ in 0..30 {
        host.run("throng.follow(p, slow, course, 2, 0, 1 / 60)", 1.0 / 60.0);
    }
    let speed = 2.0 * (1.0 - (-1.0f64).exp());
    assert_near(&mut host, "course.velocity_x", speed);
    assert_near(&mut host, "course.velocity_z", 0.0);
    assert_near(&mut host, "throng.param(p, 'speed')", speed);
    assert_near(&mut host, "course.heading", 0.5);
    assert_near(&mut host, "throng.follow(p, walk, course, 2, 0, 1)", FRAC_PI_2);
}

#[test]
fn an_agent_that_stands_keeps_the_heading_that_a_script_gave_it() {
    let mut host = walker();
    host.eval::<()>("lazy = throng.follower(p, 'Move', { standing_speed = 0.5 }); course.heading = 7.1");
    let script = "return throng.follow(p, lazy, course, 0.3, 0, 1)";
    assert_eq!(host.eval::<f64>(script), 7.1);
    assert_eq!(host.eval::<(f64, f64)>("return course.heading, throng.param(p, 'speed')"), (7.1, 0.0));
}

#[test]
fn a_slip_names_its_cause_and_changes_neither_the_crowd_nor_the_course() {
    let mut host = walker();
    let before = host.crowd.checksum();
    for (call, expected) in [
        ("follower(p, 'Moev')", "did you mean \"Move\"?"),
        ("follower(p, 'Locomotion')", "locomotion = true"),
        ("follower(p, 'Move', { turn = 1 })", "there is no option \"turn\""),
        ("follower(p, 'Move', { smoothing = -1 })", "smoothing"),
        ("follow(p, 'Move', course, 1, 0, 0.1)", "expected what throng.follower gives"),
        ("follow(p, throng.filter {}, course, 1, 0, 0.1)", "expected what throng.follower gives"),
        ("follow(p, walk, 1, 0, 0.1)", "expected a table for the course"),
        ("follow(p, walk, course, 0 / 0, 0, 0.1)", "velocity"),
        ("follow(p, walk, course, 1, 0, -1)", "time"),
        ("follow(p, walk, { heading = 'north' }, 1, 0, 0.1)", "the course's \"heading\""),
        ("follow(p, walk, { heading = 0 / 0 }, 1, 0, 0.1)", "course"),
    ] {
        let error = host.attempt::<()>(&format!("throng.{call}")).unwrap_err().to_string();
        assert!(error.contains(expected), "{call}: {error}");
        assert!(host.crowd.checksum() == before && host.eval::<bool>("next(course) == nil"), "{call}");
    }
}
