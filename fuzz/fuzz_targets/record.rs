//! Any text as a record. What is read must survive being written and read again, also after a move
//! is taken back or its variations are changed.
#![no_main]

use hexzero_records::{Hints, Record, Study};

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
        let mut study = Study::of(&record).unwrap();
        if let Ok(node) = study.promote(study.branches().len() - 1) {
            let _ = study.remove(node);
        }
        record.undo();
        copy(&record);
    }
});
