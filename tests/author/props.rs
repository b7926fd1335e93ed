//! A rigid mesh that a program has made a skin of one joint, to get it into the palette, is still a prop.

use crate::support::*;

/// Gives each attachment a skin of one joint, whose inverse bind is its offset. `rebind` moves the meshes onto those.
fn with_prop_skins(mut source: ModelSource, rebind: bool) -> ModelSource {
    let first = source.skins.len();
    for it in &source.attachments {
        source.skins.push(SkinSource::new(&it.name, [it.joint]).inverse_binds(vec![it.offset]));
    }
    for mesh in source.meshes.iter_mut().filter(|_| rebind) {
        if let Binding::Attachment(attachment) = mesh.binding {
            mesh.binding = Binding::Skin(first + attachment);
            mesh.influences = vec![(0, 1.0); mesh.positions.len()];
        }
    }
    source
}

fn joint_index(source: &ModelSource, name: &str) -> usize {
    source.joints.iter().position(|joint| joint.name == name).unwrap()
}

/// Adds a rigid mesh of one vertex, which is `height` above its joint.
fn with_prop(source: ModelSource, joint: &str, height: f32) -> ModelSource {
    let mesh = MeshSource::new(joint, Binding::Attachment(source.attachments.len()), vec![Vec3::ZERO], vec![]);
    let prop = AttachmentSource::new(joint, joint_index(&source, joint));
    source.attachment(prop.offset(Affine3A::from_translation(Vec3::Y * height).into())).mesh(mesh)
}

/// The built-in character with no clips, and a hat on a socket that is in no skin. The hat's top is at 2.1 m.
fn hatted() -> ModelSource {
    let ModelSource { joints, skins, meshes, .. } = builtin::source();
    let mut source = ModelSource::new("hatted");
    source.joints = joints;
    source.skins = skins;
    source.meshes = meshes;
    let socket = JointSource::new("Hat").parent("Head").at(Vec3::Y * 0.2).turned(Quat::from_rotation_y(0.5));
    with_prop(source.joint(socket), "Hat", 0.3)
}

/// A body of rigid parts with no skin, 1.9 m from its soles to its crown. Its shins are turned, and longer than the
/// built-in character's.
fn robot() -> ModelSource {
    let mut source = ModelSource::new("robot");
    source.joints = builtin::source().joints;
    for (shin, foot) in [("LeftShin", "LeftFoot"), ("RightShin", "RightFoot")] {
        let [shin, foot] = [shin, foot].map(|name| joint_index(&source, name));
        source.joints[shin].rest.rotation = Quat::from_rotation_y(0.2);
        source.joints[foot].rest.translation.y -= 0.05;
    }
    let parts = [("Hips", 0.0), ("Head", 0.3), ("LeftHand", 0.0), ("LeftFoot", -0.03), ("RightFoot", -0.03)];
    parts.into_iter().fold(source, |source, (joint, height)| with_prop(source, joint, height))
}

#[test]
fn prop_skins_leave_a_models_height_alone() {
    for (source, height) in [(hatted(), 2.1), (robot(), 1.9)] {
        for rebind in [false, true] {
            let model = with_prop_skins(source.clone(), rebind).build().unwrap();
            let measured = model.skeleton().stature().unwrap().height;
            assert!((measured - height).abs() < 1e-5, "{} is {measured} m tall", source.name);
            assert_eq!(model.skeleton().humanoid(), source.build().unwrap().skeleton().humanoid());
        }
    }
}

#[test]
fn prop_skins_change_no_take_that_is_borrowed_or_lent() {
    let library = builtin::source();
    let borrowed = |mut body: ModelSource, library: &ModelSource| {
        let take = body.add_take_from(library, "Walk").unwrap();
        let keys: Vec<_> = body.takes[take].channels.iter().map(|it| (it.target.clone(), it.values.clone())).collect();
        (keys, body.mappings().next().unwrap().clone())
    };
    for body in [hatted(), robot()] {
        let mut lender = body.clone();
        lender.add_take_from(&library, "Walk").unwrap();
        for rebind in [false, true] {
            let as_borrower = borrowed(with_prop_skins(body.clone(), rebind), &library);
            assert!(as_borrower == borrowed(body.clone(), &library), "{} borrows other keys", body.name);
            let as_lender = borrowed(library.clone(), &with_prop_skins(lender.clone(), rebind));
            assert!(as_lender == borrowed(library.clone(), &lender), "{} lends other keys", body.name);
        }
    }
}
