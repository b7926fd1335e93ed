//! `throng inspect`: what a model holds.

mod borrowed;

use crate::{
    open::ModelArgs,
    report::{Outcome, json_line},
    words::{self, count, name, plain},
};
use serde_json::{Value, json};
use std::io::Write;
use throng::{ClipInfo, EventInfo, Mode, Model, Role, RootMotion, Skeleton, Stature, Ticks};

/// Columns in a clip's timeline.
const TIMELINE: usize = 41;
/// Deeper joints are indented no further, so that a long chain doesn't fill the screen with spaces.
const MAX_INDENT: usize = 24;

/// Show a model's skeleton, clips, events, blends, layers and state machines
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let (model, source) = args.model.open_with_source()?;
    if args.json {
        let mut json = model_json(&model);
        json["borrowed"] = borrowed::json(&source);
        return json_line(out, &json);
    }
    let class = model.class().map_or("no class".into(), |class| format!("class {}", plain(class)));
    writeln!(out, "Model {} ({class})", plain(model.name()))?;
    if let Some(stature) = model.skeleton().stature() {
        writeln!(out, "{:.3} m tall, {}", stature.height, facing_in_words(stature))?;
    }
    skeleton(model.skeleton(), out)?;
    clips(&model, out)?;
    borrowed::text(&source, out)?;
    logic(&model, out)
}

/// The axis that is nearest to a heading, as a sidecar's `forward` spells it, and the degrees from there to the heading.
fn nearest_axis(heading: f32) -> (&'static str, f32) {
    let quarters = (heading.to_degrees() / 90.0).round();
    (["+z", "+x", "-z", "-x"][quarters.rem_euclid(4.0) as usize], heading.to_degrees() - quarters * 90.0)
}

fn facing_in_words(stature: Stature) -> String {
    match stature.heading {
        None => "and its joints don't tell which way it faces".into(),
        Some(heading) => format!("facing {}", heading_in_words(heading)),
    }
}

fn heading_in_words(heading: f32) -> String {
    match nearest_axis(heading) {
        (axis, off) if off.abs() < 5.0 => axis.into(),
        (axis, off) => format!("{:.0}° {} of {axis}", off.abs(), if off > 0.0 { "left" } else { "right" }),
    }
}

fn gait_in_words(clip: &ClipInfo) -> Option<String> {
    let direction = clip.ground_direction()?;
    let heading = heading_in_words(direction.x.atan2(direction.z));
    Some(format!("ground speed {:.3} m/s, toward {heading}", clip.ground_speed()?))
}

fn skeleton(skeleton: &Skeleton, out: &mut dyn Write) -> Outcome {
    let joints = skeleton.joints();
    writeln!(out, "\nSkeleton: {}, {} at reduced detail", count(joints.len(), "joint"), skeleton.reduced_len())?;
    // Joints are in the order of their detail levels, so a tree needs its own walk.
    let mut children = vec![Vec::new(); joints.len()];
    let mut stack = Vec::new();
    for (index, joint) in joints.iter().enumerate().rev() {
        match joint.parent() {
            Some(parent) => children[parent].push(index),
            None => stack.push((index, 0)),
        }
    }
    while let Some((index, depth)) = stack.pop() {
        writeln!(out, "{index:5}  {}{}", "  ".repeat(MAX_INDENT.min(depth)), name(joints[index].name()))?;
        stack.extend(children[index].iter().map(|&child| (child, depth + 1)));
    }
    let on = |item: &str, joint: usize| format!("{} on {}", name(item), name(joints[joint].name()));
    let skins = skeleton.skins().iter();
    list(out, "Skins", skins.map(|skin| format!("{}: {}", name(skin.name()), count(skin.joints().len(), "joint"))))?;
    list(out, "Attachments", skeleton.attachments().iter().map(|item| on(item.name(), item.joint())))?;
    list(out, "Morph targets", skeleton.morphs().iter().map(|item| on(item.name(), item.joint())))
}

fn clips(model: &Model, out: &mut dyn Write) -> Outcome {
    let optional = model.clips().filter(|clip| clip.role() == Role::Optional).count();
    writeln!(out, "\nClips: {} required, {optional} optional", model.clips().len() - optional)?;
    let width = model.clips().map(|clip| name(clip.name()).chars().count()).max().unwrap_or(0).min(40);
    for clip in model.clips() {
        let travel = travel(&clip);
        let traits = [
            (clip.is_placeholder(), ", placeholder"),
            (clip.is_additive(), ", additive"),
            (travel.is_some(), ", root motion"),
            (clip.has_root_motion() && travel.is_none(), ", in place"),
            (clip.can_mirror(), ", can mirror"),
            (travel.is_some(), travel.as_deref().unwrap_or_default()),
        ];
        let traits: String = traits.into_iter().filter_map(|(holds, text)| holds.then_some(text)).collect();
        let seconds = clip.length().seconds();
        let role = words::variant(clip.role());
        let mode = words::mode(clip.mode());
        writeln!(out, "{:5}  {:width$}  {seconds:7.3} s  {role}, {mode}{traits}", clip.index(), name(clip.name()))?;
        if let Some(gait) = gait_in_words(&clip) {
            writeln!(out, "       {gait}")?;
        }
        for event in in_order(&clip) {
            writeln!(out, "       [{}] {}", timeline(&event, clip.length()), describe(&event))?;
        }
    }
    Ok(())
}

/// How far a clip's root motion takes it, in words. `None` if it ends where it starts, to the digits that are shown.
fn travel(clip: &ClipInfo) -> Option<String> {
    let RootMotion { translation, turn } = clip.root_motion();
    let mut text = String::new();
    if translation.length() >= 0.0005 {
        text += &format!(", travels {:.3} m", translation.length());
    }
    if turn.to_degrees().abs() >= 0.05 {
        text += &format!(", turns {:.1}°", turn.to_degrees());
    }
    Some(text).filter(|text| !text.is_empty())
}

