//! The exported JSON Schema, and reading it back.

use crate::types::*;
use serde_json::{Value, json};
use throng::{Footstep, Registry};

#[test]
fn the_schema_carries_fields_sync_keys_and_swaps() {
    let schema: Value = serde_json::from_str(&Registry::empty().with::<Hoof>().unwrap().to_schema()).unwrap();
    let hoof = json!({
        "title": "Hoof",
        "type": "object",
        "properties": {
            "type": {"const": "Hoof"},
            "version": {"const": 1},
            "foot": {"type": "integer", "minimum": 0, "maximum": 255},
            "force": {"type": "number", "default": 0.0},
        },
        "required": ["type", "foot"],
        "additionalProperties": false,
        "x-order": ["foot", "force"],
        "x-editable": true,
        "x-sync": {"fields": ["foot"]},
        "x-mirror": {"swaps": [{"field": "foot", "pair": [0, 1]}, {"field": "foot", "pair": [2, 3]}]},
    });
    assert_eq!(schema["oneOf"], json!([hoof]));
}

#[test]
fn a_schema_reads_back_to_the_same_schema() {
    for registry in [game(), Registry::new(), Registry::empty()] {
        let text = registry.to_schema();
        assert_eq!(Registry::from_schema(&text).unwrap().to_schema(), text);
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(Registry::from_schema(&from_windows).unwrap().to_schema(), text);
    }
}

#[test]
fn shipped_types_keep_their_rust_type_through_a_schema() {
    let payloads = [json!({"type": "Footstep", "foot": "left"}), json!({"type": "Hoof", "foot": 1})];
    let model = source("m", payloads).build_with(&tools()).unwrap();
    assert_eq!(first_event(&model).payload(), Some(&Footstep::LEFT));
    assert_eq!(first_event(&model).payload::<Hoof>(), None);
}

#[test]
fn a_broken_schema_says_what_is_wrong() {
    let good = Registry::empty().with::<Hoof>().unwrap().to_schema();
    let edited = |from, to| good.replace(from, to);
    for (text, expected) in [
        ("{\n  oops".to_owned(), "line 2"),
        ("{}".to_owned(), "Registry::to_schema"),
        (edited("\"x-throng\": 1", "\"x-throng\": 2"), "format 2"),
        (edited("integer", "int"), r#"type "Hoof": field "foot": "int" is not a JSON Schema type"#),
        (edited("\"field\": \"foot\"", "\"field\": \"toe\""), r#"in its mirror rule, there is no field "toe""#),
        (edited("\"const\": \"Hoof\"", "\"const\": 7"), "names no type"),
    ] {
        let error = Registry::from_schema(&text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

/// Run with `THRONG_BLESS=1` to write them anew.
#[test]
fn the_blender_add_on_s_schemas_are_what_the_registry_exports() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/blender");
    for (file, registry) in
        [("throng_animation/shipped.schema.json", Registry::new()), ("tests/game.schema.json", game())]
    {
        if std::env::var_os("THRONG_BLESS").is_some() {
            std::fs::write(folder.join(file), registry.to_schema()).unwrap();
        }
        assert_eq!(
            std::fs::read_to_string(folder.join(file)).unwrap().replace('\r', ""),
            registry.to_schema(),
            "{file}"
        );
    }
}
