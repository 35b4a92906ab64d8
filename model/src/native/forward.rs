//! The forward pass, one position at a time so that its activations stay in the first cache.

use hexzero_games::Grid;

use super::convolution::{Activations, tap_offsets, wrap_border};
use super::packed::{Linear, Packed, Projection};
use super::simd::{Floats, Job, LANES, Simd};
use crate::{Batch, TAPS};

/// Working memory for one thread.
#[derive(Clone)]
pub struct Scratch {
    quantised: Activations,
    /// The input bytes in the bordered grid.
    bordered: Vec<u8>,
    /// The residual stream, `[cell][channels / 16]`.
    stream: Vec<Floats>,
    /// The activations inside a block, laid out like the stream.
    inner: Vec<Floats>,
    pooled: Vec<Floats>,
    mapped: Vec<Floats>,
}

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch::new(Grid { rows: 0, columns: 0, wraps: false, has_holes: false }, 0)
    }
}

impl Scratch {
    fn new(grid: Grid, channels: usize) -> Scratch {
        let floats = |count: usize| vec![Floats::default(); count * channels / LANES];
        Scratch {
            quantised: Activations::new(grid, channels),
            bordered: vec![0; (grid.rows + 2) * (grid.columns + 2)],
            stream: floats(grid.area()),
            inner: floats(grid.area()),
            pooled: floats(2),
            mapped: floats(2),
        }
    }

    pub fn fit(&mut self, grid: Grid, channels: usize) {
        if !self.quantised.fits(grid, channels) {
            *self = Scratch::new(grid, channels);
        }
    }
}

/// The evaluation of a batch.
pub struct Forward<'a> {
    pub packed: &'a Packed,
    pub scratch: &'a mut Scratch,
    pub batch: &'a mut Batch,
}

impl Job for Forward<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Batch { grid, inputs, logits, values } = self.batch;
        let positions = inputs.chunks(grid.area()).zip(logits.chunks_mut(grid.area()));
        for ((input, logits), value) in positions.zip(values) {
            // The loops over a narrow net's channels are so short that their overhead shows, so
            // the usual narrow width gets its own copy, in which they unroll.
            *value = match self.packed.channels / LANES {
                2 => position(simd, 2, self.packed, self.scratch, *grid, input, logits),
                vectors => position(simd, vectors, self.packed, self.scratch, *grid, input, logits),
            };
        }
    }
}

#[inline(always)]
fn position<S: Simd>(
    simd: S,
    vectors: usize,
    packed: &Packed,
    scratch: &mut Scratch,
    grid: Grid,
    input: &[u8],
    logits: &mut [f32],
) -> f32 {
    let Scratch { quantised, bordered, stream, inner, pooled, mapped } = scratch;
    let (pooled, mapped) = (&mut pooled[..2 * vectors], &mut mapped[..2 * vectors]);
    quantised.place_cells(input);
    let stream = &mut stream[..quantised.squares().len() * vectors];
    let bordered_rows = bordered.chunks_exact_mut(grid.columns + 2).skip(1);
    for (to, from) in bordered_rows.zip(input.chunks_exact(grid.columns)) {
        to[1..=grid.columns].copy_from_slice(from);
    }
    wrap_border(grid, bordered, 1);

    let mut largest = stem(simd, vectors, packed, grid, bordered, quantised.corners(), stream);
    for block in &packed.blocks {
        quantised.quantise(simd, vectors, stream, largest);
        largest =
            quantised.convolve::<S, false>(simd, vectors, &block.first, &block.first.bias, inner);
        quantised.quantise(simd, vectors, inner, largest);
        let mut bias = &block.second.bias[..];
        if let Some(map) = &block.pooled {
            pool(simd, stream, pooled);
            linear(simd, map, pooled, &mut mapped[..vectors]);
            for (sum, own) in mapped.iter_mut().zip(bias) {
                *sum = simd.store(simd.add(simd.load(sum), simd.load(own)));
            }
            bias = &mapped[..vectors];
        }
        largest = quantised.convolve::<S, true>(simd, vectors, &block.second, bias, stream);
    }

    for (cell, &square) in stream.chunks_exact(vectors).zip(quantised.squares()) {
        logits[square] = project(simd, &packed.policy, cell);
    }
    pool(simd, stream, pooled);
    linear(simd, &packed.hidden, pooled, mapped);
    for hidden in mapped.iter_mut() {
        *hidden = simd.store(simd.max(simd.load(hidden), simd.splat(0.0)));
    }
    project(simd, &packed.value, mapped).tanh()
}

/// Fills the stream from the input bytes, and returns its largest value.
#[inline(always)]
fn stem<S: Simd>(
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
    simd.store(largest).fold(|a, b| if a > b { a } else { b })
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
fn linear<S: Simd>(simd: S, layer: &Linear, inputs: &[Floats], outputs: &mut [Floats]) {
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
fn project<S: Simd>(simd: S, layer: &Projection, inputs: &[Floats]) -> f32 {
    let mut sum = simd.splat(0.0);
    for (input, weight) in inputs.iter().zip(&layer.weights[..inputs.len()]) {
        sum = simd.add(sum, simd.mul(simd.load(input), simd.load(weight)));
    }
    simd.store(sum).fold(|a, b| a + b) + layer.bias
}
