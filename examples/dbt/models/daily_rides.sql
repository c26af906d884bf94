{{ config(materialized='dynamic_table', target_lag='5 minutes', snowflake_warehouse=target.warehouse) }}

SELECT started_at::DATE AS day, district, COUNT(*) AS rides, SUM(minutes) AS minutes
FROM {{ ref('rides') }} JOIN {{ ref('stations') }} USING (station_id)
GROUP BY ALL
