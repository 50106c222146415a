# Put POSTGRES_PASSWORD and your providers' keys in .env, then: docker compose up --build
name: markscheme

x-markscheme: &markscheme
  build: .
  env_file: .env
  environment:
    MARKSCHEME_DB: postgresql://markscheme@postgres/markscheme
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Choose a password, and put it in .env as POSTGRES_PASSWORD}
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  postgres:
    image: postgres:15
    # Each markscheme process opens a dozen connections or so.
    command: ["postgres", "-c", "max_connections=300"]
    environment:
      POSTGRES_USER: markscheme
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database answers on its socket alone.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=markscheme"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  worker:
    <<: *markscheme
    command: ["worker"]
    deploy:
      replicas: 2
    # A worker stores its replies in flight before it leaves, and a call may take as long as --timeout.
    stop_grace_period: 15m

  ui:
    <<: *markscheme
    command: ["ui", "--host", "0.0.0.0", "--port", "8501"]
    ports:
      # The app has no login and can spend money, so only this machine may reach it.
      - "127.0.0.1:8501:8501"
    volumes:
      - results:/data

volumes:
  database:
  results:
