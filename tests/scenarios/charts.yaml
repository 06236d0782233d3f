# Blame inside charts, and what decides a chart's objects besides its values.

- name: blame-skips-a-switch-that-decides-nothing
  about: of two switches that go off, the claim's own is blamed, though it comes second
  from: argocd-helm
  verified: argocd 3.4.3
  base:
    - write: {values/notes.yaml: "metrics:\n  enabled: true\npersistence:\n  enabled: true\n"}
  head:
    - write: {values/notes.yaml: "metrics:\n  enabled: false\npersistence:\n  enabled: false\n"}
  expect:
    exit: 1
    blames: values/notes.yaml:4
    fates: {PersistentVolumeClaim/notes/notes-data: deleted, Service/notes/notes-metrics: deleted}
    says: ["the value `persistence.enabled`"]

- name: blame-follows-a-value-through-yaml-and-tpl
  about: the deciding value is only ever tested as part of a text
  from: argocd-helm
  verified: argocd 3.4.3
  base:
    - write:
        values/notes.yaml: "colour: red\nplan: gold\nzone: east\n"
        charts/notes/templates/archive.yaml: |
          {{- $settings := tpl "{{ toYaml .Values }}" . | fromYaml }}
          {{- if contains "gold" $settings.plan }}
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: archive}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          {{- end }}
  head:
    - write: {values/notes.yaml: "colour: blue\nplan: tin\nzone: west\n"}
  expect:
    exit: 1
    errors: [stateful-deletion]
    blames: values/notes.yaml:2
    fates: {PersistentVolumeClaim/notes/archive: deleted}

- name: blame-goes-to-a-value-that-is-removed
  about: the default comes back, and the line that is gone is the cause
  from: argocd-helm
  verified: argocd 3.4.3
  base:
    - write:
        values/notes.yaml: "colour: red\narchive: true\n"
        charts/notes/templates/archive.yaml: |
          {{- if .Values.archive }}
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: archive}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          {{- end }}
  head:
    - write: {values/notes.yaml: "colour: blue\n"}
  expect:
    exit: 1
    blames: values/notes.yaml:2
    fates: {PersistentVolumeClaim/notes/archive: deleted}

- name: blame-goes-to-a-subcharts-default
  about: a subchart's own value decides, and the release's values change too
  from: argocd-helm
  verified: argocd 3.4.3
  base:
    - write:
        values/notes.yaml: "colour: red\n"
        charts/notes/charts/db/Chart.yaml: "{apiVersion: v2, name: db, version: 1.0.0}"
        charts/notes/charts/db/values.yaml: "tag: one\nmode: disk\n"
        charts/notes/charts/db/templates/claim.yaml: |
          {{- if eq .Values.mode "disk" }}
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: db}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          {{- end }}
  head:
    - write:
        values/notes.yaml: "colour: blue\n"
        charts/notes/charts/db/values.yaml: "tag: two\nmode: memory\n"
  expect:
    exit: 1
    blames: charts/notes/charts/db/values.yaml:2
    fates: {PersistentVolumeClaim/notes/db: deleted}

- name: blame-goes-to-a-helper-when-no-value-decides
  about: a value changes beside the helper that drops the claim
  from: argocd-helm
  verified: argocd 3.4.3
  base:
    - write:
        values/notes.yaml: "verbose: true\n"
        charts/notes/templates/_keeps.tpl: "{{ define \"keeps\" -}}\nyes\n{{- end }}\n"
        charts/notes/templates/archive.yaml: |
          {{- if eq (include "keeps" .) "yes" }}
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: archive}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          {{- end }}
  head:
    - write: {values/notes.yaml: "verbose: false\n"}
    - edit: [charts/notes/templates/_keeps.tpl, "yes", "no"]
  expect:
    exit: 1
    blames: charts/notes/templates/_keeps.tpl:2
    fates: {PersistentVolumeClaim/notes/archive: deleted}

- name: a-variable-fits-any-schema
  about: a value that only the cluster knows is no reason to fail a release
  from: flux-helm
  base:
    - write: {charts/notes/values.schema.json: '{"properties": {"shards": {"type": "integer"}}}'}
  head:
    - edit: [apps/release.yaml, "  values:\n", "  values:\n    shards: ${SHARDS}\n"]
  expect:
    exit: 0
    absent: [render-failure]

