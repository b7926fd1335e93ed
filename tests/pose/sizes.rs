//! The kernels where their vectors don't come out even. Each output ends where its heap block does, so that
//! `tools/valgrind` sees a write of even one byte too many.

use crate::{plain::distance, rig::Rig, scene::*};
use bytemuck::Pod;
use std::alloc::{Layout, alloc, dealloc};
use throng::{BakedPose, BakedTable, Batch, Crowd, EventQueue, Kind, Mat3x4, Out, Play, Simd};

const PLAYERS: [usize; 4] = [0, 1, 15, 17];

/// Where an output is.
#[derive(Clone, Copy, Debug)]
struct Place {
    /// Bytes past a cache line's start.
    skew: usize,
    mapped: bool,
}

const PLACES: [Place; 4] = [
    Place { skew: 0, mapped: false },
    Place { skew: 4, mapped: false },
    Place { skew: 0, mapped: true },
    Place { skew: 1, mapped: true },
];

impl Place {
    /// The `len` items that `pose` writes here. Any that it leaves out are NaNs.
    fn written<T: Pod>(self, len: usize, pose: impl FnOnce(Out<'_, T>) -> throng::Result<usize>) -> Vec<T> {
        let size = self.skew + len * size_of::<T>();
        let layout = Layout::from_size_align(size.max(1), 64).unwrap();
        // SAFETY: the layout is not empty, and the block is filled before it is borrowed.
        let block = unsafe {
            let start = alloc(layout);
            assert!(!start.is_null());
            start.write_bytes(0xFF, size);
            std::slice::from_raw_parts_mut(start, layout.size())
        };
        let (before, bytes) = block[..size].split_at_mut(self.skew);
        assert_eq!(pose(if self.mapped { Out::bytes(bytes) } else { bytemuck::cast_slice_mut(bytes).into() }), Ok(len));
        assert!(before.iter().all(|byte| *byte == 0xFF));
        let items = bytemuck::pod_collect_to_vec(bytes);
        // SAFETY: it is the block from above, which is no longer borrowed.
        unsafe { dealloc(block.as_mut_ptr(), layout) };
        items
    }
}

/// Compares every output with the plain model, on every back end and in every place.
fn check_outputs(scene: &mut Scene<'_>, rig: &Rig) {
    let last = rig.order.len() - 1;
    let (palettes, matrices) = (scene.each(Rig::palette), scene.each(Rig::model_matrices));
    let sockets: Vec<_> = matrices.iter().copied().skip(last).step_by(last + 1).collect();
    let morphs = scene.each(|_, pose| pose.morphs.clone());
    for (simd, place) in Simd::available().flat_map(|simd| PLACES.map(|place| (simd, place))) {
        scene.crowd.set_simd(simd).unwrap();
        let (crowd, players) = (&scene.crowd, &scene.players);
        let check = |what: &str, error: f32| {
            assert!(error < CLOSE, "{what} of {} players on {simd}, {place:?}: {error}", players.len());
        };
        check("palettes", distance(&place.written(palettes.len(), |out| crowd.skin(players, out)), &palettes));
        let found = place.written(matrices.len(), |out| crowd.model_matrices(players, out));
        check("matrices", distance(&found, &matrices));
        check("sockets", distance(&place.written(sockets.len(), |out| crowd.sockets(players, last, out)), &sockets));
        let found = place.written(morphs.len(), |out| crowd.morph_weights(players, out));
        found.iter().zip(&morphs).for_each(|(found, expected)| check("morph weights", (found - expected).abs()));
    }
    // A `Transform` is not plain data, so local transforms go only to a typed slice.
    scene.check();
}

/// Steps players from known times on every back end, and checks their laps and each way to their poses.
fn check_step(rig: &Rig, table: &BakedTable, count: usize) {
    const STEP: f32 = 0.5;
    let start = |index: usize| (index * 7 % 20) as f32 / 20.0;
    let expected: Vec<_> =
        (0..count).flat_map(|index| rig.palette(&rig.sample(index % 3, start(index) + STEP))).collect();
    for simd in Simd::available() {
        let (mut crowd, mut events) = (Crowd::from(&rig.model), EventQueue::new());
        crowd.set_simd(simd).unwrap();
        let play = |index: usize| Play::looping(rig.clip(index % 3)).starting_at(start(index));
        let players = crowd.spawn_many((0..count).map(play)).unwrap();
        let ahead = PLACES[0].written(expected.len(), |out| crowd.skin(Batch::all().ahead(STEP), out));
        assert!(distance(&ahead, &expected) < CLOSE, "{count} players ahead on {simd}");

        crowd.step(STEP, &mut events).unwrap();
        let looped = events.of_kind(Kind::Looped).map(|event| event.player().slot());
        assert!(looped.eq((0..count).filter(|index| start(*index) + STEP >= 1.0)), "{count} players on {simd}");
        assert!(distance(&skin(&crowd, &players), &expected) < CLOSE, "{count} players on {simd}");

        for place in PLACES {
            // Every player is on one of the table's frames, but for rounding.
            let palette = |pose: BakedPose| {
                let frame = pose.frames[usize::from(pose.fraction > 0.5)] as usize;
                table.matrices()[frame * table.palette_len()..][..table.palette_len()].iter().copied()
            };
            let poses = place.written(count, |out| crowd.baked(&players, table, out));
            let found: Vec<Mat3x4> = poses.into_iter().flat_map(palette).collect();
            assert!(distance(&found, &expected) < CLOSE, "{count} baked players on {simd}, {place:?}");
        }
    }
}

fn check(joints: usize) {
    let rig = Rig::tree(joints);
    let table = BakedTable::new(&rig.model, 20.0).unwrap();
    for count in PLAYERS {
        check_outputs(&mut Scene::plain(&[&rig], count), &rig);
        check_outputs(&mut Scene::mixed(&[&rig], count), &rig);
        check_step(&rig, &table, count);
    }
}

#[test]
fn one_joint_matches_the_plain_model() {
    check(1);
}

#[test]
fn a_joint_past_whole_vectors_matches_the_plain_model() {
    check(65);
}

#[test]
fn hundreds_of_joints_match_the_plain_model() {
    check(840);
}

#[test]
fn a_step_scans_whole_groups_of_players_and_those_left_over() {
    let rig = Rig::tree(1);
    let table = BakedTable::new(&rig.model, 20.0).unwrap();
    [63, 64, 65, 2_047, 2_049].into_iter().for_each(|count| check_step(&rig, &table, count));
}
