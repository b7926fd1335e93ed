//! From source data to a model: limits, then every check, and only then the bake.

use super::{
    LayerSource, ModelSource, Tolerance,
    anatomy::{stature, stored},
    bake::{self, Choices},
    check::{
        blends::Blends,
        clips::list_clips,
        events::{self, Payloads},
        layers::{self, Scope},
        machines::Context,
        reduce,
        rig::Rig,
    },
    gait::{self, legs::Legs},
    report::{Names, Report, origin_or},
    retarget::problems,
};
use crate::{
    Error, Model, Origin, Problem, Registry, Result,
    asset::{
        format::data::{MAX_FLAGS, MAX_ITEMS, MAX_LAYERS, ModelData, TriggerData},
        skeleton::{MAX_JOINTS, MAX_MORPHS, MAX_PALETTE},
        sync_warnings::About,
    },
    payload::Interner,
};
use glam::DVec2;

impl ModelSource {
    /// Checks and bakes the model, with the payload types that the crate ships.
    ///
    /// The error is [`Error::Content`], which holds every problem found. Use
    /// [`build_with_warnings`](Self::build_with_warnings) to see the warnings of a model that builds.
    pub fn build(&self) -> Result<Model> {
        self.build_with(&Registry::default())
    }

    /// Like [`build`](Self::build), with the game's own payload types.
    pub fn build_with(&self, registry: &Registry) -> Result<Model> {
        self.build_with_warnings(registry).map(|(model, _)| model)
    }

    /// Like [`build_with`](Self::build_with), and also gives the warnings.
    pub fn build_with_warnings(&self, registry: &Registry) -> Result<(Model, Vec<Problem>)> {
        match self.load(registry, &mut Interner::new(registry)) {
            (Some(model), warnings) => Ok((model, warnings)),
            (None, problems) => Err(Error::Content(problems)),
        }
    }

    /// Every error and warning that a build would find. It takes as long as one.
    pub fn check(&self, registry: &Registry) -> Vec<Problem> {
        self.load(registry, &mut Interner::new(registry)).1
    }

    /// The model, unless one of the problems is an error. Models loaded through one `interner` share equal payloads.
    pub(crate) fn load(&self, registry: &Registry, interner: &mut Interner) -> (Option<Model>, Vec<Problem>) {
        let mut report = Report::new(&self.origin);
        let data = self.bake(registry, &mut report);
        let subject = format!("model {:?}", self.name);
        let loaded =
            data.map(|data| data.validate().map_err(|why| vec![why]).and_then(|()| Model::load(data, interner)));
        match &loaded {
            Some(Ok(model)) => {
                for (about, why) in model.sync_warnings() {
                    report.warning(self.origin_of(&about), why);
                }
            }
            Some(Err(faults)) => {
                for why in faults {
                    report.error(&self.origin, format!("{subject}: {why}"));
                }
            }
            None => {}
        }
        (loaded.and_then(Result::ok), report.problems)
    }

    /// Where a blend or machine was written, or else the model.
    fn origin_of(&self, about: &About<'_>) -> &Origin {
        let found = match *about {
            About::Blend(name) => self.blends.iter().find(|blend| blend.name == name).map(|blend| &blend.origin),
            About::Machine(name) => self.machines.iter().find(|it| it.name == name).map(|machine| &machine.origin),
        };
        found.map_or(&self.origin, |origin| origin_or(origin, &self.origin))
    }

    fn bake(&self, registry: &Registry, report: &mut Report) -> Option<ModelData> {
        report.problems.extend_from_slice(&self.problems);
        if !self.within_limits(report) {
            return None;
        }
        self.normalized(report).check_and_bake(registry, report)
    }

    fn check_and_bake(&self, registry: &Registry, report: &mut Report) -> Option<ModelData> {
        let joints = self.joint_names();
        let rig = Rig::new(self, &joints, report);
        let mut choices = self.choices(&rig, &joints, report);
        let whole_takes = self.whole_takes();
        let mut payloads = Payloads::default();
        let mut clips = list_clips(self, &whole_takes, &joints, &mut payloads, report);
        if !report.within(&self.origin, &format!("model {:?}", self.name), clips.len(), "clips", MAX_ITEMS) {
            return None;
        }
        problems::report(self, self.clips.iter().chain(&whole_takes), report);
        events::check_against(registry, self, report);

        let base = LayerSource::BASE.to_owned();
        let names = Names::new("clip", clips.iter().map(|clip| clip.name)).cut_from(&self.takes);
        let scope = Scope::new(self, &base, names, report);
        let mut layers = layers::layers(self, &rig, &joints, report);
        let params = layers::params(self, report);
        let mut blends = Blends::new(self, &scope, &mut clips, report);
        report.unique("machine", self.machines.iter().map(|machine| (&machine.name, &machine.origin)));
        let mut context = Context { scope: &scope, layers: &layers, blends: &blends, clips: &mut clips };
        let machines = self.machines.iter().filter_map(|machine| context.machine(machine, report)).collect();
        if report.has_errors() {
            return None;
        }

        let stature = stature::measure(self);
        choices.forward = gait::forward(stature);
        for entry in clips.iter_mut().filter(|entry| self.feet.is_some() || entry.is_locomotion) {
            entry.wants_footsteps = entry.source.is_some_and(|clip| !gait::has_sync_markers(clip, registry));
        }
        let mut baked = bake::bake(self, (&rig, &joints), &choices, clips, &mut blends, report)?;
        let mut payloads = payloads.list;
        if let Some(legs) = &choices.legs {
            for (clip, gait) in &baked.unmarked {
                gait.add_footsteps(&mut baked.clips[*clip], legs, &mut payloads);
            }
        }
        for mask in layers.iter_mut().filter_map(|layer| layer.mask.as_mut()) {
            *mask = baked.order.iter().map(|joint| mask[*joint]).collect();
        }
        Some(ModelData {
            name: self.name.clone(),
            class: self.class.as_ref().map(|class| class.name.clone()),
            skeleton: baked.skeleton.with_stature(stature).with_humanoid(stored::find(self, &baked.order)),
            clips: baked.clips,
            payloads,
            layers,
            params,
            triggers: self.triggers.iter().map(|it| TriggerData { name: it.name.clone(), lapses: it.lapses }).collect(),
            blends: blends.built,
            machines,
        })
    }

