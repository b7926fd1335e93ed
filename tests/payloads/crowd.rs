//! A game's own payloads, packed without its types, in a running crowd.

use crate::types::*;
use throng::{
    Crowd, EventQueue, Footstep, Library, Pattern, Play, Registry,
    author::{BlendSource, ClipSource, EventSource, JointSource, Mirror, ModelSource},
};

/// Feet 0 to 3 land evenly, starting with `first`.
fn gait(name: &str, seconds: f64, first: u8) -> ClipSource {
    (0..4).fold(ClipSource::still(name, seconds), |clip, beat| {
        let hoof = Hoof { foot: (first + beat) % 4, force: seconds };
        clip.event(EventSource::at("Land", seconds * f64::from(beat) / 4.0).payload(hoof))
    })
}

fn horse(game: &Registry) -> Library {
    let source = ModelSource::new("horse")
        .joint(JointSource::new("body"))
        .mirror(Mirror::every_clip())
        .clip(gait("Walk", 2.0, 0))
        .clip(gait("Amble", 1.0, 2))
        .blend(BlendSource::weights("Both", [("Walk", 0.5), ("Amble", 0.5)]));
    Library::from_bytes_with(&Library::from(source.build().unwrap()).to_bytes(), game).unwrap()
}

fn feet(events: &EventQueue) -> Vec<u8> {
    events.of::<Hoof>().map(|(_, hoof)| hoof.foot).collect()
}

#[test]
fn a_mirrored_horse_lands_its_feet_swapped_in_pairs() {
    let library = horse(&game());
    let walk = Play::new(library.models()[0].clip("Walk").unwrap());
    let (mut crowd, mut events) = (Crowd::new(&library), EventQueue::new());
    let [plain, mirrored] = [walk, walk.mirrored(true)].map(|play| crowd.spawn(play).unwrap());
    crowd.step(1.9, &mut events).unwrap();
    assert_eq!(feet(&events), [0, 1, 2, 3, 1, 0, 3, 2]);
    assert_eq!(events.of::<Footstep>().count(), 0);
    let pattern = Pattern::of::<Hoof>().field("foot", 1);
    let matched: Vec<_> =
        events.matching(&pattern).map(|event| (event.player(), event.time().unwrap().seconds())).collect();
    assert_eq!(matched, [(plain, 0.5), (mirrored, 0.0)]);
}

#[test]
fn a_synced_fade_goes_on_to_the_next_hoof_once_the_game_has_registered_the_type() {
    for (registry, expected) in [(game(), 2), (Registry::new(), 0)] {
        let library = horse(&registry);
        let clip = |name| Play::new(library.models()[0].clip(name).unwrap());
        let (mut crowd, mut events) = (Crowd::new(&library), EventQueue::new());
        let player = crowd.spawn(clip("Walk")).unwrap();
        crowd.step(0.75, &mut events).unwrap();
        crowd.play(player, clip("Amble").fade(0.1).synced(true)).unwrap();
        crowd.step(0.3, &mut events).unwrap();
        // Hoof 1 landed last. Without keys the clips align by phase, and Amble's third beat is hoof 0.
        let next = events.named("Land").next().unwrap().info().unwrap().raw_payloads().next().unwrap();
        assert_eq!(next.fields()["foot"], expected);
    }
}

#[test]
fn a_mirrored_blend_keeps_its_hooves_in_order_at_the_mean_pace() {
    let library = horse(&game());
    let (mut crowd, mut events) = (Crowd::new(&library), EventQueue::new());
    crowd.spawn(Play::new(library.models()[0].blend("Both").unwrap()).mirrored(true)).unwrap();
    crowd.step(2.9, &mut events).unwrap();
    assert_eq!(feet(&events), [1, 0, 3, 2].repeat(2));
}
