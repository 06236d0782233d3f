//! Bounds the work that a schema's references ask for, since its validator has no budget.

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::limits;

/// The keywords whose schemas apply to the very value that their own does.
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

/// Whether some part holds a value to more than [`limits::SCHEMA_PARTS`] schemas, or through too long a chain of them.
pub fn is_too_much(schema: &Json) -> bool {
    let (mut counter, mut pending) = (Counter { root: schema, known: HashMap::default() }, vec![schema]);
    while let Some(part) = pending.pop() {
        if counter.size(part, 0).is_none() {
            return true;
        }
        let fields = part.as_object().into_iter().flat_map(|it| it.values());
        pending.extend(part.as_array().into_iter().flatten().chain(fields));
    }
    false
}

#[derive(Clone, Copy, Default)]
struct Size {
    parts: usize,
    levels: usize,
}

struct Counter<'a> {
    root: &'a Json,
    /// By reference. One that is being counted has no size, since the validator stops at a cycle.
    known: HashMap<&'a str, Size>,
}

impl<'a> Counter<'a> {
    /// `None` past a limit.
    fn size(&mut self, schema: &'a Json, depth: usize) -> Option<Size> {
        let mut size = Size { parts: 1, levels: 1 };
        let mut add =
            |inner: Size| size = Size { parts: size.parts + inner.parts, levels: size.levels.max(1 + inner.levels) };
        for (keyword, value) in schema.as_object().filter(|_| depth < limits::YAML_DEPTH).into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("$ref", Json::String(reference)) => add(self.size_at(reference, depth + 1)?),
                (keyword, _) if !IN_PLACE.contains(&keyword) => {}
                (_, Json::Array(parts)) => parts.iter().try_for_each(|it| self.size(it, depth + 1).map(&mut add))?,
                (_, part) => add(self.size(part, depth + 1)?),
            }
        }
        (size.parts <= limits::SCHEMA_PARTS && depth + size.levels <= limits::YAML_DEPTH).then_some(size)
    }

    fn size_at(&mut self, reference: &'a str, depth: usize) -> Option<Size> {
        if let Some(known) = self.known.get(reference) {
            return Some(*known);
        }
        self.known.insert(reference, Size::default());
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let size = self.size(target.unwrap_or(&Json::Null), depth)?;
        self.known.insert(reference, size);
        Some(size)
    }
}
