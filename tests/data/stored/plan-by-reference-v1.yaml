apiVersion: v1
items:
- apiVersion: v1
  binaryData:
    accesspolicies.crd.yaml: SDRzSUFBQUFBQUFBLzQyUndVN0RNQXlHNzMyS3ZFQ0xFQmZVR3hvWGJoTkl1M3VadDRXbVNXUTdaUlBpM1VtYWptMTBTT1NXMzM4Ky80NGhtQlVTRys5YUJjSGdRZERsR3pmZEl6ZkczdzMzVldmY3BsV0x5T0w3VjJRZlNlTXpibzB6a3B4Vmp3SWJFR2dycFJ6MG1FQmFJM1B3MW1pRDNBd1FyVFI0Z0Q1WWJMVHZLdzZvczMxSFBvWld6UTJGeE5talZPbi9ORUtYR1hvYzVXQWpnZjNkTFpWWSs1QlNMR3hLakpTRW9VdzQ0dW9wWTVvclF4aHB3RVFYaWxnRThRUTd2RlRpbXFhcHAwRFpCUks1Vlo5ZnhhTDMyTU9wbUxxN3ArWEw2dUh0U2xaS2pqbVhYNytqbGg4eFVQS1RtRE44SkU0L2RENDNILzhOR0NzZys1bDRJZ0VSSEdlMVE5M0ZOWkpEUWE2dFlhbUxtMUZtWGlQWTM4Q2ZHckNRY2J2TG1jcW4vVytxcXlBaExTQXZxbzZ1Yy83RDFWdURkc1BUa3I0Qk5MS2dLY1FDQUFBPQ==
    backups.crd.yaml: SDRzSUFBQUFBQUFBLzVWU3UwN0VNQkRzOHhVdUtFQW9RUWdLbEk1SFE0TVFKMTJGa0RiTzNtR1MySlozSFlKTzkrL1ljZTdCQVJLNHNUeWVuWjFaRzZ5YW95TmxkQ25BS2h3WWRUeFIwVnhSb2N4WmY1NDFTdGVsdVBYRXBudENNdDVKdk1PRjBvb0RNK3VRb1FhR01oTkNRNGVscUVBMjNsTFJnMis1d0FFNjIySWhUWmVSUlJsNVMyZThMY1YzUXBLZ3lCRWlOYjRaMVViQXR0NUJ1MjBRTUpMR2hvNFBzY2lDeERwZ2ZRbzBpdVNUcFJBakNoQzZIb01tTzQ4SllPTmdpZnVJcjl3VWNySVJXY0NlU3JGYUo0cDh4UTQybDhHQXZuNjhuMS9NdnNCQzhFZTBacW8zbEx3RnJRdDh4Mm9uUGlwT2M5bXRINHQvRjRocm5PWWh1RkVpZGtvdkR5NWprTnEzK0sraVlBR1kwWVVmODNMOFBEc1ZKNnZMZGRpUDl2T2tnZjB0MFpBM3ZncDZ5RWk1RGNPUGo1UjczV2p6cnZPRndyYW02WUUrQWNDaUtMK3ZBZ0FB
    bootstrap.secret.yaml: SDRzSUFBQUFBQUFBL3kzS3NRM0RNQXdFd0o1VGFBRVZhVlZuZ3dEcDMvYkhGaEpSQWtsbmZxdHdjOVZoMURmTmE5ZVMvZy81VnQxS2VuRTFoalFHTmdTS3BLUm9uQVBuTC9MU2UzZ1loa3lyN3MvN0RMaVB3K0J6cmdkMFoyN01Dei9kbUUrblhMWjI1bXR0QUFBQQ==
    metrics.service.yaml: SDRzSUFBQUFBQUFBLzBXTVFRckRNQXdFNzM2RlBoQkliOEd2S0JSNkY4NVNUQk5iU0dyZVg2czA1Q2J0ekM1TGZVS3Q5cGJwdUtWM2JXdW1CL1NvQldtSDg4ck9PUkUxM2pFVS9tdytqVnhyc1dTQ0VzeXdvWGpYdUlsWTVCUzdRSG1Ba1V0WHR4Q20vOVE1RXBXQW1aWjVtWCt2czc3Zzl5djhBcUNoQ1BHbUFBQUE=
    vault.clusterserviceversion.yaml: SDRzSUFBQUFBQUFBLzcxV1RXL2pOaEM5KzFjUWV3bFFOSXFkRFlwV2FBdTQyM1FQMjZSR3RrM1BZMnBzRTZGSWxxVHNHdGdmdjBOUmtpbGJpclBBWm5XeFNiNTU4L1dHRWhqeGlOWUpyWEttRFZydzJycU1hNHM2L0pSWDJ4bElzNEhaNUVtb0ltZnZaT1U4Mm85b3Q0SmpZem9wMFVNQkh2SUpZd3BLek5rV0t1bXo3WFgyTnB2UkppaWxQWGpDdW9CaFRNc3ljMC9DUElCYUUvemkxMSt1czJrMlpUL1hGaGNUWjVBSFpDR2NrYkMvcjBrZkEybllSTWV0TUw2TytsUE45d0hST0lhSzI3M3hXREJIZWFEN251MkUzekMvUVdFWmNJN09NYU9sNEFJZHhWU3dKZkNueXJoc1VwUE0yUTZYRzYyZm1NVlY1UUltRWhFRGVNWjFKUXRHaWJBbHNrbzVCSWxGUnBiYnRvSnR1cVZRSDZvbGRwV2RaZGMvWmxNNkVNcDVrUEpPVXdvaHZVdm05NFl5KzJ1blFvck9BTWM2RkZjWm95MWxrck1WU0ljSjlxTlFhNGt2aHQ5UnpjU0wwWE1wTzZ3N0JudGJCU3duQ2VpU3lxc3J5N0hBbFZBaWJlMU9FYmorZTVtcXdXVlJGUGcvbEVaaVVGY05ZaXhLcSsxdWVMcUtibWM5b3JaZnp6UDlWcVBPVUVVNXRHbzR3eml2d1lzQTNnL3lOc0k1S2taYjFVZVFndWFER2pjdlN1R0MzYi9Sb0NaYm93cVRoL2ROc1dvd2pvUlVvSkY2WDZMeTk0ZmFYdTRTT3E2VkIwR1VDK3Biem01dTN0YmJIdXdhZmR6N3FkMXM3QmJnTnptN2FsM1hSOUNHK29CYmdidEd6Szd0YkZOT0p3cThYYTJRZTVlemU2Mmk3UXFFckN6R2d1WHNEMXJXKzdhUzJER0FFZSt0cG5ibVRVa3YyVmdYV3JFZFExMnpqRmZYSWJ3QWVQZHdPLy83dGx2K3MvajlzSVR1MmtzWlo0Y0pqYnZPaDdhc0tZTkQxZU5CY3oyRmgxdzNoVXE0WEx3Z1NUZTY2bmVxdldVYmFLOG1JM1dKMjIvZUpNdVRnclJ1dWNXdUtvMU1sMGVnaSs4dVhoQm5xcWl2SFNZcGRDWFdKWmd6a1pKZW16V1A3NTNGTjZyMW1BNmZ5ZWxRMWJQSnhMVVVycit4QTg4M3ZaM0tkTk9ZRG42U3Uzb3UyMVNsTVhKRDh3ZzBxTE5rMTZHazZkVTJSZElyTEFUekp5eFJ1djVCR0I0ejZwS3VHYVNhVWRSSGRNa1hRdnJJUVEvbmZKeW1GaE41c1E3aXM5V3lLdkhFZS9leTBkcUhHOENjUkJmSDdEVHE5aVQxUGNiUzNkS2ova3RRc0VaNzRrV1VFTDZaRW5WZTlkUE0yKytRL2pNbzNNUGhmeFU2UDNoR3dacUtSRE9kbG9PbkpaYmEwaVg1dzgyZEdBQklVWW94NHRaMDl2N1VNcmJuTGpSendQcDhsNGc5MkRidk52VDg2aGpibjUvakcrLzF4K2ZZNHl0TXo2bUxMeDJlSVlaWGtXL2phRVM5NFNQMEdSa01SOW1MTlBuMCtReUZpS3BnOXd3QUFBPT0=
    vaults.crd.yaml: SDRzSUFBQUFBQUFBLzQxU3dVN0RNQXk5OXl1aTNWTTBjVUc5SWJod0FRVFM3bG5xbHRER2lSS25iRUw4TzBtYnNZNXVpRnlpUEQ4L1B6c1dWbTNBZVdXd1lzSXEyQkZnZXZteXUvR2xNbGZEdXVnVTFoVzdDNTZNZmdGdmdwTndENDFDUlpGWmFDQlJDeEpWd1JnS0RSVWJST2pKbCtOVndrNW8yME1walM2OEJabG9yVFBCWnQ0SllWTHdpY1BZVkhlVFNPUGI5c0dKL2lBZklTK05qZVVlVTRvVkV1cUlEVk0zb3dRLytGbVArUjdjQUZHUlhJQUpJT05FQzNNa2JGM3VNSnRJTEVIQlYrenphNkxJTjlEaUVJd0c4UGI1WVhQOWVnSXpSdnRreld6ZlFkSVBhRjNrTzFKSDhWRXhUK1Y0emlaZkZwajM4Z3RtVE9EK3FWbkNQQmRSU05DQ3V4ajM1QlMyaS9DT2QyRUxEb0hBODZqQmplTVRkVGJObVlsUUsxcWErTE1FWU5EbmZLOE1yczdDVGJQRWEyalN0bFNMY1A3Vi80MzlwRnNiTnlSdEVnL1lvZmxBM2lqb2E1LzcvZ1lFWG54VFVRTUFBQT09
    viewer.clusterrole.yaml: SDRzSUFBQUFBQUFBLzMyTnNRNENJUkJFZTc2QzJCL0d6dEJhMkZ2WTc5MU5Ubkp3a0dWQjQ5ZUxhR0ZsdFpPWmZUT1UzQldjWGR5czVwRW1RMFZ1a2QyVHBIbG1QV2JqNHI0ZTFPcTIyZXFUTDFuQWwraWhBb1JtRXJKSzY0MENySzVVdkF6VjRRNXVwcWNSUHI5ai9hZWJsb1d4a0dDUTJGbXJkOElGTzhYRm8rR0RwdVRPSEV2cVhjTm54dUJCSVhtWUtZYm1NbklzUE9IM0pYZlpodGVHTmwzQjR6ZGZJUDE2bDBXOUFHMHdrMVFFQVFBQQ==
    webhook.poddisruptionbudget.yaml: SDRzSUFBQUFBQUFBLzEyTU1RNENJUkFBZTE2eEh6RG1Xa3BqYVdHai9SNXNQSExBYm1CQi9iMFF1MnRuSm9NU25sUnE0R3hCT0FiM1BmZkY3Q0Y3QzNmMjExQkxFeDM2MHZ5TDFDUlM5S2hvRFVER1JCWTZ0cWluTjYwYjgyNnFrSnN1NGVlUnNXT0l1TVpSTFlOVml1U1V5L1N6VUxmZGNLVlkvd0FBUlk2L0grU1N0TmFnQUFBQQ==
  kind: ConfigMap
  metadata:
    annotations:
      installplan.metadata-keys: ''
      olm.contentEncoding: gzip+base64
      operators.operatorframework.io.bundle.channel.default.v1: stable
      operators.operatorframework.io.bundle.channels.v1: stable,candidate
      operators.operatorframework.io.bundle.manifests.v1: manifests/
      operators.operatorframework.io.bundle.mediatype.v1: registry+v1
      operators.operatorframework.io.bundle.metadata.v1: metadata/
      operators.operatorframework.io.bundle.package.v1: vault
    labels:
      olm.managed: 'true'
    name: bundle-396fa7d1ce7e89e0a7ed
    namespace: olm
