//! Where squares lie in memory, so that each tap is at one distance from every cell's corner.
//!
//! A lattice needs only a border of one square round its grid. On any other board, each square has
//! a place for every tap, into which its neighbours are copied. The kernels cannot tell the two apart.

use std::array::from_fn;

use hexzero_games::{Grid, Links};

use super::simd::{LANES, by_width};
use crate::TAPS;
use crate::taps::{further_taps, tap_of};

/// The tap that reads the square itself.
const OWN_TAP: usize = TAPS.len() / 2;

/// The number of places in the frame.
#[inline(always)]
pub fn places(grid: Grid) -> usize {
    match grid.links {
        None => (grid.rows + 2) * (grid.columns + 2),
        Some(_) => grid.area() * TAPS.len(),
    }
}

/// The place from which a square's taps are measured.
#[inline(always)]
pub fn corner(grid: Grid, square: usize) -> usize {
    match grid.links {
        None => square + 2 * (square / grid.columns),
        Some(_) => square * TAPS.len(),
    }
}

/// Each tap's distance from a corner.
#[inline(always)]
pub fn tap_offsets(grid: Grid) -> [usize; TAPS.len()] {
    let on_lattice = |(down, across): (i32, i32)| {
        (down + 1) as usize * (grid.columns + 2) + (across + 1) as usize
    };
    if grid.links.is_none() { TAPS.map(on_lattice) } else { from_fn(|tap| tap) }
}

/// The distance from a square's corner to its own place.
#[inline(always)]
pub fn centre(grid: Grid) -> usize {
    if grid.links.is_none() { grid.columns + 3 } else { OWN_TAP }
}

/// Copies one byte for each square into the frame.
#[inline(always)]
pub fn fill(grid: Grid, squares: &[u8], frame: &mut [u8]) {
    if grid.links.is_none() {
        let rows = frame.chunks_exact_mut(grid.columns + 2).skip(1);
        for (to, from) in rows.zip(squares.chunks_exact(grid.columns)) {
            to[1..=grid.columns].copy_from_slice(from);
        }
    } else {
        for (to, &from) in frame.chunks_exact_mut(TAPS.len()).zip(squares) {
            to[OWN_TAP] = from;
        }
    }
    spread(grid, frame, 1);
}

/// Copies squares from their own places to the others at which taps look for them. On a lattice
/// that is only across a cylinder's seam. A place is `width` items.
#[inline(always)]
pub fn spread<T: Copy>(grid: Grid, frame: &mut [T], width: usize) {
    if let Some(links) = grid.links {
        by_width!([width] => gather(links, frame, width));
    } else if grid.wraps {
        let last = grid.columns * width;
        for row in frame.chunks_exact_mut(last + 2 * width) {
            for item in 0..width {
                row[item] = row[last + item];
                row[last + width + item] = row[width + item];
            }
        }
    }
}

#[inline(always)]
fn gather<T: Copy>(links: &Links, frame: &mut [T], width: usize) {
    let own = |square: u16| (usize::from(square) * TAPS.len() + OWN_TAP) * width;
    for (square, ports) in links.first().iter().enumerate() {
        for (port, from) in ports.iter().enumerate() {
            if let Some(from) = from.map(own) {
                frame.copy_within(from..from + width, (square * TAPS.len() + tap_of(port)) * width);
            }
        }
    }
}

/// Whether some taps read the sum of several squares.
#[inline(always)]
pub fn has_sums(grid: Grid) -> bool {
    grid.links.is_some_and(|links| !links.further().is_empty())
}

/// Adds the further squares of those taps to a frame that has been [spread], as far as a byte from 0
/// to 127 can hold the sum.
#[inline(never)]
pub fn add_further(grid: Grid, frame: &mut [[u8; LANES]], vectors: usize, zero: u8) {
    for (square, tap, from) in further_taps(grid) {
        for vector in 0..vectors {
            let term = frame[(corner(grid, from) + OWN_TAP) * vectors + vector];
            let sum = &mut frame[(corner(grid, square) + tap) * vectors + vector];
            *sum = from_fn(|lane| (sum[lane] + term[lane]).saturating_sub(zero).min(127));
        }
    }
}
