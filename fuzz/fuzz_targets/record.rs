//! Any text as a record. What is read must survive being written and read again.
#![no_main]

use hexzero_records::{Hints, Record};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(record) = Record::read(text, Hints::default()) {
        let copy = Record::read(&record.to_sgf(), Hints::default()).unwrap();
        assert_eq!(copy.board().game(), record.board().game());
    }
});
