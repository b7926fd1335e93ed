//! Adjustments chosen by a tape, on good and bad joints and with good and bad values.

use crate::{
    commands::trace,
    poses::{Trust, assert_within, is_finite, is_small},
    tape::Tape,
};
use bytemuck::cast_slice;
use throng::{
    Batch, Crowd, JointRef, Mat3x4, Model, Player, PoseKind, Simd,
    adjust::{Adjustment, Footing, Gaze, Ground, Legs, Limb, Look, Reach},
    glam::{Quat, Vec3},
};

/// More than any back end has lanes.
const MAX_PLAYERS: usize = 17;

/// A value of each kind for each player.
struct Values {
    looks: Vec<Look>,
    reaches: Vec<Reach>,
    footings: Vec<Footing>,
    rotations: Vec<Quat>,
    scales: Vec<Vec3>,
}

impl Values {
    /// Players have two sets of values by turns, which keeps the tape short. `joints` are places to aim at.
    fn choose(tape: &mut Tape, count: usize, joints: &[Mat3x4]) -> Values {
        fn by_turns<T: Copy>(count: usize, mut value: impl FnMut() -> T) -> Vec<T> {
            [value(), value()].into_iter().cycle().take(count).collect()
        }
        let weight = |tape: &mut Tape| if tape.byte() < 160 { 1.0 } else { tape.fraction() };
        // A solver has no direction to go by where its point is on a joint, or in line with one.
        let point = |tape: &mut Tape| match tape.below(4) {
            0 => tape.pick(joints).translation() + Vec3::Y * tape.pick(&[0.0, 0.0, 1.0, -1.0, 1e-7]),
            _ => tape.vector(),
        };
        let ground = |tape: &mut Tape| match tape.below(3) {
            0 => Ground::under_foot(tape.coordinate(), Vec3::Y),
            1 => Ground::under_foot(tape.coordinate(), tape.vector()),
            _ => Ground::plane(tape.vector(), tape.vector()),
        };
        Values {
            looks: by_turns(count, || Look::at(point(tape)).weight(weight(tape))),
            reaches: by_turns(count, || {
                let reach = Reach::to(point(tape)).weight(weight(tape));
                if tape.byte() < 128 { reach } else { reach.pole(point(tape)) }
            }),
            footings: by_turns(count, || Footing::new(ground(tape), ground(tape)).weight(weight(tape))),
            rotations: by_turns(count, || Quat::from_vec4(tape.vector().extend(tape.coordinate()))),
            scales: by_turns(count, || if tape.byte() < 128 { Vec3::splat(tape.coordinate()) } else { tape.vector() }),
        }
    }
}

/// Mostly a chain of three joints from the top down. One may be past the last.
fn chain(tape: &mut Tape, model: &Model) -> [usize; 3] {
    let joints = model.skeleton().joints();
    let end = tape.below(joints.len() + 1);
    let mut above = |joint: usize| match joints.get(joint).and_then(|joint| joint.parent()) {
        Some(parent) if tape.byte() < 224 => parent,
        _ => tape.below(joints.len()),
    };
    let lower = above(end);
    [above(lower), lower, end]
}

fn limb(tape: &mut Tape, model: &Model) -> Limb<'static> {
    let [upper, lower, end] = chain(tape, model);
    let named = Limb::of(upper, lower, end);
    if tape.byte() < 128 { named } else { named.bending_toward(tape.vector()) }
}

