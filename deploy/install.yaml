# Generated from deploy/chart by `cargo xtask generate`.
# `kubectl delete -f` on this whole file deletes the CRDs, and with them every copy: see docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: killick
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: killick/templates/poddisruptionbudget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: killick
  namespace: "killick"
  labels:
    app.kubernetes.io/name: killick
    app.kubernetes.io/instance: "killick"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: killick
      app.kubernetes.io/instance: "killick"

---
# Source: killick/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: killick
  namespace: "killick"
  labels:
    app.kubernetes.io/name: killick
    app.kubernetes.io/instance: "killick"
    app.kubernetes.io/version: "0.1.0"

---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: clusterbundles.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: ClusterBundle
    plural: clusterbundles
    shortNames:
    - kcb
    singular: clusterbundle
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.certificates
      name: Certificates
      type: integer
    - jsonPath: .status.targets.synced
      name: Synced
      type: integer
    - jsonPath: .status.targets.desired
      name: Desired
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Gathers CA certificates and delivers them to namespaces as PEM,
          JKS or PKCS#12, and to a ClusterTrustBundle.
        properties:
          spec:
            description: Which certificates to gather, and where to deliver them.
            properties:
              drop:
                description: Certificates to leave out.
                properties:
                  expired:
                    description: 'Leave out each certificate from the moment it expires.
                      Default: false.'
                    type: boolean
                  fingerprints:
                    description: The SHA-256 fingerprints of certificates to leave
                      out, in any letter case and with or without colons. They go
                      at once, also from `defaultCAs`, despite `keepRemovedFor` and
                      while a source is broken.
                    items:
                      maxLength: 95
                      pattern: ^[0-9A-Fa-f]{2}(:?[0-9A-Fa-f]{2}){31}$
                      type: string
                    maxItems: 1000
                    type: array
                  nonCA:
                    description: 'Leave out certificates that are no CA. Default:
                      false.'
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              keepRemovedFor:
                description: How long a certificate that leaves the sources stays
                  in the bundle, such as `24h`. One from `defaultCAs` never stays.
                  Shortening or removing this purges at once.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
              sources:
                description: Where the certificates come from. A bundle never reads
                  its own targets.
                items:
                  description: One source of certificates.
                  properties:
                    clusterTrustBundle:
                      description: ClusterTrustBundles.
                      properties:
                        name:
                          description: The name of one ClusterTrustBundle.
                          maxLength: 1024
                          pattern: ^[a-z0-9]([-.:a-z0-9]*[a-z0-9])?$
                          type: string
                        selector:
                          description: 'Narrows the signer''s ClusterTrustBundles
                            by label. Default: all of them.'
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or
                                  example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        signerName:
                          description: The signer whose ClusterTrustBundles to read.
                          maxLength: 571
                          pattern: ^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)+/[a-z0-9][-.a-z0-9]*$
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set either name, or signerName with an optional selector
                        rule: 'has(self.name) ? !has(self.signerName) && !has(self.selector)
                          : has(self.signerName)'
                    configMap:
                      description: Keys of ConfigMaps.
                      properties:
                        key:
                          description: 'The key in `data` or `binaryData`, in which
                            `*` is any run of characters. Default: every key.'
                          maxLength: 253
                          nullable: true
                          pattern: ^[-._a-zA-Z0-9*]+$
                          type: string
                        name:
                          description: The name of one ConfigMap.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        namespace:
                          description: The namespace of the ConfigMaps.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        selector:
                          description: The labels of any number of ConfigMaps. It
                            needs at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or
                                  example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - namespace
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set exactly one of name and selector
                        rule: has(self.name) != has(self.selector)
                    defaultCAs:
                      description: Mozilla's roots, which are built in, or the operator's
                        `--default-cas` file. Write `{}`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    inline:
                      description: Certificates as PEM text.
                      type: string
                    optional:
                      description: 'The source may be absent, match nothing or be
                        empty, and is picked up when it appears. Default: false.'
                      type: boolean
                    secret:
                      description: One key of Secrets.
                      properties:
                        key:
                          description: The one key to read. It takes no `*`, so that
                            no private key is read by accident.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        name:
                          description: The name of one Secret.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        namespace:
                          description: The namespace of the Secrets.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        selector:
                          description: The labels of any number of Secrets. It needs
                            at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or
                                  example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - key
                      - namespace
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set exactly one of name and selector
                        rule: has(self.name) != has(self.selector)
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: set exactly one of defaultCAs, configMap, secret, clusterTrustBundle
                      and inline
                    rule: '[has(self.defaultCAs), has(self.configMap), has(self.secret),
                      has(self.clusterTrustBundle), has(self.inline)].exists_one(x,
                      x)'
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: the selector of a configMap or secret source has no term,
                    so it would trust everything in its namespace. Add one, or use
                    name
                  optionalOldSelf: true
                  rule: self.all(s, (!s.?configMap.selector.hasValue() || size(s.configMap.selector.?matchLabels.orValue({}))
                    + size(s.configMap.selector.?matchExpressions.orValue([])) > 0)
                    && (!s.?secret.selector.hasValue() || size(s.secret.selector.?matchLabels.orValue({}))
                    + size(s.secret.selector.?matchExpressions.orValue([])) > 0))
                    || (oldSelf.hasValue() && oldSelf.value() == self)
              suspend:
                description: 'Stop every write to the copies, repairs included. Status
                  still says what is due. Default: false.'
                type: boolean
              target:
                description: Where the bundle goes.
                properties:
                  adoptExisting:
                    description: 'Take over an object of the same name that no controller
                      owns, keeping its UID. Default: false.'
                    type: boolean
                  adoptPredecessor:
                    description: 'Take over what trust-manager''s Bundle of the same
                      name wrote, and nothing else. Default: false.'
                    type: boolean
                  clusterTrustBundle:
                    description: One ClusterTrustBundle, which holds PEM. Write `{}`
                      for one with no signer.
                    properties:
                      signerName:
                        description: The signer to link it to. For `example.com/pki`
                          the object is named `example.com:pki:NAME`.
                        maxLength: 571
                        pattern: ^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)+/[a-z0-9][-.a-z0-9]*$
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  configMap:
                    description: The keys of a ConfigMap in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with
                        `capath` one for each certificate.
                      properties:
                        format:
                          description: 'The encoding. Default: `jks` for a key that
                            ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise
                            `pem`.'
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        password:
                          description: 'The store''s password. It guards nothing secret.
                            Default: `changeit` for `jks`, and none for `pkcs12`.'
                          maxLength: 128
                          type: string
                        profile:
                          description: 'The algorithms of a `pkcs12` store that has
                            a password. Default: `Modern2023`.'
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names
                          its keys itself
                        rule: has(self.key) != (has(self.format) && self.format ==
                          'capath')
                      - message: password needs format jks or pkcs12
                        rule: '!has(self.password) || (has(self.format) ? self.format
                          in [''jks'', ''pkcs12''] : has(self.key) && self.key.matches(''(?i)[.](jks|p12|pfx)$''))'
                      - message: profile needs format pkcs12
                        rule: '!has(self.profile) || (has(self.format) ? self.format
                          == ''pkcs12'' : has(self.key) && self.key.matches(''(?i)[.](p12|pfx)$''))'
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: 'self.all(a, self.exists_one(b, has(a.key) ? has(b.key)
                        && a.key == b.key : !has(b.key)))'
                  deletionPolicy:
                    description: '`Delete` (the default) removes what was written
                      when this object is deleted. `Retain` leaves it.'
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for every copy.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: 'The name of every copy. Default: this object''s
                      name. After a change, each old copy goes once the new one exists.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespaces:
                    description: 'The namespaces that get the ConfigMap and the Secret.
                      Every part that is given must hold. Default: all.'
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run
                          of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      selector:
                        description: Labels that the Namespace must have.
                        properties:
                          matchExpressions:
                            description: Terms that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  items:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              type: string
                            description: Labels that must all be present with these
                              values.
                            maxProperties: 64
                            type: object
                            x-kubernetes-validations:
                            - message: every key must be a name such as team or example.com/team
                              rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object
                      of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: 'Create nothing, and fill each placeholder in `namespaces`
                      whose annotation `killick.dev/fill-from` names this object.
                      A placeholder gets only data. Default: false.'
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: 'How many copies may be removed within ten minutes:
                      a count such as 10, or a share such as "10%". Above it, removals
                      wait for `killick approve`. Default: the operator''s, which
                      is 10 or 10%, whichever is more.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%"
                        of at most 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 999999999 :
                        self.matches(''^([0-9]{1,9}|(100|[1-9]?[0-9])%)$'')'
                  secret:
                    description: The keys of a Secret in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with
                        `capath` one for each certificate.
                      properties:
                        format:
                          description: 'The encoding. Default: `jks` for a key that
                            ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise
                            `pem`.'
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        password:
                          description: 'The store''s password. It guards nothing secret.
                            Default: `changeit` for `jks`, and none for `pkcs12`.'
                          maxLength: 128
                          type: string
                        profile:
                          description: 'The algorithms of a `pkcs12` store that has
                            a password. Default: `Modern2023`.'
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names
                          its keys itself
                        rule: has(self.key) != (has(self.format) && self.format ==
                          'capath')
                      - message: password needs format jks or pkcs12
                        rule: '!has(self.password) || (has(self.format) ? self.format
                          in [''jks'', ''pkcs12''] : has(self.key) && self.key.matches(''(?i)[.](jks|p12|pfx)$''))'
                      - message: profile needs format pkcs12
                        rule: '!has(self.profile) || (has(self.format) ? self.format
                          == ''pkcs12'' : has(self.key) && self.key.matches(''(?i)[.](p12|pfx)$''))'
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: 'self.all(a, self.exists_one(b, has(a.key) ? has(b.key)
                        && a.key == b.key : !has(b.key)))'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: set at least one of configMap, secret and clusterTrustBundle
                  rule: has(self.configMap) || has(self.secret) || has(self.clusterTrustBundle)
            required:
            - sources
            - target
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: What a bundle holds, and where it has arrived.
            properties:
              certificates:
                description: How many certificates the bundle holds.
                format: int64
                type: integer
              conditions:
                description: '`Ready` and `SourcesReady`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              defaultCAVersion:
                description: The version of the default roots, if the bundle uses
                  them.
                type: string
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              digest:
                description: The SHA-256 of the PEM, in hex. Wait for it, and for
                  Ready, before a server moves to a new root.
                type: string
              earliestExpiry:
                description: When the first certificate of the bundle expires.
                format: date-time
                type: string
              instance:
                description: For a SyncedBundle, the `--instance` of the operator
                  that wrote this status, or empty if that has none.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              ownExpiry:
                description: When the first of your own certificates expires, leaving
                  out default and retained ones. With `drop.expired`, when the last
                  of them does.
                format: date-time
                type: string
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals
                      are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits
                          of a hash of its name and UID.
                        type: string
                      token:
                        description: The hold's token.
                        type: string
                    required:
                    - copies
                    - token
                    type: object
                  hold:
                    description: Set while the limit holds removals back.
                    properties:
                      copies:
                        description: How many copies there were then. A limit in percent
                          is a share of these.
                        format: int64
                        type: integer
                      count:
                        description: How many removals it holds.
                        format: int64
                        type: integer
                      first:
                        description: At most 20 of the copies that would go.
                        items:
                          type: string
                        type: array
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      token:
                        description: The value of the annotation `killick.dev/approve-removal`
                          that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes
                      count towards the limit.
                    items:
                      description: Copies that were removed at about the same time.
                      properties:
                        count:
                          description: How many.
                          format: int64
                          type: integer
                        time:
                          description: When, rounded up to half a minute.
                          format: date-time
                          type: string
                      required:
                      - count
                      - time
                      type: object
                    type: array
                type: object
              retained:
                description: Certificates that have left the sources and that `keepRemovedFor`
                  still holds.
                items:
                  description: A certificate that has left the sources and is still
                    delivered.
                  properties:
                    sha256:
                      description: The SHA-256 of its DER, in hex.
                      type: string
                    subject:
                      description: The certificate's subject.
                      type: string
                    until:
                      description: When it leaves the bundle.
                      format: date-time
                      type: string
                  required:
                  - sha256
                  - subject
                  type: object
                type: array
              skipped:
                description: At most 20 of the certificates and keys that were left
                  out.
                items:
                  description: A certificate or key that was left out.
                  properties:
                    reason:
                      description: Why it was left out.
                      type: string
                    sha256:
                      description: The SHA-256 of its DER, in hex.
                      type: string
                    source:
                      description: The source that holds it.
                      type: string
                    subject:
                      description: The certificate's subject. Absent for a key that
                        holds no certificate.
                      type: string
                    target:
                      description: The one target that it was left out of. Absent
                        if it was left out of all.
                      type: string
                  required:
                  - reason
                  type: object
                type: array
              skippedCount:
                description: How many were left out in all.
                format: int64
                type: integer
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: 'For a kind that needs consent: how many of the namespaces
                      that its names allow do not consent, whatever its selector says.
                      They are not part of `desired`.'
                    format: int64
                    type: integer
                  desired:
                    description: How many targets there should be.
                    format: int64
                    type: integer
                  failures:
                    description: At most 10 of the targets that could not be written.
                    items:
                      description: A target that could not be written.
                      properties:
                        kind:
                          description: The target's kind.
                          type: string
                        message:
                          description: The cause and the remedy.
                          type: string
                        name:
                          description: The target's name.
                          type: string
                        namespace:
                          description: The target's namespace, if it has one.
                          type: string
                        reason:
                          description: The cause, as one CamelCase word.
                          type: string
                      required:
                      - kind
                      - message
                      - name
                      - reason
                      type: object
                    type: array
                  held:
                    description: How many copies are no longer wanted, and stay because
                      of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: 'With `onConflict: Skip`: how many namespaces keep
                      an object of their own. They are not part of `desired`.'
                    format: int64
                    type: integer
                  synced:
                    description: How many of them hold the current content.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: ClusterBundle
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: clustersecrets.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: ClusterSecret
    plural: clustersecrets
    shortNames:
    - kcs
    singular: clustersecret
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.targets.synced
      name: Synced
      type: integer
    - jsonPath: .status.targets.desired
      name: Desired
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies one Secret to many namespaces, and keeps the copies current.
        properties:
          spec:
            description: Which Secret to copy, and where to.
            properties:
              source:
                description: The Secret to copy. It is never written.
                properties:
                  annotations:
                    description: 'The annotations to copy, written like `labels`.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: 'The keys to copy. Each must exist. Default: all.'
                    items:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: 'The labels to copy, in which `*` is any run of characters.
                      No `*` matches a key by which a tool tracks or copies objects.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: The Secret's namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: 'Stop every write to the copies, repairs included. Status
                  still says what is due. Default: false.'
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  adoptExisting:
                    description: 'Take over an object of the same name that no controller
                      owns, keeping its UID. Default: false.'
                    type: boolean
                  adoptPredecessor:
                    description: 'Take over the copies of the other tool that this
                      object replaces, and nothing else. Default: false.'
                    type: boolean
                  deletionPolicy:
                    description: '`Delete` (the default) removes what was written
                      when this object is deleted. `Retain` leaves it.'
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for every copy.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: 'The name of every copy. Default: this object''s
                      name. After a change, each old copy goes once the new one exists.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespaces:
                    description: The namespaces that get a copy. Every part that is
                      given must hold.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run
                          of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      selector:
                        description: Labels that the Namespace must have.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Terms that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  items:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              type: string
                            description: Labels that must all be present with these
                              values.
                            maxProperties: 64
                            type: object
                            x-kubernetes-validations:
                            - message: every key must be a name such as team or example.com/team
                              rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'set names or selector; every namespace is names: ["*"]'
                      rule: has(self.names) || has(self.selector)
                    - message: 'the selector has no term, so it would match every
                        namespace. Add one, or remove the selector; every namespace
                        is names: ["*"]'
                      optionalOldSelf: true
                      rule: '!has(self.selector) || size(self.selector.?matchLabels.orValue({}))
                        + size(self.selector.?matchExpressions.orValue([])) > 0 ||
                        (oldSelf.hasValue() && oldSelf.value() == self)'
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object
                      of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: 'Create nothing, and fill each placeholder in `namespaces`
                      whose annotation `killick.dev/fill-from` names this object.
                      A placeholder gets only data. Default: false.'
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: 'How many copies may be removed within ten minutes:
                      a count such as 10, or a share such as "10%". Above it, removals
                      wait for `killick approve`. Default: the operator''s, which
                      is 10 or 10%, whichever is more.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%"
                        of at most 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 999999999 :
                        self.matches(''^([0-9]{1,9}|(100|[1-9]?[0-9])%)$'')'
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    description: For a key of the source, its name in the copies.
                      Each must be among the keys that are copied.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: two keys may not get the same name
                      rule: self.all(a, self.exists_one(b, self[a] == self[b]))
                  serviceAccounts:
                    description: The ServiceAccounts beside each copy that get it
                      among their `imagePullSecrets`. The copies must be of a registry
                      type, and the operator needs the controller `service-account`.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 253
                          pattern: ^[-.a-z0-9*]+$
                          type: string
                        maxItems: 64
                        type: array
                      names:
                        description: Whole names, in which `*` is any run of characters.
                          One must match.
                        items:
                          maxLength: 253
                          pattern: ^[-.a-z0-9*]+$
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                    required:
                    - names
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: 'The type of every copy. Default: the source''s,
                      or `Opaque` if `source.keys` leaves out a key that it requires.'
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token
                        and bootstrap.kubernetes.io/token
                      rule: '!(self in [''kubernetes.io/service-account-token'', ''bootstrap.kubernetes.io/token''])'
                required:
                - namespaces
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - source
            - target
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: Which version of the source has arrived where.
            properties:
              conditions:
                description: '`Ready` and `SourcesReady`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              earliestExpiry:
                description: When the first certificate in the key `tls.crt` expires,
                  if that is copied.
                format: date-time
                type: string
              instance:
                description: For a SyncedSecret, the `--instance` of the operator
                  that wrote this status, or empty if that has none. One with `--namespaces`
                  leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals
                      are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits
                          of a hash of its name and UID.
                        type: string
                      token:
                        description: The hold's token.
                        type: string
                    required:
                    - copies
                    - token
                    type: object
                  hold:
                    description: Set while the limit holds removals back.
                    properties:
                      copies:
                        description: How many copies there were then. A limit in percent
                          is a share of these.
                        format: int64
                        type: integer
                      count:
                        description: How many removals it holds.
                        format: int64
                        type: integer
                      first:
                        description: At most 20 of the copies that would go.
                        items:
                          type: string
                        type: array
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      token:
                        description: The value of the annotation `killick.dev/approve-removal`
                          that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes
                      count towards the limit.
                    items:
                      description: Copies that were removed at about the same time.
                      properties:
                        count:
                          description: How many.
                          format: int64
                          type: integer
                        time:
                          description: When, rounded up to half a minute.
                          format: date-time
                          type: string
                      required:
                      - count
                      - time
                      type: object
                    type: array
                type: object
              sourceVersion:
                description: The `resourceVersion` of the source that the copies were
                  made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: 'For a kind that needs consent: how many of the namespaces
                      that its names allow do not consent, whatever its selector says.
                      They are not part of `desired`.'
                    format: int64
                    type: integer
                  desired:
                    description: How many targets there should be.
                    format: int64
                    type: integer
                  failures:
                    description: At most 10 of the targets that could not be written.
                    items:
                      description: A target that could not be written.
                      properties:
                        kind:
                          description: The target's kind.
                          type: string
                        message:
                          description: The cause and the remedy.
                          type: string
                        name:
                          description: The target's name.
                          type: string
                        namespace:
                          description: The target's namespace, if it has one.
                          type: string
                        reason:
                          description: The cause, as one CamelCase word.
                          type: string
                      required:
                      - kind
                      - message
                      - name
                      - reason
                      type: object
                    type: array
                  held:
                    description: How many copies are no longer wanted, and stay because
                      of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: 'With `onConflict: Skip`: how many namespaces keep
                      an object of their own. They are not part of `desired`.'
                    format: int64
                    type: integer
                  synced:
                    description: How many of them hold the current content.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: ClusterSecret
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: syncedsecrets.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: SyncedSecret
    plural: syncedsecrets
    shortNames:
    - kss
    singular: syncedsecret
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.targets.synced
      name: Synced
      type: integer
    - jsonPath: .status.targets.desired
      name: Desired
      type: integer
    - jsonPath: .status.targets.declined
      name: Declined
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies a Secret of its own namespace to the namespaces that consent,
          and keeps the copies current.
        properties:
          spec:
            description: Which Secret of this namespace to offer, and to whom.
            properties:
              source:
                description: The Secret to copy, in this namespace. It is never written.
                properties:
                  annotations:
                    description: 'The annotations to copy, written like `labels`.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: 'The keys to copy. Each must exist. Default: all.'
                    items:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: 'The labels to copy, in which `*` is any run of characters.
                      No `*` matches a key by which a tool tracks or copies objects.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: 'Stop every write to the copies, repairs included. Status
                  still says what is due. Default: false.'
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  deletionPolicy:
                    description: '`Delete` (the default) removes what was written
                      when this object is deleted. `Retain` leaves it.'
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for the copies in namespaces
                      whose consent names the copy, as `SENDER/secret/NAME`.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: 'The name of every copy. Default: this object''s
                      name. After a change, each old copy goes once the new one exists.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespaces:
                    description: The namespaces that are offered a copy. Every part
                      that is given must hold. A namespace gets the copy only if its
                      annotation `killick.dev/accept-from` names this one.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run
                          of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      selector:
                        description: Labels that the Namespace must have.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Terms that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  items:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              type: string
                            description: Labels that must all be present with these
                              values.
                            maxProperties: 64
                            type: object
                            x-kubernetes-validations:
                            - message: every key must be a name such as team or example.com/team
                              rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'set names or selector; every namespace is names: ["*"]'
                      rule: has(self.names) || has(self.selector)
                    - message: 'the selector has no term, so it would match every
                        namespace. Add one, or remove the selector; every namespace
                        is names: ["*"]'
                      optionalOldSelf: true
                      rule: '!has(self.selector) || size(self.selector.?matchLabels.orValue({}))
                        + size(self.selector.?matchExpressions.orValue([])) > 0 ||
                        (oldSelf.hasValue() && oldSelf.value() == self)'
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object
                      of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: 'Create nothing, and fill each placeholder in `namespaces`
                      whose annotation `killick.dev/fill-from` names this object.
                      A placeholder gets only data. Default: false.'
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: 'How many copies may be removed within ten minutes:
                      a count such as 10, or a share such as "10%". Above it, removals
                      wait for `killick approve`. Default: the operator''s, which
                      is 10 or 10%, whichever is more.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%"
                        of at most 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 999999999 :
                        self.matches(''^([0-9]{1,9}|(100|[1-9]?[0-9])%)$'')'
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    description: For a key of the source, its name in the copies.
                      Each must be among the keys that are copied.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: two keys may not get the same name
                      rule: self.all(a, self.exists_one(b, self[a] == self[b]))
                  type:
                    description: 'The type of every copy. Default: the source''s,
                      or `Opaque` if `source.keys` leaves out a key that it requires.'
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token
                        and bootstrap.kubernetes.io/token
                      rule: '!(self in [''kubernetes.io/service-account-token'', ''bootstrap.kubernetes.io/token''])'
                required:
                - namespaces
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - source
            - target
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: Which version of the source has arrived where.
            properties:
              conditions:
                description: '`Ready` and `SourcesReady`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              earliestExpiry:
                description: When the first certificate in the key `tls.crt` expires,
                  if that is copied.
                format: date-time
                type: string
              instance:
                description: For a SyncedSecret, the `--instance` of the operator
                  that wrote this status, or empty if that has none. One with `--namespaces`
                  leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals
                      are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits
                          of a hash of its name and UID.
                        type: string
                      token:
                        description: The hold's token.
                        type: string
                    required:
                    - copies
                    - token
                    type: object
                  hold:
                    description: Set while the limit holds removals back.
                    properties:
                      copies:
                        description: How many copies there were then. A limit in percent
                          is a share of these.
                        format: int64
                        type: integer
                      count:
                        description: How many removals it holds.
                        format: int64
                        type: integer
                      first:
                        description: At most 20 of the copies that would go.
                        items:
                          type: string
                        type: array
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      token:
                        description: The value of the annotation `killick.dev/approve-removal`
                          that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes
                      count towards the limit.
                    items:
                      description: Copies that were removed at about the same time.
                      properties:
                        count:
                          description: How many.
                          format: int64
                          type: integer
                        time:
                          description: When, rounded up to half a minute.
                          format: date-time
                          type: string
                      required:
                      - count
                      - time
                      type: object
                    type: array
                type: object
              sourceVersion:
                description: The `resourceVersion` of the source that the copies were
                  made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: 'For a kind that needs consent: how many of the namespaces
                      that its names allow do not consent, whatever its selector says.
                      They are not part of `desired`.'
                    format: int64
                    type: integer
                  desired:
                    description: How many targets there should be.
                    format: int64
                    type: integer
                  failures:
                    description: At most 10 of the targets that could not be written.
                    items:
                      description: A target that could not be written.
                      properties:
                        kind:
                          description: The target's kind.
                          type: string
                        message:
                          description: The cause and the remedy.
                          type: string
                        name:
                          description: The target's name.
                          type: string
                        namespace:
                          description: The target's namespace, if it has one.
                          type: string
                        reason:
                          description: The cause, as one CamelCase word.
                          type: string
                      required:
                      - kind
                      - message
                      - name
                      - reason
                      type: object
                    type: array
                  held:
                    description: How many copies are no longer wanted, and stay because
                      of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: 'With `onConflict: Skip`: how many namespaces keep
                      an object of their own. They are not part of `desired`.'
                    format: int64
                    type: integer
                  synced:
                    description: How many of them hold the current content.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: SyncedSecret
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: secrettemplates.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: SecretTemplate
    plural: secrettemplates
    shortNames:
    - kst
    singular: secrettemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.createdSecret.name
      name: Secret
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Builds one Secret from any resources, with JSONPath or ytt, and
          keeps it current.
        properties:
          spec:
            description: Which resources to read, and the Secret to make of them.
            properties:
              adoptExisting:
                description: 'Take over an object of the same name that no controller
                  owns, keeping its UID. Default: false.'
                type: boolean
              adoptPredecessor:
                description: 'Take over what secretgen-controller''s SecretTemplate
                  of the same name wrote, and nothing else. Default: false.'
                type: boolean
              deletionPolicy:
                description: '`Delete` (the default) removes what was written when
                  this object is deleted. `Retain` leaves it.'
                enum:
                - Delete
                - Retain
                type: string
              inputResources:
                description: The resources to read, in order.
                items:
                  description: One input of a template.
                  properties:
                    many:
                      description: 'The input is the list of all that match, by name,
                        up to 1,000. With `optional` it may be empty. Default: false.'
                      type: boolean
                    name:
                      description: The name by which the template and later inputs
                        refer to it.
                      maxLength: 253
                      minLength: 1
                      type: string
                    optional:
                      description: 'An absent resource is null instead of an error.
                        Default: false.'
                      type: boolean
                    ref:
                      description: The resource. Without `many`, exactly one must
                        match.
                      properties:
                        apiVersion:
                          description: The resource's `apiVersion`.
                          maxLength: 317
                          minLength: 1
                          type: string
                        fieldSelector:
                          description: Its fields, as kubectl's `--field-selector`
                            takes them. This needs the right to list.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        kind:
                          description: The resource's `kind`.
                          maxLength: 63
                          minLength: 1
                          type: string
                        name:
                          description: Its name, which may use expressions over earlier
                            inputs.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        namespace:
                          description: 'Its namespace, which may use expressions over
                            earlier inputs. Default: this namespace.'
                          maxLength: 1024
                          minLength: 1
                          type: string
                        selector:
                          description: Its labels. This needs the right to list.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or
                                  example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - apiVersion
                      - kind
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set at least one of name, selector and fieldSelector
                        rule: has(self.name) || has(self.selector) || has(self.fieldSelector)
                  required:
                  - name
                  - ref
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: many needs ref.selector or ref.fieldSelector
                    rule: '!self.?many.orValue(false) || has(self.ref.selector) ||
                      has(self.ref.fieldSelector)'
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: each name may appear once
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              serviceAccountName:
                description: The ServiceAccount of this namespace whose rights read
                  the inputs. Without one, every input must be a Secret of this namespace.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              suspend:
                description: 'Stop every write to the Secret, repairs included. Status
                  still says what is due. Default: false.'
                type: boolean
              template:
                description: The Secret, with JSONPath expressions such as `$(.input.spec.field)`
                  in its values.
                properties:
                  data:
                    additionalProperties:
                      type: string
                    description: Keys whose values expand to base64. A key may not
                      also be in `stringData`.
                    type: object
                  immutable:
                    description: 'Make the Secret immutable. killick then replaces
                      it when its content changes. Default: false.'
                    type: boolean
                  metadata:
                    description: The Secret's name, labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: The Secret's annotations. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          type: string
                        description: The Secret's labels. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      name:
                        description: 'The Secret''s name. Default: this object''s
                          name.'
                        maxLength: 1024
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  stringData:
                    additionalProperties:
                      type: string
                    description: Keys whose values expand to plain text.
                    type: object
                  type:
                    description: 'The Secret''s type. Default: `Opaque`.'
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token
                        and bootstrap.kubernetes.io/token
                      rule: '!(self in [''kubernetes.io/service-account-token'', ''bootstrap.kubernetes.io/token''])'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ytt:
                description: A ytt template that yields one document of the shape
                  of `template`. The inputs are `data.values`.
                maxLength: 262144
                minLength: 1
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: set exactly one of template and ytt
              rule: has(self.template) != has(self.ytt)
            - message: without serviceAccountName, every input must be a v1 Secret
                with no ref.namespace
              rule: has(self.serviceAccountName) || !has(self.inputResources) || self.inputResources.all(i,
                i.ref.apiVersion == 'v1' && i.ref.kind == 'Secret' && !has(i.ref.__namespace__))
          status:
            default:
              observedGeneration: -1
            description: How far a SecretTemplate got.
            properties:
              binding:
                description: The same, as servicebinding.io expects it of a provisioned
                  service.
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                required:
                - name
                type: object
              conditions:
                description: '`InputResourcesFound`, `TemplateSucceeded`, `SecretCreated`
                  and `Ready`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              createdSecret:
                description: The Secret that was last written.
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: SecretTemplate
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: webhookcertificates.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: WebhookCertificate
    plural: webhookcertificates
    shortNames:
    - kwc
    singular: webhookcertificate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.targets.synced
      name: Injected
      type: integer
    - jsonPath: .status.certificateExpiry
      name: Expires
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Keeps a webhook's serving certificate and its CA, and injects
          the CA where killick.dev/inject-ca-from asks for it.
        properties:
          spec:
            description: The names that the certificate is for, and the Secret that
              holds it.
            properties:
              adoptExisting:
                description: 'Take over an object of the same name that no controller
                  owns, keeping its UID. Default: false.'
                type: boolean
              deletionPolicy:
                description: '`Retain` (the default) leaves both Secrets when this
                  object is deleted. `Delete` removes them, and with them the CA''s
                  key.'
                enum:
                - Delete
                - Retain
                type: string
              dnsNames:
                description: Further DNS names of the certificate.
                items:
                  maxLength: 253
                  pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  type: string
                maxItems: 100
                type: array
              ipAddresses:
                description: IP addresses of the certificate.
                items:
                  anyOf:
                  - format: ipv4
                  - format: ipv6
                  type: string
                maxItems: 100
                type: array
              lifetimes:
                description: How long certificates last, and how long each step of
                  a CA rotation waits.
                properties:
                  authority:
                    description: 'The life of the CA. It is rotated after two thirds.
                      Default: `26280h`.'
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                  certificate:
                    description: 'The life of the serving certificate. It is renewed
                      after two thirds. Default: `2160h`.'
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                  drain:
                    description: 'How long Pods get to load the new certificate before
                      the old CA is dropped. Default: `15m`.'
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                  settle:
                    description: 'How long API servers get to learn a new CA before
                      it signs. Default: `15m`.'
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: a third of certificate (default 2160h) must be longer than
                    drain (default 15m)
                  rule: duration(self.?certificate.orValue('2160h')).getMilliseconds()
                    > 3 * duration(self.?drain.orValue('15m')).getMilliseconds()
                - message: a third of authority (default 26280h) must be longer than
                    settle and drain (default 15m each) together
                  rule: duration(self.?authority.orValue('26280h')).getMilliseconds()
                    > 3 * (duration(self.?settle.orValue('15m')).getMilliseconds()
                    + duration(self.?drain.orValue('15m')).getMilliseconds())
              secretName:
                description: 'The Secret that gets `tls.crt`, `tls.key` and `ca.crt`.
                  The CA''s key is kept in the Secret `SECRETNAME-ca`, which no Pod
                  should mount. Default: this object''s name.'
                maxLength: 250
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              service:
                description: A Service of this namespace. The certificate gets `NAME.NAMESPACE.svc`
                  and `NAME.NAMESPACE.svc.cluster.local`.
                properties:
                  name:
                    description: The Service's name.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: set at least one of service, dnsNames and ipAddresses
              rule: has(self.service) || (has(self.dnsNames) && size(self.dnsNames)
                > 0) || (has(self.ipAddresses) && size(self.ipAddresses) > 0)
          status:
            default:
              observedGeneration: -1
            description: How a WebhookCertificate stands.
            properties:
              authorityExpiry:
                description: When the active CA expires.
                format: date-time
                type: string
              certificateExpiry:
                description: When the serving certificate expires.
                format: date-time
                type: string
              conditions:
                description: '`Ready`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              observedRotate:
                description: The last value of the annotation `killick.dev/rotate`
                  whose rotation has started.
                type: string
              phase:
                description: '`Steady`, or the step of a CA rotation: `Staged`, `Settling`,
                  then `Draining`.'
                enum:
                - Steady
                - Staged
                - Settling
                - Draining
                type: string
              targets:
                description: How injection of the CA stands.
                properties:
                  declined:
                    description: 'For a kind that needs consent: how many of the namespaces
                      that its names allow do not consent, whatever its selector says.
                      They are not part of `desired`.'
                    format: int64
                    type: integer
                  desired:
                    description: How many targets there should be.
                    format: int64
                    type: integer
                  failures:
                    description: At most 10 of the targets that could not be written.
                    items:
                      description: A target that could not be written.
                      properties:
                        kind:
                          description: The target's kind.
                          type: string
                        message:
                          description: The cause and the remedy.
                          type: string
                        name:
                          description: The target's name.
                          type: string
                        namespace:
                          description: The target's namespace, if it has one.
                          type: string
                        reason:
                          description: The cause, as one CamelCase word.
                          type: string
                      required:
                      - kind
                      - message
                      - name
                      - reason
                      type: object
                    type: array
                  held:
                    description: How many copies are no longer wanted, and stay because
                      of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: 'With `onConflict: Skip`: how many namespaces keep
                      an object of their own. They are not part of `desired`.'
                    format: int64
                    type: integer
                  synced:
                    description: How many of them hold the current content.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: WebhookCertificate
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: clusterconfigmaps.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: ClusterConfigMap
    plural: clusterconfigmaps
    shortNames:
    - kccm
    singular: clusterconfigmap
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.targets.synced
      name: Synced
      type: integer
    - jsonPath: .status.targets.desired
      name: Desired
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies one ConfigMap to many namespaces, and keeps the copies
          current.
        properties:
          spec:
            description: Which ConfigMap to copy, and where to.
            properties:
              source:
                description: The ConfigMap to copy. It is never written.
                properties:
                  annotations:
                    description: 'The annotations to copy, written like `labels`.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: 'The keys to copy. Each must exist. Default: all.'
                    items:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: 'The labels to copy, in which `*` is any run of characters.
                      No `*` matches a key by which a tool tracks or copies objects.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The ConfigMap's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: The ConfigMap's namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: 'Stop every write to the copies, repairs included. Status
                  still says what is due. Default: false.'
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  adoptExisting:
                    description: 'Take over an object of the same name that no controller
                      owns, keeping its UID. Default: false.'
                    type: boolean
                  adoptPredecessor:
                    description: 'Take over the copies of the other tool that this
                      object replaces, and nothing else. Default: false.'
                    type: boolean
                  deletionPolicy:
                    description: '`Delete` (the default) removes what was written
                      when this object is deleted. `Retain` leaves it.'
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for every copy.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: 'The name of every copy. Default: this object''s
                      name. After a change, each old copy goes once the new one exists.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespaces:
                    description: The namespaces that get a copy. Every part that is
                      given must hold.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run
                          of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      selector:
                        description: Labels that the Namespace must have.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Terms that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  items:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              type: string
                            description: Labels that must all be present with these
                              values.
                            maxProperties: 64
                            type: object
                            x-kubernetes-validations:
                            - message: every key must be a name such as team or example.com/team
                              rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'set names or selector; every namespace is names: ["*"]'
                      rule: has(self.names) || has(self.selector)
                    - message: 'the selector has no term, so it would match every
                        namespace. Add one, or remove the selector; every namespace
                        is names: ["*"]'
                      optionalOldSelf: true
                      rule: '!has(self.selector) || size(self.selector.?matchLabels.orValue({}))
                        + size(self.selector.?matchExpressions.orValue([])) > 0 ||
                        (oldSelf.hasValue() && oldSelf.value() == self)'
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object
                      of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: 'Create nothing, and fill each placeholder in `namespaces`
                      whose annotation `killick.dev/fill-from` names this object.
                      A placeholder gets only data. Default: false.'
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: 'How many copies may be removed within ten minutes:
                      a count such as 10, or a share such as "10%". Above it, removals
                      wait for `killick approve`. Default: the operator''s, which
                      is 10 or 10%, whichever is more.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%"
                        of at most 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 999999999 :
                        self.matches(''^([0-9]{1,9}|(100|[1-9]?[0-9])%)$'')'
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    description: For a key of the source, its name in the copies.
                      Each must be among the keys that are copied.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: two keys may not get the same name
                      rule: self.all(a, self.exists_one(b, self[a] == self[b]))
                required:
                - namespaces
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - source
            - target
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: Which version of the source has arrived where.
            properties:
              conditions:
                description: '`Ready` and `SourcesReady`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              instance:
                description: For a SyncedConfigMap, the `--instance` of the operator
                  that wrote this status, or empty if that has none. One with `--namespaces`
                  leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals
                      are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits
                          of a hash of its name and UID.
                        type: string
                      token:
                        description: The hold's token.
                        type: string
                    required:
                    - copies
                    - token
                    type: object
                  hold:
                    description: Set while the limit holds removals back.
                    properties:
                      copies:
                        description: How many copies there were then. A limit in percent
                          is a share of these.
                        format: int64
                        type: integer
                      count:
                        description: How many removals it holds.
                        format: int64
                        type: integer
                      first:
                        description: At most 20 of the copies that would go.
                        items:
                          type: string
                        type: array
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      token:
                        description: The value of the annotation `killick.dev/approve-removal`
                          that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes
                      count towards the limit.
                    items:
                      description: Copies that were removed at about the same time.
                      properties:
                        count:
                          description: How many.
                          format: int64
                          type: integer
                        time:
                          description: When, rounded up to half a minute.
                          format: date-time
                          type: string
                      required:
                      - count
                      - time
                      type: object
                    type: array
                type: object
              sourceVersion:
                description: The `resourceVersion` of the source that the copies were
                  made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: 'For a kind that needs consent: how many of the namespaces
                      that its names allow do not consent, whatever its selector says.
                      They are not part of `desired`.'
                    format: int64
                    type: integer
                  desired:
                    description: How many targets there should be.
                    format: int64
                    type: integer
                  failures:
                    description: At most 10 of the targets that could not be written.
                    items:
                      description: A target that could not be written.
                      properties:
                        kind:
                          description: The target's kind.
                          type: string
                        message:
                          description: The cause and the remedy.
                          type: string
                        name:
                          description: The target's name.
                          type: string
                        namespace:
                          description: The target's namespace, if it has one.
                          type: string
                        reason:
                          description: The cause, as one CamelCase word.
                          type: string
                      required:
                      - kind
                      - message
                      - name
                      - reason
                      type: object
                    type: array
                  held:
                    description: How many copies are no longer wanted, and stay because
                      of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: 'With `onConflict: Skip`: how many namespaces keep
                      an object of their own. They are not part of `desired`.'
                    format: int64
                    type: integer
                  synced:
                    description: How many of them hold the current content.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: ClusterConfigMap
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: syncedconfigmaps.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: SyncedConfigMap
    plural: syncedconfigmaps
    shortNames:
    - kscm
    singular: syncedconfigmap
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.targets.synced
      name: Synced
      type: integer
    - jsonPath: .status.targets.desired
      name: Desired
      type: integer
    - jsonPath: .status.targets.declined
      name: Declined
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies a ConfigMap of its own namespace to the namespaces that
          consent, and keeps the copies current.
        properties:
          spec:
            description: Which ConfigMap of this namespace to offer, and to whom.
            properties:
              source:
                description: The ConfigMap to copy, in this namespace. It is never
                  written.
                properties:
                  annotations:
                    description: 'The annotations to copy, written like `labels`.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: 'The keys to copy. Each must exist. Default: all.'
                    items:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: 'The labels to copy, in which `*` is any run of characters.
                      No `*` matches a key by which a tool tracks or copies objects.
                      Default: none.'
                    items:
                      maxLength: 317
                      pattern: ^[-./_a-zA-Z0-9*]+$
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The ConfigMap's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: 'Stop every write to the copies, repairs included. Status
                  still says what is due. Default: false.'
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  deletionPolicy:
                    description: '`Delete` (the default) removes what was written
                      when this object is deleted. `Retain` leaves it.'
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for the copies in namespaces
                      whose consent names the copy, as `SENDER/configmap/NAME`.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: 'The name of every copy. Default: this object''s
                      name. After a change, each old copy goes once the new one exists.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespaces:
                    description: The namespaces that are offered a copy. Every part
                      that is given must hold. A namespace gets the copy only if its
                      annotation `killick.dev/accept-from` names this one.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run
                          of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      selector:
                        description: Labels that the Namespace must have.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Terms that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  items:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              type: string
                            description: Labels that must all be present with these
                              values.
                            maxProperties: 64
                            type: object
                            x-kubernetes-validations:
                            - message: every key must be a name such as team or example.com/team
                              rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'set names or selector; every namespace is names: ["*"]'
                      rule: has(self.names) || has(self.selector)
                    - message: 'the selector has no term, so it would match every
                        namespace. Add one, or remove the selector; every namespace
                        is names: ["*"]'
                      optionalOldSelf: true
                      rule: '!has(self.selector) || size(self.selector.?matchLabels.orValue({}))
                        + size(self.selector.?matchExpressions.orValue([])) > 0 ||
                        (oldSelf.hasValue() && oldSelf.value() == self)'
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object
                      of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: 'Create nothing, and fill each placeholder in `namespaces`
                      whose annotation `killick.dev/fill-from` names this object.
                      A placeholder gets only data. Default: false.'
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: 'How many copies may be removed within ten minutes:
                      a count such as 10, or a share such as "10%". Above it, removals
                      wait for `killick approve`. Default: the operator''s, which
                      is 10 or 10%, whichever is more.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%"
                        of at most 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 999999999 :
                        self.matches(''^([0-9]{1,9}|(100|[1-9]?[0-9])%)$'')'
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                    description: For a key of the source, its name in the copies.
                      Each must be among the keys that are copied.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: two keys may not get the same name
                      rule: self.all(a, self.exists_one(b, self[a] == self[b]))
                required:
                - namespaces
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - source
            - target
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: Which version of the source has arrived where.
            properties:
              conditions:
                description: '`Ready` and `SourcesReady`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              instance:
                description: For a SyncedConfigMap, the `--instance` of the operator
                  that wrote this status, or empty if that has none. One with `--namespaces`
                  leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals
                      are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits
                          of a hash of its name and UID.
                        type: string
                      token:
                        description: The hold's token.
                        type: string
                    required:
                    - copies
                    - token
                    type: object
                  hold:
                    description: Set while the limit holds removals back.
                    properties:
                      copies:
                        description: How many copies there were then. A limit in percent
                          is a share of these.
                        format: int64
                        type: integer
                      count:
                        description: How many removals it holds.
                        format: int64
                        type: integer
                      first:
                        description: At most 20 of the copies that would go.
                        items:
                          type: string
                        type: array
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      token:
                        description: The value of the annotation `killick.dev/approve-removal`
                          that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes
                      count towards the limit.
                    items:
                      description: Copies that were removed at about the same time.
                      properties:
                        count:
                          description: How many.
                          format: int64
                          type: integer
                        time:
                          description: When, rounded up to half a minute.
                          format: date-time
                          type: string
                      required:
                      - count
                      - time
                      type: object
                    type: array
                type: object
              sourceVersion:
                description: The `resourceVersion` of the source that the copies were
                  made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: 'For a kind that needs consent: how many of the namespaces
                      that its names allow do not consent, whatever its selector says.
                      They are not part of `desired`.'
                    format: int64
                    type: integer
                  desired:
                    description: How many targets there should be.
                    format: int64
                    type: integer
                  failures:
                    description: At most 10 of the targets that could not be written.
                    items:
                      description: A target that could not be written.
                      properties:
                        kind:
                          description: The target's kind.
                          type: string
                        message:
                          description: The cause and the remedy.
                          type: string
                        name:
                          description: The target's name.
                          type: string
                        namespace:
                          description: The target's namespace, if it has one.
                          type: string
                        reason:
                          description: The cause, as one CamelCase word.
                          type: string
                      required:
                      - kind
                      - message
                      - name
                      - reason
                      type: object
                    type: array
                  held:
                    description: How many copies are no longer wanted, and stay because
                      of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: 'With `onConflict: Skip`: how many namespaces keep
                      an object of their own. They are not part of `desired`.'
                    format: int64
                    type: integer
                  synced:
                    description: How many of them hold the current content.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: SyncedConfigMap
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: syncedbundles.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: SyncedBundle
    plural: syncedbundles
    shortNames:
    - ksb
    singular: syncedbundle
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.certificates
      name: Certificates
      type: integer
    - jsonPath: .status.targets.synced
      name: Synced
      type: integer
    - jsonPath: .status.targets.desired
      name: Desired
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Gathers CA certificates and delivers them to its own namespace,
          or to others that consent.
        properties:
          spec:
            description: Which certificates to gather, and where to deliver them.
            properties:
              drop:
                description: Certificates to leave out.
                properties:
                  expired:
                    description: 'Leave out each certificate from the moment it expires.
                      Default: false.'
                    type: boolean
                  fingerprints:
                    description: The SHA-256 fingerprints of certificates to leave
                      out, in any letter case and with or without colons. They go
                      at once, also from `defaultCAs`, despite `keepRemovedFor` and
                      while a source is broken.
                    items:
                      maxLength: 95
                      pattern: ^[0-9A-Fa-f]{2}(:?[0-9A-Fa-f]{2}){31}$
                      type: string
                    maxItems: 1000
                    type: array
                  nonCA:
                    description: 'Leave out certificates that are no CA. Default:
                      false.'
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              keepRemovedFor:
                description: How long a certificate that leaves the sources stays
                  in the bundle, such as `24h`. One from `defaultCAs` never stays.
                  Shortening or removing this purges at once.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
              sources:
                description: Where the certificates come from. A bundle never reads
                  its own targets.
                items:
                  description: One source of certificates.
                  properties:
                    clusterTrustBundle:
                      description: ClusterTrustBundles.
                      properties:
                        name:
                          description: The name of one ClusterTrustBundle.
                          maxLength: 1024
                          pattern: ^[a-z0-9]([-.:a-z0-9]*[a-z0-9])?$
                          type: string
                        selector:
                          description: 'Narrows the signer''s ClusterTrustBundles
                            by label. Default: all of them.'
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or
                                  example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        signerName:
                          description: The signer whose ClusterTrustBundles to read.
                          maxLength: 571
                          pattern: ^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)+/[a-z0-9][-.a-z0-9]*$
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set either name, or signerName with an optional selector
                        rule: 'has(self.name) ? !has(self.signerName) && !has(self.selector)
                          : has(self.signerName)'
                    configMap:
                      description: Keys of ConfigMaps of this namespace.
                      properties:
                        key:
                          description: 'The key in `data` or `binaryData`, in which
                            `*` is any run of characters. Default: every key.'
                          maxLength: 253
                          nullable: true
                          pattern: ^[-._a-zA-Z0-9*]+$
                          type: string
                        name:
                          description: The name of one ConfigMap.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        selector:
                          description: The labels of any number of ConfigMaps. It
                            needs at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or
                                  example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set exactly one of name and selector
                        rule: has(self.name) != has(self.selector)
                    defaultCAs:
                      description: Mozilla's roots, which are built in, or the operator's
                        `--default-cas` file. Write `{}`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    inline:
                      description: Certificates as PEM text.
                      type: string
                    optional:
                      description: 'The source may be absent, match nothing or be
                        empty, and is picked up when it appears. Default: false.'
                      type: boolean
                    secret:
                      description: One key of Secrets of this namespace.
                      properties:
                        key:
                          description: The one key to read. It takes no `*`, so that
                            no private key is read by accident.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        name:
                          description: The name of one Secret.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        selector:
                          description: The labels of any number of Secrets. It needs
                            at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                  operator:
                                    description: How the label relates to the values.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist
                                    take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                type: string
                              description: Labels that must all be present with these
                                values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or
                                  example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - key
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set exactly one of name and selector
                        rule: has(self.name) != has(self.selector)
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: set exactly one of defaultCAs, configMap, secret, clusterTrustBundle
                      and inline
                    rule: '[has(self.defaultCAs), has(self.configMap), has(self.secret),
                      has(self.clusterTrustBundle), has(self.inline)].exists_one(x,
                      x)'
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: the selector of a configMap or secret source has no term,
                    so it would trust everything in its namespace. Add one, or use
                    name
                  optionalOldSelf: true
                  rule: self.all(s, (!s.?configMap.selector.hasValue() || size(s.configMap.selector.?matchLabels.orValue({}))
                    + size(s.configMap.selector.?matchExpressions.orValue([])) > 0)
                    && (!s.?secret.selector.hasValue() || size(s.secret.selector.?matchLabels.orValue({}))
                    + size(s.secret.selector.?matchExpressions.orValue([])) > 0))
                    || (oldSelf.hasValue() && oldSelf.value() == self)
              suspend:
                description: 'Stop every write to the copies, repairs included. Status
                  still says what is due. Default: false.'
                type: boolean
              target:
                description: Where the bundle goes.
                properties:
                  configMap:
                    description: The keys of a ConfigMap in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with
                        `capath` one for each certificate.
                      properties:
                        format:
                          description: 'The encoding. Default: `jks` for a key that
                            ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise
                            `pem`.'
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        password:
                          description: 'The store''s password. It guards nothing secret.
                            Default: `changeit` for `jks`, and none for `pkcs12`.'
                          maxLength: 128
                          type: string
                        profile:
                          description: 'The algorithms of a `pkcs12` store that has
                            a password. Default: `Modern2023`.'
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names
                          its keys itself
                        rule: has(self.key) != (has(self.format) && self.format ==
                          'capath')
                      - message: password needs format jks or pkcs12
                        rule: '!has(self.password) || (has(self.format) ? self.format
                          in [''jks'', ''pkcs12''] : has(self.key) && self.key.matches(''(?i)[.](jks|p12|pfx)$''))'
                      - message: profile needs format pkcs12
                        rule: '!has(self.profile) || (has(self.format) ? self.format
                          == ''pkcs12'' : has(self.key) && self.key.matches(''(?i)[.](p12|pfx)$''))'
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: 'self.all(a, self.exists_one(b, has(a.key) ? has(b.key)
                        && a.key == b.key : !has(b.key)))'
                  deletionPolicy:
                    description: '`Delete` (the default) removes what was written
                      when this object is deleted. `Retain` leaves it.'
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for every copy.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: 'The name of every copy. Default: this object''s
                      name. After a change, each old copy goes once the new one exists.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespaces:
                    description: 'The namespaces that are offered the bundle. One
                      gets it only if its annotation `killick.dev/accept-from` agrees.
                      Default: this namespace alone.'
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run
                          of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: ^[-a-z0-9*]+$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      selector:
                        description: Labels that the Namespace must have.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Terms that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  items:
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              type: string
                            description: Labels that must all be present with these
                              values.
                            maxProperties: 64
                            type: object
                            x-kubernetes-validations:
                            - message: every key must be a name such as team or example.com/team
                              rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'set names or selector; every namespace is names: ["*"]'
                      rule: has(self.names) || has(self.selector)
                    - message: 'the selector has no term, so it would match every
                        namespace. Add one, or remove the selector; every namespace
                        is names: ["*"]'
                      optionalOldSelf: true
                      rule: '!has(self.selector) || size(self.selector.?matchLabels.orValue({}))
                        + size(self.selector.?matchExpressions.orValue([])) > 0 ||
                        (oldSelf.hasValue() && oldSelf.value() == self)'
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object
                      of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: 'Create nothing, and fill each placeholder in `namespaces`
                      whose annotation `killick.dev/fill-from` names this object.
                      A placeholder gets only data. Default: false.'
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: 'How many copies may be removed within ten minutes:
                      a count such as 10, or a share such as "10%". Above it, removals
                      wait for `killick approve`. Default: the operator''s, which
                      is 10 or 10%, whichever is more.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%"
                        of at most 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 999999999 :
                        self.matches(''^([0-9]{1,9}|(100|[1-9]?[0-9])%)$'')'
                  secret:
                    description: The keys of a Secret in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with
                        `capath` one for each certificate.
                      properties:
                        format:
                          description: 'The encoding. Default: `jks` for a key that
                            ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise
                            `pem`.'
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                        password:
                          description: 'The store''s password. It guards nothing secret.
                            Default: `changeit` for `jks`, and none for `pkcs12`.'
                          maxLength: 128
                          type: string
                        profile:
                          description: 'The algorithms of a `pkcs12` store that has
                            a password. Default: `Modern2023`.'
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names
                          its keys itself
                        rule: has(self.key) != (has(self.format) && self.format ==
                          'capath')
                      - message: password needs format jks or pkcs12
                        rule: '!has(self.password) || (has(self.format) ? self.format
                          in [''jks'', ''pkcs12''] : has(self.key) && self.key.matches(''(?i)[.](jks|p12|pfx)$''))'
                      - message: profile needs format pkcs12
                        rule: '!has(self.profile) || (has(self.format) ? self.format
                          == ''pkcs12'' : has(self.key) && self.key.matches(''(?i)[.](p12|pfx)$''))'
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: 'self.all(a, self.exists_one(b, has(a.key) ? has(b.key)
                        && a.key == b.key : !has(b.key)))'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: set at least one of configMap and secret
                  rule: has(self.configMap) || has(self.secret)
            required:
            - sources
            - target
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: What a bundle holds, and where it has arrived.
            properties:
              certificates:
                description: How many certificates the bundle holds.
                format: int64
                type: integer
              conditions:
                description: '`Ready` and `SourcesReady`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              defaultCAVersion:
                description: The version of the default roots, if the bundle uses
                  them.
                type: string
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              digest:
                description: The SHA-256 of the PEM, in hex. Wait for it, and for
                  Ready, before a server moves to a new root.
                type: string
              earliestExpiry:
                description: When the first certificate of the bundle expires.
                format: date-time
                type: string
              instance:
                description: For a SyncedBundle, the `--instance` of the operator
                  that wrote this status, or empty if that has none.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              ownExpiry:
                description: When the first of your own certificates expires, leaving
                  out default and retained ones. With `drop.expired`, when the last
                  of them does.
                format: date-time
                type: string
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals
                      are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits
                          of a hash of its name and UID.
                        type: string
                      token:
                        description: The hold's token.
                        type: string
                    required:
                    - copies
                    - token
                    type: object
                  hold:
                    description: Set while the limit holds removals back.
                    properties:
                      copies:
                        description: How many copies there were then. A limit in percent
                          is a share of these.
                        format: int64
                        type: integer
                      count:
                        description: How many removals it holds.
                        format: int64
                        type: integer
                      first:
                        description: At most 20 of the copies that would go.
                        items:
                          type: string
                        type: array
                      since:
                        description: When it began.
                        format: date-time
                        type: string
                      token:
                        description: The value of the annotation `killick.dev/approve-removal`
                          that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes
                      count towards the limit.
                    items:
                      description: Copies that were removed at about the same time.
                      properties:
                        count:
                          description: How many.
                          format: int64
                          type: integer
                        time:
                          description: When, rounded up to half a minute.
                          format: date-time
                          type: string
                      required:
                      - count
                      - time
                      type: object
                    type: array
                type: object
              retained:
                description: Certificates that have left the sources and that `keepRemovedFor`
                  still holds.
                items:
                  description: A certificate that has left the sources and is still
                    delivered.
                  properties:
                    sha256:
                      description: The SHA-256 of its DER, in hex.
                      type: string
                    subject:
                      description: The certificate's subject.
                      type: string
                    until:
                      description: When it leaves the bundle.
                      format: date-time
                      type: string
                  required:
                  - sha256
                  - subject
                  type: object
                type: array
              skipped:
                description: At most 20 of the certificates and keys that were left
                  out.
                items:
                  description: A certificate or key that was left out.
                  properties:
                    reason:
                      description: Why it was left out.
                      type: string
                    sha256:
                      description: The SHA-256 of its DER, in hex.
                      type: string
                    source:
                      description: The source that holds it.
                      type: string
                    subject:
                      description: The certificate's subject. Absent for a key that
                        holds no certificate.
                      type: string
                    target:
                      description: The one target that it was left out of. Absent
                        if it was left out of all.
                      type: string
                  required:
                  - reason
                  type: object
                type: array
              skippedCount:
                description: How many were left out in all.
                format: int64
                type: integer
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: 'For a kind that needs consent: how many of the namespaces
                      that its names allow do not consent, whatever its selector says.
                      They are not part of `desired`.'
                    format: int64
                    type: integer
                  desired:
                    description: How many targets there should be.
                    format: int64
                    type: integer
                  failures:
                    description: At most 10 of the targets that could not be written.
                    items:
                      description: A target that could not be written.
                      properties:
                        kind:
                          description: The target's kind.
                          type: string
                        message:
                          description: The cause and the remedy.
                          type: string
                        name:
                          description: The target's name.
                          type: string
                        namespace:
                          description: The target's namespace, if it has one.
                          type: string
                        reason:
                          description: The cause, as one CamelCase word.
                          type: string
                      required:
                      - kind
                      - message
                      - name
                      - reason
                      type: object
                    type: array
                  held:
                    description: How many copies are no longer wanted, and stay because
                      of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: 'With `onConflict: Skip`: how many namespaces keep
                      an object of their own. They are not part of `desired`.'
                    format: int64
                    type: integer
                  synced:
                    description: How many of them hold the current content.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: SyncedBundle
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: killick/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: generatedsecrets.killick.dev
spec:
  group: killick.dev
  names:
    categories:
    - killick
    kind: GeneratedSecret
    plural: generatedsecrets
    shortNames:
    - kgs
    singular: generatedsecret
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.binding.name
      name: Secret
      type: string
    - jsonPath: .status.generatedAt
      name: Generated
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Makes passwords, keys and a certificate once, in one Secret,
          and replaces them only when asked to.
        properties:
          spec:
            description: What to generate, and when to generate it anew.
            properties:
              certificate:
                description: Makes `tls.crt`, `tls.key` and `ca.crt`, and renews them.
                properties:
                  algorithm:
                    description: '`ECDSA` (the default), `Ed25519` or `RSA`.'
                    enum:
                    - Ed25519
                    - ECDSA
                    - RSA
                    type: string
                  bits:
                    description: For ECDSA 256 (the default), 384 or 521. For RSA
                      2048, 3072 (the default) or 4096.
                    format: int64
                    type: integer
                  commonName:
                    description: 'The subject''s CN. Default: this object''s name.'
                    maxLength: 64
                    minLength: 1
                    type: string
                  dnsNames:
                    description: The DNS names that it is valid for.
                    items:
                      maxLength: 253
                      pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 100
                    type: array
                  ipAddresses:
                    description: The IP addresses that it is valid for.
                    items:
                      anyOf:
                      - format: ipv4
                      - format: ipv6
                      type: string
                    maxItems: 100
                    type: array
                  isCA:
                    description: 'It may sign other certificates. Default: false.'
                    type: boolean
                  issuer:
                    description: 'Who signs it. Default: it signs itself.'
                    nullable: true
                    properties:
                      secret:
                        description: The Secret that has the CA's `tls.crt` and `tls.key`,
                          or else `crt.pem` and `key.pem`.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      settle:
                        description: 'How long a new CA is only trusted, in `ca.crt`,
                          before it signs this certificate. Default: `15m`.'
                        maxLength: 32
                        pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                        type: string
                        x-kubernetes-validations:
                        - message: must be at most 876000h
                          rule: duration(self) <= duration('876000h')
                    required:
                    - secret
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  keys:
                    description: Other names for `tls.crt` and `tls.key`. The Secret's
                      type then defaults to `Opaque`.
                    properties:
                      certificate:
                        description: In place of `tls.crt`.
                        maxLength: 244
                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                        type: string
                        x-kubernetes-validations:
                        - message: may not end in .previous, which is where a rotation
                            keeps the old value
                          rule: '!self.endsWith(''.previous'')'
                      privateKey:
                        description: In place of `tls.key`.
                        maxLength: 244
                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                        type: string
                        x-kubernetes-validations:
                        - message: may not end in .previous, which is where a rotation
                            keeps the old value
                          rule: '!self.endsWith(''.previous'')'
                    required:
                    - certificate
                    - privateKey
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  lifetime:
                    description: 'It is renewed after two thirds of this, and never
                      outlasts its issuer. Default: `2160h`, or for a CA `87600h`.'
                    maxLength: 32
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                    - message: must be at least 3s
                      rule: duration(self) >= duration('3s')
                  organizations:
                    description: The subject's O.
                    items:
                      maxLength: 64
                      minLength: 1
                      type: string
                    maxItems: 16
                    type: array
                  uris:
                    description: The URIs that it is valid for, such as a SPIFFE ID.
                    items:
                      maxLength: 2048
                      pattern: ^[a-zA-Z][-+.a-zA-Z0-9]*:[!-~]+$
                      type: string
                    maxItems: 100
                    type: array
                  usages:
                    description: 'Any of `server` and `client`. Default: `server`.
                      A CA takes none.'
                    items:
                      description: A side of a TLS connection.
                      enum:
                      - server
                      - client
                      type: string
                    maxItems: 2
                    minItems: 1
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: bits must be 256, 384 or 521 for ECDSA (the default), and
                    2048, 3072 or 4096 for RSA; Ed25519 takes none
                  rule: '!has(self.bits) || (self.?algorithm.orValue(''ECDSA'') ==
                    ''ECDSA'' ? self.bits in [256, 384, 521] : self.algorithm == ''RSA''
                    && self.bits in [2048, 3072, 4096])'
                - message: a CA takes no usages
                  rule: '!has(self.usages) || !self.?isCA.orValue(false)'
              keepPreviousFor:
                description: 'How long a replaced value stays as `KEY.previous`, and
                  a replaced CA in `ca.crt`. Default: until the next rotation, or
                  with a CA `24h`.'
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
              rotateEvery:
                description: 'Replace every generated value this long after it was
                  made. Default: never.'
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
                - message: must be at least 3s
                  rule: duration(self) >= duration('3s')
              suspend:
                description: 'Stop every write to the Secret, renewals included. Status
                  still says what is due. Default: false.'
                type: boolean
              target:
                description: The Secret.
                properties:
                  adoptExisting:
                    description: 'Take over a Secret of that name that no controller
                      owns. Its values stay, and only missing keys are generated.
                      Default: false.'
                    type: boolean
                  adoptPredecessor:
                    description: 'The same, only for the Secret of secretgen-controller''s
                      Password, RSAKey, SSHKey or Certificate of this object''s name.
                      Default: false.'
                    type: boolean
                  deletionPolicy:
                    description: '`Retain` (the default) leaves the Secret when this
                      object is deleted. `Delete` removes it, and the values are lost.'
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Its labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/`
                          are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: 'Its name. A new name starts a new Secret with new
                      values, and the old one stays. Default: this object''s name.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  type:
                    description: 'Its type, which can never change. Default: `Opaque`,
                      or with a certificate `kubernetes.io/tls`.'
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token
                        and bootstrap.kubernetes.io/token
                      rule: '!(self in [''kubernetes.io/service-account-token'', ''bootstrap.kubernetes.io/token''])'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              values:
                description: The Secret's keys. One that leaves this list stays in
                  the Secret.
                items:
                  description: One key of the Secret, and exactly one way to get its
                    value.
                  properties:
                    key:
                      description: The key.
                      maxLength: 244
                      pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                      type: string
                      x-kubernetes-validations:
                      - message: may not end in .previous, which is where a rotation
                          keeps the old value
                        rule: '!self.endsWith(''.previous'')'
                    literal:
                      description: This text. It follows the spec, and anyone who
                        may read this object can read it.
                      maxLength: 65536
                      type: string
                    password:
                      description: A password.
                      properties:
                        digits:
                          description: 'The least number of digits. Default: 0.'
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                        length:
                          description: 'How many characters it has. Default: 32.'
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 1 to 4096
                            rule: self >= 1 && self <= 4096
                        lower:
                          description: 'The least number of lower-case letters. Default:
                            0.'
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                        symbolSet:
                          description: 'The symbols. Default: `-._~`, which need no
                            escaping in a URL.'
                          maxLength: 64
                          minLength: 1
                          pattern: ^[!-/:-@\[-`{-~]+$
                          type: string
                        symbols:
                          description: 'The least number of symbols. Default: 0, with
                            which it has none.'
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                        upper:
                          description: 'The least number of upper-case letters. Default:
                            0.'
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: digits, upper, lower and symbols together must be
                          at most length (default 32)
                        rule: self.?digits.orValue(0) + self.?upper.orValue(0) + self.?lower.orValue(0)
                          + self.?symbols.orValue(0) <= self.?length.orValue(32)
                    privateKey:
                      description: A private key in PKCS#8 PEM. The default algorithm
                        is `ECDSA`.
                      properties:
                        algorithm:
                          description: '`Ed25519`, `ECDSA` or `RSA`.'
                          enum:
                          - Ed25519
                          - ECDSA
                          - RSA
                          type: string
                        bits:
                          description: For ECDSA 256 (the default), 384 or 521. For
                            RSA 2048, 3072 (the default) or 4096.
                          format: int64
                          type: integer
                        publicKey:
                          description: 'The key of the Secret that gets the public
                            key. Default: none does.'
                          maxLength: 244
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not end in .previous, which is where a rotation
                              keeps the old value
                            rule: '!self.endsWith(''.previous'')'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: bits must be 256, 384 or 521 for ECDSA (the default),
                          and 2048, 3072 or 4096 for RSA; Ed25519 takes none
                        rule: '!has(self.bits) || (self.?algorithm.orValue(''ECDSA'')
                          == ''ECDSA'' ? self.bits in [256, 384, 521] : self.algorithm
                          == ''RSA'' && self.bits in [2048, 3072, 4096])'
                    random:
                      description: Random bytes.
                      properties:
                        bytes:
                          description: 'How many. Default: 32.'
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 1 to 4096
                            rule: self >= 1 && self <= 4096
                        encoding:
                          description: '`hex`, `base64` (the default), `base64url`
                            (with no padding), `raw`, or `uuid` (version 4).'
                          enum:
                          - hex
                          - base64
                          - base64url
                          - raw
                          - uuid
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: a uuid takes no bytes
                        rule: '!has(self.bytes) || self.?encoding.orValue('''') !=
                          ''uuid'''
                    sshKey:
                      description: A private key in OpenSSH's format. The default
                        algorithm is `Ed25519`.
                      properties:
                        algorithm:
                          description: '`Ed25519`, `ECDSA` or `RSA`.'
                          enum:
                          - Ed25519
                          - ECDSA
                          - RSA
                          type: string
                        bits:
                          description: For ECDSA 256 (the default), 384 or 521. For
                            RSA 2048, 3072 (the default) or 4096.
                          format: int64
                          type: integer
                        publicKey:
                          description: 'The key of the Secret that gets the public
                            key. Default: none does.'
                          maxLength: 244
                          pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not end in .previous, which is where a rotation
                              keeps the old value
                            rule: '!self.endsWith(''.previous'')'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: bits must be 256, 384 or 521 for ECDSA, and 2048,
                          3072 or 4096 for RSA; Ed25519 (the default) takes none
                        rule: '!has(self.bits) || (self.?algorithm.orValue('''') ==
                          ''ECDSA'' ? self.bits in [256, 384, 521] : self.?algorithm.orValue('''')
                          == ''RSA'' && self.bits in [2048, 3072, 4096])'
                  required:
                  - key
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: set exactly one of literal, password, random, sshKey
                      and privateKey. One with no fields is written {}
                    rule: '[has(self.literal), has(self.password), has(self.random),
                      has(self.sshKey), has(self.privateKey)].exists_one(x, x)'
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: each key may appear once
                  rule: self.all(a, self.exists_one(b, a.key == b.key))
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: set at least one of values and certificate
              rule: has(self.certificate) || (has(self.values) && size(self.values)
                > 0)
          status:
            default:
              observedGeneration: -1
            description: How a GeneratedSecret stands.
            properties:
              binding:
                description: The Secret, as servicebinding.io expects it of a provisioned
                  service.
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                required:
                - name
                type: object
              certificateExpiry:
                description: When the certificate expires.
                format: date-time
                type: string
              conditions:
                description: '`Ready`.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the remedy.
                      type: string
                    observedGeneration:
                      description: The `metadata.generation` that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain`
                  only once no Secret would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              generatedAt:
                description: When the values were first made or adopted, or last rotated.
                format: date-time
                type: string
              nextRotation:
                description: When `rotateEvery` next replaces them.
                format: date-time
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              observedRotate:
                description: The last value of the annotation `killick.dev/rotate`
                  that has been dealt with.
                type: string
            type: object
        required:
        - spec
        title: GeneratedSecret
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: killick/templates/rbac/aggregated.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: killick-edit
  labels:
    app.kubernetes.io/name: killick
    app.kubernetes.io/instance: "killick"
    app.kubernetes.io/version: "0.1.0"
    # Kubernetes passes the rules of view on to edit, and those of edit to admin.
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [killick.dev]
    resources: [generatedsecrets, secrettemplates, syncedbundles, syncedconfigmaps, syncedsecrets, webhookcertificates]
    verbs: [create, update, patch, delete, deletecollection]
---
# Source: killick/templates/rbac/aggregated.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: killick-view
  labels:
    app.kubernetes.io/name: killick
    app.kubernetes.io/instance: "killick"
    app.kubernetes.io/version: "0.1.0"
    # Kubernetes passes the rules of view on to edit, and those of edit to admin.
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [killick.dev]
    resources: [generatedsecrets, secrettemplates, syncedbundles, syncedconfigmaps, syncedsecrets, webhookcertificates]
    verbs: [get, list, watch]

---
# Source: killick/templates/rbac/bundles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-cluster-bundle
rules:
  - apiGroups: [killick.dev]
    resources: [clusterbundles]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [clusterbundles/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [clusterbundles/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [get, list, watch, create, update, delete]
---
# Source: killick/templates/rbac/bundles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-synced-bundle
rules:
  - apiGroups: [killick.dev]
    resources: [syncedbundles]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [syncedbundles/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [syncedbundles/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [get, list, watch]
---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-cluster-config-map
rules:
  - apiGroups: [killick.dev]
    resources: [clusterconfigmaps]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [clusterconfigmaps/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [clusterconfigmaps/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-cluster-secret
rules:
  - apiGroups: [killick.dev]
    resources: [clustersecrets]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [clustersecrets/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [clustersecrets/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-synced-config-map
rules:
  - apiGroups: [killick.dev]
    resources: [syncedconfigmaps]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [syncedconfigmaps/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [syncedconfigmaps/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-synced-secret
rules:
  - apiGroups: [killick.dev]
    resources: [syncedsecrets]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [syncedsecrets/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [syncedsecrets/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
---
# Source: killick/templates/rbac/generated-secret.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-generated-secret
rules:
  # It patches the annotation that records which keys were generated.
  - apiGroups: [killick.dev]
    resources: [generatedsecrets]
    verbs: [get, list, watch, patch]
  - apiGroups: [killick.dev]
    resources: [generatedsecrets/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [generatedsecrets/finalizers]
    verbs: [update]
  # Kubernetes asks `delete` of whoever changes the owner of an existing Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
---
# Source: killick/templates/rbac/lease-readers.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: killick-lease-readers
  labels:
    app.kubernetes.io/name: killick
    app.kubernetes.io/instance: "killick"
    app.kubernetes.io/version: "0.1.0"
rules:
  # A list by name, since the command line does not know the operator's namespace.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [killick]
    verbs: [list]
---
# Source: killick/templates/rbac/operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-events
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
# Source: killick/templates/rbac/secret-template.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-secret-template
rules:
  - apiGroups: [killick.dev]
    resources: [secrettemplates]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [secrettemplates/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [secrettemplates/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
  # A change to a ConfigMap that is an input triggers a render.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  # Inputs are read with the rights of the template's ServiceAccount.
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
---
# Source: killick/templates/rbac/webhook-certificate.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-webhook-certificate
rules:
  - apiGroups: [killick.dev]
    resources: [webhookcertificates]
    verbs: [get, list, watch]
  - apiGroups: [killick.dev]
    resources: [webhookcertificates/status]
    verbs: [update]
  # An ownerReference with blockOwnerDeletion needs this.
  - apiGroups: [killick.dev]
    resources: [webhookcertificates/finalizers]
    verbs: [update]
  # Kubernetes asks `delete` of whoever changes the owner of an existing Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
  # The policy operator-webhooks holds `patch` to caBundle, on objects that ask for it.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, list, watch, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch, patch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list, watch, patch]
---
# Source: killick/templates/rbac/bundles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-cluster-bundle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-cluster-bundle}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}
---
# Source: killick/templates/rbac/bundles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-synced-bundle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-synced-bundle}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}

---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-cluster-config-map
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-cluster-config-map}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}
---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-cluster-secret
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-cluster-secret}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}
---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-synced-config-map
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-synced-config-map}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}
---
# Source: killick/templates/rbac/copies.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-synced-secret
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-synced-secret}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}

---
# Source: killick/templates/rbac/generated-secret.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-generated-secret
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-generated-secret}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}

---
# Source: killick/templates/rbac/lease-readers.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: killick-lease-readers
  labels:
    app.kubernetes.io/name: killick
    app.kubernetes.io/instance: "killick"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-lease-readers}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: system:authenticated}

---
# Source: killick/templates/rbac/operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-events
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-events}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}

---
# Source: killick/templates/rbac/secret-template.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-secret-template
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-secret-template}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}

---
# Source: killick/templates/rbac/webhook-certificate.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-webhook-certificate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: killick-webhook-certificate}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}

---
# Source: killick/templates/rbac/operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-leader-election
  namespace: killick
rules:
  # RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [killick]
    verbs: [get, update]
---
# Source: killick/templates/rbac/operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
  name: killick-leader-election
  namespace: killick
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: killick-leader-election}
subjects:
  - {kind: ServiceAccount, name: killick, namespace: "killick"}
---
# Source: killick/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: killick
  namespace: "killick"
  labels:
    app.kubernetes.io/name: killick
    app.kubernetes.io/instance: "killick"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: killick
      app.kubernetes.io/instance: "killick"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: killick
        app.kubernetes.io/name: killick
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: killick
      # A Service named killick would else set KILLICK_* variables, which the operator reads as flags.
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: killick
          image: "localhost/killick:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --controllers=cluster-bundle,cluster-config-map,cluster-secret,generated-secret,secret-template,synced-bundle,synced-config-map,synced-secret,webhook-certificate
            - --log-format=text
          env:
            - name: KILLICK_LISTEN
              value: "0.0.0.0:8080"
            - name: RUST_LOG
              value: info
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources:
            limits:
              memory: 1536Mi
            requests:
              cpu: 10m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: killick
                    app.kubernetes.io/instance: "killick"

---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-generatedsecrets.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [generatedsecrets]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        dyn(object).?metadata.annotations[?'killick.dev/rotate'] != dyn(oldObject).?metadata.annotations[?'killick.dev/rotate'] ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["certificate","keepPreviousFor","rotateEvery","suspend","target","values"]), 'spec.' + k + ': unknown field; ').join('') + (!('certificate' in dyn(object).spec) ? '' : dyn(object).spec.certificate.map(k, !(k in ["algorithm","bits","commonName","dnsNames","ipAddresses","isCA","issuer","keys","lifetime","organizations","uris","usages"]), 'spec.certificate.' + k + ': unknown field; ').join('') + (!('issuer' in dyn(object).spec.certificate) ? '' : dyn(object).spec.certificate.issuer == null ? 'spec.certificate.issuer: has no value; ' : dyn(object).spec.certificate.issuer.map(k, !(k in ["secret","settle"]), 'spec.certificate.issuer.' + k + ': unknown field; ').join('')) + (!('keys' in dyn(object).spec.certificate) ? '' : dyn(object).spec.certificate.keys.map(k, !(k in ["certificate","privateKey"]), 'spec.certificate.keys.' + k + ': unknown field; ').join(''))) + (!('target' in dyn(object).spec) ? '' : dyn(object).spec.target.map(k, !(k in ["adoptExisting","adoptPredecessor","deletionPolicy","metadata","name","type"]), 'spec.target.' + k + ': unknown field; ').join('') + (!('metadata' in dyn(object).spec.target) ? '' : dyn(object).spec.target.metadata.map(k, !(k in ["annotations","labels"]), 'spec.target.metadata.' + k + ': unknown field; ').join(''))) + (!('values' in dyn(object).spec) ? '' : dyn(object).spec.values.map(item1, item1.map(k, !(k in ["key","literal","password","privateKey","random","sshKey"]), 'spec.values[].' + k + ': unknown field; ').join('') + (!('password' in item1) ? '' : item1.password.map(k, !(k in ["digits","length","lower","symbolSet","symbols","upper"]), 'spec.values[].password.' + k + ': unknown field; ').join('')) + (!('privateKey' in item1) ? '' : item1.privateKey.map(k, !(k in ["algorithm","bits","publicKey"]), 'spec.values[].privateKey.' + k + ': unknown field; ').join('')) + (!('random' in item1) ? '' : item1.random.map(k, !(k in ["bytes","encoding"]), 'spec.values[].random.' + k + ': unknown field; ').join('')) + (!('sshKey' in item1) ? '' : item1.sshKey.map(k, !(k in ["algorithm","bits","publicKey"]), 'spec.values[].sshKey.' + k + ': unknown field; ').join(''))).join(''))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"issuer":null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to create Secrets in its namespace"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete Secrets in its namespace, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(variables.spec.?target.?adoptExisting.orValue(false) || variables.spec.?target.?adoptPredecessor.orValue(false)) || authorizer.group('').resource('secrets').namespace(request.namespace).check('update').allowed() && authorizer.group('').resource('secrets').namespace(request.namespace).check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to delete Secrets in its namespace, since with deletionPolicy Delete a Secret that an earlier object has left would go"
      reason: Forbidden
      expression: >-
        !(variables.spec.?target.?deletionPolicy.orValue('') == 'Delete') || authorizer.group('').resource('secrets').namespace(request.namespace).check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to get its issuer's Secret"
      reason: Forbidden
      expression: >-
        !(variables.spec.?certificate.?issuer.hasValue()) || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.spec.certificate.issuer.secret).check('get').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-syncedsecrets.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [syncedsecrets]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["source","suspend","target"]), 'spec.' + k + ': unknown field; ').join('') + (!('source' in dyn(object).spec) ? '' : dyn(object).spec.source.map(k, !(k in ["annotations","keys","labels","name"]), 'spec.source.' + k + ': unknown field; ').join('') + (!('keys' in dyn(object).spec.source) ? '' : dyn(object).spec.source.keys == null ? 'spec.source.keys: has no value; ' : '')) + (!('target' in dyn(object).spec) ? '' : dyn(object).spec.target.map(k, !(k in ["deletionPolicy","metadata","name","namespaces","onConflict","onRequest","removalLimit","rename","type"]), 'spec.target.' + k + ': unknown field; ').join('') + (!('metadata' in dyn(object).spec.target) ? '' : dyn(object).spec.target.metadata.map(k, !(k in ["annotations","labels"]), 'spec.target.metadata.' + k + ': unknown field; ').join('')) + (!('namespaces' in dyn(object).spec.target) ? '' : dyn(object).spec.target.namespaces.map(k, !(k in ["exclude","names","selector"]), 'spec.target.namespaces.' + k + ': unknown field; ').join('') + (!('names' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.names == null ? 'spec.target.namespaces.names: has no value; ' : '') + (!('selector' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.selector == null ? 'spec.target.namespaces.selector: has no value; ' : dyn(object).spec.target.namespaces.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.target.namespaces.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchExpressions.map(item1, item1.map(k, !(k in ["key","operator","values"]), 'spec.target.namespaces.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchLabels.map(k, dyn(object).spec.target.namespaces.selector.matchLabels[k] == null, 'spec.target.namespaces.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('onRequest' in dyn(object).spec.target) ? '' : dyn(object).spec.target.onRequest == null ? 'spec.target.onRequest: has no value; ' : ''))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"keys":null|"names":null|"selector":null|"matchLabels":[{][^{}]*:null|"onRequest":null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to create Secrets in its namespace"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete Secrets in its namespace, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(variables.spec.?adoptExisting.orValue(false) || variables.spec.?adoptPredecessor.orValue(false)) || authorizer.group('').resource('secrets').namespace(request.namespace).check('update').allowed() && authorizer.group('').resource('secrets').namespace(request.namespace).check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to get its source Secret"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.spec.source.name).check('get').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-secrettemplates.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [secrettemplates]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["adoptExisting","adoptPredecessor","deletionPolicy","inputResources","serviceAccountName","suspend","template","ytt"]), 'spec.' + k + ': unknown field; ').join('') + (!('inputResources' in dyn(object).spec) ? '' : dyn(object).spec.inputResources.map(item1, item1.map(k, !(k in ["many","name","optional","ref"]), 'spec.inputResources[].' + k + ': unknown field; ').join('') + (!('ref' in item1) ? '' : item1.ref.map(k, !(k in ["apiVersion","fieldSelector","kind","name","namespace","selector"]), 'spec.inputResources[].ref.' + k + ': unknown field; ').join('') + (!('selector' in item1.ref) ? '' : item1.ref.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.inputResources[].ref.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in item1.ref.selector) ? '' : item1.ref.selector.matchExpressions.map(item2, item2.map(k, !(k in ["key","operator","values"]), 'spec.inputResources[].ref.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in item1.ref.selector) ? '' : item1.ref.selector.matchLabels.map(k, item1.ref.selector.matchLabels[k] == null, 'spec.inputResources[].ref.selector.matchLabels.' + k + ': has no value; ').join(''))))).join('')) + (!('template' in dyn(object).spec) ? '' : dyn(object).spec.template.map(k, !(k in ["data","immutable","metadata","stringData","type"]), 'spec.template.' + k + ': unknown field; ').join('') + (!('metadata' in dyn(object).spec.template) ? '' : dyn(object).spec.template.metadata.map(k, !(k in ["annotations","labels","name"]), 'spec.template.metadata.' + k + ': unknown field; ').join('')))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"matchLabels":[{][^{}]*:null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to create Secrets in its namespace"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete Secrets in its namespace, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(variables.spec.?adoptExisting.orValue(false) || variables.spec.?adoptPredecessor.orValue(false)) || authorizer.group('').resource('secrets').namespace(request.namespace).check('update').allowed() && authorizer.group('').resource('secrets').namespace(request.namespace).check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to impersonate its ServiceAccount, or request a token for it"
      reason: Forbidden
      expression: >-
        !(variables.spec.?serviceAccountName.orValue('') != '') || authorizer.group('').resource('serviceaccounts').namespace(request.namespace).name(variables.spec.serviceAccountName).check('impersonate').allowed() || authorizer.group('').resource('serviceaccounts').namespace(request.namespace).name(variables.spec.serviceAccountName).subresource('token').check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to get every Secret in its namespace, since it names no ServiceAccount"
      reason: Forbidden
      expression: >-
        !(variables.spec.?serviceAccountName.orValue('') == '') || authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to list Secrets in its namespace, since it names no ServiceAccount and an input has a selector"
      reason: Forbidden
      expression: >-
        !(variables.spec.?serviceAccountName.orValue('') == '' && variables.spec.?inputResources.orValue([]).exists(i, i.?ref.?selector.hasValue() || i.?ref.?fieldSelector.hasValue())) || authorizer.group('').resource('secrets').namespace(request.namespace).check('list').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-syncedconfigmaps.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [syncedconfigmaps]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["source","suspend","target"]), 'spec.' + k + ': unknown field; ').join('') + (!('source' in dyn(object).spec) ? '' : dyn(object).spec.source.map(k, !(k in ["annotations","keys","labels","name"]), 'spec.source.' + k + ': unknown field; ').join('') + (!('keys' in dyn(object).spec.source) ? '' : dyn(object).spec.source.keys == null ? 'spec.source.keys: has no value; ' : '')) + (!('target' in dyn(object).spec) ? '' : dyn(object).spec.target.map(k, !(k in ["deletionPolicy","metadata","name","namespaces","onConflict","onRequest","removalLimit","rename"]), 'spec.target.' + k + ': unknown field; ').join('') + (!('metadata' in dyn(object).spec.target) ? '' : dyn(object).spec.target.metadata.map(k, !(k in ["annotations","labels"]), 'spec.target.metadata.' + k + ': unknown field; ').join('')) + (!('namespaces' in dyn(object).spec.target) ? '' : dyn(object).spec.target.namespaces.map(k, !(k in ["exclude","names","selector"]), 'spec.target.namespaces.' + k + ': unknown field; ').join('') + (!('names' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.names == null ? 'spec.target.namespaces.names: has no value; ' : '') + (!('selector' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.selector == null ? 'spec.target.namespaces.selector: has no value; ' : dyn(object).spec.target.namespaces.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.target.namespaces.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchExpressions.map(item1, item1.map(k, !(k in ["key","operator","values"]), 'spec.target.namespaces.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchLabels.map(k, dyn(object).spec.target.namespaces.selector.matchLabels[k] == null, 'spec.target.namespaces.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('onRequest' in dyn(object).spec.target) ? '' : dyn(object).spec.target.onRequest == null ? 'spec.target.onRequest: has no value; ' : ''))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"keys":null|"names":null|"selector":null|"matchLabels":[{][^{}]*:null|"onRequest":null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to create ConfigMaps in its namespace"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('configmaps').namespace(request.namespace).check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to get its source ConfigMap"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.spec.source.name).check('get').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-syncedbundles.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [syncedbundles]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["drop","keepRemovedFor","sources","suspend","target"]), 'spec.' + k + ': unknown field; ').join('') + (!('drop' in dyn(object).spec) ? '' : dyn(object).spec.drop.map(k, !(k in ["expired","fingerprints","nonCA"]), 'spec.drop.' + k + ': unknown field; ').join('')) + (!('sources' in dyn(object).spec) ? '' : dyn(object).spec.sources.map(item1, item1.map(k, !(k in ["clusterTrustBundle","configMap","defaultCAs","inline","optional","secret"]), 'spec.sources[].' + k + ': unknown field; ').join('') + (!('clusterTrustBundle' in item1) ? '' : item1.clusterTrustBundle.map(k, !(k in ["name","selector","signerName"]), 'spec.sources[].clusterTrustBundle.' + k + ': unknown field; ').join('') + (!('selector' in item1.clusterTrustBundle) ? '' : item1.clusterTrustBundle.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.sources[].clusterTrustBundle.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in item1.clusterTrustBundle.selector) ? '' : item1.clusterTrustBundle.selector.matchExpressions.map(item2, item2.map(k, !(k in ["key","operator","values"]), 'spec.sources[].clusterTrustBundle.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in item1.clusterTrustBundle.selector) ? '' : item1.clusterTrustBundle.selector.matchLabels.map(k, item1.clusterTrustBundle.selector.matchLabels[k] == null, 'spec.sources[].clusterTrustBundle.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('configMap' in item1) ? '' : item1.configMap.map(k, !(k in ["key","name","selector"]), 'spec.sources[].configMap.' + k + ': unknown field; ').join('') + (!('key' in item1.configMap) ? '' : item1.configMap.key == null ? 'spec.sources[].configMap.key: has no value; ' : '') + (!('selector' in item1.configMap) ? '' : item1.configMap.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.sources[].configMap.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in item1.configMap.selector) ? '' : item1.configMap.selector.matchExpressions.map(item2, item2.map(k, !(k in ["key","operator","values"]), 'spec.sources[].configMap.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in item1.configMap.selector) ? '' : item1.configMap.selector.matchLabels.map(k, item1.configMap.selector.matchLabels[k] == null, 'spec.sources[].configMap.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('defaultCAs' in item1) ? '' : item1.defaultCAs.map(k, !(k in []), 'spec.sources[].defaultCAs.' + k + ': unknown field; ').join('')) + (!('secret' in item1) ? '' : item1.secret.map(k, !(k in ["key","name","selector"]), 'spec.sources[].secret.' + k + ': unknown field; ').join('') + (!('selector' in item1.secret) ? '' : item1.secret.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.sources[].secret.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in item1.secret.selector) ? '' : item1.secret.selector.matchExpressions.map(item2, item2.map(k, !(k in ["key","operator","values"]), 'spec.sources[].secret.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in item1.secret.selector) ? '' : item1.secret.selector.matchLabels.map(k, item1.secret.selector.matchLabels[k] == null, 'spec.sources[].secret.selector.matchLabels.' + k + ': has no value; ').join(''))))).join('')) + (!('target' in dyn(object).spec) ? '' : dyn(object).spec.target.map(k, !(k in ["configMap","deletionPolicy","metadata","name","namespaces","onConflict","onRequest","removalLimit","secret"]), 'spec.target.' + k + ': unknown field; ').join('') + (!('configMap' in dyn(object).spec.target) ? '' : dyn(object).spec.target.configMap.map(item1, item1.map(k, !(k in ["format","key","password","profile"]), 'spec.target.configMap[].' + k + ': unknown field; ').join('')).join('')) + (!('metadata' in dyn(object).spec.target) ? '' : dyn(object).spec.target.metadata.map(k, !(k in ["annotations","labels"]), 'spec.target.metadata.' + k + ': unknown field; ').join('')) + (!('namespaces' in dyn(object).spec.target) ? '' : dyn(object).spec.target.namespaces.map(k, !(k in ["exclude","names","selector"]), 'spec.target.namespaces.' + k + ': unknown field; ').join('') + (!('names' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.names == null ? 'spec.target.namespaces.names: has no value; ' : '') + (!('selector' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.selector == null ? 'spec.target.namespaces.selector: has no value; ' : dyn(object).spec.target.namespaces.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.target.namespaces.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchExpressions.map(item1, item1.map(k, !(k in ["key","operator","values"]), 'spec.target.namespaces.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchLabels.map(k, dyn(object).spec.target.namespaces.selector.matchLabels[k] == null, 'spec.target.namespaces.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('onRequest' in dyn(object).spec.target) ? '' : dyn(object).spec.target.onRequest == null ? 'spec.target.onRequest: has no value; ' : '') + (!('secret' in dyn(object).spec.target) ? '' : dyn(object).spec.target.secret.map(item1, item1.map(k, !(k in ["format","key","password","profile"]), 'spec.target.secret[].' + k + ': unknown field; ').join('')).join('')))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"matchLabels":[{][^{}]*:null|"key":null|"matchLabels":[{][^{}]*:null|"matchLabels":[{][^{}]*:null|"names":null|"selector":null|"matchLabels":[{][^{}]*:null|"onRequest":null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to get ConfigMaps in its namespace, since one is a source"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.configMap))) || authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to list ConfigMaps in its namespace, since a source selects them"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.configMap) && !has(s.configMap.name))) || authorizer.group('').resource('configmaps').namespace(request.namespace).check('list').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to create ConfigMaps in its namespace"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('configmaps').namespace(request.namespace).check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to get Secrets in its namespace, since one is a source"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.secret))) || authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to list Secrets in its namespace, since a source selects them"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.secret) && !has(s.secret.name))) || authorizer.group('').resource('secrets').namespace(request.namespace).check('list').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to create Secrets in its namespace"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.secret)) || authorizer.group('').resource('secrets').namespace(request.namespace).check('create').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-clusterconfigmaps.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [clusterconfigmaps]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["source","suspend","target"]), 'spec.' + k + ': unknown field; ').join('') + (!('source' in dyn(object).spec) ? '' : dyn(object).spec.source.map(k, !(k in ["annotations","keys","labels","name","namespace"]), 'spec.source.' + k + ': unknown field; ').join('') + (!('keys' in dyn(object).spec.source) ? '' : dyn(object).spec.source.keys == null ? 'spec.source.keys: has no value; ' : '')) + (!('target' in dyn(object).spec) ? '' : dyn(object).spec.target.map(k, !(k in ["adoptExisting","adoptPredecessor","deletionPolicy","metadata","name","namespaces","onConflict","onRequest","removalLimit","rename"]), 'spec.target.' + k + ': unknown field; ').join('') + (!('metadata' in dyn(object).spec.target) ? '' : dyn(object).spec.target.metadata.map(k, !(k in ["annotations","labels"]), 'spec.target.metadata.' + k + ': unknown field; ').join('')) + (!('namespaces' in dyn(object).spec.target) ? '' : dyn(object).spec.target.namespaces.map(k, !(k in ["exclude","names","selector"]), 'spec.target.namespaces.' + k + ': unknown field; ').join('') + (!('names' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.names == null ? 'spec.target.namespaces.names: has no value; ' : '') + (!('selector' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.selector == null ? 'spec.target.namespaces.selector: has no value; ' : dyn(object).spec.target.namespaces.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.target.namespaces.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchExpressions.map(item1, item1.map(k, !(k in ["key","operator","values"]), 'spec.target.namespaces.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchLabels.map(k, dyn(object).spec.target.namespaces.selector.matchLabels[k] == null, 'spec.target.namespaces.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('onRequest' in dyn(object).spec.target) ? '' : dyn(object).spec.target.onRequest == null ? 'spec.target.onRequest: has no value; ' : ''))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"keys":null|"names":null|"selector":null|"matchLabels":[{][^{}]*:null|"onRequest":null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to get its source ConfigMap"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('configmaps').namespace(variables.spec.source.namespace).name(variables.spec.source.name).check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to create ConfigMaps in all namespaces"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('configmaps').check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete ConfigMaps in all namespaces, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(variables.spec.target.?adoptExisting.orValue(false) || variables.spec.target.?adoptPredecessor.orValue(false)) || authorizer.group('').resource('configmaps').check('update').allowed() && authorizer.group('').resource('configmaps').check('delete').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-clusterbundles.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [clusterbundles]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["drop","keepRemovedFor","sources","suspend","target"]), 'spec.' + k + ': unknown field; ').join('') + (!('drop' in dyn(object).spec) ? '' : dyn(object).spec.drop.map(k, !(k in ["expired","fingerprints","nonCA"]), 'spec.drop.' + k + ': unknown field; ').join('')) + (!('sources' in dyn(object).spec) ? '' : dyn(object).spec.sources.map(item1, item1.map(k, !(k in ["clusterTrustBundle","configMap","defaultCAs","inline","optional","secret"]), 'spec.sources[].' + k + ': unknown field; ').join('') + (!('clusterTrustBundle' in item1) ? '' : item1.clusterTrustBundle.map(k, !(k in ["name","selector","signerName"]), 'spec.sources[].clusterTrustBundle.' + k + ': unknown field; ').join('') + (!('selector' in item1.clusterTrustBundle) ? '' : item1.clusterTrustBundle.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.sources[].clusterTrustBundle.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in item1.clusterTrustBundle.selector) ? '' : item1.clusterTrustBundle.selector.matchExpressions.map(item2, item2.map(k, !(k in ["key","operator","values"]), 'spec.sources[].clusterTrustBundle.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in item1.clusterTrustBundle.selector) ? '' : item1.clusterTrustBundle.selector.matchLabels.map(k, item1.clusterTrustBundle.selector.matchLabels[k] == null, 'spec.sources[].clusterTrustBundle.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('configMap' in item1) ? '' : item1.configMap.map(k, !(k in ["key","name","namespace","selector"]), 'spec.sources[].configMap.' + k + ': unknown field; ').join('') + (!('key' in item1.configMap) ? '' : item1.configMap.key == null ? 'spec.sources[].configMap.key: has no value; ' : '') + (!('selector' in item1.configMap) ? '' : item1.configMap.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.sources[].configMap.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in item1.configMap.selector) ? '' : item1.configMap.selector.matchExpressions.map(item2, item2.map(k, !(k in ["key","operator","values"]), 'spec.sources[].configMap.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in item1.configMap.selector) ? '' : item1.configMap.selector.matchLabels.map(k, item1.configMap.selector.matchLabels[k] == null, 'spec.sources[].configMap.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('defaultCAs' in item1) ? '' : item1.defaultCAs.map(k, !(k in []), 'spec.sources[].defaultCAs.' + k + ': unknown field; ').join('')) + (!('secret' in item1) ? '' : item1.secret.map(k, !(k in ["key","name","namespace","selector"]), 'spec.sources[].secret.' + k + ': unknown field; ').join('') + (!('selector' in item1.secret) ? '' : item1.secret.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.sources[].secret.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in item1.secret.selector) ? '' : item1.secret.selector.matchExpressions.map(item2, item2.map(k, !(k in ["key","operator","values"]), 'spec.sources[].secret.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in item1.secret.selector) ? '' : item1.secret.selector.matchLabels.map(k, item1.secret.selector.matchLabels[k] == null, 'spec.sources[].secret.selector.matchLabels.' + k + ': has no value; ').join(''))))).join('')) + (!('target' in dyn(object).spec) ? '' : dyn(object).spec.target.map(k, !(k in ["adoptExisting","adoptPredecessor","clusterTrustBundle","configMap","deletionPolicy","metadata","name","namespaces","onConflict","onRequest","removalLimit","secret"]), 'spec.target.' + k + ': unknown field; ').join('') + (!('clusterTrustBundle' in dyn(object).spec.target) ? '' : dyn(object).spec.target.clusterTrustBundle.map(k, !(k in ["signerName"]), 'spec.target.clusterTrustBundle.' + k + ': unknown field; ').join('')) + (!('configMap' in dyn(object).spec.target) ? '' : dyn(object).spec.target.configMap.map(item1, item1.map(k, !(k in ["format","key","password","profile"]), 'spec.target.configMap[].' + k + ': unknown field; ').join('')).join('')) + (!('metadata' in dyn(object).spec.target) ? '' : dyn(object).spec.target.metadata.map(k, !(k in ["annotations","labels"]), 'spec.target.metadata.' + k + ': unknown field; ').join('')) + (!('namespaces' in dyn(object).spec.target) ? '' : dyn(object).spec.target.namespaces.map(k, !(k in ["exclude","names","selector"]), 'spec.target.namespaces.' + k + ': unknown field; ').join('') + (!('selector' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.target.namespaces.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchExpressions.map(item1, item1.map(k, !(k in ["key","operator","values"]), 'spec.target.namespaces.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchLabels.map(k, dyn(object).spec.target.namespaces.selector.matchLabels[k] == null, 'spec.target.namespaces.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('onRequest' in dyn(object).spec.target) ? '' : dyn(object).spec.target.onRequest == null ? 'spec.target.onRequest: has no value; ' : '') + (!('secret' in dyn(object).spec.target) ? '' : dyn(object).spec.target.secret.map(item1, item1.map(k, !(k in ["format","key","password","profile"]), 'spec.target.secret[].' + k + ': unknown field; ').join('')).join('')))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"matchLabels":[{][^{}]*:null|"key":null|"matchLabels":[{][^{}]*:null|"matchLabels":[{][^{}]*:null|"matchLabels":[{][^{}]*:null|"onRequest":null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to get ClusterTrustBundles, since one is a source"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.clusterTrustBundle))) || authorizer.group('certificates.k8s.io').resource('clustertrustbundles').check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to list ClusterTrustBundles, since a source selects them"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.clusterTrustBundle) && !has(s.clusterTrustBundle.name))) || authorizer.group('certificates.k8s.io').resource('clustertrustbundles').check('list').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to create ClusterTrustBundles"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.clusterTrustBundle)) || authorizer.group('certificates.k8s.io').resource('clustertrustbundles').check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete ClusterTrustBundles, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.clusterTrustBundle) && (variables.spec.target.?adoptExisting.orValue(false) || variables.spec.target.?adoptPredecessor.orValue(false))) || authorizer.group('certificates.k8s.io').resource('clustertrustbundles').check('update').allowed() && authorizer.group('certificates.k8s.io').resource('clustertrustbundles').check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to get ConfigMaps in all namespaces, since one is a source"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.configMap))) || authorizer.group('').resource('configmaps').check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to list ConfigMaps in all namespaces, since a source selects them"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.configMap) && !has(s.configMap.name))) || authorizer.group('').resource('configmaps').check('list').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to create ConfigMaps in all namespaces"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.configMap)) || authorizer.group('').resource('configmaps').check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete ConfigMaps in all namespaces, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.configMap) && (variables.spec.target.?adoptExisting.orValue(false) || variables.spec.target.?adoptPredecessor.orValue(false))) || authorizer.group('').resource('configmaps').check('update').allowed() && authorizer.group('').resource('configmaps').check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to get Secrets in all namespaces, since one is a source"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.secret))) || authorizer.group('').resource('secrets').check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to list Secrets in all namespaces, since a source selects them"
      reason: Forbidden
      expression: >-
        !(variables.spec.sources.exists(s, has(s.secret) && !has(s.secret.name))) || authorizer.group('').resource('secrets').check('list').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to create Secrets in all namespaces"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.secret)) || authorizer.group('').resource('secrets').check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete Secrets in all namespaces, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.secret) && (variables.spec.target.?adoptExisting.orValue(false) || variables.spec.target.?adoptPredecessor.orValue(false))) || authorizer.group('').resource('secrets').check('update').allowed() && authorizer.group('').resource('secrets').check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to attest for its signer"
      reason: Forbidden
      expression: >-
        !(variables.spec.target.?clusterTrustBundle.?signerName.orValue('') != '') || authorizer.group('certificates.k8s.io').resource('signers').name(variables.spec.target.clusterTrustBundle.signerName).check('attest').allowed() || authorizer.group('certificates.k8s.io').resource('signers').name(variables.spec.target.clusterTrustBundle.signerName.split('/')[0] + '/*').check('attest').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-clustersecrets.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [clustersecrets]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["source","suspend","target"]), 'spec.' + k + ': unknown field; ').join('') + (!('source' in dyn(object).spec) ? '' : dyn(object).spec.source.map(k, !(k in ["annotations","keys","labels","name","namespace"]), 'spec.source.' + k + ': unknown field; ').join('') + (!('keys' in dyn(object).spec.source) ? '' : dyn(object).spec.source.keys == null ? 'spec.source.keys: has no value; ' : '')) + (!('target' in dyn(object).spec) ? '' : dyn(object).spec.target.map(k, !(k in ["adoptExisting","adoptPredecessor","deletionPolicy","metadata","name","namespaces","onConflict","onRequest","removalLimit","rename","serviceAccounts","type"]), 'spec.target.' + k + ': unknown field; ').join('') + (!('metadata' in dyn(object).spec.target) ? '' : dyn(object).spec.target.metadata.map(k, !(k in ["annotations","labels"]), 'spec.target.metadata.' + k + ': unknown field; ').join('')) + (!('namespaces' in dyn(object).spec.target) ? '' : dyn(object).spec.target.namespaces.map(k, !(k in ["exclude","names","selector"]), 'spec.target.namespaces.' + k + ': unknown field; ').join('') + (!('names' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.names == null ? 'spec.target.namespaces.names: has no value; ' : '') + (!('selector' in dyn(object).spec.target.namespaces) ? '' : dyn(object).spec.target.namespaces.selector == null ? 'spec.target.namespaces.selector: has no value; ' : dyn(object).spec.target.namespaces.selector.map(k, !(k in ["matchExpressions","matchLabels"]), 'spec.target.namespaces.selector.' + k + ': unknown field; ').join('') + (!('matchExpressions' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchExpressions.map(item1, item1.map(k, !(k in ["key","operator","values"]), 'spec.target.namespaces.selector.matchExpressions[].' + k + ': unknown field; ').join('')).join('')) + (!('matchLabels' in dyn(object).spec.target.namespaces.selector) ? '' : dyn(object).spec.target.namespaces.selector.matchLabels.map(k, dyn(object).spec.target.namespaces.selector.matchLabels[k] == null, 'spec.target.namespaces.selector.matchLabels.' + k + ': has no value; ').join('')))) + (!('onRequest' in dyn(object).spec.target) ? '' : dyn(object).spec.target.onRequest == null ? 'spec.target.onRequest: has no value; ' : '') + (!('serviceAccounts' in dyn(object).spec.target) ? '' : dyn(object).spec.target.serviceAccounts.map(k, !(k in ["exclude","names"]), 'spec.target.serviceAccounts.' + k + ': unknown field; ').join('')))) + (request.operation == 'UPDATE' && object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') == oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') ? '' : object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').findAll('"keys":null|"names":null|"selector":null|"matchLabels":[{][^{}]*:null|"onRequest":null').map(found, found + ' has no value; ').join(''))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to get its source Secret"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('secrets').namespace(variables.spec.source.namespace).name(variables.spec.source.name).check('get').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to create Secrets in all namespaces"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('secrets').check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete Secrets in all namespaces, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(variables.spec.target.?adoptExisting.orValue(false) || variables.spec.target.?adoptPredecessor.orValue(false)) || authorizer.group('').resource('secrets').check('update').allowed() && authorizer.group('').resource('secrets').check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update ServiceAccounts in all namespaces, since it sets serviceAccounts"
      reason: Forbidden
      expression: >-
        !(has(variables.spec.target.serviceAccounts)) || authorizer.group('').resource('serviceaccounts').check('update').allowed()
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-authors-of-webhookcertificates.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [webhookcertificates]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: new-or-changed
      expression: >-
        request.operation == 'CREATE' ||
        dyn(object).?metadata.generation != dyn(oldObject).?metadata.generation ||
        dyn(object).?metadata.annotations[?'killick.dev/rotate'] != dyn(oldObject).?metadata.annotations[?'killick.dev/rotate'] ||
        object.metadata.?annotations[?'killick.dev/approve-removal'] != oldObject.metadata.?annotations[?'killick.dev/approve-removal'] ||
        object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: faults
      expression: >-
        dyn(object).map(k, !(k in ["apiVersion","kind","metadata","spec","status"]), '' + k + ': unknown field; ').join('') + (!('spec' in dyn(object)) ? '' : dyn(object).spec.map(k, !(k in ["adoptExisting","deletionPolicy","dnsNames","ipAddresses","lifetimes","secretName","service"]), 'spec.' + k + ': unknown field; ').join('') + (!('lifetimes' in dyn(object).spec) ? '' : dyn(object).spec.lifetimes.map(k, !(k in ["authority","certificate","drain","settle"]), 'spec.lifetimes.' + k + ': unknown field; ').join('')) + (!('service' in dyn(object).spec) ? '' : dyn(object).spec.service.map(k, !(k in ["name"]), 'spec.service.' + k + ': unknown field; ').join('')))
  validations:
    - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
      expression: object.metadata.?annotations[?'killick.dev/approve-removal'].orValue('0000000000000000').matches('^[0-9a-f]{16}$')
    - message: this object has a field that is unknown or has no value
      messageExpression: variables.faults + 'killick lint says more'
      expression: variables.faults == ''
    - message: "killick lends nobody its rights: to write this object you must be allowed to create Secrets in its namespace"
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('secrets').namespace(request.namespace).check('create').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to update and delete Secrets in its namespace, since it sets adoptExisting or adoptPredecessor"
      reason: Forbidden
      expression: >-
        !(variables.spec.?adoptExisting.orValue(false) || variables.spec.?adoptPredecessor.orValue(false)) || authorizer.group('').resource('secrets').namespace(request.namespace).check('update').allowed() && authorizer.group('').resource('secrets').namespace(request.namespace).check('delete').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to patch both kinds of webhook configuration, since a CA that lives under an hour has killick change them all the time"
      reason: Forbidden
      expression: >-
        !(duration(variables.spec.?lifetimes.?authority.orValue('1h')) < duration('1h')) || authorizer.group('admissionregistration.k8s.io').resource('mutatingwebhookconfigurations').check('patch').allowed() && authorizer.group('admissionregistration.k8s.io').resource('validatingwebhookconfigurations').check('patch').allowed()
    - message: "killick lends nobody its rights: to write this object you must be allowed to patch both kinds of webhook configuration, since dnsNames has a Service of another namespace, whose CA it would replace"
      reason: Forbidden
      expression: >-
        !(variables.spec.?dnsNames.orValue([]).exists(n, n.matches('^[^.]+[.][^.]+[.]svc([.]|$)') && n.split('.')[1] != request.namespace)) || authorizer.group('admissionregistration.k8s.io').resource('mutatingwebhookconfigurations').check('patch').allowed() && authorizer.group('admissionregistration.k8s.io').resource('validatingwebhookconfigurations').check('patch').allowed()
---
# Source: killick/templates/policies/ca-bundle.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-ca-bundle
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        operations: [UPDATE]
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        operations: [UPDATE]
      - apiGroups: [apiregistration.k8s.io]
        apiVersions: [v1]
        resources: [apiservices]
        operations: [UPDATE]
  matchConditions:
    - name: in-scope
      expression: "(object.metadata.?annotations[?'killick.dev/inject-ca-from'].hasValue() || object.metadata.?annotations[?'killick.dev/inject-ca-from-secret'].hasValue())"
    - name: established
      expression: >-
        request.kind.kind != 'CustomResourceDefinition' ||
        (dyn(oldObject).status.conditions != null &&
        dyn(oldObject).status.conditions.exists(c, c.type == 'Established' && c.status == 'True'))
  variables:
    - name: digits
      expression: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
    # CEL cannot parse X.509. These are -----BEGIN CERTIFICATE----- in base64, at each of its three alignments.
    - name: marks
      expression: "['LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t', 'LS0tQkVHSU4gQ0VSVElGSUNBVEUtLS0t', 'LS0tLUJFR0lOIENFUlRJRklDQVRFLS0t']"
    # Pairs of a place and its caBundle.
    - name: new
      expression: >-
        request.kind.kind == 'APIService' ? [['spec', string(dyn(object).spec.?caBundle.orValue(''))]] :
        request.kind.kind == 'CustomResourceDefinition' ?
        [['spec.conversion', string(dyn(object).spec.?conversion.?webhook.?clientConfig.?caBundle.orValue(''))]] :
        dyn(object).?webhooks.orValue([]).map(w, [string(w.name), string(w.clientConfig.?caBundle.orValue(''))])
    # The places whose caBundle holds no certificate. A search costs by the length, so the usual start is tried first.
    - name: newBad
      expression: >-
        variables.new.filter(p, p[1] != '' && !p[1].startsWith(variables.marks[0]) &&
        !variables.marks.exists(m, p[1].contains(m))).map(p, p[0])
    # Pairs of a place and its caBundle.
    - name: old
      expression: >-
        request.kind.kind == 'APIService' ? [['spec', string(dyn(oldObject).spec.?caBundle.orValue(''))]] :
        request.kind.kind == 'CustomResourceDefinition' ?
        [['spec.conversion', string(dyn(oldObject).spec.?conversion.?webhook.?clientConfig.?caBundle.orValue(''))]] :
        dyn(oldObject).?webhooks.orValue([]).map(w, [string(w.name), string(w.clientConfig.?caBundle.orValue(''))])
    # The places whose caBundle holds no certificate. A search costs by the length, so the usual start is tried first.
    - name: oldBad
      expression: >-
        variables.old.filter(p, p[1] != '' && !p[1].startsWith(variables.marks[0]) &&
        !variables.marks.exists(m, p[1].contains(m))).map(p, p[0])
    - name: onlyInjects
      expression: >-
        size(variables.new) == size(variables.old) &&
        size(variables.new) <= 1000 && variables.digits.all(h, h * 100 >= size(variables.new) || variables.digits.all(t, variables.digits.all(u, [h * 100 + t * 10 + u].all(i, i >= size(variables.new) || variables.new[i] == variables.old[i] || variables.new[i][1].startsWith(variables.marks[0])))))
    - name: refused
      expression: >-
        variables.onlyInjects ? [] : variables.newBad.filter(place, !(place in variables.oldBad))
  validations:
    - expression: size(variables.refused) == 0
      messageExpression: >-
        'the caBundle of ' + variables.refused.join(', ') + ' holds no certificate, so every call would fail. ' +
        'If it is injected, omit the field from the manifest or chart in place of a placeholder'
---
# Source: killick/templates/policies/ca-bundle.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-ca-bundle-warning
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        operations: [UPDATE]
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        operations: [UPDATE]
      - apiGroups: [apiregistration.k8s.io]
        apiVersions: [v1]
        resources: [apiservices]
        operations: [UPDATE]
  matchConditions:
    - name: in-scope
      expression: "!(object.metadata.?annotations[?'killick.dev/inject-ca-from'].hasValue() || object.metadata.?annotations[?'killick.dev/inject-ca-from-secret'].hasValue())"
    - name: established
      expression: >-
        request.kind.kind != 'CustomResourceDefinition' ||
        (dyn(oldObject).status.conditions != null &&
        dyn(oldObject).status.conditions.exists(c, c.type == 'Established' && c.status == 'True'))
  variables:
    - name: digits
      expression: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
    # CEL cannot parse X.509. These are -----BEGIN CERTIFICATE----- in base64, at each of its three alignments.
    - name: marks
      expression: "['LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t', 'LS0tQkVHSU4gQ0VSVElGSUNBVEUtLS0t', 'LS0tLUJFR0lOIENFUlRJRklDQVRFLS0t']"
    # Pairs of a place and its caBundle.
    - name: new
      expression: >-
        request.kind.kind == 'APIService' ? [['spec', string(dyn(object).spec.?caBundle.orValue(''))]] :
        request.kind.kind == 'CustomResourceDefinition' ?
        [['spec.conversion', string(dyn(object).spec.?conversion.?webhook.?clientConfig.?caBundle.orValue(''))]] :
        dyn(object).?webhooks.orValue([]).map(w, [string(w.name), string(w.clientConfig.?caBundle.orValue(''))])
    # The places whose caBundle holds no certificate. A search costs by the length, so the usual start is tried first.
    - name: newBad
      expression: >-
        variables.new.filter(p, p[1] != '' && !p[1].startsWith(variables.marks[0]) &&
        !variables.marks.exists(m, p[1].contains(m))).map(p, p[0])
    # Pairs of a place and its caBundle.
    - name: old
      expression: >-
        request.kind.kind == 'APIService' ? [['spec', string(dyn(oldObject).spec.?caBundle.orValue(''))]] :
        request.kind.kind == 'CustomResourceDefinition' ?
        [['spec.conversion', string(dyn(oldObject).spec.?conversion.?webhook.?clientConfig.?caBundle.orValue(''))]] :
        dyn(oldObject).?webhooks.orValue([]).map(w, [string(w.name), string(w.clientConfig.?caBundle.orValue(''))])
    # The places whose caBundle holds no certificate. A search costs by the length, so the usual start is tried first.
    - name: oldBad
      expression: >-
        variables.old.filter(p, p[1] != '' && !p[1].startsWith(variables.marks[0]) &&
        !variables.marks.exists(m, p[1].contains(m))).map(p, p[0])
    - name: onlyInjects
      expression: >-
        size(variables.new) == size(variables.old) &&
        size(variables.new) <= 1000 && variables.digits.all(h, h * 100 >= size(variables.new) || variables.digits.all(t, variables.digits.all(u, [h * 100 + t * 10 + u].all(i, i >= size(variables.new) || variables.new[i] == variables.old[i] || variables.new[i][1].startsWith(variables.marks[0])))))
    - name: refused
      expression: >-
        variables.onlyInjects ? [] : variables.newBad.filter(place, !(place in variables.oldBad))
  validations:
    - expression: size(variables.refused) == 0
      messageExpression: >-
        'the caBundle of ' + variables.refused.join(', ') + ' holds no certificate, so every call would fail. ' +
        'If it is injected, omit the field from the manifest or chart in place of a placeholder'
---
# Source: killick/templates/policies/lease-name.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-lease-name
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["killick"]}
    resourceRules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        resources: [leases]
        resourceNames: [killick]
        operations: [CREATE, UPDATE]
  validations:
    - message: this Lease's name is killick's. Give another operator its own instance
      reason: Forbidden
      expression: authorizer.group('').resource('secrets').check('list').allowed()
---
# Source: killick/templates/policies/metadata-size.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-metadata-size
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [generatedsecrets, secrettemplates, syncedsecrets, syncedconfigmaps, syncedbundles, clusterbundles, clustersecrets, clusterconfigmaps, webhookcertificates]
        operations: [CREATE, UPDATE]
        scope: "*"
  validations:
    - message: metadata.ownerReferences may have 100 entries, each with 1024 characters in its apiVersion, kind, name and uid
      expression: >-
        !has(object.metadata.ownerReferences) || (size(object.metadata.ownerReferences) <= 100 &&
        object.metadata.ownerReferences.all(r, size(r.apiVersion) + size(r.kind) + size(r.name) + size(r.uid) <= 1024)) ||
        (oldObject != null && oldObject.metadata.?ownerReferences.orValue([]) == object.metadata.ownerReferences)
    - message: metadata.finalizers may have 500 entries
      expression: >-
        !has(object.metadata.finalizers) || size(object.metadata.finalizers) <= 500 ||
        (oldObject != null && has(oldObject.metadata.finalizers) && size(object.metadata.finalizers) <= size(oldObject.metadata.finalizers))
    - message: metadata.labels may have 500 entries
      expression: >-
        !has(object.metadata.labels) || size(object.metadata.labels) <= 500 ||
        (oldObject != null && has(oldObject.metadata.labels) && size(object.metadata.labels) <= size(oldObject.metadata.labels))
---
# Source: killick/templates/policies/operator-identity.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-operator-identity
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets, serviceaccounts/token]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:killick:killick'
    # The server converts the whole object anew for each later stage, so an ordinary copy is let go here.
    - name: about-a-token
      expression: >-
        request.resource.resource == 'serviceaccounts' ||
        dyn(request.operation == 'DELETE' ? oldObject : object).?type.orValue('') in
        ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token']
  validations:
    - message: killick may not write ServiceAccount or bootstrap token Secrets
      reason: Forbidden
      expression: request.resource.resource != 'secrets'
    - message: killick may not request tokens in kube-system
      reason: Forbidden
      expression: request.resource.resource != 'serviceaccounts' || request.namespace != 'kube-system'
    - message: killick may not request a token for more than an hour
      reason: Forbidden
      expression: request.resource.resource != 'serviceaccounts' || dyn(object).spec.?expirationSeconds.orValue(0) <= 3600
---
# Source: killick/templates/policies/operator-webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-operator-webhooks
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        operations: [UPDATE]
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        operations: [UPDATE]
      - apiGroups: [apiregistration.k8s.io]
        apiVersions: [v1]
        resources: [apiservices]
        operations: [UPDATE]
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:killick:killick'
  variables:
    - name: digits
      expression: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
    - name: new
      expression: dyn(object)
    - name: newWebhooks
      expression: dyn(object).?webhooks.orValue([])
    - name: newConversion
      expression: dyn(object).spec.?conversion.orValue({})
    - name: newConverter
      expression: variables.newConversion.?webhook.orValue({})
    - name: newClient
      expression: variables.newConverter.?clientConfig.orValue({})
    - name: old
      expression: dyn(oldObject)
    - name: oldWebhooks
      expression: dyn(oldObject).?webhooks.orValue([])
    - name: oldConversion
      expression: dyn(oldObject).spec.?conversion.orValue({})
    - name: oldConverter
      expression: variables.oldConversion.?webhook.orValue({})
    - name: oldClient
      expression: variables.oldConverter.?clientConfig.orValue({})
  validations:
    - message: killick may change only objects that carry the annotation killick.dev/inject-ca-from or inject-ca-from-secret
      reason: Forbidden
      expression: "(variables.old.metadata.?annotations[?'killick.dev/inject-ca-from'].hasValue() || variables.old.metadata.?annotations[?'killick.dev/inject-ca-from-secret'].hasValue())"
    - message: killick may change only caBundle, not metadata
      reason: Forbidden
      expression: >-
        variables.new.metadata.all(k, k in ['managedFields', 'resourceVersion', 'generation'] || (k in variables.old.metadata && variables.old.metadata[k] == variables.new.metadata[k])) && variables.old.metadata.all(k, k in ['managedFields', 'resourceVersion', 'generation'] || k in variables.new.metadata)
    - message: killick may change only a configuration with at most 1,000 webhooks. Split it
      reason: Forbidden
      expression: size(variables.oldWebhooks) <= 1000
    - message: killick may change only caBundle in a webhook configuration
      reason: Forbidden
      expression: >-
        size(variables.newWebhooks) == size(variables.oldWebhooks) &&
        size(variables.newWebhooks) <= 1000 && variables.digits.all(h, h * 100 >= size(variables.newWebhooks) || variables.digits.all(t, variables.digits.all(u, [h * 100 + t * 10 + u].all(i, i >= size(variables.newWebhooks) || [variables.newWebhooks[i]].all(n, [variables.oldWebhooks[i]].all(o, n.all(k, k in ['clientConfig'] || (k in o && o[k] == n[k])) && o.all(k, k in ['clientConfig'] || k in n)))))))
    - message: killick may change only caBundle in a webhook configuration
      reason: Forbidden
      expression: >-
        size(variables.newWebhooks) == size(variables.oldWebhooks) &&
        size(variables.newWebhooks) <= 1000 && variables.digits.all(h, h * 100 >= size(variables.newWebhooks) || variables.digits.all(t, variables.digits.all(u, [h * 100 + t * 10 + u].all(i, i >= size(variables.newWebhooks) || [variables.newWebhooks[i]].all(n, [variables.oldWebhooks[i]].all(o, n.clientConfig.all(k, k in ['caBundle'] || (k in o.clientConfig && o.clientConfig[k] == n.clientConfig[k])) && o.clientConfig.all(k, k in ['caBundle'] || k in n.clientConfig)))))))
    - message: killick may change only caBundle in a CustomResourceDefinition
      reason: Forbidden
      expression: >-
        request.kind.kind != 'CustomResourceDefinition' || (
        variables.new.spec.all(k, k in ['conversion'] || (k in variables.old.spec && variables.old.spec[k] == variables.new.spec[k])) && variables.old.spec.all(k, k in ['conversion'] || k in variables.new.spec) &&
        variables.newConversion.all(k, k in ['webhook'] || (k in variables.oldConversion && variables.oldConversion[k] == variables.newConversion[k])) && variables.oldConversion.all(k, k in ['webhook'] || k in variables.newConversion) &&
        variables.newConverter.all(k, k in ['clientConfig'] || (k in variables.oldConverter && variables.oldConverter[k] == variables.newConverter[k])) && variables.oldConverter.all(k, k in ['clientConfig'] || k in variables.newConverter) &&
        variables.newClient.all(k, k in ['caBundle'] || (k in variables.oldClient && variables.oldClient[k] == variables.newClient[k])) && variables.oldClient.all(k, k in ['caBundle'] || k in variables.newClient))
    - message: killick may change only caBundle in an APIService
      reason: Forbidden
      expression: >-
        request.kind.kind != 'APIService' || (
        variables.new.spec.all(k, k in ['caBundle'] || (k in variables.old.spec && variables.old.spec[k] == variables.new.spec[k])) && variables.old.spec.all(k, k in ['caBundle'] || k in variables.new.spec))
---
# Source: killick/templates/policies/orphans.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-orphans-of-syncedsecrets
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [generatedsecrets, secrettemplates, syncedsecrets, syncedconfigmaps, syncedbundles, clusterbundles, clustersecrets, clusterconfigmaps, webhookcertificates]
        operations: [DELETE]
        scope: "*"
  matchConditions:
    - name: writes-with-no-owner-reference
      expression: >-
        dyn(oldObject).?spec.?target.?onRequest.orValue(false) == true ||
        (request.resource.resource.startsWith('synced') && dyn(oldObject).?spec.?target.?namespaces.hasValue())
    # A deletion that names no propagation follows the finalizer. That of a namespace always names one.
    - name: orphans
      expression: >-
        dyn(request.options).?propagationPolicy.hasValue() ? dyn(request.options).propagationPolicy == 'Orphan' :
        dyn(request.options).?orphanDependents.orValue('orphan' in oldObject.metadata.?finalizers.orValue([])) == true
    - name: was-served
      expression: dyn(oldObject).?status.?observedGeneration.orValue(-1) >= 0 && !has(oldObject.metadata.deletionTimestamp)
  validations:
    - message: >-
        --cascade=orphan cannot keep what has no ownerReference. Set spec.target.deletionPolicy to Retain, wait for
        Ready, and then delete it
      expression: >-
        dyn(oldObject).spec.target.?deletionPolicy.orValue('') == 'Retain' &&
        dyn(oldObject).status.?conditions.orValue([]).exists(c,
        c.type == 'Ready' && c.status == 'True' && c.?observedGeneration.orValue(0) == oldObject.metadata.generation)
---
# Source: killick/templates/policies/retain.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: killick-retain
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - apiGroups: [killick.dev]
        apiVersions: ["*"]
        resources: [generatedsecrets, secrettemplates, syncedsecrets, syncedconfigmaps, syncedbundles, clusterbundles, clustersecrets, clusterconfigmaps, webhookcertificates]
        operations: [DELETE]
        scope: "*"
  matchConditions:
    - name: was-delete
      expression: dyn(oldObject).?status.?deletionPolicy.orValue('') == 'Delete' && !has(oldObject.metadata.deletionTimestamp)
    - name: says-retain
      expression: >-
        dyn(oldObject).?spec.?target.?deletionPolicy.orValue(dyn(oldObject).?spec.?deletionPolicy.orValue(
        request.resource.resource in ['webhookcertificates', 'generatedsecrets'] ? 'Retain' : 'Delete')) == 'Retain'
    - name: cascades
      expression: >-
        dyn(request.options).?propagationPolicy.orValue('') != 'Orphan' &&
        dyn(request.options).?orphanDependents.orValue(false) != true
  validations:
    # Only a namespace's own deletion gets past. namespaceObject cannot be read in matchConditions.
    - expression: namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp)
      messageExpression: >-
        'deletionPolicy: Retain has not taken effect yet, so copies would be deleted too. First run: kubectl wait ' +
        request.resource.resource + '.killick.dev/' + oldObject.metadata.name +
        (namespaceObject == null ? '' : ' -n ' + oldObject.metadata.namespace) +
        ' --for=jsonpath={.status.deletionPolicy}=Retain. If no operator runs, ' +
        (request.resource.resource.startsWith('synced') ? 'start it' : 'delete with --cascade=orphan') +
        ', or set deletionPolicy: Delete to let the copies go'
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-generatedsecrets.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-generatedsecrets.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-syncedsecrets.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-syncedsecrets.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-secrettemplates.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-secrettemplates.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-syncedconfigmaps.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-syncedconfigmaps.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-syncedbundles.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-syncedbundles.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-clusterconfigmaps.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-clusterconfigmaps.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-clusterbundles.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-clusterbundles.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-clustersecrets.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-clustersecrets.killick.dev
  validationActions: [Deny]
---
# Source: killick/templates/policies/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-authors-of-webhookcertificates.killick.dev
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-authors-of-webhookcertificates.killick.dev
  validationActions: [Deny]

---
# Source: killick/templates/policies/ca-bundle.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-ca-bundle
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: killick-ca-bundle
  validationActions: [Deny]
---
# Source: killick/templates/policies/ca-bundle.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-ca-bundle-warning
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: killick-ca-bundle-warning
  validationActions: [Warn]

---
# Source: killick/templates/policies/lease-name.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-lease-name
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: killick-lease-name
  validationActions: [Deny]

---
# Source: killick/templates/policies/metadata-size.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-metadata-size
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-metadata-size
  validationActions: [Deny]

---
# Source: killick/templates/policies/operator-identity.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-operator-identity
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: killick-operator-identity
  validationActions: [Deny]

---
# Source: killick/templates/policies/operator-webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-operator-webhooks
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/name: killick
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: killick-operator-webhooks
  validationActions: [Deny]

---
# Source: killick/templates/policies/orphans.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-orphans-of-syncedsecrets
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-orphans-of-syncedsecrets
  validationActions: [Deny]

---
# Source: killick/templates/policies/retain.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: killick-retain
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/instance: killick
    app.kubernetes.io/version: 0.1.0
    killick.dev/policy: authors
spec:
  policyName: killick-retain
  validationActions: [Deny]
