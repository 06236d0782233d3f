# The routes of `migrate`. Each one that loses data is also followed, step by step.

- name: kustomization-renamed
  about: the old one is told to let go first
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - edit: [clusters/prod/shop.yaml, 'name: shop', 'name: store']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Step 2 of 2, '+  deletionPolicy: Orphan']

- name: kustomization-changes-namespace
  about: its objects stay where they are
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - edit: [clusters/prod/shop.yaml, 'namespace: flux-system', 'namespace: shop']
    - edit:
        - clusters/prod/shop.yaml
        - "    name: flux-system\n"
        - "    name: flux-system\n    namespace: flux-system\n"
    - edit: [clusters/prod/shop.yaml, '- name: infra', '- {name: infra, namespace: flux-system}']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['deletionPolicy: Orphan']

- name: kustomization-renamed-with-its-directory
  about: the path changes too
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - edit: [clusters/prod/shop.yaml, 'name: shop', 'name: store']
    - edit: [clusters/prod/shop.yaml, apps/shop, apps/store]
    - move: [apps/shop, apps/store]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['deletionPolicy: Orphan']

- name: parent-overrides-the-policy
  about: a parent's patch sets `deletionPolicy`, so the edit goes into a later patch
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
    - move: [clusters/prod/shop.yaml, owners/shop.yaml]
    - write:
        clusters/prod/owners.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: owners, namespace: flux-system}
          spec:
            interval: 10m
            path: ./owners
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
            patches:
              - target: {kind: Kustomization}
                patch: |
                  - {op: add, path: /spec/deletionPolicy, value: WaitForTermination}
  head:
    - edit: [owners/shop.yaml, 'name: shop', 'name: store']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [clusters/prod/owners.yaml, 'deletionPolicy: Orphan', Lift the temporary protection]

- name: claim-moves-to-another-kustomization
  about: the claim is protected, and stays so
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - edit: [apps/shop/kustomization.yaml, "  - data.yaml\n", '']
    - move: [apps/shop/data.yaml, apps/blog/data.yaml]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Protect PersistentVolumeClaim data, apps/blog/data.yaml]

- name: kustomization-split
  about: a new owner takes the claim and the worker
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - edit: [apps/shop/kustomization.yaml, "  - data.yaml\n", '']
    - edit: [apps/shop/kustomization.yaml, "  - worker.yaml\n", '']
    - move: [apps/shop/data.yaml, apps/jobs/data.yaml]
    - move: [apps/shop/worker.yaml, apps/jobs/worker.yaml]
    - write:
        clusters/prod/jobs.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: jobs, namespace: flux-system}
          spec:
            interval: 10m
            path: ./apps/jobs
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Step 2 of 2, apps/shop/worker.yaml]

- name: kustomizations-merged
  about: one owner takes all the objects of another
  from: flux
  base:
    - write:
        apps/blog/data.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: posts
            namespace: blog
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
  head:
    - remove: clusters/prod/blog.yaml
    - move: [apps/blog, infra/blog]
    - append:
        - infra/kustomization.yaml
        - |2
            - blog/deployment.yaml
            - blog/service.yaml
            - blog/data.yaml
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Orphan the objects of Kustomization blog]

- name: flux-app-retired
  about: only the claim is kept
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - remove: clusters/prod/shop.yaml
    - remove: apps/shop
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ["Stays in the cluster, outside Git:\n    PersistentVolumeClaim/shop/data\n"]

- name: flux-app-retired-with-its-namespace
  about: the Namespace has to stay too
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - remove: clusters/prod/shop.yaml
    - remove: apps/shop
    - remove: infra/shop-namespace.yaml
    - edit: [infra/kustomization.yaml, "  - shop-namespace.yaml\n", '']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ["    Namespace/shop\n    PersistentVolumeClaim/shop/data\n"]

- name: owner-removed-without-its-manifests
  about: what holds no data is acknowledged
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - remove: clusters/prod/shop.yaml
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['Prune-Allow: Deployment/shop/web']
    hides: ['Prune-Allow: PersistentVolumeClaim']

- name: claim-of-a-shared-component-dropped
  about: the edit goes into the component
  from: flux
  base:
    - write:
        components/storage/kustomization.yaml: |
          apiVersion: kustomize.config.k8s.io/v1alpha1
          kind: Component
          resources: [claim.yaml]
    - write:
        components/storage/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: ${APP}-files
            namespace: ${APP}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
    - append:
        - clusters/prod/shop.yaml
        - "  components: [../../components/storage]\n  postBuild: {substitute: {APP: shop}}\n"
    - append:
        - clusters/prod/blog.yaml
        - "  components: [../../components/storage]\n  postBuild: {substitute: {APP: blog}}\n"
  head:
    - edit: [clusters/prod/shop.yaml, "  components: [../../components/storage]\n", '']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [components/storage/claim.yaml, '    PersistentVolumeClaim/shop/shop-files']

