//! Writes every kind of pose, and checks the kinds against one another.

use crate::{
    layouts::{Request, samples},
    port::{self, Port},
};
use bytemuck::cast_slice;
use throng::{
    BakedPose, BakedTable, Batch, Crowd, Mat3x4, Model, Out, Player, PoseKind, Ticks, Transform, glam::Vec3, gpu,
};

/// Outputs of more items than this are skipped: a large model is slow, but not wrong.
const MAX_ITEMS: usize = 20_000;
/// The port of the shader is slow, so it poses only so many players.
const PORTED_PLAYERS: usize = 4;

/// How much a model's poses are held to.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Trust {
    /// It is from a changed pack, whose keys and bounds may be any finite numbers. Posing only has to stay within its buffers.
    Stored,
    /// The baker made it, so its poses are finite and within its bounds.
    Baked,
    /// It is one of the cast, whose loops close and whose joints turn little, so that no pose jumps.
    Smooth,
}

pub fn is_small(crowd: &Crowd) -> bool {
    let kinds = [PoseKind::Skin, PoseKind::Joints, PoseKind::Morphs];
    kinds.iter().map(|&kind| crowd.pose_len(Batch::all(), kind).unwrap()).sum::<usize>() <= MAX_ITEMS
}

pub fn is_finite(matrices: &[Mat3x4]) -> bool {
    cast_slice::<_, f32>(matrices).iter().all(|number| number.is_finite())
}

pub fn assert_close(a: &[Mat3x4], b: &[Mat3x4], why: &str) {
    let [a, b] = [a, b].map(cast_slice::<_, f32>);
    assert!(a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 0.01), "{why}: {a:?} and {b:?}");
}

pub fn assert_within([least, most]: [Vec3; 2], joints: &[Mat3x4], what: &str) {
    let rounding = 1e-4 * least.abs().max(most.abs()).max_element() + 1e-6;
    for place in joints.iter().map(Mat3x4::translation) {
        let is_inside = place.cmpge(least - rounding).all() && place.cmple(most + rounding).all();
        assert!(is_inside, "a joint at {place} is outside {what}, from {least} to {most}");
    }
}

/// Poses all players `ahead` of the last step.
pub fn pose(crowd: &Crowd, ahead: Ticks, trust: Trust) {
    if !is_small(crowd) {
        return;
    }
    let players: Vec<Player> = crowd.players().collect();
    let batch = || Batch::of(&players).ahead(ahead);
    let len = |kind| crowd.pose_len(&players, kind).unwrap();

    // Unaligned, and with bytes either side that must stay as they are.
    let mut mapped = vec![0xa5; len(PoseKind::Skin) * size_of::<Mat3x4>() + 130];
    let end = mapped.len() - 65;
    crowd.skin(batch(), Out::bytes(&mut mapped[65..end])).unwrap();
    assert!(mapped[..65] == [0xa5; 65] && mapped[end..] == [0xa5; 65], "skinning wrote outside its output");
    let palettes: Vec<Mat3x4> = bytemuck::pod_collect_to_vec(&mapped[65..end]);

    let mut joints = vec![Mat3x4::IDENTITY; len(PoseKind::Joints)];
    let mut locals = vec![Transform::IDENTITY; joints.len()];
    let mut weights = vec![0.0; len(PoseKind::Morphs)];
    let mut sockets = vec![Mat3x4::IDENTITY; players.len()];
    crowd.model_matrices(batch(), &mut joints).unwrap();
    crowd.local_transforms(batch(), &mut locals).unwrap();
    crowd.morph_weights(batch(), &mut weights).unwrap();
    let fewest_joints = crowd.models().map(|model| model.skeleton().joints().len()).min();
    if let Some(last) = fewest_joints.and_then(|count| count.checked_sub(1)) {
        crowd.sockets(batch(), last, &mut sockets).unwrap();
    }
    let mut from_locals = palettes.clone();
    let took_locals = crowd.skin(Batch::of(&players).with_locals(&locals), &mut from_locals);

    if trust >= Trust::Baked {
        let are_finite = [&palettes, &joints, &sockets].iter().all(|matrices| is_finite(matrices))
            && weights.iter().all(|weight| weight.is_finite())
            && locals.iter().all(|local| local.to_affine().is_finite());
        assert!(are_finite, "a pose is not finite");
        took_locals.expect("a crowd takes back its own local transforms");
    }
    if trust == Trust::Smooth {
        assert_close(&palettes, &from_locals, "skinning from a crowd's own local transforms gave another pose");
    }
    compact(crowd, ahead, &palettes, trust);
    placed(crowd, &players, ahead, &palettes, trust);
    bounds(crowd, ahead, &joints, trust);
    requests(crowd, &players, ahead, trust);
}

