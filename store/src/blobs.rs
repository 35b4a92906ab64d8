//! A blocking facade over `object_store`. A key, once written, never changes.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use futures::TryStreamExt;
use futures::executor::block_on;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt, PutMode};

#[derive(Clone)]
pub struct Blobs(Arc<dyn ObjectStore>);

impl Blobs {
    /// The store in a folder that exists.
    pub fn local(folder: &Path) -> Result<Blobs> {
        Ok(Blobs(Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true))))
    }

    /// Writes a key, whole or not at all. Fails if it exists.
    pub fn put(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        block_on(self.0.put_opts(&key.into(), bytes.into(), PutMode::Create.into()))?;
        Ok(())
    }

    pub fn get(&self, key: &str) -> Result<Vec<u8>> {
        Ok(block_on(async { self.0.get(&key.into()).await?.bytes().await })?.into())
    }

    /// The keys under a folder, in order, with their sizes.
    pub fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let found = self.0.list(Some(&folder.into()));
        let found = found.map_ok(|object| (object.location.to_string(), object.size));
        let mut keys: Vec<(String, u64)> = block_on(found.try_collect())?;
        keys.sort();
        Ok(keys)
    }

    /// Deletes a key, if it exists.
    pub fn delete(&self, key: &str) -> Result<()> {
        match block_on(self.0.delete(&key.into())) {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
