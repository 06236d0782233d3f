//! What was written in a pull request, for the events that no longer carry it.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::forge::api::{Api, Error, Result};
use crate::forge::commit_id;
use crate::limits;
use crate::snapshot::ContentId;

#[derive(Deserialize)]
pub struct Pull {
    number: u64,
    pub body: Option<String>,
    merged_at: Option<String>,
    state: Option<String>,
    #[serde(default)]
    head: Value,
}

pub fn get(api: &Api, number: u64) -> Result<Pull> {
    api.get(&format!("pulls/{number}"))
}

/// `commits` are oldest first.
pub fn add_texts_of_push(api: &Api, commits: &[ContentId], branch: &str, texts: &mut Vec<String>) -> Result<()> {
    let mut seen = BTreeSet::new();
    for commit in commits.iter().rev().take(limits::PUSHED_COMMITS) {
        for pull in api.list::<Pull>(&format!("commits/{commit}/pulls"))? {
            // Anybody can open a pull request that holds the commit.
            let speaks_for_it = pull.merged_at.is_some() || pull.is_open_for(&super::repository(), branch);
            if speaks_for_it && seen.insert(pull.number) {
                pull.add_texts(api, texts)?;
            }
        }
    }
    if commits.len() > limits::PUSHED_COMMITS {
        return Err(Error::Other(format!("only the newest {} commits were looked up", limits::PUSHED_COMMITS)));
    }
    Ok(())
}

/// The pull request that GitHub made a merge commit or a squashed commit of.
pub fn number_in(message: &str) -> Option<u64> {
    let subject = message.lines().next()?;
    let merged = subject.strip_prefix("Merge pull request #").and_then(|rest| rest.split(' ').next());
    merged.or_else(|| Some(subject.strip_suffix(')')?.rsplit_once("(#")?.1))?.parse().ok()
}

impl Pull {
    pub fn source(&self) -> Option<ContentId> {
        commit_id(self.head["sha"].as_str()?)
    }

    /// Its body, and the messages of its commits, which a squash may have dropped.
    pub fn add_texts(self, api: &Api, texts: &mut Vec<String>) -> Result<()> {
        texts.extend(self.body);
        let commits = api.list::<Value>(&format!("pulls/{}/commits", self.number))?;
        texts.extend(commits.iter().filter_map(|commit| commit["commit"]["message"].as_str()).map(str::to_owned));
        Ok(())
    }

    fn is_open_for(&self, repository: &str, branch: &str) -> bool {
        self.state.as_deref() == Some("open")
            && self.head["ref"] == branch
            && self.head["repo"]["full_name"] == repository
    }
}
