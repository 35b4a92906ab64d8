//! The forward pass, one position at a time so that its activations stay in the first cache.

use hexzero_games::Grid;

use super::convolution::Activations;
use super::layers::{border, project, second_bias, stem, value};
use super::packed::Packed;
use super::simd::{Floats, Job, LANES, Simd};
use crate::Batch;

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
            quantised: Activations::new(grid, channels, 0),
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
    border(grid, input, bordered);

    let mut largest = stem(simd, vectors, packed, grid, bordered, quantised.corners(), stream);
    for block in &packed.blocks {
        quantised.quantise(simd, vectors, stream, largest);
        largest = quantised.convolve::<S, false, true>(
            simd,
            vectors,
            &block.first,
            &block.first.bias,
            inner,
        );
        quantised.quantise(simd, vectors, inner, largest);
        let bias = second_bias(simd, block, stream, pooled, &mut mapped[..vectors]);
        largest = quantised.convolve::<S, true, true>(simd, vectors, &block.second, bias, stream);
    }

    for (cell, &square) in stream.chunks_exact(vectors).zip(quantised.squares()) {
        logits[square] = project(simd, &packed.policy, cell);
    }
    value(simd, packed, stream, pooled, mapped).tanh()
}
