//! Runs the pipeline on a repository, for the commands to share.

use std::collections::BTreeSet;
use std::mem::ManuallyDrop;

use super::outcome::remark;
use super::{Failure, Options, Outcome, repositories};
use crate::discovery::coverage::has_manifests;
use crate::discovery::{Discovery, trust_hosts};
use crate::fetch::ErrorKind;
use crate::limits;
use crate::plan::{self, Plan, Planner};
use crate::render::{Fleet, Layout};
use crate::report::{Mask, Report, RunKind, Terminal};
use crate::rules::{Config, Gate, Policy, Settings, Trailers, Verdict};
use crate::snapshot::{Comparison, Repository, Revision};

pub struct Session<'a> {
    pub options: &'a Options,
    /// The process ends soon, and freeing every parsed node first would take as long as parsing it.
    pub discovery: ManuallyDrop<Discovery>,
    /// What `--source` and `--fleet` add to the config.
    given_layout: Layout,
}

/// A change, planned and judged.
pub struct Checked {
    pub plan: ManuallyDrop<Plan>,
    pub verdict: Verdict,
    pub run_kind: RunKind,
}

impl Checked {
    pub fn report(&self) -> Report<'_> {
        Report { plan: Some(&self.plan), head: &self.plan.head, verdict: &self.verdict, run_kind: &self.run_kind }
    }
}

impl<'a> Session<'a> {
    /// It renders only what bears on the clusters of `--cluster`.
    pub fn open(options: &'a Options) -> Result<Self, Failure> {
        let mut session = Self::open_whole(options)?;
        session.discovery.limit_to(&options.cluster);
        Ok(session)
    }

    /// For a command that writes files, which other clusters may read too.
    pub fn open_whole(options: &'a Options) -> Result<Self, Failure> {
        let repository = Repository::discover(&options.directory)?;
        let (discovery, given_layout) = repositories::discovery(repository, options)?;
        Ok(Self { options, discovery: ManuallyDrop::new(discovery), given_layout })
    }

    pub fn repository(&self) -> &Repository {
        &self.discovery.renderer.repository
    }

    /// One revision's fleet and policy. With no `spec`, the work tree's.
    pub fn fleet(&self, spec: Option<&str>) -> Result<(ManuallyDrop<Fleet>, Policy), Failure> {
        self.fleet_of(&self.repository().revision(spec)?)
    }

    pub fn fleet_of(&self, revision: &Revision) -> Result<(ManuallyDrop<Fleet>, Policy), Failure> {
        let (fleet, policy) = self.fleet_even_if_empty(revision)?;
        self.require_something(&[&fleet])?;
        Ok((fleet, policy))
    }

    /// The same, with the protection that has reached the cluster in place of what is written.
    pub fn fleet_as_applied(&self, spec: Option<&str>) -> Result<(ManuallyDrop<Fleet>, Policy), Failure> {
        let (fleet, policy) = self.finished_fleet(&self.repository().revision(spec)?, plan::as_applied)?;
        self.require_something(&[&fleet])?;
        Ok((fleet, policy))
    }

    pub fn fleet_even_if_empty(&self, revision: &Revision) -> Result<(ManuallyDrop<Fleet>, Policy), Failure> {
        self.finished_fleet(revision, |fleet, _, _| fleet)
    }

    fn finished_fleet(
        &self,
        revision: &Revision,
        finish: fn(Fleet, &Discovery, &Layout) -> Fleet,
    ) -> Result<(ManuallyDrop<Fleet>, Policy), Failure> {
        let config = self.given_config().unwrap_or_else(|| self.readable(Config::load(&*revision.files)))?;
        self.readable(config.require_a_root(&[&revision.files]))?;
        let layout = &config.layout.completed_by(&self.given_layout);
        trust_hosts(&self.discovery, revision, layout, config.policy.hosts());
        let render = || finish(self.discovery.fleet(revision, layout), &self.discovery, layout);
        let fleet = self.discovery.focused(&[(revision, layout)], render, |it| [it, it], |_| false);
        self.repository().take_fault()?;
        config.absent_roots(&revision.files).iter().for_each(|fault| remark("warning", &fault.to_string()));
        Ok((ManuallyDrop::new(fleet), config.policy))
    }

    /// The acknowledgements are those in the comparison's messages and in the options.
    pub fn check(&self, comparison: &Comparison) -> Result<Checked, Failure> {
        let checked = self.check_even_if_empty(comparison)?;
        let fleets = [&checked.plan.base, &checked.plan.head];
        // With no root, the fallback has still judged whatever manifests there are.
        let has_roots = self.options.fleet.is_some() || fleets.iter().any(|it| !it.roots.is_empty());
        if has_roots || !fleets.iter().any(|it| has_manifests(it, &self.discovery.renderer)) {
            self.require_something(&fleets)?;
        }
        Ok(checked)
    }

