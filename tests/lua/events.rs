//! The records that a script receives.

use crate::Host;

#[test]
fn records_arrive_in_order_with_their_names_and_times() {
    let mut host = Host::new();
    host.run("throng.play(p, 'Walk')", 0.0);
    host.run("", 1.0);
    assert_eq!(
        host.heard("", "e.kind, e.name, e.clip, e.track, e.layer, e.time, e.moment, e.player == p, e.tag, #e.payloads"),
        [
            "event Step Walk Feet Base 0.25 0.25 true 7 1",
            "event Step Walk Feet Base 0.75 0.75 true 7 1",
            "looped nil Walk nil Base 1.0 1.0 true 7 0"
        ]
    );
}

#[test]
fn payloads_are_tables() {
    let mut host = Host::new();
    host.run("throng.play(p, 'Strike', { layer = 'Arms' })", 0.3);
    let fields =
        "e.layer, e.payload.type, e.payload.cue, e.payload.volume, e.payload.at[2], e.payload.far, e.payloads[2].deep";
    assert_eq!(host.heard("'Hit'", fields), ["Arms Sound swish 0.8 2 false 0"]);
    assert_eq!(host.heard("{ type = 'Cut' }", "e.payload.type"), ["Cut"]);
    host.eval::<()>("throng.events('Hit')[1].payload.cue = 'scribbled'");
    assert_eq!(host.heard("'Hit'", "e.payload.cue"), ["swish"]);
}

#[test]
fn a_mirrored_backward_play_says_so_and_swaps_its_feet() {
    let mut host = Host::new();
    host.run("throng.play(p, 'Walk', { mirror = true, speed = -1 })", 0.5);
    assert_eq!(host.heard("'Step'", "e.time, e.payload.foot, e.mirrored, e.backward"), ["0.75 left true true"]);
}

#[test]
fn ranges_end_with_a_reason_and_machines_name_their_states() {
    let mut host = Host::new();
    host.run("throng.play(p, 'Brain'); throng.trigger(p, 'Provoke')", 0.3);
    assert_eq!(host.heard("{ kind = 'entered' }", "e.machine, e.name"), ["Brain Calm", "Brain Angry"]);
    host.run("throng.despawn(p)", 0.1);
    assert_eq!(host.heard("'Hit', p", "e.kind, e.reason"), ["end despawn"]);
}

#[test]
fn filters_choose_by_name_track_type_fields_kind_and_player() {
    let mut host = Host::new();
    host.run(
        "throng.play(p, 'Walk'); q = throng.spawn(p, 'Strike'); left = throng.filter { fields = { foot = 'left' } }",
        0.8,
    );
    for (arguments, expected) in [
        ("'Step'", &[0.25, 0.75][..]),
        ("left", &[0.25]),
        ("left, q", &[]),
        ("nil, q", &[0.2, 0.4, 0.5]),
        ("{ track = 'Fight', kind = 'end' }", &[0.4]),
        ("{ kind = 'finished' }", &[0.5]),
        ("{ type = 'Footstep', fields = { foot = '' } }", &[0.25, 0.75]),
        ("{ type = 'Sound', fields = { volume = 0.8, at = { 1.0, 2 }, far = false } }", &[0.2, 0.4]),
        ("{ type = 'Cut', fields = { deep = 1 } }", &[]),
        ("{ name = 'Roar', optional = true }", &[]),
    ] {
        assert_eq!(
            host.heard(arguments, "e.time"),
            expected.iter().map(f64::to_string).collect::<Vec<_>>(),
            "{arguments}"
        );
    }
}

#[test]
fn a_filter_s_name_is_checked_against_the_models_that_the_crowd_has_at_the_call() {
    use throng::author::{ClipSource, EventSource, JointSource, ModelSource};
    let bell = |name: &str, event: &str| {
        let clip = ClipSource::still("Swing", 1.0).event(EventSource::at(event, 0.5));
        ModelSource::new(name).joint(JointSource::new("root")).clip(clip).build().unwrap()
    };
    let knows_ring = |host: &mut Host| host.attempt::<()>("throng.events('Ring', p)").is_ok();
    let mut host = Host::new();
    assert!(!knows_ring(&mut host));
    host.crowd.add_model(&bell("first", "Ring")).unwrap();
    assert!(knows_ring(&mut host));
    // The reloaded model has the same handle, which doesn't cover events.
    host.crowd.replace_model(&bell("first", "Toll")).unwrap();
    assert!(!knows_ring(&mut host));
    host.crowd.add_model(&bell("second", "Ring")).unwrap();
    assert!(knows_ring(&mut host));
    host.crowd.remove_model(&bell("second", "Ring")).unwrap();
    assert!(!knows_ring(&mut host));
}
