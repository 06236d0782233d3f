id: deletion-policy
severity: warning
summary: An owner that does not prune still deletes its objects when it is deleted
explanation: |
  With `prune: false` a Kustomization looks as if it never deletes. But `deletionPolicy: Delete` and
  `WaitForTermination` delete its whole inventory when the Kustomization is removed or renamed, whatever `prune` says.
example:
  from: flux
  base:
    - file: clusters/prod/mail.yaml
      old: "  prune: true"
      new: "  prune: false"
  bad:
    about: The policy deletes.
    edits:
      - file: clusters/prod/mail.yaml
        new: "  deletionPolicy: Delete"
  good:
    about: The policy agrees with `prune`.
    edits:
      - file: clusters/prod/mail.yaml
        new: "  deletionPolicy: Orphan"
