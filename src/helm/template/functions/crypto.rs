//! Sprig's digests, and those of its ciphers that need no random numbers.

use std::rc::Rc;

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use data_encoding::{BASE64, HEXLOWER};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256, Sha512};

use super::{Call, Table, deriving, function};
use crate::helm::template::error::failure;
use crate::helm::template::{Result, Struct, Value};

const BLOCK: usize = 16;
/// scrypt takes about as long as this many steps.
const SCRYPT_STEPS: usize = 2_000_000;

pub const FUNCTIONS: Table = &[
    deriving("sha1sum", "x", digest::<sha1::Sha1>),
    deriving("sha256sum", "x", digest::<Sha256>),
    deriving("sha512sum", "x", digest::<Sha512>),
    deriving("adler32sum", "x", |it| Ok(adler2::adler32_slice(it.bytes(0)).to_string().into())),
    function("decryptAES", "ss", decrypt),
    function("derivePassword", "issss", derive_password),
    function("buildCustomCert", "ss", |it| {
        let part = |position| BASE64.decode(it.bytes(position)).map_err(|_| failure!("unable to decode base64"));
        Ok(certificate(Value::string_of(&part(0)?), Value::string_of(&part(1)?)))
    }),
];

fn digest<D: Digest>(call: Call) -> Result {
    call.budget().bytes(call.bytes(0).len()).map(|()| HEXLOWER.encode(&D::digest(call.bytes(0))).into())
}

pub fn certificate(certificate: Value, key: Value) -> Value {
    let fields = vec![(["Cert"; 2], certificate), (["Key"; 2], key)];
    Value::Struct(Rc::new(Struct { type_name: "sprig.certificate", fields, text: None }))
}

fn key(call: Call) -> [u8; 32] {
    std::array::from_fn(|position| call.bytes(0).get(position).copied().unwrap_or(0))
}

/// With zeros for the random IV.
pub fn encrypt(call: Call) -> Result {
    let text = call.bytes(1);
    call.budget().bytes(4 * text.len())?;
    let mut out = vec![0; BLOCK + (text.len() / BLOCK + 1) * BLOCK];
    let cipher = cbc::Encryptor::<aes::Aes256>::new(&key(call).into(), &[0; BLOCK].into());
    cipher.encrypt_padded_b2b::<Pkcs7>(text, &mut out[BLOCK..]).map_err(|_| failure!("cannot encrypt"))?;
    Ok(if text.is_empty() { String::new() } else { BASE64.encode(&out) }.into())
}

fn decrypt(call: Call) -> Result {
    let decrypted = || {
        let mut bytes = BASE64.decode(call.bytes(1)).ok()?;
        let (start, rest) = bytes.split_first_chunk_mut::<BLOCK>()?;
        let cipher = cbc::Decryptor::<aes::Aes256>::new(&key(call).into(), &(*start).into());
        cipher.decrypt_padded::<Pkcs7>(rest).ok().map(Value::string_of)
    };
    if call.bytes(1).is_empty() { Ok("".into()) } else { decrypted().ok_or_else(|| failure!("cannot decrypt")) }
}

/// The syllables of the Master Password algorithm's `long` templates, which have `no` after one of the three.
const LONG: &str = "CvcvCvcvCvcv CvccCvcvCvcv CvcvCvccCvcv CvcvCvcvCvcc CvccCvccCvcv CvcvCvccCvcc CvccCvcvCvcc";

/// The Master Password algorithm.
fn derive_password(call: Call) -> Result {
    let with_number = |syllables: &str| [4, 8, 12].map(|at| [&syllables[..at], "no", &syllables[at..]].concat());
    let patterns = match call.text(1) {
        "maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno".to_owned(),
        "long" => Vec::from_iter(LONG.split(' ').flat_map(with_number)).join(" "),
        "medium" => "CvcnoCvc CvcCvcno".into(),
        "short" => "Cvcn".into(),
        "basic" => "aaanaaan aannaaan aaannaaa".into(),
        "pin" => "nnnn".into(),
        other => return Ok(format!("cannot find password template {other}").into()),
    };
    call.budget().steps(SCRYPT_STEPS)?;
    let scoped = |text: &[u8]| [b"com.lyndir.masterpassword", &(text.len() as u32).to_be_bytes()[..], text].concat();
    let seed = || {
        let mut key = [0; 64];
        scrypt::scrypt(call.bytes(2), &scoped(call.bytes(3)), &scrypt::Params::new(15, 8, 2).ok()?, &mut key).ok()?;
        let mac = Hmac::<Sha256>::new_from_slice(&key).ok()?.chain_update(scoped(call.bytes(4)));
        Some(mac.chain_update((call.int(0) as u32).to_be_bytes()).finalize().into_bytes())
    };
    let seed = seed().ok_or_else(|| failure!("failed to derive password"))?;
    let patterns: Vec<_> = patterns.split(' ').collect();
    let character = |(class, byte): (char, &u8)| {
        let choices: &[u8] = match class {
            'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
            'v' => b"aeiou",
            'c' => b"bcdfghjklmnpqrstvwxyz",
            'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
            'n' => b"0123456789",
            'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
            _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
        };
        char::from(choices[usize::from(*byte) % choices.len()])
    };
    let pattern = patterns[usize::from(seed[0]) % patterns.len()];
    Ok(pattern.chars().zip(&seed[1..]).map(character).collect::<String>().into())
}
