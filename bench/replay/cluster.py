"""Takes a cluster through a case's history, and notes by UID what each merge did."""

import threading
from pathlib import Path

from cases import Case, Run
from control_plane import ControlPlane
from controller import Controller, Order
from git_server import GitServer
from revisions import Revision
from store import Json, is_terminating, name_of, with_new_uids
from workloads import report_for_ever

# Made by a controller for its own use, and in no manifest.
INTERNAL_KINDS = ("HelmChart", "ExternalArtifact", "FluxReport", "IPAddress")
SETTINGS = ("ConfigMap", "AppProject")
INTERNAL_SECRETS = ("helm.sh/release.v1",)


def fates(before: dict[str, str], after: dict[str, str]) -> dict[str, str]:
    found = {name: "added" for name in after if name not in before}
    for name, uid in before.items():
        found[name] = "deleted" if name not in after else "kept" if after[name] == uid else "recreated"
    return found


class Cluster:
    def __init__(self, plane: ControlPlane, controller: type[Controller], home: Path) -> None:
        plane.start(controller.crd_groups)
        self.plane, self.store = plane, plane.store
        self.server = GitServer(home / "fleet.git")
        self.controller = controller(plane, self.server)
        self.controller.start()
        threading.Thread(target=report_for_ever, args=(plane,), daemon=True).start()
        self.pristine = self.store.by_key
        # The last base, to come back to: it takes longer to apply than a change does.
        self.base: list[Revision] = []
        self.objects_at_base: dict[str, Json] = {}

    def made(self) -> dict[str, Json]:
        """What a case has added, and the settings that it has changed."""
        return {
            key: it
            for key, it in self.store.by_key.items()
            if it["kind"] not in ("APIService", "FluxReport")
            and (
                key not in self.pristine
                or (it["kind"] in SETTINGS and it["metadata"] != self.pristine[key]["metadata"])
            )
        }

    def uids(self) -> dict[str, str]:
        return {
            name_of(it): it["metadata"]["uid"]
            for it in self.made().values()
            if it["kind"] not in INTERNAL_KINDS and it.get("type") not in INTERNAL_SECRETS and not is_terminating(it)
        }

    def empty(self) -> None:
        while made := self.made():
            self.store.erase([key for key in made if key not in self.pristine])
            self.store.put({key: self.pristine[key] for key in made if key in self.pristine})
            self.controller.reset()
        self.store.erase_events()

    def merge(self, history: list[Revision], order: Order) -> None:
        self.server.serve(history)
        self.controller.reconcile(order)

    def go_to_base(self, case: Case) -> None:
        self.empty()
        if case.base == self.base:
            self.server.serve(case.base)
            objects = with_new_uids(self.objects_at_base)
            owners = {key: it for key, it in objects.items() if it["kind"] in self.controller.owner_kinds}
            self.store.put({key: it for key, it in objects.items() if key not in owners})
            self.store.put(owners)
            self.controller.adopt_restored()
            return
        self.base = []
        self.server.serve(case.base[:1])
        self.create_namespaces(case.base)
        for item in self.controller.bootstrap(case.base[0]):
            self.plane.create(item)
        for count in range(1, len(case.base) + 1):
            self.merge(case.base[:count], Order.PARENTS_FIRST)
            while self.controller.sync_by_hand(only_new=True):
                self.controller.reconcile(Order.PARENTS_FIRST)
        self.base, self.objects_at_base = case.base, self.made()

    def create_namespaces(self, revisions: list[Revision]) -> None:
        """prunelint takes a namespace that no manifest declares to exist."""
        for name in sorted(set().union(*(it.namespaces() for it in revisions))):
            self.plane.create_namespace(name)

    def replay(self, case: Case, order: Order) -> Run:
        self.plane.check_alive()
        self.go_to_base(case)
        before, at_base = self.uids(), self.controller.complaints()
        self.create_namespaces(case.merges)
        history, steps = case.base, []
        for revision in case.merges:
            history = [*history, revision]
            self.merge(history, order)
            steps.append(fates(before, self.uids()))
        at_head = self.controller.complaints()

        if sequel := case.sequel():
            self.merge([*history, sequel], Order.PARENTS_FIRST)
        for _ in range(3):
            if self.controller.sync_by_hand(only_new=False):
                self.controller.reconcile(Order.PARENTS_FIRST)
        return Run(order.value, steps, fates(before, self.uids()), at_base, at_head)
