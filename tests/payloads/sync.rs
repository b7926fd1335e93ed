//! Sync keys and mirrored payloads, from the Rust types and from their schema.

use crate::types::*;
use serde_json::json;
use throng::{EventId, Footstep, RawPayload, Subject};

fn hoof(foot: u8) -> RawPayload {
    Hoof { foot, force: 0.0 }.into()
}

#[test]
fn a_horse_s_feet_swap_in_pairs() {
    for registry in [game(), tools()] {
        let key = |foot, mirrored| registry.sync_key(&hoof(foot), mirrored).unwrap();
        for (foot, opposite) in [(0, 1), (1, 0), (2, 3), (3, 2), (4, 4)] {
            assert_eq!(registry.resolve(&hoof(foot), true).unwrap(), hoof(opposite));
            for other in 0..5 {
                assert_eq!(key(foot, true) == key(other, false), other == opposite);
            }
        }
    }
}

#[test]
fn fields_outside_the_key_do_not_change_it() {
    let key = |payload: RawPayload| game().sync_key(&payload, false).unwrap();
    assert_eq!(key(Hoof { foot: 2, force: 9.5 }.into()), key(hoof(2)));
}

#[test]
fn by_default_the_key_is_the_type_s() {
    let key = |payload: RawPayload, mirrored| game().sync_key(&payload, mirrored).unwrap();
    assert_eq!(key(Subject::new("a", "").into(), false), key(Subject::new("b", "c").into(), true));
    assert_eq!(key(RawPayload::new("Unknown").with("a", 1), false), key(RawPayload::new("Unknown"), true));
    assert_ne!(key(Subject::new("a", "").into(), false), key(RawPayload::new("Unknown"), false));
}

#[test]
fn a_mirrored_left_foot_is_a_right_foot_and_the_other_way_round() {
    let (left, right) = (RawPayload::of(&LeftFoot), RawPayload::of(&RightFoot {}));
    for registry in [game(), tools()] {
        let key = |payload, mirrored| registry.sync_key(payload, mirrored).unwrap();
        assert_ne!(key(&left, false), key(&right, false));
        assert_eq!((key(&left, true), key(&right, true)), (key(&right, false), key(&left, false)));
        assert_eq!(registry.resolve(&left, true).unwrap(), right);
        assert_eq!(registry.resolve(&right, true).unwrap(), left);
    }
}

#[test]
fn types_that_share_a_name_share_keys() {
    for registry in [game(), tools()] {
        let paw = registry.sync_key(&Paw { leg: 3.0 }.into(), false).unwrap();
        assert_eq!(paw, registry.sync_key(&hoof(2), true).unwrap());
        assert_ne!(paw, registry.sync_key(&hoof(2), false).unwrap());
    }
}

#[test]
fn a_mirrored_footstep_is_of_the_other_foot() {
    assert_eq!(
        game().resolve(&Footstep::LEFT.into(), true).unwrap(),
        raw(json!({"type": "Footstep", "foot": "right"}))
    );
}

/// The numbers were worked out with Python's `xxhash`, from the rules in `src/payload/hash.rs`.
#[test]
fn ids_and_keys_are_the_same_on_every_platform() {
    assert_eq!(EventId::new("Footstep").to_bits(), 0x31c0_2429_3eea_1be7);
    for registry in [game(), tools()] {
        assert_eq!(registry.sync_key(&hoof(2), false).unwrap().to_bits(), 0xb837_816f_16e3_1944);
    }
}
