{{- $this := dict "root" $ "component" "retrain" "command" (list "retrain") }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "foldin.metadata" $this | nindent 2 }}
spec:
  schedule: {{ quote .Values.retrain.schedule }}
  timeZone: {{ quote .Values.retrain.timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: {{ int .Values.retrain.deadlineSeconds }}
      template: {{- include "foldin.pod" $this | nindent 8 }}
