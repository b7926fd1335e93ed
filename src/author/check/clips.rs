//! Decides which clips a model has, and in what order.
//!
//! The class's required clips come first. The rest follow in the order of their takes, each take's cuts in its place,
//! so that cutting one take or adding an event to it moves no other clip.

use super::{
    cut::Window,
    events::{Payloads, place_events},
    takes::{BoundChannel, bind},
};
use crate::{
    Mode, Origin, Role,
    asset::format::{blend::GROUND_SPEEDS, data::EventData},
    author::{
        BorrowInfo, ClassSource, ClipSource, ModelSource, Reference, Take, TakeRef,
        report::{Names, Report, decimal, origin_or, other_at},
    },
};
use std::{collections::HashMap, sync::Arc};

/// A window on a take's channels.
#[derive(Clone)]
pub(in crate::author) struct Footage<'a> {
    pub channels: Arc<[BoundChannel<'a>]>,
    pub window: Window,
}

/// The pose that an additive clip is the difference from.
pub(in crate::author) enum Base<'a> {
    Rest,
    At(Footage<'a>, u32),
}

/// A clip of the built model.
pub(in crate::author) struct ClipEntry<'a> {
    pub name: &'a String,
    pub role: Role,
    /// `None` for a placeholder.
    pub source: Option<&'a ClipSource>,
    /// `None` for a placeholder, and for a clip that has been reported.
    pub footage: Option<Footage<'a>>,
    /// What its take keeps of having been borrowed, if it was.
    pub borrow_info: Option<&'a BorrowInfo>,
    pub events: Vec<EventData>,
    pub base: Option<Base<'a>>,
    pub additive: bool,
    pub mirrored: bool,
    /// The joint that its root motion names.
    pub root_joint: Option<usize>,
    /// Whether a locomotion blend plays it.
    pub is_locomotion: bool,
    /// Whether it is to be given footsteps if it walks.
    pub wants_footsteps: bool,
}

impl ClipEntry<'_> {
    pub fn mode(&self) -> Mode {
        self.source.map_or(Mode::Once, |clip| clip.mode)
    }
}

impl ClipSource {
    /// The clip that the take at `index` becomes when no other draws on it.
    pub(in crate::author) fn whole(index: usize, take: &Take) -> ClipSource {
        ClipSource { named_by_take: true, ..ClipSource::new(&take.name).take(index).origin(take.origin.clone()) }
    }

    pub(in crate::author) fn is_disabled(&self) -> bool {
        self.role == Some(Role::Disabled)
    }

    /// The index of the shared take that it draws on; `None` if it has its own.
    pub(in crate::author) fn take_in(&self, takes: &Names, count: usize) -> Result<Option<usize>, String> {
        match &self.take {
            TakeRef::Own(_) => Ok(None),
            TakeRef::Shared(take) => takes.resolve(take).map(Some),
            TakeRef::Auto if count == 1 => Ok(Some(0)),
            TakeRef::Auto => takes.find(&self.name).map(Some).map_err(|why| format!("it names no take, and {why}")),
        }
    }
}

impl ModelSource {
    /// A clip for each listed take that no clip draws on.
    pub(in crate::author) fn whole_takes(&self) -> Vec<ClipSource> {
        let names = self.take_names();
        let mut whole = self.takes.iter().map(|take| take.listed).collect::<Vec<_>>();
        let drawn_on = self.clips.iter().filter_map(|clip| clip.take_in(&names, self.takes.len()).ok()?);
        for take in drawn_on {
            whole[take] = false;
        }
        let takes = self.takes.iter().enumerate().filter(|(index, _)| whole[*index]);
        takes.map(|(index, take)| ClipSource::whole(index, take)).collect()
    }
}

pub(in crate::author) fn check_mode(mode: Mode) -> Result<Mode, String> {
    if mode == Mode::Laps(0) { Err("it plays 0 laps; the fewest is 1".into()) } else { Ok(mode) }
}

fn check_speed(clip: &ClipSource) -> Result<(), String> {
    let [least, most] = [GROUND_SPEEDS.start(), GROUND_SPEEDS.end()];
    match clip.ground_speed {
        Some(speed) if speed != 0.0 && !GROUND_SPEEDS.contains(&speed) => {
            Err(format!("its speed is {speed}; it must be 0, or from {least} to {most} metres a second"))
        }
        Some(_) if clip.additive.is_some() => Err("it is additive, so it can't have a speed".into()),
        _ => Ok(()),
    }
}

