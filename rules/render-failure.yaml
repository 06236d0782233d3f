id: render-failure
severity: error
summary: An owner does not build
explanation: |
  The owner stalls, and applies and prunes nothing until it builds again. What the change would delete is unknown
  until then, and it is judged with the change that mends the build. One broken line is one finding, however many
  owners read it.

  `check` leaves out an owner that was already broken unless the change touches its inputs, and `audit` reports it.
  Acknowledge it by the owner's name.
example:
  from: flux
  bad:
    about: A file goes and its entry stays.
    edits:
      - file: store/web.yaml
  good:
    about: Both go.
    edits:
      - file: store/web.yaml
      - file: store/kustomization.yaml
        old: "  - web.yaml"
