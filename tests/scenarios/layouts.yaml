# Layouts in which a guess once went wrong, and evidence that a manifest is unused.

- name: unlisted-owner-parks-its-path
  about: an Application was unlisted earlier, so removing its directory is quiet although most of its neighbours are unread too
  from: nothing
  base:
    - write:
        argo/kustomization.yaml: "resources: [self.yaml]\n"
        argo/self.yaml: &self |
          apiVersion: argoproj.io/v1alpha1
          kind: Application
          metadata: {name: self, namespace: argocd}
          spec:
            project: default
            destination: {name: in-cluster, namespace: argocd}
            source: {repoURL: "https://git.example.com/acme/fleet.git", path: argo}
        argo/wiki.yaml: *self
        apps/wiki/data.yaml: &claim |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: data, namespace: wiki}
    - edit: [argo/wiki.yaml, "name: self", "name: wiki"]
    - edit: [argo/wiki.yaml, "path: argo", "path: apps/wiki"]
  head:
    - {remove: apps/wiki}
    - {remove: argo/wiki.yaml}
  expect: {exit: 0, absent: [unowned-deletion], says: [apps/wiki/data.yaml]}

- name: file-that-an-unowned-kustomization-leaves-out
  about: whatever applies the kustomization, the file beside it was not applied
  from: flux
  base:
    - write:
        tenants/acme/kustomization.yaml: "configMapGenerator: [name: a]\n"
        tenants/acme/data.yaml: *claim
  head:
    - {remove: tenants/acme/data.yaml}
  expect: {exit: 0, absent: [unowned-deletion]}

- name: broken-self-managed-overlay-is-still-the-root
  about: the owners that it leaves out do not become clusters while it is broken
  from: nothing
  base:
    - write:
        argo/kustomization.yaml: "resources: [self.yaml, absent.yaml]\n"
        argo/self.yaml: *self
        argo/former/wiki.yaml: *self
        apps/wiki/settings.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: wiki}}\n"
    - edit: [argo/former/wiki.yaml, "name: self", "name: wiki"]
    - edit: [argo/former/wiki.yaml, "path: argo", "path: apps/wiki"]
  head:
    - {remove: argo/former}
  expect: {exit: 0, absent: [missing-path]}

