//! Shows the work while it runs, as a bar, a full view or plain lines. It also handles Ctrl-C.

mod log;
mod terminal;
mod view;

use std::io::{self, IsTerminal};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use leastnet::{Chip, Engine, FileBatch, GpuUse, Result, Snapshot};
use terminal::Screen;

use crate::args::{Common, Device, WatchArgs};
use crate::console::aside;

const STEPS: u64 = 1000;
/// The first looks come sooner, so that short work has a curve too.
const TICKS: [Duration; 2] = [Duration::from_millis(10), Duration::from_millis(125)];
/// Work that ends sooner shows no bar.
const PATIENCE: f64 = 0.4;
const SECONDS_PER_LINE: f64 = 1.0;
/// Beyond this many moments, every other one is dropped.
const MOST_MOMENTS: usize = 10_000;

static ENGINE: OnceLock<Engine> = OnceLock::new();

/// What is being done.
#[derive(Clone, Copy)]
pub struct Work {
    pub label: &'static str,
    /// The chip, if it is a fit.
    pub chip: Option<Chip>,
}

struct Moment {
    seconds: f64,
    snapshot: Snapshot,
}

impl Moment {
    /// At the pace so far. Runs that end early make it an overestimate.
    fn seconds_left(&self) -> Option<f64> {
        let progress = self.snapshot.progress;
        (progress > 1e-4).then(|| self.seconds * (1.0 - progress) / progress)
    }
}

enum Display {
    Bar(ProgressBar),
    /// With the time of the last line.
    Lines(f64),
    View(Screen),
}

pub fn was_interrupted() -> bool {
    ENGINE.get().is_some_and(Engine::stopped)
}

pub fn gpu_use() -> Option<GpuUse> {
    ENGINE.get().and_then(Engine::gpu_use)
}

/// The first call stops the work with its best result so far, and the second quits.
fn interrupt() {
    match ENGINE.get() {
        Some(engine) if !engine.stopped() => engine.stop(),
        _ => {
            terminal::restore();
            std::process::exit(crate::INTERRUPTED.into())
        }
    }
}

/// Runs `work` under a progress bar.
pub fn with_bar<T>(
    common: &Common,
    label: &'static str,
    work: impl FnOnce(&Engine) -> Result<T>,
) -> Result<T> {
    watch(common, Work { label, chip: None }, &WatchArgs::default(), work)
}

/// Runs `run`, and shows it as the options ask. From here on, Ctrl-C is [`interrupt`].
pub fn watch<T>(
    common: &Common,
    work: Work,
    args: &WatchArgs,
    run: impl FnOnce(&Engine) -> Result<T>,
) -> Result<T> {
    let mut engine = Engine::new(common.simd);
    if common.device == Device::Gpu && ENGINE.get().is_none() {
        engine = engine.on_gpu()?;
    }
    let engine = ENGINE.get_or_init(|| {
        // If no handler can be set, Ctrl-C ends the process as usual.
        ctrlc::set_handler(interrupt).ok();
        if args.watch || args.log.is_some() { engine.watched() } else { engine }
    });
    let (running, finished) = mpsc::channel::<()>();
    let (result, moments) = std::thread::scope(|scope| {
        let watcher = scope.spawn(move || follow(engine, work, args.watch, &finished));
        let result = run(engine);
        drop(running);
        (result, watcher.join().unwrap_or_default())
    });
    if let Some(path) = &args.log {
        let mut batch = FileBatch::default();
        // The result is worth more than its log.
        if let Err(error) = batch.add(path, |to| log::write(&moments, work, to)).and_then(|()| batch.commit())
        {
            aside(&format!("error: {error}"));
        }
    }
    result
}

fn follow(engine: &Engine, work: Work, in_full: bool, finished: &mpsc::Receiver<()>) -> Vec<Moment> {
    let mut display = if in_full {
        io::stderr()
            .is_terminal()
            .then(Screen::enter)
            .and_then(Result::ok)
            .map_or(Display::Lines(0.0), Display::View)
    } else {
        let style = ProgressStyle::with_template("{msg:9} {wide_bar} {percent:>3}% {elapsed:>4}");
        Display::Bar(
            ProgressBar::new(STEPS)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_message(work.label),
        )
    };
    let (start, mut moments) = (Instant::now(), Vec::<Moment>::new());
    engine.snapshot();
    loop {
        let is_over = finished.recv_timeout((start.elapsed() / 4).clamp(TICKS[0], TICKS[1]))
            != Err(mpsc::RecvTimeoutError::Timeout);
        let (seconds, mut snapshot) = (start.elapsed().as_secs_f64(), engine.snapshot());
        if is_over && !engine.stopped() {
            snapshot.progress = 1.0;
        }
        if moments.len() == MOST_MOMENTS {
            moments = moments.into_iter().step_by(2).collect();
        }
        let done = (snapshot.progress * STEPS as f64) as u64;
        moments.push(Moment { seconds, snapshot });
        match &mut display {
            Display::Bar(bar) if is_over => bar.finish_and_clear(),
            Display::Bar(bar) if seconds > PATIENCE => bar.set_position(done),
            Display::Lines(last) if is_over || seconds >= *last + SECONDS_PER_LINE => {
                *last = seconds;
                aside(&log::line(&moments[moments.len() - 1], work));
            }
            Display::View(screen) if !is_over => {
                screen.show(|frame| view::draw(frame, &moments, work), interrupt)
            }
            _ => {}
        }
        if is_over {
            return moments;
        }
    }
}
