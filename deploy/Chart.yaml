# This folder is the chart, so that it reads the very alerts.yml and dashboard.json
# that others use without Helm. docs/kubernetes.md describes it.
apiVersion: v2
name: foldin
description: Real-time game recommendations, from rounds in Kafka to lists in Redis.
type: application
version: 0.1.0
kubeVersion: ">=1.31.0-0"
