//! What Argo CD prunes, cascades or leaves, and how it builds an Application's sources.

use crate::support::{ORIGIN, Repo, Run};

pub const NOTHING: [&str; 0] = [];
const BLOG: &str = "argo/blog.yaml";
const THEME: &str = "blog/theme.yaml";
const FINALIZER: &str = "  finalizers: [resources-finalizer.argocd.argoproj.io]\n";
const AUTOMATED: &str = "    automated: {prune: true}\n";

/// Lines indented by four spaces can be appended to its source, from line 16 on.
pub fn application(name: &str, path: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\n  namespace: argocd\n\
         {FINALIZER}spec:\n  project: default\n  destination: {{name: in-cluster, namespace: web}}\n  syncPolicy:\n\
         {AUTOMATED}  source:\n    repoURL: {ORIGIN}\n    targetRevision: HEAD\n    path: {path}\n"
    )
}

/// An object with no namespace.
pub fn object(kind: &str, name: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n")
}

/// A root that applies the directory `argo`, itself included.
pub fn rooted() -> Repo {
    let repo = Repo::empty();
    repo.write("argo/root.yaml", application("root", "argo").replace(FINALIZER, ""));
    repo
}

/// With the Application `blog`, which applies the ConfigMaps `posts` and `theme`.
fn blog() -> Repo {
    let repo = rooted();
    repo.write(BLOG, application("blog", "blog")).write("blog/posts.yaml", object("ConfigMap", "posts"));
    repo.write(THEME, object("ConfigMap", "theme"));
    repo
}

fn with_options(repo: &Repo, options: &str) {
    repo.edit(BLOG, AUTOMATED, &format!("{AUTOMATED}    syncOptions: [{options}]\n"));
}

fn fate_of_theme(run: &Run) -> String {
    run.fates().iter().find_map(|it| it.strip_suffix(" ConfigMap/web/theme")).unwrap_or("stays").into()
}

/// The names of the objects of one kind that the work tree renders.
pub fn rendered(repo: &Repo, kind: &str) -> Vec<String> {
    let run = repo.run(&["render"]);
    let documents = serde_yaml::Deserializer::from_str(&run.stdout);
    let objects = documents.map(|it| <serde_json::Value as serde::Deserialize>::deserialize(it).unwrap());
    let mut names: Vec<String> =
        objects.filter(|it| it["kind"] == kind).map(|it| it["metadata"]["name"].as_str().unwrap().into()).collect();
    names.sort();
    names
}

#[test]
fn the_sync_policy_decides_whether_and_when_it_prunes() {
    for (policy, fate) in [
        (AUTOMATED, "deleted"),
        ("    automated: {}\n", "orphaned"),
        ("    automated: {prune: true, enabled: false}\n", "deferred"),
        ("    automated:\n", "deferred"),
        ("    automated: {prune: yes, enabled: true}\n", "deleted"),
    ] {
        let repo = blog();
        assert_eq!(fate_of_theme(&repo.edit(BLOG, AUTOMATED, policy).branch().remove(THEME).check()), fate, "{policy}");
    }
}

#[test]
fn each_mark_stops_its_own_kind_of_deletion() {
    for (mark, pruned, cascaded) in [
        ("argocd.argoproj.io/sync-options: Prune=false", "orphaned", "deleted"),
        ("argocd.argoproj.io/sync-options: Delete=false", "deleted", "orphaned"),
        ("argocd.argoproj.io/sync-options: ' Delete=false , Prune=false'", "orphaned", "orphaned"),
        ("argocd.argoproj.io/sync-options: Prune=true,Prune=false", "deleted", "deleted"),
        ("argocd.argoproj.io/sync-options: Prune=confirm", "deferred", "deferred"),
        ("argocd.argoproj.io/sync-options: Delete=confirm", "deleted", "deferred"),
        ("argocd.argoproj.io/compare-options: IgnoreExtraneous", "deleted", "deleted"),
        ("helm.sh/resource-policy: keep", "deleted", "orphaned"),
        ("kustomize.toolkit.fluxcd.io/prune: disabled", "deleted", "deleted"),
        ("helm.sh/hook: pre-install", "orphaned", "orphaned"),
        ("helm.sh/hook: crd-install", "deleted", "deleted"),
        ("argocd.argoproj.io/hook: Skip", "deleted", "deleted"),
    ] {
        let fates = [THEME, BLOG].map(|removed| {
            fate_of_theme(
                &blog().append(THEME, &format!("  annotations:\n    {mark}\n")).branch().remove(removed).check(),
            )
        });
        assert_eq!(fates, [pruned, cascaded], "{mark}");
    }
}

