{{- $controllers := include "killick.controllers" . }}
{{- $compat := include "killick.compat" . }}
{{- if not (or $controllers $compat) }}
{{- fail "nothing to serve: switch on one of `controllers` or `compat` (under `namespaces`: syncedSecret, syncedConfigMap, secretTemplate, restart, secretgen or reloader)" }}
{{- end }}
{{- if and .Values.controllers.serviceAccount (or .Values.namespaces (not .Values.controllers.clusterSecret)) }}
{{- fail "controllers.serviceAccount needs controllers.clusterSecret, and so cannot go with `namespaces`" }}
{{- end }}
{{- if and .Values.acceptFrom (not .Values.namespaces) }}
{{- fail "`acceptFrom` goes with `namespaces`; without it, annotate the Namespace with killick.dev/accept-from" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "killick.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "killick.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "killick.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "killick.name" . }}
      # A Service named killick would else set KILLICK_* variables, which the operator reads as flags.
      enableServiceLinks: false
      {{- $assigned := omit (default dict .Values.podSecurityContext) "runAsUser" "runAsGroup" "fsGroup" }}
      securityContext: {{- ternary .Values.podSecurityContext $assigned (not .Values.openShift) | toYaml | nindent 8 }}
      {{- with .Values.initContainers }}
      initContainers:
        {{- range . }}
        - {{- set (deepCopy .) "securityContext" (default $.Values.securityContext .securityContext) | toYaml | nindent 10 }}
        {{- end }}
      {{- end }}
      containers:
        - name: killick
          {{- with .Values.image }}
          {{- $version := ternary (print "@" .digest) (print ":" (default $.Chart.AppVersion .tag)) (not (empty .digest)) }}
          image: {{ print (list .registry .repository | compact | join "/") $version | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - run
            - --controllers={{ $controllers }}
            - --log-format={{ .Values.logFormat }}
            {{- with .Values.instance }}
            - --instance={{ . }}
            {{- end }}
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- range .Values.acceptFrom }}
            - {{ print "--accept-from=" . | quote }}
            {{- end }}
            {{- with .Values.concurrency }}
            - --concurrency={{ int . }}
            {{- end }}
            {{- with .Values.restartConcurrency }}
            - --restart-concurrency={{ int . }}
            {{- end }}
            {{- with .Values.orphanGrace }}
            - --orphan-grace={{ . }}
            {{- end }}
            {{- if not (kindIs "invalid" .Values.removalLimit) }}
            - --removal-limit={{ ternary .Values.removalLimit (int .Values.removalLimit) (kindIs "string" .Values.removalLimit) }}
            {{- end }}
            {{- with .Values.defaultCAs }}
            - {{ print "--default-cas=" . | quote }}
            {{- end }}
            {{- with $compat }}
            - --compat={{ . }}
            {{- end }}
            {{- if .Values.compat.trustManager }}
            - --trust-namespace={{ .Values.compat.trustNamespace }}
            {{- if .Values.compat.filterExpiredCertificates }}
            - --filter-expired-certificates
            {{- end }}
            {{- if .Values.compat.filterNonCACerts }}
            - --filter-non-ca-certs
            {{- end }}
            {{- with .Values.compat.targetNamespaces }}
            - --target-namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.compat.defaultPackageLocation }}
            - {{ print "--default-package-location=" . | quote }}
            {{- end }}
            {{- end }}
            {{- if and .Values.compat.clusterSecret .Values.compat.replaceExisting }}
            - --replace-existing
            {{- end }}
            {{- if and .Values.compat.clusterSecret .Values.compat.blockedLabels }}
            - {{ print "--blocked-labels=" (join "," .Values.compat.blockedLabels) | quote }}
            {{- end }}
            {{- with .Values.compat }}
            {{- if or .reflector .replicator }}
            - {{ print "--push-from=" (join "," .pushFrom) | quote }}
            {{- end }}
            {{- if and .reflector .excludedNamespaces }}
            - {{ print "--excluded-namespaces=" (join "," .excludedNamespaces) | quote }}
            {{- end }}
            {{- if and .replicator .excludeNamespaces }}
            - {{ print "--exclude-namespaces=" (join "," .excludeNamespaces) | quote }}
            {{- end }}
            {{- if .replicator }}
            {{- range $name, $value := pick . "allowAll" "replicateSecrets" "replicateConfigmaps" }}
            - --{{ kebabcase $name }}={{ $value }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- if .Values.compat.reloader }}
            {{- with .Values.reloader }}
            {{- $flags := dict "is-Argo-Rollouts" .isArgoRollouts "reloader-namespaces" (join "," .namespaces) "namespaces-to-ignore" (join "," .namespacesToIgnore) }}
            {{- range $name, $value := omit . "isArgoRollouts" "namespaces" "namespacesToIgnore" "annotations" }}
            {{- $_ := set $flags (kebabcase $name) $value }}
            {{- end }}
            {{- range $name, $value := .annotations }}
            {{- $_ := set $flags (print (kebabcase $name) "-annotation") $value }}
            {{- end }}
            {{- range $flag, $value := $flags }}
            {{- if $value }}
            - {{ printf "--%s=%v" $flag $value | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- end }}
          env:
            - name: KILLICK_LISTEN
              value: "{{ ternary "[::]" "0.0.0.0" .Values.ipv6 }}:{{ .Values.port }}"
            - name: RUST_LOG
              value: {{ .Values.logLevel }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ .Values.port }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          {{- with .Values.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with .Values.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "killick.selector" . | nindent 20 }}
      {{- end }}
