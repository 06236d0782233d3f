id: unverified-deletion
severity: error
summary: Objects that cannot be read are deleted, or known objects go out of sight
explanation: |
  Some inputs cannot be read offline: a remote base, another repository, a plugin. When one is dropped, or its owner
  is deleted, all that it held is pruned, and nothing in the repository says what that is. The same happens when its
  objects get another namespace, prefix, suffix or release name. When an owner switches to one, the objects that it had
  survive only if the new source holds them too.

  Look at the owner's objects in the cluster, then acknowledge the change by the owner's name. `--fetch` reads remote
  inputs, and `sources` in the config maps a source to a directory here.
example:
  from: flux
  base:
    - file: store/kustomization.yaml
      new: "  - https://git.example.com/vendor/queue//deploy?ref=v1"
  bad:
    about: A remote base is dropped.
    edits:
      - file: store/kustomization.yaml
        old: "  - https://git.example.com/vendor/queue//deploy?ref=v1"
  good:
    about: The commit message names the owner.
    edits:
      - file: store/kustomization.yaml
        old: "  - https://git.example.com/vendor/queue//deploy?ref=v1"
    allow: "Kustomization/flux-system/store"
