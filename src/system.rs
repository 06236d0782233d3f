//! The memory and processor time of a process, on Linux. Elsewhere every answer is `None`.

use std::fs;
use std::time::Duration;

/// Processor time is reported in these, whatever the clock does.
const TICK: Duration = Duration::from_millis(10);

pub fn resident_bytes(process: impl std::fmt::Display) -> Option<u64> {
    Some(number_after("VmRSS:", &format!("/proc/{process}/status"), 10)? << 10)
}

/// The bytes that `ulimit -v` allows this process.
pub fn address_space() -> Option<u64> {
    number_after("Max address space", "/proc/self/limits", 10)
}

/// Whether this process was told to ignore `signal`, as by `nohup`.
pub fn ignores(signal: i32) -> Option<bool> {
    Some(number_after("SigIgn:", "/proc/self/status", 16)? >> (signal - 1) & 1 == 1)
}

/// For a short run. It would use little of each huge page, and a virtual machine can take 10 ms to supply one.
pub fn decline_huge_pages() {
    #[cfg(target_os = "linux")]
    rustix::thread::disable_transparent_huge_pages(true).ok();
}

fn number_after(label: &str, file: &str, radix: u32) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    u64::from_str_radix(rest.split_whitespace().next()?, radix).ok()
}

/// In user and in system mode, by all threads.
pub struct ProcessorTime {
    pub own: Duration,
    /// Of those that have ended.
    pub of_children: Duration,
}

pub fn processor_time() -> Option<ProcessorTime> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let mut times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).map(|ticks| Some(TICK * ticks.parse().ok()?));
    Some(ProcessorTime { own: times.next()?? + times.next()??, of_children: times.next()?? + times.next()?? })
}
