//! Masks, additive clips and blends.

use crate::support::*;

/// The pose with `over` playing on the layer "Over", above `base`.
fn layered(source: ModelSource, base: &str, over: &str, seconds: f64) -> Posed {
    let model = source.build().unwrap();
    let (mut crowd, player) = spawn(&model, Play::once(model.clip(base).unwrap()));
    crowd
        .play((player, model.layer("Over").unwrap()), Play::once(model.clip(over).unwrap()).starting_at(seconds))
        .unwrap();
    Posed::of(&model, &crowd, player)
}

#[test]
fn a_joint_takes_the_weight_of_the_nearest_listed_joint_above_it() {
    let names = ["finger", "hand", "arm", "spine", "hips"];
    let joint =
        |at: usize| if at == 4 { JointSource::new(names[at]) } else { JointSource::new(names[at]).parent(at + 1) };
    let source = (0..5)
        .map(joint)
        .fold(ModelSource::new("chain"), ModelSource::joint)
        .clip(ClipSource::still("Idle", 1.0))
        .clip(ClipSource::keyed("Lift", names.map(|joint| Channel::translation(joint, [(0.0, Vec3::Y)]))))
        .mask(MaskSource::new("Upper").exclude("finger").weight("hand", 0.25).include("spine"))
        .layer(LayerSource::new("Over").mask("Upper"));
    let posed = layered(source, "Idle", "Lift", 0.0);
    for (joint, height) in names.into_iter().zip([2.25, 2.25, 2.0, 1.0, 0.0]) {
        assert_near(posed.place(joint), Vec3::Y * height, 1e-4);
    }
}

#[test]
fn an_additive_clip_is_the_difference_from_its_reference() {
    let keys = |from: f32, to: f32| {
        let keys = [(0.0, from), (1.0, to)];
        [
            Channel::translation(0, keys.map(|(time, it)| (time, Vec3::X * it))),
            Channel::rotation(0, keys.map(|(time, it)| (time, Quat::from_rotation_z(it / 10.0)))),
            Channel::scale(0, keys.map(|(time, it)| (time, Vec3::splat(it)))),
            Channel::weight(0, keys),
        ]
    };
    let tilt = Quat::from_rotation_x(1.0);
    let rest = JointSource::new("root").at(Vec3::X).turned(Quat::from_rotation_z(0.1));
    let source = ModelSource::new("test")
        .joint(rest)
        .morph(MorphSource::new("smile", 0).weight(1.0))
        .clip(ClipSource::keyed("Base", [Channel::rotation(0, [(0.0, tilt)])]))
        .clip(ClipSource::keyed("Aim", keys(3.0, 5.0)).role(Role::Disabled))
        .layer(LayerSource::additive("Over"));
    for (reference, at) in
        [(Reference::FirstFrame, 2.0), (Reference::Rest, 1.0), (Reference::Clip("Aim".into(), 0.5), 4.0)]
    {
        let posed = layered(
            source.clone().clip(ClipSource::keyed("Add", keys(2.0, 6.0)).additive(reference)),
            "Base",
            "Add",
            1.0,
        );
        let (scale, turn) = (Vec3::splat(6.0 / at), tilt * Quat::from_rotation_z((6.0 - at) / 10.0));
        assert_same(
            posed.matrix("root"),
            Affine3A::from_scale_rotation_translation(scale, turn, Vec3::X * (7.0 - at)),
            2e-3,
        );
        assert!((posed.morphs[0] - (7.0 - at)).abs() < 1e-3);
    }
}

#[test]
fn bad_masks_layers_and_references_are_refused() {
    let source = || one_joint().clip(ClipSource::still("Idle", 1.0));
    let additive = |clip: &str, at| ClipSource::still("Add", 1.0).additive(Reference::Clip(clip.into(), at));
    for (source, expected) in [
        (source().mask(MaskSource::new("Upper").include("Root")), r#"mask "Upper": the model has no joint "Root""#),
        (source().mask(MaskSource::new("Upper").weight("root", 1.5)), "it must be from 0 to 1"),
        (source().layer(LayerSource::new(LayerSource::BASE)), r#"two layers are named "Base""#),
        (source().clip(additive("Idel", 0.0)), r#"no clip "Idel"; did you mean "Idle"?"#),
        (source().clip(additive("Idle", 2.0)), r#"2 s is outside clip "Idle" (0 to 1 s)"#),
    ] {
        assert_errors(&source, &[expected]);
    }
    build_warning(&source().mask(MaskSource::new("None").exclude("root")), &["lets no joint through"]);
}

/// Clips that hold the root at the origin, at X and at Z.
fn corners() -> ModelSource {
    let held = |(name, at): (&str, Vec3)| ClipSource::keyed(name, [Channel::translation(0, [(0.0, at), (1.0, at)])]);
    let source =
        [("O", Vec3::ZERO), ("X", Vec3::X), ("Z", Vec3::Z)].into_iter().map(held).fold(one_joint(), ModelSource::clip);
    source.param(ParamSource::new("x", 0.25)).param(ParamSource::new("z", 0.5))
}

#[test]
fn blends_weigh_the_clips_that_they_name() {
    for (blend, expected) in [
        (BlendSource::weights("Mix", [("Z", 3.0), ("X", 1.0)]), vec3(0.25, 0.0, 0.75)),
        (BlendSource::weights("Mix", [("Z", "z"), ("X", "x")]), vec3(1.0, 0.0, 2.0) / 3.0),
        (BlendSource::line("Mix", "z", [("Z", 2.0), ("O", 0.0)]), Vec3::Z * 0.25),
        (
            BlendSource::plane("Mix", ["x", "z"], [("Z", [0.0, 1.0]), ("O", [0.0, 0.0]), ("X", [1.0, 0.0])]),
            vec3(0.25, 0.0, 0.5),
        ),
    ] {
        let model = corners().blend(blend).build().unwrap();
        let (crowd, player) = spawn(&model, Play::new(model.blend("Mix").unwrap()));
        assert_near(Posed::of(&model, &crowd, player).place("root"), expected, 1e-3);
    }
}

#[test]
fn bad_blends_are_refused() {
    let source = corners().clip(ClipSource::still("Add", 1.0).additive(Reference::Rest));
    for (blend, expected) in [
        (BlendSource::line("Mix", "x", []), "has no clips"),
        (BlendSource::line("Mix", "speed", [("O", 0.0)]), r#"no parameter "speed"; it has "x", "z""#),
        (BlendSource::line("Mix", "x", [("o", 0.0)]), r#"no clip "o"; did you mean "O"?"#),
        (BlendSource::line("Mix", "x", [("O", 1.0), ("X", 1.0)]), r#"clips "O" and "X" are both at 1.0"#),
        (BlendSource::plane("Mix", ["x", "z"], [("O", [0.0, f32::NAN])]), "NaN"),
        (BlendSource::weights("Mix", [("O", -1.0)]), "it must be 0 or more"),
        (BlendSource::weights("Mix", [("O", 1.0); 9]), "has 9 clips; the most is 8"),
        (BlendSource::weights("Mix", [("O", 1.0), ("Add", 1.0)]), r#"clip "Add" is additive and clip "O" is not"#),
    ] {
        assert_errors(&source.clone().blend(blend), &[expected]);
    }
}
