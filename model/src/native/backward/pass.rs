//! Forward and back again, four positions at a time.

use std::array::from_fn;

use hexzero_games::Grid;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::super::convolution::{Activations, OFFSETS};
use super::super::packed::Convolution;
use super::super::simd::{Floats, Job, LANES, Simd};
use super::correlation::{Correlation, MAX_SLOPE, ZERO_SLOPE};
use super::dense::{add_scaled, unmap, unpool, unproject, unrectify};
use super::sums::{Sums, Wide};
use super::tape::Tape;
use super::{GROUP, Loss, Trainable};
use crate::Architecture;

/// One position's slopes.
struct Slopes {
    /// Those of the residual stream, and those inside a block: `[cell][vectors]`.
    cells: [Vec<Floats>; 2],
    /// Each channel's sum over the cells, at the layer in hand.
    totals: Vec<Floats>,
    pooled: Vec<Floats>,
    hidden: Vec<Floats>,
}

const STREAM: usize = 0;
const INNER: usize = 1;

/// Working memory for one thread.
pub struct Workspace {
    tapes: [Tape; GROUP],
    slopes: [Slopes; GROUP],
    quantised: [Activations; GROUP],
    correlation: Correlation,
    /// The byte of zero plus noise. Each lane has evenly spaced amounts, in an order of its own.
    offsets: Box<[Floats; OFFSETS]>,
    bias: Vec<Floats>,
}

impl Workspace {
    pub fn new(architecture: Architecture, heads: usize, grid: Grid) -> Workspace {
        let floats = |count| vec![Floats::default(); count * architecture.channels / LANES];
        let mut offsets = Box::new([Floats::default(); OFFSETS]);
        let rng = &mut Pcg64Mcg::seed_from_u64(0);
        let mut noise: [f32; OFFSETS] = from_fn(|i| (i as f32 + 0.5) / OFFSETS as f32 - 0.5);
        for lane in 0..LANES {
            noise.shuffle(rng);
            for (offset, noise) in offsets.iter_mut().zip(noise) {
                offset.0[lane] = f32::from(ZERO_SLOPE) + noise;
            }
        }
        Workspace {
            tapes: from_fn(|_| Tape::new(architecture, heads, grid)),
            slopes: from_fn(|_| Slopes {
                cells: Default::default(),
                totals: floats(1),
                pooled: floats(2),
                hidden: floats(2),
            }),
            quantised: from_fn(|_| Activations::new(grid, architecture.channels, ZERO_SLOPE)),
            correlation: Correlation::new(grid),
            offsets,
            bias: floats(1),
        }
    }

    /// Takes the slopes of one layer's outputs back through its rectifier, quantises them, and
    /// adds to the layer's gradient.
    #[inline(always)]
    fn weigh<S: Simd>(
        &mut self,
        simd: S,
        vectors: usize,
        layer: usize,
        sums: &mut Wide,
        rng: &mut Pcg64Mcg,
    ) {
        let mut scale = 1e-25_f32;
        for (tape, Slopes { cells, totals, .. }) in self.tapes.iter().zip(&mut self.slopes) {
            let totals = &mut totals[..vectors];
            let largest = unrectify(simd, &tape.outputs[layer], &mut cells[layer % 2], totals);
            add_scaled(simd, &mut sums.bias, 1.0, totals);
            scale = scale.max(largest / MAX_SLOPE * tape.inputs[layer].scale());
        }
        let inputs = from_fn(|position| &self.tapes[position].inputs[layer]);
        for ((quantised, slopes), input) in self.quantised.iter_mut().zip(&self.slopes).zip(inputs)
        {
            let offsets = (&*self.offsets, rng.random_range(0..OFFSETS));
            let own = scale / Activations::scale(input);
            quantised.store(simd, vectors, &slopes.cells[layer % 2], own, Some(offsets));
        }
        self.correlation.add(simd, vectors, inputs, &self.quantised, scale, &mut sums.weights);
    }

    /// Takes the quantised slopes back through a convolution: with `ADD` to add to the stream's,
    /// and otherwise to set those inside the block.
    #[inline(always)]
    fn unconvolve<S: Simd, const ADD: bool>(
        &mut self,
        simd: S,
        vectors: usize,
        reversed: &Convolution,
    ) {
        for (quantised, slopes) in self.quantised.iter().zip(&mut self.slopes) {
            // The bias takes the byte of zero out again.
            self.bias.fill(Floats::default());
            add_scaled(
                simd,
                &mut self.bias,
                -f32::from(ZERO_SLOPE) * quantised.scale(),
                &reversed.bias,
            );
            let to = &mut slopes.cells[if ADD { STREAM } else { INNER }];
            quantised.convolve::<S, ADD, false>(simd, vectors, reversed, &self.bias, to);
        }
    }
}

