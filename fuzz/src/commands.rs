//! Every command that a game can give a crowd between steps, chosen by a tape, with good and bad arguments.

use crate::{
    cast::MODELS,
    exercise::plays,
    steering::{self, Setting},
    tape::Tape,
};
use std::{fmt::Arguments, sync::LazyLock};
use throng::{
    ClipIndex, Crowd, Detail, Easing, Kind, Layer, Listening, Mode, Model, Param, Play, Player, Result, StateId,
};

/// Enough for the step to scan a whole group of 64, and for every back end to fill its lanes.
const MAX_PLAYERS: usize = 70;

/// It can be given to several crowds that are in one state.
pub type Command = Box<dyn Fn(&mut Crowd, Way) -> Result<()>>;

/// How a command for many players is given. Both ways must have one result.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Together,
    OneByOne,
}

/// Tells what is being done, if `THRONG_TRACE` is set, so that a find can be turned into a test.
pub fn trace(what: Arguments<'_>) {
    static ON: LazyLock<bool> = LazyLock::new(|| std::env::var_os("THRONG_TRACE").is_some());
    if *ON {
        eprintln!("{what}");
    }
}

/// Mostly a live player.
fn player(tape: &mut Tape, crowd: &Crowd) -> Player {
    let byte = tape.byte();
    let live = crowd.players().nth(usize::from(byte) % crowd.len().max(1)).filter(|_| byte < 248);
    live.unwrap_or(Player::from_bits(u64::from(byte & 1) << 32 | u64::from(byte >> 1 & 3)))
}

/// Mostly `own`.
fn model(tape: &mut Tape, own: Option<&Model>) -> Model {
    let byte = tape.byte();
    own.filter(|_| byte < 224).unwrap_or(&MODELS[usize::from(byte) % MODELS.len()]).clone()
}

fn state(tape: &mut Tape) -> StateId {
    StateId::new(tape.pick(&["Idle", "Move", "Strike", "Hold", "Off"]))
}

fn play(tape: &mut Tape, model: &Model) -> Play {
    let mut plays = plays(model);
    plays.extend([Play::nothing().model(model), Play::new(ClipIndex::new(5)).model(model)]);
    let (mut play, options) = (tape.pick(&plays), tape.byte());
    for option in (0..8).filter(|option| options >> option & 1 == 1) {
        play = match option {
            0 => {
                play.fade(tape.fraction()).easing(tape.pick(&[Easing::Linear, Easing::In, Easing::Out, Easing::Smooth]))
            }
            1 => play.synced(true),
            2 => play.speed(tape.speed()),
            3 => play.mode(match tape.below(8) {
                0 => Mode::Loop,
                1 | 2 => Mode::PingPong,
                3 => Mode::Once,
                _ => Mode::Laps(tape.pick(&[2, 3, 1, 0, i32::MAX as u32, u32::MAX])),
            }),
            4 if tape.byte() < 128 => play.phase(tape.fraction()),
            4 => play.starting_at(tape.fraction()),
            5 if tape.byte() < 128 => play.mirrored(true),
            6 if tape.byte() < 64 => play.in_state(state(tape)),
            7 if tape.byte() < 64 => play.seed(options.into()),
            _ => play.tag(options.into()),
        };
    }
    play
}