- name: create-only-claim-dropped
  about: no annotation arrives, so its owner stops pruning for the change
  from: flux
  base:
    - edit: [apps/shop/data.yaml, 'prune: disabled', 'ssa: IfNotPresent']
  head:
    - edit: [apps/shop/kustomization.yaml, "  - data.yaml\n", '']
    - remove: apps/shop/data.yaml
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['+  prune: false', Step 3 of 3]

- name: create-only-claim-retired
  about: no annotation arrives, so it takes a command
  from: flux
  base:
    - edit: [apps/shop/data.yaml, 'prune: disabled', 'ssa: IfNotPresent']
  head:
    - remove: clusters/prod/shop.yaml
    - remove: apps/shop
  run: [migrate, main..change, --format, human]
  expect:
    exit: 1
    says:
      - kubectl annotate
      - kustomize.toolkit.fluxcd.io/prune=disabled
      - 'Prune-Allow: PersistentVolumeClaim/shop/data'

- name: claim-renamed
  about: Git cannot rename a claim
  from: flux
  base:
    - edit: [apps/shop/data.yaml, "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n", '']
  head:
    - edit: [apps/shop/data.yaml, 'name: data', 'name: files']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 1
    says:
      - '"persistentVolumeReclaimPolicy":"Retain"'
      - '"claimRef":{"namespace":"shop","name":"files"'
      - 'Prune-Allow: PersistentVolumeClaim/shop/data'

- name: claim-changes-namespace
  about: nor move one
  from: flux
  head:
    - edit: [apps/shop/kustomization.yaml, 'namespace: shop', 'namespace: blog']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 1
    says: [pvc/data --namespace=shop, '"claimRef":{"namespace":"blog","name":"data"']

- name: harmless-change
  about: there is one step
  from: flux
  head:
    - edit: [apps/shop/web.yaml, 1.0.0, 1.1.0]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Step 1 of 1, loses no data as it is]

- name: broken-build
  about: what it deletes is unknown
  from: flux
  head:
    - append: [apps/shop/kustomization.yaml, "components: [missing]\n"]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 1
    says: [does not build]

- name: release-renamed
  about: the old one is suspended, and the new one takes over its release
  from: flux-helm
  base:
    - edit:
        - apps/release.yaml
        - |2
              persistence:
                annotations:
                  helm.sh/resource-policy: keep
        - ''
  head:
    - edit: [apps/release.yaml, 'name: notes', 'name: memos']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['+  suspend: true', '+  releaseName: notes']

- name: release-with-a-kept-claim-renamed
  about: the claim would survive, but unused
  from: flux-helm
  head:
    - edit: [apps/release.yaml, 'name: notes', 'name: memos']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['+  releaseName: notes']

- name: hydrated-application-renamed
  about: the release's name is pinned in the dry source
  from: argocd-helm
  base:
    - edit:
        - bootstrap/notes.yaml
        - |2
            source:
              repoURL: https://git.example.com/acme/fleet.git
              targetRevision: main
              path: charts/notes
              helm:
                valueFiles:
                  - ../../values/notes.yaml
        - |2
            sourceHydrator:
              syncSource: {targetBranch: hydrated, path: notes}
              drySource:
                repoURL: https://git.example.com/acme/fleet.git
                targetRevision: main
                path: charts/notes
  head:
    - edit: [bootstrap/notes.yaml, 'name: notes', 'name: memos']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['+        releaseName: notes']

- name: release-gets-a-target-namespace
  about: its own namespace as the target changes the default release name
  from: flux-helm
  base:
    - edit:
        - apps/release.yaml
        - |2
              persistence:
                annotations:
                  helm.sh/resource-policy: keep
        - ''
  head:
    - edit: [apps/release.yaml, "  interval: 10m\n", "  interval: 10m\n  targetNamespace: notes\n"]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Step 1 of 1, '+  releaseName: notes']

