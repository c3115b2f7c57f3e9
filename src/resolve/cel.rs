//! A requirement that is written in CEL. It sees a bundle's `properties`, and has `semver_compare`.

use std::collections::HashMap;
use std::sync::Arc;

use cel::common::ast::{EntryExpr, Expr, LiteralValue};
use cel::{Context, Env, ExecutionError, IdedExpr, Program};
use serde_json::Value;

use super::predicate::{Unusable, malformed};
use super::work::{TooMuchWork, Work};
use crate::bundle::Property;
use crate::bundle::version::tolerant_version;
use crate::object::Fields;

/// Parsing and evaluating recurse, so a rule of any length could overflow the stack.
const MAX_RULE_BYTES: usize = 4096;
/// The steps of work for handing a rule one value.
const STEPS_PER_VALUE: u64 = 5;

/// What OLM's environment declares, apart from operators and the functions on time.
const FUNCTIONS: [&str; 14] = [
    "bool",
    "bytes",
    "contains",
    "double",
    "dyn",
    "endsWith",
    "int",
    "matches",
    "semver_compare",
    "size",
    "startsWith",
    "string",
    "type",
    "uint",
];
const VARIABLES: [&str; 11] = [
    "properties",
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "string",
    "type",
    "uint",
];
/// The calls whose result is certain to be no boolean before the rule is run.
const NEVER_BOOLEAN: [&str; 10] = [
    "_[_]",
    "_+_",
    "_-_",
    "_*_",
    "_/_",
    "_%_",
    "int",
    "semver_compare",
    "size",
    "string",
];

pub(super) struct Rule {
    pub text: String,
    program: Program,
    growth: Growth,
    context: Context<'static, 'static>,
}

impl Rule {
    /// OLM checks a rule's types too. We find unknown names and a result that is no boolean.
    pub fn compile(text: &str) -> Result<Self, Unusable> {
        if text.len() > MAX_RULE_BYTES {
            let cause = format!("has a CEL rule of over {MAX_RULE_BYTES} bytes");
            return Err(Unusable::Unsupported(cause));
        }
        let environment = Env::stdlib();
        let program = environment.compile(text).map_err(|parsing| {
            let first = parsing.errors.first().map_or("", |error| &error.msg);
            // OLM's parser goes deeper than ours, which has no kind of error for this.
            if parsing
                .errors
                .iter()
                .any(|error| error.msg.contains("Recursion limit"))
            {
                return Unusable::Unsupported("has a CEL rule that nests too deeply".to_owned());
            }
            malformed(format!("has a CEL rule that does not parse ({first})"))
        })?;
        refuse_unknown_names(program.expression(), &mut VARIABLES.to_vec())?;
        if !may_be_boolean(program.expression()) {
            return Err(malformed("has a CEL rule whose result is no boolean"));
        }
        let mut context = Context::with_env(Arc::new(environment));
        context
            .add_function("semver_compare", semver_compare)
            .map_err(|error| Unusable::Unsupported(format!("cannot be evaluated: {error}")))?;
        let mut growth = Growth::default();
        growth.measure(program.expression());
        Ok(Self {
            text: text.to_owned(),
            program,
            growth,
            context,
        })
    }

    /// As in OLM, a rule that fails is false. Its cost is charged first, because it cannot be
    /// interrupted.
    pub fn passes(&self, properties: &[Property], work: &Work) -> Result<bool, TooMuchWork> {
        let mut size = Size {
            values: 0,
            longest: properties.len() as u64,
        };
        let mut listed = Vec::new();
        for property in properties {
            let fields = HashMap::from([
                ("type", cel::Value::from(property.kind.as_str())),
                ("value", size.convert(&property.value)),
            ]);
            listed.push(cel::Value::from(fields));
        }
        let doubling = 2_u64.saturating_pow(self.growth.additions);
        let longest = size.longest.max(self.growth.longest_literal).max(1);
        let operations = cost(self.program.expression(), longest.saturating_mul(doubling));
        work.charge(operations.saturating_mul(doubling))?;
        work.charge(size.values * STEPS_PER_VALUE)?;

        let mut scope = self.context.new_inner_scope();
        scope.add_variable_from_value("properties", listed);
        Ok(self.program.execute(&scope) == Ok(cel::Value::Bool(true)))
    }
}

/// How large the values are that a rule is given.
struct Size {
    values: u64,
    /// The length of the longest list or map.
    longest: u64,
}

