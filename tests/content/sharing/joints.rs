//! Shared markup that names an animation file's joints, on bodies whose joints have other names.

use crate::{common, project::*};
use throng::author::{ModelSource, Ref};

const OTHER_NAMES: [&str; 4] = ["Pelvis", "Chest", "PawL", "PawR"];
const PAIRS: &str = "retarget.pairs = [['Hips', 'Pelvis'], ['Spine', 'Chest'], ['LeftFoot', 'PawL']]";

/// The soldier, paired with an animation file that shares no joint's name with him, and whose `PawR` nothing follows.
fn paired(include: &str, moves: &str) -> Project {
    let project = Project::soldier(&format!("include = '{include}'\n{PAIRS}"));
    project.animations("moves.gltf", OTHER_NAMES, &[("Jump", 1.0)]);
    match include {
        "moves.gltf" => project.write("moves.anim.toml", moves),
        _ => project.write(include, format!("takes_from = 'moves.gltf'\n{moves}")),
    }
    project
}

/// The weight of a joint in a model's first mask: that of the nearest joint at or above it that the mask lists.
fn weight(source: &ModelSource, name: &str) -> f32 {
    let index = |joint: &Ref| match joint {
        Ref::Index(index) => *index,
        Ref::Name(name) => source.joints.iter().position(|joint| joint.name == *name).unwrap(),
    };
    let up = |joint: &usize| source.joints[*joint].parent.as_ref().map(index);
    let listed = |joint| source.masks[0].joints.iter().rfind(|(it, _)| index(it) == joint).map(|(_, weight)| *weight);
    std::iter::successors(Some(index(&name.into())), up).find_map(listed).unwrap_or(0.0)
}

fn read(project: &Project, file: &str) -> ModelSource {
    project.succeeds(&format!("check {file} --strict"));
    throng::import::read(project.path(file)).unwrap()
}

#[test]
fn a_mask_gives_each_joint_the_weight_of_the_one_that_it_follows() {
    let mask =
        "mask = { name = 'M', include = 'Pelvis', exclude = ['PawL', 'PawR'], weights = { joint = 1, weight = 0.5 } }";
    for include in ["moves.gltf", "loose.toml"] {
        let source = read(&paired(include, mask), "soldier.gltf");
        assert_eq!(JOINTS.map(|joint| weight(&source, joint)), [1.0, 0.5, 0.0, 1.0], "{include}");
    }
}

#[test]
fn a_mask_in_markup_that_has_no_model_can_name_the_bodys_joints() {
    let source = read(&paired("loose.toml", "mask = { name = 'M', include = 'RightFoot' }"), "soldier.gltf");
    assert_eq!(JOINTS.map(|joint| weight(&source, joint)), [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_joint_that_the_animation_file_lacks_is_an_error_at_the_animation_files_line() {
    let project = paired("moves.gltf", "layer = { name = 'L', mask = 'M' }\nmask = { name = 'M', include = 'Chset' }");
    let errors = project.fails("check soldier.gltf");
    assert_eq!(errors.lines().count(), 1, "{errors}");
    assert_mentions(&errors, &["moves.anim.toml:2: mask \"M\"", "did you mean \"Chest\"?"]);
}

#[test]
fn root_motion_is_taken_from_the_joint_that_follows_the_animation_files() {
    for moves in ["root_motion.joint = 'Pelvis'", "clip = { name = 'Jump', root_motion.joint = 'Pelvis' }"] {
        let source = read(&paired("moves.gltf", moves), "soldier.gltf");
        let jump = source.clips.iter().find(|clip| clip.name == "Jump").unwrap();
        assert_eq!(jump.root_motion.as_ref().unwrap().joint, Some("Hips".into()), "{moves}");
    }
}

/// The pairs of each of a model's mappings.
fn matched(source: &ModelSource, from: &str) -> Vec<String> {
    let mapping = source.mappings().find(|mapping| mapping.from == from).unwrap();
    mapping.joints.iter().map(|it| format!("{}<{}", it.own, it.other)).collect()
}

#[test]
fn pairs_are_shared_and_a_body_can_replace_one() {
    let project = Project::soldier("include = ['pairs.toml', 'moves.gltf']\nretarget.pairs = [['RightFoot', 'PawL']]");
    project.animations("moves.gltf", OTHER_NAMES, &[("Jump", 1.0)]);
    project.write("pairs.toml", PAIRS);
    assert_eq!(matched(&read(&project, "soldier.gltf"), "moves"), ["Hips<Pelvis", "Spine<Chest", "RightFoot<PawL"]);
}

#[test]
fn an_animation_files_pairs_for_what_it_borrows_reach_the_bodys_joints() {
    let project = paired("moves.gltf", "takes_from = 'fox.gltf'\nretarget.pairs = [['Pelvis', 'a'], ['PawL', 'c']]");
    project.animations("fox.gltf", ["a", "b", "c", "d"], &[("Trot", 1.0)]);
    assert_eq!(matched(&read(&project, "soldier.gltf"), "fox"), ["Hips<a", "LeftFoot<c"]);
}

#[test]
fn the_mannequins_upper_body_is_the_knights_too() {
    let Some(corpus) = common::corpus() else { return };
    let project = Project::new();
    let moves = "AnimationLibrary_Godot_Standard";
    for extension in ["gltf", "bin"] {
        let name = format!("{moves}.{extension}");
        project.write(&name, std::fs::read(corpus.join("quaternius-mannequin").join(&name)).unwrap());
    }
    project.write("knight.glb", std::fs::read(corpus.join("kaykit-knight/Knight.glb")).unwrap());
    let mask = "mask = { name = 'M', include = 'DEF-spine.001', exclude = 'DEF-neck' }";
    project.write(&format!("{moves}.anim.toml"), mask);
    let sidecar = format!("include = '{moves}.gltf'\nonly_clips = 'Walk_Loop'\nretarget.ignore = true");
    project.write("knight.anim.toml", sidecar);
    let knight = read(&project, "knight.glb");
    let joints = ["hips", "upperleg.l", "foot.r", "head", "spine", "chest", "upperarm.l", "hand.r", "handslot.r"];
    assert_eq!(joints.map(|joint| weight(&knight, joint)), [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
}
