//! A humanoid that is made in code, so that there is something to play with no files at all.
//!
//! It is 1.79 m tall, faces +Z and has 53 joints, named like `Hips`, `LeftFoot` and `RightIndex2`, with one skin and one
//! mesh. Every clip has a mirrored twin.
//!
//! | Clip | Seconds | Mode | Events | Root motion |
//! |---|---|---|---|---|
//! | `Idle` | 2 | loop | | |
//! | `Walk` | 1 | loop | `Footstep`: left at 0, right halfway | [`WALK_SPEED`] |
//! | `Run` | 0.733 | loop | `Footstep`: right at 0, left halfway | [`RUN_SPEED`] |
//! | `Attack` | 1 | once | `Hit`, a range from 0.367 to 0.533 | |
//! | `Die` | 1.6 | once | | |
//!
//! Footsteps are on the track `Feet` and carry a [`Footstep`]; `Hit` is on `Gameplay`. The blend
//! `Locomotion` goes from `Idle` through `Walk` to `Run` by the parameter `speed`, with each clip at its own speed
//! in metres a second. The layer `UpperBody` overrides the spine and all above it.
//!
//! That blend is an ordinary one, and doesn't travel at its parameter between those speeds. [`walker`] has one that does.

mod acts;
mod body;
mod curve;
mod gait;
mod puppet;
mod rig;

use super::{
    Binding, BlendSource, Channel, ClipSource, EventSource, JointSource, LayerSource, MaskSource, MeshSource, Mirror,
    ModelSource, RootMotionSource, SkinSource,
};
use crate::{Footstep, Mode, Model};
use body::Body;
use gait::{Gait, RUN, WALK};
use glam::{DQuat, DVec3};
use puppet::Puppet;
use rig::{JOINTS, ROOT, RestJoint, SPINE, Side};
use std::sync::OnceLock;

const FPS: f64 = 30.0;

/// How fast `Walk` travels: 1.4 metres a second.
pub const WALK_SPEED: f32 = speed(&WALK);
/// How fast `Run` travels: 3.6 metres a second.
pub const RUN_SPEED: f32 = speed(&RUN);

const fn speed(gait: &Gait) -> f32 {
    (gait.stride * FPS / gait.frames as f64) as f32
}

/// The character, built. The first call bakes it, and later ones share that.
///
/// ```
/// use throng::{Crowd, EventQueue, Footstep, author::builtin};
///
/// let model = builtin::model();
/// let (mut crowd, mut events) = (Crowd::from(&model), EventQueue::new());
/// crowd.spawn(model.clip("Walk")?)?;
/// crowd.step(0.75, &mut events)?;
/// assert!(events.of::<Footstep>().map(|(_, footstep)| *footstep).eq([Footstep::LEFT, Footstep::RIGHT]));
/// # Ok::<(), throng::Error>(())
/// ```
pub fn model() -> Model {
    static MODEL: OnceLock<Model> = OnceLock::new();
    built_once(&MODEL, source)
}

/// The character under the name `walker`, with the locomotion blend `Move` added. That travels at the parameter `speed`,
/// whatever it is. See [`Follower`](crate::Follower).
pub fn walker() -> Model {
    static WALKER: OnceLock<Model> = OnceLock::new();
    built_once(&WALKER, walker_source)
}

/// [`walker`] as source data.
pub fn walker_source() -> ModelSource {
    let source = ModelSource { name: "walker".into(), ..source() };
    source.blend(BlendSource::locomotion("Move", "speed", ["Idle", "Walk", "Run"]))
}

fn built_once(built: &OnceLock<Model>, source: fn() -> ModelSource) -> Model {
    if let Some(model) = built.get() {
        return model.clone();
    }
    // Baking waits for rayon's threads, which may be calling this themselves, so it must hold no lock. Callers that
    // race each bake a copy, and all get the first that was finished.
    let baked = source().build().expect("the built-in character is valid");
    built.get_or_init(|| baked).clone()
}