#[test]
fn the_applications_options_are_defaults_as_of_the_sync() {
    let guarded = || {
        let repo = blog();
        with_options(&repo, "Prune=false, Delete=false");
        repo
    };
    assert_eq!(fate_of_theme(&guarded().branch().remove(THEME).check()), "orphaned");
    assert_eq!(fate_of_theme(&guarded().branch().remove(BLOG).check()), "orphaned");
    assert_eq!(fate_of_theme(&guarded().branch().remove(THEME).edit(BLOG, "Prune=false, ", "").check()), "deleted");
    let own = "  annotations: {argocd.argoproj.io/sync-options: Prune=true}\n";
    assert_eq!(fate_of_theme(&guarded().append(THEME, own).branch().remove(THEME).check()), "deleted");
}

#[test]
fn the_empty_guard_defers_unless_it_is_switched_off() {
    for (policy, fate) in [("prune: true", "deferred"), ("prune: true, allowEmpty: true", "deleted")] {
        let repo = blog();
        repo.edit(BLOG, "prune: true", policy).write("blog/README.md", "").branch();
        assert_eq!(fate_of_theme(&repo.remove(THEME).remove("blog/posts.yaml").check()), fate);
    }
    let run = blog().branch().remove("blog").check();
    assert_eq!((run.rules(), run.fates()), (vec!["missing-path".into()], vec![]));
}

#[test]
fn only_the_live_finalizer_cascades() {
    for (finalizer, fate) in
        [(".io/background]", "deleted"), (".io/foreground]", "deleted"), (".io/other]", "orphaned")]
    {
        let repo = blog();
        repo.edit(BLOG, ".io]", finalizer).edit(BLOG, AUTOMATED, "").branch();
        assert_eq!(fate_of_theme(&repo.remove(BLOG).check()), fate, "{finalizer}");
    }
    let repo = blog();
    repo.edit(BLOG, FINALIZER, "").branch().edit(BLOG, "name: blog", "name: journal");
    assert_eq!(fate_of_theme(&repo.check()), "moved");
}

#[test]
fn an_orphaned_application_goes_on_pruning() {
    let repo = blog();
    repo.edit(BLOG, FINALIZER, "  annotations: {argocd.argoproj.io/sync-options: Prune=false}\n").branch();
    assert_eq!(fate_of_theme(&repo.remove(BLOG).remove(THEME).check()), "deleted");
}

#[test]
fn the_old_spec_may_meet_the_new_files() {
    let repo = blog();
    repo.branch().rename(THEME, "blog/look/theme.yaml").append(BLOG, "    directory: {recurse: true}\n");
    assert_eq!(fate_of_theme(&repo.check()), "recreated?");
}

#[test]
fn force_and_replace_together_recreate_on_every_sync() {
    for (own, inherited, fates) in [
        ("Replace=true", "", &[][..]),
        ("Force=true", "", &[]),
        ("Force=true", "Replace=true", &["recreated PersistentVolumeClaim/web/data"]),
    ] {
        let repo = blog();
        let marks = format!("  annotations: {{argocd.argoproj.io/sync-options: {own}}}\n");
        with_options(repo.write("blog/data.yaml", object("PersistentVolumeClaim", "data") + &marks), inherited);
        assert_eq!(repo.branch().append(THEME, "data: {a: b}\n").check().fates(), fates, "{own} {inherited}");
    }
}

#[test]
fn both_spellings_of_a_destination_are_one_cluster() {
    let secret = "  labels: {argocd.argoproj.io/secret-type: cluster}\n\
                  stringData: {name: edge, server: 'https://edge.example.com', config: hunter2}\n";
    for (from, to, fate) in [
        ("name: in-cluster", "server: 'https://kubernetes.default.svc'", "stays"),
        ("name: edge", "server: 'https://edge.example.com'", "stays"),
        ("name: in-cluster", "name: edge", "orphaned"),
    ] {
        let repo = blog();
        repo.write("argo/edge.yaml", object("Secret", "edge") + secret).edit(BLOG, "name: in-cluster", from);
        let run = repo.branch().edit(BLOG, from, to).check();
        assert_eq!(fate_of_theme(&run), fate, "{from} to {to}");
        assert!(!run.stdout.contains("hunter2"));
    }
}

#[test]
fn a_removal_behind_a_pin_waits_for_the_pin() {
    let repo = blog();
    repo.commit("Release").git(&["tag", "v1.0.0"]);
    repo.edit(BLOG, "HEAD", "v1.0.0").branch();
    assert_eq!(fate_of_theme(&repo.remove(THEME).check()), "deferred");
    assert_eq!(fate_of_theme(&repo.edit(BLOG, "v1.0.0", "main").check()), "deleted");
}

