//! A HelmRelease.

use std::sync::Arc;

use ecow::eco_format;

use super::spec::{self, Spec};
use super::{instance, source};
use crate::kustomize::{Build, Unseen};
use crate::manifest::{Node, Object};
use crate::render::{Advice, Applying, Conduct, Context, Outcome, Rendering, Schedule, Treatment};

pub fn render(manifest: &Object, context: &Context) -> Applying {
    let node = &manifest.node;
    let reference = node.at("spec.chartRef").map(|reference| source::source_id(reference, manifest));
    let source = reference.as_ref().and_then(|id| context.find(id));
    let chart = source.map_or(node.text_at("spec.chart.spec.chart"), |source| source.node.text_at("spec.url"));
    let version = source.and_then(|source| source.node.at("spec.ref")).or(node.at("spec.chart.spec.version"));
    let unseen = Unseen {
        kind: "chart",
        name: chart.into(),
        version: eco_format!("{:?}", version.map(Node::to_json)),
        reason: "it is not in this repository".into(),
        span: version.map_or(node.span, |version| version.span),
        included_by: Vec::new(),
    };
    let build = Build {
        objects: instance::from_chart(manifest).into_iter().collect(),
        unseen: vec![unseen],
        ..Build::default()
    };
    Applying {
        cluster: spec::target_cluster(manifest, context.home),
        conduct: conduct(manifest),
        rendering: Arc::new(Rendering { outcome: Outcome::Opaque, ..Rendering::new(build, |_| Treatment::default()) }),
        ..Applying::default()
    }
}

fn conduct(manifest: &Object) -> Conduct {
    let mut spec = Spec::new(manifest);
    spec.require("spec.interval");
    spec.duration("spec.timeout");
    let is_suspended = spec.is_on("spec.suspend");
    Conduct {
        prunes: true,
        waits: is_suspended.then_some(spec::SUSPENDED),
        cascades: !is_suspended,
        is_stateful_when_unseen: true,
        is_awaited: true,
        depends_on: spec::dependencies(manifest),
        schedule: Schedule { interval: spec.duration("spec.interval"), ..Schedule::default() },
        advice: Advice {
            protection: Some(("helm.sh/resource-policy", "keep")),
            release: "set `spec.suspend: true`",
            enable_pruning: "",
        },
        invalid: spec.invalid,
        ..Conduct::default()
    }
}
