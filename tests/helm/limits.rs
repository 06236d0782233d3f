//! Charts that never end, or that would fill the memory or the stack.

use crate::grammar::Grammar;
use crate::support::{self, Snippets};

#[test]
fn work_memory_and_depth_are_bounded() {
    let big = r#"{{ $x := repeat 9999999 "x" }}"#;
    let cases = [
        r#"{{ range 100000 }}{{ range 100000 }}{{ $_ := until 99 }}{{ end }}{{ end }}"#.into(),
        r#"{{ include "1" . }}"#.into(),
        r#"{{ template "2" }}{{ template "2" }}"#.into(),
        r#"{{ tpl "{{ tpl . . }}" "{{ tpl . . }}" }}"#.into(),
        r#"{{ $x := "ab" }}{{ range 99 }}{{ $x = print $x $x }}{{ end }}"#.into(),
        "{{ $x := 1 }}{{ range 99 }}{{ $x = list $x $x }}{{ end }}{{ toJson $x }}".into(),
        "{{ $x := 1 }}{{ range 99999 }}{{ $x = list (dict 1 $x) }}{{ end }}{{ $x }}".into(),
        r#"{{ $x := dict }}{{ $_ := set $x "x" $x }}{{ toYaml $x }}"#.into(),
        r#"{{ $x := dict }}{{ $_ := set $x "x" $x }}{{ deepCopy $x }}"#.into(),
        r#"{{ repeat 99999999999 "x" }}"#.into(),
        "{{ until 99999999999 }}".into(),
        "{{ randAlpha 99999999999 }}".into(),
        r#"{{ indent 99999999999 "x" }}"#.into(),
        r#"{{ printf (repeat 9999 "%999999[1]d") 1 }}"#.into(),
        r#"{{ regexMatch "(((.{99}){99}){99})" "" }}"#.into(),
        format!(r#"{big}{{{{ replace "x" $x $x }}}}"#),
        format!(r#"{big}{{{{ regexReplaceAll "x" $x $x }}}}"#),
        format!("{big}{{{{ join $x (until 9999) }}}}"),
        format!("{{{{ {}1{} }}}}", "(".repeat(9999), ")".repeat(9999)),
        format!("{{{{ 1{} }}}}", " | not".repeat(9999)),
        "{{ if 1 }}".repeat(9999),
    ];
    for (result, case) in Snippets(&cases).ours().into_iter().zip(&cases) {
        assert!(result.as_ref().is_err_and(|error| error.contains("the limit of")), "{case:.200}: {result:.200?}");
    }
}

#[test]
fn aliases_in_all_documents_share_the_steps() {
    let levels: String = (1..6).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let template = format!("{{{{ range 9999 }}}}\n---\na0: &a0 [x, x, x]\n{levels}{{{{ end }}}}");
    let error = support::ours(&support::tree(&format!(">>> templates/a.yaml\n{template}"))).unwrap_err();
    assert!(error.contains("million steps"), "{error}");
}

#[test]
fn schemas_and_values_that_take_too_long_are_refused() {
    let schema = |levels: usize, body: &str| {
        let reference = |to: usize| format!(r##"{{"$ref": "#/$defs/{to}"}}"##);
        let definition = |at: usize| format!(r#""{at}": {},"#, body.replace('@', &reference(at + 1)));
        let definitions = String::from_iter((0..levels).map(definition));
        let text = format!(r#"{{"allOf": [{}], "$defs": {{{definitions} "{levels}": false}}}}"#, reference(0));
        format!(">>> values.schema.json\n{text}")
    };
    let documents = format!(">>> values.yaml\n{}", "a: 1\n---\n".repeat(101));
    for chart in [schema(20_000, "@"), schema(24, r#"{"anyOf": [@, @]}"#), documents] {
        let error = support::ours(&support::tree(&chart)).unwrap_err();
        assert!(error.contains("the limit of"), "{error}");
    }
}

#[test]
fn deep_but_finite_recursion_and_long_chains_are_rendered() {
    let cases = [
        r#"{{ include "countdown" 900 | len }}"#.into(),
        format!("{{{{ if 0 }}}}{}{{{{ else }}}}last{{{{ end }}}}", "{{ else if 0 }}".repeat(9999)),
    ];
    assert_eq!(Snippets(&cases).ours(), [Ok("2592".into()), Ok("last".into())]);
}

#[test]
fn a_damaged_template_is_never_a_panic() {
    let (grammar, mut failures) = (Grammar::new(), 0);
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text: Vec<_> = grammar.text("snippet", seed).chars().collect();
        let at = random.usize(..text.len());
        match seed % 3 {
            0 => text.truncate(at),
            1 => _ = text.remove(at),
            _ => text.insert(at, random.choice("é\\\"'`().$|-{}\0".chars().collect::<Vec<_>>()).unwrap()),
        }
        let chart = support::tree(&format!(">>> templates/NOTES.txt\n{}", String::from_iter(text)));
        failures +=
            usize::from(support::ours(&chart).is_err_and(|error| error.starts_with("top/templates/NOTES.txt:")));
    }
    assert!(failures > 1000, "{failures}");
}
