//! Templates with what they give, which holds without helm and is checked against it where it is installed.

use prunelint::helm::template::functions::Library;
use prunelint::helm::template::{Budget, Dialect, Executor, MissingKey, Template};

use crate::support::{self, Snippets};

/// Each line of `cases.txt` is a template, ` ⟶ `, and its output as a JSON string or the word `fails`.
#[test]
fn recorded_templates_give_what_helm_gives() {
    let lines = include_str!("cases.txt").lines().filter_map(|line| line.split_once(" ⟶ "));
    let (cases, expected): (Vec<_>, Vec<Option<String>>) =
        lines.map(|(case, output)| (case.replace('¶', "\n"), serde_json::from_str(output).ok())).unzip();
    let ours = Snippets(&cases).ours();
    let theirs = support::has_helm().then(|| Snippets(&cases).theirs(&ours));
    let mut wrong = Vec::new();
    for (program, results) in [("ours", Some(ours)), ("helm", theirs)] {
        let compared = results.into_iter().flatten().zip(&expected).zip(&cases);
        let differing = compared.filter(|((result, expected), _)| result.as_ref().ok() != expected.as_ref());
        wrong.extend(differing.map(|((result, _), case)| format!("{case}\n  {program}: {result:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each chart in `charts.txt` follows a line `=== NAME`. Its file `expected` is the output, or `error` part of ours.
#[test]
fn recorded_charts_give_what_helm_gives() {
    for case in include_str!("charts.txt").split("=== ").skip(1) {
        let (name, mut tree) = (case.lines().next().unwrap(), support::tree(case));
        let (expected, error) = (tree.remove("expected"), tree.remove("error"));
        // Helm's blank lines differ from one kind of document to the next, and mean nothing.
        let lines = |text: &String| text.lines().filter(|it| !it.is_empty()).map(String::from).collect::<Vec<_>>();
        let ours = support::ours(&tree);
        assert_eq!(ours.as_ref().ok().map(lines), expected.as_ref().map(lines), "{name}: {ours:?}");
        assert!(error.is_none_or(|part| ours.as_ref().is_err_and(|it| it.contains(part.trim()))), "{name}: {ours:?}");
        if support::has_helm() {
            assert_eq!(support::theirs(&tree).ok(), ours.ok(), "{name}");
        }
    }
}

/// Reports mask what is recorded here, so a function that goes unrecorded can print a secret.
#[test]
fn what_any_alias_of_a_function_derives_is_recorded() {
    let dialect = Dialect { delimiters: ["{{", "}}"], library: Library::of_helm(), missing_key: MissingKey::Zero };
    for call in [
        r#"regexReplaceAll "<" . "-""#,
        r#"mustRegexReplaceAll "<" . "-""#,
        r#"mustRegexFind "[a-z]+" ."#,
        r#"regexFindAll "[a-z]+" . -1"#,
        r#"splitn "<" 2 ."#,
        r#"trimall "p" ."#,
        "mustToJson .",
    ] {
        let (template, budget) = (Template::parse(&format!("{{{{ {call} }}}}"), dialect).unwrap(), Budget::default());
        let mut executor = Executor::new(dialect, &budget);
        executor.add("main", &template, 0);
        executor.execute("main", &"pass<word".into(), &mut String::new()).unwrap();
        assert!(executor.derived.take().iter().any(|(text, _)| text == "pass<word"), "{call}");
    }
}
