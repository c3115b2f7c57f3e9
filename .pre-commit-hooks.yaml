- id: installplan-check
  name: installplan check
  description: Says why a bundle's install or upgrade would fail. Give other folders in `args`.
  language: rust
  entry: installplan check --each --upgrades
  args: [bundle]
  files: (^|/)(manifests|metadata)/
  pass_filenames: false
