//! What is drawn. Bevy's own skinning of the same file is the reference wherever it can be.

use crate::{
    game::{run, walker},
    puppet,
    stage::{Doomed, Picture, SCRATCH, Stage, corpus, on_stage},
};
use bevy::{
    camera::visibility::{RenderLayers, VisibilityRange},
    core_pipeline::prepass::DeferredPrepass,
    ecs::entity_disabling::Disabled,
    light::NotShadowCaster,
    mesh::{Indices, PrimitiveTopology},
    pbr::DefaultOpaqueRendererMethod,
    prelude::*,
};
use bevy_throng::{
    Character, CharacterModel, LookAt, Parts, Tint,
    throng::{
        self, Crowd, Mat3x4, Play,
        author::{Binding, ModelSource, SkinSource, builtin},
    },
};
use std::{fs, path::Path};

#[derive(Clone, Copy)]
struct Shot {
    name: &'static str,
    file: &'static str,
    clip: &'static str,
    phase: f32,
    scale: f32,
}

const KNIGHT: Shot =
    Shot { name: "knight", file: "kaykit-knight/Knight.glb", clip: "Running_A", phase: 0.3, scale: 0.8 };
const FOX: Shot = Shot { name: "fox", file: "fox/Fox.glb", clip: "Run", phase: 0.4, scale: 0.02 };
/// It has two materials.
const MANNEQUIN: Shot = Shot {
    name: "mannequin",
    file: "quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf",
    clip: "Walk_Loop",
    phase: 0.2,
    scale: 1.2,
};

const PUPPET: Shot = Shot { name: "puppet", file: "scratch://puppet.gltf", clip: "Swing", phase: 0.6, scale: 1.0 };
/// A normal that leans along both the tangent and the bitangent.
const LEANING: [u8; 3] = [190, 210, 200];

impl Shot {
    fn place(self) -> Transform {
        Transform::from_rotation(Quat::from_rotation_y(-0.4)).with_scale(Vec3::splat(self.scale))
    }

    fn spawn_ours(self, stage: &mut Stage, path: &str) -> Entity {
        let character = Character::new(stage.load(path)).playing(self.clip).phase(self.phase);
        stage.spawn((character, self.place()))
    }

    /// The file's scene, under Bevy's own animation and skinning.
    fn spawn_bevys(self, stage: &mut Stage) {
        let file: Handle<Gltf> = stage.load(self.file);
        let gltf = stage.app.world().resource::<Assets<Gltf>>().get(&file).unwrap();
        let (scene, clip) = (gltf.scenes[0].clone(), gltf.named_animations[self.clip].clone());
        stage.spawn((WorldAssetRoot(scene), self.place()));
        let mut players = stage.app.world_mut().query_filtered::<Entity, With<AnimationPlayer>>();
        stage.wait(|app| players.single(app.world()).is_ok());

        let world = stage.app.world_mut();
        let seconds = world.resource::<Assets<AnimationClip>>().get(&clip).unwrap().duration();
        let (graph, node) = AnimationGraph::from_clip(clip);
        let mut player = AnimationPlayer::default();
        player.play(node).repeat().set_seek_time(self.phase * seconds);
        let (entity, graph) = (players.single(world).unwrap(), AnimationGraphHandle(world.add_asset(graph)));
        world.entity_mut(entity).insert((player, graph));
    }
}

/// Checks that two pictures of a figure differ in under 2% of the pixels that it changes of the `empty` one.
#[track_caller]
fn assert_alike(ours: &Picture, reference: &Picture, empty: &Picture) {
    let (different, figure) = (ours.differences(reference), reference.differences(empty));
    eprintln!("{different} of the figure's {figure} pixels differ");
    assert!(figure > 1_000 && different * 50 < figure, "{different} of the figure's {figure} pixels differ");
}

fn compare_with_bevy(stage: &mut Stage, shot: Shot) {
    let empty = stage.picture("empty");
    // This keeps the file loaded for both.
    let _model: Handle<CharacterModel> = stage.load(shot.file);
    shot.spawn_bevys(stage);
    let reference = stage.picture(&format!("{}-bevy", shot.name));
    stage.clear();
    shot.spawn_ours(stage, shot.file);
    assert_alike(&stage.picture(shot.name), &reference, &empty);
    // So the comparison can tell poses apart.
    let later = stage.next_frame(&format!("{}-later", shot.name), 100);
    assert!(later.differences(&reference) * 10 > reference.differences(&empty));
}

#[test]
fn the_knight_and_his_props_look_as_under_bevys_own_skinning() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| compare_with_bevy(stage, KNIGHT));
}

#[test]
fn the_fox_looks_as_under_bevys_own_skinning() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| compare_with_bevy(stage, FOX));
}

#[test]
fn a_model_of_two_materials_looks_right_and_leaves_nothing_behind() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| {
        let empty = stage.picture("empty");
        compare_with_bevy(stage, MANNEQUIN);
        let world = stage.app.world_mut();
        let character = world.query_filtered::<Entity, With<Character>>().single(world).unwrap();
        world.entity_mut(character).insert(RenderLayers::layer(1));
        assert_eq!(stage.picture("mannequin-on-another-layer").differences(&empty), 0);
        stage.app.world_mut().entity_mut(character).remove::<RenderLayers>();
        assert!(stage.picture("mannequin-back").differences(&empty) > 1_000);
        stage.app.world_mut().entity_mut(character).remove::<Character>();
        assert_eq!(stage.next_frame("mannequin-removed", 0).differences(&empty), 0);
    });
}

#[test]
fn all_of_a_characters_parts_go_where_it_goes_and_are_hidden_with_it() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| {
        let empty = stage.picture("empty");
        let character = MANNEQUIN.spawn_ours(stage, MANNEQUIN.file);
        let whole = stage.picture("parts");
        let is_gone = |picture: Picture| picture.differences(&empty) == 0;
        let is_whole = |picture: Picture| picture.differences(&whole) == 0;

        let platform = stage.spawn((Transform::from_xyz(100.0, 0.0, 0.0), Visibility::Inherited));
        stage.app.world_mut().entity_mut(character).despawn_children().insert(ChildOf(platform));
        assert!(is_gone(stage.next_frame("parts-carried-off", 0)));
        stage.app.world_mut().entity_mut(platform).insert(Transform::IDENTITY);
        assert!(is_whole(stage.next_frame("parts-carried-back", 0)));
        stage.app.world_mut().entity_mut(platform).insert(Visibility::Hidden);
        assert!(is_gone(stage.next_frame("parts-hidden", 0)));
        stage.app.world_mut().entity_mut(platform).insert(Visibility::Inherited);
        stage.app.world_mut().entity_mut(character).insert(VisibilityRange::abrupt(0.0, 1.0));
        assert!(is_gone(stage.picture("parts-out-of-range")));
        stage.app.world_mut().entity_mut(character).remove::<VisibilityRange>();
        assert!(is_whole(stage.picture("parts-in-range")));
        stage.app.world_mut().entity_mut(character).insert(Disabled);
        assert!(is_gone(stage.picture("parts-disabled")));
        stage.app.world_mut().entity_mut(character).remove::<Disabled>();
        assert!(is_whole(stage.picture("parts-enabled")));

        // A part that alone is seen is still posed.
        let part = stage.app.world().get::<Parts>(character).unwrap()[0];
        stage.app.world_mut().entity_mut(character).insert(Visibility::Hidden);
        stage.app.world_mut().entity_mut(part).insert(Visibility::Visible);
        let alone = stage.picture("parts-one");
        assert!(stage.next_frame("parts-one-later", 300).differences(&alone) > 100);
        stage.app.world_mut().entity_mut(character).insert(Disabled);
        stage.app.world_mut().despawn(character);
        assert!(stage.app.world().get_entity(part).is_err());
    });
}

