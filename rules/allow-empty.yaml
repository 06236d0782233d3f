id: allow-empty
severity: error
summary: An Application prunes automatically with `allowEmpty`
explanation: |
  Argo CD skips an automated sync that would prune every object of an Application, since an empty render is nearly
  always a mistake. `allowEmpty` lifts that guard, so one wrong path deletes everything at once.
example:
  from: argocd
  bad:
    about: The guard is lifted.
    edits:
      - file: apps/store.yaml
        new: "      allowEmpty: true"
  good:
    about: The guard stays.
    edits:
      - file: apps/store.yaml
        new: "      allowEmpty: false"
