//! Models that have every kind of clip and blend, and crowds that play them at random.
//!
//! The viewer's tests include this file, and pose the same crowds with the shader.

use fastrand::Rng;
use std::f32::consts::TAU;
use throng::{
    Crowd, Detail, Easing, EventQueue, Footstep, Library, Mat3x4, Mode, Model, Play, Playable, Player, Ticks,
    Transform,
    author::*,
    glam::{Affine3A, Quat, Vec3},
};

const LEFT: Footstep = Footstep::LEFT;
const RIGHT: Footstep = Footstep::RIGHT;

/// A footstep, at a phase of its clip.
type Step = (f64, Footstep);

/// Each loop's name, its seconds, and its footsteps. They start on either foot, and hold one to three cycles.
const LOOPS: [(&str, f64, &[Step]); 5] = [
    ("Stand", 2.0, &[]),
    ("Stroll", 1.1, &[(0.0, LEFT), (0.55, RIGHT)]),
    ("Sprint", 0.7, &[(0.2, RIGHT), (0.75, LEFT)]),
    ("Twice", 1.7, &[(0.1, RIGHT), (0.3, LEFT), (0.6, RIGHT), (0.9, LEFT)]),
    ("Thrice", 2.3, &[(0.05, LEFT), (0.2, RIGHT), (0.4, LEFT), (0.5, RIGHT), (0.7, LEFT), (0.85, RIGHT)]),
];
/// What the base layer and the layer `Over` can play, besides those.
const OTHER_CLIPS: [&str; 4] = ["Statue", "Jerky", "Slow", "Far"];
const BLENDS: [&str; 9] = ["Line", "Plane", "Cycles", "Gait", "Strafe", "Unmarked", "Five", "WithSteps", "WithSlow"];

fn spread(rng: &mut Rng, size: f32) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * 2.0 * size
}

/// A random forest with long chains. Its rest pose has turns, uneven scales and reflections, and its two skins share joints.
pub fn tree(joints: usize) -> Model {
    let mut rng = Rng::with_seed(joints as u64);
    let mut source = ModelSource::new(format!("tree{joints}"));
    for joint in 0..joints {
        let mut new = JointSource::new(format!("Joint{joint}")).rest(Transform {
            translation: spread(&mut rng, 0.2),
            rotation: Quat::from_scaled_axis(spread(&mut rng, 1.8)),
            scale: [Vec3::ONE, Vec3::new(1.05, 0.95, 1.0), Vec3::ONE, Vec3::new(1.0, 1.0, -1.0)][joint % 4],
        });
        if joint % 300 != 0 {
            // The first 40 are one chain, which takes all six steps of a round.
            new.parent = Some(Ref::Index(if joint < 40 || rng.bool() { joint - 1 } else { rng.usize(..joint) }));
        }
        source = source.joint(new);
    }
    let mut most = Vec::from_iter((0..joints).filter(|joint| joint % 7 != 6));
    rng.shuffle(&mut most);
    for skin in [most, vec![joints - 1, 0]] {
        let mut bind = |_: &usize| {
            let rotation = Quat::from_scaled_axis(spread(&mut rng, 1.0));
            Mat3x4::from(Affine3A::from_rotation_translation(rotation, spread(&mut rng, 0.1)))
        };
        let binds = skin.iter().map(&mut bind).collect();
        source = source.skin(SkinSource::new("", skin).inverse_binds(binds));
    }
    if joints > 30 {
        source = source.reduced(Reduced::dropping([30]));
    }
    animate(source, rng)
}

/// The built-in character's skeleton, whose clips have mirrored twins.
pub fn humanoid() -> Model {
    let ModelSource { joints, skins, .. } = builtin::source();
    let mut source = ModelSource::new("humanoid").mirror(Mirror::every_clip());
    source.joints = joints;
    source.skins = skins;
    animate(source, Rng::with_seed(2))
}

/// The blends of [`limper`]: a locomotion line, a plane, a plane with nothing to stand in, and an ordinary line of the
/// same clips, whose times are not to be evened.
pub const LIMPS: [&str; 4] = ["Line", "Plane", "Restless", "Ordinary"];

