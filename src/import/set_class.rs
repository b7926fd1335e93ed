//! Moves a model to another class by editing its sidecar.
//!
//! The edits are splices into the text, at places that the parser reports, so every other byte stays as it was.

use super::{
    classes::{self, Classes},
    files::{
        Folders, Storage, disk, names,
        text::{self, Text},
    },
    formats::is_pack_file,
    load::load,
    problems::has_errors,
    sidecar::{self, Clip, Sidecar, TOML_SUFFIX, xna},
    toml::{Node, TomlFile, quote},
};
use crate::{
    Error, Origin, Problem, Registry, Result, Role, Severity,
    author::{ClassSource, ModelSource},
};
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    path::{Path, PathBuf},
};

const DISABLED: &str = "disabled";

/// What [`set_class`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassChange {
    /// The model's TOML sidecar.
    pub sidecar: PathBuf,
    /// The XNA sidecar that it replaced, if the model had one.
    pub converted: Option<PathBuf>,
    /// The class that the model had before.
    pub previous: Option<String>,
    /// The required clips that the new class doesn't list, which are now disabled.
    pub disabled: Vec<String>,
    /// One for each of those, and then whatever is wrong with the model in its new class.
    pub warnings: Vec<Problem>,
}

/// Sets the class in a model's sidecar, and disables each required clip that the new class doesn't list.
///
/// Comments, layout and encoding stay as they were. A model with no sidecar gets one, and an XNA sidecar is replaced by
/// a TOML one with the same clips, events and comments. `model` can also be the sidecar's path.
///
/// # Errors
///
/// If the nearest `classes.toml` has no such class, or a file can't be read or written. Nothing has changed then.
pub fn set_class(model: impl AsRef<Path>, class: &str) -> Result<ClassChange> {
    let folders = Folders::default();
    let model = &model_file(model.as_ref(), &folders)?;
    let missing = || Problem::error(&Origin::new(model), "there is no classes.toml in this model's folder or above");
    let classes = Classes::open(classes::nearest(names::folder_of(model), &folders)?.ok_or_else(missing)?)?;
    let new = classes.class(class).map_err(|error| Problem::error(&Origin::default(), error.to_string()))?;
    let source = load(model, &folders, &classes::ClassFiles::default()).source.map_err(Error::Content)?;
    let found = sidecar::find(model, &folders)?;
    let converted = found.clone().filter(|path| sidecar::is_xna(path));
    let beside = || model.with_file_name(names::model_name(model) + TOML_SUFFIX);
    let path = found.clone().filter(|_| converted.is_none()).unwrap_or_else(beside);

    let text = as_toml(found.as_deref(), &path)?;
    let mut problems = Vec::new();
    let Sidecar { class: written, clips, .. } = Sidecar::parse(&path, text.text.as_bytes(), &mut problems);
    if has_errors(&problems) {
        return Err(Error::Content(problems));
    }
    let (edited, disabled) = edit(&text, &clips, &source, new)?;
    disk::replace(&path, &text.encode(&edited))?;
    if let Some(xml) = &converted {
        std::fs::remove_file(xml).map_err(|cause| {
            // A model with both sidecars doesn't build.
            let _ = std::fs::remove_file(&path);
            Problem::error(&Origin::new(xml), format!("can't be replaced: {cause}"))
        })?;
    }

    let warnings = warnings(model, &path, &disabled, class);
    // The class that is written may be one that `classes.toml` lacks, and the one in force may come from an include.
    let previous = written.map(|(name, _)| name).or(source.class.map(|class| class.name));
    Ok(ClassChange { sidecar: path, converted, previous, disabled, warnings })
}

fn model_file(path: &Path, folders: &Folders) -> Result<PathBuf, Problem> {
    let models = sidecar::model_name(path).map(|_| sidecar::models_of(path, folders)).unwrap_or_default();
    match models.into_iter().next() {
        Some(model) => Ok(model),
        None if is_pack_file(path) => {
            Err(Problem::error(&Origin::new(path), "this is a pack; set the class of its source, and pack it again"))
        }
        None => Ok(path.to_owned()),
    }
}

