//! Evaluation in a second process of this same binary. No Jsonnet crate can be interrupted, and only a process can be
//! stopped at a limit without ending the run.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::evaluator;
use super::protocol::{Import, Job, Message, Problem, receive, send};
use crate::manifest::{Fault, Span};
use crate::{limits, system};

/// As the first argument, it makes the binary a worker.
pub const WORKER_FLAG: &str = "--jsonnet-worker";
/// A worker's exit statuses.
const OUT_OF_TIME: i32 = 3;
const OUT_OF_MEMORY: i32 = 4;
const POLL: Duration = Duration::from_millis(10);

/// Workers between jobs. They exit when the run ends and closes their input.
static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

struct Worker {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

fn seconds() -> u64 {
    limits::given(limits::MAX_SECONDS).unwrap_or(limits::JSONNET_SECONDS)
}

fn mebibytes() -> u64 {
    limits::given(limits::MAX_MEMORY).unwrap_or(limits::JSONNET_MEMORY >> 20)
}

/// The JSON that `job` gives. `import` is asked for each file, with the path of the one that wants it. If the worker
/// gives no answer, the fault is at `span`.
pub fn run(job: &Job, span: Span, import: Import) -> Result<Result<String, Problem>, Fault> {
    let idle = IDLE.lock().pop();
    let not_started = |error| Fault::new(span, format!("prunelint cannot start itself for Jsonnet: {error}"));
    let mut worker = idle.map_or_else(Worker::start, Ok).map_err(not_started)?;
    if let Ok(answer) = worker.converse(job, import) {
        IDLE.lock().push(worker);
        return Ok(answer);
    }
    drop(worker.input);
    let limit = match worker.child.wait().ok().and_then(|status| status.code()) {
        Some(OUT_OF_TIME) => format!("{} s, which {} replaces", seconds(), limits::MAX_SECONDS),
        Some(OUT_OF_MEMORY) => format!("{} MiB, which {} replaces", mebibytes(), limits::MAX_MEMORY),
        // It crashed, on a stack overflow or because the system refused memory.
        _ => "the system's stack or memory".into(),
    };
    Err(Fault::past_limit(span, format!("Jsonnet takes more than the limit of {limit}")))
}

impl Worker {
    fn start() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child =
            command.arg(WORKER_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    fn converse(&mut self, job: &Job, import: Import) -> io::Result<Result<String, Problem>> {
        send(&mut self.input, job)?;
        loop {
            match receive(&mut self.output)? {
                Message::Import { from, wanted } => send(&mut self.input, &import(&from, &wanted))?,
                Message::Done(answer) => return Ok(answer),
            }
        }
    }
}

/// Counts each start and each end of a job, so it is odd during one.
static TURN: AtomicU64 = AtomicU64::new(0);

/// The worker's `main`.
pub fn serve() -> ExitCode {
    thread::spawn(guard);
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    while let Ok(job) = receive::<Job>(&mut input) {
        TURN.fetch_add(1, Ordering::Relaxed);
        let answer = evaluator::evaluate(&job, &mut |from, wanted| {
            let asked = send(&mut output, &Message::Import { from: from.into(), wanted: wanted.into() });
            asked.and_then(|()| receive(&mut input)).unwrap_or_else(|error| Err(error.to_string()))
        });
        TURN.fetch_add(1, Ordering::Relaxed);
        _ = send(&mut output, &Message::Done(answer));
    }
    ExitCode::SUCCESS
}

/// Ends the worker when a job passes a limit. Time is the processor's where the system tells it.
fn guard() {
    let born = Instant::now();
    let now = || system::processor_time().map_or_else(|| born.elapsed(), |time| time.own);
    let (time, memory) = (Duration::from_secs(seconds()), mebibytes());
    let (mut known_turn, mut started) = (0, Duration::ZERO);
    loop {
        thread::sleep(POLL);
        let turn = TURN.load(Ordering::Relaxed);
        if turn.is_multiple_of(2) {
            continue;
        }
        if turn != known_turn {
            (known_turn, started) = (turn, now());
        } else if now().saturating_sub(started) > time {
            std::process::exit(OUT_OF_TIME);
        } else if system::resident_bytes("self").is_some_and(|bytes| bytes >> 20 > memory) {
            std::process::exit(OUT_OF_MEMORY);
        }
    }
}
