//! Whatever the layout, and whatever part of it is hidden or broken, a claim never goes in silence.

use fastrand::Rng;

use crate::support::{Repo, application, config_map, kustomization};

const SEEDS: std::ops::Range<u64> = 0..60;
const APPS: [&str; 3] = ["shop", "blog", "wiki"];

struct Fleet {
    repo: Repo,
    is_flux: bool,
    /// `NAME` stands for an app's name in both.
    owner_file: String,
    directory: &'static str,
    /// The file that lists an app's manifests, if one does.
    listing: Option<&'static str>,
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

impl Fleet {
    fn new(random: &mut Rng) -> Self {
        let owners = pick(random, &["clusters/prod", "gitops", "k8s/top", "deploy/owners/live"]);
        let fleet = Self {
            repo: Repo::empty(),
            is_flux: random.bool(),
            owner_file: format!("{owners}/{}", pick(random, &["NAME.yaml", "NAME/owner.yaml"])),
            directory: pick(random, &["apps/NAME", "NAME", "teams/NAME/k8s", "services/NAME/overlays/prod"]),
            listing: random.bool().then_some("kustomization.yaml"),
        };
        for name in APPS {
            fleet.repo.write(&fleet.owner_file.replace("NAME", name), fleet.owner(name, &fleet.file(name, "")));
            fleet.repo.write(&fleet.file(name, "settings.yaml"), config_map(name, "settings"));
            let claim = config_map(name, "data").replace("ConfigMap", "PersistentVolumeClaim");
            fleet.repo.write(&fleet.file(name, "data.yaml"), claim);
            fleet.listing.inspect(|it| {
                _ = fleet.repo.write(&fleet.file(name, it), "resources:\n- settings.yaml\n- data.yaml\n")
            });
        }
        let root = fleet.owner(if fleet.is_flux { "flux-system" } else { "root" }, owners);
        match random.usize(..3) {
            0 => _ = fleet.repo.write(&format!("{owners}/root.yaml"), root),
            1 => _ = fleet.repo.write("install/root.yaml", root),
            _ => {}
        }
        fleet
    }

    fn file(&self, app: &str, name: &str) -> String {
        format!("{}/{name}", self.directory.replace("NAME", app))
    }

    fn owner(&self, name: &str, path: &str) -> String {
        match self.is_flux {
            true => kustomization(name, path),
            false => application(name, &format!("path: {path}, directory: {{recurse: {}}}", matches!(name, "root"))),
        }
    }

    /// Keeps the shop from being seen, in a way that shows nothing to be unused. Says which.
    fn obscure(&self, random: &mut Rng) -> &'static str {
        let (repo, owner) = (&self.repo, &self.owner_file.replace("NAME", "shop"));
        let ways = [
            "nothing",
            "owners elsewhere",
            "broken app",
            "broken owners",
            "unknown source",
            "unknown path",
            "narrow roots",
            "deep file",
        ];
        let way = pick(random, &ways);
        match (way, self.is_flux) {
            ("owners elsewhere", _) => {
                APPS.iter().for_each(|name| _ = repo.remove(&self.owner_file.replace("NAME", name)))
            }
            ("broken app", _) => {
                _ = repo.write(&self.file("shop", "settings.yaml"), "apiVersion: v1\nkind: [\nmetadata:\n")
            }
            ("broken owners", _) => _ = repo.append(&self.owner_file.replace("NAME", "blog"), "---\napiVersion: [\n"),
            ("unknown source", true) => _ = repo.edit(owner, "kind: GitRepository", "kind: Bucket"),
            ("unknown source", false) => _ = repo.edit(owner, "directory: {recurse: false}", "plugin: {name: own}"),
            ("unknown path", _) => {
                _ = repo.edit(owner, &self.file("shop", ""), &format!("'{}'", self.file("${APP}", "")))
            }
            ("narrow roots", _) => {
                _ = repo.write("other/a.yaml", config_map("a", "a")).write(".github/prunelint.yaml", "roots: [other]\n")
            }
            ("deep file", _) => {
                _ = repo.append(
                    &self.file("shop", "settings.yaml"),
                    &format!("x: {}{}\n", "[".repeat(200), "]".repeat(200)),
                )
            }
            _ => {}
        }
        way
    }
}

#[test]
fn a_claim_never_goes_in_silence() {
    for seed in SEEDS {
        let mut random = Rng::with_seed(seed);
        let fleet = Fleet::new(&mut random);
        if random.bool() {
            fleet.repo.commit("Sound");
        }
        let (way, repo) = (fleet.obscure(&mut random), &fleet.repo);
        repo.branch().append(&fleet.file("shop", "data.yaml"), "# A comment.\n");
        let harmless = repo.check();
        assert_eq!(harmless.status, 0, "seed {seed}, {way}: {}{}", harmless.stdout, harmless.stderr);

        fleet.listing.inspect(|it| _ = repo.edit(&fleet.file("shop", it), "- data.yaml\n", ""));
        if fleet.listing.is_none() || random.bool() {
            repo.remove(&fleet.file("shop", "data.yaml"));
        }
        let run = repo.check();
        let is_stopped = run.status == 1 && run.stdout.contains("PersistentVolumeClaim/shop/data");
        assert!(is_stopped, "seed {seed}, {way}: {}{}", run.stdout, run.stderr);
    }
}
