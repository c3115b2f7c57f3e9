apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata:
  annotations:
    installplan.fingerprint: sha256:d8d224cdd3b7b79dde5e5a16dada44ba1f9844e9615173433eca59f3aa8b3eba
  name: install-d8d224cdd3b7b79dde5e
  namespace: operators
spec:
  approval: Automatic
  approved: true
  clusterServiceVersionNames:
  - vault.v2.3.1
status:
  catalogSources:
  - catalog
  phase: Installing
  plan:
  - resolving: vault.v2.3.1
    resource:
      group: operators.coreos.com
      kind: ClusterServiceVersion
      manifest: '{"apiVersion":"operators.coreos.com/v1alpha1","kind":"ClusterServiceVersion","metadata":{"annotations":{"olm.skipRange":">=2.0.0 <2.3.1","operatorframework.io/properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}"},"name":"vault.v2.3.1","namespace":"operators"},"spec":{"customresourcedefinitions":{"owned":[{"kind":"Vault","name":"vaults.vault.example.com","version":"v1"},{"kind":"Backup","name":"backups.vault.example.com","version":"v1"},{"kind":"AccessPolicy","name":"accesspolicies.vault.example.com","version":"v1"}]},"description":"Keeps encrypted stores, with their access policies and backups.\n\nA webhook refuses a store that could not be unsealed.\n","displayName":"Vault","install":{"spec":{"clusterPermissions":[{"rules":[{"apiGroups":["vault.example.com"],"resources":["*"],"verbs":["get","list","watch","update"]}],"serviceAccountName":"vault-operator"}],"deployments":[{"name":"vault-operator","spec":{"replicas":1,"selector":{"matchLabels":{"app":"vault-operator"}},"template":{"metadata":{"labels":{"app":"vault-operator"}},"spec":{"containers":[{"image":"example.com/vault-operator:2.3.1","name":"manager","resources":{"limits":{"memory":"1Gi"},"requests":{"cpu":"100m","memory":"64Mi"}},"volumeMounts":[{"mountPath":"/etc/bootstrap","name":"bootstrap"}]}],"serviceAccountName":"vault-operator","volumes":[{"name":"bootstrap","secret":{"secretName":"vault-bootstrap"}}]}}}},{"name":"vault-webhook","spec":{"replicas":1,"selector":{"matchLabels":{"app":"vault-webhook"}},"template":{"metadata":{"labels":{"app":"vault-webhook"}},"spec":{"containers":[{"image":"example.com/vault-webhook:2.3.1","name":"manager","ports":[{"containerPort":9443,"name":"webhook"}]}],"serviceAccountName":"vault-webhook"}}}}],"permissions":[{"rules":[{"apiGroups":[""],"resources":["secrets"],"verbs":["*"]}],"serviceAccountName":"vault-operator"},{"rules":[{"apiGroups":[""],"resources":["configmaps"],"verbs":["get"]}],"serviceAccountName":"vault-webhook"}]},"strategy":"deployment"},"installModes":[{"supported":false,"type":"OwnNamespace"},{"supported":false,"type":"SingleNamespace"},{"supported":false,"type":"MultiNamespace"},{"supported":true,"type":"AllNamespaces"}],"minKubeVersion":"1.28.0","version":"2.3.1","webhookdefinitions":[{"admissionReviewVersions":["v1"],"containerPort":443,"deploymentName":"vault-webhook","failurePolicy":"Fail","generateName":"validate.vault.example.com","rules":[{"apiGroups":["vault.example.com"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["vaults"]}],"sideEffects":"None","targetPort":9443,"type":"ValidatingAdmissionWebhook","webhookPath":"/validate"}]}}'
      name: vault.v2.3.1
      sourceName: catalog
      sourceNamespace: olm
      version: v1alpha1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      manifest: '{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"accesspolicies.vault.example.com"},"spec":{"group":"vault.example.com","names":{"kind":"AccessPolicy","plural":"accesspolicies"},"scope":"Cluster","versions":[{"name":"v1","schema":{"openAPIV3Schema":{"properties":{"spec":{"properties":{"paths":{"items":{"type":"string"},"type":"array","x-kubernetes-list-type":"set"}},"type":"object"},"status":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"served":true,"storage":true,"subresources":{"status":{}}}]}}'
      name: accesspolicies.vault.example.com
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      manifest: '{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"backups.vault.example.com"},"spec":{"group":"vault.example.com","names":{"kind":"Backup","plural":"backups"},"scope":"Namespaced","versions":[{"name":"v1","schema":{"openAPIV3Schema":{"properties":{"spec":{"properties":{"schedule":{"pattern":"^(\\S+ ){4}\\S+$","type":"string"},"vault":{"type":"string"}},"type":"object"},"status":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"served":true,"storage":true,"subresources":{"status":{}}}]}}'
      name: backups.vault.example.com
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      manifest: '{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"vaults.vault.example.com"},"spec":{"group":"vault.example.com","names":{"kind":"Vault","plural":"vaults"},"scope":"Namespaced","versions":[{"name":"v1","schema":{"openAPIV3Schema":{"properties":{"spec":{"properties":{"audit":{"default":"off","enum":["on","off"],"type":"string"},"storage":{"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true}},"type":"object"},"status":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"served":true,"storage":true,"subresources":{"status":{}}}]}}'
      name: vaults.vault.example.com
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: ''
      kind: BundleSecret
      manifest: '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"vault-bootstrap","namespace":"operators"},"stringData":{"passphrase":"change-me-before-use"}}'
      name: vault-bootstrap
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: rbac.authorization.k8s.io
      kind: ClusterRole
      manifest: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"labels":{"rbac.authorization.k8s.io/aggregate-to-view":"true"},"name":"vault-viewer"},"rules":[{"apiGroups":["vault.example.com"],"resources":["vaults","backups"],"verbs":["get","list"]}]}'
      name: vault-viewer
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: rbac.authorization.k8s.io
      kind: ClusterRole
      manifest: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"labels":{"olm.owner":"vault.v2.3.1","olm.owner.kind":"ClusterServiceVersion","olm.owner.namespace":"operators","olm.permissions.hash":"7XklKlGOG6GLMRgc97FGJqF2pzGdEscB0XpxXB"},"name":"vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK"},"rules":[{"apiGroups":["vault.example.com"],"resources":["*"],"verbs":["get","list","watch","update"]}]}'
      name: vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: rbac.authorization.k8s.io
      kind: ClusterRoleBinding
      manifest: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRoleBinding","metadata":{"labels":{"olm.owner":"vault.v2.3.1","olm.owner.kind":"ClusterServiceVersion","olm.owner.namespace":"operators","olm.permissions.hash":"4mN84PDKCCeP0HfZdj7xHiObsKPZY98rAaxh7H"},"name":"vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK"},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"ClusterRole","name":"vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK"},"subjects":[{"kind":"ServiceAccount","name":"vault-operator","namespace":"operators"}]}'
      name: vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: policy
      kind: PodDisruptionBudget
      manifest: '{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{"name":"vault-webhook","namespace":"operators"},"spec":{"maxUnavailable":1,"selector":{"matchLabels":{"app":"vault-webhook"}}}}'
      name: vault-webhook
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: rbac.authorization.k8s.io
      kind: Role
      manifest: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"Role","metadata":{"labels":{"olm.owner":"vault.v2.3.1","olm.owner.kind":"ClusterServiceVersion","olm.owner.namespace":"operators","olm.permissions.hash":"tHn6EuwRbLXFh0pDr1GiPIwqRLFikV0nRjv6R"},"name":"vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc","namespace":"operators","ownerReferences":[{"apiVersion":"operators.coreos.com/v1alpha1","blockOwnerDeletion":false,"controller":false,"kind":"ClusterServiceVersion","name":"vault.v2.3.1","uid":""}]},"rules":[{"apiGroups":[""],"resources":["secrets"],"verbs":["*"]}]}'
      name: vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: rbac.authorization.k8s.io
      kind: Role
      manifest: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"Role","metadata":{"labels":{"olm.owner":"vault.v2.3.1","olm.owner.kind":"ClusterServiceVersion","olm.owner.namespace":"operators","olm.permissions.hash":"9b1l66XdBkgGyRsF8UTT7cJseCinXJQF3swGUU"},"name":"vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB","namespace":"operators","ownerReferences":[{"apiVersion":"operators.coreos.com/v1alpha1","blockOwnerDeletion":false,"controller":false,"kind":"ClusterServiceVersion","name":"vault.v2.3.1","uid":""}]},"rules":[{"apiGroups":[""],"resources":["configmaps"],"verbs":["get"]}]}'
      name: vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: rbac.authorization.k8s.io
      kind: RoleBinding
      manifest: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"labels":{"olm.owner":"vault.v2.3.1","olm.owner.kind":"ClusterServiceVersion","olm.owner.namespace":"operators","olm.permissions.hash":"3wfo3otKWnzMOwhqudHaNQMQIeJL182TXc02c2"},"name":"vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc","namespace":"operators","ownerReferences":[{"apiVersion":"operators.coreos.com/v1alpha1","blockOwnerDeletion":false,"controller":false,"kind":"ClusterServiceVersion","name":"vault.v2.3.1","uid":""}]},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"Role","name":"vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc"},"subjects":[{"kind":"ServiceAccount","name":"vault-operator","namespace":"operators"}]}'
      name: vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: rbac.authorization.k8s.io
      kind: RoleBinding
      manifest: '{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"labels":{"olm.owner":"vault.v2.3.1","olm.owner.kind":"ClusterServiceVersion","olm.owner.namespace":"operators","olm.permissions.hash":"6I7DSS5EC6SHA8C0iz6OtZjZgWGQxAivDCrSQp"},"name":"vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB","namespace":"operators","ownerReferences":[{"apiVersion":"operators.coreos.com/v1alpha1","blockOwnerDeletion":false,"controller":false,"kind":"ClusterServiceVersion","name":"vault.v2.3.1","uid":""}]},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"Role","name":"vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB"},"subjects":[{"kind":"ServiceAccount","name":"vault-webhook","namespace":"operators"}]}'
      name: vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: ''
      kind: Service
      manifest: '{"apiVersion":"v1","kind":"Service","metadata":{"name":"vault-metrics","namespace":"operators"},"spec":{"ports":[{"name":"metrics","port":8080,"targetPort":8080}],"selector":{"app":"vault-operator"}}}'
      name: vault-metrics
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: ''
      kind: ServiceAccount
      manifest: '{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"vault-operator","namespace":"operators","ownerReferences":[{"apiVersion":"operators.coreos.com/v1alpha1","blockOwnerDeletion":false,"controller":false,"kind":"ClusterServiceVersion","name":"vault.v2.3.1","uid":""}]}}'
      name: vault-operator
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
  - resolving: vault.v2.3.1
    resource:
      group: ''
      kind: ServiceAccount
      manifest: '{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"vault-webhook","namespace":"operators","ownerReferences":[{"apiVersion":"operators.coreos.com/v1alpha1","blockOwnerDeletion":false,"controller":false,"kind":"ClusterServiceVersion","name":"vault.v2.3.1","uid":""}]}}'
      name: vault-webhook
      sourceName: catalog
      sourceNamespace: olm
      version: v1
    status: Unknown