    /// Reads only the lengths of lists, so that too much content is refused at once.
    fn within_limits(&self, report: &mut Report) -> bool {
        let mut within = true;
        let mut limit = |origin, (kind, name): (&str, &str), count, what, most| {
            within &= count <= most || report.within(origin, &format!("{kind} {name:?}"), count, what, most);
        };
        for (count, what, most) in [
            (self.joints.len(), "joints", MAX_JOINTS),
            (self.morphs.len(), "morph targets", MAX_MORPHS),
            (self.skins.iter().map(|skin| skin.joints.len()).sum(), "joints over all its skins", MAX_PALETTE),
            (self.takes.len(), "takes", MAX_ITEMS),
            (self.clips.len(), "clips", MAX_ITEMS),
            (self.class.as_ref().map_or(0, |class| class.required.len()), "required clips", MAX_ITEMS),
            (self.layers.len(), "layers over its base layer", MAX_LAYERS - 1),
            (self.masks.len(), "masks", MAX_ITEMS),
            (self.params.len(), "parameters", MAX_ITEMS),
            (self.triggers.len(), "triggers", MAX_FLAGS),
            (self.blends.len(), "blends", MAX_ITEMS),
            (self.machines.len(), "machines", MAX_ITEMS),
        ] {
            limit(&self.origin, ("model", &self.name), count, what, most);
        }
        for clip in &self.clips {
            limit(&clip.origin, ("clip", &clip.name), clip.events.len(), "events", MAX_ITEMS);
        }
        for machine in &self.machines {
            limit(&machine.origin, ("machine", &machine.name), machine.states.len(), "states", MAX_ITEMS);
            limit(&machine.origin, ("machine", &machine.name), machine.transitions.len(), "transitions", MAX_ITEMS);
        }
        within
    }

    /// Checks the settings for the whole model, and finds the joints that they name.
    fn choices(&self, rig: &Rig, joints: &Names, report: &mut Report) -> Choices {
        let Tolerance { distance, shell, morph, origin } = &self.tolerance;
        // Finer than this is under what an `f32` resolves.
        for (what, value) in [("distance", distance), ("shell", shell), ("morph", morph)] {
            if !(1e-6..=1.0).contains(value) {
                report.error(origin, format!("the tolerance's {what} is {value}; it must be from 0.000001 to 1"));
            }
        }

        let mut mirror_pairs = Vec::new();
        let mut partners = vec![None; rig.len()];
        for (a, b) in &self.mirror.pairs {
            let found = [a, b].map(|joint| report.ok(&self.mirror.origin, "mirror pairs", joints.resolve(joint)));
            let [Some(a), Some(b)] = found else { continue };
            for (joint, partner) in [(a, b), (b, a)] {
                if let Some(earlier) = partners[joint].replace(partner).filter(|earlier| *earlier != partner) {
                    let [joint, earlier, partner] = [joint, earlier, partner].map(|joint| joints.label(joint));
                    let fault = format!("mirror pairs: joint {joint} is paired with both {earlier} and {partner}");
                    report.error(&self.mirror.origin, fault);
                }
            }
            mirror_pairs.push((a, b));
        }

        let root = &self.root_motion;
        let root_joint = root.joint.as_ref().and_then(|it| report.ok(&root.origin, "root motion", joints.resolve(it)));
        let reduced = reduce::named(&self.reduced, rig, joints, report);
        let walks = self.feet.is_some()
            || self.clips.iter().any(|clip| clip.ground_speed.is_some())
            || self.blends.iter().any(|blend| blend.shape.given_velocities().is_some());
        let legs = if walks { Legs::find(self, joints, report) } else { None };
        Choices { reduced, mirror_pairs, root_joint, legs, forward: DVec2::Y }
    }
}
