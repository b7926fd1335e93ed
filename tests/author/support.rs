//! Small rigs, and ways to look at a built model.

pub use crate::posed::{Posed, assert_near};
pub use throng::{
    author::*,
    glam::{Affine3A, Quat, Vec3, vec3},
    *,
};

pub fn one_joint() -> ModelSource {
    ModelSource::new("test").joint(JointSource::new("root"))
}

/// A take in which the root's x goes from 0 to `distance`.
pub fn slide(name: &str, seconds: f64, distance: f32) -> Take {
    Take::new(name).channel(Channel::translation("root", [(0.0, Vec3::ZERO), (seconds, Vec3::X * distance)]))
}

pub fn info<'a>(model: &'a Model, clip: &str) -> ClipInfo<'a> {
    model.clip_info(model.clip(clip).unwrap()).unwrap()
}

pub fn clip_names(model: &Model) -> Vec<&str> {
    model.clips().map(|clip| clip.name()).collect()
}

pub fn spawn(model: &Model, play: Play) -> (Crowd, Player) {
    let mut crowd = Crowd::new(&Library::from(model.clone()));
    let player = crowd.spawn(play).unwrap();
    (crowd, player)
}

pub fn pose(model: &Model, clip: &str, seconds: f64) -> Posed {
    Posed::at(model, clip, seconds)
}

pub fn mirrored(model: &Model, clip: &str, seconds: f64) -> Posed {
    Posed::at_tick(model, model.clip(clip).unwrap(), Ticks::from_seconds(seconds).unwrap(), true)
}

/// The character's frame after each of `steps` steps of `ticks`, found by summing the crowd's root motion.
pub fn travel(model: &Model, play: Play, steps: u32, ticks: u32) -> Vec<Affine3A> {
    let ((mut crowd, player), mut queue, mut frame) = (spawn(model, play), EventQueue::new(), Affine3A::IDENTITY);
    let step = |_| {
        let mut motions = Vec::new();
        crowd.step_with_motion(Ticks(ticks), &mut queue, &mut motions).unwrap();
        let motion = motions[player.slot()];
        frame *= Affine3A::from_rotation_translation(Quat::from_rotation_y(motion.turn), motion.translation);
        frame
    };
    (0..steps).map(step).collect()
}

#[track_caller]
pub fn assert_same(found: Affine3A, expected: Affine3A, within: f32) {
    assert!(found.abs_diff_eq(expected, within), "{found} is not within {within} of {expected}");
}

/// Asserts that the source has just these problems of this severity, in order, each holding the given text.
#[track_caller]
fn assert_problems(source: &ModelSource, severity: Severity, expected: &[&str]) {
    let problems = source.check(&Registry::default());
    let found: Vec<_> = problems.iter().filter(|it| it.severity == severity).map(Problem::to_string).collect();
    let matches = found.len() == expected.len() && found.iter().zip(expected).all(|(text, part)| text.contains(part));
    assert!(matches, "expected {expected:#?}, found {found:#?} among {problems:#?}");
}

#[track_caller]
pub fn assert_errors(source: &ModelSource, expected: &[&str]) {
    assert_problems(source, Severity::Error, expected);
    assert!(matches!(source.build(), Err(Error::Content(_))));
}

/// Builds a source that must have just these warnings.
#[track_caller]
pub fn build_warning(source: &ModelSource, expected: &[&str]) -> Model {
    assert_problems(source, Severity::Warning, expected);
    source.build().unwrap()
}
