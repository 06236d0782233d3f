//! The native engine against recorded cases, and against helm itself where that is installed.

mod cases;
mod command;
mod differential;
mod grammar;
mod limits;
mod support;
#[path = "../kustomize/tree.rs"]
mod tree;