/// The built-in character, with clips that stay in place and hurry twice in each cycle. Its locomotion blends even their
/// times, and have half strides.
pub fn limper() -> Model {
    let mut source = builtin::source().param("x").param("y");
    for clip in &mut source.clips {
        clip.root_motion = None;
        let TakeRef::Own(take) = &mut clip.take else { panic!("a built-in clip has its own take") };
        take.channels.retain(|channel| channel.target != Ref::from("Root"));
        for channel in &mut take.channels {
            let [_, between @ .., length] = &mut channel.times[..] else { continue };
            for time in between {
                *time += 0.02 * *length * (2.0 * std::f64::consts::TAU * *time / *length).sin();
            }
        }
    }
    let line = [("Run", 1.0), ("Idle", 0.0), ("Walk", 0.6)].map(|(clip, at)| (clip.into(), Some(at)));
    let plane = [("Walk", [0.7, -0.6]), ("Idle", [0.0, 0.0]), ("Run", [0.6, 0.9])];
    source
        .blend(BlendSource::new("Line", BlendShape::LocomotionLine("x".into(), line.into())))
        .blend(locomotion_plane("Plane", plane))
        .blend(locomotion_plane("Restless", [plane[0], plane[2]]))
        .blend(BlendSource::line("Ordinary", "x", [("Walk", -1.0), ("Run", 1.0)]))
        .build()
        .unwrap()
}

fn locomotion_plane<'a>(name: &str, clips: impl IntoIterator<Item = (&'a str, [f32; 2])>) -> BlendSource {
    let clips = clips.into_iter().map(|(clip, at)| (clip.into(), Some(at)));
    BlendSource::new(name, BlendShape::LocomotionPlane(["x", "y"].map(String::from), clips.collect()))
}

/// Adds morph targets, clips, blends, three upper layers and a machine, and builds the model.
fn animate(mut source: ModelSource, mut rng: Rng) -> Model {
    let joints = source.joints.len();
    // More than a workgroup has lanes.
    for morph in 0..70 {
        source = source.morph(MorphSource::new(format!("Morph{morph}"), morph % joints.min(6)).weight(rng.f32() * 0.5));
    }
    let mut clips = Vec::new();
    for (name, seconds, steps) in LOOPS {
        let clip = ClipSource::keyed(name, channels(&source, seconds, &mut rng));
        let step = |&(phase, foot): &Step| EventSource::at("Step", phase * seconds).payload(foot);
        clips.push(steps.iter().map(step).fold(clip, ClipSource::event));
    }
    clips.push(ClipSource::keyed("Statue", channels(&source, 0.0, &mut rng)));
    clips.push(ClipSource::keyed("Slow", channels(&source, 3_000.0, &mut rng)));
    let jerky = channels(&source, 0.9, &mut rng).into_iter().map(|it| it.interpolation(Interpolation::Step));
    clips.push(ClipSource::keyed("Jerky", jerky));
    // Too far for 16-bit keys.
    let mut far = channels(&source, 1.3, &mut rng);
    far.push(Channel::weight(69, [(0.0, 0.0), (0.6, 500.0), (1.3, 0.0)]));
    clips.push(ClipSource::keyed("Far", far));
    for (name, seconds) in [("Nod", 0.8), ("Lean", 1.4)] {
        clips.push(ClipSource::keyed(name, channels(&source, seconds, &mut rng)).additive(Reference::Rest));
    }
    source.clips = clips;

    let places = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [-1.0, 0.0], [0.0, -1.0]];
    let names = LOOPS.map(|(name, ..)| name);
    let gaits = [("Stand", 0.0), ("Stroll", 0.6), ("Sprint", 1.0)].map(|(clip, at)| (clip.into(), Some(at)));
    let machine = MachineSource::new("Restless")
        .state(State::blend("Move", "Line").speed_param("y").random_phase(true))
        .state(State::one_of("Act", ["Sprint", "Stroll"]).mode(Mode::Once).ignores_player_speed(true))
        .transition(Transition::new("Move", "Act").when(Condition::trigger("act")).fade(0.2))
        .transition(Transition::new("Act", "Move").when(Condition::Left(0.3)).fade(0.2));
    let mask = [(1, 1.0), (3, 0.5), (9, 0.0)].into_iter().filter(|&(joint, _)| joint < joints);
    source
        .tolerance(Tolerance::default().distance(1.0 / 500.0))
        .mask(mask.fold(MaskSource::new("Some").weight(0, 0.25), |mask, (joint, weight)| mask.weight(joint, weight)))
        .layer(LayerSource::new("Over").mask("Some"))
        .layer(LayerSource::additive("Add"))
        .layer(LayerSource::additive("AddSome").mask("Some"))
        .param("x")
        .param("y")
        .trigger("act")
        .blend(BlendSource::line("Line", "x", [("Sprint", 1.0), ("Stand", -0.5), ("Stroll", 0.2), ("Statue", -1.0)]))
        .blend(BlendSource::plane("Plane", ["x", "y"], names.into_iter().zip(places)))
        .blend(BlendSource::line("Cycles", "y", [("Twice", -1.0), ("Thrice", 0.0), ("Sprint", 1.0)]))
        .blend(BlendSource::new("Gait", BlendShape::LocomotionLine("x".into(), gaits.into())))
        .blend(locomotion_plane("Strafe", names.into_iter().zip(places)))
        .blend(BlendSource::weights("Unmarked", [("Stand", 0.5), ("Far", 0.2), ("Stroll", 0.3)]))
        .blend(BlendSource::weights("Five", names.map(|name| (name, 0.2))))
        .blend(BlendSource::line("WithSteps", "x", [("Jerky", -1.0), ("Stroll", 1.0)]))
        .blend(BlendSource::line("WithSlow", "x", [("Slow", -1.0), ("Stroll", 1.0)]))
        .blend(BlendSource::line("Fidget", "y", [("Nod", -1.0), ("Lean", 1.0)]))
        .machine(machine)
        .build()
        .unwrap()
}