    pub fn check_even_if_empty(
        &self,
        Comparison { base, head, tip, messages }: &Comparison,
    ) -> Result<Checked, Failure> {
        let config = self.given_config().unwrap_or_else(|| self.readable(Config::load(&*head.files)))?;
        self.readable(config.require_a_root(&[&base.files, &head.files]))?;
        let absent_roots = config.absent_roots(&head.files);
        let settings = match self.options.config {
            Some(_) => Settings::from(config),
            None => Settings::for_change(&*base.files, tip.as_ref().map(|it| &*it.files), &*head.files, config),
        };
        let Settings { base_layout, own_base_layout, head_layout, policy, notes } = &settings;
        let layouts = [base_layout, own_base_layout, head_layout].map(|it| it.completed_by(&self.given_layout));
        let [base_layout, own_base_layout, head_layout] = &layouts;
        let mut patterns = self.options.patterns();
        let trailers = Trailers::of(messages);
        patterns.extend(trailers.patterns);
        patterns.sort();
        patterns.dedup();
        if patterns.len() > limits::ACKNOWLEDGEMENTS {
            let cause = format!("the change acknowledges more than the limit of {} patterns", limits::ACKNOWLEDGEMENTS);
            return Err(Failure::new(cause, "cover several objects with one pattern, such as `ConfigMap/shop/*`"));
        }
        // Not `base_layout`: the change can add variables to that, and so complete an address.
        trust_hosts(&self.discovery, base, own_base_layout, policy.hosts());
        let planner = Planner {
            discovery: &self.discovery,
            base_layout,
            own_base_layout,
            head_layout,
            is_stateful: &|object| policy.is_stateful(object),
            is_unmanaged: &|file| policy.is_unmanaged(file),
        };
        let mut plan = planner.plan(base, head);
        self.require_downloads(&plan)?;
        let mut verdict = self.judge(policy, &patterns, |gate| gate.check(&plan));
        verdict.notes.extend_from_slice(notes);
        verdict.notes.extend(absent_roots.iter().map(ToString::to_string));
        if verdict.awaits_acknowledgement() {
            verdict.notes.extend(trailers.unread);
        }
        plan.changes.retain(|change| self.options.includes_cluster(&change.cluster));
        self.repository().take_fault()?;
        Ok(Checked { plan: ManuallyDrop::new(plan), verdict, run_kind: RunKind::Ordinary })
    }

    pub fn judge(&self, policy: &Policy, patterns: &[String], judge: impl FnOnce(&Gate) -> Verdict) -> Verdict {
        let options = self.options;
        judge(&Gate {
            policy,
            patterns,
            fail_on: options.fail_on,
            audits_other_sources: options.fleet.is_none(),
            includes_cluster: &|name| options.includes_cluster(name),
        })
    }

    pub fn print(&self, report: Report) -> Result<Outcome, Failure> {
        let text = report.write(self.options.format, Terminal::detect());
        self.repository().take_fault()?;
        Ok(Outcome { text, fails: report.verdict.fails })
    }

    fn given_config(&self) -> Option<Result<Config, Failure>> {
        let path = self.options.config.as_ref()?;
        let name = path.display().to_string();
        let unreadable =
            |error| Failure::new(format!("cannot read {name}: {error}"), "check the path given to --config");
        let bytes = std::fs::read(self.options.directory.join(path)).map_err(unreadable);
        Some(bytes.and_then(|bytes| Config::parse(&bytes, &name).map_err(Failure::bad_config)))
    }

    /// A storage failure explains a config that seems bad.
    fn readable<T>(&self, config: Result<T, crate::manifest::Fault>) -> Result<T, Failure> {
        self.repository().take_fault()?;
        config.map_err(Failure::bad_config)
    }

    /// An outage is no pass.
    fn require_downloads(&self, plan: &Plan) -> Result<(), Failure> {
        let owners = [&plan.head, &plan.base].into_iter().flat_map(|fleet| self.options.owners_in(fleet));
        let mut errors = owners.flat_map(|owner| &owner.rendering.unseen).filter_map(|it| it.reason.download_error());
        let Some(outage) = errors.find(|error| error.kind == ErrorKind::Outage) else { return Ok(()) };
        let cause = format!("nothing was checked, because a download failed: {}", outage.cause);
        let remedy = "run it again later; `--source URL=DIR` reads a local copy instead";
        Err(Failure::new(Mask::new([&plan.base, &plan.head]).text(&cause), outage.remedy.as_deref().unwrap_or(remedy)))
    }

    /// Finding nothing to check is not a pass.
    fn require_something(&self, fleets: &[&Fleet]) -> Result<(), Failure> {
        self.repository().take_fault()?;
        let clusters: BTreeSet<_> =
            fleets.iter().flat_map(|fleet| fleet.clusters()).map(|name| name.as_str()).collect();
        if clusters.is_empty() {
            let cause = "nothing to check: found no Flux Kustomization, Argo CD Application or kustomization.yaml";
            return Err(Failure::new(
                cause,
                "run it in a GitOps repository, or name the directories under `roots:` in .prunelint.yaml",
            ));
        }
        if self.options.fleet.is_some()
            && !fleets.iter().flat_map(|it| it.owners()).any(|it| it.reads_this_repository())
        {
            return Err(Failure::new(
                "nothing to check: no owner in the clone given to --fleet reads this repository",
                "if they know it by another URL than that of its remote, say so with `--source URL=.`",
            ));
        }
        if !clusters.iter().any(|name| self.options.includes_cluster(name)) {
            let names = Vec::from_iter(clusters).join(", ");
            return Err(Failure::new(
                "nothing to check: --cluster matches no cluster",
                format!("the clusters are {names}"),
            ));
        }
        Ok(())
    }
}
