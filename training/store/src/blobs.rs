//! A blocking facade over `object_store`. A key, once written, never changes.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures_util::{StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, PutPayload};

/// The pause between two tries at a store that does not answer.
const PAUSE: Duration = Duration::from_secs(1);
/// A refusal is final after this long. A server that is starting may not know its users yet.
const GRACE: Duration = Duration::from_secs(60);

/// Hears of an outage that has lasted so long, and says whether to wait on.
pub type Patience = Box<dyn Fn(&dyn std::error::Error, Duration) -> bool + Send + Sync>;

#[derive(Clone)]
pub struct Blobs {
    store: Arc<dyn ObjectStore>,
    /// A remote store's requests run here.
    runtime: Option<Arc<tokio::runtime::Runtime>>,
    pub patience: Arc<OnceLock<Patience>>,
}

#[derive(Debug)]
struct Missing;

impl std::fmt::Display for Missing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("it is not there")
    }
}

/// Whether an error says that a key is not there.
pub fn is_missing(error: &anyhow::Error) -> bool {
    error.is::<Missing>()
}

/// Whether an error says that somebody else has written a key.
pub fn is_taken(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::AlreadyExists { .. }))
}

/// Whether S3 has refused a request. Its client hides the status of a listing, and any 400, in text.
fn is_refusal(error: &Error) -> bool {
    let text = error.to_string();
    [400, 401, 403, 404].iter().any(|status| text.contains(&format!("status code: {status}")))
        && !text.contains("RequestTimeout")
}

/// Whether a folder's error is that of a file server which is out of reach.
fn is_cut_off(error: &(dyn std::error::Error + 'static)) -> bool {
    use ErrorKind::{HostUnreachable, NotConnected, StaleNetworkFileHandle, TimedOut};
    let kind = error.downcast_ref().map(std::io::Error::kind);
    matches!(kind, Some(HostUnreachable | NotConnected | StaleNetworkFileHandle | TimedOut))
        || error.source().is_some_and(is_cut_off)
}

impl Blobs {
    /// The store in a folder that exists.
    pub fn local(folder: &Path) -> Result<Blobs> {
        let store = Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true));
        Ok(Blobs { store, runtime: None, patience: Arc::default() })
    }

    /// The store under `BUCKET/PREFIX`, with the credentials of the usual `AWS_` variables.
    #[cfg(feature = "s3")]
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
    #[cfg(not(feature = "s3"))]
    pub fn s3(_: &str) -> Result<Blobs> {
        Err(anyhow!("only the hexzero program on Linux reaches S3: copy the run to a folder"))
    }

    /// Makes a request. Once there is a [`Patience`], it waits for a store that is out of reach.
    fn ask<T>(&self, request: impl AsyncFn() -> object_store::Result<T>) -> Result<T> {
        let (start, mut refused_since) = (Instant::now(), None);
        loop {
            let answer = match &self.runtime {
                Some(runtime) => runtime.block_on(request()),
                None => futures_executor::block_on(request()),
            };
            match answer {
                // All that can pass is of this kind.
                Err(error @ Error::Generic { .. }) => {
                    refused_since =
                        is_refusal(&error).then(|| refused_since.unwrap_or_else(Instant::now));
                    let may_pass = match self.runtime {
                        Some(_) => refused_since.is_none_or(|since| since.elapsed() < GRACE),
                        None => is_cut_off(&error),
                    };
                    let waits = self.patience.get().filter(|_| may_pass);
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
        let bytes = self.ask(async || match self.store.get(&key.into()).await {
            Err(Error::NotFound { .. }) => Ok(None),
            found => found?.bytes().await.map(Some),
        })?;
        Ok(bytes.ok_or_else(|| anyhow!(Missing))?.into())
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
        self.delete_all(&[key])
    }

    /// Deletes those of some keys that exist. S3 takes a thousand in one request.
    pub fn delete_all(&self, keys: &[&str]) -> Result<()> {
        self.ask(async || {
            let keys: Vec<_> = keys.iter().map(|&key| Ok(key.into())).collect();
            let mut answers = self.store.delete_stream(futures_util::stream::iter(keys).boxed());
            while let Some(answer) = answers.next().await {
                if !matches!(answer, Err(Error::NotFound { .. })) {
                    answer?;
                }
            }
            Ok(())
        })
    }
}

#[cfg(all(test, feature = "s3"))]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    /// The error of a listing at a server that answers with this status and body.
    fn listing_error(status: &'static str, body: &'static str) -> Error {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let store = object_store::aws::AmazonS3Builder::new()
            .with_endpoint(format!("http://{}", server.local_addr().unwrap()))
            .with_allow_http(true)
            .with_bucket_name("runs")
            .with_access_key_id("key")
            .with_secret_access_key("secret")
            .with_retry(object_store::RetryConfig { max_retries: 0, ..Default::default() });
        std::thread::spawn(move || {
            let (mut stream, length) = (server.accept().unwrap().0, body.len());
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
        });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(store.build().unwrap().list(None).try_next()).unwrap_err()
    }

    #[test]
    fn a_refusal_is_told_from_an_outage() {
        assert!(is_refusal(&listing_error("403 Forbidden", "AccessDenied")));
        assert!(is_refusal(&listing_error("400 Bad Request", "ExpiredToken")));
        assert!(!is_refusal(&listing_error("400 Bad Request", "RequestTimeout")));
        assert!(!is_refusal(&listing_error("503 Service Unavailable", "SlowDown")));
    }

    #[test]
    fn a_folder_is_waited_for_while_its_server_is_away_but_not_when_it_is_full() {
        let blobs = Blobs::local(&std::env::temp_dir()).unwrap();
        blobs.patience.get_or_init(|| Box::new(|_, _| true));
        let outlasts = |kind: ErrorKind| {
            let has_failed = AtomicBool::new(false);
            let request = async || match has_failed.swap(true, Ordering::Relaxed) {
                true => Ok(()),
                false => {
                    Err(Error::Generic { store: "", source: std::io::Error::from(kind).into() })
                }
            };
            blobs.ask(request).is_ok()
        };
        assert!(outlasts(ErrorKind::StaleNetworkFileHandle) && !outlasts(ErrorKind::StorageFull));
    }
}
