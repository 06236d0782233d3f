//! `prunelint template`: the native `helm template`.

use super::prelude::*;
use crate::helm::{ChartLocation, Error, Release, Validation, values};
use crate::manifest::{self, Fault, Node, Span};
use crate::render::charts::loader;
use crate::snapshot::{LooseFiles, read_file, read_stream};

const NOTES: &str = "\
Prints what `helm template` prints, Secrets included, with constants in the place of chance and the clock. Needs no Git.

Exit status: 0 rendered, 1 Helm would fail, 2 no such chart.";

#[derive(clap::Args)]
#[command(after_help = NOTES, allow_missing_positional = true)]
pub struct Template {
    /// The release's name
    #[arg(default_value = "release-name")]
    name: String,
    /// A chart's directory or archive
    chart: PathBuf,
    /// The release's namespace
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// A file of values, or - for standard input; later ones win
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    values: Vec<PathBuf>,
    /// Set values, as in a.b=1,c[0]=x
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The same, as strings
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// The version of Kubernetes, for .Capabilities.KubeVersion
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// More APIs for .Capabilities.APIVersions
    #[arg(short, long, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Print the files in crds/ too
    #[arg(long)]
    include_crds: bool,
    /// Do not hold the values to values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,
}

impl Template {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("template", &[Format::Human])?;
        let location = options.directory.join(&self.chart);
        if !location.exists() {
            let cause = format!("there is no {}", self.chart.display());
            return Err(Failure::new(cause, "name a chart's directory or archive"));
        }
        let labels = ["error"].into_iter().chain(std::iter::repeat("note"));
        let rendered = self.render(&location, &options.directory);
        Ok(rendered.map_or_else(|problems| Outcome::failed(labels.zip(problems)), Outcome::passed))
    }

    fn render(&self, location: &Path, directory: &Path) -> Result<String, Vec<String>> {
        let said = |fault: Fault| vec![fault.to_string()];
        let values = self.values(directory).map_err(said)?;
        let files = LooseFiles::new(location, &self.chart);
        let place = ChartLocation { files: &files, directory: LooseFiles::TOP, packaged_at: None };
        let chart = loader().begin().chart(place, Span::start_of(&self.chart.to_string_lossy()), 0).map_err(said)?;
        let release = Release {
            name: &self.name,
            namespace: &self.namespace,
            values: &values,
            defaults: None,
            kube_version: self.kube_version.as_deref().unwrap_or_default(),
            api_versions: &self.api_versions.iter().map(String::as_str).collect::<Vec<_>>(),
            validation: if self.skip_schema_validation { Validation::Skip } else { Validation::Offline },
        };
        let rendered = chart.render(release).map_err(|error| describe(&error))?;
        let text = rendered.to_text(self.include_crds);
        // The process is about to end, and freeing it all would be a tenth of the work.
        std::mem::forget(rendered);
        std::mem::forget(chart);
        Ok(text)
    }

    fn values(&self, directory: &Path) -> Result<Node, Fault> {
        let mut merged = Node::empty_map(Span::start_of(""));
        for file in &self.values {
            let start = Span::start_of(&file.to_string_lossy());
            let bytes = if file == "-" { read_stream(std::io::stdin()) } else { read_file(&directory.join(file)) };
            let bytes = bytes.map_err(|error| Fault::unreadable(start, error))?;
            let documents = manifest::Reader::Helm.parse(&manifest::decode(&bytes, start.file)?, start)?;
            values::merge(&mut merged, &values::from_documents(&documents, start)?);
        }
        for (flag, lists) in [("--set", &self.set), ("--set-string", &self.set_string)] {
            let start = Span::start_of(flag);
            lists.iter().try_for_each(|list| values::set_all(&mut merged, list, flag != "--set", start))?;
        }
        Ok(merged)
    }
}

/// The cause, and then each call on the way to it.
fn describe(error: &Error) -> Vec<String> {
    match error {
        Error::Chart(fault) => vec![fault.to_string()],
        Error::Output(name, _, fault) => {
            vec![format!("{name}:{}: it gives invalid YAML: {}", fault.span.line, fault.message)]
        }
        Error::Template(_, trace) if let Some(((name, _, line), callers)) = trace.split_first() => {
            let callers = callers.iter().map(|(name, _, line)| format!("called from {name}:{line}"));
            std::iter::once(format!("{name}:{line}: {error}")).chain(callers).collect()
        }
        _ => vec![error.to_string()],
    }
}
