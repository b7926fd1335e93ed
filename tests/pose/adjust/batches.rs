//! Which players an adjustment reaches, in which outputs, and with which bits.

use super::{Posed, any_direction, posed};
use crate::{
    counting,
    humanoids::subjects,
    plain::distance,
    rig::{BODY, Rig, TREE},
    scene::{ROUNDING, Scene, UNWRITTEN, in_pool, skin},
};
use fastrand::Rng;
use throng::{
    Batch, Crowd, Detail, EventQueue, Mat3x4, Out, Play, Player, Simd,
    adjust::{Adjustment, Footing, Gaze, Ground, Legs, Limb, Look, Reach},
    glam::{Quat, Vec3},
};

/// Built-in characters that blend and use a layer, and values of every kind, of which a third change nothing.
struct Troop {
    crowd: Crowd,
    players: Vec<Player>,
    footings: Vec<Footing>,
    looks: Vec<Look>,
    reaches: Vec<Reach>,
    rotations: Vec<Quat>,
    scales: Vec<Vec3>,
}

impl Troop {
    fn new(count: usize) -> Troop {
        let model = &subjects()[0].model;
        let rng = &mut Rng::with_seed(1);
        let mut crowd = Crowd::from(model);
        let players = Vec::from_iter((0..count).map(|number| {
            let player = crowd.spawn(Play::looping(model.blend("Locomotion").unwrap()).phase(rng.f32())).unwrap();
            crowd.set_param(player, model.param("speed").unwrap(), rng.f32() * 4.0).unwrap();
            if number % 4 == 0 {
                crowd.play((player, model.layer("UpperBody").unwrap()), model.clip("Attack").unwrap()).unwrap();
            }
            player
        }));
        crowd.step(0.3, &mut EventQueue::new()).unwrap();
        fn values<T: Copy>(count: usize, rng: &mut Rng, none: T, some: fn(Vec3, f32) -> T) -> Vec<T> {
            // Not glam's `normalize`, so that the values have the same bits on every platform.
            let mut value =
                |_| (rng.u8(..3) > 0).then(|| some(Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5, rng.f32()));
            (0..count).map(|number| value(number).unwrap_or(none)).collect()
        }
        Troop {
            crowd,
            players,
            footings: values(count, rng, Footing::NONE, |at, part| {
                Footing::new(Ground::plane(at * 0.2, at.with_y(1.0)), Ground::under_foot(part * 0.2, Vec3::Y))
            }),
            looks: values(count, rng, Look::NONE, |at, part| Look::at(at * 9.0).weight((part * 2.0).min(1.0))),
            reaches: values(count, rng, Reach::NONE, |at, part| match part < 0.5 {
                true => Reach::to(at + Vec3::Y).pole(-at),
                false => Reach::to(at + Vec3::Y).weight(part),
            }),
            rotations: values(count, rng, Quat::IDENTITY, |at, _| Quat::from_vec4(at.extend(1.0))),
            scales: values(
                count,
                rng,
                Vec3::ONE,
                |at, part| if part < 0.5 { at * 0.3 + 1.0 } else { Vec3::splat(1.2) },
            ),
        }
    }

    fn adjustments(&self) -> [Adjustment<'_>; 6] {
        [
            Adjustment::scale("Chest", &self.scales),
            Adjustment::rotate_in_model_space("Spine", &self.rotations),
            Adjustment::look(Gaze::HEAD, &self.looks),
            Adjustment::feet(Legs::HUMANOID, &self.footings),
            Adjustment::reach(Limb::RIGHT_ARM, &self.reaches),
            Adjustment::rotate("RightHand", &self.rotations),
        ]
    }

    /// The same, for use with any batch.
    fn listed(&self) -> [Adjustment<'_>; 6] {
        self.adjustments().map(|adjustment| adjustment.only(&self.players))
    }
}

