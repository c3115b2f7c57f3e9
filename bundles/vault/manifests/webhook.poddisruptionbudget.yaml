apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vault-webhook
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: vault-webhook
