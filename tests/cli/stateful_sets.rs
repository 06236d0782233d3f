//! The claims that a StatefulSet's retention policy deletes.

use crate::argocd::{application, object, rooted};
use crate::support::Repo;

const SET: &str = "db/set.yaml";

fn database(policy: &str) -> Repo {
    let repo = rooted();
    repo.write("argo/db.yaml", application("db", "db")).write("db/settings.yaml", object("ConfigMap", "settings"));
    let spec = format!(
        "spec:\n  replicas: 3\n  persistentVolumeClaimRetentionPolicy: {{{policy}}}\n  volumeClaimTemplates: [metadata: {{name: data}}]\n"
    );
    repo.write(SET, object("StatefulSet", "db").replace("v1", "apps/v1") + &spec).branch();
    repo
}

fn claims(ordinals: &[u32]) -> Vec<String> {
    ordinals.iter().map(|it| format!("deleted PersistentVolumeClaim/web/data-db-{it}")).collect()
}

#[test]
fn scaling_down_deletes_claims_only_under_that_policy() {
    let run = database("whenScaled: Delete").edit(SET, "3", "1").check();
    assert_eq!((run.fates(), run.findings()), (claims(&[1, 2]), vec![format!("stateful-deletion {SET}:6")]));
    assert_eq!(
        database("whenScaled: Delete").edit(SET, "3", "3\n  ordinals: {start: 1}").check().fates(),
        claims(&[0])
    );
    assert_eq!(database("whenScaled: Delete").edit(SET, "3", "4").check().status, 0);
    assert_eq!(database("whenDeleted: Delete").edit(SET, "3", "1").check().status, 0);
}

#[test]
fn so_does_deleting_the_set() {
    let set = "deleted StatefulSet/web/db".to_owned();
    assert_eq!(
        database("whenDeleted: Delete").remove(SET).check().fates(),
        [claims(&[0, 1, 2]), vec![set.clone()]].concat()
    );
    assert_eq!(database("whenScaled: Delete").remove(SET).check().fates(), [set]);
}

/// The Application follows a tag, which has the set with this many replicas.
fn pinned(policy: &str, replicas: &str) -> Repo {
    let repo = database(policy);
    repo.git(&["checkout", "-q", "main"]);
    repo.edit(SET, "3", replicas).commit("Release").git(&["tag", "v1"]);
    repo.edit(SET, &format!("replicas: {replicas}"), "replicas: 3").edit("argo/db.yaml", "HEAD", "v1");
    repo.commit("Pin").git(&["checkout", "-q", "-B", "change"]);
    repo
}

#[test]
fn behind_a_pin_the_claims_that_it_has_are_deferred() {
    let deferred = |ordinals| claims(ordinals).iter().map(|it| it.replace("deleted", "deferred")).collect::<Vec<_>>();
    let run = pinned("whenScaled: Delete", "3").edit(SET, "3", "1").check();
    assert_eq!((run.fates(), run.findings()), (deferred(&[1, 2]), vec![format!("stateful-deletion {SET}:6")]));
    assert_eq!(
        pinned("whenDeleted: Delete", "2").remove(SET).check().fates(),
        [deferred(&[0, 1]), vec!["deferred StatefulSet/web/db".into()]].concat()
    );
    assert_eq!(pinned("whenScaled: Delete", "2").edit(SET, "3", "2").check().status, 0);
    assert_eq!(pinned("whenScaled: Retain", "3").edit(SET, "3", "1").check().status, 0);
}

#[test]
fn a_list_of_claims_that_is_cut_short_says_so() {
    for (replicas, is_cut_short) in [("1001", false), ("2000000000", true)] {
        let repo = database("whenScaled: Delete");
        repo.edit(SET, "3", replicas).commit("Grow").edit(SET, replicas, "1").commit("Shrink");
        let report = repo.run(&["check", "HEAD^!"]).stdout;
        assert!(report.contains("1000 deleted"), "{report}");
        assert_eq!(report.contains("More claims are lost"), is_cut_short, "{report}");
    }
}
