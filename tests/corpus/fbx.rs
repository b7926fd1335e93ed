//! What FBX has that glTF lacks, each on a file small enough to work out by hand.

use crate::{
    rig::{Rig, assert_near, assert_refused, with_file},
    write::fbx::{Fbx, LINEAR, ROOT, STEPPED, axes, prop},
};
use std::f32::consts::FRAC_1_SQRT_2 as HALF;
use throng::glam::Vec3;

const MOVE: &str = "Lcl Translation";
const TURN: &str = "Lcl Rotation";
const SCALE: &str = "Lcl Scaling";

/// A take over frames 0 to 30 in which "a" goes from x = 0 to 10. Returns the file and the bone.
fn slide() -> (Fbx, usize) {
    let mut fbx = Fbx::new(0, 30);
    let a = fbx.bone("a", ROOT, &[]);
    fbx.curve(a, MOVE, "X", LINEAR, &[(0, 0.0), (30, 10.0)]);
    (fbx, a)
}

#[test]
fn inches_with_z_up_become_metres_with_y_up_and_no_scale() {
    let (mut fbx, a) = slide();
    fbx.bone("tip", a, &[prop(MOVE, &[0, 100, 200])]);
    fbx.settings = [axes([0, 1], [2, 1], [1, -1]), vec![prop("UnitScaleFactor", &[2.54])]].concat();
    let rig = fbx.open();
    assert_near(rig.position("tip", 1.0), [0.254, 5.08, -2.54]);
    assert_near(rig.at(1.0).joints[rig.joint("tip")].transform_vector(Vec3::Z), Vec3::Y);
    let conversion = rig.model.skeleton().conversion();
    assert_near(conversion.rotation * Vec3::Z * conversion.unit_meters, [0.0, 0.0254, 0.0]);
}

#[test]
fn a_left_handed_file_keeps_its_right_up_and_front() {
    let (mut fbx, a) = slide();
    fbx.bone("tip", a, &[prop(MOVE, &[1, 2, 3])]);
    fbx.settings = [axes([0, 1], [1, 1], [2, -1]), vec![prop("UnitScaleFactor", &[100])]].concat();
    assert_near(fbx.open().position("tip", 0.5), [6.0, 2.0, -3.0]);
}

#[test]
fn a_take_starts_at_zero_and_lasts_as_long_as_it_declares() {
    for first in [-30, 0, 45] {
        let mut fbx = Fbx::new(first, first + 60);
        let a = fbx.bone("a", ROOT, &[]);
        fbx.curve(a, MOVE, "X", LINEAR, &[(first - 30, 0.0), (first + 30, 10.0)]);
        let rig = fbx.open();
        assert_eq!((rig.source.takes[0].seconds(), rig.source.takes[0].fps), (2.0, Some(30.0)));
        for (seconds, x) in [(0.0, 5.0), (0.5, 7.5), (2.0, 10.0)] {
            assert_near(rig.position("a", seconds), [x, 0.0, 0.0]);
        }
    }
}

#[test]
fn a_take_that_declares_no_range_spans_its_keys_and_an_empty_one_is_left_out() {
    let mut fbx = Fbx::new(0, 100);
    fbx.take("Real", 0, 0);
    let a = fbx.bone("a", ROOT, &[]);
    fbx.curve(a, MOVE, "X", LINEAR, &[(15, 2.0), (45, 4.0)]);
    let rig = fbx.open();
    assert_eq!(rig.source.takes.iter().map(|take| (&*take.name, take.seconds())).collect::<Vec<_>>(), [("Real", 1.0)]);
    assert_near(rig.position("a", 0.5), [3.0, 0.0, 0.0]);
}

#[test]
fn a_stepped_key_jumps_exactly_on_its_frame() {
    let mut fbx = Fbx::new(0, 60);
    let a = fbx.bone("a", ROOT, &[]);
    fbx.curve(a, MOVE, "X", STEPPED, &[(0, 0.0), (30, 10.0)]);
    let rig = fbx.open();
    assert_near(rig.position("a", 0.9999), [0.0; 3]);
    assert_near(rig.position("a", 1.0), [10.0, 0.0, 0.0]);
}

#[test]
fn a_full_euler_turn_between_two_keys_goes_all_the_way_round() {
    let mut fbx = Fbx::new(0, 30);
    let a = fbx.bone("a", ROOT, &[]);
    fbx.bone("tip", a, &[prop(MOVE, &[1, 0, 0])]);
    fbx.curve(a, TURN, "Z", LINEAR, &[(0, 0.0), (30, 360.0)]);
    let rig = fbx.open();
    assert_near(rig.position("tip", 0.25), [0.0, 1.0, 0.0]);
    assert_near(rig.position("tip", 0.75), [0.0, -1.0, 0.0]);
}

