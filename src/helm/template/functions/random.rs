//! Constants in the place of Sprig's random values and clock, so that the same chart and values give the same objects.

use data_encoding::BASE64;

use super::crypto::{certificate, encrypt};
use super::{Call, Table, dates, deriving, function};
use crate::helm::template::error::failure;
use crate::helm::template::{Result, Value};

const GENERATED: &str = "generated";

pub const FUNCTIONS: Table = &[
    // Some charts draw again until a password has each class of characters.
    function("randAlpha", "i", |it| filler(it, "xX").map(Value::from)),
    function("randAlphaNum", "i", |it| filler(it, "xX1").map(Value::from)),
    function("randAscii", "i", |it| filler(it, "xX1_").map(Value::from)),
    function("randNumeric", "i", |it| filler(it, "1").map(Value::from)),
    function("randBytes", "i", |it| Ok(BASE64.encode(it.count(0).and(filler(it, "x"))?.as_bytes()).into())),
    function("randInt", "ii", |it| match it.int(0) < it.int(1) {
        true => Ok(it.any(0).clone()),
        false => Err(failure!("empty range")),
    }),
    function("uuidv4", "", |_| Ok("00000000-0000-4000-8000-000000000000".into())),
    function("shuffle", "s", |it| Ok(it.any(0).clone())),
    function("now", "", |_| Ok(dates::now().into())),
    function("ago", "a", |_| Ok("0s".into())),
    deriving("bcrypt genPrivateKey", "s", |_| Ok(GENERATED.into())),
    deriving("htpasswd", "ss", |it| Ok(format!("{}:{GENERATED}", it.text(0)).into())),
    deriving("encryptAES", "sx", encrypt),
    function("genCA", "si", generated),
    function("genCAWithKey", "sis", generated),
    function("genSelfSignedCert", "saai", generated),
    function("genSelfSignedCertWithKey", "saais", generated),
    function("genSignedCert", "saaia", generated),
    function("genSignedCertWithKey", "saaias", generated),
];

fn filler(call: Call, characters: &str) -> Result<String> {
    let count = call.count(0).unwrap_or(0);
    call.budget().bytes(count).map(|()| characters.chars().cycle().take(count).collect())
}

fn generated(_: Call) -> Result {
    Ok(certificate(GENERATED.into(), GENERATED.into()))
}
