//! The least of Bevy that animates: a world, and the one schedule that holds the animation systems.
//!
//! Without the `multi_threaded` feature, Bevy picks its single-threaded executor and its parallel queries become loops.

use crate::cast::{FRAME, Part};
use bevy_animation::{
    AnimationClip, AnimationPlayer, AnimationPlugin,
    graph::{AnimationGraph, AnimationGraphHandle, AnimationNodeIndex, AnimationNodeType},
};
use bevy_app::{App, PostUpdate, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets};
use bevy_time::Time;
use std::time::Duration;

pub struct Engine {
    pub app: App,
    /// One for each clip, with the clip's node.
    graphs: Vec<(AnimationGraphHandle, AnimationNodeIndex)>,
}

impl Engine {
    pub fn new(clips: impl IntoIterator<Item = AnimationClip>) -> Engine {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), AnimationPlugin)).init_resource::<Time>();
        let world = app.world_mut();
        // Bevy visits every node of a player's graph in every frame, playing or not. The fastest graph is therefore one
        // clip as its own root, which also leaves nothing to blend.
        let graph = |clip| {
            let mut graph = AnimationGraph::new();
            let root = graph.root;
            graph[root].node_type = AnimationNodeType::Clip(world.resource_mut::<Assets<AnimationClip>>().add(clip));
            (AnimationGraphHandle(world.resource_mut::<Assets<AnimationGraph>>().add(graph)), root)
        };
        let graphs = clips.into_iter().map(graph).collect();
        // One update announces the graphs, and the next prepares them.
        app.update();
        app.update();
        Engine { app, graphs }
    }

    /// The components of a player.
    pub fn player(&self, part: &Part) -> (AnimationPlayer, AnimationGraphHandle) {
        let (graph, node) = &self.graphs[part.clip];
        let mut player = AnimationPlayer::default();
        player.play(*node).repeat().set_speed(part.speed).set_seek_time(part.start.seconds() as f32);
        (player, graph.clone())
    }

    pub fn frame(&mut self) {
        let world = self.app.world_mut();
        world.resource_mut::<Time>().advance_by(Duration::from_secs_f64(FRAME.seconds()));
        world.run_schedule(PostUpdate);
    }
}
