{{/* What is adopted is overwritten, and later deleted with its owner. Takes a resource of the authorizer's. */}}
{{- define "killick.authors.adopts" -}}
{{ . }}.check('update').allowed() && {{ . }}.check('delete').allowed()
{{- end }}

{{- define "killick.authors.createsHere" }}
- must: create Secrets in its namespace
  allowed: authorizer.group('').resource('secrets').namespace(request.namespace).check('create').allowed()
- must: update and delete Secrets in its namespace, since it sets adoptExisting or adoptPredecessor
  when: variables.spec.?adoptExisting.orValue(false) || variables.spec.?adoptPredecessor.orValue(false)
  allowed: {{ include "killick.authors.adopts" "authorizer.group('').resource('secrets').namespace(request.namespace)" }}
{{- end }}

{{- define "killick.authors.syncedSecret" }}
{{- include "killick.authors.createsHere" . }}
- must: get its source Secret
  allowed: authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.spec.source.name).check('get').allowed()
{{- end }}

{{- define "killick.authors.syncedConfigMap" }}
- must: create ConfigMaps in its namespace
  allowed: authorizer.group('').resource('configmaps').namespace(request.namespace).check('create').allowed()
- must: get its source ConfigMap
  allowed: authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.spec.source.name).check('get').allowed()
{{- end }}

{{/* ClusterTrustBundles need no rule, since Kubernetes lets any Pod of theirs mount one. */}}
{{- define "killick.authors.syncedBundle" }}
{{- range list "configMap" "secret" }}
{{- $resource := printf "authorizer.group('').resource('%ss').namespace(request.namespace)" (lower .) }}
- must: get {{ title . }}s in its namespace, since one is a source
  when: variables.spec.sources.exists(s, has(s.{{ . }}))
  allowed: {{ $resource }}.check('get').allowed()
- must: list {{ title . }}s in its namespace, since a source selects them
  when: variables.spec.sources.exists(s, has(s.{{ . }}) && !has(s.{{ . }}.name))
  allowed: {{ $resource }}.check('list').allowed()
- must: create {{ title . }}s in its namespace
  {{- /* Its record is a ConfigMap. */}}
  {{- if eq . "secret" }}
  when: has(variables.spec.target.secret)
  {{- end }}
  allowed: {{ $resource }}.check('create').allowed()
{{- end }}
{{- end }}

{{- define "killick.authors.secretTemplate" }}
{{- include "killick.authors.createsHere" . }}
{{- $account := "authorizer.group('').resource('serviceaccounts').namespace(request.namespace).name(variables.spec.serviceAccountName)" }}
- must: impersonate its ServiceAccount, or request a token for it
  when: variables.spec.?serviceAccountName.orValue('') != ''
  allowed: {{ $account }}.check('impersonate').allowed() || {{ $account }}.subresource('token').check('create').allowed()
- must: get every Secret in its namespace, since it names no ServiceAccount
  when: variables.spec.?serviceAccountName.orValue('') == ''
  allowed: authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
- must: list Secrets in its namespace, since it names no ServiceAccount and an input has a selector
  when: variables.spec.?serviceAccountName.orValue('') == '' && variables.spec.?inputResources.orValue([]).exists(i, i.?ref.?selector.hasValue() || i.?ref.?fieldSelector.hasValue())
  allowed: authorizer.group('').resource('secrets').namespace(request.namespace).check('list').allowed()
{{- end }}

{{- define "killick.authors.secretgen" }}
{{- include "killick.authors.secretTemplate" . }}
- must: update Secrets in its namespace, since it takes over what secretgen-controller wrote
  allowed: authorizer.group('').resource('secrets').namespace(request.namespace).check('update').allowed()
{{- end }}

{{- define "killick.authors.generatedSecret" }}
{{- $secrets := "authorizer.group('').resource('secrets').namespace(request.namespace)" }}
- must: create Secrets in its namespace
  allowed: {{ $secrets }}.check('create').allowed()
- must: update and delete Secrets in its namespace, since it sets adoptExisting or adoptPredecessor
  when: variables.spec.?target.?adoptExisting.orValue(false) || variables.spec.?target.?adoptPredecessor.orValue(false)
  allowed: {{ include "killick.authors.adopts" $secrets }}
- must: delete Secrets in its namespace, since with deletionPolicy Delete a Secret that an earlier object has left would go
  when: variables.spec.?target.?deletionPolicy.orValue('') == 'Delete'
  allowed: {{ $secrets }}.check('delete').allowed()
- must: get its issuer's Secret
  when: variables.spec.?certificate.?issuer.hasValue()
  allowed: {{ $secrets }}.name(variables.spec.certificate.issuer.secret).check('get').allowed()
{{- end }}

{{- define "killick.authors.secretgenMaker" }}
{{- $secrets := "authorizer.group('').resource('secrets').namespace(request.namespace)" }}
- must: create Secrets in its namespace
  allowed: {{ $secrets }}.check('create').allowed()
