//! Decides which clips the model keeps: `only_clips`, `[without]`, and which of several with one name wins.

use super::{
    files::{File, Markup},
    plan::{Entry, Plan, Scope},
};
use crate::{
    Origin, Problem, Role,
    author::{ClipSource, Reference},
    import::{inputs::Inputs, problems::did_you_mean, sidecar::Unwanted},
};
use std::collections::{BTreeMap, HashMap, HashSet};

impl Plan {
    /// Applies a file's `only_clips` and `[without]`, before its own logic is added.
    pub(super) fn select(&mut self, markup: &Markup, file: usize, scope: &Scope, inputs: &mut Inputs) {
        let File { sidecar, reach, .. } = &markup.files[file];
        let is_incomplete = self.is_incomplete;
        let mut unknown = |key: &str, kind: &str, name: &str, origin: &Origin, known: &[&str]| {
            if !is_incomplete {
                let hint = did_you_mean(name, known.iter().copied());
                inputs.error(origin, format!("{key}: there is no {kind} {name:?}{hint}"));
            }
        };

        let offers: HashSet<_> = scope.offers().into_iter().collect();
        let offers = self.offers.iter_mut().enumerate().filter(|(index, it)| offers.contains(index) && it.is_whole());
        let among = if scope.is_borrowed() { markup.in_sight(file) } else { reach };
        let entries = self.entries.iter_mut().filter(|entry| among.contains(&entry.file));
        // Each clip's name, whether this file has a `[[clip]]` for it, and the line that leaves it out.
        let mut clips: Vec<(&str, bool, &mut Option<Origin>)> = Vec::new();
        clips.extend(offers.map(|(_, offer)| (offer.name.as_str(), false, &mut offer.left_out)));
        clips.extend(entries.map(|entry| (entry.source.name.as_str(), entry.file == file, &mut entry.left_out)));
        let known: Vec<&str> = clips.iter().map(|(name, ..)| *name).collect();
        let is_known: HashSet<&str> = known.iter().copied().collect();

        if let Some(only) = &sidecar.only_clips {
            for (name, origin) in only.names.iter().filter(|(name, _)| !is_known.contains(name.as_str())) {
                unknown("\"only_clips\"", "clip", name, origin, &known);
            }
            let listed: HashSet<&str> = only.names.iter().map(|(name, _)| name.as_str()).collect();
            for (name, is_written, left_out) in &mut clips {
                **left_out = (!*is_written && !listed.contains(name)).then(|| only.origin.clone());
            }
        }
        for Unwanted { kind, name, origin } in &sidecar.without {
            if *kind != "clip" {
                if let Err(known) = self.logic.remove(kind, name) {
                    unknown("[without]", &format!("included {kind}"), name, origin, &known);
                }
            } else if is_known.contains(name.as_str()) {
                for (_, _, left_out) in clips.iter_mut().filter(|(other, ..)| other == name) {
                    **left_out = Some(origin.clone());
                }
            } else {
                unknown("[without]", kind, name, origin, &known);
            }
        }
    }

    /// Removes the clips that are left out or replaced, and unlists the whole takes that are.
    pub(super) fn settle(&mut self, inputs: &mut Inputs) {
        // Of the clips with one name, one that is kept wins, and then the one from the latest file. Those that tie all
        // stay: takes may share a name, and the builder reports clips that do.
        let whole = self.offers.iter().filter(|offer| offer.is_whole());
        let clips = self.entries.iter().map(|entry| (&entry.source.name, &entry.left_out, entry.file));
        let mut winners = HashMap::<String, (bool, usize)>::new();
        for (name, left_out, file) in clips.chain(whole.map(|offer| (&offer.name, &offer.left_out, offer.file))) {
            let winner = winners.entry(name.clone()).or_default();
            *winner = (*winner).max((left_out.is_none(), file));
        }
        let wins = |name: &String, left_out: &Option<Origin>, file: usize| {
            name.is_empty() || winners[name] == (left_out.is_none(), file)
        };

        // An amended clip keeps its place among the cuts of its take.
        let mut places = HashMap::new();
        for (place, entry) in self.entries.iter().enumerate() {
            places.entry(entry.source.name.clone()).or_insert(place);
        }
        self.entries.retain(|entry| wins(&entry.source.name, &entry.left_out, entry.file));
        self.entries.sort_by_key(|entry| places[&entry.source.name]);
        for (index, offer) in self.offers.iter_mut().enumerate().filter(|(_, offer)| offer.is_whole()) {
            let is_winner = wins(&offer.name, &offer.left_out, offer.file);
            offer.listed = is_winner && offer.left_out.is_none();
            if let Some(origin) = offer.left_out.as_ref().filter(|_| is_winner) {
                self.entries.push(Entry {
                    speed_from: None,
                    source: ClipSource::new(&offer.name).origin(origin.clone()),
                    offer: Some(index),
                    retarget: None,
                    file: offer.file,
                    first: offer.file,
                    borrower: offer.file,
                    left_out: Some(origin.clone()),
                });
            }
        }
        self.report_missed_clips(inputs);
        self.remove_left_out();
        self.warn_of_shared_names(inputs);
    }

    /// The builder will find these too, but can't tell that a line of the sidecar is the cause.
    fn report_missed_clips(&self, inputs: &mut Inputs) {
        let left_out = self.entries.iter().filter_map(|entry| Some((&entry.source.name, entry.left_out.as_ref()?)));
        let left_out: HashMap<_, _> = left_out.collect();
        for user in self.logic.users() {
            if let Some((clip, origin)) = user.clips.iter().find_map(|clip| left_out.get_key_value(*clip)) {
                let kind = user.kind;
                let name = user.name;
                let fault = format!("this leaves out clip {clip:?}, which {kind} {name:?} ({}) plays", user.origin);
                inputs.error(origin, format!("{fault}; keep the clip, or name the {kind} under [without]"));
            }
        }
    }

    /// A clip that gives an additive one its reference pose stays, disabled.
    fn remove_left_out(&mut self) {
        let kept = self.entries.iter().filter(|entry| entry.left_out.is_none());
        let references = kept.filter_map(|entry| match &entry.source.additive {
            Some(Reference::Clip(name, _)) => Some(name.clone()),
            _ => None,
        });
        let references: HashSet<_> = references.collect();
        self.entries.retain(|entry| entry.left_out.is_none() || references.contains(&entry.source.name));
        for entry in self.entries.iter_mut().filter(|entry| entry.left_out.is_some()) {
            entry.source.role = Some(Role::Disabled);
        }
    }

    /// A folder of downloads whose takes are all called `mixamo.com` gives clips that can't be told apart.
    fn warn_of_shared_names(&self, inputs: &mut Inputs) {
        let mut named = BTreeMap::<_, Vec<_>>::new();
        for offer in self.offers.iter().filter(|offer| offer.is_whole() && offer.glob.is_some()) {
            named.entry(&offer.name).or_default().push(offer);
        }
        for (name, offers) in named {
            let files: HashSet<_> = offers.iter().map(|offer| offer.lender).collect();
            if let (2.., Some(glob)) = (files.len(), &offers[0].glob) {
                let fault =
                    format!("{} files have a take called {name:?}, so their clips share that name", files.len());
                let advice = "to call each after its file, write { files = \"...\", name_after_file = true }";
                let advice = if offers[0].is_renamed { "rename a file" } else { advice };
                inputs.problems.push(Problem::warning(glob, format!("{fault}; {advice}")));
            }
        }
    }
}
