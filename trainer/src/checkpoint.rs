//! The trainer's state as a safetensors file, which is the same from every device.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use hexzero_model::{Architecture, TensorFile};
use rand_pcg::Pcg64Mcg;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use crate::optimiser::Optimiser;

const FORMAT: &str = "hexzero-checkpoint";
const VERSION: u32 = 1;
const SELF_PLAY: &str = "self_play";

/// The part of the trainer's state that is not tensors.
#[derive(Clone, Serialize, Deserialize)]
pub struct Counters {
    pub steps: u64,
    /// The step at which the learning rate last began to warm up.
    pub warm_from: u64,
    /// The rows that self-play had made.
    pub generated: u64,
    /// The rows that may be trained on before more are made.
    pub credit: f64,
    /// What the learning rate is multiplied by, since it went back from losses that were not finite.
    pub caution: f64,
    /// The rows that the window held for training.
    pub window_rows: u64,
    pub rng: Pcg64Mcg,
}

/// Weights, optimiser state, counters and random state.
pub struct Checkpoint {
    pub(crate) architecture: Architecture,
    pub(crate) counters: Counters,
    /// The games in progress, in a run that repeats exactly. Otherwise it is empty.
    pub self_play: Vec<u8>,
    /// The shape and little-endian f32 of each tensor.
    tensors: BTreeMap<String, (Vec<usize>, Vec<u8>)>,
}

fn shape_of(tensor: &Tensor) -> Vec<usize> {
    tensor.size().into_iter().map(|size| size as usize).collect()
}

impl Checkpoint {
    pub(crate) fn of(optimiser: &Optimiser, counters: Counters) -> Checkpoint {
        let tensors = optimiser.tensors().map(|(name, tensor)| {
            let mut bytes = vec![0; tensor.numel() * size_of::<f32>()];
            tensor.copy_data_u8(&mut bytes, tensor.numel());
            (name.to_owned(), (shape_of(&tensor), bytes))
        });
        Checkpoint {
            architecture: optimiser.weights.architecture,
            counters,
            self_play: Vec::new(),
            tensors: tensors.into(),
        }
    }

    pub(crate) fn restore(&self, optimiser: &Optimiser) -> Result<()> {
        for (name, mut tensor) in optimiser.tensors() {
            let stored = self.tensors.get(name).filter(|(shape, _)| *shape == shape_of(&tensor));
            let (_, bytes) = stored.with_context(|| {
                format!(
                    "the checkpoint has no {name} for a net of {}",
                    optimiser.weights.architecture
                )
            })?;
            tensor.copy_(&Tensor::from_data_size(bytes, &tensor.size(), Kind::Float));
        }
        Ok(())
    }

    /// The contents of a checkpoint file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let metadata = [
            ("format", FORMAT.to_owned()),
            ("version", VERSION.to_string()),
            ("architecture", self.architecture.to_string()),
            ("counters", serde_json::to_string(&self.counters)?),
        ];
        let views = self.tensors.iter().map(|(name, (shape, bytes))| {
            Ok((name.clone(), TensorView::new(Dtype::F32, shape.clone(), bytes)?))
        });
        let metadata = metadata.map(|(key, value)| (key.to_owned(), value));
        let mut views = views.collect::<Result<Vec<_>>>()?;
        views.push((
            SELF_PLAY.into(),
            TensorView::new(Dtype::U8, vec![self.self_play.len()], &self.self_play)?,
        ));
        TensorFile::seal(metadata.into(), views)
    }

    /// Reads the contents of a checkpoint file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Checkpoint> {
        let file = TensorFile::open(bytes, FORMAT, &[("version", VERSION)])?;
        let field = |key| file.field(key);
        // Only the program writes checkpoints, so one without its checksum is damaged.
        anyhow::ensure!(file.has_checksum, "it is damaged: it has no checksum");
        let floats = file.tensors.iter().filter(|(_, view)| view.dtype() == Dtype::F32);
        Ok(Checkpoint {
            architecture: field("architecture")?.parse()?,
            counters: serde_json::from_str(field("counters")?)?,
            self_play: file.tensors.tensor(SELF_PLAY)?.data().to_vec(),
            tensors: floats
                .map(|(name, view)| {
                    (name.to_owned(), (view.shape().to_vec(), view.data().to_vec()))
                })
                .collect(),
        })
    }
}
