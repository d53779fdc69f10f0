harmless:
  - prisma migrate diff|status|deploy|dev !--force
  - alembic ... --sql
  - redis-cli|valkey-cli --scan

losses:
  - loses: a database's data
    instead: Dump it first, or apply a migration that keeps the data.
    commands:
      - dropdb|dropuser|pg_dropcluster|pg_resetwal
      - pg_restore -c|--clean
      - mysqladmin|mariadb-admin ... drop
      - mongorestore --drop
      - mongoimport --drop
      - mongo|mongosh --eval=*.drop(*,*.dropdatabase(*,*.deletemany({})*,*.deletemany()*,*.remove({}*
      - redis-cli|valkey-cli|keydb-cli ... flushall|flushdb
      - redis-cli|valkey-cli ... shutdown nosave
      - etcdctl del --prefix|--from-key
      - cqlsh|clickhouse*|duckdb|cockroach|snowsql|snow|sqlcmd|trino|presto|influx|cypher-shell|turso|bq ... drop?*|*;?drop?*|truncate?*|*detach?delete*
      - cqlsh|clickhouse*|duckdb|cockroach|snowsql|snow|sqlcmd|trino|presto|wrangler --query=drop?*,truncate?*|--execute=drop?*,truncate?*|--command=drop?*,truncate?*
      - bq rm|truncate
      - kafka-topics*|kafka-consumer-groups* --delete
      - kafka-consumer-groups* --reset-offsets --execute
      - kafka-delete-records*
      - rabbitmqctl reset|force_reset
      - nats stream|kv|object rm|del|rmm
  - loses: the data in the database that it resets or rolls back
    instead: Apply a new migration instead, or dump the database first.
    commands:
      - prisma migrate reset
      - prisma db push --force-reset|--accept-data-loss
      - supabase db reset
      - drizzle-kit push --force
      - rails|rake ... db:reset|db:drop*|db:purge*|db:schema:load|db:migrate:reset|db:truncate_all|db:seed:replant
      - php|sail ... migrate:fresh|migrate:refresh|migrate:reset|db:wipe|doctrine:*:drop|doctrine:fixtures:load !--append
      - python|django-admin|manage.py ... flush|reset_db|reset_schema
      - python|django-admin|manage.py ... migrate ... zero
      - alembic downgrade base
      - flask db downgrade base
      - flyway ... clean
      - mvn|gradle|gradlew|mvnw ... flyway:clean|flywayclean|liquibase:dropall
      - liquibase ... drop-all|dropall
      - knex migrate:rollback --all
      - sequelize|sequelize-cli db:migrate:undo:all
      - mikro-orm schema:fresh|migration:fresh
      - mix ecto.reset|ecto.drop
      - diesel|sqlx database|db reset
      - goose ... reset
      - atlas schema clean
      - dotnet ef database drop
      - dotnet ef database update 0
      - wp db reset|clean
      - wp site empty
      - drush sql-drop|sql:drop|site-install|site:install
      - npm|pnpm|yarn|bun|make|just|task ... db:reset|db-reset|reset-db|reset:db|migrate:reset|db:fresh
