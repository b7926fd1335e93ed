//! The way back in: matrices from the game's own local transforms.

use crate::{
    counting,
    plain::{Pose, distance},
    rig::{BODY, Rig, TREE},
    scene::*,
};
use throng::{
    Batch, Crowd, Error, Mat3x4, Play, Simd, Transform,
    adjust::Adjustment,
    glam::{Quat, Vec3},
};

fn locals_of(rig: &Rig, pose: &Pose) -> Vec<Transform> {
    rig.order.iter().map(|joint| pose.joints[*joint]).collect()
}

/// Puts every player at rest, so that only the given transforms can make the scene's poses.
fn stop(scene: &mut Scene<'_>) {
    scene.players.iter().for_each(|player| scene.crowd.play(*player, Play::nothing()).unwrap());
}

#[test]
fn given_transforms_make_the_plain_models_matrices_on_every_back_end() {
    let big = Rig::tree(140);
    for mut scene in [Scene::mixed(&[&BODY, &TREE], 37), Scene::plain(&[&big], 5), Scene::plain(&[&BODY], 1)] {
        stop(&mut scene);
        let mut locals = scene.each(locals_of);
        locals.iter_mut().step_by(3).for_each(|local| local.rotation *= -40.0);
        for simd in Simd::available() {
            scene.crowd.set_simd(simd).unwrap();
            let batch = || Batch::of(&scene.players).with_locals(&locals);
            let (palettes, matrices) = (scene.each(Rig::palette), scene.each(Rig::model_matrices));
            let mut out = vec![UNWRITTEN; palettes.len()];
            assert_eq!(scene.crowd.skin(batch(), &mut out), Ok(out.len()));
            assert!(distance(&out, &palettes) < ROUNDING, "{simd}");
            let mut out = vec![UNWRITTEN; matrices.len()];
            scene.crowd.model_matrices(batch(), &mut out).unwrap();
            assert!(distance(&out, &matrices) < ROUNDING, "{simd}");
            let mut out = vec![UNWRITTEN; scene.players.len()];
            scene.crowd.sockets(batch(), 8, &mut out).unwrap();
            assert!(distance(&out, &scene.each(|rig, pose| vec![rig.model_matrices(pose)[8]])) < ROUNDING, "{simd}");
        }
    }
}

#[test]
fn given_transforms_take_adjustments_offsets_and_detail_levels() {
    let mut scene = Scene::plain(&[&BODY], 11);
    stop(&mut scene);
    let locals = scene.each(locals_of);
    scene.reduce(2);
    let turn = [Quat::from_rotation_y(0.8)];
    scene.expected.iter_mut().for_each(|(_, pose)| pose.joints[2].rotation *= turn[0]);
    scene.expected.reverse();
    let expected = scene.each(Rig::palette);

    let offsets = Vec::from_iter((0..11).rev().map(|place| place * BODY.model.skeleton().palette_len() as u32));
    let adjustments = [Adjustment::rotate("Spine2", &turn)];
    let mut out = vec![UNWRITTEN; expected.len()];
    scene.crowd.skin(Batch::all().with_locals(&locals).adjusted(&adjustments).at(&offsets), &mut out).unwrap();
    assert!(distance(&out, &expected) < ROUNDING);
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn a_socket_of_given_transforms_has_the_same_bits_on_any_back_end_and_number_of_threads() {
    let mut scene = Scene::mixed(&[&BODY], 29);
    let sockets = |crowd: &Crowd, batch: Batch<'_>, count: usize| {
        let mut out = vec![UNWRITTEN; count];
        crowd.sockets(batch, "LeftArm3", &mut out).unwrap();
        bytemuck::pod_collect_to_vec::<Mat3x4, u32>(&out)
    };
    let locals = scene.each(locals_of);
    let each = scene.players.iter().zip(locals.chunks(21));
    let alone =
        Vec::from_iter(each.flat_map(|(player, own)| sockets(&scene.crowd, Batch::from(*player).with_locals(own), 1)));
    let (players, locals) = (scene.players.repeat(220), locals.repeat(220));
    for simd in Simd::available() {
        scene.crowd.set_simd(simd).unwrap();
        let together = in_pool(3, || sockets(&scene.crowd, Batch::of(&players).with_locals(&locals), players.len()));
        assert!(together == alone.repeat(220), "{simd}");
    }
}

#[test]
fn too_few_transforms_or_a_nan_in_one_is_an_error_and_nothing_is_written() {
    let scene = Scene::plain(&[&TREE], 3);
    let mut out = [UNWRITTEN; 100];
    let mut refusal = |edit: fn(&mut Vec<Transform>)| {
        let mut locals = scene.each(locals_of);
        edit(&mut locals);
        scene.crowd.skin(Batch::all().with_locals(&locals), &mut out).unwrap_err()
    };
    assert!(matches!(refusal(|locals| locals.truncate(26)), Error::Length { needed: 27, given: 26, .. }));
    assert!(matches!(refusal(|locals| locals[26].translation.z = f32::NAN), Error::OutOfRange { .. }));
    assert!(matches!(refusal(|locals| locals[0].scale = Vec3::INFINITY), Error::OutOfRange { .. }));
    assert!(matches!(refusal(|locals| locals[9].rotation = Quat::NAN), Error::OutOfRange { .. }));
    assert!(refusal(|locals| locals[9].rotation = Quat::IDENTITY * 0.0).to_string().contains("transform 9"));
    assert_eq!(out, [UNWRITTEN; 100]);
}

#[test]
fn a_warm_call_with_given_transforms_allocates_nothing() {
    let scene = Scene::plain(&[&BODY, &TREE], 40);
    let (locals, mut out) = (scene.each(locals_of), scene.each(Rig::palette));
    let mut frame = || {
        let before = counting::allocations();
        scene.crowd.skin(Batch::all().with_locals(&locals), &mut out).unwrap();
        counting::allocations() - before
    };
    assert!(frame() > 0, "the counter counts");
    assert_eq!(frame(), 0);
}
