//! The vector operations in Arm's NEON, four registers to a vector.
//!
//! Activations are below 128, so they pass for the signed bytes that NEON multiplies. The dot
//! product adds straight into 32 bits. Without it a group is summed in 16 bits, as in `avx2`, but
//! with a lane for each input of a quad.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::mem::transmute;

use super::simd::{Floats, Job, LANES, Quads, Simd};

/// Proof that the processor has NEON, and with `DOT` the dot product too.
#[derive(Clone, Copy)]
pub struct Neon<const DOT: bool>(());

impl<const DOT: bool> Neon<DOT> {
    pub fn detect() -> Option<Self> {
        let found = is_aarch64_feature_detected!("neon")
            && (!DOT || is_aarch64_feature_detected!("dotprod"));
        found.then_some(Neon(()))
    }

    pub fn run(self, job: impl Job) {
        #[target_feature(enable = "neon")]
        fn plain(simd: impl Simd, job: impl Job) {
            job.run(simd);
        }
        #[target_feature(enable = "neon,dotprod")]
        fn with_dot(simd: impl Simd, job: impl Job) {
            job.run(simd);
        }
        // SAFETY: `self` exists only where the processor has these instructions.
        unsafe { if DOT { with_dot(self, job) } else { plain(self, job) } }
    }
}

/// Adds to each lane the products of its four weights with the four bytes of `inputs`. Stable Rust
/// has no function for this instruction.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn sdot(mut sums: int32x4_t, weights: int8x16_t, inputs: f32) -> int32x4_t {
    // SAFETY: the instruction is enabled, and touches only its operands.
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.4b[0]",
            inout(vreg) sums,
            in(vreg) weights,
            in(vreg) inputs,
            options(nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// An expression for each of a vector's four registers.
macro_rules! each {
    ($i:ident => $body:expr) => {
        each!($i => $body; 0 1 2 3)
    };
    ($i:ident => $body:expr; $($index:literal)*) => {
        // SAFETY: the `self` of every method that uses this proves NEON.
        unsafe { [$({ let $i = $index; $body }),*] }
    };
}

impl<const DOT: bool> Simd for Neon<DOT> {
    const SUMS: usize = if DOT { 6 } else { 2 };
    type F = [float32x4_t; 4];
    type Sum = [int32x4_t; 4];
    /// With the dot product, the first half is the sums and the second is not used. Without it,
    /// the halves hold the 16-bit lanes of the first two and of the last two of each four outputs.
    type Partial = [[int32x4_t; 4]; 2];

    #[inline(always)]
    fn splat(self, x: f32) -> Self::F {
        each!(_i => vdupq_n_f32(x))
    }

    #[inline(always)]
    fn load(self, from: &Floats) -> Self::F {
        // SAFETY: both types are sixteen f32.
        unsafe { transmute(*from) }
    }

    #[inline(always)]
    fn store(self, x: Self::F) -> Floats {
        // SAFETY: both types are sixteen f32.
        unsafe { transmute(x) }
    }

    #[inline(always)]
    fn add(self, a: Self::F, b: Self::F) -> Self::F {
        each!(i => vaddq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn sub(self, a: Self::F, b: Self::F) -> Self::F {
        each!(i => vsubq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn mul(self, a: Self::F, b: Self::F) -> Self::F {
        each!(i => vmulq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn max(self, a: Self::F, b: Self::F) -> Self::F {
        each!(i => vmaxnmq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn where_above(self, a: Self::F, b: Self::F, x: Self::F) -> Self::F {
        each!(i => vbslq_f32(vcgtq_f32(a[i], b[i]), x[i], vdupq_n_f32(0.0)))
    }

    #[inline(always)]
    fn bytes(self, x: Self::F) -> [u8; LANES] {
        let [a, b, c, d] = each!(i => vreinterpretq_u8_s32(vcvtnq_s32_f32(x[i])));
        // SAFETY: `self` proves NEON, and a register is sixteen bytes.
        unsafe { transmute(vuzp1q_u8(vuzp1q_u8(a, b), vuzp1q_u8(c, d))) }
    }

    #[inline(always)]
    fn zero(self) -> Self::Sum {
        each!(_i => vdupq_n_s32(0))
    }

    #[inline(always)]
    fn begin_group(self, sum: Self::Sum) -> Self::Partial {
        [if DOT { sum } else { self.zero() }, self.zero()]
    }

    #[inline(always)]
    fn dot(self, [low, high]: Self::Partial, inputs: [u8; 4], weights: &Quads) -> Self::Partial {
        // SAFETY: the weights are 64 plain bytes.
        let weights: [int8x16_t; 4] = unsafe { transmute(*weights) };
        if DOT {
            // As an f32, the inputs are loaded straight into a vector register.
            return [each!(i => sdot(low[i], weights[i], f32::from_ne_bytes(inputs))), high];
        }
        // SAFETY: `self` proves NEON.
        let inputs = unsafe { vreinterpretq_s8_u32(vdupq_n_u32(u32::from_ne_bytes(inputs))) };
        [
            each!(i => vreinterpretq_s32_s16(vmlal_s8(
                vreinterpretq_s16_s32(low[i]),
                vget_low_s8(weights[i]),
                vget_low_s8(inputs),
            ))),
            each!(i => vreinterpretq_s32_s16(
                vmlal_high_s8(vreinterpretq_s16_s32(high[i]), weights[i], inputs)
            )),
        ]
    }

    #[inline(always)]
    fn end_group(self, sum: Self::Sum, [low, high]: Self::Partial) -> Self::Sum {
        if DOT {
            return low;
        }
        // Neighbouring lanes make up one of AVX2's, so their sum still fits in 16 bits.
        each!(i => vpadalq_s16(
            sum[i],
            vpaddq_s16(vreinterpretq_s16_s32(low[i]), vreinterpretq_s16_s32(high[i])),
        ))
    }

    #[inline(always)]
    fn to_floats(self, sum: Self::Sum) -> Self::F {
        each!(i => vcvtq_f32_s32(sum[i]))
    }

    #[inline(always)]
    fn spin(self, rounds: u64) -> u64 {
        for _ in 0..rounds {
            // SAFETY: `self` proves the instructions of its branch, and only registers that a call
            // may change are written.
            unsafe {
                if DOT {
                    asm!(
                        ".arch_extension dotprod",
                        ".irp sum, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                        "sdot v\\sum\\().4s, v0.16b, v1.4b[0]",
                        ".endr",
                        clobber_abi("C"),
                        options(nomem, nostack),
                    );
                } else {
                    asm!(
                        ".irp sum, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                        "smlal v\\sum\\().8h, v0.8b, v1.8b",
                        ".endr",
                        clobber_abi("C"),
                        options(nomem, nostack),
                    );
                }
            }
        }
        rounds * 16 * if DOT { 16 } else { 8 }
    }
}
