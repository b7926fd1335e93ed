//! Keeps names and paths, which come from files that anyone may have made, from commanding the user's terminal.

use std::io::{self, Write};

/// Whether a terminal would act on this character and not show it: a control, or an override of text direction.
pub fn is_command(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Passes text on with every such character but the line break escaped, so that no command can forget to.
///
/// The escapes are JSON's. In JSON these characters occur only in strings, so it keeps its meaning.
pub struct Escaping<W>(pub W);

impl<W: Write> Write for Escaping<W> {
    /// `bytes` must not end within a character, which formatting and `serde_json` never do.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let mut rest = &*text;
        while let Some((at, letter)) = rest.char_indices().find(|&(_, letter)| letter != '\n' && is_command(letter)) {
            write!(self.0, "{}\\u{:04x}", &rest[..at], u32::from(letter))?;
            rest = &rest[at + letter.len_utf8()..];
        }
        self.0.write_all(rest.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
