//! The charts of one release: aliases, conditions, tags and `import-values`.

use ecow::{EcoString, eco_format};

use super::coalesce::{Nulls, coalesce, coalesce_tables};
use super::template::{Budget, Map, Numbers, Result, Value, from_node};
use super::{Chart, Dependency, metadata};
use crate::manifest::Node;

/// A chart as one release uses it.
#[derive(Clone)]
pub struct Instance<'a> {
    pub chart: &'a Chart,
    /// Its alias, if it has one.
    pub name: &'a EcoString,
    /// Never changed in place.
    pub defaults: Map,
    pub declared: Vec<&'a Dependency>,
    pub subcharts: Vec<Self>,
}

pub fn to_map(values: &Node) -> Map {
    from_node(values, Numbers::Floats).as_map().cloned().unwrap_or_default()
}

impl<'a> Instance<'a> {
    /// With only the subcharts that `values` leave switched on.
    pub fn new(chart: &'a Chart, defaults: &Node, values: &Map, budget: &Budget) -> Result<Self> {
        let mut instance = Self::with_all_subcharts(chart, defaults);
        instance.enable(values, "", budget)?;
        instance.import(budget)?;
        Ok(instance)
    }

    fn with_all_subcharts(chart: &'a Chart, defaults: &Node) -> Self {
        Self {
            chart,
            name: &chart.metadata.name,
            defaults: to_map(defaults),
            declared: chart.metadata.dependencies().iter().collect(),
            subcharts: chart.subcharts.iter().map(|it| Self::with_all_subcharts(it, &it.defaults)).collect(),
        }
    }

    pub fn coalesced(&self, values: &Map, nulls: Nulls, budget: &Budget) -> Result<Map> {
        let values = values.deep_copy(budget, 0)?;
        coalesce(self, &values, nulls, budget).map(|()| values)
    }

    fn size(&self) -> usize {
        1 + self.subcharts.iter().map(Self::size).sum::<usize>()
    }

    fn satisfies(&self, dependency: &Dependency) -> bool {
        *self.name == dependency.name
            && (self.chart.stand_in.is_some() || dependency.accepts(&self.chart.metadata.version))
    }

    /// Whether any value could switch off a dependency of this chart or of one below. If not, none need be worked out.
    fn may_disable(&self, values: &Map) -> bool {
        let has_condition = |dependency: &&Dependency| !metadata::text(&dependency.node, "condition").is_empty();
        [values, &self.defaults].iter().any(|it| it.get("tags").is_some())
            || self.declared.iter().any(has_condition)
            || self.subcharts.iter().any(|subchart| subchart.may_disable(values))
    }

    /// `processDependencyEnabled`. `values` are the top chart's, and `path` leads from there to this chart's.
    fn enable(&mut self, values: &Map, path: &str, budget: &Budget) -> Result<()> {
        if self.chart.metadata.dependencies.is_none() {
            return Ok(());
        }
        budget.steps(self.declared.len().saturating_mul(self.subcharts.len()))?;
        let present = std::mem::take(&mut self.subcharts);
        let undeclared = present.iter().filter(|chart| !self.declared.iter().any(|it| chart.satisfies(it)));
        self.subcharts.extend(undeclared.cloned());
        for dependency in &self.declared {
            if let Some(chart) = present.iter().find(|chart| chart.satisfies(dependency)) {
                budget.steps(64 * chart.size())?;
                self.subcharts.push(Self { name: dependency.key(), ..chart.clone() });
            }
        }
        // Helm refuses a null in the place of a subchart's values only at this step.
        let is_null = |subchart: &Self| values.get(subchart.name).is_some_and(|it| it.is_nil());
        if !self.may_disable(values) && !self.subcharts.iter().any(is_null) {
            return self.subcharts.iter_mut().try_for_each(|it| it.enable(values, path, budget));
        }
        let values = self.coalesced(values, Nulls::Remove, budget)?;
        for dependency in self.declared.extract_if(.., |it| !is_enabled(it, &values, path)) {
            self.subcharts.retain(|chart| chart.name != dependency.key());
        }
        self.subcharts.iter_mut().try_for_each(|it| it.enable(&values, &eco_format!("{path}{}.", it.name), budget))
    }

    /// `processImportValues`. The chart's own defaults beat what it imports.
    fn import(&mut self, budget: &Budget) -> Result<()> {
        self.subcharts.iter_mut().try_for_each(|subchart| subchart.import(budget))?;
        if self.declared.is_empty() {
            return Ok(());
        }
        let (values, imported) = (self.coalesced(&Map::default(), Nulls::Keep, budget)?, Map::default());
        for dependency in &self.declared {
            for [child, parent] in dependency.imports() {
                let Some(mut table) = values.table(&format!("{}.{child}", dependency.key())) else { continue };
                for key in parent.rsplit('.').filter(|_| parent != ".") {
                    table = Map::from_iter([(key, table.into())]);
                }
                // As in Helm, a later import may write into the values of an earlier one's child.
                coalesce_tables(&imported, &table, Nulls::Keep, budget, 0)?;
            }
        }
        self.defaults = if imported.is_empty() { values } else { values.deep_copy(budget, 0)? };
        coalesce_tables(&self.defaults, &imported, Nulls::Keep, budget, 0)
    }
}

/// The first condition that is set decides. Without one, a tag that is on beats those that are off.
fn is_enabled(dependency: &Dependency, values: &Map, path: &str) -> bool {
    let flag = |value| if let Value::Bool(flag) = value { Some(flag) } else { None };
    let conditions = metadata::text(&dependency.node, "condition");
    let by_condition = conditions.trim().split(',').find_map(|it| flag(values.leaf(&format!("{path}{it}"))?));
    let by_tags = || dependency.tags().filter_map(|tag| flag(values.table("tags")?.get(&tag)?)).max();
    by_condition.or_else(by_tags).unwrap_or(true)
}
