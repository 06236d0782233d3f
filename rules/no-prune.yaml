id: no-prune
severity: warning
summary: An owner applies by itself and never prunes
explanation: |
  Whatever leaves Git stays in the cluster, so the repository stops describing what runs. Flux forgets such objects
  for good. Argo CD deletes them all at once when pruning is switched on. It is safer to prune, and to protect the few
  objects that must never go.
example:
  from: flux
  bad:
    about: Pruning is switched off.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  prune: true"
        new: "  prune: false"
  good:
    about: A comment records that this is meant.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  prune: true"
        new: "  prune: false # prunelint: ignore no-prune"
