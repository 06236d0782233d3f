//! `prunelint hook`: the gate, as a Git hook or a hook of the pre-commit framework.

use std::io::IsTerminal;

use super::new_failures::has_new_failures;
use super::options::Branches;
use super::prelude::*;
use crate::forge::{Ends, Push, Tip, commit_id, variable};

const EXAMPLES: &str = "\
Examples, each all that the file of that name in .git/hooks needs after `#!/bin/sh`:
  exec prunelint hook commit-msg \"$1\"
  exec prunelint hook pre-commit
  exec prunelint hook pre-push";

/// Git drops this line of a message and all below it, such as the diff of `commit --verbose`.
const SCISSORS: &str = " ------------------------ >8 ------------------------";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Hook {
    #[command(subcommand)]
    stage: Stage,
    #[command(flatten)]
    branches: Branches,
}

#[derive(clap::Subcommand)]
enum Stage {
    /// Check what is staged, before there is a message to acknowledge anything
    PreCommit,
    /// Check what is staged, with the acknowledgements in its message
    CommitMsg {
        /// The file that holds the message
        file: PathBuf,
    },
    /// Check each branch that is being pushed
    PrePush {
        /// The remote's name and URL, which Git passes and nothing here needs
        #[arg(hide = true, num_args = 0..=2)]
        remote: Vec<String>,
    },
}

impl Hook {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        let session = Session::open(options)?;
        // `pre-commit run --from-ref A --to-ref B` is neither a commit nor a push.
        if let Some((from, to)) = variable("PRE_COMMIT_FROM_REF").zip(variable("PRE_COMMIT_TO_REF"))
            && variable("PRE_COMMIT_REMOTE_BRANCH").is_none()
        {
            let range = Range::Commits { spec: format!("{from}..{to}"), exact: false };
            return session.print(check(&session, &range, None)?.report());
        }
        match &self.stage {
            Stage::PreCommit => self.pre_commit(&session),
            Stage::CommitMsg { file } => {
                let message = read_message(&options.directory.join(file))?;
                session.print(self.check_commit(&session, Some(message))?.report())
            }
            Stage::PrePush { .. } => self.pre_push(&session),
        }
    }

    fn pre_commit(&self, session: &Session) -> Result<Outcome, Failure> {
        let mut checked = self.check_commit(session, None)?;
        checked.run_kind = RunKind::BeforeMessage(session.options.patterns());
        session.print(checked.report())
    }

    /// A commit is judged against HEAD and against what has been published, since unpublished commits land with it.
    /// So taking back what the branch itself added, as an amend may, is no deletion, a protection that the clusters do
    /// not have yet is none, and an older commit's loss blocks no later one.
    fn check_commit(&self, session: &Session, message: Option<String>) -> Result<Checked, Failure> {
        let repository = session.repository();
        let alone = check(session, &Range::Staged, message.clone())?;
        let target = self.target(repository, &repository.current_branch().unwrap_or_default()).ok();
        let published = target.and_then(|target| Tip::Branch(target).find(repository));
        // With no history in common, the first answer is all there is.
        let Some((published, tip)) = published.zip(alone.plan.base.revision.commit) else { return Ok(alone) };
        let is_merging = repository.is_merging();
        let Some(fork) = repository.fork_point(published, tip).filter(|fork| *fork != tip || is_merging) else {
            return Ok(alone);
        };
        let Ok(mut branch) = check(session, &Range::StagedSince(published), message) else { return Ok(alone) };
        // Against HEAD, a merge is blamed for all that the other side did, and not for what it drops of that.
        if is_merging || (!branch.verdict.fails && (alone.verdict.fails || !alone.verdict.notes.is_empty())) {
            return Ok(branch);
        }
        if alone.verdict.fails || !has_new_failures(session, &branch, fork, tip)? {
            return Ok(alone);
        }
        let note = "this is judged together with the commits before it that are not deployed yet, since they will land \
            at once; land those first";
        branch.verdict.notes.push(note.into());
        Ok(branch)
    }

    fn pre_push(&self, session: &Session) -> Result<Outcome, Failure> {
        let mut all = Outcome::passed(String::new());
        for push in pushes(session.repository())? {
            let Some(ends) = self.ends(session.repository(), &push)? else {
                remark("skipped", &format!("`{}` starts a new history, so it replaces nothing", push.branch));
                continue;
            };
            let outcome = session.print(check(session, &ends.range(), None)?.report())?;
            if outcome.fails {
                remark("refused", &format!("the push to `{}`", push.branch));
            }
            all.text += &outcome.text;
            all.fails |= outcome.fails;
        }
        Ok(all)
    }

    fn ends(&self, repository: &Repository, push: &Push) -> Result<Option<Ends>, Failure> {
        let target = match self.target(repository, &push.branch) {
            // A remote that is still empty has no default branch.
            Err(_) if push.before.is_none() => return Ok(None),
            target => target?,
        };
        let Some(proposal) = push.proposal(target) else { return Ok(None) };
        let missing =
            |tip| Failure::new(format!("this clone lacks {tip}, which the push is judged against"), "run `git fetch`");
        let is_related = |ends: &Ends| repository.is_shallow() || repository.fork_point(ends.base, ends.head).is_some();
        Ok(proposal.ends(repository).map_err(missing)?.filter(|ends| ends.exact || is_related(ends)))
    }

    fn target(&self, repository: &Repository, branch: &str) -> Result<String, Failure> {
        let remedy = "run `git remote set-head origin --auto`, or pass `--deployed` if a cluster follows this branch";
        let unknown = |_| Failure::new(format!("cannot tell which branch `{branch}` will be merged into"), remedy);
        self.branches.deployed().target(branch, repository.default_branch()).map_err(unknown)
    }
}

