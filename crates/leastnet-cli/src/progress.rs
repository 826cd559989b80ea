//! The progress bar, and Ctrl-C.

use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use leastnet::{Engine, Simd};

const STEPS: u64 = 1000;
const TICK: Duration = Duration::from_millis(100);
/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

static ENGINE: OnceLock<Engine> = OnceLock::new();

pub fn was_interrupted() -> bool {
    ENGINE.get().is_some_and(Engine::stopped)
}

/// Runs `work` under a progress bar. From here on, the first Ctrl-C stops it with its best result so far.
pub fn watch<T>(simd: Simd, label: &'static str, work: impl FnOnce(&Engine) -> T) -> T {
    let engine = ENGINE.get_or_init(|| {
        let on_signal = || match ENGINE.get() {
            Some(engine) if !engine.stopped() => engine.stop(),
            _ => std::process::exit(crate::INTERRUPTED.into()),
        };
        // If no handler can be set, Ctrl-C ends the process as usual.
        ctrlc::set_handler(on_signal).ok();
        Engine::new(simd)
    });
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{msg:9} {wide_bar} {percent:>3}% {elapsed:>4}");
            let bar = ProgressBar::new(STEPS)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_message(label);
            let start = Instant::now();
            while finished.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                if start.elapsed() > PATIENCE {
                    bar.set_position((engine.progress() * STEPS as f64) as u64);
                }
            }
            bar.finish_and_clear();
        });
        let _until_done = running;
        work(engine)
    })
}
