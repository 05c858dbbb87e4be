//! The macros that make all that follows from a field out of its one declaration.

use serde::Serialize;

/// Declares an item of the record. Each field names its JSON key and the shape that patterns may have.
macro_rules! item {
    (
        $(#[$attribute:meta])*
        $item:ident as $constant:ident {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty => $key:literal, $shape:expr;)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, schemars::JsonSchema)]
        #[non_exhaustive]
        pub struct $item {
            $($(#[$field_attribute])* #[serde(rename = $key)] pub $field: $type,)*
        }

        impl crate::pattern::Shape {
            #[doc = concat!("A [`", stringify!($item), "`].")]
            pub const $constant: Self = Self::Object(&[$(($key, $shape)),*]);
        }
    };
}

/// Declares the record. Each field names its JSON key, how it grows, its shape, and the modes that have it.
macro_rules! record {
    (
        $(#[$attribute:meta])*
        observed {
            $($(#[doc = $doc:literal])* $field:ident: $type:ty => $key:literal, $growth:ident, $shape:expr, $($modes:tt)|+;)*
        }
        kept {
            $($(#[doc = $kept_doc:literal])* $kept:ident: $kept_type:ty;)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct Record {
            /// How Pi ran.
            pub mode: Mode,
            $($(#[doc = $doc])* pub $field: $type,)*
            $($(#[doc = $kept_doc])* pub $kept: $kept_type,)*
        }

        /// A point in a [`Record`], from which [`Record::document`] can look at what followed.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Mark {
            $(pub(super) $field: usize,)*
        }

        impl Mark {
            /// How much the field with this JSON key held at this point.
            pub fn position_of(&self, key: &str) -> usize {
                match key {
                    $($key => self.$field,)*
                    _ => 0,
                }
            }
        }

        impl Record {
            /// An empty record.
            pub fn new(mode: Mode) -> Self {
                Self { mode, $($field: Default::default(),)* $($kept: Default::default(),)* }
            }

            /// The present end of the record.
            pub fn mark(&self) -> Mark {
                Mark { $($field: $growth::end(&self.$field),)* }
            }

            /// The lists as they were at `mark`, with the rest as it is now and no timeline.
            #[must_use]
            pub fn until(&self, mark: Mark) -> Self {
                let mut record = Self { timeline: Vec::new(), ..self.clone() };
                $($growth::rewind(&mut record.$field, mark.$field);)*
                record
            }

            /// Writes the `wanted` fields, with what has been added to them since a mark.
            pub(super) fn write<S: Serializer>(
                &self,
                since: Mark,
                wanted: &dyn Fn(&str) -> bool,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                let mut map = serializer.serialize_map(None)?;
                if wanted("toolSequence") {
                    map.serialize_entry("toolSequence", self.tool_sequence().get(since.tool_calls..).unwrap_or_default())?;
                }
                $(if self.mode.has_field($key) && wanted($key) {
                    map.serialize_entry($key, &$growth::since(&self.$field, since.$field))?;
                })*
                map.end()
            }
        }

        impl Mode {
            /// Whether the record of a run in this mode has the top-level `field`.
            pub fn has_field(self, field: &str) -> bool {
                match field {
                    $($key => matches!(self, $($modes)|+),)*
                    _ => true,
                }
            }
        }

        impl Shape {
            /// A [`Record`], with the `files` and `json` that expectations may read.
            pub const RECORD: Self = Object(&[
                ("toolSequence", List(&Name)),
                $(($key, $shape),)*
                ("files", Map(&Texts)),
                ("json", Map(&Any)),
            ]);
        }

        impl JsonSchema for Record {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                "RunRecord".into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                /// What happened in a run, to the parent agent.
                #[derive(JsonSchema)]
                #[expect(dead_code, reason = "only its schema is used")]
                struct Written {
                    /// The names of the tools that the model called, in order.
                    #[serde(rename = "toolSequence")]
                    tool_sequence: Vec<String>,
                    $($(#[doc = $doc])* #[serde(rename = $key)] $field: $type,)*
                }
                Written::json_schema(generator)
            }
        }
    };
}

pub(super) use {item, record};

/// How a field changes during a run.
pub(super) trait Growth<T> {
    /// How much it holds now.
    fn end(_value: &T) -> usize {
        0
    }

    /// Takes back the items that came after `end`.
    fn rewind(_value: &mut T, _end: usize) {}

    /// What came after `start`.
    fn since(value: &T, start: usize) -> impl Serialize;
}

/// A list that gains items.
pub(super) struct Items;
/// A number that goes up.
pub(super) struct Count;
/// Text that gets longer.
pub(super) struct Output;
/// A value that is replaced.
pub(super) struct Latest;

impl<T: Serialize> Growth<Vec<T>> for Items {
    fn end(items: &Vec<T>) -> usize {
        items.len()
    }

    fn rewind(items: &mut Vec<T>, end: usize) {
        items.truncate(end);
    }

    fn since(items: &Vec<T>, start: usize) -> impl Serialize {
        items.get(start..).unwrap_or_default()
    }
}

impl Growth<usize> for Count {
    fn end(count: &usize) -> usize {
        *count
    }

    fn since(count: &usize, start: usize) -> impl Serialize {
        count - start
    }
}

impl Growth<String> for Output {
    fn end(text: &String) -> usize {
        text.len()
    }

    fn since(text: &String, start: usize) -> impl Serialize {
        &text[start..]
    }
}

impl<T: Serialize> Growth<T> for Latest {
    fn since(value: &T, _start: usize) -> impl Serialize {
        value
    }
}
