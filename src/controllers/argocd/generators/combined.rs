//! The `matrix` and `merge` generators, which combine others.

use ecow::eco_format;
use foldhash::HashMap;

use super::{Generated, Generators, kind};
use crate::controllers::argocd::parameters::{GeneratorError, Parameters, UnknownKeys};
use crate::manifest::{Fault, Field, Node};
use crate::render::charts::values;

pub fn matrix(generators: &Generators, settings: &Node) -> Generated {
    let [first, second] = settings.items_at("generators") else {
        return Err(Fault::new(settings.span, "a matrix takes exactly two generators").into());
    };
    // A directory or file of its own says more of an Application than a line of the set.
    let second_leads = kind(second).is_some_and(|(kind, _)| kind == "git");
    let mut sets = Vec::new();
    for outer in generators.generate(first, &[])? {
        for inner in generators.generate(&interpolated(generators, second, &outer)?, &[])? {
            let must_agree =
                generators.templater.is_flat() && outer.unknown_keys.max(inner.unknown_keys) == UnknownKeys::None;
            let clashes = |it: &&Field| must_agree && outer.values.get(&it.key).is_some_and(|other| *other != it.node);
            if let Some(field) = inner.values.fields().iter().find(clashes) {
                let message = eco_format!("the generators of this matrix disagree on `{}`", field.key);
                return Err(Fault::new(settings.span, message).into());
            }
            let behind = if second_leads { 0 } else { inner.origins.len() };
            let mut set = overlaid(generators, inner, &outer)?;
            set.origins.rotate_left(behind);
            sets.push(set);
        }
        generators.bound(sets.len(), settings)?;
    }
    Ok(sets)
}

/// `InterpolateGenerator`: a matrix's second generator, filled in from the first. Its `values` may need its own too.
fn interpolated(generators: &Generators, entry: &Node, outer: &Parameters) -> Result<Node, GeneratorError> {
    let Some((name, settings)) = kind(entry) else { return Ok(entry.clone()) };
    let mut entry = entry.clone();
    entry.get_mut(name).into_iter().for_each(|settings| _ = settings.remove("values"));
    let mut entry = generators.templater.fill(&entry, outer)?;
    for field in settings.fields_at("values") {
        let filled = generators.templater.fill(&field.node, outer).ok().filter(|it| !it.text().contains("<no value>"));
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
        let fields = keys.iter().filter_map(|key| Some((*key, set.values.get(key)?.clone())));
        Node::map(fields, set.origins[0])
    };
    let listed: Vec<_> = later.iter().flatten().map(identity).collect();
    let mut sets = generators.generate(first, &listed)?;
    let key = |set: &Parameters| identity(set).to_json().to_string();
    let positions = |sets: &[Parameters]| -> Result<HashMap<_, _>, GeneratorError> {
        let mut positions = HashMap::default();
        for (position, set) in sets.iter().enumerate() {
            if positions.insert(key(set), position).is_some() && set.unknown_keys == UnknownKeys::None {
                let message = "two sets of parameters of this merge have the same `mergeKeys`";
                return Err(Fault::new(settings.span_at("mergeKeys"), message).into());
            }
        }
        Ok(positions)
    };
    let by_key = positions(&sets)?;
    for overrides in &later {
        positions(overrides)?;
        for stronger in overrides {
            match by_key.get(&key(stronger)) {
                Some(&position) => sets[position] = overlaid(generators, sets[position].clone(), stronger)?,
                // What cannot be known may match any of them.
                None if stronger.unknown_keys != UnknownKeys::None => {
                    sets.iter_mut().for_each(|set| set.unknown_keys = UnknownKeys::Any)
                }
                None => {}
            }
        }
    }
    Ok(sets)
}

fn overlaid(generators: &Generators, mut set: Parameters, stronger: &Parameters) -> Result<Parameters, GeneratorError> {
    generators.templater.spend(set.values.fields().len() + stronger.values.fields().len())?;
    values::merge(&mut set.values, &stronger.values);
    set.origins.extend(&stronger.origins);
    set.unknown_keys = set.unknown_keys.max(stronger.unknown_keys);
    set.is_doubtful |= stronger.is_doubtful;
    set.listed_cluster = set.listed_cluster.or_else(|| stronger.listed_cluster.clone());
    Ok(set)
}
