//! What a game calls: the crowd, its methods by topic, and the types that they take and give.

mod commands;
mod layer_weights;
mod listeners;
mod models;
mod motion_ahead;
mod params;
pub(crate) mod play;
pub(crate) mod playback;
pub(crate) mod pose_lanes;
pub(crate) mod pose_requests;
mod route;
mod runs;
mod saving;
mod spawn;
mod speeds;
mod stepping;

use super::{
    step::Stepper,
    storage::{block::Block, catalog::Catalog, state::State},
};
use crate::{
    asset::{library::Library, model::Model},
    error::{Error, Result},
    player::Player,
    simd::Simd,
};
use route::Route;
use std::{fmt, sync::Arc};

/// Any number of characters, of any mix of models, that step together.
///
/// A command takes effect at once. The records that it causes appear in the next step's queue.
///
/// | To | Call |
/// |---|---|
/// | make one | [`new`](Self::new), or `Crowd::from(&model)` |
/// | add and remove players | [`spawn`](Self::spawn), [`spawn_many`](Self::spawn_many), [`despawn`](Self::despawn) |
/// | command them | [`play`](Self::play), [`queue`](Self::queue), [`set_speed`](Self::set_speed), [`seek`](Self::seek) |
/// | drive blends and machines | [`set_param`](Self::set_param), [`trigger`](Self::trigger) |
/// | steer them all | [`set_speeds`](Self::set_speeds), [`set_params`](Self::set_params), [`set_speeds_by_slot`](Self::set_speeds_by_slot), [`set_params_by_slot`](Self::set_params_by_slot) |
/// | advance time | [`step`](Self::step), [`step_with_motion`](Self::step_with_motion) |
/// | read them back | [`playback`](Self::playback), [`open_ranges`](Self::open_ranges), [`socket`](Self::socket) |
/// | pose them | [`skin`](Self::skin), [`model_matrices`](Self::model_matrices), [`baked`](Self::baked) |
/// | pose them on a GPU | [`pose_requests`](Self::pose_requests) |
/// | spend less on far ones | [`set_detail`](Self::set_detail), [`set_listener`](Self::set_listener) |
/// | rewind or save | [`save`](Self::save), [`restore`](Self::restore), [`checksum`](Self::checksum) |
/// | change content | [`add_model`](Self::add_model), [`replace_model`](Self::replace_model) |
///
/// # Errors
///
/// A call that fails has changed nothing, and one that takes slices applies all of them or none. Besides what each
/// method says, these are errors wherever they can arise:
///
/// - [`Error::StalePlayer`] and [`Error::StaleHandle`]: a despawned player, or a handle of a model that is not loaded.
/// - [`Error::WrongModel`] and [`Error::NotFound`]: another model's clip, or a name that the player's model lacks.
/// - [`Error::OutOfRange`]: a NaN, or a time, speed, phase, weight or lap count outside its range.
/// - [`Error::Length`]: slices of unequal length, or an output that is too short.
#[derive(Clone)]
pub struct Crowd {
    state: State,
    catalog: Arc<Catalog>,
    stepper: Stepper,
    /// Working memory of the calls that set a parameter or a layer's weight for many players.
    route: Route,
}

impl Crowd {
    /// An empty crowd that knows the models of `library`.
    pub fn new(library: &Library) -> Crowd {
        let catalog = Arc::new(Catalog::new(library.models()));
        Crowd { state: State::default(), catalog, stepper: Stepper::new(), route: Route::default() }
    }

    /// The instruction set of its kernels: the widest that the CPU has, unless it was set.
    pub fn simd(&self) -> Simd {
        self.stepper.simd
    }

    /// Chooses the instruction set. It is an error if the CPU lacks it.
    pub fn set_simd(&mut self, simd: Simd) -> Result<()> {
        if !simd.is_available() {
            return Err(Error::Invalid(format!("this CPU lacks {simd}; the widest that it has is {}", Simd::detect())));
        }
        self.stepper.simd = simd;
        Ok(())
    }

    /// Whether all its work stays on the calling thread.
    pub fn is_serial(&self) -> bool {
        self.stepper.serial
    }

    /// Keeps all its work on the calling thread, or lets large jobs use the rayon pool that it is called from.
    pub fn set_serial(&mut self, serial: bool) {
        self.stepper.serial = serial;
    }

    /// The ticks that it has been stepped by, in all.
    pub fn elapsed_ticks(&self) -> u64 {
        self.state.now
    }

    /// How many players it has.
    pub fn len(&self) -> usize {
        self.state.live()
    }

    /// Whether it has no players.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One more than the greatest [`Player::slot`] so far: the length for an array that slots index.
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.state.slots
    }

    /// Every player, by slot.
    pub fn players(&self) -> impl Iterator<Item = Player> + Clone {
        self.state.players().map(|(player, _)| player)
    }

    /// Whether `player` is still in the crowd.
    #[inline]
    pub fn contains(&self, player: Player) -> bool {
        self.player_at(player.slot) == Some(player)
    }

    #[inline(always)]
    pub(crate) fn player_at(&self, slot: u32) -> Option<Player> {
        self.state.player_at(slot)
    }

    #[inline(always)]
    fn check_live(&self, player: Player) -> Result<()> {
        if self.contains(player) { Ok(()) } else { Err(Error::StalePlayer(player)) }
    }

    /// The block of a live player, and its index there.
    #[inline(always)]
    fn find(&self, player: Player) -> Result<(&Block, usize)> {
        self.check_live(player).map(|()| self.state.find(player.slot))
    }

    #[inline(always)]
    fn find_mut(&mut self, player: Player) -> Result<(&mut Block, usize)> {
        self.check_live(player).map(|()| self.state.find_mut(player.slot))
    }
}

impl From<&Model> for Crowd {
    /// An empty crowd that knows one model.
    fn from(model: &Model) -> Crowd {
        Crowd::new(&model.clone().into())
    }
}

impl fmt::Debug for Crowd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Crowd").field("players", &self.len()).field("simd", &self.stepper.simd).finish_non_exhaustive()
    }
}
