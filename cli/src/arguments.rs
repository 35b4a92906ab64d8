//! The command line.

use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, ValueEnum};
use hexzero_engine::Swap;
use hexzero_games::Game;
use hexzero_model::Architecture;
use hexzero_search::Effort;

const NAMES: &str = "\
GAME is hex:N, hex:COLUMNSxROWS, y:N or cylinder:CIRCUMFERENCExHEIGHT.
MODEL is a model file, a run's folder (its promoted model), RUN@N (its Nth promoted model),
RUN@latest (its newest weights), or none (search with random playouts).";

/// Trains, measures and plays bots for Hex, Y and Cylindrical Hex.
#[derive(Parser)]
#[command(name = "hexzero", version, after_help = NAMES)]
pub enum Command {
    /// Train a bot by self-play, or go on with a run
    Train(Train),
    /// Show where a run stands
    Status(Status),
    /// Play two players against each other, each opening with both colours
    Match(Match),
    /// Mark a model on solved positions
    Score(Score),
    /// Write a model as a .safetensors or .onnx file
    Export(Export),
    /// Speak the Go Text Protocol on standard input and output
    Gtp(Gtp),
    /// Measure the speed of the rules, search, each back end, self-play and training
    Bench(Bench),
}

impl Command {
    /// This process's command. A mistake in it ends the process.
    pub fn from_arguments() -> Command {
        Command::parse()
    }

    /// Whether only `hexzero-torch` can carry it out.
    pub fn needs_libtorch(&self) -> bool {
        match self {
            Command::Train(_) | Command::Bench(_) => true,
            Command::Status(_) | Command::Export(_) => false,
            Command::Match(Match { compute, .. })
            | Command::Score(Score { compute, .. })
            | Command::Gtp(Gtp { compute, .. }) => matches!(compute.device, DeviceChoice::Cuda(_)),
        }
    }
}

/// The value of `--device`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// Whichever suits the command.
    Auto,
    /// The processor.
    Cpu,
    /// An NVIDIA GPU, by its index.
    Cuda(usize),
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<DeviceChoice, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(DeviceChoice::Auto),
            "cpu" => Ok(DeviceChoice::Cpu),
            "cuda" => Ok(DeviceChoice::Cuda(0)),
            other => (other.strip_prefix("cuda:").and_then(|index| index.parse::<u8>().ok()))
                .map(|index| DeviceChoice::Cuda(index.into()))
                .ok_or("use auto, cpu, cuda or cuda:N"),
        }
    }
}

fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let in_range = |number: &f64| *number > 0.0 && *number <= 1e8;
    text.parse().ok().filter(in_range).ok_or("use a number above 0, up to 100000000")
}

/// What a command runs on.
#[derive(Args)]
pub struct Compute {
    /// What runs the network: auto, cpu, cuda or cuda:N
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "T", value_parser = count(1024))]
    threads: Option<usize>,
    /// Change a setting; configs/defaults.toml lists them
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

impl Compute {
    /// The threads to use.
    pub fn threads(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get))
    }
}

/// How long a player thinks.
#[derive(Args)]
#[group(multiple = false)]
pub struct Thought {
    /// Network evaluations for each move, at most
    #[arg(long, value_name = "N", value_parser = count(100_000_000))]
    visits: Option<usize>,
    /// Wall time for each move, at most
    #[arg(long, value_name = "S", value_parser = amount, allow_negative_numbers = true)]
    seconds: Option<f64>,
}

impl Thought {
    /// The effort that was asked for, if any.
    pub fn effort(&self) -> Option<Effort> {
        let time = self.seconds.map(|seconds| Effort::Time(Duration::from_secs_f64(seconds)));
        self.visits.map(Effort::Visits).or(time)
    }
}

/// When training stops. With none of these it goes on until Ctrl-C.
#[derive(Args, Clone, Copy)]
#[group(multiple = false)]
pub struct Limit {
    /// Train for M more minutes of wall time, the last match included
    #[arg(long, value_name = "M", value_parser = amount, allow_negative_numbers = true)]
    pub minutes: Option<f64>,
    /// Train until the run has had M minutes in all
    #[arg(long, value_name = "M", value_parser = amount, allow_negative_numbers = true)]
    pub total_minutes: Option<f64>,
    /// Play N more games
    #[arg(long, value_name = "N", value_parser = count(1 << 48))]
    pub games: Option<usize>,
    /// Take N more training steps
    #[arg(long, value_name = "N", value_parser = count(1 << 48))]
    pub steps: Option<usize>,
}

