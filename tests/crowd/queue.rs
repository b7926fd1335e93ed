//! Reading the queue, and choosing what goes into it.

use crate::support::{Stage, clip, describe, range, source, with_feet};
use throng::{
    Crowd, Detail, Error, Event, EventId, EventQueue, Foot, Footstep, Kind, Listener, Listening, Mode, Pattern, Play,
    Record, Subject, Ticks,
    author::{Condition, EventSource, MachineSource, State, Transition},
};

fn stage() -> Stage {
    let shot = EventSource::at("shot", 0.5).track("Audio").payload(Subject::new("Sound", "rifle"));
    let fire = clip("Fire", 1.0, &[])
        .event(shot.payload(Subject::new("Flash", "")))
        .event(range("aim", 0.25, 0.75).track("Gameplay"));
    Stage::of([with_feet(clip("Walk", 1.0, &[]), Footstep::LEFT, &[0.1, 0.6]), fire])
}

fn text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    events.map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_crowd_and_its_queue_can_be_shared_between_threads_and_records_are_plain_data() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<Crowd>();
    shared::<EventQueue>();
    assert_eq!(bytemuck::bytes_of(&<Record as bytemuck::Zeroable>::zeroed()).len(), 32);
}

#[test]
fn records_come_by_slot_and_then_by_tick_with_their_players_tag() {
    let mut stage = stage();
    let fire = stage.spawn(Play::once(stage.clip("Fire")).tag(7));
    let walk = stage.spawn(Play::new(stage.clip("Walk")).tag(8));
    stage.crowd.set_tag(walk, u64::MAX).unwrap();
    assert_eq!(stage.step(0.55), "Begin aim, shot, L");
    let who: Vec<_> = stage.queue.records().map(|record| (record.player(), record.tag(), record.tick().0)).collect();
    assert_eq!(who, [(fire, 7, 9_000), (fire, 7, 18_000), (walk, u64::MAX, 3_600)]);
    assert_eq!(stage.crowd.tag(fire), Ok(7));
}

#[test]
fn the_queue_filters_by_name_clip_kind_player_and_pattern() {
    let mut stage = stage();
    let players = stage.crowd.spawn_many([stage.clip("Walk"), stage.clip("Fire"), stage.clip("Walk")]).unwrap();
    stage.step(1.0);
    let queue = &stage.queue;
    assert_eq!(text(queue.named(EventId::new("aim"))), "Begin aim, End aim");
    assert_eq!(text(queue.of_clip(stage.clip("Walk"))), "L, R, Looped, L, R, Looped");
    assert_eq!(text(queue.of_kind(Kind::Event)), "L, R, shot, L, R");
    assert_eq!(text(queue.of_player(players[1])), "Begin aim, shot, End aim, Looped");
    assert_eq!(text(queue.matching(&Pattern::like(&Subject::new("Sound", "")).unwrap())), "shot");
    assert_eq!(text(queue.matching(&Pattern::like(&Subject::new("Sound", "bow")).unwrap())), "");
    assert_eq!(text(queue.matching(&Pattern::any().track("Gameplay"))), "Begin aim, End aim");
}

#[test]
fn a_system_polls_by_payload_type() {
    let mut stage = stage();
    stage.crowd.spawn_many([stage.clip("Walk"), stage.clip("Fire")]).unwrap();
    stage.step(1.0);
    let feet: Vec<_> = stage.queue.of::<Footstep>().map(|(event, step)| (event.time(), step.foot)).collect();
    assert_eq!(feet, [(Some(Ticks(3_600)), Foot::Left), (Some(Ticks(21_600)), Foot::Right)]);
    let subjects: Vec<_> = stage.queue.of::<Subject>().map(|(_, subject)| &subject.subject).collect();
    assert_eq!(subjects, ["Sound", "Flash"]);
}

#[test]
fn a_slot_that_is_used_again_keeps_its_two_players_records_apart() {
    let mut stage = stage();
    let old = stage.spawn(stage.clip("Fire"));
    stage.step(0.3);
    stage.crowd.despawn(old).unwrap();
    let new = stage.spawn(stage.clip("Walk"));
    assert_eq!((new.slot(), stage.crowd.contains(old), stage.crowd.len()), (old.slot(), false, 1));
    assert_eq!(stage.step(0.3), "End aim (Despawn), L");
    assert_eq!([old, new].map(|player| text(stage.queue.of_player(player))), ["End aim (Despawn)", "L"]);
}

#[test]
fn an_accumulating_queue_keeps_every_step_until_it_is_cleared() {
    let mut stage = stage();
    let player = stage.spawn(stage.clip("Walk"));
    stage.queue = EventQueue::accumulating();
    assert_eq!([0.25; 4].map(|time| stage.step(time)), ["L", "L", "L, R", "L, R, Looped"]);
    let when: Vec<_> = stage.queue.of_player(player).map(|event| (event.step(), event.moment())).collect();
    assert_eq!(when, [(0, 0.1), (2, 0.6), (3, 1.0)]);
    stage.queue.clear();
    assert!(stage.queue.is_empty());
    stage.step(0.25);
    assert_eq!(stage.queue.iter().map(|event| (event.step(), event.moment())).collect::<Vec<_>>(), [(0, 0.1)]);
}

