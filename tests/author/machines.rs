//! Resolving state machines against a model.

use crate::support::*;

/// Each clip holds the root at its own x: 1 for the first, 2 for the second, and so on.
fn model_with(clips: &[&str]) -> ModelSource {
    let held = |(at, name): (usize, &&str)| {
        let place = Vec3::X * (at + 1) as f32;
        ClipSource::keyed(*name, [Channel::translation(0, [(0.0, place), (1.0, place)])])
    };
    clips.iter().enumerate().map(held).fold(one_joint(), ModelSource::clip).param("speed").trigger("attack")
}

fn fighter() -> MachineSource {
    let attack = || Condition::trigger("attack");
    MachineSource::new("Fighter")
        .state(State::blend("kick", "Kicks").mode(Mode::Once))
        .state(State::clip("recover", "Recover").mode(Mode::Once))
        .state(State::clip("idle", "Idle"))
        .state(State::clip("punch", "Punch").mode(Mode::Once))
        .initial("idle")
        .transition(Transition::new("idle", "kick").when(attack()).when(Condition::has_clip("Kick")))
        .transition(Transition::new("idle", "punch").when(attack()))
        .transition(Transition::new("kick", "recover").when(Condition::Finished))
        .transition(Transition::new("recover", "idle").when(Condition::Finished).fade(0.2))
        .transition(Transition::new("punch", "idle").when(Condition::Finished).fade(0.2))
}

fn kicks() -> BlendSource {
    BlendSource::weights("Kicks", [("Kick", 1.0)])
}

fn states(model: &Model) -> Vec<&str> {
    model.machines().next().unwrap().states().collect()
}

#[test]
fn one_machine_serves_models_with_and_without_an_optional_clip() {
    let [full, plain] = [&["Idle", "Punch", "Kick", "Recover"][..], &["Idle", "Punch"]]
        .map(|clips| build_warning(&model_with(clips).blend(kicks()).machine(fighter()), &[]));
    assert_eq!(states(&full), ["kick", "recover", "idle", "punch"]);
    assert_eq!((states(&plain), plain.blends().len()), (vec!["idle", "punch"], 0));

    for (model, attack) in [(full, 3.0), (plain, 2.0)] {
        let (mut crowd, player) = spawn(&model, Play::new(model.machine("Fighter").unwrap()));
        assert_near(Posed::of(&model, &crowd, player).place("root"), Vec3::X, 1e-4);
        crowd.trigger(player, model.trigger("attack").unwrap()).unwrap();
        crowd.step(0.1, &mut EventQueue::new()).unwrap();
        assert_near(Posed::of(&model, &crowd, player).place("root"), Vec3::X * attack, 1e-4);
    }
}