/// The character as source data, to add to or change before building. It is the same on every platform, bit for bit.
pub fn source() -> ModelSource {
    let rig = rig::joints();
    let hit = EventSource::at_frame("Hit", acts::HIT[0]).until_frame(acts::HIT[1]).track("Gameplay");
    let paces = [("Idle", 0.0), ("Walk", WALK_SPEED), ("Run", RUN_SPEED)];
    let joint = |(joint, offset): (&RestJoint, DVec3)| {
        let source = JointSource::new(&joint.name).at(offset.as_vec3());
        JointSource { parent: joint.parent.map(|parent| rig[parent].name.as_str().into()), ..source }
    };
    let joints = rig.iter().zip(Puppet::at_rest(&rig).offsets).map(joint).collect();
    ModelSource { joints, ..ModelSource::new("humanoid") }
        .skin(SkinSource::new("Body", 0..JOINTS))
        .mesh(mesh())
        .clip(clip(&rig, "Idle", acts::IDLE_FRAMES, acts::idle))
        .clip(gait_clip(&rig, "Walk", &WALK))
        .clip(gait_clip(&rig, "Run", &RUN))
        .clip(clip(&rig, "Attack", acts::ATTACK_FRAMES, acts::attack).mode(Mode::Once).event(hit))
        .clip(clip(&rig, "Die", acts::DIE_FRAMES, acts::die).mode(Mode::Once))
        .mirror(Mirror::every_clip())
        .mask(MaskSource::new("UpperBody").include(rig[SPINE].name.as_str()))
        .layer(LayerSource::new("UpperBody").mask("UpperBody"))
        .param("speed")
        .blend(BlendSource::line("Locomotion", "speed", paces))
}

fn mesh() -> MeshSource {
    let Body { positions, joints, triangles } = Body::new();
    let positions = positions.into_iter().map(|position| position.as_vec3()).collect();
    let influences = joints.into_iter().flat_map(|[first, second]| {
        let share = if first == second { 0.0 } else { 0.5 };
        [(first as u16, 1.0 - share), (second as u16, share)]
    });
    MeshSource::new("Body", Binding::Skin(0), positions, triangles).influences(influences.collect())
}

fn gait_clip(rig: &[RestJoint], name: &str, gait: &Gait) -> ClipSource {
    let mut clip = clip(rig, name, gait.frames, |puppet, frame| gait.pose(puppet, frame / f64::from(gait.frames)));
    for (side, foot) in [(Side::Left, Footstep::LEFT), (Side::Right, Footstep::RIGHT)] {
        let footstep = EventSource::at_frame("Footstep", if side == gait.first { 0 } else { gait.frames / 2 });
        clip = clip.event(footstep.track("Feet").payload(foot));
    }
    clip.root_motion(RootMotionSource::ground().joint(rig[ROOT].name.as_str()))
}

/// Keys `pose` on every frame from 0 to `frames`.
fn clip(rig: &[RestJoint], name: &str, frames: u32, pose: impl Fn(&mut Puppet, f64)) -> ClipSource {
    let posed = |frame| {
        let mut puppet = Puppet::at_rest(rig);
        pose(&mut puppet, f64::from(frame));
        (f64::from(frame) / FPS, puppet)
    };
    let rest = Puppet::at_rest(rig);
    let puppets = (0..=frames).map(posed).collect::<Vec<_>>();
    let mut channels = Vec::new();
    for (joint, RestJoint { name, .. }) in rig.iter().enumerate() {
        if puppets.iter().any(|(_, puppet)| puppet.offsets[joint] != rest.offsets[joint]) {
            let keys = puppets.iter().map(|(time, puppet)| (*time, puppet.offsets[joint].as_vec3()));
            channels.push(Channel::translation(name.as_str(), keys));
        }
        if puppets.iter().any(|(_, puppet)| puppet.rotations[joint] != DQuat::IDENTITY) {
            let keys = puppets.iter().map(|(time, puppet)| (*time, puppet.rotations[joint].as_quat()));
            channels.push(Channel::rotation(name.as_str(), keys));
        }
    }
    ClipSource::keyed(name, channels).fps(FPS)
}
