"""Replays cases in a network namespace that has only loopback, and saves what was seen."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from argocd import ArgoCD
from cases import Case, Observation
from cluster import Cluster
from compare import has_race
from control_plane import ControlPlane, Refused
from controller import Controller, Order, Unsettled
from flux import Flux
from revisions import Revision

CONTROLLERS: dict[str, type[Controller]] = {"flux": Flux, "argocd": ArgoCD}


def controller_of(case: Case) -> str | None:
    return next((name for name, it in CONTROLLERS.items() if it.bootstrap(case.base[0])), None)


def applications(revision: Revision) -> dict[str, bytes]:
    return {path: text for path, text in revision.files.items() if b"kind: Application" in text}


def obstacle(case: Case) -> str | None:
    """Why no controller here can show this case."""
    revisions = [*case.base, *case.merges]
    if addresses := [address for it in revisions for address in it.other_addresses()]:
        return f"it names another host, {addresses[0]}"
    if any(b"kind: FluxInstance" in text for it in revisions for text in it.files.values()):
        return "a FluxInstance installs controllers of its own"
    if "meanwhile" in case.scenario:
        return "its branches diverge"
    if case.scenario.get("verified") == "source":
        return "it is marked as read from source"
    if not (controller := controller_of(case)):
        return "it has no root to bootstrap"
    roots = CONTROLLERS[controller].bootstrap(case.base[0])
    is_by_hand = controller == "argocd" and roots[0]["metadata"]["name"] != "root"
    if is_by_hand and applications(case.base[-1]) != applications(case.merges[-1]):
        return "it changes an Application that is applied by hand"
    return None


def isolate() -> None:
    """Starts this program again in a new network namespace."""
    if "REPLAY_ISOLATED" not in os.environ:
        environment = {"PATH": os.environ["PATH"], "REPLAY_ISOLATED": "1"}
        os.execvpe("unshare", ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv], environment)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def orders_left(case: Case, binary: Path | None) -> list[Order]:
    """With a binary, a case in whose plan there is no race needs one order, which its digest picks."""
    observation = case.observation()
    done = [Order(run.order) for run in observation.runs] if observation else []
    orders = list(Order)
    if binary and len(done) < len(orders) and ("route" in case.scenario or not has_race(case, binary)):
        orders = done or [orders[int(case.observation_file.stem, 16) % 2]]
    return [it for it in orders if it not in done]


def by_base(cases: list[Case]) -> list[list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[repr(case.base)].append(case)
    return list(groups.values())


def observe_case(cluster: Cluster, case: Case, orders: list[Order], versions: dict[str, str]) -> None:
    started, observation = time.monotonic(), case.observation() or Observation(versions, [])
    try:
        observation.runs += [cluster.replay(case, order) for order in orders]
    except (Unsettled, Refused) as error:
        print(f"{case.name}: not observed: {error}", flush=True)
        return
    case.save(observation)
    print(f"{case.name}: {time.monotonic() - started:.1f} s", flush=True)


def observe(cases: list[Case], controller: str, programs: Path, binary: Path | None) -> None:
    isolate()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    cases = [it for it in cases if not (binary and it.observation()) and orders_left(it, None)]
    cases = [it for it in cases if controller_of(it) == controller and not obstacle(it)]
    if not cases:
        return
    versions = json.loads((programs / "versions.json").read_text())[controller]
    home = Path(tempfile.mkdtemp(prefix="replay-"))
    print(f"{len(cases)} cases; the logs are in {home}", flush=True)
    plane = ControlPlane(home, programs.resolve())
    try:
        cluster = Cluster(plane, CONTROLLERS[controller], home)
        for group in by_base(cases):
            # Several replays may share the directory.
            with (group[0].path / "lock").open("w") as lock, suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for case in group:
                    if orders := orders_left(case, binary):
                        observe_case(cluster, case, orders, versions)
    finally:
        plane.stop()
    shutil.rmtree(home)
