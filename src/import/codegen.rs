//! Writes classes as Rust constants.
//!
//! A class is a constant and a module side by side, and its clips are the only constants in that module. Its blends
//! and machines have a module each inside that. Constants, modules and the one function differ in case or namespace, so
//! only two of the user's names can collide.

use super::{classes::Classes, output::write_other, sidecar::Logic};
use crate::{ClassId, Error, Origin, Problem, Result, author::ClassSource};
use std::{collections::HashMap, fmt::Write, path::Path};
use unicode_normalization::UnicodeNormalization;

/// Words that no edition of Rust allows as a module's name, between spaces.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super \
    trait true try type typeof unsafe unsized use virtual where while yield";
const ALLOW: &str = "#[allow(dead_code, non_snake_case, non_upper_case_globals)]";

impl Classes {
    /// Rust source with a [`ClassId`] constant for each class, a module of [`ClipIndex`](crate::ClipIndex) constants
    /// for its required clips, and a function, `check`, that compares a library's models with those lists. Inside a
    /// class's module, `blend` and `machine` hold a [`BlendId`](crate::BlendId) or [`MachineId`](crate::MachineId) for each
    /// that the class defines.
    ///
    /// It can be a module's file, or go through `include!`.
    ///
    /// # Errors
    ///
    /// [`Error::Content`] if two classes, or two clips of a class, would get the same Rust name.
    pub fn to_rust(&self) -> Result<String> {
        let mut problems = Vec::new();
        let classes = || self.iter().map(|class| (class.name.as_str(), &class.origin));
        let constants = distinct("classes", classes(), constant_name, &mut problems);
        if problems.is_empty() {
            distinct("classes", classes(), module_name, &mut problems);
        }
        let mut code =
            String::from("// Written by `throng codegen` from classes.toml. Edit that file, not this one.\n");
        for ((class, logic), constant) in self.all_with_logic().iter().zip(&constants) {
            write_class(&mut code, class, logic, constant, &mut problems);
        }
        write_check(&mut code, &constants);
        if problems.is_empty() { Ok(code) } else { Err(Error::Content(problems)) }
    }

    /// Writes [`to_rust`](Self::to_rust) to a file, atomically, and says whether that changed the file.
    ///
    /// # Errors
    ///
    /// [`Error::Content`] if names collide, or the file can't be written or is itself content or a pack.
    pub fn write_rust(&self, path: impl AsRef<Path>) -> Result<bool> {
        Ok(write_other(path.as_ref(), [self.path()], self.to_rust()?.as_bytes())?)
    }
}

// Users' names reach the code through `{:?}` only, which escapes quotes, line breaks and invisible characters.
fn write_class(code: &mut String, class: &ClassSource, logic: &Logic, constant: &str, problems: &mut Vec<Problem>) {
    let name = &class.name;
    let module = module_name(&class.name);
    let required: Vec<_> = class.required.iter().map(String::as_str).collect();
    let hash = ClassId::of(name, &required).hash();
    let _ = writeln!(code, "\n/// The class, with a hash of its required clips.\n{ALLOW}");
    let _ = writeln!(code, "pub const {constant}: ::throng::ClassId = ::throng::ClassId::new({name:?}, {hash:#018x});");
    let _ = writeln!(code, "\n/// The indices of the class's required clips.\n{ALLOW}\npub mod {module} {{");
    let clips = required.iter().map(|&clip| (clip, &class.origin));
    let constants = distinct(&format!("in class {name:?}, clips"), clips, constant_name, problems);
    for (index, (clip, constant)) in required.iter().zip(constants).enumerate() {
        let _ = writeln!(code, "    /// {}", doc(clip));
        let _ = writeln!(code, "    pub const {constant}: ::throng::ClipIndex = ::throng::ClipIndex::new({index});");
    }
    write_ids(code, "blend", "BlendId", logic.blend_names().collect());
    write_ids(code, "machine", "MachineId", logic.machine_names().collect());
    code.push_str("}\n");
}

