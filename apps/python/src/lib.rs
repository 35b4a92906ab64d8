//! The native half of the Python package. It deals in plain values and bytes, which the modules in
//! `../hexzero` turn into arrays.
//!
//! This crate is internal to hexzero and its API may change in any release.

#![cfg(feature = "extension")]

mod model;
mod play;
mod rows;

use std::fmt::Display;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::create_exception!(
    hexzero,
    Error,
    PyValueError,
    "Why something failed. Its text names the cause."
);

fn error(cause: impl Display) -> PyErr {
    Error::new_err(format!("{cause:#}"))
}

fn bytes_of(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Error, model::Model, play::Bot, play::Position, rows::read_games};
}
