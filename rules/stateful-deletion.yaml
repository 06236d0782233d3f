id: stateful-deletion
severity: error
summary: An object that holds data or identity is lost
explanation: |
  A revert brings back a manifest, but not a volume's data, a database or a load balancer's address. So this rule
  fires however plain the removal is, for every stateful kind and for a HelmRelease whose chart cannot be read. The
  `stateful` key of the config adds kinds.

  Controllers read protection from the live object, so the annotation must be merged before the removal. No annotation
  saves an object from the deletion of its Namespace or CRD, or from a forced update. An acknowledgement must spell
  out the kind: `*` never covers data.
example:
  from: flux
  base:
    - file: store/uploads.yaml
      old: "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
  bad:
    about: An unprotected claim is removed.
    edits:
      - file: store/kustomization.yaml
        old: "  - uploads.yaml"
      - file: store/uploads.yaml
  good:
    about: The claim is protected one merge earlier, and stays in the cluster.
    first:
      - file: store/uploads.yaml
        old: "  namespace: store"
        new: |2
            namespace: store
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
    edits:
      - file: store/kustomization.yaml
        old: "  - uploads.yaml"
      - file: store/uploads.yaml
