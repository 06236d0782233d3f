id: unsafe-move
severity: warning
summary: An object changes owners, and the old one may prune it first
explanation: |
  Owners reconcile independently. If the new owner applies the object first, it adopts it. If the old one is first,
  the object is deleted and then created again. The finding is an error when the object is stateful, or is an owner
  whose deletion would reach something stateful.

  Protect the object in one merge and move it in the next. Under Flux there is also no race when the old owner
  `dependsOn` the new one and both read the same source.
example:
  from: flux
  bad:
    about: The manifest moves between unordered owners.
    edits:
      - file: mail/templates.yaml
      - file: store/templates.yaml
        new: |
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: templates
            namespace: store
      - file: store/kustomization.yaml
        new: "  - templates.yaml"
  good:
    about: The old owner waits for the new one.
    first:
      - file: clusters/prod/mail.yaml
        new: "  dependsOn: [{name: store}]"
    edits:
      - file: mail/templates.yaml
      - file: store/templates.yaml
        new: |
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: templates
            namespace: store
      - file: store/kustomization.yaml
        new: "  - templates.yaml"