fn socket_bits(crowd: &Crowd, players: &[Player], adjustments: &[Adjustment<'_>], joint: &str) -> Vec<u32> {
    let mut out = vec![UNWRITTEN; players.len()];
    crowd.sockets(Batch::of(players).adjusted(adjustments), joint, &mut out).unwrap();
    bytemuck::pod_collect_to_vec(&out)
}

#[test]
fn a_socket_and_a_palette_show_the_same_adjustments_and_the_crowd_keeps_none() {
    let troop = Troop::new(21);
    let mut crowd = troop.crowd.clone();
    let (checksum, plain) = (crowd.checksum(), skin(&crowd, &troop.players));
    let poses = posed(&mut crowd, &troop.players, &troop.adjustments());
    let model = &subjects()[0].model;
    for name in ["RightHand", "Head", "LeftToe"] {
        let expected = Vec::from_iter(poses.iter().map(|pose| Mat3x4::from(pose.joints[model.joint(name).unwrap()])));
        let sockets = socket_bits(&crowd, &troop.players, &troop.adjustments(), name);
        assert!(distance(bytemuck::cast_slice(&sockets), &expected) < 1e-3, "{name}");
    }

    let skin_of = &model.skeleton().skins()[0];
    let binds = || skin_of.joints().iter().zip(skin_of.inverse_binds());
    let palette =
        |pose: &Posed| Vec::from_iter(binds().map(|(joint, bind)| Mat3x4::from(pose.joints[*joint as usize]) * *bind));
    let mut palettes = vec![UNWRITTEN; plain.len()];
    let mapped = Out::bytes(bytemuck::cast_slice_mut(&mut palettes));
    crowd.skin(Batch::of(&troop.players).adjusted(&troop.adjustments()), mapped).unwrap();
    assert!(distance(&palettes, &Vec::from_iter(poses.iter().flat_map(palette))) < 1e-3);
    assert!(distance(&palettes, &plain) > 0.3);
    assert!(crowd.checksum() == checksum && skin(&crowd, &troop.players) == plain);
}

#[test]
fn an_adjusted_socket_has_the_same_bits_whatever_the_back_end_neighbours_and_detail() {
    let troop = Troop::new(37);
    let mut crowd = troop.crowd.clone();
    let mut all = Vec::new();
    for joint in ["RightIndex1", "Head", "LeftToe"] {
        crowd.set_simd(Simd::Portable).unwrap();
        let one = |player: &Player| socket_bits(&crowd, &[*player], &troop.listed(), joint);
        let alone = Vec::from_iter(troop.players.iter().flat_map(one));
        troop.players.iter().step_by(3).for_each(|player| crowd.set_detail(*player, Detail::REDUCED).unwrap());
        for simd in Simd::available() {
            crowd.set_simd(simd).unwrap();
            assert!(socket_bits(&crowd, &troop.players, &troop.adjustments(), joint) == alone, "{joint} on {simd}");
        }
        all.extend(alone);
    }
    // This holds other platforms to the bits that x86-64 gives.
    assert_eq!(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&all)) as u32, 2_587_162_517);
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn an_adjusted_socket_has_the_same_bits_on_any_number_of_threads() {
    let troop = Troop::new(23);
    let expected = socket_bits(&troop.crowd, &troop.players, &troop.adjustments(), "RightHand").repeat(220);
    let players = troop.players.repeat(220);
    assert!(in_pool(3, || socket_bits(&troop.crowd, &players, &troop.listed(), "RightHand")) == expected);
}

#[test]
fn an_adjustment_of_some_players_leaves_the_others_and_their_models_alone() {
    let model = &subjects()[0].model;
    let Scene { mut crowd, mut players, .. } = Scene::mixed(&[&TREE], 9);
    crowd.add_model(model).unwrap();
    let people = crowd.spawn_many([Play::looping(model.clip("Walk").unwrap()); 5]).unwrap();
    players.splice(4..4, people[..4].iter().copied());
    let before = posed(&mut crowd, &players, &[]);

    let look = Look::at(Vec3::new(5.0, 1.0, 2.0));
    let by_weight = Vec::from_iter((0..players.len()).map(|at| if at == 5 || at == 7 { look } else { Look::NONE }));
    let (listed, for_all) = ([people[3], people[4], people[1]], [look]);
    for adjustment in [Adjustment::look(Gaze::HEAD, &by_weight), Adjustment::look(Gaze::HEAD, &for_all).only(&listed)] {
        let after = posed(&mut crowd, &players, &[adjustment]);
        let changed = (0..players.len()).filter(|at| after[*at].locals != before[*at].locals);
        assert_eq!(Vec::from_iter(changed), [5, 7]);
    }
}

