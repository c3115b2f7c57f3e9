schema: olm.package
name: minimal
defaultChannel: stable
---
schema: olm.channel
package: minimal
name: stable
entries:
- name: minimal.v1.0.0
---
schema: olm.bundle
package: minimal
name: minimal.v1.0.0
image: example.com/minimal-bundle:1.0.0
properties:
- type: olm.package
  value:
    packageName: minimal
    version: 1.0.0