/// The built model's clips, in order. `whole_takes` are those that [`ModelSource::whole_takes`] gives.
pub(in crate::author) fn list_clips<'a>(
    source: &'a ModelSource,
    whole_takes: &'a [ClipSource],
    joints: &Names,
    payloads: &mut Payloads<'a>,
    report: &mut Report,
) -> Vec<ClipEntry<'a>> {
    let clips: Vec<_> = source.clips.iter().chain(whole_takes).collect();
    check_names(&clips, report);
    let (takes, footage): (Vec<_>, Vec<_>) = cut_all(source, &clips, joints, report).into_iter().unzip();
    let names = Names::new("clip", clips.iter().map(|clip| &clip.name)).cut_from(&source.takes);

    let mut kept: Vec<_> = (0..clips.len()).filter(|index| !clips[*index].is_disabled()).collect();
    kept.sort_by_key(|index| takes[*index].unwrap_or(usize::MAX));
    let entries = kept.into_iter().map(|index| {
        let clip = clips[index];
        let own = &footage[index];
        let subject = format!("clip {:?}", clip.name);
        report.ok(&clip.origin, &subject, check_mode(clip.mode));
        report.ok(&clip.origin, &subject, check_speed(clip));
        let take = match &clip.take {
            TakeRef::Own(take) => Some(take),
            _ => takes[index].map(|take| &source.takes[take]),
        };
        let borrow_info = take.and_then(|take| take.borrow_info.as_deref());
        let base = match &clip.additive {
            None => None,
            Some(Reference::Rest) => {
                let lenders = borrow_info
                    .zip(own.as_ref())
                    .and_then(|(borrow_info, own)| borrowed_rest(borrow_info, own, joints));
                Some(lenders.unwrap_or(Base::Rest))
            }
            Some(Reference::FirstFrame) => own.clone().map(|own| Base::At(own, 0)),
            Some(Reference::Clip(name, seconds)) => {
                let base = names.find(name).and_then(|other| base_in(&footage[other], name, *seconds));
                report.ok(&clip.origin, &format!("reference pose of {subject}"), base).flatten()
            }
        };
        let root_joint = clip.root_motion.as_ref().and_then(|root| {
            let joint = joints.resolve(root.joint.as_ref()?);
            report.ok(origin_or(&root.origin, &clip.origin), &format!("root motion of {subject}"), joint)
        });
        ClipEntry {
            name: &clip.name,
            role: Role::Optional,
            source: Some(clip),
            footage: own.clone(),
            borrow_info,
            events: own.as_ref().map_or(Vec::new(), |own| place_events(clip, &own.window, payloads, report)),
            base,
            additive: clip.additive.is_some(),
            mirrored: clip.mirror.unwrap_or(source.mirror.all),
            root_joint,
            is_locomotion: false,
            wants_footsteps: false,
        }
    });
    let entries: Vec<_> = entries.collect();

    let Some(class) = &source.class else {
        for clip in clips.iter().filter(|clip| clip.role == Some(Role::Required)) {
            let fault = format!("clip {:?} is marked required, but the model has no class", clip.name);
            report.warning(&clip.origin, format!("{fault}, so it is optional"));
        }
        return entries;
    };
    required_first(source, class, entries, report)
}

/// What a borrowed take's own file rests in, if this model rests otherwise.
fn borrowed_rest<'a>(borrow_info: &'a BorrowInfo, footage: &Footage, joints: &Names) -> Option<Base<'a>> {
    let rest = Some(&borrow_info.rest).filter(|rest| !rest.is_empty())?;
    let channels =
        rest.iter().filter_map(|channel| Some(BoundChannel { target: joints.resolve(&channel.target).ok()?, channel }));
    Some(Base::At(Footage { channels: channels.collect(), window: footage.window }, 0))
}

fn base_in<'a>(footage: &Option<Footage<'a>>, name: &str, seconds: f64) -> Result<Option<Base<'a>>, String> {
    let Some(footage) = footage else { return Ok(None) };
    let played = crate::Ticks(footage.window.played);
    match crate::Ticks::from_seconds(seconds) {
        Ok(time) if time <= played => Ok(Some(Base::At(footage.clone(), time.0))),
        _ => Err(format!("{} s is outside clip {name:?} (0 to {} s)", decimal(seconds), decimal(played.seconds()))),
    }
}

/// Takes can share a name or have none, but a clip that somebody named must be the only one of that name.
fn check_names(clips: &[&ClipSource], report: &mut Report) {
    let (takes, named): (Vec<&ClipSource>, Vec<_>) = clips.iter().partition(|clip| clip.named_by_take);
    report.unique("clip", named.iter().map(|clip| (&clip.name, &clip.origin)));
    let takes: HashMap<_, _> = takes.iter().filter(|it| !it.is_disabled()).map(|it| (&it.name, &it.origin)).collect();
    for clip in named.iter().filter(|clip| !clip.is_disabled() && !clip.name.is_empty()) {
        if let Some(other) = takes.get(&clip.name) {
            let fault = format!("two clips are named {:?}{}", clip.name, other_at(other));
            let cause = "the other is a take that no clip draws on";
            report.error(&clip.origin, format!("{fault} ({cause}); rename this one, or give that take a clip"));
        }
    }
}

