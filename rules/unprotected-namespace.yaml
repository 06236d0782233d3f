id: unprotected-namespace
severity: warning
summary: A Namespace that holds stateful objects lacks protection
explanation: |
  When a Namespace is deleted, Kubernetes deletes all that is in it, whatever the annotations on those objects say. A
  protected claim is only as safe as its Namespace. Give the Namespace the same annotation as the claim.
example:
  from: flux
  bad:
    about: The annotation is taken away.
    edits:
      - file: store/namespace.yaml
        old: "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
  good:
    about: A label protects as well, under Flux.
    edits:
      - file: store/namespace.yaml
        old: "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
        new: "  labels: {kustomize.toolkit.fluxcd.io/prune: disabled}"
