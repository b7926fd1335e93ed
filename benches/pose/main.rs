//! Poses, beside per-object playback and beside the time that merely filling their output takes.
//!
//! The built-in character always runs. The corpus's mannequin does too if `THRONG_CORPUS` names the corpus.

mod stronger;
#[path = "../support/mod.rs"]
mod support;
mod tuned;
mod usual;

use std::{
    cell::{LazyCell, RefCell},
    hint::black_box,
    rc::Rc,
};
use stronger::Stronger;
use support::{Comparison, Runner};
use throng::{
    BakedPose, BakedTable, Batch, Crowd, Detail, EventQueue, Library, Mat3x4, Model, Out, Play, Player, PoseKind,
    RootMotion, Simd, Transform,
    adjust::{Adjustment, Footing, Gaze, Ground, Legs, Limb, Look, Reach},
    author::{BlendSource, ModelSource, builtin},
    glam::Vec3,
};
use tuned::{Playing, Tuned};
use usual::Usual;

const PLAYERS: usize = 10_000;
/// The output holds at most this many players (250 MB, far more than any cache), and a larger crowd takes turns in it.
const OUTPUT_PLAYERS: usize = 100_000;

/// A model, and what the benches need to know of it.
struct Subject {
    model: Model,
    fps: f32,
    hand: &'static str,
}

impl Subject {
    /// Adds the blend `Pair`: two gaits at equal weights, in sync.
    fn new(source: ModelSource, fps: f32, hand: &'static str, gaits: [&str; 2]) -> Subject {
        let model = source.blend(BlendSource::weights("Pair", gaits.map(|gait| (gait, 0.5)))).build().unwrap();
        Subject { model, fps, hand }
    }
}

fn main() {
    let mut runner = Runner::from_args();
    run(&mut runner, "builtin", || Subject::new(builtin::source(), 30.0, "RightHand", ["Walk", "Run"]));
    #[cfg(feature = "import")]
    if let Some(corpus) = std::env::var_os("THRONG_CORPUS") {
        run(&mut runner, "mannequin", || {
            let path = std::path::Path::new(&corpus).join("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf");
            Subject::new(throng::import::read(path).unwrap(), 24.0, "DEF-hand.R", ["Walk_Loop", "Jog_Fwd_Loop"])
        });
    }
}

fn run(runner: &mut Runner, name: &str, subject: impl FnOnce() -> Subject) {
    let subject = LazyCell::new(subject);
    for players in [1, 10, 100, 1_000, PLAYERS, 100_000, 1_000_000] {
        runner.compare(&format!("skin/{players}-players/{name}"), "joint", || skinning(&Cast::new(&subject, players)));
    }
    runner.compare(&format!("blend/{name}"), "joint", || blending(&Cast::new(&subject, PLAYERS)));
    runner.compare(&format!("outputs/{name}"), "player", || outputs(&Cast::new(&subject, PLAYERS)));
    runner.compare(&format!("adjust/{name}"), "player", || adjusting(&Cast::new(&subject, PLAYERS)));
    for players in [100, 850, 2_000, PLAYERS, 100_000] {
        runner
            .compare(&format!("threads/{players}-players/{name}"), "joint", || threads(&Cast::new(&subject, players)));
    }
}

/// Characters that each loop a random clip from a random time, and the output that all sides share.
struct Cast<'a> {
    subject: &'a Subject,
    playing: Rc<[Playing]>,
    len: usize,
    out: Rc<RefCell<Vec<Mat3x4>>>,
}

impl<'a> Cast<'a> {
    fn new(subject: &'a Subject, players: usize) -> Cast<'a> {
        let (mut rng, clips) = (fastrand::Rng::with_seed(1), Vec::from_iter(subject.model.clips()));
        let playing = (0..players).map(|_| {
            let clip = rng.usize(..clips.len());
            Playing { clip, seconds: rng.f32() * 0.99 * clips[clip].length().seconds() as f32, weight: 1.0 }
        });
        let len = subject.model.skeleton().palette_len();
        let out = Rc::new(RefCell::new(vec![Mat3x4::IDENTITY; players.min(OUTPUT_PLAYERS) * len]));
        Cast { subject, playing: playing.collect(), len, out }
    }

    fn comparison(&self) -> Comparison<'static> {
        Comparison::new(self.playing.len() * self.len)
    }