fn check(session: &Session, range: &Range, message: Option<String>) -> Result<Checked, Failure> {
    let mut comparison = session.repository().compare(range)?;
    comparison.messages.extend(message);
    session.check(&comparison)
}

/// The message as Git will record it.
fn read_message(path: &Path) -> Result<String, Failure> {
    let bytes = std::fs::read(path).map_err(|error| {
        Failure::new(format!("cannot read {}: {error}", path.display()), "pass the hook's first argument, \"$1\"")
    })?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().take_while(|line| !line.ends_with(SCISSORS)).filter(|line| !line.starts_with('#'));
    Ok(lines.collect::<Vec<_>>().join("\n"))
}

/// The branches that get new commits. A tag or a deleted branch prunes nothing by being pushed.
fn pushes(repository: &Repository) -> Result<Vec<Push>, Failure> {
    let push = |reference: &str, before, after: Option<ContentId>| {
        Some(Push { branch: reference.strip_prefix("refs/heads/")?.to_owned(), before, after: after? })
    };
    let commit = |name| variable(name).as_deref().and_then(commit_id);
    // The framework reads stdin itself, and names no commits when all history is new.
    if let Some(reference) = variable("PRE_COMMIT_REMOTE_BRANCH") {
        return Ok(Vec::from_iter(push(&reference, commit("PRE_COMMIT_FROM_REF"), commit("PRE_COMMIT_TO_REF"))));
    }
    if variable("PRE_COMMIT").is_some() || std::io::stdin().is_terminal() {
        return pending_push(repository).map(Vec::from_iter);
    }
    let unreadable = |reason| Failure::new(reason, "run it from .git/hooks/pre-push, and leave stdin to it");
    let input =
        std::io::read_to_string(std::io::stdin()).map_err(|error| unreadable(format!("cannot read stdin: {error}")))?;
    let mut pushes = Vec::new();
    for line in input.lines() {
        // The first field is the local name as it was typed, spaces and all.
        let [before, reference, after, _] = line.rsplitn(4, ' ').collect::<Vec<_>>()[..] else {
            return Err(unreadable(format!("`{line}` is not a line that Git gives a pre-push hook")));
        };
        pushes.extend(push(reference, commit_id(before), commit_id(after)));
    }
    Ok(pushes)
}

/// When the hook is run by hand: what a push of the current branch would be.
fn pending_push(repository: &Repository) -> Result<Option<Push>, Failure> {
    let branch = repository.current_branch().unwrap_or_else(|| "HEAD".into());
    let before = Tip::Branch(branch.clone()).find(repository);
    Ok(repository.revision(Some("HEAD"))?.commit.map(|after| Push { branch, before, after }))
}
