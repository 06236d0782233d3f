//! Deepens a job's clone until it holds the change.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Ends, Proposal, Tip};
use crate::limits;
use crate::snapshot::{ContentId, Error, Repository};

/// The first is enough for a plan to look back as far as it would in a full clone. The last is Git's "all".
const DEPTHS: [usize; 4] = [limits::LOOK_BACK_COMMITS + 2, 512, 4096, i32::MAX as usize];

const REMEDY: &str = "clone the whole history, with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab); \
    without the checkout's credentials, prunelint can deepen only a public repository";

pub struct Checkout {
    pub ends: Ends,
    /// Why commits between the ends are missing, with their acknowledgements.
    pub warning: Option<String>,
}

impl Checkout {
    /// The first of the proposals that the clone in `directory` holds, or can be made to hold.
    pub fn prepare(directory: &Path, proposals: &[Proposal]) -> Result<Self, Error> {
        let mut first_error = None;
        for proposal in proposals {
            match Self::deepen(directory, proposal) {
                Ok(Some(checkout)) => return Ok(checkout),
                Ok(None) => {}
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        let cause = "cannot tell what to compare: the job's commit is not a merge, and the event names no base";
        Err(first_error.unwrap_or_else(|| Error::new(cause, "name the range with `prunelint check A..B`")))
    }

    /// The last commit before `base` that `branch` has, once the clone in `directory` holds all that lies between.
    pub fn deployed(directory: &Path, branch: String, base: ContentId) -> Result<ContentId, Error> {
        let tip = Self::prepare(directory, &[Proposal::Merge { target: Tip::Branch(branch), source: base }])?.ends.base;
        Ok(Repository::discover(directory)?.fork_point(tip, base).unwrap_or(tip))
    }

    fn deepen(directory: &Path, proposal: &Proposal) -> Result<Option<Self>, Error> {
        let mut depths = DEPTHS.into_iter();
        let (mut has_fetched, mut refusal) = (false, None);
        loop {
            // Opened anew, since a repository remembers its branches and where its history ends.
            let repository = Repository::discover(directory)?;
            let is_shallow = repository.is_shallow();
            let Some(ends) = proposal.ends(&repository).transpose() else { return Ok(None) };
            let tips = proposal.tips(&repository);
            // A runner that keeps its clone may have an old tip of the branch.
            let is_current = tips.iter().all(|tip| matches!(tip, Tip::Commit(_)));
            let whole = ends.as_ref().ok().filter(|ends| !is_shallow || repository.holds_range(ends.base, ends.head));
            if let Some(&ends) = whole
                && (has_fetched || (is_current && (!is_shallow || can_look_back(&repository, ends))))
            {
                return Ok(Some(Self { ends, warning: None }));
            }
            let depth = depths.next().filter(|_| refusal.is_none() && (is_shallow || !has_fetched));
            if let Some(depth) = depth {
                // A depth would make a whole clone shallow.
                refusal = fetch(&repository, &tips, is_shallow.then_some(depth)).err();
                has_fetched = true;
                continue;
            }
            let reason = refusal.unwrap_or_else(|| "the remote does not have it".into());
            return match ends {
                Ok(ends) if ends.exact => {
                    let warning = format!("some commit messages were not read, as the clone is shallow: {reason}");
                    Ok(Some(Self { ends, warning: Some(warning) }))
                }
                Ok(_) => Err(Error::new(format!("cannot fetch the history of the change: {reason}"), REMEDY)),
                Err(tip) => Err(Error::new(format!("cannot fetch {tip}: {reason}"), REMEDY)),
            };
        }
    }
}

fn can_look_back(repository: &Repository, ends: Ends) -> bool {
    let mut history = std::iter::successors(Some(ends.base), |id| repository.parents(*id)?.first().copied());
    history.nth(limits::LOOK_BACK_COMMITS + 1).is_some()
}

/// Git is given no token: it has the credentials that the checkout left it. An `Err` is Git's complaint.
fn fetch(repository: &Repository, tips: &[Tip], depth: Option<usize>) -> Result<(), String> {
    let refspec = |tip: &Tip| match tip {
        Tip::Commit(id) => id.to_string(),
        Tip::Branch(name) => format!("+refs/heads/{name}:refs/remotes/origin/{name}"),
    };
    let directory = repository.work_directory().ok_or("nothing is checked out")?;
    let output = Command::new("git")
        .current_dir(directory)
        // In a container the job's own checkout belongs to another user.
        .args(["-c", &format!("safe.directory={}", directory.display())])
        .args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"])
        .args(["-c", "http.lowSpeedLimit=1", "-c", &format!("http.lowSpeedTime={}", limits::DOWNLOAD_SECONDS)])
        .args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"])
        .args(depth.map(|depth| format!("--depth={depth}")))
        .args(["--", "origin"])
        .args(tips.iter().map(refspec))
        .env("GIT_TERMINAL_PROMPT", "0")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run git: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(complaint(&String::from_utf8_lossy(&output.stderr))) }
}

/// Git's first line, without any address that holds a user name: GitLab puts the job's token there.
fn complaint(stderr: &str) -> String {
    let words = stderr.lines().next().unwrap_or("git failed").split(' ');
    words.map(|word| if word.contains('@') { "the remote" } else { word }).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn credentials_in_a_remote_are_not_repeated() {
        let said = super::complaint("fatal: cannot reach 'https://ci:hunter2@git.example.com/a.git/': 403\nmore\n");
        assert_eq!(said, "fatal: cannot reach the remote 403");
    }
}
