//! The one comment that a job keeps on a pull request.

use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use ureq::http::Method;

use super::api::{Api, Result};
use crate::basics::hex;
use crate::forge::{Job, variable};

pub struct Comment<'a> {
    api: &'a Api,
    number: u64,
    /// Its first line, which is not shown.
    marker: String,
}

#[derive(Deserialize)]
struct Posted {
    id: u64,
    body: Option<String>,
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

impl<'a> Comment<'a> {
    pub fn new(api: &'a Api, number: u64, job: &Job) -> Self {
        let key = job.comment_key.map(str::to_owned).or_else(|| variable("GITHUB_JOB")).unwrap_or_default();
        // A hash cannot close the HTML comment, or outgrow the room that the report leaves.
        let hash = Sha256::digest(format!("{key}\n{}", job.shard.join("\n")));
        Self { api, number, marker: format!("<!-- prunelint {} -->", hex(&hash[..4])) }
    }

    /// Makes the comment say `markdown`. If that is no news, only an older comment is worth correcting.
    pub fn set(&self, markdown: &str, is_news: bool) -> Result<()> {
        let body = format!("{}\n{markdown}", self.marker);
        let (method, path) = match self.find()? {
            Some(old) if old.body.as_deref().map(str::trim_end) == Some(body.trim_end()) => return Ok(()),
            Some(old) => (Method::PATCH, format!("issues/comments/{}", old.id)),
            None if is_news => (Method::POST, self.list_path()),
            None => return Ok(()),
        };
        self.api.write(method, &path, &json!({"body": body}))
    }

    /// The marker alone proves nothing, since anybody can paste it.
    fn find(&self) -> Result<Option<Posted>> {
        let mut marked = self.api.list::<Posted>(&self.list_path())?;
        marked.retain(|comment| comment.body.as_ref().is_some_and(|body| body.starts_with(&self.marker)));
        if marked.is_empty() {
            return Ok(None);
        }
        let own = self.api.user::<User>()?;
        let is_own = |user: &User| own.as_ref().map_or(user.kind == "Bot", |own| own.login == user.login);
        Ok(marked.into_iter().find(|comment| comment.user.as_ref().is_some_and(is_own)))
    }

    fn list_path(&self) -> String {
        format!("issues/{}/comments", self.number)
    }
}
