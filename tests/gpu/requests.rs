//! What requests say, and what they and the models take.

use crate::{
    HUMANOID, TREE,
    cast::Game,
    counting,
    layouts::{Request, Sample, samples},
    request,
};
use throng::{
    Batch, Crowd, Detail, EventQueue, Footstep, Mode, Out, Play, PoseKind, Ticks,
    author::{BlendShape, BlendSource, ClipSource, EventSource, JointSource, ModelSource, builtin},
    gpu,
};

#[test]
fn a_clip_and_a_steered_blend_each_take_one_request_of_32_bytes() {
    let model = builtin::model();
    let mut crowd = Crowd::from(&model);
    let run = model.clip("Run").unwrap();
    let plain = crowd.spawn(Play::looping(run).speed(0.3333).mirrored(true)).unwrap();
    let blended = crowd.spawn(model.blend("Locomotion").unwrap()).unwrap();
    crowd.set_detail(plain, Detail::REDUCED).unwrap();
    // A quarter of the way from the walk to the run.
    let speed = 0.75 * builtin::WALK_SPEED + 0.25 * builtin::RUN_SPEED;
    crowd.set_param(blended, model.param("speed").unwrap(), speed).unwrap();
    crowd.step(Ticks(1_001), &mut EventQueue::new()).unwrap();

    let (requests, plan) = request(&crowd, &[plain, blended], 2);
    assert_eq!((size_of::<gpu::Request>(), plan.bytes().len()), (32, 256));
    let [plain, blended] = requests[..] else { panic!("{requests:?}") };
    // 1,001 ticks at 0.3333 are 333.6333.
    assert_eq!((plain.source, plain.time), (run.index() as u16, 3_336_333));
    assert_eq!((plain.offset, plain.flags, plain.sample_count), (0, Request::MIRRORED | Request::REDUCED, 0));
    assert_eq!((blended.offset, blended.flags, blended.sample_count), (53, Request::BLEND, 0));
    assert_eq!((blended.members, blended.leader), ([1, 2, 255], 1));
    assert!(blended.shares[0].abs_diff(8_192) <= 1 && blended.shares[1] == 0, "{blended:?}");
}

#[test]
fn a_locomotion_blend_takes_one_request_which_says_where_its_idle_is_parked() {
    let model = builtin::walker();
    let mut crowd = Crowd::from(&model);
    let player = crowd.spawn(model.blend("Move").unwrap()).unwrap();
    crowd.step(Ticks(12_345), &mut EventQueue::new()).unwrap();
    // At a quarter of its speed, the walk has half of the weight.
    crowd.set_param(player, model.param("speed").unwrap(), builtin::WALK_SPEED / 4.0).unwrap();
    crowd.step(Ticks(9_000), &mut EventQueue::new()).unwrap();

    let (requests, _) = request(&crowd, player, 1);
    let Request { flags, sample_count, members, leader, shares, parked, .. } = requests[0];
    assert_eq!((flags, sample_count, parked), (Request::BLEND, 0, 12_345));
    assert_eq!((members, leader, shares), ([0, 1, 255], 1, [16_384, 0]));
}

#[test]
fn a_locomotion_blend_whose_idle_lasts_over_233_seconds_goes_as_samples() {
    for (seconds, is_tabulated) in [(233, true), (234, false)] {
        let clips = vec![("Idle".into(), Some(0.0)), ("Glide".into(), Some(1.0))];
        let source = ModelSource::new("glider").joint(JointSource::new("Root")).param("x");
        let source = source.clip(ClipSource::still("Idle", f64::from(seconds))).clip(ClipSource::still("Glide", 1.0));
        let model =
            source.blend(BlendSource::new("Move", BlendShape::LocomotionLine("x".into(), clips))).build().unwrap();
        let mut crowd = Crowd::from(&model);
        let player = crowd.spawn(model.blend("Move").unwrap()).unwrap();
        let last_tick = seconds * Ticks::PER_SECOND - 1;
        crowd.step(Ticks(last_tick), &mut EventQueue::new()).unwrap();
        crowd.set_param(player, model.param("x").unwrap(), 0.5).unwrap();
        crowd.step(0.1, &mut EventQueue::new()).unwrap();
        let (requests, _) = request(&crowd, player, 1);
        let expected = if is_tabulated { (Request::BLEND, last_tick, 0) } else { (0, 0, 1) };
        assert_eq!((requests[0].flags, requests[0].parked, requests[0].sample_count), expected);
    }
}

