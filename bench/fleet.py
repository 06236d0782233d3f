"""Generated repositories: Flux clusters with 2,000 objects each, and ApplicationSet clusters with 420 each."""

import subprocess
from pathlib import Path

APPS = 100
SERVICES_PER_APP = 5
HUB_APPS = 20
ORIGIN = "https://git.example.com/example/fleet"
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


def commit_main(repo: Path, tree: dict[str, str]) -> None:
    for name, text in tree.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    git(repo, "init", "-q", "-b", "main")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Start")


def commit_branch(repo: Path, branch: str, names: list[str], old: str, new: str) -> None:
    git(repo, "checkout", "-qb", branch, "main")
    for name in names:
        (repo / name).write_text((repo / name).read_text().replace(old, new))
    git(repo, "commit", "-qam", branch)


def write_fleet(repo: Path, clusters: int) -> Path:
    """`main`, and three branches of one commit each."""
    commit_main(repo, files(clusters))
    for branch, name, old, new in (
        ("one-file", "overlays/cluster0/app0/kustomization.yaml", "count: 2", "count: 3"),
        ("shared-base", "common/LimitRange.yaml", "metadata:\n", "metadata:\n  labels: {tier: gold}\n"),
        ("dropped-line", "common/kustomization.yaml", "  - LimitRange.yaml\n", ""),
    ):
        commit_branch(repo, branch, [name], old, new)
    git(repo, "gc", "-q")
    return repo


def application_set(app: str) -> str:
    return f"""---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: {app}, namespace: argocd}}
spec:
  goTemplate: true
  generators: [{{clusters: {{selector: {{matchLabels: {{tier: edge}}}}}}}}]
  template:
    metadata: {{name: "{app}-{{{{ .name }}}}"}}
    spec:
      project: default
      source: {{repoURL: "{ORIGIN}", path: apps/{app}}}
      destination: {{name: "{{{{ .name }}}}", namespace: {app}}}
      syncPolicy: {{automated: {{prune: true}}}}
"""


def cluster_secret(name: str) -> str:
    return f"""---
apiVersion: v1
kind: Secret
metadata:
  name: {name}
  namespace: argocd
  labels: {{argocd.argoproj.io/secret-type: cluster, tier: edge}}
stringData: {{name: {name}, server: "https://{name}.example.com"}}
"""


def write_hub(repo: Path, clusters: int) -> Path:
    """`main`, a branch that changes every object, and one that drops a file from every app."""
    apps = [f"app{number}" for number in range(HUB_APPS)]
    tree = {
        "hub/sets.yaml": "".join(application_set(app) for app in apps),
        "hub/clusters.yaml": "".join(cluster_secret(f"edge{number}") for number in range(clusters)),
    }
    for app in apps:
        tree[f"apps/{app}/services.yaml"] = "".join(service(f"{app}-{n}") for n in range(6))
        tree[f"apps/{app}/extra.yaml"] = service(f"{app}-extra")
        tree[f"apps/{app}/kustomization.yaml"] = (
            "commonAnnotations: {version: v1}\nresources:\n  - services.yaml\n  - extra.yaml\n"
        )
    commit_main(repo, tree)
    git(repo, "remote", "add", "origin", ORIGIN)
    kustomizations = [f"apps/{app}/kustomization.yaml" for app in apps]
    commit_branch(repo, "bump", kustomizations, "version: v1", "version: v2")
    commit_branch(repo, "dropped-line", kustomizations, "  - extra.yaml\n", "")
    git(repo, "gc", "-q")
    return repo
