"""Runs Argo CD, which sees a merge only when an Application or ApplicationSet is refreshed."""

import secrets
import time

from control_plane import queued
from controller import Controller, Order, Unsettled
from revisions import Revision
from store import Json, is_terminating, name_of
from workloads import now, unreported

METRICS = {"argocd-application-controller": 8082, "argocd-applicationset-controller": 8180}
REFRESH = {
    "Application": ("argocd.argoproj.io/refresh", "normal"),
    "ApplicationSet": ("argocd.argoproj.io/application-set-refresh", "true"),
}
FORGET_REFS = "for _,key in ipairs(redis.call('keys','git-refs*')) do redis.call('del',key) end"
PATIENCE = 240


def annotations(item: Json) -> Json:
    found: Json = item["metadata"].get("annotations", {})
    return found


def operation(app: Json) -> Json:
    state: Json = app.get("status", {}).get("operationState", {})
    return state


def is_skipped(app: Json) -> bool:
    return annotations(app).get("argocd.argoproj.io/skip-reconcile") == "true"


def automation(app: Json) -> Json | None:
    automated: Json | None = app["spec"].get("syncPolicy", {}).get("automated")
    return None if automated is None or automated.get("enabled") is False else automated


def is_out_of_sync(app: Json) -> bool:
    return bool(app.get("status", {}).get("sync", {}).get("status") == "OutOfSync")


def awaits_confirmation(app: Json) -> bool:
    resources = app.get("status", {}).get("resources", [])
    is_held = "confirm" in operation(app).get("message", "") if "operation" in app else is_terminating(app)
    is_approved = "argocd.argoproj.io/deletion-approved" in annotations(app)
    return is_held and not is_approved and any(it.get("requiresDeletionConfirmation") for it in resources)


def is_busy(owner: Json) -> bool:
    if is_skipped(owner) or is_terminating(owner):
        return False
    if "status" not in owner or REFRESH[owner["kind"]][0] in annotations(owner):
        return True
    return "operation" in owner and not awaits_confirmation(owner) and operation(owner).get("retryCount", 0) < 2


def will_heal(app: Json) -> bool:
    """Self-healing starts after a delay, during which the controller has nothing queued."""
    resources = app.get("status", {}).get("resources", [])
    prunes = (automation(app) or {}).get("prune")
    drifts = any(it.get("status") == "OutOfSync" and (prunes or not it.get("requiresPruning")) for it in resources)
    return drifts and bool((automation(app) or {}).get("selfHeal")) and operation(app).get("phase") == "Succeeded"


