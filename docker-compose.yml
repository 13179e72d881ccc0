# One server, on port 8000:                    docker compose up -d
#   and the key that it generated:             docker compose exec mercer mercer key
# A cluster instead, on ports 8001 and 8002:   docker compose --profile cluster up -d replica
#   and its key:                               docker compose exec replica mercer key

x-mercer: &mercer
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s

x-dask: &dask
  <<: *mercer
  profiles: [cluster]
  networks: [backend]
  healthcheck:
    disable: true

services:
  mercer:
    <<: *mercer
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    environment:
      MERCER_API_KEY: ${MERCER_API_KEY:-}

  replica:
    <<: *mercer
    profiles: [cluster]
    deploy:
      replicas: 2
    ports: ["127.0.0.1:8001-8002:8000"]
    networks: [default, backend]
    volumes: ["cluster-data:/data"]
    environment:
      MERCER_API_KEY: ${MERCER_API_KEY:-}
      MERCER_DATABASE_URL: postgresql://mercer:${POSTGRES_PASSWORD:-mercer}@postgres/mercer
      MERCER_DASK_SCHEDULER: tcp://dask-scheduler:8786
    depends_on:
      postgres:
        condition: service_healthy
      dask-worker:
        condition: service_started

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    networks: [backend]
    volumes: ["cluster-catalogue:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: mercer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-mercer}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mercer]
      interval: 2s
      retries: 30

  dask-scheduler:
    <<: *dask
    command: [dask, scheduler, --no-dashboard]

  dask-worker:
    <<: *dask
    command: [dask, worker, "tcp://dask-scheduler:8786", --no-dashboard]
    deploy:
      replicas: 2
    depends_on: [dask-scheduler]

networks:
  # Dask runs whatever code it is sent, so it and the database publish no port.
  backend:
    internal: true

volumes:
  data:
  cluster-data:
  cluster-catalogue:
