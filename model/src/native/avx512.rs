//! The vector operations in AVX-512, one register to a vector.
//!
//! VNNI adds products straight into 32 bits. Without it a group is summed in 16 bits, as in `avx2`.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::simd::{Floats, Job, LANES, Quads, Simd};

/// Proof that the processor has AVX-512 F and BW, and with `VNNI` that extension too.
#[derive(Clone, Copy)]
pub struct Avx512<const VNNI: bool>(());

impl<const VNNI: bool> Avx512<VNNI> {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && (!VNNI || is_x86_feature_detected!("avx512vnni"));
        found.then_some(Avx512(()))
    }

    pub fn run(self, job: impl Job) {
        #[target_feature(enable = "avx512f,avx512bw")]
        fn plain(simd: impl Simd, job: impl Job) {
            job.run(simd);
        }
        #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
        fn with_vnni(simd: impl Simd, job: impl Job) {
            job.run(simd);
        }
        // SAFETY: `self` exists only where the processor has these instructions.
        unsafe { if VNNI { with_vnni(self, job) } else { plain(self, job) } }
    }
}

/// Hides a value's origin, so that the compiler keeps a group's additions in their order.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque(mut x: __m512i) -> __m512i {
    // SAFETY: the template is a comment, so nothing runs.
    unsafe { asm!("/* {0} */", inout(zmm_reg) x, options(nomem, nostack, preserves_flags)) };
    x
}

impl<const VNNI: bool> Simd for Avx512<VNNI> {
    const SUMS: usize = if VNNI { 20 } else { 12 };
    type F = __m512;
    type Sum = __m512i;
    type Partial = __m512i;

    #[inline(always)]
    fn splat(self, x: f32) -> Self::F {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_set1_ps(x) }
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
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_add_ps(a, b) }
    }

    #[inline(always)]
    fn sub(self, a: Self::F, b: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX-512 F.
        unsafe { _mm512_sub_ps(a, b) }
    }

    #[inline(always)]
    fn mul(self, a: Self::F, b: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_mul_ps(a, b) }
    }

    #[inline(always)]
    fn max(self, a: Self::F, b: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_max_ps(a, b) }
    }

    #[inline(always)]
    fn where_above(self, a: Self::F, b: Self::F, x: Self::F) -> Self::F {
        // SAFETY: `self` proves AVX-512 F.
        unsafe { _mm512_maskz_mov_ps(_mm512_cmp_ps_mask::<_CMP_GT_OQ>(a, b), x) }
    }

    #[inline(always)]
    fn bytes(self, x: Self::F) -> [u8; LANES] {
        // SAFETY: `self` proves AVX-512, and a 128-bit register is sixteen bytes.
        unsafe { transmute(_mm512_cvtepi32_epi8(_mm512_cvtps_epi32(x))) }
    }

    #[inline(always)]
    fn zero(self) -> Self::Sum {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_setzero_si512() }
    }

    #[inline(always)]
    fn begin_group(self, sum: Self::Sum) -> Self::Partial {
        if VNNI { sum } else { self.zero() }
    }

    #[inline(always)]
    fn dot(self, partial: Self::Partial, inputs: [u8; 4], weights: &Quads) -> Self::Partial {
        // SAFETY: `self` proves the instructions of its branch, and the weights are 64 plain bytes.
        unsafe {
            let inputs = _mm512_set1_epi32(i32::from_ne_bytes(inputs));
            let weights: __m512i = transmute(*weights);
            if VNNI {
                _mm512_dpbusd_epi32(partial, inputs, weights)
            } else {
                opaque(_mm512_add_epi16(partial, _mm512_maddubs_epi16(inputs, weights)))
            }
        }
    }

    #[inline(always)]
    fn end_group(self, sum: Self::Sum, partial: Self::Partial) -> Self::Sum {
        if VNNI {
            return partial;
        }
        // SAFETY: `self` proves AVX-512 BW.
        unsafe { _mm512_add_epi32(sum, _mm512_madd_epi16(partial, _mm512_set1_epi16(1))) }
    }

    #[inline(always)]
    fn to_floats(self, sum: Self::Sum) -> Self::F {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cvtepi32_ps(sum) }
    }

    #[inline(always)]
    fn spin(self, rounds: u64) -> u64 {
        for _ in 0..rounds {
            // SAFETY: `self` proves the instructions of its branch, and only registers that a call
            // may change are written.
            unsafe {
                if VNNI {
                    asm!(
                        ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11,12,13",
                        "vpdpbusd zmm\\sum, zmm14, zmm15",
                        ".endr",
                        clobber_abi("sysv64"),
                        options(nomem, nostack),
                    );
                } else {
                    asm!(
                        ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11,12,13",
                        "vpmaddubsw zmm16, zmm14, zmm15",
                        "vpaddw zmm\\sum, zmm\\sum, zmm16",
                        ".endr",
                        clobber_abi("sysv64"),
                        options(nomem, nostack),
                    );
                }
            }
        }
        rounds * 14 * 64
    }
}
