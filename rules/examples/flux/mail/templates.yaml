apiVersion: v1
kind: ConfigMap
metadata:
  name: templates
  namespace: store
