"""A generated Flux repository: any number of clusters, each with 2,000 objects from shared bases."""

import subprocess
from pathlib import Path

APPS = 100
SERVICES_PER_APP = 5
SETTINGS = ("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


def git(repo: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *SETTINGS, *arguments], cwd=repo, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def owner(name: str, path: str, cluster: str) -> str:
    return f"""---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  path: ./{path}
  prune: true
  sourceRef: {{kind: GitRepository, name: flux-system}}
  postBuild:
    substitute: {{CLUSTER: {cluster}}}
"""


def service(name: str) -> str:
    return f"""---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  selector:
    matchLabels: {{app: {name}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      serviceAccountName: runner
      containers:
        - name: main
          image: registry.example.com/{name}:1.0.0
          env:
            - name: CLUSTER
              value: ${{CLUSTER}}
          envFrom:
            - configMapRef: {{name: {name}}}
---
apiVersion: v1
kind: Service
metadata: {{name: {name}}}
spec:
  selector: {{app: {name}}}
  ports: [{{port: 80}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {{name: {name}}}
data: {{level: info}}
"""


def files(clusters: int) -> dict[str, str]:
    shared = ("ServiceAccount", "LimitRange", "ResourceQuota", "Endpoints")
    tree = {f"common/{kind}.yaml": f"apiVersion: v1\nkind: {kind}\nmetadata:\n  name: runner\n" for kind in shared}
    tree["common/kustomization.yaml"] = "resources:\n" + "".join(f"  - {kind}.yaml\n" for kind in shared)
    for app in range(APPS):
        tree[f"apps/app{app}/services.yaml"] = "".join(service(f"app{app}-{n}") for n in range(SERVICES_PER_APP))
        tree[f"apps/app{app}/kustomization.yaml"] = f"namespace: app{app}\nresources: [services.yaml, ../../common]\n"
    for cluster in (f"cluster{number}" for number in range(clusters)):
        owners = [owner("flux-system", f"clusters/{cluster}", cluster)]
        for app in range(APPS):
            overlay = f"overlays/{cluster}/app{app}"
            owners.append(owner(f"app{app}", overlay, cluster))
            tree[f"{overlay}/kustomization.yaml"] = (
                f"resources: [../../../apps/app{app}]\nlabels: [{{pairs: {{cluster: {cluster}}}}}]\n"
                f"replicas: [{{name: app{app}-0, count: 2}}]\n"
            )
        tree[f"clusters/{cluster}/owners.yaml"] = "".join(owners)
    return tree


def write_fleet(repo: Path, clusters: int) -> Path:
    """`main`, and three branches of one commit each."""
    for name, text in files(clusters).items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    git(repo, "init", "-q", "-b", "main")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Start")
    for branch, name, old, new in (
        ("one-file", "overlays/cluster0/app0/kustomization.yaml", "count: 2", "count: 3"),
        ("shared-base", "common/LimitRange.yaml", "metadata:\n", "metadata:\n  labels: {tier: gold}\n"),
        ("dropped-line", "common/kustomization.yaml", "  - LimitRange.yaml\n", ""),
    ):
        git(repo, "checkout", "-qb", branch, "main")
        (repo / name).write_text((repo / name).read_text().replace(old, new))
        git(repo, "commit", "-qam", branch)
    git(repo, "gc", "-q")
    return repo
