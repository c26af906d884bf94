rides:
  target: local
  outputs:
    local:
      type: ingot
      path: rides.ingot
      database: analytics
      schema: rides
      warehouse: transforming
      threads: 4
      incremental_tables: true
