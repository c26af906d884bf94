SELECT district FROM {{ ref('districts') }} ORDER BY rides DESC, district LIMIT 1
