//! Tries again after an outage, with back-off and as late as the server asks.

use std::time::{Instant, SystemTime};

use super::prelude::*;

const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub fn retry<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + Duration::from_secs(limits::RETRY_SECONDS);
    let mut pauses = (0..limits::RETRIES).map(|count| FIRST_PAUSE * (1 << count));
    loop {
        let result = attempt();
        let Err(error) = result else { return result };
        match error.retry_after.zip(pauses.next()).map(|(asked, own)| asked.max(own)) {
            Some(pause) if pause <= deadline.saturating_duration_since(Instant::now()) => std::thread::sleep(pause),
            _ => return Err(Error { retry_after: None, ..error }),
        }
    }
}

/// A `Retry-After` header, which holds seconds or a date.
pub fn requested_pause(header: &str) -> Option<Duration> {
    let until_date = || httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok();
    header.trim().parse().ok().map(Duration::from_secs).or_else(until_date)
}