- name: a-schema-that-refers-to-another-applies-as-far-as-it-is-known
  about: the reference allows any value, and the rest of the schema still holds
  from: flux-helm
  base:
    - write:
        charts/notes/values.schema.json: |
          {"properties": {"persistence": {"$ref": "https://schemas.example.com/p.json"}, "shards": {"type": "integer"}}}
  head:
    - edit: [apps/release.yaml, "  values:\n", "  values:\n    shards: many\n"]
  expect:
    exit: 1
    errors: [render-failure]
    says: ["schema at `shards`"]

- name: argocd-skips-the-schema
  about: with skipSchemaValidation, values that the schema refuses are rendered
  from: argocd-helm
  verified: argocd 3.4.3
  base:
    - write: {charts/notes/values.schema.json: '{"required": ["licence"]}'}
    - write: {values/notes.yaml: "{}"}
    - edit: [bootstrap/notes.yaml, "      valueFiles:", "      skipSchemaValidation: true\n      valueFiles:"]
  head:
    - write: {values/notes.yaml: "persistence:\n  enabled: false\n"}
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}

- name: flux-post-renderer-spares-hooks
  about: under nohooks a patch that names a hook finds nothing
  from: flux-helm
  base:
    - write:
        charts/notes/templates/migrate.yaml: |
          {apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}}
  head:
    - append:
        - apps/release.yaml
        - |2
            postRenderStrategy: nohooks
            postRenderers:
              - kustomize:
                  patches:
                    - patch: "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {backoffLimit: 1}}"
  expect:
    exit: 1
    errors: [render-failure]

- name: a-name-from-an-unread-dependency-is-no-failure
  about: an object is named by a default of a dependency that is not downloaded
  from: argocd-helm
  base:
    - append: [charts/notes/Chart.yaml, "dependencies: [{name: db, version: 1.0.0, repository: 'https://charts.example.com'}]\n"]
    - write:
        charts/notes/templates/link.yaml: "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Values.db.name }}\n"
  head:
    - edit: [values/notes.yaml, "4.2.1", "4.2.2"]
  expect:
    exit: 0
    absent: [render-failure]
    warnings: [unverified]
    says: ["dependency `db`"]

- name: claim-only-on-install
  about: Flux upgrades a release that exists, so a claim behind `.Release.IsInstall` goes
  from: flux-helm
  base:
    - edit: [apps/release.yaml, "helm.sh/resource-policy: keep", "team: notes"]
  head:
    - edit: [charts/notes/templates/pvc.yaml, "if .Values.persistence.enabled", "if .Release.IsInstall"]
  expect:
    exit: 1
    errors: [stateful-deletion]
    blames: charts/notes/templates/pvc.yaml:1
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}

- name: claim-only-while-absent
  about: an upgrade's `lookup` finds the release's own claim, which the template then leaves out
  from: flux-helm
  base:
    - edit: [apps/release.yaml, "helm.sh/resource-policy: keep", "team: notes"]
  head:
    - edit:
        - charts/notes/templates/pvc.yaml
        - if .Values.persistence.enabled
        - if not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "notes-data")
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}

- name: bump-beside-objects-of-one-occasion
  about: what only an install or only an upgrade gives is no news when the image changes
  from: flux-helm
  base:
    - write:
        charts/notes/templates/occasion.yaml: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: {{ ternary "first" "later" .Release.IsInstall }}}
  head:
    - edit: [apps/release.yaml, "tag: 4.2.1", "tag: 4.2.2"]
  expect:
    exit: 0
    fates: {}
    absent: [orphan, deletion]

- name: object-of-upgrades-is-removed
  from: flux-helm
  about: an object that no install gives is in the cluster all the same
  base:
    - write:
        charts/notes/templates/occasion.yaml: |
          {{- if .Release.IsUpgrade }}
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: later}
          {{- end }}
  head:
    - remove: charts/notes/templates/occasion.yaml
  expect:
    fates: {ConfigMap/notes/later: deleted}

- name: merge-key-after-a-switch
  about: to Helm, a merge key beats the keys above it, so moving it down switches the claim off
  from: argocd-helm
  base:
    - write: {values/notes.yaml: "unused: &none {enabled: false}\npersistence:\n  <<: *none\n  enabled: true\n"}
  head:
    - write: {values/notes.yaml: "unused: &none {enabled: false}\npersistence:\n  enabled: true\n  <<: *none\n"}
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}

