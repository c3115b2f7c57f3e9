apiVersion: v1
kind: Service
metadata:
  name: vault-metrics
spec:
  selector:
    app: vault-operator
  ports:
  - name: metrics
    port: 8080
    targetPort: 8080
