//! The `clusters` generator. Where no known cluster answers to it, stand-ins do: one for each
//! cluster that a surrounding `merge` lists, and one for any other.

use ecow::EcoString;
use foldhash::HashSet;

use super::{Generated, Generators, merge_key, narrowing};
use crate::controllers::argocd::clusters::{Cluster, LOCAL_NAME, LOCAL_SERVER, SECRET_TYPE};
use crate::controllers::argocd::parameters::{Parameters, UnknownKeys};
use crate::controllers::argocd::{placeholder, without_braces};
use crate::controllers::selector;
use crate::controllers::template::dns_name;
use crate::kustomize::{Naming, Reason};
use crate::manifest::{Node, Scalar, Span};

pub fn generate(generators: &Generators, settings: &Node, listed: &[Node]) -> Generated {
    let tests = |it: &&Node| it.fields_at("matchLabels").len() + it.items_at("matchExpressions").len() > 0;
    let selector = settings.at("selector").filter(tests);
    let is_selected = |it: &&Cluster| selector.is_none_or(|by| selector::matches(by, it.metadata.get("labels")));
    let known: Vec<_> = generators.clusters.iter().filter(is_selected).collect();
    generators.templater.spend(generators.clusters.len())?;
    let origin = |cluster: &Cluster| cluster.secret.as_ref().map_or(settings.span, |(_, span)| *span);
    let mut sets: Vec<_> = known.iter().map(|cluster| parameters(generators, cluster, origin(cluster))).collect();
    if selector.is_none() && !known.iter().any(|cluster| cluster.is_local()) {
        sets.push(parameters(generators, &Cluster::new(LOCAL_NAME, LOCAL_SERVER, None, settings.span), settings.span));
    }
    let assumption = assume(generators, settings, known.is_empty(), listed);
    if assumption.flag_at("open") {
        let mut naming = Naming { selection: assumption.text_at("selection").into(), ..Naming::default() };
        selector.inspect(|selector| selector.visit(&mut |node| naming.set_by.push(node.span)));
        let everything = Node::empty_map(settings.span);
        generators.note_unseen("clusters", selector.unwrap_or(&everything), Reason::UnregisteredClusters, naming);
        sets.extend(stand_ins(generators, &assumption, settings, selector.is_some()));
    }
    let sets = generators.with_values(sets, settings)?;
    if settings.flag_at("flatList") {
        let all = Node::seq(sets.into_iter().map(|set| set.values), settings.span);
        return Ok(vec![Parameters::new(Node::map([("clusters", all)], settings.span), settings.span)]);
    }
    Ok(sets)
}

/// What is assumed of a generator's clusters, as an entry of `Rendering::assumptions`:
/// - `open`: it selects clusters that Git does not show, and `label` names their stand-in;
/// - `listed`: the clusters that a surrounding `merge` lists;
/// - `selection`: stays the same for as long as the selector, `tests`, picks no fewer clusters.
///
/// No edit to a set registers or removes a cluster, so base's assumption is kept.
fn assume(generators: &Generators, settings: &Node, is_unanswered: bool, listed: &[Node]) -> Node {
    let (span, label) = (settings.span, label(settings));
    let made = &mut generators.notes.borrow_mut().assumptions;
    let is_alike = |it: &&Node| it.text_at("selector") == label;
    if let Some(made) = made.iter().filter(is_alike).find(|it| it.span == span) {
        return made.clone();
    }
    let previous = generators.previous.iter().find(is_alike).or(generators.previous.get(made.len()));
    let is_open = previous.map_or(is_unanswered, |it| it.flag_at("open"));
    let earlier = previous.iter().flat_map(|it| it.items_at("listed")).map(|it| it.clone().placed_at(span));
    let mut seen = HashSet::default();
    let listed = listed.iter().cloned().chain(earlier).filter(|it| seen.insert(merge_key(it)));
    let tests = settings.at("selector").cloned().unwrap_or_else(|| Node::empty_map(span));
    let mut as_narrow =
        generators.previous.iter().filter(|it| !narrowing::may_pick_fewer(it.at("tests"), Some(&tests)));
    let as_narrow = as_narrow.clone().find(is_alike).or_else(|| as_narrow.next());
    let selection = as_narrow.map_or_else(|| tests.to_json().to_string(), |it| it.text_at("selection").into());
    let fields = [
        ("selection", Node::string(selection, span)),
        ("tests", tests),
        ("label", Node::string(previous.map_or(label.as_str(), |it| it.text_at("label")), span)),
        ("selector", Node::string(label.as_str(), span)),
        ("open", Node::scalar(Scalar::plain(is_open.to_string()), span)),
        ("listed", Node::seq(listed, span)),
    ];
    let assumption = Node::map(fields, span);
    made.push(assumption.clone());
    assumption
}

