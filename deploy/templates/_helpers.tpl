{{/* The start of every name. A CronJob's name may have 52 characters. */}}
{{- define "foldin.name" -}}
{{- ternary .Release.Name (print .Release.Name "-foldin") (contains "foldin" .Release.Name) | trunc 43 | trimSuffix "-" -}}
{{- end -}}

{{/* The templates below take (dict "root" $ "component" NAME). */}}

{{- define "foldin.selector" -}}
app.kubernetes.io/name: foldin
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end -}}

{{- define "foldin.metadata" -}}
name: {{ include "foldin.name" .root }}-{{ .component }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "foldin.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}

{{/* Quotes a value for args or env, where Kubernetes would expand $(NAME). */}}
{{- define "foldin.literal" -}}
{{- ternary . (toJson .) (kindIs "string" .) | replace "$" "$$" | quote -}}
{{- end -}}

{{/* A pod's template. It also takes the "command", and "serves" if that listens. */}}
{{- define "foldin.pod" -}}
{{- $values := .root.Values }}
{{- $own := get $values .component }}
{{- $settings := mergeOverwrite (deepCopy $values.settings) $own.settings }}
{{- $files := mergeOverwrite (deepCopy $values.files) $own.files }}
{{- range $flag, $value := $settings }}
  {{- if or (kindIs "invalid" $value) (hasKey $files (print $flag "-file")) }}
    {{- $_ := unset $settings $flag }}
  {{- else if or (regexMatch "(password|token)$" $flag) (regexMatch "://[^/@]*:[^/@]*@|password=" (toString $value)) }}
    {{- fail (printf "the setting %s holds a secret, which would show in the pod's description: put it in a Secret, and name that under files" $flag) }}
  {{- end }}
{{- end }}
{{- if .serves }}
  {{- $_ := set $settings "listen" "0.0.0.0:8080" }}
  {{- $files = merge $files (dict "token-file" $values.token) }}
{{- end }}
{{- if and (eq .component "api") (hasKey $files "admin-token-file") }}
  {{- fail "the API only reads: put admin-token-file under consumer.files" }}
{{- end }}
{{- range $flag, $_ := $files }}
  {{- $_ := set $settings $flag (print "/etc/foldin/" $flag) }}
{{- end -}}
metadata:
  labels:
    {{- include "foldin.selector" . | nindent 4 }}
    {{- with $values.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations: {{- toYaml $values.podAnnotations | nindent 4 }}
spec:
  {{- if eq .component "consumer" }}
  serviceAccountName: {{ include "foldin.name" .root }}-consumer
  {{- end }}
  automountServiceAccountToken: false
  enableServiceLinks: false {{- /* a Service called foldin-… would set FOLDIN_ variables */}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65534
    runAsGroup: 65534
    fsGroup: 65534
    seccompProfile: {type: RuntimeDefault}
  nodeSelector: {{- toYaml $values.nodeSelector | nindent 4 }}
  tolerations: {{- toYaml $values.tolerations | nindent 4 }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- if .serves }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "foldin.selector" . | nindent 10 }}
  {{- else }}
  restartPolicy: Never
  {{- end }}
  containers:
    - name: {{ .component }}
      image: {{ printf "%s:%s" (required "set image.repository" $values.image.repository) (required "set image.tag" $values.image.tag) | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      command: {{ toJson .command }}
      {{- /* As a flag, a mistyped setting stops the program. As a variable, a setting reaches `kubectl exec … foldin`. */}}
      args:
        {{- range $flag, $value := $settings }}
        - {{ include "foldin.literal" (printf "--%s=%s" $flag (ternary $value (toJson $value) (kindIs "string" $value))) }}
        {{- end }}
        {{- range $own.args }}
        - {{ include "foldin.literal" . }}
        {{- end }}
      env:
        {{- range $flag, $value := $settings }}
        - name: FOLDIN_{{ $flag | upper | replace "-" "_" }}
          value: {{ include "foldin.literal" $value }}
        {{- end }}
        {{- if dig "limits" "memory" "" ($own.resources | default dict) }}
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory}
        {{- end }}
        {{- with $values.env }}{{ toYaml . | nindent 8 }}{{ end }}
      resources: {{- toYaml $own.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      {{- if .serves }}
      ports:
        - {name: http, containerPort: 8080}
      {{- /* A restart mends neither Kafka nor Redis, so only readiness asks about them. */}}
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        periodSeconds: 5
        timeoutSeconds: 4
      {{- end }}
      {{- if eq .component "api" }}
      lifecycle:
        preStop:
          sleep: {seconds: 5} {{- /* until the Service has stopped sending calls */}}
      {{- end }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if $files }}
        - {name: files, mountPath: /etc/foldin, readOnly: true} {{- /* with subPath they would never rotate */}}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if $files }}
    - name: files
      projected:
        defaultMode: 288 {{- /* 0440 */}}
        sources:
          {{- range $flag, $file := $files }}
          - secret:
              name: {{ quote $file.secret }}
              items: [{key: {{ quote $file.key }}, path: {{ $flag }}}]
          {{- end }}
    {{- end }}
{{- end -}}