/// A loop with uneven keys, in which each track is at rest, constant or moving. The last joints are often all at rest.
fn channels(source: &ModelSource, seconds: f64, rng: &mut Rng) -> Vec<Channel> {
    let phases: &[f32] = if seconds == 0.0 { &[0.0] } else { &[0.0, 0.17, 0.31, 0.7, 1.0] };
    let track = |rng: &mut Rng, size: f32| {
        let offset = spread(rng, size);
        let swing = spread(rng, size * 0.3) * f32::from(rng.u8(..4) > 0);
        phases.iter().map(move |phase| (f64::from(*phase) * seconds, offset + swing * (TAU * phase).sin()))
    };
    let joints = source.joints.len();
    let mut channels = Vec::new();
    for (joint, JointSource { rest, .. }) in source.joints.iter().enumerate().take(rng.usize(joints / 2 + 1..=joints)) {
        // A large skeleton takes long to bake, so most of its joints stay at rest.
        if joint > 70 && rng.u8(..8) > 0 {
            continue;
        }
        let turned = |(time, by)| (time, rest.rotation * Quat::from_scaled_axis(by));
        channels.push(Channel::rotation(joint, track(rng, 0.6).map(turned)));
        if rng.u8(..3) == 0 {
            channels.push(Channel::translation(joint, track(rng, 0.1).map(|(time, by)| (time, rest.translation + by))));
        }
        if rng.u8(..5) == 0 {
            channels.push(Channel::scale(joint, track(rng, 0.1).map(|(time, by)| (time, rest.scale * (by + 1.0)))));
        }
    }
    for morph in 0..[3, 69][rng.usize(..2)] {
        channels.push(Channel::weight(morph, track(rng, 0.5).map(|(time, by)| (time, by.x))));
    }
    channels
}

/// A crowd, and a game that gives it orders at random.
pub struct Game {
    pub crowd: Crowd,
    /// In no order.
    pub players: Vec<Player>,
    rng: Rng,
}

impl Game {
    pub fn new(models: &[&Model], players: usize, seed: u64) -> Game {
        let mut game = Game { crowd: Crowd::new(&Library::new()), players: Vec::new(), rng: Rng::with_seed(seed) };
        for model in models {
            game.crowd.add_model(model).unwrap();
        }
        for _ in 0..players {
            let model = models[game.rng.usize(..models.len())];
            let play = game.play(model, 0).fade(0.0);
            game.players.push(game.crowd.spawn(play.model(model)).unwrap());
        }
        game.rng.shuffle(&mut game.players);
        game
    }

