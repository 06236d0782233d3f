//! Random stacks of overlays, built by both programs.
//!
//! `KUSTOMIZE_CASES` says how many, and `KUSTOMIZE_SEED` which one comes first.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use prunelint::kustomize::{Kustomize, Options};
use prunelint::manifest::{Fault, Node};
use prunelint::snapshot::MemoryFiles;

use crate::support::{self, Tree};

type Grammar = HashMap<&'static str, Vec<String>>;

#[test]
fn random_overlays_build_as_kustomize_builds_them() {
    if !support::has_kustomize() {
        return;
    }
    let setting = |name, default| std::env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let (first, count) = (setting("KUSTOMIZE_SEED", 0), setting("KUSTOMIZE_CASES", 40));
    // One engine for all, so that a stale cache shows up as a difference.
    let (grammar, engine) = (grammar(), support::engine());
    let (mut differing, mut built) = (Vec::new(), 0);
    for seed in first..first + count {
        let mut stack = Stack { grammar: &grammar, engine: &engine, random: Rng::with_seed(seed), tree: Tree::new() };
        let top = stack.grow();
        let (ours, theirs) = (stack.build(&top), support::real_build(&stack.tree, &top));
        built += u64::from(theirs.is_ok());
        if ours.as_ref().ok() != theirs.as_ref().ok() {
            let ours = ours.map_or_else(|fault| format!("{fault}\n"), |nodes| support::print(&nodes));
            let theirs = theirs.map_or_else(|error| error, |nodes| support::print(&nodes));
            println!("=== seed {seed}, building {top}");
            stack.tree.iter().for_each(|(path, content)| println!(">>> {path}\n{content}"));
            let alike = theirs.lines().zip(ours.lines()).take_while(|(theirs, ours)| theirs == ours).count();
            println!("they part at line {}\n--- kustomize\n{theirs}\n--- ours\n{ours}", alike + 1);
            differing.push(seed);
        }
    }
    println!("{count} cases, of which kustomize built {built}");
    assert!(differing.is_empty(), "the builds differ for the seeds {differing:?}");
    assert!(count < 20 || built * 2 > count, "too few cases build for the test to mean much");
}

fn grammar() -> Grammar {
    let (mut grammar, mut symbol) = (Grammar::new(), "");
    let text = include_str!("grammar.txt");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match (line.strip_prefix("    "), line.strip_prefix("  ")) {
            (Some(more), _) => *grammar.get_mut(symbol).unwrap().last_mut().unwrap() += &format!(" {more}"),
            (_, Some(choice)) => {
                grammar.entry(symbol).or_default().push(choice.replace("\\n", "\n").replace("\\t", "  "))
            }
            _ => {
                let mut words = line.split(' ');
                symbol = words.next().unwrap().trim_end_matches(':');
                grammar.entry(symbol).or_default().extend(words.map(String::from));
            }
        }
    }
    grammar
}

struct Stack<'a> {
    grammar: &'a Grammar,
    engine: &'a Kustomize,
    random: Rng,
    tree: Tree,
}

impl Stack<'_> {
    fn build(&self, directory: &str) -> Result<Vec<Node>, Fault> {
        self.engine.build_directory(&MemoryFiles::new(&self.tree), directory, Options::default()).map(support::nodes)
    }

    /// Adds layers on top of each other, and names the last.
    fn grow(&mut self) -> String {
        let count = self.random.usize(1..5);
        for level in 0..count {
            let directory = format!("l{level}");
            let mut fields = BTreeMap::from([("resources".to_owned(), "[]".to_owned())]);
            self.write(&directory, &fields);
            for lower in (0..level).rev() {
                if lower + 1 == level || self.random.bool() {
                    self.try_field(&directory, &directory, &mut fields, |_| format!("resources: [../l{lower}]"));
                }
            }
            for _ in 0..self.random.usize(if level == 0 { 4..12 } else { 0..3 }) {
                self.try_field(&directory, &directory, &mut fields, |stack| {
                    stack.expand("resources: [<file:object>]", &directory)
                });
            }
            if self.random.u8(..3) == 0 {
                let component = format!("c{level}");
                let mut own = BTreeMap::from([("kind".into(), "Component".into()), ("resources".into(), "[]".into())]);
                self.write(&component, &own);
                self.try_field(&directory, &directory, &mut fields, |_| format!("components: [../{component}]"));
                self.add_fields(&component, &directory, &mut own);
            }
            self.add_fields(&directory, &directory, &mut fields);
        }
        format!("l{}", count - 1)
    }

    fn add_fields(&mut self, directory: &str, top: &str, fields: &mut BTreeMap<String, String>) {
        let mut wanted = self.random.usize(1..7);
        for _ in 0..30 {
            if wanted > 0 && self.try_field(directory, top, fields, |stack| stack.expand("<field>", directory)) {
                wanted -= 1;
            }
        }
    }

    /// Adds a field, or items to it. If that breaks the build it is nearly always taken back.
    fn try_field(
        &mut self,
        directory: &str,
        top: &str,
        fields: &mut BTreeMap<String, String>,
        field: impl FnOnce(&mut Self) -> String,
    ) -> bool {
        let before = (self.tree.clone(), fields.clone());
        let field = field(self);
        let (key, value) = field.split_once(": ").unwrap();
        let earlier = fields.get(key).and_then(|old| old.strip_suffix(']')).filter(|old| *old != "[");
        let value = earlier.map_or(value.into(), |earlier| format!("{earlier}, {}", &value[1..]));
        fields.insert(key.into(), value);
        self.write(directory, fields);
        let is_kept = self.build(top).is_ok() || self.random.u8(..25) == 0;
        if !is_kept {
            (self.tree, *fields) = before;
        }
        is_kept
    }

    fn write(&mut self, directory: &str, fields: &BTreeMap<String, String>) {
        let text = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        self.tree.insert(format!("{directory}/kustomization.yaml"), text);
    }

    fn expand(&mut self, template: &str, directory: &str) -> String {
        let Some((before, (reference, after))) =
            template.split_once('<').and_then(|(a, b)| Some((a, b.split_once('>')?)))
        else {
            return template.into();
        };
        let (form, symbol) = reference.split_once(':').unwrap_or(("", reference));
        let choice = self.random.choice(&self.grammar[symbol]).unwrap();
        let text = self.expand(choice, directory);
        let text = match form {
            "file" => {
                let name = format!("{symbol}{}.yaml", self.tree.len());
                self.tree.insert(format!("{directory}/{name}"), text);
                name
            }
            "text" => serde_json::Value::from(text).to_string(),
            "maybe" if self.random.bool() => String::new(),
            _ => text,
        };
        [before, &text, &self.expand(after, directory)].concat()
    }
}