#[test]
fn pre_rotations_and_pivots_shape_the_animation() {
    let mut fbx = Fbx::new(0, 30);
    let lines = [prop("RotationActive", &[1]), prop("PreRotation", &[90, 0, 0]), prop("RotationPivot", &[1, 0, 0])];
    let a = fbx.bone("a", ROOT, &lines);
    fbx.bone("tip", a, &[prop(MOVE, &[3, 0, 0])]);
    fbx.curve(a, TURN, "Z", LINEAR, &[(0, 0.0), (30, 90.0)]);
    // The tip is 2 past the pivot. The key turns that to y, and the pre-rotation turns y to z.
    assert_near(fbx.open().position("tip", 1.0), [1.0, 0.0, 2.0]);
}

#[test]
fn each_kind_of_scale_inheritance_places_the_grandchild() {
    // The parent's x scale grows to 2. Its child is at x = 1, turned 45°, and the grandchild 1 along that child's x.
    let (by_axis, as_matrix, not_at_all) = ([2.0 * HALF, 2.0 * HALF], [2.0 * HALF, HALF], [HALF, HALF]);
    for (inherit, [x, y]) in [(0, by_axis), (1, as_matrix), (2, not_at_all)] {
        let mut fbx = Fbx::new(0, 30);
        let parent = fbx.bone("parent", ROOT, &[prop("InheritType", &[1])]);
        let child = fbx.bone(
            "child",
            parent,
            &[prop("InheritType", &[inherit]), prop(MOVE, &[1, 0, 0]), prop(TURN, &[0, 0, 45])],
        );
        fbx.bone("tip", child, &[prop("InheritType", &[1]), prop(MOVE, &[1, 0, 0])]);
        fbx.curve(parent, SCALE, "X", LINEAR, &[(0, 1.0), (30, 2.0)]);
        let rig = fbx.open();
        assert_near(rig.position("child", 0.5), [1.5, 0.0, 0.0]);
        assert_near(rig.position("tip", 1.0), [2.0 + x, y, 0.0]);
    }
}

#[test]
fn a_body_gets_the_scale_joints_that_a_clip_file_needs_and_keeps_its_own_poses() {
    let rig = |rest_scale: f64| {
        let mut fbx = Fbx::new(0, 30);
        let parent = fbx.bone("parent", ROOT, &[prop("InheritType", &[1]), prop(SCALE, &[rest_scale; 3])]);
        let child = fbx.bone("child", parent, &[prop("InheritType", &[2]), prop(MOVE, &[1, 0, 0])]);
        fbx.bone("tip", child, &[prop("InheritType", &[1]), prop(MOVE, &[1, 0, 0])]);
        fbx.bone("socket", parent, &[prop("InheritType", &[1]), prop(MOVE, &[0.5, 0.0, 0.0])]);
        (fbx, parent, child)
    };
    for rest_scale in [1.0, 2.0] {
        let (mut body, parent, child) = rig(rest_scale);
        let geometry = body.square("body", ROOT, &[]);
        body.skin(geometry, parent, &[0, 1, 2, 3]);
        body.curve(child, MOVE, "X", LINEAR, &[(0, 1.0), (30, 2.0)]);
        let (mut clips, parent, _) = rig(rest_scale);
        clips.curve(parent, SCALE, "X", LINEAR, &[(0, 1.0), (30, 3.0)]);

        let before = body.open();
        let mut source = before.source.clone();
        source.add_takes_from(&clips.open().source);
        let own = Rig { model: source.build().unwrap(), source: source.clone() };
        for joint in ["child", "tip", "socket"] {
            assert_near(own.position(joint, 0.5), before.position(joint, 0.5));
        }
        assert_near(corner(&own, [1.0, 1.0, 0.0], 0.5), corner(&before, [1.0, 1.0, 0.0], 0.5));

        source.takes.remove(0);
        let borrowed = Rig { model: source.build().unwrap(), source };
        for (joint, x) in [("child", 3.0), ("tip", 4.0), ("socket", 1.5)] {
            assert_near(borrowed.position(joint, 1.0), [x, 0.0, 0.0]);
        }
        assert_near(corner(&borrowed, [1.0, 1.0, 0.0], 1.0), [3.0, 1.0, 0.0]);
    }
}

/// Where the first clip puts the first mesh's vertex that was modelled at `corner`.
fn corner(rig: &Rig, corner: [f32; 3], seconds: f64) -> Vec3 {
    let mesh = &rig.source.meshes[0];
    rig.vertex(&rig.at(seconds), mesh, mesh.positions.iter().position(|it| it.to_array() == corner).unwrap())
}

