//! Speeds a walk up into a run with a locomotion blend, which travels at its parameter. Footsteps are sync markers, so the two
//! clips' feet plant together, although they differ in length and start on different feet.
//!
//! `cargo run --release --example locomotion -- [MODEL [WALK RUN]] [--no-sync]`
//!
//! A model of your own is synced by the `Footstep` events in its sidecar, or else by those that the build finds from its feet.
//! One with no known feet is synced by phase.

use std::error::Error;
use throng::{
    Crowd, EventQueue, Footstep, Model,
    author::{
        BlendShape, BlendSource, ModelSource, RootMotionSource,
        builtin::{self, RUN_SPEED, WALK_SPEED},
    },
};

/// Builds the model with a locomotion blend called `Gait`, whose parameter `pace` is in metres a second.
pub(crate) fn with_gait(mut source: ModelSource, [walk, run]: [&str; 2], sync: bool) -> throng::Result<Model> {
    if !sync {
        // A track with no events leaves a clip with no markers.
        source.clips.iter_mut().for_each(|clip| clip.sync_track = Some("Nothing".into()));
    }
    // `BlendSource::locomotion` would place each clip at its measured speed. Given places also suit clips that can't be measured.
    let places = vec![(walk.into(), Some(WALK_SPEED)), (run.into(), Some(RUN_SPEED))];
    let gait = BlendSource::new("Gait", BlendShape::LocomotionLine("pace".into(), places));
    source.param("pace").blend(gait).build()
}

/// Speeds one player up from a walk to a run in six seconds. Gives a line for each half second.
pub(crate) fn run(model: &Model) -> throng::Result<Vec<String>> {
    let mut crowd = Crowd::from(model);
    let player = crowd.spawn(model.blend("Gait")?)?;
    let pace = model.param("pace")?;
    let mut events = EventQueue::accumulating();
    let mut motion = Vec::new();
    let mut lines = Vec::new();
    let mut travelled = 0.0;
    for frame in 1..=360 {
        let speed = WALK_SPEED + (RUN_SPEED - WALK_SPEED) * frame as f32 / 360.0;
        crowd.set_param(player, pace, speed)?;
        crowd.step_with_motion(1.0 / 60.0, &mut events, &mut motion)?;
        travelled += motion[player.slot()].translation.length();

        if frame % 30 == 0 {
            let leader =
                crowd.playback(player)?.clip().map_or(Ok(""), |clip| model.clip_info(clip).map(|it| it.name()))?;
            let feet: Vec<_> = events.of::<Footstep>().map(|(_, footstep)| footstep.foot).collect();
            lines.push(format!(
                "{:.1} s  {speed:.2} m/s  {travelled:5.2} m  led by {leader:4}  {feet:?}",
                frame as f32 / 60.0
            ));
            events.clear();
        }
    }
    Ok(lines)
}

/// The first clip whose name holds one of `words`.
fn guess<'a>(model: &'a Model, words: &[&str]) -> Result<&'a str, String> {
    let named = |word| model.clips().map(|clip| clip.name()).find(|name| name.to_lowercase().contains(word));
    words.iter().find_map(named).ok_or_else(|| format!("no clip is named like {words:?}; give MODEL WALK RUN"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (no_sync, args): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|arg| arg == "--no-sync");
    let source = match args.first() {
        Some(path) => throng::import::read(path)?.root_motion(RootMotionSource::ground()),
        None => builtin::source(),
    };
    let plain = source.build()?;
    let clips = match &args[..] {
        [_, walk, run] => [walk.as_str(), run],
        [] | [_] => [guess(&plain, &["walk"])?, guess(&plain, &["run", "jog", "gallop"])?],
        _ => return Err("usage: locomotion [MODEL [WALK RUN]] [--no-sync]".into()),
    };
    println!("{}", run(&with_gait(source, clips, no_sync.is_empty())?)?.join("\n"));
    Ok(())
}
