"""Runs Flux one reconciliation at a time.

kustomize-controller and helm-controller watch only the objects that have a label, as they do when they are sharded.
An owner gets the label for its turn, so the order of a race is chosen here and not by the clock.
"""

import json
import time
import uuid
from functools import partial

from control_plane import queued
from controller import Controller, Order, Unsettled
from revisions import Revision
from store import Json, condition, is_terminating, name_of
from workloads import unreported

TURN = "prunelint.example.com/turn"
REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"
GATED = ("Kustomization", "HelmRelease")
UNGATED = ("GitRepository", "ArtifactGenerator", "HelmChart", "ResourceSet")
METRICS = {
    "source-controller": 8100,
    "kustomize-controller": 8101,
    "helm-controller": 8102,
    "source-watcher": 8103,
    "flux-operator": 8104,
}
STORAGE = "--artifact-retention-records 1000 --artifact-retention-ttl 24h --storage-path {0}/{1} "
STORAGE += "--storage-addr 127.0.0.1:{1} --storage-adv-addr 127.0.0.1:{1}"
OWNERS = f"--watch-label-selector {TURN} --feature-gates ExternalArtifact=true,CancelHealthCheckOnNewRevision=true"
PATIENCE = 180
MOST_TURNS = 60


def is_suspended(item: Json) -> bool:
    return bool(item["spec"].get("suspend"))


def is_ready(item: Json) -> bool:
    return condition(item, "Ready").get("status") == "True"


def artifact(source: Json) -> Json:
    found: Json = source.get("status", {}).get("artifact", {})
    return found


def applier(item: Json) -> str:
    """The Kustomization that last applied the object."""
    labels = item["metadata"].get("labels", {})
    return "/".join(
        ["Kustomization", *(labels.get(f"kustomize.toolkit.fluxcd.io/{it}", "") for it in ("namespace", "name"))]
    )


def has_concluded(item: Json) -> bool:
    """Whether its controller has handled its spec and the last request."""
    status, ready, generation = item.get("status", {}), condition(item, "Ready"), item["metadata"]["generation"]
    if is_terminating(item) or not item["metadata"].get("finalizers"):
        return False
    if is_suspended(item):
        return True
    is_handled = status.get("lastHandledReconcileAt") == item["metadata"].get("annotations", {}).get(REQUESTED_AT)
    is_current = ready.get("observedGeneration") == generation
    is_written = ready.get("status") == "False" or status.get("observedGeneration", generation) == generation
    return bool(is_handled and is_current and is_written and ready["status"] != "Unknown")


def awaits_health(item: Json) -> bool:
    return condition(item, "Healthy").get("status") == condition(item, "Ready").get("status") == "Unknown"


