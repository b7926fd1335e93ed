//! The renderer's half of drawing: buffers for the palettes, a compute pass that fills them, and a material that reads them.

mod buffers;
mod compute;
mod material;

pub use material::{CrowdMaterial, Skinning};

use crate::draw::{AddMeshes, Dress, Parts};
use bevy::{
    asset::embedded_asset,
    camera::visibility::{NoFrustumCulling, RenderLayers, VisibilityRange},
    light::{NotShadowCaster, NotShadowReceiver, TransmittedShadowReceiver},
    prelude::*,
    render::RenderApp,
};

pub(crate) fn build(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    compute::build(render_app);
    embedded_asset!(app, "skin.wesl");
    let shared = (
        share::<RenderLayers>,
        share::<VisibilityRange>,
        share::<NoFrustumCulling>,
        share::<NotShadowCaster>,
        share::<NotShadowReceiver>,
        share::<TransmittedShadowReceiver>,
    );
    let systems = ((buffers::grow, material::assign).chain(), shared);
    app.add_plugins(MaterialPlugin::<CrowdMaterial>::default())
        .init_resource::<buffers::Buffers>()
        .add_observer(material::remove)
        .add_systems(PostUpdate, systems.after(AddMeshes).in_set(Dress));
}

type Unshared<C> = Or<(Changed<C>, Added<Parts>)>;

/// Copies a component from characters to their other parts.
fn share<C: Component + Clone>(
    mut commands: Commands,
    changed: Query<(&C, &Parts), Unshared<C>>,
    mut removed: RemovedComponents<C>,
    without: Query<&Parts, Without<C>>,
) {
    for (component, parts) in &changed {
        for &part in parts.iter() {
            commands.entity(part).try_insert(component.clone());
        }
    }
    for parts in removed.read().filter_map(|entity| without.get(entity).ok()) {
        for &part in parts.iter() {
            commands.entity(part).try_remove::<C>();
        }
    }
}
