apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: store
resources:
  - api.yaml
  - database.yaml
  - uploads.yaml
