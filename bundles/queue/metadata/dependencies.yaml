dependencies:
- type: olm.package
  value:
    packageName: memcached
    version: '>=0.1.0 <1.0.0'
