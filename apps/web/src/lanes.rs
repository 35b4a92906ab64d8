//! The queues in which requests wait for their turn to work.

use std::sync::Arc;

use anyhow::Result;
use axum::http::StatusCode;
use tokio::sync::{Semaphore, oneshot};

use crate::Refusal;

/// The requests that one lane holds. Any more are told that the server is busy.
const PLACES: usize = 256;
/// The most visits for a position in each lane of [`Searches`] but the last.
const VISITS: [usize; 2] = [100, 5000];

/// Requests that work one at a time, in the order in which they came.
pub struct Lane {
    places: Semaphore,
    turn: Arc<Semaphore>,
}

impl Default for Lane {
    fn default() -> Lane {
        Lane { places: Semaphore::new(PLACES), turn: Arc::new(Semaphore::new(1)) }
    }
}

impl Lane {
    /// Waits for a turn, and then works. `work` is told how many requests the lane then holds.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(usize) -> Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let _place = self.places.try_acquire().map_err(|_| Refusal::busy())?;
        let turn = Arc::clone(&self.turn).acquire_owned().await;
        let crowd = PLACES - self.places.available_permits();
        let (sender, receiver) = oneshot::channel();
        // This is no thread of tokio's, because a run's store would then hand its reads to tokio's
        // other threads, and wait for them.
        let thread = std::thread::Builder::new().spawn(move || {
            // The client may have gone.
            let _ = sender.send(work(crowd));
            drop(turn);
        });
        thread.map_err(|_| Refusal::busy())?;
        let failed = |_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the server has failed");
        receiver
            .await
            .map_err(failed)?
            .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error))
    }
}

/// Lanes that work side by side, so that a short search never waits for a long one.
#[derive(Default)]
pub struct Searches([Lane; VISITS.len() + 1]);

impl Searches {
    pub fn lane(&self, visits: usize) -> &Lane {
        &self.0[VISITS.partition_point(|&most| most < visits)]
    }
}
