//! Uses what has opened, as a game would: a reader is only sound if all that it accepts can be played and posed.

use crate::{
    adjustments::adjust,
    poses::{self, Trust},
    seeds,
    tape::Tape,
};
use std::sync::LazyLock;
use throng::{
    Batch, Course, Crowd, Detail, EventQueue, Follower, Footstep, Library, Mode, Model, Play, Record, RootMotion, Simd,
    Snapshot, Ticks, glam::Vec2,
};

static ADJUSTMENTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| seeds::noise(256, 500));

/// Every clip, blend and machine of a model.
pub fn plays(model: &Model) -> Vec<Play> {
    let clips = model.clips().map(|clip| Play::new(clip.handle()));
    let blends = model.blends().map(|blend| Play::new(blend.handle()));
    clips.chain(blends).chain(model.machines().map(|machine| Play::new(machine.handle()))).collect()
}

pub fn saved(crowd: &Crowd) -> Snapshot {
    let mut snapshot = Snapshot::new();
    crowd.save(&mut snapshot);
    snapshot
}

/// Plays everything in a library, and checks that it survives a pack and its crowd a snapshot.
pub fn library(library: &Library, trust: Trust) {
    let bytes = library.to_bytes();
    let again = Library::from_bytes(&bytes).expect("a library's own pack opens");
    assert!(again.to_bytes() == bytes, "a pack changed by being opened and written");

    let mut crowd = Crowd::new(library);
    crowd.set_serial(true);
    library.models().iter().take(2).for_each(|model| populate(&mut crowd, model));
    run(&mut crowd, trust);
    let mut tape = Tape(&ADJUSTMENTS[xxhash_rust::xxh3::xxh3_64(&bytes) as usize % ADJUSTMENTS.len()]);
    (0..4).for_each(|_| adjust(&mut tape, &crowd, trust));
    library.models().iter().take(2).for_each(|model| follow(&mut crowd, model));
    step(&mut crowd, Ticks(600));
    again.models().iter().take(2).for_each(|model| crowd.replace_model(model).unwrap());
    step(&mut crowd, Ticks(9_000));
    again.models().iter().take(2).for_each(|model| poses::baked(&crowd, model));
}

fn populate(crowd: &mut Crowd, model: &Model) {
    let plays = plays(model);
    let layers: Vec<_> = model.layers().skip(1).filter_map(|(name, _)| model.layer(name).ok()).collect();
    for (index, &play) in plays.iter().enumerate().take(24) {
        let other =
            [play.speed(-1.5).mirrored(true), play.mode(Mode::PingPong).speed(7.0), play.speed(-0.5)][index % 3];
        let next = plays[(index + 1) % plays.len()];
        // Refusals are fine: few clips suit every layer, or have a twin.
        let _ = crowd.spawn(play);
        let Ok(player) = crowd.spawn(other).or_else(|_| crowd.spawn(Play::nothing().model(model))) else { continue };
        let _ = crowd.play(player, next.fade(0.3).synced(true));
        let _ = crowd.queue(player, play.fade(0.1));
        layers.iter().for_each(|&layer| drop(crowd.play((player, layer), play.fade(0.2))));
        for (at, (name, _)) in model.params().take(4).enumerate() {
            crowd.set_param(player, model.param(name).unwrap(), (index + at) as f32 * 0.3 - 1.0).unwrap();
        }
        model.triggers().take(2).for_each(|name| crowd.trigger(player, model.trigger(name).unwrap()).unwrap());
        crowd.set_detail(player, [Detail::FULL, Detail::REDUCED][index % 2]).unwrap();
    }
}

