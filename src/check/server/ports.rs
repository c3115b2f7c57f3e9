//! Port numbers, names and protocols.

use crate::check::cursor::Cursor;

pub(super) fn number(port: &Cursor<'_>) {
    port.required("give a port from 1 to 65535")
        .in_range(1..=65535);
}

pub(super) fn protocol(port: &Cursor<'_>) {
    port.get("protocol").one_of(&["TCP", "UDP", "SCTP"]);
}

/// The name of a container's port, which is stricter than a Service's.
pub(super) fn name(port: &Cursor<'_>) {
    let name = port.text();
    let valid = crate::object::NameRule::Label.allows(name)
        && name.contains(char::is_alphabetic)
        && !name.contains("--");
    if !name.is_empty() && (name.len() > 15 || !valid) {
        let hint = "use at most 15 lower-case letters, digits and single dashes, with a letter; a number needs no quotes";
        port.fail(format!("is `{name}`, which is no valid port name"), hint);
    }
}

/// A number or a name, where zero or nothing stands for a default.
pub(in crate::check) fn target(port: &Cursor<'_>) {
    port.in_range(0..=65535);
    name(port);
}
