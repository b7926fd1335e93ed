//! How the commands spell the crate's values, for people and in JSON.

use crate::terminal::is_command;
use std::{fmt::Debug, path::Path};
use throng::{ClipInfo, Mode};

/// A mode as `--mode` spells it.
pub fn mode(mode: Mode) -> String {
    match mode {
        Mode::Laps(laps) => format!("{laps} laps"),
        named => variant(named),
    }
}

/// Reads what [`mode`] writes, or a bare number of laps.
pub fn parse_mode(text: &str) -> Result<Mode, String> {
    let named = [Mode::Loop, Mode::Once, Mode::PingPong].into_iter().find(|&named| mode(named) == text);
    let laps = text.trim_end_matches("laps").trim_end().parse().ok().filter(|&laps| laps > 0);
    named.or(laps.map(Mode::Laps)).ok_or_else(|| "it must be loop, once, ping-pong, or a number of laps from 1".into())
}

/// Text from a file, with whatever would break a line or command a terminal escaped.
pub fn plain(text: &str) -> String {
    let shown = |letter: char| if is_command(letter) { letter.escape_default().to_string() } else { letter.into() };
    text.chars().map(shown).collect()
}

/// A path, made [`plain`].
pub fn path(path: &Path) -> String {
    plain(&path.to_string_lossy())
}

/// A name from a file, which may be empty.
pub fn name(name: &str) -> String {
    if name.is_empty() { "(unnamed)".into() } else { plain(name) }
}

/// A clip's name, or its index if it has none.
pub fn clip(clip: &ClipInfo) -> String {
    if clip.name().is_empty() { format!("clip {}", clip.index()) } else { plain(clip.name()) }
}

/// A number with its noun, such as `1 clip` or `3 clips`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An enum's variant as sidecars and Lua spell it, such as `ping-pong`. It also serves for variants yet to come.
pub fn variant(value: impl Debug) -> String {
    let mut text = String::new();
    for letter in format!("{value:?}").chars() {
        text.extend((letter.is_ascii_uppercase() && !text.is_empty()).then_some('-'));
        text.push(letter.to_ascii_lowercase());
    }
    text
}
