//! What a registry learns from a type, and what it makes of data.

use crate::types::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng::{MirrorRule, Payload, RawPayload, Registry, SyncRule};

#[test]
fn a_type_s_name_version_and_fields_come_from_its_definition() {
    for registry in [game(), tools()] {
        let about = |name| {
            let known = registry.get(name).unwrap();
            (known.version(), known.is_editable(), known.fields().collect::<Vec<_>>().join(" "))
        };
        assert_eq!(about("Sound"), (1, true, "cue volume bus".into()));
        assert_eq!(about("Damage"), (3, false, "amount".into()));
        assert_eq!(about("LeftFoot"), (1, true, "".into()));
        assert_eq!(about("Effect").2, "socket offset form tints extra-knobs looped key then");
        assert_eq!(about("Footstep").2, "foot");
        assert_eq!(about("Subject").2, "subject parameter");
    }
}

#[test]
fn defaults_are_filled_in_and_aliases_and_numbers_are_made_normal() {
    for registry in [game(), tools()] {
        let resolved = |table| registry.resolve(&raw(table), false).unwrap().to_json();
        let sound = resolved(json!({"type": "Sound", "clip": "shot", "bus": 2.0}));
        assert_eq!(sound, json!({"type": "Sound", "cue": "shot", "volume": 1.0, "bus": 2}));
        let sound = resolved(json!({"type": "Sound", "cue": "", "volume": 0.8_f32, "bus": null}));
        assert_eq!(sound, json!({"type": "Sound", "cue": "", "volume": 0.8}));
    }
}

fn effect(field: &str, value: Value) -> Value {
    let mut table = json!({"type": "Effect", "socket": "hand", "offset": [0, 1, 2], "form": "Point"});
    table[field] = value;
    table
}