#[test]
fn a_swapped_model_is_drawn_in_the_next_frame() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| {
        let character = MANNEQUIN.spawn_ours(stage, MANNEQUIN.file);
        let mannequin =
            (stage.picture("swap-mannequin"), stage.app.world().get::<Character>(character).unwrap().clone());
        stage.clear();
        let walking = walker(&mut stage.app).playing("Walk");
        let character = stage.spawn((walking.clone(), MANNEQUIN.place()));
        let walker = (stage.picture("swap-walker"), walking);
        for (expected, replacement) in [&mannequin, &walker, &walker] {
            stage.app.world_mut().entity_mut(character).insert(replacement.clone());
            assert_eq!(stage.next_frame("swapped", 0).differences(expected), 0);
        }
    });
}

#[test]
fn normal_maps_reflections_and_shared_palettes_look_as_under_bevys_own_skinning() {
    on_stage(|stage| {
        let empty = stage.picture("empty");
        puppet::write("puppet", LEANING, "");
        compare_with_bevy(stage, PUPPET);
        let mut picture = |name: &str, normal, sidecar, scale| {
            stage.clear();
            puppet::write(name, normal, sidecar);
            Shot { scale, ..PUPPET }.spawn_ours(stage, &format!("scratch://{name}.gltf"));
            stage.picture(name)
        };
        let unshared = picture("puppet-unshared", LEANING, "", 1.0);
        assert_alike(&picture("puppet-shared", LEANING, "share_palettes = true\nscale = 4", 0.25), &unshared, &empty);
        puppet::write_lender("lender");
        assert_alike(&picture("puppet-borrowing", LEANING, "takes_from = ['lender.gltf']", 1.0), &unshared, &empty);
        // So the comparison can tell a bitangent from its reverse.
        let reversed = picture("puppet-reversed", [LEANING[0], 255 - LEANING[1], LEANING[2]], "", 1.0);
        assert!(reversed.differences(&unshared) * 4 > unshared.differences(&empty));
    });
}

#[test]
fn the_deferred_renderer_draws_a_character_as_it_does_under_bevys_own_skinning() {
    on_stage(|stage| {
        stage.app.insert_resource(DefaultOpaqueRendererMethod::deferred());
        stage.app.world_mut().entity_mut(stage.camera).insert(DeferredPrepass);
        puppet::write("deferred", LEANING, "");
        compare_with_bevy(stage, Shot { name: "deferred", file: "scratch://deferred.gltf", ..PUPPET });
    });
}

/// A character's place, and its phase in its model's first clip.
type Posing = (Transform, f32);