- name: blame-goes-to-the-item-that-leaves-a-list
  about: another item of the list is edited too
  from: argocd-helm
  base:
    - write:
        values/notes.yaml: "claims:\n  - name: a\n    size: 1Gi\n  - name: b\n    size: 1Gi\n  - {name: c, size: 1Gi}\n"
        charts/notes/templates/claims.yaml: |
          {{- range .Values.claims }}
          ---
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: {{ .name }}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .size }}}}}
          {{- end }}
  head:
    - write: {values/notes.yaml: "claims:\n  - name: a\n    size: 2Gi\n  - name: b\n    size: 1Gi\n"}
  expect:
    exit: 1
    blames: values/notes.yaml:6
    fates: {PersistentVolumeClaim/notes/c: deleted}

- name: blame-goes-to-a-new-helmignore
  about: the image changes too, and decides nothing
  from: argocd-helm
  base:
    - write: {values/notes.yaml: "image:\n  tag: 4.2.1\n"}
  head:
    - write: {values/notes.yaml: "image:\n  tag: 4.2.2\n", charts/notes/.helmignore: "pvc*\n"}
  expect:
    exit: 1
    blames: charts/notes/.helmignore:1
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}

- name: blame-follows-values-through-an-app-of-apps
  about: the parent's chart hands its values down, and the switch is on the line after the image
  from: argocd-helm
  base:
    - remove: bootstrap/notes.yaml
    - edit: [bootstrap/root.yaml, "path: bootstrap", "path: charts/apps"]
    - write:
        charts/apps/Chart.yaml: "{apiVersion: v2, name: apps, version: 1.0.0}\n"
        charts/apps/values.yaml: "notes:\n  image: {tag: a}\n  persistence: {enabled: true}\n"
        charts/apps/templates/notes.yaml: |
          apiVersion: argoproj.io/v1alpha1
          kind: Application
          metadata: {name: notes, namespace: argocd}
          spec:
            project: default
            source:
              repoURL: https://git.example.com/acme/fleet.git
              path: charts/notes
              helm: {valuesObject: {{ toJson .Values.notes }}}
            destination: {server: "https://kubernetes.default.svc", namespace: notes}
            syncPolicy: {automated: {prune: true}}
  head:
    - write: {charts/apps/values.yaml: "notes:\n  image: {tag: b}\n  persistence: {enabled: false}\n"}
  expect:
    exit: 1
    blames: charts/apps/values.yaml:3
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}

- name: blame-in-jsonnet-passes-over-a-comment
  about: only the second edit takes the claim away
  from: argocd
  base:
    - write:
        apps/wiki/main.jsonnet: |
          local claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'pages' } };
          local none = [];
          none + [claim]
  head:
    - edit: [apps/wiki/main.jsonnet, "local claim", "// a note\nlocal claim"]
    - edit: [apps/wiki/main.jsonnet, " + [claim]", ""]
  expect:
    exit: 1
    blames: apps/wiki/main.jsonnet:4
    fates: {PersistentVolumeClaim/wiki/pages: deleted}

- name: renamed-claim-on-another-share
  about: the new claim names a volume, but that volume is new too, and on another path
  from: argocd-helm
  base:
    - write:
        charts/notes/templates/share.yaml: |
          apiVersion: v1
          kind: PersistentVolume
          metadata:
            name: {{ .Values.share }}
            annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
          spec: {nfs: {server: nas, path: /{{ .Values.path }}}}
          ---
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: {{ .Values.share }}
            annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
          spec: {volumeName: {{ .Values.share }}}
    - append: [values/notes.yaml, "share: old\npath: old\n"]
  head:
    - edit: [values/notes.yaml, "share: old\npath: old\n", "share: new\npath: new\n"]
  expect:
    exit: 1
    errors: [abandoned-claim]
    hides: [claimRef]

- name: renamed-claim-on-the-same-share
  about: the new volume is on the old one's path, so the data is there
  from: argocd-helm
  base:
    - write:
        charts/notes/templates/share.yaml: |
          apiVersion: v1
          kind: PersistentVolume
          metadata:
            name: {{ .Values.share }}
            annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
          spec: {nfs: {server: nas, path: /notes}}
          ---
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: {{ .Values.share }}
            annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
          spec: {volumeName: {{ .Values.share }}}
    - append: [values/notes.yaml, "share: old\n"]
  head:
    - edit: [values/notes.yaml, "share: old\n", "share: new\n"]
  expect:
    exit: 0
    absent: [abandoned-claim]

