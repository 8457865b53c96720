# `remembrancer serve` on PostgreSQL. See docs/hosting.md.
name: remembrancer

services:
  server:
    build: .
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy
    environment:
      REMEMBRANCER_DATABASE_URL: postgresql://remembrancer@database/remembrancer
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in a file named .env}
      REMEMBRANCER_PUBLIC_URL: ${REMEMBRANCER_PUBLIC_URL:-}
      REMEMBRANCER_TIMEZONE: ${REMEMBRANCER_TIMEZONE:-UTC}
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    ports:
      - 127.0.0.1:7437:7437
    volumes:
      - server:/data

  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    # Room for building an HNSW index in parallel.
    shm_size: 1gb
    environment:
      POSTGRES_USER: remembrancer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in a file named .env}
    healthcheck:
      # Over TCP, because a temporary server answers on the socket during the first start.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, remembrancer]
      interval: 5s
      retries: 12
    volumes:
      - database:/var/lib/postgresql

volumes:
  server:
  database:
