id: unowned-deletion
severity: error
summary: An object goes from manifests that no owner here was seen to read
explanation: |
  Manifests may be applied from another repository, by hand, or by an owner that prunelint misread. Unless something
  shows that they are unused, a change to them is judged all the same: whatever takes them in is built on both sides.
  It is an error if a stateful object goes, or any object whose manifest stays. A stateless manifest that is removed,
  or a remote chart or base that is dropped, is a warning.

  Acknowledge the loss by the object's name. To have the files judged exactly, add them to `roots` or `sources` in the
  config. If nothing applies them, list them under `unmanaged`. `prunelint init` shows where such files are.
example:
  from: flux
  base:
    - file: tenants/acme/files.yaml
      new: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: files, namespace: acme}
  bad:
    about: A claim goes from a directory that no owner here reads.
    edits:
      - file: tenants/acme/files.yaml
  good:
    about: The config says that nothing applies that directory.
    first:
      - file: .prunelint.yaml
        new: 'unmanaged: ["tenants/**"]'
    edits:
      - file: tenants/acme/files.yaml
