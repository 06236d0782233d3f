id: orphan
severity: warning
summary: An unprotected object leaves Git and stays in the cluster
explanation: |
  Its owner does not prune, lets go of its objects when it is deleted, or now applies to another cluster. The object
  keeps running with nothing to update or delete it. An object that is kept on purpose, by a protection mark or as a
  hook, draws no finding.

  Delete it by hand after the merge, or switch pruning on one merge earlier.
example:
  from: flux
  base:
    - file: clusters/prod/mail.yaml
      old: "  prune: true"
      new: "  prune: false"
  bad:
    about: The owner does not prune.
    edits:
      - file: mail/templates.yaml
  good:
    about: Pruning is switched on first.
    first:
      - file: clusters/prod/mail.yaml
        old: "  prune: false"
        new: "  prune: true"
    edits:
      - file: mail/templates.yaml
