//! The Lua bindings, as a host and a script use them.

mod adjustments;
mod commands;
mod errors;
mod events;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/lua.rs"]
mod example;
mod following;
mod queries;

use throng::{
    Crowd, EventQueue, Footstep, Library, Mode, Model, Player, RawPayload,
    author::*,
    lua::mlua::{self, FromLuaMulti, Lua},
};

/// A Lua state whose global `p` is a player of the model `bot`, playing `Idle` with tag 7.
struct Host {
    lua: Lua,
    model: Model,
    crowd: Crowd,
    events: EventQueue,
    player: Player,
}

fn bot() -> Model {
    let sound = RawPayload::new("Sound").with("cue", "swish").with("volume", 0.8).with("at", [1, 2]).with("far", false);
    let hit = EventSource::at("Hit", 0.2)
        .until(0.4)
        .track("Fight")
        .payload(sound)
        .payload(RawPayload::new("Cut").with("deep", 0));
    let step = |time, foot: Footstep| EventSource::at("Step", time).track("Feet").payload(foot);
    let brain = MachineSource::new("Brain").state(State::clip("Calm", "Idle")).state(State::clip("Angry", "Strike"));
    ModelSource::new("bot")
        .joint(JointSource::new("root"))
        .clip(ClipSource::still("Idle", 10.0))
        .clip(
            ClipSource::still("Walk", 1.0)
                .event(step(0.25, Footstep::LEFT))
                .event(step(0.75, Footstep::RIGHT))
                .mirror(true),
        )
        .clip(ClipSource::still("Strike", 0.5).mode(Mode::Once).event(hit))
        .layer(LayerSource::new("Arms"))
        .param("pace")
        .trigger("Provoke")
        .blend(BlendSource::line("Locomotion", "pace", [("Idle", 0.0), ("Walk", 1.0)]))
        .machine(brain.transition(Transition::new("Calm", "Angry").when(Condition::trigger("Provoke"))))
        .build()
        .unwrap()
}

impl Host {
    fn new() -> Host {
        Host::of(bot())
    }

    /// The same with another model, which has an `Idle`.
    fn of(model: Model) -> Host {
        let lua = Lua::new();
        let mut crowd = Crowd::new(&Library::from(model.clone()));
        let player = crowd.spawn(throng::Play::new(model.clip("Idle").unwrap()).tag(7)).unwrap();
        lua.globals().set("throng", throng::lua::module(&lua).unwrap()).unwrap();
        lua.globals().set("p", player).unwrap();
        Host { lua, model, crowd, events: EventQueue::new(), player }
    }

    fn attempt<R: FromLuaMulti>(&mut self, script: &str) -> mlua::Result<R> {
        throng::lua::lend(&self.lua, &mut self.crowd, &self.events, || {
            self.lua.load(script).set_name("@test.lua").eval()
        })
    }

    fn eval<R: FromLuaMulti>(&mut self, script: &str) -> R {
        self.attempt(script).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Runs a script, then steps.
    fn run(&mut self, script: &str, seconds: f64) {
        self.eval::<()>(script);
        self.crowd.step(seconds, &mut self.events).unwrap();
    }

    /// The values of `fields`, Lua expressions in `e`, for each record of `throng.events(arguments)`.
    fn heard(&mut self, arguments: &str, fields: &str) -> Vec<String> {
        self.eval(&format!(
            "local lines = {{}}
            for _, e in ipairs(throng.events({arguments})) do
                local values = table.pack({fields})
                for at = 1, values.n do values[at] = tostring(values[at]) end
                lines[#lines + 1] = table.concat(values, ' ')
            end
            return lines"
        ))
    }
}

#[test]
fn the_example_s_guards_walk_attack_and_rest() {
    let lua = Lua::new();
    lua.load("said = {}; function print(line) said[#said + 1] = line end").exec().unwrap();
    example::run(&lua, "patrol.lua", include_bytes!("../../examples/patrol.lua")).unwrap();
    let said: Vec<String> = lua.globals().get("said").unwrap();
    for guard in ["guard 1: ", "guard 2: "] {
        let lines: Vec<_> = said.iter().filter_map(|line| line.strip_prefix(guard)).collect();
        assert!(
            [["left foot", "right foot"].repeat(3), ["right foot", "left foot"].repeat(3)]
                .contains(&lines[..6].to_vec())
        );
        assert_eq!(lines[6..], ["can hit", "can't hit any more", "Attack is over; Idle"]);
    }
    let rests = |guard| said.iter().position(|line| line.starts_with(guard) && line.ends_with("Idle"));
    assert!(rests("guard 2") < rests("guard 1"), "the runner takes its six steps first");
}
