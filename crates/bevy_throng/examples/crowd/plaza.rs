//! The ground, a fountain, the sun and the camera.

use bevy::{light::CascadeShadowConfigBuilder, prelude::*};

pub const FOUNTAIN_RADIUS: f32 = 2.5;
const SQUARE_METRES_EACH: f32 = 4.0;

/// A disc with the fountain at its centre.
#[derive(Resource)]
pub struct Plaza {
    pub radius: f32,
}

impl Plaza {
    pub fn for_crowd(count: u32) -> Plaza {
        Plaza { radius: (count as f32 * SQUARE_METRES_EACH / std::f32::consts::PI).sqrt().max(8.0) }
    }
}

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb(0.62, 0.76, 0.92)))
        .insert_resource(GlobalAmbientLight { brightness: 500.0, ..default() })
        .add_systems(Startup, build)
        .add_systems(Update, orbit);
}

fn build(
    mut commands: Commands,
    plaza: Res<Plaza>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let stone = Color::srgb(0.72, 0.7, 0.66);
    // Each is a radius, the height of its top, and a colour.
    let cylinders = [
        (plaza.radius + 500.0, -0.02, Color::srgb(0.3, 0.42, 0.24)),
        (plaza.radius + 2.0, 0.0, Color::srgb(0.6, 0.56, 0.5)),
        (FOUNTAIN_RADIUS, 0.45, stone),
        (FOUNTAIN_RADIUS - 0.3, 0.47, Color::srgb(0.25, 0.5, 0.7)),
        (0.9, 1.0, stone),
        (0.25, 3.0, stone),
    ];
    for (radius, top, base_color) in cylinders {
        commands.spawn((
            Mesh3d(meshes.add(Cylinder::new(radius, top + 1.0).mesh().resolution(64))),
            MeshMaterial3d(materials.add(StandardMaterial { base_color, perceptual_roughness: 0.9, ..default() })),
            Transform::from_xyz(0.0, (top - 1.0) / 2.0, 0.0),
        ));
    }
    commands.spawn((
        DirectionalLight { illuminance: 6_000.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder {
            num_cascades: 2,
            first_cascade_far_bound: 20.0,
            maximum_distance: 70.0,
            ..default()
        }
        .build(),
        Transform::from_xyz(-4.0, 6.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    commands.spawn(Camera3d::default());
}

fn orbit(time: Res<Time>, mut camera: Single<&mut Transform, With<Camera3d>>) {
    let eye = Quat::from_rotation_y(0.05 * time.elapsed_secs()) * Vec3::new(0.0, 6.0, 18.0);
    **camera = Transform::from_translation(eye).looking_at(Vec3::Y, Vec3::Y);
}
