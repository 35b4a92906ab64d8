//! The trainer's state as a safetensors file, which is the same from every device.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, anyhow, ensure};
use hexzero_model::Architecture;
use rand_pcg::Pcg64Mcg;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use crate::optimiser::Optimiser;

const FORMAT: &str = "hexzero-checkpoint";
const VERSION: u32 = 1;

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
    pub rng: Pcg64Mcg,
}

/// Weights, optimiser state, counters and random state.
pub struct Checkpoint {
    pub(crate) architecture: Architecture,
    pub(crate) counters: Counters,
    /// The shape and little-endian f32 of each tensor.
    tensors: BTreeMap<String, (Vec<usize>, Vec<u8>)>,
}

fn shape_of(tensor: &Tensor) -> Vec<usize> {
    tensor.size().into_iter().map(|size| size as usize).collect()
}

impl Checkpoint {
    pub(crate) fn of(optimiser: &Optimiser, counters: &Counters) -> Checkpoint {
        let tensors = optimiser.tensors().map(|(name, tensor)| {
            let mut bytes = vec![0; tensor.numel() * size_of::<f32>()];
            tensor.copy_data_u8(&mut bytes, tensor.numel());
            (name.to_owned(), (shape_of(&tensor), bytes))
        });
        Checkpoint {
            architecture: optimiser.weights.architecture,
            counters: counters.clone(),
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
            Ok((name, TensorView::new(Dtype::F32, shape.clone(), bytes)?))
        });
        let metadata = metadata.map(|(key, value)| (key.to_owned(), value));
        Ok(safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(metadata.into()))?)
    }

    /// Reads the contents of a checkpoint file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Checkpoint> {
        let damaged = |error| anyhow!("it is damaged ({error})");
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let metadata: HashMap<String, String> = header.metadata().clone().unwrap_or_default();
        let field =
            |key: &str| metadata.get(key).with_context(|| format!("its metadata has no {key}"));
        ensure!(field("format")? == FORMAT, "it is not a checkpoint");
        let version: u32 = field("version")?.parse()?;
        ensure!(
            version <= VERSION,
            "it was written by a newer hexzero (format version {version}): upgrade hexzero"
        );
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let floats = file.iter().filter(|(_, view)| view.dtype() == Dtype::F32);
        Ok(Checkpoint {
            architecture: field("architecture")?.parse()?,
            counters: serde_json::from_str(field("counters")?)?,
            tensors: floats
                .map(|(name, view)| {
                    (name.to_owned(), (view.shape().to_vec(), view.data().to_vec()))
                })
                .collect(),
        })
    }
}
