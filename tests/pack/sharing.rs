//! Bodies on one rig hold one copy of their clips.

use crate::{counting, fixture::*};
use throng::{
    Library, Model,
    author::{Channel, ClipSource, JointSource, ModelSource, builtin},
    glam::Vec3,
};

fn library(models: impl IntoIterator<Item = Model>) -> Library {
    let mut library = Library::new();
    for model in models {
        library.add(model).unwrap();
    }
    library
}

/// The built-in character under another name, with its clips in another order.
fn body(number: usize) -> Model {
    let mut source = builtin::source();
    source.name = format!("body{number}");
    source.clips.rotate_left(number % 5);
    source.build().unwrap()
}

#[test]
fn eight_bodies_on_one_rig_pack_to_little_more_than_one() {
    let bodies = library((0..8).map(body));
    let one = Library::from(bodies.models()[0].clone()).to_bytes().len();
    let pack = bodies.to_bytes();
    assert!(pack.len() * 10 <= one * 13, "{} bytes for eight, and {one} for one", pack.len());
    assert!(run(&Library::from_bytes(&pack).unwrap()) == run(&bodies));
}

/// A model that is nearly all keys. They follow from `seed`.
fn jitter(name: &str, seed: u64) -> Model {
    let mut rng = fastrand::Rng::with_seed(seed);
    let keys = (0..4_000).map(|key| (f64::from(key) / 30.0, Vec3::X * rng.f32()));
    let clip = ClipSource::keyed("Jitter", [Channel::translation("Root", keys)]);
    ModelSource::new(name).joint(JointSource::new("Root")).clip(clip).build().unwrap()
}

#[test]
fn equal_keys_take_memory_once_whichever_packs_they_come_from_and_are_freed_with_their_last_model() {
    let packs = [("a", 1), ("b", 1), ("c", 2)].map(|(name, seed)| Library::from(jitter(name, seed)).to_bytes());
    let start = counting::bytes_held();
    let opened = packs.map(|pack| {
        let before = counting::bytes_held();
        let library = Library::from_bytes(&pack).unwrap();
        let bytes = counting::bytes_held() - before;
        (library, bytes, pack)
    });
    let keys = opened[0].0.models()[0].clips().next().unwrap().key_bytes() as isize;
    let [first, same, other] = opened.each_ref().map(|(_, bytes, _)| *bytes);
    assert!(first > keys && other > keys && same < first - keys * 9 / 10, "{first}, {same} and {other} for {keys}");

    let _packs = opened.map(|(_, _, pack)| pack);
    assert!(counting::bytes_held() - start < keys / 4);
}

#[test]
fn a_small_pack_may_not_ask_for_any_number_of_copies_of_a_large_skin() {
    use throng::author::SkinSource;
    let source = |name: String| ModelSource::new(name).joint(JointSource::new("Root"));
    let crowded = |skins: usize| {
        let skins = std::iter::repeat_n(SkinSource::new("Skin", [0; 100]), skins);
        let big = skins.fold(source("big".into()), ModelSource::skin).build().unwrap();
        let extras = (1..2_000).map(|number| source(format!("extra{number}")).build().unwrap());
        Library::from_bytes(&library([big].into_iter().chain(extras)).to_bytes())
    };
    crowded(100).unwrap();
    let why = crowded(1_000).unwrap_err().to_string();
    assert!(why.starts_with(r#"the pack asks for too much memory: model "big" needs "#), "{why}");
}
