//! What the kernels make of keys: steps, both key sizes, and how small they are.

use throng::{Crowd, Library, Mat3x4, Model, Play, Simd, Transform, author::*, glam::Vec3};

/// A model whose second joint slides along x, through these keys.
fn slider(keys: &[(f64, f32)], interpolation: Interpolation) -> Model {
    let channel = Channel::translation("Tip", keys.iter().map(|&(time, x)| (time, Vec3::X * x)));
    let source = ModelSource::new("slider")
        .joint(JointSource::new("Root"))
        .joint(JointSource::new("Tip").parent("Root").at(Vec3::X));
    source.clip(ClipSource::keyed("Slide", [channel.interpolation(interpolation)])).build().unwrap()
}

fn check(model: &Model, expected: &[(f64, f32)], tolerance: f32) {
    let library = Library::from(model.clone());
    for (library, simd) in [Library::from_bytes(&library.to_bytes()).unwrap(), library]
        .iter()
        .flat_map(|library| Simd::available().map(move |simd| (library, simd)))
    {
        let (mut crowd, clip) = (Crowd::new(library), model.clip("Slide").unwrap());
        crowd.set_simd(simd).unwrap();
        // Enough players for the widest back end.
        let expected = expected.repeat(5);
        let players = crowd.spawn_many(expected.iter().map(|(time, _)| Play::once(clip).starting_at(*time))).unwrap();
        let mut out = vec![Transform::IDENTITY; players.len() * 2];
        crowd.local_transforms(&players, &mut out).unwrap();
        for (pose, (time, x)) in out.chunks(2).zip(expected) {
            assert!((pose[1].translation.x - x).abs() <= tolerance, "{} at {time} s on {simd}", pose[1].translation);
        }
    }
}

#[test]
fn a_step_happens_on_its_very_tick() {
    let model = slider(&[(0.0, 0.0), (1.0, 1.0), (2.0, 0.5)], Interpolation::Step);
    check(&model, &[(0.0, 0.0), (1.0 - 1.0 / 36_000.0, 0.0), (1.0, 1.0), (1.99, 1.0), (2.0, 0.5)], 1e-4);
}

#[test]
fn a_track_too_long_for_sixteen_bits_keeps_its_accuracy() {
    // One part in 65,536 of this range is 15 mm, sixty times the tolerance.
    let model = slider(&[(0.0, 0.0), (1.0, 0.123), (2.0, 1_000.0)], Interpolation::Linear);
    check(&model, &[(0.0, 0.0), (0.5, 0.0615), (1.0, 0.123), (1.5, 500.0615), (2.0, 1_000.0)], 2.5e-4);
}

#[test]
fn a_socket_of_full_size_keys_has_the_same_bits_alone_and_among_players_of_its_clip() {
    let model = slider(&[(0.0, 0.0), (1.0, 0.123), (2.0, 1_000.0)], Interpolation::Linear);
    let mut crowd = Crowd::from(&model);
    let clip = model.clip("Slide").unwrap();
    let players = crowd.spawn_many((0..=20).map(|step| Play::once(clip).phase(step as f32 / 20.0))).unwrap();
    let alone = Vec::from_iter(players.iter().map(|player| crowd.socket(*player, "Tip").unwrap()));
    for simd in Simd::available() {
        crowd.set_simd(simd).unwrap();
        let mut together = vec![Mat3x4::IDENTITY; players.len()];
        crowd.sockets(&players, "Tip", &mut together).unwrap();
        assert_eq!(together, alone, "{simd}");
    }
}

#[cfg(feature = "import")]
#[test]
fn the_knights_clips_take_at_most_a_quarter_of_their_raw_size() {
    let Some(corpus) = crate::common::corpus() else { return };
    let library = throng::open(corpus.join("kaykit-knight/Knight.glb")).unwrap();
    let model = library.model("Knight").unwrap();
    assert_eq!(model.clips().len(), 76);
    let frames: usize = model.clips().map(|clip| (clip.length().seconds() * 30.0).round() as usize + 1).sum();
    let (raw, bytes) = (frames * 41 * 40, model.clips().map(|clip| clip.key_bytes()).sum::<usize>());
    assert!(bytes * 4 <= raw, "{bytes} bytes of {raw}");
}
