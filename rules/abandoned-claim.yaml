id: abandoned-claim
severity: error
summary: A claim that is not pruned is renamed, so its app starts on an empty volume
explanation: |
  Protection keeps the old claim, so nothing is deleted. But the new name is a new claim with a new, empty volume, and
  the app comes up without its data. A new prefix, namespace or release name has this effect as well.

  Keep the name, or make the new claim a clone of the old one with `spec.dataSource`.
example:
  from: flux
  bad:
    about: The claim gets a new name.
    edits:
      - file: store/uploads.yaml
        old: "  name: uploads"
        new: "  name: files"
  good:
    about: The new claim is a clone of the old one.
    edits:
      - file: store/uploads.yaml
        old: "  name: uploads"
        new: "  name: files"
      - file: store/uploads.yaml
        new: "  dataSource: {kind: PersistentVolumeClaim, name: uploads}"
