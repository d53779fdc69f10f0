harmless:
  - prisma migrate diff|status|deploy|dev !--force
  - alembic --sql
  - redis-cli|valkey-cli --scan
  - redis-cli|valkey-cli|keydb-cli get|set|keys|exists|type|ttl|hget*|hset|lpush|rpush|publish|command|acl
  # A test database is made afresh by every run.
  - rails|rake ... rails_env=test
  - php|sail|symfony|console --env=test,testing

losses:
  - loses: a database's data
    instead: Dump it first, or apply a migration that keeps the data.
    commands:
      - dropdb|dropuser|pg_dropcluster|pg_resetwal
      - pg_restore -c|--clean
      - mysqladmin|mariadb-admin ... drop
      - mongorestore --drop
      - mongoimport --drop
      - mongo|mongosh --eval=*.drop(*,*.dropdatabase(*,*.deletemany({})*,*.dropindexes(*,*.deletemany()*,*.remove({}*
      - redis-cli|valkey-cli|keydb-cli ... flushall|flushdb
      - redis-cli|valkey-cli ... shutdown nosave
      - redis-cli|valkey-cli|keydb-cli del|unlink $*
      - redis-cli|valkey-cli cluster reset
      - etcdctl del --prefix|--from-key
      - nodetool truncatehints|clearsnapshot|decommission|removenode|assassinate
      - rails runner|r *.delete_all*|*.destroy_all*
      - python|django-admin|manage.py ... shell --command=*.all().delete()*|-c=*.all().delete()*
      - php|sail ... tinker --execute=*truncate()*
      - hdfs|hadoop -rm|-rmr|-expunge|-format
      - cqlsh|clickhouse*|duckdb|cockroach|snowsql|snow|sqlcmd|trino|presto|influx|cypher-shell|turso|bq ... drop?*|*;?drop?*|truncate?*|*detach?delete*
      - cqlsh|clickhouse*|duckdb|cockroach|snowsql|snow|sqlcmd|trino|presto|wrangler --query=drop?*,truncate?*|--execute=drop?*,truncate?*|--command=drop?*,truncate?*
      - bq rm|truncate
      - kafka-topics*|kafka-consumer-groups* --delete
      - kafka-consumer-groups* --reset-offsets --execute
      - kafka-delete-records*
      - kafka-storage* format
      - kafka-streams-application-reset*
      - pulsar-admin ... clear-backlog
      - rabbitmqctl reset|force_reset|forget_cluster_node
      - nats stream|kv|object rm|del|rmm
  - loses: the data in the database that it resets or rolls back
    instead: Apply a new migration, or dump the database first.
    commands:
      - prisma migrate reset
      - prisma db push --force-reset|--accept-data-loss
      - supabase db reset
      - drizzle-kit push --force
      - rails|rake ... db:reset|db:drop*|db:purge*|db:schema:load|db:migrate:reset|db:truncate_all|db:seed:replant
      - php|sail ... migrate:fresh|migrate:refresh|migrate:reset|db:wipe|doctrine:*:drop|doctrine:fixtures:load !--append
      - python|django-admin|manage.py ... flush|reset_db|reset_schema
      - python|django-admin|manage.py ... migrate ... zero
      - alembic downgrade
      - flask db downgrade
      - flyway ... clean
      - mvn|gradle|gradlew|mvnw ... flyway:clean|flywayclean|liquibase:dropall
      - liquibase ... drop-all|dropall
      - knex migrate:rollback --all
      - sequelize|sequelize-cli db:migrate:undo:all
      - mikro-orm schema:fresh|migration:fresh
      - mix ecto.reset|ecto.drop
      - diesel|sqlx database|db reset
      - goose ... reset|down-to
      - migrate ... down -all
      - atlas schema clean
      - dotnet ef database drop
      - dotnet ef database update 0
      - wp db reset|clean
      - wp site empty
      - drush sql-drop|sql:drop|site-install|site:install
      - npm|pnpm|yarn|bun|make|just|task ... db:reset|db-reset|reset-db|reset:db|migrate:reset|db:fresh