#[test]
fn a_fade_and_a_layer_each_add_a_sample_with_their_weights() {
    let model = builtin::model();
    let [idle, walk, attack] = ["Idle", "Walk", "Attack"].map(|name| model.clip(name).unwrap());
    let mut crowd = Crowd::from(&model);
    let [fading, layered, resting] = [(); 3].map(|()| crowd.spawn(idle).unwrap());
    crowd.play(fading, Play::looping(walk).starting_at(0.5).fade(1.0)).unwrap();
    let upper = (layered, model.layer("UpperBody").unwrap());
    crowd.play(upper, attack).unwrap();
    crowd.set_layer_weight(upper, 0.2).unwrap();
    crowd.stop(resting).unwrap();
    crowd.step(0.25, &mut EventQueue::new()).unwrap();

    let (requests, plan) = request(&crowd, Batch::all(), 3);
    let fields = |it: &Sample| (usize::from(it.clip), it.time() / 10_000, it.weight, it.layer);
    let samples_of =
        |place: usize| Vec::from_iter(samples(&plan, &plan.dispatches()[0], &requests[place]).iter().map(fields));
    assert_eq!((usize::from(requests[0].source), requests[0].time / 10_000), (idle.index(), 9_000));
    assert_eq!(samples_of(0), [(walk.index(), 27_000, 0.25, 0)]);
    assert_eq!(samples_of(1), [(attack.index(), 9_000, 0.2, 1)]);
    assert_eq!((requests[2].source, samples_of(2)), (Sample::REST, Vec::new()));
}

#[test]
fn only_a_blend_of_up_to_three_short_smooth_clips_that_loops_forward_goes_without_samples() {
    let mut crowd = Crowd::from(&*TREE);
    let looping = |name| Play::looping(TREE.blend(name).unwrap()).phase(0.5);
    let cases = [
        (looping("Cycles"), 0),
        (looping("Unmarked"), 0),
        (looping("Line"), 0),
        (looping("Line").mode(Mode::Once), 1),
        (looping("Line").speed(-1.0), 1),
        (looping("WithSteps"), 1),
        (looping("WithSlow"), 1),
        (looping("Five"), 4),
    ];
    crowd.spawn_many(cases.map(|(play, _)| play)).unwrap();
    crowd.step(0.1, &mut EventQueue::new()).unwrap();
    let (requests, _) = request(&crowd, Batch::all(), cases.len());
    let forms = Vec::from_iter(requests.iter().map(|it| (it.flags & Request::BLEND != 0, it.sample_count)));
    assert_eq!(forms, cases.map(|(_, samples)| (samples == 0, samples)));
}

#[test]
fn a_blend_whose_clips_take_over_64_laps_to_line_up_goes_as_samples() {
    for (cycles, is_tabulated) in [([7, 9], true), ([5, 13], false)] {
        let mut source = ModelSource::new("walker").joint(JointSource::new("Root"));
        for (name, cycles) in ["First", "Second"].into_iter().zip(cycles) {
            let step = |cycle: u32| EventSource::at("Step", f64::from(cycle)).payload(Footstep::LEFT);
            source =
                source.clip((0..cycles).map(step).fold(ClipSource::still(name, f64::from(cycles)), ClipSource::event));
        }
        let model = source.blend(BlendSource::weights("Both", [("First", 0.6), ("Second", 0.4)])).build().unwrap();
        let mut crowd = Crowd::from(&model);
        let player = crowd.spawn(model.blend("Both").unwrap()).unwrap();
        // The first clip leads, and ends its 125th lap.
        crowd.step(f64::from(cycles[0]) * 125.5, &mut EventQueue::new()).unwrap();
        let (requests, _) = request(&crowd, player, 1);
        let expected = if is_tabulated { (Request::BLEND, 62, 0) } else { (0, 0, 1) };
        assert_eq!((requests[0].flags, requests[0].lap, requests[0].sample_count), expected);
    }
}

#[test]
fn requests_ahead_give_the_playheads_of_a_crowd_that_has_stepped_so_far() {
    let mut game = Game::new(&[&HUMANOID, &TREE], 150, 1);
    let mut checked = [0; 2];
    for ahead in [0, 1, 600, 5_000, 90_000, 600, 20_000] {
        game.command(5);
        game.steer_and_step(4_000);
        game.command(8);
        let (requests, plan) = request(&game.crowd, Batch::of(&game.players).ahead(Ticks(ahead)), 150);
        let mut later = game.crowd.clone();
        if ahead > 0 {
            later.step(Ticks(ahead), &mut EventQueue::new()).unwrap();
        }
        for (request, &player) in requests.iter().zip(&game.players) {
            let playback = later.playback(player).unwrap();
            let is_blend = request.flags & Request::BLEND != 0;
            let has_others = samples(&plan, &plan.dispatches()[0], request).iter().any(|sample| sample.layer == 0);
            if is_blend {
                assert!(!has_others && playback.fade().is_none() && playback.blend().is_some(), "{playback:?}");
            } else if playback.fade().is_some() || playback.blend().is_some() {
                continue;
            } else {
                assert_eq!(request.source, playback.clip().map_or(Sample::REST, |clip| clip.index() as u16));
            }
            assert_eq!(request.time as f64, (playback.time() * 360_000_000.0).round(), "{ahead} ahead: {playback:?}");
            checked[usize::from(is_blend)] += 1;
        }
    }
    assert!(checked.iter().all(|&count| count > 100), "{checked:?} clips and blends");
}

