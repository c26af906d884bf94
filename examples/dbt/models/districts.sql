{{ config(materialized='table') }}

SELECT district, SUM(rides) AS rides FROM {{ ref('daily_rides') }} GROUP BY district
