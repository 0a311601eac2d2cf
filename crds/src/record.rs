//! The macros that declare the API's types, and how their fields are read.
//!
//! Reading follows Go: a missing field and `null` are the zero value, and unknown fields are skipped. The serde code is
//! written out rather than derived so that an error carries the path of its field.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// What JSON a field holds.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// A value of this OpenAPI type.
    Scalar(&'static str),
    IntOrString,
    Any,
    List(fn() -> Shape),
    Map(fn() -> Shape),
    Record(&'static [Property]),
}

/// One field of a record.
pub(crate) struct Property {
    pub name: &'static str,
    pub description: &'static str,
    pub marker: Marker,
    pub shape: fn() -> Shape,
}

/// What a field's attribute in `records!` says about it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Marker {
    /// No attribute: left out when empty.
    Optional,
    /// Written even when empty.
    Always,
    /// Written even when empty, and the API server insists on it.
    Required,
    /// An Application template, held as a JSON tree.
    Template,
}

/// A type that a record's field can have.
pub(crate) trait Field: Default + PartialEq {
    fn shape() -> Shape;

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error>;

    fn is_written(&self, marker: Marker) -> bool {
        matches!(marker, Marker::Always | Marker::Required) || *self != Self::default()
    }
}

/// Deserialises by [`Field::read`].
pub(crate) struct Read<T>(pub T);

impl<'de, T: Field> Deserialize<'de> for Read<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::read(from).map(Self)
    }
}

pub(crate) fn or_default<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// Makes a type that is already `Deserialize` a [`Field`].
macro_rules! field {
    ($type:ty, $shape:expr) => {
        impl $crate::record::Field for $type {
            fn shape() -> $crate::record::Shape {
                $shape
            }

            fn read<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                $crate::record::or_default(from)
            }
        }
    };
}

field!(String, Shape::Scalar("string"));
field!(bool, Shape::Scalar("boolean"));
field!(i64, Shape::Scalar("integer"));
field!(Value, Shape::Any);

impl<T: Field> Field for Option<T> {
    fn shape() -> Shape {
        T::shape()
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Option::<Read<T>>::deserialize(from)?.map(|read| read.0))
    }
}

impl<T: Field> Field for Vec<T> {
    fn shape() -> Shape {
        Shape::List(T::shape)
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(or_default::<Vec<Read<T>>, D>(from)?.into_iter().map(|read| read.0).collect())
    }
}

impl<T: Field> Field for BTreeMap<String, T> {
    fn shape() -> Shape {
        Shape::Map(T::shape)
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        // Argo CD's CRDs drop an entry that is `null` and ours keep it, and a manifest must mean the same on both.
        let entries = or_default::<BTreeMap<String, Option<Read<T>>>, D>(from)?;
        Ok(entries.into_iter().filter_map(|(key, read)| Some((key, read?.0))).collect())
    }
}

/// A struct declared by `records!`.
pub(crate) trait Record: Default {
    /// Reads the value that follows `key`.
    fn read_value<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error>;
}

pub(crate) struct RecordVisitor<T>(pub PhantomData<T>);

impl<'de, T: Record> Visitor<'de> for RecordVisitor<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let mut record = T::default();
        while let Some(key) = map.next_key::<String>()? {
            record.read_value(&key, &mut map).map_err(|error| A::Error::custom(under(&key, &error)))?;
        }
        Ok(record)
    }
}

/// Grows an error's path outwards: `.source.path: cause` becomes `.spec.source.path: cause`.
fn under(key: &str, error: &dyn fmt::Display) -> String {
    let error = error.to_string();
    let separator = if error.starts_with('.') { "" } else { ": " };
    format!(".{key}{separator}{error}")
}

/// Declares structs. A field is `#[marker] rust_name as jsonName: Type = "description",`.
macro_rules! records {
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $json:ident) => { stringify!($json) };
    (@marker) => { $crate::record::Marker::Optional };
    (@marker always) => { $crate::record::Marker::Always };
    (@marker required) => { $crate::record::Marker::Required };
    (@marker template) => { $crate::record::Marker::Template };
    (@shape $type:ty, template) => { <$crate::ApplicationSetTemplate as $crate::record::Field>::shape };
    (@shape $type:ty, $($other:ident)?) => { <$type as $crate::record::Field>::shape };
    ($(
        $(#[$attribute:meta])*
        $name:ident { $( $(#[$marker:ident])? $field:ident $(as $json:ident)?: $type:ty = $description:literal, )* }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $( #[doc = $description] pub $field: $type, )*
        }

        field!($name, $crate::record::Shape::Record(const { &[$(
            $crate::record::Property {
                name: records!(@name $field $($json)?),
                description: $description,
                marker: records!(@marker $($marker)?),
                shape: records!(@shape $type, $($marker)?),
            },
        )*] }));

        impl $crate::record::Record for $name {
            fn read_value<'de, A: serde::de::MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
                match key {
                    $( records!(@name $field $($json)?) => self.$field = map.next_value::<$crate::record::Read<_>>()?.0, )*
                    _ => { map.next_value::<serde::de::IgnoredAny>()?; }
                }
                Ok(())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                from.deserialize_map($crate::record::RecordVisitor(std::marker::PhantomData))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let mut map = to.serialize_map(None)?;
                $( if $crate::record::Field::is_written(&self.$field, records!(@marker $($marker)?)) {
                    map.serialize_entry(records!(@name $field $($json)?), &self.$field)?;
                } )*
                map.end()
            }
        }
    )*};
}

/// Declares enums that are written as their variant's name. Text that names no variant reads as the first.
macro_rules! codes {
    ($(
        $(#[$attribute:meta])*
        $name:ident { $first:ident = $first_description:literal, $( $variant:ident = $description:literal, )* }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            #[doc = $first_description]
            #[default]
            $first,
            $( #[doc = $description] $variant, )*
        }

        impl $name {
            /// The code as the API spells it.
            pub fn as_str(self) -> &'static str {
                match self {
                    Self::$first => stringify!($first),
                    $( Self::$variant => stringify!($variant), )*
                }
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $( stringify!($variant) => Self::$variant, )*
                    _ => Self::$first,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.pad(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from).map(|text| Self::from(text.as_str()))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_str(self.as_str())
            }
        }

        field!($name, $crate::record::Shape::Scalar("string"));
    )*};
}
