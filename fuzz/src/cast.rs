//! A small model that uses every table, in several editions to reload and restore between.

use crate::person::person;
use std::sync::LazyLock;
use throng::{
    Easing, Footstep, Mode, Model, Pattern, RawPayload,
    author::*,
    glam::{Quat, Vec3},
};

pub const EDITIONS: usize = 4;
pub const HUMANOID: usize = EDITIONS + 1;

/// The editions of "biped", a model like it called "other", and a humanoid.
pub static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let bipeds = (0..EDITIONS).map(|edition| source("biped", edition));
    bipeds.chain([source("other", 2), humanoid()]).map(|source| source.build().unwrap()).collect()
});

/// It has roles, found footsteps and half strides. Its blends and parameters are named like the biped's.
fn humanoid() -> ModelSource {
    let ways = [("Idle", [0.0, 0.0]), ("Walk", [0.0, 1.4]), ("Walk", [1.0, -0.5]), ("Run", [-3.0, 1.0])];
    let ways = ways.map(|(clip, at)| (clip.into(), Some(at)));
    let paces = [("Idle", None), ("Walk", None), ("Run", None), ("Walk", Some(-1.0))];
    person("person", 10)
        .feet(Feet::humanoid())
        .mirror(Mirror::every_clip())
        .param("y")
        .param("x")
        .blend(BlendSource::line("Line", "x", [("Idle", 0.0), ("Walk", 1.0)]))
        .blend(BlendSource::new(
            "Stride",
            BlendShape::LocomotionLine("x".into(), paces.map(|(clip, at)| (clip.into(), at)).into()),
        ))
        .blend(BlendSource::new("Roam", BlendShape::LocomotionPlane(["x".into(), "y".into()], ways.into())))
        .root_motion(RootMotionSource::ground())
}

/// A machine that makes random choices, follows a speed parameter, and changes between locomotion blends in step.
fn restless(edition: usize) -> MachineSource {
    let fidgets: &[&str] = if edition == 2 { &["Walk", "Pose"] } else { &["Idle", "Strike", "Walk"] };
    MachineSource::new("Restless")
        .initial("Idle")
        .state(State::one_of("Idle", fidgets.iter().copied()).random_phase(true).speed_param("y"))
        .state(State::blend("Move", "Stride").random_phase(true).ignores_player_speed(true))
        .state(State::blend("Strike", "Roam").speed_param("x").entry(true))
        .transition(Transition::new("Idle", "Move").when(Condition::above("x", 0.6)).fade(0.2).synced(true))
        .transition(Transition::new("Idle", "Idle").when(Condition::Played(0.4)).fade(0.1))
        .transition(Transition::new("Move", "Strike").when(Condition::above("y", 0.4)).fade(0.3).synced(true))
        .transition(Transition::new("Strike", "Move").when(Condition::below("y", 0.2)).fade(0.3).synced(true))
        .transition(Transition::from_any("Idle").when(Condition::trigger("Spare")))
}

fn gait(name: &str, seconds: f64, feet: &[(f64, Footstep)]) -> ClipSource {
    let swing = [(0.0, -0.3), (seconds / 2.0, 0.3), (seconds, -0.3)].map(|(at, by)| (at, Quat::from_rotation_x(by)));
    let bent = Quat::from_rotation_x(0.3);
    let channels = [
        Channel::translation("hips", [(0.0, Vec3::Y), (seconds, Vec3::new(0.0, 1.0, 1.5))]),
        Channel::rotation("hips", [(0.0, Quat::IDENTITY), (seconds, Quat::from_rotation_y(0.2))]),
        Channel::rotation("leg.L", swing),
        // A gait of two steps holds its toe bent, which gives it a held pose. One of four moves it.
        Channel::rotation(
            "toe.L",
            [(0.0, bent), (seconds / 2.0, if feet.len() > 2 { bent * bent } else { bent }), (seconds, bent)],
        ),
        Channel::weight("smile", [(0.0, 0.0), (seconds / 2.0, 1.0), (seconds, 0.0)]),
    ];
    let step = |&(phase, foot): &(f64, Footstep)| EventSource::at("Step", phase * seconds).track("Feet").payload(foot);
    let clip = feet.iter().map(step).fold(ClipSource::keyed(name, channels), ClipSource::event);
    let dust = EventSource::at("Dust", 0.0).until(if feet.len() > 2 { seconds } else { seconds / 2.0 });
    clip.event(dust.survives_fade(true)).root_motion(RootMotionSource::ground().yaw(true)).mirror(true)
}

