//! How much of a repository was seen: the words for it, and the config that `init` writes.

use super::prelude::*;
use crate::controllers;
use crate::discovery::coverage::Status;
use crate::render::BuildTarget;
use crate::render::{ControllerName, Evidence, Root};

/// Directories that a suggestion lists.
const SUGGESTED: usize = 30;

pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Applied => "applied",
        Status::Parked => "parked",
        Status::Unseen => "unseen",
        Status::Unowned => "unowned",
    }
}

fn count_files(number: usize, status: Status) -> String {
    count(number, &format!("{} file", status_name(status)))
}

/// As in `2 parked files, 1 unowned file`.
pub fn tally(files: &[(String, Status)]) -> String {
    let by_status = grouped(files.iter().map(|(_, status)| *status), |status| *status);
    Vec::from_iter(by_status.iter().map(|same| count_files(same.len(), same[0]))).join(", ")
}

pub fn evidence_name(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Configured => "configured",
        Evidence::Bootstrap => "bootstrap",
        Evidence::SelfManaged => "self-managed",
        Evidence::TopOwners => "top-owners",
        Evidence::Generator => "generator",
        Evidence::Manifests => "manifests",
    }
}

/// Why it is a root, to follow `because`.
pub fn reason(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Configured => "the config names it",
        Evidence::Bootstrap => "it is a bootstrap",
        Evidence::SelfManaged => "it renders itself",
        Evidence::TopOwners => "no owner renders the owners in it",
        Evidence::Generator => "it gives owners, and no owner reads it",
        Evidence::Manifests => "no owner here applies anything, so it must be applied from elsewhere",
    }
}

/// A fleet, with the status of every manifest file.
pub struct Setup<'a> {
    pub fleet: &'a Fleet,
    pub files: &'a [(String, Status)],
}

impl Setup<'_> {
    pub fn summary(&self) -> String {
        let mask = Mask::new([self.fleet]);
        let (roots, clusters) = (&self.fleet.roots, self.fleet.clusters());
        let mut lines = vec![format!("{} in {}:", count(roots.len(), "root"), count(clusters.len(), "cluster"))];
        lines.extend(roots.iter().map(|root| format!("  {}: {}", self.directory(root), reason(root.evidence))));
        lines.push(format!("Manifests: {}", tally(self.files)));
        for status in [Status::Unseen, Status::Unowned] {
            let places = self.places(status).into_iter().take(SUGGESTED);
            lines.extend(places.map(|(place, n)| format!("  {}: {}", path::display(place), count_files(n, status))));
        }
        lines.iter().map(|line| format!("{}\n", printable(&mask.text(line)))).collect()
    }

    /// Pins the roots, and suggests what to say of the rest.
    pub fn config(&self) -> String {
        let mut text = String::from("# `prunelint explain config` describes every key.\n\n");
        text +=
            "# What the clusters are built from. No other root is looked for, so add each new cluster here.\nroots:\n";
        for root in &self.fleet.roots {
            _ = writeln!(text, "  # A root because {}.", reason(root.evidence));
            self.settings(root).iter().for_each(|settings| _ = writeln!(text, "  - {settings}"));
        }
        let unowned: Vec<_> = self.places(Status::Unowned).into_keys().take(SUGGESTED).collect();
        if !unowned.is_empty() {
            text += "  # No owner here reads these. Add those that are applied from elsewhere:\n";
            unowned.iter().for_each(|place| _ = writeln!(text, "  # - {}", json!(path::display(place))));
            text += "\n# And list those that nothing applies:\n# unmanaged:\n";
            let glob = |place: &str| json!(path::child(place, if place.is_empty() { "*.yaml" } else { "**" }));
            unowned.iter().for_each(|place| _ = writeln!(text, "#   - {}", glob(place)));
        }
        let inputs = self.fleet.owners().iter().flat_map(|owner| &owner.rendering.unseen);
        let lines: BTreeSet<_> = inputs.filter_map(super::causes::config_lines).collect();
        for same in grouped(lines, |(key, _)| *key) {
            _ = writeln!(text, "\n# To have more of the fleet seen:\n# {}", same[0].0);
            same.iter().take(SUGGESTED).for_each(|(_, line)| _ = writeln!(text, "#   {line}"));
        }
        Mask::new([self.fleet]).text(&text).into_owned()
    }

    fn directory<'r>(&'r self, root: &'r Root) -> &'r str {
        let path = self.fleet.owner(&root.key()).and_then(|owner| owner.path.as_ref());
        let values = root.targets().iter().flat_map(BuildTarget::value_files).next();
        values.or(path.map(|path| &path.directory)).map_or(&root.cluster, |it| path::display(it))
    }

    /// The entries of `roots` that give this root again. A JSON string is YAML too.
    fn settings(&self, root: &Root) -> Vec<String> {
        let entry = |path: &str, value_files: &[String], controller: Option<ControllerName>| {
            let value_files = Vec::from_iter(value_files.iter().filter_map(|it| path::strip(it, path)));
            let settings = [
                Some(("path", json!(path::display(path)))),
                (root.cluster != path::display(path)).then(|| ("name", json!(root.cluster))),
                (!value_files.is_empty()).then(|| ("valueFiles", json!(value_files))),
                controller.map(|controller| ("controller", json!(controller))),
            ];
            let settings = settings.iter().flatten().map(|(key, value)| format!("{key}: {value}"));
            format!("{{{}}}", Vec::from_iter(settings).join(", "))
        };
        match root.spec.as_deref() {
            Some(spec) => spec.targets.iter().map(|it| entry(it.path(), it.value_files(), spec.controller)).collect(),
            None => vec![entry(self.directory(root), &[], controllers::name_of(&root.manifest.id()))],
        }
    }

    /// The files of one status, counted by the highest directory in which none is applied.
    fn places(&self, status: Status) -> BTreeMap<&str, usize> {
        let applied = self.files.iter().filter(|(_, it)| *it == Status::Applied);
        let applied: BTreeSet<_> = applied.flat_map(|(file, _)| path::upwards(file)).collect();
        let mut places = BTreeMap::new();
        for (file, _) in self.files.iter().filter(|(_, it)| *it == status) {
            let directory = path::parent(file);
            let highest = path::upwards(directory).take_while(|it| !applied.contains(it)).last();
            *places.entry(highest.unwrap_or(directory)).or_default() += 1;
        }
        places
    }
}
