//! Values to and from YAML, JSON and TOML, to the byte as Go's libraries write them, since charts digest the text.

mod json;
mod nodes;
mod toml;
mod yaml;

pub use self::json::{JsonStyle, from_json, to_json, to_json_text};
pub use self::nodes::{Numbers, from_node, scalar_as_text};
pub use self::toml::{from_toml, to_toml};
pub use self::yaml::{YamlStyle, to_yaml};
