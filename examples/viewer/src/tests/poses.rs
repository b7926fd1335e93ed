//! The crate's compute shader against the CPU's pose calls, on a device that has only WebGPU's default limits.

use super::{
    cast::{self, Game},
    common, extremes,
};
use crate::{poser::Poser, screenshot::adapter};
use bytemuck::{Pod, cast_slice};
use std::{path::Path, sync::LazyLock};
use throng::{
    Batch, Crowd, EventQueue, Mat3x4, Model, Play, Player, PoseKind, Ticks,
    author::{BlendSource, ModelSource, builtin},
    glam::Vec3,
    gpu,
};
use wgpu::BufferUsages as Usage;

/// The most that the shader may be out by, as a share of the model's size.
const TOLERANCE: f32 = 1e-4;

static DEVICE: LazyLock<(wgpu::Device, wgpu::Queue)> =
    LazyLock::new(|| pollster::block_on(adapter().unwrap().request_device(&Default::default())).unwrap());
static HUMANOID: LazyLock<Model> = LazyLock::new(cast::humanoid);
static TREE: LazyLock<Model> = LazyLock::new(|| cast::tree(65));

/// How many times as many random crowds, and takes of each file, to try.
fn effort() -> usize {
    std::env::var("THRONG_SEEDS").map_or(1, |times| times.parse().expect("THRONG_SEEDS is a number"))
}

fn poser<'a>(models: impl IntoIterator<Item = &'a Model>, kind: PoseKind) -> Poser {
    Poser::new(&DEVICE.0, &DEVICE.1, gpu::Models::of(models).unwrap(), kind)
}

/// Poses so many `players` into a buffer of `len` zeroed items, and gives those to `read`.
fn on_gpu<T: Pod, R>(
    poser: &mut Poser,
    crowd: &Crowd,
    batch: Batch,
    players: usize,
    len: usize,
    read: impl FnOnce(&[T]) -> R,
) -> R {
    let (device, queue) = &*DEVICE;
    let size = (len.max(16) * size_of::<T>()).next_multiple_of(16) as u64;
    let [output, copy] = [Usage::STORAGE | Usage::COPY_SRC, Usage::COPY_DST | Usage::MAP_READ].map(|usage| {
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    });
    poser.pose(crowd, batch, players, &output).unwrap();
    assert_eq!(poser.plan.output_len(), len);
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&output, 0, &copy, 0, size);
    queue.submit([encoder.finish()]);
    let (mapped, wait) = std::sync::mpsc::channel();
    copy.map_async(wgpu::MapMode::Read, .., move |result| mapped.send(result).unwrap());
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    // Another test's thread may be the one that finishes the mapping.
    wait.recv().unwrap().unwrap();
    read(cast_slice(&copy.get_mapped_range(..).unwrap()[..len * size_of::<T>()]))
}

/// The greater of two errors, which is NaN if either is.
fn worse(a: f32, b: f32) -> f32 {
    if b > a || b.is_nan() { b } else { a }
}

/// Tells how far apart two poses of one model are.
struct Ruler {
    /// The longest side of the smallest box that any of its clips stays in.
    size: f32,
    /// For each matrix, the point that it takes to its joint.
    pivots: Vec<Vec3>,
}

impl Ruler {
    fn new(model: &Model, kind: PoseKind) -> Ruler {
        let sides = model.clips().filter(|clip| !clip.is_additive()).map(|clip| clip.bounds());
        let binds = model.skeleton().skins().iter().flat_map(|skin| skin.inverse_binds());
        let pivots = match kind {
            PoseKind::Skin => binds.map(|bind| bind.to_affine().inverse().translation.into()).collect(),
            _ => vec![Vec3::ZERO; model.skeleton().joints().len()],
        };
        Ruler { size: sides.map(|[low, high]| (high - low).max_element()).fold(f32::MAX, f32::min), pivots }
    }

    /// The most that a joint moves, or a point as far from it as the model is large, as a share of the model's size.
    fn error(&self, found: &[Mat3x4], expected: &[Mat3x4]) -> f32 {
        assert_eq!([found.len(), expected.len()], [self.pivots.len(); 2]);
        let axes = |matrix: &Mat3x4| matrix.rows.map(|row| Vec3::from_slice(&row));
        let scale = expected.iter().flat_map(axes).map(Vec3::length).fold(0.0, f32::max);
        let mut worst = 0.0;
        for ((found, expected), &pivot) in found.iter().zip(expected).zip(&self.pivots) {
            worst = worse(worst, found.transform_point(pivot).distance(expected.transform_point(pivot)) / self.size);
            for (found, expected) in axes(found).into_iter().zip(axes(expected)) {
                worst = worse(worst, found.distance(expected) / scale);
            }
        }
        worst
    }
}

