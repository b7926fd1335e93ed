//! Creatures that are no humanoids, matched by pairs.

use crate::{common::corpus, measure::*, project::*};
use std::fs;

/// The wolf's joint, then the fox's. `#` is a side, and `@` the number that ends the fox's joint on that side.
const PAIRS: [(&str, &str, [&str; 2]); 15] = [
    ("Back", "b_Hip_01", [""; 2]),
    ("Torso", "b_Spine01_02", [""; 2]),
    ("Torso2", "b_Spine02_03", [""; 2]),
    ("Neck1", "b_Neck_04", [""; 2]),
    ("Head", "b_Head_05", [""; 2]),
    ("Tail1", "b_Tail01_012", [""; 2]),
    ("Tail3", "b_Tail02_013", [""; 2]),
    ("Tail6", "b_Tail03_014", [""; 2]),
    ("FrontUpperLeg.#", "b_#UpperArm_@", ["09", "06"]),
    ("FrontLowerLeg.#", "b_#ForeArm_@", ["010", "07"]),
    ("IKFrontLeg.#", "b_#Hand_@", ["011", "08"]),
    ("BackLeg.#", "b_#Leg01_@", ["015", "019"]),
    ("BackUpperLeg.#", "b_#Leg02_@", ["016", "020"]),
    ("BackLowerLeg.#", "b_#Foot01_@", ["017", "021"]),
    ("IKBackLeg.#", "b_#Foot02_@", ["018", "022"]),
];

fn pair(at: usize, side: usize) -> [String; 2] {
    let (wolf, fox, numbers) = PAIRS[at];
    [wolf.replace('#', ["L", "R"][side]), fox.replace('#', ["Left", "Right"][side]).replace('@', numbers[side])]
}

fn den() -> Option<Project> {
    let corpus = corpus()?;
    let project = Project::new();
    project.write("wolf.glb", fs::read(corpus.join("meshopt-wolf/wolf.glb")).unwrap());
    project.write("fox.glb", fs::read(corpus.join("fox/Fox.glb")).unwrap());
    Some(project)
}

/// A model with only one of its clips, since baking them all takes long.
fn only(project: &Project, file: &str, clip: &str) -> throng::Model {
    let mut source = throng::import::read(project.path(file)).unwrap();
    source.takes.iter_mut().for_each(|take| take.listed &= take.name == clip);
    source.build().unwrap()
}

#[test]
fn the_fox_and_the_wolf_share_a_gait_through_pairs() {
    let Some(project) = den() else { return };
    let files = ["wolf", "fox"];
    for (own, other) in [(0, 1), (1, 0)] {
        let pairs =
            (0..PAIRS.len() * 2).map(|at| pair(at / 2, at % 2)).map(|pair| [pair[own].clone(), pair[other].clone()]);
        let original = only(&project, &format!("{}.glb", files[other]), "Walk");
        let sidecar = format!("{}.anim.toml", files[own]);
        let clip = format!("clip = {{ name = 'Borrowed', file = '{}.glb', take = 'Walk' }}", files[other]);
        project.write(&sidecar, format!("{clip}\n[retarget]\npairs = {:?}", pairs.collect::<Vec<_>>()));
        let body = only(&project, &format!("{}.glb", files[own]), "Borrowed");
        project.remove(&sidecar);

        let rest = Posed::rest(&body);
        let height = rest.place(&pair(0, 0)[own]).y;
        let poses = Posed::throughout(&body, "Borrowed");
        for paw in [pair(10, 0), pair(10, 1), pair(14, 0), pair(14, 1)] {
            let rise =
                poses.iter().map(|posed| posed.place(&paw[own]).y - rest.place(&paw[own]).y).fold(f32::MAX, f32::min);
            assert!(rise.abs() < 0.04 * height, "{} comes no nearer than {rise} to the ground", paw[own]);
        }
        for (posed, original) in poses.iter().zip(Posed::throughout(&original, "Walk")) {
            for (bone, side) in [8, 9, 11, 12, 13].into_iter().flat_map(|bone| [(bone, 0), (bone, 1)]) {
                let [from, to] = [pair(bone, side), pair(bone + 1, side)];
                let span = posed.span(&from[own], &to[own]);
                assert!(span.angle_between(original.span(&from[other], &to[other])).to_degrees() < 1.0, "{from:?}");
                // The wolf's paws hang from its root, so between two frames they cut the corner that its legs turn.
                let stretch = span.length() / rest.span(&from[own], &to[own]).length() - 1.0;
                assert!(stretch.abs() < 0.05, "{from:?}: {stretch}");
            }
            let paws = [pair(10, 0), pair(10, 1), pair(14, 0), pair(14, 1)];
            let rise =
                paws.iter().map(|paw| posed.place(&paw[own]).y - rest.place(&paw[own]).y).fold(f32::MAX, f32::min);
            assert!(rise.abs() < 0.1 * height, "the lowest paw is {rise} off the ground");
        }
    }
}

#[test]
fn without_pairs_the_error_suggests_some_that_build() {
    let Some(project) = den() else { return };
    let clip = "clip = { name = 'Borrowed', file = 'fox.glb', take = 'Walk' }";
    project.write("wolf.anim.toml", clip);
    let error = project.fails("check wolf.glb");
    assert_eq!(error.lines().count(), 1, "{error}");
    assert_mentions(
        &error,
        &[
            r#"the joints of "fox.glb" match those of "wolf.glb" too poorly"#,
            r#"["FrontUpperLeg.L", "b_LeftUpperArm_09"]"#,
        ],
    );
    project.write("wolf.anim.toml", format!("{clip}\n[retarget]\n{}", &error[error.find("pairs = ").unwrap()..]));
    only(&project, "wolf.glb", "Borrowed");
}

#[test]
fn a_beast_with_a_persons_joint_names_is_not_taken_for_one() {
    let Some(project) = den() else { return };
    let mut fox = throng::import::read(project.path("fox.glb")).unwrap();
    fox.add_take_from(&throng::author::builtin::source(), "Attack").unwrap();
    assert_mentions(&fox.build().unwrap_err().to_string(), &["too poorly"]);
}
