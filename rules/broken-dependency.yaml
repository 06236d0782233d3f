id: broken-dependency
severity: error
summary: A dependency names nothing, or forms a cycle
explanation: |
  The owner waits for ever, and applies nothing. The finding is a warning when the name was never seen and may live
  elsewhere: when the cluster has an owner whose source cannot be read, or its bootstrap is not committed.
example:
  from: flux
  bad:
    about: No owner has this name.
    edits:
      - file: clusters/prod/mail.yaml
        new: "  dependsOn: [{name: stroe}]"
  good:
    about: This one exists.
    edits:
      - file: clusters/prod/mail.yaml
        new: "  dependsOn: [{name: store}]"
