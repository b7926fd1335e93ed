//! The model that walks, with a locomotion blend: its own, or else one made of its clips or of the built-in character's.

use crate::{
    open::ModelArgs,
    report::{Failure, Outcome, print_problems, say},
};
use std::ops::RangeInclusive;
use throng::{
    Blend, ClipInfo, Model,
    author::{BlendShape, BlendSource, ClipSource, Feet, MeshSource, ModelSource, builtin},
    glam::Vec3,
};

/// What the made blend and its parameter are called.
const MADE: &str = "(follow)";
/// A model whose height in metres is outside this was not saved in metres, and is made as tall as a person.
const HEIGHTS: RangeInclusive<f32> = 0.5..=3.0;
const USUAL_HEIGHT: f32 = 1.75;
/// People walk up to this many metres a second before they break into a run.
const BRISKEST_WALK: f32 = 2.0;

pub struct Walker {
    pub model: Model,
    pub blend: Blend,
    /// Empty for a pack.
    pub meshes: Vec<MeshSource>,
}

impl Walker {
    /// `blend` names one of the model's locomotion blends.
    pub fn open(args: &ModelArgs, blend: Option<&str>) -> Outcome<Walker> {
        let (model, mut source) = args.open_with_source()?;
        let own = match blend {
            Some(name) => Some(model.blend(name)?),
            None => model.blends().find(|blend| blend.is_locomotion()).map(|blend| blend.handle()),
        };
        let height = model.skeleton().stature().map_or(USUAL_HEIGHT, |stature| stature.height);
        let is_pack = source.joints.is_empty();
        let is_misscaled = !HEIGHTS.contains(&height) && source.scale.is_none() && source.height.is_none();
        let warn =
            |outcome: &str| say(format_args!("warning: model {:?} is {height:.2} m tall, {outcome}", model.name()));
        if let Some(blend) = own {
            // Its sidecar may give speeds, which would not go with another size.
            if is_misscaled {
                // A pack doesn't record whether its size was chosen.
                let advice = match is_pack {
                    true => "unless that size is meant, pack it with another `height`",
                    false => "give its sidecar a `height`",
                };
                warn(&format!("so its strides won't suit people's paths; {advice}"));
            }
            return Ok(Walker { model, blend, meshes: source.meshes });
        }
        if is_pack || (model.skeleton().humanoid().is_none() && source.feet.is_none()) {
            let name = model.name();
            let why = if is_pack { "is in a pack" } else { "is no humanoid" };
            let advice = "give its sidecar `feet` and a blend with `locomotion = true`";
            return Err(Failure::Message(format!("model {name:?} {why}, and has no locomotion blend; {advice}")));
        }

        if is_misscaled {
            warn(&format!("so it is made {USUAL_HEIGHT} m"));
            source.height = Some(USUAL_HEIGHT);
        }
        source.feet.get_or_insert_with(Feet::humanoid);
        let registry = args.registry()?;
        let clips = choose_clips(&source.build_with(&registry)?, &mut source)?;
        let source = source.param(MADE).blend(BlendSource::new(MADE, BlendShape::LocomotionLine(MADE.into(), clips)));
        let (model, warnings) = source.build_with_warnings(&registry)?;
        print_problems(warnings.iter().filter(|warning| warning.to_string().contains(MADE)));
        Ok(Walker { blend: model.blend(MADE)?, model, meshes: source.meshes })
    }
}

/// An idle, a walk and perhaps a run, from the `measured` model. Any that it lacks are added to its `source`.
fn choose_clips(measured: &Model, source: &mut ModelSource) -> Outcome<Vec<(String, Option<f32>)>> {
    let heading = measured.skeleton().stature().and_then(|stature| stature.heading);
    let forward = heading.map(|heading| Vec3::new(heading.sin(), 0.0, heading.cos()));
    let goes_forward =
        |clip: &ClipInfo| clip.ground_direction().is_some_and(|way| way.dot(forward.unwrap_or(way)) > 0.9);
    let usable = || measured.clips().filter(|clip| measured.clip(clip.name()).is_ok() && !clip.name().is_empty());
    let speed = |clip: &ClipInfo| clip.ground_speed().unwrap_or(0.0);

    // The shortest name is the plainest clip: `Walk` before `Walk_Wounded`.
    let plainest = |words: &[&str], suits: &dyn Fn(&ClipInfo) -> bool| {
        let is_called = |clip: &ClipInfo, word: &str| clip.name().to_lowercase().contains(word);
        let called =
            |word: &&str| usable().filter(|it| suits(it) && is_called(it, word)).min_by_key(|it| it.name().len());
        words.iter().find_map(called)
    };
    let idle = plainest(&["idle", "stand"], &|clip| {
        clip.ground_speed().is_none() && !clip.is_additive() && !clip.is_placeholder()
    });
    let walk = plainest(&["walk"], &goes_forward);
    let is_faster = |clip: &ClipInfo| walk.is_some_and(|walk| speed(clip) > 1.3 * speed(&walk));
    let run = plainest(&["run", "jog"], &|clip| goes_forward(clip) && is_faster(clip));

    let mut clips = Vec::new();
    for (name, own) in [("Idle", idle), ("Walk", walk), ("Run", run)] {
        match own {
            Some(clip) => clips.push((clip.name().to_owned(), None)),
            // A model's own walk goes on to any speed by itself.
            None if walk.is_some() && (name == "Run" || measured.skeleton().humanoid().is_none()) => {}
            None => {
                let take = source.add_take_from(&builtin::source(), name)?;
                let name = format!("built-in {name}");
                source.takes[take].name.clone_from(&name);
                source.clips.push(ClipSource::new(&name).take(take));
                clips.push((name, None));
            }
        }
    }
    // The walk is there twice, so that it is hurried up to that speed, and not yet mixed with the run.
    if let Some((walk, run)) = walk.zip(run)
        && (1.1 * speed(&walk)..0.9 * speed(&run)).contains(&BRISKEST_WALK)
    {
        clips.insert(2, (walk.name().to_owned(), Some(BRISKEST_WALK)));
    }
    Ok(clips)
}
