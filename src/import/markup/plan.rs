//! Goes through the files, and decides which take each clip draws on, and which clip it amends.
//!
//! A file's takes are known before those of the files that it includes, and its clips after theirs. So markup that belongs
//! to no model can cut the takes of the file that includes it, and that file can then amend the cuts.

use super::files::{Borrowed, File, Markup};
use crate::{
    Origin,
    author::{ClipSource, ModelSource, Ref, Retarget, RootMotionSource, Take, TakeRef},
    import::{
        inputs::Inputs,
        sidecar::{Clip, Logic},
    },
};
use std::{
    collections::{BTreeSet, HashMap, HashSet},
    mem,
};

/// A take that the model has, or could borrow.
pub(super) struct Offer {
    /// `None` for one of the model's own.
    pub lender: Option<usize>,
    /// Its index in its file.
    pub take: usize,
    pub name: String,
    /// Whether that is its file's name.
    pub is_renamed: bool,
    /// The file that brings it: of several, the one that is read last.
    pub file: usize,
    /// Whether it is a clip of its own, if no clip draws on it.
    pub listed: bool,
    /// The files whose clips draw on it.
    pub drawn_by: BTreeSet<usize>,
    /// The line that leaves out the clip that it is.
    pub left_out: Option<Origin>,
    /// The glob that found it, if one did.
    pub glob: Option<Origin>,
    /// What its frames count in.
    pub fps: Option<f64>,
    /// The settings of the animation file that it comes with, for clips that have none of their own.
    pub root_motion: Option<RootMotionSource>,
    pub mirror: Option<bool>,
}

impl Offer {
    /// Whether it is a clip of its own, as far as the files have been read.
    pub fn is_whole(&self) -> bool {
        self.listed && self.drawn_by.is_empty()
    }
}

/// A clip, as one file leaves it.
#[derive(Clone)]
pub(super) struct Entry {
    pub source: ClipSource,
    /// `None` if its take is not found.
    pub offer: Option<usize>,
    pub retarget: Option<(Retarget, Origin)>,
    /// The file that writes or amends it.
    pub file: usize,
    /// The file that wrote the clip that it amends, or else the same.
    pub first: usize,
    /// The file that borrows its take.
    pub borrower: usize,
    /// The line that leaves it out.
    pub left_out: Option<Origin>,
    /// The file that gives its `speed`.
    pub speed_from: Option<usize>,
}

/// An offer, under the name that one file knows it by.
#[derive(Clone)]
struct Named {
    offer: usize,
    name: String,
}

/// What a file can refer to: in the first tier its own takes, in the second those of the files that it includes, and in
/// the third, if it belongs to no model, the others that its host has so far.
pub(super) struct Scope {
    takes: [Vec<Named>; 3],
    /// The model that messages say has these takes.
    owner: String,
}

impl Scope {
    /// Whether it has no takes but other files', and so is there to mark those up.
    pub fn is_borrowed(&self) -> bool {
        self.takes[..2].iter().all(Vec::is_empty)
    }

    /// The takes that indices count through.
    fn near(&self) -> Vec<&Named> {
        let tiers = if self.is_borrowed() { &self.takes[2..] } else { &self.takes[..2] };
        let mut seen = HashSet::new();
        tiers.iter().flatten().filter(|named| seen.insert(named.offer)).collect()
    }

    /// The offers that `only_clips` chooses among.
    pub fn offers(&self) -> Vec<usize> {
        self.near().iter().map(|named| named.offer).collect()
    }

