//! What source-controller leaves out of an artifact: symlinks, and all that `sourceignore` matches.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};

use crate::limits;
use crate::snapshot::{Entry, EntryKind, Error, Files, Listing, ReadError, Snapshot, path};

const IGNORE_FILE: &str = ".sourceignore";
const VERSION_CONTROL: &str = ".git/\n.gitignore\n.gitmodules\n.gitattributes";
/// These apply only while the repository has no rule of its own.
const DEFAULTS: &str = "*.jpg\n*.jpeg\n*.gif\n*.png\n*.wmv\n*.flv\n*.tar.gz\n*.zip\n.github/\n.circleci/\n.travis.yml\n\
    .gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n\
    .goreleaser.yml\n.sops.yaml\n.flux.yaml";

#[derive(Hash)]
pub struct Filter<'a> {
    /// The source's `spec.ignore`.
    pub ignore: &'a str,
    /// If there are any, the only directories that are checked out.
    pub sparse: Vec<&'a str>,
}

struct Rule {
    directory: String,
    pattern: Pattern,
    /// Its line, if it is from an ignore file.
    line: Option<u32>,
}

struct Filtered {
    files: Snapshot,
    rules: Vec<Rule>,
    sparse: Vec<String>,
    /// Each with the rule that hides it, if one does.
    hidden: HashMap<String, Option<usize>>,
    /// The listings from which something is hidden.
    listings: HashMap<String, Listing>,
}

impl Filter<'_> {
    pub fn apply(&self, files: Snapshot) -> Result<Snapshot, Error> {
        let mut own = Vec::new();
        gather_rules(&*files, "", &mut own)?;
        add_rules(rules(self.ignore.as_bytes(), None), "its `spec.ignore`", &mut own)?;
        if own.is_empty() {
            own.extend(rules(DEFAULTS.as_bytes(), None));
        }
        let mut filtered = Filtered {
            files: files.clone(),
            rules: rules(VERSION_CONTROL.as_bytes(), None).chain(own).collect(),
            sparse: self.sparse.iter().map(|directory| path::clamp(directory)).collect(),
            hidden: HashMap::default(),
            listings: HashMap::default(),
        };
        filtered.hide_ignored("", None);
        Ok(if filtered.hidden.is_empty() { files } else { Arc::new(filtered) })
    }
}

fn gather_rules(files: &dyn Files, directory: &str, found: &mut Vec<Rule>) -> Result<(), Error> {
    let Some(listing) = files.list(directory) else { return Ok(()) };
    if listing.iter().any(|(name, entry)| name == IGNORE_FILE && entry.kind == EntryKind::File) {
        let file = path::child(directory, IGNORE_FILE);
        let unreadable = |error| Error::new(format!("cannot read {}: {error}", files.origin(&file)), "shorten it");
        add_rules(rules(&files.read(&file).map_err(unreadable)?, Some(directory)), &files.origin(&file), found)?;
    }
    for (name, _) in listing.iter().filter(|(_, entry)| entry.kind == EntryKind::Directory) {
        gather_rules(files, &path::child(directory, name), found)?;
    }
    Ok(())
}

fn add_rules(more: impl Iterator<Item = Rule>, holder: &str, found: &mut Vec<Rule>) -> Result<(), Error> {
    found.extend(more.take(limits::IGNORE_RULES + 1));
    if found.len() > limits::IGNORE_RULES {
        let cause = format!("with {holder}, a source has more than the limit of {} ignore rules", limits::IGNORE_RULES);
        return Err(Error::new(cause, "ignore whole directories"));
    }
    Ok(())
}

/// `directory` is that of the ignore file, if the rules come from one.
fn rules<'a>(text: &'a [u8], directory: Option<&'a str>) -> impl Iterator<Item = Rule> + 'a {
    gix::ignore::parse(text, false).map(move |(pattern, line, _)| Rule {
        directory: directory.unwrap_or_default().into(),
        pattern,
        line: directory.map(|_| line as u32),
    })
}

