id: empty-render
severity: error
summary: An owner renders nothing
explanation: |
  A directory with no manifests, or a kustomization with no resources, builds without an error. Flux then prunes all
  that the owner ever applied. Argo CD holds back an automated sync, but the next manual one does the same. The rule
  fires for an owner that rendered something before, and for a new one, which would deploy nothing. `audit` reports
  every empty owner. A generated Application that starts out with an empty kustomization is taken for a placeholder.

  Acknowledge it by the owner's name. The objects that are pruned have findings of their own.
example:
  from: flux
  base:
    - file: mail/README.md
      new: "Outgoing mail"
  bad:
    about: The last manifests go, and a stray file keeps the directory alive.
    edits:
      - file: mail/mailer.yaml
      - file: mail/templates.yaml
  good:
    about: The owner goes with them.
    edits:
      - file: mail/mailer.yaml
      - file: mail/templates.yaml
      - file: clusters/prod/mail.yaml