- name: release-object-changes-namespace
  about: the release stays where it is stored
  from: flux-helm
  base:
    - edit:
        - apps/release.yaml
        - |2
              persistence:
                annotations:
                  helm.sh/resource-policy: keep
        - ''
  head:
    - edit: [apps/release.yaml, 'namespace: notes', 'namespace: flux-system']
    - edit: [apps/release.yaml, "  interval: 10m\n", "  interval: 10m\n  targetNamespace: notes\n"]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['releaseName: notes', 'storageNamespace: notes']

- name: release-moves-to-another-kustomization
  about: protecting the HelmRelease is enough
  from: flux-helm
  base:
    - edit:
        - apps/release.yaml
        - |2
              persistence:
                annotations:
                  helm.sh/resource-policy: keep
        - ''
  head:
    - move: [apps/release.yaml, releases/release.yaml]
    - edit: [apps/kustomization.yaml, "  - release.yaml\n", '']
    - write:
        clusters/prod/releases.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: releases, namespace: flux-system}
          spec:
            interval: 10m
            path: ./releases
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Protect HelmRelease notes]

- name: release-retired
  about: a post-renderer keeps the claim
  from: flux-helm
  base:
    - edit:
        - apps/release.yaml
        - |2
              persistence:
                annotations:
                  helm.sh/resource-policy: keep
        - ''
  head:
    - remove: apps/release.yaml
    - edit: [apps/kustomization.yaml, "  - release.yaml\n", '']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [postRenderers, 'helm.sh/resource-policy: keep', '    PersistentVolumeClaim/notes/notes-data']

- name: claim-leaves-a-release
  about: a plain manifest takes it over
  from: flux-helm
  base:
    - edit:
        - apps/release.yaml
        - |2
              persistence:
                annotations:
                  helm.sh/resource-policy: keep
        - ''
  head:
    - append: [apps/release.yaml, "    persistence: {enabled: false}\n"]
    - write:
        apps/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: notes-data
            namespace: notes
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
    - append: [apps/kustomization.yaml, "  - claim.yaml\n"]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [postRenderers, Lift the temporary protection]

- name: claim-joins-a-release
  about: the chart takes over a plain manifest
  from: flux-helm
  base:
    - edit:
        - apps/release.yaml
        - |2
              persistence:
                annotations:
                  helm.sh/resource-policy: keep
        - ''
    - append: [apps/release.yaml, "    persistence: {enabled: false}\n"]
    - write:
        apps/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: notes-data
            namespace: notes
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
    - append: [apps/kustomization.yaml, "  - claim.yaml\n"]
  head:
    - edit: [apps/release.yaml, 'enabled: false', 'enabled: true']
    - remove: apps/claim.yaml
    - edit: [apps/kustomization.yaml, "  - claim.yaml\n", '']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['kustomize.toolkit.fluxcd.io/prune: disabled']

- name: crds-leave-a-release
  about: they move from templates/ to crds/
  from: flux-helm
  base:
    - write:
        charts/notes/templates/crd.yaml: |
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata:
            name: notes.example.com
          spec:
            group: example.com
            scope: Namespaced
            names: {kind: Note, plural: notes}
            versions:
              - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  head:
    - move: [charts/notes/templates/crd.yaml, charts/notes/crds/crd.yaml]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Protect CustomResourceDefinition notes.example.com]

- name: crds-leave-an-unread-release
  about: one patch keeps them all
  from: flux
  base:
    - write:
        apps/blog/repo.yaml: |
          apiVersion: source.toolkit.fluxcd.io/v1
          kind: HelmRepository
          metadata: {name: vendor, namespace: blog}
          spec: {interval: 1h, url: 'https://charts.acme.example'}
    - write:
        apps/blog/release.yaml: |
          apiVersion: helm.toolkit.fluxcd.io/v2
          kind: HelmRelease
          metadata: {name: wiki, namespace: blog}
          spec:
            interval: 10m
            chart:
              spec:
                chart: wiki
                version: 1.0.0
                sourceRef: {kind: HelmRepository, name: vendor}
            values: {installCRDs: true}
  head:
    - edit: [apps/blog/release.yaml, 'CRDs: true', 'CRDs: false']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Keep the CRDs of HelmRelease wiki, 'kind: CustomResourceDefinition']

- name: unread-release-renamed
  about: pinning needs no chart
  from: flux
  base:
    - write:
        apps/blog/repo.yaml: |
          apiVersion: source.toolkit.fluxcd.io/v1
          kind: HelmRepository
          metadata: {name: vendor, namespace: blog}
          spec: {interval: 1h, url: 'https://charts.acme.example'}
    - write:
        apps/blog/release.yaml: |
          apiVersion: helm.toolkit.fluxcd.io/v2
          kind: HelmRelease
          metadata: {name: wiki, namespace: blog}
          spec:
            interval: 10m
            chart:
              spec:
                chart: wiki
                version: 1.0.0
                sourceRef: {kind: HelmRepository, name: vendor}
            values: {persistence: {enabled: true}}
  head:
    - edit: [apps/blog/release.yaml, 'name: wiki', 'name: pages']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['suspend: true', 'releaseName: wiki']
    hides: [keeps running]

