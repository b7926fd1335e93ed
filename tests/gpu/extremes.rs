//! Crowds that take each field of a request to the end of its range, and one whose models come and go.
//!
//! The viewer's tests include this file, and pose the same crowds with the shader.

use throng::{
    Crowd, EventQueue, Footstep, Mode, Model, Play, Player, Snapshot, Transform,
    author::*,
    glam::{Quat, Vec3},
    gpu,
};

/// Compares the poses of some of a crowd's players, so many ticks ahead, with the CPU's.
type Check<'a> = dyn FnMut(&gpu::Models, &Crowd, &[Player], u32) + 'a;

pub fn check_each(check: &mut Check<'_>) {
    the_last_members_of_the_longest_line(check);
    every_lap_of_the_longest_period(check);
    the_longest_clips(check);
    the_most_samples(check);
    the_most_clips(check);
    the_most_joints(check);
    models_that_come_and_go(check);
}

fn pendulum(name: &str) -> ModelSource {
    let mut tip = JointSource::new("Tip").rest(Transform { translation: Vec3::Y, ..Transform::IDENTITY });
    tip.parent = Some(Ref::Index(0));
    ModelSource::new(name).joint(JointSource::new("Root")).joint(tip).skin(SkinSource::new("", [1, 0])).param("x")
}

/// A loop that swings out and back, in a direction that follows from its name.
fn swing(name: &str, seconds: f64) -> ClipSource {
    let heading = name.bytes().fold(0.0, |heading, byte| (3.0 * heading + f32::from(byte)) % std::f32::consts::TAU);
    let out = Quat::from_scaled_axis(0.6 * Vec3::new(heading.cos(), 0.0, heading.sin()));
    let keys = [(0.0, Quat::IDENTITY), (0.4 * seconds, out), (seconds, Quat::IDENTITY)];
    ClipSource::keyed(name, [Channel::rotation(0, keys)])
}

/// A crowd of one model.
struct Stage {
    crowd: Crowd,
    models: gpu::Models,
}

impl Stage {
    fn new(model: &Model) -> Stage {
        Stage { crowd: Crowd::from(model), models: gpu::Models::of([model]).unwrap() }
    }

    fn set_x(&mut self, player: Player, x: f32) {
        let param = self.crowd.model_of(player).unwrap().param("x").unwrap();
        self.crowd.set_param(player, param, x).unwrap();
    }

    fn step(&mut self, seconds: f64) {
        self.crowd.step(seconds, &mut EventQueue::new()).unwrap();
    }

    fn check(&self, check: &mut Check<'_>) {
        for ahead in [0, 9_000] {
            check(&self.models, &self.crowd, &Vec::from_iter(self.crowd.players()), ahead);
        }
    }
}

/// Past either end of a line, one of a request's two members is no clip.
fn the_last_members_of_the_longest_line(check: &mut Check<'_>) {
    let names = Vec::from_iter((0..64).map(|member| format!("Swing{member}")));
    let clips = (0..).zip(&names).map(|(member, name)| swing(name, 1.0 + f64::from(member) / 50.0));
    let line = BlendSource::line("Line", "x", (0..64u8).zip(&names).map(|(at, name)| (&**name, f32::from(at))));
    let model = clips.fold(pendulum("line"), ModelSource::clip).blend(line).build().unwrap();
    let mut stage = Stage::new(&model);
    let places = [f32::MIN, -1.0, 0.0, 31.7, 32.3, 62.8, 63.0, f32::MAX];
    let players = stage.crowd.spawn_many(places.map(|_| Play::looping(model.blend("Line").unwrap()))).unwrap();
    for turn in 0..3 {
        for (&player, &x) in players.iter().zip(places.iter().cycle().skip(turn)) {
            stage.set_x(player, x);
        }
        stage.step(0.9);
        stage.check(check);
    }
}

