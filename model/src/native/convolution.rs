//! The int8 convolution, where nearly all the time goes.

use hexzero_games::Grid;

use super::frame;
use super::packed::{Convolution, MAX_ACTIVATION, group_size};
use super::simd::{Floats, LANES, Quads, Simd};
use crate::TAPS;
use crate::encoding::ON_BOARD;

/// The length of a table of offsets for [`Activations::store`].
pub const OFFSETS: usize = 64;

/// One position's quantised activations: channels last, in its grid's [`frame`].
///
/// Every place that shows no cell holds the byte that means zero, so a tap needs no bounds and no
/// mask. The fields are private because the kernel's unchecked reads rest on how they are made.
#[derive(Clone)]
pub struct Activations {
    grid: Grid,
    channels: usize,
    bytes: Vec<[u8; LANES]>,
    zero: u8,
    /// What a byte of 1 stands for.
    scale: f32,
    /// For each square of the plain grid, its `ON_BOARD` bit.
    mask: Vec<u8>,
    /// For each cell, its square in the plain grid.
    squares: Vec<usize>,
    /// For each cell, its corner in the frame.
    corners: Vec<usize>,
    /// For each group of inputs, its distance in bytes from a cell's corner.
    groups: Vec<usize>,
}

impl Activations {
    pub fn new(grid: Grid, channels: usize, zero: u8) -> Activations {
        let firsts =
            |tap| (0..channels).step_by(group_size(channels)).map(move |c| tap * channels + c);
        Activations {
            grid,
            channels,
            zero,
            bytes: vec![[zero; LANES]; frame::places(grid) * channels / LANES],
            scale: 0.0,
            mask: vec![0; grid.area()],
            squares: Vec::new(),
            corners: Vec::new(),
            groups: frame::tap_offsets(grid).into_iter().flat_map(firsts).collect(),
        }
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    pub fn squares(&self) -> &[usize] {
        &self.squares
    }

    pub fn corners(&self) -> &[usize] {
        &self.corners
    }

    /// `[place in the frame][vectors]`.
    pub fn bytes(&self) -> &[[u8; LANES]] {
        &self.bytes
    }

    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// How many times the largest value the bytes leave room for, since a tap may read a sum.
    #[inline(always)]
    pub fn headroom(&self) -> f32 {
        if frame::has_sums(self.grid) { 2.0 } else { 1.0 }
    }

    /// Takes the list of cells from a position's input.
    #[inline(always)]
    pub fn place_cells(&mut self, input: &[u8]) {
        // No early exit, so that the comparison is vectorised.
        let changes = self.mask.iter().zip(input).fold(0, |changes, (a, b)| changes | (a ^ b));
        if changes & ON_BOARD == 0 {
            return;
        }
        self.mask = input[..self.grid.area()].iter().map(|byte| byte & ON_BOARD).collect();
        self.squares = (0..self.grid.area()).filter(|&square| self.mask[square] != 0).collect();
        self.corners =
            self.squares.iter().map(|&square| frame::corner(self.grid, square)).collect();
        self.bytes.fill([self.zero; LANES]);
    }

    /// Stores `values`, `[cell][vectors]`, which lie between zero and `largest`.
    #[inline(always)]
    pub fn quantise<S: Simd>(&mut self, simd: S, vectors: usize, values: &[Floats], largest: f32) {
        let scale = (largest * self.headroom()).max(1e-12) / MAX_ACTIVATION;
        self.store(simd, vectors, values, scale, None);
    }

    /// Stores `values` in units of `scale`. With offsets, each vector has the next one added before
    /// it is rounded, from the given one on and round again.
    #[inline(always)]
    pub fn store<S: Simd>(
        &mut self,
        simd: S,
        vectors: usize,
        values: &[Floats],
        scale: f32,
        mut offsets: Option<(&[Floats; OFFSETS], usize)>,
    ) {
        self.scale = scale;
        let inverse = simd.splat(scale.recip());
        let centre = frame::centre(self.grid);
        for (cell, corner) in values.chunks_exact(vectors).zip(&self.corners) {
            let bytes = &mut self.bytes[(corner + centre) * vectors..][..vectors];
            for (bytes, floats) in bytes.iter_mut().zip(cell) {
                let mut units = simd.mul(simd.load(floats), inverse);
                if let Some((offsets, next)) = &mut offsets {
                    units = simd.add(units, simd.load(&offsets[*next % OFFSETS]));
                    *next += 1;
                }
                *bytes = simd.bytes(units);
            }
        }
        frame::spread(self.grid, &mut self.bytes, vectors);
        if frame::has_sums(self.grid) {
            frame::add_further(self.grid, &mut self.bytes, vectors, self.zero);
        }
    }

    /// Sets `outputs`, `[cell][vectors]`, to the convolution plus `bias`, and with `RESIDUAL` plus
    /// what `outputs` held. With `RECTIFY` it rectifies them and returns the largest. A cell has
    /// `inputs` vectors before the layer and `vectors` after it.
    #[inline(always)]
    pub fn convolve<S: Simd, const RESIDUAL: bool, const RECTIFY: bool>(
        &self,
        simd: S,
        (inputs, vectors): (usize, usize),
        layer: &Convolution,
        bias: &[Floats],
        outputs: &mut [Floats],
    ) -> f32 {
        assert_eq!(inputs * LANES, self.channels);
        assert_eq!(layer.scales.len(), vectors);
        let mut pass = Pass::<S, RESIDUAL, RECTIFY> {
            simd,
            inputs,
            vectors,
            bytes: self.bytes.as_ptr().cast(),
            corners: &self.corners,
            groups: &self.groups,
            scale: self.scale,
            outputs: &mut outputs[..self.corners.len() * vectors],
            largest: simd.splat(0.0),
        };
        let is_paired = group_size(inputs * LANES) == 32;
        // The wide tiles for paired inputs take the outputs in pairs too.
        let is_uneven = is_paired && !vectors.is_multiple_of(2);
        if const { S::SUMS == 20 } && !is_uneven {
            match is_paired {
                true if vectors.is_multiple_of(4) => pass.tiles::<5, 4, 4, 8>(layer, bias),
                true => pass.tiles::<9, 8, 2, 8>(layer, bias),
                false if vectors.is_multiple_of(3) => pass.tiles::<6, 5, 3, 4>(layer, bias),
                false => pass.tiles::<8, 7, 1, 4>(layer, bias),
            }
        } else if const { S::SUMS == 12 } && !is_uneven {
            match is_paired {
                true => pass.tiles::<6, 5, 2, 8>(layer, bias),
                false if vectors.is_multiple_of(3) => pass.tiles::<4, 3, 3, 4>(layer, bias),
                false => pass.tiles::<8, 7, 1, 4>(layer, bias),
            }
        } else if const { S::SUMS == 6 } {
            match is_paired {
                true => pass.tiles::<6, 5, 1, 8>(layer, bias),
                false => pass.tiles::<6, 5, 1, 4>(layer, bias),
            }
        } else if const { S::SUMS == 2 } {
            match is_paired {
                true if is_uneven => pass.tiles::<1, 1, 1, 8>(layer, bias),
                true => pass.tiles::<1, 1, 2, 8>(layer, bias),
                false => pass.tiles::<1, 1, 1, 4>(layer, bias),
            }
        } else if is_paired {
            pass.tiles::<4, 3, 1, 8>(layer, bias);
        } else {
            pass.tiles::<4, 3, 1, 4>(layer, bias);
        }
        simd.store(pass.largest).largest()
    }
}

/// One convolution under way. It copies what it needs of the [`Activations`], which the compiler
/// would otherwise read again after every store.
struct Pass<'a, S: Simd, const RESIDUAL: bool, const RECTIFY: bool> {
    simd: S,
    inputs: usize,
    vectors: usize,
    bytes: *const u8,
    corners: &'a [usize],
    groups: &'a [usize],
    scale: f32,
    outputs: &'a mut [Floats],
    largest: S::F,
}

