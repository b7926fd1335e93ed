//! Edits that need more than a field: finding a clip to change, and bringing in takes from another file.

use super::{
    Channel, ClipSource, ModelSource, Ref, Take,
    check::takes::Property,
    report::{Names, label, listed},
};
use crate::{Error, Problem, Result};
use std::{collections::BTreeSet, ops::Range};

impl ModelSource {
    /// The index of a take. A name that several takes share is an error.
    pub fn take_index(&self, take: impl Into<Ref>) -> Result<usize> {
        match take.into() {
            Ref::Index(index) => self.take_names().index(index).map_err(Error::Invalid),
            Ref::Name(name) => self.only("take", &name, self.takes.iter().map(|take| take.name.as_str())),
        }
    }

    /// The index of the shared take that a clip draws on, if that is clear.
    #[cfg(feature = "import")]
    pub(crate) fn take_of(&self, clip: &ClipSource) -> Option<usize> {
        clip.take_in(&self.take_names(), self.takes.len()).ok()?
    }

    /// The clip with this name, to edit. A take that no clip draws on is given the clip that it would have become, and
    /// keeps its index in the built model.
    ///
    /// ```
    /// # use throng::author::*;
    /// # let mut source = ModelSource::new("fox").joint(JointSource::new("root")).take(Take::new("Walk").length(1.0));
    /// source.clip_mut("Walk")?.events.push(EventSource::at("Step", 0.25).track("Feet"));
    /// assert_eq!(source.build()?.clips().len(), 1);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn clip_mut(&mut self, name: &str) -> Result<&mut ClipSource> {
        let mut whole = self.whole_takes();
        let index = self.only("clip", name, self.clips.iter().chain(&whole).map(|clip| clip.name.as_str()))?;
        Ok(match index.checked_sub(self.clips.len()) {
            Some(take) => self.clips.push_mut(whole.swap_remove(take)),
            None => &mut self.clips[index],
        })
    }

    /// The clip that draws on a take, to edit, made as by [`clip_mut`](Self::clip_mut) if there is none. This reaches
    /// takes that share a name or have none. A take that is cut into several clips is an error.
    pub fn clip_of_take_mut(&mut self, take: impl Into<Ref>) -> Result<&mut ClipSource> {
        let (take, names) = (self.take_index(take)?, self.take_names());
        let draws = |clip: &usize| self.clips[*clip].take_in(&names, self.takes.len()) == Ok(Some(take));
        match (0..self.clips.len()).filter(draws).collect::<Vec<_>>()[..] {
            [] => Ok(self.clips.push_mut(ClipSource::whole(take, &self.takes[take]))),
            [clip] => Ok(&mut self.clips[clip]),
            ref several => {
                let clips = listed(several.iter().map(|clip| label(&self.clips[*clip].name, *clip)));
                Err(Error::Invalid(format!("take {} is cut into clips {clips}; name one", names.label(take))))
            }
        }
    }

    /// Adds all of another model's takes, as [`add_take_from`](Self::add_take_from) does, and gives their indices here.
    pub fn add_takes_from(&mut self, other: &ModelSource) -> Range<usize> {
        let first = self.takes.len();
        self.adopt(other, 0..other.takes.len());
        first..self.takes.len()
    }

    /// Adds one of another model's takes, and gives its index here.
    ///
    /// Channels are matched to joints and morph targets by name. Those that match none are left out, and the build
    /// warns of them by name. A joint with no channel stays at this model's rest.
    pub fn add_take_from(&mut self, other: &ModelSource, take: impl Into<Ref>) -> Result<usize> {
        let take = other.take_index(take)?;
        self.adopt(other, take..take + 1);
        Ok(self.takes.len() - 1)
    }

    fn adopt(&mut self, other: &ModelSource, takes: Range<usize>) {
        self.add_scale_joints(other);
        let [own, theirs] = [&*self, other].map(|model| {
            let joints = Names::new("joint", model.joints.iter().map(|joint| &joint.name));
            [joints, Names::new("morph target", model.morphs.iter().map(|morph| &morph.name))]
        });
        // Several meshes can each have a target of one name, so of like names the first takes the first, and so on.
        let counterpart = |channel: &Channel| {
            let kind = usize::from(channel.property() == Property::Weight);
            let index = theirs[kind].resolve(&channel.target).map_err(|_| (kind, channel.target.to_string()))?;
            let name = if kind == 0 { &other.joints[index].name } else { &other.morphs[index].name };
            let (here, there) = (own[kind].all(name), theirs[kind].all(name));
            let place = there.binary_search(&index).ok().filter(|_| here.len() == there.len());
            place.map(|place| here[place]).ok_or_else(|| (kind, theirs[kind].label(index)))
        };

        let (mut adopted, mut problems) = (Vec::new(), Vec::new());
        for (index, take) in takes.clone().zip(&other.takes[takes]) {
            let (mut channels, mut lacked) = (Vec::new(), [BTreeSet::new(), BTreeSet::new()]);
            for channel in &take.channels {
                match counterpart(channel) {
                    Ok(target) => channels.push(Channel { target: target.into(), ..channel.clone() }),
                    Err((kind, name)) => drop(lacked[kind].insert(name)),
                }
            }
            let origin = super::check::events::either(&take.origin, &other.origin);
            for (names, what) in lacked.into_iter().zip(["joints", "morph targets"]).filter(|it| !it.0.is_empty()) {
                let (take, names) = (label(&take.name, index), listed(names.into_iter()));
                let fault = format!("take {take} animates {what} that model {:?} lacks: {names}", self.name);
                problems.push(Problem::warning(origin, format!("{fault}; their channels are left out")));
            }
            // The channels left out may have been the longest.
            let (name, length) = (take.name.clone(), Some(take.seconds()));
            adopted.push(Take { name, channels, length, fps: take.fps, listed: take.listed, origin: origin.clone() });
        }
        if !adopted.is_empty() && self.conversion != other.conversion {
            let fault = format!("its units or axes differ from those of model {:?}", self.name);
            problems.push(Problem::warning(&other.origin, format!("{fault}, so its takes may not fit that skeleton")));
        }
        self.takes.append(&mut adopted);
        self.problems.append(&mut problems);
    }

    fn only<'a>(&self, what: &'static str, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
        let owner = format!("model {:?}", self.name);
        let indices: Vec<_> = names.clone().enumerate().filter(|(_, it)| *it == name).map(|(index, _)| index).collect();
        match indices[..] {
            [index] => Ok(index),
            _ => Err(Error::not_one(owner, what, name, indices, names)),
        }
    }
}
