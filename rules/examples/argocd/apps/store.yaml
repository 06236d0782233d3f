apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: store
  namespace: argocd
spec:
  project: default
  source: {repoURL: "https://git.example.com/example/fleet", targetRevision: main, path: store}
  destination: {server: "https://kubernetes.default.svc", namespace: store}
  syncPolicy:
    automated:
      prune: true
