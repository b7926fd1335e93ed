//! Resizing and turning a model, and measuring it.

use crate::support::*;
use std::f32::consts::{FRAC_PI_2, PI};

/// A figure 2 m tall under a scaled, turned armature, which faces `heading` and walks that way on a spline. It has a
/// skinned body and a hat.
pub fn figure(heading: f32) -> ModelSource {
    let facing = Quat::from_rotation_y(heading);
    let path = [Vec3::ZERO, Vec3::ZERO, Vec3::Z, Vec3::Z * 3.0, Vec3::Z * 2.0, Vec3::ZERO].map(|it| facing * it);
    let walk = [
        Channel::new("armature", vec![0.0, 1.0], Values::Translation(path.into())).interpolation(Interpolation::Cubic),
        Channel::rotation("armature", [(0.0, facing), (1.0, facing * Quat::from_rotation_x(0.2))]),
        Channel::translation("leg.L", [(0.0, vec3(10.0, -50.0, 0.0)), (1.0, vec3(10.0, -40.0, 30.0))]),
    ];
    let body = MeshSource::new("body", Binding::Skin(0), vec![Vec3::ZERO, vec3(0.2, 1.5, 0.1)], vec![]);
    ModelSource::new("figure")
        .joint(JointSource::new("armature").turned(facing).scaled(Vec3::splat(0.01)))
        .joint(JointSource::new("hips").parent("armature").at(Vec3::Y * 100.0))
        .joint(JointSource::new("leg.L").parent("hips").at([10.0, -50.0, 0.0]))
        .joint(JointSource::new("leg.R").parent("hips").at([-10.0, -50.0, 0.0]))
        .skin(SkinSource::new("body", [1, 2]))
        .mesh(body.influences(vec![(1, 1.0), (0, 1.0)]))
        .attachment(AttachmentSource::new("hat", 1).offset(Affine3A::from_translation(Vec3::Y * 80.0).into()))
        .mesh(MeshSource::new("hat", Binding::Attachment(0), vec![Vec3::Y * 20.0], vec![]))
        .clip(ClipSource::keyed("Walk", walk))
        .root_motion(RootMotionSource::ground())
}

/// Every vertex of the source's meshes, where the model's first clip has it halfway.
pub fn vertices(source: &ModelSource, model: &Model) -> Vec<Vec3> {
    let (crowd, player) = spawn(model, Play::once(model.clip_at(0).unwrap()).starting_at(0.5));
    let skeleton = model.skeleton();
    let mut palette = vec![Mat3x4::IDENTITY; skeleton.palette_len()];
    crowd.skin(player, &mut palette).unwrap();
    let place = |mesh: &MeshSource, vertex: usize| match mesh.binding {
        Binding::Skin(skin) => {
            let matrix = |place: u16| palette[skeleton.palette_offset(skin) + usize::from(place)];
            let pulls = mesh.influences_of(vertex).iter();
            pulls.map(|&(place, weight)| matrix(place).transform_point(mesh.positions[vertex]) * weight).sum()
        }
        _ => {
            let hat = &skeleton.attachments()[0];
            (crowd.socket(player, hat.joint()).unwrap() * hat.offset()).transform_point(mesh.positions[vertex])
        }
    };
    source.meshes.iter().flat_map(|mesh| (0..mesh.positions.len()).map(|vertex| place(mesh, vertex))).collect()
}

#[test]
fn a_model_is_measured_by_its_meshes_and_its_left_and_right_joints() {
    for heading in [0.0, 0.3, FRAC_PI_2, -2.0] {
        let packed = Library::from(figure(heading).build().unwrap()).to_bytes();
        let stature = Library::from_bytes(&packed).unwrap().models()[0].skeleton().stature().unwrap();
        assert!(
            (stature.height - 2.0).abs() < 1e-5 && (stature.heading.unwrap() - heading).abs() < 1e-5,
            "{stature:?}"
        );
    }
    let stick = one_joint().joint(JointSource::new("tip").parent(0).at([3.0, 0.5, 0.0])).build().unwrap();
    let stature = stick.skeleton().stature().unwrap();
    assert_eq!((stature.height, stature.heading), (0.5, None));
}

