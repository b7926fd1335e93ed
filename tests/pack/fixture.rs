//! A small model that uses every table in a pack, and a routine that runs all of a library.

use throng::{
    Batch, Crowd, EventQueue, Footstep, Library, Mat3x4, Mode, Model, Pattern, Play, PoseKind, RawPayload,
    author::*,
    glam::{Quat, Vec3},
};
use xxhash_rust::xxh3::xxh3_64;

pub const HEADER: usize = 32;

fn gait(name: &str, seconds: f64, stride: f32) -> ClipSource {
    let swing =
        [(0.0, -0.3), (seconds / 2.0, 0.3), (seconds, -0.3)].map(|(at, turn)| (at, Quat::from_rotation_x(turn)));
    let channels = [
        Channel::translation("hips", [(0.0, Vec3::Y), (seconds, Vec3::new(0.0, 1.0, stride))]),
        Channel::rotation("leg.L", swing),
        Channel::weight("smile", [(0.0, 0.0), (seconds, 1.0)]),
    ];
    ClipSource::keyed(name, channels)
        .event(EventSource::at("Step", 0.1).payload(Footstep::LEFT))
        .event(EventSource::at("Step", seconds * 0.6).payload(Footstep::RIGHT))
        .root_motion(RootMotionSource::ground())
        .mirror(true)
}

pub fn model(name: &str) -> Model {
    let hit =
        EventSource::at("Hit", 0.1).until(0.3).track("Fight").payload(RawPayload::new("Cut").with("at", [1.5, 2.0]));
    let body = MachineSource::new("Body")
        .state(State::one_of("Idle", ["Idle", "Walk"]).random_phase(true).speed_param("x"))
        .state(State::blend("Move", "Line").mirrored(true).speed(1.5))
        .state(State::clip("Strike", "Strike").mode(Mode::Laps(2)).ignores_player_speed(true))
        .transition(Transition::new("Idle", "Move").when(Condition::above("x", 0.1)).fade(0.2).synced(true))
        .transition(
            Transition::new("Move", "Strike").when(Condition::event(Pattern::of::<Footstep>().field("foot", "left"))),
        )
        .transition(Transition::new("Strike", "Idle").when(Condition::Left(0.1)).when(Condition::Played(0.2)).fade(0.1))
        .transition(Transition::from_any("Idle").when(Condition::trigger("Rest")).when(Condition::Laps(1)));
    ModelSource::new(name)
        .class(ClassSource::new("Biped", ["Idle", "Die"]))
        .joint(JointSource::new("hips").at(Vec3::Y))
        .joint(JointSource::new("leg.L").parent("hips").at([0.2, -0.5, 0.0]))
        .joint(JointSource::new("leg.R").parent("hips").at([-0.2, -0.5, 0.0]))
        .skin(SkinSource::new("body", [2, 0]))
        .attachment(AttachmentSource::new("sword", 1))
        .morph(MorphSource::new("smile", 0))
        .clip(ClipSource::still("Idle", 1.0))
        .clip(gait("Walk", 1.0, 1.0))
        .clip(gait("Run", 0.6, 2.0))
        .clip(ClipSource::still("Strike", 0.5).mode(Mode::Once).event(hit))
        .clip(ClipSource::still("Lean", 0.5).additive(Reference::Rest))
        .mask(MaskSource::new("Leg").include("leg.L"))
        .layer(LayerSource::additive("Over").mask("Leg"))
        .param(ParamSource::new("x", 0.5))
        .param("y")
        .trigger("Rest")
        .blend(BlendSource::line("Line", "x", [("Walk", 0.0), ("Run", 2.0)]))
        .blend(BlendSource::plane(
            "Plane",
            ["x", "y"],
            [("Idle", [0.0, 0.0]), ("Walk", [1.0, 0.0]), ("Run", [0.0, 1.0])],
        ))
        .blend(BlendSource::weights("Mix", [("Walk", BlendWeight::Fixed(0.5)), ("Run", "x".into())]))
        .machine(body)
        .machine(MachineSource::new("Leaning").layer("Over").state(State::clip("Lean", "Lean")))
        .build()
        .unwrap()
}

pub fn pack() -> Vec<u8> {
    Library::from(model("biped")).to_bytes()
}

/// Makes the header right for whatever the pack now holds, as docs/packs.md lays it out.
pub fn reseal(pack: &mut [u8]) {
    let (header, body) = pack.split_at_mut(HEADER);
    header[12..20].copy_from_slice(&(body.len() as u64).to_le_bytes());
    header[20..28].copy_from_slice(&xxh3_64(body).to_le_bytes());
    let checksum = xxh3_64(&header[8..28]) as u32;
    header[28..].copy_from_slice(&checksum.to_le_bytes());
}

/// All that a run gave, as bytes.
#[derive(Debug, Default, PartialEq)]
pub struct Run {
    pub players: usize,
    pub events: Vec<u8>,
    pub poses: Vec<u8>,
}

/// Plays everything in a library, in every way that the crowd accepts, and poses it after each step.
pub fn run(library: &Library) -> Run {
    let mut crowd = Crowd::new(library);
    let mut players = Vec::new();
    for model in library.models() {
        let clips = model.clips().map(|clip| Play::new(clip.handle()));
        let blends = model.blends().map(|blend| Play::new(blend.handle()));
        let machines = model.machines().map(|machine| Play::new(machine.handle()));
        let plays: Vec<Play> = clips.chain(blends).chain(machines).collect();
        for (index, &play) in plays.iter().enumerate() {
            for variant in [play, play.speed(-1.5).mirrored(true), play.mode(Mode::PingPong)] {
                let Ok(player) = crowd.spawn(variant) else { continue };
                players.push(player);
                // Refusals are fine: few clips suit every layer.
                if index % 2 == 0 {
                    let _ = crowd.play(player, plays[(index + 1) % plays.len()].fade(0.3).synced(true));
                }
                for layer in model.layers().skip(1).filter_map(|(name, _)| model.layer(name).ok()) {
                    plays.iter().for_each(|&play| drop(crowd.play((player, layer), play)));
                }
            }
        }
    }
    let (mut run, mut queue) = (Run { players: players.len(), ..Run::default() }, EventQueue::new());
    for seconds in [0.0, 0.25, 0.4, 2.7] {
        let mut motion = Vec::new();
        crowd.step_with_motion(seconds, &mut queue, &mut motion).unwrap();
        run.poses.extend_from_slice(bytemuck::cast_slice(&motion));
        run.events.extend(queue.records().flat_map(bytemuck::bytes_of));
        let mut matrices = vec![Mat3x4::IDENTITY; crowd.pose_len(&players, PoseKind::Skin).unwrap()];
        crowd.skin(Batch::of(&players).ahead(0.01), &mut matrices).unwrap();
        run.poses.extend_from_slice(bytemuck::cast_slice(&matrices));
        let mut weights = vec![0.0; crowd.pose_len(&players, PoseKind::Morphs).unwrap()];
        crowd.morph_weights(&players, &mut weights).unwrap();
        run.poses.extend_from_slice(bytemuck::cast_slice(&weights));
    }
    run
}
