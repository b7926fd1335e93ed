//! The glTF and FBX readers: on the corpus of real models, and on small files that the tests write.

#[path = "../common/mod.rs"]
mod common;
mod rig;
mod write {
    mod container;
    pub mod fbx;
    pub mod gltf;
}

mod cases;
mod damage;
mod expected;
mod fbx;
mod fbx_curves;
mod gltf_animation;
mod gltf_errors;
mod gltf_files;
mod gltf_meshes;
mod left_out;
mod packs;
