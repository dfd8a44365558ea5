# Foldin with its own Kafka and Redis, reachable from this machine only.
#
#   export FOLDIN_TOKEN=$(openssl rand -hex 16)         # opens the API and the dashboard
#   docker compose up --build --detach                  # Kafka, Redis, consumer, daily retrain
#   docker compose --profile simulate up --detach       # and simulated players
#   docker compose run --rm -T retrain foldin import history - <history.csv
#   docker compose run --rm retrain retrain             # train now
name: foldin

x-foldin: &foldin
  build: .
  environment:
    FOLDIN_BROKERS: kafka:19092
    FOLDIN_REDIS: redis://redis:6379
    FOLDIN_TOKEN: ${FOLDIN_TOKEN:-}
    FOLDIN_ADMIN_TOKEN: ${FOLDIN_ADMIN_TOKEN:-}
  depends_on:
    topic:
      condition: service_completed_successfully
    control-topic:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: &kafka apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 10s
      timeout: 20s
      start_period: 60s
    restart: unless-stopped

  topic:
    image: *kafka
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic rounds --partitions 4
    depends_on:
      kafka:
        condition: service_healthy

  control-topic:
    image: *kafka
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic foldin.control --partitions 1
      --config retention.ms=-1 --config message.timestamp.type=LogAppendTime
    depends_on:
      kafka:
        condition: service_healthy

  redis:
    image: redis:8.2.2-alpine
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  consumer:
    <<: *foldin
    command: consumer
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 5s
      start_period: 60s

  retrain:
    <<: *foldin
    command: retrain --every 24h

  simulator:
    <<: *foldin
    command: foldin simulate
    profiles: [simulate]

volumes:
  kafka:
  redis:
