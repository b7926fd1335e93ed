//! Writes small glTF files, and takes them apart again.

use crate::person::joint_index;
use serde_json::{Value, json};
use throng::{
    author::{ModelSource, Values},
    glam::{Mat4, Vec3},
};

#[derive(Clone)]
pub struct Glb {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Glb {
    /// A skinned biped of three joints with a morph target and a prop, and the takes Walk, Run and Idle.
    pub fn biped() -> Glb {
        let nodes = json!([
            { "name": "hips", "children": [1, 2], "translation": [0, 1, 0] },
            { "name": "leg.L", "translation": [0.2, -0.5, 0], "rotation": [0, 0, 0, 1], "children": [4] },
            { "name": "leg.R", "translation": [-0.2, -0.5, 0], "scale": [1, 1, 1] },
            { "name": "body", "mesh": 0, "skin": 0, "weights": [0.5] },
            { "name": "prop", "mesh": 1, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0.1, 1] },
        ]);
        let json =
            json!({ "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [0, 3] }], "nodes": nodes });
        let mut glb = Glb { json, bin: Vec::new() };
        let corners = glb.floats(&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, -1.0, 0.0, 0.0], 3);
        let joints = glb.accessor(&[1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0], 5121, "VEC4", 3);
        let weights = glb.floats(&[1.0, 0.0, 0.0, 0.0].repeat(3), 4);
        let indices = glb.accessor(&[0, 0, 1, 0, 2, 0], 5123, "SCALAR", 3);
        let binds = glb.floats(&Mat4::IDENTITY.to_cols_array().repeat(3), 16);
        let attributes = json!({ "POSITION": corners, "NORMAL": corners, "JOINTS_0": joints, "WEIGHTS_0": weights });
        let body = json!({ "attributes": attributes, "indices": indices, "targets": [{ "POSITION": corners }] });
        glb.json["meshes"] = json!([
            { "primitives": [body], "extras": { "targetNames": ["smile"] } },
            { "primitives": [{ "attributes": { "POSITION": corners }, "mode": 5, "material": 0 }] },
        ]);
        glb.json["materials"] = json!([{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1] } }]);
        glb.json["skins"] = json!([{ "joints": [0, 1, 2], "inverseBindMatrices": binds }]);
        for (name, seconds) in [("Walk", 1.0), ("Run", 0.6), ("Idle", 2.0)] {
            let times = glb.floats(&[0.0, seconds], 1);
            let travel = glb.floats(&[0.0, 1.0, 0.0, 0.0, 1.0, 2.0 - seconds], 3);
            let turn = glb.floats(&[0.0, 0.0, 0.0, 1.0, 0.1, 0.0, 0.0, 0.995], 4);
            let channels = [(0, "translation"), (1, "rotation"), (3, "weights")].into_iter().enumerate();
            let channels =
                channels.map(|(at, (node, path))| json!({ "sampler": at, "target": { "node": node, "path": path } }));
            let samplers = [(travel, "LINEAR"), (turn, "LINEAR"), (times, "STEP")]
                .map(|(output, how)| json!({ "input": times, "output": output, "interpolation": how }));
            glb.push(
                "animations",
                json!({ "name": name, "channels": channels.collect::<Vec<_>>(), "samplers": samplers }),
            );
        }
        glb
    }

    /// A [person](crate::person::person), with its lengths multiplied by `size` and `prefix` before its joints' names.
    pub fn person(source: &ModelSource, size: Vec3, prefix: &str) -> Glb {
        let json = json!({ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0, source.joints.len()] }] });
        let mut glb = Glb { json, bin: Vec::new() };
        let mut places: Vec<Vec3> = Vec::new();
        for (index, joint) in source.joints.iter().enumerate() {
            let offset = joint.rest.translation * size;
            glb.push(
                "nodes",
                json!({ "name": format!("{prefix}{}", joint.name), "translation": offset.to_array(), "children": [] }),
            );
            let parent = joint.parent.as_ref().map(|parent| joint_index(&source.joints, parent));
            places.push(offset + parent.map_or(Vec3::ZERO, |parent| places[parent]));
            if let Some(parent) = parent {
                glb.json["nodes"][parent]["children"].as_array_mut().unwrap().push(index.into());
            }
        }

        let (mesh, skin) = (&source.meshes[0], &source.skins[0].joints);
        let resized = |points: &[Vec3]| Vec::from_iter(points.iter().flat_map(|point| (point * size).to_array()));
        let corners = glb.floats(&resized(&mesh.positions), 3);
        let joints = Vec::from_iter(mesh.influences.iter().flat_map(|&(at, _)| [skin[usize::from(at)] as u8, 0, 0, 0]));
        let joints = glb.accessor(&joints, 5121, "VEC4", mesh.positions.len());
        let weights = glb.floats(&[1.0, 0.0, 0.0, 0.0].repeat(mesh.positions.len()), 4);
        let binds = Vec::from_iter(places.iter().flat_map(|&place| Mat4::from_translation(-place).to_cols_array()));
        let binds = glb.floats(&binds, 16);
        let attributes = json!({ "POSITION": corners, "JOINTS_0": joints, "WEIGHTS_0": weights });
        glb.push("meshes", json!({ "primitives": [{ "attributes": attributes }] }));
        glb.push("skins", json!({ "joints": Vec::from_iter(0..places.len()), "inverseBindMatrices": binds }));
        glb.push("nodes", json!({ "name": "body", "mesh": 0, "skin": 0 }));

        for take in &source.takes {
            let (mut channels, mut samplers) = (Vec::new(), Vec::new());
            for channel in &take.channels {
                let (path, output) = match &channel.values {
                    Values::Translation(keys) => ("translation", glb.floats(&resized(keys), 3)),
                    Values::Rotation(keys) => ("rotation", glb.floats(bytemuck::cast_slice(keys), 4)),
                    _ => panic!("a person only slides and turns"),
                };
                let input = glb.floats(&Vec::from_iter(channel.times.iter().map(|&time| time as f32)), 1);
                let node = joint_index(&source.joints, &channel.target);
                channels.push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
                samplers.push(json!({ "input": input, "output": output }));
            }
            glb.push("animations", json!({ "name": take.name, "channels": channels, "samplers": samplers }));
        }
        glb
    }

    /// Adds an item to a top-level list, and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let offset = self.bin.len();
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{ "byteLength": self.bin.len() }]);
        self.push("bufferViews", json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes.len() }))
    }

    pub fn accessor(&mut self, bytes: &[u8], component: u32, shape: &str, count: usize) -> usize {
        let view = self.view(bytes);
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "type": shape, "count": count }))
    }

    pub fn floats(&mut self, numbers: &[f32], width: usize) -> usize {
        let shape = match width {
            1 => "SCALAR",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        self.accessor(bytemuck::cast_slice(numbers), 5126, shape, numbers.len() / width)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        crate::container::glb(&self.json, &self.bin)
    }

    /// The parts of what [`Glb::to_bytes`] wrote.
    pub fn parse(bytes: &[u8]) -> Option<Glb> {
        let length = u32::from_le_bytes(*bytes.strip_prefix(b"glTF")?.get(8..)?.first_chunk()?);
        let (json, rest) = bytes.get(20..)?.split_at_checked(length as usize)?;
        Some(Glb { json: serde_json::from_slice(json).ok()?, bin: rest.get(8..)?.to_vec() })
    }
}
