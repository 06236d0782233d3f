//! Indexes as real Helm repositories serve them.

use tiny_http::{Header, Response};

use super::server::{Server, header, status};
use super::*;
use crate::helm::fixture::*;

pub const WIKI: &str = "  wiki:\n  - {version: 1.0.0, urls: [1.0.0.tgz]}\n  - {version: 2.0.0, urls: [2.0.0.tgz]}\n";

#[test]
fn null_entries_and_json_are_read() {
    let json = r#"{"entries": {"wiki": [{"description": "\ud83d\ude00", "version": "1.0.0", "urls": ["1.0.0.tgz"]},
        null, {"version": "2.0.0", "urls": ["2.0.0.tgz"]}]}}"#;
    for index in [json.into(), format!("entries:\n  none:\n{WIKI}  - null\n  - {{version: 3.0.0, urls: null}}\n")] {
        let server = Server::index(index);
        assert_drops_the_claim(&fetch(&updated(&server.url())));
    }
}

#[test]
fn an_index_of_100_mib_is_read_in_under_100_mb() {
    let entry = format!("  - description: {}\n    urls:\n    - other.tgz\n    version: 1.0.0\n", "word ".repeat(100));
    let others = String::from_iter((0..100).map(|it| format!("  chart-{it}:\n{}", entry.repeat(1900))));
    assert!(others.len() > 100 << 20);
    let server = Server::index(format!("entries:\n{others}{WIKI}"));
    let repo = updated(&server.url());
    assert_drops_the_claim(&Run::of(command(repo.commit("Change")).env("PRUNELINT_MAX_MEMORY", "95")));
}

#[test]
fn an_index_may_lead_to_a_registry() {
    let registry = Server::registry(&versions(), "/token", "");
    let entries = format!(
        "[{{version: 1.0.0, urls: ['{0}/wiki:1.0.0']}}, {{version: 2.0.0, urls: ['{0}/wiki']}}]",
        oci(&registry)
    );
    let server = Server::index(format!("entries: {{wiki: {entries}}}"));
    assert_unverified(&fetch(&updated(&server.url())), "private address");
    assert!(registry.requests().is_empty());
    let repo = remote(&server.url());
    repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", registry.host));
    assert_drops_the_claim(&fetch(repo.branch().edit(RELEASE, "1.0.0", "2.0.0")));
}

#[test]
fn an_index_is_revalidated_by_its_etag() {
    let current = std::sync::Arc::new(std::sync::Mutex::new(("\"a\"", WIKI.replace("version: 2", "version: 0"))));
    let sent = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let (index, counter) = (current.clone(), sent.clone());
    let server = Server::index("").guarded(move |request| {
        let (etag, entries) = Some(index.lock().unwrap().clone()).filter(|_| request.url() == "/index.yaml")?;
        if header(request, "if-none-match") == etag {
            return Some(status(304, "etag", etag));
        }
        counter.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
        Some(
            Response::from_string(format!("entries:\n{entries}"))
                .with_header(Header::from_bytes("etag", etag).unwrap()),
        )
    });
    let bodies = || sent.load(std::sync::atomic::Ordering::SeqCst);
    let repo = remote(&server.url());
    repo.branch().edit(RELEASE, "1.0.0", "'>=1.0.0'");
    assert_eq!([fetch(&repo).rules(), fetch(&repo).rules()], [[""; 0]; 2]);
    assert_eq!((server.count("index.yaml"), bodies(), server.count(".tgz")), (2, 1, 1));

    *current.lock().unwrap() = ("\"b\"", WIKI.into());
    assert_drops_the_claim(&fetch(&repo));
    for entry in std::fs::read_dir(repo.path().join(".git/downloads")).unwrap() {
        std::fs::File::options().write(true).open(entry.unwrap().path()).unwrap().set_len(60).unwrap();
    }
    assert_drops_the_claim(&fetch(&repo));
    assert_eq!(bodies(), 3);
}

#[test]
fn an_archive_may_be_declared_as_an_encoding() {
    let server = Server::index(format!("entries:\n{WIKI}")).guarded(|request| {
        let (_, bytes) = versions().into_iter().find(|(version, _)| request.url().contains(version))?;
        Some(Response::from_data(bytes).with_header(Header::from_bytes("content-encoding", "gzip").unwrap()))
    });
    assert_drops_the_claim(&fetch(&updated(&server.url())));
}