/// The text of the sidecar that was `found`, as it will stand at `path`.
fn as_toml(found: Option<&Path>, path: &Path) -> Result<Text> {
    let Some(found) = found else { return Ok(Text::decode(path, b"", None)?) };
    let bytes = text::read(found, &Storage::Disk)?;
    if !sidecar::is_xna(found) {
        return Ok(Text::decode(path, &bytes, None)?);
    }
    let xml = xna::decode(found, &bytes)?;
    let mut problems = Vec::new();
    let definition = xna::parse(&xml, &mut problems)?;
    if found.metadata().is_ok_and(|about| about.permissions().readonly()) {
        problems.push(Problem::error(&Origin::new(found), "can't be replaced: it is read-only"));
    }
    if has_errors(&problems) {
        return Err(Error::Content(problems));
    }
    Ok(Text::decode(path, definition.to_toml().replace('\n', xml.newline()).as_bytes(), None)?)
}

/// The sidecar's new text, and the clips that it disables. `clips` are the text's own, as they are written.
fn edit(
    text: &Text,
    clips: &[Clip],
    source: &ModelSource,
    new: &ClassSource,
) -> Result<(String, Vec<String>), Problem> {
    let file = TomlFile::parse(text)?;
    let mut editor = Editor { text, splices: Vec::new() };
    editor.set_class(file.root(), &new.name);

    let was_listed = |name: &String| source.class.as_ref().is_some_and(|old| old.required.contains(name));
    let new_role = |name: &String, role: Option<Role>| match new.required.contains(name) {
        false => role.map_or(was_listed(name), |role| role == Role::Required).then_some(DISABLED),
        true => (role == Some(Role::Optional)).then_some("required"),
    };
    let roles: HashMap<_, _> = source.clips.iter().map(|clip| (&clip.name, clip.role)).collect();
    let list = entry(file.root(), "clip");
    let mut changed = Vec::new();
    // The sidecar has no errors, so each of its tables gave one clip.
    for (table, Clip { source: clip, .. }) in list.map(Node::items).unwrap_or_default().into_iter().zip(clips) {
        // A table that amends an included clip leaves it its role.
        let role = clip.role.or(roles.get(&clip.name).copied().flatten());
        if let Some(role) = new_role(&clip.name, role) {
            editor.set_role(table, role);
            changed.push((&clip.name, role));
        }
    }
    // An included clip, and a take that no clip draws on, need a table of their own to be given a role in.
    let written: HashSet<_> = clips.iter().map(|clip| &clip.source.name).collect();
    let included = source.clips.iter().filter(|clip| !written.contains(&clip.name)).map(|clip| (&clip.name, clip.role));
    let drawn_on: Vec<_> = source.clips.iter().filter_map(|clip| source.take_of(clip)).collect();
    let whole = source.takes.iter().enumerate().filter(|(index, take)| take.listed && !drawn_on.contains(index));
    let others = included.chain(whole.map(|(_, take)| (&take.name, None)));
    let added = others.filter_map(|(name, role)| Some((name, new_role(name, role)?)));
    let added: Vec<_> = added.filter(|change| !changed.contains(change)).collect();
    if !added.is_empty() {
        editor.add_clips(list, &added);
        changed.extend(added);
    }
    let disabled = changed.into_iter().filter(|(_, role)| *role == DISABLED).map(|(name, _)| name.clone()).collect();

    let edited = editor.finish();
    let mut problems = Vec::new();
    Sidecar::parse(Path::new(TOML_SUFFIX), edited.as_bytes(), &mut problems);
    if has_errors(&problems) {
        return Err(Problem::error(&text.origin, "this layout can't be edited safely; change \"class\" by hand"));
    }
    Ok((edited, disabled))
}

fn entry<'a>(table: Node<'a>, key: &str) -> Option<Node<'a>> {
    table.entries()?.into_iter().find(|entry| entry.key == key)
}

