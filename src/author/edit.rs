//! Edits that need more than a field: finding a clip to change, and bringing in takes from another file.

use super::{
    ClipSource, Mapping, ModelSource, Ref, Retarget, Take,
    report::{label, listed},
    retarget::Retargeter,
};
use crate::{Error, Result};
use std::ops::Range;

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
        let take = self.take_index(take)?;
        let names = self.take_names();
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
    /// A model with no shared takes, such as the built-in character, gives those that its clips hold.
    ///
    /// ```
    /// use throng::author::{ModelSource, builtin};
    ///
    /// let mut giant = ModelSource::new("giant");
    /// giant.joints = builtin::source().joints;
    /// giant.joints.iter_mut().for_each(|joint| joint.rest.translation *= 2.0);
    /// giant.add_takes_from(&builtin::source());
    /// assert!((giant.mappings().next().unwrap().scale - 2.0).abs() < 1e-6);
    /// assert!(giant.build()?.clip("Walk").is_ok());
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn add_takes_from(&mut self, other: &ModelSource) -> Range<usize> {
        self.add_takes_with(other, &Retarget::default())
    }

    /// Like [`add_takes_from`](Self::add_takes_from), with pairs of joints or other settings.
    pub fn add_takes_with(&mut self, other: &ModelSource, settings: &Retarget) -> Range<usize> {
        let retargeter = self.retargeter(other, settings);
        let first = self.takes.len();
        for take in other.takes.iter().chain(other.takes_in_clips().filter(|_| other.takes.is_empty())) {
            let index = self.borrow_take(&retargeter, other, take);
            self.takes[index].listed &= !self.takes[index].moves_only_helpers();
        }
        first..self.takes.len()
    }

    /// Adds one of another model's takes, retargeted, and gives its index here.
    ///
    /// It looks as it does on the other model, with this model's proportions. This model's joints and skins must be
    /// complete by now. The build warns of joints and morph targets that had to be left out, and refuses a take whose
    /// joints match too poorly to use.
    ///
    /// # Errors
    ///
    /// If `other` has no such take, or several of that name. This model is then unchanged.
    pub fn add_take_from(&mut self, other: &ModelSource, take: impl Into<Ref>) -> Result<usize> {
        self.add_take_with(other, take, &Retarget::default())
    }

    /// Like [`add_take_from`](Self::add_take_from), with pairs of joints or other settings.
    ///
    /// # Errors
    ///
    /// If `other` has no such take, or several of that name. The build reports what is wrong with the settings.
    pub fn add_take_with(&mut self, other: &ModelSource, take: impl Into<Ref>, settings: &Retarget) -> Result<usize> {
        let take = take.into();
        let in_clip = || other.takes_in_clips().find(|held| matches!(&take, Ref::Name(name) if *name == held.name));
        let take = match other.take_index(take.clone()) {
            Ok(index) => &other.takes[index],
            Err(error @ Error::NotFound { .. }) => in_clip().ok_or(error)?,
            Err(error) => return Err(error),
        };
        let retargeter = self.retargeter(other, settings);
        Ok(self.borrow_take(&retargeter, other, take))
    }

    /// How the joints of each model that takes were borrowed from were matched to this one's.
    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        let mut mappings = Vec::<&Mapping>::new();
        for mapping in self.all_takes().filter_map(|take| take.borrow_info.as_ref()?.mapping.as_deref()) {
            if !mappings.iter().any(|known| std::ptr::eq(*known, mapping) || *known == mapping) {
                mappings.push(mapping);
            }
        }
        mappings.into_iter()
    }

    /// Matches another model to this one, for [`borrow_take`](Self::borrow_take). This model may gain joints, which
    /// outdates the retargeters made before.
    pub(crate) fn retargeter(&mut self, other: &ModelSource, settings: &Retarget) -> Retargeter {
        self.add_scale_joints(other);
        let mut problems = Vec::new();
        let retargeter = Retargeter::new(self, other, settings, &mut problems);
        for problem in problems {
            // The same settings may be used for many files, and for many takes of one.
            if !self.problems.contains(&problem) {
                self.problems.push(problem);
            }
        }
        retargeter
    }

    /// Adds a take of the model that `retargeter` was made for, and gives its index here.
    pub(crate) fn borrow_take(&mut self, retargeter: &Retargeter, other: &ModelSource, take: &Take) -> usize {
        self.takes.push(retargeter.take(self, other, take));
        self.takes.len() - 1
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
