use super::*;
use crate::manifest::{self, Span};

const LENIENT: Dialect = Dialect::ApplicationSet { is_strict: false };

fn run(source: &str, dialect: Dialect) -> Result<Output, TemplateError> {
    let data = "{name: My_App.v2, n: 3, tags: [b, a, b], labels: {env: prod}, path: {segments: [apps, shop]}}";
    let data = dialect.data(&manifest::parse(data, Span::start_of("data")).unwrap()[0]);
    let output = Template::parse(source, dialect).and_then(|template| template.execute(&data, &Budget::default()));
    output.map_err(TemplateError::at(Span::start_of("template")))
}

#[test]
fn functions_give_what_sprig_gives() {
    for (action, expected) in [
        (".name | normalize", "my-app.v2"),
        (".name | slugify 7", "my-app"),
        (".name | slugify 5 false", "my-ap"),
        (r#".name | lower | replace "_" "-" | trunc 6"#, "my-app"),
        (".name | trunc -2", "v2"),
        ("substr 3 6 .name", "App"),
        (r#".missing | default "x" | quote"#, r#""x""#),
        (".missing", "<no value>"),
        (r#"index .labels "tier""#, ""),
        ("index .path.segments 1 | title", "Shop"),
        (r#"dig "labels" "env" "dev" ."#, "prod"),
        (r#"dig "labels" "tier" "web" ."#, "web"),
        (r#".tags | uniq | sortAlpha | join ",""#, "a,b"),
        (r#"without .tags "b" | toJson"#, r#"["a"]"#),
        (r#"ternary "y" "n" (has "a" .tags)"#, "y"),
        (r#"printf "%s-%02d" .labels.env (add .n 1)"#, "prod-04"),
        (r#"(split "." .name)._1"#, "v2"),
        (r#"regexReplaceAll "^(.*)_.*$" .name "${1}!""#, "My!"),
        (".labels | toYaml | nindent 2", "\n  env: prod"),
        (r#"(fromYaml "a: [1]").a | first"#, "1"),
        (r#""a/b/c.yaml" | dir | base"#, "b"),
        (r#".name | b64enc | b64dec | eq .name"#, "true"),
        (r#""" | sha256sum | trunc 8"#, "e3b0c442"),
    ] {
        let text = run(&format!("{{{{ {action} }}}}"), LENIENT).map(|output| output.text);
        assert_eq!(text, Ok(expected.into()), "{action}");
    }
}

#[test]
fn a_fault_is_told_from_what_cannot_be_known() {
    let strict = Dialect::ApplicationSet { is_strict: true };
    for source in ["{{ .missing }}", "{{ if }}", "{{ div 1 0 }}", "{{ upper .tags }}"] {
        assert!(matches!(run(source, strict), Err(TemplateError::Failed(it)) if !it.is_past_a_limit), "{source}");
    }
    for source in ["{{ randAlpha 5 }}", "{{ now }}"] {
        assert!(matches!(run(source, strict), Err(TemplateError::UnknownFunction(..))), "{source}");
    }
}

#[test]
fn output_lines_lead_back_to_the_template() {
    let source = "a\n<<- range inputs.tags >>\n<< . >>\n<<- end ->>\n\n\n!\nz";
    let output = run(source, Dialect::ResourceSet).unwrap();
    assert_eq!((output.text.as_str(), output.lines), ("a\nb\na\nb!\nz", vec![0, 2, 2, 2, 7]));
}

#[test]
fn work_is_bounded() {
    for source in [
        "{{ range 100000 }}{{ range 100000 }}{{ end }}{{ end }}",
        r#"{{ $x := "ab" }}{{ range 99 }}{{ $x = print $x $x }}{{ end }}"#,
        "{{ $x := 1 }}{{ range 99 }}{{ $x = list $x $x }}{{ end }}{{ $x }}",
        "{{ $x := 1 }}{{ range 99999 }}{{ $x = list $x }}{{ end }}{{ toJson $x }}",
        r#"{{ repeat 99999999999 "x" }}"#,
        "{{ until 99999999999 }}",
        r#"{{ $x := repeat 99999 "x" }}{{ replace "x" $x $x }}"#,
        r#"{{ printf (repeat 9999 "%60000[1]d") 1 }}"#,
    ] {
        assert!(matches!(run(source, LENIENT), Err(TemplateError::Failed(it)) if it.is_past_a_limit), "{source}");
    }
}
