//! The vector operations in AVX-512 with VNNI, one register to a vector.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::simd::{Floats, Job, LANES, Quads, Simd};

/// Proof that the processor has AVX-512 and VNNI.
#[derive(Clone, Copy)]
pub struct Vnni(());

impl Vnni {
    pub fn detect() -> Option<Vnni> {
        let found = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
        found.then_some(Vnni(()))
    }

    pub fn run(self, job: impl Job) {
        #[target_feature(enable = "avx512f,avx512vnni")]
        fn enabled(simd: Vnni, job: impl Job) {
            job.run(simd);
        }
        // SAFETY: `self` exists only where the processor has these instructions.
        unsafe { enabled(self, job) }
    }
}

impl Simd for Vnni {
    const MANY_REGISTERS: bool = true;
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
        sum
    }

    #[inline(always)]
    fn dot(self, partial: Self::Partial, inputs: [u8; 4], weights: &Quads) -> Self::Partial {
        // SAFETY: `self` proves VNNI, and the weights are 64 plain bytes.
        unsafe {
            let inputs = _mm512_set1_epi32(i32::from_ne_bytes(inputs));
            _mm512_dpbusd_epi32(partial, inputs, transmute::<Quads, __m512i>(*weights))
        }
    }

    #[inline(always)]
    fn end_group(self, _: Self::Sum, partial: Self::Partial) -> Self::Sum {
        partial
    }

    #[inline(always)]
    fn to_floats(self, sum: Self::Sum) -> Self::F {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cvtepi32_ps(sum) }
    }

    #[inline(always)]
    fn spin(self, rounds: u64) -> u64 {
        for _ in 0..rounds {
            // SAFETY: `self` proves VNNI, and only registers that a call may change are written.
            unsafe {
                asm!(
                    ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11,12,13",
                    "vpdpbusd zmm\\sum, zmm14, zmm15",
                    ".endr",
                    clobber_abi("sysv64"),
                    options(nomem, nostack),
                );
            }
        }
        rounds * 14 * 64
    }
}
