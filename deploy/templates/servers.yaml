{{- range $component, $command := dict "consumer" (list "consumer") "api" (list "consumer" "--no-consume") }}
{{- $this := dict "root" $ "component" $component "command" $command "serves" true }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "foldin.metadata" $this | nindent 2 }}
spec:
  replicas: {{ (get $.Values $component).replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "foldin.selector" $this | nindent 6 }}
  template: {{- include "foldin.pod" $this | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "foldin.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "foldin.selector" $this | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
  {{- if eq $component "consumer" }}
  # A producer can make every consumer unready. The dashboard and suppressions must still be reachable.
  publishNotReadyAddresses: true
  {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "foldin.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "foldin.selector" $this | nindent 6 }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "foldin.metadata" (dict "root" $ "component" "consumer") | nindent 2 }}
  annotations: {{- toYaml .Values.consumer.serviceAccountAnnotations | nindent 4 }}
