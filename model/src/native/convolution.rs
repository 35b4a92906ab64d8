//! The int8 convolution, where nearly all the time goes.

use hexzero_games::Grid;

use super::packed::{Convolution, MAX_ACTIVATION, group_size};
use super::simd::{Floats, LANES, Quads, Simd};
use crate::TAPS;
use crate::encoding::ON_BOARD;

/// One position's quantised activations: channels last, in its grid with a border of one square.
///
/// The border and the holes hold zeros, so a tap needs no bounds and no mask. The fields are
/// private because the kernel's unchecked reads rest on how they are made.
#[derive(Clone)]
pub struct Activations {
    grid: Grid,
    channels: usize,
    bytes: Vec<[u8; LANES]>,
    /// What a byte of 1 stands for.
    scale: f32,
    /// For each cell, its square in the plain grid.
    squares: Vec<usize>,
    /// For each cell, the square in the bordered grid that is one up and one to the left.
    corners: Vec<usize>,
    /// For each group of inputs, its distance in bytes from a cell's corner.
    groups: Vec<usize>,
}

impl Activations {
    pub fn new(grid: Grid, channels: usize) -> Activations {
        let firsts =
            |tap| (0..channels).step_by(group_size(channels)).map(move |c| tap * channels + c);
        Activations {
            grid,
            channels,
            bytes: vec![[0; LANES]; (grid.rows + 2) * (grid.columns + 2) * channels / LANES],
            scale: 0.0,
            squares: Vec::new(),
            corners: Vec::new(),
            groups: tap_offsets(grid).into_iter().flat_map(firsts).collect(),
        }
    }

    pub fn fits(&self, grid: Grid, channels: usize) -> bool {
        (self.grid, self.channels) == (grid, channels)
    }

    pub fn squares(&self) -> &[usize] {
        &self.squares
    }

    pub fn corners(&self) -> &[usize] {
        &self.corners
    }

    /// Takes the list of cells from a position's input.
    #[inline(always)]
    pub fn place_cells(&mut self, input: &[u8]) {
        let cells = (0..self.grid.area()).filter(|&square| input[square] & ON_BOARD != 0);
        if cells.clone().eq(self.squares.iter().copied()) {
            return;
        }
        self.squares = cells.collect();
        self.corners = self.squares.iter().map(|s| s + 2 * (s / self.grid.columns)).collect();
        self.bytes.fill([0; LANES]);
    }

    /// Stores `values`, `[cell][channels / 16]`, which lie between zero and `largest`.
    #[inline(always)]
    pub fn quantise<S: Simd>(&mut self, simd: S, values: &[Floats], largest: f32) {
        self.scale = largest.max(1e-12) / MAX_ACTIVATION;
        let inverse = simd.splat(self.scale.recip());
        let vectors = self.channels / LANES;
        let centre = self.grid.columns + 3;
        for (cell, corner) in values.chunks_exact(vectors).zip(&self.corners) {
            let bytes = &mut self.bytes[(corner + centre) * vectors..][..vectors];
            for (bytes, floats) in bytes.iter_mut().zip(cell) {
                *bytes = simd.bytes(simd.mul(simd.load(floats), inverse));
            }
        }
        wrap_border(self.grid, &mut self.bytes, vectors);
    }

    /// Sets `outputs`, `[cell][channels / 16]`, to the rectified convolution plus `bias`, and with
    /// `RESIDUAL` plus what `outputs` held. Returns the largest output.
    #[inline(always)]
    pub fn convolve<S: Simd, const RESIDUAL: bool>(
        &self,
        simd: S,
        layer: &Convolution,
        bias: &[Floats],
        outputs: &mut [Floats],
    ) -> f32 {
        let vectors = self.channels / LANES;
        assert_eq!(layer.weights.len(), vectors * TAPS.len() * self.channels / 4);
        let mut pass = Pass::<S, RESIDUAL> {
            simd,
            input: self,
            layer,
            bias,
            outputs,
            largest: simd.splat(0.0),
        };
        match (S::MANY_REGISTERS, group_size(self.channels) == 32) {
            (true, true) => pass.tiles::<6, 2, 8>(),
            (true, false) => pass.tiles::<10, 1, 4>(),
            (false, true) => pass.tiles::<4, 1, 8>(),
            (false, false) => pass.tiles::<4, 1, 4>(),
        }
        simd.store(pass.largest).fold(|a, b| if a > b { a } else { b })
    }
}

