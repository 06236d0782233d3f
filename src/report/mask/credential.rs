//! What a key tells of its value, and the credentials that stand inside a longer text.

use regex::{Captures, Regex, regex};

use super::HIDDEN;

/// How keys end, in lower case and without separators.
const SECRET: &str = "password passwd pass pwd passphrase token credential apikey appkey authkey accesskey secretkey \
    privatekey masterkey encryptionkey licensekey signingkey connectionstring dsn authorization webhookurl \
    psk presharedkey masterauth secretkeybase";
/// With any number of credentials below them.
const SECRET_LIST: &str = "secret secrets credentials passwords tokens";
/// With a credential, however much that looks like the name of a Secret.
const NEVER_A_NAME: &str = "clientsecret jwtsecret cookiesecret sessionsecret sharedsecret apisecret appsecret";
const PUBLIC: &str = "name namespace override kind type mode policy class claim size storage path image registry \
    repository tag version replicas count port cpu memory interval timeout source existingsecret";
/// With one of these in it, a key names a Secret or one of its entries.
const REFERENCE: [&str; 6] = ["existing", "fromsecret", "pullsecret", "tlssecret", "certsecret", "secretkeys"];
/// What some other program fills in.
const PLACEHOLDERS: [&str; 6] = ["${", "$(", "$__", "{{", "<path:", "ENC["];

/// `scheme://user:password@`, or `user:password@host/` as in a database's DSN.
fn user_info() -> &'static Regex {
    regex!(
        r#"(://)([^/ \t\n"]+|[^/: \t\n"]+:[0-9]*[^0-9/ \t\n][^@ \t\n]*)(@)|()([A-Za-z0-9_.-]+:[^/:@ \t\n"]+)(@[a-z0-9.-]+[(/])"#
    )
}

/// `key=value`, as a line of its own or within one.
fn assignment() -> &'static Regex {
    regex!(r#"(?m)^[ \t]*([A-Za-z0-9_.-]+) ?= ?(.+)|([A-Za-z0-9_.-]+) ?= ?("[^"\n]*"|'[^'\n]*'|[^ \t\n&;?`"=]+=*)"#)
}

/// An XML element, an `Authorization` header, or a line of a key and one word, as Redis and others have.
fn config_file_pair() -> &'static Regex {
    regex!(
        r#"(?m)<([A-Za-z0-9_.-]+)>([^<\n]+)|((?i-u:authorization))["']?: *["']?[A-Za-z]+ +([^ \t\n"']+)|^[ \t]*([A-Za-z0-9_.-]+)[ \t]+([^ \t\n]+)$"#
    )
}

/// Whether `text`, under `key` in `section`, is a credential.
pub fn is_one(section: &str, key: &str, text: &str) -> bool {
    let is_listed = || may_be_in(section) && ends_in(section, SECRET_LIST) && !is_public(key) && !ends_in(key, "key");
    // As in `envSecret: shop-k8s`.
    let is_name = || {
        let is_words = regex!("^[a-z]*[0-9]?[a-z]*(-[a-z]*[0-9]?[a-z]*)+$");
        ends_in(key, "secret secrets") && !ends_in(key, NEVER_A_NAME) && is_words.is_match(text)
    };
    // As in nginx's `proxy_pass`. A password within the address is hidden on its own.
    let is_upstream = || key.ends_with("_pass") && regex!("^(http|grpc)s?://").is_match(text);
    let is_other = || is_reference(section) || is_name() || is_upstream() || is_placeholder(text);
    ((names_a_secret(key) || is_listed()) && !is_other()) || text.contains("PRIVATE KEY-----")
}

pub fn names_a_secret(key: &str) -> bool {
    may_be_in(key) && (ends_in(key, SECRET) || ends_in(key, SECRET_LIST)) && !is_reference(key)
}

/// The key says that it names or sizes something.
pub fn is_public(key: &str) -> bool {
    ends_in(key, PUBLIC) && !ends_in(key, "username")
}

pub fn is_flag(argument: &str) -> bool {
    argument.starts_with("--") && !argument.contains(['=', ' '])
}

/// A quick test that most text fails.
pub fn may_be_in(text: &str) -> bool {
    regex!("(?i-u)pass|pwd|token|secret|cred|key|string|dsn|auth|hook|psk|data|values|literals|@").is_match(text)
}

/// Whether `text` has a key of a credential anywhere, with a colon after it.
pub fn has_key(text: &str) -> bool {
    let pairs = || regex!(r#"([A-Za-z0-9_.-]+)\\?["']?:[ \t"'\\]+([^ ]*)"#).captures_iter(text);
    text.contains(':') && pairs().any(|found| is_one("", &found[1], &found[2]))
}

/// `text` without the user and password of any address, and without the value of any `password=`. `None` if it has none.
pub fn without_inline(text: &str) -> Option<String> {
    let user = |found: &Captures| {
        let (whole, [before, user, after]) = found.extract();
        let is_shown = user == "git" || is_placeholder(user.split_once(':').map_or(user, |(_, password)| password));
        if is_shown { whole.into() } else { format!("{before}{HIDDEN}{after}") }
    };
    let pair = |found: &Captures| {
        let (whole, [key, value]) = found.extract();
        let start = &whole[..whole.len() - value.len()];
        // A pair that starts a line takes all of it, and with that any further pairs.
        let rest = || without_inline(&format!("?{value}")).map_or(value.into(), |it| it[1..].to_owned());
        format!("{start}{}", if is_one("", key, value) { HIDDEN.into() } else { rest() })
    };
    let shown = if text.contains('@') { user_info().replace_all(text, user) } else { text.into() };
    let has_pair = text.contains('=') && may_be_in(text);
    let shown = if has_pair { assignment().replace_all(&shown, pair) } else { shown.as_ref().into() };
    let has_config_pair =
        (text.contains(['>', ':', '\n']) || text.split_whitespace().take(3).count() == 2) && may_be_in(text);
    let shown = if has_config_pair { config_file_pair().replace_all(&shown, pair) } else { shown.as_ref().into() };
    (shown != text).then(|| shown.into_owned())
}

fn is_reference(key: &str) -> bool {
    let key = folded(key);
    key.ends_with("ref") || REFERENCE.iter().any(|part| key.contains(part))
}

fn ends_in(key: &str, endings: &str) -> bool {
    let key = folded(key);
    endings.split(' ').any(|ending| key.ends_with(ending))
}

/// The same for `apiKey`, `api-key` and `API_KEY`. Only the end counts, so that a long key costs no more.
fn folded(key: &str) -> String {
    const END: usize = 64;
    let end = key.bytes().skip(key.len().saturating_sub(END));
    end.filter(u8::is_ascii_alphanumeric).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}

/// Some other program fills it in, or it is `true` or `false`.
fn is_placeholder(text: &str) -> bool {
    let text = text.trim_matches(['"', '\'']);
    matches!(text, "true" | "false") || PLACEHOLDERS.iter().any(|start| text.starts_with(start))
}
