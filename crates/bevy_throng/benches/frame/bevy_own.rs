//! The same crowd under `bevy_animation`: a scene for each mannequin, and an entity for each joint.

use crate::engine::{self, CLIP, MODEL, Walker};
use bevy::{animation::graph::AnimationNodeType, prelude::*};

pub fn crowd(mut app: App, count: usize) -> Result<App> {
    crate::scene_types::register(&mut app);
    let file: Handle<Gltf> = engine::start_and_load(&mut app, MODEL)?;
    let gltf = app.world().resource::<Assets<Gltf>>().get(&file).ok_or("the model is gone")?;
    let (scene, clip) = (gltf.scenes[0].clone(), gltf.named_animations[CLIP].clone());
    let seconds = app.world().resource::<Assets<AnimationClip>>().get(&clip).ok_or("the clip is gone")?.duration();

    // Bevy visits every node of a graph in every frame, so the fastest graph is one clip as its own root.
    let mut graph = AnimationGraph::new();
    let root = graph.root;
    graph[root].node_type = AnimationNodeType::Clip(clip);
    let graph = AnimationGraphHandle(app.world_mut().add_asset(graph));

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
    for (entity, walker) in players.into_iter().zip(Walker::crowd(count)) {
        let mut player = AnimationPlayer::default();
        player.play(root).repeat().set_speed(walker.speed).set_seek_time(walker.phase * seconds);
        world.entity_mut(entity).insert((player, graph.clone()));
    }
    Ok(app)
}
