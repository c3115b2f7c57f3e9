//! Tests against a real etcd and kube-apiserver.

mod agreement;
mod apply;
mod approve;
mod connection;
mod corpus;
mod events;
mod faults;
mod library;
mod live_inputs;
mod pruning;
mod replies;
mod server;
mod submit;
#[path = "../support/mod.rs"]
mod support;
