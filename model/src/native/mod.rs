//! The int8 back end for processors.
//!
//! Convolutions multiply activations from 0 to 127, scaled for each position and layer, by int8
//! weights, scaled for each output channel. Everything else stays f32. The integer sums are exact
//! and the f32 operations run in one fixed order, so an answer depends on neither the kernel nor
//! the rest of the batch.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backward;
mod convolution;
mod forward;
mod kernel;
mod layers;
mod packed;
mod portable;
mod probe;
mod simd;

use std::sync::Arc;

use anyhow::Result;

use crate::{Batch, Network, Weights};
pub use backward::{Backward, Loss, Trainable};
use forward::{Forward, Scratch};
pub use kernel::Kernel;
use packed::Packed;
pub use probe::Probe;

/// The network in int8. A clone shares the weights, so give one to each thread.
#[derive(Clone)]
pub struct Native {
    kernel: Kernel,
    packed: Arc<Packed>,
    scratch: Scratch,
}

impl Native {
    /// Quantises the weights. Fails if this processor lacks the kernel's instructions.
    pub fn new(weights: &Weights, kernel: Kernel) -> Result<Native> {
        let packed = Arc::new(Packed::new(weights));
        Ok(Native { kernel: kernel.resolve()?, packed, scratch: Scratch::default() })
    }
}

impl Network for Native {
    fn evaluate(&mut self, batch: &mut Batch) -> Result<()> {
        batch.size_outputs();
        self.scratch.fit(batch.grid, self.packed.channels);
        self.kernel.run(Forward { packed: &self.packed, scratch: &mut self.scratch, batch });
        Ok(())
    }
}
