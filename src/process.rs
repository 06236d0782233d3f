//! Runs a program from `PATH` in a private directory, with an empty environment and under limits.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use crate::{limits, system};

/// What programs need from the environment in order to start at all.
const INHERITED: [&str; 2] = ["PATH", "SYSTEMROOT"];
const POLL: Duration = Duration::from_millis(2);
const POLLS_BETWEEN_CHECKS: u32 = 10;
/// How long an ending process waits for its sandboxes to be cleared away.
const CLEARING: Duration = Duration::from_secs(1);

/// Anything but 0 once the process is to end. A signal may store its number here.
pub static ENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static GUARDS: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("is not on PATH")]
    Missing,
    #[error("could not be run: {0}")]
    Broken(String),
    #[error("ran for longer than the limit of {} s", .0.as_secs())]
    TooSlow(Duration),
    #[error("took more memory than the limit of {} MiB", limits::PROGRAM_MEMORY >> 20)]
    TooHungry,
    #[error("wrote more than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("was killed")]
    Killed,
    /// It ended with a failure, and wrote this to stderr.
    #[error("failed: {0}")]
    Failed(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Broken(error.kind().to_string())
    }
}

/// A program, and the directory that is its home and its working directory until this is dropped.
pub struct Sandbox {
    program: PathBuf,
    directory: tempfile::TempDir,
    time: Duration,
    bytes: u64,
    /// Last, so that it is dropped when the directory is gone.
    _guard: CleanupGuard,
}

/// While one exists, a process that is ending waits, so that temporary files get removed.
pub struct CleanupGuard(());

impl CleanupGuard {
    pub fn new() -> io::Result<Self> {
        GUARDS.fetch_add(1, Ordering::SeqCst);
        let guard = Self(());
        if is_ending() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(guard) }
    }
}

impl Drop for CleanupGuard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, Ordering::SeqCst);
        // No verdict may rest on a program that was cut short.
        while is_ending() {
            thread::park();
        }
    }
}

fn is_ending() -> bool {
    ENDING.load(Ordering::SeqCst) != 0
}

/// Leaves no program running, and no values in a temporary directory, for a process that is about to end.
pub fn abandon_all() {
    ENDING.store(usize::MAX, Ordering::SeqCst);
    let start = Instant::now();
    while GUARDS.load(Ordering::SeqCst) > 0 && start.elapsed() < CLEARING {
        thread::sleep(POLL);
    }
}

impl Sandbox {
    /// Each run has `time`, and the directory may hold `bytes`, output included.
    pub fn new(name: &str, time: Duration, bytes: u64) -> Result<Self, Error> {
        let path = env::var_os("PATH").unwrap_or_default();
        // A relative entry could name a program in the repository.
        let directories = env::split_paths(&path).filter(|directory| directory.is_absolute());
        let mut candidates = directories.map(|directory| directory.join([name, env::consts::EXE_SUFFIX].concat()));
        let program = candidates.find(|candidate| candidate.is_file()).ok_or(Error::Missing)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let _guard = CleanupGuard::new()?;
        Ok(Self { program, directory: builder.prefix("prunelint-").tempdir()?, time, bytes, _guard })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Writes a file below the directory, and nowhere else.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        if !Path::new(name).components().all(|part| matches!(part, std::path::Component::Normal(_))) {
            return Err(Error::Broken(format!("`{name}` is not a usable file name")));
        }
        let path = self.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(fs::write(path, bytes)?)
    }

    pub fn command(&self, also_inherited: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        let inherited = INHERITED.iter().chain(also_inherited).filter_map(|name| Some((name, env::var_os(name)?)));
        command.env_clear().envs(inherited).env("HOME", self.path()).current_dir(self.path()).stdin(Stdio::null());
        command
    }

    /// What `command` prints.
    pub fn run(&self, command: &mut Command) -> Result<Vec<u8>, Error> {
        let [output, errors] = ["stdout", "stderr"].map(|name| self.path().join(name));
        let mut child = command.stdout(fs::File::create(&output)?).stderr(fs::File::create(&errors)?).spawn()?;
        let status = self.watch(&mut child).inspect_err(|_| _ = child.kill().and_then(|()| child.wait()))?;
        match status.code() {
            Some(0) => Ok(fs::read(output)?),
            None => Err(Error::Killed),
            Some(_) => Err(Error::Failed(String::from_utf8_lossy(&fs::read(errors)?).trim().into())),
        }
    }

    fn watch(&self, child: &mut Child) -> Result<ExitStatus, Error> {
        let start = Instant::now();
        loop {
            let mut status = child.try_wait()?;
            for _ in 0..POLLS_BETWEEN_CHECKS {
                if status.is_none() {
                    thread::sleep(POLL);
                    status = child.try_wait()?;
                }
            }
            let is_too_hungry = || system::resident_bytes(child.id()) > Some(limits::PROGRAM_MEMORY);
            match status {
                _ if is_ending() => return Err(io::Error::from(io::ErrorKind::Interrupted).into()),
                _ if self.size() > self.bytes => return Err(Error::TooLarge(self.bytes)),
                Some(status) => return Ok(status),
                None if start.elapsed() > self.time => return Err(Error::TooSlow(self.time)),
                None if is_too_hungry() => return Err(Error::TooHungry),
                None => {}
            }
        }
    }

    fn size(&self) -> u64 {
        let entries = walkdir::WalkDir::new(self.path()).into_iter().flatten();
        entries.filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, time: Duration) -> Result<Vec<u8>, Error> {
        let sandbox = Sandbox::new("sh", time, 1 << 20)?;
        sandbox.run(sandbox.command(&[]).args(["-c", script]))
    }

    #[test]
    fn a_program_sees_nothing_of_the_environment() {
        assert_eq!(shell("echo \"[$CARGO_PKG_NAME]\"", Duration::from_secs(60)).unwrap(), b"[]\n");
    }

    #[test]
    fn a_program_is_stopped_at_its_limits() {
        assert!(matches!(shell("exec sleep 60", Duration::from_millis(30)), Err(Error::TooSlow(_))));
        assert!(matches!(shell("exec head -c 2000000 /dev/zero", Duration::from_secs(60)), Err(Error::TooLarge(_))));
    }

    #[test]
    fn files_stay_in_the_directory() {
        let sandbox = Sandbox::new("sh", Duration::ZERO, 0).unwrap();
        assert!(sandbox.write("a/../b", b"").is_err());
    }
}