#[test]
fn a_few_busy_players_among_many_quiet_ones_lose_nothing_while_the_queue_has_room() {
    let machine = MachineSource::new("M")
        .state(State::clip("Attack", "Attack").mode(Mode::Once))
        .state(State::clip("Walk", "Walk"))
        .transition(Transition::new("Attack", "Walk").when(Condition::Finished));
    let walk = with_feet(clip("Walk", 1.0, &[]), Footstep::LEFT, &[0.0, 0.5]);
    let mut stage = Stage::new(source([clip("Attack", 0.4, &[]), walk]).machine(machine));
    for number in 0..1_000 {
        if number % 10 == 0 {
            stage.spawn(Play::new(stage.model.machine("M").unwrap()).phase(number as f32 / 1_000.0));
        } else {
            let quiet = stage.spawn(stage.clip("Walk"));
            stage.crowd.set_listener(quiet, Listener::NOTHING).unwrap();
        }
    }
    stage.queue = EventQueue::accumulating();
    stage.queue.set_limit(1_638);
    for _ in 0..57 {
        stage.crowd.step(Ticks(600), &mut stage.queue).unwrap();
    }
    // Each of the hundred has walked for between 0.55 and 0.95 s.
    assert_eq!(stage.queue.of::<Footstep>().count(), 200);
    assert_eq!(stage.queue.of_kind(Kind::FoldedTransitions).count(), 0);
}

#[test]
fn a_player_hears_what_its_listener_chooses() {
    let table = [
        (Listening::everything().mute_track("Audio"), "Begin aim, End aim, Looped"),
        (Listening::everything().mute_kind(Kind::End).mute_kind(Kind::Looped), "shot"),
        (Listening::everything().mute_track("Audio").hear("Fire", "shot"), "Begin aim, shot, End aim, Looped"),
        (Listening::nothing().hear("Fire", "aim").hear("Walk", "L"), "Begin aim, End aim"),
        (Listening::nothing().hear_kind(Kind::Looped), "Looped"),
        (Listening::nothing(), ""),
    ];
    for (listening, heard) in table {
        let mut stage = stage();
        let (player, listener) = (stage.spawn(stage.clip("Fire")), stage.crowd.add_listener(&listening).unwrap());
        stage.crowd.set_listener(player, listener).unwrap();
        assert_eq!([stage.step(1.0), stage.step(1.0)], [heard; 2], "{listening:?}");
    }
}

#[test]
fn muting_and_unmuting_keep_ranges_paired() {
    let mut stage = stage();
    let player = stage.spawn(stage.clip("Fire"));
    assert_eq!(stage.step(0.3), "Begin aim");
    stage.crowd.set_listener(player, Listener::NOTHING).unwrap();
    assert_eq!(stage.step(1.0), "End aim (Muted)");
    assert_eq!(stage.crowd.open_ranges(player).unwrap().count(), 1);
    stage.crowd.set_listener(player, Listener::EVERYTHING).unwrap();
    assert_eq!(stage.step(0.5), "Begin aim, shot, End aim");
}

#[test]
fn a_slip_in_a_listeners_names_is_an_error() {
    let slips = [
        (Listening::everything().mute_track("Adio"), "Audio"),
        (Listening::nothing().hear("Fier", "shot"), "Fire"),
        (Listening::nothing().hear("Fire", "shto"), "shot"),
    ];
    for (listening, meant) in slips {
        let error = stage().crowd.add_listener(&listening).unwrap_err();
        assert!(matches!(&error, Error::NotFound { nearest: Some(nearest), .. } if nearest == meant), "{error}");
    }
}

#[test]
fn a_hidden_player_fires_on_time_and_nothing_on_reappearing() {
    let (mut stage, player) = Stage::solo(clip("A", 2.0, &[("e", 0.5)]), Play::looping);
    let checksum = stage.crowd.checksum();
    stage.crowd.set_detail(player, Detail::BAKED).unwrap();
    assert_eq!(stage.crowd.checksum(), checksum);
    assert_eq!([0.25; 4].map(|time| stage.step(time)), ["", "e", "", ""]);
    stage.crowd.set_detail(player, Detail::FULL).unwrap();
    assert_eq!(stage.step(0.25), "");
}

#[test]
fn debug_output_gives_names_and_seconds() {
    let (mut stage, player) = Stage::solo(clip("A", 2.0, &[("e", 0.5)]), Play::looping);
    stage.step(0.75);
    let text = format!("{:?} {:?}", stage.queue, stage.playback(player));
    for part in [r#"name: Some("e")"#, r#"Playback { clip: Some("A")"#, "time: 0.75"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
}
