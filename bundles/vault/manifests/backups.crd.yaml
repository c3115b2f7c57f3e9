apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.vault.example.com
spec:
  group: vault.example.com
  names:
    kind: Backup
    plural: backups
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              vault:
                type: string
              schedule:
                type: string
                pattern: ^(\S+ ){4}\S+$
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
