//! The one comment that a job keeps on a pull request or a merge request.

use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use ureq::http::Method;

use super::api::{Api, Result};
use super::{Job, variable};
use crate::basics::hex;
use crate::report::{Markdown, Report};

/// The cause is for the log alone, where it cannot be taken for Markdown.
pub const UNCHECKED: &str =
    "### prunelint could not check this change\n\nThe job's log gives the cause and the remedy.\n";

/// Where a forge keeps the comments of one request.
pub struct Thread {
    /// Lists them, and takes a new one.
    pub list: String,
    /// With a comment's id after it, edits that comment.
    pub edit: (Method, String),
    /// The variable that names the job.
    pub job_name: &'static str,
}

#[derive(Deserialize)]
struct Posted {
    id: u64,
    body: Option<String>,
    #[serde(alias = "author")]
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    #[serde(alias = "username")]
    login: String,
    #[serde(rename = "type", default)]
    kind: String,
}

impl Thread {
    /// Makes the job's comment tell the report. If that is no news, only an older comment is worth correcting.
    pub fn tell(&self, api: &Api, job: &Job, report: Option<Report>) -> Result<()> {
        let shows_diff = |report: &Report| job.diffs && report.plan.is_some_and(|plan| !plan.changes.is_empty());
        let is_news = report.is_some_and(|report| !report.is_routine() || shows_diff(&report));
        let purpose = if is_news { Markdown::CommentWithDiff } else { Markdown::Comment };
        let marker = self.marker(job);
        let body = format!("{marker}\n{}", report.map_or(UNCHECKED.into(), |report| report.markdown(purpose)));
        let (method, path) = match self.find(api, &marker)? {
            Some(old) if old.body.as_deref().map(str::trim_end) == Some(body.trim_end()) => return Ok(()),
            Some(old) => (&self.edit.0, format!("{}/{}", self.edit.1, old.id)),
            None if is_news => (&Method::POST, self.list.clone()),
            None => return Ok(()),
        };
        api.write(method, &path, &json!({"body": body}))
    }

    /// The comment's first line, which is not shown.
    fn marker(&self, job: &Job) -> String {
        let key = job.comment_key.map(str::to_owned).or_else(|| variable(self.job_name)).unwrap_or_default();
        // A hash cannot close the HTML comment, or outgrow the room that the report leaves.
        let hash = Sha256::digest(format!("{key}\n{}", job.shard.join("\n")));
        format!("<!-- prunelint {} -->", hex(&hash[..4]))
    }

    /// The marker alone proves nothing, since anybody can paste it.
    fn find(&self, api: &Api, marker: &str) -> Result<Option<Posted>> {
        let mut marked = api.list::<Posted>(&self.list)?;
        marked.retain(|comment| comment.body.as_ref().is_some_and(|body| body.starts_with(marker)));
        if marked.is_empty() {
            return Ok(None);
        }
        let own = api.user::<User>()?;
        let is_own = |user: &User| own.as_ref().map_or(user.kind == "Bot", |own| own.login == user.login);
        Ok(marked.into_iter().find(|comment| comment.user.as_ref().is_some_and(is_own)))
    }
}
