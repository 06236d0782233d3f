id: unprotected-pvc
severity: error
summary: A claim lacks the protection that its controller honours
explanation: |
  One dropped line would delete the claim and its data. Flux honours `kustomize.toolkit.fluxcd.io/prune: disabled`,
  and Helm `helm.sh/resource-policy: keep`. Argo CD needs `Prune=false` in `argocd.argoproj.io/sync-options` if the
  Application prunes, and `Delete=false` if it has the finalizer. Protection that a patch adds counts, and `prunelint
  audit --fix` adds what is missing.

  The finding is a warning when the claim's volume or class is in the repository and has the `Retain` policy. A claim
  marked `kustomize.toolkit.fluxcd.io/prune: enabled` is disposable on purpose.
example:
  from: flux
  bad:
    about: The annotation is taken away.
    edits:
      - file: store/uploads.yaml
        old: "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
  good:
    about: The claim is declared disposable.
    edits:
      - file: store/uploads.yaml
        old: "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
        new: "  annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}"
