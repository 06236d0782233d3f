"""Writes into a scenario file the versions of the controllers that bear each scenario out."""

import re
from pathlib import Path

from cases import Case, Observation
from compare import disagreements, expectation_of, seen_fates

# A program takes part if a manifest has this text.
PROGRAMS = {
    "argocd": b"argoproj.io/",
    "kustomize-controller": b"kustomize.toolkit.fluxcd.io/",
    "helm-controller": b"helm.toolkit.fluxcd.io/",
    "source-watcher": b"kind: ArtifactGenerator",
    "flux-operator": b"kind: ResourceSet",
}


def versions_in(case: Case, observation: Observation) -> str:
    texts = [text for revision in (*case.base, *case.merges) for text in revision.files.values()]
    used = [name for name, sign in PROGRAMS.items() if any(sign in text for text in texts)]
    return ", ".join(f"{name} {observation.versions[name]}" for name in used if name in observation.versions)


def marked(directory: Path, suite: str, scenario: str) -> str:
    name = re.match(r"- name: (\S+)", scenario)
    case = Case(directory, f"{suite}/{name and name[1]}")
    if not case.path.exists() or not case.has_prediction or not (observation := case.observation()):
        return scenario
    seen = seen_fates(observation)
    if any(disagreements(expectation_of(case, seen), seen)):
        return scenario
    unmarked = re.sub(r"(?m)^  verified: .*\n", "", scenario)
    return re.sub(r"(?m)^  from: .*\n", rf"\g<0>  verified: {versions_in(case, observation)}\n", unmarked, count=1)


def mark(directory: Path, file: Path) -> None:
    scenarios = re.split(r"(?m)^(?=- name: )", file.read_text())
    file.write_text("".join(marked(directory, file.stem, it) for it in scenarios))