#[test]
fn a_missing_clip_that_can_be_reached_unguarded_is_an_error() {
    let source = model_with(&["Idle", "Punch"]).blend(kicks());
    let machine = fighter().transition(Transition::from_any("kick").when(Condition::above("speed", 9.0)));
    assert_errors(
        &source.machine(machine),
        &[r#"needs clip "Kick", which the model lacks; guard"#, r#"no clip "Recover""#],
    );
    let guard_holds = model_with(&["Idle", "Punch", "Kick"]).blend(kicks()).machine(fighter());
    assert_errors(&guard_holds, &[r#"machine "Fighter", state "recover": the model has no clip "Recover""#]);
}

#[test]
fn a_placeholder_plays_anywhere_but_does_not_count_as_having_the_clip() {
    let machine = MachineSource::new("Hits").layer("Over").state(State::empty("none"));
    let machine = machine.state(State::clip("flinch", "Flinch").mirrored(true)).state(State::clip("reel", "Reel"));
    let machine = machine.transition(Transition::new("none", "flinch").when(Condition::trigger("attack")));
    let machine = machine.transition(Transition::new("flinch", "reel").when(Condition::has_clip("Flinch")));
    let source = model_with(&[]).class(ClassSource::new("Soldier", ["Flinch"])).layer(LayerSource::additive("Over"));
    assert_eq!(states(&build_warning(&source.machine(machine), &["placeholder"])), ["none", "flinch"]);
}

#[test]
fn what_a_machine_names_must_exist_and_fit() {
    let source = model_with(&["Idle"]).layer(LayerSource::additive("Over"));
    let source = source.clip(ClipSource::still("Add", 1.0).additive(Reference::Rest));
    let with = |state: State| MachineSource::new("M").state(state);
    let idle = || with(State::clip("idle", "Idle"));
    let when = |condition| idle().transition(Transition::new("idle", "idle").when(condition));
    for (machine, expected) in [
        (MachineSource::new("M"), "has no states"),
        (with(State::clip("idle", "Idel")), r#"no clip "Idel"; did you mean "Idle"?"#),
        (with(State::blend("idle", "Move")), r#"no blend "Move""#),
        (with(State::clip("idle", "Idle").mirrored(true)), r#"clip "Idle" has no mirrored twin"#),
        (with(State::clip("idle", "Idle").speed(f32::NAN)), "speed is NaN"),
        (with(State::clip("idle", "Add")), r#"clip "Add" is additive, but layer "Base" is not"#),
        (idle().layer("Over"), r#"layer "Over" is additive, but clip "Idle" is not"#),
        (idle().layer("Ovre"), r#"no layer "Ovre"; did you mean "Over"?"#),
        (idle().initial("idel"), r#"the machine has no state "idel"; did you mean "idle"?"#),
        (idle().state(State::empty("idle")), r#"two states are named "idle""#),
        (idle().transition(Transition::from_any("run")), r#"from any state to "run": the machine has no state"#),
        (idle().transition(Transition::new("idle", "idle").fade(-1.0)), "fade is -1"),
        (when(Condition::above("sped", 1.0)), r#"no parameter "sped"; did you mean "speed"?"#),
        (when(Condition::below("speed", f32::NAN)), "not a finite number"),
        (when(Condition::trigger("atack")), r#"no trigger "atack"; did you mean "attack"?"#),
        (when(Condition::Played(f64::INFINITY)), "time played is inf"),
        (when(Condition::event(Pattern::of::<Footstep>().field("feet", "left"))), "feet"),
    ] {
        assert_errors(&source.clone().machine(machine), &[expected]);
    }
}

#[test]
fn a_machine_has_at_most_64_distinct_patterns() {
    let with = |distinct: usize| {
        let named = |at: usize| Condition::event(Pattern::any().named((at % distinct).to_string()));
        let transitions = (0..65).map(|at| Transition::new("idle", "idle").when(named(at)));
        let machine = MachineSource::new("M").state(State::clip("idle", "Idle"));
        model_with(&["Idle"]).machine(transitions.fold(machine, MachineSource::transition))
    };
    build_warning(&with(64), &[]);
    assert_errors(&with(65), &["already has 64 event patterns"]);
}

#[test]
fn a_state_with_no_way_in_and_waiting_for_a_loop_to_finish_are_traps() {
    let machine = MachineSource::new("M").state(State::clip("idle", "Idle")).state(State::empty("gone"));
    build_warning(&model_with(&["Idle"]).machine(machine.clone()), &[r#"state "gone": no transition leads to it"#]);
    let waiting = machine.transition(Transition::new("idle", "gone").when(Condition::Finished));
    build_warning(&model_with(&["Idle"]).machine(waiting), &["goes round for ever"]);
}

#[test]
fn a_misspelt_guard_is_a_trap() {
    let machine = MachineSource::new("M").state(State::clip("idle", "Idle")).state(State::clip("kick", "Kick"));
    let machine = machine.transition(Transition::from_any("kick").when(Condition::has_clip("Kcik")));
    build_warning(&model_with(&["Idle", "Kick"]).machine(machine), &[r#"no clip "Kcik"; did you mean "Kick"?"#]);
}
