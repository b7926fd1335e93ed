//! Payloads in models and packs: typed, shared, or kept raw.

use crate::types::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng::{Library, Pattern, Payload, Registry, Severity, author::ClipSource, author::EventSource};

/// A pack of a model for each list of payloads, built with the shipped types only.
fn pack(models: &[&[Value]]) -> Vec<u8> {
    let mut library = Library::new();
    for (index, payloads) in models.iter().enumerate() {
        library.add(source(&format!("m{index}"), payloads.to_vec()).build().unwrap()).unwrap();
    }
    library.to_bytes()
}

#[test]
fn an_event_carries_any_number_of_payloads_of_any_types() {
    let bytes = pack(&[&[
        json!({"type": "Hoof", "foot": 2}),
        json!({"type": "LeftFoot"}),
        json!({"type": "Damage", "hp": 3}),
        json!({"type": "Hoof", "foot": 3}),
    ]]);
    let library = Library::from_bytes_with(&bytes, &game()).unwrap();
    let event = first_event(&library.models()[0]);
    assert_eq!(event.payloads::<Hoof>().map(|hoof| hoof.foot).collect::<Vec<_>>(), [2, 3]);
    assert_eq!((event.payload(), event.payload()), (Some(&LeftFoot), Some(&Damage { amount: 30 })));
    assert_eq!(event.payload::<Sound>(), None);
}

#[test]
fn equal_payloads_are_stored_once_across_clips_and_models() {
    let written = [json!({"type": "Sound", "cue": "a"}), json!({"type": "Sound", "clip": "a", "volume": 1})];
    let other_clip =
        ClipSource::still("Other", 1.0).event(EventSource::at("Cue", 0.1).payload(raw(written[1].clone())));
    let mut library = Library::from(source("a", written.clone()).clip(other_clip).build().unwrap());
    library.add(source("b", [written[1].clone(), json!({"type": "Sound", "cue": "b"})]).build().unwrap()).unwrap();
    let library = Library::from_bytes_with(&library.to_bytes(), &game()).unwrap();
    let events = library.models().iter().flat_map(|model| model.clips()).flat_map(|clip| clip.events());
    let sounds: Vec<&Sound> = events.flat_map(|event| event.payloads()).collect();
    let shared: Vec<bool> = sounds.iter().map(|sound| std::ptr::eq(*sound, sounds[0])).collect();
    assert_eq!(shared, [true, true, true, true, false]);
}

#[test]
fn the_type_s_own_equality_decides_what_is_shared_but_not_what_patterns_see() {
    #[derive(Serialize, Deserialize)]
    struct Tag {
        text: String,
    }
    impl PartialEq for Tag {
        fn eq(&self, other: &Tag) -> bool {
            self.text.eq_ignore_ascii_case(&other.text)
        }
    }
    impl Payload for Tag {
        const NAME: &str = "Tag";
    }
    let bytes = pack(&[&[json!({"type": "Tag", "text": "mud"})], &[json!({"type": "Tag", "text": "MUD"})]]);
    let library = Library::from_bytes_with(&bytes, &Registry::new().with::<Tag>().unwrap()).unwrap();
    let [a, b] = [0, 1].map(|model| first_event(&library.models()[model]));
    assert!(std::ptr::eq(a.payload::<Tag>().unwrap(), b.payload::<Tag>().unwrap()));
    let loud = Pattern::of::<Tag>().field("text", "MUD");
    assert_eq!((a.matches(&loud), b.matches(&loud)), (false, true));
}

#[test]
fn a_type_that_nobody_registered_survives_a_pack_bit_for_bit() {
    let nested = json!({"ü": [null, true, -3, u64::MAX, 0.1 + 0.2, 5e-324, "\"\n"], "": {}});
    let table = json!({"type": "Mystery", "version": 4, "nested": nested});
    let library = Library::from_bytes(&pack(&[std::slice::from_ref(&table)])).unwrap();
    let payloads: Vec<Value> = first_event(&library.models()[0]).raw_payloads().map(|raw| raw.to_json()).collect();
    assert_eq!(payloads, [table]);
}

#[test]
fn data_that_does_not_fit_names_the_clip_the_event_and_the_field() {
    let bad = [json!({"type": "Hoof", "foot": "left"})];
    let built = source("m0", bad.clone()).build_with(&game()).unwrap_err().to_string();
    let opened = Library::from_bytes_with(&pack(&[&bad, &bad]), &game()).unwrap_err().to_string();
    for part in [r#""Act""#, r#""Cue""#, r#"payload "Hoof": field "foot" is "left""#] {
        assert!(built.contains(part) && opened.contains(part), "{built}\n{opened}");
    }
    assert!(opened.contains(r#"model "m0""#) && opened.contains(r#"model "m1""#), "{opened}");
}

#[test]
fn a_misspelt_type_and_unchecked_old_data_are_warned_of() {
    let warnings = |table| {
        let problems = source("m", [table]).check(&tools());
        assert!(problems.iter().all(|problem| problem.severity == Severity::Warning));
        problems.iter().map(|problem| problem.message.clone()).collect::<String>()
    };
    assert!(warnings(json!({"type": "FootStep", "foot": "left"})).contains(r#"did you mean "Footstep"?"#));
    assert!(warnings(json!({"type": "Damage", "amount": 3})).contains("add version = 3"));
    assert_eq!(warnings(json!({"type": "Mystery"})), "");
}
