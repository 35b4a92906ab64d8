//! More processes on one run.

use std::fs;

use crate::program::{Folder, TINY, count, success, wait_until};

fn delivered(output: &str) -> u64 {
    output.split(' ').nth(1).unwrap().parse().unwrap()
}

fn inbox(folder: &Folder) -> Vec<std::path::PathBuf> {
    fs::read_dir(folder.path("r/inbox"))
        .into_iter()
        .flatten()
        .map(|file| file.unwrap().path())
        .collect()
}

#[test]
fn a_worker_needs_no_libtorch_and_its_games_count_once() {
    let folder = Folder::new();
    folder.run(&format!("train hex:5 --run r --games 50 {TINY} --set store.worker_seconds=0.1"));
    let mut worker = folder.command("selfplay --run r --minutes 0.01 --threads 1 --device cpu");
    let games = 50 + delivered(&success(worker.env("LIBTORCH", "missing").output().unwrap()));
    assert!(games > 50);
    assert_eq!(count(&folder.status("r"), "games"), games);

    let running = folder.start("train hex:5 --run r --device cpu --threads 1");
    wait_until(|| inbox(&folder).is_empty());
    success(running.signal("TERM"));
    folder.run("games r --sgf sgf --last 100000");
    let stored = fs::read_dir(folder.path("sgf")).unwrap().count() as u64;
    assert!(stored >= games);
    assert_eq!(count(&folder.status("r"), "games"), stored);
}

#[test]
fn a_damaged_delivery_is_set_aside() {
    let folder = Folder::new();
    folder.run(&format!("train hex:5 --run r --games 50 {TINY}"));
    let worker = folder.start("selfplay --run r --threads 1 --device cpu");
    wait_until(|| count(&folder.status("r"), "games") > 50);
    success(worker.signal("INT"));
    fs::write(&inbox(&folder)[0], "HXZGAMES").unwrap();
    let running = folder.start("train hex:5 --run r --device cpu --threads 1");
    wait_until(|| folder.path("r/damaged/inbox").exists());
    assert!(String::from_utf8_lossy(&running.signal("TERM").stderr).contains("set aside"));
}

#[test]
fn train_starts_a_worker_for_each_further_device() {
    let folder = Folder::new();
    let set = "--set device.workers=cpu,cpu --set store.worker_seconds=0.2";
    let running = folder.start(&format!("train hex:5 --run r {TINY} {set}"));
    let mut workers = std::collections::HashSet::new();
    wait_until(|| {
        let name = |path: &std::path::PathBuf| {
            path.file_name().unwrap().to_string_lossy()[14..30].to_owned()
        };
        workers.extend(inbox(&folder).iter().map(name));
        workers.len() == 2
    });
    // The workers share its standard error, so this waits for their end too.
    assert!(running.signal("KILL").status.code().is_none());
}
