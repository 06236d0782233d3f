apiVersion: v1
kind: Namespace
metadata:
  name: store
  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