/// Edition 1 is edition 0 in another order. Edition 2 has other lengths, and its states play other things. Edition 3
/// lacks a clip, a blend, a layer and a state, its pose is a clip, and it moves by a locomotion blend of other clips.
fn source(name: &str, edition: usize) -> ModelSource {
    let (left, right, stretch) = (Footstep::LEFT, Footstep::RIGHT, if edition == 2 { 1.5 } else { 1.0 });
    let cut = RawPayload::new("Cut").with("at", [1.5, 2.0]).with("deep", true).with("by", -1);
    let strike =
        ClipSource::still("Strike", 0.5 * stretch).mode(Mode::Once).event(EventSource::at("Done", 0.5 * stretch));
    let states = match edition {
        2 => [State::clip("Move", "Run").speed(-1.0), State::blend("Strike", "Mix").mode(Mode::Once)],
        _ => [
            State::blend("Move", if edition == 3 { "Stride" } else { "Line" }).mirrored(true).speed(1.5),
            State::clip("Strike", "Strike").mode(Mode::Laps(2)),
        ],
    };
    let hold = if edition == 3 { "Wait" } else { "Hold" };
    let left_step = Condition::event(Pattern::of::<Footstep>().field("foot", "left"));
    let body = states
        .into_iter()
        .fold(MachineSource::new("Body").initial("Idle").state(State::clip("Idle", "Idle")), MachineSource::state)
        .state(State::clip(hold, "Pose"))
        .transition(Transition::new("Idle", "Move").when(Condition::above("x", 0.6)).fade(0.2).synced(true))
        .transition(Transition::new("Move", "Strike").when(left_step).when(Condition::above("y", 0.2)).fade(0.05))
        .transition(Transition::new("Strike", "Idle").when(Condition::Left(0.1)).when(Condition::above("y", 0.7)))
        .transition(Transition::new("Strike", hold).when(Condition::Finished).when(Condition::trigger("Rest")))
        .transition(Transition::new(hold, "Idle").when(Condition::Played(0.1)).fade(0.3).easing(Easing::Smooth))
        .transition(Transition::from_any("Idle").when(Condition::trigger("Rest")).when(Condition::Laps(1)));
    let strides: &[&str] = if edition == 3 { &["Walk", "Idle"] } else { &["Idle", "Walk", "Run"] };
    let ways = [("Pose", [0.0, 0.0]), ("Walk", [0.0, 0.5]), ("Run", [0.8, 0.2]), ("Walk", [-0.5, -0.1])];
    let ways = ways.map(|(clip, at)| (clip.into(), Some(at)));
    let mut source = ModelSource::new(name)
        .class(ClassSource::new("Biped", ["Idle"]))
        .joint(JointSource::new("hips").at(Vec3::Y))
        .joint(JointSource::new("leg.L").parent("hips").at([0.2, -0.5, 0.0]))
        .joint(JointSource::new("leg.R").parent("hips").at([-0.2, -0.5, 0.0]))
        .joint(JointSource::new("toe.L").parent("leg.L").at([0.0, -0.5, 0.1]))
        .joint(JointSource::new("toe.R").parent("leg.R").at([0.0, -0.5, 0.1]))
        .skin(SkinSource::new("body", [2, 0, 4, 3, 1]))
        .attachment(AttachmentSource::new("sword", 1))
        .morph(MorphSource::new("smile", 0))
        .clip(ClipSource::still("Idle", 1.0).mirror(true))
        .clip(gait("Walk", stretch, &[(0.0, left), (0.6, right)]))
        .clip(gait("Run", 0.6, &[(0.1, right), (0.3, left), (0.6, right), (0.8, left)]))
        .clip(strike.event(EventSource::at("Hit", 0.1).until(0.3).track("Fight").payload(cut)))
        .clip(ClipSource::still("Pose", if edition == 3 { 0.4 } else { 0.0 }).event(EventSource::at("Set", 0.0)))
        .mask(MaskSource::new("Leg").include("leg.L"))
        .layer(LayerSource::new("Upper").mask("Leg"))
        .param(ParamSource::new("x", 0.5))
        .param("y")
        .trigger("Rest")
        .trigger(TriggerSource::new("Spare").lapses(true))
        .blend(BlendSource::line("Line", "x", [("Walk", 0.0), ("Run", 1.0)]))
        .blend(BlendSource::weights("Mix", [("Strike", BlendWeight::Fixed(0.5)), ("Run", "x".into())]))
        .blend(BlendSource::locomotion("Stride", "x", strides.iter().copied()))
        .blend(BlendSource::new("Roam", BlendShape::LocomotionPlane(["x".into(), "y".into()], ways.into())))
        .machine(body)
        .machine(restless(edition));
    source.reduced = Reduced::dropping(["toe.L", "toe.R"]);
    if edition != 3 {
        let points = [("Idle", [0.0, 0.0]), ("Walk", [1.0, 0.0]), ("Run", [0.0, 1.0]), ("Pose", [1.0, 1.0])];
        let leaning = MachineSource::new("Leaning")
            .layer("Over")
            .state(State::clip("Lean", "Lean"))
            .state(State::empty("Off"))
            .transition(Transition::new("Lean", "Off").when(Condition::Laps(2)).fade(0.1))
            .transition(Transition::new("Off", "Lean").when(Condition::trigger("Spare")));
        source = source
            .clip(
                ClipSource::still("Lean", 0.5)
                    .additive(Reference::Rest)
                    .event(EventSource::at("Creak", 0.2).until(0.5)),
            )
            .layer(LayerSource::additive("Over").mask("Leg"))
            .blend(BlendSource::plane("Plane", ["x", "y"], points))
            .machine(leaning);
    }
    if edition == 1 {
        source.clips.reverse();
        source.layers.reverse();
        source.params.reverse();
        source.triggers.reverse();
        source.blends.reverse();
        source.machines.reverse();
        source.machines.iter_mut().filter(|machine| machine.name == "Body").for_each(|body| body.states.reverse());
    }
    source
}
