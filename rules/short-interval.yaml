id: short-interval
severity: error
parameters: {min: 1m}
summary: A Kustomization's or HelmRelease's interval is under `min`
explanation: |
  Every pass checks all of the owner's objects against the API server, and takes up one of the controller's few
  workers. A short interval does not make deployments faster, because a new commit is applied as soon as the source
  has it.
example:
  from: flux
  bad:
    about: A pass every ten seconds.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: "  interval: 10s"
  good:
    about: A pass every five minutes.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: "  interval: 5m"
