//! Mirrored twins.

use crate::support::*;

const FLIP: Vec3 = vec3(-1.0, 1.0, 1.0);
const ARM: [&str; 4] = ["Arm", "Forearm", "Hand", "Thumb"];

/// A joint's name, its parent's index and its model-space rest matrix.
type Bone = (String, Option<usize>, Affine3A);

/// Hips, chest, then each arm, in an A pose. Every bone has axes of its own, unrelated to its partner's.
fn bones(name: impl Fn(&str, &str) -> String) -> Vec<Bone> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut rolled = |at| {
        Affine3A::from_rotation_translation(Quat::from_scaled_axis(vec3(rng.f32(), rng.f32(), rng.f32()) * 3.0), at)
    };
    let mut bones =
        vec![("Hips".into(), None, rolled(Vec3::Y)), ("Chest".into(), Some(0), rolled(vec3(0.0, 1.4, 0.05)))];
    for (side, flip) in [("Left", Vec3::ONE), ("Right", FLIP)] {
        let places = [vec3(0.2, 1.5, 0.0), vec3(0.4, 1.25, -0.05), vec3(0.55, 1.0, 0.1), vec3(0.55, 0.95, 0.2)];
        for (at, (part, place)) in ARM.into_iter().zip(places).enumerate() {
            bones.push((name(side, part), Some(if at == 0 { 1 } else { bones.len() - 1 }), rolled(place * flip)));
        }
    }
    bones
}

fn named() -> Vec<Bone> {
    bones(|side, part| format!("{side}{part}"))
}

fn local(bones: &[Bone], joint: usize, world: impl Fn(usize) -> Affine3A) -> (Vec3, Quat, Vec3) {
    (bones[joint].1.map_or(Affine3A::IDENTITY, &world).inverse() * world(joint)).to_scale_rotation_translation()
}

fn rig(bones: &[Bone]) -> ModelSource {
    let joints = bones.iter().enumerate().map(|(joint, (name, parent, _))| {
        let (scale, rotation, translation) = local(bones, joint, |joint| bones[joint].2);
        let mut joint = JointSource::new(name).rest(Transform { translation, rotation, scale });
        joint.parent = parent.map(Ref::Index);
        joint
    });
    joints.fold(ModelSource::new("rig").mirror(Mirror::every_clip()), ModelSource::joint)
}

/// Adds a clip in which every joint turns its own way, and the first also moves.
fn flailing(source: ModelSource) -> ModelSource {
    let mut rng = fastrand::Rng::with_seed(3);
    let turns = source.joints.iter().enumerate().map(|(index, joint)| {
        let mut turned =
            || joint.rest.rotation * Quat::from_scaled_axis(vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0);
        Channel::rotation(index, [0.0, 0.5, 1.0].map(|time| (time, turned())))
    });
    let moves = Channel::translation(0, [(0.0, source.joints[0].rest.translation), (1.0, vec3(0.4, 1.1, 0.7))]);
    let clip = ClipSource::keyed("Flail", turns.chain([moves]).collect::<Vec<_>>());
    source.clip(clip)
}

/// The partner of each of the joints that [`bones`] makes.
fn partner(joint: usize) -> usize {
    [0, 1, 6, 7, 8, 9, 2, 3, 4, 5][joint]
}

/// Asserts that a mesh bound to these bones is skinned to its own reflection: not just the joints, but their roll.
#[track_caller]
fn assert_skin_is_reflected(model: &Model, bones: &[Bone], reflect: Affine3A) {
    for seconds in [0.0, 0.3, 0.8] {
        let (plain, twin) = (pose(model, "Flail", seconds), mirrored(model, "Flail", seconds));
        for joint in 0..10 {
            let skinning = |posed: &Posed, joint: usize| posed.matrix(&bones[joint].0) * bones[joint].2.inverse();
            assert_same(skinning(&twin, joint), reflect * skinning(&plain, partner(joint)) * reflect, 6e-3);
        }
    }
}

#[test]
fn a_left_hand_becomes_a_right_hand_whatever_the_roll() {
    let bones = named();
    let reach = bones[3].2.inverse().transform_point3(vec3(0.5, 1.2, 0.3));
    let keys = [(0.0, Vec3::ZERO), (0.25, reach), (1.0, Vec3::ZERO)];
    let step = EventSource::at("Step", 0.25).payload(Footstep::LEFT);
    let source = rig(&bones).clip(ClipSource::keyed("Reach", [Channel::translation("LeftHand", keys)]).event(step));
    let model = build_warning(&flailing(source), &[]);
    assert_near(pose(&model, "Reach", 0.25).place("LeftHand"), vec3(0.5, 1.2, 0.3), 1e-3);
    assert_near(mirrored(&model, "Reach", 0.25).place("RightHand"), vec3(-0.5, 1.2, 0.3), 1e-3);
    assert_skin_is_reflected(&model, &bones, Affine3A::from_scale(FLIP));

    let ((mut crowd, _), mut queue) =
        (spawn(&model, Play::new(model.clip("Reach").unwrap()).mirrored(true)), EventQueue::new());
    crowd.step(0.3, &mut queue).unwrap();
    assert_eq!(queue.of::<Footstep>().map(|(_, step)| *step).collect::<Vec<_>>(), [Footstep::RIGHT]);
}

#[test]
fn mirroring_twice_gives_the_original() {
    let bones = named();
    // With one arm raised at rest, so that the links are not simply the rest pose's.
    let mut source = rig(&bones);
    source.joints[2].rest.rotation *= Quat::from_rotation_x(0.9);
    let model = flailing(source.clone()).build().unwrap();
    let twin = mirrored(&model, "Flail", 0.3);
    let keys = (0..10).flat_map(|joint| {
        let (_, rotation, translation) = local(&bones, joint, |joint| twin.matrix(&bones[joint].0));
        [Channel::rotation(joint, [(0.0, rotation)]), Channel::translation(joint, [(0.0, translation)])]
    });
    let again = mirrored(&source.clip(ClipSource::keyed("Twin", keys)).build().unwrap(), "Twin", 0.0);
    for (name, ..) in &bones {
        assert_same(again.matrix(name), pose(&model, "Flail", 0.3).matrix(name), 3e-3);
    }
}

#[test]
fn names_that_say_nothing_are_paired_by_position_about_a_plane_found_from_the_rig() {
    let aside = Affine3A::from_translation(Vec3::X * 3.0);
    for place in [Affine3A::IDENTITY, Affine3A::from_rotation_y(std::f32::consts::FRAC_PI_2), aside] {
        for mut bones in [named(), bones(|side, part| format!("{part}{}", side.len()))] {
            bones.iter_mut().for_each(|bone| bone.2 = place * bone.2);
            let model = build_warning(&flailing(rig(&bones)), &[]);
            assert_skin_is_reflected(&model, &bones, place * Affine3A::from_scale(FLIP) * place.inverse());
        }
    }
}

#[test]
fn an_uneven_rest_pose_gives_way_to_the_pose_that_the_skin_was_bound_in() {
    let bones = named();
    let binds = bones.iter().map(|bone| bone.2.inverse().into()).collect();
    let mut source = rig(&bones).skin(SkinSource::new("skin", 0..10).inverse_binds(binds));
    // A turned thumb moves no joint. The last stands the whole rig askew.
    for (joint, turn) in [(5, 0.5), (3, 1.2), (0, 0.6)] {
        let rest = &mut source.joints[joint].rest;
        rest.rotation = Quat::from_rotation_y(turn) * rest.rotation;
        assert_skin_is_reflected(&build_warning(&flailing(source.clone()), &[]), &bones, Affine3A::from_scale(FLIP));
    }
}

#[test]
fn with_no_skin_a_raised_arm_is_allowed_for() {
    let (bones, mut source) = (named(), rig(&named()));
    let bone = source.joints[3].rest.translation;
    source.joints[2].rest.rotation *= Quat::from_axis_angle(bone.any_orthogonal_vector().normalize(), 1.0);
    assert_skin_is_reflected(&build_warning(&flailing(source), &[]), &bones, Affine3A::from_scale(FLIP));
}

#[test]
fn a_side_made_by_a_negative_or_larger_scale_mirrors() {
    for scale in [vec3(1.0, -1.0, 1.0), Vec3::splat(2.0)] {
        let mut bones = named();
        bones[6..8].iter_mut().for_each(|bone| bone.2 *= Affine3A::from_scale(scale));
        assert_skin_is_reflected(&build_warning(&flailing(rig(&bones)), &[]), &bones, Affine3A::from_scale(FLIP));
    }
}

#[test]
fn a_joint_on_one_side_only_is_reported_and_keeps_its_own_animation() {
    let mut bones = named();
    // A holster on the hip, and a bone that only the right arm has between its first two.
    bones.push(("Holster".into(), Some(0), Affine3A::from_translation(vec3(0.2, 0.9, 0.0))));
    bones.push(("Twist".into(), Some(6), Affine3A::from_translation(vec3(-0.25, 1.4, 0.0))));
    bones[7].1 = Some(11);
    let model = build_warning(&flailing(rig(&bones)), &[r#"leaves these joints unpaired: "Holster", "Twist";"#]);
    assert_skin_is_reflected(&model, &bones, Affine3A::from_scale(FLIP));
    let on_hip = |posed: Posed| posed.matrix("Hips").inverse() * posed.matrix("Holster");
    assert_same(on_hip(mirrored(&model, "Flail", 0.5)), on_hip(pose(&model, "Flail", 0.5)), 1e-3);
}

#[test]
fn overrides_pair_what_names_and_positions_do_not() {
    let mut bones = named();
    bones.push(("Sword".into(), Some(0), Affine3A::from_translation(vec3(0.2, 0.9, 0.0))));
    bones.push(("Pouch".into(), Some(0), Affine3A::from_translation(vec3(-0.3, 0.8, 0.1))));
    build_warning(&flailing(rig(&bones)), &[r#""Sword", "Pouch""#]);
    let model = build_warning(&flailing(rig(&bones).mirror(Mirror::every_clip().pair("Sword", "Pouch"))), &[]);
    assert_near(mirrored(&model, "Flail", 0.5).place("Sword"), pose(&model, "Flail", 0.5).place("Pouch") * FLIP, 1e-3);
}

#[test]
fn the_axis_can_be_given_and_only_marked_clips_get_twins() {
    let moves = |name: &str| ClipSource::keyed(name, [Channel::translation(0, [(0.0, Vec3::ONE)])]);
    let source = one_joint().clip(moves("Marked").mirror(true)).clip(moves("Plain"));
    let model = source.clone().build().unwrap();
    assert_eq!(model.clips().map(|clip| clip.can_mirror()).collect::<Vec<_>>(), [true, false]);
    assert_near(mirrored(&model, "Marked", 0.0).place("root"), FLIP, 1e-5);
    let model = source.mirror(Mirror::default().axis(Axis::Z)).build().unwrap();
    assert_near(mirrored(&model, "Marked", 0.0).place("root"), vec3(1.0, 1.0, -1.0), 1e-5);
}

#[test]
fn morph_targets_swap_by_name() {
    let targets = [("blink_L", 1), ("jaw", 1), ("blink_R", 1), ("fist", 4), ("fist", 8)];
    let source =
        targets.into_iter().map(|(name, joint)| MorphSource::new(name, joint)).fold(rig(&named()), ModelSource::morph);
    let weights = (0..5).map(|morph| Channel::weight(morph, [(0.0, morph as f32)]));
    let model = source.clip(ClipSource::keyed("Face", weights)).build().unwrap();
    assert_eq!(mirrored(&model, "Face", 0.0).morphs, [2.0, 1.0, 0.0, 4.0, 3.0]);
}