/// Spawns plain meshes of a model's skinned ones, posed here with the library's palettes from the CPU.
fn spawn_statues(stage: &mut Stage, source: &ModelSource, crowd_of: &[Posing]) {
    let model = source.build().unwrap();
    let (mut crowd, skeleton) = (Crowd::from(&model), model.skeleton());
    let mut palette = vec![Mat3x4::IDENTITY; skeleton.palette_len()];
    for mesh in &source.meshes {
        let Binding::Skin(skin) = mesh.binding else { panic!("{} is rigid", mesh.name) };
        let (mut positions, mut normals, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        for &(place, phase) in crowd_of {
            let player = crowd.spawn(Play::new(model.clip_at(0).unwrap()).phase(phase)).unwrap();
            crowd.skin(player, &mut palette).unwrap();
            let own = palette[skeleton.palette_offset(skin)..].iter();
            let joints = Vec::from_iter(own.map(|it| throng::glam::Mat4::from(it.to_affine()).to_cols_array()));
            indices.extend(mesh.triangles.as_flattened().iter().map(|index| index + positions.len() as u32));
            for (vertex, (position, normal)) in mesh.positions.iter().zip(&mesh.normals).enumerate() {
                let weighed =
                    |&(joint, weight): &(u16, f32)| Mat4::from_cols_array(&joints[usize::from(joint)]) * weight;
                let matrix = place.to_matrix() * mesh.influences_of(vertex).iter().map(weighed).sum::<Mat4>();
                positions.push(matrix.transform_point3(position.to_array().into()));
                normals
                    .push((Mat3::from_mat4(matrix).inverse().transpose() * Vec3::from(normal.to_array())).normalize());
            }
        }
        let statue = Mesh::new(PrimitiveTopology::TriangleList, default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
            .with_inserted_indices(Indices::U32(indices));
        let base_color = LinearRgba::from_f32_array(mesh.color).into();
        let material = StandardMaterial { base_color, perceptual_roughness: 0.8, ..default() };
        let world = stage.app.world_mut();
        let bundle = (Mesh3d(world.add_asset(statue)), MeshMaterial3d::<StandardMaterial>(world.add_asset(material)));
        stage.spawn(bundle);
    }
}

#[test]
fn an_fbx_character_is_drawn_as_the_cpu_skins_it() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| {
        let empty = stage.picture("empty");
        let file = "fbx-maya-character/maya_kenney_character_7700_binary.fbx";
        let source = throng::import::read(corpus().unwrap().join(file)).unwrap();
        let height = source.build().unwrap().skeleton().stature().unwrap().height;
        let place = Transform::from_scale(Vec3::splat(1.8 / height));
        spawn_statues(stage, &source, &[(place, 0.5)]);
        let reference = stage.picture("fbx-statue");
        stage.clear();
        let character = Character::new(stage.load(file)).phase(0.5);
        stage.spawn((character, place));
        assert_alike(&stage.picture("fbx"), &reference, &empty);
    });
}

/// Draws a few bending boxes, and then `count` in the very frame in which the buffers grow. Each has a pose of its own.
fn compare_many(stage: &mut Stage, name: &str, count: usize, filler_skins: usize) {
    let empty = stage.picture("empty");
    puppet::write(name, LEANING, "");
    let mut source = throng::import::read(Path::new(SCRATCH).join(format!("{name}.gltf"))).unwrap();
    source.meshes.truncate(1);
    source.attachments.clear();
    // The last 600 stand on a grid. Any others are in view too, but specks.
    let posing = |n: usize| {
        let cell = count - 1 - n;
        let place = Vec3::new((cell % 25) as f32 - 12.0, 0.0, (cell / 25 % 24) as f32 - 12.0) * 0.12;
        let scale = Vec3::splat(if cell < 600 { 0.17 } else { 1e-3 });
        (Transform::from_translation(place).with_scale(scale), (n as f32 * 0.618).fract())
    };
    let all = Vec::from_iter((0..count).map(posing));
    spawn_statues(stage, &source, &all[count - 600..]);
    let reference = stage.picture(&format!("{name}-statues"));
    stage.clear();

    source.skins.extend((0..filler_skins).map(|skin| SkinSource::new(format!("Filler {skin}"), 0..4)));
    let model = stage.app.world_mut().add_asset(CharacterModel::from_source(source).unwrap());
    for (n, (place, phase)) in all.into_iter().enumerate() {
        stage.spawn((Character::new(model.clone()).phase(phase), place));
        if n == 20 {
            stage.picture(&format!("{name}-few"));
        }
    }
    assert_alike(&stage.next_frame(name, 0), &reference, &empty);
}

#[test]
fn a_crowd_that_grows_past_one_binding_is_drawn_right_in_that_frame() {
    // A page holds about 540 palettes of this length.
    on_stage(|stage| compare_many(stage, "two-pages", 600, 1_300));
}

#[test]
fn a_crowd_that_takes_two_dispatches_is_drawn_right() {
    on_stage(|stage| compare_many(stage, "two-dispatches", 16_384 + 300, 0));
}

