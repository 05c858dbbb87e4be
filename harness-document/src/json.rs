//! JSON, with comments and trailing commas.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use crate::node::{Kind, Node, number, too_deep};
use crate::problem::{MAX_DEPTH, Problem};

pub(crate) fn parse(text: &str) -> Result<Option<Node>, Problem> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        Problem::new(
            error.range().start..error.range().end,
            format!("not valid JSON: {}", error.kind()),
        )
    })?;
    parsed.value.map(|value| convert(&value, 0)).transpose()
}

fn convert(value: &Value, depth: usize) -> Result<Node, Problem> {
    let span = value.start()..value.end();
    if depth > MAX_DEPTH {
        return Err(too_deep(span));
    }
    let kind = match value {
        Value::NullKeyword(_) => Kind::Null,
        Value::BooleanLit(literal) => Kind::Bool(literal.value, literal.value.to_string()),
        Value::NumberLit(literal) => number(literal.value)
            .ok_or_else(|| Problem::new(span.clone(), "this number is out of range"))?,
        Value::StringLit(literal) => Kind::Text(literal.value.to_string()),
        Value::Array(list) => Kind::List(
            list.elements.iter().map(|item| convert(item, depth + 1)).collect::<Result<_, _>>()?,
        ),
        Value::Object(object) => {
            let fields = object.properties.iter().map(|field| {
                let key = Node::new(
                    field.name.start()..field.name.end(),
                    Kind::Text(field.name.as_str().to_owned()),
                )?;
                Ok((key, convert(&field.value, depth + 1)?))
            });
            Kind::Object(fields.collect::<Result<_, Problem>>()?)
        }
    };
    Node::new(span, kind)
}
