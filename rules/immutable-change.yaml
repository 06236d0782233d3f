id: immutable-change
severity: warning
summary: An immutable field changes, so the owner will stall
explanation: |
  The API server refuses to update some fields: most of a claim's spec, a workload's selector, a StatefulSet's claim
  templates, a Job's template, a binding's role. The apply fails, and keeps failing until the field is put back or the
  object is deleted by hand.

  Make the change on a new object beside the old one. Forcing the update deletes the object, which `stateful-deletion`
  or `unexpected-deletion` then reports.
example:
  from: flux
  bad:
    about: A claim's class changes.
    edits:
      - file: store/uploads.yaml
        old: "  storageClassName: standard"
        new: "  storageClassName: fast"
  good:
    about: A claim may grow.
    edits:
      - file: store/uploads.yaml
        old: "    requests: {storage: 5Gi}"
        new: "    requests: {storage: 8Gi}"
