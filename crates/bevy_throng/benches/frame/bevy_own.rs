//! The same crowd under `bevy_animation`: a scene for each mannequin, and an entity for each joint.

use crate::engine::{self, CLIP, MESHES_EACH, MODEL, Walker};
use bevy::{
    animation::{AnimationTargetId, VariableCurve, graph::AnimationNodeType},
    prelude::*,
};
use std::path::Path;

/// What Bevy spends on a crowd's meshes alone, each on an entity with no parent.
pub fn unanimated(corpus: &Path, count: usize) -> App {
    let mut app = engine::app(corpus);
    engine::start(&mut app);
    let mesh = Mesh3d(app.world_mut().add_asset(Cuboid::default()));
    for walker in (0..MESHES_EACH).flat_map(|_| Walker::crowd(count)) {
        app.world_mut().spawn((mesh.clone(), walker.place, walker));
    }
    app
}

pub fn playing(corpus: &Path, count: usize, is_tuned: bool) -> Result<App> {
    let mut app = engine::app(corpus);
    crate::scene_types::register(&mut app);
    engine::start(&mut app);
    let file: Handle<Gltf> = engine::load(&mut app, MODEL)?;
    let gltf = app.world().resource::<Assets<Gltf>>().get(&file).ok_or("the model is gone")?;
    let (scene, clip) = (gltf.scenes[0].clone(), gltf.named_animations[CLIP].clone());
    let mut clip = app.world().resource::<Assets<AnimationClip>>().get(&clip).ok_or("the clip is gone")?.clone();
    let (graph, root) = graph_of(&mut app, clip.clone());

    for walker in Walker::crowd(count) {
        app.world_mut().spawn((WorldAssetRoot(scene.clone()), walker.place, walker));
    }
    app.update();
    app.update();
    let world = app.world_mut();
    let players = Vec::from_iter(world.query_filtered::<Entity, With<AnimationPlayer>>().iter(world));
    if players.len() != count {
        return Err(format!("{} of {count} scenes have spawned", players.len()).into());
    }
    for (&entity, walker) in players.iter().zip(Walker::crowd(count)) {
        let mut player = AnimationPlayer::default();
        player.play(root).repeat().set_speed(walker.speed).set_seek_time(walker.phase * clip.duration());
        world.entity_mut(entity).insert((player, graph.clone()));
    }
    // This also writes the constant channels, once.
    app.update();

    if is_tuned {
        let seconds = clip.duration();
        clip.curves_mut().retain(|_, curves| {
            curves.retain(|curve| varies(curve, seconds));
            !curves.is_empty()
        });
        let world = app.world_mut();
        let mut targets = world.query::<(Entity, &AnimationTargetId)>();
        let still = targets.iter(world).filter(|(_, target)| !clip.curves().contains_key(*target));
        for entity in Vec::from_iter(still.map(|(entity, _)| entity)) {
            world.entity_mut(entity).remove::<AnimationTargetId>();
        }
        let (graph, _) = graph_of(&mut app, clip);
        for entity in players {
            app.world_mut().entity_mut(entity).insert(graph.clone());
        }
    }
    check_that_joints_turn(&mut app, count)?;
    Ok(app)
}

/// Bevy visits every node of a graph in every frame, so the fastest graph is one clip as its own root.
fn graph_of(app: &mut App, clip: AnimationClip) -> (AnimationGraphHandle, AnimationNodeIndex) {
    let mut graph = AnimationGraph::new();
    let root = graph.root;
    graph[root].node_type = AnimationNodeType::Clip(app.world_mut().add_asset(clip));
    let graph = AnimationGraphHandle(app.world_mut().add_asset(graph));
    // Bevy prepares a graph in the frame after it is added.
    app.update();
    app.update();
    (graph, root)
}

fn varies(curve: &VariableCurve, seconds: f32) -> bool {
    let sample = |time: f32| {
        let value = curve.0.sample_clamped(time);
        let rotation = value.downcast_ref::<Quat>().map(|&rotation| Vec4::from(rotation));
        rotation.or(value.downcast_ref::<Vec3>().map(|vector| vector.extend(0.0))).unwrap_or(Vec4::NAN)
    };
    (1..=200).any(|step| !sample(seconds * step as f32 / 200.0).abs_diff_eq(sample(0.0), 1e-5))
}

fn check_that_joints_turn(app: &mut App, count: usize) -> Result {
    let mut joints = app.world_mut().query_filtered::<&Transform, With<AnimationTargetId>>();
    let [before, after] = [(); 2].map(|()| {
        app.update();
        Vec::from_iter(joints.iter(app.world()).map(|joint| joint.rotation))
    });
    // A walk turns at least the hips, knees, ankles and shoulders.
    let turned = before.iter().zip(&after).filter(|(before, after)| before != after).count();
    if turned < 8 * count {
        return Err(format!("only {turned} joints of {count} mannequins turn").into());
    }
    Ok(())
}
