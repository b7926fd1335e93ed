//! `follow`, with which a script walks a player at its agent's velocity.
//!
//! An agent's [`Course`] is three numbers in a table of the script's own, so a script can save it, and set its heading.

use super::{
    arguments::{Options, expected},
    lent::with_crowd,
};
use crate::{Course, Crowd, Follower, Player};
use glam::Vec2;
use mlua::{FromLua, Lua, Table, Value};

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

    fn read(&self, follower: &Follower) -> mlua::Result<Course> {
        let [x, z] = VELOCITY.map(|key| self.number(key));
        let mut course = follower.start(Vec2::new(x? as f32, z? as f32));
        course.set_heading(self.number(HEADING)? as f32);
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

fn with_settings(mut follower: Follower, options: &Options) -> mlua::Result<Follower> {
    options.allow(&[&["smoothing", "turn_rate", "standing_speed"]])?;
    if let Some(seconds) = options.get("smoothing")? {
        follower = follower.smoothing(seconds);
    }
    if let Some(rate) = options.get("turn_rate")? {
        follower = follower.turn_rate(rate);
    }
    if let Some(speed) = options.get("standing_speed")? {
        follower = follower.standing_speed(speed);
    }
    Ok(follower)
}

type Arguments = (Player, String, CourseTable, f32, f32, f64, Options);

fn follow(crowd: &mut Crowd, (player, blend, table, x, z, seconds, options): Arguments) -> mlua::Result<f64> {
    let model = crowd.model_of(player)?;
    let mut follower = with_settings(Follower::new(model, model.blend(&blend)?)?, &options)?;
    let old = table.read(&follower)?;
    let mut courses = [old];
    follower.follow(crowd, &[player], &[Vec2::new(x, z)], seconds, &mut courses)?;
    table.write(old, courses[0])
}

pub(super) fn add_to(module: &Table, lua: &Lua) -> mlua::Result<()> {
    let function = |lua: &Lua, arguments| with_crowd(lua, |crowd| follow(crowd, arguments));
    module.set("follow", lua.create_function(function)?)
}
