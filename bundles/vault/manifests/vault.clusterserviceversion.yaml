apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: vault.v2.3.1
  annotations:
    olm.skipRange: '>=2.0.0 <2.3.1'
spec:
  displayName: Vault
  description: |
    Keeps encrypted stores, with their access policies and backups.

    A webhook refuses a store that could not be unsealed.
  version: 2.3.1
  minKubeVersion: 1.28.0
  installModes:
  - type: OwnNamespace
    supported: false
  - type: SingleNamespace
    supported: false
  - type: MultiNamespace
    supported: false
  - type: AllNamespaces
    supported: true
  customresourcedefinitions:
    owned:
    - name: vaults.vault.example.com
      kind: Vault
      version: v1
    - name: backups.vault.example.com
      kind: Backup
      version: v1
    - name: accesspolicies.vault.example.com
      kind: AccessPolicy
      version: v1
  webhookdefinitions:
  - type: ValidatingAdmissionWebhook
    generateName: validate.vault.example.com
    deploymentName: vault-webhook
    containerPort: 443
    targetPort: 9443
    webhookPath: /validate
    admissionReviewVersions:
    - v1
    sideEffects: None
    failurePolicy: Fail
    rules:
    - apiGroups:
      - vault.example.com
      resources:
      - vaults
      operations:
      - CREATE
      - UPDATE
      apiVersions:
      - v1
  install:
    strategy: deployment
    spec:
      permissions:
      - serviceAccountName: vault-operator
        rules:
        - apiGroups:
          - ""
          resources:
          - secrets
          verbs:
          - '*'
      - serviceAccountName: vault-webhook
        rules:
        - apiGroups:
          - ""
          resources:
          - configmaps
          verbs:
          - get
      clusterPermissions:
      - serviceAccountName: vault-operator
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
              serviceAccountName: vault-operator
              volumes:
              - name: bootstrap
                secret:
                  secretName: vault-bootstrap
              containers:
              - name: manager
                image: example.com/vault-operator:2.3.1
                resources:
                  requests:
                    cpu: 100m
                    memory: 64Mi
                  limits:
                    memory: 1Gi
                volumeMounts:
                - name: bootstrap
                  mountPath: /etc/bootstrap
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
              serviceAccountName: vault-webhook
              containers:
              - name: manager
                image: example.com/vault-webhook:2.3.1
                ports:
                - name: webhook
                  containerPort: 9443
