//! The model file, whole and damaged.

mod sample;

use hexzero_model::Model;
use serde_json::{Value, json};

fn model() -> Model {
    sample::model("cylinder:5x7", "3x16")
}

/// A model file with a change to its header, and with no checksum to give that away.
fn edited(edit: impl Fn(&mut Value)) -> Vec<u8> {
    let bytes = model().to_bytes().unwrap();
    let (length, rest) = bytes.split_first_chunk().unwrap();
    let (header, data) = rest.split_at(u64::from_le_bytes(*length) as usize);
    let mut header: Value = serde_json::from_slice(header).unwrap();
    header["__metadata__"].as_object_mut().unwrap().remove("checksum").unwrap();
    edit(&mut header);
    let header = serde_json::to_vec(&header).unwrap();
    [&(header.len() as u64).to_le_bytes(), &header[..], data].concat()
}

#[track_caller]
fn assert_refused(bytes: &[u8], reason: &str) {
    let message = format!("{:#}", Model::from_bytes(bytes).map(|_| ()).unwrap_err());
    assert!(message.contains(reason), "{message}");
}

#[test]
fn a_model_survives_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("net.safetensors");
    std::fs::write(&path, model().to_bytes().unwrap()).unwrap();
    assert_eq!(Model::load(&path).unwrap(), model());
}

#[test]
fn equal_models_have_equal_files() {
    let first = model().to_bytes().unwrap();
    assert!((0..4).all(|_| model().to_bytes().unwrap() == first));
}

#[test]
fn a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = Model::load(&folder.path().join("absent.safetensors")).unwrap_err();
    assert!(error.to_string().contains("absent.safetensors"), "{error}");
}

#[test]
fn damaged_files_are_refused() {
    let bytes = model().to_bytes().unwrap();
    for length in [0, 7, 8, 100, bytes.len() / 2, bytes.len() - 1] {
        assert_refused(&bytes[..length], "it is damaged");
    }
    assert_refused(&[&bytes[..], &[0]].concat(), "it is damaged");
    let with_nan = |bytes: &[u8]| [&bytes[..bytes.len() - 4], &f32::NAN.to_le_bytes()].concat();
    assert_refused(&with_nan(&bytes), "checksum is wrong");
    assert_refused(&with_nan(&edited(|_| {})), "not finite");
    let transposed = edited(|header| header["stem.weight"]["shape"] = json!([8, 7, 16]));
    assert_refused(&transposed, "stem.weight is not of shape [16, 7, 8]");
    let renamed = edited(|header| {
        header["other"] = header.as_object_mut().unwrap().remove("value.bias").unwrap();
    });
    assert_refused(&renamed, "no tensor value.bias");
}

#[test]
fn foreign_files_are_refused() {
    assert_refused(b"game = \"hex:7\"\n", "not a safetensors file");
    let bare = edited(|header| drop(header.as_object_mut().unwrap().remove("__metadata__")));
    assert_refused(&bare, "not a hexzero model");
}

#[test]
fn bad_and_newer_descriptions_are_refused() {
    for (key, value, reason) in [
        ("format", "pt", "not a hexzero model"),
        ("version", "2", "newer hexzero (format version 2): upgrade"),
        ("encoding", "2", "newer hexzero (format version 2): upgrade"),
        ("version", "one", "version is not a number"),
        ("architecture", "40x512", "too short to hold a net of 40x512"),
        ("architecture", "2x16", "more tensors than a net of 2x16"),
        ("architecture", "3x17", "out of range"),
        ("game", "go:19", "unknown game"),
        ("provenance", "{", "provenance is damaged"),
    ] {
        assert_refused(&edited(|header| header["__metadata__"][key] = json!(value)), reason);
    }
}

#[test]
fn a_model_plays_every_size_of_its_own_kind_only() {
    assert!(model().check_plays("cylinder:9x3".parse().unwrap()).is_ok());
    let error = model().check_plays("hex:7".parse().unwrap()).unwrap_err();
    assert!(error.to_string().contains("trained for cylinder:5x7 and cannot play hex:7"));
}
