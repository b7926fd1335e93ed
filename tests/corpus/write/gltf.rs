//! Writes small glTF files.

use crate::rig::{Rig, assert_refused, with_file};
use bytemuck::Pod;
use serde_json::{Value, json};

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const F32: u32 = 5126;

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    /// Buffer 0.
    pub bin: Vec<u8>,
}

impl Gltf {
    /// A file with these nodes, and one animation that has no channels yet.
    pub fn new(nodes: Value) -> Gltf {
        let animations = json!([{ "name": "Take", "channels": [], "samplers": [] }]);
        Gltf { json: json!({ "asset": { "version": "2.0" }, "nodes": nodes, "animations": animations }), bin: vec![] }
    }

    /// One node, "a", whose x runs from 0 to 10 in a second. Accessor 0 holds the times and 1 the values.
    pub fn slide() -> Gltf {
        let mut gltf = Gltf::new(json!([{ "name": "a" }]));
        gltf.keys(0, "translation", "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 10.0, 0.0, 0.0]);
        gltf
    }

    /// `slide`, with "a" skinning a triangle that node 1 holds. Accessors 2 to 5 are its positions, joints, weights
    /// and indices.
    pub fn skinned() -> Gltf {
        let mut gltf = Gltf::slide();
        let attributes = json!({
            "POSITION": gltf.triangle(),
            "JOINTS_0": gltf.accessor(&[0u8; 12], U8, "VEC4"),
            "WEIGHTS_0": gltf.accessor(&[1f32, 0.0, 0.0, 0.0].repeat(3), F32, "VEC4"),
        });
        let indices = gltf.accessor(&[0u16, 1, 2], U16, "SCALAR");
        gltf.push("meshes", json!({ "primitives": [{ "attributes": attributes, "indices": indices }] }));
        gltf.push("skins", json!({ "joints": [0] }));
        gltf.push("nodes", json!({ "name": "body", "mesh": 0, "skin": 0 }));
        gltf
    }

    /// Adds an item to a top-level list, and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    /// Sets the value at a JSON pointer whose parent exists.
    pub fn with(mut self, pointer: &str, value: Value) -> Gltf {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match self.json.pointer_mut(parent).unwrap() {
            Value::Array(items) => items[key.parse::<usize>().unwrap()] = value,
            object => object[key] = value,
        }
        self
    }

    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let (offset, bytes) = (self.bin.len(), bytemuck::cast_slice::<_, u8>(data));
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{ "byteLength": self.bin.len() }]);
        self.push("bufferViews", json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes.len() }))
    }

    pub fn accessor<T: Pod>(&mut self, data: &[T], component: u32, shape: &str) -> usize {
        let width = [("SCALAR", 1), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)].iter().find(|it| it.0 == shape).unwrap().1;
        let view = self.view(data);
        let count = data.len() / width;
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "type": shape, "count": count }))
    }

    pub fn normalized<T: Pod>(&mut self, data: &[T], component: u32, shape: &str) -> usize {
        let accessor = self.accessor(data, component, shape);
        self.json["accessors"][accessor]["normalized"] = true.into();
        accessor
    }

    /// The positions (1, 0, 0), (0, 1, 0) and (0, 0, 1).
    pub fn triangle(&mut self) -> usize {
        self.accessor(&[1f32, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], F32, "VEC3")
    }

    /// A view of `count` elements that `packed` holds in meshopt's encoding, with a fallback buffer that has no data.
    pub fn meshopt(&mut self, packed: &[u8], mode: &str, filter: &str, stride: usize, count: usize) -> usize {
        let view = self.view(packed);
        let mut inner = self.json["bufferViews"][view].take();
        let more = json!({ "mode": mode, "filter": filter, "byteStride": stride, "count": count });
        inner.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.json["bufferViews"][view] =
            json!({ "buffer": 1, "byteLength": stride * count, "extensions": { "EXT_meshopt_compression": inner } });
        self.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
        self.push("buffers", json!({ "byteLength": stride * count }));
        view
    }

    /// Adds a channel to the first animation, from two accessors.
    pub fn channel(&mut self, node: usize, path: &str, interpolation: &str, input: usize, output: usize) {
        let animation = &mut self.json["animations"][0];
        let sampler = json!({ "input": input, "output": output, "interpolation": interpolation });
        let sampler = push(&mut animation["samplers"], sampler);
        push(&mut animation["channels"], json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
    }

    /// Adds a channel to the first animation, from its numbers.
    pub fn keys(&mut self, node: usize, path: &str, interpolation: &str, times: &[f32], values: &[f32]) {
        let shape = match path {
            "rotation" => "VEC4",
            "weights" => "SCALAR",
            _ => "VEC3",
        };
        let (input, output) = (self.accessor(times, F32, "SCALAR"), self.accessor(values, F32, shape));
        self.channel(node, path, interpolation, input, output);
    }

    pub fn glb(&self) -> Vec<u8> {
        super::container::glb(&self.json, &self.bin)
    }

    /// The JSON of a `.gltf` file whose buffer is at `uri`.
    pub fn text(&self, uri: &str) -> String {
        serde_json::to_string_pretty(&self.clone().with("/buffers/0/uri", uri.into()).json).unwrap()
    }

    pub fn open(&self) -> Rig {
        with_file("model.glb", self.glb(), Rig::open)
    }

    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        with_file("model.glb", self.glb(), |path| assert_refused(path, cause));
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}
