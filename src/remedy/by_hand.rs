//! What has to be done in the cluster, where no merge can do it.

use serde_json::{Value, json};

use super::{Edit, Operation, named, nested};
use crate::basics::grouped;
use crate::manifest::ObjectId;

/// One thing that a person has to do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    /// Hand the volume of the first claim to the second.
    Rebind(ObjectId, ObjectId),
    /// Copy the data of the first to the second. Both are phrases.
    Restore(String, String),
    /// Make an edit to the live object, since it would not arrive from Git. This says why, in one clause.
    EditLive(Edit, &'static str),
    /// Anything else, as a sentence.
    Other(String),
    /// What was done in the cluster cannot be seen, so the object has to be named in the change.
    Acknowledge(ObjectId),
}

pub struct Instruction {
    /// A sentence without a full stop.
    pub text: String,
    /// For a POSIX shell.
    pub commands: Vec<String>,
}

impl Instruction {
    fn new(text: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Self {
        Self { text: text.into(), commands: commands.into_iter().collect() }
    }
}

/// One word for a shell, whatever the repository put into it.
fn word(text: &str) -> String {
    let text = &text.replace(char::is_control, "");
    let is_plain = !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-._/=,:".contains(it));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// `kubectl VERB` on the object, followed by `arguments`.
fn kubectl(verb: &str, id: &ObjectId, arguments: &[&str]) -> String {
    let kind = if id.kind == "PersistentVolumeClaim" { "pvc".into() } else { id.kind.to_ascii_lowercase() };
    // No kind starts with a dash, so none can pass for a flag.
    let kind = kind.trim_start_matches('-');
    let resource = format!("{kind}{}{}/{}", if id.group.is_empty() { "" } else { "." }, id.group, id.name);
    let namespace = format!("--namespace={}", id.namespace);
    let words = [verb, &resource].into_iter().chain(Some(namespace.as_str()).filter(|_| !id.namespace.is_empty()));
    format!("kubectl {}", Vec::from_iter(words.chain(arguments.iter().copied()).map(word)).join(" "))
}

/// The command that makes the edit to the live object.
pub fn command(edit: &Edit) -> String {
    if let Some((key, value)) = edit.annotation() {
        return kubectl("annotate", &edit.object, &["--overwrite", &format!("{key}={value}")]);
    }
    let patch = |kind, patch: Value| kubectl("patch", &edit.object, &[kind, "--patch", &patch.to_string()]);
    match &edit.operation {
        Operation::Set(value) => patch("--type=merge", nested(&edit.path, value.clone())),
        Operation::Remove(_) => patch("--type=merge", nested(&edit.path, Value::Null)),
        // A merge patch would replace the whole list. The second command is for an object that has no list yet.
        Operation::Append(item) => {
            let path = edit.pointer();
            let append = json!([{"op": "add", "path": format!("{path}/-"), "value": item}]);
            let create =
                json!([{"op": "test", "path": path, "value": null}, {"op": "add", "path": path, "value": [item]}]);
            [append, create].map(|it| patch("--type=json", it)).join(" || ")
        }
    }
}

/// The tasks in words, in the order in which to do them.
pub fn instructions(tasks: &[Task]) -> Vec<Instruction> {
    let (mut steps, mut claims, mut live, mut lines) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for task in tasks {
        match task {
            Task::Rebind(old, new) => claims.push((old, new)),
            Task::EditLive(edit, why) => live.push((edit, *why)),
            Task::Acknowledge(id) => lines.push(format!("`Prune-Allow: {id}`")),
            Task::Other(text) => steps.push(Instruction::new(text, [])),
            Task::Restore(old, new) => {
                let add = format!("Add {new} in a merge of its own, and keep {old} in use");
                let copy = format!("Stop what writes to {old}, and copy its data to {new} or restore a backup there");
                steps.extend([add, copy].map(|text| Instruction::new(text, [])));
            }
        }
    }
    steps.extend(grouped(live, |(_, why)| *why).iter().map(|edits| {
        let text = format!("Edit {} in the cluster: {}", named(edits.iter().map(|(it, _)| &it.object)), edits[0].1);
        Instruction::new(text, edits.iter().map(|(edit, _)| command(edit)))
    }));
    let lines = lines.join(" and ");
    let text =
        format!("Once that is done, put {lines} in the commit message, and run `prunelint migrate` for the rest");
    let acknowledge = (!lines.is_empty()).then(|| Instruction::new(text, []));
    // The volume is retained first, and rebound only when the change is ready to merge.
    let mut rebinding = (!claims.is_empty()).then(|| rebinding(&claims)).into_iter().flatten();
    steps.extend(rebinding.next().into_iter().chain(acknowledge).chain(rebinding));
    steps
}

fn rebinding(claims: &[(&ObjectId, &ObjectId)]) -> [Instruction; 3] {
    let patch = |old, spec| {
        let volume = kubectl("get", old, &["--output=jsonpath={.spec.volumeName}"]);
        format!("kubectl patch pv \"$({volume})\" --patch {}", word(&json!({"spec": spec}).to_string()))
    };
    let retain = claims.iter().map(|(old, _)| patch(old, json!({"persistentVolumeReclaimPolicy": "Retain"})));
    let reserve = claims.iter().map(|(old, new)| {
        let claim = json!({"namespace": new.namespace, "name": new.name, "uid": null, "resourceVersion": null});
        patch(old, json!({"claimRef": claim}))
    });
    let (old, new) = (named(claims.iter().map(|(old, _)| *old)), named(claims.iter().map(|(_, new)| *new)));
    let rebind = format!(
        "Just before the change is merged, stop the pods that mount {old}, and rebind the data to {new}. A new claim \
         must ask for the same class and access modes, and for no more space"
    );
    let verify =
        "After the merge, see that each new claim is bound to its old volume. An old claim that is left holds nothing";
    [
        Instruction::new(format!("Retain the data of {old}, so that a volume outlives its claim"), retain),
        Instruction::new(rebind, reserve),
        Instruction::new(verify, claims.iter().map(|(_, new)| kubectl("get", new, &[]))),
    ]
}

#[test]
fn appending_to_a_live_list_keeps_its_other_items() {
    let object = ObjectId::new("helm.toolkit.fluxcd.io", "HelmRelease", "shop", "db");
    let (path, operation) = (vec!["spec".into(), "postRenderers".into()], Operation::Append(json!("new")));
    let purpose = super::Purpose::KeepDefinitions;
    let text = command(&Edit { purpose, cluster: "prod".into(), object, applied_by: None, path, operation });
    assert!(text.contains(r#""path":"/spec/postRenderers/-""#) && !text.contains("--type=merge"), "{text}");
}
