id: slow-retry
severity: warning
parameters: {max: 10m}
summary: A Kustomization's interval is over `max` and it has no `retryInterval`
explanation: |
  `retryInterval` defaults to `interval`. After a passing failure, such as a webhook that was not ready, the owner
  waits that long before it tries again, and so does all that depends on it.
example:
  from: flux
  bad:
    about: A failure lasts an hour.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: "  interval: 1h"
  good:
    about: A failure is retried in two minutes.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: |2
            interval: 1h
            retryInterval: 2m
