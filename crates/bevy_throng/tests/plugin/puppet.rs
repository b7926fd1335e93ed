//! A glTF file of boxes, with what the corpus's characters lack: a normal map, reflected meshes, a prop on a joint that is
//! in no skin, and skins that repeat joints with the same inverse binds and with others.

use crate::stage::SCRATCH;
use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_throng::throng::serde_json::{Value, json};
use std::{fs, path::Path};

const FLOAT: u32 = 5126;
const SHORT: u32 = 5123;

/// A file's one buffer, with a view for each accessor.
#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Data {
    fn add<T: bytemuck::Pod>(&mut self, items: &[T], kind: &str, component: u32) -> usize {
        let index = self.views.len();
        self.views.push(json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": size_of_val(items)}));
        self.accessors
            .push(json!({"bufferView": index, "componentType": component, "count": items.len(), "type": kind}));
        self.bytes.extend(bytemuck::cast_slice(items));
        index
    }

    /// A mesh of one box. If it has `joints`, its bottom follows the first and its top the second.
    fn cuboid(&mut self, centre: Vec3, joints: Option<[u16; 2]>) -> Value {
        let size = Vec3::new(0.3, 0.6, 0.3);
        let mesh = Mesh::from(Cuboid::from_size(size)).translated_by(centre);
        let floats = |attribute| mesh.attribute(attribute).unwrap().as_float3().unwrap();
        let positions = floats(Mesh::ATTRIBUTE_POSITION);
        let position = self.add(positions, "VEC3", FLOAT);
        self.accessors[position]["min"] = json!((centre - size / 2.0).to_array());
        self.accessors[position]["max"] = json!((centre + size / 2.0).to_array());
        let uvs: &[[f32; 2]] = bytemuck::cast_slice(mesh.attribute(Mesh::ATTRIBUTE_UV_0).unwrap().get_bytes());
        let mut attributes = json!({
            "POSITION": position,
            "NORMAL": self.add(floats(Mesh::ATTRIBUTE_NORMAL), "VEC3", FLOAT),
            "TEXCOORD_0": self.add(uvs, "VEC2", FLOAT),
        });
        if let Some(joints) = joints {
            let joints = Vec::from_iter(positions.iter().map(|it| [joints[usize::from(it[1] > centre.y)], 0, 0, 0]));
            attributes["JOINTS_0"] = self.add(&joints, "VEC4", SHORT).into();
            attributes["WEIGHTS_0"] = self.add(&vec![[1.0f32, 0.0, 0.0, 0.0]; joints.len()], "VEC4", FLOAT).into();
        }
        let indices = Vec::from_iter(mesh.indices().unwrap().iter().map(|index| index as u16));
        json!({"primitives": [{"attributes": attributes, "indices": self.add(&indices, "SCALAR", SHORT), "material": 0}]})
    }

    /// A skin of these nodes, each bound at a height.
    fn skin(&mut self, joints: &[(usize, f32)]) -> Value {
        let bind = |&(_, height): &(usize, f32)| Mat4::from_translation(Vec3::NEG_Y * height).to_cols_array();
        let binds = self.add(&Vec::from_iter(joints.iter().map(bind)), "MAT4", FLOAT);
        json!({"joints": Vec::from_iter(joints.iter().map(|(node, _)| node)), "inverseBindMatrices": binds})
    }
}

/// Writes a file to borrow clips from, whose arm keeps its scale on a joint of its own, as Maya's rigs do.
pub fn write_lender(name: &str) {
    write(name, [128, 128, 255], "");
    let path = Path::new(SCRATCH).join(format!("{name}.gltf"));
    let mut gltf: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
    let nodes = gltf["nodes"].as_array_mut().unwrap();
    let holder = nodes.len();
    nodes.push(json!({"name": "Arm (scale)"}));
    nodes[1]["children"].as_array_mut().unwrap().push(holder.into());
    gltf["skins"][0]["joints"][1] = holder.into();
    gltf["animations"][0]["name"] = "Borrowed".into();
    fs::write(path, gltf.to_string()).unwrap();
}

/// Writes `scratch://NAME.gltf`, whose one clip is `Swing`. Its normal map is all one colour.
pub fn write(name: &str, normal: [u8; 3], sidecar: &str) {
    let mut data = Data::default();
    let column = |x: f32| Vec3::new(x, 0.5, 0.0);
    let meshes = [
        data.cuboid(column(-0.7), Some([0, 1])),
        data.cuboid(column(-0.25), Some([1, 0])),
        data.cuboid(column(0.25), Some([0, 1])),
        data.cuboid(column(-0.8), Some([0, 0])),
        data.cuboid(Vec3::new(0.4, 0.5, 0.0), None),
    ];
    let (root, arm, mirror, lid) = (0, 1, 2, 3);
    let skins = [
        data.skin(&[(root, 0.0), (arm, 1.0)]),
        data.skin(&[(arm, 1.0), (root, 0.0)]),
        data.skin(&[(root, -0.2), (arm, 0.6)]),
        data.skin(&[(mirror, 0.0)]),
    ];
    let times = data.add(&[0.0f32, 1.0], "SCALAR", FLOAT);
    let swing = Quat::from_rotation_y(1.0) * Quat::from_rotation_x(0.8);
    let turns = data.add(&[Quat::IDENTITY, swing].map(|turn| turn.to_array()), "VEC4", FLOAT);
    let turning = |node: usize| json!({"sampler": 0, "target": {"node": node, "path": "rotation"}});
    let gltf = json!({
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [root]}],
        "nodes": [
            {"name": "Root", "children": [arm, mirror, lid, 4, 5, 6]},
            {"name": "Arm", "translation": [0, 1, 0], "children": [8, 9]},
            {"name": "Mirror", "scale": [-1, 1, 1], "children": [7]},
            {"name": "Lid", "translation": [0, -0.2, 0.9], "children": [10]},
            {"name": "Body", "mesh": 0, "skin": 0},
            {"name": "Same binds", "mesh": 1, "skin": 1},
            {"name": "Other binds", "mesh": 2, "skin": 2},
            {"name": "Reflected skin", "mesh": 3, "skin": 3},
            {"name": "Prop", "mesh": 4},
            {"name": "Reflected prop", "mesh": 4, "scale": [-1, 1, 1]},
            {"name": "Loose prop", "mesh": 4},
        ],
        "meshes": meshes,
        "skins": skins,
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.9, 0.4, 0.1, 1], "metallicFactor": 0}, "normalTexture": {"index": 0}}],
        "textures": [{"source": 0}],
        "images": [{"uri": format!("{name}-normals.png")}],
        "animations": [{"name": "Swing", "samplers": [{"input": times, "output": turns}], "channels": [turning(arm), turning(lid)]}],
        "accessors": data.accessors,
        "bufferViews": data.views,
        "buffers": [{"uri": format!("{name}.bin"), "byteLength": data.bytes.len()}],
    });

    let path = |ending: &str| Path::new(SCRATCH).join(format!("{name}{ending}"));
    let pixel = vec![normal[0], normal[1], normal[2], 255];
    let (format, usage) = (TextureFormat::Rgba8UnormSrgb, RenderAssetUsages::all());
    let image = Image::new(Extent3d::default(), TextureDimension::D2, pixel, format, usage);
    image.try_into_dynamic().unwrap().save(path("-normals.png")).unwrap();
    fs::write(path(".bin"), data.bytes).unwrap();
    fs::write(path(".gltf"), gltf.to_string()).unwrap();
    fs::write(path(".anim.toml"), sidecar).unwrap();
}
