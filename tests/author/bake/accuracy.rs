//! What baking makes of keys: interpolation, accuracy and bounds.

use crate::{oracle::Measured, support::*};
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

fn baked(channel: Channel) -> Model {
    one_joint().morph(MorphSource::new("smile", 0)).clip(ClipSource::keyed("Clip", [channel])).build().unwrap()
}

#[test]
fn a_cubic_spline_follows_its_tangents() {
    let values = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0];
    let cubic =
        |target, values| baked(Channel::new(target, vec![0.0, 2.0], values).interpolation(Interpolation::Cubic));
    let moved = cubic("root", Values::Translation(values.map(|x| Vec3::X * x).into()));
    assert_near(pose(&moved, "Clip", 1.0).place("root"), Vec3::X * 0.25, 1.0 / 4_000.0);
    let weight = pose(&cubic("smile", Values::Weight(values.into())), "Clip", 1.0).morphs[0];
    assert!((weight - 0.25).abs() <= 1.0 / 2_000.0, "{weight}");
}

#[test]
fn a_step_holds_until_its_key() {
    let keys = [(0.0, Vec3::ZERO), (1.0, Vec3::X * 10.0)];
    let model = baked(Channel::translation("root", keys).interpolation(Interpolation::Step));
    assert_eq!(info(&model, "Clip").frame_count(), 3);
    assert_near(pose(&model, "Clip", 0.99).place("root"), Vec3::ZERO, 1e-4);
    assert_near(pose(&model, "Clip", 1.0).place("root"), Vec3::X * 10.0, 1e-4);
}

#[test]
fn two_linear_keys_at_one_time_are_a_jump() {
    let model = baked(Channel::translation(
        "root",
        [(0.0, 0.0), (1.0, 1.0), (1.0, 5.0), (2.0, 6.0)].map(|(t, x)| (t, Vec3::X * x)),
    ));
    for (seconds, x) in [(0.99, 0.99), (1.0, 5.0), (1.5, 5.5)] {
        assert_near(pose(&model, "Clip", seconds).place("root"), Vec3::X * x, 2e-4);
    }
}

#[test]
fn a_negated_quaternion_goes_the_short_way() {
    let turn = |degrees: f32| Quat::from_rotation_z(degrees.to_radians());
    let model = baked(Channel::rotation("root", [(0.0, Quat::IDENTITY), (1.0, -turn(20.0))]));
    assert_same(pose(&model, "Clip", 0.5).matrix("root"), Affine3A::from_quat(turn(10.0)), 1e-4);
}

#[test]
fn frames_are_added_only_where_interpolation_strays() {
    let frames = |angle: f32, tolerance: Tolerance| {
        let turn = Channel::rotation("root", [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_z(angle))]);
        info(&one_joint().tolerance(tolerance).clip(ClipSource::keyed("Turn", [turn])).build().unwrap(), "Turn")
            .frame_count()
    };
    assert_eq!(frames(0.2, Tolerance::default()), 2);
    assert!(frames(3.0, Tolerance::default()) > 2);
    assert!(frames(3.0, Tolerance::default().distance(1e-5)) > frames(3.0, Tolerance::default()));
}

#[test]
fn model_space_includes_ancestors_and_an_unkeyed_joint_stays_at_rest() {
    let source = ModelSource::new("test")
        .joint(JointSource::new("hips").parent("armature").at([0.0, 0.0, -100.0]))
        .joint(JointSource::new("armature").scaled(Vec3::splat(0.01)).turned(Quat::from_rotation_x(FRAC_PI_2)))
        .joint(JointSource::new("tail").parent("hips"))
        .skin(SkinSource::new("skin", [0, 2]))
        .clip(ClipSource::keyed("Wag", [Channel::translation("tail", [(0.0, Vec3::ZERO), (1.0, Vec3::X * 100.0)])]));
    let posed = pose(&source.build().unwrap(), "Wag", 0.5);
    assert_near(posed.place("hips"), Vec3::Y, 1e-5);
    assert_near(posed.place("tail"), vec3(0.5, 1.0, 0.0), 1e-4);
}

#[test]
fn shear_and_reflection_survive() {
    let (stretch, turn, flip) = (vec3(2.0, 1.0, 1.0), Quat::from_rotation_z(FRAC_PI_4), vec3(1.0, 1.0, -1.0));
    let keys = [
        Channel::scale("root", [(0.0, stretch)]),
        Channel::rotation(1, [(0.0, turn)]),
        Channel::scale(1, [(0.0, flip)]),
    ];
    let model =
        one_joint().joint(JointSource::new("child").parent(0)).clip(ClipSource::keyed("Pose", keys)).build().unwrap();
    let expected = Affine3A::from_scale(stretch) * Affine3A::from_quat(turn) * Affine3A::from_scale(flip);
    assert_same(pose(&model, "Pose", 0.0).matrix("child"), expected, 1e-5);
}

