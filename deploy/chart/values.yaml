# A controller that is off has no rights.
controllers:
  clusterBundle: true
  clusterSecret: true
  syncedSecret: true
  # Null: as clusterSecret.
  clusterConfigMap: null
  # Null: as syncedSecret.
  syncedConfigMap: null
  syncedBundle: null
  secretTemplate: true
  # Null: as secretTemplate.
  generatedSecret: null
  webhookCertificate: true
  # Restart the workloads that have the annotation killick.dev/restart-on.
  restart: false
  # Serve a ClusterSecret's target.serviceAccounts.
  serviceAccount: false

# Serve other tools' objects in place. Their CRDs must be installed, and their controllers stopped.
compat:
  trustManager: false
  secretgen: false
  clusterSecret: false
  reloader: false
  reflector: false
  replicator: false
  # The namespaces whose sources may push with those two tools' annotations. Either needs it set; [] is none.
  pushFrom: null
  # reflector's ES_Reflector__Watcher__ExcludedNamespaces.
  excludedNamespaces: []
  # replicator's flags of the same names.
  allowAll: false
  excludeNamespaces: []
  replicateSecrets: true
  replicateConfigmaps: true
  # trust-manager's flags of the same names.
  trustNamespace: cert-manager
  filterExpiredCertificates: false
  filterNonCACerts: false
  targetNamespaces: []
  defaultPackageLocation: ""
  # ClusterSecret's REPLACE_EXISTING and BLOCKED_LABELS. An empty list blocks app.kubernetes.io.
  replaceExisting: false
  blockedLabels: []

# Reloader's flags, for compat.reloader. See docs/reloader.md.
reloader:
  autoReloadAll: false
  reloadOnCreate: false
  reloadOnDelete: false
  isArgoRollouts: false
  # env-vars or annotations.
  reloadStrategy: env-vars
  namespaces: []
  namespacesToIgnore: []
  # Label selectors, as text.
  namespaceSelector: ""
  resourceLabelSelector: ""
  # configmaps or secrets.
  resourcesToIgnore: ""
  # Each is the flag of that name with -annotation after it.
  annotations:
    auto: reloader.stakater.com/auto
    configmapAuto: configmap.reloader.stakater.com/auto
    secretAuto: secret.reloader.stakater.com/auto
    configmap: configmap.reloader.stakater.com/reload
    secret: secret.reloader.stakater.com/reload
    autoSearch: reloader.stakater.com/search
    searchMatch: reloader.stakater.com/match
    ignore: reloader.stakater.com/ignore
    pauseDeployment: deployment.reloader.stakater.com/pause-period
    pauseDeploymentTime: deployment.reloader.stakater.com/paused-at

# Serve only objects labelled killick.dev/instance: NAME. Empty: only those without the label.
instance: ""
# Run with Roles in these namespaces and no cluster-wide right. Only SecretTemplate, GeneratedSecret, SyncedSecret,
# SyncedConfigMap and restarts are served.
namespaces: []
# Consent under `namespaces`, as RECEIVER=SENDER, RECEIVER=SENDER/secret/NAME or RECEIVER=SENDER/configmap/NAME.
acceptFrom: []
# Writes in flight at once. A large copy counts as up to three. Null: the operator's default.
concurrency: null
# How many rollouts one cause may have under way, failed ones included. Null: 5.
restartConcurrency: null
# How long copies with no ownerReference stay if the operator did not see their owner's deletion. Empty: 1h.
orphanGrace: ""
# The target.removalLimit of objects that have none: a count, or a share such as "10%". Null: 10 or 10%, whichever is more.
removalLimit: null
# A file, mounted with extraVolumes, that replaces Mozilla's roots as `defaultCAs`.
defaultCAs: ""
# text or json.
logFormat: text
# error, warn, info, debug or trace.
logLevel: info
# The port of /healthz, /readyz and /metrics.
port: 8080
# Listen on [::] in place of 0.0.0.0, for Pods with IPv6 addresses.
ipv6: false

# The signers whose ClusterTrustBundles killick may write: example.com/pki or example.com/*.
signers: []

# What the API server puts into new Pods, by MutatingAdmissionPolicies. See docs/injection.md.
inject:
  # Each: {configMap, key, namespaceSelector}, and optionally env and javaKey.
  trust: []
  # Each: {name, namespaceSelector}.
  pullSecrets: []

# ValidatingAdmissionPolicies.
policies:
  # On webhook configurations, CRDs and APIServices, the operator may change only caBundle, and only where asked to.
  operatorWebhooks: true
  # On workloads, it may change only the marks of a restart, and only where they opted in.
  operatorWorkloads: true
  # On ServiceAccounts, it may change only the imagePullSecrets that it records.
  operatorServiceAccounts: true
  # The operator may not write token Secrets, nor request tokens in kube-system or for over an hour.
  operatorIdentity: true
  # The only audiences for which it may request tokens: all of the API server's --api-audiences. Empty: any.
  tokenAudiences: []
  # Whoever writes a killick object must hold the rights that it uses, and may not leave a field unknown or blank. A
  # deletion that would take copies which are meant to stay is refused. For killick's own kinds these outlast an uninstall.
  authors: true
  # The same for the kinds of `compat`, whatever `authors` says. With `namespaces` it needs `authors` or `operatorIdentity`.
  dropInAuthors: true
  # No tenant may make a Lease of the same name as the operator's, by which the commands find it.
  leaseName: true
  # An update may not bring in a caBundle that holds no certificate: denied where killick injects, a warning elsewhere.
  caBundle: true
  # Deny such an update on every object.
  caBundleDenyEverywhere: false

crds:
  # Exactly one release in a cluster installs them.
  install: true

# Add killick's namespaced kinds to the roles view, edit and admin.
aggregatedRoles: true
# Let every authenticated user read the operator's Lease: its settings, and the names and digests of bundles. Tenants
# need that for `killick why`. It has no effect with `namespaces`.
publicLease: true

image:
  # Where the image was pushed, or a mirror.
  registry: localhost
  repository: killick
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, the others stand by.
replicas: 2
podDisruptionBudget:
  # Made only with more than one replica.
  enabled: true

resources:
  requests:
    cpu: 10m
    # Enough for 100,000 copies. See Sizing in docs/performance.md.
    memory: 64Mi
  limits:
    # Four ytt workers of 256 MiB, and 512 MiB for the operator. See docs/multi-tenancy.md.
    memory: 1536Mi

# Leave runAsUser, runAsGroup and fsGroup out of podSecurityContext, since OpenShift assigns them.
openShift: false
# These defaults meet the restricted Pod Security profile.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# Empty: replicas prefer different nodes.
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}
# One with no securityContext gets the one above.
initContainers: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Both need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