/// A player that went backward first is in a negative lap.
fn every_lap_of_the_longest_period(check: &mut Check<'_>) {
    let with_steps = |name: &str, steps: u32| {
        let step = |step: u32| EventSource::at("Step", 0.1 + 0.4 * f64::from(step)).payload(Footstep::LEFT);
        (0..steps).map(step).fold(swing(name, 0.4 * f64::from(steps)), ClipSource::event)
    };
    let source = pendulum("laps").clip(with_steps("Short", 1)).clip(with_steps("Long", 64));
    let model = source.blend(BlendSource::weights("Both", [("Short", 0.6), ("Long", 0.4)])).build().unwrap();
    let mut stage = Stage::new(&model);
    let play = |lap: u8| Play::looping(model.blend("Both").unwrap()).speed(f32::from(lap) - 64.3);
    let players = stage.crowd.spawn_many((0..130).map(play)).unwrap();
    stage.step(0.4);
    stage.crowd.set_speeds(&players, &[1.0; 130]).unwrap();
    stage.step(0.01);
    stage.check(check);
}

/// A clip of a day, an idle that is parked at the latest tick that a request holds, and the longest clips with tables.
fn the_longest_clips(check: &mut Check<'_>) {
    let clips = [("Day", 86_400.0), ("Idle", 233.0), ("Amble", 29.1), ("Trot", 27.0)];
    let gaits = [("Idle", 0.0), ("Amble", 1.0), ("Trot", 2.0)].map(|(clip, at)| (clip.into(), Some(at)));
    let source = clips.into_iter().fold(pendulum("long"), |source, (name, seconds)| source.clip(swing(name, seconds)));
    let model =
        source.blend(BlendSource::new("Move", BlendShape::LocomotionLine("x".into(), gaits.into()))).build().unwrap();
    let mut stage = Stage::new(&model);
    stage.crowd.spawn(Play::looping(model.clip("Day").unwrap()).phase(0.9)).unwrap();
    let walkers = stage.crowd.spawn_many([Play::looping(model.blend("Move").unwrap()); 6]).unwrap();
    stage.step(232.0);
    for speeds in [[0.0, 0.1, 0.3, 0.9, 1.4, 1.9], [0.2, 0.0, 1.5, 0.1, 0.0, 5.0]] {
        for (&player, speed) in walkers.iter().zip(speeds) {
            stage.set_x(player, speed);
        }
        stage.step(0.5);
        stage.check(check);
        stage.step(24.0);
        stage.check(check);
    }
}

/// Each of four layers fades between five blends of eight clips.
fn the_most_samples(check: &mut Check<'_>) {
    let names = Vec::from_iter((0..12).map(|clip| format!("Swing{clip}")));
    let mut source = names.iter().fold(pendulum("busy"), |source, name| source.clip(swing(name, 2.0)));
    for (blend, clips) in names.windows(8).enumerate() {
        source = source.blend(BlendSource::weights(format!("Blend{blend}"), clips.iter().map(|it| (&**it, 1.0))));
    }
    let model = ["A", "B", "C"].map(LayerSource::new).into_iter().fold(source, ModelSource::layer).build().unwrap();
    let mut stage = Stage::new(&model);
    // The second one's samples come after the first's.
    let players = stage.crowd.spawn_many([model.clip("Swing0").unwrap(); 2]).unwrap();
    for (blend, fade) in model.blends().zip([0.0, 1.0, 1.0, 1.0, 1.0]) {
        for (&player, (layer, _)) in players.iter().flat_map(|it| model.layers().map(move |layer| (it, layer))) {
            let play = Play::looping(model.blend(blend.name()).unwrap()).fade(fade);
            stage.crowd.play((player, model.layer(layer).unwrap()), play).unwrap();
        }
        stage.step(0.2);
    }
    stage.check(check);
}

/// Twice the index of the last clips is more than 16 bits hold.
fn the_most_clips(check: &mut Check<'_>) {
    let mut source = pendulum("many");
    source.clips.extend((0..32_768).map(|clip| ClipSource::still(format!("Still{clip}"), 0.0)));
    source.clips.extend([swing("Sway", 1.0), swing("Rock", 1.3)]);
    let model = source.blend(BlendSource::weights("Both", [("Sway", 0.6), ("Rock", 0.4)])).build().unwrap();
    let mut stage = Stage::new(&model);
    let both = Play::looping(model.blend("Both").unwrap());
    stage.crowd.spawn_many([Play::looping(model.clip("Rock").unwrap()), both, both.mode(Mode::Once)]).unwrap();
    stage.step(0.3);
    stage.check(check);
}