    /// The offer that a clip means. A name is looked for tier by tier.
    fn find(&self, clip: &ClipSource) -> crate::Result<usize> {
        let take = match &clip.take {
            TakeRef::Shared(take) => take.clone(),
            _ => Ref::from(clip.name.as_str()),
        };
        let has_name = |tier: &&Vec<Named>| tier.iter().any(|it| matches!(&take, Ref::Name(name) if *name == it.name));
        let mut takes = self.takes.iter().find(has_name).map_or_else(|| self.near(), |tier| tier.iter().collect());
        let mut seen = HashSet::new();
        takes.retain(|named| seen.insert((named.offer, &named.name)));
        if let (TakeRef::Auto, [only]) = (&clip.take, &takes[..]) {
            return Ok(only.offer);
        }
        let mut model = ModelSource::new(&self.owner);
        model.takes.extend(takes.iter().map(|named| Take::new(&named.name)));
        Ok(takes[model.take_index(take)?].offer)
    }
}

/// What a clip with no `take` or `file` is about.
enum Subject {
    Entry(usize),
    Offer(usize),
}

#[derive(Default)]
pub(super) struct Plan {
    /// In the order of the built model's clips. The model's own takes come first.
    pub offers: Vec<Offer>,
    pub entries: Vec<Entry>,
    pub logic: Logic,
    /// Whether clips are given their takes by index. If not, they keep them as written, for the builder to find.
    pub pins: bool,
    /// Whether a file is missing that may have had whatever else is.
    pub is_incomplete: bool,
    offer_of: HashMap<(Option<usize>, usize), usize>,
    entries_named: HashMap<String, Vec<usize>>,
    /// Each file that has been reached, in that order, with the takes that it brings itself.
    brought: Vec<(usize, Vec<Named>)>,
}

impl Plan {
    /// Takes the files' clips and logic.
    pub fn new(markup: &mut Markup, model: &ModelSource, inputs: &mut Inputs) -> Plan {
        let sidecar = markup.sidecar();
        // Takes are about to join the model's list, or stay out of it, that must not shift what a name or an index finds.
        let pins = markup.files.len() > 1
            || sidecar.only_clips.is_some()
            || !sidecar.without.is_empty()
            || sidecar.clips.iter().any(|clip| clip.file.is_some() || clip.retarget.is_some());
        let mut plan = Plan { pins, is_incomplete: markup.is_incomplete, ..Plan::default() };
        plan.visit(markup, markup.own(), model, inputs);
        plan
    }

    fn visit(&mut self, markup: &mut Markup, file: usize, model: &ModelSource, inputs: &mut Inputs) {
        if self.brought.iter().any(|(known, _)| *known == file) {
            return;
        }
        let takes = self.bring(markup, file, model, inputs);
        self.brought.push((file, takes));
        for included in markup.files[file].includes.clone() {
            self.visit(markup, included, model, inputs);
        }
        let scope = self.scope(markup, file, model, inputs);
        for clip in mem::take(&mut markup.files[file].sidecar.clips) {
            let entry = self.entry(clip, markup, file, &scope, inputs);
            if let Some(offer) = entry.offer {
                self.offers[offer].drawn_by.insert(file);
            }
            self.entries_named.entry(entry.source.name.clone()).or_default().push(self.entries.len());
            self.entries.push(entry);
        }
        self.select(markup, file, &scope, inputs);
        mem::take(&mut markup.files[file].sidecar.logic).add_over(&mut self.logic);
        if markup.files[file].animation_file.is_some() {
            self.keep_settings(markup, file);
        }
    }

    /// The takes of a file's own model and of its `takes_from`.
    fn bring(&mut self, markup: &Markup, file: usize, model: &ModelSource, inputs: &Inputs) -> Vec<Named> {
        let fps = markup.files[file].sidecar.fps;
        let own = if file == markup.own() { Some(None) } else { markup.files[file].lender.map(Some) };
        let own = own.map(|lender| Borrowed { lender, name_after_file: false, glob: None });
        let mut brought = Vec::new();
        for borrowed in own.iter().chain(&markup.files[file].borrowed) {
            let source = borrowed.lender.map_or(model, |lender| &inputs.lenders[lender].source);
            let names = if borrowed.name_after_file { names_after_file(source) } else { names_of(source) };
            for (take, name) in names {
                let index = self.offer(borrowed.lender, take, &source.takes[take], file);
                let offer = &mut self.offers[index];
                offer.listed = borrowed.lender.is_some() || source.takes[take].listed;
                offer.file = file;
                offer.glob = borrowed.glob.clone();
                offer.fps = fps.or(offer.fps);
                if borrowed.name_after_file {
                    offer.name = name.clone();
                    offer.is_renamed = true;
                }
                brought.push(Named { offer: index, name });
            }
        }
        brought
    }

