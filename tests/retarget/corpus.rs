//! Real characters, each on the others' walks and runs.

use crate::{common::corpus, measure::*};
use std::sync::OnceLock;
use throng::{
    Model,
    author::{Binding, ModelSource, TakeRef, builtin},
    glam::{Affine3A, Vec3},
    import,
};

pub struct Character {
    /// With only its gaits.
    pub source: ModelSource,
    pub model: Model,
    pub anatomy: Anatomy,
}

impl Character {
    fn new(mut source: ModelSource, gaits: &[&str], limbs: [&str; 6], sides: [&str; 2]) -> Character {
        let in_clips = std::mem::take(&mut source.clips).into_iter();
        source
            .takes
            .extend(in_clips.filter_map(|clip| if let TakeRef::Own(take) = clip.take { Some(take) } else { None }));
        source.takes.retain(|take| gaits.contains(&take.name.as_str()));
        assert_eq!(source.takes.len(), gaits.len());
        source.blends.clear();
        source.mirror.all = false;
        let model = source.build().unwrap();
        let mut anatomy = Anatomy::new(limbs, sides, 0.0);
        anatomy.ankle = ankle_height(&source, &model, &anatomy.limbs[0][2]);
        Character { source, model, anatomy }
    }

    /// How near its soles come to the ground in a clip of `model`, as a share of the leg, if it has a mesh.
    fn soles(&self, model: &Model, clip: &str) -> Option<f32> {
        let ModelSource { joints, meshes, skins, .. } = &self.source;
        let rest = Posed::rest(model);
        let is_in_foot = |joint: usize| {
            let parent = |joint: &usize| model.skeleton().joints()[*joint].parent();
            let mut chain = std::iter::successors(model.skeleton().find_joint(&joints[joint].name), parent);
            chain.any(|above| {
                self.anatomy.limbs[..2].iter().any(|leg| leg[2] == model.skeleton().joints()[above].name())
            })
        };
        let mut points = Vec::new();
        for mesh in meshes {
            let Binding::Skin(skin) = mesh.binding else { continue };
            let skin = &skins[skin];
            let in_foot: Vec<bool> = skin.joints.iter().map(|joint| is_in_foot(*joint)).collect();
            for (vertex, position) in mesh.positions.iter().enumerate() {
                let is_rigid = |(entry, weight): &&(u16, f32)| *weight > 0.7 && in_foot[usize::from(*entry)];
                let Some(&(entry, _)) = mesh.influences_of(vertex).iter().find(is_rigid) else { continue };
                let joint = &joints[skin.joints[usize::from(entry)]].name;
                let given = skin.inverse_binds.as_ref().map(|matrices| matrices[usize::from(entry)].into());
                points.push((joint, given.unwrap_or(rest.matrix(joint).inverse()).transform_point3(*position)));
            }
        }
        points.sort_by_key(|(joint, _)| *joint);
        let mut lowest = None::<f32>;
        for posed in Posed::throughout(model, clip) {
            for points in points.chunk_by(|a, b| a.0 == b.0) {
                let matrix = posed.matrix(points[0].0);
                lowest =
                    points.iter().map(|(_, point)| matrix.transform_point3(*point).y).chain(lowest).reduce(f32::min);
            }
        }
        Some(lowest? / self.anatomy.leg(&rest))
    }

    /// The same body, with another's takes in place of its own.
    pub fn borrowing(&self, other: &ModelSource) -> ModelSource {
        let mut body = self.source.clone();
        for take in &mut body.takes {
            take.name.insert_str(0, "own ");
            take.listed = false;
        }
        body.add_takes_from(other);
        body
    }
}

/// In the bind pose, or without one at the lowest that a walk brings it.
fn ankle_height(source: &ModelSource, model: &Model, ankle: &str) -> f32 {
    let rest = Posed::rest(model);
    let Some(skin) = source.skins.first() else {
        return Posed::throughout(model, "walk").iter().map(|posed| posed.place(ankle).y).fold(f32::INFINITY, f32::min);
    };
    let Some(inverse_binds) = &skin.inverse_binds else { return rest.place(ankle).y };
    let entry = skin.joints.iter().position(|joint| source.joints[*joint].name == ankle).unwrap();
    let in_mesh = Affine3A::from(inverse_binds[entry]).inverse().transform_point3(Vec3::ZERO);
    // The one FBX skin here was bound in the space of its armature.
    let has_armature = source.joints[0].rest.scale.x > 50.0;
    if has_armature { rest.matrix("Root").transform_point3(in_mesh).y } else { in_mesh.y }
}

const BODIES: [&str; 6] = ["built-in", "mannequin", "mannequiny", "knight", "locomotions", "kenney"];

