//! Stand-ins for values that cannot be read but whose paths are known, so that the rest of a release is still seen.

use ecow::eco_format;

use crate::manifest::{Node, Span};
use crate::render::charts::values;

const CIPHERTEXT: &str = "ENC[AES256_GCM,";
/// A key with one of these endings switches objects on or off, so no placeholder can stand for its value.
const SWITCHES: [&str; 7] = ["enable", "enabled", "disabled", "create", "install", "keep", "installcrds"];

/// The values that a `targetPath` sets.
pub fn at_path(target: &Node) -> Option<Node> {
    let mut values = Node::empty_map(target.span);
    values::set(&mut values, target.text(), placeholder(target.text(), target.span)?).ok()?;
    Some(values)
}

/// A values file that SOPS has encrypted, which shows its keys and the type of each value.
pub fn in_encrypted_file(file: &Node) -> Option<Node> {
    file.get("sops")?;
    let fields = file.fields().iter().filter(|field| field.key != "sops");
    replaced(&Node::map(fields.map(|field| (field.key.as_str(), field.node.clone())), file.span), "")
}

fn replaced(node: &Node, path: &str) -> Option<Node> {
    if node.text().starts_with(CIPHERTEXT) {
        placeholder(path, node.span).filter(|_| node.text().ends_with("type:str]"))
    } else if !node.items().is_empty() {
        // SOPS keeps a comment in a list as an item.
        let items = node.items().iter().filter(|item| !item.text().ends_with("type:comment]")).enumerate();
        let items = items.map(|(index, item)| replaced(item, &format!("{path}.{index}")));
        Some(Node::seq(items.collect::<Option<Vec<_>>>()?, node.span))
    } else if !node.fields().is_empty() {
        let fields =
            node.fields().iter().map(|it| Some((it.key.as_str(), replaced(&it.node, &format!("{path}.{}", it.key))?)));
        Some(Node::map(fields.collect::<Option<Vec<_>>>()?, node.span))
    } else {
        Some(node.clone())
    }
}

/// It looks like a variable that only the cluster has, and is treated like one wherever it ends up.
fn placeholder(path: &str, span: Span) -> Option<Node> {
    let is_a_switch = SWITCHES.iter().any(|switch| path.to_ascii_lowercase().ends_with(switch));
    let name = path.trim_start_matches('.').replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    (!is_a_switch).then(|| Node::string(eco_format!("${{values_{name}}}"), span))
}
