apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: store
  namespace: flux-system
spec:
  interval: 10m
  path: ./store
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  wait: true
