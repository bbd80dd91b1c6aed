# A registry on Postgres. docs/operating.md says how to start it.
services:
  registry:
    build:
      context: .
      dockerfile: Containerfile
    environment:
      DATABASE_URL: postgres://toscapkg@postgres/toscapkg
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
      TOSCAPKG_ADMIN_TOKEN: ${TOSCAPKG_ADMIN_TOKEN:?choose the first admin's token}
      TOSCAPKG_PUBLIC_URL: ${TOSCAPKG_PUBLIC_URL:-http://127.0.0.1:8750}
    ports:
      - 127.0.0.1:8750:8750
    volumes:
      - packages:/var/lib/toscapkg
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # The server gives requests under way 30 seconds to finish.
    stop_grace_period: 35s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: toscapkg
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=toscapkg]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
  packages:
