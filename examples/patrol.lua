-- A designer's script: guards patrol, and each attacks after six steps.
-- The host calls start(model) once, and update() after every step.

local guards = {}
local ATTACK, FOOTSTEPS

local function say(guard, text)
  print(string.format("guard %d: %s", throng.tag(guard), text))
end

function start(model)
  -- Look names up once. A wrong one is an error here, not in the middle of a fight.
  ATTACK = throng.clip(model, "Attack")
  FOOTSTEPS = throng.filter { type = "Footstep" }
  for number, pace in ipairs { 1.4, 3.6 } do
    local guard = throng.spawn(model, "Locomotion", { tag = number })
    throng.set_param(guard, "speed", pace)
    guards[guard] = { steps = 0 }
  end
end

function update()
  for _, step in ipairs(throng.events(FOOTSTEPS)) do
    local guard = guards[step.player]
    guard.steps = guard.steps + 1
    say(step.player, step.payload.foot .. " foot")
    if guard.steps == 6 then
      throng.crossfade(step.player, ATTACK, 0.2)
    end
  end

  for _, hit in ipairs(throng.events("Hit")) do
    say(hit.player, hit.kind == "begin" and "can hit" or "can't hit any more")
  end

  for _, done in ipairs(throng.events { kind = "finished" }) do
    -- Only some models have a taunt.
    local rest = throng.has_clip(done.player, "Taunt") and "Taunt" or "Idle"
    throng.crossfade(done.player, rest, 0.3, { mode = "loop" })
    say(done.player, done.clip .. " is over; " .. rest)
  end
end
