//! A run in a real folder.

use hexzero_games::{Cell, Colour};
use hexzero_store::{GameRecord, Manifest, Run, Shard, Totals, Turn};

fn shard(games: u64) -> Shard {
    let mut game = GameRecord::begin(7, vec![(Colour::Black, Cell(0))], Colour::White);
    game.push(Turn { cell: Cell(2), value: 0.25 }, &[0.0, 0.16, 0.64, 0.2]);
    assert_eq!(game.policies, [0, 128, 255, 143]);
    Shard {
        totals: Totals { games, macs: u128::from(u64::MAX), ..Totals::default() },
        games: vec![game],
    }
}

fn message<T>(result: anyhow::Result<T>) -> String {
    format!("{:#}", result.err().expect("an error"))
}

#[test]
fn totals_add_up_the_workers_and_outlive_pruning() {
    let folder = tempfile::tempdir().unwrap();
    let (run, _lock) = Run::claim(folder.path()).unwrap();
    let oldest = run.put_shard("a", 0, &shard(1)).unwrap();
    run.put_shard("a", 1, &shard(2)).unwrap();
    run.put_shard("b", 0, &shard(10)).unwrap();
    assert_eq!(run.shard(&oldest).unwrap(), shard(1));
    assert!(run.put_shard("a", 0, &shard(5)).is_err(), "a shard was overwritten");
    run.delete_shard(&oldest).unwrap();
    let totals = run.totals().unwrap();
    assert_eq!((totals.games, totals.macs), (12, 2 * u128::from(u64::MAX)));
}

#[test]
fn a_stale_manifest_cannot_be_committed() {
    let folder = tempfile::tempdir().unwrap();
    let (run, _lock) = Run::claim(folder.path()).unwrap();
    let mut manifest = Manifest::new("y:5".parse().unwrap(), 3);
    run.commit(&mut manifest).unwrap();
    let mut stale = manifest.clone();
    manifest.steps = 9;
    run.commit(&mut manifest).unwrap();
    assert!(run.commit(&mut stale).is_err());
    assert_eq!(Run::open(folder.path()).unwrap().1, manifest);
}

#[test]
fn a_folder_that_is_in_use_or_not_ours_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (run, lock) = Run::claim(&folder.path().join("run")).unwrap();
    assert!(run.is_training());
    assert!(message(Run::claim(run.folder())).contains("in use"));
    drop(lock);
    assert!(!run.is_training());
    assert!(message(Run::claim(folder.path())).contains("not a run"));
}

#[test]
fn damaged_and_newer_files_say_so() {
    let folder = tempfile::tempdir().unwrap();
    let (run, _lock) = Run::claim(folder.path()).unwrap();
    let key = run.put_shard("a", 0, &shard(1)).unwrap();
    let path = folder.path().join("games/a/00000000.shard");
    let good = std::fs::read(&path).unwrap();
    for (at, expected) in [(0, "not a shard"), (9, "newer hexzero"), (good.len() - 6, "damaged")] {
        let mut bytes = good.clone();
        bytes[at] ^= 1;
        std::fs::write(&path, bytes).unwrap();
        assert!(message(run.shard(&key)).contains(expected), "{expected}");
    }

    run.commit(&mut Manifest::new("y:5".parse().unwrap(), 3)).unwrap();
    std::fs::write(folder.path().join("manifests/00000002.json"), r#"{"version": 2}"#).unwrap();
    assert!(message(Run::open(folder.path())).contains("newer hexzero"));
}
