//! What a script is told when it slips.

use crate::Host;
use throng::Error;

#[test]
fn a_wrong_name_has_the_text_that_rust_gets_and_the_script_s_line() {
    let mut host = Host::new();
    let model = host.model.clone();
    for (call, expected) in [
        ("throng.play(p, 'Wlak')", model.clip("Wlak").unwrap_err()),
        ("throng.clip(p, 'Wlak')", model.clip("Wlak").unwrap_err()),
        ("throng.play(p, 'Locomotoin')", model.blend("Locomotoin").unwrap_err()),
        ("throng.play(p, 'Brian')", model.machine("Brian").unwrap_err()),
        ("throng.play(p, 'xyzzy')", model.clip("xyzzy").unwrap_err()),
        ("throng.play(p, 65537)", model.clip_at(65_537).unwrap_err()),
        ("throng.play(p, 'Walk', { layer = 'Arm' })", model.layer("Arm").unwrap_err()),
        ("throng.set_param(p, 'Pace', 1)", model.param("Pace").unwrap_err()),
        ("throng.trigger(p, 'Provok')", model.trigger("Provok").unwrap_err()),
        ("throng.spawn('bob', 'Walk')", host.crowd.model("bob").unwrap_err()),
    ] {
        let error = host.attempt::<()>(&format!("local line = 1\n{call}")).unwrap_err();
        assert_eq!(error.chain().find_map(|error| error.downcast_ref::<Error>()), Some(&expected), "{call}");
        assert!(
            error.to_string().starts_with(&expected.to_string()) && error.to_string().contains("test.lua:2:"),
            "{error}"
        );
    }
}

#[test]
fn a_stale_player_is_an_error_that_a_script_can_catch() {
    let mut host = Host::new();
    host.eval::<()>("throng.despawn(p); throng.spawn('bot', 'Idle')");
    let expected = Error::StalePlayer(host.player).to_string();
    for call in ["throng.play, p, 'Walk'", "throng.set_speed, p, 1", "throng.has_clip, p, 'Walk'", "throng.playback, p"]
    {
        let (fine, text): (bool, String) =
            host.eval(&format!("local fine, why = pcall({call}); return fine, tostring(why)"));
        assert!(!fine && text.starts_with(&expected), "{text}");
    }
}

#[test]
fn a_slip_names_its_cause_and_changes_nothing() {
    let mut host = Host::new();
    let before = host.crowd.checksum();
    for (script, expected) in [
        ("throng.play(nil, 'Walk')", "expected a player, not a value of type nil"),
        ("throng:play(p, 'Walk')", "expected a player, not a value of type table"),
        ("throng.play(p)", "expected a name or a clip's index, not a value of type nil"),
        ("throng.play(p, 1.5)", "expected a name or a clip's index"),
        ("throng.play(p, -1)", "can't be negative"),
        ("throng.play(p, 'Walk', 0.2)", "expected a table of options"),
        ("throng.play(p, 'Walk', { 0.2 })", "expected the name of an option"),
        ("throng.play(p, 'Walk', { fdae = 1 })", "there is no option \"fdae\"; use one of mode, laps,"),
        ("throng.play(p, 'Walk', { mode = 'twice' })", "there is no mode \"twice\"; use one of loop, once, ping-pong"),
        ("throng.play(p, 'Walk', { mirror = 0 })", "expected true or false for option \"mirror\""),
        ("throng.play(p, 'Walk', { speed = 'fast' })", "option \"speed\""),
        ("throng.play(p, 'Walk', { laps = 1.5 })", "expected a whole number for option \"laps\""),
        ("throng.play(p, 'Walk', { laps = -1 })", "lap count is -1"),
        ("throng.play(p, 'Walk', { laps = 2, mode = 'once' })", "goes with mode \"loop\" only"),
        ("throng.play(p, 'Walk', { from = 0, phase = 0 })", "not both"),
        ("throng.crossfade(p, 'Walk', -1)", "fade is -1"),
        ("throng.play(p, 'Brain', { state = 'Angy' })", "no state \"Angy\"; did you mean \"Angry\"?"),
        ("throng.play(p, 'Walk', { state = 'Angry' })", "only a state machine"),
        ("throng.go_to_state(p, 'Angry')", "no state machine drives"),
        ("throng.set_speed(p, 0/0)", "speed is NaN"),
        ("throng.events('Stpe')", "the crowd has no event \"Stpe\"; did you mean \"Step\"?"),
        ("throng.filter { type = 'FootStep' }", "no payload type \"FootStep\"; did you mean \"Footstep\"?"),
        ("throng.filter { track = 'feet' }", "no track \"feet\"; did you mean \"Feet\"?"),
        ("throng.events { kind = 'done' }", "there is no kind \"done\""),
        ("throng.events(p)", "expected an event's name or a filter"),
        ("local t = {}; t.t = t; throng.filter { fields = t }", "200 values at most"),
    ] {
        let error = host.attempt::<()>(script).unwrap_err().to_string();
        assert!(error.contains(expected), "{script}: {error}");
    }
    assert_eq!(host.crowd.checksum(), before);
}

#[test]
fn a_call_outside_a_lending_says_what_the_host_must_do() {
    let mut host = Host::new();
    host.attempt::<()>("error('a script that failed')").unwrap_err();
    let error = host.lua.load("throng.pause(p)").exec().unwrap_err().to_string();
    assert!(error.contains("inside throng::lua::lend"), "{error}");
}
