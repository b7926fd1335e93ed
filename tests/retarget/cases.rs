//! Small files that each differ from their body in one way.

use crate::{common::corpus, measure::*};
use throng::{
    Model, Registry, Severity,
    author::*,
    glam::{Quat, Vec3, vec3},
};

/// The body in a folder of `cases`, beside the corpus. It must build with no warning.
fn case(file: &str) -> Option<Model> {
    let source = throng::import::read(corpus()?.with_file_name("cases").join(file)).unwrap();
    let (model, warnings) = source.build_with_warnings(&Registry::default()).unwrap();
    assert!(warnings.is_empty(), "{warnings:?}");
    Some(model)
}

#[test]
fn one_skeleton_under_another_scale_and_turn_moves_alike() {
    let Some(model) = case("armature-space/hero.gltf") else { return };
    let posed = Posed::at(&model, "Walk", 0.5);
    assert_near(posed.place("Hips"), [0.0, 1.0, 0.7], 1e-3);
    assert_near(posed.place("Head"), [0.0, 1.6, 0.7], 1e-3);
}

#[test]
fn a_joints_namespace_is_not_part_of_its_name() {
    let Some(model) = case("joint-prefix/hero.fbx") else { return };
    assert_near(Posed::at(&model, "Bow", 1.0).place("mixamorig:Head"), [0.0, 1.1, 0.4], 1e-3);
}

#[test]
fn a_pose_that_is_only_in_the_clip_files_nodes_is_kept() {
    let Some(model) = case("unkeyed-pose/hero.gltf") else { return };
    assert_near(Posed::at(&model, "Aim", 1.0).place("Hand"), [0.2, 1.3, 0.5], 1e-3);
}

#[test]
fn a_bone_is_told_from_a_mesh_of_the_same_name() {
    let Some(model) = case("mesh-named-as-bone/hero.gltf") else { return };
    assert_near(Posed::at(&model, "Nod", 1.0).place("Nose"), [0.0, 1.5, 0.0], 1e-3);
}

#[test]
fn morph_targets_of_one_name_go_by_their_owners() {
    let Some(model) = case("morph-owner/hero.gltf") else { return };
    // The face's blink and jawOpen, then the teeth's jawOpen.
    let weights = Posed::at(&model, "Talk", 1.0).morphs;
    assert!((weights[1] - 0.9).abs() < 1e-3 && (weights[2] - 0.3).abs() < 1e-3, "{weights:?}");
}

/// Hips, a spine and a head, with a skin.
fn post(names: [&str; 3], hips: f32, bone: f32) -> ModelSource {
    ModelSource::new("post")
        .joint(JointSource::new(names[0]).at(Vec3::Y * hips))
        .joint(JointSource::new(names[1]).parent(0).at(Vec3::Y * bone))
        .joint(JointSource::new(names[2]).parent(1).at(Vec3::Y * bone))
        .skin(SkinSource::new("", 0..3))
}

const NAMES: [&str; 3] = ["Hips", "Spine", "Head"];

fn turn(joint: impl Into<Ref>) -> Channel {
    Channel::rotation(joint, [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_x(90f32.to_radians()))])
}

/// The spine bends forward by a right angle, and every joint's translation is keyed, as exporters do.
fn bow(mut model: ModelSource) -> ModelSource {
    let held =
        model.joints.iter().enumerate().map(|(at, joint)| Channel::translation(at, [(0.0, joint.rest.translation)]));
    let take = held.fold(Take::new("Bow").channel(turn(1)), Take::channel);
    model.takes.push(take);
    model
}

fn messages(source: &ModelSource, severity: Severity) -> Vec<String> {
    let problems = source.check(&Registry::default()).into_iter();
    problems.filter(|problem| problem.severity == severity).map(|problem| problem.to_string()).collect()
}

#[test]
fn a_body_keeps_its_own_bone_lengths_unless_retargeting_is_off() {
    for has_skin in [true, false] {
        let mut library = bow(post(NAMES, 2.0, 1.0));
        library.skins.truncate(usize::from(has_skin));
        for (settings, head) in [(Retarget::default(), [0.0, 1.3, 0.3]), (Retarget::off(), [0.0, 3.0, 1.0])] {
            let mut body = post(NAMES, 1.0, 0.3);
            body.add_takes_with(&library, &settings);
            assert_near(Posed::at(&body.build().unwrap(), "Bow", 1.0).place("Head"), head, 1e-3);
        }
    }
}

