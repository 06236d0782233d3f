apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  namespace: store
  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: standard
  resources:
    requests: {storage: 5Gi}
