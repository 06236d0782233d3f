//! A download that fails is never a silent pass.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::server::{Server, status};
use super::*;
use crate::helm::fixture::*;

#[test]
fn a_version_that_does_not_exist_fails_the_gate() {
    let [(_, whole), _] = versions();
    let old = ("1.0.0", whole.clone());
    for (new, reason) in
        [(None, "does not list wiki 2.0.0"), (Some(Vec::new()), "404"), (Some(whole[..40].to_vec()), "not a whole")]
    {
        let server = Server::charts(&Vec::from_iter([old.clone()].into_iter().chain(new.map(|it| ("2.0.0", it)))));
        let run = fetch(&updated(&server.url()));
        assert_does_not_build(&run, reason);
        assert_eq!(run.findings(), [format!("render-failure {RELEASE}:11")]);
    }
    let registry = Server::registry(&[old], "/token", "");
    assert_does_not_build(&fetch(&updated(&oci(&registry))), "404");
    assert_does_not_build(&fetch(remote(&oci(&registry)).branch().edit(RELEASE, "1.0.0", "2.x")), "no version 2.x");
}

#[test]
fn so_does_that_of_a_new_release() {
    let server = Server::charts(&versions());
    let repo = remote(&server.url());
    let release = repo.read(RELEASE).replace("1.0.0", "3.0.0");
    assert_does_not_build(&fetch(repo.remove(RELEASE).branch().write(RELEASE, release)), "does not list wiki 3.0.0");
}

#[test]
fn an_old_version_that_is_gone_and_a_refusal_are_warned_of_in_full() {
    let [_, new] = versions();
    let refusing = |code| Server::new(move |_| Some(status(code, "reason", "no")));
    for (server, words) in [
        (Server::charts(&[new]), "does not list wiki 1.0.0"),
        (refusing(401), "`.netrc`"),
        (refusing(403), "403 Forbidden"),
        (refusing(404), "if it is private"),
        (Server::index("<html>Sign in</html>"), "is not the index"),
    ] {
        let repo = updated(&server.url());
        assert_unverified(&fetch(&repo), words);
        let text = Run::of(&mut downloading(&repo, &["check", "main..change"])).stdout;
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        assert!(text.contains(words) && text.contains(&format!("{RELEASE}:11")), "{text}");
    }
}

#[test]
fn an_outage_or_a_lasting_rate_limit_ends_the_run() {
    for (code, header, value, requests) in [
        (503, "reason", "down", 5),
        (429, "retry-after", "3600", 1),
        (429, "retry-after", "Fri, 31 Dec 9999 23:59:59 GMT", 1),
        (403, "retry-after", "18446744073709551615", 1),
    ] {
        let server = Server::new(move |_| Some(status(code, header, value)));
        fetch(&updated(&server.url())).assert_gives_up(&code.to_string());
        assert_eq!(server.requests().len(), requests);
    }
}

#[test]
fn so_does_a_server_that_hangs_up() {
    for (answer, cause) in
        [("", "cannot be reached"), ("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\nentries:", "broke off")]
    {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|mut it| _ = it.read(&mut [0; 4096]).and(it.write(answer.as_bytes())))
        });
        fetch(&updated(&url)).assert_gives_up(cause);
    }
}

#[test]
fn an_outage_does_not_hold_up_a_change_that_needs_nothing_of_it() {
    let server = Server::new(|_| Some(status(503, "retry-after", "3600")));
    let repo = remote(&server.url());
    let run = fetch(repo.branch().append("apps/wiki/anchor.yaml", "data: {a: b}\n"));
    assert_eq!((run.rules(), run.status), (vec![], 0));
}

#[test]
fn each_request_is_tried_again() {
    for code in [429, 500] {
        let hiccup = move || status(code, "retry-after", "0");
        let server = Server::charts(&versions()).hiccuping(hiccup);
        assert_drops_the_claim(&fetch(&updated(&server.url())));
        let registry = Server::registry(&versions(), "/token", "").hiccuping(hiccup);
        assert_drops_the_claim(&fetch(&updated(&oci(&registry))));
    }
}

#[test]
fn and_no_sooner_than_the_server_asks() {
    let first = Mutex::new(None);
    let server = Server::charts(&versions()).guarded(move |_| {
        let is_early = first.lock().unwrap().get_or_insert_with(Instant::now).elapsed() < Duration::from_secs(1);
        is_early.then(|| status(429, "retry-after", "1"))
    });
    assert_drops_the_claim(&fetch(&updated(&server.url())));
    assert_eq!(server.count("index.yaml"), 2);
}

#[test]
fn a_repository_in_the_cluster_is_no_outage() {
    // The proxy is ours, and would see any attempt.
    let proxy = Server::files([]);
    let repo = updated("http://charts.tools.svc.cluster.local:8080");
    assert_unverified(&Run::of(command(repo.commit("Change")).env("ALL_PROXY", proxy.url())), "--source");
    assert!(proxy.requests().is_empty());
}

#[test]
fn mending_a_version_that_never_existed_is_compared_with_the_one_before_it() {
    let server = Server::charts(&versions());
    let repo = remote(&server.url());
    repo.commit("Install").edit(RELEASE, "1.0.0", "1.9.9").branch().edit(RELEASE, "1.9.9", "2.0.0");
    let (run, direct) = (fetch(&repo), fetch(&updated(&server.url())));
    assert_eq!((run.status, run.fates(), run.rules()), (1, direct.fates(), direct.rules()), "{}", run.stdout);
}
