//! The device's side of training. Nothing in a step waits for the device, so that the host samples
//! the next batch meanwhile.

use anyhow::{Result, ensure};
use hexzero_games::Grid;
use hexzero_libtorch::{Device, Forward, Graph, Parameters, Staging, Stream};
use hexzero_model::Weights;
use tch::{Kind, Tensor};

use crate::native::NativeGradient;
use crate::optimiser::{Optimiser, RATES};
use crate::rows::GRIDS;
use crate::{Losses, Settings, loss};

/// The batches that can be on their way to the device at once.
const STAGES: usize = 3;

/// The tensors of a step, which a graph expects at fixed addresses.
struct Step {
    settings: Settings,
    kind: Kind,
    optimiser: Optimiser,
    /// The value targets, and then the optimiser's rates.
    numbers: Tensor,
    loss_weights: Tensor,
}

/// The part of a step that depends on the board's size.
struct Desk {
    forward: Forward,
    grids: Tensor,
    graph: Option<(Graph, Tensor)>,
    native: Option<NativeGradient>,
    stages: Vec<(Staging<u8>, Staging<f32>)>,
}

impl Step {
    fn losses(&self, desk: &Desk) -> Tensor {
        let weights = self.optimiser.weights.prepared(self.kind);
        let outputs = desk.forward.run(&weights, &desk.grids.select(1, 0));
        loss::losses(&outputs, &desk.grids, &self.numbers.narrow(0, 0, self.settings.batch as i64))
    }

    /// The gradient and the losses, from libtorch.
    fn gradient(&self, desk: &Desk) -> (Parameters, Tensor) {
        let losses = self.losses(desk);
        let total = (&losses * &self.loss_weights).sum(None);
        let Parameters { architecture, convolutions, rest } = &self.optimiser.weights;
        let mut found = Tensor::run_backward(&[total], &[convolutions, rest], false, false);
        let (convolutions, rest) = (found.remove(0), found.remove(0));
        (Parameters { architecture: *architecture, convolutions, rest }, losses.detach())
    }

    fn descend(&mut self, (gradient, losses): (Parameters, Tensor)) -> Tensor {
        let rates = self.numbers.narrow(0, self.settings.batch as i64, RATES as i64);
        self.optimiser.step(&gradient, &rates, &self.settings, self.kind);
        losses
    }

    fn run(&mut self, desk: &Desk) -> Tensor {
        self.descend(self.gradient(desk))
    }
}

pub struct Learner {
    step: Step,
    /// One for each size, and the index of the one whose batch was loaded last.
    desks: Vec<Desk>,
    loaded: usize,
    stream: Stream,
    /// The sum of the losses since they were last taken, and the number of steps in it.
    sums: (Tensor, u64),
    /// The optimiser's tensors when they were last known to be finite.
    backup: Vec<Tensor>,
}

impl Learner {
    pub fn new(
        device: &Device,
        weights: &Weights,
        grids: &[Grid],
        settings: Settings,
    ) -> Result<Learner> {
        let stream = device.stream()?;
        let (kind, torch, batch) = (device.training_kind(), device.torch(), settings.batch);
        let desk = |&grid: &Grid| {
            let stage = |_| {
                Ok((
                    Staging::new(batch * GRIDS * grid.area(), torch, &stream)?,
                    Staging::new(batch + RATES, torch, &stream)?,
                ))
            };
            let native =
                |kernel| NativeGradient::new(kernel, weights.architecture, grid, &settings);
            Ok(Desk {
                forward: Forward::new(weights.architecture, grid, kind, torch, false),
                grids: Tensor::zeros(
                    [batch, GRIDS, grid.area()].map(|n| n as i64),
                    (Kind::Uint8, torch),
                ),
                graph: None,
                native: device.gradient_kernel()?.map(native),
                stages: (0..STAGES).map(stage).collect::<Result<_>>()?,
            })
        };
        Ok(Learner {
            step: Step {
                settings,
                kind,
                optimiser: Optimiser::new(Parameters::new(weights, torch)),
                numbers: Tensor::zeros([(batch + RATES) as i64], (Kind::Float, torch)),
                loss_weights: Tensor::from_slice(&loss::weights(&settings)).to(torch),
            },
            desks: grids.iter().map(desk).collect::<Result<_>>()?,
            loaded: 0,
            sums: (Tensor::zeros([Losses::COUNT], (Kind::Float, torch)), 0),
            backup: Vec::new(),
            stream,
        })
    }

    /// Copies the state if it and the losses are finite. Otherwise it puts the last copy back, and
    /// returns false.
    pub fn back_up_or_restore(&mut self) -> Result<bool> {
        let mut tensors = self.optimiser()?.tensors().map(|(_, tensor)| tensor);
        let total =
            tensors.iter().fold(self.sums.0.sum(None), |total, tensor| total + tensor.sum(None));
        let is_finite = total.double_value(&[]).is_finite();
        if is_finite {
            self.backup = tensors.iter().map(Tensor::copy).collect();
        } else {
            tensors.iter_mut().zip(&self.backup).for_each(|(now, then)| now.copy_(then));
            self.sums = (self.sums.0.zeros_like(), 0);
        }
        Ok(is_finite)
    }

