//! `.Capabilities.APIVersions`. An API that a chart asks about is taken to exist, so that the objects behind it count.

use std::collections::BTreeSet;

use ecow::EcoString;

use crate::helm::Chart;

const QUESTION: &str = ".APIVersions.Has";

pub fn assumed(chart: &Chart) -> Vec<EcoString> {
    let files = chart.with_subcharts().into_iter().flat_map(|chart| &chart.files);
    let files = files.filter(|file| !file.name.ends_with(".md") && !file.is_crd());
    let apis: BTreeSet<_> = files.flat_map(|file| asked_about(&file.bytes)).filter(|api| is_likely(api)).collect();
    apis.into_iter().take(crate::limits::CHART_FILES).map(Into::into).collect()
}

fn asked_about(template: &[u8]) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(template, QUESTION).filter_map(|at| {
        let literal = template[at + QUESTION.len()..].trim_ascii_start().strip_prefix(b"\"")?;
        let length = literal.iter().position(|byte| !(byte.is_ascii_alphanumeric() || b"./-".contains(byte)))?;
        str::from_utf8(&literal[..length]).ok().filter(|_| literal[length] == b'"')
    })
}

/// Built-in alpha and beta APIs, and OpenShift's, are taken to be absent: charts use them in place of the usual ones.
fn is_likely(api: &str) -> bool {
    let Some((group, version)) = api.split_once('/') else { return false };
    let is_built_in = !group.contains('.') || (group.ends_with(".k8s.io") && !group.starts_with("gateway."));
    let is_preview = version.contains("alpha") || version.contains("beta");
    !(group.ends_with("openshift.io") || (is_built_in && is_preview))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn add_ons_are_assumed_and_alternatives_are_not() {
        let apis = ["a.example.com/v1beta1", "policy/v1beta1", "route.openshift.io/v1", "policy/v1/Eviction", "%s/v1"];
        let template = apis.map(|api| format!("{{{{ if $.Capabilities.APIVersions.Has \"{api}\" }}}}")).concat();
        let found: Vec<_> = asked_about(template.as_bytes()).filter(|api| is_likely(api)).collect();
        assert_eq!(found, [apis[0], apis[3]]);
    }
}
