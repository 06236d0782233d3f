id: unresolved-variable
severity: error
summary: A variable in a name or namespace has no value
explanation: |
  Flux replaces an unset variable with the empty string or, from 2.9, fails the build. The object gets another name,
  or none, and the one with the old name is pruned. The rule fires only when every source of the owner's variables can
  be read. Give values that live only in the cluster under `variables` in the config.
example:
  from: flux
  base:
    - file: clusters/prod/mail.yaml
      new: "  postBuild: {substitute: {TIER: gold}}"
  bad:
    about: Nothing sets the variable.
    edits:
      - file: mail/queue.yaml
        new: |
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: queue-${ZONE}-a
            namespace: store
  good:
    about: It has a default.
    edits:
      - file: mail/queue.yaml
        new: |
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: queue-${ZONE:=eu}-a
            namespace: store