#[test]
fn any_way_of_listing_a_player_gives_it_the_same_request() {
    let mut game = Game::new(&[&HUMANOID, &TREE], 300, 2);
    game.command(3);
    game.steer_and_step(2_000);
    let crowd = &game.crowd;
    let shown = |batch: Batch<'_>, count: usize| {
        let (requests, plan) = request(crowd, batch.ahead(0.01), count);
        let shown = |mut request: Request| {
            let samples = samples(&plan, &plan.dispatches()[0], &request).to_vec();
            (request.offset, request.first_sample) = (0, 0);
            (request, samples)
        };
        Vec::from_iter(requests.into_iter().map(shown))
    };
    let by_slot = Vec::from_iter(crowd.players());
    let expected = Vec::from_iter(by_slot.iter().flat_map(|&player| shown(player.into(), 1)));
    assert_eq!(shown(Batch::all(), 300), expected);
    assert_eq!(shown(Batch::of(&by_slot), 300), expected);
    let shuffled = game.players.iter().map(|player| expected[by_slot.binary_search(player).unwrap()].clone());
    assert_eq!(shown(Batch::of(&game.players), 300), Vec::from_iter(shuffled));
}

#[test]
fn mapped_memory_of_any_alignment_gets_the_same_bytes_and_a_warm_call_allocates_nothing() {
    let mut game = Game::new(&[&HUMANOID, &TREE], 100, 3);
    game.command(2);
    game.steer_and_step(2_000);
    let models = gpu::Models::of(game.crowd.models()).unwrap();
    let mut plan = gpu::Plan::new(PoseKind::Skin);
    let mut bytes = vec![7; 101 * 32];
    let offsets = backward(100);
    let mut expected = [gpu::Request::default(); 100];
    let batch = Batch::of(&game.players).at(&offsets).ahead(0.1);
    game.crowd.pose_requests(batch, &models, &mut expected, &mut gpu::Plan::default()).unwrap();
    let mut frame = || {
        let before = counting::allocations();
        let batch = Batch::of(&game.players).at(&offsets).ahead(0.1);
        game.crowd.pose_requests(batch, &models, Out::bytes(&mut bytes[1..]), &mut plan).unwrap();
        counting::allocations() - before
    };
    assert!(frame() > 0, "the counter counts");
    assert_eq!(frame(), 0);
    assert_eq!(bytes, [&[7], bytemuck::cast_slice(&expected), &[7; 31]].concat());
}

#[test]
fn a_few_players_at_lasting_offsets_in_a_large_output_allocate_nothing_either() {
    let game = Game::new(&[&HUMANOID], 3, 3);
    let models = gpu::Models::of(game.crowd.models()).unwrap();
    let mut plan = gpu::Plan::new(PoseKind::Skin);
    let mut frame = || {
        let before = counting::allocations();
        let batch = Batch::of(&game.players).at(&[53_000, 0, 530_000]);
        game.crowd.pose_requests(batch, &models, &mut [gpu::Request::default(); 3], &mut plan).unwrap();
        counting::allocations() - before
    };
    assert!(frame() > 0, "the counter counts");
    assert_eq!(frame(), 0);
}

fn backward(players: u32) -> Vec<u32> {
    (0..players).rev().map(|place| place * 53).collect()
}

#[test]
fn bodies_that_share_their_rig_and_clips_take_the_room_of_one_and_bytes_only_grow() {
    let first = builtin::model();
    let mut source = builtin::source();
    source.name = "another".into();
    let mut models = gpu::Models::of([&first]).unwrap();
    let before = models.bytes().to_vec();
    let keys: usize = first.clips().map(|clip| clip.key_bytes()).sum();
    assert!((keys / 2..keys * 3).contains(&before.len()), "{} bytes for {keys} of keys", before.len());

    models.add(&first).unwrap();
    assert_eq!(models.bytes().len(), before.len());
    models.add(&source.build().unwrap()).unwrap();
    assert_eq!(models.page_len(PoseKind::Skin), gpu::Models::new().page_len(PoseKind::Skin));
    assert!(models.bytes().starts_with(&before));
    assert!((1..1_000).contains(&(models.bytes().len() - before.len())));
}