impl Size {
    fn convert(&mut self, value: &Value) -> cel::Value {
        self.values += 1;
        match value {
            Value::Null => cel::Value::Null,
            Value::Bool(flag) => cel::Value::Bool(*flag),
            // Go reads every JSON number as a float.
            Value::Number(number) => cel::Value::Float(number.as_f64().unwrap_or_default()),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => {
                self.longest = self.longest.max(items.len() as u64);
                let items: Vec<_> = items.iter().map(|item| self.convert(item)).collect();
                items.into()
            }
            Value::Object(members) => {
                self.longest = self.longest.max(members.len() as u64);
                let mut converted = HashMap::new();
                for (key, member) in value.entries() {
                    converted.insert(key, self.convert(member));
                }
                converted.into()
            }
        }
    }
}

fn semver_compare(left: cel::Value, right: cel::Value) -> Result<i64, ExecutionError> {
    let ordering = version_of(&left)?.cmp_precedence(&version_of(&right)?);
    Ok(ordering as i64)
}

fn version_of(value: &cel::Value) -> Result<semver::Version, ExecutionError> {
    let text = match value {
        cel::Value::String(text) => text.to_string(),
        cel::Value::Int(number) => number.to_string(),
        cel::Value::UInt(number) => number.to_string(),
        cel::Value::Float(number) => number.to_string(),
        _ => String::new(),
    };
    tolerant_version(&text)
        .ok_or_else(|| ExecutionError::function_error("semver_compare", "no version"))
}

fn children(expression: &IdedExpr) -> Vec<&IdedExpr> {
    match &expression.expr {
        Expr::Call(call) => call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect(),
        Expr::Comprehension(each) => vec![
            &each.iter_range,
            &each.accu_init,
            &each.loop_cond,
            &each.loop_step,
            &each.result,
        ],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => {
            let mut parts = Vec::new();
            for entry in &map.entries {
                if let EntryExpr::MapEntry(pair) = &entry.expr {
                    parts.extend([&pair.key, &pair.value]);
                }
            }
            parts
        }
        Expr::Select(select) => vec![&select.operand],
        _ => Vec::new(),
    }
}

/// How a rule can enlarge what it is given.
#[derive(Default)]
struct Growth {
    longest_literal: u64,
    /// Each can double a list or a string.
    additions: u32,
}

impl Growth {
    fn measure(&mut self, expression: &IdedExpr) {
        let parts = children(expression);
        match &expression.expr {
            Expr::List(_) | Expr::Map(_) => {
                self.longest_literal = self.longest_literal.max(parts.len() as u64);
            }
            Expr::Call(call) if call.func_name == "_+_" && !is_accumulator(parts[0]) => {
                self.additions += 1;
            }
            _ => {}
        }
        for part in parts {
            self.measure(part);
        }
    }
}

/// The variable in which a macro such as `map` collects its result.
fn is_accumulator(expression: &IdedExpr) -> bool {
    matches!(&expression.expr, Expr::Ident(name) if name.starts_with('@'))
}

/// An upper bound on the operations, if no loop has more than `longest` rounds.
fn cost(expression: &IdedExpr, longest: u64) -> u64 {
    let mut total: u64 = 1;
    for child in children(expression) {
        total = total.saturating_add(cost(child, longest));
    }
    match expression.expr {
        Expr::Comprehension(_) => total.saturating_mul(longest),
        _ => total,
    }
}

fn refuse_unknown_names<'e>(
    expression: &'e IdedExpr,
    variables: &mut Vec<&'e str>,
) -> Result<(), Unusable> {
    let outer = variables.len();
    match &expression.expr {
        Expr::Ident(name) if !variables.contains(&name.as_str()) => {
            return Err(malformed(format!(
                "has a CEL rule with the unknown name `{name}`"
            )));
        }
        Expr::Call(call) => refuse_unknown_function(&call.func_name)?,
        Expr::Comprehension(each) => variables.extend([&*each.iter_var, &*each.accu_var]),
        Expr::Struct(_) => return Err(malformed("has a CEL rule with an unknown type")),
        _ => {}
    }
    for child in children(expression) {
        refuse_unknown_names(child, variables)?;
    }
    variables.truncate(outer);
    Ok(())
}

fn refuse_unknown_function(name: &str) -> Result<(), Unusable> {
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator || FUNCTIONS.contains(&name) {
        return Ok(());
    }
    if matches!(name, "duration" | "timestamp") || name.starts_with("get") {
        let cause = format!("has a CEL rule that calls `{name}`, and times are not supported");
        return Err(Unusable::Unsupported(cause));
    }
    Err(malformed(format!(
        "has a CEL rule with the unknown function `{name}`"
    )))
}

fn may_be_boolean(expression: &IdedExpr) -> bool {
    match &expression.expr {
        Expr::Literal(literal) => matches!(literal, LiteralValue::Boolean(_)),
        Expr::Select(select) => select.test,
        Expr::Call(call) => !NEVER_BOOLEAN.contains(&call.func_name.as_str()),
        // `map` and `filter` start from an empty list.
        Expr::Comprehension(each) => !matches!(each.accu_init.expr, Expr::List(_)),
        _ => false,
    }
}
