//! `leastnet sweep` and `leastnet summarize`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use leastnet::text::counted;
use leastnet::{Engine, Error, FileBatch, Result, Runs, Study, Sweep};
use rayon::prelude::*;

use super::{check_file, check_net_outputs, is_report, load, note_unused, write_outputs, write_reports};
use crate::args::{CodeArgs, Common, SweepArgs, misuse};
use crate::console::{Report, aside, labelled, table};
use crate::watch::{Work, was_interrupted, watch};

const LEAST_TIME_BETWEEN_SAVES: Duration = Duration::from_secs(2);
/// The sweep runs at least this many times as long as its saves take.
const WORK_PER_SAVE: u32 = 50;

pub fn run(args: &SweepArgs, common: &Common) -> Result<Report> {
    let source = args.source.file.as_deref();
    check_net_outputs(&args.output, source)?;
    [&args.runs, &args.watch.log].into_iter().try_for_each(|path| check_file(path.as_deref(), source))?;
    let earlier =
        args.runs.as_deref().filter(|path| args.resume && path.exists()).map(Runs::load).transpose()?;
    let grid = args.training.grid(common.seed.or(earlier.as_ref().and_then(Runs::first_seed))).settings()?;
    let samples = load(&args.source, None)?;
    let (mut study, all) = (Study::new(&samples, &grid, args.seeds)?, args.seeds * grid.len() as u64);
    if let Some(earlier) = earlier {
        study.adopt(&earlier)?;
        aside(&labelled("Resuming", &format!("{} left", counted(study.runs_left(), "run"))));
    }
    let mut saved = Ok(());
    let sweep = watch(common, Work { label: "Sweeping", chip: None }, &args.watch, |engine| {
        match &args.runs {
            Some(path) => {
                run_and_save(engine, &study, path)?;
                saved = save(&study, path);
            }
            None => engine.run_study(&study)?,
        }
        Ok(engine.conclude(study))
    })?;

    let mut report = statistics(&sweep);
    if was_interrupted() {
        report.line("Note", "interrupted: unfinished runs are left out, which favours runs that end early");
        args.runs
            .as_ref()
            .inspect(|_| report.line("Try", format!("--resume --seed {} does the rest", sweep.seed)));
    }
    let notes: BTreeSet<String> = grid
        .iter()
        .zip(&sweep.groups)
        .filter_map(|(settings, group)| note_unused(settings, &group.recipe))
        .collect();
    notes.iter().for_each(|note| report.line("Note", note));
    if saved.is_err() {
        // The statistics are all that is left of the work.
        aside(report.text.trim_end());
    }
    saved?;
    args.runs.as_ref().inspect(|path| report.line("Wrote", path.display().to_string()));
    let mut batch = FileBatch::default();
    let others = write_reports(&args.output, |_| Ok(sweep.report()), &mut batch, &mut report)?;
    match &sweep.best {
        Some(best) => write_outputs(best, &others, &CodeArgs::default(), batch, &mut report)?,
        None if others.is_empty() => batch.commit()?,
        None => {
            batch.commit()?;
            return Err(if was_interrupted() { Error::Interrupted } else { Error::Diverged { runs: all } });
        }
    }
    Ok(report)
}

/// Saves the runs now and then, so that a kill or a power cut loses little.
fn run_and_save(engine: &Engine, study: &Study, path: &Path) -> Result<()> {
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut pause, mut left) = (LEAST_TIME_BETWEEN_SAVES, study.runs_left());
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let (start, before) = (Instant::now(), std::mem::replace(&mut left, study.runs_left()));
                if let Some(Err(error)) = (left < before).then(|| save(study, path)) {
                    return aside(&format!("warning: {error}; it is tried again at the end"));
                }
                pause = LEAST_TIME_BETWEEN_SAVES.max(WORK_PER_SAVE * start.elapsed());
            }
        });
        let _running = running;
        engine.run_study(study)
    })
}

fn save(study: &Study, path: &Path) -> Result<()> {
    let mut batch = FileBatch::default();
    batch.add(path, |to| study.write_runs(to))?;
    batch.commit()
}

pub fn summarize(files: &[PathBuf], output: Option<&Path>) -> Result<Report> {
    if output.is_some_and(|path| !is_report(path)) {
        return Err(misuse("output", "runs files hold no nets, so only a report (.html) can be written"));
    }
    check_file(output, None)?;
    let files: Vec<Result<Runs>> = files.par_iter().map(|path| Runs::load(path)).collect();
    let sweep = Sweep::of_runs(files.into_iter().collect::<Result<_>>()?)?;
    let (mut report, mut batch) = (statistics(&sweep), FileBatch::default());
    write_reports(output.map(Path::to_owned).as_slice(), |_| Ok(sweep.report()), &mut batch, &mut report)?;
    batch.commit().map(|()| report)
}

fn statistics(sweep: &Sweep) -> Report {
    let (mut report, (header, rows, remark)) =
        (Report { json: sweep.summary(), ..Report::default() }, sweep.statistics());
    report.paragraph(table(&header, rows, header.iter().take_while(|name| *name != "Runs").count()));
    report.paragraph(remark);
    report.facts(sweep.facts());
    report
}
