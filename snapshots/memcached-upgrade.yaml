apiVersion: installplan/v1
catalog:
  name: example
  namespace: olm
fingerprint: sha256:d28f92f38c81971e7d1701ac0c7cf061dc5e18a95f8a81ef1a0c2044c8f29e20
kind: PlanSnapshot
namespace: operators
steps:
- manifest:
    apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata:
      annotations:
        createdAt: '2026-06-01T09:00:00Z'
        operatorframework.io/properties: '{"properties":[{"type":"olm.gvk","value":{"group":"cache.example.com","kind":"Memcached","version":"v1"}},{"type":"olm.package","value":{"packageName":"memcached","version":"0.2.0"}}]}'
      name: memcached.v0.2.0
      namespace: operators
    spec:
      customresourcedefinitions:
        owned:
        - kind: Memcached
          name: memcacheds.cache.example.com
          version: v1
      description: Runs Memcached clusters.
      displayName: Memcached
      install:
        spec:
          clusterPermissions:
          - rules:
            - apiGroups:
              - cache.example.com
              resources:
              - memcacheds
              - memcacheds/status
              verbs:
              - get
              - list
              - watch
              - update
            - apiGroups:
              - apps
              resources:
              - deployments
              verbs:
              - get
              - list
              - watch
              - create
              - update
              - delete
            - apiGroups:
              - ''
              resources:
              - secrets
              verbs:
              - get
            serviceAccountName: memcached-operator
          deployments:
          - name: memcached-operator
            spec:
              replicas: 1
              selector:
                matchLabels:
                  app: memcached-operator
              template:
                metadata:
                  labels:
                    app: memcached-operator
                spec:
                  containers:
                  - env:
                    - name: RELATED_IMAGE_MEMCACHED
                      value: example.com/memcached:1.6.32
                    image: example.com/memcached-operator:0.2.0
                    name: manager
                    resources:
                      limits:
                        memory: '256Mi'
                      requests:
                        cpu: 0.5
                        memory: '64Mi'
                  serviceAccountName: memcached-operator
          permissions:
          - rules:
            - apiGroups:
              - coordination.k8s.io
              resources:
              - leases
              verbs:
              - get
              - create
              - update
            serviceAccountName: memcached-operator
        strategy: deployment
      installModes:
      - supported: true
        type: OwnNamespace
      - supported: true
        type: SingleNamespace
      - supported: false
        type: MultiNamespace
      - supported: true
        type: AllNamespaces
      replaces: memcached.v0.1.0
      version: '0.2.0'
  resolving: memcached.v0.2.0
- manifest:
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
        schema:
          openAPIV3Schema:
            properties:
              spec:
                properties:
                  size:
                    default: 3
                    description: How many instances run.
                    minimum: 1
                    type: integer
                  tlsSecret:
                    description: The Secret that holds the certificate.
                    type: string
                type: object
              status:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
        served: true
        storage: true
        subresources:
          status: {}
  resolving: memcached.v0.2.0
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      labels:
        olm.owner: memcached.v0.2.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '6X673QmlagC8GVHTv8BARRbSv3IFgmdxMhHOcJ'
      name: memcached.v0.2.0-14sxv0qcPBdKeE2c36Q7mgFAMH7GCE7mfkGYy7
    rules:
    - apiGroups:
      - cache.example.com
      resources:
      - memcacheds
      - memcacheds/status
      verbs:
      - get
      - list
      - watch
      - update
    - apiGroups:
      - apps
      resources:
      - deployments
      verbs:
      - get
      - list
      - watch
      - create
      - update
      - delete
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
  resolving: memcached.v0.2.0
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      labels:
        olm.owner: memcached.v0.2.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: bo9Wprt7CDYG0GjUWJygnLTpnBvHXQWxSQmgfL
      name: memcached.v0.2.0-14sxv0qcPBdKeE2c36Q7mgFAMH7GCE7mfkGYy7
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: memcached.v0.2.0-14sxv0qcPBdKeE2c36Q7mgFAMH7GCE7mfkGYy7
    subjects:
    - kind: ServiceAccount
      name: memcached-operator
      namespace: operators
  resolving: memcached.v0.2.0
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        olm.owner: memcached.v0.2.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '4V4bjj0n7Nvke7GEiYRiLItMI7GXxUCbGoUuAd'
      name: memcached.v0.2.0-memcach-5Dg7MkPLhtFVs9Hk7sBA6cktRNFXboibuOgkfH
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: memcached.v0.2.0
        uid: ''
    rules:
    - apiGroups:
      - coordination.k8s.io
      resources:
      - leases
      verbs:
      - get
      - create
      - update
  resolving: memcached.v0.2.0
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        olm.owner: memcached.v0.2.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '8kfxKctVQfRLWB39YhDrN8X5Qlymoimh1An0cI'
      name: memcached.v0.2.0-memcach-5Dg7MkPLhtFVs9Hk7sBA6cktRNFXboibuOgkfH
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: memcached.v0.2.0
        uid: ''
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: memcached.v0.2.0-memcach-5Dg7MkPLhtFVs9Hk7sBA6cktRNFXboibuOgkfH
    subjects:
    - kind: ServiceAccount
      name: memcached-operator
      namespace: operators
  resolving: memcached.v0.2.0
- manifest:
    apiVersion: v1
    kind: Service
    metadata:
      name: memcached-metrics
      namespace: operators
    spec:
      ports:
      - name: metrics
        port: 8443
        targetPort: 8443
      selector:
        app: memcached-operator
  resolving: memcached.v0.2.0
- manifest:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: memcached-operator
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: memcached.v0.2.0
        uid: ''
  resolving: memcached.v0.2.0