    /// The index of the offer of a take. A new one is not listed.
    fn offer(&mut self, lender: Option<usize>, index: usize, take: &Take, file: usize) -> usize {
        *self.offer_of.entry((lender, index)).or_insert_with(|| {
            self.offers.push(Offer {
                lender,
                take: index,
                name: take.name.clone(),
                is_renamed: false,
                file,
                listed: false,
                drawn_by: BTreeSet::new(),
                left_out: None,
                glob: None,
                fps: take.fps,
                root_motion: None,
                mirror: None,
            });
            self.offers.len() - 1
        })
    }

    fn scope(&self, markup: &Markup, file: usize, model: &ModelSource, inputs: &Inputs) -> Scope {
        let mut takes = [Vec::new(), Vec::new(), Vec::new()];
        let in_sight = markup.in_sight(file);
        for (other, brought) in &self.brought {
            let tier = match markup.files[file].reach.contains(other) {
                true => usize::from(*other != file),
                false if in_sight.contains(other) => 2,
                false => continue,
            };
            takes[tier].extend_from_slice(brought);
        }
        let owner = markup.files[markup.host(file)].lender.map_or(model, |lender| &inputs.lenders[lender].source);
        Scope { takes, owner: owner.name.clone() }
    }

    fn entry(&mut self, mut clip: Clip, markup: &Markup, file: usize, scope: &Scope, inputs: &mut Inputs) -> Entry {
        let fps = markup.files[file].sidecar.fps.filter(|_| markup.files.len() > 1);
        let is_bare = clip.file.is_none() && matches!(clip.source.take, TakeRef::Auto);
        let subject = is_bare.then(|| self.subject(&clip.source.name, markup, file, scope)).flatten();
        let blank = ClipSource::new(&clip.source.name).origin(clip.source.origin.clone());
        let fresh = |offer, borrower| Entry {
            source: blank,
            offer,
            retarget: None,
            file,
            first: file,
            borrower,
            left_out: None,
            speed_from: None,
        };
        let (mut entry, amends) = match subject {
            Some(Subject::Entry(base)) => (Entry { file, left_out: None, ..self.entries[base].clone() }, true),
            Some(Subject::Offer(offer)) => {
                let bringer = self.offers[offer].file;
                (Entry { first: bringer.min(file), ..fresh(Some(offer), bringer) }, bringer < file)
            }
            None if clip.file.is_some() => (fresh(self.offer_in_file(&clip, file, inputs), file), false),
            None => {
                let offer = scope.find(&clip.source).map_err(|why| {
                    if self.pins && !self.is_incomplete {
                        inputs.error(&clip.source.origin, format!("clip {:?}: {why}", clip.source.name));
                    }
                });
                (fresh(offer.ok(), offer.map_or(file, |offer| self.offers[offer].file)), false)
            }
        };
        if entry.offer.is_some() {
            inputs.problems.extend(clip.missing_events(&entry.source));
        }
        entry.retarget = clip.retarget.take().or(entry.retarget);
        entry.speed_from = clip.source.ground_speed.map(|_| file).or(entry.speed_from);
        let is_repeated = self.entries_named(&clip.source.name).any(|(_, other)| other.file == file);
        if amends {
            let origin = clip.source.origin.clone();
            clip.amend(&mut entry.source);
            // Its frames stay in the numbering that they have in the included file.
            entry.source.fps = entry.source.fps.or(entry.offer.and_then(|offer| self.offers[offer].fps)).or(fps);
            if is_repeated {
                entry.source.origin = origin;
            }
        } else {
            entry.source = ClipSource { fps: clip.source.fps.or(fps), ..clip.source };
        }
        entry
    }

