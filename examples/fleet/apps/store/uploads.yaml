apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
