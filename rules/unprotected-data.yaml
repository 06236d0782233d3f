id: unprotected-data
severity: warning
summary: A database, a bucket or a queue lacks the protection that its controller honours
explanation: |
  As `unprotected-pvc`, for the other stateful kinds that hold data themselves, and for those that the config lists under
  `stateful`. Deleting such an object makes its operator delete the volumes, whatever annotations those have.
  `prunelint audit --fix` adds what is missing.
example:
  from: flux
  bad:
    about: A database is added without protection.
    edits:
      - file: mail/database.yaml
        new: |-
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata: {name: outbox, namespace: mail}
  good:
    about: It has the annotation.
    edits:
      - file: mail/database.yaml
        new: |-
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata: {name: outbox, namespace: mail, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}
