//! The shape of the network.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::encoding::PLANES;

/// The (row, column) steps of a convolution's taps: a 3x3 kernel, read by rows, without the two
/// corners that are not neighbours.
pub const TAPS: [(i32, i32); 7] = [(-1, 0), (-1, 1), (0, -1), (0, 0), (0, 1), (1, -1), (1, 0)];

const MAX_BLOCKS: usize = 40;
const MAX_CHANNELS: usize = 512;
/// Channel counts are multiples of this, so that vector kernels have no remainders.
const CHANNEL_STEP: usize = 16;

/// A residual network that has no weight tied to a board's size. For one position:
///
/// ```text
/// x = relu(stem(planes))
/// each block:  x = relu(x + second(relu(first(x))) + pooled(pool(x)))
/// logits = policy(x)
/// value  = tanh(value(relu(hidden(pool(x)))))
/// ```
///
/// `stem`, `first` and `second` are convolutions over [`TAPS`] that read zeros off the board.
/// `pool` is each channel's mean over the board's cells, followed by each channel's maximum.
/// Only some blocks have the `pooled` term, which is the same for every cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Architecture {
    /// The number of residual blocks.
    pub blocks: usize,
    /// The number of channels, a multiple of 16.
    pub channels: usize,
}

impl Architecture {
    /// The architecture of this size, if it is within the limits.
    pub fn new(blocks: usize, channels: usize) -> Result<Architecture> {
        ensure!(
            (1..=MAX_BLOCKS).contains(&blocks)
                && (1..=MAX_CHANNELS).contains(&channels)
                && channels.is_multiple_of(CHANNEL_STEP),
            "a net of {blocks}x{channels} is out of range: use 1 to {MAX_BLOCKS} blocks, and a \
             multiple of {CHANNEL_STEP} channels up to {MAX_CHANNELS}, such as 4x32"
        );
        Ok(Architecture { blocks, channels })
    }

    /// Whether a block, counted from zero, adds the pooled term.
    pub fn pools(self, block: usize) -> bool {
        block % 3 == 2
    }

    /// The width of the value head's hidden layer.
    pub fn hidden(self) -> usize {
        2 * self.channels
    }

    /// Multiply-accumulates in one forward pass over this many cells.
    pub fn macs(self, cells: usize) -> u64 {
        let c = self.channels;
        let per_cell = TAPS.len() * c * (PLANES + 2 * self.blocks * c) + c;
        let pooled = (0..self.blocks).filter(|&block| self.pools(block)).count() * 2 * c * c;
        (cells * per_cell + pooled + self.hidden() * (2 * c + 1)) as u64
    }
}

impl FromStr for Architecture {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Architecture> {
        let numbers = text.trim().split_once(['x', 'X']).map(|(b, c)| (b.parse(), c.parse()));
        match numbers {
            Some((Ok(blocks), Ok(channels))) => Architecture::new(blocks, channels),
            _ => {
                anyhow::bail!("{text:?} is not a net's shape: write BLOCKSxCHANNELS, such as 4x32")
            }
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.blocks, self.channels)
    }
}

impl TryFrom<String> for Architecture {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Architecture> {
        text.parse()
    }
}

impl From<Architecture> for String {
    fn from(architecture: Architecture) -> String {
        architecture.to_string()
    }
}
