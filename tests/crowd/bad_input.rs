//! Each bad input is a typed error that names its cause, and changes nothing.

use crate::support::{Stage, clip, range, source};
use std::time::Duration;
use throng::{
    ClipIndex, Crowd, Error, EventQueue, Listener, Mode, Model, Play, Player, Result, Ticks,
    author::{BlendSource, LayerSource, MachineSource, Reference, State, builtin},
};

struct Scene {
    stage: Stage,
    other: Model,
    player: Player,
}

/// A player in an open range, in a crowd that has a second model too.
fn scene() -> Scene {
    let clips = [clip("A", 1.0, &[]).event(range("r", 0.1, 0.9)), clip("Lean", 1.0, &[]).additive(Reference::Rest)];
    let machine = MachineSource::new("M").state(State::clip("A", "A"));
    let mut stage = Stage::new(source(clips).layer(LayerSource::new("Arms")).param("x").trigger("go").machine(machine));
    let mut other = source([clip("B", 1.0, &[])]).layer(LayerSource::new("Tail")).param("y").trigger("bark");
    other.name = "other".to_owned();
    let other = other.build().unwrap();
    stage.crowd.add_model(&other).unwrap();
    let player = stage.spawn(stage.clip("A"));
    stage.step(0.5);
    Scene { stage, other, player }
}

impl Scene {
    /// The error that `call` gives, after checking that it left no trace.
    #[track_caller]
    fn refused<T>(&self, call: impl FnOnce(&mut Crowd) -> Result<T>) -> Error {
        let (mut crowd, mut queue) = (self.stage.crowd.clone(), EventQueue::new());
        let Err(error) = call(&mut crowd) else { panic!("it was accepted") };
        assert_eq!(crowd.checksum(), self.stage.crowd.checksum(), "{error}");
        crowd.step(0.0, &mut queue).unwrap();
        assert!(queue.is_empty(), "{error}");
        error
    }

    /// The error of `play`, which spawning, playing and queueing must all give.
    #[track_caller]
    fn refused_play(&self, play: Play) -> Error {
        let error = self.refused(|crowd| crowd.play(self.player, play));
        let good = Play::new(self.stage.clip("A"));
        assert_eq!(self.refused(|crowd| crowd.queue(self.player, play)).to_string(), error.to_string());
        assert_eq!(self.refused(|crowd| crowd.spawn_many([good, play])).to_string(), error.to_string());
        error
    }
}

#[track_caller]
fn assert_out_of_range(error: Error, name: &str) {
    assert!(matches!(error, Error::OutOfRange { what, .. } if what == name), "{error}");
}

#[track_caller]
fn assert_invalid(error: Error, words: &str) {
    assert!(matches!(&error, Error::Invalid(why) if why.contains(words)), "{error}");
}

#[test]
fn a_bad_step_leaves_the_crowd_and_the_queue() {
    let scene = scene();
    let (mut queue, mut motion) = (scene.stage.queue.clone(), Vec::new());
    for seconds in [f64::NAN, f64::INFINITY, -1e-9, 86_400.1] {
        assert_out_of_range(scene.refused(|crowd| crowd.step_with_motion(seconds, &mut queue, &mut motion)), "step");
    }
    assert_out_of_range(scene.refused(|crowd| crowd.step(Duration::MAX, &mut queue)), "step");
    assert_out_of_range(scene.refused(|crowd| crowd.step(Ticks(u32::MAX), &mut queue)), "step");
    assert_eq!((queue.len(), motion.len()), (1, 0));
}

#[test]
fn a_play_with_a_number_out_of_range_is_refused() {
    let scene = scene();
    let play = Play::new(scene.stage.clip("A"));
    for bad in [f32::NAN, f32::INFINITY, -1_000.1, 1e6] {
        assert_out_of_range(scene.refused_play(play.speed(bad)), "speed");
        assert_out_of_range(scene.refused_play(play.starting_at(bad)), "start");
        assert_out_of_range(scene.refused_play(play.phase(bad)), "phase");
        assert_out_of_range(scene.refused_play(play.fade(bad)), "fade");
    }
    assert_out_of_range(scene.refused_play(play.starting_at(1.001)), "start");
    assert_out_of_range(scene.refused_play(play.mode(Mode::Laps(0))), "lap count");
    assert_out_of_range(scene.refused_play(play.mode(Mode::Laps(u32::MAX))), "lap count");
}

#[test]
fn a_command_with_a_number_out_of_range_is_refused() {
    let scene = scene();
    let (player, model) = (scene.player, &scene.stage.model);
    let (arms, x) = ((player, model.layer("Arms").unwrap()), model.param("x").unwrap());
    for bad in [f32::NAN, f32::NEG_INFINITY, 1_000.1] {
        assert_out_of_range(scene.refused(|crowd| crowd.set_speed(player, bad)), "speed");
        assert_out_of_range(scene.refused(|crowd| crowd.set_speeds(&[player; 2], &[2.0, bad])), "speed");
        assert_out_of_range(scene.refused(|crowd| crowd.seek(player, bad)), "clip time");
        assert_out_of_range(scene.refused(|crowd| crowd.advance_to(player, bad)), "clip time");
        assert_out_of_range(scene.refused(|crowd| crowd.set_layer_weight(arms, bad)), "layer weight");
    }
    assert_out_of_range(scene.refused(|crowd| crowd.set_params(&[player; 2], x, &[1.0, f32::NAN])), "parameter");
}

#[test]
fn slices_of_unequal_length_are_refused() {
    let scene = scene();
    let (players, x) = ([scene.player; 2], scene.stage.model.param("x").unwrap());
    assert!(matches!(scene.refused(|c| c.set_speeds(&players, &[2.0])), Error::Length { needed: 2, given: 1, .. }));
    assert!(matches!(
        scene.refused(|c| c.set_params(&players, x, &[2.0; 3])),
        Error::Length { needed: 2, given: 3, .. }
    ));
}

