//! The CPU's side of posing on a GPU: writing requests beside skinning the same players, and a whole frame with each.
//!
//! The players are of the built-in character. `THRONG_CORPUS` adds two cases of the corpus's mannequin.

mod support;

use std::{cell::RefCell, f32::consts::TAU, hint::black_box, rc::Rc};
use support::{Comparison, Runner};
use throng::{
    Batch, Crowd, EventQueue, Footstep, Library, Mat3x4, Mode, Model, Out, Param, Play, Player, PoseKind, RootMotion,
    Ticks,
    author::{BlendShape, BlendSource, ModelSource, builtin},
    gpu,
};

const FRAME: Ticks = Ticks(600);
/// Enough frames for the fades and the changes of leader to reach their usual number.
const WARM_UP: usize = 64;
/// After so many frames, each player's values have swayed once about its usual ones.
const SWAY: usize = 16;
/// The places of a plane's clips. All three play wherever the players are steered.
const PLANE: [(&str, [f32; 2]); 3] = [("Idle", [0.0, 0.0]), ("Walk", [3.6, -1.0]), ("Run", [3.6, 1.0])];

#[derive(Clone, Copy, PartialEq)]
enum Plays {
    /// Any one clip.
    Clip,
    /// The blend `Line`, of which two clips play at a time.
    Line,
    /// The blend `Plane`, of which three do.
    Plane,
    /// The locomotion blend `Move`, which is a line or a plane.
    Locomotion,
    /// The line for a number of laps, so that the CPU has to place its followers.
    CountedLine,
    /// The line, of which one player in ten is fading from another instance of it.
    FadingLine,
    /// The line, and a clip on an upper layer.
    LayeredLine,
}

#[derive(Clone, Copy, PartialEq)]
enum Listed {
    /// Every handle, by slot.
    InOrder,
    /// `Batch::all`.
    All,
    /// A random half, by slot.
    Culled,
    Shuffled,
    /// In order, and each at an offset of its own, which are shuffled.
    AtOffsets,
}

#[derive(Clone, Copy)]
struct Case {
    source: fn() -> ModelSource,
    plays: Plays,
    listed: Listed,
    players: usize,
    /// The players take turns to be of each.
    models: usize,
    ahead: Ticks,
}

const PLAIN: Case = Case {
    source: humanoid,
    plays: Plays::Clip,
    listed: Listed::InOrder,
    players: 100_000,
    models: 1,
    ahead: Ticks(0),
};
const LINE: Case = Case { plays: Plays::Line, ..PLAIN };
const LOCOMOTION: Case = Case { source: walker, plays: Plays::Locomotion, ..PLAIN };
const LOCOMOTION_PLANE: Case = Case { source: strafer, ..LOCOMOTION };

fn walker() -> ModelSource {
    builtin::source().param("x").blend(BlendSource::locomotion("Move", "x", ["Idle", "Walk", "Run"]))
}

fn strafer() -> ModelSource {
    let clips = PLANE.map(|(clip, at)| (clip.into(), Some(at)));
    let shape = BlendShape::LocomotionPlane(["x", "y"].map(String::from), clips.into());
    builtin::source().param("x").param("y").blend(BlendSource::new("Move", shape))
}

fn humanoid() -> ModelSource {
    with_line(builtin::source(), ["Idle", "Walk", "Run"]).param("y").blend(BlendSource::plane(
        "Plane",
        ["x", "y"],
        PLANE,
    ))
}

