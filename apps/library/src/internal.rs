//! The insides of the library's types, for the Python package alone.

use std::sync::Arc;

use crate::{Model, Position};

#[doc(hidden)]
impl Position {
    pub fn inner(&self) -> &hexzero_games::Position {
        &self.0
    }
}

#[doc(hidden)]
impl Model {
    pub fn inner(&self) -> &hexzero_model::Model {
        &self.0
    }

    pub fn from_inner(model: hexzero_model::Model) -> Model {
        Model(Arc::new(model))
    }
}
