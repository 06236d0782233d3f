id: unverified
severity: warning
summary: An input that cannot be read has changed
explanation: |
  A new version of a remote chart or base may drop or rename objects, and that cannot be seen offline. Such updates
  are routine, so on its own this finding is a clause of the one-line pass and draws no comment. It is reported in
  full when an unread chart comes from another publisher, takes a major version while its values ask for a claim, or is no
  longer given a claim that it had. Surer signs of a loss are a `storage-risk`.

  `--fetch` reads remote inputs, and so does a copy in the repository.
example:
  from: flux
  base:
    - file: store/kustomization.yaml
      new: "  - https://git.example.com/vendor/queue//deploy?ref=v1"
  bad:
    about: A remote base moves to another version.
    edits:
      - file: store/kustomization.yaml
        old: "  - https://git.example.com/vendor/queue//deploy?ref=v1"
        new: "  - https://git.example.com/vendor/queue//deploy?ref=v2"
  good:
    about: The commit message names the owner.
    edits:
      - file: store/kustomization.yaml
        old: "  - https://git.example.com/vendor/queue//deploy?ref=v1"
        new: "  - https://git.example.com/vendor/queue//deploy?ref=v2"
    allow: "Kustomization/flux-system/store"
