//! Two armies, with no animation code for any one soldier: a state machine picks the clips, root motion moves the
//! soldiers, and the far ones cost next to nothing to pose. It prints where a frame's time goes.
//!
//! `cargo run --release --example battle -- [SOLDIERS]`

use std::{error::Error, time::Instant};
use throng::{
    BakedPose, BakedTable, Batch, Crowd, Detail, EventId, EventQueue, Footstep, Kind, Listener, Listening, Mat3x4,
    Model, Pacer, Param, Play, Player, Trigger,
    author::{Condition, MachineSource, State, Transition, builtin},
    glam::Vec3,
};

pub(crate) const FRAMES: u32 = 900;
const REACH: f32 = 1.0;

fn soldier_model() -> throng::Result<Model> {
    let machine = MachineSource::new("Soldier")
        .state(State::clip("Idle", "Idle"))
        .state(State::blend("Move", "Locomotion"))
        .state(State::clip("Attack", "Attack"))
        .state(State::clip("Die", "Die"))
        .transition(Transition::from_any("Die").when(Condition::trigger("die")).fade(0.1))
        .transition(Transition::new("Idle", "Attack").when(Condition::trigger("attack")).fade(0.1))
        .transition(Transition::new("Idle", "Move").when(Condition::above("speed", 0.1)).fade(0.2))
        .transition(Transition::new("Move", "Idle").when(Condition::below("speed", 0.1)).fade(0.2))
        .transition(Transition::new("Attack", "Idle").when(Condition::Finished).fade(0.1));
    builtin::source().trigger("attack").trigger("die").machine(machine).build()
}

/// Columns by soldier. A soldier's index is its player's tag, and its foe is `index ^ 1`.
pub(crate) struct Armies {
    players: Vec<Player>,
    pub(crate) positions: Vec<Vec3>,
    headings: Vec<f32>,
    speeds: Vec<f32>,
    pub(crate) health: Vec<u8>,
    random: fastrand::Rng,
    speed: Param,
    attack: Trigger,
    die: Trigger,
    hit: EventId,
}

impl Armies {
    /// Pairs of foes face each other along Z, all over a square field.
    fn muster(crowd: &mut Crowd, model: &Model, pairs: usize) -> throng::Result<Armies> {
        let machine = model.machine("Soldier")?;
        let mut random = fastrand::Rng::with_seed(1);
        let side = 5.0 * (pairs as f32).sqrt();
        let pair = |_| {
            let middle = Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * side;
            [-1.0, 1.0].map(|way| middle + Vec3::Z * way * (2.0 + 20.0 * random.f32()))
        };
        Ok(Armies {
            players: crowd.spawn_many((0..2 * pairs as u64).map(|tag| Play::new(machine).tag(tag)))?,
            positions: (0..pairs).flat_map(pair).collect(),
            headings: [0.0, std::f32::consts::PI].repeat(pairs),
            speeds: vec![0.0; 2 * pairs],
            health: vec![3; 2 * pairs],
            random,
            speed: model.param("speed")?,
            attack: model.trigger("attack")?,
            die: model.trigger("die")?,
            hit: EventId::new("Hit"),
        })
    }

    /// Run at the foe, slow to a walk, and strike now and then once in reach.
    fn think(&mut self, crowd: &mut Crowd) -> throng::Result<()> {
        for me in 0..self.players.len() {
            let gap = self.positions[me].distance(self.positions[me ^ 1]);
            let fighting = self.health[me] > 0 && self.health[me ^ 1] > 0;
            self.speeds[me] = if fighting && gap > REACH { (0.6 * gap).clamp(1.0, builtin::RUN_SPEED) } else { 0.0 };
            if fighting && gap <= REACH && self.random.u32(..60) == 0 {
                crowd.trigger(self.players[me], self.attack)?;
            }
        }
        crowd.set_params(&self.players, self.speed, &self.speeds)
    }

    /// A blow lands as its hit window opens.
    fn fight(&mut self, events: &EventQueue, crowd: &mut Crowd) -> throng::Result<()> {
        for event in events.named(self.hit).filter(|event| event.kind() == Kind::Begin) {
            let foe = event.tag() as usize ^ 1;
            if self.health[foe] == 1 {
                crowd.trigger(self.players[foe], self.die)?;
            }
            self.health[foe] = self.health[foe].saturating_sub(1);
        }
        Ok(())
    }
}