/// Listing the players backward, each with its offset, must give the same `palettes`.
fn placed(crowd: &Crowd, players: &[Player], ahead: Ticks, palettes: &[Mat3x4], trust: Trust) {
    let mut offsets = Vec::new();
    crowd.pose_offsets(players, PoseKind::Skin, &mut offsets).unwrap();
    offsets.reverse();
    let backward = Vec::from_iter(players.iter().rev().copied());
    let mut found = vec![Mat3x4::IDENTITY; palettes.len()];
    crowd.skin(Batch::of(&backward).ahead(ahead).at(&offsets), &mut found).unwrap();
    if trust == Trust::Smooth {
        assert_close(&found, palettes, "palettes at offsets differ from those in order");
    }
}

/// Compact palettes, read through their indices, must be the `whole` ones of all the players.
fn compact(crowd: &Crowd, ahead: Ticks, mut whole: &[Mat3x4], trust: Trust) {
    let batch = || Batch::all().ahead(ahead).compact();
    let mut palettes = vec![Mat3x4::IDENTITY; crowd.pose_len(batch(), PoseKind::Skin).unwrap()];
    crowd.skin(batch(), &mut palettes).unwrap();
    let mut rest = &palettes[..];
    for player in crowd.players() {
        let skeleton = crowd.model_of(player).unwrap().skeleton();
        let expected = whole.split_off(..skeleton.palette_len()).unwrap();
        let found = if crowd.detail(player).unwrap().is_reduced() {
            let own = rest.split_off(..skeleton.compact_palette_len()).unwrap();
            Vec::from_iter(skeleton.compact_palette_indices().iter().map(|&index| own[index as usize]))
        } else {
            rest.split_off(..skeleton.palette_len()).unwrap().to_vec()
        };
        if trust == Trust::Smooth {
            assert_close(&found, expected, "a compact palette differs from the whole one");
        }
    }
    assert!(rest.is_empty(), "compact palettes are longer than their skeletons say");
}

/// `joints` are those of all the players.
fn bounds(crowd: &Crowd, ahead: Ticks, mut joints: &[Mat3x4], trust: Trust) {
    for player in crowd.players() {
        let model = crowd.model_of(player).unwrap();
        let own = joints.split_off(..model.skeleton().joints().len()).unwrap();
        let mut corners = [[Vec3::ZERO; 2]];
        let found = crowd.bounds(Batch::from(player).ahead(ahead), &mut corners);
        assert_eq!(found.is_ok(), model.bounds().is_some(), "only one of a player and its model has bounds");
        if trust >= Trust::Baked {
            assert_within(corners[0], own, "its player's bounds");
            assert_within(model.bounds().unwrap(), own, "its model's bounds");
        }
    }
}

fn requests(crowd: &Crowd, players: &[Player], ahead: Ticks, trust: Trust) {
    let models = gpu::Models::of(crowd.models()).unwrap();
    let mut requests = vec![gpu::Request::default(); players.len()];
    let mut plan = gpu::Plan::new(PoseKind::Joints);
    crowd.pose_requests(Batch::all().ahead(ahead), &models, &mut requests, &mut plan).unwrap();
    let mut offsets = Vec::new();
    assert_eq!(plan.output_len(), crowd.pose_offsets(players, PoseKind::Joints, &mut offsets).unwrap());
    assert!(requests.iter().map(gpu::Request::offset).eq(offsets), "a request has another offset than its pose");

    // Which players are ported changes as the crowd is stepped.
    let stride = players.len().div_ceil(PORTED_PLAYERS).max(1);
    let chosen = ((crowd.elapsed_ticks() / 7 % stride as u64) as usize..players.len()).step_by(stride);
    if trust == Trust::Smooth {
        port::compare(&models, crowd, &Vec::from_iter(chosen.map(|at| players[at])), ahead.0);
        return;
    }
    // The port panics where the shader would read outside a binding.
    let requests = Request::all(&requests);
    for request in chosen.map(|at| &requests[at]) {
        let port = Port::new(cast_slice(models.bytes()), request, samples(&plan, &plan.dispatches()[0], request));
        std::hint::black_box((port.matrices(), port.morph_weights()));
    }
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
