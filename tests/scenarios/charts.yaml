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
