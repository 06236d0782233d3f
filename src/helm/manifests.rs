//! What templates give, as documents: how Helm splits, checks, sorts and prints them.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ecow::EcoString;

use super::chart::LargeDocument;
use super::template::Budget;
use super::{File, Rendered, values};
use crate::manifest::{Fault, Node, Reader};

/// Kinds in the order in which Helm installs them. Others follow by name.
const INSTALL_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim \
    CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList \
    RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration \
    ValidatingWebhookConfiguration";

const HOOK_EVENTS: &str = "pre-install post-install pre-delete post-delete pre-upgrade post-upgrade pre-rollback \
    post-rollback test test-success";

const LARGE_DOCUMENT: usize = 16 << 10;

pub struct Manifest<'a> {
    /// Helm's name for its template, as in `shop/charts/db/templates/claim.yaml`.
    pub source: EcoString,
    pub file: &'a File,
    /// `None` if it has only comments. Its spans mean nothing.
    pub node: Option<Node>,
    output: Rc<String>,
    range: Range<usize>,
}

impl Manifest<'_> {
    pub(super) fn hook_events(&self) -> Option<&str> {
        self.node.as_ref()?.at("metadata.annotations")?.get("helm.sh/hook").map(Node::text)
    }
}

/// Helm's `SplitManifests` for one template's output. A hook with an unknown event is dropped, as in `SortManifests`.
pub fn split<'a>(name: &EcoString, file: &'a File, text: String, budget: &Budget) -> Result<Vec<Manifest<'a>>, Fault> {
    let (output, mut found) = (Rc::new(text), Vec::new());
    let mut start = output.len() - output.trim_start().len();
    start += if output[start..].starts_with("---") { 3 } else { 0 };
    loop {
        start = output.len() - output[start..].trim_start().len();
        let separator = memchr::memmem::find(&output.as_bytes()[start..], b"\n---").map(|at| start + at);
        let text = separator.map_or(&output[start..], |end| output[start..end].trim_ascii_end());
        if !text.is_empty() {
            let in_output = |fault: Fault| {
                let above = output[..start].matches('\n').count() as u32;
                Fault { span: fault.span.at_line(above + fault.span.line), ..fault }
            };
            // Helm writes a line break after each, which shows in a block scalar at its end.
            let line_end = output.get(start..=start + text.len()).filter(|it| it.ends_with('\n'));
            let ended = if text.ends_with('\n') { Some(text) } else { line_end };
            let ended = ended.map_or_else(|| format!("{text}\n").into(), Cow::from);
            let node = parse(&ended, file, budget).map_err(in_output)?;
            node.iter().try_for_each(|node| check_head(node, file)).map_err(in_output)?;
            let range = start..start + text.len();
            let manifest = Manifest { source: name.clone(), file, node, output: output.clone(), range };
            let is_known = |event: &str| HOOK_EVENTS.split(' ').any(|known| known.eq_ignore_ascii_case(event.trim()));
            if manifest.hook_events().is_none_or(|events| events.split(',').all(is_known)) {
                found.push(manifest);
            }
        }
        let Some(end) = separator else { return Ok(found) };
        start = end + "\n---".len();
    }
}

fn parse(text: &str, file: &File, budget: &Budget) -> Result<Option<Node>, Fault> {
    let shared = file.parsed.as_ref().filter(|_| text.len() >= LARGE_DOCUMENT).map(|parsed| {
        let mut last = parsed.document.lock();
        if last.text != text {
            *last = Arc::new(LargeDocument { text: text.into(), ..LargeDocument::default() });
        }
        last.clone()
    });
    let mut known = shared.as_ref().map(|it| it.node.lock());
    if let Some(Some(node)) = known.as_deref() {
        return Ok(node.clone());
    }
    let steps = budget.left();
    let node =
        Reader::Helm.parse_within(text, file.span.at_line(1), budget)?.into_iter().next().map(values::with_last_keys);
    // Aliases must cost each release the same.
    if let Some(known) = known.as_deref_mut().filter(|_| budget.left() == steps) {
        *known = Some(node.clone());
    }
    Ok(node)
}

/// Helm unmarshals each document into a `SimpleHead`, whose fields are strings.
fn check_head(node: &Node, file: &File) -> Result<(), Fault> {
    let is_scalar = |node: &Node| node.as_scalar().is_some();
    let is_valid = node.is_map()
        && ["metadata", "metadata.annotations"].iter().all(|path| node.at(path).is_none_or(Node::is_map))
        && ["apiVersion", "kind", "metadata.name"].iter().all(|path| node.at(path).is_none_or(is_scalar))
        && node.fields_at("metadata.annotations").iter().all(|field| is_scalar(&field.node));
    let message = "the document is no mapping, or its `kind` or `metadata` has a wrong type";
    if is_valid { Ok(()) } else { Err(Fault::new(file.span.at_line(1), message)) }
}

impl Rendered<'_> {
    /// What `helm template` prints.
    pub fn to_text(&self, includes_crds: bool) -> String {
        let mut manifests: Vec<_> = self.manifests.iter().collect();
        manifests.sort_by_cached_key(|manifest| {
            let kind = manifest.node.as_ref().map_or("", |node| node.text_at("kind"));
            let rank = INSTALL_ORDER.split(' ').position(|it| it == kind).unwrap_or(usize::MAX);
            (manifest.hook_events().is_some(), rank, kind)
        });
        let (plain, hooks) = manifests.split_at(manifests.partition_point(|it| it.hook_events().is_none()));
        let crds = self.crds.iter().filter(|_| includes_crds);
        let sizes = manifests.iter().map(|it| it.range.len()).chain(crds.clone().map(|(_, file)| file.bytes.len()));
        let mut out = String::with_capacity(sizes.map(|size| size + 200).sum());
        let write = |out: &mut String, name: &str, text: &str| out.extend(["---\n# Source: ", name, "\n", text, "\n"]);
        crds.for_each(|(source, file)| write(&mut out, source, &file.text()));
        plain.iter().for_each(|it| write(&mut out, &it.source, &it.output[it.range.clone()]));
        out.truncate(out.trim_end().len());
        out.push('\n');
        hooks.iter().for_each(|it| write(&mut out, &it.source, &it.output[it.range.clone()]));
        out
    }
}
