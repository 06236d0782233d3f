id: unexpected-deletion
severity: error
summary: An object is lost although the change does not remove its manifest
explanation: |
  The diff does not look like a deletion, and the controller makes one: an entry drops out of `resources`, a path,
  prefix, value or variable changes, an owner is removed. A rename counts too, since Kubernetes deletes the old object
  and creates another. A renamed owner deletes its objects while its successor applies them, so any of them may be
  recreated.

  To retire an object, remove its manifest. To rename or remove an owner and keep its objects, first merge the setting
  that makes it let go of them, and make the change in a second merge. Otherwise acknowledge the loss.
example:
  from: flux
  bad:
    about: The entry goes and the manifest stays.
    edits:
      - file: store/kustomization.yaml
        old: "  - web.yaml"
  good:
    about: The manifest goes with its entry.
    edits:
      - file: store/kustomization.yaml
        old: "  - web.yaml"
      - file: store/web.yaml
