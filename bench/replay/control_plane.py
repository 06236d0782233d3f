"""etcd, the API server and the controllers that cascade a deletion, on loopback."""

import http.client
import json
import os
import re
import secrets
import ssl
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path

from crds import definitions, plural
from store import ETCD, Json, Store

# Each API group that is served costs a watch, and a request for every Namespace that is deleted.
UNUSED_APIS = (
    "resource.k8s.io/v1",
    "certificates.k8s.io/v1",
)
QUEUE_COUNT = re.compile(r"(?m)^workqueue_(adds_total|work_duration_seconds_count)\{.*\} (\S+)$")


class Refused(Exception):
    """The API server refused a request."""


def collection_of(item: Json) -> str:
    root = "apis" if "/" in item["apiVersion"] else "api"
    scope = f"/namespaces/{namespace}" if (namespace := item["metadata"].get("namespace")) else ""
    return f"/{root}/{item['apiVersion']}{scope}/{plural(item['kind'])}"


def queued(port: int) -> int:
    """How many items wait in a controller's work queues or are being worked on."""
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
        counts = QUEUE_COUNT.findall(answer.read().decode())
    return sum(int(float(count)) * (1 if name == "adds_total" else -1) for name, count in counts)


class ControlPlane:
    def __init__(self, home: Path, programs: Path) -> None:
        self.home, self.programs, self.token = home, programs, secrets.token_hex(16)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.connections = threading.local()
        self.environment = {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "TMPDIR": str(home),
            "KUBECONFIG": str(home / "kubeconfig"),
            "GOGC": "400",
            "GOMAXPROCS": "1",
            "GOMEMLIMIT": "500MiB",
        }

    def run(self, command: str, *arguments: str) -> str:
        done = subprocess.run(
            [*command.split(), *arguments], cwd=self.home, env=self.environment, capture_output=True, check=True
        )
        return done.stdout.decode()

    def spawn(self, name: str, flags: str, program: str = "", **environment: str) -> None:
        """Starts the program, in place of any that runs under this name."""
        self.kill(name)
        with (self.home / f"{name}.log").open("a") as log:
            command, env = [program or name, *flags.split()], self.environment | environment
            self.processes[name] = subprocess.Popen(command, cwd=self.home, env=env, stdout=log, stderr=log)

    def kill(self, name: str) -> None:
        if process := self.processes.pop(name, None):
            process.kill()
            process.wait()

    def stop(self) -> None:
        for name in reversed(list(self.processes)):
            self.kill(name)

    def check_alive(self) -> None:
        if ended := [name for name, process in self.processes.items() if process.poll() is not None]:
            raise RuntimeError(f"{ended[0]} has ended: see {self.home / ended[0]}.log")

    def await_answer(self, ask: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline:
            self.check_alive()
            try:
                ask()
                return
            except (OSError, Refused, http.client.HTTPException):
                time.sleep(0.5)
        raise TimeoutError(f"{what} does not answer")

    def start(self, crd_groups: tuple[str, ...]) -> None:
        self.write_credentials()
        self.spawn(
            "etcd",
            f"--data-dir etcd --listen-client-urls {ETCD} --advertise-client-urls {ETCD} --unsafe-no-fsync "
            "--listen-peer-urls http://127.0.0.1:2380 --max-txn-ops 10000 --max-request-bytes 10000000",
        )
        self.await_answer(lambda: urllib.request.urlopen(f"{ETCD}/health").close(), "etcd")
        self.store = Store()
        self.spawn(
            "kube-apiserver",
            f"--etcd-servers {ETCD} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 "
            "--endpoint-reconciler-type none --tls-cert-file cert --tls-private-key-file key --token-auth-file tokens "
            "--service-account-key-file key --service-account-signing-key-file key --service-account-issuer replay "
            "--service-cluster-ip-range 10.96.0.0/16 --enable-priority-and-fairness=false "
            "--storage-media-type application/json --disable-admission-plugins PersistentVolumeClaimResize "
            "--feature-gates SizeBasedListCostEstimate=false,WatchList=false "
            f"--runtime-config {','.join(f'{api}=false' for api in UNUSED_APIS)}",
        )
        self.await_answer(
            lambda: self.request("GET", "/api/v1/namespaces/default/services/kubernetes"), "the API server"
        )
        self.install_crds(crd_groups)
        self.spawn(
            "kube-controller-manager",
            "--kubeconfig kubeconfig --leader-elect=false --secure-port 0 --kube-api-qps 500 --kube-api-burst 500 "
            "--controllers namespace,garbagecollector,pvc-protection,pv-protection",
        )

    def write_credentials(self) -> None:
        (self.home / "tokens").write_text(f"{self.token},admin,1,system:masters\n")
        self.run(
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=replay "
            "-addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"
        )
        cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": str(self.home / "cert")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "replay",
            "clusters": [{"name": "replay", "cluster": cluster}],
            "users": [{"name": "replay", "user": {"token": self.token}}],
            "contexts": [{"name": "replay", "context": {"cluster": "replay", "user": "replay", "namespace": "argocd"}}],
        }
        (self.home / "kubeconfig").write_text(json.dumps(config))

    def install_crds(self, groups: tuple[str, ...]) -> None:
        crds = definitions(self.programs / "crds", groups)
        for crd in crds:
            self.create(crd)
        for crd in crds:
            path = "/apis/{group}/{versions[0][name]}/{names[plural]}".format(**crd["spec"])
            self.await_answer(partial(self.request, "GET", path), path)

    def request(self, method: str, path: str, body: Json | None = None) -> Json:
        if not hasattr(self.connections, "api"):
            tls = ssl.create_default_context(cafile=self.home / "cert")
            self.connections.api = http.client.HTTPSConnection("127.0.0.1", 6443, context=tls)
        elif time.monotonic() - self.connections.last_used > 60:
            # The server closes an idle connection after 90 seconds.
            self.connections.api.close()
        self.connections.last_used = time.monotonic()
        media_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": media_type}
        try:
            self.connections.api.request(method, path, body and json.dumps(body), headers)
            answer = self.connections.api.getresponse()
            text = answer.read()
        except (OSError, http.client.HTTPException):
            self.connections.api.close()
            raise
        if answer.status >= 300:
            raise Refused(f"{method} {path}: {text.decode()[:400]}")
        result: Json = json.loads(text)
        return result

    def create(self, item: Json) -> None:
        # Flux creates and updates with server-side apply, which takes a field over from kubectl.
        created = self.request("POST", f"{collection_of(item)}?fieldManager=kubectl", item)
        self.store.wait_for_revision(created["metadata"]["resourceVersion"])

    def patch(self, item: Json, patch: Json, subresource: str = "") -> None:
        """Does nothing to an object that is gone."""
        path = f"{collection_of(item)}/{item['metadata']['name']}{subresource}?fieldManager=replay"
        try:
            self.store.wait_for_revision(self.request("PATCH", path, patch)["metadata"]["resourceVersion"])
        except Refused:
            if not self.store.wait(lambda: not self.store.latest(item), 5):
                raise

    def create_namespace(self, name: str) -> None:
        if f"/registry/namespaces/{name}" not in self.store.by_key:
            self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

    def is_idle(self, *metrics_ports: int) -> bool:
        """No controller has work, before and after a moment in which nothing is written."""
        changes = self.store.changes
        is_idle = not any(map(queued, metrics_ports))
        return (
            self.store.stays_still(0.15)
            and is_idle
            and not any(map(queued, metrics_ports))
            and changes == self.store.changes
        )
