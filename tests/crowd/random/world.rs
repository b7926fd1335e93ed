//! Random models. Times are small whole numbers of ticks, so that ties and edges are common.

use crate::support::{moving, source};
use fastrand::Rng;
use throng::{
    Foot, Footstep, Layer, Mode, Model, Pattern, Ticks,
    author::{
        Axis, BlendShape, BlendSource, BlendWeight, ClipSource, Condition, EventSource, LayerSource, MachineSource,
        Mirror, ModelSource, State, Transition, TriggerSource,
    },
    glam::Vec3,
};

pub const LAYERS: [&str; 3] = [LayerSource::BASE, "Arms", "Face"];
pub const PARAMS: [&str; 2] = ["x", "y"];
/// The second lapses.
pub const TRIGGERS: [&str; 2] = ["go", "now"];
/// Each machine has this many.
pub const STATES: usize = 3;
/// Speed 1, in the ten-thousandths that speeds and positions count.
pub const ONE: i64 = 10_000;
/// The events of this name are on the track "Audio".
pub const SOUND: &str = "a";

pub struct EventSpec {
    pub name: &'static str,
    pub time: u32,
    pub until: Option<u32>,
    pub survives: bool,
}

pub struct ClipSpec {
    pub length: u32,
    pub events: Vec<EventSpec>,
}

impl EventSpec {
    /// The foot that it reports, if it is a footfall: those are named "L" and "R".
    pub fn foot(&self, mirrored: bool) -> Option<Foot> {
        match (self.name, mirrored) {
            ("L", false) | ("R", true) => Some(Foot::Left),
            ("R", false) | ("L", true) => Some(Foot::Right),
            _ => None,
        }
    }
}

impl ClipSpec {
    pub fn fine_length(&self) -> i64 {
        i64::from(self.length) * ONE
    }

    pub fn has_feet(&self) -> bool {
        self.events.iter().any(|event| event.foot(false).is_some())
    }
}

pub enum Weight {
    Fixed(f32),
    /// One of [`PARAMS`].
    Param(usize),
}

/// A point or weight for each clip of a blend. A line goes by "x", and a plane by "x" and "y".
pub enum Shape {
    Line(Vec<f32>),
    Plane(Vec<[f32; 2]>),
    Weights(Vec<Weight>),
    /// A locomotion blend on a line.
    Speed(Vec<f32>),
    /// A locomotion blend on a plane.
    Velocity(Vec<[f32; 2]>),
}

impl Shape {
    pub fn is_locomotion(&self) -> bool {
        matches!(self, Shape::Speed(_) | Shape::Velocity(_))
    }

    /// The position of a locomotion blend's clip that stands, if one does.
    pub fn standing(&self) -> Option<usize> {
        match self {
            Shape::Speed(points) => points.iter().position(|&point| point == 0.0),
            Shape::Velocity(points) => points.iter().position(|&point| point == [0.0; 2]),
            _ => None,
        }
    }
}

pub struct BlendSpec {
    pub clips: Vec<usize>,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    Nothing,
    Clip(usize),
    Blend(usize),
    Machine(usize),
}