#[test]
fn data_that_does_not_fit_names_the_field_with_or_without_the_rust_type() {
    let cases = [
        (json!({"type": "Sound", "cue": "a", "vloume": 1}), r#"no field "vloume"; did you mean "volume"?"#),
        (json!({"type": "Sound", "cue": "a", "xyz": 1}), r#"no field "xyz"; the fields are "cue", "volume", "bus""#),
        (json!({"type": "LeftFoot", "foot": 1}), r#"no field "foot"; it has no fields"#),
        (json!({"type": "Sound"}), r#"field "cue" is missing; it must be a string"#),
        (json!({"type": "Sound", "cue": 3}), r#"field "cue" is 3; it must be a string"#),
        (json!({"type": "Sound", "cue": "a", "clip": "b"}), r#"field "cue" is given twice"#),
        (json!({"type": "Sound", "cue": "a", "volume": "0.8"}), r#"field "volume" is "0.8"; it must be a number"#),
        (json!({"type": "Sound", "cue": "a", "volume": 1e300}), "it must be a number that fits an f32"),
        (json!({"type": "Hoof", "foot": 256}), r#"field "foot" is 256; it must be a whole number from 0 to 255"#),
        (json!({"type": "Hoof", "foot": -1}), r#"field "foot" is -1"#),
        (json!({"type": "Hoof", "foot": 0.5}), r#"field "foot" is 0.5"#),
        (json!({"type": "Hoof", "foot": 0, "version": 2}), r#""version" is 2, but the newest version known here is 1"#),
        (json!({"type": "Footstep", "foot": "Left"}), r#"field "foot" is "Left"; it must be one of "left", "right""#),
        (effect("offset", json!([0, 1])), r#"field "offset" is [0,1]; it must be a list of 3"#),
        (effect("offset", json!([0, 1, "z"])), r#"field "offset[2]" is "z""#),
        (effect("form", json!("Sphere")), r#"it must be one of "Point", { Sphere = … }, { Cone = … }"#),
        (effect("form", json!({"Cone": {"angle": 1}})), r#"field "form.Cone.length" is missing"#),
        (effect("tints", json!([{"name": "a"}, {"name": "b", "alpah": 1}])), r#"no field "tints[1].alpah""#),
        (effect("extra-knobs", json!({"big": 40000})), r#"field "extra-knobs.big" is 40000"#),
        (effect("key", json!("ab")), r#"field "key" is "ab"; it must be a string of one character"#),
        (effect("looped", json!(1)), r#"field "looped" is 1; it must be true or false"#),
    ];
    let (game, tools) = (game(), tools());
    for (table, expected) in cases {
        let payload = raw(table);
        let error = game.resolve(&payload, false).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("payload {:?}: ", payload.type_name())) && error.contains(expected),
            "{error}"
        );
        assert_eq!(tools.resolve(&payload, false).unwrap_err().to_string(), error);
    }
}

#[test]
fn what_only_the_rust_type_can_check_names_the_field_too() {
    #[derive(PartialEq, Serialize, Deserialize)]
    struct Ping {
        host: std::net::Ipv4Addr,
        count: u8,
    }
    impl Payload for Ping {
        const NAME: &str = "Ping";
    }
    let registry = game().with::<Ping>().unwrap();
    let error = |table| registry.resolve(&raw(table), false).unwrap_err().to_string();
    assert_eq!(registry.get("Ping").unwrap().fields().collect::<Vec<_>>(), ["host", "count"]);
    assert!(error(json!({"type": "Ping", "host": "nonsense", "count": 1})).contains(r#"field "host""#));
    assert!(error(json!({"type": "Ping", "host": "0.0.0.0"})).contains("count"));
    let inner = json!({"socket": 5, "offset": [0, 0, 0], "form": "Point"});
    assert!(error(effect("then", inner)).contains(r#"field "then.socket""#));
}

#[test]
fn a_type_with_flattened_fields_is_checked_by_its_own_deserialize() {
    #[derive(PartialEq, Serialize, Deserialize)]
    struct Glow {
        #[serde(flatten)]
        tint: Tint,
    }
    impl Payload for Glow {
        const NAME: &str = "Glow";
    }
    let registry = Registry::new().with::<Glow>().unwrap();
    let glow = RawPayload::new("Glow");
    assert_eq!(registry.resolve(&glow.clone().with("name", "red"), false).unwrap().fields()["alpha"], 1.0);
    assert!(registry.resolve(&glow, false).unwrap_err().to_string().contains("name"));
}

#[test]
fn older_data_is_upgraded_one_version_at_a_time() {
    let current = RawPayload::of(&Damage { amount: 70 });
    for table in [
        json!({"type": "Damage", "hp": 7}),
        json!({"type": "Damage", "version": 2, "amount": 7}),
        json!({"type": "Damage", "version": 3, "amount": 70}),
    ] {
        assert_eq!(game().resolve(&raw(table), false).unwrap(), current);
    }
    let error = game().resolve(&raw(json!({"type": "Damage", "amount": 7})), false).unwrap_err();
    assert_eq!(error.to_string(), r#"payload "Damage": it can't be upgraded from version 1: it has no hp"#);
}

#[test]
fn the_tools_leave_older_data_for_the_game_to_upgrade() {
    let old = raw(json!({"type": "Damage", "hp": 7}));
    assert_eq!(tools().resolve(&old, false).unwrap(), old);
}

#[test]
fn a_bad_definition_is_refused_and_changes_nothing() {
    macro_rules! refused {
        ($name:literal, $definition:item, { $($items:item)* }, $expected:literal) => {{
            #[derive(PartialEq, Serialize, Deserialize)]
            $definition
            impl Payload for Bad {
                const NAME: &str = $name;
                $($items)*
            }
            let mut registry = game();
            let error = registry.register::<Bad>().unwrap_err().to_string();
            assert!(error.contains($expected), "{error}");
            assert_eq!(registry.to_schema(), game().to_schema());
        }};
    }
    refused!("Sound", struct Bad;, {}, "another Rust type");
    refused!("", struct Bad;, {}, "name of its type is empty");
    refused!(
        "Bad",
        struct Bad;,
        {
            const VERSION: u32 = 0;
        },
        "versions start at 1"
    );
    refused!("Bad", struct Bad(u8);, {}, "struct with named fields");
    refused!(
        "Bad",
        struct Bad {
            version: u8,
        },
        {},
        "can't be called \"version\""
    );
    refused!(
        "Bad",
        struct Bad {
            foot: u8,
        },
        {
            fn sync() -> Option<SyncRule> {
                Some(SyncRule::by_fields(["feet"]))
            }
        },
        "in its sync rule, there is no field \"feet\"; did you mean \"foot\"?"
    );
    refused!(
        "Bad",
        struct Bad {
            foot: u8,
        },
        {
            fn mirror() -> MirrorRule {
                MirrorRule::new().swap("foot", "left", "right")
            }
        },
        "in its mirror rule, field \"foot\" is \"left\""
    );
    refused!(
        "Bad",
        struct Bad {
            foot: u8,
        },
        {
            fn mirror() -> MirrorRule {
                MirrorRule::new().swap("foot", 0, 1).swap("foot", 1, 2)
            }
        },
        "swaps 1 twice"
    );
    refused!(
        "Bad",
        struct Bad;,
        {
            fn mirror() -> MirrorRule {
                MirrorRule::new().swap_type::<RightFoot>()
            }
        },
        "\"LeftFoot\" swaps with \"RightFoot\""
    );
}

#[test]
fn a_type_can_be_registered_twice_and_over_its_schema() {
    let registry = tools().with::<Damage>().and_then(Registry::with::<Damage>).unwrap();
    assert_eq!(registry.resolve(&raw(json!({"type": "Damage", "hp": 1})), false).unwrap().fields()["amount"], 10);
}

#[test]
fn a_table_that_is_no_payload_says_what_it_lacks() {
    for (table, expected) in [
        (json!("Sound"), "a payload is a table"),
        (json!({"cue": "a"}), "needs a \"type\""),
        (json!({"type": 3}), "name of a type, not 3"),
        (json!({"type": "Sound", "version": 0}), "from 1 up, not 0"),
        (json!({"type": "Sound", "version": "2"}), "from 1 up, not \"2\""),
    ] {
        assert!(RawPayload::from_json(table).unwrap_err().to_string().contains(expected), "{expected}");
    }
}

#[test]
fn values_that_cannot_be_stored_are_errors() {
    #[derive(PartialEq, Serialize, Deserialize)]
    struct Count(u8);
    impl Payload for Count {
        const NAME: &str = "Count";
    }
    let error = |payload: RawPayload| game().resolve(&payload, false).unwrap_err().to_string();
    assert!(error(Count(1).into()).contains("must serialize as named fields"));
    assert!(error(Sound { cue: "a".into(), volume: f32::NAN, bus: None }.into()).contains(r#"field "volume""#));
    let deep = (0..33).fold(json!(0), |inner, _| json!([inner]));
    assert!(error(RawPayload::new("Other").with("deep", deep)).contains(r#"field "deep" nests more than 32 deep"#));
}