/// A binary tree keeps the most joints waiting for a later round.
fn the_most_joints(check: &mut Check<'_>) {
    const JOINTS: usize = 16_384;
    let mut source = pendulum("wide");
    for joint in 2..JOINTS {
        let translation = Vec3::new(0.1, 0.0, (joint % 2) as f32 / 10.0);
        let rest = Transform { translation, rotation: Quat::from_rotation_y(joint as f32), ..Transform::IDENTITY };
        let mut new = JointSource::new(format!("Joint{joint}")).rest(rest);
        new.parent = Some(Ref::Index(joint / 2));
        source = source.joint(new);
    }
    let model = source.skin(SkinSource::new("", (0..JOINTS).rev())).clip(swing("Sway", 1.0)).build().unwrap();
    let mut stage = Stage::new(&model);
    let player = stage.crowd.spawn(model.clip("Sway").unwrap()).unwrap();
    check(&stage.models, &stage.crowd, &[player], 9_000);
}

/// One `gpu::Models` serves all along, as a game's would.
fn models_that_come_and_go(check: &mut Check<'_>) {
    // Each has its clips, its blends and its blends' members in an order of its own.
    let build = |name: &str, mut clips: [(&str, f64); 3], order: usize| {
        clips.rotate_left(order);
        let source = clips.iter().fold(pendulum(name), |source, &(name, seconds)| source.clip(swing(name, seconds)));
        let gaits = clips.map(|(clip, _)| (clip.into(), Some(clip.len() as f32 - 4.0)));
        let mut blends = [
            BlendSource::new("Move", BlendShape::LocomotionLine("x".into(), gaits.into())),
            BlendSource::line("Line", "x", clips.map(|(clip, _)| (clip, clip.len() as f32 - 4.0))),
        ];
        blends.rotate_left(order % 2);
        blends.into_iter().fold(source, ModelSource::blend).build().unwrap()
    };
    let clips = [("Idle", 3.0), ("Amble", 1.1), ("Canter", 0.7)];
    let first = build("first", clips, 0);
    let mut stage = Stage::new(&first);
    let mut join = |stage: &mut Stage, model: &Model| {
        stage.models.add(model).unwrap();
        let plays = ["Move", "Line"].map(|name| Play::looping(model.blend(name).unwrap()).phase(0.6)).repeat(3);
        let players = stage.crowd.spawn_many(plays).unwrap();
        for (&player, x) in players.iter().zip([0.0, 0.2, 0.3, 1.4, 1.7, 2.0]) {
            stage.set_x(player, x);
        }
        stage.step(0.4);
        stage.check(check);
        players
    };
    let leavers = join(&mut stage, &first);
    let second = build("second", clips, 1);
    stage.crowd.add_model(&second).unwrap();
    join(&mut stage, &second);

    // The third takes the first's index in the crowd, and its players' slots.
    for player in leavers {
        stage.crowd.despawn(player).unwrap();
    }
    stage.crowd.remove_model(&first).unwrap();
    let third = build("third", [("Idle", 2.0), ("Amble", 1.4), ("Canter", 0.9)], 2);
    stage.crowd.add_model(&third).unwrap();
    join(&mut stage, &third);

    let mut snapshot = Snapshot::new();
    stage.crowd.save(&mut snapshot);
    // Its idle is too long for tables, and then shorter than it was.
    for idle in [240.0, 1.0] {
        let reloaded = build("second", [("Idle", idle), ("Amble", 0.8), ("Canter", 1.2)], 0);
        stage.crowd.replace_model(&reloaded).unwrap();
        stage.models.add(&reloaded).unwrap();
        stage.check(check);
        stage.step(0.2);
        stage.check(check);
    }
    stage.crowd.restore_lenient(&snapshot).unwrap();
    stage.check(check);
}
