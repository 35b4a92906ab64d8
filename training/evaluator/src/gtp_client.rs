//! Another engine, driven over GTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hexzero_games::{Board, Cell, Colour, Kind, Position};

/// An engine that writes more than this in one reply is not speaking GTP.
const MAX_REPLY_BYTES: u64 = 1 << 20;
/// A wait is reported once it is this long, and well beyond the engine's longest so far.
const NOTICE: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(100);

/// A program that speaks GTP, and how it is waited for.
#[derive(Clone)]
pub struct Engine {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// An engine that takes longer for one reply has failed.
    pub limit: Option<Duration>,
    /// Hears of a long wait.
    pub say: fn(String),
}

pub struct GtpClient<'a> {
    engine: &'a Engine,
    /// Says whether the match is over, so that no reply is wanted any more.
    stop: &'a dyn Fn() -> bool,
    child: Child,
    input: ChildStdin,
    replies: Receiver<Result<String>>,
    /// The longest time that a reply has taken.
    slowest: Duration,
    /// The stones on the engine's board.
    stones: Vec<(Colour, Cell)>,
}

/// The next reply with its `=` or `?`, or none at the end of the output.
fn read_reply(output: &mut impl BufRead) -> Option<Result<String>> {
    let (mut output, mut reply) = (output.take(MAX_REPLY_BYTES), String::new());
    loop {
        let mut bytes = Vec::new();
        if output.read_until(b'\n', &mut bytes).ok()? == 0 {
            return (output.limit() == 0).then(|| Err(anyhow!("it wrote a megabyte and no reply")));
        }
        let line = String::from_utf8_lossy(&bytes);
        // Some engines greet before their first reply.
        if !reply.is_empty() && line.trim().is_empty() {
            return Some(Ok(reply));
        } else if !reply.is_empty() || line.starts_with(['=', '?']) {
            reply += line.trim_end_matches(['\r', '\n']);
        }
    }
}

impl<'a> GtpClient<'a> {
    pub fn start(
        engine: &'a Engine,
        board: &Board,
        stop: &'a dyn Fn() -> bool,
    ) -> Result<GtpClient<'a>> {
        let name = &engine.command[0];
        let mut child = Command::new(name)
            .args(&engine.command[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start the engine {name}: check its path"))?;
        let input = child.stdin.take().expect("it is piped");
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, replies) = sync_channel(1);
        std::thread::spawn(move || {
            while read_reply(&mut output).is_some_and(|reply| sender.send(reply).is_ok()) {}
        });
        let mut client = GtpClient {
            engine,
            stop,
            child,
            input,
            replies,
            slowest: Duration::ZERO,
            stones: Vec::new(),
        };
        let size = match board.game().size() {
            // The engine's own command has to name such a map.
            _ if board.game().kind() == Kind::MAP => "name".into(),
            (columns, rows) if columns == rows => format!("boardsize {rows}"),
            (columns, rows) => format!("boardsize {columns} {rows}"),
        };
        client.send(&size).map_err(|error| {
            anyhow!("{error:#}. Check that its command starts a GTP engine for {}", board.game())
        })?;
        client.send("clear_board")?;
        Ok(client)
    }

    /// The engine's move in the position that `stones` make, or none if it resigns.
    pub fn choose(
        &mut self,
        stones: &[(Colour, Cell)],
        position: &Position,
    ) -> Result<Option<Cell>> {
        let board = position.board();
        if !stones.starts_with(&self.stones) {
            self.send("clear_board")?;
            self.stones.clear();
        }
        for &(colour, cell) in &stones[self.stones.len()..] {
            self.send(&format!("play {colour} {}", board.name(cell)))?;
            self.stones.push((colour, cell));
        }
        let reply = self.send(&format!("genmove {}", position.to_move()))?;
        if reply.eq_ignore_ascii_case("resign") {
            return Ok(None);
        }
        let (name, game) = (&self.engine.command[0], board.game());
        let cell = board.parse_cell(&reply).ok().with_context(|| {
            format!(
                "the engine {name} played {reply:?}, which is not a cell: set it up for {game} \
                 without swap"
            )
        })?;
        ensure!(position.stone(cell).is_none(), "the engine {name} played {reply}, which is taken");
        self.stones.push((position.to_move(), cell));
        Ok(Some(cell))
    }

    fn send(&mut self, command: &str) -> Result<String> {
        let name = &self.engine.command[0];
        // If this fails the engine has ended, which the wait for its reply shows.
        let _ = self.input.write_all(format!("{command}\n").as_bytes());
        let reply = (self.reply(command))
            .with_context(|| format!("the engine {name} did not answer `{command}`"))?;
        let text = reply[1..].trim();
        ensure!(reply.starts_with('='), "the engine {name} refused `{command}` with {text:?}");
        Ok(text.to_owned())
    }

    fn reply(&mut self, command: &str) -> Result<String> {
        let Engine { command: words, limit, say } = self.engine;
        let (start, mut notice) = (Instant::now(), NOTICE.max(3 * self.slowest));
        loop {
            let left = limit.map_or(TICK, |limit| limit.saturating_sub(start.elapsed()));
            match self.replies.recv_timeout(left.min(TICK)) {
                Ok(reply) => {
                    self.slowest = self.slowest.max(start.elapsed());
                    return reply;
                }
                Err(RecvTimeoutError::Disconnected) => match self.ending() {
                    Some(status) => bail!("it stopped, with {status}"),
                    None => bail!("it closed its output"),
                },
                Err(RecvTimeoutError::Timeout) => {}
            }
            ensure!(!(self.stop)(), "the match is over");
            if let Some(limit) = limit.filter(|limit| start.elapsed() >= *limit) {
                bail!("it took longer than the --move-limit of {} s", limit.as_secs_f64());
            } else if start.elapsed() >= notice {
                let cure = if limit.is_none() { ". --move-limit sets a limit" } else { "" };
                let (name, seconds) = (&words[0], notice.as_secs());
                say(format!(
                    "waiting for the engine {name} to answer `{command}`, {seconds} s so far{cure}"
                ));
                notice *= 3;
            }
        }
    }

    /// How the engine ended, if it does so within a second.
    fn ending(&mut self) -> Option<ExitStatus> {
        for _ in 0..100 {
            match self.child.try_wait().ok()? {
                Some(status) => return Some(status),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        None
    }
}

impl Drop for GtpClient<'_> {
    fn drop(&mut self) {
        // The engine may be gone already, and then there is nothing to report.
        let _ = self.input.write_all(b"quit\n");
        if self.ending().is_none() {
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}
