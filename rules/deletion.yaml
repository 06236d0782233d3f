id: deletion
severity: warning
summary: A stateless object is lost in plain sight
explanation: |
  The change removes the object's manifest or adds a `$patch: delete` for it, so the deletion is very likely meant.
  The warning lets a reviewer see the list. All the manifests that one change removes are one finding.
example:
  from: flux
  bad:
    about: A manifest is removed.
    edits:
      - file: mail/templates.yaml
  good:
    about: The commit message says that this is meant.
    edits:
      - file: mail/templates.yaml
    allow: "ConfigMap/store/templates"
