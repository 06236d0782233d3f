id: shared-ownership
severity: warning
summary: Two owners in one cluster apply the same object
explanation: |
  Each pass takes the object from the other owner and undoes that owner's fields. Worse, when either owner drops the
  object it may prune it, although the other still wants it. Protect the object, and then take it out of all owners
  but one.
example:
  from: flux
  bad:
    about: A second owner applies the same ConfigMap.
    edits:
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
    about: It applies one of its own.
    edits:
      - file: store/templates.yaml
        new: |
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: web-templates
            namespace: store
      - file: store/kustomization.yaml
        new: "  - templates.yaml"
