//! Turning a request into a run's settings, and refusing bad input before anything is written.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use hexzero_games::{Board, Game, Position};
use hexzero_libtorch::{Device, cards};
use hexzero_model::{Architecture, Weights};
use hexzero_selfplay::Curriculum;
use hexzero_settings::{Changes, DeviceChoice, Means, Net, Settings};
use hexzero_store::{Lock, Manifest, Run};
use hexzero_trainer::training_bytes;

use super::{FrontEnd, Limit};
use crate::hardware;

/// What a front end asks for.
pub struct Request {
    /// The game to learn.
    pub game: Game,
    /// The run's folder or URL.
    pub place: PathBuf,
    /// When to stop.
    pub limit: Limit,
    /// The settings that differ from the preset's, or from those that the run has stored.
    pub given: Changes,
    /// The seed, unless any will do.
    pub seed: Option<u64>,
    /// The device.
    pub device: DeviceChoice,
    /// The threads to share between this process and the workers that it starts.
    pub threads: usize,
    /// How it was asked for, which the models record.
    pub command: String,
}

/// A run that this process may write to, and all that is decided about it.
pub struct Plan {
    /// Its store.
    pub run: Run,
    pub(super) manifest: Manifest,
    pub(super) curriculum: Curriculum,
    pub(super) device: Device,
    pub(super) settings: Settings,
    pub(super) limit: Limit,
    pub(super) command: String,
    /// The threads of this process, and of each worker that it starts.
    pub(super) threads: usize,
    /// The devices of those workers.
    pub(super) workers: Vec<String>,
    /// About how long the run is meant to last.
    pub(super) minutes: f64,
    /// The weights that a new run starts from.
    pub(super) first_weights: Option<Weights>,
    /// Whether this command changes the run's learning rates.
    pub(super) has_new_rates: bool,
    /// The keys of the deliveries that the run's newest shard names.
    pub(super) taken: Vec<String>,
}

impl Plan {
    /// Finds or starts the run, and takes the right to train it.
    pub fn new(request: &Request, front: &dyn FrontEnd) -> Result<(Plan, Lock)> {
        tch::set_num_threads(1);
        let (Request { place, given, .. }, board) = (request, Board::new(request.game));
        let say = |line| front.say(line);
        ensure!(
            Position::new(&board).outcome().is_none(),
            "{} has no move to learn: choose a larger board",
            request.game
        );
        if let Some((_, manifest)) = Run::find(place)? {
            let settings = resumed_settings(request, &manifest)?;
            hardware::kernel(&settings)?;
            let device = hardware::open_for_run(request.device, &say)?;
            let workers = worker_devices(&settings, request.device, &device)?;
            let (run, lock) = Run::claim(place, &say)?;
            let (_, manifest) = Run::open(place)?;
            manifest.damage.iter().for_each(|cause| {
                say(format!("warning: {cause}. An earlier manifest takes its place"))
            });
            let suited =
                suited_net(means(request, &device, &settings)?, &device, &settings, &board)?;
            let is_outgrown = |kept: &Architecture| {
                !given.has_net() && suited.layers().macs(1) > 3 * kept.layers().macs(1)
            };
            if let Some(kept) = settings.net.chosen().filter(is_outgrown) {
                say(format!(
                    "{run} keeps its {kept} net. For this much work, a new --run would take {suited}"
                ));
            }
            return Ok((
                Plan::of(request, (run, manifest), device, workers, settings, None)?,
                lock,
            ));
        }

        let chosen = Settings::default().with(given);
        hardware::kernel(&chosen)?;
        let init = initial_weights(request.game, &chosen, front)?;
        let device = hardware::open_for_run(request.device, &say)?;
        let workers = worker_devices(&chosen, request.device, &device)?;
        let means = means(request, &device, &chosen)?;
        let (preset, mut settings) = means.preset(&board)?;
        if init.is_some() {
            // A trained net has had its small boards.
            settings.sizes.ramp = 0.0;
        }
        let mut settings = settings.with(given);
        let seed = request.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        let weights = match (init, settings.net) {
            (Some(weights), _) => weights,
            (None, Net::Chosen(net)) => Weights::random(net, seed),
            (None, Net::Auto) => {
                Weights::random(suited_net(means, &device, &settings, &board)?, seed)
            }
        };
        settings.net = Net::Chosen(weights.architecture);

        let (run, lock) = Run::claim(place, &say)?;
        ensure!(run.manifest()?.is_none(), "{run} is in use: choose another --run");
        let (game, net) = (request.game, weights.architecture);
        say(format!("new run in {run}: {game}, net {net}, preset {preset}, seed {seed}"));
        let stored = (run, Manifest::new(game, seed));
        Ok((Plan::of(request, stored, device, workers, settings, Some(weights))?, lock))
    }

    fn of(
        request: &Request,
        (run, mut manifest): (Run, Manifest),
        device: Device,
        workers: Vec<String>,
        settings: Settings,
        first_weights: Option<Weights>,
    ) -> Result<Plan> {
        let stored = std::mem::replace(&mut manifest.settings, settings.values());
        let is_new = |key: &str| stored.get(key) != manifest.settings.get(key);
        Ok(Plan {
            has_new_rates: is_new("trainer.learning_rate") || is_new("trainer.adam_rate"),
            curriculum: Curriculum::new(manifest.game, settings.sizes),
            threads: (request.threads / (1 + workers.len())).max(1),
            minutes: means(request, &device, &settings)?.minutes,
            run,
            manifest,
            device,
            settings,
            workers,
            first_weights,
            limit: request.limit,
            command: request.command.clone(),
            taken: Vec::new(),
        })
    }

