id: abandoned-claim
severity: error
summary: Data is left behind, while what takes its place starts empty
explanation: |
  Protection, `deletionPolicy: Orphan` or a missing finalizer keeps the old object, so nothing is deleted. But under a new
  name, namespace or cluster it is a new object, and the app comes up without its data. This holds for a claim, a
  StatefulSet with claim templates, a database or a bucket, and an unread release whose values ask for a claim.

  The successor is what the same manifest renders now, the like object of a renamed owner, or the new claim that a
  workload mounts instead. A new owner counts as a renamed one if it runs the same images and charts, and reads much the
  same. A successor that is cloned, restored or bound to a named volume is not empty, unless the change adds that volume
  on other storage than the old claim's.

  Keep the name, or pin the release's. Otherwise `prunelint migrate` prints the steps that hand the volume over.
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
