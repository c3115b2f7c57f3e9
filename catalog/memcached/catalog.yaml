schema: olm.package
name: memcached
defaultChannel: stable
---
schema: olm.channel
package: memcached
name: stable
entries:
- name: memcached.v0.1.0
- name: memcached.v0.2.0
  replaces: memcached.v0.1.0
---
schema: olm.bundle
package: memcached
name: memcached.v0.1.0
image: example.com/memcached-bundle:0.1.0
properties:
- type: olm.gvk
  value:
    group: cache.example.com
    kind: Memcached
    version: v1
- type: olm.package
  value:
    packageName: memcached
    version: 0.1.0
---
schema: olm.bundle
package: memcached
name: memcached.v0.2.0
image: example.com/memcached-bundle:0.2.0
properties:
- type: olm.gvk
  value:
    group: cache.example.com
    kind: Memcached
    version: v1
- type: olm.package
  value:
    packageName: memcached
    version: 0.2.0
