apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: memcached.v0.1.0
  annotations:
    createdAt: '2026-03-01T09:00:00Z'
spec:
  displayName: Memcached
  description: Runs Memcached clusters.
  version: 0.1.0
  installModes:
  - type: OwnNamespace
    supported: true
  - type: SingleNamespace
    supported: true
  - type: MultiNamespace
    supported: false
  - type: AllNamespaces
    supported: true
  customresourcedefinitions:
    owned:
    - name: memcacheds.cache.example.com
      kind: Memcached
      version: v1
  install:
    strategy: deployment
    spec:
      permissions:
      - serviceAccountName: memcached-operator
        rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - get
          - create
          - update
      clusterPermissions:
      - serviceAccountName: memcached-operator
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
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - list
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
              serviceAccountName: memcached-operator
              containers:
              - name: manager
                image: example.com/memcached-operator:0.1.0
                env:
                - name: RELATED_IMAGE_MEMCACHED
                  value: example.com/memcached:1.6.29
                resources:
                  requests:
                    cpu: 500m
                    memory: 64Mi
                  limits:
                    memory: 128Mi