    /// The optimiser's state, for use on the calling thread.
    pub fn optimiser(&self) -> Result<&Optimiser> {
        self.stream.enter()?;
        Ok(&self.step.optimiser)
    }

    /// Sends the device a batch of one size, whose grids and values `fill` writes.
    pub fn load(
        &mut self,
        size: usize,
        rates: [f32; RATES],
        fill: impl FnOnce(&mut [u8], &mut [f32]),
    ) -> Result<()> {
        self.stream.enter()?;
        self.loaded = size;
        let desk = &mut self.desks[size];
        desk.stages.rotate_left(1);
        let (grids, numbers) = &mut desk.stages[0];
        let (values, tail) = numbers.host()?.split_at_mut(self.step.settings.batch);
        tail.copy_from_slice(&rates);
        fill(grids.host()?, values);
        grids.send(&desk.grids, &self.stream)?;
        numbers.send(&self.step.numbers, &self.stream)
    }

    /// Lets a step on the CPU use this many threads.
    pub fn set_threads(&mut self, threads: usize) {
        // The optimiser's tensors are too small to share out.
        let shared = self.desks[0].native.is_none() && !self.step.numbers.device().is_cuda();
        tch::set_num_threads(if shared { threads as i32 } else { 1 });
        for native in self.desks.iter_mut().filter_map(|desk| desk.native.as_mut()) {
            native.threads = threads;
        }
    }

    /// Learns from the batch that was loaded. `seed` decides any rounding.
    pub fn learn(&mut self, seed: u64) -> Result<()> {
        let losses = if let Some((graph, losses)) = &mut self.desks[self.loaded].graph {
            graph.replay()?;
            losses.shallow_clone()
        } else {
            let found = self.gradient(seed)?;
            self.step.descend(found)
        };
        self.sums.0 += losses;
        self.sums.1 += 1;
        Ok(())
    }

    /// The gradient and the losses of the batch that was loaded.
    pub fn gradient(&mut self, seed: u64) -> Result<(Parameters, Tensor)> {
        let desk = &mut self.desks[self.loaded];
        let Some(native) = &mut desk.native else { return Ok(self.step.gradient(desk)) };
        let (grids, numbers) = &mut desk.stages[0];
        let values = &numbers.host()?[..self.step.settings.batch];
        native.find(&self.step.optimiser.weights, grids.host()?, values, seed)
    }

    /// The losses of the batch that was loaded, without learning from it.
    pub fn measure(&self) -> Losses {
        Losses::mean(&tch::no_grad(|| self.step.losses(&self.desks[self.loaded])), 1)
    }

    /// The mean losses of the steps since this was last called.
    pub fn take_losses(&mut self) -> Result<Option<Losses>> {
        self.stream.enter()?;
        let losses = (self.sums.1 > 0).then(|| Losses::mean(&self.sums.0, self.sums.1));
        self.sums = (self.sums.0.zeros_like(), 0);
        Ok(losses)
    }

    /// Captures the step in a graph, if that updates the weights as a plain step does on the batch
    /// that was loaded. The state is left as it was.
    pub fn capture(&mut self) -> Result<()> {
        let before = self.step.optimiser.tensors().map(|(_, tensor)| tensor.copy());
        // Takes the change that was made to the convolutions, and undoes it.
        let take_change = |step: &Step| {
            let change = step.optimiser.weights.convolutions.detach() - &before[0];
            step.optimiser
                .tensors()
                .iter_mut()
                .zip(&before)
                .for_each(|((_, now), then)| now.copy_(then));
            change
        };
        tch::Cuda::cudnn_set_benchmark(true);
        drop(self.step.run(&self.desks[self.loaded]));
        tch::Cuda::cudnn_set_benchmark(false);
        let expected = take_change(&self.step);
        self.stream.wait()?;

        let (mut graph, losses) = Graph::capture(|| self.step.run(&self.desks[self.loaded]))?;
        graph.replay()?;
        let error =
            ((take_change(&self.step) - &expected).norm() / expected.norm()).double_value(&[]);
        // Sums on a GPU run in no fixed order, and Muon magnifies the difference.
        ensure!(error < 0.3, "its update differs from a plain step's by {:.0}%", 100.0 * error);
        self.desks[self.loaded].graph = Some((graph, losses));
        Ok(())
    }
}

impl Drop for Learner {
    fn drop(&mut self) {
        // A graph must outlive its last replay. An error here has already been reported by a step.
        let _ = self.stream.wait();
    }
}
