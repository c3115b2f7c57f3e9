//! The volumes of a pod.

use super::GoType::{self, Bool, Int32, Int64, List, Map, Quantity, Struct, Text};
use super::container::{OBJECT_FIELD_SELECTOR, RESOURCE_FIELD_SELECTOR};
use super::meta::{LABEL_SELECTOR, OBJECT_META};

pub(super) const VOLUME: GoType = Struct(&[
    (
        "awsElasticBlockStore",
        AWS_ELASTIC_BLOCK_STORE_VOLUME_SOURCE,
    ),
    ("azureDisk", AZURE_DISK_VOLUME_SOURCE),
    ("azureFile", AZURE_FILE_VOLUME_SOURCE),
    ("cephfs", CEPH_FS_VOLUME_SOURCE),
    ("cinder", CINDER_VOLUME_SOURCE),
    ("configMap", CONFIG_MAP_VOLUME_SOURCE),
    ("csi", CSI_VOLUME_SOURCE),
    ("downwardAPI", DOWNWARD_API_VOLUME_SOURCE),
    ("emptyDir", EMPTY_DIR_VOLUME_SOURCE),
    ("ephemeral", EPHEMERAL_VOLUME_SOURCE),
    ("fc", FC_VOLUME_SOURCE),
    ("flexVolume", FLEX_VOLUME_SOURCE),
    ("flocker", FLOCKER_VOLUME_SOURCE),
    ("gcePersistentDisk", GCE_PERSISTENT_DISK_VOLUME_SOURCE),
    ("gitRepo", GIT_REPO_VOLUME_SOURCE),
    ("glusterfs", GLUSTERFS_VOLUME_SOURCE),
    ("hostPath", HOST_PATH_VOLUME_SOURCE),
    ("image", IMAGE_VOLUME_SOURCE),
    ("iscsi", ISCSI_VOLUME_SOURCE),
    ("name", Text),
    ("nfs", NFS_VOLUME_SOURCE),
    (
        "persistentVolumeClaim",
        PERSISTENT_VOLUME_CLAIM_VOLUME_SOURCE,
    ),
    ("photonPersistentDisk", PHOTON_PERSISTENT_DISK_VOLUME_SOURCE),
    ("portworxVolume", PORTWORX_VOLUME_SOURCE),
    ("projected", PROJECTED_VOLUME_SOURCE),
    ("quobyte", QUOBYTE_VOLUME_SOURCE),
    ("rbd", RBD_VOLUME_SOURCE),
    ("scaleIO", SCALE_IO_VOLUME_SOURCE),
    ("secret", SECRET_VOLUME_SOURCE),
    ("storageos", STORAGE_OS_VOLUME_SOURCE),
    ("vsphereVolume", VSPHERE_VIRTUAL_DISK_VOLUME_SOURCE),
]);

const AWS_ELASTIC_BLOCK_STORE_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("partition", Int32),
    ("readOnly", Bool),
    ("volumeID", Text),
]);

const AZURE_DISK_VOLUME_SOURCE: GoType = Struct(&[
    ("cachingMode", Text),
    ("diskName", Text),
    ("diskURI", Text),
    ("fsType", Text),
    ("kind", Text),
    ("readOnly", Bool),
]);

const AZURE_FILE_VOLUME_SOURCE: GoType = Struct(&[
    ("readOnly", Bool),
    ("secretName", Text),
    ("shareName", Text),
]);

const CEPH_FS_VOLUME_SOURCE: GoType = Struct(&[
    ("monitors", List(&Text)),
    ("path", Text),
    ("readOnly", Bool),
    ("secretFile", Text),
    ("secretRef", LOCAL_OBJECT_REFERENCE),
    ("user", Text),
]);

pub(super) const LOCAL_OBJECT_REFERENCE: GoType = Struct(&[("name", Text)]);

const CINDER_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("readOnly", Bool),
    ("secretRef", LOCAL_OBJECT_REFERENCE),
    ("volumeID", Text),
]);

const CONFIG_MAP_VOLUME_SOURCE: GoType = Struct(&[
    ("defaultMode", Int32),
    ("defaultUser", Int64),
    ("items", List(&KEY_TO_PATH)),
    ("name", Text),
    ("optional", Bool),
]);

const KEY_TO_PATH: GoType = Struct(&[
    ("key", Text),
    ("mode", Int32),
    ("path", Text),
    ("user", Int64),
]);

