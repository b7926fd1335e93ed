//! The renderer's half of drawing: buffers for the palettes, a compute pass that fills them, and a material that reads them.

mod buffers;
mod compute;
mod material;

pub use material::{CrowdMaterial, Skinning};

use crate::draw::{AddMeshes, Dress, Dressed};
use bevy::{
    asset::embedded_asset,
    camera::visibility::RenderLayers,
    light::{NotShadowCaster, NotShadowReceiver},
    prelude::*,
    render::RenderApp,
};

pub(crate) fn build(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    compute::build(render_app);
    embedded_asset!(app, "skin.wesl");
    let shared = (share::<RenderLayers>, share::<NotShadowCaster>, share::<NotShadowReceiver>);
    let systems = ((buffers::grow, material::assign).chain(), shared);
    app.add_plugins(MaterialPlugin::<CrowdMaterial>::default())
        .init_resource::<buffers::Buffers>()
        .add_observer(material::remove)
        .add_systems(PostUpdate, systems.after(AddMeshes).in_set(Dress));
}

type Unshared<C> = Or<(Changed<C>, Added<Dressed>)>;

/// Copies a component from characters to the children that have their other parts.
fn share<C: Component + Clone>(
    mut commands: Commands,
    changed: Query<(&C, &Dressed), Unshared<C>>,
    mut removed: RemovedComponents<C>,
    without: Query<&Dressed, Without<C>>,
) {
    for (component, dressed) in &changed {
        for &child in &dressed.children {
            commands.entity(child).try_insert(component.clone());
        }
    }
    for dressed in removed.read().filter_map(|entity| without.get(entity).ok()) {
        for &child in &dressed.children {
            commands.entity(child).try_remove::<C>();
        }
    }
}