pub struct StateSpec {
    /// What it picks from. If there are several, they are clips.
    pub choices: Vec<What>,
    pub mode: Mode,
    pub rate: i64,
    /// One of [`PARAMS`].
    pub speed_param: Option<usize>,
    pub ignores_player_speed: bool,
    pub mirrored: bool,
    pub random_phase: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Above(f32),
    Below(f32),
    /// One of [`TRIGGERS`].
    Trigger(usize),
    Event(&'static str),
    Finished,
    Laps(u32),
    Played(u32),
    Left(u32),
}

pub struct TransitionSpec {
    pub from: Option<usize>,
    pub to: usize,
    pub fade: u32,
    pub synced: bool,
    pub tests: Vec<Test>,
}

/// Machine `i` drives layer `i`.
pub struct MachineSpec {
    pub states: Vec<StateSpec>,
    pub transitions: Vec<TransitionSpec>,
}

/// The sizes of a world's numbers, and what it may use.
#[derive(Clone, Copy)]
pub struct Style {
    /// With blends, sync, mirroring and root motion.
    pub rich: bool,
    /// Its blends are locomotion blends.
    walks: bool,
    /// Clip times are multiples of this many ticks.
    pub grain: u32,
    /// The longest step, fade or timer.
    pub span: u32,
    rates: &'static [i64],
}

pub struct World {
    pub style: Style,
    pub clips: Vec<ClipSpec>,
    pub blends: Vec<BlendSpec>,
    pub machines: Vec<MachineSpec>,
    source: ModelSource,
    pub model: Model,
}

/// The clips without footfalls. In a rich world the gaits come after them.
pub const CLIPS: usize = 5;
const GAITS: usize = 3;
pub const BLENDS: usize = 6;

pub fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

pub fn seconds(ticks: u32) -> f64 {
    Ticks(ticks).seconds()
}

impl Style {
    const RICH: Style = Style {
        rich: true,
        walks: false,
        grain: 70,
        span: 1_500,
        rates: &[0, 1, 5_000, ONE, ONE, ONE, ONE, 13_001, 2 * ONE, 77_700, 150 * ONE],
    };

    pub fn rate(self, rng: &mut Rng) -> i64 {
        pick(rng, self.rates) * pick(rng, &[1, 1, -1])
    }

    pub fn mode(self, rng: &mut Rng) -> Mode {
        pick(rng, &[Mode::Loop, Mode::Loop, Mode::Once, Mode::Once, Mode::PingPong, Mode::Laps(2), Mode::Laps(5)])
    }

    pub fn fade(self, rng: &mut Rng) -> u32 {
        if rng.bool() { 0 } else { rng.u32(1..=self.span) }
    }

    pub fn what(self, rng: &mut Rng) -> What {
        match rng.u8(..12) {
            0 => What::Nothing,
            1..5 if self.rich => What::Blend(rng.usize(..BLENDS)),
            5..8 if self.rich => What::Clip(CLIPS + rng.usize(..GAITS)),
            _ => What::Clip(rng.usize(..CLIPS)),
        }
    }

    fn clip(self, rng: &mut Rng, index: usize) -> ClipSpec {
        let length = if index == 0 { pick(rng, &[0, 1]) } else { rng.u32(2..24) };
        let place = |rng: &mut Rng| [0, length, rng.u32(..=length), rng.u32(..=length)][rng.usize(..4)] * self.grain;
        let event = |at: usize| {
            let (a, b) = (place(rng), place(rng));
            let until = (a != b && rng.bool()).then_some(a.max(b));
            let time = if until.is_some() { a.min(b) } else { a };
            EventSpec { name: [SOUND, "b", "c"][at % 3], time, until, survives: rng.u8(..3) == 0 }
        };
        ClipSpec { length: length * self.grain, events: (0..[2, 0, 1, 4, 7][index]).map(event).collect() }
    }

    fn test(self, rng: &mut Rng) -> Test {
        match rng.u8(..10) {
            0 => Test::Above(pick(rng, &[0.25, 0.5])),
            1 => Test::Below(pick(rng, &[0.25, 0.5])),
            2 => Test::Trigger(0),
            9 => Test::Trigger(1),
            3 | 4 => Test::Event(pick(rng, &[SOUND, "b", "c"])),
            5 => Test::Finished,
            6 => Test::Laps(rng.u32(1..4)),
            7 => Test::Played(rng.u32(1..self.span)),
            _ => Test::Left(rng.u32(..self.span / 8)),
        }
    }

    fn state(self, rng: &mut Rng) -> StateSpec {
        let what = self.what(rng);
        let mut choices = vec![what];
        if matches!(what, What::Clip(_)) && rng.u8(..3) == 0 {
            choices.extend((0..3).map(|_| self.what(rng)).filter(|other| matches!(other, What::Clip(_))));
        }
        StateSpec {
            choices,
            mode: self.mode(rng),
            rate: pick(rng, &[ONE, ONE, ONE, -ONE, ONE / 2, 2 * ONE]),
            speed_param: pick(rng, &[None, None, None, None, Some(0), Some(1)]),
            ignores_player_speed: rng.u8(..4) == 0,
            mirrored: self.rich && what != What::Nothing && rng.bool(),
            random_phase: rng.u8(..4) == 0,
        }
    }

