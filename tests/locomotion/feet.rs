//! Ground speeds and found footsteps.

use crate::support::*;
use throng::{
    Foot, Library, Model,
    author::{
        ClipSource, EventSource, Facing, Feet, ModelSource, Ref, TakeRef,
        builtin::{self, RUN_SPEED, WALK_SPEED},
    },
    glam::Vec3,
};

const FRAME: f64 = 1.0 / 30.0;

/// The built-in character with no events, and with feet.
pub fn unmarked() -> ModelSource {
    let mut source = builtin::source().feet(Feet::humanoid());
    source.mirror.all = false;
    source.clips.iter_mut().for_each(|clip| clip.events.clear());
    source
}

/// The same as a store sells it: its clips stay in place.
pub fn in_place() -> ModelSource {
    let mut source = unmarked();
    for clip in &mut source.clips {
        clip.root_motion = None;
        if let TakeRef::Own(take) = &mut clip.take {
            take.channels.retain(|channel| channel.target != Ref::from("Root"));
        }
    }
    source
}

fn gaits(model: &Model) -> Vec<&str> {
    for clip in model.clips() {
        assert_eq!(clip.ground_speed().is_some(), !footsteps(clip).is_empty(), "{clip:?}");
    }
    model.clips().filter(|clip| clip.ground_speed().is_some()).map(|clip| clip.name()).collect()
}

#[test]
fn found_footsteps_are_within_a_frame_of_the_authored_ones() {
    let authored = builtin::model();
    for source in [unmarked(), in_place(), in_place().scale(0.01), unmarked().scale(100.0)] {
        let model = source.build().unwrap();
        assert_eq!(gaits(&model), ["Walk", "Run"]);
        for (name, speed) in [("Walk", WALK_SPEED), ("Run", RUN_SPEED)] {
            let (found, expected) = (footsteps(clip(&model, name)), footsteps(clip(&authored, name)));
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(expected) {
                assert_eq!(found.1, expected.1);
                assert_near(found.0, expected.0, FRAME);
            }
            assert_near(clip(&model, name).ground_speed().unwrap() / source.scale.unwrap_or(1.0) / speed, 1, 0.02);
            assert_eq!(clip(&model, name).ground_direction(), Some(Vec3::Z));
        }
    }
}

#[test]
fn the_direction_is_that_of_the_built_model() {
    let model = in_place().forward(Facing::PlusX).build().unwrap();
    assert_eq!(clip(&model, "Walk").ground_direction(), Some(Vec3::NEG_X));
}

#[test]
fn a_loop_that_lacks_its_last_frame_is_measured_as_closed() {
    for mut source in [unmarked(), in_place()] {
        let walk = source.clip_mut("Walk").unwrap();
        *walk = walk.clone().frames(0, 29).close_loop(true);
        let model = source.build().unwrap();
        assert_near(clip(&model, "Walk").ground_speed().unwrap(), WALK_SPEED, 0.03);
        assert_eq!(footsteps(clip(&model, "Walk")).len(), 2);
    }
}

#[test]
fn a_clip_with_footsteps_of_its_own_gets_no_more() {
    let mut source = builtin::source().feet(Feet::humanoid());
    source.clip_mut("Run").unwrap().events = vec![EventSource::at("footstep", 0.1)];
    let model = source.build().unwrap();
    assert_eq!(footsteps(clip(&model, "Walk")), [(0.0, Foot::Left), (0.5, Foot::Right)]);
    assert_eq!(clip(&model, "Run").events().len(), 1);
    assert!(clip(&model, "Run").ground_speed().is_some());
    assert!(builtin::model().clips().all(|clip| clip.ground_speed().is_none()));
}

#[test]
fn a_given_speed_replaces_the_measured_one_and_outlives_a_pack() {
    let mut source = in_place().clip(ClipSource::still("Glide", 1.0).ground_speed(3.0));
    source.clip_mut("Walk").unwrap().ground_speed = Some(1.25);
    source.clip_mut("Run").unwrap().ground_speed = Some(0.0);
    let packed = Library::from(source.build().unwrap()).to_bytes();
    let model = Library::from_bytes(&packed).unwrap().models()[0].clone();
    let facts = |name| (clip(&model, name).ground_speed(), footsteps(clip(&model, name)).len());
    assert_eq!(["Walk", "Run", "Glide"].map(facts), [(Some(1.25), 2), (None, 0), (Some(3.0), 0)]);
    assert_eq!(clip(&model, "Glide").ground_direction(), Some(Vec3::Z));
}

#[test]
fn bad_feet_and_speeds_are_refused() {
    let refusal = |source: ModelSource| source.build().unwrap_err().to_string();
    let typo = unmarked().feet(Feet::named([("left", "LeftFot"), ("right", "RightFoot")]));
    assert_mentions(&refusal(typo), &["foot \"left\"", "did you mean \"LeftFoot\""]);
    assert_mentions(&refusal(unmarked().feet(Feet::named([("tail", "Hips")]))), &["foot \"tail\"", "has a side"]);
    for speed in [-1.0, f32::NAN] {
        assert_mentions(
            &refusal(unmarked().clip(ClipSource::still("Glide", 1.0).ground_speed(speed))),
            &["Glide", "speed"],
        );
    }
}

