//! Random models. Times are small whole numbers of ticks, so that ties and edges are common.

use crate::support::{moving, source, with_feet};
use fastrand::Rng;
use throng::{
    Footstep, Layer, Mode, Model, Pattern, Ticks,
    author::{
        Axis, BlendSource, ClipSource, Condition, EventSource, LayerSource, MachineSource, Mirror, ModelSource, State,
        Transition,
    },
    glam::Vec3,
};

pub const LAYERS: [&str; 3] = [LayerSource::BASE, "Arms", "Face"];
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    Nothing,
    Clip(usize),
    Blend(usize),
    Machine(usize),
}

pub struct StateSpec {
    pub what: What,
    pub mode: Mode,
    pub rate: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Above(f32),
    Below(f32),
    Trigger,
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
    /// With blends, sync, mirroring and root motion, which the reference doesn't have.
    pub rich: bool,
    /// Clip times are multiples of this many ticks.
    pub grain: u32,
    /// The longest step, fade or timer.
    pub span: u32,
    rates: &'static [i64],
}

pub struct World {
    pub style: Style,
    pub clips: Vec<ClipSpec>,
    pub machines: Vec<MachineSpec>,
    pub model: Model,
}

pub const CLIPS: usize = 5;
pub const BLENDS: usize = 4;
const GAITS: [&str; 3] = ["Walk", "Jog", "Run"];

pub fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

pub fn seconds(ticks: u32) -> f64 {
    Ticks(ticks).seconds()
}

impl Style {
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
            5..8 if self.rich => What::Clip(CLIPS + rng.usize(..GAITS.len())),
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
        match rng.u8(..9) {
            0 => Test::Above(pick(rng, &[0.25, 0.5])),
            1 => Test::Below(pick(rng, &[0.25, 0.5])),
            2 => Test::Trigger,
            3 | 4 => Test::Event(pick(rng, &[SOUND, "b", "c"])),
            5 => Test::Finished,
            6 => Test::Laps(rng.u32(1..4)),
            7 => Test::Played(rng.u32(1..self.span)),
            _ => Test::Left(rng.u32(..self.span / 8)),
        }
    }

    fn machine(self, rng: &mut Rng) -> MachineSpec {
        let rates = [ONE, ONE, ONE, -ONE, ONE / 2, 2 * ONE];
        let state = |_| StateSpec { what: self.what(rng), mode: self.mode(rng), rate: pick(rng, &rates) };
        let states = (0..3).map(state).collect();
        let transition = |index: usize| TransitionSpec {
            from: (index < 6).then_some(index % 3),
            to: if index < 3 { (index + 1) % 3 } else { rng.usize(..3) },
            fade: self.fade(rng) / 2,
            tests: (0..rng.u8(1..=2)).map(|_| self.test(rng)).collect(),
        };
        MachineSpec { states, transitions: (0..7).map(transition).collect() }
    }
}

/// A clip of one or two cycles of uneven footfalls, which starts on either foot.
pub fn gait(rng: &mut Rng, name: &str) -> ClipSource {
    let mut times = vec![if rng.bool() { 0 } else { rng.u32(..300) }];
    (1..pick(rng, &[2, 2, 4])).for_each(|index| times.push(times[index - 1] + rng.u32(100..700)));
    let length = times[times.len() - 1] + rng.u32(1..700);
    let clip = moving(name, seconds(length), Vec3::new(rng.f32(), 0.0, 1.0), pick(rng, &[0.0, 0.3]));
    let times: Vec<f64> = times.into_iter().map(seconds).collect();
    with_feet(clip, pick(rng, &[Footstep::LEFT, Footstep::RIGHT]), &times)
}

fn clip_source(rng: &mut Rng, style: Style, index: usize, spec: &ClipSpec) -> ClipSource {
    let (name, length) = (index.to_string(), seconds(spec.length));
    let clip = match style.rich && spec.length > 0 {
        true => moving(&name, length, Vec3::new(rng.f32(), 0.0, 1.0), pick(rng, &[0.0, 0.5])),
        false => ClipSource::still(name, length),
    };
    spec.events.iter().fold(clip, |clip, spec| {
        let track = if spec.name == SOUND { "Audio" } else { "" };
        let event = EventSource::at(spec.name, seconds(spec.time)).track(track).survives_fade(spec.survives);
        clip.event(spec.until.into_iter().map(seconds).fold(event, EventSource::until))
    })
}

