schema: olm.package
name: queue
defaultChannel: stable
---
schema: olm.channel
package: queue
name: stable
entries:
- name: queue.v0.4.0
---
schema: olm.bundle
package: queue
name: queue.v0.4.0
image: example.com/queue-bundle:0.4.0
properties:
- type: olm.gvk
  value:
    group: queue.example.com
    kind: Queue
    version: v1alpha1
- type: olm.package
  value:
    packageName: queue
    version: 0.4.0
- type: olm.package.required
  value:
    packageName: memcached
    versionRange: '>=0.1.0 <1.0.0'
