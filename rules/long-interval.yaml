id: long-interval
severity: warning
parameters: {max: 1h}
summary: A Kustomization's interval is over `max`
explanation: |
  The interval is how long drift lasts: an object that is edited or deleted by hand stays that way until the next pass
  or the next commit.
example:
  from: flux
  bad:
    about: One pass a day.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: |2
            interval: 24h
            retryInterval: 2m
  good:
    about: One pass an hour.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  interval: 10m"
        new: |2
            interval: 1h
            retryInterval: 2m
