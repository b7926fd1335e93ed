//! Carries a plan out: retargets the takes that are needed, and gives the model its clips.

use super::{
    files::{File, Markup},
    plan::{Entry, Offer, Plan},
};
use crate::{
    author::{ClipSource, ModelSource, Retarget, Take},
    import::{
        inputs::Inputs,
        lender,
        sidecar::{Logic, Sidecar},
    },
};

impl Markup {
    pub(super) fn lend(&mut self, plan: Plan, model: &mut ModelSource, inputs: &mut Inputs) -> Logic {
        let Plan { offers, mut entries, logic, pins, .. } = plan;
        let mut cuts: Vec<Vec<&mut Entry>> = offers.iter().map(|_| Vec::new()).collect();
        for entry in &mut entries {
            match entry.offer {
                Some(offer) => cuts[offer].push(entry),
                // It keeps just its name, so that what refers to it is not blamed too.
                None if pins => {
                    let ClipSource { name, role, origin, .. } = &entry.source;
                    entry.source = ClipSource { role: *role, ..ClipSource::still(name, 1.0).origin(origin.clone()) };
                }
                None => {}
            }
        }

        // The takes that are clips of their own, and have an animation file's settings to keep.
        let mut whole = Vec::new();
        for (offer, cuts) in offers.iter().zip(cuts) {
            if offer.is_whole() {
                let take = self.give(offer, offer.file, None, model, inputs);
                if model.takes[take].listed && (offer.root_motion.is_some() || offer.mirror.is_some()) {
                    whole.push((take, offer));
                }
            } else if let Some(lender) = offer.lender {
                // The pairs that suit its file are no mistake, even if none of that file's takes is kept.
                self.retarget_for(offer.file, lender, &inputs.lenders[lender]);
            } else {
                model.takes[offer.take].listed &= !cuts.is_empty();
            }
            for Entry { source, retarget, borrower, file, speed_from, .. } in cuts {
                if let (Some((_, origin)), None, true) = (&retarget, offer.lender, *file == self.own()) {
                    let fault = format!("clip {:?} has \"retarget\", but its take is the model's own", source.name);
                    inputs.error(origin, fault);
                }
                let take = self.give(offer, *borrower, retarget.take().map(|(own, _)| own), model, inputs);
                if pins {
                    source.take = take.into();
                }
                self.keep_settings(offer, source);
                if let Some(giver) = speed_from.and_then(|file| self.animation_file_of(file)) {
                    self.restate_speed(source, &model.takes[take], giver, inputs);
                }
            }
        }
        model.clips.extend(entries.into_iter().map(|entry| entry.source));
        for (take, offer) in whole {
            if let Ok(clip) = model.clip_of_take_mut(take) {
                self.keep_settings(offer, clip);
            }
        }
        logic
    }

    /// The index among the model's takes of one that `file` borrows, with a clip's `own` settings if it has any.
    fn give(
        &mut self,
        offer: &Offer,
        file: usize,
        own: Option<Retarget>,
        model: &mut ModelSource,
        inputs: &mut Inputs,
    ) -> usize {
        let index = match offer.lender {
            None => offer.take,
            Some(lender) => {
                let mut settings = self.retarget_for(file, lender, &inputs.lenders[lender]);
                if let Some(own) = own {
                    lender::overlay(&mut settings, own);
                }
                inputs.lenders[lender].give(offer.take, &settings, model)
            }
        };
        let take = &mut model.takes[index];
        take.name.clone_from(&offer.name);
        take.listed = offer.listed && !take.moves_only_helpers();
        if self.files.len() > 1 {
            take.fps = offer.fps.or(self.sidecar().fps);
        }
        index
    }

    /// A `speed` in an animation file's sidecar, the `giver`, is that of the file's own body. It scales as the clip's `take` has.
    fn restate_speed(&mut self, clip: &mut ClipSource, take: &Take, giver: usize, inputs: &mut Inputs) {
        let file = &mut self.files[giver];
        let resized = file.factor.unwrap_or_else(|| own_factor(file, inputs).unwrap_or(1.0));
        file.factor = Some(resized);
        let retargeted =
            take.borrow_info.as_ref().and_then(|info| info.mapping.as_ref()).map_or(1.0, |mapping| mapping.scale);
        clip.ground_speed = clip.ground_speed.map(|speed| speed / resized * retargeted as f32);
        clip.speed_scales = true;
    }

    /// Gives a clip the settings of the animation file that its take comes with, unless it or the model's sidecar has its own.
    fn keep_settings(&self, offer: &Offer, clip: &mut ClipSource) {
        let sidecar = self.sidecar();
        if let (Some(lent), false) = (&offer.root_motion, sidecar.gives("root_motion")) {
            match &mut clip.root_motion {
                Some(own) => {
                    own.joint = own.joint.take().or_else(|| lent.joint.clone());
                    own.keep_offset = own.keep_offset.or(lent.keep_offset);
                }
                None if clip.additive.is_none() => clip.root_motion = Some(lent.clone()),
                None => {}
            }
        }
        if sidecar.mirror_all.is_none() {
            clip.mirror = clip.mirror.or(offer.mirror);
        }
    }
}

/// What an animation file's sidecar multiplies that file's lengths by, when it is built as a model of its own.
fn own_factor(file: &File, inputs: &mut Inputs) -> Option<f32> {
    let Sidecar { body, options, .. } = &file.sidecar;
    let lender = file.lender?;
    if options.hidden_meshes && body.has_height() {
        // They count toward its height, and a lender is read without them.
        let (path, _) = file.animation_file.as_ref()?;
        return Some(body.factor(&inputs.model_file(path, *options)?.0.source));
    }
    Some(body.factor(&inputs.lenders[lender].source))
}
