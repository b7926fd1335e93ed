//! The clips and players that every side of a step comparison is made from.

use throng::{
    Crowd, Library, Model, Play,
    author::{ClipSource, Condition, EventSource, JointSource, MachineSource, ModelSource, State, Transition},
};

pub const CLIPS_PER_MODEL: usize = 32;

pub struct Clip {
    pub seconds: f32,
    /// Rising.
    pub events: Vec<f32>,
}

pub struct Player {
    pub clip: usize,
    pub phase: f32,
    pub speed: f32,
}

pub struct Cast {
    pub clips: Vec<Clip>,
    pub players: Vec<Player>,
}

pub fn event_name(index: usize) -> String {
    format!("Event{}", index % 3)
}

impl Cast {
    /// Loops of 0.8 to 2 s with three events each, at speeds from 0.8 to 1.2.
    pub fn new(players: usize, models: usize) -> Cast {
        let mut rng = fastrand::Rng::with_seed(1);
        let clips: Vec<Clip> = (0..models * CLIPS_PER_MODEL)
            .map(|_| {
                let seconds = 0.8 + 1.2 * rng.f32();
                let mut events: Vec<f32> = (0..3).map(|_| seconds * rng.f32()).collect();
                events.sort_by(f32::total_cmp);
                Clip { seconds, events }
            })
            .collect();
        let player = |_| Player { clip: rng.usize(..clips.len()), phase: rng.f32(), speed: 0.8 + 0.4 * rng.f32() };
        Cast { players: (0..players).map(player).collect(), clips }
    }

    /// The same with an event every 1/60 s, which makes one per player in the mean frame.
    pub fn busy(players: usize) -> Cast {
        let mut cast = Cast::new(players, 1);
        for clip in &mut cast.clips {
            clip.events = (1..(clip.seconds * 60.0) as usize).map(|frame| frame as f32 / 60.0).collect();
        }
        cast
    }

    fn model(&self, number: usize, edit: impl Fn(ModelSource, &str) -> ModelSource) -> Model {
        let mut source =
            ModelSource::new(format!("model{number}")).joint(JointSource::new("Root")).param("fear").trigger("hit");
        for (index, clip) in self.clips[number * CLIPS_PER_MODEL..][..CLIPS_PER_MODEL].iter().enumerate() {
            let name = format!("Clip{index}");
            let events = clip.events.iter().enumerate().map(|(at, &time)| EventSource::at(event_name(at), time.into()));
            source =
                edit(source.clip(events.fold(ClipSource::still(&name, clip.seconds.into()), ClipSource::event)), &name);
        }
        source.build().unwrap()
    }

    fn crowd_of(&self, models: &[Model], play: impl Fn(&Model, usize) -> Play) -> Crowd {
        let mut library = Library::new();
        models.iter().for_each(|model| library.add(model.clone()).unwrap());
        let plays = (0..).zip(&self.players).map(|(tag, player)| {
            let play = play(&models[player.clip / CLIPS_PER_MODEL], player.clip % CLIPS_PER_MODEL);
            play.phase(player.phase).speed(player.speed).tag(tag)
        });
        let mut crowd = Crowd::new(&library);
        crowd.spawn_many(plays).unwrap();
        crowd.set_serial(true);
        crowd
    }

    /// Plain players, on one thread.
    pub fn crowd(&self) -> Crowd {
        let models = (0..self.clips.len() / CLIPS_PER_MODEL).map(|number| self.model(number, |source, _| source));
        self.crowd_of(&models.collect::<Vec<_>>(), |model, clip| Play::looping(model.clip_at(clip).unwrap()))
    }

    /// The same clips, each in a state that waits for a parameter, a trigger and a timer that never come.
    pub fn idle_machines(&self) -> Crowd {
        let model = self.model(0, |source, clip| {
            let machine = MachineSource::new(clip)
                .state(State::clip("Wait", clip))
                .state(State::empty("Gone"))
                .transition(Transition::new("Wait", "Gone").when(Condition::above("fear", 0.5)))
                .transition(Transition::from_any("Gone").when(Condition::trigger("hit")))
                .transition(Transition::new("Wait", "Gone").when(Condition::Played(86_400.0)));
            source.machine(machine)
        });
        self.crowd_of(&[model], |model, clip| Play::new(model.machine(&format!("Clip{clip}")).unwrap()))
    }
}
