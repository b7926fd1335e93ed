//! Small packs that would take a great deal of memory to load.

use throng::{
    Footstep, Library, RawPayload, Registry,
    author::{BlendSource, Channel, ClipSource, EventSource, JointSource, ModelSource, RootMotionSource},
    glam::Vec3,
};

fn source(name: impl Into<String>, clips: impl IntoIterator<Item = ClipSource>) -> ModelSource {
    clips.into_iter().fold(ModelSource::new(name).joint(JointSource::new("Root")), ModelSource::clip)
}

/// A pack of one model and 1,999 with no clips, which leave it a share of a quarter of a MiB.
fn crowded(first: ModelSource) -> Vec<u8> {
    let mut library = Library::from(first.build().unwrap());
    (1..2_000).for_each(|number| library.add(source(format!("extra{number}"), []).build().unwrap()).unwrap());
    library.to_bytes()
}

#[test]
fn a_model_may_not_swell_beyond_its_share_of_a_pack() {
    let long = source("big", [ClipSource::still("Day", 86_400.0)]);
    let step = |at: u32| EventSource::at("Step", f64::from(at) / 1_000.0).payload(Footstep::LEFT);
    let busy = ["A", "B"].map(|name| (0..500).map(step).fold(ClipSource::still(name, 1.0), ClipSource::event));
    let blend = |number| BlendSource::line(format!("{number}"), "x", [("A", 0.0), ("B", 1.0)]);
    let blended = (0..300).map(blend).fold(source("big", busy).param("x"), ModelSource::blend);
    let striding = ["A", "B"].map(|name| {
        let keys = (0..300).map(|key| (f64::from(key) / 30.0, Vec3::new((key % 2) as f32, 0.0, key as f32)));
        let clip = ClipSource::keyed(name, [Channel::translation("Root", keys)]).event(step(0));
        clip.root_motion(RootMotionSource::ground().joint("Root"))
    });
    let moving = (0..60).map(blend).fold(source("big", striding).param("x"), ModelSource::blend);
    for big in [long, blended, moving] {
        Library::from_bytes(&Library::from(big.build().unwrap()).to_bytes()).unwrap();
        let why = Library::from_bytes(&crowded(big)).unwrap_err().to_string();
        assert!(why.starts_with(r#"the pack asks for too much memory: model "big" needs "#), "{why}");
    }
    Library::from_bytes(&crowded(source("usual", [ClipSource::still("Scene", 1_800.0)]))).unwrap();
}

#[test]
fn only_the_first_of_a_model_s_misfit_payloads_are_reported() {
    let event = EventSource::at("Step", 0.5).payload(RawPayload::new("Footstep").with("foot", "middle"));
    let clip = std::iter::repeat_n(event, 1_000).fold(ClipSource::still("Walk", 1.0), ClipSource::event);
    let pack = Library::from(source("odd", [clip]).build_with(&Registry::empty()).unwrap()).to_bytes();
    assert_eq!(Library::from_bytes(&pack).unwrap_err().to_string().matches(r#"clip "Walk""#).count(), 20);
}