- name: generator-in-a-chart-reads-a-mirror
  about: only the built set shows that its URL is this repository, and that holds on both sides
  from: nothing
  base:
    - write:
        root/Chart.yaml: "{apiVersion: v2, name: root, version: 1.0.0}\n"
        root/values.yaml: "repo: https://mirror.example.com/ops/lab\n"
        root/templates/set.yaml: |
          apiVersion: argoproj.io/v1alpha1
          kind: ApplicationSet
          metadata:
            name: apps
          spec:
            generators:
              - git: {repoURL: {{ .Values.repo | quote }}, revision: HEAD, directories: [{path: apps/*}]}
            template:
              metadata: {name: {{ "{{path.basename}}" | quote }}}
              spec:
                project: default
                destination: {name: in-cluster}
                source: {repoURL: {{ .Values.repo | quote }}, path: {{ "{{path}}" | quote }}}
                syncPolicy: {automated: {prune: true}}
        apps/wiki/data.yaml: *claim
        apps/wiki/settings.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: wiki}}\n"
  head:
    - {remove: apps/wiki/data.yaml}
  expect:
    exit: 1
    errors: [stateful-deletion]
    absent: [unverified-deletion]
    fates: {PersistentVolumeClaim/wiki/data: deleted}

- name: generated-artifact-of-a-pushed-subdirectory
  about: the paths that an ArtifactGenerator copies show which directory its OCI source is built from
  from: flux
  base:
    - write:
        clusters/prod/wiki.yaml: |
          apiVersion: source.extensions.fluxcd.io/v1beta1
          kind: ArtifactGenerator
          metadata: {name: split, namespace: flux-system}
          spec:
            sources: [{alias: all, kind: OCIRepository, name: bundle}]
            artifacts: [{name: wiki, copy: [{from: "@all/sites/wiki/**", to: "@artifact/"}]}]
          ---
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: wiki, namespace: flux-system}
          spec: {interval: 10m, path: ./, prune: true, sourceRef: {kind: ExternalArtifact, name: wiki}}
        bundle/sites/wiki/data.yaml: *claim
        bundle/sites/wiki/settings.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: wiki}}\n"
  head:
    - {remove: bundle/sites/wiki/data.yaml}
  expect: {exit: 1, errors: [stateful-deletion], fates: {PersistentVolumeClaim/wiki/data: deleted}}

- name: unsubstituted-path-is-only-text
  about: its parent has no postBuild, so Flux looks for a directory that is called `${APP}`
  from: flux
  head:
    - edit: [clusters/prod/blog.yaml, ./apps/blog, "./apps/${APP}"]
  expect: {exit: 1, errors: [missing-path], absent: [unverified-deletion]}

- name: remote-base-moves-to-a-mirror
  about: the same project at another host is an update, where another project would be a deletion
  from: flux
  base:
    - edit: [apps/shop/kustomization.yaml, "  - web.yaml\n", "  - web.yaml\n  - https://git.example.com/other/postgres//y?ref=v1\n"]
  head:
    - edit: [apps/shop/kustomization.yaml, git.example.com/other, mirror.example.com/vendor]
  expect: {exit: 0, warnings: [unverified]}

- name: guessed-roots-park-nothing
  about: with the owners elsewhere, a directory among bases that guessed roots read may be applied as it is
  from: nothing
  base:
    - write:
        a/top/kustomization.yaml: "resources: [../../common/a, ../../common/b]\n"
        common/a/kustomization.yaml: "configMapGenerator: [name: a]\n"
        common/b/kustomization.yaml: "configMapGenerator: [name: b]\n"
        common/c/kustomization.yaml: "{resources: [data.yaml], configMapGenerator: [name: c]}\n"
        common/c/data.yaml: *claim
  head:
    - edit: [common/c/kustomization.yaml, data.yaml, ""]
  expect: {exit: 1, errors: [unowned-deletion]}

- name: unowned-template-that-the-defaults-leave-out
  about: values from elsewhere may switch a claim on, so taking it out of the chart counts
  from: flux
  base:
    - write: &chart
        wiki/Chart.yaml: "{apiVersion: v2, name: wiki, version: 1.0.0}\n"
        wiki/templates/cache.yaml: |
          {{- if .Values.cache }}
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: cache
          {{- end }}
        wiki/templates/data.yaml: *claim
  head:
    - {remove: wiki/templates/cache.yaml}
  expect: {exit: 1, errors: [unowned-deletion], says: [PersistentVolumeClaim/cache]}

- name: unowned-template-loses-a-second-claim
  about: the same, where the file also has a claim that the defaults do render
  from: flux
  base:
    - write: *chart
    - append: [wiki/templates/cache.yaml, "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: logs\n"]
  head:
    - write: {wiki/templates/cache.yaml: "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: logs\n"}
  expect: {exit: 1, errors: [unowned-deletion], says: [PersistentVolumeClaim/cache]}

- name: sync-file-beside-a-kustomization-of-releases
  about: the owner of a directory is applied by hand, and lies in it unlisted
  from: flux
  base:
    - write:
        wiki/kustomization.yaml: "resources: [release.yaml, data.yaml]\n"
        wiki/data.yaml: *claim
        wiki/release.yaml: |
          apiVersion: helm.toolkit.fluxcd.io/v2
          kind: HelmRelease
          metadata: {name: wiki, namespace: wiki}
          spec: {interval: 1h, chartRef: {kind: OCIRepository, name: wiki}}
        wiki/sync.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: wiki, namespace: flux-system}
          spec: {interval: 10m, path: ./wiki, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
  head:
    - edit: [wiki/kustomization.yaml, ", data.yaml", ""]
  expect: {exit: 1, errors: [stateful-deletion], fates: {PersistentVolumeClaim/wiki/data: deleted}}

- name: unowned-chart-ignores-a-template
  about: a new .helmignore takes a claim out of a chart that no owner here reads
  from: flux
  base:
    - write: *chart
  head:
    - write: {wiki/.helmignore: "templates/data.yaml\n"}
  expect: {exit: 1, errors: [unowned-deletion], says: [PersistentVolumeClaim/wiki/data]}

- name: configured-app-is-removed
  about: one of several roots that holds no owners is an app, and removing it takes its claim
  from: nothing
  base:
    - write:
        .prunelint.yaml: "roots: [apps/blog, apps/wiki]\n"
        apps/blog/settings.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: blog}}\n"
        apps/wiki/data.yaml: *claim
  head:
    - {remove: apps/wiki}
    - edit: [.prunelint.yaml, ", apps/wiki", ""]
  expect: {exit: 1, errors: [stateful-deletion], absent: [missing-path], fates: {PersistentVolumeClaim/wiki/data: deleted}}

- name: bootstrap-overlay-lists-what-its-app-applies
  about: an overlay that is applied once lists an Application and its manifests, and the Application decides their fate
  from: nothing
  base:
    - write:
        top/kustomization.yaml: "resources: [wiki.yaml, ../apps/wiki]\n"
        top/wiki.yaml: |
          apiVersion: argoproj.io/v1alpha1
          kind: Application
          metadata: {name: wiki, namespace: argocd}
          spec:
            project: default
            source: {repoURL: https://git.example.com/acme/fleet.git, path: apps/wiki}
            destination: {server: https://kubernetes.default.svc, namespace: wiki}
        apps/wiki/kustomization.yaml: "resources: [settings.yaml, data.yaml]\n"
        apps/wiki/settings.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: wiki}}\n"
        apps/wiki/data.yaml: *claim
  head:
    - edit: [apps/wiki/kustomization.yaml, ", data.yaml", ""]
  expect: {exit: 1, errors: [stateful-deletion], fates: {PersistentVolumeClaim/wiki/data: deferred}}
