//! Gumbel tree search.
//!
//! A [`Search`] never calls a network. It stops at each position that it wants evaluated, so that
//! one thread can run many searches and an [`Oracle`] can answer them in one batch.
//!
//! This crate is internal to hexzero and its API may change in any release.

mod cache;
mod gumbel;
mod oracle;
mod search;
mod tree;

pub use gumbel::Settings;
pub use oracle::{Effort, Oracle, Work};
pub use search::{Budget, Search};
