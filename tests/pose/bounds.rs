//! Bounds for culling, against the vertices and joints of the poses that they stand for.

use crate::{
    adjust::any_direction,
    humanoids::subjects,
    rig::{BODY, TREE},
    scene::Scene,
};
use fastrand::Rng;
use std::f32::consts::FRAC_PI_2;
use throng::{
    Batch, Crowd, Detail, EventQueue, Library, Mat3x4, Play, Player,
    adjust::{Adjustment, Gaze, Limb, Look, Reach},
    author::*,
    glam::{Quat, Vec3},
};

/// The box round a player's joints, and every `nth` vertex of `meshes`.
fn extent(crowd: &Crowd, player: Player, adjustments: &[Adjustment], meshes: &[MeshSource], nth: usize) -> [Vec3; 2] {
    let skeleton = crowd.model_of(player).unwrap().skeleton();
    let batch = || Batch::from(player).adjusted(adjustments);
    let mut joints = vec![Mat3x4::IDENTITY; skeleton.joints().len()];
    let mut palette = vec![Mat3x4::IDENTITY; skeleton.palette_len()];
    let mut weights = vec![0.0; skeleton.morphs().len()];
    crowd.model_matrices(batch(), &mut joints).unwrap();
    crowd.skin(batch(), &mut palette).unwrap();
    crowd.morph_weights(batch(), &mut weights).unwrap();

    let mut points = Vec::from_iter(joints.iter().map(Mat3x4::translation));
    for mesh in meshes {
        for (vertex, position) in mesh.positions.iter().enumerate().step_by(nth) {
            let moves = mesh.morphs.iter().map(|(morph, moves)| moves[vertex] * weights[*morph]);
            let position = position + moves.sum::<Vec3>();
            points.push(match mesh.binding {
                Binding::Skin(skin) => {
                    let palette = &palette[skeleton.palette_offset(skin)..];
                    let pull = |&(at, weight): &(u16, f32)| palette[usize::from(at)].transform_point(position) * weight;
                    mesh.influences_of(vertex).iter().map(pull).sum()
                }
                Binding::Attachment(at) => {
                    let attachment = &skeleton.attachments()[at];
                    (joints[attachment.joint()] * attachment.offset()).transform_point(position)
                }
                _ => unreachable!(),
            });
        }
    }
    points.iter().fold([Vec3::MAX, Vec3::MIN], |[least, most], point| [least.min(*point), most.max(*point)])
}

fn holds(outer: [Vec3; 2], inner: [Vec3; 2]) -> bool {
    outer[0].cmple(inner[0]).all() && inner[1].cmple(outer[1]).all()
}

fn bounds(crowd: &Crowd, player: Player) -> [Vec3; 2] {
    let mut bounds = [[Vec3::NAN; 2]];
    assert_eq!(crowd.bounds(player, &mut bounds), Ok(1));
    bounds[0]
}

/// Checks a player's own bounds and its model's, and gives its own.
#[track_caller]
fn check(crowd: &Crowd, player: Player, meshes: &[MeshSource], nth: usize) -> [Vec3; 2] {
    let model = crowd.model_of(player).unwrap();
    let extent = extent(crowd, player, &[], meshes, nth);
    for bounds in [bounds(crowd, player), model.bounds().unwrap()] {
        assert!(holds(bounds, extent), "{}: {bounds:?} lacks some of {extent:?}", model.name());
    }
    bounds(crowd, player)
}

/// An arm of 1 m on a sliding base, whose tip a morph target pushes out by another half.
fn lever() -> ModelSource {
    let swing =
        |name, angle| ClipSource::keyed(name, [Channel::rotation("Arm", [(0.0, Quat::from_rotation_x(angle))])]);
    let stretch = |name| {
        let channels = [
            Channel::translation("Base", [(0.0, Vec3::ZERO), (1.0, Vec3::Y * 3.0)]),
            Channel::scale("Arm", [(0.0, Vec3::ONE), (1.0, Vec3::splat(2.0))]),
            Channel::weight(0, [(0.0, 0.0), (1.0, 1.0)]),
        ];
        ClipSource::keyed(name, channels)
    };
    let mut tip = MeshSource::new("Tip", Binding::Skin(0), vec![Vec3::Y; 3], vec![[0, 1, 2]]);
    tip.morphs = vec![(0, vec![Vec3::Y * 0.5; 3])];
    ModelSource::new("lever")
        .joint(JointSource::new("Base"))
        .joint(JointSource::new("Arm").parent("Base"))
        .skin(SkinSource::new("", [1]))
        .morph(MorphSource::new("Push", 1))
        .mesh(tip.influences(vec![(0, 1.0); 3]))
        .clip(swing("Front", 0.9 * FRAC_PI_2))
        .clip(swing("Back", -0.9 * FRAC_PI_2))
        .clip(stretch("Stretch"))
        .clip(stretch("StretchMore").additive(Reference::Rest))
        .blend(BlendSource::weights("Both", [("Front", 0.5), ("Back", 0.5)]))
        .layer(LayerSource::additive("First"))
        .layer(LayerSource::additive("Second"))
}