/// A tree of joints with a small mesh on one, and a take of sparse, wide keys of every kind.
fn random_source(rng: &mut fastrand::Rng) -> ModelSource {
    let vector = |rng: &mut fastrand::Rng| vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
    let (mut source, mut take, count) = (ModelSource::new("random"), Take::new("Take").length(1.0), rng.usize(2..12));
    for joint in 0..count {
        let rest = JointSource::new("").at(vector(rng)).turned(Quat::from_scaled_axis(vector(rng)));
        source = source.joint(if joint == 0 { rest } else { rest.parent(rng.usize(joint.saturating_sub(2)..joint)) });
        for property in 0..if joint == 0 { 4 } else { rng.usize(..4) } {
            let interpolation = rng.choice([Interpolation::Step, Interpolation::Linear, Interpolation::Cubic]).unwrap();
            let times: Vec<_> =
                (0..=10).filter(|at| *at == 5 || rng.u8(..3) == 0).map(|at| f64::from(at) / 10.0).collect();
            let each = if interpolation == Interpolation::Cubic { 3 } else { 1 };
            let vectors = (0..times.len() * each).map(|_| vector(rng));
            let values = match property {
                0 => Values::Rotation(vectors.map(|it| Quat::from_scaled_axis(it * 1.2)).collect()),
                1 => Values::Translation(vectors.collect()),
                2 => Values::Scale(vectors.map(|it| it * 0.2 + 1.0).collect()),
                _ => Values::Weight(vectors.map(|it| it.x).collect()),
            };
            take = take.channel(Channel::new(joint, times, values).interpolation(interpolation));
        }
    }
    let mut mesh = MeshSource::new("", Binding::Attachment(0), (0..6).map(|_| vector(rng)).collect(), vec![]);
    mesh.morphs.push((0, (0..6).map(|_| vector(rng)).collect()));
    source.morph(MorphSource::new("", 0)).attachment(AttachmentSource::new("", count - 1)).mesh(mesh).take(take)
}

#[test]
fn random_takes_bake_within_the_tolerance_and_their_bounds() {
    for seed in 0..16 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let measured = Measured::new(random_source(&mut rng));
        for time in (0..150).map(|_| rng.u32(..36_000)).chain([0, 17_999, 18_000, 36_000]).map(Ticks) {
            let worst = measured.errors(0, time).into_iter().fold(0.0, f64::max);
            assert!(worst <= 1.0, "seed {seed}, {time:?}: {worst} of the tolerance");
            measured.assert_bounded(0, time);
        }
    }
}

#[test]
fn a_vertex_far_from_its_joint_stays_within_twice_the_tolerance() {
    let swing = Channel::rotation(0, [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_z(0.8))]);
    let pole = MeshSource::new("", Binding::Attachment(0), vec![Vec3::ZERO, Vec3::X], vec![]);
    let source = one_joint().attachment(AttachmentSource::new("", 0)).mesh(pole);
    let model = source.clip(ClipSource::keyed("Swing", [swing])).build().unwrap();
    for at in (0..20).map(|at| at as f32 / 20.0) {
        let tip = pose(&model, "Swing", at.into()).matrix("root").transform_point3(Vec3::X);
        assert_near(tip, Quat::from_rotation_z(0.8 * at) * Vec3::X, 2.0 / 4_000.0);
    }
}

#[test]
fn bounds_hold_an_arc_between_frames_and_little_more() {
    // A loose tolerance leaves just the two keys, and the top of the swing is between them.
    let swing = Channel::rotation(0, [(0.0, Quat::from_rotation_z(-0.3)), (1.0, Quat::from_rotation_z(1.0))]);
    let source = one_joint().joint(JointSource::new("tip").parent(0).at(Vec3::Y));
    let source = source.tolerance(Tolerance::default().distance(0.02).shell(0.001));
    let model = source.clip(ClipSource::keyed("Swing", [swing])).build().unwrap();
    assert_eq!(info(&model, "Swing").frame_count(), 2);
    assert!((1.0..1.3).contains(&info(&model, "Swing").bounds()[1].y));
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn the_same_source_gives_the_same_bytes_on_any_number_of_threads() {
    let bytes = |threads: usize| {
        let source = builtin::source().mirror(Mirror::every_clip()).root_motion(RootMotionSource::ground().yaw(true));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        Library::from(pool.install(|| source.build().unwrap())).to_bytes()
    };
    assert!(bytes(1) == bytes(3));
}
