//! The clusters that Argo CD knows, and the one that a destination names.

use ecow::{EcoString, eco_format};

use super::{given, placeholder, without_braces};
use crate::manifest::{Node, Object, ObjectId, Origin, Span};
use crate::render::{ClusterName, Context, data, has_variable};

pub const LOCAL_NAME: &str = "in-cluster";
pub const LOCAL_SERVER: &str = "https://kubernetes.default.svc";
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

#[derive(Clone, Hash)]
pub struct Cluster {
    pub name: EcoString,
    pub server: EcoString,
    pub project: EcoString,
    /// Its labels and annotations, and nothing that is secret.
    pub metadata: Node,
    /// The Secret that registers it, and where that starts.
    pub secret: Option<(ObjectId, Span)>,
}

impl Cluster {
    pub fn new(name: &str, server: &str, labels: Option<Node>, span: Span) -> Self {
        let metadata = Node::map(labels.map(|labels| ("labels", labels)), span);
        Self { name: name.into(), server: server.into(), project: EcoString::new(), metadata, secret: None }
    }

    pub fn is_local(&self) -> bool {
        is_local(&self.server)
    }

    fn of_secret(secret: &Object) -> Option<Self> {
        secret.label(SECRET_TYPE).filter(|it| it.text() == "cluster")?;
        let node = &secret.node;
        let sections = ["labels", "annotations"].map(|key| Some((key, given(node.get("metadata")?, key)?.clone())));
        let unknown = || placeholder(secret.name());
        Some(Self {
            name: data::plain_value(secret, "name").unwrap_or_else(unknown),
            server: data::plain_value(secret, "server").unwrap_or_else(unknown),
            project: data::plain_value(secret, "project").unwrap_or_default(),
            metadata: Node::map(sections.into_iter().flatten(), node.span_at("metadata")),
            secret: Some((secret.id(), secret.provenance.document)),
        })
    }
}

fn is_local(server: &str) -> bool {
    server.trim_end_matches('/') == LOCAL_SERVER
}

/// Those that the fleet's Secrets register, then those of the config. `span` stands for the config's lines.
pub fn known(context: &Context, span: Span) -> Vec<Cluster> {
    let secrets = context.find_labelled("", "Secret", SECRET_TYPE);
    let mut clusters: Vec<_> = secrets.iter().filter_map(Cluster::of_secret).collect();
    let configured: Vec<_> =
        configured(context, span).filter(|it| !clusters.iter().any(|known| known.name == it.name)).collect();
    clusters.extend(configured);
    clusters
}

fn configured<'a>(context: &Context<'a>, span: Span) -> impl Iterator<Item = Cluster> + use<'a> {
    context.options.layout.clusters.iter().filter_map(move |(name, layout)| {
        let labels = layout.labels.iter().map(|(key, value)| (&**key, &**value)).chain([(SECRET_TYPE, "cluster")]);
        let labels = Node::map(labels.map(|(key, value)| (key, Node::string(value, span))), span);
        let annotations = layout.annotations.iter().map(|(key, value)| (&**key, Node::string(&**value, span)));
        // Annotations alone say that the cluster is registered, and leave its address open.
        let unknown = (!layout.annotations.is_empty()).then(|| placeholder(name).into());
        let mut cluster = Cluster::new(name, &layout.server.clone().or(unknown)?, Some(labels), span);
        cluster.metadata.set(&["annotations"], Node::map(annotations, span));
        Some(cluster)
    })
}

#[derive(Default)]
pub struct Destination {
    /// `None` for the cluster that Argo CD runs in.
    pub cluster: Option<ClusterName>,
    /// The Secret whose loss both deletes a generated Application and makes its cluster unreachable.
    pub secret: Option<ObjectId>,
    /// It stands in for clusters that are not known.
    pub is_guessed: bool,
}

fn address(application: &Object) -> [Option<&Node>; 2] {
    ["spec.destination.name", "spec.destination.server"].map(|key| given(&application.node, key))
}

pub fn destination(application: &Object, context: &Context) -> Destination {
    let [name, server] = address(application);
    let is_by_name = name.is_some();
    let text = name.or(server).map_or(LOCAL_NAME, Node::text);
    if text == LOCAL_NAME || is_local(text) {
        return Destination::default();
    }
    // An unknown cluster is named after the Argo CD that deploys to it, since another's may be a different one.
    let guessed = |name: &str| eco_format!("{}/{}", context.home, without_braces(name));
    if has_variable(text) {
        return Destination { cluster: Some(guessed(text)), secret: None, is_guessed: true };
    }
    let is_it = |address: &str| address.trim_end_matches('/') == text.trim_end_matches('/');
    let secrets = context.find_secrets(SECRET_TYPE, if is_by_name { "name" } else { "server" }, text);
    let found = secrets.iter().find_map(Cluster::of_secret).or_else(|| {
        configured(context, application.node.span).find(|it| is_it(if is_by_name { &it.name } else { &it.server }))
    });
    let cluster = match &found {
        Some(cluster) if cluster.is_local() => return Destination::default(),
        Some(cluster) if !cluster.name.is_empty() => cluster.name.clone(),
        // A colon would end the cluster's part of an acknowledgement.
        _ => text.trim_start_matches("https://").trim_end_matches('/').replace(':', "-").into(),
    };
    // Registering or renaming a cluster moves nothing.
    let live = context.live_owner(application);
    let live = live.filter(|live| live.cluster == guessed(&cluster) || address(&live.manifest) == address(application));
    let secret = found.and_then(|it| it.secret).filter(|(_, span)| {
        application.provenance.origin == Origin::Template && application.provenance.included_by.contains(span)
    });
    let cluster = Some(live.map_or(cluster, |live| live.cluster.clone()));
    Destination { cluster, secret: secret.map(|(id, _)| id), is_guessed: false }
}
