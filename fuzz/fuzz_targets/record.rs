//! Any text as a record. What is read must survive being written and read again, also after a move
//! is taken back.
#![no_main]

use hexzero_records::{Hints, Record};

fn copy(record: &Record) -> Record {
    let copy = Record::read(&record.to_sgf(), Hints::default()).unwrap();
    assert_eq!(copy.board().game(), record.board().game());
    assert_eq!(copy.position().stones(), record.position().stones());
    copy
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(mut record) = Record::read(text, Hints::default()) {
        let once = copy(&record);
        assert_eq!(copy(&once).to_sgf(), once.to_sgf());
        record.undo();
        copy(&record);
    }
});