/// Compares one kind of output for `players`, `ahead` of the last step. Gives the worst error.
fn compare(poser: &mut Poser, crowd: &Crowd, players: &[Player], ahead: u32) -> f32 {
    let kind = poser.plan.kind();
    let batch = || Batch::of(players).ahead(Ticks(ahead));
    let mut offsets = Vec::new();
    let len = crowd.pose_offsets(batch(), kind, &mut offsets).unwrap();
    offsets.push(len as u32);
    let ranges = offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize);

    let errors: Vec<f32> = if kind == PoseKind::Morphs {
        let mut expected = vec![0.0; len];
        crowd.morph_weights(batch(), &mut expected).unwrap();
        let found = on_gpu(poser, crowd, batch(), players.len(), len, <[f32]>::to_vec);
        // As a share of the weight itself, where that is over 1.
        let error = |at: usize| (found[at] - expected[at]).abs() / expected[at].abs().max(1.0);
        ranges.map(|range| range.map(error).fold(0.0, worse)).collect()
    } else {
        let mut expected = vec![Mat3x4::IDENTITY; len];
        match kind {
            PoseKind::Skin => crowd.skin(batch(), &mut expected).unwrap(),
            _ => crowd.model_matrices(batch(), &mut expected).unwrap(),
        };
        let found = on_gpu(poser, crowd, batch(), players.len(), len, <[Mat3x4]>::to_vec);
        let rulers = Vec::from_iter(crowd.models().map(|model| (model.id(), Ruler::new(model, kind))));
        let error = |(range, &player): (std::ops::Range<usize>, &Player)| {
            let id = crowd.model_of(player).unwrap().id();
            let (_, ruler) = rulers.iter().find(|(other, _)| *other == id).unwrap();
            ruler.error(&found[range.clone()], &expected[range])
        };
        ranges.zip(players).map(error).collect()
    };
    for (&error, &player) in errors.iter().zip(players) {
        let (model, playback) = (crowd.model_of(player).unwrap().name(), crowd.playback(player).unwrap());
        assert!(error < TOLERANCE, "{kind:?} of {model}, {ahead} ticks ahead, is {error} out: {playback:?}");
    }
    errors.into_iter().fold(0.0, worse)
}

/// Plays a random game, and compares each of `kinds` after steps, after commands, and ahead.
fn play(models: &[&Model], players: usize, frames: usize, kinds: &[PoseKind]) {
    let mut posers = Vec::from_iter(kinds.iter().map(|&kind| (poser(models.iter().copied(), kind), 0.0)));
    for seed in 0..effort() as u64 {
        let mut game = Game::new(models, players, seed);
        for frame in 0..frames {
            game.command(3);
            game.steer_and_step([600, 7_001, 1_200, 50_000][frame % 4]);
            if frame % 3 == 2 {
                game.command(4);
            }
            for (poser, worst) in &mut posers {
                let ahead = [0, 450, 0, 0, 9_000][frame % 5];
                *worst = worse(*worst, compare(poser, &game.crowd, &game.players, ahead));
            }
        }
    }
    for (poser, worst) in posers {
        println!(
            "{:?} of {:?}: within {worst:.1e}",
            poser.plan.kind(),
            Vec::from_iter(models.iter().map(|it| it.name()))
        );
    }
}

#[test]
fn random_crowds_of_mixed_models_match_in_every_kind_of_output() {
    play(&[&HUMANOID, &TREE, &cast::tree(1)], 200, 10, &[PoseKind::Skin, PoseKind::Joints, PoseKind::Morphs]);
}

#[test]
fn random_crowds_of_840_joints_match() {
    play(&[&cast::tree(840)], 20, 5, &[PoseKind::Skin]);
}

#[test]
fn crowds_at_the_end_of_every_fields_range_match_and_so_do_those_whose_models_come_and_go() {
    let mut kept: Option<(Vec<u8>, Poser)> = None;
    extremes::check_each(&mut |models, crowd, players, ahead| {
        kept.take_if(|(bytes, _)| bytes != models.bytes());
        let new = || (models.bytes().to_vec(), Poser::new(&DEVICE.0, &DEVICE.1, models.clone(), PoseKind::Skin));
        compare(&mut kept.get_or_insert_with(new).1, crowd, players, ahead);
    });
}

