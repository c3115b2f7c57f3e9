schema: olm.package
name: vault
defaultChannel: stable
---
schema: olm.channel
package: vault
name: stable
entries:
- name: vault.v2.3.1
  skipRange: '>=2.0.0 <2.3.1'
---
schema: olm.channel
package: vault
name: candidate
entries:
- name: vault.v2.3.1
  skipRange: '>=2.0.0 <2.3.1'
---
schema: olm.bundle
package: vault
name: vault.v2.3.1
image: example.com/vault-bundle:2.3.1
properties:
- type: olm.gvk
  value:
    group: vault.example.com
    kind: AccessPolicy
    version: v1
- type: olm.gvk
  value:
    group: vault.example.com
    kind: Backup
    version: v1
- type: olm.gvk
  value:
    group: vault.example.com
    kind: Vault
    version: v1
- type: olm.package
  value:
    packageName: vault
    version: 2.3.1
