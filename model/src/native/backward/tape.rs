//! A forward pass that keeps what the way back needs.

use std::array::from_fn;

use hexzero_games::Grid;

use super::super::convolution::Activations;
use super::super::layers::{border, project, second_bias, stem, value};
use super::super::simd::{Floats, LANES, Simd};
use super::Trainable;
use crate::Architecture;
use crate::encoding::PLANES;

/// One position's way through the net. The stem is layer 0, and each block has the next two.
pub struct Tape {
    grid: Grid,
    bordered: Vec<u8>,
    /// For each input byte, its bits.
    bits: Vec<Floats>,
    planes: Vec<Floats>,
    /// Each layer's quantised input.
    pub inputs: Vec<Activations>,
    /// Each layer's rectified output, `[cell][vectors]`.
    pub outputs: Vec<Vec<Floats>>,
    /// The pooled input of each block that pools, and last that of the value head.
    pub pooled: Vec<Vec<Floats>>,
    pub hidden: Vec<Floats>,
    /// The net's outputs, which the loss replaces with its slopes. The cells are `[head][square]`.
    pub cells: Vec<f32>,
    pub value: f32,
}

impl Tape {
    pub fn new(Architecture { blocks, channels }: Architecture, heads: usize, grid: Grid) -> Tape {
        let floats = |count: usize| vec![Floats::default(); count * channels / LANES];
        let width = |layer| if layer == 0 { PLANES.next_multiple_of(LANES) } else { channels };
        let bits = |byte: u32| Floats(from_fn(|plane| ((byte >> plane) & 1) as f32));
        Tape {
            grid,
            bordered: vec![0; (grid.rows + 2) * (grid.columns + 2)],
            bits: (0..256).map(bits).collect(),
            planes: Vec::new(),
            inputs: (0..=2 * blocks).map(|layer| Activations::new(grid, width(layer), 0)).collect(),
            outputs: vec![Vec::new(); 2 * blocks + 1],
            pooled: vec![floats(2); blocks + 1],
            hidden: floats(2),
            cells: vec![0.0; heads * grid.area()],
            value: 0.0,
        }
    }

    #[inline(always)]
    pub fn record<S: Simd>(&mut self, simd: S, vectors: usize, net: &Trainable, input: &[u8]) {
        let Tape { grid, bordered, bits, planes, inputs, outputs, pooled, hidden, cells, .. } =
            self;
        for (quantised, output) in inputs.iter_mut().zip(&mut *outputs) {
            quantised.place_cells(input);
            output.resize(quantised.squares().len() * vectors, Floats::default());
        }
        planes.clear();
        planes.extend(inputs[0].squares().iter().map(|&square| bits[usize::from(input[square])]));
        inputs[0].store(simd, 1, planes, 1.0, None);
        border(*grid, input, bordered);

        let packed = &net.packed;
        let corners = inputs[0].corners();
        let mut largest = stem(simd, vectors, packed, *grid, bordered, corners, &mut outputs[0]);
        for (index, block) in packed.blocks.iter().enumerate() {
            let [stream, inner, next, ..] = &mut outputs[2 * index..] else { unreachable!() };
            let [_, first, second, ..] = &mut inputs[2 * index..] else { unreachable!() };
            first.quantise(simd, vectors, stream, largest);
            largest = first.convolve::<S, false, true>(
                simd,
                vectors,
                &block.first,
                &block.first.bias,
                inner,
            );
            second.quantise(simd, vectors, inner, largest);
            let pooled = &mut pooled[index][..2 * vectors];
            let bias = second_bias(simd, block, stream, pooled, &mut hidden[..vectors]);
            next.copy_from_slice(stream);
            largest = second.convolve::<S, true, true>(simd, vectors, &block.second, bias, next);
        }

        let stream = &outputs[outputs.len() - 1];
        for (head, cells) in net.heads.iter().zip(cells.chunks_exact_mut(grid.area())) {
            for (cell, &square) in stream.chunks_exact(vectors).zip(inputs[0].squares()) {
                cells[square] = project(simd, head, cell);
            }
        }
        let pooled = &mut pooled[packed.blocks.len()][..2 * vectors];
        self.value = value(simd, packed, stream, pooled, &mut hidden[..2 * vectors]);
    }
}
