//! Every change and finding, for programs. Fields may be added; `version` changes if one is taken away.

use super::diff::{Diff, ImageEntry};
use super::prelude::*;
use super::unrendered::{Unbuilt, UnseenInput};

pub const VERSION: u32 = 1;

pub fn write(masked: &MaskedReport) -> String {
    let MaskedReport { report, total, unrendered, mask, .. } = masked;
    let fates: serde_json::Map<_, _> = total.0.iter().map(|(fate, n)| (fate.as_str().into(), json!(n))).collect();
    let file = |(path, status): &(String, _)| json!({"path": path, "status": super::coverage::status_name(*status)});
    to_json(&Document {
        version: VERSION,
        base: report.plan.map(|plan| plan.base.revision.label.as_str()),
        head: &report.head.revision.label,
        changes: report.changes().iter().map(|change| ChangeEntry::new(change, mask)).collect(),
        at_risk: report.plan.iter().flat_map(|plan| &plan.at_risk).map(|it| ChangeEntry::new(it, mask)).collect(),
        images: report.plan.map(Diff::images).unwrap_or_default(),
        findings: masked.findings.iter().map(finding).collect(),
        files: report.unapplied_files().iter().map(file).collect(),
        unseen: &unrendered.unseen,
        unbuilt: &unrendered.unbuilt,
        notes: &masked.notes,
        summary: json!({
            "passed": !report.verdict.fails,
            "errors": report.verdict.open(Severity::Error),
            "warnings": report.verdict.open(Severity::Warning),
            "allowed": masked.allowed(),
            "older": report.verdict.older,
            "fates": fates,
        }),
    })
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    base: Option<&'a str>,
    head: &'a str,
    changes: Vec<ChangeEntry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    at_risk: Vec<ChangeEntry<'a>>,
    images: Vec<ImageEntry>,
    findings: Vec<Json>,
    files: Vec<Json>,
    unseen: &'a [UnseenInput],
    unbuilt: &'a [Unbuilt],
    notes: &'a [String],
    summary: Json,
}

#[derive(Serialize)]
pub struct ChangeEntry<'a> {
    pub cluster: ClusterName,
    pub object: String,
    group: &'a str,
    fate: &'static str,
    race: bool,
    owner: String,
}

impl<'a> ChangeEntry<'a> {
    pub fn new(change: &'a Change, mask: &Mask) -> Self {
        Self {
            cluster: mask.cluster(&change.cluster),
            object: mask.id(&change.id).to_string(),
            group: &change.id.group,
            fate: change.fate.as_str(),
            race: change.race,
            owner: mask.id(&change.owned().owner.key.id).to_string(),
        }
    }
}

fn finding(finding: &Finding) -> Json {
    let names = |subjects: Vec<&Subject>| -> Vec<String> {
        distinct(subjects.into_iter().map(|subject| &subject.id)).into_iter().map(ToString::to_string).collect()
    };
    json!({
        "rule": finding.rule,
        "severity": finding.severity.as_str(),
        "allowed": finding.allowed,
        "message": finding.message,
        "clusters": finding.subjects.iter().map(|it| &it.cluster).collect::<std::collections::BTreeSet<_>>(),
        "objects": names(finding.subjects.iter().collect()),
        "file": finding.place.span.file.as_str(),
        "line": finding.place.span.line,
        "side": if finding.place.side == Side::Base { "base" } else { "head" },
        "label": finding.label,
        "stateful": names(finding.subjects.iter().filter(|subject| subject.holds.is_some()).collect()),
        "chain": finding.chain,
        "remedy": finding.remedy,
        "acknowledge": finding.acknowledge,
    })
}
