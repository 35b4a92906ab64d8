//! The gradient of the weights, from the int8 kernels.
//!
//! The forward pass is the one that plays. On the way back, each layer's gradient is rounded to
//! seven bits, up or down at random so that it is right on average. That noise is far below the
//! difference between one batch and the next.

mod correlation;
mod dense;
mod pass;
mod sums;
mod tape;

use anyhow::Result;
use hexzero_games::Grid;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use self::pass::{Pass, Workspace};
use self::sums::Sums;
use super::Kernel;
use super::packed::{Convolution, Linear, Packed, Projection};
use crate::{Architecture, Weights};

/// The positions that go back through the net together, one in each byte of a quad.
const GROUP: usize = 4;

/// What is to be minimised. Given a position's number, its `[head][square]` outputs and its value
/// before the tanh, it replaces each with the loss's slope there.
pub type Loss<'a> = dyn FnMut(usize, &mut [f32], &mut f32) + 'a;

struct ReversedBlock {
    first: Convolution,
    second: Convolution,
    pooled: Option<Linear>,
}

/// Weights, packed for both directions.
pub struct Trainable {
    packed: Packed,
    heads: Vec<Projection>,
    blocks: Vec<ReversedBlock>,
    hidden: Linear,
}

impl Trainable {
    /// Packs weights whose `policy` layer has an output for each head.
    pub fn new(weights: &Weights) -> Trainable {
        let reverse = |block: &crate::Block| ReversedBlock {
            first: Convolution::reversed(&block.first),
            second: Convolution::reversed(&block.second),
            pooled: block.pooled.as_ref().map(Linear::reversed),
        };
        let head = |head| Projection::new(&weights.policy, head);
        Trainable {
            packed: Packed::new(weights),
            heads: (0..weights.policy.outputs).map(head).collect(),
            blocks: weights.blocks.iter().map(reverse).collect(),
            hidden: Linear::reversed(&weights.hidden),
        }
    }
}

/// One thread's means of finding gradients.
pub struct Backward {
    kernel: Kernel,
    workspace: Workspace,
    sums: Sums,
}

impl Backward {
    /// For nets of this shape with this many cell heads, on this grid.
    pub fn new(
        kernel: Kernel,
        architecture: Architecture,
        heads: usize,
        grid: Grid,
    ) -> Result<Backward> {
        Ok(Backward {
            kernel: kernel.resolve()?,
            workspace: Workspace::new(architecture, heads, grid),
            sums: Sums::new(architecture, heads),
        })
    }

    /// Adds the gradient of the positions' losses to what it holds. They are all of one board.
    /// `seed` decides the rounding.
    pub fn run(&mut self, net: &Trainable, positions: &[&[u8]], loss: &mut Loss, seed: u64) {
        let Backward { kernel, workspace, sums } = self;
        let rng = Pcg64Mcg::seed_from_u64(seed);
        kernel.run(Pass { net, workspace, sums, positions, loss, rng });
    }

    /// Moves what another holds to this one.
    pub fn absorb(&mut self, other: &mut Backward) {
        self.sums.absorb(&mut other.sums);
    }

    /// Moves what it holds to `gradient`, which has the shape of the weights.
    pub fn take(&mut self, gradient: &mut Weights) {
        self.sums.take(gradient);
    }
}
