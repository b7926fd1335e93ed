//! Parameters that a game sets by name. They are gathered into columns, with one batch call for each column.

use crate::{animation::Animation, character::Animated, report::Reported};
use bevy::{ecs::query::QueryFilter, prelude::*};
use std::borrow::Cow;
use throng::{Param, Player};

/// Values for a character's parameters, by name. They are all set whenever this changes.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Params(Vec<(Cow<'static, str>, f32)>);

impl Params {
    /// The same, with one more value.
    #[must_use]
    pub fn with(mut self, name: impl Into<Cow<'static, str>>, value: f32) -> Params {
        self.set(name, value);
        self
    }

    /// Sets a value.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: f32) {
        let name = name.into();
        match self.0.iter_mut().find(|(own, _)| *own == name) {
            Some((_, own)) => *own = value,
            None => self.0.push((name, value)),
        }
    }

    /// The value that was set here under this name.
    pub fn get(&self, name: &str) -> Option<f32> {
        self.0.iter().find(|(own, _)| own == name).map(|&(_, value)| value)
    }
}

/// The new values of one parameter of one model.
pub(crate) struct Column {
    name: Cow<'static, str>,
    players: Vec<Player>,
    values: Vec<f32>,
}

/// Has the characters of each model that has just been reloaded set all their parameters again. It may have one that it lacked.
pub(crate) fn renew(mut animation: ResMut<Animation>, mut characters: Query<(&Animated, &mut Params)>) {
    for model in animation.adopted.drain(..) {
        for (_, mut params) in characters.iter_mut().filter(|(animated, _)| animated.model == model) {
            params.set_changed();
        }
    }
}

pub(crate) type NewParams = Or<(Changed<Params>, Added<Animated>)>;

pub(crate) fn set_params<Which: QueryFilter>(
    mut animation: ResMut<Animation>,
    characters: Query<(&Animated, &Params), Which>,
    mut by_model: Local<Vec<Vec<Column>>>,
    mut reported: Local<Reported>,
) {
    let Animation { crowd, models, .. } = &mut *animation;
    by_model.resize_with(models.len(), Vec::new);
    for (animated, params) in characters.iter().filter(|(animated, _)| crowd.contains(animated.player())) {
        let columns = &mut by_model[animated.model];
        for (name, value) in &params.0 {
            if !value.is_finite() {
                reported.error(format!("parameter {name:?} is {value} in a character's Params, and is left as it was"));
                continue;
            }
            let index = columns.iter().position(|column| column.name == *name).unwrap_or(columns.len());
            if index == columns.len() {
                columns.push(Column { name: name.clone(), players: Vec::new(), values: Vec::new() });
            }
            columns[index].players.push(animated.player());
            columns[index].values.push(*value);
        }
    }
    for (loaded, columns) in models.iter().zip(&mut *by_model) {
        let Some(loaded) = loaded else { continue };
        for Column { name, players, values } in columns.iter_mut().filter(|column| !column.players.is_empty()) {
            let set = |param: Param| crowd.set_params(players, param, values);
            reported.check(loaded.model.param(name).and_then(set));
            players.clear();
            values.clear();
        }
    }
}