class Flux(Controller):
    crd_groups = ("fluxcd.io", "fluxcd.controlplane.io")
    owner_kinds = GATED + UNGATED

    @staticmethod
    def bootstrap(revision: Revision) -> list[Json]:
        named = [it for it in revision.documents(b"flux-system") if it.get("metadata", {}).get("name") == "flux-system"]
        kinds = ("GitRepository", "Kustomization")
        pair = [next((it for it in named if it["kind"] == kind and "spec" in it), {}) for kind in kinds]
        return [it | {"metadata": it["metadata"] | {"namespace": "flux-system"}} for it in pair] if all(pair) else []

    def start(self) -> None:
        self.inputs_at_last_turn: dict[str, str] = {}
        self.unfinished: list[Json] = []
        self.plane.create_namespace("flux-system")
        secret = {"name": "flux-system", "namespace": "flux-system"}
        self.plane.create({"apiVersion": "v1", "kind": "Secret", "metadata": secret})
        self.spawn(*(name for name in METRICS if (self.plane.programs / name).exists()))

    def spawn(self, *names: str) -> None:
        home = self.plane.home
        for folder in ("9090", "9091", "operator"):
            (home / folder).mkdir(exist_ok=True)
        flags = {
            "source-controller": STORAGE.format(home, 9090),
            "kustomize-controller": f"{OWNERS} --no-remote-bases --concurrent 10",
            "helm-controller": OWNERS,
            "source-watcher": STORAGE.format(home, 9091),
            "flux-operator": f"--storage-path {home}/operator --web-server-port 0 --reporting-interval 24h",
        }
        for name in names:
            addresses = f"--metrics-addr 127.0.0.1:{METRICS[name]} --health-addr 127.0.0.1:{METRICS[name] + 100}"
            # flux-operator runs only in FIPS mode.
            environment = {"RUNTIME_NAMESPACE": "flux-system", "GODEBUG": "fips140=on" * (name == "flux-operator")}
            shared = f"{addresses} --min-retry-delay 20ms --enable-leader-election=false"
            self.plane.spawn(name, f"{flags[name]} {shared}", **environment)
        for name in names:
            self.plane.await_answer(partial(queued, METRICS[name]), name)

    def reset(self) -> None:
        if self.unfinished:
            # It would write its outcome to the next object of the same name.
            self.spawn("kustomize-controller", "helm-controller")
        self.unfinished, self.inputs_at_last_turn = [], {}

    def adopt_restored(self) -> None:
        for kind in UNGATED:
            for item in self.store.all(kind):
                self.take_turn(item)
        self.inputs_at_last_turn = {it["metadata"]["uid"]: self.inputs(it) for it in self.owners()}

    def sync_by_hand(self, only_new: bool) -> bool:
        return False

    def owners(self) -> list[Json]:
        return [it for it in self.store.all(*self.owner_kinds) if "fluxcd" in it["apiVersion"]]

    def inputs(self, owner: Json) -> str:
        """All that could make another reconciliation do something new."""
        kind, spec, status = owner["kind"], owner["spec"], owner.get("status", {})
        inputs: list[object] = [owner["metadata"]["generation"], is_terminating(owner)]
        if kind == "GitRepository":
            return json.dumps([inputs, self.server.tip])
        sources = ("HelmChart", "ExternalArtifact") if kind == "HelmRelease" else ("GitRepository", "ExternalArtifact")
        digests = sorted(artifact(it).get("digest", "") for it in self.store.all(*sources))
        inventory = status.get("inventory", {}) if kind in ("Kustomization", "ResourceSet") else {}
        ids = [entry["id"].split("_") for entry in inventory.get("entries") or []]
        by_id = {
            (it["metadata"].get("namespace", ""), it["metadata"]["name"], it["kind"]): it for it in self.store.all()
        }
        objects = [by_id.get((it[0], it[1], it[-1])) for it in ids]
        inputs.append(self.own_files(owner) or digests)
        if kind == "ResourceSet" or "postBuild" in spec or "valuesFrom" in spec:
            inputs += sorted(json.dumps(it.get("data")) for it in self.store.all("ConfigMap", "Secret"))
        if not all(objects) or not is_ready(owner):
            others = [it for it in self.store.all() if it is not owner and it.get("type") != "helm.sh/release.v1"]
            inputs += sorted(
                f"{it['metadata']['uid']} {it.get('status', {}).get('lastAppliedRevision')} {is_ready(it)}"
                for it in others
            )
        return json.dumps(inputs)

    def own_files(self, owner: Json) -> int | None:
        """A hash of what a Kustomization reads, if that is plain and no other waits for it to apply each revision."""
        spec, metadata = owner["spec"], owner["metadata"]
        awaited = {it["name"] for other in self.store.all("Kustomization") for it in other["spec"].get("dependsOn", [])}
        if owner["kind"] != "Kustomization" or "components" in spec or metadata["name"] in awaited:
            return None
        reference = "{kind}/{namespace}/{name}".format(**{"namespace": metadata["namespace"]} | spec["sourceRef"])
        source = next((it for it in self.store.all("GitRepository") if name_of(it) == reference), {})
        revision = self.server.revisions.get(artifact(source).get("revision", "").split(":")[-1])
        files = revision.self_contained(spec.get("path", ".")) if revision else None
        return hash((source["metadata"]["generation"], *files)) if files else None

    def depth(self, owner: Json, below: tuple[str, ...] = ()) -> int:
        parent = applier(owner)
        above = next((it for it in self.store.all("Kustomization") if name_of(it) == parent), None)
        if above is None or parent in (*below, name_of(owner)) or owner["metadata"]["name"] == "flux-system":
            return 0
        return 1 + self.depth(above, (*below, name_of(owner)))

    def next_owner(self, order: Order) -> Json | None:
        due = [it for it in self.owners() if self.inputs_at_last_turn.get(it["metadata"]["uid"]) != self.inputs(it)]
        ranked = sorted(due, key=lambda it: (is_terminating(it), self.depth(it), it["kind"] in GATED, name_of(it)))
        if order is Order.CHILDREN_FIRST:
            ranked.reverse()
            ranked.sort(key=lambda it: it["kind"] in GATED)
        return next(iter(ranked), None)

    def reconcile(self, order: Order) -> None:
        for _ in range(MOST_TURNS):
            self.await_ungated()
            if owner := self.next_owner(order):
                self.take_turn(owner)
            elif not self.await_the_rest(order):
                return
        raise Unsettled(f"owners still act after {MOST_TURNS} turns")

    def await_ungated(self) -> None:
        def is_done() -> bool:
            sources = [it for it in self.store.all(*UNGATED) if not is_terminating(it)]
            return all(map(has_concluded, sources)) and not unreported(self.plane)

        if not self.store.wait(is_done, PATIENCE):
            raise Unsettled(
                f"no answer for {[name_of(it) for it in self.store.all(*UNGATED) if not has_concluded(it)]}"
            )

    def await_the_rest(self, order: Order) -> bool:
        """Waits for deletions and health checks that are under way. Tells whether an owner is due again."""
        self.store.wait(lambda: not any(map(is_terminating, self.store.all())) or self.next_owner(order), 45)
        if not self.next_owner(order):
            # A health check looks every five seconds.
            self.store.wait(lambda: all(map(self.is_finished, self.unfinished)), 12)
        for owner in [it for it in self.unfinished if self.is_finished(it)]:
            self.end_turn(owner)
        return self.next_owner(order) is not None

    def is_finished(self, owner: Json) -> bool:
        latest = self.store.latest(owner)
        return latest is None or has_concluded(latest)

    def take_turn(self, owner: Json) -> None:
        is_gated = owner["kind"] in GATED
        terminating = {name_of(it) for it in self.owners() if is_terminating(it)}
        before = self.inputs(owner)
        metadata = {"annotations": {REQUESTED_AT: uuid.uuid4().hex}, "labels": {TURN: "now"} if is_gated else {}}
        self.plane.patch(owner, {"metadata": metadata})

        def waits_for_others() -> bool:
            latest = self.store.latest(owner)
            if latest and is_terminating(latest):
                return any(is_terminating(it) and name_of(it) not in terminating for it in self.owners())
            return bool(latest and awaits_health(latest) and self.has_unready_child(latest))

        self.store.wait(lambda: self.is_finished(owner) or waits_for_others(), 60)
        if owner["kind"] == "HelmRelease":
            self.await_helm()
        self.unfinished = [it for it in self.unfinished if it["metadata"]["uid"] != owner["metadata"]["uid"]]
        if is_gated:
            self.unfinished.append(owner)
            if self.is_finished(owner):
                self.end_turn(owner)
        latest = self.store.latest(owner)
        # What an owner applies may be its own input, such as the ConfigMap that it substitutes from.
        reads_own_output = latest and is_ready(owner) and "postBuild" in latest["spec"]
        self.inputs_at_last_turn[owner["metadata"]["uid"]] = (
            before if reads_own_output else self.inputs(latest or owner)
        )

    def has_unready_child(self, waiting: Json) -> bool:
        """Whether an owner that `waiting` has applied needs a turn to become healthy."""
        children = [it for it in self.store.all(*GATED) if applier(it) == name_of(waiting)]
        return any(not has_concluded(it) or not is_ready(it) for it in children if it is not waiting)

    def await_helm(self) -> None:
        """A release goes on by itself once its chart is built, and through its remediation."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            self.await_ungated()
            if self.plane.is_idle(METRICS["helm-controller"]):
                return
        raise Unsettled("helm-controller is still at work")

    def end_turn(self, owner: Json) -> None:
        self.unfinished.remove(owner)
        if self.store.latest(owner):
            self.plane.patch(owner, {"metadata": {"labels": {TURN: None}}})

    def complaints(self) -> list[str]:
        failing = [it for it in self.owners() if not is_ready(it) and not is_suspended(it)]
        return [f"{name_of(it)}: {condition(it, 'Ready').get('message', '')[:300]}" for it in failing]
