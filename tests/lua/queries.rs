//! What scripts can ask about models and players.

use crate::Host;
use throng::{Mode, author::builtin, glam::Vec3};

#[test]
fn a_script_lists_the_bodies_and_spawns_each_by_the_same_name() {
    let mut host = Host::new();
    host.crowd.add_model(&builtin::model()).unwrap();
    let script = "local names = {}
        for _, body in ipairs(throng.models()) do
            local player = throng.spawn(body, 'Idle')
            names[#names + 1] = throng.playback(player).model
        end
        return names";
    assert_eq!(host.eval::<Vec<String>>(script), ["bot", "humanoid"]);
}

#[test]
fn a_clip_tells_its_length_mode_and_ground_speed() {
    let mut host = Host::new();
    let fields = "return c.name, c.index, c.length, c.mode, c.laps, c.ground_speed";
    type Fields = (String, usize, f64, String, Option<u32>, Option<f32>);
    for which in ["'Strike'", "2"] {
        let found: Fields = host.eval(&format!("local c = throng.clip_info(p, {which}); {fields}"));
        assert_eq!(found, ("Strike".into(), 2, 0.5, "once".into(), None, None));
    }

    let mut source = builtin::walker_source();
    source.clip_mut("Attack").unwrap().mode = Mode::Laps(3);
    let mut host = Host::of(source.build().unwrap());
    let speed: f32 = host.eval("return throng.clip_info('walker', 'Walk').ground_speed");
    assert!((speed - builtin::WALK_SPEED).abs() < 0.01, "{speed}");
    let mode: (String, u32) = host.eval("local c = throng.clip_info(p, 'Attack'); return c.mode, c.laps");
    assert_eq!(mode, ("loop".into(), 3));
}

#[test]
fn playback_names_the_machine_that_runs() {
    let mut host = Host::new();
    assert_eq!(host.eval::<Option<String>>("return throng.playback(p).machine"), None);
    assert_eq!(host.eval::<String>("throng.play(p, 'Brain'); return throng.playback(p).machine"), "Brain");
}

#[test]
fn a_socket_is_found_by_name_or_as_a_humanoids_joint() {
    let mut host = Host::of(builtin::model());
    host.run("throng.play(p, 'Walk')", 0.3);
    let expected = host.crowd.socket(host.player, "LeftFoot").unwrap().translation();
    for joint in ["'LeftFoot'", "{ humanoid = 'left_foot' }"] {
        let found: (f32, f32, f32) = host.eval(&format!("return throng.socket(p, {joint})"));
        assert_eq!(Vec3::from(found), expected);
    }
}

#[test]
fn a_slip_in_a_query_names_its_cause() {
    let mut host = Host::new();
    for (call, expected) in [
        ("clip_info(p, 'Wlak')", "did you mean \"Walk\"?"),
        ("clip_info(p, 9)", "no clip at index 9"),
        ("socket(p, 'rot')", "did you mean \"root\"?"),
        ("socket(p, { humanoid = 'head' })", "is no humanoid"),
        ("socket(p, { humanoid = 'hand' })", "left_hand"),
        ("socket(p, {})", "humanoid"),
        ("socket(p)", "expected a joint's name"),
    ] {
        let error = host.attempt::<()>(&format!("throng.{call}")).unwrap_err().to_string();
        assert!(error.contains(expected), "{call}: {error}");
    }
}
