//! `prunelint ci`: the gate, as a job of GitHub Actions or GitLab CI.

use clap::ValueEnum;

use super::new_failures::has_new_failures;
use super::options::{Branches, format_names};
use super::prelude::*;
use crate::forge::{self, Checkout, Ends, Forge, Job};

const EXAMPLES: &str = "\
Examples:
  prunelint ci
  prunelint ci --cluster clusters/prod --save sarif=prunelint.sarif

GITHUB_TOKEN or GITLAB_TOKEN lets it read the pull request and comment on it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Ci {
    /// Also write the report to FILE, which is relative to -C
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    save: Vec<(Format, PathBuf)>,

    /// Do not comment on the pull request
    #[arg(long)]
    no_comment: bool,

    /// Comment on a harmless change too, with its rendered diff
    #[arg(long)]
    diff: bool,

    /// Keep a comment apart from those of other jobs [default: the job's id]
    #[arg(long, value_name = "KEY")]
    comment_key: Option<String>,

    #[command(flatten)]
    branches: Branches,
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').ok_or("write it as in `sarif=prunelint.sarif`")?;
    let unknown = |_| format!("there is no format `{format}`; give one of {}", format_names(Format::value_variants()));
    Ok((Format::from_str(format, false).map_err(unknown)?, file.into()))
}

impl Ci {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        let job = Job {
            deployed: self.branches.deployed(),
            comments: !self.no_comment,
            diffs: self.diff,
            comment_key: self.comment_key.as_deref(),
            shard: options.cluster.iter().map(glob::Pattern::as_str).collect(),
            format: options.format,
        };
        let mut forge = forge::detect(&job).inspect_err(|error| forge::refuse(&error.cause))?;
        let result = check(&mut *forge, options);
        let warnings = match &result {
            Ok((checked, _)) => [self.save(&*forge, checked, options), forge.publish(Ok(checked.report()))].concat(),
            Err(failure) => forge.publish(Err(&failure.to_string())),
        };
        warnings.iter().for_each(|warning| remark("warning", warning));
        result.map(|(_, outcome)| outcome)
    }

    /// Returns a warning for each file that could not be written.
    fn save(&self, forge: &dyn Forge, checked: &Checked, options: &Options) -> Vec<String> {
        let asked = self.save.iter().map(|(format, file)| (*format, file.as_path()));
        let usual = forge.artifact().filter(|(usual, _)| self.save.iter().all(|(format, _)| format != usual));
        let save = |(format, file): (Format, &Path)| {
            let written = write_file(&options.directory, file, &checked.report().write(format, Terminal::PLAIN));
            written.err().map(|error| format!("cannot write {}: {error}", file.display()))
        };
        asked.chain(usual.map(|(format, file)| (format, Path::new(file)))).filter_map(save).collect()
    }
}

fn check(forge: &mut dyn Forge, options: &Options) -> Result<(Checked, Outcome), Failure> {
    let Checkout { ends, warning } = Checkout::prepare(&options.directory, &forge.proposals()?)?;
    let deployed = forge.queue().map(|branch| Checkout::deployed(&options.directory, branch, ends.base)).transpose()?;
    let session = Session::open(options)?;
    let descriptions = forge.descriptions(session.repository(), ends);
    let mut checked = check_ends(&session, ends, &descriptions.texts)?;
    if let Some(deployed) = deployed.filter(|deployed| *deployed != ends.base && !checked.verdict.fails) {
        checked = check_queue(&*forge, &session, deployed, ends, &descriptions.texts)?.unwrap_or(checked);
    }
    // A missing acknowledgement can only have made it fail. Otherwise it is no reason for a comment.
    for warning in warning.into_iter().chain(descriptions.warnings) {
        if checked.verdict.fails { checked.verdict.notes.push(warning) } else { remark("warning", &warning) }
    }
    let outcome = session.print(checked.report())?;
    Ok((checked, outcome))
}

fn check_ends(session: &Session, ends: Ends, descriptions: &[String]) -> Result<Checked, Failure> {
    remark("running", &format!("prunelint check {}{}", if ends.exact { "--exact " } else { "" }, ends.spec()));
    let mut comparison = session.repository().compare(&ends.range())?;
    comparison.messages.extend_from_slice(descriptions);
    session.check(&comparison)
}

/// The entry together with those ahead of it, if it fails that way.
fn check_queue(
    forge: &dyn Forge,
    session: &Session,
    deployed: ContentId,
    entry: Ends,
    descriptions: &[String],
) -> Result<Option<Checked>, Failure> {
    let commits = session.repository().history(Some(&format!("{deployed}..{}", entry.base)))?;
    let ahead = forge.descriptions_ahead(session.repository(), &commits);
    let descriptions = [descriptions, ahead.as_deref().unwrap_or_default()].concat();
    let mut whole = check_ends(session, Ends { base: deployed, ..entry }, &descriptions)?;
    // Where their acknowledgements cannot be read, the entries ahead answer for their own losses in their own jobs.
    let fails =
        if ahead.is_some() { whole.verdict.fails } else { has_new_failures(session, &whole, deployed, entry.base)? };
    let note = "this is judged together with the entries ahead of it in the queue, since all may be deployed at once; \
        queue it again once the clusters have those";
    whole.verdict.notes.push(note.into());
    Ok(fails.then_some(whole))
}

fn write_file(directory: &Path, file: &Path, text: &str) -> std::io::Result<()> {
    let path = directory.join(file);
    // The change under review may have put a symlink there, to have some other file overwritten.
    let mut folders = file.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
    if let Some(link) = folders.find(|folder| file.is_relative() && directory.join(folder).is_symlink()) {
        return Err(std::io::Error::other(format!("{} is a symbolic link", link.display())));
    }
    if file.is_relative() && path.is_symlink() {
        std::fs::remove_file(&path)?;
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, text)
}