#[cfg(feature = "import")]
fn mannequin() -> ModelSource {
    let corpus = std::path::PathBuf::from(std::env::var_os("THRONG_CORPUS").unwrap());
    let source = throng::import::read(corpus.join("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf"));
    with_line(source.unwrap(), ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"])
}

fn with_line(source: ModelSource, clips: [&str; 3]) -> ModelSource {
    source.param("x").blend(BlendSource::line("Line", "x", clips.into_iter().zip([0.0, 1.4, 3.6])))
}

fn main() {
    let mut runner = Runner::from_args();
    let cases = [
        ("plain", PLAIN),
        ("line", LINE),
        ("plane", Case { plays: Plays::Plane, ..PLAIN }),
        ("ahead", Case { ahead: Ticks(300), ..LINE }),
        ("all", Case { listed: Listed::All, ..LINE }),
        ("culled", Case { listed: Listed::Culled, ..LINE }),
        ("shuffled-handles", Case { listed: Listed::Shuffled, ..LINE }),
        ("shuffled-offsets", Case { listed: Listed::AtOffsets, ..LINE }),
        ("16-models", Case { models: 16, ..LINE }),
        ("locomotion-line", LOCOMOTION),
        ("locomotion-plane", LOCOMOTION_PLANE),
        ("as-samples", Case { plays: Plays::CountedLine, ..PLAIN }),
        ("fading", Case { plays: Plays::FadingLine, ..PLAIN }),
        ("upper-layer", Case { plays: Plays::LayeredLine, ..PLAIN }),
        ("10000-players", Case { players: 10_000, ..LINE }),
    ];
    for (name, case) in cases {
        runner.compare(&format!("requests/{name}"), "player", || requests(case));
    }
    #[cfg(feature = "import")]
    if std::env::var_os("THRONG_CORPUS").is_some() {
        for (name, case) in [("plain", PLAIN), ("line", LINE)] {
            runner.compare(&format!("mannequin/{name}"), "player", || requests(Case { source: mannequin, ..case }));
        }
    }
    for (name, case) in [("line", LINE), ("locomotion-line", LOCOMOTION), ("locomotion-plane", LOCOMOTION_PLANE)] {
        runner.compare(&format!("frame/{name}"), "player", || frame(case));
    }
    for players in [50_000, 100_000, 1_000_000] {
        runner.compare(&format!("threads/{players}-players"), "player", || threads(Case { players, ..LINE }));
    }
}

/// A crowd, the simulation that steers it, and its outputs.
struct Game {
    case: Case,
    crowd: Crowd,
    visible: Vec<Player>,
    offsets: Vec<u32>,
    /// For each frame of a sway, each player's speed and parameter.
    orders: Vec<[Vec<f32>; 2]>,
    x: Param,
    frame: usize,
    events: EventQueue,
    motion: Vec<RootMotion>,
    models: gpu::Models,
    plan: gpu::Plan,
    /// Bytes, as a GPU's mapped memory is.
    requests: Vec<u8>,
}

impl Game {
    fn new(case: Case) -> throng::Result<Game> {
        let mut library = Library::new();
        for number in 0..case.models {
            let mut source = (case.source)();
            source.name = format!("body{number}");
            library.add(source.build()?)?;
        }
        let mut crowd = Crowd::new(&library);
        crowd.set_serial(true);
        let mut rng = fastrand::Rng::with_seed(1);
        let mut visible = Vec::new();
        for model in library.models().iter().cycle().take(case.players) {
            visible.push(spawn(&mut crowd, model, case.plays, &mut rng)?);
        }
        let usual = Vec::from_iter((0..case.players).map(|_| (0.15 + 3.3 * rng.f32(), rng.f32())));
        let orders = (0..SWAY).map(|frame| {
            let sway = |offset: f32| (TAU * (frame as f32 / SWAY as f32 + offset)).sin();
            let speeds = usual.iter().map(|&(_, offset)| 1.0 + 0.1 * sway(offset));
            [speeds.collect(), usual.iter().map(|&(place, offset)| place + 0.05 * sway(offset)).collect()]
        });

        let mut offsets = Vec::new();
        match case.listed {
            Listed::InOrder | Listed::All => {}
            Listed::Culled => visible.retain(|_| rng.bool()),
            Listed::Shuffled => rng.shuffle(&mut visible),
            Listed::AtOffsets => {
                crowd.pose_offsets(&visible, PoseKind::Skin, &mut offsets)?;
                rng.shuffle(&mut offsets);
            }
        }
        let mut game = Game {
            case,
            orders: orders.collect(),
            x: library.models()[0].param("x")?,
            frame: 0,
            events: EventQueue::new(),
            motion: Vec::new(),
            models: gpu::Models::of(library.models())?,
            plan: gpu::Plan::new(PoseKind::Skin),
            requests: vec![0; visible.len() * size_of::<gpu::Request>()],
            crowd,
            visible,
            offsets,
        };
        for _ in 0..WARM_UP {
            game.simulate();
        }
        Ok(game)
    }

    /// Steers, steps with root motion, and polls the footsteps.
    fn simulate(&mut self) {
        let [speeds, places] = &self.orders[self.frame % SWAY];
        self.frame += 1;
        self.crowd.set_speeds_by_slot(speeds).unwrap();
        self.crowd.set_params_by_slot(self.x, places).unwrap();
        self.crowd.step_with_motion(FRAME, &mut self.events, &mut self.motion).unwrap();
        black_box(self.events.of::<Footstep>().filter(|(_, step)| **step == Footstep::LEFT).count());
    }

    fn palettes(&self) -> Vec<Mat3x4> {
        vec![Mat3x4::IDENTITY; self.crowd.pose_len(&self.visible, PoseKind::Skin).unwrap()]
    }

    fn skin(&self, palettes: &mut [Mat3x4]) {
        self.crowd.skin(batch(self.case, &self.visible, &self.offsets), black_box(palettes)).unwrap();
    }

    fn request(&mut self) {
        let batch = batch(self.case, &self.visible, &self.offsets);
        let out = Out::bytes(black_box(&mut self.requests));
        self.crowd.pose_requests(batch, &self.models, out, &mut self.plan).unwrap();
    }
}

fn batch<'a>(case: Case, visible: &'a [Player], offsets: &'a [u32]) -> Batch<'a> {
    let batch = match case.listed {
        Listed::All => Batch::all(),
        Listed::AtOffsets => Batch::of(visible).at(offsets),
        _ => Batch::of(visible),
    };
    batch.ahead(case.ahead)
}

fn spawn(crowd: &mut Crowd, model: &Model, plays: Plays, rng: &mut fastrand::Rng) -> throng::Result<Player> {
    let play = match plays {
        Plays::Clip => Play::looping(model.clip_at(rng.usize(..model.clips().len()))?),
        Plays::Plane => Play::looping(model.blend("Plane")?),
        Plays::Locomotion => Play::looping(model.blend("Move")?),
        Plays::CountedLine => Play::new(model.blend("Line")?).mode(Mode::Laps(1_000_000)),
        _ => Play::looping(model.blend("Line")?),
    };
    let player = crowd.spawn(play.phase(rng.f32()))?;
    if plays == Plays::FadingLine && rng.u8(..10) == 0 {
        // It lasts for as long as the bench looks at it.
        crowd.play(player, play.phase(rng.f32()).fade(10.0))?;
    }
    if plays == Plays::LayeredLine {
        crowd.play((player, model.layer("UpperBody")?), Play::looping(model.clip("Attack")?).phase(rng.f32()))?;
    }
    Ok(player)
}

/// A side that works on a game which other sides share.
fn with(game: &Rc<RefCell<Game>>, mut work: impl FnMut(&mut Game) + 'static) -> impl FnMut() + 'static {
    let game = game.clone();
    move || work(&mut game.borrow_mut())
}

fn requests(case: Case) -> Comparison<'static> {
    let mut game = Game::new(case).unwrap();
    game.request();
    let players = game.visible.len();
    let bytes = (game.requests.len() + game.plan.bytes().len()) as f64 / players as f64;
    let mut palettes = game.palettes();
    let game = Rc::new(RefCell::new(game));
    let mut comparison = Comparison::new(players);
    comparison.side("skin", with(&game, move |game| game.skin(&mut palettes)));
    comparison.side(format!("requests of {bytes:.1} bytes"), with(&game, Game::request));
    comparison.side("limit: filling the requests", with(&game, |game| black_box(&mut game.requests).fill(1)));
    comparison
}

/// All that the CPU does for a crowd in one frame.
fn frame(case: Case) -> Comparison<'static> {
    let game = Game::new(case).unwrap();
    let mut palettes = game.palettes();
    let game = Rc::new(RefCell::new(game));
    let mut comparison = Comparison::new(case.players);
    let skinned = move |game: &mut Game| {
        game.simulate();
        game.skin(&mut palettes);
    };
    let requested = |game: &mut Game| {
        game.simulate();
        game.request();
    };
    comparison.side("with skin", with(&game, skinned));
    comparison.side("with requests", with(&game, requested));
    comparison.side("with no poses", with(&game, Game::simulate));
    comparison
}

fn threads(case: Case) -> Comparison<'static> {
    let game = Rc::new(RefCell::new(Game::new(case).unwrap()));
    let mut comparison = Comparison::new(case.players);
    for (name, serial) in
        [("one thread".to_owned(), true), (format!("{} threads", rayon::current_num_threads()), false)]
    {
        let request = move |game: &mut Game| {
            game.crowd.set_serial(serial);
            game.request();
        };
        comparison.side(name, with(&game, request));
    }
    comparison
}
