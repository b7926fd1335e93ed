//! What the readers leave out: silently if no viewer shows it, and otherwise with one warning.

use crate::{
    rig::{Rig, assert_near, assert_warnings, with_file},
    write::{
        fbx::{Fbx, LINEAR, ROOT, STEPPED, array, prop, props},
        gltf::{Gltf, I16},
    },
};
use serde_json::{Value, json};

const PRIMITIVE: &str = "/meshes/0/primitives/0";

fn mesh_names(rig: &Rig) -> Vec<&str> {
    rig.source.meshes.iter().map(|mesh| &*mesh.name).collect()
}

fn with_hidden_meshes(name: &str, bytes: impl AsRef<[u8]>) -> Rig {
    with_file(name, bytes, |path| {
        std::fs::write(path.with_extension("anim.toml"), "hidden_meshes = true").unwrap();
        Rig::open(path)
    })
}

/// Adds a channel that has the slide's sampler and this pointer.
fn pointing(mut gltf: Gltf, pointer: &str) -> Gltf {
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    gltf.json["animations"][0]["channels"].as_array_mut().unwrap().push(json!({ "sampler": 0, "target": target }));
    gltf
}

/// The scene holds the body, and an invisible node with a hat under it. No scene holds an animated "spare".
fn wardrobe() -> Gltf {
    let mut gltf = Gltf::skinned().with("/scenes", json!([{ "nodes": [0, 1, 2] }]));
    gltf.push("nodes", json!({ "children": [3], "extensions": { "KHR_node_visibility": { "visible": false } } }));
    gltf.push(
        "nodes",
        json!({ "name": "hat", "mesh": 0, "extensions": { "KHR_node_visibility": { "visible": true } } }),
    );
    gltf.push("nodes", json!({ "name": "spare", "mesh": 0 }));
    gltf.keys(4, "translation", "LINEAR", &[0.0, 2.0], &[0.0, 50.0, 0.0, 0.0, 90.0, 0.0]);
    gltf
}

#[test]
fn hidden_gltf_meshes_are_left_out_unless_the_sidecar_asks_for_them() {
    let rig = wardrobe().open();
    let clip = rig.model.clips().next().unwrap();
    assert_eq!((mesh_names(&rig), clip.length().seconds()), (vec!["body"], 2.0));
    assert!(clip.bounds()[1].y < 1.1);
    assert_warnings(&rig, &[]);
    assert_eq!(mesh_names(&with_hidden_meshes("model.glb", wardrobe().glb())), ["body", "hat", "spare"]);
}

#[test]
fn a_gltf_file_whose_scenes_are_empty_keeps_its_meshes() {
    assert_eq!(mesh_names(&Gltf::skinned().with("/scenes", json!([{}])).open()), ["body"]);
}

#[test]
fn a_gltf_mesh_that_keys_can_show_is_kept_with_a_warning() {
    let rig = pointing(wardrobe(), "/nodes/2/extensions/KHR_node_visibility/visible").open();
    assert_eq!(mesh_names(&rig), ["body", "hat"]);
    assert_warnings(&rig, &["keys on visibility are left out, so these nodes always show: node 2"]);
}