/// Each tap's distance from a cell's corner, in squares of the bordered grid.
pub fn tap_offsets(grid: Grid) -> [usize; TAPS.len()] {
    TAPS.map(|(down, across)| (down + 1) as usize * (grid.columns + 2) + (across + 1) as usize)
}

/// On a cylinder, copies the outer columns into the opposite borders. A square is `width` items.
#[inline(always)]
pub fn wrap_border<T: Copy>(grid: Grid, bordered: &mut [T], width: usize) {
    if grid.wraps {
        let last = grid.columns * width;
        for row in bordered.chunks_exact_mut(last + 2 * width) {
            for item in 0..width {
                row[item] = row[last + item];
                row[last + width + item] = row[width + item];
            }
        }
    }
}

struct Pass<'a, S: Simd, const RESIDUAL: bool> {
    simd: S,
    input: &'a Activations,
    layer: &'a Convolution,
    bias: &'a [Floats],
    outputs: &'a mut [Floats],
    largest: S::F,
}

impl<S: Simd, const RESIDUAL: bool> Pass<'_, S, RESIDUAL> {
    /// Covers the outputs with tiles of `CELLS` by `VECTORS`. A group is `QUADS` times four inputs.
    #[inline(always)]
    fn tiles<const CELLS: usize, const VECTORS: usize, const QUADS: usize>(&mut self) {
        let cells = self.input.corners.len();
        for vector in (0..self.input.channels / LANES).step_by(VECTORS) {
            let mut cell = 0;
            while cell + CELLS <= cells {
                self.tile::<CELLS, VECTORS, QUADS>(cell, vector);
                cell += CELLS;
            }
            while cell + 3 <= cells {
                self.tile::<3, VECTORS, QUADS>(cell, vector);
                cell += 3;
            }
            while cell < cells {
                self.tile::<1, VECTORS, QUADS>(cell, vector);
                cell += 1;
            }
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices run over several register arrays")]
    fn tile<const CELLS: usize, const VECTORS: usize, const QUADS: usize>(
        &mut self,
        cell: usize,
        vector: usize,
    ) {
        let Pass { simd, input, layer, .. } = *self;
        let column = input.groups.len() * QUADS;
        let mut weights: *const Quads =
            layer.weights[vector * column..][..VECTORS * column].as_ptr();
        let mut corners = [input.bytes.as_ptr().cast::<u8>(); CELLS];
        for (pointer, corner) in corners.iter_mut().zip(&input.corners[cell..][..CELLS]) {
            *pointer = pointer.wrapping_add(corner * input.channels);
        }

        let mut sums = [[simd.zero(); VECTORS]; CELLS];
        for &group in &input.groups {
            let mut partials = [[simd.begin_group(simd.zero()); VECTORS]; CELLS];
            for c in 0..CELLS {
                for v in 0..VECTORS {
                    partials[c][v] = simd.begin_group(sums[c][v]);
                }
            }
            for quad in 0..QUADS {
                for c in 0..CELLS {
                    // SAFETY: a cell's taps lie within the bordered grid, and a group's quads
                    // within a tap's channels.
                    let inputs =
                        unsafe { corners[c].add(group + 4 * quad).cast::<[u8; 4]>().read() };
                    for v in 0..VECTORS {
                        // SAFETY: the slice above has `VECTORS` columns of `QUADS` for each group.
                        let quads = unsafe { &*weights.add(v * column + quad) };
                        partials[c][v] = simd.dot(partials[c][v], inputs, quads);
                    }
                }
            }
            for c in 0..CELLS {
                for v in 0..VECTORS {
                    sums[c][v] = simd.end_group(sums[c][v], partials[c][v]);
                }
            }
            weights = weights.wrapping_add(QUADS);
        }

        let stride = input.channels / LANES;
        let outputs = &mut self.outputs[cell * stride..][..CELLS * stride];
        for v in 0..VECTORS {
            let scale = simd.mul(simd.load(&layer.scales[vector + v]), simd.splat(input.scale));
            let bias = simd.load(&self.bias[vector + v]);
            for c in 0..CELLS {
                let output = &mut outputs[c * stride + vector + v];
                let mut y = simd.add(simd.mul(simd.to_floats(sums[c][v]), scale), bias);
                if RESIDUAL {
                    y = simd.add(y, simd.load(output));
                }
                y = simd.max(y, simd.splat(0.0));
                self.largest = simd.max(self.largest, y);
                *output = simd.store(y);
            }
        }
    }
}
