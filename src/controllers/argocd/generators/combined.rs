//! The `matrix` and `merge` generators, which combine others.

use ecow::eco_format;
use foldhash::{HashMap, HashSet};

use super::{Generated, Generators, check_limit, kind, merge_key};
use crate::controllers::argocd::parameters::{NodeTemplate, Parameters, UnknownKeys};
use crate::controllers::template::TemplateError;
use crate::manifest::{Fault, Field, Node};
use crate::render::charts::values;

pub fn matrix(generators: &Generators, settings: &Node) -> Generated {
    let [first, second] = settings.items_at("generators") else {
        return Err(Fault::new(settings.span, "a matrix takes exactly two generators").into());
    };
    // Blame points at the first origin, and a git generator's directory or file is the more telling one.
    let second_leads = kind(second).is_some_and(|(kind, _)| kind == "git");
    let mut sets = Vec::new();
    for outer in generators.generate(first, &[])? {
        for mut inner in generators.generate(&interpolated(generators, second, &outer)?, &[])? {
            let must_agree = generators.templater.is_flat() && !outer.is_partial() && !inner.is_partial();
            let clashes = |it: &&Field| must_agree && outer.values.get(&it.key).is_some_and(|other| *other != it.node);
            if let Some(field) = inner.values.fields().iter().find(clashes) {
                let message = eco_format!("the generators of this matrix disagree on `{}`", field.key);
                return Err(Fault::new(settings.span, message).into());
            }
            let behind = if second_leads { 0 } else { inner.origins.len() };
            overlay(generators, &mut inner, &outer)?;
            inner.origins.rotate_left(behind);
            sets.push(inner);
        }
        check_limit(&sets, settings)?;
    }
    Ok(sets)
}

/// `InterpolateGenerator`: a matrix's second generator, filled in from the first. Its `values` may need its own too.
fn interpolated(generators: &Generators, entry: &Node, outer: &Parameters) -> Result<Node, TemplateError> {
    let Some((name, settings)) = kind(entry) else { return Ok(entry.clone()) };
    let mut entry = entry.clone();
    entry.get_mut(name).into_iter().for_each(|settings| _ = settings.remove("values"));
    let fill = |node: &Node| generators.templater.fill(&NodeTemplate::of(node), outer);
    let mut entry = fill(&entry)?;
    for field in settings.fields_at("values") {
        let filled = fill(&field.node).ok().filter(|it| !it.text().contains("<no value>"));
        let value = filled.filter(|_| outer.unknown_keys != UnknownKeys::Any);
        entry.set(&[name, "values", &field.key], value.unwrap_or_else(|| field.node.clone()));
    }
    Ok(entry)
}

pub fn merge(generators: &Generators, settings: &Node) -> Generated {
    let keys: Vec<_> = settings.items_at("mergeKeys").iter().map(Node::text).collect();
    let ([first, later @ ..], [_, ..]) = (settings.items_at("generators"), &keys[..]) else {
        return Err(Fault::new(settings.span, "a merge takes `mergeKeys` and two or more generators").into());
    };
    let later = later.iter().map(|entry| generators.generate(entry, &[])).collect::<Result<Vec<_>, _>>()?;
    let identity = |set: &Parameters| {
        Node::map(keys.iter().filter_map(|key| Some((*key, set.values.get(key)?.clone()))), set.origins[0])
    };
    let listed: Vec<_> = later.iter().flatten().map(identity).collect();
    let mut sets = generators.generate(first, &listed)?;
    let duplicate =
        || Fault::new(settings.span_at("mergeKeys"), "two sets of parameters of this merge have the same `mergeKeys`");
    let mut positions = HashMap::default();
    for (position, set) in sets.iter().enumerate() {
        if positions.insert(merge_key(&identity(set)), position).is_some() && !set.is_partial() {
            return Err(duplicate().into());
        }
    }
    let mut listed = listed.iter();
    for overrides in &later {
        let mut seen = HashSet::default();
        for (stronger, key) in overrides.iter().zip(listed.by_ref().map(merge_key)) {
            match (positions.get(&key), seen.insert(key)) {
                (_, false) if !stronger.is_partial() => return Err(duplicate().into()),
                (Some(&position), _) => overlay(generators, &mut sets[position], stronger)?,
                // What cannot be known may match any of them.
                _ if stronger.is_partial() => sets.iter_mut().for_each(|set| set.unknown_keys = UnknownKeys::Any),
                _ => {}
            }
        }
    }
    Ok(sets)
}

fn overlay(generators: &Generators, set: &mut Parameters, stronger: &Parameters) -> Result<(), TemplateError> {
    generators.templater.spend(set.values.fields().len() + stronger.values.fields().len())?;
    values::merge(&mut set.values, &stronger.values);
    set.origins.extend(&stronger.origins);
    set.unknown_keys = set.unknown_keys.max(stronger.unknown_keys);
    set.is_doubtful |= stronger.is_doubtful;
    set.listed_cluster = set.listed_cluster.take().or_else(|| stronger.listed_cluster.clone());
    Ok(())
}