/// For each clip, the index of its shared take and its footage.
fn cut_all<'a>(
    source: &'a ModelSource,
    clips: &[&'a ClipSource],
    joints: &Names,
    report: &mut Report,
) -> Vec<(Option<usize>, Option<Footage<'a>>)> {
    let takes = source.take_names();
    let morphs = source.morph_names();
    let label = |index: usize| format!("take {}", takes.label(index));
    let shared = source.takes.iter().enumerate();
    let shared =
        shared.map(|(index, take)| bind(take, (&label(index), &take.origin), (joints, &morphs), report).into());
    let shared: Vec<Arc<[BoundChannel]>> = shared.collect();

    let cut = |clip: &&'a ClipSource| {
        let subject = format!("clip {:?}", clip.name);
        let index = report.ok(&clip.origin, &subject, clip.take_in(&takes, source.takes.len())).flatten();
        let (take, channels, label) = match (&clip.take, index) {
            (TakeRef::Own(take), _) => {
                let origin = origin_or(&take.origin, &clip.origin);
                (take, bind(take, (&subject, origin), (joints, &morphs), report).into(), "its take".into())
            }
            (_, Some(index)) => (&source.takes[index], shared[index].clone(), label(index)),
            (_, None) => return (None, None),
        };
        let window = report.ok(&clip.origin, &subject, Window::new(clip, take, &label, source.fps));
        (index, window.map(|window| Footage { channels, window }))
    };
    clips.iter().map(cut).collect()
}

fn required_first<'a>(
    source: &ModelSource,
    class: &'a ClassSource,
    entries: Vec<ClipEntry<'a>>,
    report: &mut Report,
) -> Vec<ClipEntry<'a>> {
    let class_name = &class.name;
    if class_name.is_empty() {
        report.error(&class.origin, "the class has no name");
    }
    let listed = report.unique("required clip", class.required.iter().map(|name| (name, &class.origin))).of("it");
    for clip in entries.iter().filter_map(|entry| entry.source) {
        let marked = |role: &str| format!("clip {:?} is marked {role}, but class {class_name:?}", clip.name);
        match (clip.role, listed.has(&clip.name)) {
            (Some(Role::Required), false) => {
                let hint = listed.suggestion(&clip.name);
                report.error(&clip.origin, format!("{} doesn't list it{hint}", marked("required")));
            }
            (Some(Role::Optional), true) => {
                report.warning(&clip.origin, format!("{} lists it, so it is required", marked("optional")));
            }
            _ => {}
        }
    }

    let present = Names::new("clip", entries.iter().map(|entry| entry.name));
    let spare: Vec<_> = entries.iter().map(|entry| entry.name).filter(|name| !listed.has(name)).collect();
    let disabled = Names::new("clip", source.clips.iter().filter(|it| it.is_disabled()).map(|it| &it.name));
    let any_spare = !spare.is_empty();
    let spare = Names::new("other clip", spare);
    let mut entries = entries.into_iter().map(Some).collect::<Vec<_>>();
    let mut ordered = Vec::new();
    for name in &class.required {
        let found = if present.has(name) {
            report.ok(&Origin::default(), &format!("class {class_name:?} requires {name:?}"), present.find(name))
        } else {
            let fault = format!("model {:?} lacks clip {name:?}, which class {class_name:?} requires", source.name);
            let hint = match (disabled.has(name), any_spare) {
                (true, _) => "; it is disabled".into(),
                (false, true) => spare.suggestion(name),
                (false, false) => String::new(),
            };
            match source.strict {
                true => report.error(&source.origin, format!("{fault}{hint}")),
                false => report.warning(&source.origin, format!("{fault}, so it gets a placeholder{hint}")),
            }
            None
        };
        let entry = found.and_then(|index| entries[index].take()).unwrap_or_else(|| placeholder(name));
        ordered.push(ClipEntry { role: Role::Required, ..entry });
    }
    ordered.extend(entries.into_iter().flatten());
    ordered
}

/// It has a twin, so that whatever the class's code does with the real clip works on it too.
fn placeholder(name: &String) -> ClipEntry<'_> {
    ClipEntry {
        name,
        role: Role::Required,
        source: None,
        footage: None,
        borrow_info: None,
        events: Vec::new(),
        base: None,
        additive: false,
        mirrored: true,
        root_joint: None,
        is_locomotion: false,
        wants_footsteps: false,
    }
}