- name: unread-release-retired
  about: all of it stays, and the step says so
  from: flux
  base:
    - write:
        apps/blog/repo.yaml: |
          apiVersion: source.toolkit.fluxcd.io/v1
          kind: HelmRepository
          metadata: {name: vendor, namespace: blog}
          spec: {interval: 1h, url: 'https://charts.acme.example'}
    - write:
        apps/blog/release.yaml: |
          apiVersion: helm.toolkit.fluxcd.io/v2
          kind: HelmRelease
          metadata: {name: wiki, namespace: blog}
          spec:
            interval: 10m
            chart:
              spec:
                chart: wiki
                version: 1.0.0
                sourceRef: {kind: HelmRepository, name: vendor}
            values: {persistence: {enabled: true}}
  head:
    - remove: apps/blog/release.yaml
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['suspend: true', keeps running]

- name: unread-release-changes-namespace
  about: its claims are unknown
  from: flux
  base:
    - write:
        apps/blog/repo.yaml: |
          apiVersion: source.toolkit.fluxcd.io/v1
          kind: HelmRepository
          metadata: {name: vendor, namespace: blog}
          spec: {interval: 1h, url: 'https://charts.acme.example'}
    - write:
        apps/blog/release.yaml: |
          apiVersion: helm.toolkit.fluxcd.io/v2
          kind: HelmRelease
          metadata: {name: wiki, namespace: blog}
          spec:
            interval: 10m
            chart:
              spec:
                chart: wiki
                version: 1.0.0
                sourceRef: {kind: HelmRepository, name: vendor}
            values: {persistence: {enabled: true}}
  head:
    - edit: [apps/blog/release.yaml, "  interval: 10m\n", "  interval: 10m\n  targetNamespace: shop\n"]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 1
    says: [--fetch]

- name: chart-renamed
  about: the release is upgraded in place
  from: flux
  base:
    - write:
        apps/blog/repo.yaml: |
          apiVersion: source.toolkit.fluxcd.io/v1
          kind: HelmRepository
          metadata: {name: vendor, namespace: blog}
          spec: {interval: 1h, url: 'https://charts.acme.example'}
    - write:
        apps/blog/release.yaml: |
          apiVersion: helm.toolkit.fluxcd.io/v2
          kind: HelmRelease
          metadata: {name: wiki, namespace: blog}
          spec:
            interval: 10m
            chart:
              spec:
                chart: wiki
                version: 1.0.0
                sourceRef: {kind: HelmRepository, name: vendor}
            values: {persistence: {enabled: true}}
  head:
    - edit: [apps/blog/release.yaml, 'chart: wiki', 'chart: wiki-fork']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['chartNameChangeStrategy: InPlaceUpdate']

- name: application-renamed
  about: the finalizer goes first, and comes back with the change
  from: argocd
  base:
    - edit:
        - apps/shop/pvc.yaml
        - "  annotations:\n    argocd.argoproj.io/sync-options: Prune=false,Delete=false\n"
        - ''
  head:
    - edit: [bootstrap/shop.yaml, 'name: shop', 'name: store']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['-    - resources-finalizer.argocd.argoproj.io', Step 2 of 2]

- name: claim-moves-to-another-application
  about: both sync options protect it
  from: argocd
  base:
    - edit:
        - apps/shop/pvc.yaml
        - "  annotations:\n    argocd.argoproj.io/sync-options: Prune=false,Delete=false\n"
        - ''
  head:
    - edit: [apps/shop/kustomization.yaml, "  - pvc.yaml\n", '']
    - remove: apps/shop/pvc.yaml
    - write:
        apps/wiki/pvc.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: data
            namespace: shop
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 10Gi}
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['Prune=false,Delete=false']

- name: application-retired
  about: the claim and its Namespace stay
  from: argocd
  base:
    - edit:
        - apps/shop/pvc.yaml
        - "  annotations:\n    argocd.argoproj.io/sync-options: Prune=false,Delete=false\n"
        - ''
  head:
    - remove: bootstrap/shop.yaml
    - remove: apps/shop
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['    PersistentVolumeClaim/shop/data']

