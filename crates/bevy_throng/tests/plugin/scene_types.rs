//! What Bevy needs to spawn a glTF scene, for the tests and the benchmark that compare with its own animation.

use bevy::{
    animation::{AnimatedBy, AnimationTargetId},
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, VisibilityClass},
    },
    gltf::{GltfMaterialExtras, GltfMaterialName, GltfMeshExtras, GltfMeshName, GltfSceneExtras, GltfSceneName},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

/// Bevy's feature `reflect_auto_register` would do this, for every type that it has.
pub fn register(app: &mut App) {
    macro_rules! register {
        ($($type:ty),*) => { $(app.register_type::<$type>();)* };
    }
    register!(Name, ChildOf, Children, Transform, GlobalTransform, TransformTreeChanged);
    register!(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass, Aabb, DynamicSkinnedMeshBounds);
    register!(Mesh3d, SkinnedMesh, AnimationPlayer, AnimationTargetId, AnimatedBy);
    register!(
        GltfExtras,
        GltfSceneExtras,
        GltfSceneName,
        GltfMeshExtras,
        GltfMeshName,
        GltfMaterialExtras,
        GltfMaterialName
    );
    #[cfg(feature = "render")]
    register!(MeshMaterial3d<StandardMaterial>);
}
