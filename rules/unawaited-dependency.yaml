id: unawaited-dependency
severity: warning
summary: A dependency is an owner that checks no health
explanation: |
  Without `wait: true` or `healthChecks`, a Kustomization is Ready as soon as the API server accepts its objects. Its
  dependents then start while its Pods and webhooks are still coming up.
example:
  from: flux
  bad:
    about: The dependency is Ready at once.
    edits:
      - file: clusters/prod/store.yaml
        new: "  dependsOn: [{name: mail}]"
  good:
    about: The dependency waits for its objects.
    edits:
      - file: clusters/prod/store.yaml
        new: "  dependsOn: [{name: mail}]"
      - file: clusters/prod/mail.yaml
        new: "  wait: true"
