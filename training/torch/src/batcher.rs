//! One thread that feeds a device with the batches of many searching threads.
//!
//! Two merged batches are in flight, so that the device starts on one the moment it ends the other.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use crossbeam::channel::{Receiver, Sender, bounded};
use hexzero_games::Grid;
use hexzero_model::{Architecture, Batch, Network, Weights};

use crate::runner::{Flight, Prepared, Runner};
use crate::shim::POLL;
use crate::{Device, guarded};

const IN_FLIGHT: usize = 2;
/// Each searching thread has at most one request waiting, so this is never reached.
const QUEUE: usize = 4096;

struct Request {
    batch: Batch,
    reply: Sender<Batch>,
}

#[derive(Default)]
struct Mailbox {
    newer_weights: Mutex<Option<Prepared>>,
    failure: OnceLock<String>,
}

/// A way to the device. Each searching thread has a clone, and the last to go ends the feeding
/// thread.
#[derive(Clone)]
pub struct Batcher {
    // This comes first, so that it is dropped before the thread is waited for.
    requests: Sender<Request>,
    mailbox: Arc<Mailbox>,
    device: Device,
    thread: Arc<Joined>,
}

struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        // The process must not begin to exit while the thread still frees its tensors.
        let _ = self.0.take().map(JoinHandle::join);
    }
}

impl Batcher {
    /// Prepares the device for merged batches of these boards, each padded to one of `sizes`. They
    /// are halved if its memory runs out.
    pub fn new(
        device: &Device,
        weights: &Weights,
        grids: &[Grid],
        sizes: &[usize],
    ) -> Result<Batcher> {
        let runner = guarded(|| Runner::new(device, weights, grids))?;
        Batcher::start(device, runner, sizes.to_vec())
    }

    /// A batcher whose network costs nothing, to measure how fast the CPU could feed a device.
    pub fn costless(grid: Grid, capacity: usize) -> Result<Batcher> {
        let (device, weights) = (Device::cpu(), Weights::zeros(Architecture::new(1, 16)?));
        let mut runner = Runner::new(&device, &weights, &[grid])?;
        runner.can_answers(capacity);
        Batcher::start(&device, runner, Batcher::quarters(capacity).to_vec())
    }

    /// Sizes that waste little on padding when batches are mostly near `capacity`.
    pub fn quarters(capacity: usize) -> [usize; 4] {
        [1, 2, 3, 4].map(|parts| (capacity * parts).div_ceil(4))
    }

    fn start(device: &Device, mut runner: Runner, sizes: Vec<usize>) -> Result<Batcher> {
        let (requests, queue) = bounded(QUEUE);
        let (report, started) = bounded(1);
        let mailbox = Arc::<Mailbox>::default();
        let shared = Arc::clone(&mailbox);
        let thread = std::thread::Builder::new().name("batcher".into()).spawn(move || {
            let outcome = guarded(|| {
                tch::set_num_threads(1);
                // cuDNN's plans belong to the thread that makes them.
                let prepared = runner.prepare(&sizes);
                runner.recover(prepared, |_| Ok(()))?;
                report.send(())?;
                feed(runner, &queue, &shared)
            });
            if let Err(error) = outcome {
                shared.failure.get_or_init(|| format!("{error:#}"));
                // Turning each request away wakes its thread.
                drop(report);
                queue.iter().for_each(drop);
            }
        })?;
        let (device, thread) = (device.clone(), Arc::new(Joined(Some(thread))));
        let batcher = Batcher { requests, mailbox, device, thread };
        started.recv().map_err(|_| batcher.failure())?;
        Ok(batcher)
    }

    /// Evaluates every request that is made from now on with these weights. The calling thread
    /// converts them, so that the device is not kept waiting.
    pub fn load(&self, weights: &Weights) {
        let prepared = Prepared::new(weights, &self.device);
        *self.mailbox.newer_weights.lock().unwrap() = Some(prepared);
    }

    /// Whether it has a clone.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.thread) > 1
    }

    fn failure(&self) -> anyhow::Error {
        // The feeding thread drops its requests as it unwinds, just before it records the cause.
        anyhow!("{}", self.mailbox.failure.wait())
    }
}

impl Network for Batcher {
    fn evaluate(&mut self, batch: &mut Batch) -> Result<()> {
        let (reply, answer) = bounded(1);
        let request = Request { batch: std::mem::replace(batch, Batch::new(batch.grid)), reply };
        self.requests.send(request).map_err(|_| self.failure())?;
        *batch = answer.recv().map_err(|_| self.failure())?;
        Ok(())
    }
}

fn feed(mut runner: Runner, queue: &Receiver<Request>, mailbox: &Mailbox) -> Result<()> {
    let mut idle = (0..IN_FLIGHT).map(|_| runner.flight()).collect::<Result<Vec<_>>>()?;
    let mut flying: VecDeque<(Flight, Vec<Request>)> = VecDeque::new();
    let mut waiting: Vec<Request> = Vec::new();
    loop {
        if flying.is_empty() && waiting.is_empty() {
            let Ok(request) = queue.recv() else { return Ok(()) };
            waiting.push(request);
        }
        waiting.extend(queue.try_iter());

        // While the device has work, it pays to wait for more requests to merge.
        let least = if flying.is_empty() { 0 } else { runner.largest().div_ceil(2) };
        if let Some(grid) = next_board(&waiting, least)
            && let Some(mut flight) = idle.pop()
        {
            let newer = mailbox.newer_weights.lock().unwrap().take();
            newer.map_or(Ok(()), |weights| runner.load(&weights))?;
            let requests = take_batch(&mut waiting, grid, runner.largest());
            let batches: Vec<&Batch> = requests.iter().map(|request| &request.batch).collect();
            let mut launch = |runner: &mut Runner| guarded(|| runner.launch(&mut flight, &batches));
            let launched = launch(&mut runner);
            runner.recover(launched, launch)?;
            flying.push_back((flight, requests));
        } else if let Some((oldest, _)) = flying.front()
            && oldest.has_landed()?
            && let Some((mut flight, mut requests)) = flying.pop_front()
        {
            flight.land(requests.iter_mut().map(|request| &mut request.batch))?;
            for Request { batch, reply } in requests {
                reply.send(batch)?;
            }
            idle.push(flight);
        } else {
            std::thread::sleep(POLL);
        }
    }
}

/// The board of the oldest request, once at least so many positions wait. Serving the fullest board
/// first would starve one that few threads play.
fn next_board(waiting: &[Request], least: usize) -> Option<Grid> {
    let positions: usize = waiting.iter().map(|request| request.batch.len()).sum();
    waiting.first().filter(|_| positions >= least).map(|request| request.batch.grid)
}

/// Takes a board's oldest request, and those others that fit beside it.
fn take_batch(waiting: &mut Vec<Request>, grid: Grid, capacity: usize) -> Vec<Request> {
    let mut taken = 0;
    let fits = |Request { batch, .. }: &mut Request| {
        let fits = batch.grid == grid && (taken == 0 || taken + batch.len() <= capacity);
        taken += if fits { batch.len() } else { 0 };
        fits
    };
    waiting.extract_if(.., fits).collect()
}