/// Has a model's players stand, creep, run and back away, by each of its locomotion blends.
fn follow(crowd: &mut Crowd, model: &Model) {
    let players = Vec::from_iter(crowd.players().filter(|&player| crowd.model_of(player).unwrap().id() == model.id()));
    let velocities = [Vec2::ZERO, Vec2::new(0.0, 0.2), Vec2::new(30.0, 1.0), Vec2::new(-0.3, -1.0), Vec2::Y];
    let velocities = Vec::from_iter(velocities.into_iter().cycle().take(players.len()));
    for blend in model.blends().filter(|blend| blend.is_locomotion()).take(4) {
        let mut follower = Follower::new(model, blend.handle()).unwrap().smoothing(0.0).turn_rate(blend.index() as f32);
        let mut courses = vec![Course::default(); players.len()];
        follower.follow(crowd, &players, &velocities, Ticks(600), &mut courses).unwrap();
    }
}

/// Steps and poses a crowd on every back end, which must agree, as must a copy made through a snapshot's bytes.
pub fn run(crowd: &mut Crowd, trust: Trust) {
    let mut copy = crowd.clone();
    copy.restore_bytes(&saved(crowd).to_bytes().unwrap()).expect("a crowd's own snapshot restores");
    assert_eq!(copy.checksum(), crowd.checksum(), "restoring changed the checksum");
    let back_ends: Vec<_> = Simd::available().collect();
    for (round, ticks) in [600, 15_000, 100_000].map(Ticks).into_iter().enumerate() {
        crowd.set_simd(back_ends[round % back_ends.len()]).unwrap();
        copy.set_simd(back_ends[(round + 1) % back_ends.len()]).unwrap();
        // Before the first step, parameters that were set have yet to be weighed. Posing takes the most time, so twice does.
        if round < 2 {
            poses::pose(crowd, Ticks(360), trust);
        }
        read_back(crowd);
        assert!(step(crowd, ticks) == step(&mut copy, ticks), "a restored crowd fired or travelled differently");
        assert_eq!(copy.checksum(), crowd.checksum(), "a restored crowd went another way");
    }
}

/// A step's records, and the bits of its root motion.
pub fn step(crowd: &mut Crowd, ticks: Ticks) -> (Vec<Record>, Vec<u32>) {
    let (mut queue, mut motion) = (EventQueue::new(), Vec::<RootMotion>::new());
    queue.set_limit(2_000);
    step_as_foreseen(crowd, ticks, &mut queue, &mut motion);
    read(&queue);
    (queue.records().copied().collect(), bytemuck::cast_slice(&motion).to_vec())
}

/// Takes a step, whose root motion must be what `motion_ahead` said that it would be.
pub fn step_as_foreseen(crowd: &mut Crowd, ticks: Ticks, queue: &mut EventQueue, motion: &mut Vec<RootMotion>) {
    let mut foreseen = vec![RootMotion::default(); crowd.len()];
    crowd.motion_ahead(Batch::all().ahead(ticks), &mut foreseen).unwrap();
    crowd.step_with_motion(ticks, queue, motion).unwrap();
    let is_a_number = |motion: &RootMotion| !motion.translation.is_nan() && !motion.turn.is_nan();
    for (player, foreseen) in crowd.players().zip(&foreseen).filter(|(_, foreseen)| is_a_number(foreseen)) {
        assert_eq!(motion[player.slot()], *foreseen, "{player} went another way than was foreseen");
    }
}

/// Follows every index in every record.
pub fn read(queue: &EventQueue) {
    for event in queue.iter() {
        let state =
            event.machine_info().zip(event.state_index()).map(|(machine, at)| machine.states().nth(at).unwrap());
        let clip = event.clip_info().map(|clip| clip.name());
        std::hint::black_box((event.name(), event.time(), event.layer(), event.payload::<Footstep>(), state, clip));
    }
}

/// Asks what each player is doing.
pub fn read_back(crowd: &Crowd) {
    for player in crowd.players() {
        let playback = crowd.playback(player).unwrap();
        let ranges = crowd.open_ranges(player).unwrap().count();
        std::hint::black_box((playback.time(), playback.phase(), playback.laps(), playback.state(), ranges));
        std::hint::black_box((playback.speed(), playback.fade(), playback.mode(), playback.is_finished()));
    }
}