- must: get its CA's Secret
  when: variables.spec.?caRef.?name.orValue('') != ''
  allowed: {{ $secrets }}.name(variables.spec.caRef.name).check('get').allowed()
{{- end }}

{{- define "killick.authors.secretgenImport" }}
{{- include "killick.authors.secretgenMaker" . }}
- must: update Secrets in its namespace, since it takes over what secretgen-controller wrote
  allowed: authorizer.group('').resource('secrets').namespace(request.namespace).check('update').allowed()
{{- end }}

{{- define "killick.authors.secretgenExport" }}
- must: get the Secret that it exports
  allowed: authorizer.group('').resource('secrets').namespace(request.namespace).name(object.metadata.name).check('get').allowed()
{{- end }}

{{- define "killick.authors.webhookCertificate" }}
{{- include "killick.authors.createsHere" . }}
{{- $patch := "authorizer.group('admissionregistration.k8s.io').resource('%swebhookconfigurations').check('patch').allowed()" }}
{{- $patches := printf "%s && %s" (printf $patch "mutating") (printf $patch "validating") }}
- must: patch both kinds of webhook configuration, since a CA that lives under an hour has killick change them all the time
  when: duration(variables.spec.?lifetimes.?authority.orValue('1h')) < duration('1h')
  allowed: {{ $patches }}
- must: patch both kinds of webhook configuration, since dnsNames has a Service of another namespace, whose CA it would replace
  when: variables.spec.?dnsNames.orValue([]).exists(n, n.matches('^[^.]+[.][^.]+[.]svc([.]|$)') && n.split('.')[1] != request.namespace)
  allowed: {{ $patches }}
{{- end }}

{{/* Takes the kind that is copied. */}}
{{- define "killick.authors.copiesEverywhere" }}
{{- $resource := printf "authorizer.group('').resource('%ss')" (lower .) }}
- must: get its source {{ . }}
  allowed: {{ $resource }}.namespace(variables.spec.source.namespace).name(variables.spec.source.name).check('get').allowed()
- must: create {{ . }}s in all namespaces
  allowed: {{ $resource }}.check('create').allowed()
- must: update and delete {{ . }}s in all namespaces, since it sets adoptExisting or adoptPredecessor
  when: variables.spec.target.?adoptExisting.orValue(false) || variables.spec.target.?adoptPredecessor.orValue(false)
  allowed: {{ include "killick.authors.adopts" $resource }}
{{- end }}

{{- define "killick.authors.clusterConfigMap" }}
{{- include "killick.authors.copiesEverywhere" "ConfigMap" }}
{{- end }}

{{- define "killick.authors.clusterSecret" }}
{{- include "killick.authors.copiesEverywhere" "Secret" }}
- must: update ServiceAccounts in all namespaces, since it sets serviceAccounts
  when: has(variables.spec.target.serviceAccounts)
  allowed: authorizer.group('').resource('serviceaccounts').check('update').allowed()
{{- end }}

{{- define "killick.authors.clusterBundle" }}
{{- range $field, $group := dict "configMap" "" "secret" "" "clusterTrustBundle" "certificates.k8s.io" }}
{{- $resource := printf "authorizer.group('%s').resource('%ss')" $group (lower $field) }}
{{- $kinds := print (title $field) (ternary "s in all namespaces" "s" (empty $group)) }}
- must: get {{ $kinds }}, since one is a source
  when: variables.spec.sources.exists(s, has(s.{{ $field }}))
  allowed: {{ $resource }}.check('get').allowed()
- must: list {{ $kinds }}, since a source selects them
  when: variables.spec.sources.exists(s, has(s.{{ $field }}) && !has(s.{{ $field }}.name))
  allowed: {{ $resource }}.check('list').allowed()
- must: create {{ $kinds }}
  when: has(variables.spec.target.{{ $field }})
  allowed: {{ $resource }}.check('create').allowed()
- must: update and delete {{ $kinds }}, since it sets adoptExisting or adoptPredecessor
  when: has(variables.spec.target.{{ $field }}) && (variables.spec.target.?adoptExisting.orValue(false) || variables.spec.target.?adoptPredecessor.orValue(false))
  allowed: {{ include "killick.authors.adopts" $resource }}
{{- end }}
{{- $signer := "variables.spec.target.clusterTrustBundle.signerName" }}
{{- $signers := "authorizer.group('certificates.k8s.io').resource('signers')" }}
- must: attest for its signer
  when: variables.spec.target.?clusterTrustBundle.?signerName.orValue('') != ''
  allowed: {{ $signers }}.name({{ $signer }}).check('attest').allowed() || {{ $signers }}.name({{ $signer }}.split('/')[0] + '/*').check('attest').allowed()
{{- end }}

