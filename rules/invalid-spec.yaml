id: invalid-spec
severity: error
summary: The API server rejects an owner
explanation: |
  A required field such as `prune` or `interval` is missing, or a field has the wrong type: `prune: "true"` is a
  string, and a duration has no unit `d`. One rejected object fails the whole apply of the owner above it. The spec is
  judged as its parent renders it, so a field that a patch adds counts.
example:
  from: flux
  bad:
    about: There is no unit for days.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: "  interval: 1d"
  good:
    about: The units are `ms`, `s`, `m` and `h`.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: "  interval: 5m30s"
