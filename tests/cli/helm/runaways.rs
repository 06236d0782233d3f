//! Charts that never end.

use super::fixture::*;

#[test]
fn one_runaway_release_is_a_failure_and_many_end_the_run() {
    let repo = local();
    let spin = r#"{{ if .Values.spin }}{{ range 99999999999 }}{{ $_ := repeat 9999 "x" }}{{ end }}{{ end }}"#;
    repo.write("charts/wiki/templates/spin.yaml", spin).branch().append(RELEASE, "  values: {spin: 1}\n");
    let run = repo.check();
    assert_eq!(run.rules(), ["render-failure"]);
    assert!(run.stdout.contains("limit of 20 million steps"), "{}", run.stdout);
    for number in 1..1000 {
        let release = MANIFEST.replacen("name: wiki", &format!("name: r{number}"), 1);
        repo.write(&format!("apps/wiki/{number}.yaml"), format!("{release}  values: {{spin: {number}}}\n"));
    }
    repo.check().assert_gives_up("s of processor time");
}