/// A stand-in for each listed cluster that is not known, and one for any other that a selector picks.
fn stand_ins(generators: &Generators, assumption: &Node, settings: &Node, has_selector: bool) -> Vec<Parameters> {
    let names =
        generators.clusters.iter().flat_map(|it| [it.name.clone(), dns_name(&it.name).into(), it.server.clone()]);
    let known: HashSet<EcoString> = names.chain([LOCAL_NAME.into(), LOCAL_SERVER.into()]).collect();
    // All that is known of such a cluster is that it has the labels that the selector asks for.
    let selected = Cluster::new("", "", settings.at("selector.matchLabels").cloned(), settings.span);
    let common = parameters(generators, &selected, settings.span).values;
    let stand_in = |name: &str, span| {
        let mut values = Node { span, ..common.clone() };
        for (key, text) in [("name", name), ("nameNormalized", &dns_name(name)), ("server", &placeholder(name))] {
            values.set(&[key], generators.templater.text(text));
        }
        Parameters::partial(values, span, UnknownKeys::Metadata)
    };
    let is_of_a_cluster =
        |key: &str| matches!(key, "name" | "nameNormalized" | "server") || key.starts_with("metadata.");
    let listed = assumption.items_at("listed").iter().filter_map(|identity| {
        let first = identity.fields().first().filter(|first| !known.contains(first.node.text()))?;
        identity.fields().iter().all(|field| is_of_a_cluster(&field.key)).then_some(())?;
        let name = identity.get("name").or(identity.get("nameNormalized")).map(|name| name.text().into());
        let name = name.unwrap_or_else(|| placeholder(&dns_name(&without_braces(first.node.text()))));
        let mut set = stand_in(&name, identity.span);
        identity.fields().iter().for_each(|field| set.values.set(&[&field.key], field.node.clone()));
        Some(Parameters { listed_cluster: Some(name), is_doubtful: true, ..set })
    });
    let mut sets: Vec<_> = listed.collect();
    let other = has_selector.then(|| stand_in(&placeholder(assumption.text_at("label")), settings.span));
    sets.extend(other.map(|set| Parameters { is_doubtful: !sets.is_empty(), ..set }));
    sets
}

fn parameters(generators: &Generators, cluster: &Cluster, origin: Span) -> Parameters {
    let text = |text: &str| generators.templater.text(text);
    let fields = [
        ("name", text(&cluster.name)),
        ("nameNormalized", text(&dns_name(&cluster.name))),
        ("server", text(&cluster.server)),
        ("project", text(&cluster.project)),
        ("metadata", cluster.metadata.clone()),
    ];
    Parameters::new(generators.templater.shaped(Node::map(fields, origin)), origin)
}

/// A short name for the clusters that a selector picks, such as `any-env-prod`.
fn label(settings: &Node) -> String {
    let mut words = vec!["any"];
    for field in settings.fields_at("selector.matchLabels").iter().filter(|field| field.key != SECRET_TYPE) {
        words.extend(field.key.rsplit('/').take(1).chain(Some(field.node.text()).filter(|value| *value != "true")));
    }
    for test in settings.items_at("selector.matchExpressions") {
        words.extend(matches!(test.text_at("operator"), "NotIn" | "DoesNotExist").then_some("not"));
        words.extend(test.text_at("key").rsplit('/').take(1).chain(test.items_at("values").iter().map(Node::text)));
    }
    dns_name(&without_braces(&words.join("-")))
}
