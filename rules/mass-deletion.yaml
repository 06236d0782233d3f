id: mass-deletion
severity: error
parameters: {max: 20}
summary: More than `max` unacknowledged objects are lost in one cluster
explanation: |
  One deletion is routine. Dozens at once are more often a wrong directory or a bad merge, and are too many for a
  reviewer to check by eye. Objects that are deleted, recreated or due to be deleted later all count, and acknowledged
  ones do not.
example:
  from: flux
  base:
    - file: .prunelint.yaml
      new: "rules: {mass-deletion: {max: 1}}"
  bad:
    about: Three objects go, where the config allows one.
    edits:
      - file: clusters/prod/mail.yaml
      - file: mail/mailer.yaml
      - file: mail/templates.yaml
  good:
    about: They are acknowledged.
    edits:
      - file: clusters/prod/mail.yaml
      - file: mail/mailer.yaml
      - file: mail/templates.yaml
    allow: "*/store/*"
