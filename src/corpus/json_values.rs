//! Parses the parts of a JSON record that are used, and passes over the rest without holding it in memory.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// The most values in the used parts of one record. Each takes far more memory than text.
const VALUE_LIMIT: usize = 1_000_000;

/// `is_used` is asked about each key, with the number of objects around it.
pub(super) fn parse(text: &str, is_used: &dyn Fn(&str, usize) -> bool) -> serde_json::Result<Value> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = UsedParts { is_used, depth: 1, count: &Cell::new(0) }.deserialize(&mut parser)?;
    parser.end().map(|()| value)
}

#[derive(Clone, Copy)]
struct UsedParts<'a> {
    is_used: &'a dyn Fn(&str, usize) -> bool,
    depth: usize,
    count: &'a Cell<usize>,
}

impl UsedParts<'_> {
    /// An object takes as much memory as this many other values.
    const OBJECT_COST: usize = 4;

    fn spend<E: Error>(self, values: usize) -> Result<(), E> {
        self.count.set(self.count.get() + values);
        if self.count.get() > VALUE_LIMIT {
            return Err(E::custom(format_args!("one record has more than the limit of {VALUE_LIMIT} values")));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for UsedParts<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        self.spend(1).and_then(|()| parser.deserialize_any(self))
    }
}

impl<'de> Visitor<'de> for UsedParts<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        self.spend(Self::OBJECT_COST - 1)?;
        while let Some(key) = entries.next_key::<String>()? {
            if (self.is_used)(&key, self.depth) {
                object.insert(key, entries.next_value_seed(Self { depth: self.depth + 1, ..self })?);
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(object.into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn used_parts_are_as_the_library_parses_them(text in "\\PC{0,8}", number: i64, flag: bool) {
            let used = json!([text, number, flag, null, 0.5, {"unused": text}]);
            let record = json!({"used": used, "unused": [used]}).to_string();
            prop_assert_eq!(parse(&record, &|key, depth| key == "used" || depth > 1).unwrap(), json!({"used": used}));
        }
    }
}
