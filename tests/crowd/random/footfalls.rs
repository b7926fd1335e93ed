//! Footfalls alternate through any run of blending, synced fades and mirroring.

use super::{
    harness::seeds,
    world::{clip_source, gait, pick},
};
use crate::support::{Stage, source};
use fastrand::Rng;
use throng::{
    Footstep, Play, Ticks,
    author::{Axis, BlendSource, Mirror},
};

#[test]
fn footfalls_alternate_through_blends_and_synced_fades() {
    for seed in seeds(50) {
        let rng = &mut Rng::with_seed(seed);
        let clips = ["A", "B", "C"].map(|name| {
            let spec = gait(rng);
            clip_source(rng, name, &spec, true)
        });
        let mut stage =
            Stage::new(source(clips).mirror(Mirror::every_clip().axis(Axis::X)).param("x").blend(BlendSource::line(
                "Move",
                "x",
                [("A", 0.0), ("B", 0.5), ("C", 1.0)],
            )));
        let (blend, x) = (Play::new(stage.model.blend("Move").unwrap()), stage.model.param("x").unwrap());
        let plays =
            [blend, blend, blend.mirrored(true), Play::new(stage.clip("A")), Play::new(stage.clip("C")).mirrored(true)];
        let direction = pick(rng, &[1.0, -1.0]);
        let player = stage.spawn(blend.speed(direction).phase(rng.f32()));
        let mut feet = Vec::new();
        for _ in 0..150 {
            let speed = direction * pick(rng, &[0.7, 1.0, 1.0, 1.0, 3.0, 40.0]);
            let play = pick(rng, &plays).speed(speed).synced(true).fade(Ticks(pick(rng, &[0, 500, 2_000])));
            match rng.u8(..6) {
                0 => stage.crowd.play(player, play).unwrap(),
                1 => stage.crowd.set_speed(player, speed).unwrap(),
                _ => stage.crowd.set_param(player, x, rng.f32()).unwrap(),
            }
            // Some steps end on the very tick of a footfall, where it is easiest to fire it twice.
            let (mut ahead, mut ticks) = (stage.crowd.clone(), Ticks(rng.u32(..800)));
            ahead.step(ticks, &mut stage.queue).unwrap();
            if let Some((event, _)) = stage.queue.of::<Footstep>().next().filter(|_| rng.bool()) {
                ticks = Ticks(event.tick().0.saturating_sub(rng.u32(..2)));
            }
            stage.crowd.step(ticks, &mut stage.queue).unwrap();
            feet.extend(stage.queue.of::<Footstep>().map(|(_, footstep)| footstep.foot));
        }
        assert!(feet.len() > 20, "seed {seed}: only {} footfalls", feet.len());
        assert_eq!(feet.windows(2).position(|pair| pair[0] == pair[1]), None, "seed {seed}");
    }
}
