"""Changes to examples/fleet that ask for far too much: each passes one stated limit, or many stay just under theirs."""

from collections.abc import Callable

Tree = dict[str, str]
Change = Callable[[], Tree]

ORIGIN = "https://git.example.com/example/fleet.git"
# The first is a directory that Flux lists by itself, and the second one of owners.
MANIFEST, OWNERS, KUSTOMIZATION = "apps/docs/x.yaml", "clusters/prod/x.yaml", "apps/docs/kustomization.yaml"
ADD_A_FIELD = "patch: '- {op: add, path: /x, value: 1}'"
CHART = "apiVersion: v2\nname: a\nversion: 1.0.0\n"
CONFIG = ".prunelint.yaml"


def each(count: int, text: Callable[[int], str]) -> str:
    return "".join(map(text, range(count)))


def owner(name: str, path: str, spec: str = "") -> str:
    return (
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"
        f"metadata: {{name: '{name}', namespace: flux-system}}\nspec:\n  interval: 10m\n  path: ./{path}\n"
        f"  prune: true\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  {spec}\n"
    )


def owners(count: int, spec: str = "") -> Tree:
    """Each builds the directory `m` into a namespace of its own."""
    return {OWNERS: each(count, lambda n: owner(f"o{n}", "m", f"targetNamespace: n{n}\n  {spec}"))}


def config_map(name: str, rest: str = "") -> str:
    return f"---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: docs\n{rest}\n"


def config_maps(count: int) -> str:
    return each(count, lambda n: config_map(f"c{n}"))


def wide(items: int) -> str:
    return "x:\n" + "- a\n" * items


def argo(kind: str, name: str, spec: str) -> str:
    head = f"---\napiVersion: argoproj.io/v1alpha1\nkind: {kind}\n"
    return f"{head}metadata: {{name: {name}, namespace: argocd}}\nspec: {spec}\n"


def deploying(path: str) -> str:
    return f"{{project: default, destination: {{name: in-cluster}}, source: {{repoURL: '{ORIGIN}', path: {path}}}}}"


def application_sets(count: int, generator: str, name: str) -> Tree:
    template = f"{{metadata: {{name: '{name}'}}, spec: {deploying('apps/docs')}}}"
    spec = f"{{goTemplate: true, generators: [{generator}], template: {template}}}"
    return {OWNERS: each(count, lambda n: argo("ApplicationSet", f"s{n}", spec))}


def elements(key: str, count: int) -> str:
    return "{list: {elements: [" + each(count, lambda n: f"{{{key}: v{n}}},") + "]}}"


def matrix(sets: int, side: int) -> Tree:
    generator = f"{{matrix: {{generators: [{elements('a', side)}, {elements('b', side)}]}}}}"
    return application_sets(sets, generator, "{{.a}}{{.b}}")


def templates(count: int, text: str) -> Tree:
    return application_sets(count, elements("a", 1), text)


def chart(template: str) -> Tree:
    application = argo("Application", "a", deploying("chart"))
    return {OWNERS: application, "chart/Chart.yaml": CHART, "chart/templates/a.yaml": template}


def aliases(levels: int) -> str:
    return "x:\n  a0: &a0 [a]\n" + each(levels, lambda n: f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n")


def doubling(levels: int) -> Tree:
    tree = {KUSTOMIZATION: "resources: [../../k0]", f"k{levels}/kustomization.yaml": "resources: [a.yaml]"}
    for level in range(levels):
        tree[f"k{level}/kustomization.yaml"] = "resources: [a, b]"
        for side in "ab":
            tree[f"k{level}/{side}/kustomization.yaml"] = f"namePrefix: {side}\nresources: [../../k{level + 1}]"
    return tree | {f"k{levels}/a.yaml": config_map("a")}


def generated(megabytes: int) -> Tree:
    files = each(megabytes, lambda n: f"k{n}=f,")
    return {KUSTOMIZATION: f"secretGenerator: [{{name: a, files: [{files}]}}]", "apps/docs/f": "x" * 1_000_000}


def patched(directory: str, objects: int, patches: int, target: str) -> Tree:
    entries = f"- {{target: {{{target}}}, {ADD_A_FIELD}}}\n" * patches
    return {
        f"{directory}/kustomization.yaml": f"resources: [x.yaml]\npatches:\n{entries}",
        f"{directory}/x.yaml": config_maps(objects),
    }


def self_copying(count: int, spec: Callable[[int], str]) -> Tree:
    first = owner("m", "m", "postBuild: {substitute: {P: x, V: x}}")
    return {OWNERS: first, "m/a.yaml": each(count, lambda n: owner(f"${{P}}{n}", "m", spec(n)))}


def growing(value: str) -> Tree:
    return self_copying(2, lambda n: f"postBuild: {{substitute: {{P: '${{P}}{n}', V: '{value}'}}}}")


def release(values: str) -> str:
    return (
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: h}\nspec:\n  interval: 10m\n"
        f"  chart: {{spec: {{chart: a, sourceRef: {{kind: HelmRepository, name: r}}}}}}\n  values: {values}\n"
    )


def custom_rules(count: int, condition: str) -> Tree:
    return {
        CONFIG: "custom:\n"
        + each(count, lambda n: f"- {{id: a{n}, severity: error, message: a, when: '{condition}'}}\n")
    }


