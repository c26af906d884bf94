{{ config(materialized='dynamic_table', target_lag='downstream', snowflake_warehouse=target.warehouse) }}

-- A ride may be delivered again with corrections.
SELECT ride_id, station_id, started_at, minutes, IFF(minutes > 30, 'long', 'short') AS length
FROM {{ ref('raw_rides') }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY ride_id ORDER BY loaded_at DESC) = 1
