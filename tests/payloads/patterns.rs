//! What patterns match.

use crate::types::*;
use serde_json::{Value, json};
use throng::{Pattern, Registry, Subject};

/// Whether `pattern` matches an event with these payloads, which must not depend on having the Rust types.
fn matches(pattern: &Pattern, payloads: &[Value]) -> bool {
    let with = |registry| first_event(&source("m", payloads.to_vec()).build_with(&registry).unwrap()).matches(pattern);
    assert_eq!(with(game()), with(tools()));
    with(game())
}

#[test]
fn absent_and_empty_fields_match_anything() {
    let sound = [json!({"type": "Sound", "cue": "rifle", "bus": 3})];
    assert!(matches(&Pattern::of::<Sound>(), &sound));
    assert!(matches(&Pattern::of::<Sound>().field("cue", "").field("bus", 3), &sound));
    assert!(matches(&Pattern::of::<Sound>().field("cue", "rifle").field("bus", Value::Null), &sound));
    assert!(!matches(&Pattern::of::<Sound>().field("cue", "pistol"), &sound));
    assert!(!matches(&Pattern::of::<Hoof>(), &sound));
    assert!(!matches(&Pattern::of::<Sound>().field("cue", "rifle"), &[json!({"type": "Sound", "cue": ""})]));
}

#[test]
fn zero_and_false_match_only_themselves() {
    let zero = Pattern::of::<Hoof>().field("foot", 0);
    assert!(matches(&zero, &[json!({"type": "Hoof", "foot": 0})]));
    assert!(!matches(&zero, &[json!({"type": "Hoof", "foot": 1})]));
    let off = Pattern::of_type("Other").field("on", false);
    for (value, expected) in [(json!(false), true), (json!(true), false), (json!(0), false), (json!("false"), false)] {
        assert_eq!(matches(&off, &[json!({"type": "Other", "on": value})]), expected);
    }
}

#[test]
fn numbers_match_by_value() {
    let cases = [
        ("Hoof", "foot", json!(1), json!(1.0), true),
        ("Other", "n", json!(1.0), json!(1), true),
        ("Other", "n", json!(-0.0), json!(0), true),
        ("Other", "n", json!(1), json!("1"), false),
        ("Other", "n", json!(0.8), json!(0.8_f32), true),
        ("Other", "n", json!(u64::MAX), json!(u64::MAX - 1), false),
        ("Other", "n", json!(16_777_216), json!(16_777_217), false),
        ("Other", "n", json!(0.1), json!(0.100_000_000_1), false),
        ("Paw", "leg", json!(1), json!(1), true),
        ("Paw", "leg", json!(0.8), json!(0.8), true),
        ("Paw", "leg", json!(0.8), json!(0.8_f32), true),
        ("Paw", "leg", json!(0.123_456_789_012), json!(0.123_456_789_012), true),
        ("Paw", "leg", json!(1e11), json!(1e11), true),
        ("Paw", "leg", json!(0.8), json!(0.800_001), false),
    ];
    for (name, field, written, wanted, expected) in cases {
        let pattern = Pattern::of_type(name).field(field, wanted.clone());
        assert_eq!(matches(&pattern, &[json!({"type": name, field: written})]), expected, "{written} and {wanted}");
    }
}

#[test]
fn a_field_left_to_its_default_matches_that_default() {
    let sound = [json!({"type": "Sound", "cue": "a"})];
    assert!(matches(&Pattern::of::<Sound>().field("volume", 1), &sound));
    assert!(!matches(&Pattern::of::<Sound>().field("bus", 0), &sound));
}

#[test]
fn a_typed_value_is_a_pattern() {
    let subject = [json!({"type": "Subject", "subject": "Sound", "parameter": "rifle"})];
    assert!(matches(&Pattern::like(&Subject::new("Sound", "")).unwrap(), &subject));
    assert!(matches(&Pattern::like(&Subject::new("", "rifle")).unwrap(), &subject));
    assert!(!matches(&Pattern::like(&Subject::new("Sound", "pistol")).unwrap(), &subject));
    let quiet = Pattern::like(&Sound { cue: String::new(), volume: 0.3, bus: None }).unwrap();
    assert!(matches(&quiet, &[json!({"type": "Sound", "cue": "a", "volume": 0.3, "bus": 1})]));
    assert!(!matches(&quiet, &[json!({"type": "Sound", "cue": "a"})]));
}

#[test]
fn tables_match_by_the_keys_given_and_lists_by_all_their_items() {
    let form = json!({"Cone": {"angle": 0.3, "length": 2}});
    let effect = [json!({"type": "Effect", "socket": "hand", "offset": [0.1, 0, 2], "form": form})];
    let with = |field, value| matches(&Pattern::of::<Effect>().field(field, value), &effect);
    assert!(with("form", json!({"Cone": {}})) && with("form", json!({"Cone": {"angle": 0.3}})));
    assert!(!with("form", json!({"Sphere": {}})) && !with("form", json!({"Cone": {"length": 0.3}})));
    assert!(with("offset", json!([0.1, 0, 2])) && with("offset", json!(["", "", 2])));
    assert!(!with("offset", json!([0.1, 0])) && !with("offset", json!([0.1, 2, 0])));
}

#[test]
fn one_payload_must_have_the_type_and_every_field() {
    let both = [json!({"type": "Hoof", "foot": 0, "force": 1}), json!({"type": "Hoof", "foot": 1, "force": 2})];
    assert!(matches(&Pattern::of::<Hoof>().field("foot", 1).field("force", 2), &both));
    assert!(!matches(&Pattern::of::<Hoof>().field("foot", 0).field("force", 2), &both));
    assert!(matches(&Pattern::any().field("force", 2), &both));
}

#[test]
fn names_and_tracks_match_events_without_payloads() {
    assert!(matches(&Pattern::any(), &[]));
    assert!(matches(&Pattern::of_type("").named("").track("").field("a", ""), &[]));
    assert!(matches(&Pattern::any().named("Cue").track("Main"), &[]));
    assert!(!matches(&Pattern::any().named("Main"), &[]) && !matches(&Pattern::any().track("Cue"), &[]));
    assert!(!matches(&Pattern::of::<Sound>().named("Cue"), &[]));
}

#[test]
fn a_pattern_that_can_never_match_is_found_out() {
    let check = |pattern: Pattern| game().check_pattern(&pattern).map_err(|error| error.to_string());
    assert_eq!(check(Pattern::of::<Hoof>().field("foot", "")), Ok(()));
    assert!(check(Pattern::of::<Hoof>().field("fot", 0)).unwrap_err().contains(r#"did you mean "foot"?"#));
    assert!(check(Pattern::of::<Hoof>().field("foot", "left")).unwrap_err().contains("a whole number"));
    assert!(Registry::new().check_pattern(&Pattern::of::<Hoof>().field("fot", 0)).is_ok());
}

#[test]
fn a_pattern_may_call_a_field_by_its_alias() {
    let sound = [json!({"type": "Sound", "cue": "rifle"})];
    assert!(matches(&Pattern::of::<Sound>().field("clip", "rifle"), &sound));
    assert!(!matches(&Pattern::of::<Sound>().field("clip", "pistol"), &sound));
}
