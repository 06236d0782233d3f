//! Runs both programs on the same chart.

use std::process::Command;
use std::sync::LazyLock;

use prunelint::helm::{ChartLocation, Error, Release, Validation, values};
use prunelint::manifest::{self, Span};
use prunelint::snapshot::MemoryFiles;

pub use crate::tree::{Tree, write};

const REFERENCE_VERSION: &str = "v4.2.0";

pub const METADATA: &str = "apiVersion: v2\nname: top\nversion: 1.0.0\n";
/// The file of a chart that holds its release's values.
pub const GIVEN: &str = "given.yaml";

/// Files written one after another, each below a line `>>> PATH`. `Chart.yaml` and the values may be left out.
pub fn tree(text: &str) -> Tree {
    let file = |part: &str| part.split_once('\n').map(|(path, content)| (path.to_owned(), content.to_owned()));
    let usual = [("Chart.yaml".into(), METADATA.into()), (GIVEN.into(), String::new())];
    usual.into_iter().chain(text.split(">>> ").skip(1).filter_map(file)).collect()
}

/// What `prunelint template` prints, or the place and the words of its error.
pub fn ours(tree: &Tree) -> Result<String, String> {
    let (files, span) = (MemoryFiles::new(tree), Span::start_of(GIVEN));
    let place = ChartLocation { files: &files, directory: "", packaged_at: None };
    let chart = prunelint::render::charts::loader().begin().chart(place, span, 0).map_err(|fault| fault.to_string())?;
    let release = Release {
        name: "demo",
        namespace: "",
        values: &values::from_documents(&manifest::Reader::Helm.parse(&tree[GIVEN], span).unwrap(), span).unwrap(),
        defaults: None,
        kube_version: "",
        api_versions: &[],
        validation: Validation::Offline,
    };
    chart.render(release).map(|rendered| rendered.to_text(true)).map_err(|error| match &error {
        Error::Template(_, trace) if let Some((name, _, line)) = trace.first() => format!("{name}:{line}: {error}"),
        Error::Output(name, _, fault) => format!("{name}:{}: {error}", fault.span.line),
        _ => error.to_string(),
    })
}

/// Says so if the reference version is not on the `PATH`.
pub fn has_helm() -> bool {
    static IS_THERE: LazyLock<bool> = LazyLock::new(|| {
        let output = Command::new("helm").arg("version").output();
        output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(REFERENCE_VERSION))
    });
    if !*IS_THERE {
        eprintln!("skipped: helm {REFERENCE_VERSION} is not installed");
    }
    *IS_THERE
}

/// What helm prints, or its error.
pub fn theirs(tree: &Tree) -> Result<String, String> {
    let root = write(tree);
    let mut helm = Command::new("sh");
    // Helm has no bound of its own.
    helm.args(["-c", r#"ulimit -v 3000000; exec helm "$@""#, "helm"]);
    helm.args(["template", "demo", ".", "--namespace", "default", "--include-crds", "--values", GIVEN]);
    let output = helm.current_dir(root.path()).env("TZ", "UTC").output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// Templates that are run apart from each other, as files of one chart, since a run of helm takes long.
pub struct Snippets<'a>(pub &'a [String]);

impl Snippets<'_> {
    fn tree(&self, numbers: &[usize]) -> Tree {
        let mut tree = tree(include_str!("chart.txt"));
        for number in numbers {
            let call = format!(
                r#"include "{number}" (dict "Values" (deepCopy .Values) "Files" .Files "Chart" .Chart "Capabilities" .Capabilities)"#
            );
            let text =
                format!(r#"{{{{ define "{number}" }}}}{}{{{{ end }}}}#{{{{ {call} | toJson }}}}"#, self.0[*number]);
            tree.insert(format!("templates/n{number:06}.yaml"), text);
        }
        tree
    }

    /// What each printed, in order.
    fn read(output: &str) -> Vec<String> {
        output.lines().filter_map(|line| serde_json::from_str(line.strip_prefix('#')?).ok()).collect()
    }

    pub fn ours(&self) -> Vec<Result<String, String>> {
        (0..self.0.len()).map(|number| ours(&self.tree(&[number])).map(|text| Self::read(&text).concat())).collect()
    }

    /// Those that are `expected` to succeed are tried together.
    pub fn theirs(&self, expected: &[Result<String, String>]) -> Vec<Result<String, String>> {
        let mut results = vec![Err(String::new()); self.0.len()];
        let (together, apart): (Vec<_>, Vec<_>) = (0..self.0.len()).partition(|number| expected[*number].is_ok());
        let mut groups: Vec<_> = apart.chunks(1).chain([&together[..]]).filter(|group| !group.is_empty()).collect();
        while let Some(group) = groups.pop() {
            match (theirs(&self.tree(group)), group) {
                (Ok(output), _) => group.iter().zip(Self::read(&output)).for_each(|(at, text)| results[*at] = Ok(text)),
                (Err(error), [only]) => results[*only] = Err(error),
                (Err(_), _) => groups.extend(group.chunks(group.len().div_ceil(2))),
            }
        }
        results
    }
}
