//! The exports, run by ONNX Runtime. `HEXZERO_TEST_PYTHON` names a Python that has it.

use std::fs;
use std::process::Command;

use hexzero_model::encoding::{ON_BOARD, plane};
use hexzero_model::{Batch, Model, Provenance};
use serde_json::json;

use crate::cases::Case;

/// The planes of a graph's input.
const PLANES: usize = 8;

/// For each case that a graph can hold, its batch with ONNX Runtime's answers.
pub fn answers(cases: &[Case]) -> Vec<Option<Batch>> {
    let python = std::env::var_os("HEXZERO_TEST_PYTHON").expect("run this through scripts/test");
    let folder = tempfile::tempdir().unwrap();
    let job = |case: &Case| {
        let Case { game, weights, batch, seed } = case;
        let model =
            Model { game: *game, weights: weights.clone(), provenance: Provenance::default() };
        if weights.layers.planes() > PLANES {
            assert!(model.to_onnx().unwrap_err().to_string().contains("an ONNX graph has 8"));
            return None;
        }
        let path = folder.path().join(format!("{seed}.onnx"));
        fs::write(&path, model.to_onnx().unwrap()).unwrap();
        let boards = batch.inputs.chunks(batch.input_len()).map(|input| board(case, input));
        Some(json!([path, boards.collect::<Vec<_>>()]))
    };
    let jobs = folder.path().join("jobs.json");
    fs::write(&jobs, json!(cases.iter().map(job).collect::<Vec<_>>()).to_string()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/back_ends/run_graphs.py");
    let output = Command::new(python).arg(script).arg(jobs).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    type Answer = (Vec<Vec<f32>>, f32);
    let answers: Vec<Option<Vec<Answer>>> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(answers.len(), cases.len());
    let fill = |Case { batch, .. }: &Case, answers: Vec<Answer>| {
        let mut batch = batch.clone();
        for (mut rows, value) in answers {
            rows.resize(batch.grid.rows, Vec::new());
            rows.iter_mut().for_each(|row| row.resize(batch.grid.columns, 0.0));
            batch.logits.extend(rows.concat());
            batch.values.push(value);
        }
        batch
    };
    cases.iter().zip(answers).map(|(case, answers)| Some(fill(case, answers?))).collect()
}

/// `[planes][rows][columns]`, in the smallest rectangle that holds the position's cells.
fn board(Case { batch: Batch { grid, .. }, .. }: &Case, input: &[u8]) -> Vec<Vec<Vec<u8>>> {
    let cells = (0..grid.area()).filter(|&square| input[square] & ON_BOARD != 0);
    let (rows, columns) = cells.fold((0, 0), |(rows, columns), square| {
        (rows.max(square / grid.columns + 1), columns.max(square % grid.columns + 1))
    });
    let row =
        |k, row| (0..columns).map(|c| plane(input, *grid, k, row * grid.columns + c)).collect();
    (0..PLANES).map(|k| (0..rows).map(|r: usize| row(k, r)).collect()).collect()
}
