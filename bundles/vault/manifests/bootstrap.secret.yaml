apiVersion: v1
kind: Secret
metadata:
  name: vault-bootstrap
stringData:
  passphrase: change-me-before-use