#[test]
fn scale_and_forward_move_joints_meshes_root_motion_and_bounds_alike() {
    let ways = [(Facing::PlusZ, 0.0), (Facing::PlusX, FRAC_PI_2), (Facing::MinusZ, PI), (Facing::MinusX, -FRAC_PI_2)];
    for (forward, heading) in ways {
        let plain = figure(heading).build().unwrap();
        let change = Affine3A::from_rotation_y(-heading) * Affine3A::from_scale(Vec3::splat(1.5));
        for source in [figure(heading).scale(1.5), figure(heading).height(3.0)] {
            let source = source.forward(forward);
            let model = source.build().unwrap();
            for (found, before) in vertices(&source, &model).into_iter().zip(vertices(&source, &plain)) {
                assert_near(found, change.transform_point3(before), 2e-3);
            }
            let [found, before] = [&model, &plain].map(|model| pose(model, "Walk", 0.5).matrix("leg.L"));
            assert_near(found.translation.into(), change.transform_point3(before.translation.into()), 2e-3);
            assert!((found.x_axis.length() - 0.01).abs() < 1e-6);
            assert_near(info(&model, "Walk").root_motion().translation, Vec3::Z * 3.0, 1e-4);
            let [a, b] = info(&plain, "Walk").bounds().map(|corner| change.transform_point3(corner));
            assert_near(info(&model, "Walk").bounds()[0], a.min(b), 0.02);
            assert_near(info(&model, "Walk").bounds()[1], a.max(b), 0.02);
            let stature = model.skeleton().stature().unwrap();
            assert!((stature.height - 3.0).abs() < 1e-5 && stature.heading.unwrap().abs() < 1e-5, "{stature:?}");
            assert_near(
                model.skeleton().conversion().rotation * (Quat::from_rotation_y(heading) * Vec3::Z),
                Vec3::Z,
                1e-6,
            );
        }
    }
}

#[test]
fn a_model_that_rests_out_of_its_bind_pose_measures_the_height_that_it_was_given() {
    // A post 2 m tall, which was bound upright and rests with its top half bent over.
    let binds = [0.0, -1.0].map(|y| Affine3A::from_translation(Vec3::Y * y).into());
    let post = MeshSource::new("post", Binding::Skin(0), vec![Vec3::ZERO, Vec3::Y * 2.0], vec![]);
    let source = ModelSource::new("post")
        .joint(JointSource::new("foot"))
        .joint(JointSource::new("middle").parent("foot").at(Vec3::Y).turned(Quat::from_rotation_x(1.0)))
        .skin(SkinSource::new("post", [0, 1]).inverse_binds(binds.into()))
        .mesh(post.influences(vec![(0, 1.0), (1, 1.0)]));
    for height in [1.0, 1.9, 2.0, 2.1, 4.0] {
        let measured = source.clone().height(height).build().unwrap().skeleton().stature().unwrap().height;
        assert!((measured - height).abs() < 1e-5, "{measured} for {height}");
    }
}

#[test]
fn a_scale_or_height_that_cannot_be_had_is_refused() {
    for (source, expected) in [
        (figure(0.0).scale(2.0).height(1.0), "both a scale and a height"),
        (figure(0.0).scale(0.0), "its scale is 0; it must be from"),
        (figure(0.0).scale(f32::NAN), "its scale is NaN"),
        (figure(0.0).height(-1.0), "a height of -1 m would scale it by -0.5"),
        (one_joint().height(1.0), "it is flat"),
        (one_joint().joint(JointSource::new("a").parent("b")).height(1.0), "no joint \"b\""),
    ] {
        assert_errors(&source, &[expected]);
    }
}

#[test]
fn an_unscaled_socket_drops_the_rigs_scale_and_keeps_a_clips() {
    let swell = Channel::scale("hips", [(0.0, vec3(1.0, 2.0, 1.0)), (1.0, vec3(3.0, 6.0, 3.0))]);
    let mut source = figure(0.7).clip(ClipSource::keyed("Swell", [swell]));
    source.joints[1].rest.scale.y = 2.0;
    let model = source.build().unwrap();
    for (seconds, scale) in [(0.0, 1.0), (1.0, 3.0)] {
        let (crowd, player) = spawn(&model, Play::once(model.clip("Swell").unwrap()).starting_at(seconds));
        let found = crowd.socket(player, JointRef::from("leg.R").unscaled()).unwrap();
        let place = crowd.socket(player, "leg.R").unwrap().translation();
        let expected = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), Quat::from_rotation_y(0.7), place);
        assert_same(found.into(), expected, 1e-3);
        assert_eq!(found.translation(), place);
    }
}