/// What a renderer would draw, from a camera at the origin.
#[derive(Default)]
struct View {
    near: Vec<Player>,
    far: Vec<Player>,
    matrices: Vec<Mat3x4>,
    baked: Vec<BakedPose>,
    pacer: Pacer,
}

impl View {
    fn sort(&mut self, armies: &Armies, crowd: &mut Crowd, palette: usize, unheard: Listener) -> throng::Result<()> {
        self.near.clear();
        self.far.clear();
        for (&player, position) in armies.players.iter().zip(&armies.positions) {
            let (detail, listener) = match position.length() {
                ..40.0 => (Detail::FULL, Listener::EVERYTHING),
                ..120.0 => (Detail::REDUCED.every(4), unheard),
                _ => (Detail::BAKED, unheard),
            };
            crowd.set_detail(player, detail)?;
            crowd.set_listener(player, listener)?;
            if detail.is_baked() { &mut self.far } else { &mut self.near }.push(player);
        }
        self.matrices.resize(self.near.len() * palette, Mat3x4::IDENTITY);
        self.baked.resize(self.far.len(), BakedPose::default());
        Ok(())
    }
}

pub(crate) struct Report {
    pub(crate) armies: Armies,
    pub(crate) footsteps: usize,
    /// Each stage's name, and its seconds over all frames.
    pub(crate) stages: [(&'static str, f64); 7],
}

pub(crate) fn run(soldiers: usize) -> throng::Result<Report> {
    let model = soldier_model()?;
    let table = BakedTable::new(&model, 30.0)?;
    let mut crowd = Crowd::from(&model);
    let unheard = crowd.add_listener(&Listening::everything().mute_track("Feet"))?;
    let mut armies = Armies::muster(&mut crowd, &model, soldiers / 2)?;
    let mut events = EventQueue::new();
    let mut motion = Vec::new();
    let mut view = View::default();
    let mut footsteps = 0;

    let mut stages = ["think", "step", "move", "poll", "detail", "skin", "baked"].map(|name| (name, 0.0));
    for frame in 0..FRAMES {
        let mut stage = stages.iter_mut();
        let mut start = Instant::now();
        let mut lap = || {
            if let Some((_, total)) = stage.next() {
                *total += start.elapsed().as_secs_f64();
            }
            start = Instant::now();
        };
        armies.think(&mut crowd)?;
        lap();
        crowd.step_with_motion(1.0 / 60.0, &mut events, &mut motion)?;
        lap();
        for (me, player) in armies.players.iter().enumerate() {
            motion[player.slot()].apply(&mut armies.positions[me], &mut armies.headings[me]);
        }
        lap();
        armies.fight(&events, &mut crowd)?;
        footsteps += events.of::<Footstep>().count();
        lap();
        if frame % 30 == 0 {
            view.sort(&armies, &mut crowd, table.palette_len(), unheard)?;
        }
        lap();
        crowd.skin(Batch::of(&view.near).paced(&mut view.pacer), &mut view.matrices)?;
        lap();
        crowd.baked(&view.far, &table, &mut view.baked)?;
        lap();
    }
    Ok(Report { armies, footsteps, stages })
}

fn main() -> Result<(), Box<dyn Error>> {
    let soldiers = std::env::args().nth(1).map_or(Ok(50_000), |text| text.parse())?;
    let Report { armies, footsteps, stages } = run(soldiers)?;
    let fallen = armies.health.iter().filter(|&&health| health == 0).count();
    println!("{} soldiers, {FRAMES} frames: {fallen} fell; {footsteps} footsteps were in earshot", armies.health.len());
    let total: f64 = stages.iter().map(|(_, seconds)| seconds).sum();
    for (name, seconds) in stages.into_iter().chain([("frame", total)]) {
        println!("{name:>8} {:8.3} ms {:4.0}%", seconds * 1e3 / f64::from(FRAMES), 100.0 * seconds / total);
    }
    Ok(())
}