#[test]
fn each_gltf_omission_gets_one_warning_however_many_items_share_it() {
    let colours = ["/materials/0/emissiveFactor", "/materials/1/emissiveFactor", "/materials/0/emissiveFactor"];
    let rig = colours.into_iter().fold(Gltf::skinned(), pointing).open();
    assert_warnings(&rig, &[r#"left out: "/materials/0/emissiveFactor", "/materials/1/emissiveFactor""#]);

    let cases: [(&str, Value, &str); 4] = [
        ("/meshes/0/primitives/0/mode", json!(1), "points and lines are left out of these meshes: \"body\""),
        ("/nodes/0/extensions", json!({ "VRMC_node_constraint": {} }), "constraints are not evaluated"),
        ("/extensions", json!({ "VRMC_springBone": { "springs": [{}] } }), "spring bones"),
        ("/extensions", json!({ "VRM": { "secondaryAnimation": { "boneGroups": [{}] } } }), "spring bones"),
    ];
    for (pointer, value, warning) in cases {
        assert_warnings(&Gltf::skinned().with(pointer, value).open(), &[warning]);
    }
    assert_warnings(&pointing(Gltf::skinned(), "/nodes/1/weights/0").open(), &["no morph targets: \"body\""]);

    let mut early = Gltf::slide();
    early.keys(0, "scale", "LINEAR", &[-1.0, 1.0], &[1.0; 6]);
    assert_warnings(&early.open(), &["starts at time 0"]);
}

#[test]
fn what_is_no_part_of_a_gltf_model_gets_no_warning() {
    let pointers = ["/cameras/0/perspective/yfov", "/extensions/KHR_lights_punctual/lights/0/intensity"];
    let required = ["KHR_node_hoverability", "KHR_interactivity", "KHR_audio_emitter", "OMI_physics_body", "VRMC_vrm"];
    let gltf = pointers.into_iter().fold(Gltf::skinned(), pointing).with("/extensionsRequired", json!(required));
    let gltf = gltf.with("/extensions", json!({ "VRMC_springBone": { "springs": [] } }));
    assert_warnings(&gltf.with("/nodes/0/extensions", json!(null)).open(), &[]);
}

#[test]
fn a_pointer_to_a_weight_that_the_mesh_lacks_is_refused() {
    let gltf = Gltf::skinned().with(&format!("{PRIMITIVE}/targets"), json!([{}]));
    pointing(gltf, "/nodes/1/weights/1").assert_refused("no morph target 1; its mesh has 1");
}

#[test]
fn bounds_hold_a_quantized_draco_mesh_and_its_morph_targets() {
    let stated = |most: i16| json!({ "componentType": I16, "normalized": true, "type": "VEC3", "count": 3, "min": [0, 0, 0], "max": [0, most, 0] });
    let mut gltf = Gltf::skinned().with("/accessors/2", stated(i16::MAX));
    let offsets = gltf.push("accessors", stated(i16::MAX / 2));
    let rig = gltf
        .with(&format!("{PRIMITIVE}/extensions"), json!({ "KHR_draco_mesh_compression": { "bufferView": 0 } }))
        .with(&format!("{PRIMITIVE}/targets"), json!([{ "POSITION": offsets }]))
        .with("/meshes/0/weights", json!([1]))
        .open();
    let top = rig.model.clips().next().unwrap().bounds()[1].y;
    assert!((1.5..1.6).contains(&top), "{top}");
    assert_warnings(&rig, &["Draco"]);
}

/// A moving bone that skins a square, "body". Returns the file, the bone and the square's geometry.
fn skinned_fbx() -> (Fbx, usize, usize) {
    let mut fbx = Fbx::new(0, 30);
    let bone = fbx.bone("a", ROOT, &[]);
    fbx.curve(bone, "Lcl Translation", "X", LINEAR, &[(0, 0.0), (30, 1.0)]);
    let geometry = fbx.square("body", ROOT, &[]);
    fbx.skin(geometry, bone, &[0, 1, 2, 3]);
    (fbx, bone, geometry)
}

#[test]
fn hidden_fbx_meshes_are_left_out_but_not_those_on_a_hidden_bone() {
    let (mut fbx, ..) = skinned_fbx();
    let hidden = [prop("Visibility", &[0]), prop("Lcl Translation", &[0, 50, 0])];
    let group = fbx.child(ROOT, "Model", "Model::spares", "Null", &props(&hidden));
    fbx.square("in group", group, &[]);
    fbx.square("collider", ROOT, &hidden);
    let bone = fbx.bone("hand", ROOT, &hidden[..1]);
    fbx.square("sword", bone, &[]);
    let rig = fbx.open();
    assert_eq!(mesh_names(&rig), ["body", "sword"]);
    assert!(rig.model.clips().next().unwrap().bounds()[1].y < 1.1);
    assert_warnings(&rig, &[]);
    assert_eq!(with_hidden_meshes("model.fbx", fbx.text()).source.meshes.len(), 4);
}

/// Adds one thing to the file of `skinned_fbx`, given its bone and geometry.
type Addition = fn(&mut Fbx, usize, usize);

fn with_addition(add: Addition) -> Rig {
    let (mut fbx, bone, geometry) = skinned_fbx();
    add(&mut fbx, bone, geometry);
    fbx.open()
}

fn constrain(fbx: &mut Fbx, node: usize) {
    let body = format!("Type: \"Aim\"\n{}", props(&[prop("Active", &[1]), prop("Weight", &[100])]));
    let constraint = fbx.object("Constraint", "Constraint::aim", "Aim", &body);
    fbx.connect(node, constraint, Some("Constrained Object"));
}

fn blink(fbx: &mut Fbx, keys: &[(i64, f64)]) {
    let group = fbx.child(ROOT, "Model", "Model::group", "Null", &props(&[prop("Visibility", &[keys[0].1])]));
    fbx.square("flash", group, &[]);
    fbx.curve(group, "Visibility", "Visibility", STEPPED, keys);
}

#[test]
fn each_fbx_omission_gets_one_warning() {
    let cases: [(Addition, &str); 9] = [
        (|fbx, bone, geometry| fbx.skin(geometry, bone, &[0]), "only the first skin"),
        (
            |fbx, _, geometry| _ = fbx.child(geometry, "Deformer", "Deformer::", "VertexCacheDeformer", ""),
            "vertex caches",
        ),
        (|fbx, _, _| blink(fbx, &[(0, 0.0), (10, 1.0)]), "these meshes always show: \"flash\""),
        (
            |fbx, bone, _| {
                let eye = fbx.bone("eye", bone, &[]);
                constrain(fbx, eye);
            },
            "these nodes stay at rest: \"eye\"",
        ),
        (
            |fbx, _, _| {
                let material =
                    fbx.object("Material", "Material::glow", "", &props(&[prop("DiffuseColor", &[1, 0, 0])]));
                fbx.curve(material, "DiffuseColor", "X", LINEAR, &[(0, 0.0), (30, 1.0)]);
            },
            "materials and textures are left out: \"glow\"",
        ),
        (
            |fbx, _, _| {
                let group = fbx.child(ROOT, "Model", "Model::levels", "LodGroup", "");
                fbx.child(group, "NodeAttribute", "NodeAttribute::", "LodGroup", "");
                fbx.square("near", group, &[]);
                fbx.square("far", group, &[]);
            },
            "levels of detail",
        ),
        (
            |fbx, _, _| {
                let node = fbx.child(ROOT, "Model", "Model::ball", "NurbsSurface", "");
                let knots = array("KnotVectorU", &[0, 0, 1, 1]) + &array("KnotVectorV", &[0, 0, 1, 1]);
                let body = "NurbsSurfaceOrder: 2,2\nDimensions: 2,2\nStep: 1,1\nForm: \"Open\", \"Open\"\n".to_owned();
                fbx.child(
                    node,
                    "Geometry",
                    "Geometry::",
                    "NurbsSurface",
                    &(body + &array("Points", &[1; 16]) + &knots),
                );
            },
            "surfaces are left out: \"ball\"",
        ),
        (
            |fbx, bone, _| {
                fbx.layer("Tweaks", &[prop("Mute", &[1])]);
                fbx.curve(bone, "Lcl Rotation", "X", LINEAR, &[(0, 0.0), (30, 1.0)]);
            },
            "mutes them or solos another: \"Tweaks\"",
        ),
        (
            |fbx, bone, _| {
                let geometry = fbx.square("cape", ROOT, &[]);
                fbx.skin_to_many(geometry, &[bone; 33], &[0]);
            },
            "32 heaviest joints",
        ),
    ];
    for (add, warning) in cases {
        assert_warnings(&with_addition(add), &[warning]);
    }
}

#[test]
fn a_baked_constraint_and_visibility_keys_that_hide_nothing_get_no_warning() {
    assert_warnings(&with_addition(|fbx, bone, _| constrain(fbx, bone)), &[]);
    assert_warnings(&with_addition(|fbx, _, _| blink(fbx, &[(0, 1.0), (30, 1.0)])), &[]);
}

#[test]
fn a_file_that_lends_its_takes_is_warned_of_only_for_what_changes_them() {
    let (mut clips, bone, geometry) = skinned_fbx();
    clips.skin(geometry, bone, &[0]);
    let eye = clips.bone("eye", bone, &[]);
    constrain(&mut clips, eye);
    let helper = clips.child(bone, "Model", "Model::helper", "Null", "");
    constrain(&mut clips, helper);
    let mut body = Fbx::new(0, 0);
    body.bone("a", ROOT, &[]);
    let rig = with_file("body.fbx", body.text(), |path| {
        std::fs::write(path.with_file_name("clips.fbx"), clips.text()).unwrap();
        std::fs::write(path.with_extension("anim.toml"), "takes_from = 'clips.fbx'").unwrap();
        Rig::open(path)
    });
    assert_warnings(&rig, &["stay at rest: \"eye\""]);
    assert!(!rig.source.problems[0].message.contains("helper"));
}

#[test]
fn an_fbx_take_with_no_range_spans_the_keys_that_are_left_out_too() {
    let mut fbx = Fbx::new(0, 0);
    let bone = fbx.bone("a", ROOT, &[]);
    fbx.curve(bone, "Lcl Translation", "X", LINEAR, &[(0, 0.0), (30, 1.0)]);
    blink(&mut fbx, &[(0, 1.0), (90, 0.0)]);
    assert_eq!(fbx.open().source.takes[0].seconds(), 3.0);
}

#[test]
fn a_blend_shape_that_is_full_at_half_weight_goes_twice_as_far_at_one() {
    let (mut fbx, _, geometry) = skinned_fbx();
    fbx.shape(geometry, "smile");
    let text = fbx.text().replace(&array("FullWeights", &[100]), &array("FullWeights", &[50]));
    let rig = with_file("model.fbx", text, Rig::open);
    assert_near(rig.source.meshes[0].morphs[0].1.iter().sum(), [0.0, 0.0, 4.0]);
}
