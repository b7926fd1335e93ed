//! Reads a sidecar, the files that it includes at any depth, and the model files that they name.

use super::files::{Borrowed, File, Markup};
use crate::{
    Origin,
    import::{
        files::{names, text::MAX_DEPTH},
        inputs::Inputs,
        lender::SharedRetarget,
        problems::has_errors,
        search::{self, Included},
        sidecar::{self, Sidecar},
        stamp::Dependency,
    },
};
use std::{
    collections::{BTreeSet, HashMap},
    mem,
    path::{Path, PathBuf},
};

impl Markup {
    /// The markup of the model at `inputs.path`.
    pub fn read(inputs: &mut Inputs) -> Markup {
        let path = inputs.report(sidecar::find(inputs.path, inputs.folders)).flatten();
        let (sidecar, hash) = path.as_ref().and_then(|path| inputs.markup_file(path)).unzip();
        inputs.stamp.sidecar = hash;
        let folder = names::folder_of(inputs.path);
        let markup = Markup { files: Vec::new(), is_incomplete: false };
        let mut reader = Reader { inputs, markup, open: Vec::from_iter(path), host: None, done: HashMap::new() };
        reader.add(sidecar.unwrap_or_default(), folder, None);
        reader.markup
    }

    /// Reads the model files that takes are borrowed from.
    pub fn open_lenders(&mut self, inputs: &mut Inputs) {
        let own = self.own();
        let body = inputs.storage().identity(inputs.path);
        for (index, file) in self.files.iter_mut().enumerate().rev() {
            if let Some((path, origin)) = &file.animation_file {
                file.lender = inputs.lender(path, origin);
                self.is_incomplete |= file.lender.is_none();
            }
            for item in &file.sidecar.takes_from {
                let animation_file = file.animation_file.as_ref().map(|(path, _)| path.as_path());
                let paths = inputs.takes_from(&file.folder, item, animation_file);
                let glob = search::has_wildcards(&item.files).then(|| item.origin.clone());
                self.is_incomplete |= paths.is_empty();
                for path in paths {
                    let is_body = index != own && inputs.storage().identity(&path) == body;
                    let lender = if is_body { None } else { inputs.lender(&path, &item.origin) };
                    if is_body || lender.is_some() {
                        let name_after_file = item.name_after_file;
                        file.borrowed.push(Borrowed { lender, name_after_file, glob: glob.clone() });
                    } else {
                        self.is_incomplete = true;
                    }
                }
            }
            for clip in &mut file.sidecar.clips {
                if let Some((written, origin)) = &clip.file {
                    clip.lender = inputs.lender(&inputs.folders.locate(&file.folder, written), origin);
                }
            }
        }
    }
}

struct Reader<'a, 'b> {
    inputs: &'a mut Inputs<'b>,
    markup: Markup,
    /// The files that are being read. Each includes the next.
    open: Vec<PathBuf>,
    /// The identity of the innermost animation file among them, if there is one.
    host: Option<PathBuf>,
    /// The index of each file that has been read, by the identities of its markup and of the animation file that it is for.
    done: HashMap<[Option<PathBuf>; 2], Option<usize>>,
}

impl Reader<'_, '_> {
    /// Adds the files that a sidecar includes, and then the sidecar. Returns its index.
    fn add(&mut self, mut sidecar: Sidecar, folder: &Path, animation_file: Option<(PathBuf, Origin)>) -> usize {
        let includes: Vec<_> = sidecar.include.iter().filter_map(|item| self.include(folder, item)).collect();
        self.markup.is_incomplete |= includes.len() < sidecar.include.len();
        let files = &mut self.markup.files;
        let index = files.len();
        let mut reach = BTreeSet::from([index]);
        let mut parts = reach.clone();
        for included in includes.iter().map(|included| &files[*included]) {
            reach.extend(&included.reach);
            if included.animation_file.is_none() {
                parts.extend(&included.parts);
            }
        }
        files.push(File {
            retarget: SharedRetarget::new(mem::take(&mut sidecar.retarget)),
            sidecar,
            folder: folder.to_owned(),
            animation_file,
            lender: None,
            factor: None,
            borrowed: Vec::new(),
            includes,
            reach,
            parts,
        });
        index
    }

    /// The index of the file that an item of `include` stands for.
    ///
    /// One that is included twice is read once. But markup that belongs to no model is read for each animation file that has it
    /// as a part, since it may cut the takes of each.
    fn include(&mut self, folder: &Path, item: &(String, Origin)) -> Option<usize> {
        let origin = &item.1;
        let Included { markup, animation_file } = self.inputs.included(folder, item)?;
        let storage = self.inputs.storage();
        let identity = |path: &Path| storage.identity(path);
        let host = animation_file.as_deref().map(identity).or_else(|| self.host.clone());
        let identities = [markup.as_deref().map(identity), host.clone()];
        if let Some(&known) = self.done.get(&identities) {
            return known;
        }
        if let Some(start) = self.open.iter().position(|open| Some(identity(open)) == identities[0]) {
            let cycle = self.open[start..].iter().chain([&self.open[start]]);
            let files: Vec<_> = cycle.map(|path| names::file_name(path)).collect();
            let chain = format!("{} includes {}", files[0], files[1..].join(", which includes "));
            self.inputs.error(origin, format!("this makes a cycle of includes: {chain}"));
            return None;
        }
        if self.open.len() > MAX_DEPTH {
            self.inputs.error(origin, format!("includes are nested more than {MAX_DEPTH} deep"));
            return None;
        }
        let animation_file = animation_file.map(|path| (path, origin.clone()));
        let outer = mem::replace(&mut self.host, host);
        let index = match markup {
            Some(path) => self.read(&path, animation_file),
            None => Some(self.add(Sidecar::default(), folder, animation_file)),
        };
        self.host = outer;
        self.done.insert(identities, index);
        index
    }

    fn read(&mut self, path: &Path, animation_file: Option<(PathBuf, Origin)>) -> Option<usize> {
        let (sidecar, hash) = self.inputs.markup_file(path)?;
        self.inputs.stamp.markup.push(Dependency::new(self.inputs.path, path, Some(hash)));
        // Every file of valid TOML that says anything has a key.
        self.markup.is_incomplete |= sidecar.keys.is_empty() && has_errors(&self.inputs.problems);
        self.open.push(path.to_owned());
        let index = self.add(sidecar, names::folder_of(path), animation_file);
        self.open.pop();
        Some(index)
    }
}
