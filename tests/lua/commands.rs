//! A script's commands have the effects of the Rust calls.

use crate::Host;
use throng::{Easing, Mode, Play, Player, StateId};

#[test]
fn a_script_leaves_the_crowd_as_the_same_rust_calls_do() {
    type Calls = fn(&mut Host) -> throng::Result<()>;
    fn clip(host: &Host, name: &str) -> Play {
        Play::new(host.model.clip(name).unwrap())
    }
    let cases: [(&str, Calls); 15] = [
        ("throng.play(p, 'Walk')", |h| h.crowd.play(h.player, clip(h, "Walk"))),
        ("throng.play(p, throng.clip('bot', 'Strike'))", |h| h.crowd.play(h.player, clip(h, "Strike"))),
        ("throng.play(p, 'Walk', { laps = 2, speed = -1.5, from = 0.5, mirror = true })", |h| {
            h.crowd.play(h.player, clip(h, "Walk").mode(Mode::Laps(2)).speed(-1.5).starting_at(0.5).mirrored(true))
        }),
        ("throng.crossfade(p, 'Walk', 2, { easing = 'smooth', sync = true, mode = 'ping-pong' })", |h| {
            h.crowd.play(h.player, clip(h, "Walk").fade(2.0).easing(Easing::Smooth).synced(true).mode(Mode::PingPong))
        }),
        ("throng.play(p, 'Strike'); throng.queue(p, 1, { fade = 1, phase = 0.5 })", |h| {
            h.crowd.play(h.player, clip(h, "Strike"))?;
            h.crowd.queue(h.player, clip(h, "Walk").fade(1.0).phase(0.5))
        }),
        (
            "throng.play(p, 'Walk', { layer = 'Arms' }); throng.set_speed(p, 3, 'Arms'); throng.set_layer_weight(p, 'Arms', 0.5)",
            |h| {
                let arms = (h.player, h.model.layer("Arms")?);
                h.crowd.play(arms, clip(h, "Walk"))?;
                h.crowd.set_speed(arms, 3.0).and(h.crowd.set_layer_weight(arms, 0.5))
            },
        ),
        ("throng.set_param(p, 'pace', 0.75); throng.play(p, 'Locomotion')", |h| {
            h.crowd.set_param(h.player, h.model.param("pace")?, 0.75)?;
            h.crowd.play(h.player, h.model.blend("Locomotion")?)
        }),
        ("throng.play(p, 'Brain'); throng.trigger(p, 'Provoke')", |h| {
            h.crowd.play(h.player, h.model.machine("Brain")?)?;
            h.crowd.trigger(h.player, h.model.trigger("Provoke")?)
        }),
        ("throng.trigger(p, 'Provoke'); throng.reset_trigger(p, 'Provoke'); throng.play(p, 'Brain')", |h| {
            h.crowd.play(h.player, h.model.machine("Brain")?)
        }),
        ("throng.play(p, 'Brain', { state = 'Angry', seed = 9 })", |h| {
            h.crowd.play(h.player, Play::new(h.model.machine("Brain")?).in_state(StateId::new("Angry")).seed(9))
        }),
        ("throng.play(p, 'Brain'); throng.go_to_state(p, 'Angry', { fade = 2 })", |h| {
            h.crowd.play(h.player, h.model.machine("Brain")?)?;
            h.crowd.go_to_state(h.player, StateId::new("Angry"), 2.0)
        }),
        ("throng.seek(p, 4); throng.pause(p)", |h| h.crowd.seek(h.player, 4.0).and(h.crowd.pause(h.player))),
        ("throng.pause(p); throng.resume(p); throng.set_speed(p, 2)", |h| {
            h.crowd.pause(h.player).and(h.crowd.resume(h.player)).and(h.crowd.set_speed(h.player, 2.0))
        }),
        ("throng.stop(p)", |h| h.crowd.stop(h.player)),
        ("throng.stop(p, { fade = 3 })", |h| h.crowd.play(h.player, Play::nothing().fade(3.0))),
    ];
    let mut idle = Host::new();
    idle.run("", 0.7);
    for (script, calls) in cases {
        let (mut scripted, mut native) = (Host::new(), Host::new());
        scripted.run(script, 0.7);
        calls(&mut native).unwrap();
        native.run("", 0.7);
        assert_eq!(scripted.crowd.checksum(), native.crowd.checksum(), "{script}");
        assert_ne!(scripted.crowd.checksum(), idle.crowd.checksum(), "{script}");
        assert!(scripted.events.records().eq(native.events.records()), "{script}");
    }
}

#[test]
fn an_absent_optional_clip_is_nil_and_no_error() {
    let asked: (bool, bool, Option<u16>, Option<u16>) = Host::new()
        .eval("throng.has_clip(p, 'Walk'), throng.has_clip('bot', 'Dance'), throng.find_clip(p, 'Walk'), throng.find_clip(p, 'Dance')");
    assert_eq!(asked, (true, false, Some(1), None));
}

#[test]
fn players_pass_between_rust_and_lua() {
    let mut host = Host::new();
    let other: Player = host.eval("q = throng.spawn('bot', 'Walk', { tag = -1 }); return q");
    assert_eq!(host.crowd.tag(other), Ok(u64::MAX));
    assert_eq!(host.eval::<(Vec<Player>, i64)>("throng.players(), throng.tag(q)"), (vec![host.player, other], -1));
    assert_eq!(
        host.eval::<(bool, bool)>("throng.despawn(q); return throng.exists(p), throng.exists(q)"),
        (true, false)
    );
}

#[test]
fn a_script_reads_back_what_a_player_is_doing() {
    let mut host = Host::new();
    host.run("throng.set_param(p, 'pace', 1); throng.play(p, 'Locomotion', { speed = 2 })", 1.25);
    let read: (String, String, f64, i64, f64, bool, f32) =
        host.eval("local b = throng.playback(p); return b.clip, b.blend, b.time, b.laps, b.speed, b.paused, throng.param(p, 'pace')");
    assert_eq!(read, ("Walk".into(), "Locomotion".into(), 0.5, 2, 2.0, false, 1.0));
}

#[test]
fn functions_and_coroutines_outlive_one_lending() {
    let mut host = Host::new();
    let script = "local play = throng.play
        later = coroutine.wrap(function() coroutine.yield(); play(p, 'Walk') end)
        later()";
    host.run(script, 0.1);
    host.run("later()", 0.5);
    assert_eq!(host.heard("'Step'", "e.payload.foot"), ["left"]);
}

#[test]
fn lending_another_crowd_inside_a_lending_gives_the_first_back() {
    let (mut host, mut other) = (Host::new(), Host::new());
    other.eval::<()>("throng.despawn(p)");
    let count = || host.lua.load("#throng.players()").eval::<usize>();
    let counts = throng::lua::lend(&host.lua, &mut host.crowd, &host.events, || {
        Ok((throng::lua::lend(&host.lua, &mut other.crowd, &other.events, count)?, count()?))
    });
    assert_eq!(counts.unwrap(), (0, 1));
}
