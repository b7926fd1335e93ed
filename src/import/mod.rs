//! glTF, FBX and sidecars, read into source data.

mod fbx;
mod gltf;
mod limits;
mod nodes;
mod reader;