#[test]
fn a_directory_is_read_as_argo_cd_reads_it() {
    let repo = blog();
    repo.write("blog/.hidden.yml", object("ConfigMap", "hidden"))
        .write("blog/one.json", r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}"#)
        .write("blog/list.yaml", "kind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: item}}]\n")
        .write("blog/skipped.yaml", "# +argocd:skip-file-rendering\n".to_owned() + &object("ConfigMap", "skipped"))
        .write("blog/values.yaml", "replicas: {{ two }\n")
        .write("blog/job.yaml", "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: run-}\n")
        .write("blog/deep/er.yaml", object("ConfigMap", "deep"));
    assert_eq!(rendered(&repo, "ConfigMap"), ["hidden", "item", "json", "posts", "theme"]);
    repo.append(BLOG, "    directory: {recurse: true, include: '{*er,theme,posts}.yaml', exclude: 'p*'}\n");
    assert_eq!(rendered(&repo, "ConfigMap"), ["deep", "theme"]);
}

#[test]
fn what_argo_cd_cannot_build_fails_and_loses_nothing() {
    let kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [posts.yaml]\n";
    for (file, text, source) in [
        ("blog/notes.json", "{}", ""),
        ("blog/theme.yaml", "apiVersion: v1\nkind: [\nmetadata: {}\n", ""),
        ("blog/kustomization.yaml", kustomization, "    directory: {recurse: true}\n"),
        ("blog/kustomization.yaml", kustomization, "    kustomize: {namePrefix: a}\n    helm: {releaseName: b}\n"),
        ("blog/README.md", "", "    kustomize: {namePrefix: a}\n"),
    ] {
        let run = blog().branch().write(file, text).append(BLOG, source).check();
        assert!(run.rules().contains(&"render-failure".into()), "{file} {source}");
        assert!(run.fates().iter().all(|fate| fate.contains('?')), "{file} {source}");
    }
}

#[test]
fn overrides_replace_the_kustomizations_own_fields() {
    let repo = blog();
    repo.write("blog/kustomization.yaml", "namePrefix: old-\nnameSuffix: -x\nresources: [posts.yaml]\n")
        .write("extra/kustomization.yaml", "kind: Component\nresources: [extra.yaml]\n")
        .write("extra/extra.yaml", object("ConfigMap", "extra"))
        .append(BLOG, "    directory: {recurse: false}\n    kustomize:\n      namePrefix: new-\n")
        .append(BLOG, "      components: [../extra, ../gone]\n      ignoreMissingComponents: true\n")
        .append(BLOG, "      commonLabels: {team: web}\n      images: ['nginx=mirror/nginx:2']\n");
    assert_eq!(rendered(&repo, "ConfigMap"), ["new-extra-x", "new-posts-x"]);
    repo.write("blog/.argocd-source.yaml", "path: extra\nkustomize: {namePrefix: all-, nameSuffix: -y}\n");
    repo.branch().write("blog/.argocd-source-blog.yaml", "kustomize:\n  namePrefix: own-\n");
    assert_eq!(rendered(&repo, "ConfigMap"), ["own-extra-y", "own-posts-y"]);
    assert_eq!(repo.check().findings(), ["unexpected-deletion blog/.argocd-source-blog.yaml:2"]);
}

#[test]
fn the_load_restrictor_holds_only_where_the_settings_show_it() {
    for (settings, rules) in [
        (None, &[][..]),
        (Some("url: x"), &["render-failure"]),
        (Some("kustomize.buildOptions: --load-restrictor LoadRestrictionsNone"), &[]),
    ] {
        let repo = blog();
        if let Some(data) = settings {
            repo.write(
                "argo/settings.yaml",
                object("ConfigMap", "argocd-cm") + &format!("  namespace: argocd\ndata: {{{data}}}\n"),
            );
        }
        repo.write("blog/kustomization.yaml", "resources:\n- posts.yaml\n")
            .write("shared.yaml", object("ConfigMap", "shared"));
        assert_eq!(repo.branch().append("blog/kustomization.yaml", "- ../shared.yaml\n").check().rules(), rules);
    }
}

#[test]
fn sources_add_up_and_each_may_be_unseen() {
    let local = format!("  - {{repoURL: '{ORIGIN}', path: look}}\n");
    let remote = "  - {repoURL: 'https://charts.example.com', chart: db, targetRevision: 1.0.0}\n";
    let several = || {
        let repo = blog();
        repo.rename(THEME, "look/theme.yaml");
        repo.append(BLOG, &format!("  sources:\n  - {{repoURL: '{ORIGIN}', path: blog}}\n{local}{remote}")).branch();
        repo
    };
    assert_eq!(several().edit(BLOG, &local, "").check().findings(), ["unexpected-deletion argo/blog.yaml:18"]);
    assert_eq!(several().edit(BLOG, remote, "").check().rules(), ["unverified-deletion"]);
    assert_eq!(several().edit(BLOG, "1.0.0", "1.1.0").check().rules(), ["unverified"]);
}