/// Adjusts some players of one of the crowd's models.
pub fn adjust(tape: &mut Tape, crowd: &Crowd, trust: Trust) {
    let Some(first) = crowd.players().nth(tape.below(crowd.len())).filter(|_| is_small(crowd)) else { return };
    let model = crowd.model_of(first).unwrap();
    let is_alike = |player: &Player| crowd.model_of(*player).unwrap().id() == model.id();
    let players = Vec::from_iter(crowd.players().filter(is_alike).take(MAX_PLAYERS));
    let mut plain = vec![Mat3x4::IDENTITY; crowd.pose_len(&players, PoseKind::Joints).unwrap()];
    crowd.model_matrices(&players, &mut plain).unwrap();
    if plain.is_empty() {
        return;
    }

    let only = (tape.byte() >= 192).then_some(&players[..players.len().div_ceil(2)]);
    let count = if tape.byte() < 192 { only.unwrap_or(&players).len() } else { tape.below(3) };
    let values = Values::choose(tape, count, &plain[..model.skeleton().joints().len()]);
    let [hips, helper, joint] = chain(tape, model);
    let spread = [hips, helper].map(|joint| (JointRef::from(joint), tape.fraction() / 2.0));
    let kinds = Vec::from_iter((0..=tape.below(3)).map(|_| tape.below(10)));
    let mut choose = |kind: &usize| match kind {
        0 => Adjustment::look(Gaze::HEAD, &values.looks),
        1 => Adjustment::look(Gaze::HEAD.limits(3.1 * tape.fraction(), 1.5 * tape.fraction()), &values.looks),
        2 => {
            let limb = tape.pick(&[Limb::LEFT_ARM, Limb::RIGHT_ARM, Limb::LEFT_LEG, Limb::RIGHT_LEG]);
            Adjustment::reach(limb, &values.reaches)
        }
        3 => Adjustment::look(Gaze::of(joint, tape.vector()).spread(&spread[tape.below(3)..]), &values.looks),
        4 => Adjustment::reach(limb(tape, model), &values.reaches),
        5 if joint == hips => {
            let named = tape.pick(&[JointRef::HIPS, JointRef::HEAD, JointRef::LEFT_HAND, JointRef::RIGHT_FOOT]);
            Adjustment::rotate(named, &values.rotations)
        }
        5 => Adjustment::rotate(joint, &values.rotations),
        6 => Adjustment::rotate_in_model_space(helper, &values.rotations),
        7 => Adjustment::feet(Legs::HUMANOID, &values.footings),
        8 => {
            let legs = Legs::of(tape.below(2), limb(tape, model), limb(tape, model));
            Adjustment::feet(legs.limits(10.0 * tape.fraction(), 1.39 * tape.fraction()), &values.footings)
        }
        _ => Adjustment::scale(tape.pick(&[hips, helper, joint]), &values.scales),
    };
    let adjustments = Vec::from_iter(kinds.iter().map(&mut choose).map(|it| only.map_or(it, |only| it.only(only))));
    trace(format_args!("adjust {players:?} by {adjustments:?}"));
    let batch = || Batch::of(&players).adjusted(&adjustments);

    let mut adjusted = plain.clone();
    if crowd.model_matrices(batch(), &mut adjusted).is_err() {
        assert!(cast_slice::<_, u32>(&adjusted) == cast_slice::<_, u32>(&plain), "a refused adjustment wrote a pose");
        return;
    }
    let mut palettes = vec![Mat3x4::IDENTITY; crowd.pose_len(&players, PoseKind::Skin).unwrap()];
    crowd.skin(batch(), &mut palettes).unwrap();
    crowd.skin(batch().compact(), &mut palettes).unwrap();
    let last = model.skeleton().joints().len() - 1;
    let sockets = |crowd: &Crowd| {
        let mut sockets = vec![Mat3x4::IDENTITY; players.len()];
        crowd.sockets(batch(), joint.min(last), &mut sockets).unwrap();
        sockets
    };
    let own_sockets = sockets(crowd);
    if trust < Trust::Smooth {
        return;
    }

    assert!([&adjusted, &palettes, &own_sockets].iter().all(|it| is_finite(it)), "an adjusted pose is not finite");
    let mut portable = crowd.clone();
    portable.set_simd(Simd::Portable).unwrap();
    assert_eq!(own_sockets, sockets(&portable), "two back ends gave different adjusted sockets");
    let others = only.unwrap_or(&players).len() * (last + 1);
    crate::poses::assert_close(&adjusted[others..], &plain[others..], "a player that wasn't listed was adjusted");
    // The first three kinds are a humanoid's own looks and reaches, and the first seven only turn joints.
    if kinds.iter().all(|&kind| kind < 3) {
        assert_within(model.bounds().unwrap(), &adjusted, "its model's bounds");
    }
    if kinds.iter().all(|&kind| kind < 7) {
        assert_same_bones(model, &plain, &adjusted);
    }
}

fn assert_same_bones(model: &Model, plain: &[Mat3x4], adjusted: &[Mat3x4]) {
    let joints = model.skeleton().joints();
    for poses in plain.chunks(joints.len()).zip(adjusted.chunks(joints.len())) {
        for (index, joint) in joints.iter().enumerate() {
            let Some(parent) = joint.parent() else { continue };
            let length = |pose: &[Mat3x4]| pose[index].translation().distance(pose[parent].translation());
            let (before, after) = (length(poses.0), length(poses.1));
            assert!((before - after).abs() < 1e-3, "turning made {} {after} long, from {before}", joint.name());
        }
    }
}
