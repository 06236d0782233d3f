//! What has to be done in the cluster, where no merge can do it.

use serde::Serialize;
use serde_json::json;

use super::{Edit, Operation, named};
use crate::manifest::ObjectId;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Instruction {
    /// A sentence without a full stop.
    pub text: String,
    /// For a POSIX shell.
    pub commands: Vec<String>,
}

impl Instruction {
    pub fn new(text: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Self {
        Self { text: text.into(), commands: commands.into_iter().collect() }
    }
}

/// One word for a shell, whatever the repository put into it.
fn word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-._/=,:".contains(it));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// `kubectl VERB` on the object, followed by `arguments`.
fn kubectl(verb: &str, id: &ObjectId, arguments: &[&str]) -> String {
    let kind = if id.kind == "PersistentVolumeClaim" { "pvc".into() } else { id.kind.to_ascii_lowercase() };
    let resource = format!("{kind}{}{}/{}", if id.group.is_empty() { "" } else { "." }, id.group, id.name);
    let namespace = format!("--namespace={}", id.namespace);
    let words = [verb, &resource].into_iter().chain(Some(namespace.as_str()).filter(|_| !id.namespace.is_empty()));
    format!("kubectl {}", Vec::from_iter(words.chain(arguments.iter().copied()).map(word)).join(" "))
}

impl Edit {
    /// The command that makes this edit to the live object.
    pub fn command(&self) -> String {
        if let Some((key, value)) = self.annotation() {
            return kubectl("annotate", &self.object, &["--overwrite", &format!("{key}={value}")]);
        }
        let value = match &self.operation {
            Operation::Set(value) => value.clone(),
            Operation::Append(item) => json!([item]),
            Operation::Remove(_) => json!(null),
        };
        let patch = self.path.iter().rev().fold(value, |inner, key| json!({key.as_str(): inner}));
        kubectl("patch", &self.object, &["--type=merge", "--patch", &patch.to_string()])
    }
}

fn acknowledge(id: &ObjectId) -> Instruction {
    Instruction::new(format!("Merge the change with the line `Prune-Allow: {id}` in its commit message"), [])
}

/// For an object that its controller no longer updates.
pub fn protect_live(id: &ObjectId, protection: &[Edit]) -> Vec<Instruction> {
    let text = format!("Protect `{id}` in the cluster, since its controller does not update it from Git");
    vec![Instruction::new(text, protection.iter().map(Edit::command)), acknowledge(id)]
}

/// Hands the volume of each old claim to the new one beside it. `subject` is what the finding is about.
pub fn rebind(claims: &[(ObjectId, ObjectId)], subject: &ObjectId) -> Vec<Instruction> {
    let patch = |old, spec| {
        let volume = kubectl("get", old, &["--output=jsonpath={.spec.volumeName}"]);
        format!("kubectl patch pv \"$({volume})\" --patch {}", word(&json!({"spec": spec}).to_string()))
    };
    let retain = claims.iter().map(|(old, _)| patch(old, json!({"persistentVolumeReclaimPolicy": "Retain"})));
    let reserve = claims.iter().map(|(old, new)| {
        patch(
            old,
            json!({"claimRef": {"namespace": new.namespace, "name": new.name, "uid": null, "resourceVersion": null}}),
        )
    });
    let (old, new) = (named(claims.iter().map(|(old, _)| old)), named(claims.iter().map(|(_, new)| new)));
    let rebind = format!(
        "Stop the pods that mount {old}, and rebind the volume to {new}, which must ask for the same class and access \
         modes, and for no more space"
    );
    vec![
        Instruction::new(format!("Retain the volume of {old}, so that it outlives the claim"), retain),
        Instruction::new(rebind, reserve),
        acknowledge(subject),
        Instruction::new(
            format!("See that {new} is bound to the old volume. {old} then holds nothing, and can be deleted"),
            claims.iter().map(|(_, new)| kubectl("get", new, &[])),
        ),
    ]
}

/// For data that is not on a claim which can be named here. `old` and `new` are phrases.
pub fn restore(old: &str, new: &str, subject: &ObjectId) -> Vec<Instruction> {
    vec![
        Instruction::new(format!("Add {new} in a merge of its own, and keep {old} in use"), []),
        Instruction::new(
            format!("Stop what writes to {old}, and copy its data to {new}, or restore a backup there"),
            [],
        ),
        acknowledge(subject),
    ]
}