PAST_ONE_LIMIT: dict[str, Change] = {
    "file size": lambda: {MANIFEST: config_map("a", "x: " + "x" * 200_000_000)},
    "nodes in a file": lambda: {MANIFEST: "---\na: b\n" * 3_000_000},
    "nodes in a document": lambda: {MANIFEST: "[" + "a," * 2_000_000 + "]"},
    "nesting": lambda: {MANIFEST: config_map("a", "x: " + "[" * 500_000)},
    "aliases": lambda: {MANIFEST: config_map("a", aliases(30))},
    "aliases in many files": lambda: {f"apps/docs/{n}.yaml": config_map(f"a{n}", aliases(5)) for n in range(1000)},
    "objects of an owner": lambda: {MANIFEST: config_maps(200_000)},
    "doubling kustomizations": lambda: doubling(20),
    "components": lambda: {
        KUSTOMIZATION: "resources: [x.yaml]\ncomponents:\n" + "- ../../c\n" * 5000,
        MANIFEST: config_maps(20_000),
        "c/kustomization.yaml": "kind: Component\nnamePrefix: a\n",
    },
    "patches": lambda: patched("apps/docs", 20_000, 5000, "kind: ConfigMap"),
    "patches that miss": lambda: patched("apps/docs", 20_000, 20_000, "kind: A"),
    "regular expression": lambda: patched("apps/docs", 1, 2000, r"name: '\pL{100}'"),
    "images": lambda: (
        owners(1, "images: [" + each(50_000, lambda n: f"{{name: k{n}, newTag: v}},") + "]")
        | {"m/a.yaml": config_maps(5000)}
    ),
    "labels": lambda: {KUSTOMIZATION: "resources: [site.yaml]\ncommonLabels:\n" + each(60_000, "  k{}: v\n".format)},
    "generator output": lambda: generated(1000),
    "owner depth": lambda: self_copying(1, lambda n: "postBuild: {substitute: {P: '${P}x'}}"),
    "owners that multiply": lambda: growing("x"),
    "clusters that multiply": lambda: self_copying(10, lambda n: f"kubeConfig: {{secretRef: {{name: k{n}}}}}"),
    "variables that grow": lambda: growing("${V}" * 8),
    "CEL loops": lambda: (
        custom_rules(1, "object.x.all(i, object.x.all(j, i == j))") | {MANIFEST: config_map("a", wide(100_000))}
    ),
    "generated Applications": lambda: matrix(1, 1000),
    "template recursion": lambda: templates(1, '{{define "a"}}{{template "a"}}{{end}}{{template "a"}}'),
    "template loops": lambda: templates(1, "{{range 9999}}{{range 9999}}{{range 9999}}{{end}}{{end}}{{end}}"),
    "chart memory": lambda: chart("{{ until 2000000000 }}"),
    "chart loop": lambda: chart('{{ range 99999999999 }}{{ $_ := printf "%d" . | sha256sum }}{{ end }}'),
    "chart calls": lambda: chart('{{ define "a" }}{{ include "a" . }}{{ include "a" . }}{{ end }}{{ include "a" . }}'),
    "ignore rules": lambda: {".sourceignore": each(500_000, "*a{}*b\n".format)},
    "CEL length": lambda: custom_rules(1, "true && " * 100_000 + "true"),
}

UNDER_MANY_LIMITS: dict[str, Change] = {
    "equal large files": lambda: {f"z/{n}.yaml": config_map("fluxcd.", wide(400_000)) for n in range(100)},
    "different large files": lambda: {f"z/{n}.yaml": config_map(f"fluxcd.{n}", wide(400_000)) for n in range(100)},
    "long texts": lambda: {f"z/{n}.yaml": config_map(f"fluxcd.{n}", "x: " + "x" * 30_000_000) for n in range(20)},
    "owners of many objects": lambda: owners(500) | {"m/a.yaml": config_maps(40_000)},
    "owners of a large object": lambda: (
        owners(5000, "postBuild: {substitute: {A: b}}") | {"m/a.yaml": config_map("a", wide(400_000))}
    ),
    "owners of generators": lambda: (
        owners(500) | {"m/kustomization.yaml": f"secretGenerator:\n- name: a\n  literals:\n  - k={'x' * 20_000_000}"}
    ),
    "owners of patches": lambda: owners(500) | patched("m", 500, 500, "kind: ConfigMap"),
    "owners of images": lambda: (
        owners(500, "images: [" + each(100, lambda n: f"{{name: k{n}, newTag: v}},") + "]")
        | {"m/a.yaml": config_map("a", wide(100_000))}
    ),
    "owners of large values": lambda: owners(5000) | {"m/a.yaml": release("{a: [" + "a," * 400_000 + "]}")},
    "owners of many files": lambda: owners(5000) | {f"m/{n}.yaml": "" for n in range(5000)},
    "owners that fail late": lambda: owners(5000) | {"m/a.yaml": config_maps(40_000), "m/b.yaml": config_map("c1")},
    "sets of Applications": lambda: matrix(200, 200),
    "templates": lambda: templates(2000, "a{{range 700}}{{range 700}}{{end}}{{end}}"),
    "CEL over many objects": lambda: (
        custom_rules(60, 'object.x.exists(i, i == "z")')
        | {MANIFEST: each(200, lambda n: config_map(f"c{n}", wide(5000)))}
    ),
}
