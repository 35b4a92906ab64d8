//! The way from new weights to the threads that play with them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use hexzero_cli::report::say;
use hexzero_cli::settings::Settings;
use hexzero_games::Board;
use hexzero_libtorch::{Batcher, Device, best_batch_size};
use hexzero_model::{Kernel, Native, Network, Weights};

use crate::hardware;

/// The games of a thread that runs its own net. More would only crowd the processor's caches.
const NATIVE_GAMES: usize = 16;
/// The batch of libtorch on a CPU.
const CPU_BATCH: usize = 64;
/// Two batches are on the device while the threads search for the next.
const BATCHES_OF_GAMES: usize = 3;

enum Source {
    Native(Kernel, Mutex<Native>),
    Batched(Batcher),
}

/// Self-play's network. Every network that it hands out is dropped before it is.
pub struct Feed {
    source: Source,
    generation: AtomicU64,
    /// The games that each thread plays at once.
    pub games: usize,
}

impl Feed {
    /// A feed for `players` threads. On a GPU it measures the best batch size, unless one is set.
    pub fn new(
        device: &Device,
        settings: &Settings,
        board: &Arc<Board>,
        weights: &Weights,
        players: usize,
    ) -> Result<Feed> {
        let games = Some(settings.get::<usize>("selfplay.games")?).filter(|&games| games > 0);
        let generation = AtomicU64::new(0);
        if !device.is_gpu() && settings.get::<String>("device.backend")? == "native" {
            let kernel = hardware::kernel(settings)?;
            let source = Source::Native(kernel, Mutex::new(Native::new(weights, kernel)?));
            return Ok(Feed { source, generation, games: games.unwrap_or(NATIVE_GAMES) });
        }
        let batch = match settings.get::<usize>("device.batch")? {
            0 if device.is_gpu() => best_batch_size(device, weights, board)?.0,
            0 => CPU_BATCH,
            batch => batch,
        };
        let games = games.unwrap_or((BATCHES_OF_GAMES * batch).div_ceil(players).min(batch));
        let batch = batch.max(games);
        if device.is_gpu() {
            say(format!(
                "batches of up to {batch}, from {games} games on each of {players} threads"
            ));
        }
        let source = Source::Batched(Batcher::new(device, weights, board.grid(), batch)?);
        Ok(Feed { source, generation, games })
    }

    /// A feed like a GPU's, whose network costs nothing.
    pub fn costless(board: &Board, batch: usize, games: usize) -> Result<Feed> {
        let source = Source::Batched(Batcher::costless(board.grid(), batch)?);
        Ok(Feed { source, generation: AtomicU64::new(0), games })
    }

    /// Makes self-play go on with these weights.
    pub fn publish(&self, weights: &Arc<Weights>) -> Result<()> {
        match &self.source {
            Source::Native(kernel, shared) => {
                let native = Native::new(weights, *kernel)?;
                *shared.lock().expect("nothing panics under this lock") = native;
            }
            Source::Batched(batcher) => batcher.load(Arc::clone(weights)),
        }
        self.generation.fetch_add(1, Ordering::Release);
        Ok(())
    }

    /// How many times weights have been published.
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    /// A network with the newest weights, for one thread.
    pub fn network(&self) -> Box<dyn Network> {
        match &self.source {
            Source::Native(_, shared) => {
                Box::new(shared.lock().expect("nothing panics under this lock").clone())
            }
            Source::Batched(batcher) => Box::new(batcher.client()),
        }
    }
}
