//! The calls that steer many players at once, each beside the same for one player at a time.

use crate::{
    cast::MODELS,
    commands::{Command, Way, trace},
    tape::Tape,
};
use throng::{Course, Crowd, Follower, Layer, Param, Player, Result, Ticks, glam::Vec2};

#[derive(Clone, Copy, Debug)]
pub enum Setting {
    Speed,
    Param(Param),
    Weight(Layer),
}

impl Setting {
    fn set_one(self, crowd: &mut Crowd, player: Player, value: f32) -> Result<()> {
        match self {
            Setting::Speed => crowd.set_speed(player, value),
            Setting::Param(param) => crowd.set_param(player, param, value),
            Setting::Weight(layer) => crowd.set_layer_weight((player, layer), value),
        }
    }

    fn applies_to(self, crowd: &Crowd, player: Player) -> bool {
        match self {
            Setting::Speed => true,
            Setting::Param(param) => crowd.param(player, param).is_ok(),
            Setting::Weight(layer) => crowd.playback((player, layer)).is_ok(),
        }
    }

    /// A few values over and over.
    fn values(self, tape: &mut Tape, count: usize) -> Vec<f32> {
        let few = Vec::from_iter((0..=tape.below(3)).map(|_| match self {
            Setting::Speed => tape.speed(),
            Setting::Param(_) => tape.param(),
            Setting::Weight(_) => tape.fraction(),
        }));
        few.into_iter().cycle().take(count).collect()
    }
}

/// Sets a column, which has a NaN wherever it is not to be read.
pub fn by_slot(tape: &mut Tape, crowd: &Crowd, setting: Setting) -> Command {
    let players = Vec::from_iter(crowd.players().filter(|&player| setting.applies_to(crowd, player)));
    let mut column = vec![f32::NAN; crowd.slot_count() + usize::from(tape.byte() == 255)];
    for (player, value) in players.iter().zip(setting.values(tape, players.len())) {
        column[player.slot()] = value;
    }
    trace(format_args!("set {setting:?} by slot to {column:?}"));
    Box::new(move |crowd, way| match (way, setting) {
        (Way::Together, Setting::Speed) => crowd.set_speeds_by_slot(&column),
        (Way::Together, Setting::Param(param)) => crowd.set_params_by_slot(param, &column),
        (Way::Together, Setting::Weight(layer)) => crowd.set_layer_weights_by_slot(layer, &column),
        (Way::OneByOne, _) => players.iter().try_for_each(|&it| setting.set_one(crowd, it, column[it.slot()])),
    })
}

/// Some of the crowd's players, in or out of order, and perhaps `extra`, which may be among them or stale.
fn some_players(tape: &mut Tape, crowd: &Crowd, extra: Player) -> Vec<Player> {
    let (skipped, stride) = (tape.pick(&[0, 0, 1, 5]), tape.pick(&[1, 1, 2, 9]));
    let mut players = Vec::from_iter(crowd.players().skip(skipped).step_by(stride));
    match tape.below(4) {
        0 => players.reverse(),
        1 => players.push(extra),
        _ => {}
    }
    players
}

/// Sets `param`, or else the speed, for a slice of handles.
pub fn by_handle(tape: &mut Tape, crowd: &Crowd, extra: Player, param: Option<Param>) -> Command {
    let setting = param.map_or(Setting::Speed, Setting::Param);
    let players = some_players(tape, crowd, extra);
    let count = players.len() + usize::from(tape.byte() == 255);
    let values = setting.values(tape, count);
    trace(format_args!("set {setting:?} of {players:?} to {values:?}"));
    Box::new(move |crowd, way| match (way, param) {
        (Way::Together, None) => crowd.set_speeds(&players, &values),
        (Way::Together, Some(param)) => crowd.set_params(&players, param, &values),
        (Way::OneByOne, _) => players.iter().zip(&values).try_for_each(|(&it, &to)| setting.set_one(crowd, it, to)),
    })
}

/// Has some players follow velocities for a few frames, without a step between them.
pub fn follow(tape: &mut Tape, crowd: &Crowd, extra: Player) -> Command {
    let model = tape.pick(&MODELS);
    let blend = model.blend(tape.pick(&["Stride", "Roam", "Stride", "Roam", "Line"])).unwrap();
    let Ok(follower) = Follower::new(&model, blend) else { return Box::new(|_, _| Ok(())) };
    let turn_rate = 7.0 * tape.fraction();
    let follower = follower.smoothing(tape.fraction()).turn_rate(turn_rate).standing_speed(tape.fraction() / 4.0);
    let time = Ticks(tape.pick(&[600, 0, 1, 9_000, 100_000]));
    let players = some_players(tape, crowd, extra);
    if players.is_empty() {
        return Box::new(|_, _| Ok(()));
    }

    let velocity = |tape: &mut Tape| Vec2::new(tape.coordinate(), tape.coordinate());
    let velocities = [velocity(tape), velocity(tape), velocity(tape)];
    let velocities = Vec::from_iter(velocities.into_iter().cycle().take(players.len()));
    let mut knocked = Course::new(2.0 * tape.coordinate());
    knocked.set_velocity(velocity(tape));
    let courses = [follower.start(velocity(tape)), knocked];
    let courses = Vec::from_iter(courses.into_iter().cycle().take(players.len()));
    trace(format_args!("{follower:?} follows {velocities:?} for {time:?}, with {players:?} on {courses:?}"));

    Box::new(move |crowd, way| {
        let (mut follower, mut new) = (follower.clone(), courses.clone());
        let part = if way == Way::Together { players.len() } else { 1 };
        for ((players, velocities), new) in players.chunks(part).zip(velocities.chunks(part)).zip(new.chunks_mut(part))
        {
            let before: Vec<u32> = bytemuck::pod_collect_to_vec(new);
            if let Err(error) = follower.follow(crowd, players, velocities, time, new) {
                assert!(before == bytemuck::cast_slice::<_, u32>(new), "a refusal changed a course");
                return Err(error);
            }
        }
        let mut advanced = courses.clone();
        follower.advance(&velocities, time, &mut advanced).expect("what can be followed can be advanced");
        assert_eq!(advanced, new, "advancing gave other courses than following");
        for ((old, new), given) in courses.iter().zip(&new).zip(&velocities) {
            let turn = old.facing().perp_dot(new.facing()).atan2(old.facing().dot(new.facing())).abs();
            assert!(new.facing().is_normalized(), "{new:?} faces nowhere");
            assert!(turn <= turn_rate * time.seconds() as f32 + 1e-3, "{old:?} turned too fast, to {new:?}");
            let gap = |course: &Course| course.velocity().distance(*given);
            assert!(gap(new) <= gap(old) * 1.001 + 1e-5, "{old:?} went away from {given}, to {new:?}");
        }
        Ok(())
    })
}
