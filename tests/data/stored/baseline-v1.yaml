# Findings that `installplan check --baseline` takes as known. --update-baseline rewrites this file.
schema: installplan.baseline.v1
errors:
- code: immutable-field
  message: 'Deployment deployment-selector-changed-manager: `spec.selector` is immutable, but changes from {"matchLabels":{"app":"deployment-selector-changed"}} to {"matchLabels":{"app":"deployment-selector-changed","tier":"control"}}'
  object: ClusterServiceVersion/<csv>
  package: deployment-selector-changed
  seenIn:
  - csv: deployment-selector-changed.v1.1.0
    from: deployment-selector-changed.v1.0.0
warnings: []
