# Where the rules about data stop: what is a successor, a risk or a reference, and what is not.

- name: one-app-replaces-another
  about: an app of the same pattern that runs something else is no successor
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - write:
        clusters/prod/wiki.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: wiki, namespace: flux-system}
          spec:
            interval: 10m
            path: ./apps/wiki
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
    - write:
        apps/wiki/all.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: wiki
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
          ---
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: wiki, namespace: blog}
          spec:
            selector: {matchLabels: {app: wiki}}
            template:
              metadata: {labels: {app: wiki}}
              spec:
                containers: [{name: app, image: 'example/wiki:1'}]
  head:
    - remove: clusters/prod/wiki.yaml
    - remove: apps/wiki
    - write:
        clusters/prod/forum.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: forum, namespace: flux-system}
          spec:
            interval: 10m
            path: ./apps/forum
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
    - write:
        apps/forum/all.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: forum
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
          ---
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: forum, namespace: blog}
          spec:
            selector: {matchLabels: {app: forum}}
            template:
              metadata: {labels: {app: forum}}
              spec:
                containers: [{name: app, image: 'example/forum:1'}]
  expect:
    exit: 0
    absent: [abandoned-claim]
    fates:
      Deployment/blog/wiki: deleted
      Kustomization/*: deleted

- name: app-renamed-in-every-file
  about: one that runs the same is
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - write:
        clusters/prod/wiki.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: wiki, namespace: flux-system}
          spec:
            interval: 10m
            path: ./apps/wiki
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
    - write:
        apps/wiki/all.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: wiki
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
          ---
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: wiki, namespace: blog}
          spec:
            selector: {matchLabels: {app: wiki}}
            template:
              metadata: {labels: {app: wiki}}
              spec:
                containers: [{name: app, image: 'example/wiki:1'}]
  head:
    - remove: clusters/prod/wiki.yaml
    - remove: apps/wiki
    - write:
        clusters/prod/pages.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: pages, namespace: flux-system}
          spec:
            interval: 10m
            path: ./apps/pages
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
    - write:
        apps/pages/all.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: pages
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
          ---
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: pages, namespace: blog}
          spec:
            selector: {matchLabels: {app: pages}}
            template:
              metadata: {labels: {app: pages}}
              spec:
                containers: [{name: app, image: 'example/wiki:1'}]
  expect:
    exit: 1
    errors: [abandoned-claim]
    says: [is renamed to]
    fates:
      Deployment/blog/wiki: deleted
      Kustomization/*: deleted

- name: workload-mounts-a-new-claim
  about: the new claim comes from another owner
  from: flux
  base:
    - append:
        - apps/shop/worker.yaml
        - "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n"
  head:
    - edit: [apps/shop/kustomization.yaml, "  - data.yaml\n", '']
    - remove: apps/shop/data.yaml
    - write:
        infra/files.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: files
            namespace: shop
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
    - append: [infra/kustomization.yaml, "  - files.yaml\n"]
    - edit: [apps/shop/worker.yaml, 'claimName: data', 'claimName: files']
  expect:
    exit: 1
    errors: [abandoned-claim]

- name: successor-is-bound-to-a-volume
  about: it names the volume that it takes over
  from: flux
  head:
    - edit: [apps/shop/data.yaml, 'name: data', 'name: files']
    - append: [apps/shop/data.yaml, "  volumeName: pvc-1234\n"]
  expect:
    exit: 0
    absent: [abandoned-claim]

- name: successor-is-restored
  about: a database that recovers from the old one is not empty
  from: flux
  base:
    - write:
        apps/blog/db.yaml: |
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata:
            name: old
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            instances: 1
  head:
    - write:
        apps/blog/db.yaml: |
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata:
            name: new
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            instances: 1
            bootstrap: {recovery: {source: old}}
  expect:
    exit: 0
    absent: [abandoned-claim]

- name: successor-recovers-from-its-own-name
  about: the archive is renamed with the database, and a new name that holds the old one does not name it
  from: flux
  base:
    - write:
        apps/blog/db.yaml: |
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata:
            name: posts
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            instances: 1
            bootstrap: {recovery: {source: posts-archive}}
  head:
    - edit: [apps/blog/db.yaml, 'name: posts', 'name: posts2']
    - edit: [apps/blog/db.yaml, 'source: posts', 'source: posts2']
  expect:
    exit: 1
    errors: [abandoned-claim]

- name: unknown-operator-with-a-claim-template
  about: a kind that is in no list is stateful if it asks for volumes
  from: flux
  base:
    - write:
        apps/blog/directory.yaml: |
          apiVersion: acme.example/v1
          kind: Directory
          metadata: {name: people, namespace: blog}
          spec:
            storage:
              volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}
  head:
    - remove: apps/blog/directory.yaml
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates:
      Directory/blog/people: deleted

- name: suspended-release-renamed
  about: its claims stay with the old release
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
            suspend: true
  head:
    - write:
        apps/blog/release.yaml: |
          apiVersion: helm.toolkit.fluxcd.io/v2
          kind: HelmRelease
          metadata: {name: pages, namespace: blog}
          spec:
            interval: 10m
            chart:
              spec:
                chart: wiki
                version: 1.0.0
                sourceRef: {kind: HelmRepository, name: vendor}
            values: {persistence: {enabled: true}}
  expect:
    exit: 1
    errors: [abandoned-claim]
    says: ['releaseName: wiki']
    fates:
      HelmRelease/blog/wiki: deleted

- name: claim-moves-to-another-namespace
  about: a move is called a move
  from: flux
  verified: kustomize-controller 1.9.4
  head:
    - edit: [apps/shop/kustomization.yaml, 'namespace: shop', 'namespace: blog']
  expect:
    exit: 1
    says: [moves to `PersistentVolumeClaim/blog/data`]
    hides: [is renamed to]
    fates:
      '*/shop/*': deleted

- name: post-renderer-deletes-a-claim
  about: the chart is unread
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
    - append:
        - apps/blog/release.yaml
        - |2
            postRenderers:
              - kustomize:
                  patches:
                    - target: {kind: PersistentVolumeClaim}
                      patch: '{$patch: delete, kind: any, metadata: {name: any}}'
  expect:
    exit: 1
    errors: [storage-risk]

- name: post-renderer-deletes-a-config-map
  about: that holds no data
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
    - append:
        - apps/blog/release.yaml
        - |2
            postRenderers:
              - kustomize:
                  patches:
                    - target: {kind: ConfigMap}
                      patch: '{$patch: delete, kind: any, metadata: {name: any}}'
  expect:
    exit: 0
    absent: [storage-risk]

- name: chart-moves-to-its-publishers-registry
  about: another mirror is routine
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
    - edit: [apps/blog/repo.yaml, 'https://charts.acme.example', 'oci://registry.example.com/acme/charts']
  expect:
    exit: 0
    hides: [no routine update]

- name: major-version-without-a-claim
  about: that is routine too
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
            values: {replicas: 1}
  head:
    - edit: [apps/blog/release.yaml, 1.0.0, 2.0.0]
  expect:
    exit: 0
    hides: [no routine update]

- name: source-removed-under-its-release
  about: the release stays, and its source goes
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
    - remove: apps/blog/repo.yaml
  expect:
    exit: 1
    errors: [broken-reference]
    fates:
      HelmRepository/blog/vendor: deleted

- name: source-renamed-with-its-reference
  about: both ends change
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
    - edit: [apps/blog/repo.yaml, 'name: vendor', 'name: acme']
    - edit: [apps/blog/release.yaml, 'name: vendor', 'name: acme']
  expect:
    exit: 1
    absent: [broken-reference]
    fates:
      HelmRepository/blog/vendor: deleted

- name: backup-schedule-removed
  about: the database stays
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - write:
        apps/blog/db.yaml: |
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata:
            name: db
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            instances: 1
    - write:
        apps/blog/backup.yaml: |
          apiVersion: postgresql.cnpg.io/v1
          kind: ScheduledBackup
          metadata: {name: nightly, namespace: blog}
          spec: {cluster: {name: db}}
  head:
    - remove: apps/blog/backup.yaml
  expect:
    exit: 0
    warnings: [removed-backup]
    says: ['`Cluster/blog/db` stays without a backup']
    fates:
      ScheduledBackup/*: deleted

- name: backup-schedule-goes-with-its-database
  about: nothing in Git is left to back up
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - write:
        apps/blog/db.yaml: |
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata:
            name: db
            namespace: blog
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
          spec:
            instances: 1
    - write:
        apps/blog/backup.yaml: |
          apiVersion: postgresql.cnpg.io/v1
          kind: ScheduledBackup
          metadata: {name: nightly, namespace: blog}
          spec: {cluster: {name: db}}
  head:
    - remove: apps/blog/backup.yaml
    - remove: apps/blog/db.yaml
  expect:
    exit: 0
    absent: [removed-backup]
    fates:
      ScheduledBackup/*: deleted

- name: one-app-in-a-shared-namespace
  about: no wildcard is offered that covers what stays
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - repeat:
        - apps/blog/many.yaml
        - 14
        - |
          ---
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: blog-%N, namespace: shop}
  head:
    - remove: clusters/prod/blog.yaml
  expect:
    exit: 1
    says: [ConfigMap/shop/blog-14]
    hides: [/shop/*]
    fates:
      '*': deleted