    fn machine(self, rng: &mut Rng) -> MachineSpec {
        let states = (0..STATES).map(|_| self.state(rng)).collect();
        let transition = |index: usize| TransitionSpec {
            from: (index < 2 * STATES).then_some(index % STATES),
            to: if index < STATES { (index + 1) % STATES } else { rng.usize(..STATES) },
            fade: self.fade(rng) / 2,
            synced: self.rich && rng.bool(),
            tests: (0..rng.u8(1..=2)).map(|_| self.test(rng)).collect(),
        };
        MachineSpec { states, transitions: (0..7).map(transition).collect() }
    }
}

/// A clip of one or two cycles of uneven footfalls, which starts on either foot, with a range that survives fades.
pub fn gait(rng: &mut Rng) -> ClipSpec {
    let mut events = Vec::new();
    let mut time = if rng.bool() { 0 } else { rng.u32(..300) };
    let mut length = 0;
    for name in pick(rng, &[["L", "R"], ["R", "L"]]).repeat(pick(rng, &[1, 1, 2])) {
        events.push(EventSpec { name, time, until: None, survives: false });
        length = time + rng.u32(1..700);
        time += rng.u32(100..700);
    }
    events.push(EventSpec { name: "b", time: 0, until: Some(90), survives: true });
    ClipSpec { length, events }
}

/// A clip whose root moves, if it `moves` and has the time to.
pub fn clip_source(rng: &mut Rng, name: &str, spec: &ClipSpec, moves: bool) -> ClipSource {
    let length = seconds(spec.length);
    let mut clip = match moves && spec.length > 0 {
        true => moving(name, length, Vec3::new(rng.f32(), 0.0, 1.0), pick(rng, &[0.0, 0.5])),
        false => ClipSource::still(name, length),
    };
    for spec in &spec.events {
        let track = if spec.name == SOUND { "Audio" } else { "" };
        let mut event = EventSource::at(spec.name, seconds(spec.time)).track(track).survives_fade(spec.survives);
        if let Some(until) = spec.until {
            event = event.until(seconds(until));
        }
        if let Some(foot) = spec.foot(false) {
            event = event.payload(if foot == Foot::Left { Footstep::LEFT } else { Footstep::RIGHT });
        }
        clip = clip.event(event);
    }
    clip
}

fn machine_source(index: usize, spec: &MachineSpec) -> MachineSource {
    let mut machine = MachineSource::new(index.to_string()).layer(LAYERS[index]);
    for (name, spec) in spec.states.iter().enumerate().map(|(index, spec)| (index.to_string(), spec)) {
        let clips = spec.choices.iter().filter_map(|what| match what {
            What::Clip(clip) => Some(clip.to_string()),
            _ => None,
        });
        let mut state = match spec.choices[..] {
            [What::Clip(clip)] => State::clip(name, clip.to_string()),
            [What::Blend(blend)] => State::blend(name, blend.to_string()),
            [_] => State::empty(name),
            _ => State::one_of(name, clips),
        };
        state.speed_param = spec.speed_param.map(|index| PARAMS[index].to_owned());
        state.ignores_player_speed = spec.ignores_player_speed;
        state.random_phase = spec.random_phase;
        machine = machine.state(state.mode(spec.mode).speed(spec.rate as f32 / ONE as f32).mirrored(spec.mirrored));
    }
    for spec in &spec.transitions {
        let mut transition = Transition::from_any(spec.to.to_string()).fade(seconds(spec.fade));
        transition.from = spec.from.map(|from| from.to_string());
        transition.synced = spec.synced;
        transition.conditions.extend(spec.tests.iter().map(|&test| match test {
            Test::Above(value) => Condition::above("x", value),
            Test::Below(value) => Condition::below("x", value),
            Test::Trigger(index) => Condition::trigger(TRIGGERS[index]),
            Test::Event(name) => Condition::event(Pattern::any().named(name)),
            Test::Finished => Condition::Finished,
            Test::Laps(laps) => Condition::Laps(laps),
            Test::Played(ticks) => Condition::Played(seconds(ticks)),
            Test::Left(ticks) => Condition::Left(seconds(ticks)),
        }));
        machine = machine.transition(transition);
    }
    machine
}

/// Blends of gaits, with and without clips that have no markers (1, 3 and 4) or may have no length (0).
fn blends(rng: &mut Rng) -> [BlendSpec; BLENDS] {
    let [walk, jog, run] = [0, 1, 2].map(|gait| CLIPS + gait);
    let mut line = |mut points: [(usize, f32); 3]| {
        rng.shuffle(&mut points);
        let (clips, points) = points.into_iter().unzip();
        BlendSpec { clips, shape: Shape::Line(points) }
    };
    // No three of these are in a row, nor are all four on a circle, so there is one way to triangulate them.
    let plane = Shape::Plane(vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.75, 0.75]]);
    let weights = Shape::Weights(vec![Weight::Fixed(0.5), Weight::Param(0), Weight::Param(1)]);
    [
        line([(walk, 0.0), (jog, 0.5), (run, 1.0)]),
        line([(0, 0.0), (4, 0.5), (run, 1.0)]),
        line([(1, 0.25), (walk, 0.5), (run, 0.9)]),
        BlendSpec { clips: vec![3, walk, jog, run], shape: plane },
        BlendSpec { clips: vec![3, 4], shape: Shape::Weights(vec![Weight::Param(0), Weight::Param(1)]) },
        BlendSpec { clips: vec![0, jog, run], shape: weights },
    ]
}

