id: storage-risk
severity: error
summary: What an unread chart or base is told takes away storage or CRDs
explanation: |
  The chart cannot be rendered, but charts share a vocabulary. This fires when the values switch off persistence, a
  bundled database or the CRDs, or drop, replace or rename a claim. It also fires on a new `$patch: delete` that is aimed
  at a stateful kind in an unread chart or base.

  `--fetch` shows what really goes. CRDs that a post-renderer or `crds.keep` already keeps are no risk, nor are any under
  Argo CD, which deletes none. The owner's name acknowledges the finding.
example:
  from: flux
  base:
    - file: mail/release.yaml
      new: |-
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: queue, namespace: mail}
        spec:
          interval: 1h
          chartRef: {kind: OCIRepository, name: queue}
          values:
            persistence: {enabled: true, size: 1Gi}
  bad:
    about: The values switch persistence off.
    edits:
      - file: mail/release.yaml
        old: "    persistence: {enabled: true, size: 1Gi}"
        new: "    persistence: {enabled: false}"
  good:
    about: The claim only grows.
    edits:
      - file: mail/release.yaml
        old: "    persistence: {enabled: true, size: 1Gi}"
        new: "    persistence: {enabled: true, size: 2Gi}"
