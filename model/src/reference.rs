//! The network in plain f32, written for clarity. The other back ends are tested against it.

use std::sync::Arc;

use anyhow::Result;
use hexzero_games::Grid;

use crate::encoding::{ON_BOARD, PLANES};
use crate::{Batch, Layer, Network, TAPS, Weights};

/// The channels of each square; none for a square that shows no cell.
type Features = Vec<Option<Vec<f32>>>;

/// The slow, plain back end.
#[derive(Clone)]
pub struct Reference(Arc<Weights>);

impl Reference {
    /// The back end for these weights.
    pub fn new(weights: &Weights) -> Reference {
        Reference(Arc::new(weights.clone()))
    }

    fn forward(&self, grid: Grid, input: &[u8], logits: &mut [f32]) -> f32 {
        let weights = &self.0;
        let planes = |byte: u8| (0..PLANES).map(|k| f32::from((byte >> k) & 1)).collect();
        let input: Features =
            input.iter().map(|&b| (b & ON_BOARD != 0).then(|| planes(b))).collect();

        let mut x = rectified(convolve(&weights.stem, grid, &input));
        for block in &weights.blocks {
            let inner = rectified(convolve(&block.first, grid, &x));
            let mut sum = convolve(&block.second, grid, &inner);
            let pooled = block.pooled.as_ref().map(|layer| linear(layer, &pool(&x)));
            for (sum, x) in sum.iter_mut().flatten().zip(x.iter().flatten()) {
                for (channel, sum) in sum.iter_mut().enumerate() {
                    *sum += x[channel] + pooled.as_ref().map_or(0.0, |pooled| pooled[channel]);
                }
            }
            x = rectified(sum);
        }

        for (logit, square) in logits.iter_mut().zip(&x) {
            *logit = square.as_ref().map_or(0.0, |channels| linear(&weights.policy, channels)[0]);
        }
        let hidden: Vec<f32> =
            linear(&weights.hidden, &pool(&x)).iter().map(|h| h.max(0.0)).collect();
        linear(&weights.value, &hidden)[0].tanh()
    }
}

impl Network for Reference {
    fn evaluate(&mut self, batch: &mut Batch) -> Result<()> {
        batch.size_outputs();
        let area = batch.grid.area();
        let positions = batch.inputs.chunks(area).zip(batch.logits.chunks_mut(area));
        for ((input, logits), value) in positions.zip(&mut batch.values) {
            *value = self.forward(batch.grid, input, logits);
        }
        Ok(())
    }
}

fn linear(layer: &Layer, input: &[f32]) -> Vec<f32> {
    let rows = layer.weight.chunks(input.len()).zip(&layer.bias);
    rows.map(|(row, bias)| bias + row.iter().zip(input).map(|(w, x)| w * x).sum::<f32>()).collect()
}

fn convolve(layer: &Layer, grid: Grid, input: &Features) -> Features {
    let (rows, columns) = (grid.rows as i32, grid.columns as i32);
    let zeros = vec![0.0; layer.inputs];
    let at = |row: i32, column: i32| {
        let column = if grid.wraps { column.rem_euclid(columns) } else { column };
        let inside = (0..rows).contains(&row) && (0..columns).contains(&column);
        inside.then(|| input[(row * columns + column) as usize].as_ref()).flatten()
    };
    let output = |row, column| {
        at(row, column)?;
        let taps = TAPS
            .iter()
            .flat_map(|(down, across)| at(row + down, column + across).unwrap_or(&zeros));
        Some(linear(layer, &taps.copied().collect::<Vec<f32>>()))
    };
    (0..rows * columns).map(|square| output(square / columns, square % columns)).collect()
}

fn rectified(mut features: Features) -> Features {
    for x in features.iter_mut().flatten().flatten() {
        *x = x.max(0.0);
    }
    features
}

fn pool(features: &Features) -> Vec<f32> {
    let cells: Vec<&Vec<f32>> = features.iter().flatten().collect();
    let channels = 0..cells[0].len();
    let mean = |c| cells.iter().map(|cell| cell[c]).sum::<f32>() / cells.len() as f32;
    let max = |c| cells.iter().map(|cell| cell[c]).fold(0.0, f32::max);
    channels.clone().map(mean).chain(channels.map(max)).collect()
}