/// Lines and planes of a world's gaits: with a clip that stands and without, with one that may be a pose (0), with one that
/// has no markers (3), with a clip twice, and with the origin on the outline.
fn locomotion_blends() -> [BlendSpec; BLENDS] {
    let [walk, jog, run] = [0, 1, 2].map(|gait| CLIPS + gait);
    let line = |places: &[(usize, f32)]| {
        let (clips, points) = places.iter().copied().unzip();
        BlendSpec { clips, shape: Shape::Speed(points) }
    };
    let plane = |places: &[(usize, [f32; 2])]| {
        let (clips, points) = places.iter().copied().unzip();
        BlendSpec { clips, shape: Shape::Velocity(points) }
    };
    [
        line(&[(4, 0.0), (walk, 0.4), (jog, 0.7), (run, 1.0)]),
        line(&[(run, 0.75), (0, 0.0), (walk, -0.5), (3, 0.25)]),
        line(&[(walk, 0.5), (run, 0.9), (walk, 0.7)]),
        plane(&[(walk, [0.0, 0.5]), (4, [0.0, 0.0]), (jog, [0.5, 0.0]), (run, [0.0, 1.0]), (jog, [-0.4, -0.4])]),
        plane(&[(walk, [0.25, 0.75]), (run, [0.75, 0.25])]),
        plane(&[(0, [0.0, 0.0]), (jog, [0.7, 0.0]), (run, [0.0, 0.7]), (3, [-0.5, 0.0])]),
    ]
}

/// The ground speed of a clip that moves in those blends. It is near their parameters, so that the clips go round about as
/// often as they do by themselves.
fn ground_speed_of(clip: usize) -> Option<f32> {
    [None, None, None, Some(0.25), None, Some(0.5), Some(0.6), Some(1.1)][clip]
}

