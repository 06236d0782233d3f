id: long-timeout
severity: warning
summary: A Kustomization's timeout is longer than its interval
explanation: |
  An owner runs one pass at a time. A pass that waits on a failing health check can hold back the next one, and the
  commit that mends the fault, for the whole timeout.
example:
  from: flux
  bad:
    about: The timeout is six intervals long.
    edits:
      - file: clusters/prod/mail.yaml
        new: "  timeout: 1h"
  good:
    about: The timeout fits in the interval.
    edits:
      - file: clusters/prod/mail.yaml
        new: "  timeout: 5m"
