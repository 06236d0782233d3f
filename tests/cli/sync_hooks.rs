//! A live object that becomes an Argo CD or Helm hook.

use crate::argocd::{NOTHING, application, object, rooted};
use crate::helm::fixture;
use crate::support::Repo;

const APP: &str = "argo/db.yaml";
const FILE: &str = "db/data.yaml";
const CLAIM: &str = "PersistentVolumeClaim";
const PROTECTED: &str = "    argocd.argoproj.io/sync-options: Prune=false,Delete=false\n";
const PRE_SYNC: &str = "    argocd.argoproj.io/hook: PreSync\n";

/// The Application `db`, with an object whose annotations can be appended to.
fn live(kind: &str) -> Repo {
    let repo = rooted();
    repo.write(APP, application("db", "db")).write("db/settings.yaml", object("ConfigMap", "settings"));
    repo.write(FILE, object(kind, "data") + "  annotations:\n    team: web\n");
    repo
}

fn fate(repo: &Repo) -> String {
    repo.check().fates().iter().find_map(|it| it.strip_suffix("/web/data")?.split(' ').next()).unwrap_or("stays").into()
}

#[test]
fn a_claim_that_becomes_a_hook_is_recreated() {
    let run = live(CLAIM).append(FILE, PROTECTED).branch().append(FILE, PRE_SYNC).check();
    assert_eq!(run.fates(), ["recreated PersistentVolumeClaim/web/data"]);
    assert_eq!(run.findings(), [format!("stateful-deletion {FILE}:8"), format!("unexpected-deletion {FILE}:8")]);
    let manual = live(CLAIM);
    manual.edit(APP, "{prune: true}", "{enabled: false}").branch().append(FILE, PRE_SYNC);
    assert_eq!(fate(&manual), "deferred");
}

#[test]
fn the_phase_and_the_policy_decide_and_protection_stops_only_a_prune() {
    for (hook, policy, unprotected, protected) in [
        ("argocd.argoproj.io/hook: PostSync", "", "recreated", "recreated"),
        ("helm.sh/hook: post-install", "", "recreated", "recreated"),
        ("argocd.argoproj.io/hook: Sync", "argocd.argoproj.io/hook-delete-policy: HookSucceeded", "deleted", "deleted"),
        ("helm.sh/hook: pre-upgrade", "helm.sh/hook-delete-policy: hook-failed, hook-succeeded", "deleted", "deleted"),
        ("argocd.argoproj.io/hook: PreSync", "argocd.argoproj.io/hook-delete-policy: Never", "recreated", "recreated"),
        ("argocd.argoproj.io/hook: PreSync", "argocd.argoproj.io/hook-delete-policy: HookFailed", "stays", "stays"),
        ("argocd.argoproj.io/hook: Sync", "argocd.argoproj.io/hook-delete-policy: HookFailed", "recreated", "stays"),
        ("argocd.argoproj.io/hook: SyncFail", "helm.sh/hook: pre-install", "deleted", "orphaned"),
        ("helm.sh/hook: test", "", "deleted", "orphaned"),
        ("argocd.argoproj.io/hook: Skip", "", "stays", "stays"),
        ("argocd.argoproj.io/sync-wave: '-1'", "helm.sh/hook-delete-policy: hook-succeeded", "stays", "stays"),
    ] {
        let marks = format!("    {hook}\n    {policy}\n");
        let fates = ["", PROTECTED].map(|guard| fate(live(CLAIM).append(FILE, guard).branch().append(FILE, &marks)));
        assert_eq!(fates, [unprotected, protected], "{marks}");
    }
}

#[test]
fn a_stateless_hook_is_routine_and_so_is_one_that_was_a_hook() {
    let run = live("ServiceAccount").branch().append(FILE, PRE_SYNC).check();
    assert_eq!((run.fates(), run.rules()), (vec![], vec![]));
    let once = format!("{PRE_SYNC}    argocd.argoproj.io/hook-delete-policy: HookSucceeded\n");
    let run = live("ServiceAccount").branch().append(FILE, &once).check();
    assert_eq!((run.status, run.rules()), (0, vec!["deletion".into()]));
    assert_eq!(live(CLAIM).append(FILE, PRE_SYNC).branch().edit(FILE, "PreSync", "Sync").check().fates(), NOTHING);
}

#[test]
fn a_hook_takes_what_another_owner_applied_and_what_depends_on_it() {
    let repo = live(CLAIM);
    repo.append(FILE, PROTECTED).branch().append(FILE, PRE_SYNC).rename(FILE, "setup/data.yaml");
    assert_eq!(fate(repo.write("argo/setup.yaml", application("setup", "setup"))), "recreated");

    let repo = live(CLAIM);
    repo.branch().edit(APP, "metadata:\n", &format!("metadata:\n  annotations:\n{PRE_SYNC}"));
    assert_eq!(fate(&repo), "recreated");
}

#[test]
fn keep_does_not_stop_helm_from_replacing_a_hook() {
    for (events, fate) in [("'pre-install,pre-upgrade'", "recreated"), ("pre-install", "orphaned")] {
        let repo = fixture::local();
        repo.edit("charts/wiki/values.yaml", "{}", "{helm.sh/resource-policy: keep}").branch();
        repo.edit("charts/wiki/values.yaml", "keep", &format!("keep, helm.sh/hook: {events}"));
        assert_eq!(repo.check().fates(), [format!("{fate} {}", fixture::CLAIM)], "{events}");
    }
}

#[test]
fn a_claim_that_is_a_hook_already_is_lost_once_a_sync_deletes_it() {
    let kept = "    argocd.argoproj.io/hook-delete-policy: HookFailed\n";
    assert_eq!(fate(live(CLAIM).append(FILE, PRE_SYNC).append(FILE, kept).branch().edit(FILE, kept, "")), "recreated");
    assert_eq!(
        fate(live(CLAIM).append(FILE, PRE_SYNC).append(FILE, kept).branch().edit(FILE, "team: web", "team: db")),
        "stays"
    );
    assert_eq!(fate(live(CLAIM).append(FILE, PRE_SYNC).branch().edit(FILE, "team: web", "team: db")), "stays");
}
