//! What goes into a pack comes out of it.

use crate::fixture::*;
use throng::{Library, Role};

fn world() -> Library {
    let mut library = Library::from(model("zébra"));
    library.add(model("ant")).unwrap();
    library.add(throng::author::builtin::source().build().unwrap()).unwrap();
    library
}

#[test]
fn a_pack_gives_the_same_events_and_poses_as_its_source() {
    let source = world();
    let expected = run(&source);
    assert!(expected.players > 50 && !expected.events.is_empty() && !expected.poses.is_empty());
    assert!(run(&Library::from_bytes(&source.to_bytes()).unwrap()) == expected);
}

#[test]
fn a_pack_keeps_names_classes_and_what_a_renderer_binds() {
    let (source, library) = (model("biped"), Library::from_bytes(&pack()).unwrap());
    let model = library.model("biped").unwrap();
    assert_eq!((model.class(), model.id()), (Some("Biped"), source.id()));
    assert_eq!(model.clip("Run").unwrap(), source.clip("Run").unwrap());
    let die = model.clips().nth(1).unwrap();
    assert_eq!((die.name(), die.role(), die.is_placeholder()), ("Die", Role::Required, true));
    let skeleton = model.skeleton();
    let name = |joint: usize| skeleton.joints()[joint].name();
    assert_eq!(
        skeleton.skins()[0].joints().iter().map(|&joint| name(joint.into())).collect::<Vec<_>>(),
        ["leg.R", "hips"]
    );
    assert_eq!(name(skeleton.attachments()[0].joint()), "leg.L");
    assert_eq!(skeleton.conversion(), source.skeleton().conversion());
}

#[test]
fn the_same_input_gives_the_same_bytes_and_so_does_repacking() {
    let bytes = world().to_bytes();
    assert!(world().to_bytes() == bytes);
    assert!(Library::from_bytes(&bytes).unwrap().to_bytes() == bytes);
}

#[test]
fn a_pack_opens_from_a_path_and_from_unaligned_bytes() {
    let (folder, bytes) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), pack());
    let path = folder.path().join("world.pack");
    std::fs::write(&path, &bytes).unwrap();
    assert!(Library::open_pack(&path).unwrap().to_bytes() == bytes);
    let shifted = [&[0], &bytes[..]].concat();
    assert!(Library::from_bytes(&shifted[1..]).unwrap().to_bytes() == bytes);
}

#[test]
fn a_pack_of_no_models_opens() {
    assert!(Library::from_bytes(&Library::new().to_bytes()).unwrap().models().is_empty());
}