#[test]
fn a_pack_is_drawn_with_the_meshes_beside_it_and_a_reload_shows() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| {
        let empty = stage.picture("empty");
        let (file, sidecar) = (Path::new(SCRATCH).join("Fox.glb"), Path::new(SCRATCH).join("Fox.anim.toml"));
        fs::write(&file, fs::read(corpus().unwrap().join(FOX.file)).unwrap()).unwrap();
        fs::write(&sidecar, "scale = 0.02").unwrap();
        fs::write(Path::new(SCRATCH).join("zoo.pack"), throng::open(&file).unwrap().to_bytes()).unwrap();
        FOX.spawn_bevys(stage);
        let reference = stage.picture("fox-bevy");
        stage.clear();
        let unscaled = Shot { scale: 1.0, ..FOX };
        unscaled.spawn_ours(stage, "scratch://zoo.pack#Fox");
        assert_alike(&stage.picture("fox-packed"), &reference, &empty);
        stage.clear();

        fs::write(&sidecar, "scale = 0.01").unwrap();
        let fox = unscaled.spawn_ours(stage, "scratch://Fox.glb");
        assert!(stage.picture("fox-small").differences(&reference) > 1_000);
        fs::write(&sidecar, "scale = 0.02").unwrap();
        let mesh_of = |app: &App| app.world().get::<Mesh3d>(fox).cloned();
        let before = mesh_of(&stage.app);
        let height = |app: &App| {
            let model = app.world().get::<Character>(fox).unwrap().model();
            app.world().resource::<Assets<CharacterModel>>().get(model).unwrap().model().skeleton().stature()
        };
        let small = height(&stage.app);
        stage.app.world().resource::<AssetServer>().reload("scratch://Fox.glb");
        stage.wait(|app| mesh_of(app) != before && height(app) != small);
        assert_alike(&stage.picture("fox-reloaded"), &reference, &empty);
    });
}

#[test]
fn the_shadow_of_a_character_that_is_out_of_view_follows_its_pose() {
    on_stage(|stage| {
        let empty = stage.picture("empty");
        // It floats toward the sun, so only its shadow is in the picture.
        let above = Transform::from_translation(Vec3::new(-3.0, 4.0, 2.0) * 2.0 - Vec3::X * 0.7);
        let running = walker(&mut stage.app).playing("Run");
        let character = stage.spawn((running, above));
        let first = stage.picture("shadow");
        let second = stage.next_frame("shadow-later", 150);
        let (shadow, moved) = (first.differences(&empty), first.differences(&second));
        assert!(shadow > 300 && moved * 5 > shadow, "{moved} of {shadow} pixels of shadow have changed");
        stage.app.world_mut().entity_mut(character).insert(NotShadowCaster);
        assert_eq!(stage.picture("shadow-off").differences(&empty), 0);
    });
}

#[test]
fn motion_vectors_are_bevys_own_when_the_pose_moves_and_none_when_it_does_not() {
    let Some(_) = corpus() else { return };
    on_stage(|stage| {
        let is_moving = |pixel: [u8; 3]| pixel != [0; 3];
        let _model: Handle<CharacterModel> = stage.load(FOX.file);
        stage.show_motion();
        FOX.spawn_bevys(stage);
        let still = stage.picture("motion-none-bevy");
        let reference = stage.next_frame("motion-bevy", 40);
        stage.clear();

        stage.show_motion();
        let fox = FOX.spawn_ours(stage, FOX.file);
        assert_eq!(stage.picture("motion-none").count(is_moving), 0);
        assert_alike(&stage.next_frame("motion", 40), &reference, &still);
        assert_eq!(stage.next_frame("motion-stopped", 0).count(is_moving), 0);

        // The palette that it had before it was hidden is not the last frame's.
        stage.app.world_mut().entity_mut(fox).insert(Visibility::Hidden);
        stage.next_frame("motion-hidden", 200);
        stage.app.world_mut().entity_mut(fox).insert(Visibility::Inherited);
        assert_eq!(stage.next_frame("motion-shown-again", 0).count(is_moving), 0);
    });
}

