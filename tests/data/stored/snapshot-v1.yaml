apiVersion: installplan/v1
catalog:
  name: catalog
  namespace: olm
fingerprint: sha256:d8d224cdd3b7b79dde5e5a16dada44ba1f9844e9615173433eca59f3aa8b3eba
kind: PlanSnapshot
namespace: operators
steps:
- manifest:
    apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata:
      annotations:
        olm.skipRange: '>=2.0.0 <2.3.1'
        operatorframework.io/properties: '{"properties":[{"type":"olm.gvk","value":{"group":"vault.example.com","kind":"AccessPolicy","version":"v1"}},{"type":"olm.gvk","value":{"group":"vault.example.com","kind":"Backup","version":"v1"}},{"type":"olm.gvk","value":{"group":"vault.example.com","kind":"Vault","version":"v1"}},{"type":"olm.package","value":{"packageName":"vault","version":"2.3.1"}}]}'
      name: vault.v2.3.1
      namespace: operators
    spec:
      customresourcedefinitions:
        owned:
        - kind: Vault
          name: vaults.vault.example.com
          version: v1
        - kind: Backup
          name: backups.vault.example.com
          version: v1
        - kind: AccessPolicy
          name: accesspolicies.vault.example.com
          version: v1
      description: |
        Keeps encrypted stores, with their access policies and backups.

        A webhook refuses a store that could not be unsealed.
      displayName: Vault
      install:
        spec:
          clusterPermissions:
          - rules:
            - apiGroups:
              - vault.example.com
              resources:
              - '*'
              verbs:
              - get
              - list
              - watch
              - update
            serviceAccountName: vault-operator
          deployments:
          - name: vault-operator
            spec:
              replicas: 1
              selector:
                matchLabels:
                  app: vault-operator
              template:
                metadata:
                  labels:
                    app: vault-operator
                spec:
                  containers:
                  - image: example.com/vault-operator:2.3.1
                    name: manager
                    resources:
                      limits:
                        memory: '1Gi'
                      requests:
                        cpu: '100m'
                        memory: '64Mi'
                    volumeMounts:
                    - mountPath: /etc/bootstrap
                      name: bootstrap
                  serviceAccountName: vault-operator
                  volumes:
                  - name: bootstrap
                    secret:
                      secretName: vault-bootstrap
          - name: vault-webhook
            spec:
              replicas: 1
              selector:
                matchLabels:
                  app: vault-webhook
              template:
                metadata:
                  labels:
                    app: vault-webhook
                spec:
                  containers:
                  - image: example.com/vault-webhook:2.3.1
                    name: manager
                    ports:
                    - containerPort: 9443
                      name: webhook
                  serviceAccountName: vault-webhook
          permissions:
          - rules:
            - apiGroups:
              - ''
              resources:
              - secrets
              verbs:
              - '*'
            serviceAccountName: vault-operator
          - rules:
            - apiGroups:
              - ''
              resources:
              - configmaps
              verbs:
              - get
            serviceAccountName: vault-webhook
        strategy: deployment
      installModes:
      - supported: false
        type: OwnNamespace
      - supported: false
        type: SingleNamespace
      - supported: false
        type: MultiNamespace
      - supported: true
        type: AllNamespaces
      minKubeVersion: '1.28.0'
      version: '2.3.1'
      webhookdefinitions:
      - admissionReviewVersions:
        - v1
        containerPort: 443
        deploymentName: vault-webhook
        failurePolicy: Fail
        generateName: validate.vault.example.com
        rules:
        - apiGroups:
          - vault.example.com
          apiVersions:
          - v1
          operations:
          - CREATE
          - UPDATE
          resources:
          - vaults
        sideEffects: None
        targetPort: 9443
        type: ValidatingAdmissionWebhook
        webhookPath: /validate
  resolving: vault.v2.3.1
- manifest:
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
        schema:
          openAPIV3Schema:
            properties:
              spec:
                properties:
                  paths:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                type: object
              status:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
        served: true
        storage: true
        subresources:
          status: {}
  resolving: vault.v2.3.1