/// The arguments of `train`.
#[derive(Args)]
#[command(after_help = NAMES)]
pub struct Train {
    /// The game to learn, such as hex:9
    pub game: Game,
    /// The run's folder [default: runs/ and the game's name, such as runs/hex-9]
    #[arg(long, value_name = "DIR")]
    pub run: Option<PathBuf>,
    /// When to stop.
    #[command(flatten)]
    pub limit: Limit,
    /// The net's shape [default: chosen for the board, device and time]
    #[arg(long, value_name = "BLOCKSxCHANNELS")]
    pub net: Option<Architecture>,
    /// A TOML file of settings, laid over the preset that suits the device and time
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Start from this model's weights; it may be for another size of the game
    #[arg(long, value_name = "MODEL")]
    pub init: Option<String>,
    /// The seed of every random choice [default: a random one, which the run keeps]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// What it runs on.
    #[command(flatten)]
    pub compute: Compute,
}

/// The arguments of `status`.
#[derive(Args)]
pub struct Status {
    /// The run's folder
    #[arg(value_name = "DIR")]
    pub run: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// The arguments of `match`.
#[derive(Args)]
#[command(after_help = format!("Each move takes 100 visits unless told otherwise.\n\n{NAMES}"))]
pub struct Match {
    /// A MODEL, or gtp:COMMAND
    pub a: String,
    /// Its opponent, in the same form
    pub b: String,
    /// The game to play
    #[arg(long)]
    pub game: Game,
    /// Openings to play, each twice
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = count(100_000_000))]
    pub pairs: usize,
    /// How long each thinks.
    #[command(flatten)]
    pub thought: Thought,
    /// The seed of the openings
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// What it runs on.
    #[command(flatten)]
    pub compute: Compute,
}

/// The arguments of `score`.
#[derive(Args)]
#[command(after_help = NAMES)]
pub struct Score {
    /// The model to mark
    pub model: String,
    /// Solved positions, one JSON object on each line
    #[arg(value_name = "POSITIONS.jsonl")]
    pub positions: PathBuf,
    /// Network evaluations for each position; 1 is the raw policy
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count(100_000_000))]
    pub visits: usize,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// What it runs on.
    #[command(flatten)]
    pub compute: Compute,
}

/// The arguments of `export`.
#[derive(Args)]
#[command(after_help = NAMES)]
pub struct Export {
    /// The model to write
    pub model: String,
    /// The file to write, ending in .safetensors or .onnx
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

/// The arguments of `gtp`.
#[derive(Args)]
#[command(after_help = format!("Each move takes one second unless told otherwise.\n\n{NAMES}"))]
pub struct Gtp {
    /// The board to start on [default: the model's, or hex:11]
    #[arg(long)]
    pub game: Option<Game>,
    /// The model that plays
    #[arg(long, default_value = "none")]
    pub model: String,
    /// How long it thinks.
    #[command(flatten)]
    pub thought: Thought,
    /// The swap rule: off, pieces or sides
    #[arg(long, default_value = "off")]
    pub swap: Swap,
    /// What it runs on.
    #[command(flatten)]
    pub compute: Compute,
}

/// One of the things that `bench` measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// Moves of random games
    Rules,
    /// Search, with a network that costs nothing
    Search,
    /// The native convolution, beside the core's peak
    Kernel,
    /// The native back end's forward pass
    Native,
    /// libtorch's forward pass
    Libtorch,
    /// How often int8 and f32 pick the same move
    Accuracy,
    /// Self-play
    SelfPlay,
    /// Self-play through the GPU's batcher, with a network that costs nothing
    Feed,
    /// Training steps, with sampling and augmentation
    Training,
}

/// The arguments of `bench`.
#[derive(Args)]
#[command(after_help = NAMES)]
pub struct Bench {
    /// The board to measure on [default: the model's, or hex:9]
    #[arg(long)]
    pub game: Option<Game>,
    /// The model to measure [default: random weights]
    #[arg(long, conflicts_with = "net")]
    pub model: Option<String>,
    /// The shape of the random weights
    #[arg(long, value_name = "BLOCKSxCHANNELS", default_value = "4x32")]
    pub net: Architecture,
    /// Measure only these
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    pub only: Vec<Part>,
    /// The time for each measurement
    #[arg(long, value_name = "S", default_value_t = 1.0, value_parser = amount)]
    pub seconds: f64,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// What it runs on.
    #[command(flatten)]
    pub compute: Compute,
}
