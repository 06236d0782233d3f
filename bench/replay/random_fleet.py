"""A small seeded fleet, in terms that Flux and Argo CD share."""

from dataclasses import dataclass, field
from random import Random

NAMESPACES = ("red", "green")
KINDS = ("ConfigMap", "PersistentVolumeClaim", "PersistentVolumeClaim", "Deployment", "Service")
FLUX_MARKS = (
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
    ("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"),
    ("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
    ("kustomize.toolkit.fluxcd.io/force", "enabled"),
)
SYNC_OPTIONS = ("Prune=false", "Delete=false", "Prune=false,Delete=false", "Prune=confirm", "Delete=confirm")
ARGOCD_MARKS = (*(("argocd.argoproj.io/sync-options", it) for it in SYNC_OPTIONS), ("helm.sh/resource-policy", "keep"))


@dataclass
class Release:
    """An installation of the fleet's chart."""

    has_claim: bool = True
    keeps_claim: bool = False
    release_name: str | None = None
    fullname: str | None = None
    is_suspended: bool = False


@dataclass
class Manifest:
    kind: str
    name: str
    namespace: str
    annotations: dict[str, str] = field(default_factory=dict)
    # Goes into a field that the API server does not let change.
    immutable: str = "first"
    is_listed: bool = True
    release: Release | None = None


@dataclass(eq=False)
class Owner:
    name: str
    directory: str
    manifests: list[Manifest]
    prunes: bool = True
    is_suspended: bool = False
    parent: "Owner | None" = None
    annotations: dict[str, str] = field(default_factory=dict)
    # Flux
    deletion_policy: str | None = None
    forces: bool = False
    depends_on: list["Owner"] = field(default_factory=list)
    # Argo CD
    has_finalizer: bool = True
    heals: bool = True
    allows_empty: bool = False
    is_generated: bool = False
    release: Release | None = None


@dataclass
class Fleet:
    is_flux: bool
    owners: list[Owner]
    # The `syncPolicy` of the ApplicationSet that makes the generated owners.
    set_policy: dict[str, object] = field(default_factory=dict)

    def mark(self, random: Random) -> dict[str, str]:
        return dict([random.choice(FLUX_MARKS if self.is_flux else ARGOCD_MARKS)])

    def manifests(self) -> list[tuple[Owner, Manifest]]:
        return [(owner, it) for owner in self.owners for it in owner.manifests]

    def releases(self) -> list[Release]:
        found = [it.release for it in self.owners] + [it.release for _, it in self.manifests()]
        return [it for it in found if it]


def random_release(random: Random, name: str) -> Release:
    return Release(keeps_claim=random.random() < 0.4, fullname=name if random.random() < 0.5 else None)


def random_owner(random: Random, fleet: Fleet, name: str) -> Owner:
    kinds = random.sample(KINDS, random.randint(2, 3))
    manifests = [Manifest(kind, f"{name}-{index}", random.choice(NAMESPACES)) for index, kind in enumerate(kinds)]
    for manifest in manifests:
        mark = fleet.mark(random) if random.random() < 0.3 else {}
        # With these an object is never created.
        manifest.annotations = {key: it for key, it in mark.items() if "reconcile" not in key and it != "Ignore"}
    owner = Owner(name, f"apps/{name}", manifests, prunes=random.random() < 0.85)
    parents = [it for it in fleet.owners if not it.is_generated and not it.release]
    if parents and random.random() < 0.25:
        owner.parent = random.choice(parents)
    if fleet.is_flux:
        owner.deletion_policy = random.choice([None, None, None, "Orphan", "Delete"])
        owner.forces = random.random() < 0.25
        owner.depends_on = [it for it in fleet.owners if random.random() < 0.3]
        if random.random() < 0.25:
            release = random_release(random, f"{name}-chart")
            manifests.append(Manifest("HelmRelease", f"{name}-chart", random.choice(NAMESPACES), release=release))
    else:
        owner.has_finalizer, owner.heals, owner.allows_empty = (random.random() < it for it in (0.75, 0.7, 0.2))
        if random.random() < 0.3:
            owner.is_generated, owner.parent = True, None
        elif random.random() < 0.25 and not fleet.releases():
            owner.manifests, owner.release = [], random_release(random, name)
    return owner


def random_fleet(random: Random, is_flux: bool) -> Fleet:
    fleet = Fleet(is_flux, [])
    for name in random.sample(["ash", "elm", "fir", "oak", "yew"], 3):
        fleet.owners.append(random_owner(random, fleet, name))
    if random.random() < 0.3 and (holders := [it for it in fleet.owners if it.manifests]):
        random.choice(holders).manifests.append(Manifest("Namespace", NAMESPACES[0], ""))
    return fleet
