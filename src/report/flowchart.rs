//! A Mermaid flowchart whose labels stay text.

use super::prelude::*;

const LONGEST_LABEL: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Plain,
    /// Where things start.
    Cause,
    Alarm,
}

#[derive(Default)]
pub struct Flowchart {
    nodes: Vec<String>,
    edges: Vec<String>,
}

impl Flowchart {
    /// Adds a node with these lines of text, and gives its number.
    pub fn node(&mut self, lines: &[&str], class: Class) -> usize {
        let label: Vec<_> = lines.iter().map(|line| escaped(line)).collect();
        let class = match class {
            Class::Plain => "",
            Class::Cause => ":::cause",
            Class::Alarm => ":::alarm",
        };
        let number = self.nodes.len();
        self.nodes.push(format!("  n{number}[\"{}\"]{class}", label.join("<br>")));
        number
    }

    pub fn object(&mut self, id: &ObjectId, remarks: &[&str], class: Class) -> usize {
        let name = id.to_string().split_off(id.kind.len() + 1);
        self.node(&[&[id.kind.as_str(), &name], remarks].concat(), class)
    }

    pub fn edge(&mut self, from: usize, to: usize, label: &str) {
        let label = if label.is_empty() { String::new() } else { format!("|{}|", escaped(label)) };
        self.edges.push(format!("  n{from} -->{label} n{to}"));
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn lines(self) -> Vec<String> {
        // Both text and fill are set, so that they read in a light theme and in a dark one.
        let classes = [
            "  classDef cause fill:#fff8c5,stroke:#9a6700,color:#1f2328".into(),
            "  classDef alarm fill:#ffebe9,stroke:#cf222e,color:#1f2328".into(),
        ];
        // The default width would break names at their hyphens.
        let head = [r#"%%{init: {"flowchart": {"wrappingWidth": 400}}}%%"#.into(), "flowchart LR".into()];
        [head.into(), self.nodes, self.edges, classes.into()].concat()
    }
}

fn escaped(text: &str) -> String {
    let escape = |character: char| match character.is_ascii_punctuation() && !"-./,".contains(character) {
        true => format!("#{};", u32::from(character)),
        false => character.into(),
    };
    clipped(&printable(text), LONGEST_LABEL).chars().map(escape).collect()
}
