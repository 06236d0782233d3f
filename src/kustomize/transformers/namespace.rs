//! `namespace`.

use std::sync::LazyLock;

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_spec::{FieldSpec, Leaf};
use crate::kustomize::resource::Resource;
use crate::kustomize::{InputKind, Result, edit};
use crate::manifest::Node;

static OWN_NAMESPACE: LazyLock<FieldSpec> = LazyLock::new(|| FieldSpec::creating("metadata/namespace"));

pub struct Settings {
    value: Node,
    is_unset_only: bool,
    /// `setRoleBindingSubjects`: a binding's subject gets the namespace too if it has this field with this value.
    moved_subjects: Option<(&'static str, &'static str)>,
}

impl Settings {
    pub fn new(value: &Node) -> Self {
        let value = edit::string(value.text(), value.span);
        Self { value, is_unset_only: false, moved_subjects: Some(("name", "default")) }
    }

    pub fn from_plugin(config: &Node, value: &Node) -> Result<Self> {
        let defaults = Self::new(value);
        let (option, span) = (config.text_at("setRoleBindingSubjects"), config.span_at("setRoleBindingSubjects"));
        let moved_subjects = match option {
            "" | "defaultOnly" => defaults.moved_subjects,
            "allServiceAccounts" => Some(("kind", "ServiceAccount")),
            "none" => None,
            _ => bail!(span, "`setRoleBindingSubjects` must be defaultOnly, allServiceAccounts or none"),
        };
        Ok(Self { is_unset_only: config.flag_at("unsetOnly"), moved_subjects, ..defaults })
    }

    pub fn apply(&self, specs: &[FieldSpec], resource: &mut Resource) -> Result {
        let leaf = Leaf::Scalar(self.value.span);
        let mut write = |old: &Node| self.write(old);
        if !resource.id.is_cluster_scoped {
            resource.apply(&OWN_NAMESPACE, leaf, &mut write)?;
        }
        if is_binding(&resource.id.kind) {
            resource.apply(&FieldSpec::existing("subjects"), leaf, &mut |subjects| self.move_subjects(subjects))?;
        }
        for spec in specs {
            let is_handled = match spec.path.text.as_str() {
                "metadata/namespace" => true,
                "metadata/name" => resource.id.api_version != "v1",
                "subjects/namespace" => is_binding(&spec.gvk.kind),
                _ => false,
            };
            if !is_handled {
                resource.apply(spec, leaf, &mut write)?;
            }
        }
        Ok(())
    }

    fn write(&self, old: &Node) -> Result<Option<Node>> {
        if self.is_unset_only && !old.text().is_empty() {
            return Ok(None);
        }
        edit::set_scalar(old, self.value.clone(), "a namespace")
    }

    fn move_subjects(&self, subjects: &Node) -> Result<Option<Node>> {
        let Some((key, value)) = self.moved_subjects.filter(|_| !subjects.is_null()) else { return Ok(None) };
        if !subjects.is_seq() || subjects.items().iter().any(|subject| !subject.is_map() && !subject.is_null()) {
            bail!(subjects.span, "`subjects` must be a list of mappings");
        }
        edit::children(subjects, |_, subject| {
            if subject.text_at(key) != value {
                return Ok(None);
            }
            FieldSpec::creating("namespace").rewrite(subject, Leaf::Scalar(self.value.span), &mut |old| self.write(old))
        })
    }
}

fn is_binding(kind: &str) -> bool {
    matches!(kind, "RoleBinding" | "ClusterRoleBinding")
}

pub fn set(settings: &Settings, specs: &[FieldSpec], acc: &mut ResAccumulator) -> Result {
    if settings.value.text().is_empty() {
        return Ok(());
    }
    for unseen in acc.output.unseen.iter_mut().filter(|unseen| unseen.kind != InputKind::Chart) {
        if !settings.is_unset_only || unseen.naming.namespace.is_empty() {
            unseen.naming.set_namespace(&settings.value);
        }
    }
    acc.edit_all(&[settings.value.span], &mut |resource, _| {
        // kustomize passes the namespace to Helm, and leaves a chart's objects where the chart put them.
        if resource.build.is_from_chart {
            return Ok(());
        }
        resource.store_previous_id();
        settings.apply(specs, resource)
    })?;
    acc.check_unique(Some(settings.value.span))
}