/// Steers players that loop these blends, and compares their palettes in each frame.
fn steer(model: &Model, blends: &[&str]) {
    let mut poser = poser([model], PoseKind::Skin);
    let mut game = Game::new(&[model], 0, 1);
    for (number, name) in blends.iter().cycle().take(12 * blends.len()).enumerate() {
        let round = number / blends.len();
        // Some start a tick short of the end, where the other clips must not yet have wrapped.
        let phase = [0.0, 0.3, 0.999_999][round % 3];
        let play = Play::looping(model.blend(name).unwrap()).phase(phase).mirrored(round % 2 == 1);
        game.players.push(game.crowd.spawn(play).unwrap());
    }
    let mut worst = 0.0;
    for frame in 0..14 * effort() as u32 {
        game.steer_and_step(frame % 14 * 3_000);
        worst = worse(worst, compare(&mut poser, &game.crowd, &game.players, frame % 2 * 5_000));
    }
    println!("{blends:?}: within {worst:.1e}");
}

#[test]
fn a_blends_clips_keep_in_step_lap_after_lap_whoever_leads() {
    steer(&HUMANOID, &["Line", "Plane", "Cycles", "Unmarked", "Gait", "Strafe"]);
}

/// This holds the shader's `blend_mix` and `evened` to the rules that they are ports of.
#[test]
fn half_strides_evened_times_and_parked_clips_match() {
    steer(&cast::limper(), &cast::LIMPS);
}

#[test]
fn locomotion_blends_match_from_standing_to_past_their_fastest_clips() {
    let mut models = vec![builtin::walker()];
    if let Some(corpus) = common::corpus() {
        // Its clips stay in place, so the blend evens their feet's speeds.
        let clips = ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"];
        let file = corpus.join("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf");
        let mut source = throng::import::read(file).unwrap();
        source.takes.retain(|take| clips.contains(&&*take.name));
        models.push(source.param("speed").blend(BlendSource::locomotion("Move", "speed", clips)).build().unwrap());
    }
    for model in &models {
        let mut poser = poser([model], PoseKind::Skin);
        let mut crowd = Crowd::from(model);
        let play = |number: u8| Play::looping(model.blend("Move").unwrap()).phase(f32::from(number) / 40.0);
        let players = crowd.spawn_many((0..40).map(play)).unwrap();
        for frame in 0..8u32 {
            // Each player stops and sets off again, and half of the speeds are under the walk's.
            let speeds = Vec::from_iter((0..40).map(|number| ((number + 5 * frame) % 20).pow(2) as f32 / 60.0));
            crowd.set_params(&players, model.param("speed").unwrap(), &speeds).unwrap();
            crowd.step(0.23, &mut EventQueue::new()).unwrap();
            compare(&mut poser, &crowd, &players, frame % 2 * 500);
        }
    }
}

/// The file's first takes, and a blend of them.
fn corpus_model(path: &Path) -> Model {
    let mut source: ModelSource = throng::import::read(path).unwrap();
    source.takes.truncate(3 * effort());
    let names = Vec::from_iter(source.takes.iter().map(|take| take.name.clone()));
    if let [first, .., last] = &names[..]
        && first != last
    {
        source = source.blend(BlendSource::weights("Pair", [(&**first, 0.3), (&**last, 0.7)]));
    }
    source.build().unwrap()
}

