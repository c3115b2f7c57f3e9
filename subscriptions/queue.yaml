apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: queue
  namespace: operators
spec:
  name: queue
  channel: stable
  source: example
  sourceNamespace: olm
  installPlanApproval: Manual
