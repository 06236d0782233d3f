id: protection-typo
severity: error
summary: A protection key or value is one that the controller ignores
explanation: |
  The object looks protected and is not. Flux wants the exact key `kustomize.toolkit.fluxcd.io/prune` and the value
  `disabled`, so `"false"` does nothing. Argo CD's sync options are case-sensitive, so `Prune=False` does nothing.
  Nor does `force: disabled` under a Kustomization that forces, or `preserveResourcesOnDeletion` outside a set's own
  `syncPolicy`.
example:
  from: flux
  bad:
    about: The value is `"false"`.
    edits:
      - file: store/web.yaml
        old: "  name: web"
        new: |2
            name: web
            annotations: {kustomize.toolkit.fluxcd.io/prune: "false"}
  good:
    about: The value is `disabled`.
    edits:
      - file: store/web.yaml
        old: "  name: web"
        new: |2
            name: web
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