- name: set-renamed
  about: its Applications go, and their objects stay
  from: argocd
  base:
    - write:
        tenants/alpha/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: files
            namespace: alpha
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
  head:
    - edit: [bootstrap/tenants.yaml, 'name: tenants', 'name: customers']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['preserveResourcesOnDeletion: true']

- name: set-renames-its-applications
  about: the set stays, so the setting is lifted in a step of its own
  from: argocd
  base:
    - write:
        tenants/alpha/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: files
            namespace: alpha
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
  head:
    - edit: [bootstrap/tenants.yaml, '"tenant-', '"customer-']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['preserveResourcesOnDeletion: true', Step 3 of 3]

- name: application-moves-to-another-set
  about: it keeps its name
  from: argocd
  base:
    - write:
        tenants/alpha/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: files
            namespace: alpha
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
  head:
    - move: [tenants/alpha, premium/alpha]
    - write:
        bootstrap/premium.yaml: |
          apiVersion: argoproj.io/v1alpha1
          kind: ApplicationSet
          metadata:
            name: premium
            namespace: argocd
          spec:
            goTemplate: true
            goTemplateOptions: ["missingkey=error"]
            generators:
              - git:
                  repoURL: https://git.example.com/acme/fleet.git
                  revision: main
                  directories:
                    - path: premium/*
            template:
              metadata:
                name: "tenant-{{ .path.basename }}"
              spec:
                project: default
                source:
                  repoURL: https://git.example.com/acme/fleet.git
                  targetRevision: main
                  path: "{{ .path.path }}"
                destination:
                  server: https://kubernetes.default.svc
                  namespace: "{{ .path.basename }}"
                syncPolicy:
                  automated:
                    prune: true
                  syncOptions:
                    - CreateNamespace=true
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['preserveResourcesOnDeletion: true']

- name: tenant-retired
  about: only its claim stays
  from: argocd
  base:
    - write:
        tenants/alpha/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: files
            namespace: alpha
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
  head:
    - remove: tenants/alpha
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['    PersistentVolumeClaim/alpha/files']

- name: helm-application-renamed
  about: its release name is pinned
  from: argocd-helm
  base:
    - write:
        values/notes.yaml: "image:\n  tag: 4.2.1\n"
  head:
    - edit: [bootstrap/notes.yaml, 'name: notes', 'name: memos']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['releaseName: notes', resources-finalizer]

- name: helm-application-retired
  about: the annotation goes through the chart's values
  from: argocd-helm
  base:
    - write:
        values/notes.yaml: "image:\n  tag: 4.2.1\n"
  head:
    - remove: bootstrap/notes.yaml
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [valuesObject, '    PersistentVolumeClaim/notes/notes-data']

- name: chart-takes-no-annotations
  about: the edit goes into the template
  from: argocd-helm
  base:
    - write:
        values/notes.yaml: "image:\n  tag: 4.2.1\n"
    - write:
        charts/notes/templates/pvc.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: {{ .Release.Name }}-data
            namespace: {{ .Release.Namespace }}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
  head:
    - remove: bootstrap/notes.yaml
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [charts/notes/templates/pvc.yaml]

- name: inline-values-are-kept
  about: '`valuesObject` would hide them, so a parameter is added'
  from: argocd-helm
  base:
    - write:
        values/notes.yaml: "image:\n  tag: 4.2.1\n"
    - edit: [bootstrap/notes.yaml, "    helm:\n", "    helm:\n      values: \"metrics: {enabled: false}\"\n"]
  head:
    - remove: bootstrap/notes.yaml
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['parameters:']
    hides: [valuesObject]

- name: beta-kustomization-renamed
  about: its API has no `deletionPolicy`
  from: flux
  base:
    - edit: [clusters/prod/shop.yaml, fluxcd.io/v1, fluxcd.io/v1beta2]
  head:
    - edit: [clusters/prod/shop.yaml, 'name: shop', 'name: store']
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: ['+  prune: false']
    hides: [deletionPolicy]

- name: unread-base-updated
  about: the route does not answer for what was not read
  from: flux
  base:
    - edit: [apps/shop/kustomization.yaml, "  - web.yaml\n", "  - web.yaml\n  - https://git.example.com/other/x?ref=v1\n"]
  head:
    - edit: [apps/shop/kustomization.yaml, ref=v1, ref=v2]
  run: [migrate, main..change, --format, human]
  expect:
    exit: 0
    says: [Not seen]
    hides: [loses no data]
