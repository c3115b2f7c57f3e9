# Uses every input of the Action. `.ci/run` has actionlint hold it to action.yml.
name: gate
on: pull_request
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          path: bundles/memcached/0.2.0
          catalog: catalog
          bundles: bundles
          baseline: installplan-baseline.yaml
          snapshots: plans
          planning-options: --namespace memcached
          check-options: --kube-version declared
