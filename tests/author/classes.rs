//! Classes, roles and placeholders.

use crate::support::*;

fn soldier(takes: &[&str]) -> ModelSource {
    let source = takes.iter().map(|name| slide(name, 1.0, 1.0)).fold(one_joint(), ModelSource::take);
    source.class(ClassSource::new("Soldier", ["Idle", "Walk", "Fire"]))
}

#[test]
fn required_clips_come_first_in_the_order_of_the_class() {
    let model = build_warning(&soldier(&["Dance", "Fire", "Walk", "Wave", "Idle"]), &[]);
    assert_eq!(clip_names(&model), ["Idle", "Walk", "Fire", "Dance", "Wave"]);
    assert!(model.clips().all(|clip| (clip.role() == Role::Required) == (clip.index() < 3)));
    assert_eq!(model.class(), Some("Soldier"));
}

#[test]
fn a_missing_required_clip_becomes_a_placeholder_or_when_strict_an_error() {
    let source = soldier(&["Idle", "walk", "Fire"]);
    let model = build_warning(&source, &[r#"so it gets a placeholder; did you mean "walk"?"#]);
    let clip = info(&model, "Walk");
    assert_eq!((clip.index(), clip.is_placeholder(), clip.length(), clip.mode()), (1, true, Ticks(0), Mode::Once));
    assert_same(mirrored(&model, "Walk", 0.0).matrix("root"), Affine3A::IDENTITY, 1e-6);
    assert_errors(&source.strict(true), &[r#"lacks clip "Walk", which class "Soldier" requires"#]);
}

#[test]
fn a_disabled_clip_is_left_out_with_its_take() {
    let disabled = |name: &str| ClipSource::new(name).role(Role::Disabled);
    let source = soldier(&["Idle", "Walk", "Fire", "Dance"]).clip(disabled("Dance")).clip(disabled("Fire"));
    let model = build_warning(&source, &["placeholder; it is disabled"]);
    assert_eq!(clip_names(&model), ["Idle", "Walk", "Fire"]);
    assert!(info(&model, "Fire").is_placeholder());
}

#[test]
fn a_role_that_contradicts_the_class_is_reported() {
    let source = || soldier(&["Idle", "Walk", "Fire", "Fired"]);
    let required = source().clip(ClipSource::new("Fired").role(Role::Required));
    assert_errors(&required, &[r#"class "Soldier" doesn't list it; did you mean "Fire"?"#]);
    let model = build_warning(&source().clip(ClipSource::new("Fire").role(Role::Optional)), &["so it is required"]);
    assert_eq!(info(&model, "Fire").index(), 2);
    build_warning(&one_joint().clip(ClipSource::still("Idle", 1.0).role(Role::Required)), &["has no class"]);
}

#[test]
fn a_required_name_must_be_one_clip() {
    assert_errors(&soldier(&["Idle", "Walk", "Walk", "Fire"]), &[r#"requires "Walk": clip name "Walk" is ambiguous"#]);
    assert_errors(&soldier(&["Idle"]).class(ClassSource::new("Twice", ["Idle", "Idle"])), &["two required clips"]);
}
