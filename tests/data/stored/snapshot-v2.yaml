apiVersion: installplan/v2
fingerprint: sha256:40d86d35d0755366bd02c80753d219684ba6c45a6273f84d1c037875dc28433b
kind: PlanSnapshot
namespace: operators
steps:
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata:
      annotations:
        olm.skipRange: '<1.0.0'
        operatorframework.io/properties: '{"properties":[{"type":"olm.package","value":{"packageName":"db","version":"1.0.0"}}]}'
      name: db.v1.0.0
      namespace: operators
    spec:
      displayName: db
      install:
        spec:
          deployments:
          - name: manager
            spec:
              selector:
                matchLabels:
                  app: a
              template:
                metadata:
                  labels:
                    app: a
                spec:
                  containers:
                  - image: example.com/a:1
                    name: main
          permissions:
          - rules:
            - apiGroups:
              - ''
              resources:
              - pods
              verbs:
              - get
            serviceAccountName: manager
        strategy: deployment
      installModes:
      - supported: true
        type: AllNamespaces
      version: '1.0.0'
  resolving: db.v1.0.0
- catalog:
    name: community
    namespace: olm
  manifest:
    apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata:
      annotations:
        olm.skipRange: '<1.0.0'
        operatorframework.io/properties: '{"properties":[{"type":"olm.package","value":{"packageName":"shop","version":"1.0.0"}},{"type":"olm.package.required","value":{"packageName":"db","versionRange":">=0.0.0"}}]}'
      name: shop.v1.0.0
      namespace: operators
    spec:
      displayName: shop
      install:
        spec:
          deployments:
          - name: manager
            spec:
              selector:
                matchLabels:
                  app: a
              template:
                metadata:
                  labels:
                    app: a
                spec:
                  containers:
                  - image: example.com/a:1
                    name: main
          permissions:
          - rules:
            - apiGroups:
              - ''
              resources:
              - pods
              verbs:
              - get
            serviceAccountName: manager
        strategy: deployment
      installModes:
      - supported: true
        type: AllNamespaces
      replaces: shop.v0.9.0
      version: '1.0.0'
  resolving: shop.v1.0.0
- catalog:
    name: community
    namespace: olm
  digest: sha256:8ecedcbd76b700ec6bd7225e095d7376e8eb659ed6f1075794e0d5917bb2a87f
  manifest:
    apiVersion: v1
    kind: Secret
    metadata:
      name: token
      namespace: operators
    stringData:
      key: sha256:3a125aafe531bfdbcf1679ed73cfe2282733a23846eb1cfdc77efadf236187bc
  resolving: shop.v1.0.0
- catalog:
    name: vendor
    namespace: olm
  digest: sha256:86eb779945ffb1dcd006e2b096da6f812a3f3c57769d1e16f9c18ad2507a5de7
  manifest:
    apiVersion: v1
    kind: Secret
    metadata:
      name: token
      namespace: operators
    stringData:
      key: sha256:2fea372f48710a830aa1b0e72ac305486eba382c5725144868ce8c468a9b88ef
  resolving: db.v1.0.0
- catalog:
    name: community
    namespace: olm
  manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: reader
    rules:
    - apiGroups:
      - ''
      resources:
      - nodes
      verbs:
      - get
  resolving: shop.v1.0.0
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: reader
    rules:
    - apiGroups:
      - ''
      resources:
      - nodes
      verbs:
      - list
  resolving: db.v1.0.0
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: reader
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: reader
    subjects:
    - kind: Group
      name: ops
  resolving: db.v1.0.0
  shared:
    holders:
    - db
    - shop
    losers: []
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: v1
    data:
      a: b
    kind: ConfigMap
    metadata:
      name: common
      namespace: operators
  resolving: db.v1.0.0
  shared:
    holders:
    - db
    - shop
    losers: []
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        olm.owner: db.v1.0.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '11rrkxEvVvfh9HkCh7cyssbBqZFy9B7koZklln'
      name: db.v1.0.0-manager-6O7wZrkAqHS6hgY5v05zjbuBagE2zqsbXtXdiT
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: db.v1.0.0
        uid: ''
    rules:
    - apiGroups:
      - ''
      resources:
      - pods
      verbs:
      - get
  resolving: db.v1.0.0
- catalog:
    name: community
    namespace: olm
  manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        olm.owner: shop.v1.0.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '11rrkxEvVvfh9HkCh7cyssbBqZFy9B7koZklln'
      name: shop.v1.0.0-manager-6hWAOxe25MRC1LxjzlXbLmrLZ3QgQTnCbFkfMD
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: shop.v1.0.0
        uid: ''
    rules:
    - apiGroups:
      - ''
      resources:
      - pods
      verbs:
      - get
  resolving: shop.v1.0.0
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        olm.owner: db.v1.0.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: '2JA8anaWbI4z7khGvCzHCQvaXirVJvMzVEjSI9'
      name: db.v1.0.0-manager-6O7wZrkAqHS6hgY5v05zjbuBagE2zqsbXtXdiT
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: db.v1.0.0
        uid: ''
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: db.v1.0.0-manager-6O7wZrkAqHS6hgY5v05zjbuBagE2zqsbXtXdiT
    subjects:
    - kind: ServiceAccount
      name: manager
      namespace: operators
  resolving: db.v1.0.0
- catalog:
    name: community
    namespace: olm
  manifest:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        olm.owner: shop.v1.0.0
        olm.owner.kind: ClusterServiceVersion
        olm.owner.namespace: operators
        olm.permissions.hash: Vtboi1U5uxEvBgDv40e0o1nRVEGo1UQlyJTr2
      name: shop.v1.0.0-manager-6hWAOxe25MRC1LxjzlXbLmrLZ3QgQTnCbFkfMD
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: shop.v1.0.0
        uid: ''
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: shop.v1.0.0-manager-6hWAOxe25MRC1LxjzlXbLmrLZ3QgQTnCbFkfMD
    subjects:
    - kind: ServiceAccount
      name: manager
      namespace: operators
  resolving: shop.v1.0.0
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: manager
      namespace: operators
      ownerReferences:
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: db.v1.0.0
        uid: ''
      - apiVersion: operators.coreos.com/v1alpha1
        blockOwnerDeletion: false
        controller: false
        kind: ClusterServiceVersion
        name: shop.v1.0.0
        uid: ''
  resolving: db.v1.0.0
  shared:
    holders:
    - db
    - shop
    losers: []
- catalog:
    name: vendor
    namespace: olm
  manifest:
    apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata:
      name: db-stable-vendor-olm
      namespace: operators
    spec:
      channel: stable
      installPlanApproval: Automatic
      name: db
      source: vendor
      sourceNamespace: olm
      startingCSV: db.v1.0.0
  resolving: db.v1.0.0
