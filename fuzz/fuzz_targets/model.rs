//! Any bytes as a model file, as the header of one that has the right amount of data, and as a list
//! of layers.
#![no_main]

use hexzero_model::{Architecture, Layers, Model, TensorFile, Weights};

const NET: Architecture = Architecture { blocks: 1, channels: 16 };

static DATA: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
    vec![0; Weights::zeros(NET).tensors.iter().map(|numbers| 4 * numbers.len()).sum()]
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for file in [bytes, &[&(bytes.len() as u64).to_le_bytes(), bytes, &DATA].concat()] {
        let read =
            TensorFile::read(file, "hexzero-model").and_then(|read| Model::from_bytes(&read));
        assert_eq!(read.ok(), Model::from_bytes(file).ok());
    }
    let _ = Layers::from_json(NET, &String::from_utf8_lossy(bytes));
});
