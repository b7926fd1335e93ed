//! A plan's dispatches keep to WebGPU's default limits, and pose each player once.

use crate::{
    HUMANOID, TREE,
    cast::Game,
    layouts::{Request, header, samples},
    request,
};
use throng::{
    Batch, Crowd, Play, PoseKind,
    author::{ClipSource, JointSource, ModelSource, builtin},
    gpu,
};

const BINDING: u64 = 128 << 20;

/// Runs the dispatches as the shader would, up to where it knows what it is to write.
fn check(requests: &[Request], lens: &[u32], plan: &gpu::Plan, limit: u64) {
    // The output may have more bytes than a 32-bit `usize` counts.
    let size: u64 = if plan.kind() == PoseKind::Morphs { 4 } else { 48 };
    let page = gpu::Models::with_binding_limit(limit).unwrap().page_len(plan.kind());
    let mut posed = vec![0; requests.len()];
    for dispatch in plan.dispatches() {
        let buffers = [32 * requests.len() as u64, plan.bytes().len() as u64, plan.output_len() as u64 * size];
        for (range, buffer) in [&dispatch.requests, &dispatch.plan, &dispatch.output].into_iter().zip(buffers) {
            let fits = range.end <= buffer && range.end - range.start <= limit;
            assert!(range.start % 256 == 0 && !range.is_empty() && fits, "{dispatch:?}");
        }
        assert!((1..=65_535).contains(&dispatch.workgroups));
        let [first_request, _, page_start, page_len] = header(plan, dispatch);
        assert_eq!(u64::from(page_start) * size, dispatch.output.start);
        assert_eq!(page_start as usize, dispatch.page * page);
        let first = dispatch.requests.start as usize / 32 + first_request as usize;
        for place in first..first + dispatch.workgroups as usize {
            assert!((place as u64) < dispatch.requests.end / 32);
            let request = &requests[place];
            if request.offset.wrapping_sub(page_start) < page_len && lens[place] > 0 {
                assert!(u64::from(request.offset + lens[place]) * size <= dispatch.output.end);
                assert!(samples(plan, dispatch, request).iter().all(|sample| sample.weight > 0.0));
                posed[place] += 1;
            }
        }
    }
    assert!(posed.iter().zip(lens).all(|(&times, &len)| times == u32::from(len > 0)));
}

#[test]
fn a_large_list_of_mixed_models_is_split_alike_on_any_number_of_threads() {
    let mut game = Game::new(&[&HUMANOID, &TREE], 64, 4);
    game.command(8);
    game.steer_and_step(2_000);
    let skinless = ModelSource::new("bare").joint(JointSource::new("Root")).clip(ClipSource::still("Idle", 1.0));
    let skinless = skinless.build().unwrap();
    game.crowd.add_model(&skinless).unwrap();
    game.players.push(game.crowd.spawn(skinless.clip("Idle").unwrap()).unwrap());
    game.players.sort();
    let players = game.players.repeat(1_600);
    let len_of = |&player| game.crowd.model_of(player).unwrap().skeleton().palette_len() as u32;
    let lens = Vec::from_iter(game.players.iter().map(len_of)).repeat(1_600);

    let (requests, plan) = request(&game.crowd, &players, players.len());
    check(&requests, &lens, &plan, BINDING);
    assert!(plan.dispatches().iter().any(|dispatch| dispatch.page == 1));
    let mut end = 0;
    for (request, len) in requests.iter().zip(&lens) {
        assert_eq!(request.offset, end);
        end += len;
    }
    assert_eq!(plan.output_len(), end as usize);

    game.crowd.set_serial(true);
    let (serial_requests, serial_plan) = request(&game.crowd, &players, players.len());
    assert!(requests == serial_requests && plan.bytes() == serial_plan.bytes());
    assert_eq!(plan.dispatches(), serial_plan.dispatches());
}