- manifest:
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
        schema:
          openAPIV3Schema:
            properties:
              spec:
                properties:
                  schedule:
                    pattern: '^(\S+ ){4}\S+$'
                    type: string
                  vault:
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
  resolving: vault.v2.3.1
- manifest:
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
        schema:
          openAPIV3Schema:
            properties:
              spec:
                properties:
                  audit:
                    default: 'off'
                    enum:
                    - 'on'
                    - 'off'
                    type: string
                  storage:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                type: object
              status:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
        served: true
        storage: true
        subresources:
          status: {}
  resolving: vault.v2.3.1
- digest: sha256:cda0e523b09dfd3ac1711479c8a2f37e6d4e8ec5a995008ce4df1f9540bc9466
  manifest:
    apiVersion: v1
    kind: Secret
    metadata:
      name: vault-bootstrap
      namespace: operators
    stringData:
      passphrase: sha256:91491b54c921e29e4976c3f2ab6f3b5d8a71024b3a0a46a9b6c8ec651aa11b8a
  resolving: vault.v2.3.1
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      labels:
        rbac.authorization.k8s.io/aggregate-to-view: 'true'
      name: vault-viewer
    rules:
    - apiGroups:
      - vault.example.com
      resources:
      - vaults
      - backups
      verbs:
      - get
      - list
  resolving: vault.v2.3.1
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      labels:
        olm.owner: vault.v2.3.1
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '7XklKlGOG6GLMRgc97FGJqF2pzGdEscB0XpxXB'
      name: vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK
    rules:
    - apiGroups:
      - vault.example.com
      resources:
      - '*'
      verbs:
      - get
      - list
      - watch
      - update
  resolving: vault.v2.3.1
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      labels:
        olm.owner: vault.v2.3.1
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '4mN84PDKCCeP0HfZdj7xHiObsKPZY98rAaxh7H'
      name: vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK
    subjects:
    - kind: ServiceAccount
      name: vault-operator
      namespace: operators
  resolving: vault.v2.3.1
- manifest:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: vault-webhook
      namespace: operators
    spec:
      maxUnavailable: 1
      selector:
        matchLabels:
          app: vault-webhook
  resolving: vault.v2.3.1
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        olm.owner: vault.v2.3.1
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: tHn6EuwRbLXFh0pDr1GiPIwqRLFikV0nRjv6R
      name: vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: vault.v2.3.1
        uid: ''
    rules:
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - '*'
  resolving: vault.v2.3.1
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        olm.owner: vault.v2.3.1
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '9b1l66XdBkgGyRsF8UTT7cJseCinXJQF3swGUU'
      name: vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: vault.v2.3.1
        uid: ''
    rules:
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
  resolving: vault.v2.3.1
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        olm.owner: vault.v2.3.1
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '3wfo3otKWnzMOwhqudHaNQMQIeJL182TXc02c2'
      name: vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: vault.v2.3.1
        uid: ''
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc
    subjects:
    - kind: ServiceAccount
      name: vault-operator
      namespace: operators
  resolving: vault.v2.3.1
- manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        olm.owner: vault.v2.3.1
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '6I7DSS5EC6SHA8C0iz6OtZjZgWGQxAivDCrSQp'
      name: vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: vault.v2.3.1
        uid: ''
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB
    subjects:
    - kind: ServiceAccount
      name: vault-webhook
      namespace: operators
  resolving: vault.v2.3.1
- manifest:
    apiVersion: v1
    kind: Service
    metadata:
      name: vault-metrics
      namespace: operators
    spec:
      ports:
      - name: metrics
        port: 8080
        targetPort: 8080
      selector:
        app: vault-operator
  resolving: vault.v2.3.1
- manifest:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: vault-operator
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: vault.v2.3.1
        uid: ''
  resolving: vault.v2.3.1
- manifest:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: vault-webhook
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: vault.v2.3.1
        uid: ''
  resolving: vault.v2.3.1
