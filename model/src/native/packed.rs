//! Weights in the order and precision that the kernels read.

use super::simd::{Floats, LANES, Quads};
use crate::encoding::PLANES;
use crate::{Layer, Weights};

/// The largest quantised activation. Two products with it still fit in 16 bits.
pub const MAX_ACTIVATION: f32 = 127.0;
/// The largest sum of weights, all of one sign, whose products still fit in 16 bits.
const MAX_HALF_SUM: f32 = 258.0;

/// The inputs whose products are summed in 16 bits by the kernels without VNNI.
pub fn group_size(channels: usize) -> usize {
    if channels.is_multiple_of(32) { 32 } else { 16 }
}

fn vectors(values: &[f32]) -> Vec<Floats> {
    values.as_chunks().0.iter().map(|&lanes| Floats(lanes)).collect()
}

/// A convolution in int8.
pub struct Convolution {
    /// `[outputs / 16][tap][inputs / 4]`.
    pub weights: Vec<Quads>,
    /// For each output, what a quantised weight of 1 stands for.
    pub scales: Vec<Floats>,
    pub bias: Vec<Floats>,
}

impl Convolution {
    pub fn new(layer: &Layer) -> Convolution {
        let fan_in = layer.taps * layer.inputs;
        let mut weights = vec![Quads([[0; 4]; LANES]); layer.outputs / LANES * fan_in / 4];
        let mut scales = Vec::new();
        for (output, row) in layer.weight.chunks(fan_in).enumerate() {
            let (scale, rounded) = quantise(row, group_size(layer.inputs));
            scales.push(scale);
            let column = &mut weights[output / LANES * fan_in / 4..];
            for (quads, quad) in column.iter_mut().zip(rounded.as_chunks::<4>().0) {
                quads.0[output % LANES] = quad.map(|weight| weight as i8);
            }
        }
        Convolution { weights, scales: vectors(&scales), bias: vectors(&layer.bias) }
    }
}

/// The finest scale at which one output's weights fit in int8 and no 16-bit sum can overflow,
/// and the weights at that scale.
fn quantise(row: &[f32], group: usize) -> (f32, Vec<f32>) {
    let largest = row.iter().fold(1e-12_f32, |largest, weight| largest.max(weight.abs()));
    let mut scale = (largest / 127.0).max(largest_half_sum(row, group) / MAX_HALF_SUM);
    loop {
        let rounded: Vec<f32> = row.iter().map(|weight| (weight / scale).round()).collect();
        if largest_half_sum(&rounded, group) <= MAX_HALF_SUM || !scale.is_finite() {
            return (scale, rounded);
        }
        scale *= 1.01;
    }
}

/// A 16-bit lane sums either the first two or the last two inputs of each quad in a group. At
/// worst, it meets the largest activation on all the weights of one sign.
fn largest_half_sum(row: &[f32], group: usize) -> f32 {
    let mut largest = 0.0_f32;
    for group in row.chunks(group) {
        let mut sums = [[0.0; 2]; 2];
        for (input, weight) in group.iter().enumerate() {
            sums[input / 2 % 2][usize::from(*weight < 0.0)] += weight.abs();
        }
        largest = sums.as_flattened().iter().fold(largest, |a, &b| a.max(b));
    }
    largest
}

/// A linear map in f32.
pub struct Linear {
    /// `[inputs][outputs / 16]`.
    pub weights: Vec<Floats>,
    pub bias: Vec<Floats>,
}

impl Linear {
    fn new(layer: &Layer) -> Linear {
        let by_input = |input| layer.weight.iter().skip(input).step_by(layer.inputs).copied();
        let transposed: Vec<f32> = (0..layer.inputs).flat_map(by_input).collect();
        Linear { weights: vectors(&transposed), bias: vectors(&layer.bias) }
    }
}

/// A linear map to one number.
pub struct Projection {
    pub weights: Vec<Floats>,
    pub bias: f32,
}

impl Projection {
    fn new(layer: &Layer) -> Projection {
        Projection { weights: vectors(&layer.weight), bias: layer.bias[0] }
    }
}

pub struct Block {
    pub first: Convolution,
    pub second: Convolution,
    pub pooled: Option<Linear>,
}

/// A whole network.
pub struct Packed {
    pub channels: usize,
    /// `[input byte][tap][channels / 16]`: the stem as a table, since its input is bits.
    pub stem: Vec<Floats>,
    pub stem_bias: Vec<Floats>,
    pub blocks: Vec<Block>,
    pub policy: Projection,
    pub hidden: Linear,
    pub value: Projection,
}

impl Packed {
    pub fn new(weights: &Weights) -> Packed {
        let block = |block: &crate::Block| Block {
            first: Convolution::new(&block.first),
            second: Convolution::new(&block.second),
            pooled: block.pooled.as_ref().map(Linear::new),
        };
        Packed {
            channels: weights.architecture.channels,
            stem: vectors(&stem_table(&weights.stem)),
            stem_bias: vectors(&weights.stem.bias),
            blocks: weights.blocks.iter().map(block).collect(),
            policy: Projection::new(&weights.policy),
            hidden: Linear::new(&weights.hidden),
            value: Projection::new(&weights.value),
        }
    }
}

/// Each plane doubles the table: the bytes with its bit are those without it, plus its weights.
fn stem_table(stem: &Layer) -> Vec<f32> {
    let mut table = vec![0.0; stem.taps * stem.outputs];
    for plane in 0..PLANES {
        let weight = |tap, output| stem.weight[(output * stem.taps + tap) * PLANES + plane];
        let term: Vec<f32> =
            (0..stem.taps).flat_map(|tap| (0..stem.outputs).map(move |o| weight(tap, o))).collect();
        let with_bit: Vec<f32> =
            table.iter().zip(term.iter().cycle()).map(|(a, b)| a + b).collect();
        table.extend(with_bit);
    }
    table
}
