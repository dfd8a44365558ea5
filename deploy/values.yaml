# In `settings` and `files`, a key is the name of a flag, as --help gives it.
# A file is one key of a Secret that you provide, and is read again as it rotates:
#
#   files:
#     redis-password-file: {secret: redis, key: password}

image:
  repository: "" # built from the Dockerfile, and pushed to your own registry
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: [] # names

# The Secret with the lobbies' tokens, one a line.
token: {secret: foldin, key: token}

# For all three programs: Redis, the namespace and the log level.
settings:
  redis: redis://redis:6379
files: {}

# Consumers count the rounds, and serve the dashboard and the operator's actions.
consumer:
  replicas: 2 # more than the topic has partitions gain nothing
  settings:
    brokers: kafka:9092
  files: {}
  args: [] # for flags that repeat, such as --field
  resources:
    requests: {cpu: "1", memory: 512Mi}
    limits: {cpu: "2", memory: 1Gi}
  serviceAccountAnnotations: {} # such as eks.amazonaws.com/role-arn, for MSK's IAM

# The API for lobbies. It has no admin token, and none of the consumers' secrets.
api:
  replicas: 2 # 0 if lobbies read Redis themselves
  settings: {}
  files: {}
  args: []
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {cpu: "2", memory: 1Gi}

retrain:
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  deadlineSeconds: 3600
  settings: {}
  files: {}
  args: []
  resources:
    requests: {cpu: "2", memory: 2Gi}
    limits: {cpu: "4", memory: 3Gi}

# The first two need the Prometheus Operator, and the third Grafana's sidecar.
monitoring:
  serviceMonitor: false
  alerts: false # they use the labels that the ServiceMonitor sets
  dashboard: false
  labels: {} # by which your Prometheus selects them
  interval: 15s

# For every pod.
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
env: [] # further variables, as in a container
