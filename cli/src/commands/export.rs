//! `export`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use hexzero_model::Model;

use crate::arguments::Export;
use crate::{models, report};

pub fn run(Export { model, output }: &Export) -> Result<()> {
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    let encode = match extension.to_str() {
        Some("safetensors") => Model::to_bytes,
        Some("onnx") => Model::to_onnx,
        _ => return Err(report::usage("the file's name must end in .safetensors or .onnx")),
    };
    let model =
        models::load(model)?.context("none has no network to export: name a run or a file")?;
    replace(output, &encode(&model)?)
        .with_context(|| format!("cannot write {}", output.display()))?;
    let (net, game) = (model.weights.architecture, model.game);
    report::say(format!("wrote {}: a {net} net trained on {game}", output.display()));
    Ok(())
}

/// Writes a file whole, or leaves the old one as it was.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)?;
    let as_umask_allows = PermissionsExt::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(as_umask_allows).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path).map_err(|error| error.error)?;
    Ok(())
}
