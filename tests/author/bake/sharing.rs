//! Bodies with different meshes on one rig get the same keys from a library, as far as their tolerance allows.

use crate::{
    oracle::{self, Measured},
    support::*,
};

/// `character` with no clips, and a mesh that is deeper and taller for a greater `number`.
fn body(character: &ModelSource, number: u8) -> ModelSource {
    let mut body = character.clone();
    body.name = format!("body{number}");
    body.takes.clear();
    body.clips.clear();
    body.blends.clear();
    let stretch = vec3(1.0, 0.98 + 0.01 * f32::from(number), 0.8 + 0.1 * f32::from(number));
    for position in body.meshes.iter_mut().flat_map(|mesh| &mut mesh.positions) {
        *position *= stretch;
    }
    body
}

fn borrowing(mut body: ModelSource, library: &ModelSource) -> Model {
    body.add_takes_from(library);
    body.build().unwrap()
}

/// The size of a pack of all these models, over that of the first alone.
fn growth(models: impl IntoIterator<Item = Model>) -> f64 {
    let mut library = Library::new();
    for model in models {
        library.add(model).unwrap();
    }
    library.to_bytes().len() as f64 / Library::from(library.models()[0].clone()).to_bytes().len() as f64
}

/// A two-joint arm, 1 m long, with a small mesh that is `reach` beyond its tip.
fn arm(name: &str, reach: f32) -> ModelSource {
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Z].map(|corner| corner * 0.01 + Vec3::Y * reach);
    ModelSource::new(name)
        .joint(JointSource::new("Root"))
        .joint(JointSource::new("Tip").parent(0).at(Vec3::Y))
        .attachment(AttachmentSource::new("Tool", 1))
        .mesh(MeshSource::new("Tool", Binding::Attachment(0), corners.into(), vec![[0, 1, 2]]))
}

/// Its one take turns so fast that the frames it needs depend on how far the mesh reaches.
fn swinging(arm: ModelSource) -> ModelSource {
    let keys = [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_x(2.0))];
    arm.take(Take::new("Swing").channel(Channel::rotation(1, keys)))
}

fn frames(model: &Model) -> usize {
    model.clips().next().unwrap().frame_count()
}

#[test]
fn a_borrower_of_similar_bulk_gets_its_lender_s_frames() {
    let lender = swinging(arm("lender", 0.5));
    let expected = frames(&lender.build().unwrap());
    assert_ne!(frames(&swinging(arm("own", 0.1)).build().unwrap()), expected);
    assert_eq!(frames(&borrowing(arm("borrower", 0.1), &lender)), expected);

    let mut additive = arm("additive", 0.1);
    additive.add_takes_from(&lender);
    additive.clip_mut("Swing").unwrap().additive = Some(Reference::Clip("Swing".into(), 0.5));
    assert_eq!(frames(&additive.build().unwrap()), expected);
}

#[test]
fn a_borrower_that_reaches_much_further_keeps_its_own_tolerance() {
    let mut meshless = swinging(arm("lender", 0.1));
    meshless.meshes.clear();
    for lender in [swinging(arm("lender", 0.1)), meshless] {
        let mut borrower = arm("borrower", 8.0);
        borrower.add_takes_from(&lender);
        let measured = Measured::new(borrower);
        let source = &measured.source;
        for time in (0..36_000).step_by(331).map(Ticks) {
            let exact = oracle::vertices(source, &oracle::exact(source, &source.takes[0], time.seconds()).0, &[]);
            let baked = oracle::vertices(source, &measured.baked(0, time).0, &[]);
            // A vertex may stray twice as far as a joint, and the size is 1 m.
            assert!(exact[0].distance(baked[0]) <= 2.0 / 4_000.0, "at {time:?}");
        }
    }
}

#[test]
fn a_borrower_keeps_its_lender_s_reduced_set_unless_it_clearly_needs_more() {
    // The size is 1 m, so a subtree is small if it reaches under 0.0625 m.
    let with_finger = |name, reach: f32| {
        let mut source = arm(name, reach).joint(JointSource::new("Finger").parent(1).at(Vec3::NEG_Y * 0.01));
        source.attachments.clear();
        source.meshes[0].binding = Binding::Skin(0);
        source.meshes[0].influences = vec![(2, 1.0); 3];
        source.skin(SkinSource::new("Skin", [0, 1, 2]).inverse_binds(vec![Mat3x4::IDENTITY; 3]))
    };
    let lender = swinging(with_finger("lender", 0.05));
    let kept = |model: Model| model.skeleton().reduced_len();
    assert_eq!([0.05, 0.08].map(|reach| kept(with_finger("own", reach).build().unwrap())), [2, 3]);
    assert_eq!([0.05, 0.08, 0.2].map(|reach| kept(borrowing(with_finger("body", reach), &lender))), [2, 2, 3]);
}

#[test]
fn eight_different_bodies_on_the_built_in_clips_pack_to_little_more_than_one() {
    let character = builtin::source();
    let body = |number| body(&character, number).root_motion(RootMotionSource::ground());
    let growth = growth((0..8).map(|number| borrowing(body(number), &character)));
    assert!(growth <= 1.1, "{growth}");
}

#[cfg(feature = "import")]
#[test]
fn eight_different_bodies_on_the_mannequin_s_clips_pack_to_little_more_than_one() {
    let Some(corpus) = crate::common::corpus() else { return };
    let mut library = import::read(corpus.join("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf")).unwrap();
    library.takes.truncate(8);
    let bodies = (1..8).map(|number| borrowing(body(&library, number), &library));
    let with_the_library = growth([library.build().unwrap()].into_iter().chain(bodies));

    // With no mesh in the library to go by, the bodies have to name one reduced set.
    let character = library.clone().reduced(Reduced::dropping(["DEF-thumb.01.L", "DEF-thumb.01.R"]));
    library.meshes.clear();
    let without_a_mesh = growth((0..8).map(|number| borrowing(body(&character, number), &library)));
    println!("{with_the_library:.3} and {without_a_mesh:.3}");
    assert!(with_the_library <= 1.3 && without_a_mesh <= 1.3);
}
