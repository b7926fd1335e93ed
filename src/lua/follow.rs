//! `follower` and `follow`, with which a script walks a player at its agent's velocity.
//!
//! An agent's [`Course`] is three numbers in a table of the script's own, so a script can save it, and set its heading.

use super::{
    arguments::{Options, expected, model},
    lent::Functions,
};
use crate::{Course, Crowd, Follower, Player};
use glam::Vec2;
use mlua::{FromLua, Lua, Table, UserData, Value};

const VELOCITY: [&str; 2] = ["velocity_x", "velocity_z"];
const HEADING: &str = "heading";

/// A script's table for one agent. It is read and written raw, since a metamethod could call back while the crowd is borrowed.
struct CourseTable(Table);

impl FromLua for CourseTable {
    fn from_lua(value: Value, _: &Lua) -> mlua::Result<CourseTable> {
        match value {
            Value::Table(table) => Ok(CourseTable(table)),
            other => Err(expected("a table for the course", &other)),
        }
    }
}

impl CourseTable {
    /// A number that the table lacks is 0.
    fn number(&self, key: &str) -> mlua::Result<f64> {
        match self.0.raw_get::<Option<f64>>(key) {
            Ok(number) => Ok(number.unwrap_or(0.0)),
            Err(why) => Err(mlua::Error::runtime(format!("the course's {key:?}: {why}"))),
        }
    }

    fn read(&self) -> mlua::Result<Course> {
        let [x, z] = VELOCITY.map(|key| self.number(key));
        let mut course = Course::new(self.number(HEADING)? as f32);
        course.set_velocity(Vec2::new(x? as f32, z? as f32));
        Ok(course)
    }

    /// Stores what the course that was read as `old` has become, and gives its heading.
    fn write(&self, old: Course, new: Course) -> mlua::Result<f64> {
        // A heading that went by way of its sine and cosine in every frame would creep while its agent stood.
        let heading = if new.facing() == old.facing() { self.number(HEADING)? } else { new.heading().into() };
        self.0.raw_set(HEADING, heading)?;
        for (key, value) in VELOCITY.into_iter().zip(new.velocity().to_array()) {
            self.0.raw_set(key, value)?;
        }
        Ok(heading)
    }
}

/// A [`Follower`] that a script keeps.
struct ScriptFollower(Follower);

impl UserData for ScriptFollower {}

fn follower(crowd: &mut Crowd, (of, blend, options): (Value, String, Options)) -> mlua::Result<ScriptFollower> {
    options.allow(&[&["smoothing", "turn_rate", "standing_speed"]])?;
    let model = model(crowd, &of)?;
    let mut follower = Follower::new(model, model.blend(&blend)?)?;
    if let Some(seconds) = options.get("smoothing")? {
        follower = follower.smoothing(seconds);
    }
    if let Some(rate) = options.get("turn_rate")? {
        follower = follower.turn_rate(rate);
    }
    if let Some(speed) = options.get("standing_speed")? {
        follower = follower.standing_speed(speed);
    }
    // A call for no agents checks the settings, so that a bad one is reported at its own line.
    follower.advance(&[], 0.0, &mut [])?;
    Ok(ScriptFollower(follower))
}

type Arguments = (Player, Value, CourseTable, f32, f32, f64);

fn follow(crowd: &mut Crowd, (player, follower, table, x, z, seconds): Arguments) -> mlua::Result<f64> {
    let Some(follower) = follower.as_userdata().filter(|data| data.is::<ScriptFollower>()) else {
        return Err(expected("what throng.follower gives", &follower));
    };
    let old = table.read()?;
    let mut courses = [old];
    follower.borrow_mut_scoped(|ScriptFollower(follower): &mut ScriptFollower| {
        follower.follow(crowd, &[player], &[Vec2::new(x, z)], seconds, &mut courses)
    })??;
    table.write(old, courses[0])
}

pub(super) fn add_to(to: &Functions<'_>) -> mlua::Result<()> {
    to.add("follower", follower)?;
    to.add("follow", follow)
}
