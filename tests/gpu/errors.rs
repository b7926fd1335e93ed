//! A call that fails names the cause, and changes neither the requests nor the plan.

use crate::{TREE, layouts};
use throng::{
    Batch, Crowd, Pacer, Player, PoseKind, Transform,
    adjust::{Adjustment, Gaze, Look},
    author::builtin,
    glam::Vec3,
    gpu::{self, Request},
};

struct Stage {
    crowd: Crowd,
    players: Vec<Player>,
    models: gpu::Models,
}

impl Stage {
    fn new() -> Stage {
        let model = builtin::model();
        let mut crowd = Crowd::from(&model);
        let players = crowd.spawn_many([model.clip("Walk").unwrap(); 70]).unwrap();
        Stage { crowd, players, models: gpu::Models::of([&model]).unwrap() }
    }

    /// The error for a batch, on a plan that already holds another call's.
    fn error<'a>(&self, batch: impl Into<Batch<'a>>, room: usize) -> String {
        let good = Stage::new();
        let mut requests = vec![Request::default(); 80];
        let mut plan = gpu::Plan::new(PoseKind::Skin);
        good.crowd.pose_requests(&good.players[..9], &good.models, &mut requests, &mut plan).unwrap();
        let state = |requests: &[Request], plan: &gpu::Plan| {
            (requests.to_vec(), plan.bytes().to_vec(), plan.dispatches().to_vec(), plan.output_len())
        };
        let before = state(&requests, &plan);
        let error = self.crowd.pose_requests(batch, &self.models, &mut requests[..room], &mut plan).unwrap_err();
        assert!(state(&requests, &plan) == before, "{error}");
        error.to_string()
    }
}

#[test]
fn a_stale_player_anywhere_in_the_list_is_named() {
    for place in [0, 30, 69] {
        let mut stage = Stage::new();
        let stale = stage.players[place];
        stage.crowd.despawn(stale).unwrap();
        assert!(stage.error(&stage.players, 80).starts_with(&format!("{stale} is stale")));
    }
    assert!(Stage::new().error(Player::from_bits(u64::MAX), 80).contains("is stale"));
}

#[test]
fn lengths_times_and_pacing_are_checked() {
    let stage = Stage::new();
    assert_eq!(stage.error(Batch::all(), 69), "the output holds 69 items, but 70 are needed");
    assert_eq!(stage.error(Batch::all().at(&[0]), 80), "the list of offsets holds 1 items, but 70 are needed");
    assert!(stage.error(Batch::all().ahead(f32::NAN), 80).starts_with("the time ahead is NaN"));
    assert!(stage.error(Batch::all().paced(&mut Pacer::new()), 80).contains("can't be paced"));
    assert!(stage.error(Batch::all().compact(), 80).contains("can't be compact"));
    assert!(stage.error(Batch::from(stage.players[0]).at(&[u32::MAX - 9]), 80).starts_with("the output's length is"));
    assert!(gpu::Models::with_binding_limit(1 << 20).unwrap_err().to_string().starts_with("the binding limit is"));
}

#[test]
fn adjustments_and_local_transforms_are_refused_and_not_ignored() {
    let stage = Stage::new();
    let looks = [Look::at(Vec3::X)];
    let adjustments = [Adjustment::look(Gaze::HEAD, &looks)];
    let locals = [Transform::IDENTITY; 53];
    for batch in [Batch::all().adjusted(&adjustments), Batch::from(stage.players[0]).with_locals(&locals)] {
        assert!(stage.error(batch, 80).starts_with("pose requests follow from the clips alone"));
    }
}

#[test]
fn offsets_that_overlap_by_one_item_are_named_whether_they_are_close_or_far_apart() {
    let stage = Stage::new();
    let [first, _, third] = stage.players[..3] else { unreachable!() };
    for (start, other) in [(200, 0), (63, 1_000), (200, 90_000_000)] {
        let error = stage.error(Batch::of(&stage.players[..3]).at(&[start + 52, other, start]), 80);
        let [a, b] = [start, start + 52].map(|start| format!("takes items {start}..{}", start + 53));
        assert_eq!(error, format!("the offsets overlap: {third} {a}, and {first} {b}"));
    }
}

#[test]
fn a_model_that_the_gpu_lacks_is_named_only_if_a_player_of_it_is_listed() {
    let mut stage = Stage::new();
    stage.crowd.add_model(&TREE).unwrap();
    stage.crowd.spawn(TREE.clip("Stand").unwrap()).unwrap();
    assert!(stage.error(Batch::all(), 80).starts_with("model \"tree9\" is not in these `gpu::Models`"));
    let mut requests = [Request::default(); 70];
    let result = stage.crowd.pose_requests(&stage.players, &stage.models, &mut requests, &mut gpu::Plan::default());
    assert_eq!(result, Ok(70));
}

#[test]
fn a_reloaded_model_has_to_be_added_again() {
    let mut stage = Stage::new();
    let mut source = builtin::source();
    source.joints[3].rest.translation.y += 0.1;
    let reloaded = source.build().unwrap();
    stage.crowd.replace_model(&reloaded).unwrap();
    assert!(stage.error(Batch::all(), 80).starts_with("model \"humanoid\" was loaded again"));

    let old_end = stage.models.bytes().len() / 4;
    stage.models.add(&reloaded).unwrap();
    let mut requests = [Request::default(); 70];
    stage.crowd.pose_requests(Batch::all(), &stage.models, &mut requests, &mut gpu::Plan::default()).unwrap();
    assert!(layouts::Request::all(&requests).iter().all(|request| request.model as usize >= old_end));
}
