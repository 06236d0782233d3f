//! The native build against recorded cases, and against kustomize itself where that is installed.

mod cases;
mod command;
mod differential;
mod limits;
mod provenance;
mod support;
mod tree;
mod unseen;
