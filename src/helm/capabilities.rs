//! `.Capabilities`, as Helm has them without a cluster.

use std::rc::Rc;

use ecow::{EcoString, eco_format};

use super::template::{ListType, Struct, Value};

const DEFAULT_VERSION: &str = "v1.36.0";

/// The groups that Helm's Kubernetes client knows, each with its versions.
const BUILT_IN: &str = "admissionregistration.k8s.io v1 v1alpha1 v1beta1,internal.apiserver.k8s.io v1alpha1,\
    apps v1 v1beta1 v1beta2,authentication.k8s.io v1 v1alpha1 v1beta1,authorization.k8s.io v1 v1beta1,\
    autoscaling v1 v2,batch v1 v1beta1,certificates.k8s.io v1 v1beta1 v1alpha1,\
    coordination.k8s.io v1alpha2 v1beta1 v1,discovery.k8s.io v1 v1beta1,events.k8s.io v1 v1beta1,extensions v1beta1,\
    flowcontrol.apiserver.k8s.io v1 v1beta1 v1beta2 v1beta3,networking.k8s.io v1 v1beta1,\
    node.k8s.io v1 v1alpha1 v1beta1,policy v1 v1beta1,rbac.authorization.k8s.io v1 v1beta1 v1alpha1,\
    resource.k8s.io v1 v1beta2 v1beta1 v1alpha3,scheduling.k8s.io v1alpha2 v1beta1 v1,\
    storage.k8s.io v1beta1 v1 v1alpha1,storagemigration.k8s.io v1beta1,apiextensions.k8s.io v1beta1 v1";

pub struct KubeVersion {
    whole: EcoString,
    numbers: Vec<u64>,
}

impl KubeVersion {
    /// Two or more numbers, and then anything, as in `v1.33.4-gke.1`. An empty text is Helm's default.
    pub fn parse(text: &str) -> Option<Self> {
        let text = if text.is_empty() { DEFAULT_VERSION } else { text };
        let text = text.strip_prefix('v').unwrap_or(text);
        let numbers = text.split(|it: char| !it.is_ascii_digit() && it != '.').next()?.split('.');
        let numbers: Vec<_> = numbers.map_while(|number| number.parse().ok()).collect();
        (numbers.len() >= 2).then(|| Self { whole: eco_format!("v{text}"), numbers })
    }

    /// Without what follows the numbers.
    pub fn normalized(&self) -> EcoString {
        eco_format!("v{}", self.numbers.iter().map(u64::to_string).collect::<Vec<_>>().join("."))
    }
}

pub fn capabilities(version: &KubeVersion, more: &[&str]) -> Value {
    thread_local! {
        static APIS: Vec<EcoString> = {
            let groups = BUILT_IN.split(',').filter_map(|group| group.split_once(' '));
            let apis = groups.flat_map(|(group, versions)| versions.split(' ').map(move |it| [group, "/", it].concat().into()));
            ["v1".into()].into_iter().chain(apis).collect()
        };
    }
    let record = |type_name, fields, text| Value::Struct(Rc::new(Struct { type_name, fields, text }));
    let [major, minor] = [0, 1].map(|position| Value::from(version.numbers[position].to_string()));
    let kubernetes = vec![(["Version"; 2], version.whole.clone().into()), (["Major"; 2], major), (["Minor"; 2], minor)];
    let helm = [
        (["Version", "version"], "v4.2.0"),
        (["GitCommit", "git_commit"], ""),
        (["GitTreeState", "git_tree_state"], "clean"),
        (["GoVersion", "go_version"], "go1.26.3"),
        (["KubeClientVersion", "kube_client_version"], "v1.36"),
    ];
    let apis = APIS.with(Vec::clone).into_iter().chain(more.iter().map(|api| (*api).into()));
    let fields = vec![
        (["KubeVersion"; 2], record("common.KubeVersion", kubernetes, Some(version.normalized()))),
        (["APIVersions"; 2], Value::list(ListType::ApiVersions, apis.map(Value::String))),
        (["HelmVersion"; 2], record("version.BuildInfo", helm.map(|(names, text)| (names, text.into())).into(), None)),
    ];
    record("*common.Capabilities", fields, None)
}
