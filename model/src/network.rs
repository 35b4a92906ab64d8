//! What search asks of a network, whichever back end runs it.

use anyhow::Result;
use hexzero_games::{Grid, Position};

use crate::encoding;

/// Encoded positions of one grid, and a network's answers for them.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The grid of every position.
    pub grid: Grid,
    /// One byte for each square of each position: see [`encoding`].
    pub inputs: Vec<u8>,
    /// One logit for each square of each position. Those of squares with no cell mean nothing.
    pub logits: Vec<f32>,
    /// For each position, its value from -1 to 1 for the player to move.
    pub values: Vec<f32>,
}

impl Batch {
    /// An empty batch.
    pub fn new(grid: Grid) -> Batch {
        Batch { grid, inputs: Vec::new(), logits: Vec::new(), values: Vec::new() }
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.inputs.len() / self.grid.area()
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    /// Removes the positions and keeps the memory.
    pub fn clear(&mut self) {
        self.inputs.clear();
    }

    /// Adds a position, seen under a symmetry.
    pub fn push(&mut self, position: &Position, symmetry: usize) {
        let start = self.inputs.len();
        self.inputs.resize(start + self.grid.area(), 0);
        encoding::encode(position, symmetry, &mut self.inputs[start..]);
    }

    /// Gives `logits` and `values` the lengths that the answers need.
    pub fn size_outputs(&mut self) {
        self.logits.resize(self.inputs.len(), 0.0);
        self.values.resize(self.len(), 0.0);
    }

    /// The grid of logits of one position.
    pub fn logits_of(&self, index: usize) -> &[f32] {
        &self.logits[index * self.grid.area()..][..self.grid.area()]
    }
}

/// A policy-value network on some back end. Each thread has its own.
pub trait Network: Send {
    /// Fills the batch's `logits` and `values` from its `inputs`.
    fn evaluate(&mut self, batch: &mut Batch) -> Result<()>;
}

impl<N: Network + ?Sized> Network for Box<N> {
    fn evaluate(&mut self, batch: &mut Batch) -> Result<()> {
        (**self).evaluate(batch)
    }
}
