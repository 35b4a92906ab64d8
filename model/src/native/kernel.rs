//! The choice of instruction set, made at run time.

use std::fmt;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[cfg(not(target_feature = "simd128"))]
use super::portable::Portable;
use super::simd::Job;
#[cfg(target_feature = "simd128")]
use super::simd128::Simd128 as Portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};

/// An instruction set for the native back end. All give the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernel {
    /// The fastest that the processor has.
    Auto,
    /// AVX-512 with VNNI.
    Vnni,
    /// AVX-512 without VNNI.
    Avx512,
    /// AVX2.
    Avx2,
    /// Plain Rust, for any processor. In a browser it is WebAssembly's SIMD, which is as portable.
    Portable,
}

impl Kernel {
    /// The kernels that this processor can run, the fastest first.
    pub fn available() -> Vec<Kernel> {
        let all = [
            #[cfg(target_arch = "x86_64")]
            Avx512::<true>::detect().map(|_| Kernel::Vnni),
            #[cfg(target_arch = "x86_64")]
            Avx512::<false>::detect().map(|_| Kernel::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(|_| Kernel::Avx2),
            Some(Kernel::Portable),
        ];
        all.into_iter().flatten().collect()
    }

    /// The kernel that runs for this choice. Fails if this processor lacks its instructions.
    pub fn resolve(self) -> Result<Kernel> {
        let available = Kernel::available();
        if self == Kernel::Auto {
            return Ok(available[0]);
        }
        ensure!(
            available.contains(&self),
            "this processor cannot run the {self} kernel: set the kernel to auto, or to {}",
            available[0]
        );
        Ok(self)
    }

    pub(super) fn run(self, job: impl Job) {
        #[cfg(target_arch = "x86_64")]
        match (self, Avx512::<true>::detect(), Avx512::<false>::detect(), Avx2::detect()) {
            (Kernel::Vnni, Some(vnni), _, _) => return vnni.run(job),
            (Kernel::Avx512, _, Some(avx512), _) => return avx512.run(job),
            (Kernel::Avx2, _, _, Some(avx2)) => return avx2.run(job),
            _ => {}
        }
        job.run(Portable);
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kernel::Auto => "auto",
            Kernel::Vnni => "vnni",
            Kernel::Avx512 => "avx512",
            Kernel::Avx2 => "avx2",
            Kernel::Portable => "portable",
        })
    }
}