/// A clip's events, as a forward play fires them.
fn in_order<'a>(clip: &ClipInfo<'a>) -> Vec<EventInfo<'a>> {
    let mut events: Vec<EventInfo> = clip.events().collect();
    events.sort_by_key(EventInfo::time);
    events
}

fn timeline(event: &EventInfo, length: Ticks) -> String {
    let column =
        |time: Ticks| (f64::from(time.0) / f64::from(length.0.max(1)) * (TIMELINE - 1) as f64).round() as usize;
    let covered = column(event.time())..=column(event.until().unwrap_or(event.time()));
    let mark = if event.until().is_some() { '=' } else { '*' };
    (0..TIMELINE).map(|at| if covered.contains(&at) { mark } else { '.' }).collect()
}

fn describe(event: &EventInfo) -> String {
    let mut text = format!("{:.3}", event.time().seconds());
    text.extend(event.until().map(|until| format!(" to {:.3}", until.seconds())));
    text += &format!("  {}", event.name());
    text.extend((!event.track().is_empty()).then(|| format!(" on {}", event.track())));
    text.extend(event.survives_fade().then_some(", survives fades"));
    text.extend(event.raw_payloads().map(|payload| format!("  {payload}")));
    plain(&text)
}

fn logic(model: &Model, out: &mut dyn Write) -> Outcome {
    let joined = |owner: &str, parts: Vec<&str>| plain(&format!("{owner}: {}", parts.join(", ")));
    let blends = model.blends().map(|blend| joined(blend.name(), blend.clips().map(|clip| clip.name()).collect()));
    list(out, "Blends", blends)?;
    list(out, "Layers", model.layers().map(|(layer, blend)| joined(layer, vec![&words::variant(blend)])))?;
    list(out, "Parameters", model.params().map(|(param, default)| format!("{} = {default}", plain(param))))?;
    list(out, "Triggers", model.triggers().map(plain))?;
    list(out, "State machines", model.machines().map(|machine| joined(machine.name(), machine.states().collect())))
}

/// A heading and its lines, or nothing if there are none.
fn list(out: &mut dyn Write, heading: &str, lines: impl Iterator<Item = String>) -> Outcome {
    for (at, line) in lines.enumerate() {
        if at == 0 {
            writeln!(out, "\n{heading}")?;
        }
        writeln!(out, "       {line}")?;
    }
    Ok(())
}

fn model_json(model: &Model) -> Value {
    let skeleton = model.skeleton();
    let joints =
        skeleton.joints().iter().map(|it| json!({"name": it.name(), "parent": it.parent(), "node": it.node()}));
    let skins = skeleton.skins().iter().map(|skin| json!({"name": skin.name(), "joints": skin.joints()}));
    let attachments = skeleton.attachments().iter().map(|it| json!({"name": it.name(), "joint": it.joint()}));
    let morphs = skeleton.morphs().iter().map(|it| json!({"name": it.name(), "joint": it.joint()}));
    let blends = model.blends().map(|blend| {
        let mut fields = json!({"name": blend.name(), "clips": array(blend.clips().map(|clip| clip.name()))});
        if blend.is_locomotion() {
            fields["locomotion"] = true.into();
        }
        fields
    });
    let layers = model.layers().map(|(name, blend)| json!({"name": name, "blend": words::variant(blend)}));
    let heading = skeleton.stature().and_then(|stature| stature.heading);
    json!({
        "name": model.name(),
        "class": model.class(),
        "height": skeleton.stature().map(|stature| stature.height),
        "facing": heading.map(|heading| nearest_axis(heading).0),
        "heading": heading,
        "joints": array(joints),
        "skins": array(skins),
        "attachments": array(attachments),
        "morphs": array(morphs),
        "clips": array(model.clips().map(clip_json)),
        "blends": array(blends),
        "layers": array(layers),
        "params": array(model.params().map(|(name, default)| json!({"name": name, "default": default}))),
        "triggers": array(model.triggers()),
        "machines": array(model.machines().map(|it| json!({"name": it.name(), "states": array(it.states())}))),
    })
}

fn clip_json(clip: ClipInfo) -> Value {
    let event_json = |event: EventInfo| {
        json!({
            "name": event.name(),
            "time": event.time().seconds(),
            "until": event.until().map(Ticks::seconds),
            "track": event.track(),
            "data": array(event.raw_payloads().map(|payload| payload.to_json())),
        })
    };
    let RootMotion { translation, turn } = clip.root_motion();
    let (mode, laps) = match clip.mode() {
        Mode::Laps(laps) => (Mode::Loop, Some(laps)),
        mode => (mode, None),
    };
    json!({
        "index": clip.index(),
        "name": clip.name(),
        "role": words::variant(clip.role()),
        "placeholder": clip.is_placeholder(),
        "seconds": clip.length().seconds(),
        "mode": words::variant(mode),
        "laps": laps,
        "additive": clip.is_additive(),
        "root_motion": clip.has_root_motion(),
        "in_place": travel(&clip).is_none(),
        "travel": {"translation": translation.to_array(), "turn": turn},
        "speed": clip.ground_speed(),
        "direction": clip.ground_direction().map(|direction| direction.to_array()),
        "can_mirror": clip.can_mirror(),
        "events": array(in_order(&clip).into_iter().map(event_json)),
    })
}

fn array(items: impl Iterator<Item = impl Into<Value>>) -> Value {
    items.collect()
}
