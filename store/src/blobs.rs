//! A blocking facade over `object_store`. A key, once written, never changes.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, PutPayload};

/// The pause between two tries at a store that does not answer.
const PAUSE: Duration = Duration::from_secs(1);

/// Hears of an outage that has lasted so long, and says whether to wait on.
pub type Patience = Box<dyn Fn(&dyn std::error::Error, Duration) -> bool + Send + Sync>;

#[derive(Clone)]
pub struct Blobs {
    store: Arc<dyn ObjectStore>,
    /// A remote store's requests run here.
    runtime: Option<Arc<tokio::runtime::Runtime>>,
    pub patience: Arc<OnceLock<Patience>>,
}

/// Whether an error says that a key is not there.
pub fn is_missing(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::NotFound { .. }))
}

/// Whether an error says that somebody else has written a key.
pub fn is_taken(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::AlreadyExists { .. }))
}

impl Blobs {
    /// The store in a folder that exists.
    pub fn local(folder: &Path) -> Result<Blobs> {
        let store = Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true));
        Ok(Blobs { store, runtime: None, patience: Arc::default() })
    }

    /// The store under `BUCKET/PREFIX`, with the credentials of the usual `AWS_` variables.
    #[cfg(target_os = "linux")]
    pub fn s3(place: &str) -> Result<Blobs> {
        let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
        // The library's own retries would hide an outage, and Ctrl-C, for minutes.
        let retry = object_store::RetryConfig { max_retries: 2, ..Default::default() };
        let builder = object_store::aws::AmazonS3Builder::from_env().with_bucket_name(bucket);
        if let Some(endpoint) = builder.get_config_value(&"endpoint".parse()?) {
            anyhow::ensure!(
                ["http://", "https://"].iter().any(|scheme| endpoint.starts_with(scheme)),
                "AWS_ENDPOINT must begin with https:// or http://"
            );
        }
        let store =
            object_store::prefix::PrefixStore::new(builder.with_retry(retry).build()?, prefix);
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Blobs {
            store: Arc::new(store),
            runtime: Some(Arc::new(runtime)),
            patience: Arc::default(),
        })
    }

    /// TLS needs a C compiler for the target, which the other systems' builds do without.
    #[cfg(not(target_os = "linux"))]
    pub fn s3(_: &str) -> Result<Blobs> {
        Err(anyhow!("hexzero reaches S3 only on Linux: copy the run to a folder"))
    }

    /// Makes a request. Once there is a [`Patience`], it waits for a remote store that fails.
    fn ask<T>(&self, request: impl AsyncFn() -> object_store::Result<T>) -> Result<T> {
        let start = Instant::now();
        loop {
            let answer = match &self.runtime {
                Some(runtime) => runtime.block_on(request()),
                None => futures::executor::block_on(request()),
            };
            let waits = self.patience.get().filter(|_| self.runtime.is_some());
            match answer {
                // Refusals have kinds of their own. All that can pass is of this one.
                Err(error @ Error::Generic { .. }) => {
                    if !waits.is_some_and(|waits| waits(&error, start.elapsed())) {
                        // Its text already holds that of its causes.
                        return Err(anyhow!("{error}"));
                    }
                    std::thread::sleep(PAUSE);
                }
                answer => return Ok(answer?),
            }
        }
    }

    /// Writes a key, whole or not at all. Fails if it holds something else.
    pub fn put(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        let (key, payload) = (key.into(), PutPayload::from(bytes));
        self.ask(async || {
            match self.store.put_opts(&key, payload.clone(), PutMode::Create.into()).await {
                // A write whose answer was lost has been sent again. Or S3 has answered 409 to one
                // of two writes that raced, and neither has landed yet.
                Err(taken @ Error::AlreadyExists { .. }) => match self.store.get(&key).await {
                    Ok(found) => {
                        let is_ours = found.bytes().await?.iter().eq(payload.iter().flatten());
                        if is_ours { Ok(()) } else { Err(taken) }
                    }
                    Err(_) => Err(Error::Generic { store: "S3", source: taken.into() }),
                },
                answer => answer.map(drop),
            }
        })
    }

    pub fn get(&self, key: &str) -> Result<Vec<u8>> {
        Ok(self.ask(async || self.store.get(&key.into()).await?.bytes().await)?.into())
    }

    /// The keys under a folder, in order, with their sizes.
    pub fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let mut keys: Vec<(String, u64)> = self.ask(async || {
            let found = self.store.list(Some(&folder.into()));
            found.map_ok(|object| (object.location.to_string(), object.size)).try_collect().await
        })?;
        // `object_store` promises no order.
        keys.sort();
        Ok(keys)
    }

    /// Deletes a key, if it exists.
    pub fn delete(&self, key: &str) -> Result<()> {
        match self.ask(async || self.store.delete(&key.into()).await) {
            Err(error) if is_missing(&error) => Ok(()),
            answer => answer,
        }
    }
}
