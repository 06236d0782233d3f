id: generator-typo
severity: error
summary: Flux drops an unknown key of a generator, and the data under it
explanation: |
  kustomize refuses a key that it does not know. Flux first reads the kustomization in its `path` leniently and writes it
  again, so there the key is dropped and the build goes on. With `literal:` for `literals:`, the ConfigMap or Secret is
  applied without those values, and its workloads restart with it.
example:
  from: flux
  bad:
    about: The key lacks its `s`.
    edits:
      - file: store/kustomization.yaml
        old: "resources:"
        new: |-
          configMapGenerator:
            - {name: settings, namespace: store, literal: [CURRENCY=EUR]}
          resources:
  good:
    about: The key is `literals`.
    edits:
      - file: store/kustomization.yaml
        old: "resources:"
        new: |-
          configMapGenerator:
            - {name: settings, namespace: store, literals: [CURRENCY=EUR]}
          resources:
