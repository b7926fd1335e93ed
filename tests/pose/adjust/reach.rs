//! Two-bone IK.

use super::{Posed, any_direction, degrees, posed};
use crate::humanoids::{Subject, subjects};
use fastrand::Rng;
use throng::{
    Crowd, Detail, Play,
    adjust::{Adjustment, Limb, Reach},
    author::{JointSource, ModelSource, Reduced},
    glam::{Quat, Vec3},
};

const MILLIMETRE: f32 = 1e-3;

fn limbs(subject: &Subject) -> [(Limb<'static>, [usize; 3]); 4] {
    let body = subject.model.skeleton().humanoid().unwrap();
    let ([left_leg, right_leg], [left_arm, right_arm]) = (body.legs(), body.arms());
    [(Limb::LEFT_LEG, left_leg), (Limb::RIGHT_LEG, right_leg), (Limb::LEFT_ARM, left_arm), (Limb::RIGHT_ARM, right_arm)]
}

/// A point in any direction, from as near as the limb folds to as far as it stretches.
fn reachable(pose: &Posed, joints: [usize; 3], rng: &mut Rng) -> Vec3 {
    let [upper, lower] = pose.bones(joints);
    let nearest = (upper - lower).abs() + 0.002;
    pose.at(joints[0]) + any_direction(rng) * (nearest + (upper + lower - nearest) * rng.f32())
}

/// Where two spheres meet is a circle, and the knee is the point of it that is nearest the pole.
fn plain_knee(hip: Vec3, [upper, lower]: [f32; 2], target: Vec3, pole: Vec3) -> Vec3 {
    let (axis, distance) = (target - hip).normalize_and_length();
    let along = (upper * upper - lower * lower + distance * distance) / (2.0 * distance);
    hip + axis * along + (pole - hip).reject_from(axis).normalize() * (upper * upper - along * along).max(0.0).sqrt()
}

#[test]
fn a_reachable_target_is_met_within_a_millimetre_by_turning_two_bones() {
    let mut rng = Rng::with_seed(1);
    for subject in subjects() {
        let (mut crowd, players) = subject.crowd(6);
        let before = posed(&mut crowd, &players, &[]);
        let mut worst = 0f32;
        for (limb, joints) in limbs(subject) {
            let targets = Vec::from_iter(before.iter().map(|pose| reachable(pose, joints, &mut rng)));
            let reaches = Vec::from_iter(targets.iter().copied().map(Reach::to));
            let after = posed(&mut crowd, &players, &[Adjustment::reach(limb, &reaches)]);
            for ((before, after), target) in before.iter().zip(&after).zip(targets) {
                worst = worst.max(after.at(joints[2]).distance(target));
                assert_eq!(after.changed(before), joints[..2]);
                for (now, then) in after.bones(joints).into_iter().zip(before.bones(joints)) {
                    assert!((now - then).abs() < 1e-5, "a bone of {then} m became {now} m");
                }
            }
        }
        println!("{}: the worst miss is {:.4} mm", subject.model.name(), worst * 1e3);
        assert!(worst < MILLIMETRE, "{}: {worst}", subject.model.name());
    }
}

#[test]
fn a_knee_or_elbow_points_at_its_pole_where_the_plain_model_puts_it() {
    let mut rng = Rng::with_seed(2);
    for subject in subjects() {
        let (mut crowd, players) = subject.crowd(3);
        let before = posed(&mut crowd, &players, &[]);
        for (limb, joints) in limbs(subject) {
            let goal = |pose: &Posed| (reachable(pose, joints, &mut rng), pose.at(joints[0]) + any_direction(&mut rng));
            let goals = Vec::from_iter(before.iter().map(goal));
            let reaches = Vec::from_iter(goals.iter().map(|(target, pole)| Reach::to(*target).pole(*pole)));
            let after = posed(&mut crowd, &players, &[Adjustment::reach(limb, &reaches)]);
            for ((before, after), (target, pole)) in before.iter().zip(&after).zip(goals) {
                let knee = plain_knee(before.at(joints[0]), before.bones(joints), target, pole);
                assert!(after.at(joints[1]).distance(knee) < MILLIMETRE, "{}", subject.model.name());
                assert!(after.at(joints[2]).distance(target) < MILLIMETRE, "{}", subject.model.name());
            }
        }
    }
}

#[test]
fn a_knee_never_flips_as_its_target_sweeps_through_its_range() {
    const STEPS: usize = 160;
    for subject in subjects() {
        let rest = Posed::at_rest(subject.model.skeleton());
        let (mut crowd, mut starts) = subject.crowd_on(&subject.gaits, 2);
        // The rest pose has the straightest legs.
        starts.push(crowd.spawn(Play::nothing().model(&subject.model)).unwrap());
        for (number, (&player, before)) in starts.iter().zip(posed(&mut crowd, &starts, &[])).enumerate() {
            let (limb, joints @ [hip, knee, ankle]) = limbs(subject)[number % 2];
            let length: f32 = before.bones(joints).iter().sum();
            // From behind to a high kick and from side to side, while going from beyond reach to a tight fold and back.
            let reaches = Vec::from_iter((0..STEPS).map(|step| {
                let along = step as f32 / STEPS as f32;
                let swing = Quat::from_rotation_x(0.9 - 2.6 * along) * Quat::from_rotation_z(0.5 * (along * 9.0).sin());
                Reach::to(before.at(hip) + swing * Vec3::NEG_Y * length * (0.72 + 0.35 * (along * 12.6).cos()))
            }));
            let sweep = posed(&mut crowd, &[player; STEPS], &[Adjustment::reach(limb, &reaches)]);
            // How far the shin bends to one side of straight back from the thigh. A knee that had flipped would give 180°.
            let askew = |pose: &Posed| {
                let back = pose.carried(hip, &rest, Vec3::NEG_Z).reject_from(pose.span(hip, knee));
                let shin = pose.span(knee, ankle).normalize().reject_from(pose.span(hip, knee));
                if shin.length() < 0.01 { 0.0 } else { degrees(shin, back) }
            };
            let worst = sweep.iter().map(askew).fold(0.0, f32::max);
            // The mannequin idles with a knee that is 42° askew, which a reach keeps and doesn't add to.
            assert!(worst < askew(&before) + 1.0, "{}: {worst}°", subject.model.name());
            for [pose, next] in sweep.array_windows() {
                let roll = degrees(pose.carried(hip, &rest, Vec3::X), next.carried(hip, &rest, Vec3::X));
                let jump = pose.at(knee).distance(next.at(knee)) / length;
                assert!(roll < 10.0 && jump < 0.15, "{}: {roll}° and {jump} legs", subject.model.name());
            }
        }
    }
}

#[test]
fn a_straight_arm_bends_with_its_elbow_behind() {
    for subject in subjects() {
        let mut crowd = Crowd::from(&subject.model);
        let player = [crowd.spawn(Play::nothing().model(&subject.model)).unwrap()];
        let rest = Posed::at_rest(subject.model.skeleton());
        for (limb, [shoulder, elbow, hand]) in &limbs(subject)[2..] {
            let reach = [Reach::to(rest.at(*shoulder) + rest.span(*shoulder, *hand) * 0.6)];
            let after = &posed(&mut crowd, &player, &[Adjustment::reach(*limb, &reach)])[0];
            assert!(after.span(*shoulder, *elbow).normalize().z < -0.7, "{}", subject.model.name());
        }
    }
}

#[test]
fn an_unreachable_target_straightens_the_limb_toward_it() {
    let mut rng = Rng::with_seed(3);
    for subject in subjects() {
        let (mut crowd, players) = subject.crowd(2);
        let before = posed(&mut crowd, &players, &[]);
        for (limb, joints @ [upper, _, end]) in limbs(subject) {
            let targets = Vec::from_iter(before.iter().map(|pose| match rng.u8(..3) {
                // Straight back the way that the limb came, which is the one direction with no shortest turn.
                0 => pose.at(upper) - pose.span(upper, end).normalize() * 5.0,
                _ => pose.at(upper) + any_direction(&mut rng) * [2.0, 1e5][rng.usize(..2)],
            }));
            let reaches = Vec::from_iter(targets.iter().copied().map(Reach::to));
            let after = posed(&mut crowd, &players, &[Adjustment::reach(limb, &reaches)]);
            for ((before, after), target) in before.iter().zip(&after).zip(targets) {
                let straight = (target - before.at(upper)).normalize() * before.bones(joints).iter().sum::<f32>();
                assert!(after.span(upper, end).distance(straight) < MILLIMETRE, "{}", subject.model.name());
            }
        }
    }
}

#[test]
fn a_target_on_the_limbs_first_joint_or_on_its_end_changes_nothing() {
    for subject in subjects() {
        let (mut crowd, players) = subject.crowd_on(&subject.gaits, 4);
        let before = posed(&mut crowd, &players, &[]);
        for (limb, joints) in limbs(subject) {
            for on in [joints[0], joints[2]] {
                let reaches = Vec::from_iter(before.iter().map(|pose| Reach::to(pose.at(on))));
                for (before, after) in
                    before.iter().zip(posed(&mut crowd, &players, &[Adjustment::reach(limb, &reaches)]))
                {
                    assert!(joints.iter().all(|joint| after.at(*joint).distance(before.at(*joint)) < MILLIMETRE));
                    assert!(on == joints[2] || after.locals == before.locals);
                }
            }
        }
    }
}

#[test]
fn a_weight_turns_each_joint_part_of_the_way() {
    let subject = &subjects()[0];
    let (mut crowd, players) = subject.crowd_on(&["Walk"], 1);
    let (limb, joints) = limbs(subject)[2];
    let reaches = [0.0, 0.3, 1.0].map(|weight| Reach::to(Vec3::new(0.3, 1.5, 0.3)).weight(weight));
    let poses = posed(&mut crowd, &[players[0]; 3], &[Adjustment::reach(limb, &reaches)]);
    assert_eq!(poses[0].locals, posed(&mut crowd, &[players[0]; 3], &[])[0].locals);
    for joint in &joints[..2] {
        let [none, some, all] = [0, 1, 2].map(|pose| poses[pose].locals[*joint].rotation);
        assert!(none.angle_between(all) > 0.3 && some.dot(none.lerp(all, 0.3)).abs() > 0.999_999);
    }
}

/// A limb with twist joints in both bones, under a root of one scale, and whose upper bone has another.
fn crane(root: Vec3, upper: Vec3) -> ModelSource {
    let joint = |name: &str, parent: &str, at: [f32; 3]| JointSource::new(name).parent(parent).at(at);
    ModelSource::new("crane")
        .joint(JointSource::new("Root").turned(Quat::from_rotation_x(0.7)).scaled(root))
        .joint(joint("Upper", "Root", [0.1, 1.0, 0.0]).turned(Quat::from_rotation_z(0.4)).scaled(upper))
        .joint(joint("UpperTwist", "Upper", [0.0, 0.2, 0.0]).turned(Quat::from_rotation_y(1.0)))
        .joint(joint("Lower", "UpperTwist", [0.0, 0.3, 0.0]).turned(Quat::from_rotation_x(0.5)))
        .joint(joint("LowerTwist", "Lower", [0.0, 0.2, 0.01]))
        .joint(joint("End", "LowerTwist", [0.0, 0.25, 0.0]))
}

#[test]
fn a_named_limb_reaches_through_twist_joints_reflections_and_uneven_scales() {
    let mut rng = Rng::with_seed(4);
    let (mirrored, uneven) = (Vec3::new(-1.0, 1.0, 1.0), Vec3::new(0.9, 1.3, 1.0));
    let one = Vec3::ONE;
    for (root, upper) in
        [(one, one), (one * 0.01, one * 100.0), (mirrored, one), (one, mirrored), (uneven, one), (one, uneven)]
    {
        let model = crane(root, upper).build().unwrap();
        let mut crowd = Crowd::from(&model);
        let players = [crowd.spawn(Play::nothing().model(&model)).unwrap(); 20];
        let hip = Posed::at_rest(model.skeleton()).at(1);
        let targets = players.map(|_| hip + any_direction(&mut rng) * (0.35 + 0.45 * rng.f32()));
        let reaches = targets.map(Reach::to);
        let poses = posed(&mut crowd, &players, &[Adjustment::reach(Limb::of("Upper", "Lower", "End"), &reaches)]);
        for (pose, target) in poses.iter().zip(targets) {
            assert!(pose.at(5).distance(target) < MILLIMETRE, "{} for {target} under {root} and {upper}", pose.at(5));
        }
    }
}

#[test]
fn a_limb_that_a_scale_of_zero_hides_stays_finite() {
    let subject = &subjects()[0];
    let (mut crowd, players) = subject.crowd_on(&["Walk"], 3);
    let reach = [Reach::to(Vec3::ONE).pole(Vec3::Z)];
    for hidden in ["Hips", "LeftThigh", "LeftShin"] {
        let adjustments = [Adjustment::scale(hidden, &[Vec3::ZERO]), Adjustment::reach(Limb::LEFT_LEG, &reach)];
        assert!(
            posed(&mut crowd, &players, &adjustments).iter().flat_map(|pose| &pose.joints).all(|it| it.is_finite())
        );
    }
}

#[test]
fn a_limb_reaches_past_a_joint_that_reduced_detail_keeps_at_rest() {
    let model = crane(Vec3::ONE, Vec3::ONE).reduced(Reduced::dropping(["LowerTwist"])).build().unwrap();
    let mut crowd = Crowd::from(&model);
    let player = [crowd.spawn(Play::nothing().model(&model)).unwrap()];
    crowd.set_detail(player[0], Detail::REDUCED).unwrap();
    let target = Posed::at_rest(model.skeleton()).at(1) + Vec3::new(0.3, 0.4, 0.2);
    let (turn, scale, reach) = ([Quat::from_rotation_z(1.0)], [Vec3::splat(2.0)], [Reach::to(target)]);
    let adjustments = [
        Adjustment::rotate("LowerTwist", &turn),
        Adjustment::scale("LowerTwist", &scale),
        Adjustment::reach(Limb::of("Upper", "Lower", "End"), &reach),
    ];
    let end = posed(&mut crowd, &player, &adjustments)[0].at(model.joint("End").unwrap());
    assert!(end.distance(target) < MILLIMETRE, "{end} for {target}");
}