#[test]
fn a_rigid_mesh_has_its_geometric_transform_and_colour() {
    let (mut fbx, a) = slide();
    fbx.square("shield", a, &[prop(SCALE, &[2, 2, 2]), prop("GeometricTranslation", &[0, 0, 3])]);
    let rig = fbx.open();
    assert_near(corner(&rig, [1.0, 1.0, 0.0], 0.5), [7.0, 2.0, 6.0]);
    assert_eq!((rig.source.meshes[0].triangles.len(), rig.source.meshes[0].color), (2, [1.0, 0.0, 0.0, 1.0]));
    assert_eq!(rig.model.skeleton().attachments()[0].name(), "shield");
}

#[test]
fn a_vertex_that_no_bone_holds_stays_with_its_mesh() {
    let (mut fbx, a) = slide();
    let geometry = fbx.square("body", ROOT, &[prop(MOVE, &[0, 0, 4])]);
    fbx.skin(geometry, a, &[0, 1]);
    let rig = fbx.open();
    assert_near(corner(&rig, [1.0, 0.0, 0.0], 0.5), [6.0, 0.0, 0.0]);
    assert_near(corner(&rig, [1.0, 1.0, 0.0], 0.5), [1.0, 1.0, 4.0]);
}

#[test]
fn a_sidecar_can_give_meshes_on_the_same_bones_one_palette() {
    let (mut fbx, a) = slide();
    let b = fbx.bone("b", a, &[prop(MOVE, &[0, 2, 0])]);
    for (name, bones) in [("body", &[a, b][..]), ("hair", &[b])] {
        let geometry = fbx.square(name, ROOT, &[]);
        fbx.skin_to_many(geometry, bones, &[0, 1, 2, 3]);
    }
    assert_eq!(fbx.open().model.skeleton().palette_len(), 3);
    let rig = with_file("model.fbx", fbx.text(), |path| {
        std::fs::write(path.with_extension("anim.toml"), "share_palettes = true").unwrap();
        Rig::open(path)
    });
    assert_eq!(rig.model.skeleton().palette_len(), 2);
    let hair = &rig.source.meshes[1];
    assert_near(rig.vertex(&rig.at(0.5), hair, 0), hair.positions[0] + Vec3::new(5.0, 2.0, 0.0));
}

#[test]
fn a_blend_shape_is_a_morph_target_weighted_from_zero_to_one() {
    let mut fbx = Fbx::new(0, 30);
    let geometry = fbx.square("face", ROOT, &[]);
    let channel = fbx.shape(geometry, "smile");
    fbx.curve(channel, "DeformPercent", "DeformPercent", LINEAR, &[(0, 0.0), (30, 100.0)]);
    let rig = fbx.open();
    assert_eq!(rig.model.skeleton().morphs()[0].name(), "smile");
    assert_near(corner(&rig, [0.0; 3], 0.25), [0.0, 0.0, 0.5]);
}

#[test]
fn a_byte_order_mark_crlf_and_a_capital_extension_change_nothing() {
    let text = format!("\u{feff}{}", slide().0.text().replace('\n', "\r\n").replace("Model::a", "Model::Hüfte;{"));
    let text = text + "; a comment with a \" and a {";
    assert_near(with_file("model.FBX", text, Rig::open).position("Hüfte;{", 0.5), [5.0, 0.0, 0.0]);
}

#[test]
fn broken_files_are_refused_with_their_cause() {
    let refused = |text: String, cause| with_file("model.fbx", text, |path| assert_refused(path, cause));
    refused("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".into(), "not an FBX file");
    refused(slide().0.text().replace("a: 0,10", "a: 0,nan"), "take \"Take\", node \"a\": its transform is NaN");

    let mut fbx = Fbx::new(0, 30);
    // Each bone takes two ids, and the first bone's is 3.
    let a = fbx.bone("a", 5, &[]);
    fbx.bone("b", a, &[]);
    refused(fbx.text(), "cycle");

    let mut fbx = Fbx::new(0, 30);
    (0..1_100).fold(ROOT, |parent, _| fbx.bone("link", parent, &[]));
    refused(fbx.text(), "limit of 1024 levels");

    let day = 30 * 86_400;
    let (mut fbx, a) = slide();
    fbx.take("Long", 0, day + 1);
    fbx.curve(a, MOVE, "X", LINEAR, &[(0, 0.0)]);
    refused(fbx.text(), "take \"Long\": it lasts");

    let mut fbx = Fbx::new(0, day);
    for _ in 0..7 {
        let bone = fbx.bone("a", ROOT, &[]);
        fbx.curve(bone, MOVE, "X", LINEAR, &[(0, 0.0), (day, 1.0)]);
    }
    refused(fbx.text(), "keys; the limit is 50000000");
}
