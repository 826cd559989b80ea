//! Targets computed by another program.

use std::fmt::Write as _;
use std::io::{self, Cursor, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::input::describe_point;
use super::{Answers, Function, Input, Samples, Table, TableOptions};
use crate::{Error, Result};

/// How long a program may go without writing, unless the caller says otherwise.
pub const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
/// The time that a program gets to end, and to say why, once its output has been refused.
const GRACE: Duration = Duration::from_millis(500);

/// Runs `program` in the shell, as [`Function::of_command`] describes, on points that cover the ranges.
pub fn run_command(program: &str, inputs: &[Input], count: Option<usize>) -> Result<Samples> {
    Function::of_command(program, inputs, COMMAND_TIMEOUT)?.samples(count)
}

impl<'a> Function<'a> {
    /// A line for the shell. It reads CSV rows of inputs, with no header, and writes a row for each.
    ///
    /// A header in its output names the targets. It is killed if it writes nothing for `timeout`.
    pub fn of_command(program: &'a str, inputs: &'a [Input], timeout: Duration) -> Result<Self> {
        Self::new(inputs, move |points| run(program, inputs, points, timeout))
    }
}

fn run(program: &str, inputs: &[Input], points: &[f64], timeout: Duration) -> Result<Answers> {
    let failed = |problem: String| Error::Command { program: program.to_owned(), problem };
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(shell);
    command.args([flag, program]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|cause| failed(format!("could not start: {cause}")))?;
    let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(failed("has no standard input or output".into()));
    };
    // These threads are left behind if the program's own children keep its pipes open. That is also why it
    // does not inherit our stderr. A program that stops reading early shows up below, as too few rows.
    let rows = as_csv(points, inputs.len());
    thread::spawn(move || stdin.write_all(rows.as_bytes()));
    let (relaying, relayed) = mpsc::channel();
    thread::spawn(move || relaying.send(io::copy(&mut stderr, &mut io::stderr())));
    let mut output = Output::new(stdout, timeout);
    let answers = Table::from_reader("the program's output", &mut output, &TableOptions::default())
        .and_then(|table| read_answers(table, inputs, points, failed));
    let was_silent = output.was_silent;
    drop(output);
    let status = wait(&mut child, if answers.is_ok() { timeout } else { GRACE })
        .map_err(|cause| failed(format!("could not be waited for: {cause}")))?;
    relayed.recv_timeout(GRACE).ok();
    let seconds = timeout.as_secs_f64();
    match status {
        _ if was_silent => {
            Err(failed(format!("wrote nothing for {seconds} s; if it needs longer, raise --timeout")))
        }
        None if answers.is_ok() => Err(failed(format!("had not ended {seconds} s after its last row"))),
        // If its output was refused, the closed pipe may be what ended it.
        Some(status) if !status.success() && (answers.is_ok() || !met_closed_pipe(status)) => {
            Err(failed(format!("failed ({status})")))
        }
        _ => answers,
    }
}

fn met_closed_pipe(status: ExitStatus) -> bool {
    const SIGPIPE: i32 = 13;
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGPIPE) {
        return true;
    }
    status.code() == Some(128 + SIGPIPE)
}

/// Kills the child, and returns `None`, if it has not ended in time.
fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep((start.elapsed() / 4).clamp(Duration::from_micros(50), Duration::from_millis(50)));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// A pipe whose reads time out.
struct Output {
    chunks: Receiver<Vec<u8>>,
    chunk: Cursor<Vec<u8>>,
    timeout: Duration,
    was_silent: bool,
}

impl Output {
    fn new(mut pipe: impl Read + Send + 'static, timeout: Duration) -> Self {
        let (sender, chunks) = mpsc::sync_channel(4);
        thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        Self { chunks, chunk: Cursor::default(), timeout, was_silent: false }
    }
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.was_silent && self.chunk.position() == self.chunk.get_ref().len() as u64 {
            match self.chunks.recv_timeout(self.timeout) {
                Ok(chunk) => self.chunk = Cursor::new(chunk),
                Err(RecvTimeoutError::Disconnected) => {}
                Err(RecvTimeoutError::Timeout) => {
                    self.was_silent = true;
                    return Err(io::ErrorKind::TimedOut.into());
                }
            }
        }
        self.chunk.read(buffer)
    }
}

fn as_csv(points: &[f64], width: usize) -> String {
    let mut text = String::new();
    for (at, value) in points.iter().enumerate() {
        write!(text, "{value}{}", if (at + 1) % width == 0 { '\n' } else { ',' }).ok();
    }
    text
}

fn read_answers(
    mut table: Table,
    inputs: &[Input],
    points: &[f64],
    failed: impl Fn(String) -> Error,
) -> Result<Answers> {
    let (width, wanted) = (table.columns().len(), points.len() / inputs.len());
    let names =
        table.columns().iter().filter(|_| table.has_header()).map(|column| column.name.clone()).collect();
    let (all, mut answer, mut values) = (Vec::from_iter(0..width), vec![0.0; width], Vec::new());
    for (row, point) in points.chunks_exact(inputs.len()).enumerate() {
        if !table.next_row(&all, &mut answer)? {
            return Err(failed(format!("wrote {row} rows for {wanted} rows of input")));
        }
        if answer.iter().any(|value| value.is_nan()) {
            return Err(failed(format!(
                "gave no number at {}; narrow the range",
                describe_point(inputs, point)
            )));
        }
        values.extend(&answer);
    }
    if table.next_row(&all, &mut answer)? {
        return Err(failed(format!("wrote more than {wanted} rows for {wanted} rows of input")));
    }
    Ok(Answers { names, values })
}
