//! Baking, mirroring and root motion on third-party models. `--nocapture` shows the accuracy table.

use crate::{
    common::corpus,
    oracle::{self, Measured},
    support::*,
};

const KNIGHT: &str = "kaykit-knight/Knight.glb";
const QUATERNIUS: &str = "quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf";
const GDQUEST: &str = "gdquest-mannequiny/mannequiny-0.3.0.glb";
const LOCOMOTIONS: &str = "fbx-locomotions/locomotions.fbx";

fn read(file: &str) -> Option<ModelSource> {
    Some(import::read(corpus()?.join(file)).unwrap())
}

/// The model with just one of its takes, mirrored, and the build's warnings.
fn with_twin(mut source: ModelSource, take: &str) -> (Model, Vec<Problem>) {
    source.takes.retain(|it| it.name == take);
    source.mirror(Mirror::every_clip()).build_with_warnings(&Registry::default()).unwrap()
}

#[test]
fn a_sidecar_puts_the_knights_nine_props_in_his_palette() {
    let Some(corpus) = corpus() else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(corpus.join(KNIGHT), folder.path().join("knight.glb")).unwrap();
    std::fs::write(folder.path().join("knight.anim.toml"), "skin_attachments = true\nonly_clips = 'Idle'").unwrap();
    let library = throng::open(folder.path()).unwrap();
    assert_eq!(library.model("knight").unwrap().skeleton().palette_len(), 41 + 9);
}

#[test]
fn a_mirrored_walk_puts_each_foot_where_the_other_was() {
    for (file, clip, pairs) in [
        (KNIGHT, "Walking_A", &[["foot.l", "foot.r"], ["handslot.l", "handslot.r"]][..]),
        (QUATERNIUS, "Walk_Loop", &[["DEF-foot.L", "DEF-foot.R"], ["DEF-f_index.03.L", "DEF-f_index.03.R"]]),
        (GDQUEST, "run", &[["foot.l", "foot.r"], ["hand.l", "hand.r"]]),
        ("fox/Fox.glb", "Walk", &[["b_LeftFoot02_018", "b_RightFoot02_022"], ["b_LeftHand_011", "b_RightHand_08"]]),
        (
            "meshopt-wolf/wolf.glb",
            "Walk",
            &[["FF.L", "FF.R"], ["FFB.L", "FFB.R"], ["BackLowerLeg.L", "BackLowerLeg.R"]],
        ),
        (
            "cesium-man/CesiumMan.glb",
            "",
            &[["leg_joint_L_5", "leg_joint_R_5"], ["Skeleton_arm_joint_L__2_", "Skeleton_arm_joint_R__3_"]],
        ),
        (
            LOCOMOTIONS,
            "walk",
            &[["LeftFoot", "RightFoot"], ["Lefthand", "RightHand"], ["LeftHandRingPinky1", "RightHandPinky1"]],
        ),
    ] {
        let Some(source) = read(file) else { return };
        let (size, (model, warnings)) = (oracle::size(&source) as f32, with_twin(source, clip));
        assert_eq!(warnings, [], "{file}");
        let (clip, mut moved) = (model.clips().next().unwrap(), 0.0f32);
        for time in (0..=12).map(|at| Ticks(clip.length().0 * at / 12)) {
            let [plain, twin] = [false, true].map(|mirrored| Posed::at_tick(&model, clip.handle(), time, mirrored));
            for [own, other] in pairs.iter().flat_map(|&[left, right]| [[left, right], [right, left]]) {
                let miss = twin.place(own).distance(plain.place(other) * vec3(-1.0, 1.0, 1.0));
                assert!(miss < size / 1_000.0, "{file}, {own} at {time:?}: {miss} off, in a size of {size}");
                moved = moved.max(twin.place(own).distance(plain.place(own)));
            }
        }
        assert!(moved > size / 20.0, "{file}: the twin is hardly different");
    }
}

#[test]
fn a_mirrored_joint_moves_its_mesh_as_the_reflection_of_its_partner() {
    let reflect = Affine3A::from_scale(vec3(-1.0, 1.0, 1.0));
    for (file, clip, [left, right]) in [
        (KNIGHT, "Running_A", [".l", ".r"]),
        (QUATERNIUS, "Sword_Attack", [".L", ".R"]),
        (GDQUEST, "fight_punch", [".l", ".r"]),
    ] {
        let Some(source) = read(file) else { return };
        let model = with_twin(source, clip).0;
        let (skeleton, plain, twin) = (model.skeleton(), pose(&model, clip, 0.3), mirrored(&model, clip, 0.3));
        let skin = &skeleton.skins()[0];
        let names: Vec<_> = skin.joints().iter().map(|joint| skeleton.joints()[usize::from(*joint)].name()).collect();
        let skinning = |posed: &Posed, name: &str| {
            posed.matrix(name) * skin.inverse_binds()[names.iter().position(|it| *it == name).unwrap()].to_affine()
        };
        for name in &names {
            let swapped = |from, to| name.strip_suffix(from).map(|stem| format!("{stem}{to}"));
            let partner = swapped(left, right).or(swapped(right, left)).unwrap_or(name.to_string());
            let (found, expected) = (skinning(&twin, name), reflect * skinning(&plain, &partner) * reflect);
            assert!(found.abs_diff_eq(expected, 0.01), "{file}, {name}: {found} is not {expected}");
        }
    }
}

