//! What `kustomize.buildOptions` lets kustomize do.

use super::source::entries;
use super::{APPLICATION, GROUP};
use crate::kustomize::Options;
use crate::manifest::{Node, Object, ObjectId};
use crate::render::Context;

const KEY: &str = "kustomize.buildOptions";

/// Where the fleet does not show the settings all is allowed, since a failure would be a guess.
pub fn allowed(application: &Object, context: &Context) -> Options {
    let flags = [application.namespace(), "argocd"].into_iter().find_map(|namespace| flags(namespace, context));
    let has = |flag: &str| flags.as_ref().is_none_or(|flags| flags.contains(flag));
    Options {
        restrict_to_root: !has("LoadRestrictionsNone") && !has("restrictor none") && !has("restrictor=none"),
        helm: has("--enable-helm"),
        plugins: has("--enable-alpha-plugins") || has("--enable_alpha_plugins"),
    }
}

fn flags(namespace: &str, context: &Context) -> Option<String> {
    let find = |group, kind, name| context.find(&ObjectId::new(group, kind, namespace, name)).map(|it| &it.node);
    // A plugin may claim the path and build it in its own way.
    if find("", "ConfigMap", "argocd-cmp-cm").is_some() {
        return None;
    }
    if let Some(settings) = find("", "ConfigMap", "argocd-cm") {
        return Some(in_settings(settings.at("data")).unwrap_or_default());
    }
    // What these leave out may be set elsewhere, so only what they say counts.
    let by_operator = ["argocd", namespace]
        .into_iter()
        .find_map(|name| Some(find(GROUP, "ArgoCD", name)?.at("spec.kustomizeBuildOptions")?.text().to_owned()));
    let by_chart = |name| {
        let sources = find(GROUP, APPLICATION, name).map_or(&[][..], entries);
        let inline = sources.iter().find_map(|source| source.at("helm.valuesObject"));
        let values = inline.or_else(|| find("helm.toolkit.fluxcd.io", "HelmRelease", name)?.at("spec.values"))?;
        in_settings(values.at("configs.cm")).filter(|_| values.at("configs.cmp").is_none())
    };
    by_operator.or_else(|| ["argocd", "argo-cd"].into_iter().find_map(by_chart))
}

/// Each version of kustomize may have a key of its own.
fn in_settings(settings: Option<&Node>) -> Option<String> {
    let fields = settings?.fields().iter().filter(|field| field.key.starts_with(KEY));
    fields.map(|field| field.node.text().to_owned()).reduce(|all, more| all + " " + &more)
}
