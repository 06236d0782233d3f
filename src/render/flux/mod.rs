//! Flux and Flux Operator.
use super::*;
use crate::manifest::{Object, ObjectId};
pub struct Flux;
impl Controller for Flux {
    fn markers(&self) -> &'static [&'static str] {
        &[]
    }
    fn notice(&self, _: &Object, _: &mut Sightings) {}
    fn owns(&self, _: &ObjectId) -> bool {
        false
    }
    fn render(&self, _: &Object, _: &Context) -> Applying {
        Applying::default()
    }
}
