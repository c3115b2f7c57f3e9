apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: minimal.v1.0.0
spec:
  displayName: Minimal
  description: Watches the ConfigMaps of its namespace.
  version: 1.0.0
  installModes:
  - type: OwnNamespace
    supported: true
  - type: SingleNamespace
    supported: true
  - type: MultiNamespace
    supported: false
  - type: AllNamespaces
    supported: true
  install:
    strategy: deployment
    spec:
      permissions:
      - serviceAccountName: minimal
        rules:
        - apiGroups:
          - ""
          resources:
          - configmaps
          verbs:
          - get
          - list
          - watch
      deployments:
      - name: minimal
        spec:
          replicas: 1
          selector:
            matchLabels:
              app: minimal
          template:
            metadata:
              labels:
                app: minimal
            spec:
              serviceAccountName: minimal
              containers:
              - name: manager
                image: example.com/minimal:1.0.0