- name: value-loses-its-indent
  about: only white space changes, in a file that the release reads through a ConfigMap
  from: flux-helm
  base:
    - edit: [charts/notes/values.yaml, "metrics:\n  enabled: true", "metrics:\n  enabled: false"]
    - write: {apps/values.yaml: "metrics:\n  port: 1\n  enabled: true\n"}
    - append:
        - apps/kustomization.yaml
        - "configMapGenerator: [{name: values, namespace: notes, files: [values.yaml], options: {disableNameSuffixHash: true}}]\n"
    - append: [apps/release.yaml, "  valuesFrom: [{kind: ConfigMap, name: values}]\n"]
  head:
    - edit: [apps/values.yaml, "  enabled", enabled]
  expect:
    exit: 1
    fates: {Service/notes/notes-metrics: deleted}
    blames: apps/values.yaml:3

- name: section-of-values-written-twice
  about: the second hides the first, and an unrelated line comes with it
  from: flux-helm
  head:
    - append: [charts/notes/values.yaml, "replicas: 2\nmetrics:\n  port: 1\n"]
  expect:
    exit: 1
    fates: {Service/notes/notes-metrics: deleted}
    blames: charts/notes/values.yaml:14

- name: protection-awaits-a-chart-version
  about: under the default strategy, an annotation in the chart is not packaged
  from: flux-helm
  base:
    - edit: [apps/release.yaml, "      reconcileStrategy: Revision\n", ""]
    - edit: [apps/release.yaml, "    persistence:\n      annotations:\n        helm.sh/resource-policy: keep\n", ""]
    - commit: Install
  head:
    - edit: [charts/notes/values.yaml, "annotations: {}", "annotations: {helm.sh/resource-policy: keep}"]
  run: [audit, change]
  expect:
    exit: 0
    warnings: [unapplied-protection]
    absent: [unprotected-pvc]
    says: ["Raise `version`"]

- name: protection-comes-with-a-chart-version
  about: the new version has the annotation packaged
  from: flux-helm
  base:
    - edit: [apps/release.yaml, "      reconcileStrategy: Revision\n", ""]
    - edit: [apps/release.yaml, "    persistence:\n      annotations:\n        helm.sh/resource-policy: keep\n", ""]
    - commit: Install
  head:
    - edit: [charts/notes/values.yaml, "annotations: {}", "annotations: {helm.sh/resource-policy: keep}"]
    - edit: [charts/notes/Chart.yaml, 1.0.0, 1.0.1]
  run: [audit, change]
  expect:
    exit: 0
    absent: [unapplied-protection, unprotected-pvc]

- name: advice-names-the-chart-version
  about: the annotation is in Git already, so the advice must say what is missing
  from: flux-helm
  base:
    - edit: [apps/release.yaml, "      reconcileStrategy: Revision\n", ""]
    - edit: [apps/release.yaml, "    persistence:\n      annotations:\n        helm.sh/resource-policy: keep\n", ""]
    - commit: Install
    - edit: [charts/notes/values.yaml, "annotations: {}", "annotations: {helm.sh/resource-policy: keep}"]
  head:
    - append: [apps/release.yaml, "    persistence: {enabled: false}\n"]
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}
    says: ["only with a new `version`"]

- name: protection-behind-a-refused-update
  about: the report names the field that stalls the release
  from: flux-helm
  base:
    - edit: [apps/release.yaml, "helm.sh/resource-policy: keep", "a: b"]
    - commit: Install
    - edit: [charts/notes/templates/pvc.yaml, "spec:\n", "spec:\n  storageClassName: fast\n"]
    - commit: Change the class
    - edit: [apps/release.yaml, "a: b", "helm.sh/resource-policy: keep"]
  head:
    - remove: charts/notes/templates/pvc.yaml
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/notes/notes-data: deleted}
    says: ["refuses an earlier edit to the `spec.storageClassName`", "its owner is stalled"]

- name: sync-options-joined-by-a-semicolon
  about: the finding says how to write them
  from: argocd-helm
  head:
    - edit: [values/notes.yaml, "Prune=false,", "Prune=false;"]
  expect:
    exit: 1
    errors: [protection-typo]
    says: [only commas separate, Correct the mark]

- name: jsonnet-comment-silences-a-rule
  about: it starts with two slashes
  from: argocd
  head:
    - write:
        apps/wiki/main.jsonnet: |
          // prunelint: ignore unprotected-pvc
          { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'scratch' } }
  expect:
    exit: 0
    absent: [unprotected-pvc]