#[test]
fn a_turned_armature_turns_the_clip_unless_the_hips_turn_back() {
    let quarter = Quat::from_rotation_y(90f32.to_radians());
    for (hips, head) in [(Quat::IDENTITY, [0.3, 1.3, 0.0]), (quarter.inverse(), [0.0, 1.3, 0.3])] {
        let mut body = post(NAMES, 1.0, 0.3).joint(JointSource::new("Armature").turned(quarter));
        body.joints[0] = body.joints[0].clone().parent("Armature").turned(hips);
        body.add_takes_from(&bow(post(NAMES, 1.0, 0.3)));
        assert_near(Posed::at(&body.build().unwrap(), "Bow", 1.0).place("Head"), head, 1e-3);
    }
}

#[test]
fn a_bone_that_is_held_another_way_is_no_change_of_facing() {
    let held = |rotation: Quat| {
        let mut model = post(NAMES, 1.0, 0.3);
        model.joints[1].rest.rotation = rotation;
        model.joints[2].rest.translation = Vec3::X * 0.5;
        model
    };
    let travel = Channel::translation(0, [(0.0, Vec3::Y), (1.0, Vec3::Y + Vec3::Z)]);
    let mut body = held(Quat::IDENTITY);
    body.add_takes_from(&held(Quat::from_rotation_y(-90f32.to_radians())).take(Take::new("Point").channel(travel)));
    assert_near(Posed::at(&body.build().unwrap(), "Point", 1.0).place("Head"), [0.0, 1.3, 1.5], 1e-3);
}

#[test]
fn names_match_without_prefixes_case_and_separators() {
    for names in [
        ["rig|hips", "rig|SPINE_1", "rig|head"],
        ["Bip01 Hips", "Bip01 Spine01", "Bip01 Head"],
        ["mixamorigHips", "mixamorigSpine1", "mixamorigHead"],
    ] {
        let mut body = post(["Hips", "Spine.001", "Head"], 1.0, 0.3);
        body.add_takes_from(&bow(post(names, 1.0, 0.3)));
        assert_near(Posed::at(&body.build().unwrap(), "Bow", 1.0).place("Head"), [0.0, 1.3, 0.3], 1e-3);
    }
}

#[test]
fn steps_splines_and_late_first_keys_survive_retargeting() {
    let swing = |degrees: f32| Quat::from_rotation_x(degrees.to_radians());
    let still = Quat::from_xyzw(0.0, 0.0, 0.0, 0.0);
    let eased = Values::Rotation(vec![still, swing(0.0), still, still, swing(120.0), still]);
    let library = post(NAMES, 1.0, 0.3).take(
        Take::new("Move").channel(Channel::new(1, vec![0.5, 2.0], eased).interpolation(Interpolation::Cubic)).channel(
            Channel::translation(0, [(0.5, Vec3::Y), (1.0, vec3(1.0, 1.0, 0.0))]).interpolation(Interpolation::Step),
        ),
    );
    let mut body = post(NAMES, 2.0, 0.6);
    body.add_takes_from(&library);
    let [body, library] =
        [body, library].map(|source| source.clip(ClipSource::new("Move").trim(true)).build().unwrap());
    for seconds in [0.0, 0.2, 0.499, 0.5, 0.9, 1.3, 1.5] {
        assert_near(
            Posed::at(&body, "Move", seconds).place("Head"),
            Posed::at(&library, "Move", seconds).place("Head") * 2.0,
            2e-3,
        );
    }
}

