//! Reviews of many games at once.

use std::fs;

use serde_json::Value;

use crate::program::Folder;

const QUICK: &str = "--visits 200 --threads 1";
/// On this board the centre wins and the acute corner loses.
const GOOD: &str = "(;FF[4]GM[11]SZ[3]SWAP[off]PB[Ann]PW[Bob]C[(;FF[4\\]];B[b2];W[a1](;B[c1];W[b1];B[a3])(;B[b1]))";
const BAD: &str = "(;FF[4]GM[11]SZ[3]SWAP[off]PB[Bob]PW[Ann]RE[W+];B[a1];W[b2])";

fn lines(output: &[u8]) -> Vec<Value> {
    String::from_utf8_lossy(output)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn files_and_folders_end_in_a_table_of_players() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("g/old")).unwrap();
    folder.write("g/a.sgf", GOOD);
    folder.write("g/old/B.SGF", BAD);
    folder.write("g/._a.sgf", "\0");
    folder.write("g/notes.md", "notes");
    let text = folder.run(&format!("analyze g {QUICK}"));
    assert_eq!(text, folder.run(&format!("analyze g/a.sgf g/old/B.SGF {QUICK}")));
    let rows: Vec<Vec<&str>> =
        text.lines().rev().take(2).map(|row| row.split_whitespace().collect()).collect();
    assert_eq!((&rows[0][..5], rows[0][6]), (&["2", "0", "3", "1", "1"][..], "Bob"), "{text}");
    assert_eq!((&rows[1][..5], rows[1][6]), (&["2", "2", "4", "0", "0"][..], "Ann"), "{text}");

    let mut games = lines(folder.run(&format!("analyze g {QUICK} --json")).as_bytes());
    assert_eq!(games[1]["file"], "g/old/B.SGF");
    games[1].as_object_mut().unwrap().retain(|key, _| !["file", "index"].contains(&&key[..]));
    assert_eq!(games[1], folder.json(&format!("analyze g/old/B.SGF {QUICK}")));
    folder.refuses("analyze g --svg x.svg", 2, &["one game"]);
}

#[test]
fn every_game_of_a_file_is_read_past_those_that_are_damaged() {
    let folder = Folder::new();
    let golem = "(;FF[4]EV[x]PB[a [bot]]PW[b]SZ[5]SO[http://www.littlegolem.com];W[aa];B[swap])";
    let games = [
        GOOD,
        "(;FF[4]GM[11]SZ[3];B[a1];W[",
        golem,
        "(;GM[11]SZ[3];B[z9])",
        BAD,
        "(;GM[11]SZ[2])(;B[a1])",
    ];
    folder.write("all.txt", format!("\u{feff}{}\r\n", games.join("\r\n\r\n")));
    folder.write(
        "links.txt",
        "My games\nhttps://hexworld.org/board/#3,a1\n\nand then\nhttps://hexworld.org/board/#4,b2\n",
    );
    let output = folder.output("analyze all.txt none.sgf links.txt --all --json --visits 2");
    let found: Vec<String> = lines(&output.stdout)
        .iter()
        .map(|game| format!("{} {}", game["index"], game["game"].as_str().unwrap()))
        .collect();
    assert_eq!(
        found,
        ["1 hex:3", "3 hex:5", "5 hex:3", "6 hex:2", "7 hex:11", "1 hex:3", "2 hex:4"]
    );
    let said = String::from_utf8_lossy(&output.stderr);
    for phrase in
        ["all.txt, game 2 of 7", "game 4 of 7", "no file none.sgf", "a [bot]", "3 left out"]
    {
        assert!(said.contains(phrase), "{phrase}: {said}");
    }
    assert_eq!(output.status.code(), Some(1));
}
