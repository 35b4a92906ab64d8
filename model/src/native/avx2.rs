//! The vector operations in AVX2, two registers to a vector.
//!
//! The usual int8 product takes two multiplications: bytes to 16 bits, then those to 32. Here a
//! whole group is summed in 16 bits and widened once, which nearly halves the work. The weights
//! are scaled so that no group can overflow: see `packed`. AVX-VNNI, which Intel's laptops have
//! without AVX-512, adds products straight into 32 bits.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::simd::{Floats, Job, LANES, Quads, Simd};

/// Proof that the processor has AVX2, and with `VNNI` AVX-VNNI too.
#[derive(Clone, Copy)]
pub struct Avx2<const VNNI: bool>(());

impl<const VNNI: bool> Avx2<VNNI> {
    pub fn detect() -> Option<Self> {
        let found =
            is_x86_feature_detected!("avx2") && (!VNNI || is_x86_feature_detected!("avxvnni"));
        found.then_some(Avx2(()))
    }

    pub fn run(self, job: impl Job) {
        #[target_feature(enable = "avx2")]
        fn plain(simd: impl Simd, job: impl Job) {
            job.run(simd);
        }
        #[target_feature(enable = "avx2,avxvnni")]
        fn with_vnni(simd: impl Simd, job: impl Job) {
            job.run(simd);
        }
        // SAFETY: `self` exists only where the processor has these instructions.
        unsafe { if VNNI { with_vnni(self, job) } else { plain(self, job) } }
    }
}

/// Hides a value's origin. The compiler would otherwise reorder a group's additions into a tree,
/// which needs more registers than there are.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut x: __m256i) -> __m256i {
    // SAFETY: the template is a comment, so nothing runs.
    unsafe { asm!("/* {0} */", inout(ymm_reg) x, options(nomem, nostack, preserves_flags)) };
    x
}

impl<const VNNI: bool> Simd for Avx2<VNNI> {
    const SUMS: usize = if VNNI { 6 } else { 4 };
    type F = [__m256; 2];
    type Sum = [__m256i; 2];
    type Partial = [__m256i; 2];

    #[inline(always)]
    fn splat(self, x: f32) -> Self::F {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_set1_ps(x); 2] }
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
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_add_ps(a[0], b[0]), _mm256_add_ps(a[1], b[1])] }
    }

    #[inline(always)]
    fn sub(self, a: Self::F, b: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_sub_ps(a[0], b[0]), _mm256_sub_ps(a[1], b[1])] }
    }

    #[inline(always)]
    fn mul(self, a: Self::F, b: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_mul_ps(a[0], b[0]), _mm256_mul_ps(a[1], b[1])] }
    }

    #[inline(always)]
    fn max(self, a: Self::F, b: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_max_ps(a[0], b[0]), _mm256_max_ps(a[1], b[1])] }
    }

    #[inline(always)]
    fn where_above(self, a: Self::F, b: Self::F, x: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX2.
        unsafe {
            [
                _mm256_and_ps(_mm256_cmp_ps::<_CMP_GT_OQ>(a[0], b[0]), x[0]),
                _mm256_and_ps(_mm256_cmp_ps::<_CMP_GT_OQ>(a[1], b[1]), x[1]),
            ]
        }
    }

    #[inline(always)]
    fn bytes(self, x: Self::F) -> [u8; LANES] {
        // SAFETY: `self` proves AVX2, and a 128-bit register is sixteen bytes.
        unsafe {
            let words = _mm256_packs_epi32(_mm256_cvtps_epi32(x[0]), _mm256_cvtps_epi32(x[1]));
            let bytes = _mm_packus_epi16(
                _mm256_castsi256_si128(words),
                _mm256_extracti128_si256::<1>(words),
            );
            // Packing works within 128-bit halves, which leaves the middle quarters exchanged.
            transmute(_mm_shuffle_epi32::<0b11_01_10_00>(bytes))
        }
    }

    #[inline(always)]
    fn zero(self) -> Self::Sum {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_setzero_si256(); 2] }
    }

    #[inline(always)]
    fn begin_group(self, sum: Self::Sum) -> Self::Partial {
        if VNNI { sum } else { self.zero() }
    }

    #[inline(always)]
    fn dot(self, partial: Self::Partial, inputs: [u8; 4], weights: &Quads) -> Self::Partial {
        // SAFETY: `self` proves the instructions of its branch, and the weights are 64 plain bytes.
        unsafe {
            let inputs = _mm256_set1_epi32(i32::from_ne_bytes(inputs));
            let weights: [__m256i; 2] = transmute(*weights);
            if VNNI {
                return [
                    _mm256_dpbusd_avx_epi32(partial[0], inputs, weights[0]),
                    _mm256_dpbusd_avx_epi32(partial[1], inputs, weights[1]),
                ];
            }
            [
                opaque(_mm256_add_epi16(partial[0], _mm256_maddubs_epi16(inputs, weights[0]))),
                opaque(_mm256_add_epi16(partial[1], _mm256_maddubs_epi16(inputs, weights[1]))),
            ]
        }
    }

    #[inline(always)]
    fn end_group(self, sum: Self::Sum, partial: Self::Partial) -> Self::Sum {
        if VNNI {
            return partial;
        }
        // SAFETY: `self` proves AVX2.
        unsafe {
            let ones = _mm256_set1_epi16(1);
            [
                _mm256_add_epi32(sum[0], _mm256_madd_epi16(partial[0], ones)),
                _mm256_add_epi32(sum[1], _mm256_madd_epi16(partial[1], ones)),
            ]
        }
    }

    #[inline(always)]
    fn to_floats(self, sum: Self::Sum) -> Self::F {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_cvtepi32_ps(sum[0]), _mm256_cvtepi32_ps(sum[1])] }
    }

    #[inline(always)]
    fn spin(self, rounds: u64) -> u64 {
        for _ in 0..rounds {
            // SAFETY: `self` proves the instructions of its branch, and only registers that a call
            // may change are written.
            unsafe {
                if VNNI {
                    asm!(
                        ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11",
                        "{{vex}} vpdpbusd ymm\\sum, ymm13, ymm14",
                        ".endr",
                        clobber_abi("sysv64"),
                        options(nomem, nostack),
                    );
                } else {
                    asm!(
                        ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11",
                        "vpmaddubsw ymm12, ymm13, ymm14",
                        "vpaddw ymm\\sum, ymm\\sum, ymm12",
                        ".endr",
                        clobber_abi("sysv64"),
                        options(nomem, nostack),
                    );
                }
            }
        }
        rounds * 12 * 32
    }
}