struct Editor<'a> {
    text: &'a Text,
    /// None overlap. Those at one place stay in order.
    splices: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.splices.push((at..at, text.into()));
    }

    fn set_class(&mut self, root: Node, class: &str) {
        let text = &self.text.text;
        let class = quote(class);
        if let Some(span) = entry(root, "class").and_then(Node::span) {
            return self.splices.push((span, class));
        }
        // It goes under a comment that heads the file, but above one that is about the first item.
        let lines = || text.split_inclusive('\n');
        let comment = lines().take_while(|line| line.trim_start().starts_with('#')).count();
        let blank = lines().skip(comment).take_while(|line| line.trim().is_empty() && line.ends_with('\n')).count();
        let at = if blank > 0 { lines().take(comment + blank).map(str::len).sum() } else { 0 };
        let breaks = if text[at..].trim_start().starts_with(['[', '#']) { 2 } else { 1 };
        self.insert(at, format!("class = {class}{}", self.text.newline().repeat(breaks)));
    }

    fn set_role(&mut self, clip: Node, role: &str) {
        if let Some(span) = entry(clip, "role").and_then(Node::span) {
            return self.splices.push((span, quote(role)));
        }
        let Some((name, value)) = entry(clip, "name").and_then(|name| Some((name, name.span()?))) else { return };
        if clip.value().is_some() {
            return self.insert(value.end, format!(", role = \"{role}\""));
        }
        let text = &self.text.text;
        // What stands before `name` on its line is indentation, or the `clip.` of a dotted key.
        let indent = text[..name.offset()].rsplit('\n').next().unwrap_or_default();
        let line_end = text[value.end..].find(['\r', '\n']).map_or(text.len(), |length| value.end + length);
        self.insert(line_end, format!("{}{indent}role = \"{role}\"", self.text.newline()));
    }

    /// Adds clips, each with just a name and a role, to the sidecar's `list` of clips, in the form that the list is written in.
    fn add_clips(&mut self, list: Option<Node>, roles: &[(&String, &str)]) {
        let text = &self.text.text;
        let newline = self.text.newline();
        let each = |form: &dyn Fn(String, &str) -> String| {
            roles.iter().map(|(name, role)| form(quote(name), role)).collect::<String>()
        };
        if let Some((list, span)) = list.and_then(|list| Some((list, list.span()?))) {
            let clips = each(&|name, role| format!("{{ name = {name}, role = \"{role}\" }}, "));
            if list.is_list() {
                return self.insert(span.start + 1, clips);
            }
            self.insert(span.start, format!("[{clips}"));
            return self.insert(span.end, "]");
        }
        if let Some(only) = list.filter(|list| !list.is_list()) {
            // `[clip]` becomes `[[clip]]`.
            let (open, close) = (text[..only.offset()].trim_end(), text[only.offset()..].find(']'));
            if let (true, Some(close)) = (open.ends_with('['), close) {
                self.insert(open.len(), "[");
                self.insert(only.offset() + close, "]");
            }
        }
        if !text.is_empty() && !text.ends_with('\n') {
            self.insert(text.len(), newline);
        }
        self.insert(
            text.len(),
            each(&|name, role| format!("{newline}[[clip]]{newline}name = {name}{newline}role = \"{role}\"{newline}")),
        );
    }

    fn finish(mut self) -> String {
        self.splices.sort_by_key(|(span, _)| span.start);
        let mut edited = String::new();
        let mut copied = 0;
        for (span, new) in self.splices {
            edited.extend([&self.text.text[copied..span.start], &new]);
            copied = span.end;
        }
        edited + &self.text.text[copied..]
    }
}

fn warnings(model: &Path, sidecar: &Path, disabled: &[String], class: &str) -> Vec<Problem> {
    let source = load(model, &Folders::default(), &classes::ClassFiles::default()).source;
    let disabled = disabled.iter().map(|name| {
        let clip = source.iter().flat_map(|source| &source.clips).find(|clip| clip.name == *name);
        let origin = clip.map_or_else(|| Origin::new(sidecar), |clip| clip.origin.clone());
        Problem::warning(&origin, format!("clip {name:?} is now disabled, since class {class:?} doesn't list it"))
    });
    let mut warnings: Vec<_> = disabled.collect();
    // The change itself has been made, so what it leaves to be mended is no error of this call's.
    warnings.extend(source.map_or_else(|problems| problems, |source| source.check(&Registry::new())).into_iter().map(
        |problem| match problem.severity {
            Severity::Error => {
                Problem::warning(&problem.origin, format!("the model doesn't build yet: {}", problem.message))
            }
            Severity::Warning => problem,
        },
    ));
    warnings
}
