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
  description: Checks the message's attribution as well, and its form if the project writes conventional commits.
  entry: supervisor verify --staged --message
  language: python
  stages: [commit-msg]