#[test]
fn each_has_its_own_tint_and_a_despawned_one_vanishes_at_once() {
    on_stage(|stage| {
        let empty = stage.picture("empty");
        let walking = walker(&mut stage.app).playing("Walk");
        let tinted = |x, color| (walking.clone(), Transform::from_xyz(x, 0.0, 0.0), Tint(color));
        let counts = |picture: Picture| {
            let is_pure = |pixel: [u8; 3], own: usize| (0..3).all(|it| it == own || pixel[it] < pixel[own] / 3);
            [0, 1, 2].map(|channel| picture.count(|pixel| is_pure(pixel, channel)) > 500)
        };
        let red = stage.spawn(tinted(-0.6, LinearRgba::RED));
        let blue = stage.spawn(tinted(0.6, LinearRgba::BLUE));
        assert_eq!(counts(stage.picture("tints")), [true, false, true]);
        stage.app.world_mut().despawn(red);
        assert_eq!(counts(stage.next_frame("tints-despawned", 0)), [false, false, true]);
        // It gets the slot and the palette that the red one had.
        let green = stage.spawn(tinted(-0.6, LinearRgba::GREEN));
        assert_eq!(counts(stage.next_frame("tints-respawned", 0)), [false, true, true]);
        stage.app.world_mut().despawn(green);
        stage.app.world_mut().despawn(blue);
        assert_eq!(stage.next_frame("tints-gone", 0).differences(&empty), 0);
    });
}

#[test]
fn a_look_is_posed_on_the_cpu_as_the_gpu_would_but_for_the_turn() {
    on_stage(|stage| {
        let empty = stage.picture("empty");
        let walking = walker(&mut stage.app).playing("Walk");
        let all = [-0.9, 0.0, 0.9]
            .map(|x| stage.spawn((walking.clone().phase(0.5 + x / 3.0), Transform::from_xyz(x, 0.0, 0.0))));
        stage.picture("look-none");
        let mut look = |name, weight| {
            // Time passes first, so that a palette that is left over from the GPU would be wrong.
            stage.app.world_mut().entity_mut(all[1]).insert(LookAt::point(Vec3::new(-9.0, 5.0, 1.0)).weight(weight));
            stage.app.world_mut().entity_mut(all[2]).insert(LookAt::point(Vec3::new(-9.0, 5.0, 1.0)).weight(weight));
            stage.next_frame(name, if weight == 1e-6 { 200 } else { 0 })
        };
        let (on_cpu, on_gpu, turned) = (look("look-faint", 1e-6), look("look-off", 0.0), look("look", 1.0));
        assert_alike(&on_cpu, &on_gpu, &empty);
        assert!(turned.differences(&on_gpu) > 300);

        // One that is despawned after the looks are gathered holds up no other's pose.
        stage.app.world_mut().entity_mut(all[2]).insert((Doomed, Visibility::Hidden));
        let late = stage.next_frame("look-despawned", 200);
        assert_eq!(stage.picture("look-despawned-settled").differences(&late), 0);
    });
}

#[test]
fn characters_are_culled_and_those_in_a_later_page_are_drawn_alike() {
    on_stage(|stage| {
        let empty = stage.picture("empty");
        // A page holds 174 palettes of this length.
        let mut source = builtin::source();
        source.skins.extend((0..300).map(|skin| SkinSource::new(format!("Filler {skin}"), 0..53)));
        let model = stage.app.world_mut().add_asset(CharacterModel::from_source(source).unwrap());
        let running = Character::new(model).playing("Run").phase(0.3);
        let first = stage.spawn(running.clone());
        let reference = stage.picture("page-first");

        let far = Transform::from_xyz(500.0, 0.0, 500.0);
        let others = Vec::from_iter((0..180).map(|_| stage.spawn((running.clone(), far))));
        run(&mut stage.app, 1);
        stage.spawn(running);
        stage.app.world_mut().despawn(first);
        assert_alike(&stage.picture("page-second"), &reference, &empty);
        assert!(others.iter().all(|&other| !stage.app.world().get::<ViewVisibility>(other).unwrap().get()));
    });
}
