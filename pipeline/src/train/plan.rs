//! Turning a command into a run's settings, and refusing bad input before anything is written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use hexzero_cli::arguments::{Limit, Train};
use hexzero_cli::models;
use hexzero_cli::report::say;
use hexzero_cli::settings::{Means, Settings};
use hexzero_games::Board;
use hexzero_libtorch::Device;
use hexzero_model::{Architecture, Weights};
use hexzero_store::{Lock, Manifest, Run};

use crate::hardware;

/// A run that this process may write to, and all that is decided about it.
pub struct Plan {
    pub run: Run,
    pub manifest: Manifest,
    pub board: Arc<Board>,
    pub device: Device,
    pub settings: Settings,
    pub threads: usize,
    /// The weights that a new run starts from.
    pub first_weights: Option<Weights>,
}

impl Plan {
    pub fn new(arguments: &Train) -> Result<(Plan, Lock)> {
        let folder = folder(arguments);
        let board = Board::new(arguments.game);
        let threads = arguments.compute.threads();
        let given = given_settings(arguments)?;
        if Run::find(&folder)?.is_some() {
            let (run, lock) = Run::claim(&folder)?;
            let (_, mut manifest) = Run::open(&folder)?;
            let settings = resumed_settings(arguments, &folder, &manifest, given)?;
            hardware::kernel(&settings)?;
            let device = hardware::open(arguments.compute.device)?;
            manifest.settings = settings.values().clone();
            let first_weights = None;
            return Ok((
                Plan { run, manifest, board, device, settings, threads, first_weights },
                lock,
            ));
        }

        let chosen = Settings::defaults().with(&given);
        hardware::kernel(&chosen)?;
        let init = initial_weights(arguments, &chosen)?;
        let device = hardware::open(arguments.compute.device)?;
        let gpu = device.is_gpu();
        let means = Means { gpu, threads, minutes: minutes(arguments.limit, gpu) };
        let (preset, text) = means.preset();
        let mut settings = Settings::defaults().with(&Settings::from_toml(text)?).with(&given);
        let seed = arguments.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let weights = match init {
            Some(weights) => weights,
            None => Weights::random(net(&settings)?.unwrap_or_else(|| means.net(&board)), seed),
        };
        settings.set("net", weights.architecture.to_string())?;

        let (run, lock) = Run::claim(&folder)?;
        ensure!(run.manifest()?.is_none(), "{} is in use: choose another --run", folder.display());
        say(format!(
            "new run in {}: {}, net {}, preset {preset}, seed {seed}",
            folder.display(),
            arguments.game,
            weights.architecture
        ));
        let mut manifest = Manifest::new(arguments.game, seed);
        manifest.settings = settings.values().clone();
        let first_weights = Some(weights);
        Ok((Plan { run, manifest, board, device, settings, threads, first_weights }, lock))
    }
}

fn folder(arguments: &Train) -> PathBuf {
    let named = || Path::new("runs").join(arguments.game.to_string().replace(':', "-"));
    arguments.run.clone().unwrap_or_else(named)
}

/// The minutes to choose a preset and a net for.
fn minutes(limit: Limit, gpu: bool) -> f64 {
    let counted = limit.games.or(limit.steps).map(|_| 10.0);
    let open_ended = if gpu { 360.0 } else { 120.0 };
    limit.minutes.or(limit.total_minutes).or(counted).unwrap_or(open_ended)
}

fn given_settings(arguments: &Train) -> Result<Settings> {
    let mut given = Settings::given(arguments.config.as_deref(), &arguments.compute.set)?;
    if let Some(net) = arguments.net {
        given.set("net", net.to_string())?;
    }
    if let Some(init) = &arguments.init {
        given.set("init", init.as_str())?;
    }
    Ok(given)
}

/// The net's shape, unless it is left to be chosen.
fn net(settings: &Settings) -> Result<Option<Architecture>> {
    let name: String = settings.get("net")?;
    Ok(if name == "auto" { None } else { Some(name.parse()?) })
}

fn initial_weights(arguments: &Train, settings: &Settings) -> Result<Option<Weights>> {
    let name: String = settings.get("init")?;
    if name.is_empty() {
        return Ok(None);
    }
    let model = models::load_for(&name, arguments.game)?
        .context("`none` has no weights to start from: leave --init out")?;
    let shape = model.weights.architecture;
    if let Some(net) = net(settings)?.filter(|&net| net != shape) {
        bail!("{name} is a {shape} net, not {net}: leave --net out");
    }
    Ok(Some(model.weights))
}

fn resumed_settings(
    arguments: &Train,
    folder: &Path,
    manifest: &Manifest,
    given: Settings,
) -> Result<Settings> {
    let (folder, game) = (folder.display(), manifest.game);
    ensure!(
        game == arguments.game,
        "{folder} is a run of {game}, not {}: choose another --run. With --init {folder}, a new \
         run starts from its model",
        arguments.game
    );
    let refusal = |name: &str, kept: &dyn std::fmt::Display| {
        format!(
            "{folder} was started with {name} {kept}, which cannot change: leave {name} out, or choose another --run"
        )
    };
    if arguments.seed.is_some_and(|seed| seed != manifest.seed) {
        bail!(refusal("seed", &manifest.seed));
    }
    let defaults = Settings::defaults();
    let stored = defaults.clone().with(&Settings::stored(&manifest.settings)?);
    let mut settings = stored.clone().with(&given);
    for key in ["net", "init"] {
        let (kept, asked) = (&stored.values()[key], &settings.values()[key]);
        ensure!(asked == kept || *asked == defaults.values()[key], refusal(key, kept));
        settings.set(key, kept.clone())?;
    }
    Ok(settings)
}
