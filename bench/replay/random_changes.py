"""Seeded edits of a fleet. Each tells what it did, or nothing if the fleet has no place for it."""

from collections.abc import Callable
from random import Random

from random_fleet import NAMESPACES, Fleet, Manifest, Owner

Change = Callable[[Random, Fleet, Owner, Manifest], str | None]


def remove_object(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str:
    manifest.is_listed = False
    if random.random() < 0.5:
        owner.manifests.remove(manifest)
    return f"remove {manifest.name}"


def rename_object(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    if manifest.kind == "Namespace":
        return None
    if random.random() < 0.5:
        manifest.name += "x"
        return f"rename to {manifest.name}"
    manifest.namespace = next(it for it in NAMESPACES if it != manifest.namespace)
    return f"put {manifest.name} in {manifest.namespace}"


def move_object(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    if not (others := [it for it in fleet.owners if it is not owner and not it.release]):
        return None
    owner.manifests.remove(manifest)
    (taker := random.choice(others)).manifests.append(manifest)
    return f"move {manifest.name} to {taker.name}"


def mark_object(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str:
    manifest.annotations = (
        {} if manifest.annotations and random.random() < 0.4 else manifest.annotations | fleet.mark(random)
    )
    return f"mark {manifest.name} {list(manifest.annotations.values())}"


def change_immutable(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    # Argo CD would only retry for minutes.
    if not fleet.is_flux or manifest.kind not in ("PersistentVolumeClaim", "Deployment"):
        return None
    manifest.immutable += "x"
    return f"change an immutable field of {manifest.name}"


def remove_owner(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    if len(fleet.owners) < 2:
        return None
    fleet.owners.remove(owner)
    for other in fleet.owners:
        other.depends_on = [it for it in other.depends_on if it is not owner]
    return f"remove {owner.name}"


def rename_owner(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str:
    owner.name = random.choice(["a", "z"]) + owner.name
    return f"rename to {owner.name}"


def move_directory(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    if owner.is_generated:
        return None
    owner.directory += "-moved"
    return f"move the directory of {owner.name}"


def move_owner(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    earlier = [it for it in fleet.owners[: fleet.owners.index(owner)] if not it.release]
    if owner.is_generated or not (parents := [it for it in (None, *earlier) if it is not owner.parent]):
        return None
    owner.parent = random.choice(parents)
    return f"move {owner.name} under {owner.parent.name if owner.parent else 'the root'}"


def mark_owner(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    if owner.is_generated:
        return None
    owner.annotations = fleet.mark(random)
    return f"mark {owner.name} {list(owner.annotations.values())}"


def suspend_or_resume(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    owner = next((it for it in fleet.owners if it.is_suspended and random.random() < 0.7), owner)
    if owner.is_generated:
        return None
    owner.is_suspended = not owner.is_suspended
    return f"{'suspend' if owner.is_suspended else 'resume'} {owner.name}"


def change_dependencies(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    if not fleet.is_flux or not (earlier := fleet.owners[: fleet.owners.index(owner)]):
        return None
    owner.depends_on = [] if owner.depends_on else [random.choice(earlier)]
    return f"let {owner.name} depend on {[it.name for it in owner.depends_on]}"


def change_policy(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str:
    if owner.is_generated:
        policies: list[dict[str, object]] = [
            {"preserveResourcesOnDeletion": True},
            {"applicationsSync": "create-update"},
        ]
        fleet.set_policy = random.choice([it for it in (*policies, {}) if it != fleet.set_policy])
        return f"give the set {fleet.set_policy}"
    if random.random() < 0.5:
        owner.prunes = not owner.prunes
        return f"set prune of {owner.name} to {owner.prunes}"
    if fleet.is_flux:
        owner.deletion_policy = random.choice([it for it in (None, "Orphan", "Delete") if it != owner.deletion_policy])
        return f"set deletionPolicy of {owner.name} to {owner.deletion_policy}"
    owner.has_finalizer = not owner.has_finalizer
    return f"set the finalizer of {owner.name} to {owner.has_finalizer}"


def change_release(random: Random, fleet: Fleet, owner: Owner, manifest: Manifest) -> str | None:
    if not fleet.releases():
        return None
    release = random.choice(fleet.releases())
    setting = random.choice(
        ["has_claim", "has_claim", "keeps_claim", "release_name"] + ["is_suspended"] * fleet.is_flux
    )
    setattr(
        release,
        setting,
        f"named-{random.randrange(100)}" if setting == "release_name" else not getattr(release, setting),
    )
    return f"set {setting} of a release to {getattr(release, setting)}"


SETTINGS: list[Change] = [mark_object, mark_object, mark_owner, suspend_or_resume, change_policy, change_dependencies]
LOSSES: list[Change] = [
    *[remove_object, move_object, move_object, remove_owner, rename_owner, change_release, change_release],
    *[rename_object, change_immutable, move_owner, move_directory],
]


def change(random: Random, fleet: Fleet, kinds: list[list[Change]]) -> list[str]:
    """One edit of each kind. They mostly meet in one object and its owner, since that is where they interact."""
    done, focus = [], None
    for choices in kinds:
        for _ in range(20):
            if not (listed := [(owner, it) for owner, it in fleet.manifests() if it.is_listed]):
                break
            if focus is None or focus not in listed or random.random() < 0.3:
                focus = random.choice(listed)
            owner = (
                random.choice(fleet.owners)
                if (edit := random.choice(choices)) in (remove_owner, rename_owner) and random.random() < 0.4
                else focus[0]
            )
            if said := edit(random, fleet, owner, focus[1]):
                done.append(said)
                break
    return done
