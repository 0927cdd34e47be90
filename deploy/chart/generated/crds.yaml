apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.certificates"
      name: Certificates
      type: integer
    - jsonPath: ".status.targets.synced"
      name: Synced
      type: integer
    - jsonPath: ".status.targets.desired"
      name: Desired
      type: integer
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Gathers CA certificates and delivers them to namespaces as PEM, JKS or PKCS#12, and to a ClusterTrustBundle.
        properties:
          spec:
            description: Which certificates to gather, and where to deliver them.
            properties:
              drop:
                description: Certificates to leave out.
                properties:
                  expired:
                    description: "Leave out each certificate from the moment it expires. Default: false."
                    type: boolean
                  fingerprints:
                    description: The SHA-256 fingerprints of certificates to leave out, in any letter case and with or without colons. They go at once, also from `defaultCAs`, despite `keepRemovedFor` and while a source is broken.
                    items:
                      maxLength: 95
                      pattern: "^[0-9A-Fa-f]{2}(:?[0-9A-Fa-f]{2}){31}$"
                      type: string
                    maxItems: 1000
                    type: array
                  nonCA:
                    description: "Leave out certificates that are no CA. Default: false."
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              keepRemovedFor:
                description: How long a certificate that leaves the sources stays in the bundle, such as `24h`. One from `defaultCAs` never stays. Shortening or removing this purges at once.
                maxLength: 32
                pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
              sources:
                description: Where the certificates come from. A bundle never reads its own targets.
                items:
                  description: One source of certificates.
                  properties:
                    clusterTrustBundle:
                      description: ClusterTrustBundles.
                      properties:
                        name:
                          description: The name of one ClusterTrustBundle.
                          maxLength: 1024
                          pattern: "^[a-z0-9]([-.:a-z0-9]*[a-z0-9])?$"
                          type: string
                        selector:
                          description: "Narrows the signer's ClusterTrustBundles by label. Default: all of them."
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                type: string
                              description: Labels that must all be present with these values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        signerName:
                          description: The signer whose ClusterTrustBundles to read.
                          maxLength: 571
                          pattern: "^[a-z0-9][-a-z0-9]*(\\.[a-z0-9][-a-z0-9]*)+/[a-z0-9][-.a-z0-9]*$"
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set either name, or signerName with an optional selector
                        rule: "has(self.name) ? !has(self.signerName) && !has(self.selector) : has(self.signerName)"
                    configMap:
                      description: Keys of ConfigMaps.
                      properties:
                        key:
                          description: "The key in `data` or `binaryData`, in which `*` is any run of characters. Default: every key."
                          maxLength: 253
                          nullable: true
                          pattern: "^[-._a-zA-Z0-9*]+$"
                          type: string
                        name:
                          description: The name of one ConfigMap.
                          maxLength: 253
                          pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                          type: string
                        namespace:
                          description: The namespace of the ConfigMaps.
                          maxLength: 63
                          pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                          type: string
                        selector:
                          description: The labels of any number of ConfigMaps. It needs at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                type: string
                              description: Labels that must all be present with these values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or example.com/team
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
                      description: Mozilla's roots, which are built in, or the operator's `--default-cas` file. Write `{}`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    inline:
                      description: Certificates as PEM text.
                      type: string
                    optional:
                      description: "The source may be absent, match nothing or be empty, and is picked up when it appears. Default: false."
                      type: boolean
                    secret:
                      description: One key of Secrets.
                      properties:
                        key:
                          description: The one key to read. It takes no `*`, so that no private key is read by accident.
                          maxLength: 253
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                        name:
                          description: The name of one Secret.
                          maxLength: 253
                          pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                          type: string
                        namespace:
                          description: The namespace of the Secrets.
                          maxLength: 63
                          pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                          type: string
                        selector:
                          description: The labels of any number of Secrets. It needs at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                type: string
                              description: Labels that must all be present with these values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or example.com/team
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
                  - message: set exactly one of defaultCAs, configMap, secret, clusterTrustBundle and inline
                    rule: "[has(self.defaultCAs), has(self.configMap), has(self.secret), has(self.clusterTrustBundle), has(self.inline)].exists_one(x, x)"
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: the selector of a configMap or secret source has no term, so it would trust everything in its namespace. Add one, or use name
                  optionalOldSelf: true
                  rule: self.all(s, (!s.?configMap.selector.hasValue() || size(s.configMap.selector.?matchLabels.orValue({})) + size(s.configMap.selector.?matchExpressions.orValue([])) > 0) && (!s.?secret.selector.hasValue() || size(s.secret.selector.?matchLabels.orValue({})) + size(s.secret.selector.?matchExpressions.orValue([])) > 0)) || (oldSelf.hasValue() && oldSelf.value() == self)
              suspend:
                description: "Stop every write to the copies, repairs included. Status still says what is due. Default: false."
                type: boolean
              target:
                description: Where the bundle goes.
                properties:
                  adoptExisting:
                    description: "Take over an object of the same name that no controller owns, keeping its UID. Default: false."
                    type: boolean
                  adoptPredecessor:
                    description: "Take over what trust-manager's Bundle of the same name wrote, and nothing else. Default: false."
                    type: boolean
                  clusterTrustBundle:
                    description: One ClusterTrustBundle, which holds PEM. Write `{}` for one with no signer.
                    properties:
                      signerName:
                        description: The signer to link it to. For `example.com/pki` the object is named `example.com:pki:NAME`.
                        maxLength: 571
                        pattern: "^[a-z0-9][-a-z0-9]*(\\.[a-z0-9][-a-z0-9]*)+/[a-z0-9][-.a-z0-9]*$"
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  configMap:
                    description: The keys of a ConfigMap in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with `capath` one for each certificate.
                      properties:
                        format:
                          description: "The encoding. Default: `jks` for a key that ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise `pem`."
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                        password:
                          description: "The store's password. It guards nothing secret. Default: `changeit` for `jks`, and none for `pkcs12`."
                          maxLength: 128
                          type: string
                        profile:
                          description: "The algorithms of a `pkcs12` store that has a password. Default: `Modern2023`."
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names its keys itself
                        rule: has(self.key) != (has(self.format) && self.format == 'capath')
                      - message: password needs format jks or pkcs12
                        rule: "!has(self.password) || (has(self.format) ? self.format in ['jks', 'pkcs12'] : has(self.key) && self.key.matches('(?i)[.](jks|p12|pfx)$'))"
                      - message: profile needs format pkcs12
                        rule: "!has(self.profile) || (has(self.format) ? self.format == 'pkcs12' : has(self.key) && self.key.matches('(?i)[.](p12|pfx)$'))"
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: "self.all(a, self.exists_one(b, has(a.key) ? has(b.key) && a.key == b.key : !has(b.key)))"
                  deletionPolicy:
                    description: "`Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it."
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
                        description: Annotations for every copy. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/` are refused.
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
                    description: "The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists."
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespaces:
                    description: "The namespaces that get the ConfigMap and the Secret. Every part that is given must hold. Default: all."
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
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
                                  pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                    pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                              type: string
                            description: Labels that must all be present with these values.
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
                    description: With `Skip`, a namespace may keep its own object of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: "Create nothing, and fill each placeholder in `namespaces` whose annotation `killick.dev/fill-from` names this object. A placeholder gets only data. Default: false."
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: "How many copies may be removed within ten minutes: a count such as 10, or a share such as \"10%\". Above it, removals wait for `killick approve`. Default: the operator's, which is 10 or 10%, whichever is more."
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%" of at most 100%
                      rule: "type(self) == int ? self >= 0 && self <= 999999999 : self.matches('^([0-9]{1,9}|(100|[1-9]?[0-9])%)$')"
                  secret:
                    description: The keys of a Secret in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with `capath` one for each certificate.
                      properties:
                        format:
                          description: "The encoding. Default: `jks` for a key that ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise `pem`."
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                        password:
                          description: "The store's password. It guards nothing secret. Default: `changeit` for `jks`, and none for `pkcs12`."
                          maxLength: 128
                          type: string
                        profile:
                          description: "The algorithms of a `pkcs12` store that has a password. Default: `Modern2023`."
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names its keys itself
                        rule: has(self.key) != (has(self.format) && self.format == 'capath')
                      - message: password needs format jks or pkcs12
                        rule: "!has(self.password) || (has(self.format) ? self.format in ['jks', 'pkcs12'] : has(self.key) && self.key.matches('(?i)[.](jks|p12|pfx)$'))"
                      - message: profile needs format pkcs12
                        rule: "!has(self.profile) || (has(self.format) ? self.format == 'pkcs12' : has(self.key) && self.key.matches('(?i)[.](p12|pfx)$'))"
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: "self.all(a, self.exists_one(b, has(a.key) ? has(b.key) && a.key == b.key : !has(b.key)))"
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
                description: "`Ready` and `SourcesReady`."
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
                description: The version of the default roots, if the bundle uses them.
                type: string
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              digest:
                description: The SHA-256 of the PEM, in hex. Wait for it, and for Ready, before a server moves to a new root.
                type: string
              earliestExpiry:
                description: When the first certificate of the bundle expires.
                format: date-time
                type: string
              instance:
                description: For a SyncedBundle, the `--instance` of the operator that wrote this status, or empty if that has none.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              ownExpiry:
                description: When the first of your own certificates expires, leaving out default and retained ones. With `drop.expired`, when the last of them does.
                format: date-time
                type: string
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits of a hash of its name and UID.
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
                        description: How many copies there were then. A limit in percent is a share of these.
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
                        description: The value of the annotation `killick.dev/approve-removal` that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes count towards the limit.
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
                description: Certificates that have left the sources and that `keepRemovedFor` still holds.
                items:
                  description: A certificate that has left the sources and is still delivered.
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
                description: At most 20 of the certificates and keys that were left out.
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
                      description: The certificate's subject. Absent for a key that holds no certificate.
                      type: string
                    target:
                      description: The one target that it was left out of. Absent if it was left out of all.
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
                    description: "For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says. They are not part of `desired`."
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
                    description: How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: "With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`."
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.targets.synced"
      name: Synced
      type: integer
    - jsonPath: ".status.targets.desired"
      name: Desired
      type: integer
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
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
                    description: "The annotations to copy, written like `labels`. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: "The keys to copy. Each must exist. Default: all."
                    items:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: "The labels to copy, in which `*` is any run of characters. No `*` matches a key by which a tool tracks or copies objects. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespace:
                    description: The Secret's namespace.
                    maxLength: 63
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                    type: string
                required:
                - name
                - namespace
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: "Stop every write to the copies, repairs included. Status still says what is due. Default: false."
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  adoptExisting:
                    description: "Take over an object of the same name that no controller owns, keeping its UID. Default: false."
                    type: boolean
                  adoptPredecessor:
                    description: "Take over the copies of the other tool that this object replaces, and nothing else. Default: false."
                    type: boolean
                  deletionPolicy:
                    description: "`Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it."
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
                        description: Annotations for every copy. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/` are refused.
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
                    description: "The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists."
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespaces:
                    description: The namespaces that get a copy. Every part that is given must hold.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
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
                                  pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                    pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                              type: string
                            description: Labels that must all be present with these values.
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
                    - message: "set names or selector; every namespace is names: [\"*\"]"
                      rule: has(self.names) || has(self.selector)
                    - message: "the selector has no term, so it would match every namespace. Add one, or remove the selector; every namespace is names: [\"*\"]"
                      optionalOldSelf: true
                      rule: "!has(self.selector) || size(self.selector.?matchLabels.orValue({})) + size(self.selector.?matchExpressions.orValue([])) > 0 || (oldSelf.hasValue() && oldSelf.value() == self)"
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: "Create nothing, and fill each placeholder in `namespaces` whose annotation `killick.dev/fill-from` names this object. A placeholder gets only data. Default: false."
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: "How many copies may be removed within ten minutes: a count such as 10, or a share such as \"10%\". Above it, removals wait for `killick approve`. Default: the operator's, which is 10 or 10%, whichever is more."
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%" of at most 100%
                      rule: "type(self) == int ? self >= 0 && self <= 999999999 : self.matches('^([0-9]{1,9}|(100|[1-9]?[0-9])%)$')"
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    description: For a key of the source, its name in the copies. Each must be among the keys that are copied.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: two keys may not get the same name
                      rule: self.all(a, self.exists_one(b, self[a] == self[b]))
                  serviceAccounts:
                    description: The ServiceAccounts beside each copy that get it among their `imagePullSecrets`. The copies must be of a registry type, and the operator needs the controller `service-account`.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 253
                          pattern: "^[-.a-z0-9*]+$"
                          type: string
                        maxItems: 64
                        type: array
                      names:
                        description: Whole names, in which `*` is any run of characters. One must match.
                        items:
                          maxLength: 253
                          pattern: "^[-.a-z0-9*]+$"
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                    required:
                    - names
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: "The type of every copy. Default: the source's, or `Opaque` if `source.keys` leaves out a key that it requires."
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token and bootstrap.kubernetes.io/token
                      rule: "!(self in ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token'])"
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
                description: "`Ready` and `SourcesReady`."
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
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              earliestExpiry:
                description: When the first certificate in the key `tls.crt` expires, if that is copied.
                format: date-time
                type: string
              instance:
                description: For a SyncedSecret, the `--instance` of the operator that wrote this status, or empty if that has none. One with `--namespaces` leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits of a hash of its name and UID.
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
                        description: How many copies there were then. A limit in percent is a share of these.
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
                        description: The value of the annotation `killick.dev/approve-removal` that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes count towards the limit.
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
                description: The `resourceVersion` of the source that the copies were made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: "For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says. They are not part of `desired`."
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
                    description: How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: "With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`."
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.targets.synced"
      name: Synced
      type: integer
    - jsonPath: ".status.targets.desired"
      name: Desired
      type: integer
    - jsonPath: ".status.targets.declined"
      name: Declined
      type: integer
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies a Secret of its own namespace to the namespaces that consent, and keeps the copies current.
        properties:
          spec:
            description: Which Secret of this namespace to offer, and to whom.
            properties:
              source:
                description: The Secret to copy, in this namespace. It is never written.
                properties:
                  annotations:
                    description: "The annotations to copy, written like `labels`. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: "The keys to copy. Each must exist. Default: all."
                    items:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: "The labels to copy, in which `*` is any run of characters. No `*` matches a key by which a tool tracks or copies objects. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: "Stop every write to the copies, repairs included. Status still says what is due. Default: false."
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  deletionPolicy:
                    description: "`Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it."
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for the copies in namespaces whose consent names the copy, as `SENDER/secret/NAME`.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/` are refused.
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
                    description: "The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists."
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespaces:
                    description: The namespaces that are offered a copy. Every part that is given must hold. A namespace gets the copy only if its annotation `killick.dev/accept-from` names this one.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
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
                                  pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                    pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                              type: string
                            description: Labels that must all be present with these values.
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
                    - message: "set names or selector; every namespace is names: [\"*\"]"
                      rule: has(self.names) || has(self.selector)
                    - message: "the selector has no term, so it would match every namespace. Add one, or remove the selector; every namespace is names: [\"*\"]"
                      optionalOldSelf: true
                      rule: "!has(self.selector) || size(self.selector.?matchLabels.orValue({})) + size(self.selector.?matchExpressions.orValue([])) > 0 || (oldSelf.hasValue() && oldSelf.value() == self)"
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: "Create nothing, and fill each placeholder in `namespaces` whose annotation `killick.dev/fill-from` names this object. A placeholder gets only data. Default: false."
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: "How many copies may be removed within ten minutes: a count such as 10, or a share such as \"10%\". Above it, removals wait for `killick approve`. Default: the operator's, which is 10 or 10%, whichever is more."
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%" of at most 100%
                      rule: "type(self) == int ? self >= 0 && self <= 999999999 : self.matches('^([0-9]{1,9}|(100|[1-9]?[0-9])%)$')"
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    description: For a key of the source, its name in the copies. Each must be among the keys that are copied.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: two keys may not get the same name
                      rule: self.all(a, self.exists_one(b, self[a] == self[b]))
                  type:
                    description: "The type of every copy. Default: the source's, or `Opaque` if `source.keys` leaves out a key that it requires."
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token and bootstrap.kubernetes.io/token
                      rule: "!(self in ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token'])"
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
                description: "`Ready` and `SourcesReady`."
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
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              earliestExpiry:
                description: When the first certificate in the key `tls.crt` expires, if that is copied.
                format: date-time
                type: string
              instance:
                description: For a SyncedSecret, the `--instance` of the operator that wrote this status, or empty if that has none. One with `--namespaces` leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits of a hash of its name and UID.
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
                        description: How many copies there were then. A limit in percent is a share of these.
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
                        description: The value of the annotation `killick.dev/approve-removal` that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes count towards the limit.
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
                description: The `resourceVersion` of the source that the copies were made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: "For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says. They are not part of `desired`."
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
                    description: How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: "With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`."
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.createdSecret.name"
      name: Secret
      type: string
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Builds one Secret from any resources, with JSONPath or ytt, and keeps it current.
        properties:
          spec:
            description: Which resources to read, and the Secret to make of them.
            properties:
              adoptExisting:
                description: "Take over an object of the same name that no controller owns, keeping its UID. Default: false."
                type: boolean
              adoptPredecessor:
                description: "Take over what secretgen-controller's SecretTemplate of the same name wrote, and nothing else. Default: false."
                type: boolean
              deletionPolicy:
                description: "`Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it."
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
                      description: "The input is the list of all that match, by name, up to 1,000. With `optional` it may be empty. Default: false."
                      type: boolean
                    name:
                      description: The name by which the template and later inputs refer to it.
                      maxLength: 253
                      minLength: 1
                      type: string
                    optional:
                      description: "An absent resource is null instead of an error. Default: false."
                      type: boolean
                    ref:
                      description: The resource. Without `many`, exactly one must match.
                      properties:
                        apiVersion:
                          description: The resource's `apiVersion`.
                          maxLength: 317
                          minLength: 1
                          type: string
                        kind:
                          description: The resource's `kind`.
                          maxLength: 63
                          minLength: 1
                          type: string
                        fieldSelector:
                          description: Its fields, as kubectl's `--field-selector` takes them. This needs the right to list.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        name:
                          description: Its name, which may use expressions over earlier inputs.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        namespace:
                          description: "Its namespace, which may use expressions over earlier inputs. Default: this namespace."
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
                                    pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                type: string
                              description: Labels that must all be present with these values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or example.com/team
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
                    rule: "!self.?many.orValue(false) || has(self.ref.selector) || has(self.ref.fieldSelector)"
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: each name may appear once
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              serviceAccountName:
                description: The ServiceAccount of this namespace whose rights read the inputs. Without one, every input must be a Secret of this namespace.
                maxLength: 253
                pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                type: string
              suspend:
                description: "Stop every write to the Secret, repairs included. Status still says what is due. Default: false."
                type: boolean
              template:
                description: The Secret, with JSONPath expressions such as `$(.input.spec.field)` in its values.
                properties:
                  data:
                    additionalProperties:
                      type: string
                    description: Keys whose values expand to base64. A key may not also be in `stringData`.
                    type: object
                  immutable:
                    description: "Make the Secret immutable. killick then replaces it when its content changes. Default: false."
                    type: boolean
                  metadata:
                    description: The Secret's name, labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: The Secret's annotations. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          type: string
                        description: The Secret's labels. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      name:
                        description: "The Secret's name. Default: this object's name."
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
                    description: "The Secret's type. Default: `Opaque`."
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token and bootstrap.kubernetes.io/token
                      rule: "!(self in ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token'])"
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ytt:
                description: A ytt template that yields one document of the shape of `template`. The inputs are `data.values`.
                maxLength: 262144
                minLength: 1
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: set exactly one of template and ytt
              rule: has(self.template) != has(self.ytt)
            - message: without serviceAccountName, every input must be a v1 Secret with no ref.namespace
              rule: has(self.serviceAccountName) || !has(self.inputResources) || self.inputResources.all(i, i.ref.apiVersion == 'v1' && i.ref.kind == 'Secret' && !has(i.ref.__namespace__))
          status:
            default:
              observedGeneration: -1
            description: How far a SecretTemplate got.
            properties:
              binding:
                description: The same, as servicebinding.io expects it of a provisioned service.
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                required:
                - name
                type: object
              conditions:
                description: "`InputResourcesFound`, `TemplateSucceeded`, `SecretCreated` and `Ready`."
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
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.phase"
      name: Phase
      type: string
    - jsonPath: ".status.targets.synced"
      name: Injected
      type: integer
    - jsonPath: ".status.certificateExpiry"
      name: Expires
      type: string
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Keeps a webhook's serving certificate and its CA, and injects the CA where killick.dev/inject-ca-from asks for it.
        properties:
          spec:
            description: The names that the certificate is for, and the Secret that holds it.
            properties:
              adoptExisting:
                description: "Take over an object of the same name that no controller owns, keeping its UID. Default: false."
                type: boolean
              deletionPolicy:
                description: "`Retain` (the default) leaves both Secrets when this object is deleted. `Delete` removes them, and with them the CA's key."
                enum:
                - Delete
                - Retain
                type: string
              dnsNames:
                description: Further DNS names of the certificate.
                items:
                  maxLength: 253
                  pattern: "^(\\*\\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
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
                description: How long certificates last, and how long each step of a CA rotation waits.
                properties:
                  authority:
                    description: "The life of the CA. It is rotated after two thirds. Default: `26280h`."
                    maxLength: 32
                    pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                  certificate:
                    description: "The life of the serving certificate. It is renewed after two thirds. Default: `2160h`."
                    maxLength: 32
                    pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                  drain:
                    description: "How long Pods get to load the new certificate before the old CA is dropped. Default: `15m`."
                    maxLength: 32
                    pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                  settle:
                    description: "How long API servers get to learn a new CA before it signs. Default: `15m`."
                    maxLength: 32
                    pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                    type: string
                    x-kubernetes-validations:
                    - message: must be at most 876000h
                      rule: duration(self) <= duration('876000h')
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: a third of certificate (default 2160h) must be longer than drain (default 15m)
                  rule: duration(self.?certificate.orValue('2160h')).getMilliseconds() > 3 * duration(self.?drain.orValue('15m')).getMilliseconds()
                - message: a third of authority (default 26280h) must be longer than settle and drain (default 15m each) together
                  rule: duration(self.?authority.orValue('26280h')).getMilliseconds() > 3 * (duration(self.?settle.orValue('15m')).getMilliseconds() + duration(self.?drain.orValue('15m')).getMilliseconds())
              secretName:
                description: "The Secret that gets `tls.crt`, `tls.key` and `ca.crt`. The CA's key is kept in the Secret `SECRETNAME-ca`, which no Pod should mount. Default: this object's name."
                maxLength: 250
                pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                type: string
              service:
                description: A Service of this namespace. The certificate gets `NAME.NAMESPACE.svc` and `NAME.NAMESPACE.svc.cluster.local`.
                properties:
                  name:
                    description: The Service's name.
                    maxLength: 63
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: set at least one of service, dnsNames and ipAddresses
              rule: has(self.service) || (has(self.dnsNames) && size(self.dnsNames) > 0) || (has(self.ipAddresses) && size(self.ipAddresses) > 0)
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
                description: "`Ready`."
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
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              observedRotate:
                description: The last value of the annotation `killick.dev/rotate` whose rotation has started.
                type: string
              phase:
                description: "`Steady`, or the step of a CA rotation: `Staged`, `Settling`, then `Draining`."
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
                    description: "For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says. They are not part of `desired`."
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
                    description: How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: "With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`."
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.targets.synced"
      name: Synced
      type: integer
    - jsonPath: ".status.targets.desired"
      name: Desired
      type: integer
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies one ConfigMap to many namespaces, and keeps the copies current.
        properties:
          spec:
            description: Which ConfigMap to copy, and where to.
            properties:
              source:
                description: The ConfigMap to copy. It is never written.
                properties:
                  annotations:
                    description: "The annotations to copy, written like `labels`. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: "The keys to copy. Each must exist. Default: all."
                    items:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: "The labels to copy, in which `*` is any run of characters. No `*` matches a key by which a tool tracks or copies objects. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The ConfigMap's name.
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespace:
                    description: The ConfigMap's namespace.
                    maxLength: 63
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                    type: string
                required:
                - name
                - namespace
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: "Stop every write to the copies, repairs included. Status still says what is due. Default: false."
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  adoptExisting:
                    description: "Take over an object of the same name that no controller owns, keeping its UID. Default: false."
                    type: boolean
                  adoptPredecessor:
                    description: "Take over the copies of the other tool that this object replaces, and nothing else. Default: false."
                    type: boolean
                  deletionPolicy:
                    description: "`Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it."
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
                        description: Annotations for every copy. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/` are refused.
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
                    description: "The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists."
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespaces:
                    description: The namespaces that get a copy. Every part that is given must hold.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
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
                                  pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                    pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                              type: string
                            description: Labels that must all be present with these values.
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
                    - message: "set names or selector; every namespace is names: [\"*\"]"
                      rule: has(self.names) || has(self.selector)
                    - message: "the selector has no term, so it would match every namespace. Add one, or remove the selector; every namespace is names: [\"*\"]"
                      optionalOldSelf: true
                      rule: "!has(self.selector) || size(self.selector.?matchLabels.orValue({})) + size(self.selector.?matchExpressions.orValue([])) > 0 || (oldSelf.hasValue() && oldSelf.value() == self)"
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: "Create nothing, and fill each placeholder in `namespaces` whose annotation `killick.dev/fill-from` names this object. A placeholder gets only data. Default: false."
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: "How many copies may be removed within ten minutes: a count such as 10, or a share such as \"10%\". Above it, removals wait for `killick approve`. Default: the operator's, which is 10 or 10%, whichever is more."
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%" of at most 100%
                      rule: "type(self) == int ? self >= 0 && self <= 999999999 : self.matches('^([0-9]{1,9}|(100|[1-9]?[0-9])%)$')"
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    description: For a key of the source, its name in the copies. Each must be among the keys that are copied.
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
                description: "`Ready` and `SourcesReady`."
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
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              instance:
                description: For a SyncedConfigMap, the `--instance` of the operator that wrote this status, or empty if that has none. One with `--namespaces` leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits of a hash of its name and UID.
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
                        description: How many copies there were then. A limit in percent is a share of these.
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
                        description: The value of the annotation `killick.dev/approve-removal` that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes count towards the limit.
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
                description: The `resourceVersion` of the source that the copies were made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: "For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says. They are not part of `desired`."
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
                    description: How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: "With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`."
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.targets.synced"
      name: Synced
      type: integer
    - jsonPath: ".status.targets.desired"
      name: Desired
      type: integer
    - jsonPath: ".status.targets.declined"
      name: Declined
      type: integer
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies a ConfigMap of its own namespace to the namespaces that consent, and keeps the copies current.
        properties:
          spec:
            description: Which ConfigMap of this namespace to offer, and to whom.
            properties:
              source:
                description: The ConfigMap to copy, in this namespace. It is never written.
                properties:
                  annotations:
                    description: "The annotations to copy, written like `labels`. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  keys:
                    description: "The keys to copy. Each must exist. Default: all."
                    items:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    maxItems: 1000
                    minItems: 1
                    nullable: true
                    type: array
                  labels:
                    description: "The labels to copy, in which `*` is any run of characters. No `*` matches a key by which a tool tracks or copies objects. Default: none."
                    items:
                      maxLength: 317
                      pattern: "^[-./_a-zA-Z0-9*]+$"
                      type: string
                    maxItems: 64
                    type: array
                  name:
                    description: The ConfigMap's name.
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: "Stop every write to the copies, repairs included. Status still says what is due. Default: false."
                type: boolean
              target:
                description: Where the copies go.
                properties:
                  deletionPolicy:
                    description: "`Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it."
                    enum:
                    - Delete
                    - Retain
                    type: string
                  metadata:
                    description: Labels and annotations for the copies in namespaces whose consent names the copy, as `SENDER/configmap/NAME`.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for every copy. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/` are refused.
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
                    description: "The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists."
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespaces:
                    description: The namespaces that are offered a copy. Every part that is given must hold. A namespace gets the copy only if its annotation `killick.dev/accept-from` names this one.
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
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
                                  pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                    pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                              type: string
                            description: Labels that must all be present with these values.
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
                    - message: "set names or selector; every namespace is names: [\"*\"]"
                      rule: has(self.names) || has(self.selector)
                    - message: "the selector has no term, so it would match every namespace. Add one, or remove the selector; every namespace is names: [\"*\"]"
                      optionalOldSelf: true
                      rule: "!has(self.selector) || size(self.selector.?matchLabels.orValue({})) + size(self.selector.?matchExpressions.orValue([])) > 0 || (oldSelf.hasValue() && oldSelf.value() == self)"
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: "Create nothing, and fill each placeholder in `namespaces` whose annotation `killick.dev/fill-from` names this object. A placeholder gets only data. Default: false."
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: "How many copies may be removed within ten minutes: a count such as 10, or a share such as \"10%\". Above it, removals wait for `killick approve`. Default: the operator's, which is 10 or 10%, whichever is more."
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%" of at most 100%
                      rule: "type(self) == int ? self >= 0 && self <= 999999999 : self.matches('^([0-9]{1,9}|(100|[1-9]?[0-9])%)$')"
                  rename:
                    additionalProperties:
                      maxLength: 253
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                    description: For a key of the source, its name in the copies. Each must be among the keys that are copied.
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
                description: "`Ready` and `SourcesReady`."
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
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              instance:
                description: For a SyncedConfigMap, the `--instance` of the operator that wrote this status, or empty if that has none. One with `--namespaces` leaves it out.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits of a hash of its name and UID.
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
                        description: How many copies there were then. A limit in percent is a share of these.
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
                        description: The value of the annotation `killick.dev/approve-removal` that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes count towards the limit.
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
                description: The `resourceVersion` of the source that the copies were made from.
                type: string
              targets:
                description: How delivery stands.
                properties:
                  declined:
                    description: "For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says. They are not part of `desired`."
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
                    description: How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: "With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`."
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.certificates"
      name: Certificates
      type: integer
    - jsonPath: ".status.targets.synced"
      name: Synced
      type: integer
    - jsonPath: ".status.targets.desired"
      name: Desired
      type: integer
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Gathers CA certificates and delivers them to its own namespace, or to others that consent.
        properties:
          spec:
            description: Which certificates to gather, and where to deliver them.
            properties:
              drop:
                description: Certificates to leave out.
                properties:
                  expired:
                    description: "Leave out each certificate from the moment it expires. Default: false."
                    type: boolean
                  fingerprints:
                    description: The SHA-256 fingerprints of certificates to leave out, in any letter case and with or without colons. They go at once, also from `defaultCAs`, despite `keepRemovedFor` and while a source is broken.
                    items:
                      maxLength: 95
                      pattern: "^[0-9A-Fa-f]{2}(:?[0-9A-Fa-f]{2}){31}$"
                      type: string
                    maxItems: 1000
                    type: array
                  nonCA:
                    description: "Leave out certificates that are no CA. Default: false."
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              keepRemovedFor:
                description: How long a certificate that leaves the sources stays in the bundle, such as `24h`. One from `defaultCAs` never stays. Shortening or removing this purges at once.
                maxLength: 32
                pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
              sources:
                description: Where the certificates come from. A bundle never reads its own targets.
                items:
                  description: One source of certificates.
                  properties:
                    clusterTrustBundle:
                      description: ClusterTrustBundles.
                      properties:
                        name:
                          description: The name of one ClusterTrustBundle.
                          maxLength: 1024
                          pattern: "^[a-z0-9]([-.:a-z0-9]*[a-z0-9])?$"
                          type: string
                        selector:
                          description: "Narrows the signer's ClusterTrustBundles by label. Default: all of them."
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                type: string
                              description: Labels that must all be present with these values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or example.com/team
                                rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        signerName:
                          description: The signer whose ClusterTrustBundles to read.
                          maxLength: 571
                          pattern: "^[a-z0-9][-a-z0-9]*(\\.[a-z0-9][-a-z0-9]*)+/[a-z0-9][-.a-z0-9]*$"
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set either name, or signerName with an optional selector
                        rule: "has(self.name) ? !has(self.signerName) && !has(self.selector) : has(self.signerName)"
                    configMap:
                      description: Keys of ConfigMaps of this namespace.
                      properties:
                        key:
                          description: "The key in `data` or `binaryData`, in which `*` is any run of characters. Default: every key."
                          maxLength: 253
                          nullable: true
                          pattern: "^[-._a-zA-Z0-9*]+$"
                          type: string
                        name:
                          description: The name of one ConfigMap.
                          maxLength: 253
                          pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                          type: string
                        selector:
                          description: The labels of any number of ConfigMaps. It needs at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                type: string
                              description: Labels that must all be present with these values.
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
                      - message: set exactly one of name and selector
                        rule: has(self.name) != has(self.selector)
                    defaultCAs:
                      description: Mozilla's roots, which are built in, or the operator's `--default-cas` file. Write `{}`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    inline:
                      description: Certificates as PEM text.
                      type: string
                    optional:
                      description: "The source may be absent, match nothing or be empty, and is picked up when it appears. Default: false."
                      type: boolean
                    secret:
                      description: One key of Secrets of this namespace.
                      properties:
                        key:
                          description: The one key to read. It takes no `*`, so that no private key is read by accident.
                          maxLength: 253
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                        name:
                          description: The name of one Secret.
                          maxLength: 253
                          pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                          type: string
                        selector:
                          description: The labels of any number of Secrets. It needs at least one term.
                          properties:
                            matchExpressions:
                              description: Terms that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label's key.
                                    maxLength: 317
                                    pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                      type: string
                                    maxItems: 256
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                              maxItems: 64
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                nullable: true
                                pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                type: string
                              description: Labels that must all be present with these values.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: every key must be a name such as team or example.com/team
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
                  - message: set exactly one of defaultCAs, configMap, secret, clusterTrustBundle and inline
                    rule: "[has(self.defaultCAs), has(self.configMap), has(self.secret), has(self.clusterTrustBundle), has(self.inline)].exists_one(x, x)"
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: the selector of a configMap or secret source has no term, so it would trust everything in its namespace. Add one, or use name
                  optionalOldSelf: true
                  rule: self.all(s, (!s.?configMap.selector.hasValue() || size(s.configMap.selector.?matchLabels.orValue({})) + size(s.configMap.selector.?matchExpressions.orValue([])) > 0) && (!s.?secret.selector.hasValue() || size(s.secret.selector.?matchLabels.orValue({})) + size(s.secret.selector.?matchExpressions.orValue([])) > 0)) || (oldSelf.hasValue() && oldSelf.value() == self)
              suspend:
                description: "Stop every write to the copies, repairs included. Status still says what is due. Default: false."
                type: boolean
              target:
                description: Where the bundle goes.
                properties:
                  configMap:
                    description: The keys of a ConfigMap in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with `capath` one for each certificate.
                      properties:
                        format:
                          description: "The encoding. Default: `jks` for a key that ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise `pem`."
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                        password:
                          description: "The store's password. It guards nothing secret. Default: `changeit` for `jks`, and none for `pkcs12`."
                          maxLength: 128
                          type: string
                        profile:
                          description: "The algorithms of a `pkcs12` store that has a password. Default: `Modern2023`."
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names its keys itself
                        rule: has(self.key) != (has(self.format) && self.format == 'capath')
                      - message: password needs format jks or pkcs12
                        rule: "!has(self.password) || (has(self.format) ? self.format in ['jks', 'pkcs12'] : has(self.key) && self.key.matches('(?i)[.](jks|p12|pfx)$'))"
                      - message: profile needs format pkcs12
                        rule: "!has(self.profile) || (has(self.format) ? self.format == 'pkcs12' : has(self.key) && self.key.matches('(?i)[.](p12|pfx)$'))"
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: "self.all(a, self.exists_one(b, has(a.key) ? has(b.key) && a.key == b.key : !has(b.key)))"
                  deletionPolicy:
                    description: "`Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it."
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
                        description: Annotations for every copy. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/` are refused.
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
                    description: "The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists."
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  namespaces:
                    description: "The namespaces that are offered the bundle. One gets it only if its annotation `killick.dev/accept-from` agrees. Default: this namespace alone."
                    properties:
                      exclude:
                        description: Names to leave out, written like `names`.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-validations:
                        - message: at most 64 of the names may use *
                          rule: self.filter(name, name.contains('*')).size() <= 64
                      names:
                        description: Whole namespace names, in which `*` is any run of characters. One must match.
                        items:
                          maxLength: 63
                          pattern: "^[-a-z0-9*]+$"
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
                                  pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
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
                                    pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                            maxItems: 64
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              nullable: true
                              pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                              type: string
                            description: Labels that must all be present with these values.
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
                    - message: "set names or selector; every namespace is names: [\"*\"]"
                      rule: has(self.names) || has(self.selector)
                    - message: "the selector has no term, so it would match every namespace. Add one, or remove the selector; every namespace is names: [\"*\"]"
                      optionalOldSelf: true
                      rule: "!has(self.selector) || size(self.selector.?matchLabels.orValue({})) + size(self.selector.?matchExpressions.orValue([])) > 0 || (oldSelf.hasValue() && oldSelf.value() == self)"
                  onConflict:
                    description: With `Skip`, a namespace may keep its own object of the copies' name. With `Report` (the default) that is a failure.
                    enum:
                    - Report
                    - Skip
                    type: string
                  onRequest:
                    description: "Create nothing, and fill each placeholder in `namespaces` whose annotation `killick.dev/fill-from` names this object. A placeholder gets only data. Default: false."
                    nullable: true
                    type: boolean
                  removalLimit:
                    description: "How many copies may be removed within ten minutes: a count such as 10, or a share such as \"10%\". Above it, removals wait for `killick approve`. Default: the operator's, which is 10 or 10%, whichever is more."
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count such as 10, or a share such as "10%" of at most 100%
                      rule: "type(self) == int ? self >= 0 && self <= 999999999 : self.matches('^([0-9]{1,9}|(100|[1-9]?[0-9])%)$')"
                  secret:
                    description: The keys of a Secret in each namespace.
                    items:
                      description: One key of a bundle's ConfigMap or Secret, or with `capath` one for each certificate.
                      properties:
                        format:
                          description: "The encoding. Default: `jks` for a key that ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise `pem`."
                          enum:
                          - pem
                          - jks
                          - pkcs12
                          - capath
                          type: string
                        key:
                          description: The key's name. `capath` takes none.
                          maxLength: 253
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                        password:
                          description: "The store's password. It guards nothing secret. Default: `changeit` for `jks`, and none for `pkcs12`."
                          maxLength: 128
                          type: string
                        profile:
                          description: "The algorithms of a `pkcs12` store that has a password. Default: `Modern2023`."
                          enum:
                          - Modern2023
                          - LegacyDES
                          - LegacyRC2
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: set key, unless the format is capath, which names its keys itself
                        rule: has(self.key) != (has(self.format) && self.format == 'capath')
                      - message: password needs format jks or pkcs12
                        rule: "!has(self.password) || (has(self.format) ? self.format in ['jks', 'pkcs12'] : has(self.key) && self.key.matches('(?i)[.](jks|p12|pfx)$'))"
                      - message: profile needs format pkcs12
                        rule: "!has(self.profile) || (has(self.format) ? self.format == 'pkcs12' : has(self.key) && self.key.matches('(?i)[.](p12|pfx)$'))"
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: each key may appear once, and so may capath
                      rule: "self.all(a, self.exists_one(b, has(a.key) ? has(b.key) && a.key == b.key : !has(b.key)))"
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
                description: "`Ready` and `SourcesReady`."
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
                description: The version of the default roots, if the bundle uses them.
                type: string
              deletionPolicy:
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
                enum:
                - Delete
                - Retain
                type: string
              digest:
                description: The SHA-256 of the PEM, in hex. Wait for it, and for Ready, before a server moves to a new root.
                type: string
              earliestExpiry:
                description: When the first certificate of the bundle expires.
                format: date-time
                type: string
              instance:
                description: For a SyncedBundle, the `--instance` of the operator that wrote this status, or empty if that has none.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              ownExpiry:
                description: When the first of your own certificates expires, leaving out default and retained ones. With `drop.expired`, when the last of them does.
                format: date-time
                type: string
              removals:
                description: What `target.removalLimit` goes by.
                properties:
                  approvable:
                    description: Set during a hold, and until its approved removals are made. With it a new leader can finish them.
                    properties:
                      copies:
                        description: For each of the first 2,000 copies, 8 hex digits of a hash of its name and UID.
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
                        description: How many copies there were then. A limit in percent is a share of these.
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
                        description: The value of the annotation `killick.dev/approve-removal` that lets exactly these copies go.
                        type: string
                    required:
                    - copies
                    - count
                    - since
                    - token
                    type: object
                  recent:
                    description: The latest removals. Those of the last ten minutes count towards the limit.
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
                description: Certificates that have left the sources and that `keepRemovedFor` still holds.
                items:
                  description: A certificate that has left the sources and is still delivered.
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
                description: At most 20 of the certificates and keys that were left out.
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
                      description: The certificate's subject. Absent for a key that holds no certificate.
                      type: string
                    target:
                      description: The one target that it was left out of. Absent if it was left out of all.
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
                    description: "For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says. They are not part of `desired`."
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
                    description: How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
                    format: int64
                    type: integer
                  skipped:
                    description: "With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`."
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
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: Ready
      type: string
    - jsonPath: ".status.binding.name"
      name: Secret
      type: string
    - jsonPath: ".status.generatedAt"
      name: Generated
      type: date
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: Reason
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Makes passwords, keys and a certificate once, in one Secret, and replaces them only when asked to.
        properties:
          spec:
            description: What to generate, and when to generate it anew.
            properties:
              certificate:
                description: Makes `tls.crt`, `tls.key` and `ca.crt`, and renews them.
                properties:
                  algorithm:
                    description: "`ECDSA` (the default), `Ed25519` or `RSA`."
                    enum:
                    - Ed25519
                    - ECDSA
                    - RSA
                    type: string
                  bits:
                    description: For ECDSA 256 (the default), 384 or 521. For RSA 2048, 3072 (the default) or 4096.
                    format: int64
                    type: integer
                  commonName:
                    description: "The subject's CN. Default: this object's name."
                    maxLength: 64
                    minLength: 1
                    type: string
                  dnsNames:
                    description: The DNS names that it is valid for.
                    items:
                      maxLength: 253
                      pattern: "^(\\*\\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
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
                    description: "It may sign other certificates. Default: false."
                    type: boolean
                  issuer:
                    description: "Who signs it. Default: it signs itself."
                    nullable: true
                    properties:
                      secret:
                        description: The Secret that has the CA's `tls.crt` and `tls.key`, or else `crt.pem` and `key.pem`.
                        maxLength: 253
                        pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                        type: string
                      settle:
                        description: "How long a new CA is only trusted, in `ca.crt`, before it signs this certificate. Default: `15m`."
                        maxLength: 32
                        pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                        type: string
                        x-kubernetes-validations:
                        - message: must be at most 876000h
                          rule: duration(self) <= duration('876000h')
                    required:
                    - secret
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  keys:
                    description: Other names for `tls.crt` and `tls.key`. The Secret's type then defaults to `Opaque`.
                    properties:
                      certificate:
                        description: In place of `tls.crt`.
                        maxLength: 244
                        pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                        type: string
                        x-kubernetes-validations:
                        - message: may not end in .previous, which is where a rotation keeps the old value
                          rule: "!self.endsWith('.previous')"
                      privateKey:
                        description: In place of `tls.key`.
                        maxLength: 244
                        pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                        type: string
                        x-kubernetes-validations:
                        - message: may not end in .previous, which is where a rotation keeps the old value
                          rule: "!self.endsWith('.previous')"
                    required:
                    - certificate
                    - privateKey
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  lifetime:
                    description: "It is renewed after two thirds of this, and never outlasts its issuer. Default: `2160h`, or for a CA `87600h`."
                    maxLength: 32
                    pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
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
                      pattern: "^[a-zA-Z][-+.a-zA-Z0-9]*:[!-~]+$"
                      type: string
                    maxItems: 100
                    type: array
                  usages:
                    description: "Any of `server` and `client`. Default: `server`. A CA takes none."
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
                - message: bits must be 256, 384 or 521 for ECDSA (the default), and 2048, 3072 or 4096 for RSA; Ed25519 takes none
                  rule: "!has(self.bits) || (self.?algorithm.orValue('ECDSA') == 'ECDSA' ? self.bits in [256, 384, 521] : self.algorithm == 'RSA' && self.bits in [2048, 3072, 4096])"
                - message: a CA takes no usages
                  rule: "!has(self.usages) || !self.?isCA.orValue(false)"
              keepPreviousFor:
                description: "How long a replaced value stays as `KEY.previous`, and a replaced CA in `ca.crt`. Default: until the next rotation, or with a CA `24h`."
                maxLength: 32
                pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
              rotateEvery:
                description: "Replace every generated value this long after it was made. Default: never."
                maxLength: 32
                pattern: "^(0|([0-9]+(\\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"
                type: string
                x-kubernetes-validations:
                - message: must be at most 876000h
                  rule: duration(self) <= duration('876000h')
                - message: must be at least 3s
                  rule: duration(self) >= duration('3s')
              suspend:
                description: "Stop every write to the Secret, renewals included. Status still says what is due. Default: false."
                type: boolean
              target:
                description: The Secret.
                properties:
                  adoptExisting:
                    description: "Take over a Secret of that name that no controller owns. Its values stay, and only missing keys are generated. Default: false."
                    type: boolean
                  adoptPredecessor:
                    description: "The same, only for the Secret of secretgen-controller's Password, RSAKey, SSHKey or Certificate of this object's name. Default: false."
                    type: boolean
                  deletionPolicy:
                    description: "`Retain` (the default) leaves the Secret when this object is deleted. `Delete` removes it, and the values are lost."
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
                        description: Annotations for every copy. Keys under `killick.dev/` are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: every key must be a name such as team or example.com/team
                          rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                        - message: keys under killick.dev/ are reserved
                          rule: self.all(k, !k.startsWith('killick.dev/'))
                      labels:
                        additionalProperties:
                          pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"
                          type: string
                        description: Labels for every copy. Keys under `killick.dev/` are refused.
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
                    description: "Its name. A new name starts a new Secret with new values, and the old one stays. Default: this object's name."
                    maxLength: 253
                    pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    type: string
                  type:
                    description: "Its type, which can never change. Default: `Opaque`, or with a certificate `kubernetes.io/tls`."
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: killick does not write Secrets of the types kubernetes.io/service-account-token and bootstrap.kubernetes.io/token
                      rule: "!(self in ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token'])"
                type: object
                x-kubernetes-preserve-unknown-fields: true
              values:
                description: The Secret's keys. One that leaves this list stays in the Secret.
                items:
                  description: One key of the Secret, and exactly one way to get its value.
                  properties:
                    key:
                      description: The key.
                      maxLength: 244
                      pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                      type: string
                      x-kubernetes-validations:
                      - message: may not end in .previous, which is where a rotation keeps the old value
                        rule: "!self.endsWith('.previous')"
                    literal:
                      description: This text. It follows the spec, and anyone who may read this object can read it.
                      maxLength: 65536
                      type: string
                    password:
                      description: A password.
                      properties:
                        digits:
                          description: "The least number of digits. Default: 0."
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                        length:
                          description: "How many characters it has. Default: 32."
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 1 to 4096
                            rule: self >= 1 && self <= 4096
                        lower:
                          description: "The least number of lower-case letters. Default: 0."
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                        symbolSet:
                          description: "The symbols. Default: `-._~`, which need no escaping in a URL."
                          maxLength: 64
                          minLength: 1
                          pattern: "^[!-/:-@\\[-`{-~]+$"
                          type: string
                        symbols:
                          description: "The least number of symbols. Default: 0, with which it has none."
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                        upper:
                          description: "The least number of upper-case letters. Default: 0."
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 0 to 4096
                            rule: self >= 0 && self <= 4096
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: digits, upper, lower and symbols together must be at most length (default 32)
                        rule: self.?digits.orValue(0) + self.?upper.orValue(0) + self.?lower.orValue(0) + self.?symbols.orValue(0) <= self.?length.orValue(32)
                    privateKey:
                      description: A private key in PKCS#8 PEM. The default algorithm is `ECDSA`.
                      properties:
                        algorithm:
                          description: "`Ed25519`, `ECDSA` or `RSA`."
                          enum:
                          - Ed25519
                          - ECDSA
                          - RSA
                          type: string
                        bits:
                          description: For ECDSA 256 (the default), 384 or 521. For RSA 2048, 3072 (the default) or 4096.
                          format: int64
                          type: integer
                        publicKey:
                          description: "The key of the Secret that gets the public key. Default: none does."
                          maxLength: 244
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                          x-kubernetes-validations:
                          - message: may not end in .previous, which is where a rotation keeps the old value
                            rule: "!self.endsWith('.previous')"
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: bits must be 256, 384 or 521 for ECDSA (the default), and 2048, 3072 or 4096 for RSA; Ed25519 takes none
                        rule: "!has(self.bits) || (self.?algorithm.orValue('ECDSA') == 'ECDSA' ? self.bits in [256, 384, 521] : self.algorithm == 'RSA' && self.bits in [2048, 3072, 4096])"
                    random:
                      description: Random bytes.
                      properties:
                        bytes:
                          description: "How many. Default: 32."
                          format: int64
                          type: integer
                          x-kubernetes-validations:
                          - message: must be from 1 to 4096
                            rule: self >= 1 && self <= 4096
                        encoding:
                          description: "`hex`, `base64` (the default), `base64url` (with no padding), `raw`, or `uuid` (version 4)."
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
                        rule: "!has(self.bytes) || self.?encoding.orValue('') != 'uuid'"
                    sshKey:
                      description: A private key in OpenSSH's format. The default algorithm is `Ed25519`.
                      properties:
                        algorithm:
                          description: "`Ed25519`, `ECDSA` or `RSA`."
                          enum:
                          - Ed25519
                          - ECDSA
                          - RSA
                          type: string
                        bits:
                          description: For ECDSA 256 (the default), 384 or 521. For RSA 2048, 3072 (the default) or 4096.
                          format: int64
                          type: integer
                        publicKey:
                          description: "The key of the Secret that gets the public key. Default: none does."
                          maxLength: 244
                          pattern: "^\\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"
                          type: string
                          x-kubernetes-validations:
                          - message: may not end in .previous, which is where a rotation keeps the old value
                            rule: "!self.endsWith('.previous')"
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: bits must be 256, 384 or 521 for ECDSA, and 2048, 3072 or 4096 for RSA; Ed25519 (the default) takes none
                        rule: "!has(self.bits) || (self.?algorithm.orValue('') == 'ECDSA' ? self.bits in [256, 384, 521] : self.?algorithm.orValue('') == 'RSA' && self.bits in [2048, 3072, 4096])"
                  required:
                  - key
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: set exactly one of literal, password, random, sshKey and privateKey. One with no fields is written {}
                    rule: "[has(self.literal), has(self.password), has(self.random), has(self.sshKey), has(self.privateKey)].exists_one(x, x)"
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: each key may appear once
                  rule: self.all(a, self.exists_one(b, a.key == b.key))
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: set at least one of values and certificate
              rule: has(self.certificate) || (has(self.values) && size(self.values) > 0)
          status:
            default:
              observedGeneration: -1
            description: How a GeneratedSecret stands.
            properties:
              binding:
                description: The Secret, as servicebinding.io expects it of a provisioned service.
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
                description: "`Ready`."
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
                description: The `deletionPolicy` that has taken effect. It is `Retain` only once no Secret would be deleted with this object.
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
                description: The last value of the annotation `killick.dev/rotate` that has been dealt with.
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
