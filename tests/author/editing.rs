//! Changing imported content before it is built.

use crate::support::*;

fn event_counts(source: &ModelSource) -> Vec<usize> {
    source.build().unwrap().clips().map(|clip| clip.events().len()).collect()
}

#[test]
fn an_event_can_be_added_to_a_whole_take_which_keeps_its_index() {
    let mut source =
        one_joint().take(slide("Idle", 1.0, 1.0)).take(slide("Walk", 1.0, 1.0)).take(slide("Run", 1.0, 1.0));
    for time in [0.25, 0.75] {
        source.clip_mut("Walk").unwrap().events.push(EventSource::at("Step", time).track("Feet"));
    }
    assert_eq!(event_counts(&source), [0, 2, 0]);
    assert!(info(&source.build().unwrap(), "Walk").events().all(|event| event.track() == "Feet"));
    assert!(source.clip_mut("Wlak").unwrap_err().to_string().ends_with(r#"did you mean "Walk"?"#));
}

#[test]
fn takes_that_share_a_name_or_have_none_are_edited_by_index() {
    let mut source = one_joint().take(slide("A", 1.0, 1.0)).take(slide("A", 1.0, 1.0)).take(slide("", 1.0, 1.0));
    assert!(matches!(source.clip_mut("A"), Err(Error::Ambiguous { .. })));
    for take in [2, 1, 2] {
        source.clip_of_take_mut(take).unwrap().events.push(EventSource::at("Step", 0.5));
    }
    assert_eq!(event_counts(&source), [0, 1, 2]);
    let mut cut = source.clip(ClipSource::new("In").take(0)).clip(ClipSource::new("Out").take(0));
    assert!(cut.clip_of_take_mut(0).unwrap_err().to_string().contains(r#"is cut into clips "In", "Out""#));
}

#[test]
fn takes_from_another_file_are_matched_by_joint_name() {
    let moves = |joint: usize, seconds, to| Channel::translation(joint, [(0.0, Vec3::ZERO), (seconds, to)]);
    let wave = Take::new("Wave").fps(10.0).channel(moves(0, 1.0, Vec3::Y)).channel(moves(1, 2.0, Vec3::Z));
    let other = ModelSource::new("wave").origin(Origin::new("wave.fbx")).take(wave);
    let other = other.joint(JointSource::new("arm")).joint(JointSource::new("tail"));

    let mut source = one_joint().joint(JointSource::new("arm").parent("root")).take(slide("Walk", 1.0, 1.0));
    assert!(source.add_take_from(&other, "Wav").is_err());
    assert_eq!(source.add_takes_from(&other), 1..2);
    let warning = r#"wave.fbx: take "Wave" animates joints that model "test" lacks: "tail""#;
    let model = build_warning(&source.clip(ClipSource::new("Wave").frames(0, 20)), &[warning]);
    let posed = pose(&model, "Wave", 0.5);
    assert_near(posed.place("arm"), Vec3::Y * 0.5, 1e-4);
    assert_near(posed.place("root"), Vec3::ZERO, 0.0);
}

fn root_and_arm() -> ModelSource {
    one_joint().joint(JointSource::new("arm").parent("root").at(Vec3::Y))
}

#[test]
fn a_borrowed_take_that_is_moved_into_its_clip_keeps_its_files_rest_pose() {
    // The other file rests with its root turned, and its one take holds that pose.
    let turned = Quat::from_rotation_z(1.0);
    let mut other = root_and_arm().take(Take::new("Hold").channel(Channel::rotation("root", [(0.0, turned)])));
    other.joints[0].rest.rotation = turned;
    let mut source = root_and_arm().clip(ClipSource::still("Idle", 1.0)).layer(LayerSource::additive("Extra"));
    source.add_takes_from(&other);
    let take = source.takes.remove(0);
    let source = source.clip(ClipSource::new("Hold").take(take).additive(Reference::Rest));

    let model = source.build().unwrap();
    let (mut crowd, player) = spawn(&model, Play::new(model.clip("Idle").unwrap()));
    crowd.play((player, model.layer("Extra").unwrap()), Play::new(model.clip("Hold").unwrap())).unwrap();
    assert_near(Posed::of(&model, &crowd, player).place("arm"), Vec3::Y, 1e-3);
    assert_eq!(source.mappings().count(), 1);
}

#[test]
fn a_disabled_clip_that_is_a_reference_pose_must_drive_the_model() {
    let droop = Take::new("Droop").channel(Channel::rotation("stem", [(0.0, Quat::from_rotation_x(1.0))]));
    let mut source = root_and_arm().clip(ClipSource::new("Droop").role(Role::Disabled));
    source.add_takes_from(&ModelSource::new("plant").joint(JointSource::new("stem")).take(droop));
    source.build().unwrap();
    let lean = ClipSource::still("Lean", 1.0).additive(Reference::Clip("Droop".into(), 0.0));
    assert_errors(&source.clip(lean), &["take \"Droop\" of model \"plant\" drives no joint"]);
}