- apiVersion: operators.coreos.com/v1alpha1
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
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault.v2.3.1
        sourceName: catalog
        sourceNamespace: olm
        version: v1alpha1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: apiextensions.k8s.io
        kind: CustomResourceDefinition
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: accesspolicies.vault.example.com
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: apiextensions.k8s.io
        kind: CustomResourceDefinition
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: backups.vault.example.com
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: apiextensions.k8s.io
        kind: CustomResourceDefinition
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vaults.vault.example.com
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: ''
        kind: BundleSecret
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault-bootstrap
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: rbac.authorization.k8s.io
        kind: ClusterRole
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault-viewer
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: rbac.authorization.k8s.io
        kind: ClusterRole
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: rbac.authorization.k8s.io
        kind: ClusterRoleBinding
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault.v2.3.1-9eo5rSz5Vbg8zOhs4EiBoGUbF5iU5aKrC9ZciK
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: policy
        kind: PodDisruptionBudget
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault-webhook
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: rbac.authorization.k8s.io
        kind: Role
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: rbac.authorization.k8s.io
        kind: Role
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: rbac.authorization.k8s.io
        kind: RoleBinding
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault.v2.3.1-vault-opera-3y95kBZ1uYmqRDrD8Xjx6HGkFUGMFSrqZpxAYc
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: rbac.authorization.k8s.io
        kind: RoleBinding
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault.v2.3.1-vault-webho-1i404LGRnZpJOgOzDXfbcNAMeBkxO1R182BNFB
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: ''
        kind: Service
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault-metrics
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: ''
        kind: ServiceAccount
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault-operator
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
    - resolving: vault.v2.3.1
      resource:
        group: ''
        kind: ServiceAccount
        manifest: '{"catalogSourceName":"catalog","catalogSourceNamespace":"olm","kind":"ConfigMap","name":"bundle-396fa7d1ce7e89e0a7ed","namespace":"olm","properties":"{\"properties\":[{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"AccessPolicy\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Backup\",\"version\":\"v1\"}},{\"type\":\"olm.gvk\",\"value\":{\"group\":\"vault.example.com\",\"kind\":\"Vault\",\"version\":\"v1\"}},{\"type\":\"olm.package\",\"value\":{\"packageName\":\"vault\",\"version\":\"2.3.1\"}}]}","replaces":""}'
        name: vault-webhook
        sourceName: catalog
        sourceNamespace: olm
        version: v1
      status: Unknown
kind: List
