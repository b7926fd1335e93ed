//! A whole model's source data.

use super::*;
use crate::{Conversion, Origin, Problem};

/// Everything that goes into a model, in a form that can be edited. [`build`](Self::build) checks and bakes it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelSource {
    /// What a library calls it.
    pub name: String,
    /// At least one, in any order. The built skeleton puts parents first.
    pub joints: Vec<JointSource>,
    /// Each gives one palette of skinning matrices.
    pub skins: Vec<SkinSource>,
    /// Rigid meshes that follow a joint.
    pub attachments: Vec<AttachmentSource>,
    /// Whether each palette ends in a matrix for each attachment, so that rigid meshes can be drawn as skinned ones are.
    /// The built skeleton then has one more skin, which lists the attachments' joints with their offsets as inverse binds.
    pub skin_attachments: bool,
    /// Morph targets.
    pub morphs: Vec<MorphSource>,
    /// Triangles, for bounds and for tools that draw.
    pub meshes: Vec<MeshSource>,
    /// Points that stand in for meshes that can't be read, such as Draco's. They count only for bounds.
    pub proxies: Vec<MeshSource>,
    /// The change of units and axes that the importer has already applied.
    pub conversion: Conversion,
    /// A factor for all its lengths: joints, meshes, clips, root motion and bounds.
    pub scale: Option<f32>,
    /// In place of `scale`, how tall it is to be in its bind pose, in metres.
    pub height: Option<f32>,
    /// The way that it faces here. The built model is turned to face +Z.
    pub forward: Option<Facing>,
    /// Animations as they were exported. One that no clip draws on becomes a looping clip under its own name.
    pub takes: Vec<Take>,
    /// Cuts of takes.
    pub clips: Vec<ClipSource>,
    /// The class whose required clips come first.
    pub class: Option<ClassSource>,
    /// Whether a missing required clip is an error, rather than a placeholder and a warning.
    pub strict: bool,
    /// What frame numbers count in, in place of the takes' own rates.
    pub fps: Option<f64>,
    /// How clips are mirrored.
    pub mirror: Mirror,
    /// The travel to take out of each clip that has no setting of its own.
    pub root_motion: RootMotionSource,
    /// Its feet, if a build is to measure how its clips walk and give them footsteps.
    pub feet: Option<Feet>,
    /// The joints of the reduced detail level.
    pub reduced: Reduced,
    /// How far baked clips may stray.
    pub tolerance: Tolerance,
    /// Joint masks, for layers.
    pub masks: Vec<MaskSource>,
    /// The layers over the base layer, lowest first.
    pub layers: Vec<LayerSource>,
    /// The parameters that blends and machines may read.
    pub params: Vec<ParamSource>,
    /// The triggers that machines may wait for.
    pub triggers: Vec<TriggerSource>,
    /// Blends and blend spaces.
    pub blends: Vec<BlendSource>,
    /// State machines.
    pub machines: Vec<MachineSource>,
    /// Problems found while the source was put together. A build reports them with its own.
    pub problems: Vec<Problem>,
    /// Where it was written. Items that have no origin of their own are reported here.
    pub origin: Origin,
}

impl ModelSource {
    /// An empty model.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The takes that belong to one clip alone.
    pub(in crate::author) fn takes_in_clips(&self) -> impl Iterator<Item = &Take> {
        self.clips.iter().filter_map(|clip| if let TakeRef::Own(take) = &clip.take { Some(take) } else { None })
    }

    /// The shared takes, and then those that belong to one clip alone.
    pub(in crate::author) fn all_takes(&self) -> impl Iterator<Item = &Take> {
        self.takes.iter().chain(self.takes_in_clips())
    }

    /// The channels of all takes, with the rest poses that borrowed takes bring.
    pub(in crate::author) fn all_channels_mut(&mut self) -> impl Iterator<Item = &mut Channel> {
        let in_clips = self.clips.iter_mut().filter_map(|clip| match &mut clip.take {
            TakeRef::Own(take) => Some(take),
            _ => None,
        });
        let takes = self.takes.iter_mut().chain(in_clips);
        takes.flat_map(|take| {
            take.channels.iter_mut().chain(take.borrow_info.iter_mut().flat_map(|borrow_info| &mut borrow_info.rest))
        })
    }

    adders! {
        /// Adds a joint.
        joint => joints: JointSource;
        /// Adds a skin.
        skin => skins: SkinSource;
        /// Adds a rigid attachment.
        attachment => attachments: AttachmentSource;
        /// Adds a morph target.
        morph => morphs: MorphSource;
        /// Adds a mesh.
        mesh => meshes: MeshSource;
        /// Adds a take.
        take => takes: Take;
        /// Adds a clip.
        clip => clips: ClipSource;
        /// Adds a joint mask.
        mask => masks: MaskSource;
        /// Adds a layer over those added so far.
        layer => layers: LayerSource;
        /// Declares a parameter. A bare name starts at 0.
        param => params: impl Into<ParamSource>;
        /// Declares a trigger.
        trigger => triggers: impl Into<TriggerSource>;
        /// Adds a blend.
        blend => blends: BlendSource;
        /// Adds a state machine.
        machine => machines: MachineSource;
    }

    setters! {
        /// Sets whether each palette ends in a matrix for each attachment.
        skin_attachments: bool;
        /// Sets a factor for all its lengths.
        scale: f32;
        /// Sets how tall it is to be in its bind pose, in metres.
        height: f32;
        /// Says which way it faces, so that the built model faces +Z.
        forward: Facing;
        /// Sets its class.
        class: ClassSource;
        /// Sets whether a missing required clip is an error.
        strict: bool;
        /// Sets what frame numbers count in.
        fps: f64;
        /// Sets how clips are mirrored.
        mirror: Mirror;
        /// Sets the travel to take out of each clip that has no setting of its own.
        root_motion: RootMotionSource;
        /// Has a build measure how its clips walk, and give them footsteps.
        feet: Feet;
        /// Sets the joints of the reduced detail level.
        reduced: Reduced;
        /// Sets how far baked clips may stray.
        tolerance: Tolerance;
        /// Sets where it was written.
        origin: Origin;
    }
}
