resources:
  - namespace.yaml
  - uploads.yaml
  - web.yaml
