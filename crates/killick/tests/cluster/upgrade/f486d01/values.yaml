compat:
  trustManager: true
  secretgen: true
  clusterSecret: true
  trustNamespace: pki
  filterExpiredCertificates: true
# In place of the built-in roots, which change from release to release.
defaultCAs: defaults.pem
signers: [example.com/pki]
concurrency: 8
orphanGrace: 2h
logFormat: json
replicas: 3
image: {registry: registry.example}
resources:
  limits: {memory: 1200Mi}
