apiVersion: v1
kind: ConfigMap
metadata:
  name: memcached-settings
data:
  settings.yaml: |
    leaderElection: true
    resyncSeconds: 300
