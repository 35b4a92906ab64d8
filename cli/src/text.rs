//! Files that people write.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The text of a UTF-8 file of at most `megabytes`, without its byte-order mark.
pub fn read(path: &Path, megabytes: u64) -> Result<String> {
    let (limit, mut bytes) = (megabytes * 1_000_000, Vec::new());
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is larger than the limit of {megabytes} MB");
    let text = String::from_utf8(bytes).ok().context("it is not UTF-8 text: save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
