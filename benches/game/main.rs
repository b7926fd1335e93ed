//! A game's whole frame, beside per-object playback that does the same.
//!
//! Every speed and blend parameter is set, 2% of players fade to another clip, 1% are despawned and respawned, root motion
//! is on, a random half are skinned, and three systems read the queue. Skinning is most of that, so the same frame
//! without it has rows of its own.

mod per_object;
#[path = "../support/mod.rs"]
mod support;
#[path = "../pose/tuned.rs"]
mod tuned;

use per_object::PerObject;
use std::hint::black_box;
use support::{Comparison, Runner};
use throng::{
    Blend, Clip, Crowd, EventId, EventQueue, Footstep, Kind, Library, Mat3x4, Model, Param, Play, Player, RootMotion,
    Simd, Ticks, author::builtin,
};

const FRAME: Ticks = Ticks(600);
const FADE: f32 = 0.2;
const HIT: EventId = EventId::new("Hit");

/// What the game decides in one frame. Players are numbered from 0.
struct Orders {
    speeds: Vec<f32>,
    paces: Vec<f32>,
    /// Who changes: to the locomotion blend at a phase, or else to the attack.
    changes: Vec<(usize, Option<f32>)>,
    /// Who is replaced by a new player in the blend, and at what phase.
    respawns: Vec<(usize, f32)>,
    visible: Vec<usize>,
}

/// What the three systems add up.
#[derive(Debug, Default)]
struct Tally {
    footsteps: [u64; 2],
    hits: u64,
    laps: u64,
}

fn script(players: usize, skinning: bool) -> Vec<Orders> {
    let mut rng = fastrand::Rng::with_seed(1);
    let usual: Vec<f32> = (0..players).map(|_| 0.1 + rng.f32() * (builtin::RUN_SPEED - 0.3)).collect();
    let frame = |_| Orders {
        speeds: (0..players).map(|_| 0.8 + 0.4 * rng.f32()).collect(),
        paces: usual.iter().map(|pace| pace + 0.1 * rng.f32()).collect(),
        changes: (0..players / 50).map(|_| (rng.usize(..players), (rng.u8(..3) > 0).then(|| rng.f32()))).collect(),
        respawns: (0..players / 100).map(|_| (rng.usize(..players), rng.f32())).collect(),
        visible: (0..players).filter(|_| rng.bool() && skinning).collect(),
    };
    (0..240).map(frame).collect()
}

struct Game {
    crowd: Crowd,
    players: Vec<Player>,
    visible: Vec<Player>,
    locomotion: Blend,
    attack: Clip,
    pace: Param,
    events: EventQueue,
    motion: Vec<RootMotion>,
    matrices: Vec<Mat3x4>,
    tally: Tally,
}

impl Game {
    fn new(model: &Model, phases: &[f32], skinned: usize, simd: Simd) -> throng::Result<Game> {
        let (mut crowd, locomotion) = (Crowd::new(&Library::from(model.clone())), model.blend("Locomotion")?);
        crowd.set_simd(simd)?;
        crowd.set_serial(true);
        Ok(Game {
            players: crowd.spawn_many(phases.iter().map(|&phase| Play::new(locomotion).phase(phase)))?,
            crowd,
            visible: Vec::new(),
            locomotion,
            attack: model.clip("Attack")?,
            pace: model.param("speed")?,
            events: EventQueue::new(),
            motion: Vec::new(),
            matrices: vec![Mat3x4::IDENTITY; skinned * model.skeleton().palette_len()],
            tally: Tally::default(),
        })
    }

    fn frame(&mut self, orders: &Orders) -> throng::Result<()> {
        let Game { crowd, players, events, tally, .. } = self;
        for &(who, phase) in &orders.respawns {
            crowd.despawn(players[who])?;
            players[who] = crowd.spawn(Play::new(self.locomotion).phase(phase))?;
        }
        for &(who, phase) in &orders.changes {
            let play = phase.map_or(Play::looping(self.attack), |phase| Play::new(self.locomotion).phase(phase));
            crowd.play(players[who], play.fade(FADE))?;
        }
        crowd.set_speeds(players, &orders.speeds)?;
        crowd.set_params(players, self.pace, &orders.paces)?;
        crowd.step_with_motion(FRAME, events, &mut self.motion)?;
        events.of::<Footstep>().for_each(|(_, step)| tally.footsteps[usize::from(*step == Footstep::RIGHT)] += 1);
        tally.hits += events.named(HIT).filter(|event| event.kind() == Kind::Begin).count() as u64;
        tally.laps += events.of_kind(Kind::Looped).count() as u64;
        self.visible.clear();
        self.visible.extend(orders.visible.iter().map(|&who| players[who]));
        crowd.skin(&self.visible, &mut self.matrices).map(drop)
    }
}

fn compare(players: usize, skinning: bool) -> Comparison<'static> {
    let model = builtin::model();
    let script = &*script(players, skinning).leak();
    let phases = phases(players);
    let skinned = if skinning { players } else { 0 };
    // A second of play brings the fades to their usual number, and shows that both sides hear as much.
    let warm_up = &script[..60];
    let later = || script.iter().cycle().skip(warm_up.len());
    let heard = |tally: &Tally| [tally.footsteps[0] + tally.footsteps[1], tally.hits, tally.laps];
    let mut theirs = [0; 3];
    let mut comparison = Comparison::new(players);
    comparison.baseline("tuned per-object", || {
        let mut objects = PerObject::new(&model, &phases, skinned);
        warm_up.iter().for_each(|orders| objects.frame(orders));
        theirs = heard(&objects.tally);
        let mut orders = later();
        #[inline(always)]
        move || black_box(&mut objects).frame(orders.next().unwrap())
    });
    for simd in Simd::available() {
        let mut game = Game::new(&model, &phases, skinned, simd).unwrap();
        warm_up.iter().for_each(|orders| game.frame(orders).unwrap());
        let ours = heard(&game.tally);
        assert!(ours.iter().zip(theirs).all(|(a, b)| a.abs_diff(b) * 5 <= b), "{ours:?} against {theirs:?}");
        let mut orders = later();
        comparison.side(simd, move || black_box(&mut game).frame(orders.next().unwrap()).unwrap());
    }
    comparison
}

fn phases(players: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(2);
    (0..players).map(|_| rng.f32()).collect()
}

fn threads(players: usize) -> Comparison<'static> {
    let model = builtin::model();
    let script = &*script(players, true).leak();
    let mut comparison = Comparison::new(players);
    for (name, serial) in
        [("one thread".to_owned(), true), (format!("{} threads", rayon::current_num_threads()), false)]
    {
        let mut game = Game::new(&model, &phases(players), players, Simd::detect()).unwrap();
        let mut orders = script.iter().cycle();
        game.crowd.set_serial(serial);
        comparison.side(name, move || black_box(&mut game).frame(orders.next().unwrap()).unwrap());
    }
    comparison
}

fn main() {
    let mut runner = Runner::from_args();
    runner.compare("game/10000-players", "player", || compare(10_000, true));
    for players in [10_000, 100_000] {
        runner.compare(&format!("no-skinning/{players}-players"), "player", || compare(players, false));
    }
    for players in [1_000, 3_000, 10_000] {
        runner.compare(&format!("threads/{players}-players"), "player", || threads(players));
    }
}
