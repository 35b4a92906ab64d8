//! The points of a run's curves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;

/// The measurements of one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// Training steps so far.
    pub steps: u64,
    /// Wall time so far.
    pub seconds: f64,
    /// Finite values, by the name of their curve.
    pub values: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize)]
pub struct MetricsFile {
    pub version: u32,
    pub points: Vec<Metrics>,
}