    fn entries_named(&self, name: &str) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries_named.get(name).into_iter().flatten().map(|index| (*index, &self.entries[*index]))
    }

    /// The clip or the whole take that has this name so far, as `file` sees it. Those that it reaches come first.
    fn subject(&self, name: &str, markup: &Markup, file: usize, scope: &Scope) -> Option<Subject> {
        let reach = &markup.files[file].reach;
        let in_sight = markup.in_sight(file);
        let is_visible = |other: usize| other != file && in_sight.contains(&other);
        let entries = self.entries_named(name).filter(|(_, entry)| is_visible(entry.file));
        let entry =
            entries.map(|(index, it)| ((reach.contains(&it.first), it.left_out.is_none(), it.file), index)).max();

        let mut offers = BTreeSet::new();
        for (tier, takes) in scope.takes.iter().enumerate() {
            for Named { offer: index, .. } in takes.iter().filter(|named| named.name == name) {
                let offer = &self.offers[*index];
                if !offer.drawn_by.iter().any(|other| is_visible(*other)) {
                    offers.insert(((tier < 2, offer.left_out.is_none(), offer.file), *index));
                }
            }
        }
        match (entry, offers.pop_last()) {
            (Some((rank, entry)), offer) if offer.is_none_or(|(other, _)| other <= rank) => Some(Subject::Entry(entry)),
            // Several takes of one name are for `Scope::find` to report.
            (_, Some((rank, offer))) if offers.last().is_none_or(|(other, _)| *other < rank) => {
                Some(Subject::Offer(offer))
            }
            _ => None,
        }
    }

    /// The take that a clip with a `file` means.
    fn offer_in_file(&mut self, clip: &Clip, file: usize, inputs: &mut Inputs) -> Option<usize> {
        let Clip { source: clip, lender, .. } = clip;
        let other = &inputs.lenders[(*lender)?].source;
        let take = match (other.take_of(clip), &clip.take) {
            (Some(take), _) => Ok(take),
            (None, TakeRef::Shared(take)) => other.take_index(take.clone()),
            (None, _) => other.take_index(clip.name.as_str()),
        };
        let offer = take.map(|take| self.offer(*lender, take, &other.takes[take], file));
        offer.map_err(|why| inputs.error(&clip.origin, format!("clip {:?}: {why}", clip.name))).ok()
    }

    /// An animation file's root motion and mirroring go with its takes, and leave the model's others alone.
    fn keep_settings(&mut self, markup: &Markup, file: usize) {
        let File { sidecar, reach, .. } = &markup.files[file];
        let is_its = |offer: &&mut Offer| reach.contains(&offer.file) || !offer.drawn_by.is_disjoint(reach);
        for offer in self.offers.iter_mut().filter(is_its) {
            if sidecar.gives("root_motion") {
                offer.root_motion = Some(sidecar.root_motion.clone());
            }
            offer.mirror = sidecar.mirror_all.or(offer.mirror);
        }
    }
}

/// Each take's index and name.
fn names_of(source: &ModelSource) -> Vec<(usize, String)> {
    source.takes.iter().map(|take| take.name.clone()).enumerate().collect()
}

/// The same, named after the file. Takes with no keys are passed over if another has some, since exporters add them.
fn names_after_file(source: &ModelSource) -> Vec<(usize, String)> {
    let mut takes = names_of(source);
    let is_keyed = |take: usize| !source.takes[take].channels.is_empty();
    if takes.iter().any(|(take, _)| is_keyed(*take)) {
        takes.retain(|(take, _)| is_keyed(*take));
    }
    match takes[..] {
        [(only, _)] => vec![(only, source.name.clone())],
        _ => takes.into_iter().map(|(take, name)| (take, format!("{}/{name}", source.name))).collect(),
    }
}
