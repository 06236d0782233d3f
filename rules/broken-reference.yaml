id: broken-reference
severity: error
summary: A `chartRef`, a `sourceRef` or a mounted claim named something, and now names nothing
explanation: |
  Either the reference changes to a name that no owner applies, or its target leaves Git. A release without its source
  stalls, and a pod without its claim never starts. Claims are found in pod specs, and as `existingClaim` in a chart's
  values.

  The finding is a warning for a claim, which an unread chart or an operator may make, and for a source that stays in the
  cluster. A name that the base already used without applying it is taken to exist.
example:
  from: flux
  base:
    - file: store/web.yaml
      new: "      volumes: [{name: uploads, persistentVolumeClaim: {claimName: uploads}}]"
  bad:
    about: A slip in the claim's name.
    edits:
      - file: store/web.yaml
        old: "      volumes: [{name: uploads, persistentVolumeClaim: {claimName: uploads}}]"
        new: "      volumes: [{name: uploads, persistentVolumeClaim: {claimName: upload}}]"
  good:
    about: Only the volume's own name changes.
    edits:
      - file: store/web.yaml
        old: "      volumes: [{name: uploads, persistentVolumeClaim: {claimName: uploads}}]"
        new: "      volumes: [{name: files, persistentVolumeClaim: {claimName: uploads}}]"