fn blend_source(index: usize, spec: &BlendSpec) -> BlendSource {
    let name = index.to_string();
    let clips: Vec<String> = spec.clips.iter().map(usize::to_string).collect();
    let clips = clips.iter().map(String::as_str);
    let weight = |weight: &Weight| match *weight {
        Weight::Fixed(value) => BlendWeight::from(value),
        Weight::Param(index) => PARAMS[index].into(),
    };
    match &spec.shape {
        Shape::Line(points) => BlendSource::line(name, PARAMS[0], clips.zip(points.iter().copied())),
        Shape::Plane(points) => BlendSource::plane(name, PARAMS, clips.zip(points.iter().copied())),
        Shape::Weights(weights) => BlendSource::weights(name, clips.zip(weights.iter().map(weight))),
        Shape::Speed(points) => {
            let places = clips.map(String::from).zip(points.iter().copied().map(Some));
            BlendSource::new(name, BlendShape::LocomotionLine(PARAMS[0].into(), places.collect()))
        }
        Shape::Velocity(points) => {
            let places = clips.map(String::from).zip(points.iter().copied().map(Some));
            BlendSource::new(name, BlendShape::LocomotionPlane(PARAMS.map(String::from), places.collect()))
        }
    }
}

impl World {
    /// Clips, layers and machines. In one world of four the clips are long enough for gaps of more than 32 bits.
    pub fn simple(seed: u64) -> World {
        let (grain, rates): (_, &[_]) = match seed % 4 {
            3 => (50_000, &[0, 1, ONE, 3_333_000, 5_000_000, 1_000 * ONE, 1_000 * ONE, 1_000 * ONE]),
            _ => (1, &[0, 1, 2_500, 5_000, ONE, ONE, ONE, 13_001, 2 * ONE, 77_700]),
        };
        World::new(seed, Style { rich: false, walks: false, grain, span: if grain == 1 { 40 } else { 300 }, rates })
    }

    /// Everything that a model can have, with steps that span several of a synced fade's grid lines.
    pub fn rich(seed: u64) -> World {
        World::new(seed, Style::RICH)
    }

    /// The same, with [`locomotion_blends`] in place of the ordinary ones.
    pub fn walking(seed: u64) -> World {
        World::new(seed, Style { walks: true, ..Style::RICH })
    }

    fn new(seed: u64, style: Style) -> World {
        let rng = &mut Rng::with_seed(seed);
        let mut clips: Vec<_> = (0..CLIPS).map(|index| style.clip(rng, index)).collect();
        let machines: Vec<_> = (0..2).map(|_| style.machine(rng)).collect();
        let mut source = source([]).param(PARAMS[0]).param(PARAMS[1]);
        source = source.trigger(TRIGGERS[0]).trigger(TriggerSource::new(TRIGGERS[1]).lapses(true));
        let mut blend_specs = Vec::new();
        if style.rich {
            clips.extend((0..GAITS).map(|_| gait(rng)));
            blend_specs.extend(if style.walks { locomotion_blends() } else { blends(rng) });
            source = source.mirror(Mirror::every_clip().axis(Axis::X));
        }
        for (index, spec) in clips.iter().enumerate() {
            let mut clip = clip_source(rng, &index.to_string(), spec, style.rich);
            clip.ground_speed = ground_speed_of(index).filter(|_| style.walks);
            source = source.clip(clip);
        }
        source.layers.extend(LAYERS[1..].iter().map(|&name| LayerSource::new(name)));
        source.blends.extend(blend_specs.iter().enumerate().map(|(index, spec)| blend_source(index, spec)));
        source.machines.extend(machines.iter().enumerate().map(|(index, spec)| machine_source(index, spec)));
        let model = source.build().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        World { style, clips, blends: blend_specs, machines, source, model }
    }

    /// The same under another name.
    pub fn named(mut self, name: &str) -> World {
        self.source.name = name.to_owned();
        World { model: self.source.build().unwrap(), ..self }
    }

    /// The same with its parameters, triggers and upper layers in other places.
    pub fn reordered(mut self) -> World {
        self.source.params.reverse();
        self.source.params.insert(0, "unused".into());
        self.source.triggers.reverse();
        self.source.layers.reverse();
        World { model: self.source.build().unwrap(), ..self }
    }

    pub fn layer(&self, index: usize) -> Layer {
        self.model.layer(LAYERS[index]).unwrap()
    }
}