/// `None` without the corpus, which all but the built-in character come from.
pub fn character(name: &str) -> Option<&'static Character> {
    static READ: [OnceLock<Character>; BODIES.len()] = [const { OnceLock::new() }; BODIES.len()];
    let folder = if name == "built-in" { Default::default() } else { corpus()? };
    let read = |file: &str| import::read(folder.join(file)).unwrap();
    let mixamo = ["#UpLeg", "#Leg", "#Foot", "#Arm", "#ForeArm", "#Hand"];
    let words = ["Left", "Right"];
    Some(READ[BODIES.iter().position(|known| *known == name).unwrap()].get_or_init(|| match name {
        "built-in" => {
            let limbs = ["#Thigh", "#Shin", "#Foot", "#UpperArm", "#Forearm", "#Hand"];
            Character::new(builtin::source(), &["Walk", "Run"], limbs, words)
        }
        "mannequin" => {
            let source = read("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf");
            let limbs = ["DEF-thigh.#", "DEF-shin.#", "DEF-foot.#", "DEF-upper_arm.#", "DEF-forearm.#", "DEF-hand.#"];
            Character::new(source, &["Walk_Loop", "Jog_Fwd_Loop", "Sprint_Loop"], limbs, ["L", "R"])
        }
        "mannequiny" => {
            let limbs = ["thigh.#", "calf.#", "foot.#", "upperarm.#", "lowerarm.#", "hand.#"];
            Character::new(read("gdquest-mannequiny/mannequiny-0.3.0.glb"), &["run"], limbs, ["l", "r"])
        }
        "knight" => {
            let limbs = ["upperleg.#", "lowerleg.#", "foot.#", "upperarm.#", "lowerarm.#", "wrist.#"];
            Character::new(read("kaykit-knight/Knight.glb"), &["Walking_A", "Running_A"], limbs, ["l", "r"])
        }
        "locomotions" => {
            let mut character =
                Character::new(read("fbx-locomotions/locomotions.fbx"), &["walk", "run"], mixamo, words);
            character.anatomy.limbs[2][2] = "Lefthand".into();
            character
        }
        _ => Character::new(
            read("fbx-maya-character/maya_kenney_character_7700_binary.fbx"),
            &["Take 001"],
            mixamo,
            words,
        ),
    }))
}

fn takes_every_other_characters_gaits(name: &str) {
    let Some(body) = character(name) else { return };
    let mut misfits = Vec::new();
    for other_name in BODIES.into_iter().filter(|other| *other != name) {
        let Some(other) = character(other_name) else { return };
        let model = body.borrowing(&other.source).build().unwrap();
        for take in &other.source.takes {
            let misfit = Misfit::of(&take.name, (&model, &body.anatomy), (&other.model, &other.anatomy));
            let soles = body.soles(&model, &take.name).zip(other.soles(&other.model, &take.name));
            let soles = soles.map_or(0.0, |(ours, theirs)| ours - theirs);
            let line = format!("{name} on {other_name}'s {}: {misfit:.3?}, soles {soles:.3}", take.name);
            println!("{line}");
            // In a run, a foot that is large for its leg may trail through the floor between two frames.
            let sinks = take.name.to_lowercase().contains("walk") && soles < -0.06;
            misfits.extend((sinks || !misfit.is_small()).then_some(line));
        }
    }
    assert!(misfits.is_empty(), "{misfits:#?}");
}

#[test]
fn the_built_in_character_takes_every_others_gaits() {
    takes_every_other_characters_gaits("built-in");
}

#[test]
fn the_mannequin_takes_every_others_gaits() {
    takes_every_other_characters_gaits("mannequin");
}

#[test]
fn a_body_that_rests_in_mid_air_takes_every_others_gaits() {
    takes_every_other_characters_gaits("mannequiny");
}

#[test]
fn a_short_legged_knight_takes_every_others_gaits() {
    takes_every_other_characters_gaits("knight");
}

#[test]
fn a_skeleton_with_no_skin_takes_every_others_gaits() {
    takes_every_other_characters_gaits("locomotions");
}

#[test]
fn a_body_under_an_armature_scaled_by_100_takes_every_others_gaits() {
    takes_every_other_characters_gaits("kenney");
}

#[test]
fn a_large_head_stays_out_of_the_floor_in_a_roll() {
    let Some((folder, kenney)) = corpus().zip(character("kenney")) else { return };
    let mut library = import::read(folder.join("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf")).unwrap();
    library.takes.retain(|take| take.name == "Roll");
    let model = kenney.borrowing(&library).build().unwrap();
    // The head is a metre from its joint to its crown, and nearly as wide.
    let middles = Posed::throughout(&model, "Roll")
        .into_iter()
        .map(|posed| posed.place("Head").midpoint(posed.place("Head_end")).y);
    let lowest = middles.fold(f32::INFINITY, f32::min);
    assert!((0.3..0.8).contains(&lowest), "{lowest}");
}

#[test]
fn travel_on_a_root_bone_stays_on_one_and_is_scaled_with_the_legs() {
    let Some((folder, knight)) = corpus().zip(character("knight")) else { return };
    let Some(mannequin) = character("mannequin") else { return };
    let mut library = import::read(folder.join("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf")).unwrap();
    library.takes.retain(|take| take.name == "Roll_RM");
    let [ours, theirs] =
        [knight.borrowing(&library), library].map(|source| Posed::at(&source.build().unwrap(), "Roll_RM", 1.0));
    let legs = knight.anatomy.leg(&Posed::rest(&knight.model)) / mannequin.anatomy.leg(&Posed::rest(&mannequin.model));
    assert!(theirs.place("root").z > 1.0);
    assert_near(ours.place("root"), theirs.place("root") * legs, 5e-3);
}
