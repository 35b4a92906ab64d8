//! A gradient in the order in which the kernels write it.

use super::super::simd::{Floats, LANES};
use crate::{Architecture, Layer, Weights};

/// The gradient of a layer whose outputs are whole vectors.
pub struct Wide {
    /// `[tap][input][outputs / 16]`.
    pub weights: Vec<Floats>,
    pub bias: Vec<Floats>,
}

/// The gradient of a linear map to one number.
pub struct Narrow {
    pub weights: Vec<Floats>,
    pub bias: f32,
}

pub struct BlockSums {
    pub first: Wide,
    pub second: Wide,
    pub pooled: Option<Wide>,
}

pub struct Sums {
    pub stem: Wide,
    pub blocks: Vec<BlockSums>,
    pub heads: Vec<Narrow>,
    pub hidden: Wide,
    pub value: Narrow,
}

fn zeros(numbers: usize) -> Vec<Floats> {
    vec![Floats::default(); numbers / LANES]
}

fn absorb(to: &mut [Floats], from: &mut [Floats]) {
    for (to, from) in to.iter_mut().zip(from) {
        to.0.iter_mut().zip(std::mem::take(from).0).for_each(|(to, from)| *to += from);
    }
}

fn take(to: &mut [f32], from: &mut [Floats]) {
    to.as_chunks_mut().0.iter_mut().zip(from).for_each(|(to, from)| *to = std::mem::take(from).0);
}

impl Sums {
    pub fn new(architecture: Architecture, heads: usize) -> Sums {
        let Weights { stem, blocks, policy, hidden, value, .. } = Weights::zeros(architecture);
        let wide =
            |layer: &Layer| Wide { weights: zeros(layer.weight.len()), bias: zeros(layer.outputs) };
        let narrow = |layer: &Layer| Narrow { weights: zeros(layer.inputs), bias: 0.0 };
        let block = |block: &crate::Block| BlockSums {
            first: wide(&block.first),
            second: wide(&block.second),
            pooled: block.pooled.as_ref().map(wide),
        };
        Sums {
            stem: wide(&stem),
            blocks: blocks.iter().map(block).collect(),
            heads: (0..heads).map(|_| narrow(&policy)).collect(),
            hidden: wide(&hidden),
            value: narrow(&value),
        }
    }

    /// The wide and the narrow layers, each in the order of the forward pass.
    fn layers(&mut self) -> (Vec<&mut Wide>, Vec<&mut Narrow>) {
        let mut wide = vec![&mut self.stem];
        for BlockSums { first, second, pooled } in &mut self.blocks {
            wide.extend([first, second].into_iter().chain(pooled));
        }
        wide.push(&mut self.hidden);
        (wide, self.heads.iter_mut().chain([&mut self.value]).collect())
    }

    pub fn absorb(&mut self, other: &mut Sums) {
        let (own, other) = (self.layers(), other.layers());
        for (to, from) in own.0.into_iter().zip(other.0) {
            absorb(&mut to.weights, &mut from.weights);
            absorb(&mut to.bias, &mut from.bias);
        }
        for (to, from) in own.1.into_iter().zip(other.1) {
            absorb(&mut to.weights, &mut from.weights);
            to.bias += std::mem::take(&mut from.bias);
        }
    }

    pub fn take(&mut self, gradient: &mut Weights) {
        let (wide, narrow) = self.layers();
        let (mut wide, mut narrow) = (wide.into_iter(), narrow.into_iter());
        for layer in gradient.layers_mut() {
            let rows = layer.weight.chunks_mut(layer.taps * layer.inputs);
            if !layer.outputs.is_multiple_of(LANES) {
                for ((row, bias), sums) in rows.zip(&mut layer.bias).zip(&mut narrow) {
                    take(row, &mut sums.weights);
                    *bias = std::mem::take(&mut sums.bias);
                }
            } else if let Some(sums) = wide.next() {
                for (output, row) in rows.enumerate() {
                    for (to, from) in row.iter_mut().zip(sums.weights.chunks_exact(sums.bias.len()))
                    {
                        *to = from[output / LANES].0[output % LANES];
                    }
                }
                sums.weights.fill(Floats::default());
                take(&mut layer.bias, &mut sums.bias);
            }
        }
    }
}
