//! The layers that stay in f32.

use hexzero_games::Grid;

use super::convolution::{tap_offsets, wrap_border};
use super::packed::{Block, Linear, Packed, Projection};
use super::simd::{Floats, LANES, Simd};
use crate::TAPS;

/// Copies a position's input bytes into the bordered grid.
#[inline(always)]
pub fn border(grid: Grid, input: &[u8], bordered: &mut [u8]) {
    let bordered_rows = bordered.chunks_exact_mut(grid.columns + 2).skip(1);
    for (to, from) in bordered_rows.zip(input.chunks_exact(grid.columns)) {
        to[1..=grid.columns].copy_from_slice(from);
    }
    wrap_border(grid, bordered, 1);
}

/// The bias of a block's second convolution, with the pooled term if it has one.
#[inline(always)]
pub fn second_bias<'a, S: Simd>(
    simd: S,
    block: &'a Block,
    stream: &[Floats],
    pooled: &mut [Floats],
    mapped: &'a mut [Floats],
) -> &'a [Floats] {
    let Some(map) = &block.pooled else { return &block.second.bias };
    pool(simd, stream, pooled);
    linear(simd, map, pooled, mapped);
    for (sum, own) in mapped.iter_mut().zip(&block.second.bias) {
        *sum = simd.store(simd.add(simd.load(sum), simd.load(own)));
    }
    mapped
}

/// The value, before its tanh.
#[inline(always)]
pub fn value<S: Simd>(
    simd: S,
    packed: &Packed,
    stream: &[Floats],
    pooled: &mut [Floats],
    hidden: &mut [Floats],
) -> f32 {
    pool(simd, stream, pooled);
    linear(simd, &packed.hidden, pooled, hidden);
    for hidden in hidden.iter_mut() {
        *hidden = simd.store(simd.max(simd.load(hidden), simd.splat(0.0)));
    }
    project(simd, &packed.value, hidden)
}

/// Fills the stream from the input bytes, and returns its largest value.
#[inline(always)]
pub fn stem<S: Simd>(
    simd: S,
    vectors: usize,
    packed: &Packed,
    grid: Grid,
    bordered: &[u8],
    corners: &[usize],
    stream: &mut [Floats],
) -> f32 {
    let (bias, table) = (&packed.stem_bias[..vectors], &packed.stem[..256 * TAPS.len() * vectors]);
    let taps = tap_offsets(grid);
    let mut largest = simd.splat(0.0);
    for (cell, corner) in stream.chunks_exact_mut(vectors).zip(corners) {
        let mut terms = [bias; TAPS.len()];
        for (tap, term) in terms.iter_mut().enumerate() {
            let byte = usize::from(bordered[corner + taps[tap]]);
            *term = &table[(byte * TAPS.len() + tap) * vectors..][..vectors];
        }
        for vector in 0..vectors {
            let mut sum = simd.load(&bias[vector]);
            for term in terms {
                sum = simd.add(sum, simd.load(&term[vector]));
            }
            sum = simd.max(sum, simd.splat(0.0));
            largest = simd.max(largest, sum);
            cell[vector] = simd.store(sum);
        }
    }
    simd.store(largest).largest()
}

#[inline(always)]
fn pool<S: Simd>(simd: S, stream: &[Floats], pooled: &mut [Floats]) {
    let vectors = pooled.len() / 2;
    let share = simd.splat(vectors as f32 / stream.len() as f32);
    for vector in 0..vectors {
        let (mut sum, mut max) = (simd.splat(0.0), simd.splat(0.0));
        for cell in stream.chunks_exact(vectors) {
            sum = simd.add(sum, simd.load(&cell[vector]));
            max = simd.max(max, simd.load(&cell[vector]));
        }
        pooled[vector] = simd.store(simd.mul(sum, share));
        pooled[vectors + vector] = simd.store(max);
    }
}

#[inline(always)]
pub fn linear<S: Simd>(simd: S, layer: &Linear, inputs: &[Floats], outputs: &mut [Floats]) {
    let vectors = outputs.len();
    outputs.copy_from_slice(&layer.bias);
    for (inputs, rows) in inputs.iter().zip(layer.weights.chunks_exact(LANES * vectors)) {
        for (vector, output) in outputs.iter_mut().enumerate() {
            let mut sum = simd.load(output);
            for (&input, row) in inputs.0.iter().zip(rows.chunks_exact(vectors)) {
                sum = simd.add(sum, simd.mul(simd.splat(input), simd.load(&row[vector])));
            }
            *output = simd.store(sum);
        }
    }
}

#[inline(always)]
pub fn project<S: Simd>(simd: S, layer: &Projection, inputs: &[Floats]) -> f32 {
    let mut sum = simd.splat(0.0);
    for (input, weight) in inputs.iter().zip(&layer.weights[..inputs.len()]) {
        sum = simd.add(sum, simd.mul(simd.load(input), simd.load(weight)));
    }
    simd.store(sum).fold(|a, b| a + b) + layer.bias
}