class ArgoCD(Controller):
    crd_groups = ("argoproj.io",)
    owner_kinds = tuple(REFRESH)

    @staticmethod
    def bootstrap(revision: Revision) -> list[Json]:
        apps = [it for it in revision.documents(b"argoproj.io") if it.get("kind") == "Application"]
        roots = [it for it in apps if it["metadata"].get("name") == "root"][:1] or apps
        if len({it["metadata"]["name"] for it in roots}) < len(roots):
            return []
        return [it | {"metadata": it["metadata"] | {"namespace": "argocd"}} for it in roots]

    def start(self) -> None:
        plane = self.plane
        (plane.home / "plugins").mkdir()
        plane.create_namespace("argocd")
        metadata = {"namespace": "argocd", "labels": {"app.kubernetes.io/part-of": "argocd"}}
        plane.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata | {"name": "argocd-cm"}})
        key = {"server.secretkey": secrets.token_hex(16)}
        plane.create(
            {"apiVersion": "v1", "kind": "Secret", "metadata": metadata | {"name": "argocd-secret"}, "stringData": key}
        )
        anything = {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        }
        project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "spec": anything}
        plane.create(project | {"metadata": {"name": "default", "namespace": "argocd"}})

        plane.spawn("redis-server", "--bind 127.0.0.1 --port 6379 --hz 1")
        redis, repo_server = "--redis 127.0.0.1:6379", "127.0.0.1:8081 --repo-server-plaintext"
        self.spawn("argocd-repo-server", f"--address 127.0.0.1 --metrics-address 127.0.0.1 --disable-tls {redis}")
        plane.await_answer(lambda: queued(8084), "argocd-repo-server")
        self.spawn(
            "argocd-application-controller",
            f"--repo-server {repo_server} {redis} --commit-server 127.0.0.1:8086 --app-resync 86400 "
            "--repo-error-grace-period-seconds 0",
        )
        self.spawn(
            "argocd-applicationset-controller",
            f"--argocd-repo-server {repo_server} --metrics-addr 127.0.0.1:8180 --probe-addr 127.0.0.1:8181 "
            "--webhook-addr 127.0.0.1:8182 --enable-scm-providers=false",
        )
        plane.await_answer(lambda: list(map(queued, METRICS.values())), "Argo CD")

    def spawn(self, name: str, flags: str) -> None:
        self.plane.spawn(
            name,
            f"{flags} --loglevel warn",
            program="argocd",
            ARGOCD_BINARY_NAME=name,
            ARGOCD_FAKE_IN_CLUSTER="true",
            ARGOCD_GPG_ENABLED="false",
            ARGOCD_SYNC_WAVE_DELAY="0",
            ARGOCD_ASK_PASS_SOCK=str(self.plane.home / "ask.sock"),
            ARGOCD_PLUGINSOCKFILEPATH=str(self.plane.home / "plugins"),
        )

    def reset(self) -> None:
        self.await_rest()
        self.plane.run("redis-cli -h 127.0.0.1", "eval", FORGET_REFS, "0")

    def adopt_restored(self) -> None:
        self.await_rest()

    def owners(self) -> list[Json]:
        return self.store.all(*self.owner_kinds)

    def reconcile(self, order: Order) -> None:
        def rank(owner: Json) -> tuple[bool, bool, str]:
            return owner["metadata"]["name"] != "root", "ownerReferences" in owner["metadata"], name_of(owner)

        self.await_rest()
        for owner in sorted(self.owners(), key=rank, reverse=order is Order.CHILDREN_FIRST):
            latest = self.store.latest(owner)
            if latest and not is_skipped(latest) and not self.has_seen_tip(latest):
                self.refresh(owner)
        # A new sync policy takes effect at the next periodic refresh.
        for app in self.store.all("Application"):
            if is_out_of_sync(app) and automation(app) and not is_skipped(app):
                self.refresh(app)
        self.store.wait(lambda: not any(map(will_heal, self.store.all("Application"))), 6)
        self.await_rest()
        if not self.store.wait(lambda: not self.is_deleting(), 45):
            return
        self.await_rest()

    def refresh(self, owner: Json) -> None:
        self.plane.patch(owner, {"metadata": {"annotations": dict([REFRESH[owner["kind"]]])}})
        self.await_rest()

    def has_seen_tip(self, owner: Json) -> bool:
        return bool(owner.get("status", {}).get("sync", {}).get("revision") == self.server.tip)

    def is_deleting(self) -> bool:
        is_held = any(map(awaits_confirmation, self.store.all("Application")))
        return not is_held and any(map(is_terminating, self.store.all()))

    def await_rest(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.store.wait(
            lambda: not any(map(is_busy, self.owners())) and not unreported(self.plane), deadline - time.monotonic()
        ):
            retrying = [
                it
                for it in self.store.all("Application")
                if operation(it).get("phase") == "Running" and operation(it).get("retryCount", 0) >= 2
            ]
            for app in retrying:
                # The three attempts that are left would take minutes.
                self.plane.patch(app, {"status": {"operationState": {"phase": "Terminating"}}})
            if self.plane.is_idle(*METRICS.values()) and not retrying and not any(map(is_busy, self.owners())):
                return
            if time.monotonic() > deadline:
                break
        raise Unsettled(f"still at work: {[name_of(it) for it in self.owners() if is_busy(it)]}")

    def sync_by_hand(self, only_new: bool) -> bool:
        """Confirms what asks for it, and syncs, with pruning, what is manual or held by the guard against emptiness."""
        has_acted = False
        for app in self.store.all("Application"):
            conditions = app.get("status", {}).get("conditions", [])
            is_guarded = any(it["type"] == "SyncError" and "wipe out" in it["message"] for it in conditions)
            if is_skipped(app) or (only_new and operation(app)):
                continue
            if awaits_confirmation(app):
                self.plane.patch(app, {"metadata": {"annotations": {"argocd.argoproj.io/deletion-approved": now()}}})
            elif is_out_of_sync(app) and (automation(app) is None or is_guarded):
                options = app["spec"].get("syncPolicy", {}).get("syncOptions", [])
                self.plane.patch(app, {"operation": {"sync": {"prune": True, "syncOptions": options}}})
            else:
                continue
            has_acted = True
        return has_acted

    def complaints(self) -> list[str]:
        found = []
        for owner in self.owners():
            conditions = owner.get("status", {}).get("conditions", [])
            messages = [it["message"] for it in conditions if "Error" in it["type"] and it.get("status") != "False"]
            if operation(owner).get("phase", "Succeeded") != "Succeeded":
                messages.append(operation(owner).get("message", ""))
            found += [f"{name_of(owner)}: {message[:300]}" for message in messages]
        return found