/// The weights of `VECTORS` consecutive vectors of outputs.
struct Strip<'a, const VECTORS: usize> {
    first_vector: usize,
    /// `[VECTORS][tap][inputs / 4]`.
    weights: &'a [Quads],
    scales: [Floats; VECTORS],
    bias: [Floats; VECTORS],
}

#[allow(clippy::needless_range_loop, reason = "the indices run over several register arrays")]
impl<S: Simd, const RESIDUAL: bool, const RECTIFY: bool> Pass<'_, S, RESIDUAL, RECTIFY> {
    /// The quads of weights that one vector of outputs has.
    #[inline(always)]
    fn column(&self) -> usize {
        TAPS.len() * self.inputs * LANES / 4
    }

    /// Covers the outputs with tiles of `CELLS` by `VECTORS`. A group is `QUADS` times four inputs.
    ///
    /// A small tile waits on its own sums, so a remainder is spread over several tiles of `SHORT`
    /// cells, one fewer than `CELLS`. Only a few small boards are left with single cells.
    #[inline(always)]
    fn tiles<const CELLS: usize, const SHORT: usize, const VECTORS: usize, const QUADS: usize>(
        &mut self,
        layer: &Convolution,
        bias: &[Floats],
    ) {
        let (simd, cells) = (self.simd, self.corners.len());
        let short_tiles = (cells.next_multiple_of(CELLS) - cells).min(cells / SHORT);
        for vector in (0..self.vectors).step_by(VECTORS) {
            let mut strip = Strip {
                first_vector: vector,
                weights: &layer.weights[vector * self.column()..][..VECTORS * self.column()],
                scales: [Floats::default(); VECTORS],
                bias: [Floats::default(); VECTORS],
            };
            for v in 0..VECTORS {
                let scale = simd.mul(simd.load(&layer.scales[vector + v]), simd.splat(self.scale));
                strip.scales[v] = simd.store(scale);
                strip.bias[v] = bias[vector + v];
            }
            let mut cell = 0;
            for _ in 0..short_tiles {
                self.tile::<SHORT, VECTORS, QUADS>(cell, &strip);
                cell += SHORT;
            }
            while cell + CELLS <= cells {
                self.tile::<CELLS, VECTORS, QUADS>(cell, &strip);
                cell += CELLS;
            }
            for cell in cell..cells {
                self.tile::<1, VECTORS, QUADS>(cell, &strip);
            }
        }
    }

    #[inline(always)]
    fn tile<const CELLS: usize, const VECTORS: usize, const QUADS: usize>(
        &mut self,
        cell: usize,
        strip: &Strip<VECTORS>,
    ) {
        let (simd, vectors, column) = (self.simd, self.vectors, self.column());
        let mut weights = strip.weights.as_ptr();
        let mut corners = [self.bytes; CELLS];
        for (pointer, corner) in corners.iter_mut().zip(&self.corners[cell..][..CELLS]) {
            *pointer = pointer.wrapping_add(corner * self.inputs * LANES);
        }

        let mut sums = [[simd.zero(); VECTORS]; CELLS];
        for &group in self.groups {
            let mut partials = [[simd.begin_group(simd.zero()); VECTORS]; CELLS];
            for c in 0..CELLS {
                for v in 0..VECTORS {
                    partials[c][v] = simd.begin_group(sums[c][v]);
                }
            }
            // Written out, because the compiler leaves a loop this large rolled, and then spends
            // an addition to zero on every partial sum.
            macro_rules! quads {
                ($($quad:tt)*) => {$(
                    for c in 0..CELLS {
                        let inputs = corners[c].wrapping_add(group + 4 * $quad).cast::<[u8; 4]>();
                        // SAFETY: a cell's taps lie within the frame, and a group's quads
                        // within a tap's channels.
                        let inputs = unsafe { inputs.read() };
                        for v in 0..VECTORS {
                            // SAFETY: a strip has `VECTORS` columns of `QUADS` for each group.
                            let quads = unsafe { &*weights.add(v * column + $quad) };
                            partials[c][v] = simd.dot(partials[c][v], inputs, quads);
                        }
                    }
                )*};
            }
            if const { S::SUMS == 2 } {
                // WebAssembly's compilers would reorder the written-out form until it spills.
                for quad in 0..std::hint::black_box(QUADS) {
                    quads!(quad);
                }
            } else {
                quads!(0 1 2 3);
                if QUADS == 8 {
                    quads!(4 5 6 7);
                }
            }
            for c in 0..CELLS {
                for v in 0..VECTORS {
                    sums[c][v] = simd.end_group(sums[c][v], partials[c][v]);
                }
            }
            weights = weights.wrapping_add(QUADS);
        }

        for c in 0..CELLS {
            for v in 0..VECTORS {
                let index = (cell + c) * vectors + strip.first_vector + v;
                // SAFETY: there are `vectors` outputs for each corner. Slicing the corners checked
                // the cell, and reading the layer's scales the vector.
                let output = unsafe { self.outputs.get_unchecked_mut(index) };
                let product = simd.mul(simd.to_floats(sums[c][v]), simd.load(&strip.scales[v]));
                let mut y = simd.add(product, simd.load(&strip.bias[v]));
                if RESIDUAL {
                    y = simd.add(y, simd.load(output));
                }
                if RECTIFY {
                    y = simd.max(y, simd.splat(0.0));
                    self.largest = simd.max(self.largest, y);
                }
                *output = simd.store(y);
            }
        }
    }
}
