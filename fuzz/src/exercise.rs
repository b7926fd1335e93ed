//! Uses what has opened, as a game would: a reader is only sound if all that it accepts can be played and posed.

use throng::{
    BakedPose, BakedTable, Batch, Crowd, Detail, EventQueue, Footstep, Library, Mat3x4, Mode, Model, Out, Play, Player,
    PoseKind, Record, RootMotion, Simd, Snapshot, Ticks, Transform,
};

/// Outputs of more items than this are skipped: a large model is slow, but not wrong.
const MAX_ITEMS: usize = 20_000;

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
pub fn library(library: &Library) {
    let bytes = library.to_bytes();
    let again = Library::from_bytes(&bytes).expect("a library's own pack opens");
    assert!(again.to_bytes() == bytes, "a pack changed by being opened and written");

    let mut crowd = Crowd::new(library);
    crowd.set_serial(true);
    library.models().iter().take(2).for_each(|model| populate(&mut crowd, model));
    run(&mut crowd);
    again.models().iter().take(2).for_each(|model| crowd.replace_model(model).unwrap());
    step(&mut crowd, Ticks(9_000));
    again.models().iter().take(2).for_each(|model| baked(&crowd, model));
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

/// Steps and poses a crowd on every back end, which must agree, as must a copy made through a snapshot's bytes.
pub fn run(crowd: &mut Crowd) {
    let mut copy = crowd.clone();
    copy.restore_bytes(&saved(crowd).to_bytes().unwrap()).expect("a crowd's own snapshot restores");
    assert_eq!(copy.checksum(), crowd.checksum(), "restoring changed the checksum");
    let back_ends: Vec<_> = Simd::available().collect();
    for (round, ticks) in [600, 15_000, 100_000].map(Ticks).into_iter().enumerate() {
        crowd.set_simd(back_ends[round % back_ends.len()]).unwrap();
        copy.set_simd(back_ends[(round + 1) % back_ends.len()]).unwrap();
        pose(crowd, 0.01);
        assert!(step(crowd, ticks) == step(&mut copy, ticks), "a restored crowd fired or travelled differently");
        assert_eq!(copy.checksum(), crowd.checksum(), "a restored crowd went another way");
    }
}

/// A step's records, and the bits of its root motion.
pub fn step(crowd: &mut Crowd, ticks: Ticks) -> (Vec<Record>, Vec<u32>) {
    let (mut queue, mut motion) = (EventQueue::new(), Vec::<RootMotion>::new());
    queue.set_limit(2_000);
    crowd.step_with_motion(ticks, &mut queue, &mut motion).unwrap();
    read(&queue);
    (queue.records().copied().collect(), bytemuck::cast_slice(&motion).to_vec())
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

/// Writes every kind of pose, `ahead` seconds on, and returns whether all of the numbers were finite.
pub fn pose(crowd: &Crowd, ahead: f64) -> bool {
    let players: Vec<Player> = crowd.players().collect();
    let lengths = [PoseKind::Skin, PoseKind::Joints, PoseKind::Morphs].map(|kind| crowd.pose_len(&players, kind));
    let [skin, joints, morphs] = lengths.map(Result::unwrap);
    if skin + joints + morphs > MAX_ITEMS {
        return true;
    }
    let batch = || Batch::of(&players).ahead(ahead);
    // Unaligned, and with bytes either side that must stay as they are.
    let mut mapped = vec![0xa5; skin * size_of::<Mat3x4>() + 130];
    let end = mapped.len() - 65;
    crowd.skin(batch(), Out::bytes(&mut mapped[65..end])).unwrap();
    assert!(mapped[..65] == [0xa5; 65] && mapped[end..] == [0xa5; 65], "skinning wrote outside its output");

    let (mut matrices, mut weights) = (vec![Mat3x4::IDENTITY; joints + players.len()], vec![0.0; morphs]);
    let mut locals = vec![Transform::IDENTITY; joints];
    crowd.model_matrices(&players, &mut matrices[..joints]).unwrap();
    crowd.local_transforms(batch(), &mut locals).unwrap();
    crowd.morph_weights(batch(), &mut weights).unwrap();
    if let Some(last) = crowd.models().map(|model| model.skeleton().joints().len()).min().and_then(|n| n.checked_sub(1))
    {
        crowd.sockets(batch(), last, &mut matrices[joints..]).unwrap();
    }
    for &player in &players {
        let playback = crowd.playback(player).unwrap();
        let ranges = crowd.open_ranges(player).unwrap().count();
        std::hint::black_box((playback.time(), playback.phase(), playback.laps(), playback.state(), ranges));
        std::hint::black_box((playback.speed(), playback.fade(), playback.mode(), playback.is_finished()));
    }
    let palettes: Vec<f32> = bytemuck::pod_collect_to_vec(&mapped[65..end]);
    palettes.iter().chain(bytemuck::cast_slice(&matrices)).chain(&weights).all(|number| number.is_finite())
        && locals.iter().all(|local| local.to_affine().is_finite())
}

/// Bakes a model, if that is quick, and checks that its players' places are within the table.
pub fn baked(crowd: &Crowd, model: &Model) {
    let frames: f64 = model.clips().map(|clip| clip.length().seconds() * 4.0 + 4.0).sum();
    if frames * (model.skeleton().joints().len() + model.skeleton().palette_len() + 1) as f64 > MAX_ITEMS as f64 {
        return;
    }
    let table = BakedTable::new(model, 2.0).unwrap();
    let players: Vec<_> =
        crowd.players().filter(|&player| crowd.model_of(player).unwrap().id() == model.id()).collect();
    let mut poses = vec![BakedPose::default(); players.len()];
    crowd.baked(Batch::of(&players).ahead(0.02), &table, &mut poses).unwrap();
    for pose in poses {
        assert!(
            pose.frames.iter().all(|&frame| (frame as usize) < table.frame_count()),
            "{pose:?} is outside its table"
        );
        assert!((0.0..=1.0).contains(&pose.fraction));
    }
}
