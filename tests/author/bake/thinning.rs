//! Clips with more keys than a clip may have frames.

use crate::{oracle::Measured, support::*};

/// A star of `joints` joints, whose first few swing for `keys` keys at 120 Hz.
fn capture(joints: usize, moving: usize, keys: u32) -> ModelSource {
    let mut source = ModelSource::new("capture").joint(JointSource::new(""));
    for joint in 1..joints {
        source = source.joint(JointSource::new("").parent((joint - 1) / 4).at([0.1, 0.3, 0.0]));
    }
    let swing = |joint: usize| {
        let key = |key: u32| {
            let seconds = f64::from(key) / 120.0;
            (seconds, Quat::from_rotation_z(0.3 * (seconds * 0.5 + joint as f64).sin() as f32))
        };
        Channel::rotation(joint, (0..=keys).map(key))
    };
    source.take((0..moving).map(swing).fold(Take::new("Long"), Take::channel))
}

/// The same with morph targets, which cost little to bake, added until a clip may have only 1,024 frames.
fn crowded(mut source: ModelSource) -> ModelSource {
    source.morphs = vec![MorphSource::new("", 0); 4_096 - source.joints.len()];
    source
}

fn assert_within_tolerance(measured: &Measured, times: impl IntoIterator<Item = u32>) {
    for time in times.into_iter().map(Ticks) {
        let worst = measured.errors(0, time).into_iter().fold(0.0, f64::max);
        assert!(worst <= 1.0, "{time:?}: {worst} of the tolerance");
    }
}

#[test]
fn ten_minutes_at_120_hz_on_65_joints_bake_within_the_tolerance() {
    let measured = Measured::new(capture(65, 3, 72_000));
    let clip = measured.model.clips().next().unwrap();
    assert_eq!(clip.length().seconds(), 600.0);
    assert!(clip.frame_count() < 10_000, "{}", clip.frame_count());
    let mut random = fastrand::Rng::with_seed(1);
    assert_within_tolerance(&measured, (0..100).map(|_| random.u32(..=clip.length().0)));
}

#[test]
fn thinning_keeps_a_lone_spike_a_jump_and_a_bump_between_two_keys() {
    let spike = (0..=1_200).map(|key| (f64::from(key) / 120.0, if key == 333 { Vec3::X } else { Vec3::ZERO }));
    let jump = [(0.0, Vec3::Y), (5.0, Vec3::Z)];
    let mut slopes = vec![Vec3::ZERO; 6];
    slopes[2] = Vec3::X * 60.0;
    let mut source = crowded(capture(3, 0, 0));
    source.takes[0].channels = vec![
        Channel::translation(0, spike),
        Channel::translation(1, jump).interpolation(Interpolation::Step),
        Channel::new(2, vec![7.0, 7.0 + 1.0 / 120.0], Values::Translation(slopes)).interpolation(Interpolation::Cubic),
    ];
    let measured = Measured::new(source);
    assert!(measured.model.clips().next().unwrap().frame_count() < 300);
    assert_within_tolerance(&measured, [333 * 300, 333 * 300 + 100, 179_999, 180_000, 252_100, 252_200]);
}

#[test]
fn where_the_advice_is_to_loosen_the_tolerance_that_helps() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = (0..=2_000).map(|key| (f64::from(key) / 120.0, Vec3::X * random.f32() * 0.01));
    let source = crowded(one_joint()).take(Take::new("Long").channel(Channel::translation(0, noise)));
    assert_errors(
        &source,
        &["more than 1024 frames, the most for this skeleton; cut it into shorter clips, or loosen"],
    );
    assert!(source.tolerance(Tolerance::default().distance(0.02)).build().is_ok());

    let refusal = crowded(capture(1, 1, 17_000)).build().unwrap_err().to_string();
    assert!(refusal.ends_with("too many to thin; cut it into shorter clips"), "{refusal}");
}
