apiVersion: v1
kind: Service
metadata:
  name: memcached-metrics
spec:
  selector:
    app: memcached-operator
  ports:
  - name: metrics
    port: 8443
    targetPort: 8443
