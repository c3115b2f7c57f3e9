apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vaults.vault.example.com
spec:
  group: vault.example.com
  names:
    kind: Vault
    plural: vaults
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
              storage:
                anyOf:
                - type: integer
                - type: string
                x-kubernetes-int-or-string: true
              audit:
                type: string
                enum:
                - "on"
                - "off"
                default: "off"
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
