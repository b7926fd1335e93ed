//! Merging skins, and adding attachments to the palette.

use crate::{
    normalizing::{figure, vertices},
    support::*,
};

#[test]
fn skins_that_bind_their_common_joints_alike_share_a_palette() {
    let bind = |joint: usize, shift: f32| Mat3x4::from(Affine3A::from_translation(vec3(joint as f32, shift, 0.0)));
    let mut source = figure(0.0);
    source.skins.clear();
    source.meshes.clear();
    // The same with rounding; a part in another order, with a new joint; and one that is bound elsewhere.
    for (joints, shift) in [(&[1, 2][..], 0.0), (&[1, 2], 1e-6), (&[3, 2], 0.0), (&[1, 3], 0.5), (&[3], 0.5)] {
        let mesh = MeshSource::new("", Binding::Skin(source.skins.len()), vec![Vec3::ONE; joints.len()], vec![]);
        source.meshes.push(mesh.influences((0..joints.len() as u16).map(|place| (place, 1.0)).collect()));
        let binds: Vec<_> = joints.iter().map(|joint| bind(*joint, shift)).collect();
        source.skins.push(SkinSource::new("", joints.iter().copied()).inverse_binds(binds));
    }
    let before = vertices(&source, &source.build().unwrap());
    let moves: Vec<_> = source.share_palettes().into_iter().map(|it| (it.skin, it.joint_map)).collect();
    assert_eq!(moves, [(0, vec![0, 1]), (0, vec![0, 1]), (0, vec![2, 1]), (1, vec![0, 1]), (1, vec![1])]);
    let model = source.build().unwrap();
    assert_eq!(model.skeleton().palette_len(), 5);
    for (found, expected) in vertices(&source, &model).into_iter().zip(before) {
        assert_near(found, expected, 1e-5);
    }
}

#[test]
fn skinned_attachments_end_the_palette_and_leave_the_models_size_alone() {
    // Two on a joint that no skin has, which is all that the bind pose could learn about it.
    let offsets = [Affine3A::from_rotation_x(1.0), Affine3A::from_translation(Vec3::Y * 300.0)];
    let mut plain = figure(0.0).height(3.0);
    for offset in offsets {
        let tip = MeshSource::new("", Binding::Attachment(plain.attachments.len()), vec![Vec3::Y * 20.0], vec![]);
        plain = plain.attachment(AttachmentSource::new("", 3).offset(offset.into())).mesh(tip);
    }
    let model = plain.clone().skin_attachments(true).build().unwrap();
    let model = Library::from_bytes(&Library::from(model).to_bytes()).unwrap().models()[0].clone();
    let plain = plain.build().unwrap();

    let [found, before] = [&model, &plain].map(|model| {
        let (crowd, player) = spawn(model, Play::once(model.clip_at(0).unwrap()).starting_at(0.5));
        let mut palette = vec![Mat3x4::IDENTITY; model.skeleton().palette_len()];
        crowd.skin(player, &mut palette).unwrap();
        if model.skeleton().skins().len() == 1 {
            let attachments = model.skeleton().attachments().iter();
            palette.extend(attachments.map(|it| crowd.socket(player, it.joint()).unwrap() * it.offset()));
        }
        palette
    });
    assert_eq!((model.skeleton().palette_len(), before.len()), (5, 5));
    for (found, before) in found.into_iter().zip(before) {
        assert_same(found.into(), before.into(), 1e-4);
    }
}

#[test]
fn sharing_palettes_hides_no_fault_in_a_skin_or_mesh() {
    let stray = MeshSource::new("hair", Binding::Skin(1), vec![Vec3::ZERO], vec![]).influences(vec![(1, 1.0)]);
    let short = SkinSource::new("short", [1, 2]).inverse_binds(vec![Mat3x4::IDENTITY]);
    let mut source = figure(0.0).skin(SkinSource::new("hair", [1])).mesh(stray).skin(short.clone()).skin(short);
    source.share_palettes();
    assert_errors(&source, &["but 1 inverse binds", "but 1 inverse binds", "mesh \"hair\": a vertex follows joint"]);
}