pub struct Pass<'a, 'l> {
    pub net: &'a Trainable,
    pub workspace: &'a mut Workspace,
    pub sums: &'a mut Sums,
    pub positions: &'a [&'a [u8]],
    pub loss: &'a mut Loss<'l>,
    pub rng: Pcg64Mcg,
}

impl Job for Pass<'_, '_> {
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        for first in (0..self.positions.len()).step_by(GROUP) {
            // As in the forward pass, the usual narrow width gets its own copy.
            match self.net.packed.channels / LANES {
                2 => self.group(simd, 2, first),
                vectors => self.group(simd, vectors, first),
            }
        }
    }
}

impl Pass<'_, '_> {
    #[inline(always)]
    fn group<S: Simd>(&mut self, simd: S, vectors: usize, first: usize) {
        let Pass { net, workspace, sums, positions, loss, rng } = self;
        for member in 0..GROUP {
            // A short group is filled with a position that has no loss.
            let position = positions.get(first + member);
            let input = position.unwrap_or(&positions[first]);
            let tape = &mut workspace.tapes[member];
            tape.record(simd, vectors, net, input);
            if position.is_some() {
                loss(first + member, &mut tape.cells, &mut tape.value);
            } else {
                tape.cells.fill(0.0);
                tape.value = 0.0;
            }
            workspace.quantised[member].place_cells(input);
            heads(simd, vectors, net, tape, &mut workspace.slopes[member], sums);
        }

        for (index, (block, sums)) in net.blocks.iter().zip(&mut sums.blocks).enumerate().rev() {
            workspace.weigh(simd, vectors, 2 * index + 2, &mut sums.second, rng);
            workspace.unconvolve::<S, false>(simd, vectors, &block.second);
            if let Some((reversed, sums)) = block.pooled.as_ref().zip(sums.pooled.as_mut()) {
                for (tape, slopes) in workspace.tapes.iter().zip(&mut workspace.slopes) {
                    let Slopes { cells, totals, pooled, .. } = slopes;
                    let input = &tape.pooled[index][..2 * vectors];
                    unmap(
                        simd,
                        reversed,
                        sums,
                        &totals[..vectors],
                        input,
                        &mut pooled[..2 * vectors],
                    );
                    unpool(simd, input, pooled, &tape.outputs[2 * index], &mut cells[STREAM]);
                }
            }
            workspace.weigh(simd, vectors, 2 * index + 1, &mut sums.first, rng);
            workspace.unconvolve::<S, true>(simd, vectors, &block.first);
        }
        workspace.weigh(simd, vectors, 0, &mut sums.stem, rng);
    }
}

/// Sets the stream's slopes from those of the net's outputs.
#[inline(always)]
fn heads<S: Simd>(
    simd: S,
    vectors: usize,
    net: &Trainable,
    tape: &Tape,
    slopes: &mut Slopes,
    sums: &mut Sums,
) {
    let stream = &tape.outputs[tape.outputs.len() - 1];
    slopes.cells[STREAM].clear();
    for cells in &mut slopes.cells {
        cells.resize(stream.len(), Floats::default());
    }
    let cells = &mut slopes.cells[STREAM];
    let outputs = tape.cells.chunks_exact(tape.cells.len() / net.heads.len());
    for ((head, sums), outputs) in net.heads.iter().zip(&mut sums.heads).zip(outputs) {
        let pairs = stream.chunks_exact(vectors).zip(cells.chunks_exact_mut(vectors));
        for ((cell, slopes), &square) in pairs.zip(tape.inputs[0].squares()) {
            unproject(simd, head, sums, outputs[square], cell, slopes);
        }
    }

    let (hidden, pooled) = (&mut slopes.hidden[..2 * vectors], &mut slopes.pooled[..2 * vectors]);
    hidden.fill(Floats::default());
    unproject(simd, &net.packed.value, &mut sums.value, tape.value, &tape.hidden, hidden);
    unrectify(simd, &tape.hidden, hidden, pooled);
    let input = &tape.pooled[net.blocks.len()][..2 * vectors];
    unmap(simd, &net.hidden, &mut sums.hidden, hidden, input, pooled);
    unpool(simd, input, pooled, stream, cells);
}