#[test]
fn programs_are_unseen_and_their_edits_unverified() {
    let repo = blog();
    repo.append(BLOG, "    plugin: {name: tanka}\n").branch();
    assert_eq!(repo.remove(THEME).check().rules(), ["deletion", "unverified"]);
}

#[test]
fn marks_and_specs_that_argo_cd_ignores_or_rejects_are_reported() {
    for (file, old, new, rule) in [
        (THEME, "theme\n", "theme\n  annotations: {argocd.argoproj.io/sync-option: Prune=false}\n", "protection-typo"),
        (
            THEME,
            "theme\n",
            "theme\n  annotations: {argocd.argoproj.io/sync-options: Prune=false;Delete=false}\n",
            "protection-typo",
        ),
        (THEME, "theme\n", "theme\n  labels: {argocd.argoproj.io/sync-options: Prune}\n", "protection-typo"),
        (BLOG, "true}\n", "true}\n    syncOptions: [PruneLast=true, delete=false]\n", "protection-typo"),
        (BLOG, "  project: default\n", "", "invalid-spec"),
        (BLOG, "prune: true", "prune: true, selfHeal: 'true'", "invalid-spec"),
        (BLOG, "prune: true", "selfHeal: true", "no-prune"),
    ] {
        assert_eq!(blog().branch().edit(file, old, new).check().rules(), [rule], "{new}");
    }
}

#[test]
fn helm_values_are_laid_in_argo_cds_order() {
    let repo = rooted();
    let name =
        "{{ .Release.Name }}-{{ .Values.a }}-{{ .Values.b }}-{{ .Values.c }}-{{ kindOf .Values.d }}-{{ .Values.e }}";
    repo.write("chart/Chart.yaml", "apiVersion: v2\nname: blog\nversion: 1.0.0\n")
        .write("chart/values.yaml", "{a: chart, b: chart, c: chart, d: chart}\n")
        .write("chart/templates/map.yaml", object("ConfigMap", name))
        .write("values/1.yaml", "{a: one, b: one}\n")
        .write("values/2.yaml", "{a: two, c: two}\n")
        .write("chart/word.txt", "file")
        .write(BLOG, application("blog", "chart"))
        .append(
            BLOG,
            "    helm:\n      valueFiles: ['/values/*.yaml', gone.yaml]\n      ignoreMissingValueFiles: true\n",
        )
        .append(BLOG, "      values: 'a: ignored'\n      valuesObject: {b: object, c: object}\n")
        .append(
            BLOG,
            "      parameters: [{name: c, value: $ARGOCD_APP_NAME}, {name: d, value: '1', forceString: true}]\n",
        )
        .append(BLOG, "      fileParameters: [{name: e, path: word.txt}]\n");
    assert_eq!(rendered(&repo, "ConfigMap"), ["blog-two-object-blog-string-file"]);
    let run = repo.branch().edit(BLOG, "Files: true", "Files: false").check();
    assert_eq!(run.findings(), ["render-failure argo/blog.yaml:17"]);
}

#[test]
fn applications_that_are_applied_by_hand_are_found() {
    let repo = blog();
    repo.remove("argo/root.yaml").write("argo/shop.yaml", application("shop", "shop"));
    repo.write("shop/map.yaml", object("ConfigMap", "shop")).git(&["remote", "remove", "origin"]);
    assert_eq!(repo.branch().append(THEME, "data: {}\n").check().rules(), NOTHING);
    assert_eq!(fate_of_theme(&repo.remove(BLOG).check()), "deleted");
}

#[test]
fn an_unseen_chart_is_pruned_when_its_namespace_or_name_changes() {
    for (old, new, rule) in [
        ("namespace: web", "namespace: www", "unverified-deletion"),
        ("chart: db", "chart: db\n    helm: {releaseName: other}", "unverified-deletion"),
        ("chart: db", "chart: db\n    helm: {releaseName: blog, valuesObject: {size: 2}}", "unverified"),
    ] {
        let rules = blog().edit(BLOG, "path: blog", "chart: db").branch().edit(BLOG, old, new).check().rules();
        assert_eq!(rules.last().unwrap(), rule, "{new}");
    }
}

#[test]
fn the_comment_that_hides_a_file_is_blamed() {
    let run = blog().branch().append(THEME, "# +argocd:skip-file-rendering\n").check();
    assert_eq!(run.findings(), ["unexpected-deletion blog/theme.yaml:5"]);
}

#[test]
fn an_inflated_chart_is_the_same_in_another_mirror() {
    let repo = blog();
    repo.write("blog/kustomization.yaml", "helmCharts:\n- name: db\n  repo: https://a.example.com\n").branch();
    assert_eq!(repo.edit("blog/kustomization.yaml", "//a.", "//b.").check().rules(), ["unverified"]);
}