#[test]
fn every_model_of_the_corpus_matches() {
    let Some(corpus) = common::corpus() else { return };
    let folders =
        std::fs::read_dir(corpus).unwrap().filter_map(|folder| std::fs::read_dir(folder.unwrap().path()).ok());
    let mut files = Vec::from_iter(folders.flatten().map(|file| file.unwrap().path()));
    files.retain(|file| file.extension().is_some_and(|it| it == "glb" || it == "gltf" || it == "fbx"));
    files.sort();
    assert!(files.len() >= 20, "the corpus has only {} models", files.len());

    let mut crowd = Crowd::new(&throng::Library::new());
    let mut random = fastrand::Rng::with_seed(1);
    let mut players = Vec::new();
    for model in files.iter().map(|file| corpus_model(file)) {
        assert!(model.clips().len() > 0, "{} has nothing to play", model.name());
        crowd.add_model(&model).unwrap();
        let mut plays = Vec::from_iter(model.clips().map(|clip| Play::looping(clip.handle())));
        plays.extend(model.blend("Pair").map(Play::looping));
        for (number, play) in plays.iter().cycle().take(8.max(2 * plays.len())).enumerate() {
            let player = crowd.spawn(play.phase(random.f32())).unwrap();
            if number >= 4.max(plays.len()) {
                crowd.play(player, plays[random.usize(..plays.len())].fade(1.0)).unwrap();
            }
            players.push(player);
        }
    }
    crowd.step(0.37, &mut EventQueue::new()).unwrap();
    for kind in [PoseKind::Skin, PoseKind::Joints, PoseKind::Morphs] {
        let worst = compare(&mut poser(crowd.models(), kind), &crowd, &players, 0);
        println!("{kind:?} of {} models: within {worst:.1e}", files.len());
    }
}

#[test]
fn a_crowd_too_large_for_one_binding_or_one_dispatch_matches() {
    const PLAYERS: usize = 66_000;
    // Player `n` plays what player `n % KINDS` does, so the CPU need only pose the first few.
    const KINDS: usize = 101;
    let model = builtin::model();
    let mut crowd = Crowd::from(&model);
    let clip = |number: usize| model.clip_at(number % KINDS % 5).unwrap();
    let play = |number: usize| Play::looping(clip(number)).phase((number % KINDS) as f32 / KINDS as f32);
    let players = crowd.spawn_many((0..PLAYERS).map(play)).unwrap();
    for (number, &player) in players.iter().enumerate().filter(|(number, _)| number % KINDS % 20 == 7) {
        crowd.play(player, Play::looping(clip(number + 1)).fade(1.0)).unwrap();
    }
    crowd.step(0.3, &mut EventQueue::new()).unwrap();
    let len = model.skeleton().palette_len();
    let mut expected = vec![Mat3x4::IDENTITY; KINDS * len];
    crowd.skin(&players[..KINDS], &mut expected).unwrap();

    let mut poser = poser([&model], PoseKind::Skin);
    let ruler = Ruler::new(&model, PoseKind::Skin);
    on_gpu(&mut poser, &crowd, Batch::all(), PLAYERS, PLAYERS * len, |found: &[Mat3x4]| {
        for (found, expected) in found.chunks(len).zip(expected.chunks(len)) {
            assert!(ruler.error(found, expected) < TOLERANCE);
        }
        let bytes = |matrices| cast_slice::<Mat3x4, u8>(matrices);
        for (number, palette) in found.chunks(len).enumerate() {
            assert!(bytes(palette) == bytes(&found[number % KINDS * len..][..len]), "player {number} is wrong");
        }
    });
    assert_eq!(poser.plan.dispatches().last().unwrap().page, 1);
}

#[test]
fn players_go_to_their_own_offsets_on_either_side_of_a_page_and_gaps_are_left_alone() {
    let model = &*TREE;
    let mut game = Game::new(&[model], 6, 3);
    game.command(1);
    game.steer_and_step(3_000);
    let len = model.skeleton().palette_len();
    let page = gpu::Models::of([model]).unwrap().page_len(PoseKind::Skin);
    // The second player starts on the first page's last item.
    let starts = [page + 3 * len, page - 1, 5, page + len, 4 * len, page - 1 - len];
    let offsets = starts.map(|start| start as u32);
    let mut expected = vec![Mat3x4::IDENTITY; starts.len() * len];
    game.crowd.skin(&game.players, &mut expected).unwrap();

    let ruler = Ruler::new(model, PoseKind::Skin);
    let batch = Batch::of(&game.players).at(&offsets);
    on_gpu(&mut poser([model], PoseKind::Skin), &game.crowd, batch, 6, page + 4 * len, |found: &[Mat3x4]| {
        for (start, expected) in starts.into_iter().zip(expected.chunks(len)) {
            assert!(ruler.error(&found[start..][..len], expected) < TOLERANCE, "at {start}");
        }
        for at in (0..8 * len).chain(page - 4 * len..found.len()) {
            let is_taken = starts.iter().any(|&start| (start..start + len).contains(&at));
            assert_eq!(found[at].to_array() != [0.0; 12], is_taken, "at {at}");
        }
    });
}
