- id: installplan-check
  name: installplan check
  description: Says why a bundle's install or upgrade would fail. Give options and other folders in `args`.
  language: rust
  entry: installplan check --each --upgrades
  args: [bundle]
  # A catalog's files can have any name, so all YAML and JSON counts, ci.yaml and release-config.yaml among it.
  files: (^|/)(manifests|metadata)/|\.(ya?ml|json|indexignore)$|baseline
  pass_filenames: false
