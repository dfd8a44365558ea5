{{- $name := include "foldin.name" . }}
{{- $monitoring := .Values.monitoring }}

{{- if $monitoring.serviceMonitor }}
{{- /* The API is a job of its own, so that it cannot hide that no consumer is up. */}}
{{- range $component, $job := dict "consumer" $name "api" (print $name "-api") }}
{{- $this := dict "root" $ "component" $component "labels" $monitoring.labels }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "foldin.metadata" $this | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "foldin.selector" $this | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ $monitoring.interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ $job }}}
{{- end }}
{{- end }}

{{- if $monitoring.alerts }}
{{- if not $monitoring.serviceMonitor }}{{ fail "monitoring.alerts needs monitoring.serviceMonitor" }}{{ end }}
{{- /* Each rule is narrowed to this release, so that one brand's figures do not hide another's. */}}
{{- $namespace := printf "namespace=%q" .Release.Namespace }}
{{- $rules := .Files.Get "alerts.yml" | fromYaml }}
{{- range $rules.groups }}
  {{- range .rules }}
    {{- $expr := regexReplaceAll `\b(foldin_\w+)(?:\{([^}]*)\})?` .expr (printf `${1}{%s,job=~"%s(-api)?",${2}}` $namespace $name) }}
    {{- $_ := set . "expr" ($expr | replace ",}" "}" | replace `up{job="foldin"}` (printf "up{%s,job=%q}" $namespace $name)) }}
    {{- $_ := set . "labels" (merge .labels (dict "namespace" $.Release.Namespace "release" $.Release.Name)) }}
  {{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "foldin.metadata" (dict "root" $ "component" "alerts" "labels" $monitoring.labels) | nindent 2 }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}

{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "foldin.metadata" (dict "root" $ "component" "dashboard" "labels" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  foldin.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
