id: unapplied-protection
severity: warning
summary: A protection is merged, and does not reach the live object
explanation: |
  A controller reads protection from the cluster. Flux never updates an object under `ssa: IfNotPresent`, `ssa: Ignore`
  or `reconcile: disabled`, a suspended owner applies nothing, and an owner can be told to ignore annotations. `audit`
  also finds protection in a chart that has had no new version since. The manifest then looks protected, and removing
  it still deletes the object.

  Lift what holds the update back, or run the `kubectl annotate` command that the finding gives. prunelint cannot see an
  annotation that was added by hand, so it still reports the removal, which you then acknowledge.
example:
  from: flux
  base:
    - file: store/uploads.yaml
      old: "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
      new: "  labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}"
  bad:
    about: The annotation is added to a claim that Flux never updates.
    edits:
      - file: store/uploads.yaml
        old: "  labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}"
        new: |-2
            labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
  good:
    about: The annotation takes the place of the mark.
    edits:
      - file: store/uploads.yaml
        old: "  labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}"
        new: "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