{{- define "killick.authors.trustManager" }}
{{- range list "configMap" "secret" }}
{{- $resource := printf "authorizer.group('').resource('%ss')" (lower .) }}
- must: get {{ title . }}s in {{ $.Values.compat.trustNamespace }}, since one is a source
  when: variables.spec.?sources.orValue([]).exists(s, has(s.{{ . }}))
  allowed: {{ $resource }}.namespace('{{ $.Values.compat.trustNamespace }}').check('get').allowed()
- must: list {{ title . }}s in {{ $.Values.compat.trustNamespace }}, since a source selects them
  when: variables.spec.?sources.orValue([]).exists(s, s.?{{ . }}.?selector.hasValue())
  allowed: {{ $resource }}.namespace('{{ $.Values.compat.trustNamespace }}').check('list').allowed()
- must: create {{ title . }}s in all namespaces
  when: variables.spec.?target.?{{ . }}.hasValue()
  allowed: {{ $resource }}.check('create').allowed()
- must: update {{ title . }}s in all namespaces, since it takes over what trust-manager wrote
  when: variables.spec.?target.?{{ . }}.hasValue()
  allowed: {{ $resource }}.check('update').allowed()
{{- end }}
{{- end }}

{{- define "killick.authors.compatClusterSecret" }}
{{- $source := "dyn(object).data.valueFrom.secretKeyRef" }}
- must: get its source Secret
  when: has(dyn(object).data) && dyn(object).data != null && has(dyn(object).data.valueFrom) && type(dyn(object).data.valueFrom) == map
  allowed: authorizer.group('').resource('secrets').namespace({{ $source }}.namespace).name({{ $source }}.name).check('get').allowed()
- must: create Secrets in all namespaces
  allowed: authorizer.group('').resource('secrets').check('create').allowed()
- must: update Secrets in all namespaces, since it takes over what ClusterSecret's operator wrote
  allowed: authorizer.group('').resource('secrets').check('update').allowed()
{{- if .Values.compat.replaceExisting }}
- must: delete Secrets in all namespaces, since killick runs with --replace-existing
  allowed: authorizer.group('').resource('secrets').check('delete').allowed()
{{- end }}
{{- end }}

{{- /* The generation also counts a change to an unknown field beside spec. */}}
{{- $native := list "metadata.generation" }}
{{- $rotating := append $native "metadata.annotations[?'killick.dev/rotate']" }}
{{- include "killick.authors" (list . "killick.dev" "generatedsecrets" $rotating "killick.authors.generatedSecret") }}
{{- include "killick.authors" (list . "killick.dev" "syncedsecrets" $native "killick.authors.syncedSecret") }}
{{- include "killick.authors" (list . "killick.dev" "secrettemplates" $native "killick.authors.secretTemplate") }}
{{- include "killick.authors" (list . "killick.dev" "syncedconfigmaps" $native "killick.authors.syncedConfigMap") }}
{{- if not .Values.namespaces }}
{{- include "killick.authors" (list . "killick.dev" "syncedbundles" $native "killick.authors.syncedBundle") }}
{{- include "killick.authors" (list . "killick.dev" "clusterconfigmaps" $native "killick.authors.clusterConfigMap") }}
{{- include "killick.authors" (list . "killick.dev" "clusterbundles" $native "killick.authors.clusterBundle") }}
{{- include "killick.authors" (list . "killick.dev" "clustersecrets" $native "killick.authors.clusterSecret") }}
{{- include "killick.authors" (list . "killick.dev" "webhookcertificates" $rotating "killick.authors.webhookCertificate") }}
{{- end }}
{{- $spec := list "spec" }}
{{- if .Values.compat.trustManager }}
{{- include "killick.authors" (list . "trust.cert-manager.io" "bundles" $spec "killick.authors.trustManager") }}
{{- end }}
{{- if .Values.compat.secretgen }}
{{- include "killick.authors" (list . "secretgen.carvel.dev" "secrettemplates" $spec "killick.authors.secretgen") }}
{{- $weighed := append $spec "metadata.annotations[?'secretgen.carvel.dev/weight']" }}
{{- include "killick.authors" (list . "secretgen.carvel.dev" "secretexports" $weighed "killick.authors.secretgenExport") }}
{{- /* Their Secrets inherit their labels and annotations. */}}
{{- $inherited := list "spec" "metadata.labels" "metadata.annotations" }}
{{- include "killick.authors" (list . "secretgen.carvel.dev" "secretimports" $inherited "killick.authors.secretgenImport") }}
{{- range list "passwords" "rsakeys" "sshkeys" "certificates" }}
{{- include "killick.authors" (list $ "secretgen.k14s.io" . $inherited "killick.authors.secretgenMaker") }}
{{- end }}
{{- end }}
{{- if .Values.compat.clusterSecret }}
{{- /* Its copies inherit its labels and annotations. */}}
{{- $fields := list "matchNamespace" "avoidNamespaces" "type" "data" "metadata.labels" "metadata.annotations" }}
{{- include "killick.authors" (list . "clustersecret.io" "clustersecrets" $fields "killick.authors.compatClusterSecret") }}
{{- end }}
