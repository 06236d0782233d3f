//! An immutable field changes and nothing forces it, so the owner will stall.

use crate::plan::ImmutableField;
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let refused = cx.changes().filter_map(|change| Some((change, change.immutable.as_ref()?)));
    let report = |group: &[(&Change, &ImmutableField)]| {
        let (changes, field) = (Vec::from_iter(group.iter().map(|(change, _)| *change)), group[0].1);
        let owners = Names::of(changes.iter().map(|change| &change.owned().owner.key.id));
        let path = &field.path;
        Violation::new(field.place, cx.subjects(&changes), |names| {
            let message = format!("The API server will refuse the new `{path}` of {names}, so {owners} will stall");
            Wording::new(message, format!("`{path}` cannot be updated in place")).advise([
                format!("Put `{path}` back, or make the change on a new object beside this one"),
                "If the object holds no data, you can instead delete it by hand after the merge".into(),
            ])
        })
    };
    per_group(refused, |(_, field)| (field.place, &field.path), report)
}