/// A module inside a class's, with a constant of type `id` for each name.
///
/// Names that would collide get a comment and no constant. Unlike a clip's index, an id is easy to write by hand, so
/// that is no reason to refuse the whole file.
fn write_ids(code: &mut String, module: &str, id: &str, names: Vec<&str>) {
    if names.is_empty() {
        return;
    }
    let constants: Vec<_> = names.iter().map(|name| constant_name(name)).collect();
    let mut uses = HashMap::<&str, usize>::new();
    for constant in &constants {
        *uses.entry(constant).or_default() += 1;
    }
    let _ =
        writeln!(code, "\n    /// The class's {module}s, which play on any of its models.\n    pub mod {module} {{");
    for (name, constant) in names.iter().zip(&constants) {
        let value = format!("::throng::{id}::new({name:?})");
        let _ = match uses[constant.as_str()] {
            1 => writeln!(code, "        /// {}\n        pub const {constant}: ::throng::{id} = {value};", doc(name)),
            _ => writeln!(code, "        // Another {module} would be called {constant} too, so write {value}."),
        };
    }
    code.push_str("    }\n");
}

/// A name as the text of a doc comment.
fn doc(name: &str) -> String {
    format!("`{}`", format!("{name:?}").replace('`', "'"))
}

fn write_check(code: &mut String, constants: &[String]) {
    let _ =
        writeln!(code, "\n/// Checks that the models of these classes were built from the same lists as this code.");
    let _ = writeln!(code, "{ALLOW}\npub fn check(library: &::throng::Library) -> ::throng::Result<()> {{");
    let _ = writeln!(code, "    library.check_classes(&[{}])\n}}", constants.join(", "));
}

/// The Rust name of each item. Two that get the same one are reported.
fn distinct<'a>(
    what: &str,
    items: impl Iterator<Item = (&'a str, &'a Origin)>,
    rename: fn(&str) -> String,
    problems: &mut Vec<Problem>,
) -> Vec<String> {
    let mut taken = HashMap::new();
    let name = |(name, origin)| {
        let rust = rename(name);
        if let Some(other) = taken.insert(rust.clone(), name) {
            let message = format!("{what} {other:?} and {name:?} would both be called {rust} in Rust; rename one");
            problems.push(Problem::error(origin, message));
        }
        rust
    };
    items.map(name).collect()
}

fn constant_name(name: &str) -> String {
    identifier(&words(name).to_uppercase())
}

fn module_name(name: &str) -> String {
    let name = identifier(&words(name).to_lowercase());
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
}

/// The words of a name, joined by underscores. `FireAt2Hands`, `HTTPGet` and `fire-at` split where a reader would.
fn words(name: &str) -> String {
    // Ligatures and full-width letters become plain ones, since rustc warns of them.
    let letters: Vec<char> = name.nfkc().collect();
    let mut spaced = String::new();
    for (place, &letter) in letters.iter().enumerate() {
        let before = place.checked_sub(1).map_or(' ', |place| letters[place]);
        let starts_word = letters.get(place + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (before.is_lowercase() || starts_word) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_punctuation() || letter.is_control() { ' ' } else { letter });
    }
    let words = spaced.split_whitespace().collect::<Vec<_>>().join("_");
    // A name that is all punctuation is spelled out.
    if words.is_empty() { name.chars().map(spelled).collect() } else { words }
}

fn spelled(letter: char) -> String {
    format!("U{:04X}", u32::from(letter))
}

/// Letters of any script stay as they are. Normalised as rustc does, so that it sees no collision that we don't.
fn identifier(words: &str) -> String {
    let allowed = |letter: char| letter == '_' || (letter.is_alphanumeric() && unicode_ident::is_xid_continue(letter));
    let name: String =
        words.nfc().map(|letter| if allowed(letter) { letter.into() } else { spelled(letter) }).collect();
    if name.starts_with(unicode_ident::is_xid_start) { name } else { format!("_{name}") }
}
