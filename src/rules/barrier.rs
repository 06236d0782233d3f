//! The words for an annotation that a merge does not deliver.

use crate::manifest::ObjectId;
use crate::render::{Barrier, BarrierKind};

/// Why it does not, as a clause.
pub fn reason(barrier: Barrier) -> &'static str {
    match barrier.kind {
        BarrierKind::IfNotPresent => "under `ssa: IfNotPresent`, Flux never updates an object that exists",
        BarrierKind::Excluded => "under `reconcile: disabled` or `ssa: Ignore`, Flux applies nothing to the object",
        BarrierKind::CreateOnly => "its owner creates the object and never updates it",
        BarrierKind::Duplicate => "its ApplicationSet generates that name twice, and updates neither",
        BarrierKind::IgnoredField => "its owner is told to ignore differences in that field",
        BarrierKind::Suspended => "its owner is suspended",
        BarrierKind::SuspendedSource => "its owner's source is suspended",
        BarrierKind::Pinned => "its owner is pinned to another revision",
        BarrierKind::Broken => "its owner does not build",
    }
}

/// The command that annotates the live object.
pub fn annotate_live(id: &ObjectId, (key, value): (&str, &str)) -> String {
    let kind = id.kind.as_str().to_ascii_lowercase();
    let resource = if id.group.is_empty() { kind } else { format!("{kind}.{}", id.group) };
    let mut command = "kubectl annotate --overwrite".to_owned();
    if !id.namespace.is_empty() {
        command += &format!(" --namespace={}", quoted(&id.namespace));
    }
    // No kind starts with a dash, so none can pass for a flag.
    let object = format!("{}/{}", resource.trim_start_matches('-'), id.name);
    format!("{command} {} {key}={value}", quoted(&object))
}

/// Names come from the repository, and the command is meant to be pasted into a shell.
fn quoted(word: &str) -> String {
    let printable: String = word.chars().filter(|c| !c.is_control()).collect();
    let is_plain = printable.chars().all(|c| c.is_ascii_alphanumeric() || "-./:_".contains(c));
    if is_plain { printable } else { format!("'{}'", printable.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_word_of_the_command() {
        let command =
            |group, namespace, name| annotate_live(&ObjectId::new(group, "Kind", namespace, name), ("k", "v"));
        assert_eq!(command("", "shop", "data"), "kubectl annotate --overwrite --namespace=shop kind/data k=v");
        assert_eq!(command("a.io", "", "$(id)'\nx"), r"kubectl annotate --overwrite 'kind.a.io/$(id)'\''x' k=v");
    }
}
