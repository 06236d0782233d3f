//! Values that cannot be read, but whose paths are known.

use super::fixture::*;
use crate::support::Repo;

const CIPHERTEXT: &str = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";

/// A release whose chart needs `auth.password`, with a value from a Secret that no owner applies.
fn taking(target_path: &str) -> Repo {
    let repo = local();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: made}\nstringData:\n  password: ";
    repo.write(
        "charts/wiki/templates/login.yaml",
        format!("{secret}{{{{ required \"no\" .Values.auth.password }}}}\n"),
    );
    repo.append(RELEASE, &format!("  valuesFrom: [{{kind: Secret, name: login, valuesKey: a{target_path}}}]\n"));
    repo
}

#[test]
fn a_target_path_leaves_the_rest_of_the_release_in_view() {
    let repo = taking(", targetPath: auth.password");
    assert_eq!(repo.branch().append(RELEASE, NO_PERSISTENCE).check().fates(), deleted(CLAIM));
}

#[test]
fn a_switch_or_a_value_that_the_chart_rejects_does_not() {
    for (path, template) in [("auth.enabled", ""), ("auth.password", "{{ if lt .Values.auth.password 3 }}{{ end }}")] {
        let repo = taking(&format!(", targetPath: {path}"));
        repo.write("charts/wiki/templates/login.yaml", template).branch();
        let run = repo.append(RELEASE, "  values: {service: false}\n").check();
        assert_eq!((run.rules(), run.fates()), (vec!["unverified".into()], vec![]), "{path}");
    }
}

#[test]
fn an_encrypted_values_file_shows_its_paths_and_a_change_to_it_is_unverified() {
    let encrypted = |ciphertext: &str| {
        let repo = taking("");
        let generator = "secretGenerator: [{name: login, namespace: wiki, files: [a=a.enc], options: {disableNameSuffixHash: true}}]";
        repo.write("apps/wiki/kustomization.yaml", format!("resources: [release.yaml]\n{generator}\n"));
        repo.write("apps/wiki/a.enc", format!("auth:\n  password: {ciphertext}\nsops:\n  mac: {CIPHERTEXT}\n"))
            .branch();
        repo
    };
    assert_eq!(encrypted(CIPHERTEXT).append(RELEASE, NO_PERSISTENCE).check().fates(), deleted(CLAIM));
    assert_eq!(encrypted(CIPHERTEXT).edit("apps/wiki/a.enc", "AAAA", "BBBB").check().rules(), ["unverified"]);
    let run = encrypted(&CIPHERTEXT.replace("str]", "bool]")).append(RELEASE, "  values: {service: false}\n").check();
    assert_eq!((run.rules(), run.fates()), (vec!["unverified".into()], vec![]));
}
