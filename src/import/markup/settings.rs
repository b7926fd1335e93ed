//! Which files' settings hold for which clips.

use super::files::Markup;
use crate::{
    author::{Feet, Retarget},
    import::{
        inputs::Inputs,
        lender::{self, Lender},
        sidecar::MODEL_KEYS,
    },
};
use std::collections::BTreeSet;

impl Markup {
    /// Gives each file the settings that it lacks, from the last of its parts that has them.
    pub(super) fn hand_on_settings(&mut self, inputs: &mut Inputs) {
        for index in 0..self.files.len() {
            if self.is_loose(index) {
                let keys = self.files[index].sidecar.keys.iter();
                for (key, origin) in keys.filter(|(key, _)| MODEL_KEYS.contains(&key.as_str())) {
                    inputs.error(origin, format!("{key:?} describes one model, so it belongs in that model's sidecar"));
                }
                continue;
            }
            let (earlier, rest) = self.files.split_at_mut(index);
            let file = &mut rest[0];
            let sidecar = &mut file.sidecar;
            for part in file.parts.range(..index).rev().map(|part| &earlier[*part].sidecar) {
                sidecar.mirror_all = sidecar.mirror_all.or(part.mirror_all);
                for (key, origin) in &part.keys {
                    match key.as_str() {
                        _ if sidecar.gives(key) => continue,
                        "mirror" => sidecar.mirror = part.mirror.clone(),
                        "root_motion" => sidecar.root_motion = part.root_motion.clone(),
                        "reduced" => sidecar.reduced = part.reduced.clone(),
                        "tolerance" => sidecar.tolerance = part.tolerance.clone(),
                        _ => continue,
                    }
                    sidecar.keys.push((key.clone(), origin.clone()));
                }
            }
            sidecar.mirror.all = sidecar.mirror_all.unwrap_or(false);
        }
    }

    /// The feet of the last file that speaks of them. They are the whole model's, even if that file is an animation file's.
    pub(super) fn feet(&self) -> Option<Feet> {
        self.files.iter().rev().find(|file| file.sidecar.gives("feet"))?.sidecar.feet.clone()
    }

    /// The settings for takes that `file` borrows from the lender at `index`.
    ///
    /// They are those of every sidecar that reaches the file, and of its parts, with later files' over earlier ones'. An
    /// animation file's settings are for what it borrows, so they don't hold for its own takes.
    pub(super) fn retarget_for(&mut self, file: usize, index: usize, lender: &Lender) -> Retarget {
        let sidecars = (file..self.files.len()).filter(|it| !self.is_loose(*it)).map(|it| &self.files[it]);
        let sidecars = sidecars.filter(|sidecar| sidecar.reach.contains(&file) && sidecar.lender != Some(index));
        let givers: BTreeSet<_> = sidecars.flat_map(|sidecar| &sidecar.parts).copied().collect();
        let mut settings = Retarget::default();
        for giver in givers {
            let giver = &mut self.files[giver];
            if giver.sidecar.gives("retarget") {
                lender::overlay(&mut settings, giver.retarget.settings_for(lender));
            }
        }
        settings
    }
}
