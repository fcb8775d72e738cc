- id: shoot-admission
  name: shoot-admission check
  description: Check Gardener Shoots as the admission webhook would.
  entry: shoot-admission check
  language: python
  # Files without a Shoot are an error to `check`, so name yours with `files` if they are called otherwise.
  files: (^|/)[^/]*shoot.*\.(ya?ml|json)$
  require_serial: true
