apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accesspolicies.vault.example.com
spec:
  group: vault.example.com
  names:
    kind: AccessPolicy
    plural: accesspolicies
  scope: Cluster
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
              paths:
                type: array
                x-kubernetes-list-type: set
                items:
                  type: string
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