#[test]
fn a_blend_that_leaves_both_its_clips_boxes_stays_in_the_players() {
    let source = lever();
    let model = source.build().unwrap();
    let mut crowd = Crowd::from(&model);
    let player = crowd.spawn(model.blend("Both").unwrap()).unwrap();
    assert!(model.clips().take(2).all(|clip| clip.bounds()[1].y < 0.5));
    assert!(extent(&crowd, player, &[], &source.meshes, 1)[1].y > 0.99);
    // Neither clip slides the base, so the 3 m that others do isn't counted.
    assert!(check(&crowd, player, &source.meshes, 1)[1].y + 8.9 < model.bounds().unwrap()[1].y);
}

#[test]
fn additive_layers_pile_up_slides_scales_and_morph_weights() {
    let source = lever();
    let model = source.build().unwrap();
    let mut crowd = Crowd::from(&model);
    let at_its_end = |clip| Play::once(model.clip(clip).unwrap()).phase(1.0);
    let player = crowd.spawn(at_its_end("Stretch")).unwrap();
    for layer in ["First", "Second"] {
        crowd.play((player, model.layer(layer).unwrap()), at_its_end("StretchMore")).unwrap();
    }
    // The base slides three times, and the tip is pushed out three times and doubled three times.
    let top = 3.0 * 3.0 + (1.0 + 3.0 * 0.5) * 8.0;
    assert!((extent(&crowd, player, &[], &source.meshes, 1)[1].y - top).abs() < 0.01);
    assert!(check(&crowd, player, &source.meshes, 1)[1].y < top * 1.01);
}

#[test]
fn bounds_hold_random_rigs_through_blends_fades_masks_mirroring_and_reduced_detail() {
    for rig in [&*BODY, &*TREE] {
        let mut scene = Scene::mixed(&[rig], 120);
        for player in scene.players.iter().step_by(5) {
            scene.crowd.set_detail(*player, Detail::REDUCED).unwrap();
        }
        for &player in &scene.players {
            check(&scene.crowd, player, &[], 1);
        }
    }
}

#[test]
fn bounds_hold_real_meshes_through_fades_and_are_of_about_their_size() {
    let mut rng = Rng::with_seed(1);
    for subject in subjects() {
        let model = &subject.model;
        let (mut crowd, players) = subject.crowd(4);
        for player in &players {
            let next = model.clip_at(rng.usize(..model.clips().len())).unwrap();
            crowd.play(*player, Play::looping(next).phase(rng.f32()).fade(0.11 + 0.3 * rng.f32())).unwrap();
        }
        crowd.step(0.1, &mut EventQueue::new()).unwrap();
        let side = |[least, most]: [Vec3; 2]| (most - least).max_element();
        let largest = players.iter().map(|player| side(check(&crowd, *player, &subject.source.meshes, 7)));
        let of_a_clip = model.clips().map(|clip| side(clip.bounds())).fold(0.0, f32::max);
        let ratio = largest.fold(0.0, f32::max) / of_a_clip;
        println!("{}: a fade's box is up to {ratio:.2} times a clip's {of_a_clip:.2} m", model.name());
        assert!(ratio < 2.5, "{}: {ratio}", model.name());
    }
}

#[test]
fn a_humanoids_own_bounds_hold_whatever_it_looks_at_or_reaches_for() {
    let mut rng = Rng::with_seed(2);
    for subject in subjects() {
        let (crowd, players) = subject.crowd(1);
        for player in players {
            let target = any_direction(&mut rng) * 9.0;
            let looks = [Look::at(target)];
            let reaches = [Reach::to(target)];
            let adjustments = [
                Adjustment::look(Gaze::HEAD, &looks),
                Adjustment::reach(Limb::RIGHT_ARM, &reaches),
                Adjustment::reach(Limb::LEFT_LEG, &reaches),
            ];
            let extent = extent(&crowd, player, &adjustments, &subject.source.meshes, 7);
            assert!(holds(subject.model.bounds().unwrap(), extent), "{}", subject.model.name());
        }
    }
}

#[test]
fn a_player_of_one_clip_has_that_clips_box_until_the_time_ahead_shows_another() {
    let model = builtin::model();
    let [attack, die] = ["Attack", "Die"].map(|name| model.clip_info(model.clip(name).unwrap()).unwrap());
    let mut crowd = Crowd::from(&model);
    let player = crowd.spawn(Play::once(attack.handle()).mirrored(true)).unwrap();
    crowd.queue(player, Play::once(die.handle())).unwrap();
    assert_eq!(Some(bounds(&crowd, player)), attack.mirrored_bounds());
    let mut later = [[Vec3::NAN; 2]];
    crowd.bounds(Batch::from(player).ahead(1.5), &mut later).unwrap();
    assert!(later[0] == die.bounds() || Some(later[0]) == die.mirrored_bounds());
}

#[test]
fn adjustments_and_packs_of_version_one_are_refused_with_the_reason() {
    let library = Library::from_bytes(include_bytes!("../fixtures/v1.pack")).unwrap();
    let model = library.model("humanoid").unwrap();
    let mut crowd = Crowd::from(model);
    let player = crowd.spawn(Play::nothing().model(model)).unwrap();
    let mut out = [[Vec3::ONE; 2]];
    assert_eq!(model.bounds(), None);
    let why = crowd.bounds(player, &mut out).unwrap_err();
    assert!(why.to_string().contains("a pack of version 1"), "{why}");
    let why = crowd.bounds(Batch::from(player).adjusted(&[Adjustment::scale(0, &[Vec3::ONE])]), &mut out).unwrap_err();
    assert!(why.to_string().contains("no adjustments"), "{why}");
    assert_eq!(out, [[Vec3::ONE; 2]]);
}