#[test]
fn a_take_that_drives_no_joint_is_an_error_that_names_both_files() {
    let library = bow(post(["Stem", "Stalk", "Bud"], 1.0, 0.3)).origin(throng::Origin::new("anims/plant.glb"));
    for settings in [Retarget::default(), Retarget::off()] {
        let mut body = post(NAMES, 1.0, 0.3).origin(throng::Origin::new("hero.glb"));
        body.add_takes_with(&library, &settings);
        let [error] = &messages(&body, Severity::Error)[..] else { panic!("not one error") };
        assert!(
            error.contains(r#"take "Bow" of "plant.glb" drives no joint or morph target of "hero.glb""#),
            "{error}"
        );
        assert!(error.contains(r#"pairs = [["Spine", "Stalk"]]"#), "{error}");
        assert!(messages(&body.clip(ClipSource::new("Bow").role(throng::Role::Disabled)), Severity::Error).is_empty());
    }
}

#[test]
fn cameras_and_helpers_are_left_out_without_a_word() {
    for has_skin in [true, false] {
        let mut library = bow(post(NAMES, 1.0, 0.3))
            .joint(JointSource::new("Posed 12"))
            .joint(JointSource::new("HeadCam").parent("Head"))
            .joint(JointSource::new("IK_Hand").parent("Hips"))
            .take(Take::new("Dolly").channel(turn("Posed 12")));
        library.skins.truncate(usize::from(has_skin));
        library.takes[0].channels.extend(["Posed 12", "HeadCam", "IK_Hand"].map(turn));
        let mut body = post(NAMES, 1.0, 0.3);
        body.add_takes_from(&library);
        let (model, warnings) = body.build_with_warnings(&Registry::default()).unwrap();
        assert!(warnings.is_empty(), "{warnings:?}");
        assert_eq!(model.clips().map(|clip| clip.name()).collect::<Vec<_>>(), ["Bow"]);
        assert_eq!(messages(&body.clip(ClipSource::new("Dolly")), Severity::Error).len(), 1);
    }
}

#[test]
fn many_takes_that_lack_the_same_joints_make_one_warning_which_can_be_acknowledged() {
    let mut library =
        post(NAMES, 1.0, 0.3).joint(JointSource::new("Tail").parent(0)).joint(JointSource::new("Tuft").parent(3));
    library.skins[0].joints.extend([3, 4]);
    for take in 0..46 {
        library.takes.push(Take::new(format!("Wag{take}")).channel(turn(1)).channel(turn(3)).channel(turn(4)));
    }
    let warnings = |settings: Retarget| {
        let mut body = post(NAMES, 1.0, 0.3);
        for take in 0..46 {
            body.add_take_with(&library, take, &settings).unwrap();
        }
        assert_eq!(body.mappings().count(), 1);
        messages(&body, Severity::Warning)
    };
    let [warning] = &warnings(Retarget::default())[..] else { panic!("not one warning") };
    assert!(warning.contains(r#"46 takes animate joints that model "post" lacks: "Tail", "Tuft";"#), "{warning}");
    assert!(warnings(Retarget::default().ignore("Tuft"))[0].contains(r#"lacks: "Tail";"#));
    assert!(warnings(Retarget::default().ignore("Tail")).is_empty());
    assert!(warnings(Retarget::default().ignore_all(true)).is_empty());
}

#[test]
fn a_face_that_was_one_mesh_drives_each_mesh_that_has_its_target() {
    let with_meshes = |meshes: &[(&str, &str)]| {
        let add = |model: ModelSource, (mesh, target): &(&str, &str)| {
            let joint = model.joints.len();
            model.joint(JointSource::new(*mesh)).morph(MorphSource::new(*target, joint))
        };
        meshes.iter().fold(post(NAMES, 1.0, 0.3), add)
    };
    let talk = Take::new("Talk").channel(Channel::weight(0, [(0.0, 0.0), (1.0, 0.5)]));
    for (owner, expected) in [("Avatar", [0.5, 0.5]), ("Face", [0.5, 0.0])] {
        let mut body = with_meshes(&[("Face", "jawOpen"), ("Teeth", "jawOpen")]);
        body.add_takes_from(&with_meshes(&[(owner, "blendShape1.JawOpen")]).take(talk.clone()));
        let weights = Posed::at(&body.build().unwrap(), "Talk", 1.0).morphs;
        assert!(weights.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-3), "{weights:?}");
    }
}

#[test]
fn an_unsound_skeleton_or_take_is_an_error() {
    let sound = bow(post(NAMES, 2.0, 1.0));
    let mut circular = sound.clone();
    circular.joints[0].parent = Some(2.into());
    let mut wild = sound.clone();
    wild.takes[0].channels[0].times[1] = f64::NAN;
    for (library, cause) in [(circular, "their own ancestors"), (wild, "the time of key 1")] {
        let mut body = post(NAMES, 1.0, 0.3);
        body.add_takes_from(&library);
        let errors = messages(&body, Severity::Error);
        assert!(errors.iter().any(|error| error.contains(cause)), "{errors:?}");
    }
}
