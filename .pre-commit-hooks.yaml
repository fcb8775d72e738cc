- id: shoot-admission
  name: shoot-admission check
  description: Check Gardener Shoots as the admission webhook would.
  entry: shoot-admission check --changed
  language: python
  # Name your files with `files` if they are called otherwise.
  files: (^|/)([^/]*shoot.*\.(ya?ml|json)|kustomization\.ya?ml)$
  require_serial: true
