id: force-stateful
severity: error
summary: Force or replace applies to a stateful object
explanation: |
  With force, an edit that the API server refuses makes the controller delete the object and create it again, and no
  protection mark stops that. Under Argo CD, `Force=true` with `Replace=true` does so on every sync, and
  `Replace=true` alone overwrites the fields that the cluster has filled in. Namespaces are exempt, and so is a CRD
  that is only replaced.

  Put the option on the objects that need it, such as Jobs, and not on their owner.
example:
  from: flux
  bad:
    about: Force covers a claim.
    edits:
      - file: clusters/prod/store.yaml
        new: "  force: true"
  good:
    about: Force covers one stateless object.
    edits:
      - file: store/web.yaml
        old: "  name: web"
        new: |2
            name: web
            annotations: {kustomize.toolkit.fluxcd.io/force: enabled}
