id: removed-backup
severity: warning
summary: A backup schedule is deleted, and the data that it covered stays
explanation: |
  Nothing fails when backups stop. The schedules known are those of VolSync, CloudNativePG, the MariaDB operator, Velero,
  K8up, Stash, SnapScheduler and Gemini. There is no finding if another of them covers the data, or if the change adds
  some other tool's backup object to the same namespace.
example:
  from: flux
  base:
    - file: store/backup.yaml
      new: |-
        apiVersion: volsync.backube/v1alpha1
        kind: ReplicationSource
        metadata: {name: hourly, namespace: store}
        spec: {sourcePVC: uploads, trigger: {schedule: "0 * * * *"}}
    - file: store/kustomization.yaml
      new: "  - backup.yaml"
  bad:
    about: The claim's only schedule is removed.
    edits:
      - file: store/backup.yaml
      - file: store/kustomization.yaml
        old: "  - backup.yaml"
  good:
    about: It only runs less often.
    edits:
      - file: store/backup.yaml
        old: 'spec: {sourcePVC: uploads, trigger: {schedule: "0 * * * *"}}'
        new: 'spec: {sourcePVC: uploads, trigger: {schedule: "0 3 * * *"}}'
