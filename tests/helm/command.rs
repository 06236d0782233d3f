//! `prunelint template`, with no Git and no other program.

use std::path::Path;
use std::process::Command;

use crate::support;

const CHART: &str = "
>>> values.yaml
{a: 1, b: default}
>>> one.yaml
{b: one, c: one}
>>> two.yaml
{c: two}
>>> crds/c.yaml
kind: Definition
>>> templates/a.yaml
# {{ .Release.Name }} {{ .Release.Namespace }} {{ toJson .Values }} {{ kindOf .Values.a }}
# {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has `x/v1` }} {{ .Values.fails | empty | or (and .Values.fails (fail `asked to`)) }}
";

fn run(directory: &Path, arguments: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prunelint"));
    let output =
        command.arg("template").args(arguments.split(' ')).current_dir(directory).env_clear().output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn it_takes_helms_flags() {
    let chart = support::write(&support::tree(CHART));
    let plain = "# release-name default {\"a\":1,\"b\":\"default\"} float64\n# 36 false true\n";
    assert_eq!(
        run(chart.path(), "."),
        (Some(0), format!("---\n# Source: top/templates/a.yaml\n{plain}"), String::new())
    );
    let flags = "shop . -n apps -f one.yaml --values two.yaml --set a=2,d={x,1} --set-string e=3 --kube-version 1.30 \
                 --api-versions x/v1 --include-crds";
    let (_, printed, _) = run(chart.path(), flags);
    assert!(printed.starts_with("---\n# Source: top/crds/c.yaml\n"), "{printed}");
    let values = r#"{"a":2,"b":"one","c":"two","d":["x",1],"e":"3"}"#;
    assert!(printed.ends_with(&format!("# shop apps {values} int64\n# 30 true true\n")), "{printed}");
}

#[test]
fn a_dash_is_standard_input() {
    let chart = support::write(&support::tree(CHART));
    let values = std::fs::File::open(chart.path().join("two.yaml")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_prunelint"));
    let output = command.args(["template", ".", "-f", "-"]).current_dir(chart.path()).stdin(values).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains(r#""c":"two""#));
}

#[test]
fn it_reads_an_archive() {
    let chart = support::write(&support::tree(CHART));
    let file = std::fs::File::create(chart.path().join("top.tgz")).unwrap();
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(file, flate2::Compression::fast()));
    for name in ["Chart.yaml", "values.yaml", "templates/a.yaml"] {
        archive.append_path_with_name(chart.path().join(name), format!("top/{name}")).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap();
    assert_eq!(run(chart.path(), "top.tgz"), run(chart.path(), "."));
}

#[test]
fn it_exits_with_1_where_helm_fails_and_with_2_for_no_chart() {
    let chart = support::write(&support::tree(CHART));
    for (arguments, status, words) in [
        (". --set fails=true", 1, "error: top/templates/a.yaml:2: asked to"),
        (". --set fails", 1, "KEY=VALUE"),
        (". -f none.yaml", 1, "none.yaml"),
        ("Bad_Name .", 1, "a release's name"),
        ("crds", 1, "crds:1: `crds` has no Chart.yaml"),
        ("none", 2, "there is no none"),
    ] {
        let (found, printed, complaint) = run(chart.path(), arguments);
        assert!(found == Some(status) && printed.is_empty() && complaint.contains(words), "{arguments}: {complaint}");
    }
}
