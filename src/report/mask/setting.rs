//! One scalar of a chart's values, and what its key tells of it when the chart tells nothing.

use std::cell::LazyCell;
use std::sync::LazyLock;

use ecow::EcoString;

type Words = LazyLock<Vec<&'static str>>;

fn words(text: &str) -> Vec<&str> {
    text.split(' ').collect()
}

static SECRET_ENDINGS: Words = Words::new(|| {
    words(
        "password passwd pass pwd passphrase token secret credential apikey appkey authkey \
    accesskey secretkey privatekey masterkey encryptionkey licensekey connectionstring dsn",
    )
});
/// Of keys with any number of credentials below them.
static SECRET_LIST_ENDINGS: Words = Words::new(|| words("secret secrets credentials passwords stringdata"));
/// Of keys that hold a credential however much it looks like the name of a Secret.
static NEVER_A_NAME: Words =
    Words::new(|| words("clientsecret jwtsecret cookiesecret sessionsecret sharedsecret apisecret appsecret"));
/// With one of these, a key names a Secret or one of its entries.
static REFERENCE_PARTS: Words = Words::new(|| words("existing fromsecret pullsecret tlssecret certsecret secretkeys"));
static PUBLIC_ENDINGS: Words = Words::new(|| {
    words(
        "name namespace override kind type mode policy class claim size storage path image \
    registry repository tag version replicas count port cpu memory interval timeout existingsecret",
    )
});
/// What some other program fills in.
const PLACEHOLDERS: [&str; 6] = ["${", "$(", "$__", "{{", "<path:", "ENC["];

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Setting {
    /// The key above `key`.
    pub section: EcoString,
    pub key: EcoString,
    pub text: EcoString,
}

impl Setting {
    /// Its key or its shape says that it is a credential.
    pub fn looks_secret(&self) -> bool {
        let Self { section, key, text } = self;
        let is_listed = ends_in(section, &SECRET_LIST_ENDINGS) && !self.looks_public() && !ends_in(key, &["key"]);
        let is_named = (is_listed || names_a_secret(key)) && !is_reference(section) && !self.refers_to_a_secret();
        (is_named && !is_placeholder(text)) || has_address_with_password(text)
    }

    /// As in `envSecret: shop-settings`.
    fn refers_to_a_secret(&self) -> bool {
        let is_words = || self.text.contains('-') && self.text.split('-').all(is_word);
        ends_in(&self.key, &["secret", "secrets"]) && !ends_in(&self.key, &NEVER_A_NAME) && is_words()
    }

    /// Its key says that it names or sizes something.
    pub fn looks_public(&self) -> bool {
        ends_in(&self.key, &PUBLIC_ENDINGS) && !ends_in(&self.key, &["username"])
    }
}

pub fn names_a_secret(key: &str) -> bool {
    (ends_in(key, &SECRET_ENDINGS) || ends_in(key, &SECRET_LIST_ENDINGS)) && !is_reference(key)
}

fn is_reference(key: &str) -> bool {
    let key = folded(key);
    key.ends_with("ref") || REFERENCE_PARTS.iter().any(|part| key.contains(part))
}

fn ends_in(key: &str, endings: &[&str]) -> bool {
    // Nearly every key differs from every ending in its last letter.
    let last = key.bytes().rfind(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
    let folded = LazyCell::new(|| folded(key));
    endings.iter().any(|ending| ending.bytes().next_back() == last && folded.ends_with(ending))
}

/// The same for `apiKey`, `api-key` and `API_KEY`. Only the end counts, so that a long key costs no more.
fn folded(key: &str) -> String {
    const END: usize = 64;
    let end = key.bytes().skip(key.len().saturating_sub(END));
    end.filter(u8::is_ascii_alphanumeric).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}

/// It may have one digit, like `k8s` or `oauth2`.
fn is_word(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
        && text.bytes().filter(u8::is_ascii_digit).count() <= 1
}

fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|start| text.trim_start_matches(['"', '\'']).starts_with(start))
}

fn has_address_with_password(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let user = rest.split(['/', ' ', '\n']).next().and_then(|authority| authority.rsplit_once('@'));
        user.and_then(|(user, _)| user.split_once(':')).is_some_and(|(_, password)| !is_placeholder(password))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looks_secret(line: &str) -> bool {
        let (path, text) = line.split_once('=').unwrap();
        let (section, key) = path.split_once('.').unwrap_or(("", path));
        Setting { section: section.into(), key: key.into(), text: text.into() }.looks_secret()
    }

    #[test]
    fn a_credential_is_told_from_a_reference_to_one() {
        for line in ["adminPassword=a", "env.API_KEY=a", "clientSecret=a-b", "secrets.db=a", "url=pg://u:p@host/db"] {
            assert!(looks_secret(line), "{line}");
        }
        for line in [
            "existingSecret=a",
            "secretName=a",
            "envSecret=shop-k8s",
            "token.audience=a",
            "secret.name=a",
            "secret.key=a",
            "secretKeyRef.password=a",
            "imagePullSecrets=a",
            "password=${PASSWORD}",
            "url=ssh://git@host:22/a",
            "url=pg://u:${PASSWORD}@host",
        ] {
            assert!(!looks_secret(line), "{line}");
        }
    }
}