const CSI_VOLUME_SOURCE: GoType = Struct(&[
    ("driver", Text),
    ("fsType", Text),
    ("nodePublishSecretRef", LOCAL_OBJECT_REFERENCE),
    ("readOnly", Bool),
    ("volumeAttributes", Map(&Text)),
]);

const DOWNWARD_API_VOLUME_SOURCE: GoType = Struct(&[
    ("defaultMode", Int32),
    ("defaultUser", Int64),
    ("items", List(&DOWNWARD_API_VOLUME_FILE)),
]);

const DOWNWARD_API_VOLUME_FILE: GoType = Struct(&[
    ("fieldRef", OBJECT_FIELD_SELECTOR),
    ("mode", Int32),
    ("path", Text),
    ("resourceFieldRef", RESOURCE_FIELD_SELECTOR),
    ("user", Int64),
]);

const EMPTY_DIR_VOLUME_SOURCE: GoType =
    Struct(&[("medium", Text), ("mode", Int32), ("sizeLimit", Quantity)]);

const EPHEMERAL_VOLUME_SOURCE: GoType =
    Struct(&[("volumeClaimTemplate", PERSISTENT_VOLUME_CLAIM_TEMPLATE)]);

const PERSISTENT_VOLUME_CLAIM_TEMPLATE: GoType = Struct(&[
    ("metadata", OBJECT_META),
    ("spec", PERSISTENT_VOLUME_CLAIM_SPEC),
]);

const PERSISTENT_VOLUME_CLAIM_SPEC: GoType = Struct(&[
    ("accessModes", List(&Text)),
    ("dataSource", TYPED_LOCAL_OBJECT_REFERENCE),
    ("dataSourceRef", TYPED_OBJECT_REFERENCE),
    ("resources", VOLUME_RESOURCE_REQUIREMENTS),
    ("selector", LABEL_SELECTOR),
    ("storageClassName", Text),
    ("volumeAttributesClassName", Text),
    ("volumeMode", Text),
    ("volumeName", Text),
]);

const TYPED_LOCAL_OBJECT_REFERENCE: GoType =
    Struct(&[("apiGroup", Text), ("kind", Text), ("name", Text)]);

const TYPED_OBJECT_REFERENCE: GoType = Struct(&[
    ("apiGroup", Text),
    ("kind", Text),
    ("name", Text),
    ("namespace", Text),
]);

const VOLUME_RESOURCE_REQUIREMENTS: GoType =
    Struct(&[("limits", Map(&Quantity)), ("requests", Map(&Quantity))]);

const FC_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("lun", Int32),
    ("readOnly", Bool),
    ("targetWWNs", List(&Text)),
    ("wwids", List(&Text)),
]);

const FLEX_VOLUME_SOURCE: GoType = Struct(&[
    ("driver", Text),
    ("fsType", Text),
    ("options", Map(&Text)),
    ("readOnly", Bool),
    ("secretRef", LOCAL_OBJECT_REFERENCE),
]);

const FLOCKER_VOLUME_SOURCE: GoType = Struct(&[("datasetName", Text), ("datasetUUID", Text)]);

const GCE_PERSISTENT_DISK_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("partition", Int32),
    ("pdName", Text),
    ("readOnly", Bool),
]);

const GIT_REPO_VOLUME_SOURCE: GoType = Struct(&[
    ("directory", Text),
    ("repository", Text),
    ("revision", Text),
]);

const GLUSTERFS_VOLUME_SOURCE: GoType =
    Struct(&[("endpoints", Text), ("path", Text), ("readOnly", Bool)]);

const HOST_PATH_VOLUME_SOURCE: GoType = Struct(&[("path", Text), ("type", Text)]);

const IMAGE_VOLUME_SOURCE: GoType = Struct(&[("pullPolicy", Text), ("reference", Text)]);

const ISCSI_VOLUME_SOURCE: GoType = Struct(&[
    ("chapAuthDiscovery", Bool),
    ("chapAuthSession", Bool),
    ("fsType", Text),
    ("initiatorName", Text),
    ("iqn", Text),
    ("iscsiInterface", Text),
    ("lun", Int32),
    ("portals", List(&Text)),
    ("readOnly", Bool),
    ("secretRef", LOCAL_OBJECT_REFERENCE),
    ("targetPortal", Text),
]);