fn machine_source(rng: &mut Rng, style: Style, index: usize, spec: &MachineSpec) -> MachineSource {
    let mut machine = MachineSource::new(index.to_string()).layer(LAYERS[index]);
    for (name, spec) in spec.states.iter().enumerate().map(|(index, spec)| (index.to_string(), spec)) {
        let state = match spec.what {
            What::Clip(clip) if clip >= CLIPS => State::clip(name, GAITS[clip - CLIPS]),
            What::Clip(clip) => State::clip(name, clip.to_string()),
            What::Blend(blend) => State::blend(name, blend.to_string()),
            _ => State::empty(name),
        };
        let mirrored = style.rich && spec.what != What::Nothing && rng.bool();
        machine = machine.state(state.mode(spec.mode).speed(spec.rate as f32 / ONE as f32).mirrored(mirrored));
    }
    for spec in &spec.transitions {
        let mut transition = Transition::from_any(spec.to.to_string()).fade(seconds(spec.fade));
        (transition.from, transition.synced) = (spec.from.map(|from| from.to_string()), style.rich && rng.bool());
        transition.conditions.extend(spec.tests.iter().map(|&test| match test {
            Test::Above(value) => Condition::above("x", value),
            Test::Below(value) => Condition::below("x", value),
            Test::Trigger => Condition::trigger("go"),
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

/// Adds three gaits, and blends of them with and without clips that have no markers or no length.
fn with_blends(rng: &mut Rng, source: ModelSource) -> ModelSource {
    let range = EventSource::at("b", 0.0).until(seconds(90)).survives_fade(true);
    let source = GAITS.iter().fold(source, |source, name| source.clip(gait(rng, name).event(range.clone())));
    let plane = [("3", [0.0, 0.0]), ("Walk", [1.0, 0.0]), ("Jog", [0.0, 1.0]), ("Run", [0.75, 0.75])];
    source
        .mirror(Mirror::every_clip().axis(Axis::X))
        .blend(BlendSource::line("0", "x", [("Walk", 0.0), ("Jog", 0.5), ("Run", 1.0)]))
        .blend(BlendSource::line("1", "x", [("0", 0.0), ("4", 0.5), ("Run", 1.0)]))
        .blend(BlendSource::plane("2", ["x", "y"], plane))
        .blend(BlendSource::weights("3", [("3", "x"), ("4", "y")]))
}

impl World {
    /// Clips, layers and machines. In one world of four the clips are long enough for gaps of more than 32 bits.
    pub fn simple(seed: u64) -> World {
        let (grain, rates): (_, &[_]) = match seed % 4 {
            3 => (50_000, &[0, 1, ONE, 3_333_000, 5_000_000, 1_000 * ONE, 1_000 * ONE, 1_000 * ONE]),
            _ => (1, &[0, 1, 2_500, 5_000, ONE, ONE, ONE, 13_001, 2 * ONE, 77_700]),
        };
        World::new(seed, Style { rich: false, grain, span: if grain == 1 { 40 } else { 300 }, rates })
    }

    /// Everything that a model can have, with steps that span several of a synced fade's grid lines.
    pub fn rich(seed: u64) -> World {
        let rates = &[0, 1, 5_000, ONE, ONE, ONE, ONE, 13_001, 2 * ONE, 77_700, 150 * ONE];
        World::new(seed, Style { rich: true, grain: 70, span: 1_500, rates })
    }

    fn new(seed: u64, style: Style) -> World {
        let rng = &mut Rng::with_seed(seed);
        let clips: Vec<_> = (0..CLIPS).map(|index| style.clip(rng, index)).collect();
        let machines: Vec<_> = (0..2).map(|_| style.machine(rng)).collect();
        let mut source = source(clips.iter().enumerate().map(|(index, spec)| clip_source(rng, style, index, spec)));
        source.layers.extend(LAYERS[1..].iter().map(|&name| LayerSource::new(name)));
        source.machines.extend(machines.iter().enumerate().map(|(at, spec)| machine_source(rng, style, at, spec)));
        source = source.param("x").param("y").trigger("go");
        let source = if style.rich { with_blends(rng, source) } else { source };
        World { style, clips, machines, model: source.build().unwrap_or_else(|error| panic!("seed {seed}: {error}")) }
    }

    pub fn layer(&self, index: usize) -> Layer {
        self.model.layer(LAYERS[index]).unwrap()
    }
}
