id: missing-path
severity: error
summary: An owner's path does not exist
explanation: |
  The owner stalls: it deletes nothing, and applies nothing either, while the merge looks like a success. The usual
  causes are a slip in the path, a directory that moved, and the removal of a directory's last file. The finding says
  where the files went, or names the closest directory.

  `check` leaves out a path that was already missing, and `audit` reports it. Acknowledge it by the owner's name.
example:
  from: flux
  bad:
    about: The path has a slip in it.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  path: ./mail"
        new: "  path: ./mial"
  good:
    about: The path names a directory that exists.
    edits:
      - file: clusters/prod/mail.yaml
        old: "  path: ./mail"
        new: "  path: mail/"