#[test]
fn of_a_stores_clips_only_those_that_walk_or_run_get_a_gait() {
    let Some(mannequin) = Studio::new().open(MANNEQUIN, "feet = true") else { return };
    let expected = ["Crouch_Fwd_Loop", "Jog_Fwd_Loop", "Push_Loop", "Sprint_Loop", "Walk_Formal_Loop", "Walk_Loop"];
    assert_eq!(gaits(&mannequin), expected);

    let knight = Studio::new().open(KNIGHT, "feet = true").unwrap();
    let is_gait = |name: &&str| name.starts_with("Walking") || name.starts_with("Running");
    assert_eq!(gaits(&knight), Vec::from_iter(knight.clips().map(|clip| clip.name()).filter(is_gait)));
    assert_eq!(clip(&knight, "Walking_Backwards").ground_direction(), Some(Vec3::NEG_Z));
    assert!(clip(&knight, "Running_Strafe_Left").ground_direction().unwrap().x > 0.7);

    for model in [mannequin, knight] {
        for name in gaits(&model) {
            let gait = clip(&model, name);
            let [(first, foot), (second, other)] = footsteps(gait)[..] else { panic!("{name} has not two footsteps") };
            assert_ne!(foot, other);
            assert_near((second - first) / gait.length().seconds(), 0.5, 0.13);
        }
    }
}

#[test]
fn a_clip_that_travels_goes_as_fast_as_its_root() {
    let Some(model) = Studio::new().open(ACTOR, "feet = true\nroot_motion = true") else { return };
    assert_eq!(gaits(&model).len(), 3);
    for clip in model.clips() {
        assert_near(
            clip.ground_speed().unwrap(),
            f64::from(clip.root_motion().translation.length()) / clip.length().seconds(),
            0.01,
        );
    }
}

#[test]
fn a_table_names_any_number_of_feet() {
    let studio = Studio::new();
    let Some(refusal) = studio.refusal(FOX, "\nfeet = true") else { return };
    assert_mentions(&refusal, &["Fox.anim.toml:2", "no humanoid", "left ="]);

    let feet = "[feet]\nhind_left = 'b_LeftFoot02_018'\nhind_right = ['b_RightFoot02_022']\n\
        front_left = 'b_LeftHand_011'\nfront_right = 'b_RightHand_08'";
    let model = studio.open(FOX, feet).unwrap();
    assert_eq!(gaits(&model), ["Walk", "Run"]);
    // A walking animal puts down a hind foot, then the front foot of that side.
    let tracks = Vec::from_iter(clip(&model, "Walk").events().map(|event| event.track()));
    assert_eq!(tracks, ["front", "hind", "front", "hind"]);
    let sides = Vec::from_iter(footsteps(clip(&model, "Walk")).into_iter().map(|(_, foot)| foot));
    assert_eq!(sides, [Foot::Left, Foot::Right, Foot::Right, Foot::Left]);
}

#[test]
fn a_librarys_feet_and_speeds_fit_the_body_that_includes_it() {
    let studio = Studio::new();
    let library = "only_clips = ['Walk_Loop', 'Jog_Fwd_Loop']\nfeet = { left = 'DEF-foot.L', right = 'DEF-foot.R' }";
    let Some(mannequin) = studio.open(MANNEQUIN, library) else { return };
    let own_speed = clip(&mannequin, "Walk_Loop").ground_speed().unwrap();
    let stated = format!("scale = 3\n{library}\nclip = {{ name = 'Jog_Fwd_Loop', speed = {} }}", 3.0 * own_speed);
    studio.add(MANNEQUIN, &stated);

    let body = format!("include = '{}'\nscale = 2\nonly_clips = ['Walk_Loop', 'Jog_Fwd_Loop']", MANNEQUIN.1);
    let actor = studio.open(ACTOR, &body).unwrap();
    assert_eq!(gaits(&actor), ["Jog_Fwd_Loop", "Walk_Loop"]);
    // The jog was said to go as fast as the walk does, and so it must on any body.
    let [said, measured] = ["Jog_Fwd_Loop", "Walk_Loop"].map(|name| clip(&actor, name).ground_speed().unwrap());
    assert_near(said / measured, 1, 0.1);

    let amended = studio.open(ACTOR, &format!("{body}\nfeet = false\nclip = {{ name = 'Jog_Fwd_Loop', speed = 4 }}"));
    let amended = amended.unwrap();
    assert_eq!(clip(&amended, "Jog_Fwd_Loop").ground_speed(), Some(4.0));
    assert!(amended.clips().all(|clip| clip.events().len() == 0));
}

#[test]
fn inspect_shows_speeds_and_directions() {
    let studio = Studio::new();
    let sidecar =
        "feet = true\nonly_clips = ['Idle', 'Walking_Backwards']\nclip = { name = 'Walking_Backwards', speed = 0.75 }";
    let Some(_) = studio.add(KNIGHT, sidecar) else { return };
    let clips = &studio.json(["inspect", KNIGHT.1])["clips"];
    assert!(clips[0]["speed"].is_null() && clips[0]["direction"].is_null());
    assert_eq!((&clips[1]["speed"], &clips[1]["direction"]), (&0.75.into(), &vec![0.0, 0.0, -1.0].into()));
    let text = String::from_utf8(studio.run(["inspect", KNIGHT.1]).stdout).unwrap();
    assert_mentions(&text, &["ground speed 0.750 m/s, toward -z", "Footstep on Feet"]);
}