    /// A crowd that stays on one thread, with one of `plays` for each character.
    fn crowd_of(&self, plays: impl Iterator<Item = Play>) -> (Crowd, Vec<Player>) {
        let mut crowd = Crowd::new(&Library::from(self.subject.model.clone()));
        crowd.set_serial(true);
        let players = crowd.spawn_many(plays).unwrap();
        // Starts the clocks, without moving the poses far from the baselines'.
        crowd.step(throng::Ticks(1), &mut EventQueue::new()).unwrap();
        (crowd, players)
    }

    fn crowd(&self) -> (Crowd, Vec<Player>) {
        let clip = |playing: &Playing| self.subject.model.clip_at(playing.clip).unwrap();
        self.crowd_of(self.playing.iter().map(|playing| Play::looping(clip(playing)).starting_at(playing.seconds)))
    }

    fn skinning(&self, (crowd, players): (Crowd, Vec<Player>)) -> impl FnMut() + use<> {
        let out = self.out.clone();
        move || {
            for some in black_box(&players).chunks(OUTPUT_PLAYERS) {
                crowd.skin(some, black_box(&mut *out.borrow_mut())).unwrap();
            }
        }
    }

    /// Has `skin` write the palette of each of `characters`.
    fn each<C, F: FnMut(&mut C, &mut [Mat3x4])>(
        &self,
        mut characters: Vec<C>,
        mut skin: F,
    ) -> impl FnMut() + use<C, F> {
        let (out, len) = (self.out.clone(), self.len);
        move || {
            for some in black_box(&mut characters).chunks_mut(OUTPUT_PLAYERS) {
                let mut out = out.borrow_mut();
                some.iter_mut().zip(black_box(&mut *out).chunks_exact_mut(len)).for_each(|(one, out)| skin(one, out));
            }
        }
    }

    /// Checks that a side writes what `expected` holds, but for the baselines' coarser keys, and gives it back.
    fn checked<F: FnMut()>(&self, expected: &[f32], mut side: F) -> F {
        let written = self.written(&mut side);
        let error =
            written.iter().zip(expected).map(|(a, b)| f64::from((a - b).abs())).sum::<f64>() / expected.len() as f64;
        assert!(error < 2e-3, "a side is off by {error} on average");
        side
    }

    /// The start of what a side writes.
    fn written(&self, side: &mut impl FnMut()) -> Vec<f32> {
        self.out.borrow_mut().fill(Mat3x4::IDENTITY);
        side();
        self.out.borrow().iter().take(100_000).flat_map(|matrix| matrix.to_array()).collect()
    }
}

