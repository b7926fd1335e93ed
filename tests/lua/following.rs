//! `throng.follow`.

use crate::Host;
use std::f64::consts::FRAC_PI_2;
use throng::author::builtin;

/// Its player plays `Move`, and its global `course` is an empty table.
fn walker() -> Host {
    let mut host = Host::of(builtin::walker());
    host.eval::<()>("throng.play(p, 'Move'); course = {}");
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
    for _ in 0..30 {
        host.run("throng.follow(p, 'Move', course, 2, 0, 1 / 60, { smoothing = 0.5, turn_rate = 1 })", 1.0 / 60.0);
    }
    let speed = 2.0 * (1.0 - (-1.0f64).exp());
    assert_near(&mut host, "course.velocity_x", speed);
    assert_near(&mut host, "course.velocity_z", 0.0);
    assert_near(&mut host, "throng.param(p, 'speed')", speed);
    assert_near(&mut host, "course.heading", 0.5);
    assert_near(&mut host, "throng.follow(p, 'Move', course, 2, 0, 1)", FRAC_PI_2);
}

#[test]
fn an_agent_that_stands_keeps_the_heading_that_a_script_gave_it() {
    let mut host = walker();
    let script = "course.heading = 7.1; return throng.follow(p, 'Move', course, 0.3, 0, 1, { standing_speed = 0.5 })";
    assert_eq!(host.eval::<f64>(script), 7.1);
    assert_eq!(host.eval::<(f64, f64)>("return course.heading, throng.param(p, 'speed')"), (7.1, 0.0));
}

#[test]
fn a_slip_names_its_cause_and_changes_neither_the_crowd_nor_the_course() {
    let mut host = walker();
    let before = host.crowd.checksum();
    for (arguments, expected) in [
        ("'Moev', course, 1, 0, 0.1", "did you mean \"Move\"?"),
        ("'Locomotion', course, 1, 0, 0.1", "locomotion = true"),
        ("'Move', 1, 0, 0.1", "expected a table for the course"),
        ("'Move', course, 0 / 0, 0, 0.1", "velocity"),
        ("'Move', course, 1, 0, -1", "time"),
        ("'Move', course, 1, 0, 0.1, { turn = 1 }", "there is no option \"turn\""),
        ("'Move', course, 1, 0, 0.1, { smoothing = -1 }", "smoothing"),
        ("'Move', { heading = 'north' }, 1, 0, 0.1", "the course's \"heading\""),
        ("'Move', { heading = 0 / 0 }, 1, 0, 0.1", "course"),
    ] {
        let error = host.attempt::<()>(&format!("throng.follow(p, {arguments})")).unwrap_err().to_string();
        assert!(error.contains(expected), "{arguments}: {error}");
        assert!(host.crowd.checksum() == before && host.eval::<bool>("next(course) == nil"), "{arguments}");
    }
}