#[test]
fn every_call_refuses_a_stale_player() {
    let mut scene = scene();
    let despawned = scene.stage.spawn(scene.stage.clip("A"));
    scene.stage.crowd.despawn(despawned).unwrap();
    let replaced = scene.stage.spawn(scene.stage.clip("A"));
    scene.stage.crowd.despawn(replaced).unwrap();
    let vacant = Player::from_bits(replaced.to_bits() + (1 << 32));
    let (live, model) = (scene.player, &scene.stage.model);
    let (a, x, go) = (model.clip("A").unwrap(), model.param("x").unwrap(), model.trigger("go").unwrap());
    for stale in [despawned, vacant, Player::from_bits(0), Player::from_bits(u64::MAX)] {
        let errors = [
            scene.refused(|crowd| crowd.despawn(stale)),
            scene.refused(|crowd| crowd.play(stale, a)),
            scene.refused(|crowd| crowd.queue(stale, a)),
            scene.refused(|crowd| crowd.stop(stale)),
            scene.refused(|crowd| crowd.pause(stale)),
            scene.refused(|crowd| crowd.resume(stale)),
            scene.refused(|crowd| crowd.set_speed(stale, 1.0)),
            scene.refused(|crowd| crowd.set_speeds(&[live, stale], &[2.0; 2])),
            scene.refused(|crowd| crowd.seek(stale, 0.0)),
            scene.refused(|crowd| crowd.advance_to(stale, 0.0)),
            scene.refused(|crowd| crowd.set_layer_weight(stale, 1.0)),
            scene.refused(|crowd| crowd.set_params(&[live, stale], x, &[2.0; 2])),
            scene.refused(|crowd| crowd.param(stale, x)),
            scene.refused(|crowd| crowd.trigger(stale, go)),
            scene.refused(|crowd| crowd.set_listener(stale, Listener::NOTHING)),
            scene.refused(|crowd| crowd.set_tag(stale, 1)),
            scene.refused(|crowd| crowd.tag(stale)),
            scene.refused(|crowd| crowd.detail(stale)),
            scene.refused(|crowd| crowd.playback(stale).map(drop)),
            scene.refused(|crowd| crowd.open_ranges(stale).map(drop)),
        ];
        assert!(errors.iter().all(|error| *error == Error::StalePlayer(stale)), "{errors:?}");
    }
}

#[test]
fn another_models_handles_are_refused_by_name() {
    let scene = scene();
    let (player, other) = (scene.player, &scene.other);
    let error = scene.refused(|crowd| crowd.play(player, other.clip("B")?));
    assert!(
        matches!(error, Error::WrongModel { what: "clip", owner, model, .. } if owner == "other" && model == "test")
    );
    let errors = [
        scene.refused(|crowd| crowd.stop((player, other.layer("Tail")?))),
        scene.refused(|crowd| crowd.set_param(player, other.param("y")?, 1.0)),
        scene.refused(|crowd| crowd.trigger(player, other.trigger("bark")?)),
    ];
    let missing = ["layer \"Tail\"", "parameter \"y\"", "trigger \"bark\""];
    assert_eq!(errors.map(|error| error.to_string()), missing.map(|what| format!("model \"test\" has no {what}")));
}

#[test]
fn a_call_that_makes_no_sense_says_why() {
    let scene = scene();
    let (player, model) = (scene.player, &scene.stage.model);
    let (arms, machine) = ((player, model.layer("Arms").unwrap()), model.machine("M").unwrap());
    assert_invalid(scene.refused_play(Play::new(ClipIndex::new(9)).model(model)), "no clip at index 9");
    assert_invalid(scene.refused_play(Play::new(scene.stage.clip("A")).mirrored(true)), "no mirrored twin");
    assert_invalid(scene.refused_play(Play::new(scene.stage.clip("Lean"))), "is additive");
    assert_invalid(scene.refused_play(Play::once(machine)), "from its states");
    assert_invalid(scene.refused(|crowd| crowd.play(arms, machine)), "drives layer");
    assert_invalid(scene.refused(|crowd| crowd.spawn(ClipIndex::new(0))), "names no model");
    assert_invalid(scene.refused(|crowd| crowd.seek(arms, 0.0)), "plays nothing");
    assert_invalid(scene.refused(|crowd| crowd.set_layer_weight(player, 0.5)), "base layer");
}

#[test]
fn a_name_to_play_is_a_clips_before_a_blends_before_a_machines_and_a_slip_gets_the_nearest_of_all() {
    let machine = |name: &str| MachineSource::new(name).state(State::clip("Only", "Idle"));
    let source = builtin::source().blend(BlendSource::line("Walk", "speed", [("Walk", 1.0), ("Run", 2.0)]));
    let model = source.machine(machine("Locomotion")).machine(machine("Sentry")).build().unwrap();
    assert_eq!(model.playable("Walk").unwrap(), model.clip("Walk").unwrap().into());
    assert_eq!(model.playable("Locomotion").unwrap(), model.blend("Locomotion").unwrap().into());
    assert_eq!(model.playable("Sentry").unwrap(), model.machine("Sentry").unwrap().into());

    for (slip, meant) in [("Atack", "Attack"), ("Locomotoin", "Locomotion"), ("Sentyr", "Sentry")] {
        let error = model.playable(slip).unwrap_err();
        assert!(matches!(&error, Error::NotFound { nearest: Some(nearest), .. } if nearest == meant), "{error}");
    }
    assert!(matches!(model.playable("?"), Err(Error::NotFound { nearest: None, .. })));
}