#[test]
fn all_players_are_posed_once_around_vacant_slots() {
    let model = ModelSource::new("dot").joint(JointSource::new("Root")).build().unwrap();
    let mut crowd = Crowd::from(&model);
    let players = crowd.spawn_many(vec![Play::nothing().model(&model); 16_500]).unwrap();
    // The second part then starts at a request that no binding can start at.
    for &player in players[..3].iter().chain(&players[128..192]) {
        crowd.despawn(player).unwrap();
    }
    let mut requests = vec![gpu::Request::default(); crowd.len()];
    let mut plan = gpu::Plan::new(PoseKind::Joints);
    let models = gpu::Models::of([&model]).unwrap();
    assert_eq!(crowd.pose_requests(Batch::all(), &models, &mut requests, &mut plan), Ok(16_433));
    check(&Request::all(&requests), &vec![1; crowd.len()], &plan, BINDING);
    assert_eq!(header(&plan, &plan.dispatches()[1])[0], 5);
    assert!(requests.iter().zip(0..).all(|(request, place)| request.offset() == place));
}

#[test]
fn scattered_offsets_reach_their_pages_for_every_kind_and_limit() {
    let game = Game::new(&[&HUMANOID], 40, 5);
    let mut rng = fastrand::Rng::with_seed(1);
    for (kind, len) in [(PoseKind::Skin, 53), (PoseKind::Joints, 53), (PoseKind::Morphs, 70)] {
        for limit in [BINDING, 1 << 30] {
            let mut models = gpu::Models::with_binding_limit(limit).unwrap();
            models.add(&HUMANOID).unwrap();
            let page = models.page_len(kind) as u32;
            // On either side of four pages' edges, and across them.
            let mut offsets =
                Vec::from_iter((0..40).map(|place| (place / 10 + 1) * page + place % 10 * len - 4 * len - 1));
            rng.shuffle(&mut offsets);
            let mut requests = [gpu::Request::default(); 40];
            let mut plan = gpu::Plan::new(kind);
            game.crowd.pose_requests(Batch::of(&game.players).at(&offsets), &models, &mut requests, &mut plan).unwrap();
            assert!(requests.iter().map(gpu::Request::offset).eq(offsets.iter().copied()));
            assert_eq!(Ok(plan.output_len()), game.crowd.pose_len(Batch::of(&game.players).at(&offsets), kind));
            check(&Request::all(&requests), &[len; 40], &plan, limit);
        }
    }
}

#[test]
fn a_last_player_that_runs_over_the_end_of_its_page_needs_no_further_page() {
    let game = Game::new(&[&HUMANOID], 1, 6);
    let page = gpu::Models::new().page_len(PoseKind::Skin);
    let players = game.players.repeat(page / 53 + 1);
    let offset = [page as u32 - 1];
    for (batch, count) in [(Batch::of(&players), players.len()), (Batch::of(&players[..1]).at(&offset), 1)] {
        let (requests, plan) = request(&game.crowd, batch, count);
        check(&requests, &vec![53; count], &plan, BINDING);
        assert!(plan.output_len() > page && plan.dispatches().iter().all(|dispatch| dispatch.page == 0));
    }
}

#[test]
fn the_last_page_that_offsets_can_reach_does_not_wrap_round_to_the_first_players() {
    let game = Game::new(&[&HUMANOID], 2, 6);
    let (requests, plan) = request(&game.crowd, Batch::of(&game.players).at(&[0, u32::MAX - 53]), 2);
    check(&requests, &[53; 2], &plan, BINDING);
}

#[test]
fn a_batch_with_nothing_to_write_has_no_dispatches() {
    let model = builtin::model();
    let mut crowd = Crowd::from(&model);
    let models = gpu::Models::of([&model]).unwrap();
    let mut requests = [gpu::Request::default(); 1];
    let mut plan = gpu::Plan::new(PoseKind::Morphs);
    assert_eq!(crowd.pose_requests(Batch::all(), &models, &mut requests, &mut plan), Ok(0));
    let player = crowd.spawn(model.clip("Idle").unwrap()).unwrap();
    assert_eq!(crowd.pose_requests(player, &models, &mut requests, &mut plan), Ok(1));
    assert!(plan.dispatches().is_empty() && plan.bytes().is_empty() && plan.output_len() == 0);
}
