//! The two commonest faults of a CEL rule that show without a compiler: open brackets, and a field that is not there.

use serde_json::Value;

use crate::check::cursor::Cursor;
use crate::object::Fields;

pub(super) fn check(rule: &Cursor<'_>, schema: &Value) {
    rule.required("write a CEL expression");
    let Some(code) = without_literals(rule.text()).filter(|code| is_balanced(code)) else {
        return rule.fail(
            "does not compile: a bracket or a quotation mark is not matched",
            "close or remove it",
        );
    };
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for (at, _) in code
        .match_indices("self.")
        .filter(|(at, _)| !code[..*at].ends_with(|c| is_name(c) || c == '.'))
    {
        let rest = &code[at + "self.".len()..];
        let (name, after) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
        // Names with `__` are escaped forms, and a resource has three fields that need no schema.
        let is_field =
            !name.is_empty() && !name.contains("__") && !after.trim_start().starts_with('(');
        let is_known = schema["properties"].get(name).is_some()
            || matches!(name, "apiVersion" | "kind" | "metadata");
        if is_field
            && !is_known
            && !schema["properties"].is_blank()
            && schema["additionalProperties"].is_null()
        {
            rule.fail(
                format!("does not compile: `self` has no field `{name}`"),
                "correct the name, or move the rule to the field's parent",
            );
        }
    }
}

/// The expression without its strings and comments, or `None` if a string does not end.
fn without_literals(mut rest: &str) -> Option<String> {
    let mut code = String::new();
    while let Some(at) = rest.find(['"', '\'', '/']) {
        let is_raw = rest[..at].ends_with(['r', 'R']);
        code += &rest[..at];
        code.push(' ');
        rest = &rest[at..];
        let Some(quote) = ["\"\"\"", "'''", "\"", "'"]
            .into_iter()
            .find(|quote| rest.starts_with(quote))
        else {
            rest = if rest.starts_with("//") {
                rest.split_once('\n').unwrap_or_default().1
            } else {
                &rest[1..]
            };
            continue;
        };
        rest = &rest[quote.len()..];
        while !rest.starts_with(quote) {
            let skipped = if rest.starts_with('\\') && !is_raw {
                2
            } else {
                1
            };
            rest = &rest[rest.char_indices().nth(skipped)?.0..];
        }
        rest = &rest[quote.len()..];
    }
    Some(code + rest)
}

fn is_balanced(code: &str) -> bool {
    let mut open = Vec::new();
    let all_match = code.chars().all(|c| match c {
        '(' | '[' | '{' => {
            open.push(c);
            true
        }
        ')' | ']' | '}' => matches!(
            (open.pop(), c),
            (Some('('), ')') | (Some('['), ']') | (Some('{'), '}')
        ),
        _ => true,
    });
    all_match && open.is_empty()
}
