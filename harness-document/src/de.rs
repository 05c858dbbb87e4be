//! Deserializes from a [`Node`], so that every error has a position and a hint.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::Deref;

use harness_core::internal::{head, suggest};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    self, DeserializeOwned, Expected, IgnoredAny, IntoDeserializer, Unexpected, Visitor,
};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use crate::node::{Kind, Node};
use crate::problem::Problem;

const WITH_NODE: &str = "$node";

thread_local! {
    /// Serde cannot pass a node to a visitor, so it is put here for the length of one call.
    static HANDED_OVER: Cell<Option<Node>> = const { Cell::new(None) };
}

impl Node {
    /// Reads the value as a `T`. A number or a boolean serves as text, and `null` is never an absent key.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        T::deserialize(self).map_err(|problem| self.place(problem))
    }

    fn place(&self, mut problem: Problem) -> Problem {
        problem.span.get_or_insert(self.span());
        problem
    }

    fn mismatch(&self, wanted: &str) -> Problem {
        self.problem(format!(
            "expected {wanted}, found {}",
            match self.kind() {
                Kind::Null => "nothing".to_owned(),
                Kind::Bool(_, typed) | Kind::Number(_, typed) => format!("`{typed}`"),
                Kind::Text(text) => format!("the text {:?}", head(text, 40)),
                Kind::List(_) => "a list".to_owned(),
                Kind::Object(_) => "an object".to_owned(),
            }
        ))
    }

    fn expect<'de, V: Visitor<'de>>(
        &self,
        fits: bool,
        wanted: &str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        if fits { self.deserialize_any(visitor) } else { Err(self.mismatch(wanted)) }
    }
}

impl de::Error for Problem {
    fn custom<T: Display>(message: T) -> Self {
        Self { span: None, message: message.to_string() }
    }

    fn invalid_value(found: Unexpected, _wanted: &dyn Expected) -> Self {
        Self::custom(format!("{found} is out of range"))
    }

    fn unknown_variant(given: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("unknown value `{given}`: {}", suggest(given, known.iter().copied())))
    }

    fn unknown_field(given: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("unknown key `{given}`: {}", suggest(given, known.iter().copied())))
    }

    fn missing_field(name: &'static str) -> Self {
        Self::custom(format!("the key `{name}` is missing"))
    }
}

impl<'de> IntoDeserializer<'de, Problem> for &Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let visited = match self.kind() {
            Kind::Null => visitor.visit_unit(),
            Kind::Bool(value, _) => visitor.visit_bool(*value),
            Kind::Number(number, _) => match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(whole)) => visitor.visit_i64(whole),
                _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
            },
            Kind::Text(text) => visitor.visit_str(text),
            Kind::List(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Kind::Object(fields) => visitor
                .visit_map(MapDeserializer::new(fields.iter().map(|(key, value)| (key, value)))),
        };
        visited.map_err(|problem| self.place(problem))
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let text = self.as_text().ok_or_else(|| self.mismatch("text"))?;
        visitor.visit_str(text).map_err(|problem| self.place(problem))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.expect(matches!(self.kind(), Kind::Bool(..)), "`true` or `false`", visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let whole = match self.kind() {
            // JSON Schema counts `5000.0` as an integer, so editors accept it.
            Kind::Number(number, _) => {
                number.as_u64().or_else(|| number.as_f64()?.to_string().parse().ok())
            }
            _ => None,
        };
        let whole = whole.ok_or_else(|| self.mismatch("a whole number that is not negative"))?;
        visitor.visit_u64(whole).map_err(|problem| self.place(problem))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.expect(matches!(self.kind(), Kind::List(_)), "a list", visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.expect(matches!(self.kind(), Kind::Object(_)), "an object", visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.deserialize_map(visitor)
    }

    /// A key with nothing after it is most often an indentation slip, and must not pass for no key.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        known: &[&str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let text = self
            .as_text()
            .ok_or_else(|| self.mismatch(&format!("one of `{}`", known.join("`, `"))))?;
        visitor.visit_enum(text.into_deserializer()).map_err(|problem| self.place(problem))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        if name == WITH_NODE {
            HANDED_OVER.set(Some(self.clone()));
        }
        visitor.visit_newtype_struct(self).map_err(|problem| self.place(problem))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }

    forward!(deserialize_str: deserialize_string deserialize_identifier);
    forward!(deserialize_u64: deserialize_u8 deserialize_u16 deserialize_u32);
    forward_to_deserialize_any!(i8 i16 i32 i64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct);
}

/// A value, with the node that it was read from.
#[derive(Clone, Debug)]
pub struct At<T> {
    /// Where it is.
    pub node: Node,
    /// The value.
    pub value: T,
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AtVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for AtVisitor<T> {
            type Value = At<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a value in a document")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                inner: D,
            ) -> Result<At<T>, D::Error> {
                let node = HANDED_OVER
                    .take()
                    .ok_or_else(|| de::Error::custom("only a document has positions"))?;
                Ok(At { node, value: T::deserialize(inner)? })
            }
        }

        deserializer.deserialize_newtype_struct(WITH_NODE, AtVisitor(PhantomData))
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        At::<IgnoredAny>::deserialize(deserializer).map(|at| at.node)
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl JsonSchema for Node {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Any".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}
