# `python` has maturin build the binary with Cargo.lock, which `rust` would ignore.
# `always_run`, because the framework's list of files leaves out the deleted ones.
# `verbose`, because it hides the output of a hook that passes, warnings included.
- id: prunelint
  name: prunelint
  description: Refuse a commit that makes Flux or Argo CD delete something by surprise
  entry: prunelint hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  verbose: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: prunelint-commit-msg
  name: prunelint
  description: The same once the message is written, so that its Prune-Allow lines count
  entry: prunelint hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: prunelint-pre-push
  name: prunelint
  description: The same for all that a push brings
  entry: prunelint hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  verbose: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
