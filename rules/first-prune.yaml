id: first-prune
severity: warning
summary: An Application starts to prune
explanation: |
  Argo CD keeps no inventory. It prunes every live object that carries the Application's tracking mark and is not in
  Git, so the first prune also deletes all that earlier changes left behind. Those that recent history shows are
  reported as deleted, and there may be more.

  Before the merge, look at what the Application lists as requiring pruning, and protect or commit what must stay.
example:
  from: argocd
  base:
    - file: apps/store.yaml
      old: "      prune: true"
      new: "      prune: false"
  bad:
    about: Pruning is switched on.
    edits:
      - file: apps/store.yaml
        old: "      prune: false"
        new: "      prune: true"
  good:
    about: The leftovers were checked, and the commit message says so.
    edits:
      - file: apps/store.yaml
        old: "      prune: false"
        new: "      prune: true"
    allow: "Application/argocd/store"