pub fn choose(tape: &mut Tape, crowd: &Crowd) -> Command {
    let (choice, player) = (tape.below(36), player(tape, crowd));
    let model = model(tape, crowd.model_of(player).ok().or(crowd.models().nth(player.slot() % 2)));
    let [upper, over] = ["Upper", "Over"].map(|name| MODELS[0].layer(name).unwrap());
    let target = (player, tape.pick(&[Layer::BASE, Layer::BASE, Layer::BASE, upper, over]));
    let param: Param = MODELS[0].param(if choice % 2 == 0 { "x" } else { "y" }).unwrap();
    let trigger = MODELS[0].trigger(if choice % 2 == 0 { "Rest" } else { "Spare" }).unwrap();
    macro_rules! command {
        ($($name:ident = $value:expr),* => |$crowd:ident| $call:expr) => {{
            $(let $name = $value;)*
            trace(format_args!("{} on {target:?} with {:?}", stringify!($call), ($($name,)*)));
            Box::new(move |$crowd: &mut Crowd, _| $call.map(drop))
        }};
    }
    match choice {
        0 | 1 if crowd.len() < MAX_PLAYERS => command!(play = play(tape, &model) => |crowd| crowd.spawn(play)),
        2 if crowd.len() < 4 => {
            let (plays, count) = ([play(tape, &model), play(tape, &model)], tape.pick(&[0, 2, 3, 2, 3, 9, 17, 66]));
            command!(=> |crowd| crowd.spawn_many(plays.into_iter().cycle().take(count)))
        }
        0..=3 => command!(=> |crowd| crowd.despawn(player)),
        4 | 5 => command!(play = play(tape, &model) => |crowd| crowd.play(player, play)),
        6 => command!(play = play(tape, &model) => |crowd| crowd.play(target, play)),
        7 => command!(play = play(tape, &model) => |crowd| crowd.queue(target, play)),
        8 => command!(=> |crowd| crowd.stop(target)),
        9 => command!(on = tape.byte() < 128 => |crowd| if on { crowd.pause(player) } else { crowd.resume(player) }),
        10 => command!(speed = tape.speed() => |crowd| crowd.set_speed(target, speed)),
        11 => steering::by_handle(tape, crowd, player, None),
        12 => command!(weight = tape.fraction() => |crowd| crowd.set_layer_weight(target, weight)),
        13 => command!(time = tape.fraction() => |crowd| crowd.seek(target, time)),
        14 => command!(time = tape.fraction() => |crowd| crowd.advance_to(target, time)),
        15 | 16 => command!(value = tape.param() => |crowd| crowd.set_param(player, param, value)),
        17 | 18 => steering::by_handle(tape, crowd, player, Some(param)),
        19 | 20 if tape.byte() < 192 => command!(=> |crowd| crowd.trigger(player, trigger)),
        19 | 20 => command!(=> |crowd| crowd.reset_trigger(player, trigger)),
        21 => command!(tag = tape.byte() => |crowd| crowd.set_tag(player, tag.into())),
        22 => {
            let detail = tape.pick(&[Detail::FULL, Detail::REDUCED, Detail::BAKED]).every(tape.byte() % 4);
            command!(=> |crowd| crowd.set_detail(player, detail))
        }
        23 => {
            let listening = match tape.below(6) {
                0 => Listening::everything(),
                1 => Listening::nothing(),
                2 => Listening::everything().mute_track("Fight"),
                3 => Listening::everything().mute_kind(Kind::Begin).hear("Run", "Dust"),
                4 => Listening::nothing().hear("Strike", "Hit").hear_kind(Kind::Entered),
                _ => Listening::everything().mute_track("Absent"),
            };
            // A listener that was made would outlast the refusal of a stale player.
            let listener = move |crowd: &mut Crowd| crowd.tag(player).and_then(|_| crowd.add_listener(&listening));
            command!(=> |crowd| listener(crowd).and_then(|listener| crowd.set_listener(player, listener)))
        }
        24 => command!(at = tape.below(MODELS.len()) => |crowd| crowd.add_model(&MODELS[at])),
        25 => command!(=> |crowd| crowd.remove_model(&model)),
        26 | 27 => command!(at = tape.below(MODELS.len()) => |crowd| crowd.replace_model(&MODELS[at])),
        28 => command!(state = state(tape), fade = tape.fraction() => |crowd| crowd.go_to_state(target, state, fade)),
        29 => steering::by_slot(tape, crowd, Setting::Speed),
        30..=32 => steering::by_slot(tape, crowd, Setting::Param(param)),
        33 => steering::by_slot(tape, crowd, Setting::Weight(target.1)),
        _ => steering::follow(tape, crowd, player),
    }
}
