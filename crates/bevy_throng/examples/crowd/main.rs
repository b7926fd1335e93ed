//! A plaza of pedestrians: `cargo run --release --example crowd -- [MODEL] [--players N] [--screenshot FILE]`.

mod pedestrians;
mod plaza;
mod screenshot;

use bevy::prelude::*;
use bevy_throng::{CharacterModel, CrowdPlugin, throng::author::builtin};
use clap::Parser;
use pedestrians::Cast;
use plaza::Plaza;
use std::path::{Path, PathBuf};

/// Draws a plaza of pedestrians.
#[derive(Parser)]
struct Options {
    /// A glTF, GLB or FBX file, or PACK#NAME. It is reloaded when it or its sidecar changes [default: the built-in character]
    model: Option<PathBuf>,
    /// How many pedestrians there are
    #[arg(long, default_value_t = 500, value_name = "N")]
    players: u32,
    /// Write one picture to this PNG file, with no window
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
}

fn main() -> Result<AppExit> {
    let options = Options::parse();
    let model = options.model.as_deref().map(in_asset_folder).transpose()?;
    let plugins = DefaultPlugins.set(AssetPlugin {
        file_path: model.as_ref().map_or(".".into(), |(folder, _)| folder.clone()),
        watch_for_changes_override: Some(model.is_some() && options.screenshot.is_none()),
        ..default()
    });
    let mut app = App::new();
    app.add_plugins(if options.screenshot.is_some() { screenshot::without_window(plugins) } else { plugins })
        .add_plugins((CrowdPlugin::default(), plaza::plugin, pedestrians::plugin))
        .insert_resource(Plaza::for_crowd(options.players));
    let model = match model {
        Some((_, path)) => app.world().load_asset(path),
        None => app.world_mut().add_asset(CharacterModel::from_source(builtin::walker_source())?),
    };
    app.insert_resource(Cast { model, count: options.players });
    match options.screenshot {
        Some(file) => screenshot::take(app, &file).map(|()| AppExit::Success),
        None => Ok(app.run()),
    }
}

/// A folder for Bevy's assets, and the model's path in it. A sidecar can draw on anything in that folder, so it is the
/// current one if that holds the model.
fn in_asset_folder(model: &Path) -> Result<(String, String)> {
    let parent = model.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let parent = parent.canonicalize().map_err(|error| format!("{}: {error}", parent.display()))?;
    let current = std::env::current_dir()?.canonicalize()?;
    let folder = if parent.starts_with(&current) { &current } else { &parent };
    let path = parent.strip_prefix(folder)?.join(model.file_name().ok_or("MODEL names no file")?);
    Ok((folder.display().to_string(), path.display().to_string()))
}
