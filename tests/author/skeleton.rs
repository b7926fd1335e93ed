//! The built skeleton's order, and its reduced set.

use crate::support::*;

fn reduced_names(source: ModelSource) -> Vec<String> {
    let model = source.build().unwrap();
    let joints = model.skeleton().joints();
    assert!(joints.iter().enumerate().all(|(index, joint)| joint.parent().is_none_or(|parent| parent < index)));
    joints[..model.skeleton().reduced_len()].iter().map(|joint| joint.name().to_owned()).collect()
}

/// Listed children first.
fn figure() -> ModelSource {
    let joints = [("finger", "arm"), ("arm", "spine"), ("head", "spine"), ("spine", "root"), ("leg", "root")];
    let joints = joints.into_iter().map(|(name, parent)| JointSource::new(name).parent(parent).at(Vec3::Y));
    joints.fold(ModelSource::new("figure"), ModelSource::joint).joint(JointSource::new("root"))
}

#[test]
fn a_joint_name_that_is_shared_finds_no_joint() {
    let twins = ModelSource::new("twins").joint(JointSource::new("a")).joint(JointSource::new("a")).build().unwrap();
    assert_eq!(twins.skeleton().find_joint("a"), None);
    assert!(matches!(twins.joint("a"), Err(throng::Error::Ambiguous { indices, .. }) if indices == [0, 1]));
}

#[test]
fn the_named_reduced_set_comes_first_with_its_ancestors() {
    assert_eq!(reduced_names(figure().reduced(Reduced::keeping(["head", "leg"]))), ["root", "spine", "head", "leg"]);
    assert_eq!(reduced_names(figure().reduced(Reduced::dropping(["arm"]))), ["root", "spine", "head", "leg"]);
    assert_eq!(reduced_names(figure()).len(), 6);
}

#[test]
fn by_default_fingers_are_dropped_and_limbs_and_head_kept() {
    let with_mesh = builtin::source().reduced(Reduced::default());
    let mut bare = with_mesh.clone();
    bare.meshes.clear();
    for source in [with_mesh, bare] {
        let all: Vec<_> = source.joints.iter().map(|joint| joint.name.clone()).collect();
        let kept = reduced_names(source);
        for name in all {
            let is = |parts: &[&str]| parts.iter().any(|part| name.to_lowercase().contains(part));
            if is(&["index", "middle", "ring", "little", "pinky"]) {
                assert!(!kept.contains(&name), "{name} is kept");
            } else if is(&["hips", "spine", "head", "arm", "hand", "leg", "foot"]) && !is(&["thumb"]) {
                assert!(kept.contains(&name), "{name} is dropped");
            }
        }
    }
}

#[test]
fn skins_attachments_and_morphs_follow_their_joints_when_reordered() {
    let source = figure().skin(SkinSource::new("skin", [4, 0, 2])).attachment(AttachmentSource::new("ring", 0));
    let model = source.morph(MorphSource::new("smile", 2)).reduced(Reduced::dropping(["arm"])).build().unwrap();
    let skeleton = model.skeleton();
    let name = |joint: usize| skeleton.joints()[joint].name();
    let skin = &skeleton.skins()[0];
    assert_eq!(skin.joints().iter().map(|joint| name((*joint).into())).collect::<Vec<_>>(), ["leg", "finger", "head"]);
    assert_eq!(skin.inverse_binds().iter().map(|it| it.translation().y).collect::<Vec<_>>(), [-1.0, -3.0, -2.0]);
    assert_eq!((name(skeleton.attachments()[0].joint()), name(skeleton.morphs()[0].joint())), ("finger", "head"));
}
