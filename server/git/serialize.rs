//! Lets serde write object ids, for the cache on disk.

use gix::ObjectId;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

/// An object id that is serialized in hexadecimal.
#[derive(Clone, Copy)]
pub struct StoredId(pub ObjectId);

impl Serialize for StoredId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for StoredId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let hex = <&str>::deserialize(deserializer)?;
        ObjectId::from_hex(hex.as_bytes()).map(Self).map_err(Error::custom)
    }
}

/// The functions for `#[serde(with)]` on a field that is an `ObjectId`.
pub mod object_id {
    use super::*;

    pub fn serialize<S: Serializer>(id: &ObjectId, serializer: S) -> Result<S::Ok, S::Error> {
        StoredId(*id).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectId, D::Error> {
        Ok(StoredId::deserialize(deserializer)?.0)
    }
}