#[test]
fn root_motion_sums_to_the_real_travel_of_the_root() {
    let Some(source) = read(LOCOMOTIONS) else { return };
    let hips = source.joints.iter().position(|joint| joint.name == "Hips").unwrap();
    let model = source.clone().root_motion(RootMotionSource::ground()).build().unwrap();
    for (take, clip) in source.takes.iter().zip(model.clips()) {
        let place = |seconds| oracle::exact(&source, take, seconds).0[hips].translation.as_vec3().with_y(0.0);
        let lap = place(take.seconds()) - place(0.0);
        assert!(lap.length() > 1.0, "{clip:?} travels {lap}");
        // Steps that don't divide the clip, over several laps.
        let (steps, ticks, length) = (700, 617, clip.length().0);
        let summed = travel(&model, Play::looping(clip.handle()), steps, ticks)[steps as usize - 1].translation;
        let part = place(Ticks(steps * ticks % length).seconds()) - place(0.0);
        assert_near(summed.into(), lap * (steps * ticks / length) as f32 + part, 2e-3);
        assert_near(pose(&model, clip.name(), take.seconds() / 2.0).place("Hips").with_y(0.0), place(0.0), 1e-3);
    }
}

#[test]
fn real_falls_seats_and_changes_of_stance_under_a_root_bone_are_not_travel() {
    for (file, root, clips) in [
        (KNIGHT, "root", &["Dodge_Left", "Death_A", "Lie_Down", "Sit_Chair_Down", "1H_Ranged_Aiming"][..]),
        (QUATERNIUS, "root", &["Roll_RM", "Roll", "Death01", "Sitting_Enter"]),
    ] {
        let Some(mut source) = read(file) else { return };
        source.takes.retain(|take| clips.contains(&&*take.name));
        let setting = RootMotionSource::ground().yaw(true);
        let [found, named] =
            [setting.clone(), setting.joint(root)].map(|it| source.clone().root_motion(it).build().unwrap());
        for clip in clips {
            assert_eq!(info(&found, clip).root_motion(), info(&named, clip).root_motion(), "{clip}");
        }
    }
}

#[test]
fn a_real_model_is_measured_as_it_was_modelled_even_if_it_rests_in_a_pose() {
    for file in [GDQUEST, "fbx-maya-character/maya_kenney_character_7700_binary.fbx", "fox/Fox.glb"] {
        let Some(mut source) = read(file) else { return };
        source.takes.clear();
        let stature = source.build().unwrap().skeleton().stature().unwrap();
        assert!(stature.heading.unwrap().abs() < 0.01, "{file}: {stature:?}");
        if file == GDQUEST {
            // It rests in a crouch, and its vertices are in model space.
            let heights = || source.meshes.iter().flat_map(|mesh| &mesh.positions).map(|position| position.y);
            let modelled = heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min);
            assert!((stature.height - modelled).abs() < 1e-3, "{stature:?}, not {modelled}");
        }
    }
}

#[test]
fn every_model_bakes_within_the_tolerance_and_its_bounds() {
    let Some(corpus) = corpus() else { return };
    let listed = |folder| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = listed(corpus).flat_map(listed).filter(|path| import::is_model_file(path)).collect();
    files.sort();
    assert!(files.len() >= 20);
    println!("| Model | Clips | Frames | Bytes per clip | Worst | 99th percentile |");
    for file in files {
        let (measured, mut rng) = (Measured::new(import::read(&file).unwrap()), fastrand::Rng::with_seed(1));
        let (clips, mut errors) = (measured.model.clips().len(), Vec::new());
        for clip in measured.model.clips() {
            let times: Vec<_> = (0..(100 / clips).max(12)).map(|_| Ticks(rng.u32(..=clip.length().0))).collect();
            errors.extend(times.iter().flat_map(|time| measured.errors(clip.index(), *time)));
            times[..2].iter().for_each(|time| measured.assert_bounded(clip.index(), *time));
        }
        errors.sort_by(f64::total_cmp);
        let (worst, high) = (errors[errors.len() - 1], errors[errors.len() * 99 / 100]);
        let [frames, bytes] = [ClipInfo::frame_count, ClipInfo::key_bytes]
            .map(|of| measured.model.clips().map(|it| of(&it)).sum::<usize>());
        println!("| {} | {clips} | {frames} | {} | {worst:.2} | {high:.2} |", measured.model.name(), bytes / clips);
        assert!(worst <= 1.0, "{}: {worst} of the tolerance", file.display());
    }
}
