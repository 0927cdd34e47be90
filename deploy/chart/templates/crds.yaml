{{- if .Values.crds.install }}
{{- /* Deleting a CRD deletes its objects, and with them every copy, so neither Helm nor Argo CD nor Flux may. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{- range splitList "\n---\n" (.Files.Get "generated/crds.yaml") }}
{{- with fromYaml . }}
---
{{ toYaml (merge . (dict "metadata" (dict "annotations" $keep))) }}
{{- end }}
{{- end }}
{{- end }}
