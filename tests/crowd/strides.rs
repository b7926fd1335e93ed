//! A locomotion blend's two playheads, through synced fades, reloads and restores.

use crate::support::{Stage, clip, source, with_feet};
use throng::{
    Footstep, Play, Player, Snapshot,
    author::{BlendSource, Channel, ClipSource, ModelSource},
    glam::Vec3,
};

/// It goes at 1 m/s, with the left foot down at the start and the right halfway.
fn walk(name: &str, seconds: f64) -> ClipSource {
    with_feet(clip(name, seconds, &[]), Footstep::LEFT, &[0.0, seconds / 2.0]).ground_speed(1.0)
}

/// The root's height tells its phase.
fn idle(name: &str, seconds: f64) -> ClipSource {
    ClipSource::keyed(name, [Channel::translation("Root", [(0.0, Vec3::ZERO), (seconds, Vec3::Y)])])
}

/// A model whose blend `Move` has all of `clips`.
fn walker<const N: usize>(clips: [ClipSource; N]) -> ModelSource {
    let blend = BlendSource::locomotion("Move", "speed", clips.iter().map(|clip| clip.name.as_str()));
    source(clips).param("speed").blend(blend)
}

fn usual() -> ModelSource {
    walker([idle("Idle", 4.0), walk("Walk", 1.0)])
}

impl Stage {
    /// The feet that come down in some seconds at a speed.
    fn go(&mut self, player: Player, speed: f32, seconds: f64) -> String {
        self.crowd.set_param(player, self.model.param("speed").unwrap(), speed).unwrap();
        self.step(seconds).split(", ").filter(|record| ["L", "R"].contains(record)).collect()
    }

    fn height(&self, player: Player) -> f32 {
        self.crowd.socket(player, "Root").unwrap().translation().y
    }
}

/// A player that has stood for a second, having stopped 0.1 s after its right foot came down.
fn stopped(source: ModelSource) -> (Stage, Player) {
    let mut stage = Stage::new(source);
    let player = stage.spawn(stage.model.blend("Move").unwrap());
    assert_eq!(stage.go(player, 1.0, 0.6) + &stage.go(player, 0.0, 1.0), "LR");
    (stage, player)
}

/// The next footstep is the left one, after `seconds` at 1 m/s.
#[track_caller]
fn assert_steps_after(stage: &mut Stage, player: Player, seconds: f64) {
    assert_eq!([seconds - 0.001, 0.002].map(|seconds| stage.go(player, 1.0, seconds)), ["", "L"]);
}

fn with_sneak(source: ModelSource) -> ModelSource {
    let sneak = BlendSource::locomotion("Sneak", "speed", ["Crouch", "Creep"]);
    source.clip(idle("Crouch", 8.0)).clip(walk("Creep", 2.0)).blend(sneak)
}

#[test]
fn a_synced_play_takes_over_the_stride_of_a_player_that_stands() {
    for idle in [idle("Idle", 4.0), clip("Idle", 0.0, &[])] {
        let source = with_sneak(walker([idle, walk("Walk", 1.0)]));
        let (mut stage, player) = stopped(source.clone());
        stage.crowd.play(player, Play::new(stage.model.blend("Sneak").unwrap()).synced(true).fade(0.2)).unwrap();
        assert_eq!(stage.go(player, 0.0, 3.0), "");
        assert_steps_after(&mut stage, player, 0.8);

        // The idle that fades out doesn't hold the walk back.
        let (mut stage, player) = stopped(source);
        stage.crowd.play(player, Play::new(stage.clip("Creep")).synced(true).fade(0.2)).unwrap();
        assert_steps_after(&mut stage, player, 0.8);
    }
}

#[test]
fn a_synced_play_of_a_blend_that_stands_keeps_the_stride_for_later() {
    let mut stage = Stage::new(with_sneak(usual()));
    let player = stage.spawn(stage.clip("Creep"));
    assert_eq!(stage.go(player, 0.0, 1.2), "LR");
    stage.crowd.play(player, Play::new(stage.model.blend("Move").unwrap()).synced(true).fade(0.5)).unwrap();
    assert_eq!(stage.go(player, 0.0, 1.0), "");
    assert_eq!(stage.playback(player).time(), 1.0, "the idle goes at its own pace");
    assert_steps_after(&mut stage, player, 0.4);
}

#[test]
fn a_synced_play_of_a_blend_that_walks_keeps_the_phase_of_the_idle() {
    let (mut stage, player) = stopped(with_sneak(usual()));
    stage.go(player, 1.0, 0.1);
    stage.crowd.play(player, Play::new(stage.model.blend("Sneak").unwrap()).synced(true)).unwrap();
    stage.go(player, 0.0, 0.0);
    assert_eq!(stage.playback(player).time(), 2.0);
}

#[test]
fn setting_off_in_the_middle_of_a_synced_fade_is_not_held_back_by_the_idle() {
    let (mut stage, player) = stopped(with_sneak(usual()));
    stage.crowd.play(player, Play::new(stage.model.blend("Sneak").unwrap()).synced(true).fade(0.5)).unwrap();
    stage.go(player, 0.0, 0.1);
    assert_steps_after(&mut stage, player, 0.8);
}

#[test]
fn a_reload_keeps_the_phase_of_the_stride_that_waits() {
    let run = || walk("Run", 0.5).ground_speed(3.0);
    let editions = [
        (walker([idle("Idle", 4.0), walk("Walk", 2.0)]), 0.8),
        (walker([idle("Idle", 4.0), walk("Walk", 0.5)]), 0.2),
        (walker([run(), walk("Walk", 1.0), idle("Idle", 4.0)]), 0.4),
        (walker([walk("Stroll", 2.0), idle("Rest", 3.0)]), 0.8),
        (walker([clip("Idle", 0.0, &[]), walk("Walk", 1.0)]), 0.4),
    ];
    for (edition, seconds) in editions {
        let (mut stage, player) = stopped(usual());
        let mut snapshot = Snapshot::new();
        stage.crowd.save(&mut snapshot);
        stage.model = edition.build().unwrap();
        stage.crowd.replace_model(&stage.model).unwrap();
        assert_steps_after(&mut stage, player, seconds);
        stage.crowd.restore_lenient(&snapshot).unwrap();
        assert_steps_after(&mut stage, player, seconds);
    }
}

#[test]
fn reloading_an_unchanged_blend_moves_neither_playhead() {
    let (mut stage, player) = stopped(walker([clip("Idle", 0.0, &[]), walk("Walk", 1.0)]));
    stage.crowd.replace_model(&stage.model).unwrap();
    assert_steps_after(&mut stage, player, 0.4);

    // This one has never stood, so its idle waits at its very start.
    let mut stage = Stage::new(usual());
    let player = stage.spawn(stage.model.blend("Move").unwrap());
    stage.go(player, 0.25, 0.6);
    stage.crowd.replace_model(&stage.model).unwrap();
    assert_eq!(stage.height(player), 0.0);
}

#[test]
fn a_saved_stride_outlasts_a_patch_to_the_walk_s_speed() {
    let (stage, player) = stopped(usual());
    let mut snapshot = Snapshot::new();
    stage.crowd.save(&mut snapshot);
    let mut patched = Stage::new(walker([idle("Idle", 4.0), walk("Walk", 1.0).ground_speed(0.5)]));
    patched.crowd.restore_bytes_lenient(&snapshot.to_bytes().unwrap()).unwrap();
    assert_steps_after(&mut patched, player, 0.2);
}