#[test]
fn rotations_and_scales_are_those_of_the_plain_model_in_a_skeleton_of_several_groups() {
    let mut rng = Rng::with_seed(2);
    let big = Rig::tree(140);
    let Scene { mut crowd, players, .. } = Scene::plain(&[&big], 5);
    let before = posed(&mut crowd, &players, &[]);
    let rotations = Vec::from_iter(players.iter().map(|_| Quat::from_scaled_axis(any_direction(&mut rng))));
    let scales = Vec::from_iter(players.iter().map(|_| any_direction(&mut rng) + 0.2));
    let adjustments =
        [Adjustment::rotate(139, &rotations), Adjustment::scale(70, &scales), Adjustment::rotate(3, &rotations[..1])];
    for (number, (before, after)) in before.into_iter().zip(posed(&mut crowd, &players, &adjustments)).enumerate() {
        let mut expected = before.locals;
        expected[139].rotation *= rotations[number];
        expected[70].scale *= scales[number];
        expected[3].rotation *= rotations[0];
        assert_eq!(after.changed(&Posed::new(big.model.skeleton(), expected)), [0; 0]);
    }
}

#[test]
fn a_rotation_in_model_space_is_about_the_models_axes_in_every_rig() {
    let turn = Quat::from_scaled_axis(Vec3::new(0.3, 0.9, -0.2));
    for subject in subjects() {
        let thigh = subject.model.joint(subject.joints[2]).unwrap();
        let (mut crowd, players) = subject.crowd(1);
        let before = posed(&mut crowd, &players, &[]);
        let after = posed(&mut crowd, &players, &[Adjustment::rotate_in_model_space(thigh, &[turn])]);
        for (before, after) in before.iter().zip(after) {
            assert!(Vec3::AXES.iter().all(|axis| after.carried(thigh, before, *axis).distance(turn * *axis) < 1e-4));
        }
    }
}

#[test]
fn at_reduced_detail_the_reduced_set_is_adjusted_and_other_joints_rest() {
    let mut scene = Scene::plain(&[&BODY], 5);
    scene.reduce(1);
    let Scene { mut crowd, players, .. } = scene;
    let before = posed(&mut crowd, &players, &[]);
    let turn = [Quat::from_rotation_x(1.0)];
    let adjustments = ["LeftLeg1", "LeftLeg2"].map(|joint| Adjustment::rotate(joint, &turn));
    for (before, after) in before.iter().zip(posed(&mut crowd, &players, &adjustments)) {
        assert_eq!(after.changed(before), [BODY.model.joint("LeftLeg1").unwrap()]);
    }
}

#[test]
fn adjusted_players_can_go_at_their_own_offsets_between_others() {
    let troop = Troop::new(6);
    let len = subjects()[0].model.skeleton().palette_len();
    let mut packed = vec![UNWRITTEN; 6 * len];
    troop.crowd.skin(Batch::of(&troop.players).adjusted(&troop.adjustments()), &mut packed).unwrap();
    let mut out = vec![UNWRITTEN; 12 * len];
    let offsets = Vec::from_iter((0..6).rev().map(|place| (2 * place * len) as u32));
    troop.crowd.skin(Batch::of(&troop.players).at(&offsets).adjusted(&troop.adjustments()), &mut out).unwrap();
    for (pair, expected) in out.chunks(2 * len).rev().zip(packed.chunks(len)) {
        assert!(distance(&pair[..len], expected) < ROUNDING && pair[len..].iter().all(|it| *it == UNWRITTEN));
    }
}

#[test]
fn warm_adjusted_poses_allocate_nothing() {
    let mut troop = Troop::new(40);
    troop.crowd.set_serial(true);
    let mut out = skin(&troop.crowd, &troop.players);
    let mut frame = || {
        let before = counting::allocations();
        troop.crowd.skin(Batch::of(&troop.players).adjusted(&troop.adjustments()), &mut out).unwrap();
        troop.crowd.sockets(Batch::all().adjusted(&troop.listed()), "Head", &mut out).unwrap();
        counting::allocations() - before
    };
    assert!(frame() > 0, "the counter counts");
    assert_eq!(frame(), 0);
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn an_unoptimised_build_adjusts_within_the_main_threads_stack_on_windows() {
    let troop = Troop::new(16);
    let thread = std::thread::Builder::new().stack_size(800 << 10);
    let adjust = move || posed(&mut troop.crowd.clone(), &troop.players, &troop.adjustments()).len();
    assert_eq!(thread.spawn(adjust).unwrap().join().unwrap(), 16);
}
