id: invalid-ignore
severity: warning
summary: An ignore comment silences nothing
explanation: |
  The comment names a rule that does not exist, or a change rule, whose findings need an acknowledgement. `check`
  reports the comments that a change brings in, and `audit` those in every rendered file.
example:
  from: flux
  bad:
    about: The id has a slip in it.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  prune: true"
        new: "  prune: false # prunelint: ignore no-prun"
  good:
    about: The id is right.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  prune: true"
        new: "  prune: false # prunelint: ignore no-prune"