    /// Whether one thread plays every role, so that they work in a fixed order.
    pub(super) fn has_one_thread(&self) -> bool {
        self.threads == 1 && !self.device.is_gpu()
    }

    /// What the run is trained on, in words.
    pub(super) fn hardware(&self) -> Result<String> {
        let Plan { device, threads, .. } = self;
        Ok(match device.is_gpu() {
            true => format!("{} and {threads} threads", device.name()),
            false => {
                format!("{threads} threads with the {} kernel", hardware::kernel(&self.settings)?)
            }
        })
    }
}

/// The devices that get a worker, beside the one that was chosen and opened.
fn worker_devices(
    settings: &Settings,
    choice: DeviceChoice,
    device: &Device,
) -> Result<Vec<String>> {
    let names = settings.device.workers.to_ascii_lowercase();
    let check = |name: &str| match name.trim().parse::<DeviceChoice>() {
        Ok(_) => Ok(name.trim().to_owned()),
        Err(_) => bail!(
            "device.workers cannot be {names:?}: use auto, none, or a list such as cuda:1,cpu"
        ),
    };
    match names.as_str() {
        "auto" if choice == DeviceChoice::Auto && device.is_gpu() => {
            let is_spare =
                |index: &usize| Device::cuda(*index).is_ok_and(|o| o.torch() != device.torch());
            let spare = cards()?.into_iter().map(|card| card.index).filter(is_spare);
            Ok(spare.map(|index| format!("cuda:{index}")).collect())
        }
        "auto" | "none" | "" => Ok(Vec::new()),
        _ => names.split(',').map(check).collect(),
    }
}

/// What to choose a preset and a net for.
fn means(request: &Request, device: &Device, settings: &Settings) -> Result<Means> {
    let (limit, board) = (request.limit, Board::new(request.game));
    let (gpu, threads) = (device.is_gpu(), request.threads);
    let kernel = hardware::kernel(settings)?;
    let open_ended = Means { gpu, kernel, threads, minutes: if gpu { 360.0 } else { 120.0 } };
    // A step needs about 256 new positions on a GPU, and 26 for each thread of a CPU. A game fills
    // a third of the board.
    let positions = if gpu { 256 } else { 26 * threads.clamp(2, 16) };
    let games_a_step = 3.0 * positions as f64 / board.cell_count() as f64;
    let games = limit.games.map(|games| games as f64);
    let counted = (games.or(limit.steps.map(|steps| steps as f64 * games_a_step)))
        .map(|games| open_ended.minutes_for(&board, games));
    let minutes = limit.minutes.or(limit.total_minutes).or(counted);
    Ok(minutes.map_or(open_ended, |minutes| Means { minutes, ..open_ended }))
}

/// The net for the work, unless the device's memory only holds a smaller one.
fn suited_net(
    means: Means,
    device: &Device,
    settings: &Settings,
    board: &Board,
) -> Result<Architecture> {
    /// The rest is for self-play, the matches and cuDNN.
    const TRAINER_SHARE: f64 = 0.65;
    let (room, batch) = (TRAINER_SHARE * device.free_memory()? as f64, settings.trainer.batch);
    Ok(means.net(board, |net| training_bytes(device, net, board.grid(), batch) as f64 <= room))
}

fn initial_weights(
    game: Game,
    settings: &Settings,
    front: &dyn FrontEnd,
) -> Result<Option<Weights>> {
    let name = &settings.init;
    if name.is_empty() {
        return Ok(None);
    }
    let model = front
        .model(name, game)?
        .context("`none` has no weights to start from: leave --init out")?;
    let shape = model.weights.architecture;
    if let Some(net) = settings.net.chosen().filter(|&net| net != shape) {
        bail!("{name} is a {shape} net, not {net}: leave --net out");
    }
    Ok(Some(model.weights))
}

fn resumed_settings(request: &Request, manifest: &Manifest) -> Result<Settings> {
    let (folder, game) = (request.place.display(), manifest.game);
    ensure!(
        game == request.game,
        "{folder} is a run of {game}, not {}: choose another --run. With --init {folder}, a new \
         run starts from its model",
        request.game
    );
    let refusal = |name: &str, kept: &dyn std::fmt::Display| {
        format!(
            "{folder} was started with {name} {kept}, which cannot change: leave {name} out, or choose another --run"
        )
    };
    if request.seed.is_some_and(|seed| seed != manifest.seed) {
        bail!(refusal("seed", &manifest.seed));
    }
    let stored = Settings::stored(&manifest.settings)?;
    let asked = stored.with(&request.given);
    let Settings { net, init, .. } = stored;
    ensure!([net, Net::Auto].contains(&asked.net), refusal("net", &format_args!("\"{net}\"")));
    ensure!(
        asked.init == init || asked.init.is_empty(),
        refusal("init", &format_args!("{init:?}"))
    );
    Ok(Settings { net, init, ..asked })
}