impl Rule {
    fn matches(&self, path: &str, name: &str, is_directory: bool) -> bool {
        // Most rules end in a letter, which settles most names at once.
        let ending = self.pattern.text.last().filter(|last| last.is_ascii_alphanumeric());
        if ending.is_some() && ending != name.as_bytes().last() {
            return false;
        }
        path::strip(path, &self.directory).filter(|relative| !relative.is_empty()).is_some_and(|relative| {
            let name_start = Some(relative.len() - name.len()).filter(|start| *start > 0);
            let (case, mode) = (Case::Sensitive, wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
            self.pattern.matches_repo_relative_path(relative.into(), name_start, Some(is_directory), case, mode)
        })
    }
}

impl Filtered {
    /// Hides what is left out of `directory`, and says whether anything stays. Unlike in Git, the last
    /// rule that matches a file or a directory above it decides, so a file can be let back in anywhere.
    fn hide_ignored(&mut self, directory: &str, inherited: Option<usize>) -> bool {
        let Some(listing) = self.files.list(directory) else { return false };
        let mut hidden = Vec::new();
        for (name, entry) in listing.iter() {
            let child = path::child(directory, name);
            let is_directory = entry.kind == EntryKind::Directory;
            let deciding = self.rules.iter().rposition(|rule| rule.matches(&child, name, is_directory)).max(inherited);
            let stays = match entry.kind {
                EntryKind::Directory => self.hide_ignored(&child, deciding),
                EntryKind::Symlink => false,
                EntryKind::File | EntryKind::Submodule => {
                    let is_checked_out =
                        self.sparse.is_empty() || self.sparse.iter().any(|it| path::strip(&child, it).is_some());
                    is_checked_out && deciding.is_none_or(|index| self.rules[index].pattern.is_negative())
                }
            };
            if !stays {
                hidden.push(name);
                self.hidden.insert(child, deciding);
            }
        }
        if !hidden.is_empty() {
            let kept = listing.iter().filter(|(name, _)| hidden.binary_search(&name).is_err());
            self.listings.insert(directory.into(), kept.cloned().collect());
        }
        hidden.len() < listing.len()
    }
}

impl Files for Filtered {
    fn entry(&self, path: &str) -> Option<Entry> {
        self.files.entry(path).filter(|_| !self.hidden.contains_key(path))
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        let listing = || self.listings.get(directory).cloned().or_else(|| self.files.list(directory));
        (!self.hidden.contains_key(directory)).then(listing)?
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        if self.hidden.contains_key(path) { Err(ReadError::Missing) } else { self.files.read(path) }
    }

    fn exclusion(&self, path: &str) -> Option<(String, u32)> {
        let rule = &self.rules[(*self.hidden.get(path)?)?];
        Some((self.origin(&path::child(&rule.directory, IGNORE_FILE)).into(), rule.line?))
    }

    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        self.files.origin(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::MemoryFiles;

    fn kept(files: &[(&str, &str)], ignore: &str) -> Vec<String> {
        let artifact = Filter { ignore, sparse: Vec::new() }.apply(Arc::new(MemoryFiles::new(files.iter().copied())));
        let mut paths = Vec::new();
        artifact.unwrap().walk("", &mut |path, _| {
            paths.push(path.to_owned());
            true
        });
        paths
    }

    #[test]
    fn the_defaults_apply_only_without_rules() {
        let files = [("a/.sops.yaml", ""), ("b.yaml", ""), (".gitignore", "")];
        assert_eq!(kept(&files, ""), ["b.yaml"]);
        assert_eq!(kept(&files, "b.yaml"), ["a", "a/.sops.yaml"]);
    }

    #[test]
    fn a_directory_can_be_let_in_below_an_ignored_one() {
        let files = [
            ("apps/prod/a.yaml", ""),
            ("apps/dev/a.yaml", ""),
            ("apps/prod/.sourceignore", "b.*\n.sourceignore"),
            ("apps/prod/b.yaml", ""),
        ];
        assert_eq!(kept(&files, "/apps/dev"), ["apps", "apps/prod", "apps/prod/a.yaml"]);
        assert_eq!(kept(&files[..2], "/*\n!/apps/prod/"), ["apps", "apps/prod", "apps/prod/a.yaml"]);
    }
}