    /// Something for the layer at this index to play.
    fn play(&mut self, model: &Model, layer: usize) -> Play {
        let additive = layer > 1;
        let rng = &mut self.rng;
        let what: Playable = match (additive, rng.u8(..16)) {
            (_, 0) => return Play::nothing().fade(0.4),
            (true, ..8) => model.blend("Fidget").unwrap().into(),
            (true, _) => model.clip(["Nod", "Lean"][rng.usize(..2)]).unwrap().into(),
            (false, 1) if layer == 0 => return Play::new(model.machine("Restless").unwrap()),
            (false, ..4) => model.clip(LOOPS[rng.usize(..LOOPS.len())].0).unwrap().into(),
            (false, ..6) => model.clip(OTHER_CLIPS[rng.usize(..OTHER_CLIPS.len())]).unwrap().into(),
            (false, ..11) => model.blend(BLENDS[rng.usize(..5)]).unwrap().into(),
            (false, _) => model.blend(BLENDS[rng.usize(..BLENDS.len())]).unwrap().into(),
        };
        let modes = [Mode::Once, Mode::PingPong, Mode::Laps(2)];
        let can_mirror = model.clips().all(|clip| clip.can_mirror());
        Play::new(what)
            .mode(modes.get(rng.usize(..9)).copied().unwrap_or(Mode::Loop))
            .phase(rng.f32())
            .speed((0.3 + 2.0 * rng.f32()) * if rng.u8(..8) == 0 { -1.0 } else { 1.0 })
            .mirrored(can_mirror && rng.bool())
            .fade([0.0, 0.3, 1.5][rng.usize(..3)])
            .easing([Easing::Linear, Easing::Smooth][rng.usize(..2)])
            .synced(rng.u8(..4) == 0)
    }

    /// Gives about one player in `one_in` an order, or several at once so that fades are interrupted.
    pub fn command(&mut self, one_in: usize) {
        for place in 0..self.players.len() {
            if self.rng.usize(..one_in) == 0 {
                for _ in 0..self.rng.u8(1..4) {
                    self.order(place);
                }
            }
        }
    }

    fn order(&mut self, place: usize) {
        let player = self.players[place];
        let model = self.crowd.model_of(player).unwrap().clone();
        let number = self.rng.usize(..3);
        let layer = (player, model.layer(["Over", "Add", "AddSome"][number]).unwrap());
        let base_play = self.play(&model, 0);
        let layer_play = self.play(&model, number + 1);
        let Game { crowd, players, rng } = self;
        match rng.u8(..19) {
            ..5 => crowd.play(player, base_play),
            5..8 => crowd.play(layer, layer_play),
            8 => crowd.set_layer_weight(layer, rng.f32()),
            9 => crowd.set_detail(player, [Detail::REDUCED, Detail::BAKED, Detail::FULL][number]),
            10 => crowd.pause(player),
            11 => crowd.resume(player),
            12 => crowd.trigger(player, model.trigger("act").unwrap()),
            13 => crowd.set_speed(player, 2.0 * rng.f32()),
            14 => crowd.set_param(player, model.param("x").unwrap(), 2.0 * rng.f32() - 1.0),
            15 => crowd.set_speeds(&[player], &[[0.0, -1.5, 1.0][number]]),
            16 => crowd.play(player, model.clip("Sprint").map(Play::once).unwrap()).and(crowd.queue(player, base_play)),
            17 if crowd.playback(player).unwrap().clip().is_some() => crowd.seek(player, 0.0),
            _ => {
                // The new player takes another slot, which leaves a gap.
                players[place] = crowd.spawn(base_play.fade(0.0).model(&model)).unwrap();
                crowd.despawn(player)
            }
        }
        .unwrap();
    }

    pub fn steer_and_step(&mut self, ticks: u32) {
        self.steer();
        self.step(ticks);
    }

    /// Moves every player's parameters a little, or for a few of them anywhere.
    pub fn steer(&mut self) {
        let model = self.crowd.models().next().unwrap();
        for param in ["x", "y"].map(|name| model.param(name).unwrap()) {
            let mut values = Vec::new();
            for &player in &self.players {
                let old = self.crowd.param(player, param).unwrap();
                let reach = if old == 0.0 || self.rng.u8(..4) == 0 { 1.0 } else { 0.05 };
                values.push((old + reach * (2.0 * self.rng.f32() - 1.0)).clamp(-1.1, 1.1));
            }
            self.crowd.set_params(&self.players, param, &values).unwrap();
        }
    }

    pub fn step(&mut self, ticks: u32) {
        self.crowd.step(Ticks(ticks), &mut EventQueue::new()).unwrap();
    }
}
