//! Versions and ranges as Masterminds/semver reads them. Helm, Flux and Argo CD all use that library.

use std::cmp::Ordering;
use std::fmt;

use ecow::EcoString;

/// Read leniently: `v1.2` and `2024.01.5` are versions. Build metadata does not count in comparisons.
#[derive(Clone, Debug)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: EcoString,
    pub metadata: EcoString,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (numbers, prerelease, metadata) = split(text)?;
        let mut numbers = numbers.split('.').map(number);
        let (major, minor, patch) = (numbers.next()??, numbers.next().unwrap_or(Some(0))?, numbers.next());
        let version = Self { major, minor, patch: patch.unwrap_or(Some(0))?, prerelease, metadata };
        numbers.next().is_none().then_some(version)
    }
}

fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// `v1.2.3-rc.1+build` as its three parts, with the last two checked.
fn split(text: &str) -> Option<(&str, EcoString, EcoString)> {
    fn cut(text: &str, mark: char) -> Option<(&str, &str)> {
        let is_name = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        text.split_once(mark).map_or(Some((text, "")), |parts| parts.1.split('.').all(is_name).then_some(parts))
    }
    let (text, metadata) = cut(text.strip_prefix('v').unwrap_or(text), '+')?;
    let (numbers, prerelease) = cut(text, '-')?;
    let is_padded = |it: &str| it.len() > 1 && it.starts_with('0') && it.bytes().all(|byte| byte.is_ascii_digit());
    (!prerelease.split('.').any(is_padded)).then(|| (numbers, prerelease.into(), metadata.into()))
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        let suffixes = [("-", &self.prerelease), ("+", &self.metadata)];
        suffixes.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(mark, text)| write!(f, "{mark}{text}"))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |it: &Self| (it.major, it.minor, it.patch, it.prerelease.is_empty());
        // Numbers come before words.
        fn names(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|name| number(name).ok_or(name))
        }
        key(self).cmp(&key(other)).then_with(|| names(self).cmp(names(other)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

/// Alternatives between `||`, each of which is a list of bounds that must all hold.
pub struct Range(Vec<Vec<Bound>>);

struct Bound {
    operator: &'static str,
    version: Version,
    /// How many of its three numbers are given, and are no wildcard.
    given: usize,
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(bounds).collect::<Option<_>>().map(Self)
    }

    /// A prerelease fits only an alternative that names one.
    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            (version.prerelease.is_empty() || bounds.iter().any(|bound| !bound.version.prerelease.is_empty()))
                && bounds.iter().all(|bound| bound.holds(version))
        })
    }

    /// The highest of `tags` that is a version in this range.
    pub fn highest<T: AsRef<str>>(&self, tags: impl IntoIterator<Item = T>) -> Option<T> {
        let versions = tags.into_iter().filter_map(|tag| Some((Version::parse(tag.as_ref())?, tag)));
        let fitting = versions.filter(|(version, _)| self.contains(version));
        fitting.max_by(|a, b| (&a.0, a.1.as_ref()).cmp(&(&b.0, b.1.as_ref()))).map(|(_, tag)| tag)
    }
}

fn bounds(text: &str) -> Option<Vec<Bound>> {
    let mut bounds: Vec<Bound> = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let (sign, tail) = rest.split_at(rest.find(|it| !"=!<>~^-".contains(it))?);
        let operator = match sign {
            "" => "=",
            "=>" => ">=",
            "=<" => "<=",
            "~>" => "~",
            "-" if tail.starts_with(char::is_whitespace) => {
                bounds.last_mut().filter(|low| low.operator == "=")?.operator = ">=";
                "<="
            }
            _ => ["=", "!=", ">", "<", ">=", "<=", "~", "^"].into_iter().find(|known| *known == sign)?,
        };
        let tail = tail.trim_ascii_start();
        let (word, tail) = tail.split_at(tail.find(|it: char| it == ',' || it.is_whitespace()).unwrap_or(tail.len()));
        bounds.push(Bound::parse(operator, word)?);
        if tail.is_empty() {
            return Some(bounds);
        }
        rest = tail.trim_ascii_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

impl Bound {
    fn parse(operator: &'static str, text: &str) -> Option<Self> {
        let (text, prerelease, metadata) = split(text)?;
        let (mut numbers, mut given) = ([0; 3], 0);
        for (position, part) in text.split('.').enumerate() {
            let slot = numbers.get_mut(position)?;
            if !matches!(part, "x" | "X" | "*") {
                let value = number(part)?;
                if given == position {
                    (*slot, given) = (value, given + 1);
                }
            }
        }
        let [major, minor, patch] = numbers;
        Some(Self { operator, version: Version { major, minor, patch, prerelease, metadata }, given })
    }

    fn holds(&self, version: &Version) -> bool {
        let own = &self.version;
        let (same_major, same_minor) = (version.major == own.major, version.minor == own.minor);
        let lines = (version.major, version.minor).cmp(&(own.major, own.minor));
        match (self.operator, self.given) {
            ("=", 3) => version == own,
            ("!=", 1) => !same_major,
            ("!=", 2) => lines.is_ne() || version.prerelease != own.prerelease,
            ("!=", _) => version != own,
            (">", 1) => version.major > own.major,
            (">", 2) => lines.is_gt(),
            (">", _) => version > own,
            ("<", _) => version < own,
            (">=", _) => version >= own,
            ("<=", 1) => version.major <= own.major,
            ("<=", 3) => version <= own,
            ("<=", _) => lines.is_le(),
            _ if version < own => false,
            ("=" | "~", 0 | 3) if (own.major, own.minor, own.patch) == (0, 0, 0) => true,
            ("=" | "~" | "^", 1) => same_major,
            ("=" | "~", _) => same_major && same_minor,
            // Only `^` is left.
            _ if own.major > 0 => same_major,
            (_, given) => lines.is_eq() && (own.minor > 0 || given == 2 || version.patch == own.patch),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_picks_what_helm_picks() {
        let tags = ["0.1.0", "1.0.0", "v1.2", "1.2.5", "1.3.0-rc.1", "2.0.0", "2.1.0", "3.0.0-beta.1", "latest"];
        for (range, expected) in [
            (">=1.0.0-0", "3.0.0-beta.1"),
            ("^1.0.0-0", "1.3.0-rc.1"),
            ("1.x.x-0", "1.3.0-rc.1"),
            ("*-0", "3.0.0-beta.1"),
            (">=1.0.0 !=2.1.0", "2.0.0"),
            ("~>1.2", "1.2.5"),
            ("=>1.0.0", "2.1.0"),
            ("=<1.2.0", "v1.2"),
            (">= 1.0, < 2", "1.2.5"),
            ("0.1 - 1.2 || v3", "1.2.5"),
            ("^0.1", "0.1.0"),
            ("3.x", ""),
        ] {
            assert_eq!(Range::parse(range).unwrap().highest(tags).unwrap_or(""), expected, "{range}");
        }
        assert_eq!(Range::parse("*").unwrap().highest(["2024.01.5", "2024.02.1"]), Some("2024.02.1"));
        for range in ["", "latest", ">=", "1.2.3.4", "1,", ">=1.0.0-01", "1 ||"] {
            assert!(Range::parse(range).is_none(), "{range}");
        }
    }
}