fn skinning(cast: &Cast<'_>) -> Comparison<'static> {
    let (mut comparison, mut tuned) = (cast.comparison(), Tuned::new(&cast.subject.model, cast.subject.fps));
    let (usual, expected) = (Usual::new(&tuned), cast.written(&mut cast.skinning(cast.crowd())));
    let stronger = Stronger::new(&tuned);
    let side = cast.each(cast.playing.to_vec(), move |playing, out| tuned.skin(&[*playing], out));
    comparison.side("tuned per-object (glam)", cast.checked(&expected, side));
    comparison.baseline("stronger per-object", || {
        let mut stronger = stronger.clone();
        let playing = cast.playing.clone();
        let out = cast.out.clone();
        cast.checked(
            &expected,
            #[inline(always)]
            move || {
                for some in black_box(&playing).chunks(OUTPUT_PLAYERS) {
                    stronger.skin(some, black_box(&mut *out.borrow_mut()));
                }
            },
        )
    });
    // A million of these characters would take 6 GB.
    if cast.playing.len() <= OUTPUT_PLAYERS {
        let characters = cast.playing.iter().map(|playing| usual.character(*playing)).collect();
        let side = cast.each(characters, move |character, out| usual.skin(character, out));
        comparison.side("usual per-object", cast.checked(&expected, side));
    }
    for simd in Simd::available() {
        let (mut crowd, players) = cast.crowd();
        crowd.set_simd(simd).unwrap();
        comparison.side(simd, cast.checked(&expected, cast.skinning((crowd, players))));
    }
    let (out, turns) = (cast.out.clone(), cast.playing.len().div_ceil(OUTPUT_PLAYERS));
    comparison.side("fill the output", move || {
        (0..turns).for_each(|_| black_box(bytemuck::cast_slice_mut::<_, u8>(&mut out.borrow_mut())).fill(1));
    });
    comparison
}

/// A synced blend of two gaits, beside one of those gaits alone.
fn blending(cast: &Cast<'_>) -> Comparison<'static> {
    let (model, mut comparison, mut rng) = (&cast.subject.model, cast.comparison(), fastrand::Rng::with_seed(2));
    let blend = model.blends().find(|blend| blend.name() == "Pair").unwrap();
    let (gaits, phases) = (Vec::from_iter(blend.clips()), Vec::from_iter(cast.playing.iter().map(|_| rng.f32())));
    for (name, play) in [("one clip", Play::looping(gaits[0].handle())), ("two clips", Play::looping(blend.handle()))] {
        comparison.side(name, cast.skinning(cast.crowd_of(phases.iter().map(|phase| play.phase(*phase)))));
    }
    let half = |gait: usize, phase: f32| Playing {
        clip: gaits[gait].index(),
        seconds: phase * gaits[gait].length().seconds() as f32,
        weight: 0.5,
    };
    let (pairs, mut tuned) =
        (phases.iter().map(|phase| [half(0, *phase), half(1, *phase)]), Tuned::new(model, cast.subject.fps));
    comparison.side("two clips, tuned per-object", cast.each(pairs.collect(), move |pair, out| tuned.skin(pair, out)));
    comparison
}

/// The cheaper outputs, and mapped memory, beside a full pose.
fn outputs(cast: &Cast<'_>) -> Comparison<'static> {
    let mut comparison = Comparison::new(cast.playing.len());
    comparison.side("full pose", cast.skinning(cast.crowd()));

    let ((crowd, players), out) = (cast.crowd(), cast.out.clone());
    comparison.side("full pose, as mapped bytes", move || {
        crowd.skin(&players, Out::bytes(black_box(bytemuck::cast_slice_mut(&mut out.borrow_mut())))).unwrap();
    });

    let (mut crowd, players) = cast.crowd();
    players.iter().for_each(|player| crowd.set_detail(*player, Detail::REDUCED).unwrap());
    comparison.side("reduced joint set", cast.skinning((crowd.clone(), players.clone())));
    let out = cast.out.clone();
    comparison.side("reduced joint set, compact", move || {
        crowd.skin(Batch::of(&players).compact(), black_box(&mut *out.borrow_mut())).unwrap();
    });

    let ((crowd, players), out, hand) = (cast.crowd(), cast.out.clone(), cast.subject.hand);
    comparison.side("socket of a hand", move || {
        crowd.sockets(&players, hand, black_box(&mut *out.borrow_mut())).unwrap();
    });

    let ((crowd, players), table) = (cast.crowd(), BakedTable::new(&cast.subject.model, 30.0).unwrap());
    let mut out = vec![BakedPose::default(); players.len()];
    comparison.side("baked", move || {
        crowd.baked(&players, &table, black_box(&mut out)).unwrap();
    });

    let (crowd, players) = cast.crowd();
    let mut boxes = vec![[Vec3::ZERO; 2]; players.len()];
    comparison.side("bounds", move || {
        crowd.bounds(&players, black_box(&mut boxes)).unwrap();
    });

    let (crowd, players) = cast.crowd();
    let mut motion = vec![RootMotion::default(); players.len()];
    comparison.side("root motion, 10 ms ahead", move || {
        crowd.motion_ahead(Batch::of(&players).ahead(0.01), black_box(&mut motion)).unwrap();
    });

    let (crowd, players) = cast.crowd();
    let mut locals = vec![Transform::IDENTITY; crowd.pose_len(&players, PoseKind::Joints).unwrap()];
    crowd.local_transforms(&players, &mut locals).unwrap();
    let given = locals.clone();
    comparison.side("local transforms", move || {
        crowd.local_transforms(&players, black_box(&mut locals)).unwrap();
    });

    let (crowd, players) = cast.crowd();
    let out = cast.out.clone();
    comparison.side("full pose, from the game's joints", move || {
        crowd.skin(Batch::of(&players).with_locals(black_box(&given)), &mut *out.borrow_mut()).unwrap();
    });
    comparison
}

/// Adjusted skinning, beside plain skinning. Every player has a target and a slope of its own.
fn adjusting(cast: &Cast<'_>) -> Comparison<'static> {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut within = |size: f32| (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * size;
    let each = || 0..cast.playing.len();
    let looks = &*Vec::from_iter(each().map(|_| Look::at(Vec3::Y + within(10.0)))).leak();
    let reaches = &*Vec::from_iter(each().map(|_| Reach::to(Vec3::Y + within(1.0)))).leak();
    let mut ground = || Ground::under_foot(within(0.4).y, Vec3::Y + within(0.7));
    let footings = &*Vec::from_iter(each().map(|_| Footing::new(ground(), ground()))).leak();
    let feet = Adjustment::feet(Legs::HUMANOID, footings);
    let look = Adjustment::look(Gaze::HEAD, looks);

    let (crowd, players) = cast.crowd();
    let few = &*Vec::from_iter(players.iter().copied().step_by(100)).leak();
    let of_few = vec![
        Adjustment::feet(Legs::HUMANOID, &footings[..few.len()]).only(few),
        Adjustment::look(Gaze::HEAD, &looks[..few.len()]).only(few),
    ];
    let mut comparison = Comparison::new(players.len());
    for (name, adjustments) in [
        ("no adjustments", Vec::new()),
        ("a look and two feet", vec![feet, look]),
        ("a look", vec![look]),
        ("two feet", vec![feet]),
        ("a reach", vec![Adjustment::reach(Limb::RIGHT_ARM, reaches)]),
        ("a look and two feet, for 1 in 100", of_few),
    ] {
        let (crowd, players, out) = (crowd.clone(), players.clone(), cast.out.clone());
        comparison.side(name, move || {
            crowd.skin(Batch::of(&players).adjusted(&adjustments), black_box(&mut *out.borrow_mut())).unwrap();
        });
    }
    comparison
}

fn threads(cast: &Cast<'_>) -> Comparison<'static> {
    let mut comparison = cast.comparison();
    for (name, threads) in [("one thread", 1), ("two threads", 2)] {
        let ((mut crowd, players), out) = (cast.crowd(), cast.out.clone());
        crowd.set_serial(false);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        comparison.side(name, move || {
            let out = &mut *out.borrow_mut();
            pool.install(|| crowd.skin(&players, black_box(out))).unwrap();
        });
    }
    let ((crowd, players), out, len) = (cast.crowd(), cast.out.clone(), cast.len);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    comparison.side("limit: a half on each thread", move || {
        let (out, (first, second)) = (&mut *out.borrow_mut(), players.split_at(players.len() / 2));
        let (front, back) = black_box(out).split_at_mut(first.len() * len);
        pool.join(|| crowd.skin(first, front).unwrap(), || crowd.skin(second, back).unwrap());
    });
    comparison
}
