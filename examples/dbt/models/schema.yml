models:
  - name: rides
    description: Each ride's latest delivery
    columns:
      - name: ride_id
        description: The operator's number for the ride
        data_tests: [unique, not_null]

unit_tests:
  - name: the_latest_delivery_counts
    model: rides
    given:
      - input: ref('raw_rides')
        rows:
          - {ride_id: 1, minutes: 5, loaded_at: 2026-05-02}
          - {ride_id: 1, minutes: 40, loaded_at: 2026-05-03}
    expect:
      rows:
        - {ride_id: 1, length: long}