const NFS_VOLUME_SOURCE: GoType = Struct(&[("path", Text), ("readOnly", Bool), ("server", Text)]);

const PERSISTENT_VOLUME_CLAIM_VOLUME_SOURCE: GoType =
    Struct(&[("claimName", Text), ("readOnly", Bool)]);

const PHOTON_PERSISTENT_DISK_VOLUME_SOURCE: GoType = Struct(&[("fsType", Text), ("pdID", Text)]);

const PORTWORX_VOLUME_SOURCE: GoType =
    Struct(&[("fsType", Text), ("readOnly", Bool), ("volumeID", Text)]);

const PROJECTED_VOLUME_SOURCE: GoType = Struct(&[
    ("defaultMode", Int32),
    ("defaultUser", Int64),
    ("sources", List(&VOLUME_PROJECTION)),
]);

const VOLUME_PROJECTION: GoType = Struct(&[
    ("clusterTrustBundle", CLUSTER_TRUST_BUNDLE_PROJECTION),
    ("configMap", CONFIG_MAP_PROJECTION),
    ("downwardAPI", DOWNWARD_API_PROJECTION),
    ("podCertificate", POD_CERTIFICATE_PROJECTION),
    ("secret", SECRET_PROJECTION),
    ("serviceAccountToken", SERVICE_ACCOUNT_TOKEN_PROJECTION),
]);

const CLUSTER_TRUST_BUNDLE_PROJECTION: GoType = Struct(&[
    ("labelSelector", LABEL_SELECTOR),
    ("name", Text),
    ("optional", Bool),
    ("path", Text),
    ("signerName", Text),
    ("user", Int64),
]);

const CONFIG_MAP_PROJECTION: GoType = Struct(&[
    ("items", List(&KEY_TO_PATH)),
    ("name", Text),
    ("optional", Bool),
]);

const DOWNWARD_API_PROJECTION: GoType = Struct(&[("items", List(&DOWNWARD_API_VOLUME_FILE))]);

const POD_CERTIFICATE_PROJECTION: GoType = Struct(&[
    ("certificateChainPath", Text),
    ("credentialBundlePath", Text),
    ("keyPath", Text),
    ("keyType", Text),
    ("maxExpirationSeconds", Int32),
    ("signerName", Text),
    ("user", Int64),
    ("userAnnotations", Map(&Text)),
]);

const SECRET_PROJECTION: GoType = Struct(&[
    ("items", List(&KEY_TO_PATH)),
    ("name", Text),
    ("optional", Bool),
]);

const SERVICE_ACCOUNT_TOKEN_PROJECTION: GoType = Struct(&[
    ("audience", Text),
    ("expirationSeconds", Int64),
    ("path", Text),
    ("user", Int64),
]);

const QUOBYTE_VOLUME_SOURCE: GoType = Struct(&[
    ("group", Text),
    ("readOnly", Bool),
    ("registry", Text),
    ("tenant", Text),
    ("user", Text),
    ("volume", Text),
]);

const RBD_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("image", Text),
    ("keyring", Text),
    ("monitors", List(&Text)),
    ("pool", Text),
    ("readOnly", Bool),
    ("secretRef", LOCAL_OBJECT_REFERENCE),
    ("user", Text),
]);

const SCALE_IO_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("gateway", Text),
    ("protectionDomain", Text),
    ("readOnly", Bool),
    ("secretRef", LOCAL_OBJECT_REFERENCE),
    ("sslEnabled", Bool),
    ("storageMode", Text),
    ("storagePool", Text),
    ("system", Text),
    ("volumeName", Text),
]);

const SECRET_VOLUME_SOURCE: GoType = Struct(&[
    ("defaultMode", Int32),
    ("defaultUser", Int64),
    ("items", List(&KEY_TO_PATH)),
    ("optional", Bool),
    ("secretName", Text),
]);

const STORAGE_OS_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("readOnly", Bool),
    ("secretRef", LOCAL_OBJECT_REFERENCE),
    ("volumeName", Text),
    ("volumeNamespace", Text),
]);

const VSPHERE_VIRTUAL_DISK_VOLUME_SOURCE: GoType = Struct(&[
    ("fsType", Text),
    ("storagePolicyID", Text),
    ("storagePolicyName", Text),
    ("volumePath", Text),
]);
