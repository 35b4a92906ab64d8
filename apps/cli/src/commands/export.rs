//! `export`.

use anyhow::{Context, Result};
use hexzero_model::Model;

use crate::arguments::Export;
use crate::{files, models, report};

pub fn run(Export { model, output, half }: &Export) -> Result<()> {
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    let encode: fn(&Model) -> Result<Vec<u8>> = match extension.to_str() {
        Some("safetensors") if *half => Model::to_half_bytes,
        Some("onnx") if *half => {
            return Err(report::usage("--half is for .safetensors and .html files"));
        }
        Some("safetensors") => Model::to_bytes,
        Some("onnx") => Model::to_onnx,
        Some("html" | "htm") if *half => |model| Ok(hexzero_web::export(model, true)?.into()),
        Some("html" | "htm") => |model| Ok(hexzero_web::export(model, false)?.into()),
        _ => return Err(report::usage("the file's name must end in .safetensors, .onnx or .html")),
    };
    let model =
        models::load(model)?.context("none has no network to export: name a run or a file")?;
    files::write(output, encode(&model)?)?;
    let (net, game) = (model.weights.architecture, model.game);
    report::say(format!("wrote {}: a net of {net}, trained on {game}", output.display()));
    Ok(())
}
