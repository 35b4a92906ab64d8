//! The model file: safetensors, with a description in its metadata.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use hexzero_games::Game;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::{Architecture, Weights, encoding};

const FORMAT: &str = "hexzero-model";
const VERSION: u32 = 1;

/// How a model came to be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The program and version that trained it.
    pub program: String,
    /// The run's seed.
    pub seed: u64,
    /// Self-play games that the run had stored.
    pub games: u64,
    /// Training steps.
    pub steps: u64,
    /// Wall time of training.
    pub seconds: f64,
    /// Multiply-accumulates of self-play forward passes.
    pub self_play_macs: u128,
}

/// A network with the game that it was trained for.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The game that it was trained on. It plays every size of that kind.
    pub game: Game,
    /// The weights.
    pub weights: Weights,
    /// How it came to be.
    pub provenance: Provenance,
}

impl Model {
    /// Fails unless the model plays this game.
    pub fn check_plays(&self, game: Game) -> Result<()> {
        ensure!(
            self.game.kind() == game.kind(),
            "the model was trained for {} and cannot play {game}: use a model for {}, or train \
             one with `hexzero train {game}`",
            self.game,
            game.kind()
        );
        Ok(())
    }

    /// The description that an exported file carries.
    pub fn metadata(&self) -> Result<Vec<(String, String)>> {
        let entries = [
            ("format", FORMAT.to_owned()),
            ("version", VERSION.to_string()),
            ("game", self.game.to_string()),
            ("architecture", self.weights.architecture.to_string()),
            ("encoding", encoding::VERSION.to_string()),
            ("provenance", serde_json::to_string(&self.provenance)?),
        ];
        Ok(entries.map(|(key, value)| (key.to_owned(), value)).into())
    }

    /// The contents of a model file. Equal models have equal files.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let bytes =
            |values: &[f32]| values.iter().flat_map(|v| v.to_le_bytes()).collect::<Vec<u8>>();
        let mut tensors = Vec::new();
        for (name, layer) in self.weights.layers() {
            let shape = vec![layer.outputs, layer.taps, layer.inputs];
            tensors.push((format!("{name}.weight"), shape, bytes(&layer.weight)));
            tensors.push((format!("{name}.bias"), vec![layer.outputs], bytes(&layer.bias)));
        }
        let views = tensors
            .iter()
            .map(|(name, shape, data)| {
                Ok((name, TensorView::new(Dtype::F32, shape.clone(), data)?))
            })
            .collect::<Result<Vec<_>>>()?;
        let mut file = safetensors::serialize(views, Some(self.metadata()?.into_iter().collect()))?;
        sort_header(&mut file)?;
        Ok(file)
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
        let unreadable = |error| anyhow!("it is damaged, or is not a safetensors file ({error})");
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let metadata: HashMap<String, String> = header.metadata().clone().unwrap_or_default();
        ensure!(
            metadata.get("format").is_some_and(|format| format == FORMAT),
            "it is not a hexzero model: make one with `hexzero export`"
        );
        let field =
            |key: &str| metadata.get(key).with_context(|| format!("its metadata has no {key}"));
        for (key, known) in [("version", VERSION), ("encoding", encoding::VERSION)] {
            let found: u32 =
                field(key)?.parse().with_context(|| format!("its {key} is not a number"))?;
            ensure!(
                found <= known,
                "it was written by a newer hexzero ({key} {found}): upgrade hexzero"
            );
        }
        let architecture: Architecture = field("architecture")?.parse()?;
        // A forward pass over one cell uses each weight once, so this is checked before the
        // memory for the weights is taken.
        ensure!(
            4 * architecture.macs(1) <= bytes.len() as u64,
            "it is too short to hold a net of {architecture}"
        );

        let tensors = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let read = |name: String, shape: &[usize]| -> Result<Vec<f32>> {
            let tensor = tensors.tensor(&name).map_err(|_| anyhow!("it has no tensor {name}"))?;
            ensure!(
                tensor.dtype() == Dtype::F32 && tensor.shape() == shape,
                "its tensor {name} is not f32 of shape {shape:?}"
            );
            Ok(tensor.data().as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect())
        };
        let mut weights = Weights::zeros(architecture);
        let names: Vec<String> = weights.layers().into_iter().map(|(name, _)| name).collect();
        for (name, layer) in names.iter().zip(weights.layers_mut()) {
            layer.weight =
                read(format!("{name}.weight"), &[layer.outputs, layer.taps, layer.inputs])?;
            layer.bias = read(format!("{name}.bias"), &[layer.outputs])?;
        }
        ensure!(
            tensors.len() == 2 * names.len(),
            "it has more tensors than a net of {architecture}"
        );
        ensure!(weights.is_finite(), "some of its weights are not finite numbers");
        Ok(Model {
            game: field("game")?.parse()?,
            weights,
            provenance: serde_json::from_str(field("provenance")?)
                .context("its provenance is damaged")?,
        })
    }

    /// Reads a model file.
    pub fn load(path: &Path) -> Result<Model> {
        let read = || Model::from_bytes(&std::fs::read(path)?);
        read().with_context(|| format!("cannot load the model {}", path.display()))
    }
}

/// Puts the keys of a safetensors header in order. The library writes the metadata in the order
/// of a hash map, which differs from one call to the next.
fn sort_header(file: &mut [u8]) -> Result<()> {
    let (length, rest) = file.split_first_chunk_mut().context("the file has no header")?;
    let header = &mut rest[..u64::from_le_bytes(*length) as usize];
    let mut json: serde_json::Value = serde_json::from_slice(header)?;
    json.sort_all_objects();
    header.fill(b' ');
    Ok(serde_json::to_writer(header, &json)?)
}
