//! Restates what included files say about an animation file's joints, for the joints of this model that follow them.
//!
//! A mask on `DEF-spine.002` has to work on a body whose joint is called `chest`.

use super::files::Markup;
use crate::{
    Error, Origin,
    author::{Feet, MaskSource, ModelSource, Ref, Retarget, RootMotionSource},
    import::inputs::Inputs,
};
use std::mem;

impl Markup {
    pub(super) fn restate_joints(&mut self, model: &mut ModelSource, inputs: &mut Inputs) {
        // From the outside in, since matching a file's joints takes the pairs of the files that include it.
        for file in (0..self.own()).rev() {
            let mut restater = Restater { markup: self, file, model, inputs };
            restater.file();
        }
    }

    /// The sidecar of the animation file whose joints a file names, if it is known to name an animation file's.
    pub(super) fn animation_file_of(&self, file: usize) -> Option<usize> {
        Some(self.host(file)).filter(|host| *host != self.own())
    }
}

struct Restater<'a, 'b> {
    markup: &'a mut Markup,
    file: usize,
    model: &'a mut ModelSource,
    inputs: &'a mut Inputs<'b>,
}

/// Joints of a lender, and the settings that match them to the model's.
struct Found {
    lender: usize,
    joints: Vec<usize>,
    settings: Retarget,
}

impl Restater<'_, '_> {
    fn file(&mut self) {
        let file = self.file;
        let mut pairs = mem::take(&mut self.markup.files[file].retarget.settings);
        self.pairs(&mut pairs);
        self.markup.files[file].retarget.settings = pairs;

        let sidecar = &mut self.markup.files[file].sidecar;
        let mut masks = mem::take(&mut sidecar.logic.masks);
        let mut clips = mem::take(&mut sidecar.clips);
        let mut root_motion = mem::take(&mut sidecar.root_motion);
        let mut feet = sidecar.feet.take();
        if let Some(feet) = &mut feet {
            self.feet(feet);
        }
        masks.iter_mut().for_each(|mask| self.mask(mask));
        self.root_motion(&mut root_motion);
        for clip in &mut clips {
            if let Some(root_motion) = &mut clip.source.root_motion {
                self.root_motion(root_motion);
            }
            if let Some((settings, _)) = &mut clip.retarget {
                self.pairs(settings);
            }
        }
        let sidecar = &mut self.markup.files[file].sidecar;
        sidecar.logic.masks = masks;
        sidecar.clips = clips;
        sidecar.root_motion = root_motion;
        sidecar.feet = feet;
    }

    fn mask(&mut self, mask: &mut MaskSource) {
        let (joints, weights): (Vec<_>, Vec<_>) = mask.joints.iter().cloned().unzip();
        let subject = format!("mask {:?}", mask.name);
        match self.find(&joints, &subject, &mask.origin) {
            Ok(None) => {}
            Ok(Some(Found { lender, joints, settings })) => {
                let subtrees: Vec<_> = joints.into_iter().zip(weights).collect();
                let subtrees = self.inputs.lenders[lender].retargeter(&settings, self.model).mask(&subtrees);
                mask.joints = subtrees.into_iter().map(|(joint, weight)| (self.refer(joint), weight)).collect();
            }
            // It stays, so that its layers are not blamed too.
            Err(()) => mask.joints = vec![(Ref::Index(0), 1.0)],
        }
    }

    /// Where no joint follows the one that is named, the model's highest joint that travels serves.
    fn root_motion(&mut self, root_motion: &mut RootMotionSource) {
        if let Some(joint) = &root_motion.joint {
            root_motion.joint = self.own_joint(joint, "root motion", &root_motion.origin);
        }
    }

    /// A joint that nothing here follows, such as a toe, is left out.
    fn feet(&mut self, feet: &mut Feet) {
        for foot in &mut feet.named {
            let subject = format!("foot {:?}", foot.name);
            foot.joints =
                foot.joints.iter().filter_map(|joint| self.own_joint(joint, &subject, &foot.origin)).collect();
        }
    }

    /// An animation file's pairs match its own joints to those of the files that it borrows from.
    fn pairs(&mut self, settings: &mut Retarget) {
        if self.markup.animation_file_of(self.file).is_some() {
            settings.pairs.retain_mut(|pair| {
                let Some(own) = self.own_joint(&pair.own, "pair", &pair.origin) else { return false };
                pair.own = own;
                true
            });
        }
    }

    /// The joint of this model that follows one that the file names, if any does.
    fn own_joint(&mut self, joint: &Ref, subject: &str, origin: &Origin) -> Option<Ref> {
        let Some(found) = self.find(std::slice::from_ref(joint), subject, origin).ok()? else {
            return Some(joint.clone());
        };
        let retargeter = self.inputs.lenders[found.lender].retargeter(&found.settings, self.model);
        retargeter.own_joint(found.joints[0]).map(|joint| self.refer(joint))
    }

    /// The lender whose joints these are. `None` if they are to be taken for the model's own, and an error, which has been
    /// reported, if they should be an animation file's but are not.
    fn find(&mut self, joints: &[Ref], subject: &str, origin: &Origin) -> Result<Option<Found>, ()> {
        let all_in = |model: &ModelSource| joints.iter().map(|it| index_of(it, model)).collect::<Result<Vec<_>, _>>();
        let lenders = &self.inputs.lenders;
        let (lender, joints) = match self.markup.animation_file_of(self.file) {
            Some(animation_file) => {
                let lender = self.markup.files[animation_file].lender.ok_or(())?;
                let joints = all_in(&lenders[lender].source);
                (lender, joints.map_err(|why| self.inputs.error(origin, format!("{subject}: {why}")))?)
            }
            None if all_in(self.model).is_ok() => return Ok(None),
            None => {
                let own = self.markup.files[self.file].borrowed.iter().filter_map(|borrowed| borrowed.lender);
                let mut lenders = own.chain(0..lenders.len()).map(|lender| (lender, &lenders[lender].source));
                match lenders.find_map(|(lender, source)| Some((lender, all_in(source).ok()?))) {
                    Some(found) => found,
                    None => return Ok(None),
                }
            }
        };
        let settings = self.markup.retarget_for(self.file, lender, &self.inputs.lenders[lender]);
        Ok(Some(Found { lender, joints, settings }))
    }

    /// One of the model's joints, by its name if that will do, which reads better in messages.
    fn refer(&self, joint: usize) -> Ref {
        let name = Ref::from(self.model.joints[joint].name.as_str());
        if index_of(&name, self.model).is_ok() { name } else { Ref::Index(joint) }
    }
}

fn index_of(joint: &Ref, model: &ModelSource) -> Result<usize, String> {
    let owner = || format!("model {:?}", model.name);
    let names = || model.joints.iter().map(|joint| joint.name.as_str());
    match joint {
        Ref::Index(index) if *index < model.joints.len() => Ok(*index),
        Ref::Index(index) => Err(format!("{} has no joint {index}", owner())),
        Ref::Name(name) => {
            let indices: Vec<_> = names().enumerate().filter(|(_, it)| it == name).map(|(index, _)| index).collect();
            match indices[..] {
                [index] => Ok(index),
                _ => Err(Error::not_one(owner(), "joint", name, indices, names()).to_string()),
            }
        }
    }
}
