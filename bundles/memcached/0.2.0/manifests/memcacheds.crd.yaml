apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memcacheds.cache.example.com
spec:
  group: cache.example.com
  names:
    kind: Memcached
    plural: memcacheds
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
              size:
                description: How many instances run.
                type: integer
                minimum: 1
                default: 3
              tlsSecret:
                description: The Secret that holds the certificate.
                type: string
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
