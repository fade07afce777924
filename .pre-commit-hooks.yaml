# A rename in the code touches no handoff, so these run on every commit and take no file names.
- id: handoff
  name: handoff
  description: Stops a commit that makes a live handoff untrue. Builds handoff with cargo.
  entry: handoff check --staged
  language: rust
  always_run: true
  pass_filenames: false
  stages: [pre-commit]

- id: handoff-system
  name: handoff
  description: The same, with the handoff that is on the PATH.
  entry: handoff check --staged
  language: system
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
