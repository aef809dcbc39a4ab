- id: supervisor-verify
  name: supervisor verify
  description: Checks what is staged for syntax errors, secrets, debug statements and the like.
  entry: supervisor verify --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
- id: supervisor-message
  name: supervisor verify (message)
  description: Checks the commit message's form and attribution as well.
  entry: supervisor verify --staged --message
  language: python
  stages: [commit-msg]
