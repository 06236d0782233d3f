//! Takes chance and the clock out of templates, so that the same chart and values give the same objects.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// As many characters as its argument asks for. Raw strings fit inside either kind of YAML quotes.
const FILLER: &str = "printf `%0[2]*[1]s` `x`";
/// `coalesce` gives its first argument, and so swallows those of the function that it replaces.
const TEXT: &str = "coalesce `generated`";
const CERTIFICATE: &str = "coalesce (dict `Cert` `generated` `Key` `generated`)";

fn stand_in(function: &[u8], is_template: bool) -> Option<&'static str> {
    Some(match function {
        b"randAlphaNum" | b"randAlpha" | b"randAscii" => FILLER,
        b"randNumeric" => "printf `%0[2]*[1]d` 1",
        b"randInt" => "coalesce 1",
        b"randBytes" => "coalesce `Z2VuZXJhdGVk`",
        b"uuidv4" => "(print `00000000-0000-4000-8000-000000000000`)",
        // In values, these are more often meant for some other program's templates.
        _ if !is_template => return None,
        b"now" => "(toDate `2006` `2000`)",
        b"shuffle" => "toString",
        b"ago" | b"bcrypt" | b"htpasswd" | b"encryptAES" | b"genPrivateKey" => TEXT,
        b"genCA" | b"genSelfSignedCert" | b"genSignedCert" => CERTIFICATE,
        b"genCAWithKey" | b"genSelfSignedCertWithKey" | b"genSignedCertWithKey" => CERTIFICATE,
        _ => return None,
    })
}

const STRING: &str = r#""(?:[^"\\\n]|\\.)*"|`[^`]*`"#;

static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?s-u)\{{\{{-?\s*/\*.*?\*/|\{{\{{(?:{STRING}|[^`\x22])*?\}}\}}")).expect("a valid pattern")
});
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"(?-u){STRING}|[$.\w]+")).expect("a valid pattern"));

/// `text` with a constant in the place of each unsteady function. Lines stay where they are.
pub fn steadied(text: &[u8], is_template: bool) -> Cow<'_, [u8]> {
    let mut words = text.split(|byte| !byte.is_ascii_alphanumeric());
    if memchr::memmem::find(text, b"{{").is_none() || words.all(|word| stand_in(word, is_template).is_none()) {
        return text.into();
    }
    let word = |word: &Captures| stand_in(&word[0], is_template).map_or(&word[0], str::as_bytes).to_vec();
    ACTION.replace_all(text, |action: &Captures| WORD.replace_all(&action[0], word).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(text: &str) -> String {
        String::from_utf8(steadied(text.as_bytes(), true).into()).unwrap()
    }

    #[test]
    fn only_calls_are_replaced() {
        assert_eq!(template("a: {{ randAlpha 5 | quote }}"), format!("a: {{{{ {FILLER} 5 | quote }}}}"));
        assert_eq!(
            template("{{/* it's \" */}}{{ bcrypt \"}}\" }}"),
            format!("{{{{/* it's \" */}}}}{{{{ {TEXT} \"}}}}\" }}}}")
        );
        let untouched = "now: {{ .Values.now }} {{ $now }} {{ \"now\" }} {{ `{{ now }}` }} now";
        assert_eq!(template(untouched), untouched);
    }
}
