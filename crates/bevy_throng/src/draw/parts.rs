//! The entities that draw a character's second and later materials.
//!
//! They are not its children. Bevy propagates a transform far more slowly from an entity that has any, and a game that despawns
//! a character's children means its props.

use bevy::prelude::*;

/// On a character that is drawn: the entities that have its second and later materials. It has the first itself.
#[derive(Component, Debug, Deref)]
#[component(immutable)]
pub struct Parts(pub(super) Box<[Entity]>);

/// On each of a character's [`Parts`].
#[derive(Component)]
#[component(immutable)]
pub(crate) struct DrawnFor {
    pub character: Entity,
    /// Its player's.
    pub slot: usize,
}

type Wearer = (With<Parts>, Without<DrawnFor>);

/// Gives each part its character's place and visibility, once those have propagated.
pub(super) fn keep_up(
    mut parts: Query<(&DrawnFor, &Visibility, &mut GlobalTransform, &mut InheritedVisibility)>,
    characters: Query<(&GlobalTransform, &InheritedVisibility), Wearer>,
) {
    for (drawn_for, visibility, mut place, mut inherited) in &mut parts {
        let Ok((&its_place, &its_visibility)) = characters.get(drawn_for.character) else {
            // The character is disabled.
            inherited.set_if_neq(InheritedVisibility::HIDDEN);
            continue;
        };
        place.set_if_neq(its_place);
        inherited.set_if_neq(match visibility {
            Visibility::Inherited => its_visibility,
            Visibility::Hidden => InheritedVisibility::HIDDEN,
            Visibility::Visible => InheritedVisibility::VISIBLE,
        });
    }
}
